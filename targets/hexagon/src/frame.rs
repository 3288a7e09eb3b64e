//! The stack frame, and the instructions that wait for it: spills, copies and addresses of slots.
//!
//! From the top: stack arguments, the link and frame registers (where `r30` points), saved registers, locals
//! and spills, outgoing arguments (where `r29` points).

use xllc_backend::machine::{
    Inst, MachineFunction, Marks, Memory, Opcode, Operand, Reg, Slot, SlotKind, Tour, refill,
};
use xllc_backend::operands;
use xllc_backend::passes::shrink_wrap::FrameRegion;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, Diagnostic, Result};

use crate::instructions::Hex;
use crate::registers::{BASE, CALLEE_SAVED, FP, LR, SCRATCH, SP, is_predicate};

const LINK_BYTES: i64 = 8;

struct Layout {
    /// From `r30` down to `r29`, before any realignment.
    size: i64,
    align: i64,
    outgoing: i64,
    /// What locals are addressed from.
    base: Reg,
    /// Each saved pair, with its offset from `r30`.
    saves: Vec<(Reg, i64)>,
    /// Stands for the link and the saved registers in alias queries.
    save_area: Slot,
    is_needed: bool,
}

/// For the call-frame information: each saved pair, with its offset from `r30`.
#[derive(Default)]
pub struct SavedRegisters(pub Vec<(Reg, i64)>);

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let is_naked = context.attributes().has(AttributeFlags::NAKED);
    let region = std::mem::take(context.state::<FrameRegion>());
    let function = &mut context.machine;
    let mut layout = lay_out(function)?;
    layout.is_needed &= !is_naked;
    let mut insts = Vec::new();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let is_framed = layout.is_needed && region.contains(block);
        let is_plain = |inst: &Inst| {
            Hex::of(inst).is_some_and(|hex| hex != Hex::AddOutgoing)
                && !inst.operands.iter().any(|operand| matches!(operand, Operand::Slot(..)))
        };
        let mut old = std::mem::take(&mut function[block].insts);
        if is_framed && region.starts_at(function, block) {
            prologue(function, &layout, &mut insts);
        }
        for inst in old.drain(..) {
            if is_framed && region.ends_at(function, &inst) {
                epilogue(function, &layout, inst, &mut insts);
            } else if is_plain(&inst) {
                insts.push(inst);
            } else {
                expand(function, &layout, inst, &mut insts);
            }
        }
        function[block].insts = refill(old, &mut insts);
    }
    *context.state() = SavedRegisters(layout.saves);
    Ok(())
}

fn lay_out(function: &mut MachineFunction) -> Result<Layout> {
    let mut written = function.written_units();
    function
        .instructions()
        .filter(|inst| inst.is(Opcode::INLINE_ASM))
        .filter_map(Inst::clobbers)
        .for_each(|units| written |= *units);
    let has_base = !function.allocatable.contains(BASE.start()) && function.frame.has_dynamic_allocas;
    let is_saved = |pair: &Reg| written.contains_any(pair.units()) || has_base && pair.overlaps(BASE);
    let pairs = CALLEE_SAVED.iter().step_by(2).map(|unit| Reg::physical(unit, 2));
    let saves: Vec<(Reg, i64)> = pairs.filter(is_saved).zip((1..).map(|index| -8 * index)).collect();
    let frame = &mut function.frame;
    let outgoing = frame.outgoing_bytes.min(u32::MAX.into()).next_multiple_of(8);
    let (end, align) = frame.lay_out(outgoing);
    if end.max(align) >= 1 << 31 {
        return Err(Diagnostic::new("the stack frame is larger than 2 GiB"));
    }
    let size = end.next_multiple_of(8) as i64 + 8 * saves.len() as i64;
    Ok(Layout {
        size,
        align: align.max(8) as i64,
        outgoing: outgoing as i64,
        base: match (frame.has_dynamic_allocas, align > 8) {
            (false, _) => SP,
            (true, false) => FP,
            (true, true) => BASE,
        },
        saves,
        save_area: frame.add(SlotKind::Elsewhere, 0, 8),
        is_needed: size > 0
            || frame.has_calls
            || frame.has_dynamic_allocas
            || frame.is_inspected
            || written.contains(LR.start()),
    })
}

impl Layout {
    /// A place at an offset from `r30`, by whichever register gives the shorter instruction.
    fn below_link(&self, offset: i64) -> (Reg, i64) {
        let is_fixed = self.base == SP && self.align == 8;
        if !self.is_needed {
            (SP, offset - LINK_BYTES)
        } else if is_fixed && self.size < 256 {
            (SP, offset + self.size)
        } else {
            (FP, offset)
        }
    }

    fn address(&self, function: &MachineFunction, slot: Slot) -> (Reg, i64) {
        let info = &function.frame.slots[slot];
        match info.kind {
            SlotKind::Incoming => self.below_link(LINK_BYTES + info.offset),
            _ if self.base == FP => (FP, info.offset - self.size),
            _ => (self.base, info.offset),
        }
    }

    fn frame_access(&self, function: &mut MachineFunction, mut inst: Inst, offset: i64) -> Inst {
        inst.memory = function.memory.push(Memory::spill(self.save_area, offset, 8)).into();
        inst.marks |= Marks::FRAME;
        inst
    }
}

fn prologue(function: &mut MachineFunction, layout: &Layout, out: &mut Vec<Inst>) {
    let at_once = if Hex::AllocFrame.fits(0, layout.size) { layout.size } else { 0 };
    out.push(layout.frame_access(function, Inst::new(Hex::AllocFrame, &operands![at_once]), 0));
    if at_once != layout.size {
        out.push(Hex::AddImm.with(&[SP], &operands![SP, -layout.size]));
    }
    if layout.align > 8 {
        out.push(Hex::AndImm.with(&[SP], &operands![SP, -layout.align]));
    }
    for &(pair, offset) in &layout.saves {
        let (base, distance) = layout.below_link(offset);
        // Reading the stack pointer keeps the store after the frame has grown to hold it.
        out.push(layout.frame_access(
            function,
            Inst::new(Hex::StoreD, &operands![base, distance, pair, SP]),
            offset,
        ));
    }
    if layout.base == BASE {
        out.push(Hex::Move.with(&[BASE], &[SP.into()]));
    }
}

fn epilogue(function: &mut MachineFunction, layout: &Layout, mut exit: Inst, out: &mut Vec<Inst>) {
    for &(pair, offset) in &layout.saves {
        let (base, distance) = layout.below_link(offset);
        out.push(layout.frame_access(function, Hex::LoadD.with(&[pair], &operands![base, distance]), offset));
    }
    if !exit.is(Opcode::JUMP) {
        exit.operands.extend(layout.saves.iter().map(|&(pair, _)| Operand::read(pair)));
    }
    if exit.is(Hex::Return) && exit.reg(0) == LR {
        out.push(exit.derive(Hex::DeallocReturn, &exit.operands[1..]));
    } else {
        out.extend([Inst::new(Hex::DeallocFrame, &[]), exit]);
    }
}

fn copy(to: Reg, from: Reg) -> Inst {
    match (is_predicate(to), is_predicate(from)) {
        (true, true) => Hex::PredicateOr.with(&[to], &operands![from, from]),
        (true, false) => Hex::ToPredicate.with(&[to], &[from.into()]),
        (false, true) => Hex::FromPredicate.with(&[to], &[from.into()]),
        _ if to.width() == 2 => Hex::Combine.with(&[to], &operands![from.high(), from.low()]),
        _ => Hex::Move.with(&[to], &[from.into()]),
    }
}

fn expand(function: &mut MachineFunction, layout: &Layout, mut inst: Inst, out: &mut Vec<Inst>) {
    let slot_at = inst.operands.iter().position(|operand| matches!(operand, Operand::Slot(..)));
    match (inst.opcode, slot_at.map(|index| inst.operands[index])) {
        (Opcode::COPY, _) => out.push(copy(inst.reg(0), inst.reg(1))),
        (Opcode::SWAP, _) => {
            let (one, other) = (inst.reg(0), inst.reg(1));
            match one.start() ^ other.start() {
                1 if !is_predicate(one) => {
                    let pair = Reg::physical(one.start() & !1, 2);
                    out.push(Hex::Combine.with(&[pair], &operands![pair.low(), pair.high()]));
                }
                _ => out.extend([copy(SCRATCH, one), copy(one, other), copy(other, SCRATCH)]),
            }
        }
        (Opcode::SPILL | Opcode::RELOAD, Some(Operand::Slot(slot, part))) => {
            let (stores, (base, offset)) = (inst.is(Opcode::SPILL), layout.address(function, slot));
            let (reg, offset) = (inst.reg(usize::from(stores)), offset + i64::from(part));
            let (carrier, row) =
                (if is_predicate(reg) { SCRATCH } else { reg }, usize::from(reg.width() - 1));
            let mut access = match stores {
                true => Inst::new(Hex::StoreW.plus(row), &operands![base, offset, carrier]),
                false => Hex::LoadW.plus(row).with(&[carrier], &operands![base, offset]),
            };
            access.memory =
                function.memory.push(Memory::spill(slot, part.into(), 4 * u32::from(reg.width()))).into();
            out.extend((stores && carrier != reg).then(|| copy(carrier, reg)));
            out.push(access);
            out.extend((!stores && carrier != reg).then(|| copy(reg, carrier)));
        }
        (Opcode::ARGUMENTS | Opcode::UNDEF, _) => {}
        (_, Some(Operand::Slot(slot, part))) => {
            let (index, (base, offset)) = (slot_at.unwrap_or(0), layout.address(function, slot));
            let offset =
                i64::from((offset + i64::from(part) + inst.operands[index + 1].imm().unwrap_or(0)) as i32);
            inst.operands[index..index + 2].copy_from_slice(&operands![base, offset]);
            match Hex::of(&inst) {
                Some(Hex::SlotAddress) => inst.opcode = Hex::AddImm.into(),
                Some(hex) if hex.index_from(Hex::StoreBImm, 3).is_some() && !hex.fits(1, offset) => {
                    out.push(Hex::MoveImm.with(&[SCRATCH], &inst.operands[2..3]));
                    inst.opcode = Hex::StoreB.plus(hex as usize - Hex::StoreBImm as usize).into();
                    inst.operands[2] = SCRATCH.into();
                }
                _ => {}
            }
            out.push(inst);
        }
        _ if inst.is(Hex::AddOutgoing) => {
            let bytes = layout.outgoing * inst.operands[2].imm().unwrap_or(0);
            out.push(Hex::AddImm.with(&[inst.reg(0)], &operands![inst.reg(1), bytes]));
        }
        _ => out.push(inst),
    }
}
