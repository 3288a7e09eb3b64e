//! The stack frame, and the instructions that wait for it: spills, copies and addresses of slots.
//!
//! From the top: stack arguments, the homes of the register arguments that must join them, the core registers
//! that are pushed (`r11` may point at its own copy, under that of `lr`), the pushed `d` registers, locals and
//! spills, and outgoing arguments (where `sp` points).

use smallvec::SmallVec;
use xllc_backend::frame::{self, Areas, FrameCode, StackAddress, StackRules};
use xllc_backend::machine::{
    Class, Constraint, Inst, MachineFunction, Marks, Opcode, Operand, Reg, RegSet, SlotInfo, SlotKind, Unit,
};
use xllc_backend::operands;
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{AttributeFlags, Block, Result};

use crate::instructions::{Arm, ArmInst, Condition, Indexing, InstructionSet};
use crate::passes::scavenge::{self, is_lone_half};
use crate::processors::NEON;
use crate::registers::{
    BASE, CALLEE_SAVED, D8, D16, DOUBLE, FP, LR, PC, SINGLE, SP, WORD, core, is_vfp, number_of, numbered,
};
use crate::subtarget::Subtarget;

pub const STACK: StackRules = StackRules {
    stack_pointer: SP,
    frame_pointer: FP,
    base_pointer: BASE,
    align: 8,
    most_gibibytes: 2,
    call_pushes: false,
};

/// It is saved wherever the frame pointer is.
const SCRATCH: Reg = LR;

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

impl Product for Prologue {
    const MAKER: &'static str = "arm-frame";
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
    areas: Areas,
    prologue: Prologue,
    set: InstructionSet,
    has_neon: bool,
}

fn bit(reg: Reg) -> u32 {
    1 << number_of(reg)
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    // No spill needs more, and it is too late to reserve the frame pointer that realigning takes.
    for slot in
        context.machine.frame.slots.values_mut().filter(|slot| matches!(slot.kind, SlotKind::Spill(_)))
    {
        slot.align = slot.align.min(STACK.align);
    }
    let areas = STACK.lay_out(context)?;
    let prologue = plan_prologue(&context.machine, &areas);
    let subtarget = *context.subtarget::<Subtarget>();
    let region =
        frame::build(context, &Layout { areas, prologue, set: subtarget.set, has_neon: subtarget.has(NEON) });
    scavenge::run(context, &region, prologue.core_saves);
    let is_naked = context.attributes().has(AttributeFlags::NAKED);
    context.products.put(if is_naked { Prologue::default() } else { prologue });
    Ok(())
}

fn plan_prologue(function: &MachineFunction, areas: &Areas) -> Prologue {
    let (frame, written) = (&function.frame, function.written_units());
    let kept = (written & CALLEE_SAVED).iter().take_while(|&unit| unit < D8);
    let mut core_saves = kept.fold(0, |all, unit| all | 1 << unit);
    core_saves |= if areas.base == BASE { bit(BASE) } else { 0 };
    core_saves |= if frame.has_frame_pointer { bit(FP) } else { 0 };
    // With `lr` among them, popping the registers also returns.
    if core_saves != 0 || frame.has_calls || written.contains(LR.start()) {
        core_saves |= bit(LR);
    }
    // One more register aligns the stack in no more instructions.
    let is_aligned = frame.has_calls || frame.has_dynamic_allocas || areas.end > 0;
    let spare = (4..12).find(|&unit| function.allocatable.contains(unit) && core_saves >> unit & 1 == 0);
    if let Some(unit) = spare.filter(|_| is_aligned && areas.end == 0 && core_saves.count_ones() % 2 == 1) {
        core_saves |= 1 << unit;
    }
    let padding = if is_aligned { 4 * u64::from(core_saves.count_ones() % 2) } else { 0 };

    let doubles = written & RegSet::of(D8..D16);
    let number = |unit| number_of(Reg::physical(unit, 2));
    let homes = frame.slots.values().filter(|slot| slot.kind == SlotKind::Incoming).map(|slot| -slot.offset);
    Prologue {
        home_bytes: (homes.fold(0, i64::max) + 7) & !7,
        core_saves,
        has_frame_pointer: frame.has_frame_pointer,
        double_saves: doubles
            .first()
            .zip(doubles.last())
            .map_or(0, |(first, last)| (2 << number(last)) - (1 << number(first))),
        local_bytes: ((areas.end + padding).next_multiple_of(STACK.align) - padding) as i64,
    }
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

impl FrameCode for Layout {
    const RULES: StackRules = STACK;

    fn areas(&self) -> &Areas {
        &self.areas
    }

    fn locate(&self, slot: &SlotInfo) -> (Reg, i64) {
        let prologue = &self.prologue;
        let is_incoming = slot.kind == SlotKind::Incoming;
        let from_stack =
            slot.offset + if is_incoming { prologue.local_bytes + prologue.saved_bytes() } else { 0 };
        if self.areas.base == FP || is_incoming && !self.areas.is_fixed {
            (FP, from_stack - prologue.local_bytes - prologue.saved_below_frame_pointer())
        } else {
            (self.areas.base, from_stack)
        }
    }

    fn enter(&self, function: &mut MachineFunction, out: &mut frame::Prologue) {
        let (prologue, insts) = (&self.prologue, &mut out.insts);
        self.set.add_offset(SP, SP, -prologue.home_bytes, insts);
        insts.extend((prologue.core_saves != 0).then(|| transfer(Arm::Push, prologue.core_saves)));
        if prologue.has_frame_pointer {
            self.set.add_offset(FP, SP, prologue.frame_pointer_offset(), insts);
        }
        insts.extend((prologue.double_saves != 0).then(|| transfer(Arm::Vpush, prologue.double_saves)));
        out.reserve(function, self, prologue.local_bytes);
        out.insts.iter_mut().for_each(|inst| inst.marks |= Marks::FRAME);
    }

    fn leave(&self, _function: &mut MachineFunction, exit: Inst, out: &mut Vec<Inst>) {
        let (prologue, start) = (&self.prologue, out.len());
        let mark = |out: &mut [Inst]| out[start..].iter_mut().for_each(|inst| inst.marks |= Marks::FRAME);
        if self.areas.is_fixed {
            self.set.add_offset(SP, SP, prologue.local_bytes, out);
        } else if self.set.is_thumb() && prologue.saved_below_frame_pointer() != 0 {
            self.set.add_offset(SCRATCH, FP, -prologue.saved_below_frame_pointer(), out);
            self.set.add_offset(SP, SCRATCH, 0, out);
        } else {
            self.set.add_offset(SP, FP, -prologue.saved_below_frame_pointer(), out);
        }
        out.extend((prologue.double_saves != 0).then(|| transfer(Arm::Vpop, prologue.double_saves)));
        if exit.is(Arm::Return) && prologue.core_saves != 0 && prologue.home_bytes == 0 {
            let mut pop = transfer(Arm::PopReturn, prologue.core_saves - bit(LR) + bit(PC));
            pop.operands.extend_from_slice(&exit.operands);
            mark(out);
            return out.push(Inst { location: exit.location, ..pop });
        }
        out.extend((prologue.core_saves != 0).then(|| transfer(Arm::Pop, prologue.core_saves)));
        self.set.add_offset(SP, SP, prologue.home_bytes, out);
        mark(out);
        out.push(exit);
    }

    fn copy(&self, to: Reg, from: Reg, out: &mut Vec<Inst>) {
        let mut pieces = SmallVec::<[(Reg, Reg); 4]>::new();
        let mut done = 0;
        while done < to.width() {
            let at = Unit::from(done);
            let fits = |&width: &u8| {
                let is_aligned = |reg: Reg| (reg.start() + at).is_multiple_of(width.into());
                is_vfp(to) && done + width <= to.width() && is_aligned(to) && is_aligned(from)
            };
            let width =
                [4, 2].into_iter().filter(|&width| width < 4 || self.has_neon).find(fits).unwrap_or(1);
            pieces.push((to.slice(at, width), from.slice(at, width)));
            done += width;
        }
        if to.overlaps(from) && to.start() > from.start() {
            pieces.reverse();
        }
        out.extend(pieces.into_iter().filter(|(to, from)| to != from).map(|(to, from)| match to.width() {
            _ if !is_vfp(to) => Arm::Mov.on(&[from.into()]).to(to),
            1 if is_lone_half(to) || is_lone_half(from) => Inst::copy(to, from),
            1 => Arm::VmovS.on(&[from.into()]).to(to),
            2 => Arm::VmovD.on(&[from.into()]).to(to),
            _ => Arm::Vorr.on(&operands![from, from]).to(to),
        }));
    }

    fn swap(&self, one: Reg, other: Reg, out: &mut Vec<Inst>) {
        if is_vfp(one) {
            out.push(Inst::new(Opcode::SWAP, &operands![Operand::def(one), Operand::def(other), one, other]));
        } else {
            let steps = [(one, other), (other, one), (one, other)];
            out.extend(steps.map(|(to, from)| Arm::Eor.on(&operands![to, from]).to(to)));
        }
    }

    fn spill(&self, _: &mut MachineFunction, reg: Reg, to: StackAddress, out: &mut Vec<Inst>) {
        for_each_access(reg, |class, part, more| {
            out.push(Arm::store(class, 4).on(&operands![part, to.base, to.offset + more]));
        });
    }

    fn reload(&self, _: &mut MachineFunction, reg: Reg, from: StackAddress, out: &mut Vec<Inst>) {
        for_each_access(reg, |class, part, more| {
            out.push(Arm::load(class, 4).on(&operands![from.base, from.offset + more]).to(part));
        });
    }

    /// Offsets may still be out of reach afterwards, where that takes a scratch register.
    #[inline]
    fn expand(&self, function: &mut MachineFunction, mut inst: Inst, out: &mut Vec<Inst>) {
        let Some(arm) = Arm::of(&inst) else { return out.push(inst) };
        let start = out.len();
        let number = |index: usize| inst.operands[index].imm().expect("a number");
        let in_frame = |index: usize| {
            let slot = self.address(function, inst.operands[index])?;
            Some((slot.base, i64::from((slot.offset + number(index + 1)) as i32)))
        };
        match arm {
            Arm::CompilerBarrier => {}
            Arm::SetStackPointer => self.set.add_offset(SP, inst.reg(1), 0, out),
            Arm::SlotAddress => {
                let (base, offset) = in_frame(1).expect("a slot");
                self.set.add_offset(inst.reg(0), base, offset, out);
            }
            Arm::AddOutgoing => {
                self.set.add_offset(inst.reg(0), inst.reg(1), self.areas.outgoing * number(2), out)
            }
            Arm::Constant => constant(self.set, inst.reg(0), inst.operands[1], out),
            Arm::ReadThreadPointer => {
                out.push(Arm::Mrc.on(&operands![15, 0, Operand::def(inst.reg(0)), 13, 0, number(1)]));
            }
            Arm::CallProfiler => out.extend([push_one(LR), Arm::Call.on(&inst.operands)]),
            _ if inst.indexing() != Indexing::Offset && inst.reg(0) == inst.reg(1) => {
                store_then_step(self.set, &inst, out)
            }
            _ => {
                if let Some(at) = arm.row().reach().map(|_| arm.row().base_at())
                    && let Some((base, offset)) = in_frame(at)
                {
                    inst.operands[at..at + 2].copy_from_slice(&operands![base, offset]);
                }
                return out.push(inst);
            }
        }
        out[start..].iter_mut().for_each(|each| each.location = inst.location);
    }

    fn move_stack(&self, bytes: i64, out: &mut Vec<Inst>) {
        self.set.add_offset(SP, SP, bytes, out);
    }

    fn align_stack(&self, align: u64, out: &mut Vec<Inst>) {
        let clear = |reg: Reg| {
            Arm::Bfc.on(&operands![Operand::Def(reg, Constraint::Tied(3)), 0, i64::from(align.ilog2()), reg])
        };
        if self.set.is_thumb() {
            out.extend([
                Arm::Mov.on(&[SP.into()]).to(SCRATCH),
                clear(SCRATCH),
                Arm::Mov.on(&[SCRATCH.into()]).to(SP),
            ]);
        } else if align <= 256 {
            out.push(Arm::Bic.on(&operands![SP, align as i64 - 1]).to(SP));
        } else {
            out.push(clear(SP));
        }
    }

    fn touch_stack(&self, out: &mut Vec<Inst>) {
        out.push(Arm::Str.on(&operands![core(0), SP, 0]));
    }

    fn set_probe_limit(&self, bytes: i64, out: &mut Vec<Inst>) {
        self.set.add_offset(SCRATCH, SP, -bytes, out);
    }

    fn branch_above_probe_limit(&self, again: Block, out: &mut Vec<Inst>) {
        let mut branch = Arm::BranchIf.on(&[again.into()]);
        branch.set_condition(Condition::NE);
        out.extend([Arm::Cmp.on(&operands![SP, SCRATCH]), branch]);
    }
}

/// Calls `visit` with the class, the register and the offset of each access that moves `reg`.
fn for_each_access(reg: Reg, mut visit: impl FnMut(Class, Reg, i64)) {
    let (class, width) = match is_vfp(reg) {
        true if reg.width() > 1 => (DOUBLE, 2),
        true => (SINGLE, 1),
        false => (WORD, 1),
    };
    for unit in (0..reg.width().into()).step_by(width.into()) {
        visit(class, reg.slice(unit, width), 4 * i64::from(unit));
    }
}

/// Copy propagation has made an access store the base that it updates, which no one instruction may.
fn store_then_step(set: InstructionSet, store: &Inst, out: &mut Vec<Inst>) {
    let (base, step) = (store.reg(1), store.operands[2]);
    out.push(match store.indexing() {
        Indexing::After => store.derive(store.opcode, &operands![base, base, 0]),
        _ => store
            .derive(store.opcode, &store.operands[..3])
            .shifted(store.shift())
            .subtracting(store.subtracts()),
    });
    match step {
        Operand::Imm(bytes) => set.add_offset(base, base, bytes, out),
        _ => out.push(
            if store.subtracts() { Arm::Sub } else { Arm::Add }
                .on(&[base.into(), step])
                .shifted(store.shift())
                .to(base),
        ),
    }
}

fn constant(set: InstructionSet, to: Reg, value: Operand, out: &mut Vec<Inst>) {
    let (low, high) = match value {
        Operand::Imm(bits) if let Some((arm, held)) = set.holding(Arm::Mov, bits as u32) => {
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
