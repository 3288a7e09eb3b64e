//! Adds the prologue and the epilogues, and expands the instructions that waited for the frame's layout.

use std::ops::Range;

use xllc_ir::{AttributeFlags, Block};

use super::{Areas, StackRules, probes};
use crate::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Slot, SlotInfo, Tour, refill};
use crate::passes::shrink_wrap::FrameRegion;
use crate::pipeline::FunctionContext;

/// Where a part of a slot lies.
#[derive(Clone, Copy)]
pub struct StackAddress {
    pub slot: Slot,
    /// From the start of the slot.
    pub part: i64,
    pub base: Reg,
    pub offset: i64,
}

/// The code that opens a frame.
#[derive(Default)]
pub struct Prologue {
    pub insts: Vec<Inst>,
    /// Those of them that form a loop.
    pub(super) repeated: Option<Range<usize>>,
}

/// The instructions of one function's frame. Each method appends to `out`.
pub trait FrameCode: Sized {
    const RULES: StackRules;

    fn areas(&self) -> &Areas;

    /// The base register and the offset of a slot.
    fn locate(&self, slot: &SlotInfo) -> (Reg, i64);

    /// Saves registers, and calls [`Prologue::reserve`] for the locals.
    fn enter(&self, function: &mut MachineFunction, out: &mut Prologue);

    /// Takes the frame down, and ends with `exit` or what does its work.
    fn leave(&self, function: &mut MachineFunction, exit: Inst, out: &mut Vec<Inst>);

    fn copy(&self, to: Reg, from: Reg, out: &mut Vec<Inst>);

    fn swap(&self, one: Reg, other: Reg, out: &mut Vec<Inst>);

    fn spill(&self, function: &mut MachineFunction, reg: Reg, to: StackAddress, out: &mut Vec<Inst>);

    fn reload(&self, function: &mut MachineFunction, reg: Reg, from: StackAddress, out: &mut Vec<Inst>);

    /// Any other instruction, which may name a slot or stand for several.
    fn expand(&self, function: &mut MachineFunction, inst: Inst, out: &mut Vec<Inst>);

    /// `bytes` is not zero.
    fn move_stack(&self, bytes: i64, out: &mut Vec<Inst>);

    fn align_stack(&self, align: u64, out: &mut Vec<Inst>);

    /// Reads or overwrites what the stack pointer points at.
    fn touch_stack(&self, out: &mut Vec<Inst>);

    /// Puts the address `bytes` below the stack pointer in a register that is free in a prologue.
    fn set_probe_limit(&self, bytes: i64, out: &mut Vec<Inst>);

    /// Ends with a branch to `again`, which is taken until the stack pointer has reached that address.
    fn branch_above_probe_limit(&self, again: Block, out: &mut Vec<Inst>);

    /// `None` for an operand that is no slot.
    #[inline]
    fn address(&self, function: &MachineFunction, operand: Operand) -> Option<StackAddress> {
        let Operand::Slot(slot, part) = operand else { return None };
        let (base, offset) = self.locate(&function.frame.slots[slot]);
        Some(StackAddress { slot, part: part.into(), base, offset: offset + i64::from(part) })
    }
}

impl Prologue {
    /// Moves the stack pointer down by `bytes`, probing and realigning as the function asks, and sets the base pointer.
    pub fn reserve<T: FrameCode>(&mut self, function: &MachineFunction, code: &T, bytes: i64) {
        let areas = code.areas();
        match function.frame.probe_interval {
            Some(interval) => probes::reserve(self, function, code, bytes, interval as i64),
            None if bytes > 0 => code.move_stack(-bytes, &mut self.insts),
            None => {}
        }
        if let Some(align) = areas.realignment {
            code.align_stack(align, &mut self.insts);
        }
        if areas.base == T::RULES.base_pointer {
            code.copy(areas.base, T::RULES.stack_pointer, &mut self.insts);
        }
    }
}

/// Returns the blocks that have a frame.
pub fn build(context: &mut FunctionContext, code: &impl FrameCode) -> FrameRegion {
    let mut region: FrameRegion = context.products.take_if_made().unwrap_or_default();
    if context.attributes().has(AttributeFlags::NAKED) {
        region = FrameRegion::nowhere(context.machine.entry());
    }
    let function = &mut context.machine;
    if let Some(target) = context.shared.target.debug_target() {
        function.note_frame(target, |slot| code.locate(slot));
    }
    let (mut insts, mut repeated) = (Vec::new(), None);
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let is_framed = region.contains(block);
        if is_framed && region.starts_at(function, block) {
            let mut prologue = Prologue { insts, repeated: None };
            code.enter(function, &mut prologue);
            Prologue { insts, repeated } = prologue;
        }
        let mut old = std::mem::take(&mut function[block].insts);
        let exit = old.pop_if(|last| is_framed && region.ends_at(function, last));
        for inst in old.drain(..) {
            expand(function, code, inst, &mut insts);
        }
        if let Some(exit) = exit {
            code.leave(function, exit, &mut insts);
        }
        function[block].insts = refill(old, &mut insts);
    }
    if let Some(repeated) = repeated {
        probes::make_loop(function, repeated);
    }
    region
}

#[inline]
fn expand(function: &mut MachineFunction, code: &impl FrameCode, inst: Inst, out: &mut Vec<Inst>) {
    let start = out.len();
    let slot = |index: usize| code.address(function, inst.operands[index]).expect("a slot");
    match inst.opcode {
        Opcode::ARGUMENTS | Opcode::UNDEF => {}
        Opcode::COPY if inst.reg(0) == inst.reg(1) => {}
        Opcode::COPY => code.copy(inst.reg(0), inst.reg(1), out),
        Opcode::SWAP => code.swap(inst.reg(0), inst.reg(1), out),
        Opcode::SPILL => {
            let to = slot(0);
            code.spill(function, inst.reg(1), to, out);
        }
        Opcode::RELOAD => {
            let from = slot(1);
            code.reload(function, inst.reg(0), from, out);
        }
        _ => return code.expand(function, inst, out),
    }
    out[start..].iter_mut().for_each(|each| each.location = inst.location);
}
