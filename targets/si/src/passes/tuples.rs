//! `si-split-tuples`: takes apart the tuples that are only used piece by piece, so that each piece frees its
//! registers when it dies.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour, Traits, Virtual, insert_all};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::registers::{VECTOR_BANK, try_class};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    // Bit `n` says that some use takes units `n` and `n + 1` together.
    let mut bonds = vec![0u32; function.registers.len()];
    let mut tuples = Vec::new();
    for inst in function.instructions() {
        tuples.extend(tuple_of(function, inst));
        for reg in inst.uses().filter(|reg| reg.width() > 1).chain(collected_whole(function, inst)) {
            if let Some(value) = reg.as_virtual() {
                bonds[value.index()] |= (u32::MAX >> (33 - reg.width())) << reg.start();
            }
        }
    }
    if tuples.iter().all(|(tuple, value)| bonds[value.index()].trailing_ones() + 1 >= tuple.width().into()) {
        return Ok(());
    }
    // For each tuple, an index into `pieces`, from 1.
    let mut split = vec![0u32; function.registers.len()];
    let mut pieces: Vec<SmallVec<[Reg; 4]>> = Vec::new();
    let mut splits = Vec::new();
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let first = function[block].body_start(function.isa);
        let mut insts = std::mem::take(&mut function[block].insts);
        for (next, inst) in (1..).zip(&mut insts) {
            for operand in inst.operands.iter_mut().filter(|_| !pieces.is_empty()) {
                if let Operand::Use(reg, _) = operand
                    && let Some(parts) = reg
                        .as_virtual()
                        .and_then(|value| pieces.get(split[value.index()].wrapping_sub(1) as usize))
                {
                    *reg = piece_at(parts, *reg);
                }
            }
            let Some((tuple, value)) = tuple_of(function, inst) else { continue };
            let (is_vector, mut widths, mut start) =
                (function.bank_of(tuple) == Some(VECTOR_BANK), SmallVec::<[u8; 8]>::new(), 0);
            while start < tuple.width() {
                widths.push(1 + (bonds[value.index()] >> start).trailing_ones() as u8);
                start += widths[widths.len() - 1];
            }
            let classes: Option<SmallVec<[_; 8]>> =
                widths.iter().map(|&width| try_class(is_vector, width)).collect();
            let Some(classes) = classes.filter(|classes| classes.len() > 1) else { continue };
            let parts: SmallVec<[Reg; 4]> =
                classes.into_iter().map(|class| function.new_reg(class)).collect();
            let mut inst = Inst::new(Opcode::SPLIT, &[]);
            inst.operands.extend(parts.iter().map(|&part| Operand::def(part)).chain([tuple.into()]));
            splits.push((first.max(next), inst));
            pieces.push(parts);
            split[value.index()] = pieces.len() as u32;
        }
        insert_all(&mut insts, &mut splits);
        function[block].insts = insts;
    }
    Ok(())
}

/// The tuples that go into a larger one word by word, but all in order.
fn collected_whole(function: &MachineFunction, inst: &Inst) -> impl Iterator<Item = Reg> {
    let mut run: Option<Reg> = None;
    inst.uses().take_while(|_| inst.is(Opcode::COLLECT)).filter_map(move |reg| {
        run = run.and_then(|run| run.joined(reg)).or(Some(reg));
        run.filter(|&run| run != reg && run.as_virtual().is_some_and(|value| function.whole(value) == run))
    })
}

/// The tuple that an ordinary instruction makes, or a phi that has joined others.
#[inline]
fn tuple_of(function: &MachineFunction, inst: &Inst) -> Option<(Reg, Virtual)> {
    let reg = inst.operands.first()?.as_def().filter(|reg| reg.width() > 1)?;
    let is_ordinary = inst.opcode.0 >= Opcode::FIRST_TARGET
        && !function.isa.has(inst, Traits::TERMINATOR | Traits::OPENS_BLOCK | Traits::REMATERIALIZE);
    (is_ordinary || inst.is(Opcode::PHI) && reg.width() >= 4).then_some((reg, reg.as_virtual()?))
}

fn piece_at(parts: &[Reg], slice: Reg) -> Reg {
    let mut start = slice.start();
    for part in parts {
        match start.checked_sub(part.width().into()) {
            Some(rest) => start = rest,
            None => return part.slice(start, slice.width()),
        }
    }
    unreachable!("a slice lies within its tuple")
}
