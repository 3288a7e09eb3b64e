//! The stack frame, and the instructions that wait for it: spills, copies and addresses of slots.
//!
//! From the top: stack arguments, the homes of the register arguments that must join them, the core registers
//! that are pushed (`r11` may point at its own copy, under that of `lr`), the pushed `d` registers, locals and
//! spills, and outgoing arguments (where `sp` points).

use xllc_backend::machine::{
    Constraint, Inst, MachineFunction, Opcode, Operand, Reg, RegSet, Slot, SlotKind, Tour, refill,
};
use xllc_backend::operands;
use xllc_backend::passes::shrink_wrap::FrameRegion;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, Diagnostic, Result};

use crate::instructions::{Arm, ArmInst, Indexing, add_offset, immediate_parts};
use crate::passes::scavenge;
use crate::registers::{
    BASE, CALLEE_SAVED, D8, D16, DOUBLE, FP, LR, PAIR, PC, SP, WORD, is_vfp, number_of, numbered,
};

pub const STACK_ALIGN: u64 = 8;

/// What the prologue does, in order.
#[derive(Clone, Copy, Default)]
pub struct Prologue {
    pub home_bytes: i64,
    /// Masks of register numbers.
    pub core_saves: u32,
    pub has_frame_pointer: bool,
    pub double_saves: u32,
    /// Before any realignment.
    pub local_bytes: i64,
}

impl Prologue {
    /// From the last core register that is pushed up to where `r11` points.
    pub fn frame_pointer_offset(&self) -> i64 {
        4 * i64::from((self.core_saves & (bit(FP) - 1)).count_ones())
    }

    /// From the last register of any kind.
    pub fn saved_below_frame_pointer(&self) -> i64 {
        self.frame_pointer_offset() + 8 * i64::from(self.double_saves.count_ones())
    }

    fn saved_bytes(&self) -> i64 {
        self.home_bytes + i64::from(4 * self.core_saves.count_ones() + 8 * self.double_saves.count_ones())
    }
}

struct Layout {
    prologue: Prologue,
    align: u64,
    outgoing: i64,
    /// What locals are addressed from.
    base: Reg,
}

fn bit(reg: Reg) -> u32 {
    1 << number_of(reg)
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let is_naked = context.attributes().has(AttributeFlags::NAKED);
    let region = std::mem::take(context.state::<FrameRegion>());
    let function = &mut context.machine;
    let layout = lay_out(function)?;
    let mut lacks_scratch = false;
    let mut insts = Vec::new();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let is_framed = region.contains(block) && !is_naked;
        let mut old = std::mem::take(&mut function[block].insts);
        if is_framed && region.starts_at(function, block) {
            layout.enter(&mut insts);
        }
        for inst in old.drain(..) {
            if is_framed && region.ends_at(function, &inst) {
                layout.leave(inst, &mut insts);
            } else {
                layout.expand(function, inst, &mut insts);
            }
        }
        lacks_scratch = lacks_scratch || insts.iter().any(scavenge::needs_scratch);
        function[block].insts = refill(old, &mut insts);
    }
    if lacks_scratch {
        let saved = RegSet::of(0..16).iter().filter(|unit| layout.prologue.core_saves >> unit & 1 != 0);
        let saved = saved.fold(RegSet::EMPTY, |all, unit| all.with(unit..unit + 1));
        let order = context.analyses.order(function);
        scavenge::run(function, &order, |block| {
            if region.contains(block) && !is_naked { saved } else { RegSet::EMPTY }
        });
    }
    *context.state() = if is_naked { Prologue::default() } else { layout.prologue };
    Ok(())
}

fn lay_out(function: &mut MachineFunction) -> Result<Layout> {
    let (written, allocatable) = (function.written_units(), function.allocatable);
    let frame = &mut function.frame;
    let outgoing = frame.outgoing_bytes.min(u32::MAX.into()).next_multiple_of(STACK_ALIGN);
    let (end, align) = frame.lay_out(outgoing);
    if end.max(align) >= 1 << 31 {
        return Err(Diagnostic::new("the stack frame is larger than 2 GiB"));
    }
    let base = match (frame.has_dynamic_allocas, align > STACK_ALIGN) {
        (false, _) => SP,
        (true, false) => FP,
        (true, true) => BASE,
    };
    let has_frame_pointer = !allocatable.contains(FP.start());
    let kept = (written & CALLEE_SAVED).iter().take_while(|&unit| unit < D8);
    let mut core_saves = kept.fold(if base == BASE { bit(BASE) } else { 0 }, |all, unit| all | 1 << unit);
    core_saves |= if has_frame_pointer { bit(FP) } else { 0 };
    // With `lr` among them, popping the registers also returns.
    if core_saves != 0 || frame.has_calls || written.contains(LR.start()) {
        core_saves |= bit(LR);
    }
    let is_aligned = frame.has_calls || frame.has_dynamic_allocas || end > 0;
    let spare = (4..12).find(|&unit| allocatable.contains(unit) && core_saves >> unit & 1 == 0);
    if let Some(unit) = spare.filter(|_| is_aligned && end == 0 && core_saves.count_ones() % 2 == 1) {
        core_saves |= 1 << unit;
    }
    let padding = if is_aligned { 4 * u64::from(core_saves.count_ones() % 2) } else { 0 };

    let doubles = written & RegSet::of(D8..D16);
    let number = |unit| number_of(Reg::physical(unit, 2));
    let homes = frame.slots.values().filter(|slot| slot.kind == SlotKind::Incoming).map(|slot| -slot.offset);
    let prologue = Prologue {
        home_bytes: (homes.fold(0, i64::max) + 7) & !7,
        core_saves,
        has_frame_pointer,
        double_saves: doubles
            .first()
            .zip(doubles.last())
            .map_or(0, |(first, last)| (2 << number(last)) - (1 << number(first))),
        local_bytes: ((end + padding).next_multiple_of(STACK_ALIGN) - padding) as i64,
    };
    Ok(Layout { prologue, align, outgoing: outgoing as i64, base })
}

/// A push or a pop, with the operands that tell what it reads or writes.
fn transfer(arm: Arm, mask: u32) -> Inst {
    let (class, pushes) = (
        if matches!(arm, Arm::Vpush | Arm::Vpop) { DOUBLE } else { WORD },
        matches!(arm, Arm::Push | Arm::Vpush),
    );
    let mut inst = arm.on(&operands![i64::from(mask), Operand::def(SP), SP]);
    let listed = (0..32).filter(|number| mask >> number & 1 != 0).map(|number| numbered(class, number));
    inst.operands.extend(listed.map(if pushes { Operand::read } else { Operand::def }));
    inst
}

pub fn push_one(reg: Reg) -> Inst {
    transfer(Arm::Push, bit(reg))
}

pub fn pop_one(reg: Reg) -> Inst {
    transfer(Arm::Pop, bit(reg))
}

impl Layout {
    fn is_realigned(&self) -> bool {
        self.align > STACK_ALIGN
    }

    fn address(&self, function: &MachineFunction, slot: Slot) -> (Reg, i64) {
        let (info, prologue) = (&function.frame.slots[slot], &self.prologue);
        let from_stack = info.offset
            + if info.kind == SlotKind::Incoming { prologue.local_bytes + prologue.saved_bytes() } else { 0 };
        let is_at_distance = self.base == SP && !self.is_realigned();
        match self.base == FP || info.kind == SlotKind::Incoming && !is_at_distance {
            true => (FP, from_stack - prologue.local_bytes - prologue.saved_below_frame_pointer()),
            false => (self.base, from_stack),
        }
    }

    fn enter(&self, out: &mut Vec<Inst>) {
        let prologue = &self.prologue;
        add_offset(SP, SP, -prologue.home_bytes, out);
        out.extend((prologue.core_saves != 0).then(|| transfer(Arm::Push, prologue.core_saves)));
        if prologue.has_frame_pointer {
            add_offset(FP, SP, prologue.frame_pointer_offset(), out);
        }
        out.extend((prologue.double_saves != 0).then(|| transfer(Arm::Vpush, prologue.double_saves)));
        add_offset(SP, SP, -prologue.local_bytes, out);
        if self.is_realigned() {
            let parts = immediate_parts(self.align as u32 - 1);
            out.extend(parts.map(|part| Arm::Bic.on(&operands![SP, i64::from(part)]).to(SP)));
        }
        if self.base == BASE {
            add_offset(BASE, SP, 0, out);
        }
    }

    fn leave(&self, exit: Inst, out: &mut Vec<Inst>) {
        let prologue = &self.prologue;
        match self.base != SP || self.is_realigned() {
            true => add_offset(SP, FP, -prologue.saved_below_frame_pointer(), out),
            false => add_offset(SP, SP, prologue.local_bytes, out),
        }
        out.extend((prologue.double_saves != 0).then(|| transfer(Arm::Vpop, prologue.double_saves)));
        if exit.is(Arm::Return) && prologue.core_saves != 0 && prologue.home_bytes == 0 {
            let mut pop = transfer(Arm::PopReturn, prologue.core_saves - bit(LR) + bit(PC));
            pop.operands.extend_from_slice(&exit.operands);
            return out.push(Inst { origin: exit.origin, ..pop });
        }
        out.extend((prologue.core_saves != 0).then(|| transfer(Arm::Pop, prologue.core_saves)));
        add_offset(SP, SP, prologue.home_bytes, out);
        out.push(exit);
    }

    /// Offsets may still be out of reach afterwards, and VFP registers unmoved, where that takes a scratch register.
    #[inline]
    fn expand(&self, function: &MachineFunction, mut inst: Inst, out: &mut Vec<Inst>) {
        let (start, origin) = (out.len(), inst.origin);
        let place = |operand: Operand| match operand {
            Operand::Slot(slot, part) => {
                let (base, offset) = self.address(function, slot);
                Some((base, offset + i64::from(part)))
            }
            _ => None,
        };
        let number = |index: usize| inst.operands[index].imm().expect("a number");
        match (inst.opcode, Arm::of(&inst)) {
            (Opcode::ARGUMENTS | Opcode::UNDEF, _) | (_, Some(Arm::CompilerBarrier)) => {}
            (Opcode::COPY, _) if inst.reg(0) == inst.reg(1) => {}
            (Opcode::COPY | Opcode::SWAP, _) if scavenge::needs_scratch(&inst) => out.push(inst),
            (Opcode::COPY, _) | (_, Some(Arm::SetStackPointer)) => copy(inst.reg(0), inst.reg(1), out),
            (Opcode::SWAP, _) => {
                let (one, other) = (inst.reg(0), inst.reg(1));
                out.extend(
                    [(one, other), (other, one), (one, other)]
                        .map(|(to, from)| Arm::Eor.on(&operands![to, from]).to(to)),
                );
            }
            (Opcode::SPILL | Opcode::RELOAD, _) => {
                let stores = inst.is(Opcode::SPILL);
                let (reg, (base, offset)) = (
                    inst.reg(usize::from(stores)),
                    place(inst.operands[usize::from(!stores)]).expect("a slot"),
                );
                let class = function.class_of(reg);
                let mut access = |class, reg: Reg, offset: i64| {
                    out.push(match stores {
                        true => Arm::store(class, 4).on(&operands![reg, base, offset]),
                        false => Arm::load(class, 4).on(&operands![base, offset]).to(reg),
                    });
                };
                if class == PAIR {
                    access(WORD, reg.low(), offset);
                    access(WORD, reg.high(), offset + 4);
                } else {
                    access(class, reg, offset);
                }
            }
            (_, Some(Arm::SlotAddress)) => {
                let (base, offset) = place(inst.operands[1]).expect("a slot");
                add_offset(inst.reg(0), base, i64::from((offset + number(2)) as i32), out);
            }
            (_, Some(Arm::AddOutgoing)) => {
                add_offset(inst.reg(0), inst.reg(1), self.outgoing * number(2), out)
            }
            (_, Some(Arm::Constant)) => constant(inst.reg(0), inst.operands[1], out),
            (_, Some(Arm::ReadThreadPointer)) => {
                out.push(Arm::Mrc.on(&operands![15, 0, Operand::def(inst.reg(0)), 13, 0, number(1)]))
            }
            (_, Some(_)) if inst.indexing() != Indexing::Offset && inst.reg(0) == inst.reg(1) => {
                store_then_step(&inst, out)
            }
            (_, Some(arm)) if arm.row().reach().is_some() => {
                let at = usize::from(arm != Arm::Pld);
                if let Some((base, offset)) = place(inst.operands[at]) {
                    let offset = i64::from((offset + number(at + 1)) as i32);
                    inst.operands[at..at + 2].copy_from_slice(&operands![base, offset]);
                }
                return out.push(inst);
            }
            _ => return out.push(inst),
        }
        out[start..].iter_mut().for_each(|each| each.origin = origin);
    }
}

/// Copy propagation has made an access store the base that it updates, which no one instruction may.
fn store_then_step(store: &Inst, out: &mut Vec<Inst>) {
    let (base, step) = (store.reg(1), store.operands[2]);
    out.push(match store.indexing() {
        Indexing::After => store.derive(store.opcode, &operands![base, base, 0]),
        _ => store
            .derive(store.opcode, &store.operands[..3])
            .shifted(store.shift())
            .subtracting(store.subtracts()),
    });
    match step {
        Operand::Imm(bytes) => add_offset(base, base, bytes, out),
        _ => out.push(
            if store.subtracts() { Arm::Sub } else { Arm::Add }
                .on(&[base.into(), step])
                .shifted(store.shift())
                .to(base),
        ),
    }
}

fn copy(to: Reg, from: Reg, out: &mut Vec<Inst>) {
    match (is_vfp(to), to.width()) {
        (true, width) => out.push(Arm::VmovS.plus(usize::from(width - 1)).on(&[from.into()]).to(to)),
        (false, width) => {
            (0..width.into()).for_each(|unit| add_offset(to.slice(unit, 1), from.slice(unit, 1), 0, out))
        }
    }
}

fn constant(to: Reg, value: Operand, out: &mut Vec<Inst>) {
    let (low, high) = match value {
        Operand::Imm(bits) if let Some((arm, held)) = Arm::Mov.holding(bits as u32) => {
            return out.push(arm.on(&[held]).to(to));
        }
        Operand::Imm(bits) => ((bits & 0xffff).into(), (bits >> 16).into()),
        symbol => (symbol, symbol),
    };
    out.push(Arm::Movw.on(&[low]).to(to));
    if high != Operand::Imm(0) {
        out.push(Arm::Movt.on(&[Operand::Def(to, Constraint::Tied(2)), high, to.into()]));
    }
}
