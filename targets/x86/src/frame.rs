//! The stack frame, and the instructions that wait for it: spills, copies and addresses of slots.
//!
//! From the top: stack arguments, the return address, `rbp` if it points at the frame, saved registers, locals and
//! spills, outgoing arguments (where `rsp` points). A leaf keeps up to 128 bytes below `rsp`.

use xllc_backend::frame::{Areas, FrameCode, Prologue, StackAddress, StackRules, build};
use xllc_backend::machine::{
    Inst, MachineFunction, Marks, Opcode, Operand, Reg, RegSet, Slot, SlotInfo, SlotKind,
};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Block, Diagnostic, Result};

use crate::conventions::{Family, PRESERVE_ALL, also_preserved};
use crate::instructions::{Address, Condition, Form, Modifiers, Place, Relocation, Size, X};
use crate::machine::Subtarget;
use crate::registers::{BASE, CALLEE_SAVED, FP, R11, RDI, RSI, SP, VECTOR_REGISTERS, is_vector};
use crate::select::Usage;

pub const STACK: StackRules = StackRules {
    stack_pointer: SP,
    frame_pointer: FP,
    base_pointer: BASE,
    align: 16,
    most_gibibytes: 1,
    call_pushes: true,
};

const RED_ZONE: i64 = 128;
/// No argument arrives in it.
const PROBE_LIMIT: Reg = Reg::physical(R11, 1);

struct Layout {
    areas: Areas,
    /// In the order of their pushes.
    saves: Vec<Reg>,
    vector_saves: Vec<(Reg, Slot)>,
    has_frame_pointer: bool,
    has_avx: bool,
    has_long_vectors: bool,
    /// From the last saved register down to the lowest slot, before any realignment.
    size: i64,
    /// How much of that `rsp` moves.
    reserved: i64,
}

/// For the call-frame information: the registers that the prologue pushes.
pub struct SavedRegisters(pub Vec<Reg>);

impl Product for SavedRegisters {
    const MAKER: &'static str = "x86-frame";
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (usage, subtarget): (Usage, Subtarget) = (context.products.take()?, *context.subtarget());
    let convention = context.module.function(context.body.function).convention;
    let unusual = unusual_saves(&context.machine, also_preserved(convention, &subtarget), usage);
    let (others, vectors): (Vec<Reg>, Vec<Reg>) =
        unusual.iter().map(|unit| Reg::physical(unit, 1)).partition(|&reg| !is_vector(reg));
    let (frame, bytes) =
        (&mut context.machine.frame, if convention == PRESERVE_ALL && subtarget.has_avx() { 32 } else { 16 });
    let vector_saves = vectors.into_iter().map(|reg| (reg, frame.add(SlotKind::Local, bytes, 16))).collect();
    let areas = STACK.lay_out(context)?;
    let mut written = context.machine.written_units();
    if areas.base == BASE && usage.calls_unsaved {
        return Err(Diagnostic::new(
            "a function that realigns and grows its stack cannot call a `preserve_nonecc` one",
        ));
    } else if areas.base == BASE {
        written.insert(BASE.units());
    } else if usage.calls_unsaved {
        written |= *Family::Unsaved.clobbers();
    }
    let kept = if Family::of(convention) == Family::Unsaved { RegSet::of(FP.units()) } else { CALLEE_SAVED };
    let has_red_zone = !context.attributes().has_word("noredzone");
    let layout = Layout {
        vector_saves,
        has_avx: subtarget.has_avx(),
        has_long_vectors: usage.has_long_vectors,
        ..Layout::new(&context.machine, areas, (written & kept, &others), has_red_zone)
    };
    build(context, &layout);
    context.products.put(SavedRegisters(layout.saves));
    Ok(())
}

/// The registers that C lets a function change, and this one's convention does not.
fn unusual_saves(function: &MachineFunction, mut preserved: RegSet, usage: Usage) -> RegSet {
    if preserved.is_empty() {
        return preserved;
    }
    let returns = function.instructions().filter(|inst| X::of(inst) == Some(X::Return));
    returns.flat_map(Inst::uses).for_each(|reg| preserved.remove(reg.units()));
    if function.frame.has_calls || function.frame.probes_in_loop {
        preserved
    } else if usage.has_long_vectors {
        // `vzeroupper` writes them all.
        preserved & (function.written_units() | VECTOR_REGISTERS)
    } else {
        preserved & function.written_units()
    }
}

fn framing(form: Form) -> Inst {
    Inst { marks: Marks::FRAME, ..form.inst() }
}

fn on_stack_pointer(x: X, bytes: i64) -> Inst {
    framing(x.sized(Size::Quad).to(SP).imm(bytes).on(SP))
}

fn copy(to: Reg, from: Reg) -> Form {
    match (is_vector(to), is_vector(from)) {
        (true, true) => X::Movaps.on(from),
        (true, false) => X::FromQuad.on(from),
        (false, true) => Form::from(X::ToQuad).with(from),
        (false, false) => X::Move.sized(Size::Quad).on(from),
    }
    .to(to)
}

impl Layout {
    fn new(
        function: &MachineFunction,
        areas: Areas,
        (written, unusual): (RegSet, &[Reg]),
        has_red_zone: bool,
    ) -> Self {
        let has_frame_pointer = function.frame.has_frame_pointer;
        let others =
            written.iter().map(|unit| Reg::physical(unit, 1)).filter(|&reg| !has_frame_pointer || reg != FP);
        let saves: Vec<Reg> = has_frame_pointer
            .then_some(FP)
            .into_iter()
            .chain(others)
            .chain(unusual.iter().copied())
            .collect();
        let is_leaf = !function.frame.has_calls && areas.is_fixed;
        let pushed = 8 + 8 * saves.len() as u64;
        let align = if is_leaf && areas.slot_align < STACK.align { 8 } else { STACK.align };
        let size = ((pushed + areas.end).next_multiple_of(align) - pushed) as i64;
        let reserved = if is_leaf && has_red_zone && size <= RED_ZONE { 0 } else { size };
        Self {
            areas,
            saves,
            vector_saves: Vec::new(),
            has_frame_pointer,
            has_avx: false,
            has_long_vectors: false,
            size,
            reserved,
        }
    }

    /// A store or a load of a register, as much of it as the slot holds.
    fn transfer(&self, function: &MachineFunction, form: Form, at: StackAddress) -> Inst {
        let slot = &function.frame.slots[at.slot];
        let is_long = slot.size == 32 && (self.has_long_vectors || slot.kind == SlotKind::Local);
        form.vex_if(self.has_avx).long_if(is_long).on(Address::based(at.base, at.offset)).inst()
    }

    /// Makes each slot that inline assembly names an offset from a register, which becomes its last operand.
    fn place_assembly_slots(&self, function: &MachineFunction, mut inst: Inst) -> Inst {
        let mut base = None;
        for operand in &mut inst.operands {
            if let Some(slot) = self.address(function, *operand) {
                (*operand, base) = (slot.offset.into(), Some(slot.base));
            }
        }
        inst.operands.extend(base.map(Operand::from));
        inst
    }

    /// From `rbp` down to the last saved register.
    fn below_frame_pointer(&self) -> i64 {
        8 * (self.saves.len() as i64 - 1)
    }
}

impl FrameCode for Layout {
    const RULES: StackRules = STACK;

    fn areas(&self) -> &Areas {
        &self.areas
    }

    fn locate(&self, slot: &SlotInfo) -> (Reg, i64) {
        match slot.kind {
            SlotKind::Incoming if self.has_frame_pointer => (FP, 16 + slot.offset),
            SlotKind::Incoming => (SP, self.reserved + 8 * self.saves.len() as i64 + 8 + slot.offset),
            _ if self.areas.base == FP => (FP, slot.offset - self.size - self.below_frame_pointer()),
            _ => (self.areas.base, slot.offset + self.reserved - self.size),
        }
    }

    fn enter(&self, function: &mut MachineFunction, out: &mut Prologue) {
        for &reg in &self.saves {
            out.insts.push(framing(X::Push.on(reg)));
            if self.has_frame_pointer && reg == FP {
                out.insts.push(framing(copy(FP, SP)));
            }
        }
        out.reserve(function, self, self.reserved);
        for &(reg, slot) in &self.vector_saves {
            let home = self.address(function, Operand::Slot(slot, 0)).expect("a slot");
            self.spill(function, reg, home, &mut out.insts);
        }
    }

    fn leave(&self, function: &mut MachineFunction, exit: Inst, out: &mut Vec<Inst>) {
        for &(reg, slot) in &self.vector_saves {
            let home = self.address(function, Operand::Slot(slot, 0)).expect("a slot");
            self.reload(function, reg, home, out);
        }
        if !self.areas.is_fixed {
            let saves = Address::based(FP, -self.below_frame_pointer());
            out.push(X::Lea.sized(Size::Quad).to(SP).on(saves).inst());
        } else if self.reserved > 0 {
            self.move_stack(self.reserved, out);
        }
        out.extend(self.saves.iter().rev().map(|&reg| framing(Form::from(X::Pop).to(reg))));
        out.push(exit);
    }

    fn copy(&self, to: Reg, from: Reg, out: &mut Vec<Inst>) {
        out.push(copy(to, from).vex_if(self.has_avx).inst());
    }

    fn swap(&self, one: Reg, other: Reg, out: &mut Vec<Inst>) {
        if is_vector(one) {
            let steps = [(one, other), (other, one), (one, other)];
            out.extend(steps.map(|(to, from)| X::Xorps.on(from).with(to).to(to).vex_if(self.has_avx).inst()));
        } else {
            let mut exchange = X::ExchangeRegisters.sized(Size::Quad).on(one).with(other).inst();
            exchange.operands.extend([one, other].map(Operand::def));
            out.push(exchange);
        }
    }

    fn spill(&self, function: &mut MachineFunction, reg: Reg, to: StackAddress, out: &mut Vec<Inst>) {
        let form = if is_vector(reg) { X::StoreVector.into() } else { X::Store.sized(Size::Quad) };
        out.push(self.transfer(function, form.with(reg), to));
    }

    fn reload(&self, function: &mut MachineFunction, reg: Reg, from: StackAddress, out: &mut Vec<Inst>) {
        let form = if is_vector(reg) { X::Movups.into() } else { X::Move.sized(Size::Quad) };
        out.push(self.transfer(function, form.to(reg), from));
    }

    #[inline]
    fn expand(&self, function: &mut MachineFunction, inst: Inst, out: &mut Vec<Inst>) {
        let Some(x) = X::of(&inst) else {
            return out.push(if inst.is(Opcode::INLINE_ASM) {
                self.place_assembly_slots(function, inst)
            } else {
                inst
            });
        };
        if inst.modifiers & Modifiers::SPARES_RBX != 0 {
            let swap = || X::ExchangeRegisters.sized(Size::Quad).on(BASE).with(Reg::physical(RSI, 1)).inst();
            return out.extend([swap(), inst, swap()]);
        }
        if x == X::ThreadAddress {
            return call_for_thread_local(&inst, out);
        }
        let slot = inst.operands.iter().take(5).find_map(|&operand| self.address(function, operand));
        if slot.is_none() && inst.modifiers & Modifiers::OUTGOING == 0 {
            return out.push(inst);
        }
        let Some(form @ Form { place: Place::Memory(address), .. }) = Form::of(&inst) else {
            unreachable!("only an address names the frame")
        };
        let number = address.displacement.imm().unwrap_or(0);
        let (base, offset) = match slot {
            Some(slot) => (slot.base.into(), i64::from((slot.offset + number) as i32)),
            None => (address.base, number * self.areas.outgoing),
        };
        out.push(form.on(Address { base, displacement: offset.into(), ..address }).replacing(&inst));
    }

    fn move_stack(&self, bytes: i64, out: &mut Vec<Inst>) {
        out.push(on_stack_pointer(if bytes < 0 { X::SubImm } else { X::AddImm }, bytes.abs()));
    }

    fn align_stack(&self, align: u64, out: &mut Vec<Inst>) {
        out.push(on_stack_pointer(X::AndImm, -(align as i64)));
    }

    fn touch_stack(&self, out: &mut Vec<Inst>) {
        out.push(X::TestImm.sized(Size::Byte).imm(0).on(Address::based(SP, 0)).inst());
    }

    fn set_probe_limit(&self, bytes: i64, out: &mut Vec<Inst>) {
        out.push(X::Lea.sized(Size::Quad).to(PROBE_LIMIT).on(Address::based(SP, -bytes)).inst());
    }

    fn branch_above_probe_limit(&self, again: Block, out: &mut Vec<Inst>) {
        out.push(X::Compare.sized(Size::Quad).with(SP).on(PROBE_LIMIT).inst());
        out.push(X::JumpIf.imm(again).when(Condition::NOT_EQUAL).inst());
    }
}

/// The linker may rewrite these sixteen bytes, so nothing can come between them. The callee is the last operand.
fn call_for_thread_local(inst: &Inst, out: &mut Vec<Inst>) {
    let argument =
        X::Lea.sized(Size::Quad).to(Reg::physical(RDI, 1)).on(Address::of_symbol(inst.operands[0]));
    out.extend([X::PadAddress.into(), argument].map(Form::inst));
    let callee = *inst.operands.last().expect("the callee");
    let (padding, call) = match callee {
        Operand::Symbol { relocation, .. } if relocation == Relocation::Got as u8 => {
            (X::PadIndirectCall, X::CallIndirect.on(Address::of_symbol(callee)))
        }
        _ => (X::PadCall, X::Call.imm(callee)),
    };
    out.extend([Form::from(padding).inst(), call.replacing(inst)]);
}
