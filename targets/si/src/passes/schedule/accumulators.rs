//! Moves whole accumulators to AGPRs: a matrix instruction's result with its addend, through phis. So can a factor that a
//! loop keeps. Any other instruction
//! that needs a part gets a copy.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Virtual, refill};

use crate::instructions::{Format, RowFlags, row_of, with_accumulators};
use crate::registers::{accumulator_class, class};

const ADDEND: usize = 3;
/// What is moved beyond the need, if that costs little, so that loads can start early.
const ROOM_FOR_LOADS: i32 = 48;

fn is_matrix(inst: &Inst) -> bool {
    row_of(inst).is_some_and(|row| row.has(RowFlags::MATRIX))
}

/// Whether an instruction can put its result in AGPRs as well.
fn is_load(inst: &Inst) -> bool {
    row_of(inst).is_some_and(|row| {
        matches!(row.format, Format::Memory | Format::Ds) && row.flags - RowFlags::TWICE == RowFlags::LOAD
    })
}

/// The values that would like to share a register.
struct Webs(Vec<u32>);

impl Webs {
    fn new(function: &MachineFunction) -> Self {
        let mut this = Self((0..function.registers.len() as u32).collect());
        for inst in function.instructions() {
            let sources = if is_matrix(inst) {
                &inst.operands[ADDEND..=ADDEND]
            } else if inst.is(Opcode::PHI) {
                &inst.operands[1..]
            } else {
                continue;
            };
            for source in sources.iter().filter_map(|each| {
                each.reg()?.as_virtual().filter(|&value| each.reg() == Some(function.whole(value)))
            }) {
                let (root, other) =
                    (this.root(source), inst.virtual_defs().fold(0, |_, result| this.root(result)));
                this.0[other] = root as u32;
            }
        }
        this
    }

    fn root(&mut self, value: Virtual) -> usize {
        let mut at = value.index();
        while self.0[at] as usize != at {
            self.0[at] = self.0[self.0[at] as usize];
            at = self.0[at] as usize;
        }
        at
    }
}

#[derive(Clone, Copy, Default)]
struct Web {
    /// 0 for one that no matrix instruction adds to.
    width: u8,
    /// How often a word would be copied.
    copies: f32,
    /// How often it is defined, and how often a factor.
    defined: f32,
    multiplied: f32,
    is_chosen: bool,
}

/// Frees about `wanted` VGPRs, and returns how many.
pub fn move_to_agprs(function: &mut MachineFunction, wanted: i32, budget: u16) -> i32 {
    let (mut webs, mut facts) = (Webs::new(function), vec![Web::default(); function.registers.len()]);
    for block in function.blocks_in_layout() {
        for inst in function[block].insts.iter().filter(|inst| !inst.is(Opcode::PHI)) {
            let frequency = function[block].frequency;
            for (index, operand) in inst.operands.iter().enumerate() {
                let Some((reg, value)) = operand.reg().and_then(|reg| Some((reg, reg.as_virtual()?))) else {
                    continue;
                };
                let web = &mut facts[webs.root(value)];
                web.defined = web.defined.max(if operand.as_def().is_some() { frequency } else { 0.0 });
                match index {
                    0 if is_matrix(inst) => web.width = reg.width(),
                    1..ADDEND if is_matrix(inst) => web.multiplied = web.multiplied.max(frequency),
                    _ if is_matrix(inst) || inst.is(Opcode::SPLIT) && operand.as_def().is_none() => {}
                    0 if is_load(inst) => {}
                    _ => web.copies += frequency * f32::from(reg.width()),
                }
            }
            // What is done with the pieces counts for the whole.
            if let Some(whole) = inst.virtual_uses().next().filter(|_| inst.is(Opcode::SPLIT)) {
                facts[webs.root(whole)].copies += frequency * f32::from(function.whole(whole).width());
            }
        }
    }
    for (index, web) in facts
        .iter_mut()
        .enumerate()
        .filter(|(_, web)| web.width == 0 && web.defined > 0.0 && web.multiplied > 2.0 * web.defined)
    {
        web.width = function.whole(Virtual::new(index)).width();
    }
    let cost = |web: &Web| web.copies / f32::from(web.width);
    let mut candidates: Vec<usize> = (0..facts.len()).filter(|&root| facts[root].width > 0).collect();
    candidates.sort_by(|&one, &other| cost(&facts[one]).total_cmp(&cost(&facts[other])));
    let mut moved = 0;
    for root in candidates {
        let (web, width) = (facts[root], i32::from(facts[root].width));
        let is_cheap = cost(&web) < web.defined.max(web.multiplied);
        facts[root].is_chosen =
            moved < wanted + ROOM_FOR_LOADS * i32::from(is_cheap) && moved + width <= budget.into();
        moved += i32::from(facts[root].is_chosen) * width;
    }
    if moved > 0 {
        with_accumulators(function, budget);
        let members = (0..facts.len()).map(|index| facts[webs.root(Virtual::new(index))].is_chosen).collect();
        rewrite(function, members);
    }
    moved
}

fn rewrite(function: &mut MachineFunction, mut members: Vec<bool>) {
    let is_member = |members: &[bool], reg: Reg| {
        reg.as_virtual().is_some_and(|value| members.get(value.index()) == Some(&true))
    };
    let mut in_phis = vec![false; members.len()];
    function
        .instructions()
        .filter(|inst| inst.is(Opcode::PHI))
        .flat_map(Inst::virtual_uses)
        .for_each(|value| in_phis[value.index()] = true);
    // The pieces of an accumulator stay where they are.
    for inst in function.instructions().filter(|inst| inst.is(Opcode::SPLIT)) {
        if inst.uses().any(|whole| is_member(&members, whole)) {
            inst.virtual_defs()
                .filter(|piece| !in_phis[piece.index()])
                .for_each(|piece| members[piece.index()] = true);
        }
    }
    let mut out = Vec::new();
    for block in function.blocks_in_layout().collect::<Vec<_>>() {
        let mut insts = std::mem::take(&mut function[block].insts);
        for mut inst in insts.drain(..) {
            let takes_agprs = is_matrix(&inst)
                || is_load(&inst)
                || matches!(inst.opcode, Opcode::PHI | Opcode::COLLECT | Opcode::SPLIT | Opcode::UNDEF);
            let in_agprs = takes_agprs && inst.defs().all(|result| is_member(&members, result));
            let mut after = Vec::new();
            for index in 0..inst.operands.len() {
                let is_factor = is_matrix(&inst) && (1..ADDEND).contains(&index);
                let wants_agprs = in_agprs
                    && if is_load(&inst) { index == 0 } else { !is_matrix(&inst) || index <= ADDEND };
                let is_def = inst.operands[index].as_def().is_some();
                let (Operand::Def(reg, _) | Operand::Use(reg, _)) = &mut inst.operands[index] else {
                    continue;
                };
                if is_factor || is_member(&members, *reg) == wants_agprs {
                    continue;
                }
                let copy = function.new_reg(if wants_agprs {
                    accumulator_class(reg.width())
                } else {
                    class(true, reg.width())
                });
                let old = std::mem::replace(reg, copy);
                if is_def { after.push(Inst::copy(old, copy)) } else { out.push(Inst::copy(copy, old)) }
            }
            out.push(inst);
            out.append(&mut after);
        }
        function[block].insts = refill(insts, &mut out);
    }
    for value in (0..members.len()).filter(|&index| members[index]).map(Virtual::new) {
        function.registers[value].class = accumulator_class(function.whole(value).width());
    }
}
