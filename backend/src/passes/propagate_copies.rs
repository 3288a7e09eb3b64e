//! After allocation: reads the source of a copy in place of its result, and deletes what is then dead.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Result;

use crate::machine::{
    Constraint, Inst, Isa, MachineFunction, Opcode, Operand, OperandKind, PhysicalLiveness, Reg, Site, Tour,
    Traits, UnitSet, remove_sites,
};
use crate::pipeline::FunctionContext;
use crate::with_unit_words;

const MOST_COPIES: usize = 16;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    with_unit_words!(context.machine.isa, run_with(context));
    Ok(())
}

fn run_with<const WORDS: usize>(context: &mut FunctionContext) {
    let function = &mut context.machine;
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        if !function[block].insts.iter().any(|inst| inst.is(Opcode::COPY)) {
            continue;
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        propagate::<WORDS>(function, &mut insts);
        function[block].insts = insts;
    }
    // For each block: the results that nothing in it reads, and whether any such is overwritten there.
    let mut unread = vec![(UnitSet::<WORDS>::EMPTY, false); function.blocks.len()];
    let mut liveness =
        PhysicalLiveness::observed(function, &function.layout, |block, inst, [read, written]| {
            let (units, is_overwritten) = &mut unread[block.index()];
            *units -= read;
            *is_overwritten |= !(*units & written).is_empty();
            *units = if may_be_removable(function.isa, inst) { *units | written } else { *units - written };
        });
    let reserved = UnitSet::<WORDS>::ALL - function.allocatable.resized();
    let (mut tour, mut dead) = (Tour::new(&function.layout).backward(), Vec::new());
    while let Some(block) = tour.next(function) {
        let (mut live, (units, is_overwritten)) = (liveness.live_out(function, block), unread[block.index()]);
        if !is_overwritten && (units - live - reserved).is_empty() {
            liveness.follow_live_out(block, live);
            continue;
        }
        for (index, inst) in function[block].insts.iter().enumerate().rev() {
            let [read, written] = function.isa.physical_units(inst);
            if (written & (live | reserved)).is_empty()
                && inst.defs().next().is_some()
                && is_removable(function, inst)
            {
                dead.push(Site { block, index: index as u32 });
            } else {
                live = (live - written) | read;
            }
        }
        liveness.set_live_in(block, live);
    }
    dead.reverse();
    remove_sites(function, &dead);
    context.analyses.preserve(liveness);
}

#[inline]
fn may_be_removable(isa: &Isa, inst: &Inst) -> bool {
    !isa.is_observable(inst) && isa.info(inst.opcode).implicit_defs.is_empty()
}

fn is_removable(function: &MachineFunction, inst: &Inst) -> bool {
    may_be_removable(function.isa, inst) && (inst.is(Opcode::RELOAD) || !function.is_ordered(inst))
}

/// An operand's class may lack some registers of its bank.
fn admits(isa: &Isa, inst: &Inst, index: usize, reg: Reg) -> bool {
    match isa.info(inst.opcode).operands.get(index) {
        Some(&OperandKind::Use(class)) => isa.class(class).starts.contains(reg.start()),
        _ => true,
    }
}

fn propagate<const WORDS: usize>(function: &MachineFunction, insts: &mut Vec<Inst>) {
    let isa = function.isa;
    // Pairs (to, from) that hold the same value.
    let mut copies = SmallVec::<[(Reg, Reg); MOST_COPIES]>::new();
    insts.retain_mut(|inst| {
        if !copies.is_empty() {
            let has_own_rules = inst.is(Opcode::SWAP)
                || inst.is(Opcode::INLINE_ASM)
                || inst.operands.iter().any(|each| matches!(each, Operand::Def(_, Constraint::Early)));
            for index in (0..inst.operands.len()).filter(|_| !has_own_rules) {
                if let Operand::Use(reg, Constraint::Any) = inst.operands[index]
                    && let Some(&(to, from)) =
                        copies.iter().find(|(to, _)| *to == reg || reg.width() == 1 && to.covers(reg))
                    && !inst.is_tied(index)
                    && let source = from.slice(reg.start() - to.start(), reg.width())
                    && admits(isa, inst, index, source)
                    && !(inst.is(Opcode::COPY) && source != inst.reg(0) && source.overlaps(inst.reg(0)))
                {
                    inst.operands[index] = source.into();
                }
            }
            if inst.is(Opcode::COPY)
                && (inst.reg(0) == inst.reg(1) || copies.contains(&(inst.reg(0), inst.reg(1))))
            {
                return false;
            }
            let mut written = UnitSet::<WORDS>::EMPTY;
            isa.add_physical_defs(inst, &mut written);
            // A change of the active lanes ends what a per-lane copy has established.
            let is_barrier = isa.has(inst, Traits::OPENS_BLOCK | Traits::SCHEDULING_BARRIER);
            copies.retain(|(to, from)| {
                !is_barrier && !written.contains_any(to.units()) && !written.contains_any(from.units())
            });
        }
        if inst.is(Opcode::COPY) && copies.len() < MOST_COPIES {
            let (to, from) = (inst.reg(0), inst.reg(1));
            if function.bank_of(to) == function.bank_of(from)
                && [to, from].iter().all(|reg| function.allocatable.contains(reg.start()))
            {
                copies.push((to, from));
            }
        }
        true
    });
}
