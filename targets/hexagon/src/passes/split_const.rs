//! Gives each 64-bit constant the instructions that make it: one `combine`, or a move for each half.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::Hex;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    for block in context
        .machine
        .blocks
        .values_mut()
        .filter(|block| block.insts.iter().any(|inst| inst.is(Hex::PairConstant)))
    {
        for inst in std::mem::take(&mut block.insts) {
            if !inst.is(Hex::PairConstant) {
                block.insts.push(inst);
                continue;
            }
            let (pair, high, low) = (inst.reg(0), inst.operands[1], inst.operands[2]);
            match combine(pair, high, low) {
                Some(combined) => block.insts.push(combined),
                None => block.insts.extend(
                    [(pair.low(), low), (pair.high(), high)]
                        .map(|(half, value)| Hex::MoveImm.with(&[half], &[value])),
                ),
            }
        }
    }
    Ok(())
}

/// One instruction that fills a pair from registers or constants. It has room for one extender.
pub fn combine(pair: Reg, high: Operand, low: Operand) -> Option<Inst> {
    let is_small =
        |operand: Operand| operand.imm().is_some_and(|number| Hex::CombineWideHigh.fits(2, number));
    let hex = match (high.reg(), low.reg()) {
        (Some(_), Some(_)) => Hex::Combine,
        (Some(_), None) => Hex::CombineImmLow,
        (None, Some(_)) => Hex::CombineImmHigh,
        _ if is_small(low) => Hex::CombineWideHigh,
        _ if is_small(high) => Hex::CombineWideLow,
        _ => return None,
    };
    Some(hex.with(&[pair], &[high, low]))
}
