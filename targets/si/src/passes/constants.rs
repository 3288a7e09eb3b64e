//! `si-share-constants`: most instructions cannot hold a literal, so the commonest ones get an SGPR for the whole
//! function. The allocator makes them again if it runs short.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_backend::machine::{Inst, Opcode, Operand, Reg, Renames, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::I;

/// In SGPRs. With more, they would start to cost occupancy.
const BUDGET: u8 = 20;
/// A constant must be made once in this many instructions to be worth keeping live through all of them.
const SPARSEST: usize = 4096;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    if function.frame.has_calls {
        return Ok(());
    }
    // A constant that is moved into place anyway gains nothing.
    let mut is_moved = vec![false; function.registers.len()];
    let mut makers: Vec<((Opcode, i64), Reg)> = Vec::new();
    let mut size = 0;
    for inst in function.instructions() {
        size += 1;
        match inst.operands[..] {
            _ if inst.opcode.0 < Opcode::FIRST_TARGET || function.isa.has(inst, Traits::RETURN) => {
                inst.virtual_uses().for_each(|each| is_moved[each.index()] = true)
            }
            [Operand::Def(reg, _), Operand::Imm(bits)]
                if inst.is(I::s_mov_b32) || inst.is(I::scalar_constant_b64) =>
            {
                makers.push(((inst.opcode, bits), reg))
            }
            _ => {}
        }
    }
    let mut groups: FxHashMap<(Opcode, i64), Vec<Reg>> = FxHashMap::default();
    for (key, reg) in
        makers.into_iter().filter(|each| each.1.as_virtual().is_some_and(|value| !is_moved[value.index()]))
    {
        groups.entry(key).or_default().push(reg);
    }
    let mut groups: Vec<_> =
        groups.into_iter().filter(|group| group.1.len() > (size / SPARSEST).max(1)).collect();
    groups.sort_unstable_by_key(|(key, regs)| (std::cmp::Reverse(regs.len()), *key));
    let (mut renames, mut spent, mut shared) = (Renames::default(), 0, Vec::new());
    for ((opcode, bits), regs) in groups {
        spent += regs[0].width();
        if spent > BUDGET {
            break;
        }
        let reg = function.new_reg(function.class_of(regs[0]));
        shared.push(Inst::new(opcode, &[Operand::def(reg), bits.into()]));
        regs.iter().filter_map(|each| each.as_virtual()).for_each(|old| renames.insert(old, reg));
    }
    renames.apply(function);
    let entry = function.entry();
    let start = function[entry].body_start(function.isa);
    function[entry].insts.splice(start..start, shared);
    Ok(())
}
