//! Merges a pointer's increment into the last access through it.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Definitions, Inst, MachineFunction, Operand, Reg, Site, Virtual};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::Hex;
use crate::instructions::accesses::{Accesses, Mode};

#[derive(Clone, Copy, Default)]
struct Usage {
    /// The block that the rest is about, from 1.
    block: u32,
    first: u32,
    /// The last two instructions that read the value, and how many operands do.
    last: [u32; 2],
    count: u32,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let loops = context.analyses.loops(function);
    if loops.is_empty() {
        return Ok(());
    }
    let definitions = Definitions::new(function);
    let mut usage = vec![Usage::default(); function.registers.len()];
    for &block in loops.order().blocks().iter().filter(|&&block| loops.of(block).is_some()) {
        let stamp = block.as_u32() + 1;
        let body = (0..).zip(&function[block].insts).skip(function[block].phi_count());
        for (index, value) in
            body.flat_map(|(index, inst)| inst.virtual_uses().map(move |value| (index, value)))
        {
            let known = &mut usage[value.index()];
            if known.block != stamp {
                *known = Usage { block: stamp, first: index, last: [index; 2], count: 0 };
            }
            (known.last, known.count) = ([known.last[1], index], known.count + 1);
        }
        let usage_of = |value: Virtual| Some(usage[value.index()]).filter(|usage| usage.block == stamp);
        for index in 0..function[block].insts.len() as u32 {
            merge(function, &definitions, &usage_of, block, index);
        }
    }
    Ok(())
}

fn merge(
    function: &mut MachineFunction,
    definitions: &Definitions,
    usage_of: &impl Fn(Virtual) -> Option<Usage>,
    block: Block,
    index: u32,
) -> Option<()> {
    let add = Some(&function[Site { block, index }]).filter(|inst| inst.is(Hex::AddImm))?;
    let (next, pointer, step) = (add.reg(0), add.reg(1), add.operands[2].imm()?);
    let (value, result) = (pointer.as_virtual()?, next.as_virtual()?);
    let usage = usage_of(value)
        .filter(|usage| usage.count == definitions.use_count(value) && usage.last.contains(&index))?;
    let access = Site { block, index: usage.last[usize::from(usage.last[0] == index)] };
    if usage_of(result).is_some_and(|usage| usage.first <= access.index)
        || definitions
            .site(pointer)
            .is_none_or(|home| function[home.block].frequency < 0.9 * function[block].frequency)
    {
        return None;
    }
    function[access] = stepping(&function[access], pointer, next, step)?;
    // The addition now makes a value that nothing uses.
    let unused = function.new_reg(crate::registers::WORD);
    function[Site { block, index }].operands[0] = Operand::def(unused);
    Some(())
}

fn stepping(access: &Inst, pointer: Reg, next: Reg, step: i64) -> Option<Inst> {
    let plain = Hex::of(access)?;
    let hex = Accesses::of(plain).filter(|each| each.1 == Mode::Offset)?.0.in_mode(Mode::Stepping);
    let mut defs: Vec<Reg> = access.defs().collect();
    let rest = &access.operands[defs.len()..];
    defs.push(next);
    let is_plain = rest[..2] == [pointer.into(), 0.into()]
        && !rest[2..].contains(&pointer.into())
        && hex.fits(defs.len() + 1, step);
    let mut merged = Inst { memory: access.memory, origin: access.origin, ..hex.with(&defs, rest) };
    merged.operands[defs.len() + 1] = step.into();
    is_plain.then_some(merged)
}
