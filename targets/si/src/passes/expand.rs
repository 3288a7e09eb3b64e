//! `si-expand-pseudos`: leaves only real instructions. Nothing moves afterwards, so SCC may be live between them.

use xllc_backend::machine::{Inst, Opcode, Operand, Reg, Tour, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::census::Census;
use crate::instructions::modifier::{self, CONDITION_SHIFT};
use crate::instructions::{
    Field, Format, I, Row, alu_wait, condition, condition_of, family, is_literal, relocation, row_of,
};
use crate::plan::Plan;
use crate::processors::{LDS_LIMIT_IN_M0, LONG_LITERALS, MFMA, MOVE_RELATIVE, SHORT_PROGRAM_COUNTER, SWAP};
use crate::registers::{A0, M0, SPARE, SPARE_PAIR, SPARE_VGPR, V0, is_agpr};
use crate::subtarget::Subtarget;

/// The last two words of a descriptor for global memory: no bound, and a 32-bit format.
const DESCRIPTOR_TAIL: [i64; 2] = [-1, 0xf000];

pub struct Expander<'a> {
    pub chip: &'a Subtarget,
    pub out: Vec<Inst>,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let chip = &context.shared.plan::<Plan>().chip;
    let (bounds_lds, function) =
        (chip.has(LDS_LIMIT_IN_M0) && context.analysis::<Census>().has_lds, &mut context.machine);
    let mut expander = Expander { chip, out: Vec::new() };
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        if bounds_lds && block == function.entry() {
            expander.copy(M0, (-1).into());
        }
        for inst in insts.drain(..) {
            let spoils_m0 =
                [I::s_swappc_b64, I::read_indexed, I::write_indexed].iter().any(|&id| inst.is(id))
                    || inst.is(I::s_sendmsg)
                    || inst.is(Opcode::INLINE_ASM);
            expander.expand(inst);
            if bounds_lds && spoils_m0 {
                expander.copy(M0, (-1).into());
            }
        }
        function[block].insts = refill(insts, &mut expander.out);
    }
    Ok(())
}

impl Expander<'_> {
    pub fn emit(&mut self, id: I, result: Reg, sources: &[Operand]) {
        let mut inst = Inst::new(id, &[Operand::def(result)]);
        inst.operands.extend_from_slice(sources);
        self.out.push(inst);
    }

    pub fn copy(&mut self, to: Reg, from: Operand) {
        let is_scalar_pair = |reg: Reg| reg.start() < V0 && reg.start().is_multiple_of(2);
        let is_one_move = from.reg().map_or(!is_literal(self.chip, from, Field::B64), is_scalar_pair);
        if to.width() == 2 && is_scalar_pair(to) && is_one_move {
            if from.reg() != Some(to) {
                self.emit(I::s_mov_b64, to, &[from]);
            }
            return;
        }
        let mut unit = 0;
        while unit < to.width().into() {
            let source_of = |width: u8| match from {
                Operand::Imm(bits) if width == 1 => i64::from((bits >> (32 * unit)) as i32).into(),
                _ => from.reg().map_or(from, |reg| reg.slice(unit, width).into()),
            };
            let is_pair = unit + 2 <= to.width().into() && self.copy_pair(to.slice(unit, 2), source_of(2));
            if !is_pair {
                self.copy_word(to.slice(unit, 1), source_of(1));
            }
            unit += 1 + u16::from(is_pair);
        }
    }

    /// Says whether one instruction could move both words.
    fn copy_pair(&mut self, to: Reg, from: Operand) -> bool {
        let is_pair = |reg: Reg| reg.start() < A0 && reg.start().is_multiple_of(2);
        let fits =
            from.reg().map_or(!is_literal(self.chip, from, Field::B64), |reg| is_pair(reg) && reg != to);
        if !self.chip.has(MFMA) || to.start() < V0 || !is_pair(to) || !fits {
            return false;
        }
        if I::v_mov_b64.is_on(self.chip) {
            self.emit(I::v_mov_b64, to, &[from]);
        } else if from.reg().is_some() {
            self.emit(I::v_pk_mov_b32, to, &[from, from]);
            self.out.last_mut().expect("just emitted").modifiers = modifier::SELECT << 1;
        } else {
            return false;
        }
        true
    }

    fn copy_word(&mut self, to: Reg, from: Operand) {
        let id = match (to.start(), from.reg().map(Reg::start)) {
            _ if from.reg() == Some(to) => return,
            (A0.., Some(A0..)) => I::v_accvgpr_mov_b32,
            (A0.., _) if is_literal(self.chip, from, Field::B32) => {
                self.copy(SPARE, from);
                return self.copy_word(to, SPARE.into());
            }
            (A0.., _) => I::v_accvgpr_write_b32,
            (V0.., Some(A0..)) => I::v_accvgpr_read_b32,
            (V0.., _) => I::v_mov_b32,
            (_, Some(V0..)) => I::v_readfirstlane_b32,
            _ => I::s_mov_b32,
        };
        self.emit(id, to, &[from]);
    }

    fn swap(&mut self, one: Reg, other: Reg) {
        if one.start() < V0 || is_agpr(one.into()) {
            let spare = if one.start() < V0 { SPARE } else { SPARE_VGPR };
            [(spare, one), (one, other), (other, spare)]
                .into_iter()
                .for_each(|(to, from)| self.copy(to, from.into()));
        } else if !self.chip.has(SWAP) {
            [one, other, one]
                .into_iter()
                .for_each(|to| self.emit(I::v_xor_b32, to, &[one.into(), other.into()]));
        } else {
            self.emit(I::v_swap_b32, one, &[other.into(), Operand::def(other), one.into()]);
        }
    }

    /// Sets SCC, and says whether it is set where the condition holds.
    fn test(&mut self, inst: &Inst) -> bool {
        let (test, sources) = (condition_of(inst), &inst.operands[inst.operands.len() - 2..]);
        if test >= condition::NO_LANE {
            self.emit(
                self.chip.on_masks(family::AND),
                SPARE_PAIR.slice(0, self.chip.mask_words()),
                &[self.chip.exec().into(), sources[0]],
            );
        } else {
            self.out.push(Inst { modifiers: test << CONDITION_SHIFT, ..Inst::new(I::s_cmp, sources) });
        }
        test != condition::NO_LANE
    }

    fn branch_on_lanes(&mut self, inst: &Inst, if_none: bool) {
        let id = if if_none != (inst.modifiers & modifier::INVERTED != 0) {
            I::s_cbranch_execz
        } else {
            I::s_cbranch_execnz
        };
        self.out.extend(inst.target().map(|target| Inst::new(id, &[target.into()])));
    }

    fn expand(&mut self, inst: Inst) {
        let Some(row) = row_of(&inst) else {
            match inst.opcode {
                Opcode::COPY => self.copy(inst.reg(0), inst.operands[1]),
                Opcode::SWAP => self.swap(inst.reg(0), inst.reg(1)),
                Opcode::JUMP => self.out.push(Inst::new(I::s_branch, &inst.operands)),
                Opcode::UNREACHABLE => self.out.push(Inst::new(I::s_endpgm, &[])),
                Opcode::INLINE_ASM => self.out.push(inst),
                _ => {}
            }
            return;
        };
        let (operands, chip, exec) = (&inst.operands, self.chip, self.chip.exec());
        match row.id {
            I::if_lanes => {
                self.emit(chip.on_masks(family::AND_SAVING), inst.reg(0), &[operands[1]]);
                if inst.modifiers & modifier::HAS_ELSE != 0 {
                    self.emit(chip.on_masks(family::XOR), inst.reg(0), &[exec.into(), inst.reg(0).into()]);
                }
                self.branch_on_lanes(&inst, true);
            }
            I::else_begin => self.emit(chip.on_masks(family::OR_SAVING), inst.reg(0), &[operands[1]]),
            I::else_lanes => {
                match self
                    .out
                    .last_mut()
                    .filter(|last| last.is(chip.on_masks(family::OR_SAVING)) && last.reg(0) == inst.reg(0))
                {
                    Some(begin) => begin.opcode = chip.on_masks(family::AND_NOT_SAVING).into(),
                    None => self.emit(chip.on_masks(family::XOR), exec, &[exec.into(), operands[0]]),
                }
                self.branch_on_lanes(&inst, true);
            }
            I::loop_lanes => {
                self.emit(chip.on_masks(family::AND_NOT), exec, &[exec.into(), operands[0]]);
                self.branch_on_lanes(&inst, false);
            }
            I::end_lanes => self.emit(chip.on_masks(family::OR), exec, &[exec.into(), operands[0]]),
            I::branch_if => {
                let id = if self.test(&inst) { I::s_cbranch_scc1 } else { I::s_cbranch_scc0 };
                self.out.push(Inst::new(id, &operands[..1]));
            }
            I::select_b32 | I::select_b64 => {
                let arms =
                    if self.test(&inst) { [operands[1], operands[2]] } else { [operands[2], operands[1]] };
                self.emit(
                    if row.id == I::select_b32 { I::s_cselect_b32 } else { I::s_cselect_b64 },
                    inst.reg(0),
                    &arms,
                );
            }
            I::add_b64 | I::sub_b64 => {
                let result = inst.reg(0);
                let [first, second] = if row.id == I::add_b64 {
                    [I::s_add_u32, I::s_addc_u32]
                } else {
                    [I::s_sub_u32, I::s_subb_u32]
                };
                let low = if operands[3..].iter().any(|each| each.reg() == Some(result.low())) {
                    SPARE
                } else {
                    result.low()
                };
                self.emit(first, low, &operands[1..3]);
                self.emit(second, result.high(), &operands[3..]);
                self.copy(result.low(), low.into());
            }
            I::scalar_constant_b64 | I::vector_constant_b64 => self.copy(inst.reg(0), operands[1]),
            I::descriptor => {
                self.copy(inst.reg(0).low(), operands[1]);
                if inst.modifiers & modifier::ADDR64 != 0 {
                    // Such an access checks no bound, so the format alone will do.
                    return self.emit(I::s_bfm_b64, inst.reg(0).high(), &[4.into(), 44.into()]);
                }
                (2..)
                    .zip(DESCRIPTOR_TAIL)
                    .for_each(|(unit, word)| self.copy(inst.reg(0).slice(unit, 1), word.into()));
            }
            I::symbol_address => self.symbol_address(inst.reg(0), operands[1]),
            I::read_indexed | I::write_indexed => self.indexed_move(&inst),
            I::compiler_fence | I::schedule_barrier => {}
            I::s_sendmsg => self.through_m0(inst, 1),
            _ if row.format == Format::Memory && inst.modifiers & modifier::TO_LDS != 0 => {
                self.through_m0(inst, 0)
            }
            I::end_program => self.out.push(Inst::new(I::s_endpgm, &[])),
            _ => self.push_real(inst, row),
        }
    }

    fn through_m0(&mut self, mut inst: Inst, index: usize) {
        self.copy(M0, std::mem::replace(&mut inst.operands[index], M0.into()));
        self.out.push(inst);
    }

    /// Where the top bits of the program counter must be filled in, writes to SGPRs must be waited for too. No later pass may
    /// add that wait, since a literal counts the distance from `s_getpc`.
    pub fn await_sgprs(&mut self) {
        self.out.push(Inst::new(I::s_waitcnt_depctr, &[i64::from(alu_wait::SGPRS_FROM_SALU).into()]));
    }

    fn push_real(&mut self, mut inst: Inst, row: &Row) {
        // A pair that holds a count keeps it out of the last register.
        if matches!(row.id, I::v_lshlrev_b64 | I::v_lshrrev_b64 | I::v_ashrrev_i64)
            && let Some(count) = inst.operands[1].reg()
        {
            inst.operands[1] = count.slice(0, 1).into();
        }
        // Only the short encoding has a literal, and the allocator may not have given it `vcc`.
        let first = row.result_count();
        if row.format == Format::Vop
            && !self.chip.has(LONG_LITERALS)
            && row.fields.get(first).is_some_and(|&field| is_literal(self.chip, inst.operands[first], field))
            && !row.is_short(self.chip, &inst)
        {
            let literal = inst.operands[first];
            let bits =
                literal.imm().map(|bits| if row.fields[first] == Field::F16 { bits & 0xffff } else { bits });
            self.copy(SPARE, bits.map_or(literal, Operand::Imm));
            inst.operands[first] = SPARE.into();
        }
        self.out.push(inst);
    }

    fn indexed_move(&mut self, inst: &Inst) {
        let (tuple, index, writes) = (inst.reg(1), inst.operands[2], inst.is(I::write_indexed));
        let (to, from) =
            if writes { (tuple.slice(0, 1), inst.reg(3)) } else { (inst.reg(0), tuple.slice(0, 1)) };
        let id = if self.chip.has(MOVE_RELATIVE) {
            self.copy(M0, index);
            if writes { I::v_movreld_b32 } else { I::v_movrels_b32 }
        } else {
            const FIRST_SOURCE: i64 = 1;
            const RESULT: i64 = 8;
            self.out.push(Inst::new(
                I::s_set_gpr_idx_on,
                &[index, if writes { RESULT } else { FIRST_SOURCE }.into(), Operand::def(M0)],
            ));
            I::v_mov_b32
        };
        let operands = [Operand::def(to), from.into(), tuple.into(), Operand::def(inst.reg(0))];
        self.out.push(Inst { modifiers: modifier::INDEXED, ..Inst::new(id, &operands) });
        self.out.extend((id == I::v_mov_b32).then(|| Inst::new(I::s_set_gpr_idx_off, &[])));
    }

    fn symbol_address(&mut self, result: Reg, operand: Operand) {
        let Operand::Symbol { symbol, offset, relocation } = operand else {
            unreachable!("an address names a symbol")
        };
        let half = |step: u8, distance: i32| Operand::Symbol {
            symbol,
            offset: offset + distance,
            relocation: relocation + step,
        };
        if relocation == relocation::ABSOLUTE_LOW {
            self.copy(result.low(), half(0, 0));
            return self.copy(result.high(), half(1, 0));
        }
        // Each literal lies that far after the address that `s_getpc` gives.
        self.emit(I::s_getpc_b64, result, &[]);
        if self.chip.has(SHORT_PROGRAM_COUNTER) {
            self.await_sgprs();
            self.emit(I::s_sext_i32_i16, result.high(), &[result.high().into()]);
            self.emit(I::s_add_u32, result.low(), &[result.low().into(), half(0, 12)]);
            self.await_sgprs();
            return self.emit(I::s_addc_u32, result.high(), &[result.high().into(), half(1, 24)]);
        }
        self.emit(I::s_add_u32, result.low(), &[result.low().into(), half(0, 4)]);
        self.emit(I::s_addc_u32, result.high(), &[result.high().into(), half(1, 12)]);
    }
}
