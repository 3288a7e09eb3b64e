//! Dynamic allocas, and the intrinsics that work on the stack.

use xllc_backend::machine::{Class, Memory, Object, Reg, SlotKind};
use xllc_ir::{Access, Intrinsic, Result, Type, Value};

use super::{CpuSelector, named_registers};
use crate::call::{CallLowering, Place, copy_inline};

/// Each frame that `llvm.frameaddress` climbs takes an instruction.
const MOST_DEPTH: u64 = 0xffff;

/// The bytes and the class of an address.
fn word<'a>(target: &impl CallLowering<'a>) -> (u64, Class) {
    let bytes = target.module.store_size(Type::PTR);
    (bytes, target.class_for_bytes(bytes))
}

/// The new block takes the place of the outgoing arguments, which move below it.
pub(super) fn grow<'a, T: CpuSelector<'a>>(target: &mut T, alloca: Value) -> Reg {
    let body = target.body;
    let least_align = target.machine.frame.call_align.unwrap_or(T::STACK.align);
    let count = target.reg(body.operand(alloca, 0));
    let top = target.past_outgoing(T::STACK.stack_pointer, 1);
    let start = target.subtract_elements(top, count, target.module.size_of(body.element_type(alloca)));
    let start = target.align_down(start, body.alloca_align(alloca).max(least_align).min(1 << 30));
    let bottom = target.past_outgoing(start, -1);
    target.set_stack_pointer(bottom);
    if target.machine.frame.probe_interval.is_some() {
        // `split-allocas` has made this one step.
        let (bytes, class) = word(target);
        target.load(Place::Pointer(bottom, 0), bytes, class);
        let slot = target.machine.frame.add(SlotKind::Elsewhere, 0, 1);
        let access = Access { volatile: true, ..Access::aligned(bytes) };
        target.touches_memory(Memory {
            object: Object::Unknown,
            access,
            ..Memory::spill(slot, 0, bytes as u32)
        });
    }
    start
}

pub(super) fn select_intrinsic<'a, T: CpuSelector<'a>>(
    target: &mut T,
    call: Value,
    intrinsic: Intrinsic,
) -> Result<Option<Reg>> {
    let body = target.body;
    let argument = |index: usize| body.operand(call, 1 + index);
    let word_bytes = word(target).0;
    match intrinsic {
        Intrinsic::VaStart => target.start_variadic(argument(0)),
        Intrinsic::VaCopy => {
            let [to, from] = [0, 1].map(|index| target.reg(argument(index)));
            let bytes = target.variadic_list_bytes();
            copy_inline(target, Place::Pointer(to, 0), from, bytes, word_bytes);
        }
        Intrinsic::StackRestore => {
            let saved = target.reg(argument(0));
            target.set_stack_pointer(saved);
        }
        Intrinsic::ReadRegister => return named_registers::read(target, call).map(Some),
        Intrinsic::WriteRegister => named_registers::write(target, call)?,
        Intrinsic::StackSave => return Ok(Some(target.read_reserved(T::STACK.stack_pointer))),
        Intrinsic::ThreadPointer => return Ok(Some(target.thread_pointer())),
        Intrinsic::FrameAddress => return frame_at_depth(target, call).map(Some),
        Intrinsic::ReturnAddress => {
            let frame = frame_at_depth(target, call)?;
            let class = word(target).1;
            return Ok(Some(target.load(Place::Pointer(frame, word_bytes as i64), word_bytes, class)));
        }
        Intrinsic::AddressOfReturnAddress if T::STACK.call_pushes => {
            return Ok(Some(above_frame(target, -(word_bytes as i64))));
        }
        Intrinsic::EntryStackPointer => return Ok(Some(above_frame(target, 0))),
        _ => return target.select_intrinsic(call),
    }
    Ok(None)
}

/// The address at an offset from the first stack argument.
fn above_frame<'a>(target: &mut impl CallLowering<'a>, offset: i64) -> Reg {
    let slot = target.machine.frame.add_incoming(0, 0);
    target.address_of(Place::Slot(slot, offset))
}

/// Follows the chain of frame pointers as far as the call's argument says.
fn frame_at_depth<'a, T: CpuSelector<'a>>(target: &mut T, call: Value) -> Result<Reg> {
    let body = target.body;
    let depth = body.arguments(call).try_fold(0, |_, depth| body.as_bits(depth));
    let Some(depth @ ..=MOST_DEPTH) = depth else {
        return Err(
            body.error(call, format!("the depth of a frame must be a constant of at most {MOST_DEPTH}"))
        );
    };
    target.machine.frame.is_inspected = true;
    let (bytes, class) = word(target);
    let own = target.read_reserved(T::STACK.frame_pointer);
    Ok((0..depth).fold(own, |frame, _| target.load(Place::Pointer(frame, 0), bytes, class)))
}

/// Puts a value in a new slot, and returns its address; `None` if its parts do not start on bytes.
pub fn store_in_frame<'a>(target: &mut impl CallLowering<'a>, value: Value) -> Option<Reg> {
    let (module, ty) = (target.module, target.body.ty(value));
    let parts = target.context.lowering.parts(module, ty);
    if ty.is_vector() && !module.layout.scalar_bits(ty).is_multiple_of(8) {
        return None;
    }
    let slot =
        target.machine.frame.add(SlotKind::Local, module.size_of(ty).max(1), module.align_of(ty).into());
    for (part, value) in parts.iter().zip(target.parts_of(value)) {
        let whole = module.store_size(part.ty);
        let bytes = u64::from(part.bits.div_ceil(8)).next_power_of_two().min(whole);
        let mut reg = target.reg(value);
        if part.ty.is_int() && bytes <= word(target).0 {
            reg = target.in_class(reg, word(target).1);
        }
        target.store(Place::Slot(slot, part.offset as i64), bytes, reg);
    }
    Some(target.address_of(Place::Slot(slot, 0)))
}
