//! The stack frame, and the instructions that wait for it: spills, copies and addresses of slots.
//!
//! From the top: stack arguments, the link and frame registers (where `r30` points), saved registers, locals
//! and spills, outgoing arguments (where `r29` points).

use xllc_backend::frame::{Areas, FrameCode, Prologue, StackAddress, StackRules, build, scavenge};
use xllc_backend::machine::{
    Inst, MachineFunction, Marks, Memory, Opcode, Operand, Reg, RegSet, Slot, SlotInfo, SlotKind,
};
use xllc_backend::operands;
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{AttributeFlags, Block, Result};

use crate::instructions::Hex;
use crate::passes::far_vectors;
use crate::passes::scavenge::WordScratch;
use crate::passes::vector_scratch::VectorScratch;
use crate::registers::{
    BASE, CALLEE_SAVED, FIRST_PREDICATE, FIRST_VECTOR, FP, GENERAL, LR, MASKS, PREDICATES, SP, VECTOR_BYTES,
    VECTORS, is_mask, is_predicate, is_vector,
};

pub const STACK: StackRules = StackRules {
    stack_pointer: SP,
    frame_pointer: FP,
    base_pointer: BASE,
    align: 8,
    most_gibibytes: 2,
    call_pushes: false,
};

const LINK_BYTES: i64 = 8;
/// Free on entry, since a caller's PLT may overwrite it.
const PROBE_LIMIT: Reg = Reg::physical(28, 1);

struct Layout {
    areas: Areas,
    /// From `r30` down to `r29`, before any realignment.
    size: i64,
    /// Each saved pair, with its offset from `r30`.
    saves: Vec<(Reg, i64)>,
    /// Stands for the link and the saved registers in alias queries.
    save_area: Slot,
    /// As in llc, a function that neither calls nor uses the stack has no frame, whatever `frame-pointer` says.
    is_needed: bool,
}

/// For the call-frame information: each saved pair, with its offset from `r30`.
pub struct SavedRegisters(pub Vec<(Reg, i64)>);

impl Product for SavedRegisters {
    const MAKER: &'static str = "hexagon-frame";
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let has_vectors = context.machine.allocatable.contains(FIRST_VECTOR);
    for slot in context.machine.frame.slots.values_mut().filter(|_| has_vectors) {
        // `vmem` drops the low bits of an address in silence.
        if matches!(slot.kind, SlotKind::Spill(_)) && slot.size >= VECTOR_BYTES.into() {
            slot.align = VECTOR_BYTES.into();
        }
    }
    let areas = STACK.lay_out(context)?;
    let mut layout = Layout::new(&mut context.machine, areas);
    layout.is_needed &= !context.attributes().has(AttributeFlags::NAKED);
    let region = build(context, &layout);
    let saved = layout.saves.iter().fold(RegSet::EMPTY, |all, (pair, _)| all.with(pair.units()));
    if has_vectors {
        if layout.is_needed {
            far_vectors::run(&mut context.machine, layout.areas.base);
        }
        scavenge::run::<VectorScratch>(context, &region, RegSet::EMPTY);
    }
    scavenge::run::<WordScratch>(context, &region, saved);
    context.products.put(SavedRegisters(layout.saves));
    Ok(())
}

impl Layout {
    fn new(function: &mut MachineFunction, areas: Areas) -> Self {
        let mut written = function.written_units();
        let assembly = function.instructions().filter(|inst| inst.is(Opcode::INLINE_ASM));
        assembly.filter_map(Inst::clobbers).for_each(|units| written |= *units);
        written &= function.callee_saved;
        let is_saved = |pair: &Reg| written.contains_any(pair.units()) || pair.overlaps(areas.base);
        let pairs = CALLEE_SAVED.iter().step_by(2).map(|unit| Reg::physical(unit, 2));
        let saves: Vec<(Reg, i64)> = pairs.filter(is_saved).zip((1..).map(|index| -8 * index)).collect();
        let size = areas.end.next_multiple_of(STACK.align) as i64 + 8 * saves.len() as i64;
        let frame = &mut function.frame;
        let is_needed = size > 0
            || frame.has_calls
            || frame.is_inspected
            || !areas.is_fixed
            || written.contains(LR.start());
        Self { areas, size, saves, save_area: frame.add(SlotKind::Elsewhere, 0, 8), is_needed }
    }

    /// A place at an offset from `r30`, by whichever register gives the shorter instruction.
    fn below_link(&self, offset: i64) -> (Reg, i64) {
        if !self.is_needed {
            (SP, offset - LINK_BYTES)
        } else if self.areas.is_fixed && self.size < 256 {
            (SP, offset + self.size)
        } else {
            (FP, offset)
        }
    }

    fn frame_access(&self, function: &mut MachineFunction, mut inst: Inst, offset: i64) -> Inst {
        inst.memory = function.memory.push(Memory::spill(self.save_area, offset, 8)).into();
        inst.marks |= Marks::FRAME;
        inst
    }
}

impl FrameCode for Layout {
    const RULES: StackRules = STACK;

    fn areas(&self) -> &Areas {
        &self.areas
    }

    fn locate(&self, slot: &SlotInfo) -> (Reg, i64) {
        match slot.kind {
            SlotKind::Incoming => self.below_link(LINK_BYTES + slot.offset),
            _ if self.areas.base == FP => (FP, slot.offset - self.size),
            _ => (self.areas.base, slot.offset),
        }
    }

    fn enter(&self, function: &mut MachineFunction, out: &mut Prologue) {
        if !self.is_needed {
            return;
        }
        let is_one_step = function.frame.probe_interval.is_none() && Hex::AllocFrame.fits(0, self.size);
        let at_once = if is_one_step { self.size } else { 0 };
        out.insts.push(self.frame_access(function, Inst::new(Hex::AllocFrame, &operands![at_once]), 0));
        out.reserve(function, self, self.size - at_once);
        // The base pointer is set last, but is itself saved.
        let base = out.insts.pop_if(|_| self.areas.base == BASE);
        for &(pair, offset) in &self.saves {
            let (base, distance) = self.below_link(offset);
            // Reading the stack pointer keeps the store after the frame has grown to hold it.
            let store = Inst::new(Hex::StoreD, &operands![base, distance, pair, SP]);
            out.insts.push(self.frame_access(function, store, offset));
        }
        out.insts.extend(base);
    }

    fn leave(&self, function: &mut MachineFunction, mut exit: Inst, out: &mut Vec<Inst>) {
        if !self.is_needed {
            return out.push(exit);
        }
        for &(pair, offset) in &self.saves {
            let (base, distance) = self.below_link(offset);
            out.push(self.frame_access(
                function,
                Hex::LoadD.with(&[pair], &operands![base, distance]),
                offset,
            ));
        }
        if !exit.is(Opcode::JUMP) {
            exit.operands.extend(self.saves.iter().map(|&(pair, _)| Operand::read(pair)));
        }
        if exit.is(Hex::Return) && exit.reg(0) == LR {
            out.push(exit.derive(Hex::DeallocReturn, &exit.operands[1..]));
        } else {
            out.extend([Inst { marks: Marks::FRAME, ..Inst::new(Hex::DeallocFrame, &[]) }, exit]);
        }
    }

    fn copy(&self, to: Reg, from: Reg, out: &mut Vec<Inst>) {
        out.push(copy(to, from));
    }

    fn swap(&self, one: Reg, other: Reg, out: &mut Vec<Inst>) {
        if is_mask(one) {
            out.extend([one, other, one].map(|to| Hex::V6_pred_xor.with(&[to], &operands![one, other])));
        } else if one.start() ^ other.start() == 1 && !is_predicate(one) {
            let pair = Reg::physical(one.start() & !1, 2);
            let hex = if is_vector(one) { Hex::V6_vcombine } else { Hex::Combine };
            out.push(hex.with(&[pair], &operands![pair.low(), pair.high()]));
        } else {
            out.push(Inst::new(Opcode::SWAP, &operands![Operand::def(one), Operand::def(other), one, other]));
        }
    }

    fn spill(&self, function: &mut MachineFunction, reg: Reg, to: StackAddress, out: &mut Vec<Inst>) {
        if is_vector(reg) || is_mask(reg) {
            for (reg, to) in each_vector(reg, to) {
                out.push(on_slot(
                    function,
                    Inst::new(Hex::StoreVector, &operands![to.base, to.offset, reg]),
                    to,
                    reg,
                ));
            }
            return;
        }
        let hex = if reg.width() == 2 { Hex::StoreD } else { Hex::StoreW };
        out.push(on_slot(function, Inst::new(hex, &operands![to.base, to.offset, reg]), to, reg));
    }

    fn reload(&self, function: &mut MachineFunction, reg: Reg, from: StackAddress, out: &mut Vec<Inst>) {
        if is_vector(reg) || is_mask(reg) {
            for (reg, from) in each_vector(reg, from) {
                out.push(on_slot(
                    function,
                    Hex::LoadVector.with(&[reg], &operands![from.base, from.offset]),
                    from,
                    reg,
                ));
            }
            return;
        }
        let hex = if reg.width() == 2 { Hex::LoadD } else { Hex::LoadW };
        out.push(on_slot(function, hex.with(&[reg], &operands![from.base, from.offset]), from, reg));
    }

    #[inline]
    fn expand(&self, function: &mut MachineFunction, mut inst: Inst, out: &mut Vec<Inst>) {
        if inst.is(Hex::AddOutgoing) {
            let bytes = self.areas.outgoing * inst.operands[2].imm().unwrap_or(0);
            return out.push(Hex::AddImm.with(&[inst.reg(0)], &operands![inst.reg(1), bytes]));
        }
        let slot_at = |(index, &operand)| Some((index, self.address(function, operand)?));
        let Some((index, slot)) = inst.operands.iter().enumerate().find_map(slot_at) else {
            return out.push(inst);
        };
        let offset = i64::from((slot.offset + inst.operands[index + 1].imm().unwrap_or(0)) as i32);
        inst.operands[index..index + 2].copy_from_slice(&operands![slot.base, offset]);
        if inst.is(Hex::SlotAddress) {
            inst.opcode = Hex::AddImm.into();
        }
        out.push(inst);
    }

    fn move_stack(&self, bytes: i64, out: &mut Vec<Inst>) {
        out.push(Hex::AddImm.with(&[SP], &operands![SP, bytes]));
    }

    fn align_stack(&self, align: u64, out: &mut Vec<Inst>) {
        out.push(Hex::AndImm.with(&[SP], &operands![SP, -(align as i64)]));
    }

    fn touch_stack(&self, out: &mut Vec<Inst>) {
        out.push(Inst::new(Hex::StoreWImm, &operands![SP, 0, 0]));
    }

    fn set_probe_limit(&self, bytes: i64, out: &mut Vec<Inst>) {
        out.push(Hex::AddImm.with(&[PROBE_LIMIT], &operands![SP, -bytes]));
    }

    fn branch_above_probe_limit(&self, again: Block, out: &mut Vec<Inst>) {
        let is_above = Reg::physical(FIRST_PREDICATE, 1);
        out.push(Hex::CmpGtu.with(&[is_above], &operands![SP, PROBE_LIMIT]));
        out.push(Inst::new(Hex::IfJump, &operands![again, is_above]));
    }
}

/// The single registers of a vector, a pair or a mask, each with its place.
fn each_vector(reg: Reg, place: StackAddress) -> impl Iterator<Item = (Reg, StackAddress)> {
    (0..reg.width().into()).map(move |index| {
        let bytes = i64::from(index) * i64::from(VECTOR_BYTES);
        (
            reg.slice(index, 1),
            StackAddress { part: place.part + bytes, offset: place.offset + bytes, ..place },
        )
    })
}

/// Says that an access moves `reg` to or from a spill slot.
fn on_slot(function: &mut MachineFunction, mut access: Inst, place: StackAddress, reg: Reg) -> Inst {
    let bytes = if is_vector(reg) || is_mask(reg) { VECTOR_BYTES } else { 4 * u32::from(reg.width()) };
    let memory = Memory::spill(place.slot, place.part, bytes);
    access.memory = function.memory.push(memory).into();
    access
}

/// Between physical registers.
pub fn copy(to: Reg, from: Reg) -> Inst {
    match (is_predicate(to), is_predicate(from)) {
        (true, true) => move_within(PREDICATES, to, from),
        (true, false) => Hex::ToPredicate.with(&[to], &[from.into()]),
        (false, true) => Hex::FromPredicate.with(&[to], &[from.into()]),
        _ if is_mask(to) => move_within(MASKS, to, from),
        _ => move_within(if is_vector(to) { VECTORS } else { GENERAL }, to, from),
    }
}

pub fn move_within(bank: u8, to: Reg, from: Reg) -> Inst {
    match (bank, to.width()) {
        (PREDICATES, _) => Hex::PredicateOr.with(&[to], &operands![from, from]),
        (MASKS, _) => Hex::V6_pred_or.with(&[to], &operands![from, from]),
        (VECTORS, 2) => Hex::V6_vcombine.with(&[to], &operands![from.high(), from.low()]),
        (VECTORS, _) => Hex::V6_vassign.with(&[to], &[from.into()]),
        (_, 2) => Hex::Combine.with(&[to], &operands![from.high(), from.low()]),
        _ => Hex::Move.with(&[to], &[from.into()]),
    }
}
