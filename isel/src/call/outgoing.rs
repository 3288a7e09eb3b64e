//! The caller's side: arguments, the call, and its result.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Memory, Operand, Reg, SlotKind, Unit};
use xllc_ir::{Access, Result, Type, Value};

use super::pieces::{
    Argument, assign_arguments, assign_result, by_value, fixed_use, hidden_pointer, passed, stack_size,
};
use super::{Assigner, Call, CallLowering, Location, Piece, Place, WORD_BYTES, copy_inline};
use crate::select::{Regs, Selection};

pub(super) type Operands = SmallVec<[Operand; 8]>;

pub(super) fn emit_call<'a>(target: &mut impl CallLowering<'a>, call: Value) -> Result<()> {
    let body = target.body;
    let mut assigner = target.argument_assigner();
    let results = assign_result(target, body.ty(call), &body.call(call).attributes);
    let buffer = body.result_buffer(call).map(|buffer| (buffer, assigner.assign(&hidden_pointer(target))));
    let arguments = assign_arguments(target, call, &mut assigner);
    let frame = &mut target.machine.frame;
    frame.outgoing_bytes = frame.outgoing_bytes.max(assigner.stack_bytes());
    frame.has_calls = true;

    // Copies come first, since one may be a call itself.
    for argument in arguments.iter().filter(|argument| has_bytes_on_stack(argument)) {
        let from = target.reg(argument.value);
        copy_to_stack(target, argument, from, Place::Outgoing(0));
    }
    let copies: Regs =
        arguments.iter().filter_map(|each| Some(copy_to_frame(target, each.value, &each.copied?))).collect();
    let mut copies = copies.into_iter();
    let mut operands = Operands::new();
    let mut regs = Regs::new();
    for &(class, unit) in results.iter().flatten() {
        let reg = target.machine.new_reg(class);
        regs.push(reg);
        operands.push(Operand::Def(reg, Constraint::Fixed(unit)));
    }
    if let Some((buffer, location)) = buffer {
        let address = target.reg(buffer);
        pass_address(target, address, location, Place::Outgoing(0), &mut operands);
    }
    for argument in &arguments {
        if let Location::Straddling { .. } = argument.location {
            let from = target.reg(argument.value);
            pass_leading_words(target, argument, from, &mut operands);
        } else if let Some(copy) = argument.copied.and_then(|_| copies.next()) {
            pass_address(target, copy, argument.location, Place::Outgoing(0), &mut operands);
        } else {
            pass(target, argument, Place::Outgoing(0), &mut operands);
        }
    }
    target.emit_call(Call { instruction: call, operands, is_tail: false })?;
    target.define_parts(call, &regs);
    Ok(())
}

/// Returns the address of the copy.
fn copy_to_frame<'a>(target: &mut impl CallLowering<'a>, value: Value, piece: &Piece) -> Reg {
    let bytes = stack_size(target, piece);
    let (size, align) = piece.by_value.unwrap_or((bytes, bytes.next_power_of_two()));
    let (copy, reg) = (
        Place::Slot(target.machine.frame.add(SlotKind::Local, size.max(1), align.max(16)), 0),
        target.reg(value),
    );
    match piece.by_value {
        Some(_) => target.copy_bytes(copy, reg, size, align),
        None => target.store(copy, bytes, reg),
    }
    target.address_of(copy)
}

/// Puts a piece that is not `byval` in its register, or on the stack, whose first argument lies at `area`.
pub(super) fn pass<'a>(
    target: &mut impl CallLowering<'a>,
    argument: &Argument,
    area: Place,
    operands: &mut Operands,
) {
    let Argument { value, piece, location, .. } = *argument;
    match location {
        Location::Register(class, unit) => {
            operands.extend(fixed_use(target, value, piece.attributes, (class, unit)));
        }
        Location::Stack(class, offset) if piece.by_value.is_none() && !target.body.is_undefined(value) => {
            let reg = passed(target, value, piece.attributes, class);
            let bytes = stack_size(target, &piece);
            target.store(area.plus(offset), bytes, reg);
            if let Place::Outgoing(_) = area {
                let known = target.calls.outgoing;
                let slot = known.unwrap_or_else(|| target.machine.frame.add(SlotKind::Elsewhere, 0, 1));
                target.calls.outgoing = Some(slot);
                target.touches_memory(Memory::spill(slot, offset as i64, bytes as u32));
            }
        }
        Location::Divided { class, unit, whole, half } => {
            let (reg, bytes) =
                (passed(target, value, piece.attributes, whole), stack_size(target, &piece) / 2);
            let halves = target.split(reg, half);
            operands.push(Operand::Use(target.in_class(halves[0], class), Constraint::Fixed(unit)));
            target.store(area, bytes, halves[1]);
        }
        Location::Stack(..) | Location::Straddling { .. } => {}
    }
}

pub(super) fn pass_address<'a>(
    target: &mut impl CallLowering<'a>,
    address: Reg,
    location: Location,
    area: Place,
    operands: &mut Operands,
) {
    match location {
        Location::Register(class, unit) => {
            operands.push(Operand::Use(target.in_class(address, class), Constraint::Fixed(unit)));
        }
        Location::Stack(_, offset) => {
            let bytes = target.module.store_size(Type::ptr(target.module.layout.alloca_space));
            target.store(area.plus(offset), bytes, address)
        }
        Location::Straddling { .. } | Location::Divided { .. } => unreachable!("a pointer lies in one place"),
    }
}

/// How many of a `byval` argument's bytes go in registers.
fn leading_bytes(location: Location) -> u64 {
    if let Location::Straddling { count, .. } = location { WORD_BYTES * u64::from(count) } else { 0 }
}

fn has_bytes_on_stack(argument: &Argument) -> bool {
    argument.piece.by_value.is_some_and(|(size, _)| size > leading_bytes(argument.location))
}

/// Copies what goes on the stack of a `byval` argument, which `from` points at.
pub(super) fn copy_to_stack<'a>(
    target: &mut impl CallLowering<'a>,
    argument: &Argument,
    mut from: Reg,
    area: Place,
) {
    let Some((size, align)) = argument.piece.by_value.filter(|_| has_bytes_on_stack(argument)) else {
        return;
    };
    let skipped = leading_bytes(argument.location);
    let offset = if let Location::Stack(_, offset) = argument.location { offset } else { 0 };
    if skipped > 0 {
        from = target.address_of(Place::Pointer(from, skipped as i64));
    }
    let align = Access::aligned(align).at_offset(skipped).align();
    target.copy_bytes(area.plus(offset), from, size - skipped, align);
}

/// Loads what goes in registers of a `byval` argument, which `from` points at.
pub(super) fn pass_leading_words<'a>(
    target: &mut impl CallLowering<'a>,
    argument: &Argument,
    from: Reg,
    operands: &mut Operands,
) {
    let Location::Straddling { class, first, count, .. } = argument.location else { return };
    let bytes = leading_bytes(argument.location);
    // The words must be there whole and aligned.
    let words = match argument.piece.by_value {
        Some((size, align)) if size < bytes || align < WORD_BYTES => {
            let padded = Place::Slot(target.machine.frame.add(SlotKind::Local, bytes, WORD_BYTES), 0);
            copy_inline(target, padded, from, size.min(bytes), align);
            padded
        }
        _ => Place::Pointer(from, 0),
    };
    for index in 0..count {
        let word = target.load(words.plus(WORD_BYTES * u64::from(index)), WORD_BYTES, class);
        operands.push(Operand::Use(word, Constraint::Fixed(first + Unit::from(index))));
    }
}

/// Has the stack realigned for a call whose arguments need more than the ABI's `stack_align`: the `byval` ones, or
/// others that need `least`.
pub(crate) fn note_argument_alignments(
    selection: &mut Selection,
    call: Value,
    stack_align: u64,
    least: Option<u64>,
) {
    let module = selection.module;
    let sets = selection.body.call(call).attributes.params.iter().map(|&set| module.attributes(set));
    let needed = sets.filter_map(|set| by_value(module, set)).map(|(_, align)| align).max().max(least);
    let frame = &mut selection.machine.frame;
    frame.call_align = frame.call_align.max(needed.filter(|&align| align > stack_align));
}
