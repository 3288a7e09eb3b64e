//! Merges two moves into the halves of a pair into one `combine`, which frees a slot.

use xllc_backend::machine::{Inst, Isa, Operand, Reg, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use super::split_const::combine;
use crate::instructions::{Hex, is_extended};

/// How many instructions apart the moves may be.
const REACH: usize = 5;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let isa = context.machine.isa;
    for block in context
        .machine
        .blocks
        .values_mut()
        .filter(|block| block.insts.iter().filter(|inst| is_move(inst)).count() > 1)
    {
        let mut out: Vec<Inst> = Vec::with_capacity(block.insts.len());
        for inst in block.insts.drain(..) {
            match is_move(&inst).then(|| partner(isa, &out, &inst)).flatten() {
                Some((index, combined)) => out[index] = combined,
                None => out.push(inst),
            }
        }
        block.insts = out;
    }
    Ok(())
}

fn is_move(inst: &Inst) -> bool {
    inst.is(Hex::Move) || inst.is(Hex::MoveImm)
}

/// The earlier move that `later` can join without waiting for anything more, and what the two become.
fn partner(isa: &Isa, before: &[Inst], later: &Inst) -> Option<(usize, Inst)> {
    let (to, from) = (later.reg(0), later.operands[1]);
    let mate = Reg::physical(to.start() ^ 1, 1);
    let is_made_by = |inst: &Inst, source: Operand| {
        source.reg().is_some_and(|reg| inst.defs().any(|def| def.overlaps(reg)))
    };
    for (index, earlier) in before.iter().enumerate().rev().take(REACH) {
        if is_made_by(earlier, from) {
            return None;
        }
        if is_move(earlier) && earlier.reg(0) == mate {
            let [high, low] =
                if to.start() & 1 == 1 { [from, earlier.operands[1]] } else { [earlier.operands[1], from] };
            let combined = combine(Reg::physical(to.start() & !1, 2), high, low)?;
            return (!is_extended(&combined) || is_extended(earlier) || is_extended(later))
                .then_some((index, combined));
        }
        let touches =
            earlier.operands.iter().any(|operand| operand.reg().is_some_and(|reg| reg.overlaps(to)));
        if touches
            || isa.has(earlier, Traits::CALL | Traits::SCHEDULING_BARRIER)
            || !isa.info(earlier.opcode).implicit_defs.is_empty()
        {
            return None;
        }
    }
    None
}
