//! Splits 64-bit logic into halves where a pair does not pay: where an operand is only put together for it,
//! or is a constant. The halves run in any slot, and one of them often needs no instruction at all.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Op, Result};

use crate::instructions::Hex;
use crate::instructions::families::Logic;
use crate::registers::WORD;

/// What is known of a register: a word's constant, or a pair's halves as constants or registers.
type Halves = [Operand; 2];

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let is_logic = |inst: &Inst| Hex::of(inst).and_then(Logic::of_pair);
    if !function.instructions().any(|inst| is_logic(inst).is_some()) {
        return Ok(());
    }
    let mut known: Vec<Option<Halves>> = vec![None; function.registers.len()];
    let look_up =
        |known: &[Option<Halves>], reg: Reg| known.get(reg.as_virtual()?.index()).copied().flatten();
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let mut out = Vec::with_capacity(function[block].insts.len());
        for mut inst in std::mem::take(&mut function[block].insts) {
            if let Some(rows) = is_logic(&inst) {
                let apart = [1, 2].map(|index| look_up(&known, inst.reg(index)));
                let is_trivial =
                    |halves: &Halves| halves.iter().any(|half| matches!(half.imm(), Some(0 | -1)));
                if apart.iter().all(Option::is_some) || apart.iter().flatten().any(is_trivial) {
                    let [left, right] = [0, 1].map(|side| {
                        apart[side]
                            .unwrap_or([inst.reg(side + 1).low().into(), inst.reg(side + 1).high().into()])
                    });
                    let [low, high] =
                        [0, 1].map(|half| logic(function, rows, left[half], right[half], &mut out));
                    inst = Inst::new(Opcode::COLLECT, &[inst.operands[0], low.into(), high.into()]);
                }
            }
            let word = |operand: Operand| {
                operand
                    .reg()
                    .filter(|reg| reg.as_virtual().is_some_and(|value| function.whole(value) == *reg))
                    .and_then(|reg| look_up(&known, reg))
                    .map_or(operand, |halves| halves[0])
            };
            let halves = match Hex::of(&inst) {
                Some(Hex::MoveImm) if inst.operands[1].imm().is_some() => Some([inst.operands[1]; 2]),
                Some(Hex::PairConstant) => Some([inst.operands[2], inst.operands[1]]),
                None if inst.is(Opcode::COLLECT) && inst.uses().count() == 2 => {
                    Some([word(inst.operands[1]), word(inst.operands[2])])
                }
                _ => None,
            };
            if let Some((halves, value)) = halves.zip(inst.virtual_defs().next()) {
                known[value.index()] = Some(halves);
            }
            out.push(inst);
        }
        function[block].insts = out;
    }
    Ok(())
}

fn logic(
    function: &mut MachineFunction,
    rows: &Logic,
    mut left: Operand,
    mut right: Operand,
    out: &mut Vec<Inst>,
) -> Reg {
    let mut emit = |hex: Hex, operands: &[Operand]| {
        let reg = function.new_reg(WORD);
        out.push(hex.with(&[reg], operands));
        reg
    };
    if left.imm().is_some() {
        (left, right) = (right, left);
    }
    let left = left.reg().unwrap_or_else(|| emit(Hex::MoveImm, &[left]));
    match (rows.op, right.imm(), rows.with_number) {
        (_, None, _) => emit(rows.word, &[left.into(), right]),
        (Op::And, Some(-1), _) | (Op::Or | Op::Xor, Some(0), _) => left,
        (Op::And, Some(0), _) | (Op::Or, Some(-1), _) => emit(Hex::MoveImm, &[right]),
        (.., Some(hex)) => emit(hex, &[left.into(), right]),
        (.., None) => {
            let right = emit(Hex::MoveImm, &[right]);
            emit(rows.word, &[left.into(), right.into()])
        }
    }
}
