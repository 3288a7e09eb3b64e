//! `si-expand-pseudos`: leaves only real instructions. Nothing moves afterwards, so SCC may be live between them.

use xllc_backend::machine::{Inst, Opcode, Operand, Reg, Tour, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::census::Census;
use crate::instructions::modifier::{self, CONDITION_SHIFT};
use crate::instructions::{Field, Format, I, Row, condition, condition_of, is_literal, relocation, row_of};
use crate::plan::Plan;
use crate::processors::{LDS_LIMIT_IN_M0, MOVE_RELATIVE, SWAP};
use crate::registers::{EXEC, M0, SPARE, SPARE_PAIR, V0};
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
        for unit in 0..to.width().into() {
            let part = to.slice(unit, 1);
            let source = match from {
                Operand::Imm(bits) => i64::from((bits >> (32 * unit)) as i32).into(),
                _ => from.reg().map_or(from, |reg| reg.slice(unit, 1).into()),
            };
            match source.reg() {
                Some(reg) if reg == part => {}
                _ if part.start() >= V0 => self.emit(I::v_mov_b32, part, &[source]),
                Some(reg) if reg.start() >= V0 => self.emit(I::v_readfirstlane_b32, part, &[source]),
                _ => self.emit(I::s_mov_b32, part, &[source]),
            }
        }
    }

    fn swap(&mut self, one: Reg, other: Reg) {
        if one.start() < V0 {
            [(SPARE, one), (one, other), (other, SPARE)]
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
            self.emit(I::s_and_b64, SPARE_PAIR, &[EXEC.into(), sources[0]]);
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
        let operands = &inst.operands;
        match row.id {
            I::if_lanes => {
                self.emit(I::s_and_saveexec_b64, inst.reg(0), &[operands[1]]);
                if inst.modifiers & modifier::HAS_ELSE != 0 {
                    self.emit(I::s_xor_b64, inst.reg(0), &[EXEC.into(), inst.reg(0).into()]);
                }
                self.branch_on_lanes(&inst, true);
            }
            I::else_begin => self.emit(I::s_or_saveexec_b64, inst.reg(0), &[operands[1]]),
            I::else_lanes => {
                match self
                    .out
                    .last_mut()
                    .filter(|last| last.is(I::s_or_saveexec_b64) && last.reg(0) == inst.reg(0))
                {
                    Some(begin) => begin.opcode = I::s_andn2_saveexec_b64.into(),
                    None => self.emit(I::s_xor_b64, EXEC, &[EXEC.into(), operands[0]]),
                }
                self.branch_on_lanes(&inst, true);
            }
            I::loop_lanes => {
                self.emit(I::s_andn2_b64, EXEC, &[EXEC.into(), operands[0]]);
                self.branch_on_lanes(&inst, false);
            }
            I::end_lanes => self.emit(I::s_or_b64, EXEC, &[EXEC.into(), operands[0]]),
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
                (2..)
                    .zip(DESCRIPTOR_TAIL)
                    .for_each(|(unit, word)| self.copy(inst.reg(0).slice(unit, 1), word.into()));
            }
            I::symbol_address => self.symbol_address(inst.reg(0), operands[1]),
            I::read_indexed | I::write_indexed => self.indexed_move(&inst),
            I::compiler_fence => {}
            I::end_program => self.out.push(Inst::new(I::s_endpgm, &[])),
            _ => self.push_real(inst, row),
        }
    }

    fn push_real(&mut self, mut inst: Inst, row: &Row) {
        // Only the short encoding has a literal, and the allocator may not have given it `vcc`.
        let first = row.result_count();
        if row.format == Format::Vop
            && is_literal(self.chip, inst.operands[first], row.fields[first])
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
        self.emit(I::s_add_u32, result.low(), &[result.low().into(), half(0, 4)]);
        self.emit(I::s_addc_u32, result.high(), &[result.high().into(), half(1, 12)]);
    }
}
