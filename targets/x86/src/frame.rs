//! The stack frame, and the instructions that wait for it: spills, copies and addresses of slots.
//!
//! From the top: stack arguments, the return address, `rbp` if it points at the frame, saved registers, locals and
//! spills, outgoing arguments (where `rsp` points). A leaf keeps up to 128 bytes below `rsp`.

use xllc_backend::machine::{Inst, MachineFunction, Marks, Opcode, Operand, Reg, Slot, SlotKind, Tour};
use xllc_backend::passes::shrink_wrap::FrameRegion;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, Diagnostic, Result};

use crate::instructions::{Address, Form, Modifiers, Place, Relocation, Size, X};
use crate::registers::{BASE, CALLEE_SAVED, FP, RDI, SP, is_vector};

const RED_ZONE: i64 = 128;
const PAGE: i64 = 4096;
pub const STACK_ALIGN: u64 = 16;

struct Layout {
    /// In the order of their pushes.
    saves: Vec<Reg>,
    has_frame_pointer: bool,
    /// From the last saved register down to the lowest slot, before any realignment.
    size: i64,
    /// How much of that `rsp` moves.
    reserved: i64,
    align: i64,
    outgoing: i64,
    /// What locals are addressed from.
    base: Reg,
    /// Whether the prologue touches each page, so that it cannot jump over the stack's guard page.
    probes: bool,
}

/// For the call-frame information: the registers that the prologue pushes.
#[derive(Default)]
pub struct SavedRegisters(pub Vec<Reg>);

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let attributes = context.attributes();
    let region = std::mem::take(context.state::<FrameRegion>());
    let function = &mut context.machine;
    let probes = attributes.string("probe-stack").is_some();
    let layout = Layout { probes, ..lay_out(function, !attributes.has_word("noredzone"))? };
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let is_framed = region.contains(block) && !attributes.has(AttributeFlags::NAKED);
        let mut insts = std::mem::take(&mut function[block].insts);
        if insts.iter().any(takes_several) {
            insts = expand_long(function, insts);
        }
        insts.retain_mut(|inst| layout.expand(function, inst));
        if is_framed && let Some(exit) = insts.pop_if(|last| region.ends_at(function, last)) {
            layout.epilogue(&mut insts);
            insts.push(exit);
        }
        if is_framed && region.starts_at(function, block) {
            let mut prologue = Vec::new();
            layout.prologue(&mut prologue);
            insts.splice(..0, prologue);
        }
        function[block].insts = insts;
    }
    *context.state() = SavedRegisters(layout.saves);
    Ok(())
}

fn lay_out(function: &mut MachineFunction, has_red_zone: bool) -> Result<Layout> {
    let has_frame_pointer = !function.allocatable.contains(FP.start());
    let mut written = function.written_units() & CALLEE_SAVED;
    let frame = &mut function.frame;
    let outgoing = frame.outgoing_bytes.min(u32::MAX.into()).next_multiple_of(STACK_ALIGN);
    let (end, align) = frame.lay_out(outgoing);
    if end.max(align) >= 1 << 30 {
        return Err(Diagnostic::new("the stack frame is larger than 1 GiB"));
    }
    let base = match (frame.has_dynamic_allocas, align > STACK_ALIGN) {
        (false, _) => SP,
        (true, false) => FP,
        (true, true) => BASE,
    };
    if base == BASE {
        written.insert(BASE.units());
    }
    let others =
        written.iter().map(|unit| Reg::physical(unit, 1)).filter(|&reg| !has_frame_pointer || reg != FP);
    let saves: Vec<Reg> = has_frame_pointer.then_some(FP).into_iter().chain(others).collect();
    let is_leaf = !frame.has_calls && !frame.has_dynamic_allocas;
    let pushed = 8 + 8 * saves.len() as u64;
    let size = ((pushed + end).next_multiple_of(if is_leaf && align < STACK_ALIGN { 8 } else { STACK_ALIGN })
        - pushed) as i64;
    let reserved = if is_leaf && has_red_zone && align <= STACK_ALIGN && size <= RED_ZONE { 0 } else { size };
    let align = align.max(STACK_ALIGN) as i64;
    Ok(Layout {
        saves,
        has_frame_pointer,
        size,
        reserved,
        align,
        outgoing: outgoing as i64,
        base,
        probes: false,
    })
}

fn framing(form: Form) -> Inst {
    Inst { marks: Marks::FRAME, ..form.inst() }
}

fn on_stack_pointer(x: X, bytes: i64) -> Inst {
    framing(x.sized(Size::Quad).to(SP).imm(bytes).on(SP))
}

pub fn copy(to: Reg, from: Reg) -> Form {
    match (is_vector(to), is_vector(from)) {
        (true, true) => X::Movaps.on(from),
        (true, false) => X::FromQuad.on(from),
        (false, true) => Form::from(X::ToQuad).with(from),
        (false, false) => X::Move.sized(Size::Quad).on(from),
    }
    .to(to)
}

impl Layout {
    fn is_realigned(&self) -> bool {
        self.align > STACK_ALIGN as i64
    }

    /// From `rbp` down to the last saved register.
    fn below_frame_pointer(&self) -> i64 {
        8 * (self.saves.len() as i64 - 1)
    }

    fn address(&self, function: &MachineFunction, slot: Slot) -> (Reg, i64) {
        let info = &function.frame.slots[slot];
        match info.kind {
            SlotKind::Incoming if self.has_frame_pointer => (FP, 16 + info.offset),
            SlotKind::Incoming => (SP, self.reserved + 8 * self.saves.len() as i64 + 8 + info.offset),
            _ if self.base == FP => (FP, info.offset - self.size - self.below_frame_pointer()),
            _ => (self.base, info.offset + self.reserved - self.size),
        }
    }

    fn prologue(&self, out: &mut Vec<Inst>) {
        for &reg in &self.saves {
            out.push(framing(X::Push.on(reg)));
            if self.has_frame_pointer && reg == FP {
                out.push(framing(copy(FP, SP)));
            }
        }
        let mut rest = self.reserved;
        while self.probes && rest >= PAGE {
            let touch = X::TestImm.sized(Size::Byte).imm(0).on(Address::based(SP, 0));
            out.extend([on_stack_pointer(X::SubImm, PAGE), framing(touch)]);
            rest -= PAGE;
        }
        out.extend((rest > 0).then(|| on_stack_pointer(X::SubImm, rest)));
        out.extend(self.is_realigned().then(|| on_stack_pointer(X::AndImm, -self.align)));
        out.extend((self.base == BASE).then(|| copy(BASE, SP).inst()));
    }

    fn epilogue(&self, out: &mut Vec<Inst>) {
        if self.base != SP || self.is_realigned() {
            out.push(
                X::Lea.sized(Size::Quad).to(SP).on(Address::based(FP, -self.below_frame_pointer())).inst(),
            );
        } else if self.reserved > 0 {
            out.push(on_stack_pointer(X::AddImm, self.reserved));
        }
        out.extend(self.saves.iter().rev().map(|&reg| framing(Form::from(X::Pop).to(reg))));
    }

    /// Gives an instruction its final form, and says whether it has one.
    fn expand(&self, function: &MachineFunction, inst: &mut Inst) -> bool {
        let slot = inst.operands.iter().take(4).find_map(|operand| match *operand {
            Operand::Slot(slot, part) => Some((self.address(function, slot), i64::from(part))),
            _ => None,
        });
        let in_frame = |more: i64| {
            let ((base, offset), part) = slot.expect("a slot");
            Address::based(base, i64::from((offset + part + more) as i32))
        };
        let form = match inst.opcode {
            Opcode::ARGUMENTS | Opcode::UNDEF => return false,
            Opcode::COPY if inst.reg(0) == inst.reg(1) => return false,
            Opcode::COPY => copy(inst.reg(0), inst.reg(1)),
            Opcode::SWAP => X::ExchangeRegisters.on(inst.reg(0)).with(inst.reg(1)),
            Opcode::SPILL => {
                let x = if is_vector(inst.reg(1)) { X::StoreVector } else { X::Store };
                x.sized(Size::Quad).with(inst.reg(1)).on(in_frame(0))
            }
            Opcode::RELOAD => {
                let x = if is_vector(inst.reg(0)) { X::Movups } else { X::Move };
                x.sized(Size::Quad).to(inst.reg(0)).on(in_frame(0))
            }
            Opcode::INLINE_ASM => return true,
            _ if slot.is_none() && inst.modifiers & Modifiers::OUTGOING == 0 => return true,
            _ => {
                let Some(form @ Form { place: Place::Memory(address), .. }) = Form::of(inst) else {
                    unreachable!("only an address names the frame")
                };
                let offset = address.displacement.imm().unwrap_or(0);
                let placed = if slot.is_some() {
                    in_frame(offset)
                } else {
                    Address::based(address.base, offset * self.outgoing)
                };
                form.on(Address { base: placed.base, displacement: placed.displacement, ..address })
            }
        };
        *inst = form.replacing(inst);
        true
    }
}

fn takes_several(inst: &Inst) -> bool {
    inst.is(Opcode::SWAP) && is_vector(inst.reg(0)) || X::of(inst) == Some(X::ThreadAddress)
}

/// Writes out the exchanges of vector registers, and the calls for the addresses of thread-locals.
fn expand_long(function: &mut MachineFunction, insts: Vec<Inst>) -> Vec<Inst> {
    let mut out = Vec::with_capacity(insts.len() + 4);
    for inst in insts {
        if !takes_several(&inst) {
            out.push(inst);
        } else if inst.is(Opcode::SWAP) {
            let (one, other) = (inst.reg(0), inst.reg(1));
            let steps = [(one, other), (other, one), (one, other)];
            out.extend(steps.map(|(to, from)| X::Xorps.on(from).with(to).to(to).inst()));
        } else {
            let argument =
                X::Lea.sized(Size::Quad).to(Reg::physical(RDI, 1)).on(Address::of_symbol(inst.operands[0]));
            out.extend([X::PadAddress.into(), argument, X::PadCall.into()].map(Form::inst));
            let symbol = function.external("__tls_get_addr");
            out.push(
                X::Call
                    .imm(Operand::Symbol { symbol, offset: 0, relocation: Relocation::Plt as u8 })
                    .replacing(&inst),
            );
        }
    }
    out
}
