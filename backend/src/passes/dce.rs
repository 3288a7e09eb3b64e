//! Deletes machine SSA instructions that nothing observable needs, cycles of phis included.

use cranelift_entity::EntityRef;
use xllc_ir::Result;

use crate::machine::{Inst, MachineFunction, Site, Tour, Traits, remove_sites, renumber_registers};
use crate::pipeline::FunctionContext;

/// Over half of them are usually gone by now. With more than this, the allocator's tables would outgrow the cache.
const MOST_SPARSE_REGISTERS: usize = 1 << 16;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    remove_dead_code(&mut context.machine);
    if context.machine.registers.len() > MOST_SPARSE_REGISTERS {
        renumber_registers(&mut context.machine);
    }
    Ok(())
}

pub fn remove_dead_code(function: &mut MachineFunction) {
    let mut needed = vec![false; function.registers.len()];
    let is_kept = |function: &MachineFunction, inst: &Inst, needed: &[bool]| {
        inst.defs().any(|reg| reg.as_virtual().is_none_or(|value| needed[value.index()]))
            || function.isa.is_observable(inst)
            || function.isa.has(inst, Traits::LOAD) && function.is_ordered(inst)
            // Whether anything reads a flag is not known here.
            || inst.defs().next().is_none()
    };
    // One sweep from the end finds nearly all; a value that it has already passed over is revived afterwards.
    let mut passed = vec![0u32; needed.len()];
    let (mut dead, mut late) = (Vec::new(), Vec::new());
    let mut tour = Tour::new(&function.layout).backward();
    while let Some(block) = tour.next(function) {
        for (index, inst) in function[block].insts.iter().enumerate().rev() {
            if is_kept(function, inst, &needed) {
                for value in inst.virtual_uses() {
                    if !std::mem::replace(&mut needed[value.index()], true) && passed[value.index()] != 0 {
                        late.push(passed[value.index()]);
                    }
                }
            } else {
                dead.push(Site { block, index: index as u32 });
                inst.virtual_defs().for_each(|value| passed[value.index()] = dead.len() as u32);
            }
        }
    }
    while let Some(number) = late.pop() {
        for value in function[dead[number as usize - 1]].virtual_uses() {
            if !std::mem::replace(&mut needed[value.index()], true) && passed[value.index()] != 0 {
                late.push(passed[value.index()]);
            }
        }
    }
    dead.retain(|&site| !is_kept(function, &function[site], &needed));
    dead.reverse();
    remove_sites(function, &dead);
}
