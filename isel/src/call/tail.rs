//! Tail calls. One that is only allowed is made if all its arguments go in registers. One that is forced has its
//! caller's prototype, so its stack arguments take the place of the caller's, and it passes on any unnamed ones.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Operand, Reg, SlotKind};
use xllc_ir::{AttributeFlags, AttributeList, Body, Op, Result, TailKind, Value};

use super::incoming::result_address;
use super::outgoing::{Operands, copy_to_stack, pass, pass_address, pass_leading_words};
use super::pieces::{
    Argument, Arguments, assign_arguments, assign_result, hidden_pointer, locate_parameters,
};
use super::{Assigner, Call, CallLowering, Location, Place};
use crate::select::Selection;

fn is_forced(body: &Body, call: Value) -> bool {
    body.op(call) == Op::Call && body.call(call).tail == TailKind::MustTail
}

pub(super) fn refuse_if_forced(selection: &Selection, call: Value, reason: &str) -> Result<()> {
    if is_forced(selection.body, call) {
        return Err(selection.body.error(call, format!("this `musttail` call cannot be a jump: {reason}")));
    }
    Ok(())
}

/// The call that a jump can replace, together with the return after it.
pub(super) fn call_before<'a>(target: &impl CallLowering<'a>, ret: Value) -> Result<Option<Value>> {
    let (body, module) = (target.body, target.module);
    let earlier = || std::iter::successors(body.previous(ret), |&each| body.previous(each));
    // What stands after a forced call is the legaliser's work on its result, which the callee has done too.
    let Some(call) =
        earlier().find(|&each| body.effects(module, each).is_observable() || body.op(each).is_call())
    else {
        return Ok(None);
    };
    let is_plain_call = body.op(call) == Op::Call
        && body.as_inline_asm(body.operand(call, 0)).is_none()
        && body.intrinsic(module, call).is_none();
    if !is_plain_call || !is_forced(body, call) && !is_allowed(target, call, ret) {
        return Ok(None);
    }
    if !target.allows_tail_call(call) {
        return refuse_if_forced(target, call, "the target has no such tail call").map(|()| None);
    }
    Ok(Some(call))
}

/// Whether a call that is not forced may be a jump.
fn is_allowed<'a>(target: &impl CallLowering<'a>, call: Value, ret: Value) -> bool {
    let (body, context) = (target.body, target.context);
    let is_asked = body.call(call).tail == TailKind::Tail
        && context.shared.options.optimize
        && context.attributes().string("disable-tail-calls") != Some("true");
    let mut between =
        std::iter::successors(body.next(call), |&each| body.next(each)).take_while(|&each| each != ret);
    is_asked
        && !target.machine.frame.returns_twice
        && between.all(|each| matches!(body.op(each), Op::Part | Op::Pack))
        && body.operands(ret).all(|returned| is_result_of(target, returned, call))
        && assign_result(target, body.ty(call), &body.call(call).attributes).is_some()
        && assign_arguments(target, call, &mut target.argument_assigner()).iter().all(is_in_register)
}

fn is_in_register(argument: &Argument) -> bool {
    matches!(argument.location, Location::Register(..))
}

/// Whether the callee returns just what the function must.
fn is_result_of(selection: &Selection, returned: Value, call: Value) -> bool {
    let (body, module) = (selection.body, selection.module);
    let is_part = |(index, part): (usize, Value)| {
        body.matches(part, Op::Part)
            .is_some_and(|[whole, at]| whole == call && body.as_bits(at) == Some(index as u64))
    };
    let is_repacked = body.op(returned) == Op::Pack
        && body.ty(returned) == body.ty(call)
        && body.operands(returned).enumerate().all(is_part);
    let extension = |list: &AttributeList| {
        module.attributes(list.result).flags() & (AttributeFlags::ZEROEXT | AttributeFlags::SIGNEXT)
    };
    (returned == call || is_repacked)
        && extension(&body.call(call).attributes)
            .contains(extension(&module.function(body.function).attributes))
}

pub(super) fn emit_jump<'a>(target: &mut impl CallLowering<'a>, call: Value) -> Result<()> {
    let (body, module) = (target.body, target.module);
    target.absorb(call);
    let mut assigner = target.argument_assigner();
    let is_in_memory = assign_result(target, body.ty(call), &body.call(call).attributes).is_none();
    let hidden = is_in_memory.then(|| assigner.assign(&hidden_pointer(target)));
    let mut arguments = assign_arguments(target, call, &mut assigner);
    let forwards = is_forced(body, call) && module.signature(body.function).variadic;
    let mut operands = Operands::new();
    let mut area = Place::Outgoing(0);
    if forwards || is_in_memory || !arguments.iter().all(is_in_register) {
        drop_those_in_place(target, call, hidden, &mut arguments)?;
        area = Place::Slot(target.machine.frame.add_incoming(0, assigner.stack_bytes()), 0);
        target.calls.overwrites_parameters |= !arguments.iter().all(is_in_register);
        pass_by_value(target, &arguments, area, &mut operands);
    }
    if let Some(location) = hidden {
        let address = result_address(target);
        pass_address(target, address, location, area, &mut operands);
    }
    for argument in &arguments {
        pass(target, argument, area, &mut operands);
    }
    if forwards {
        forward_unnamed(target, &assigner, &mut operands);
    }
    target.emit_call(Call { instruction: call, operands, is_tail: true })
}

/// Checks that the arguments lie as the parameters do, and drops those that are on the stack already.
fn drop_those_in_place<'a>(
    target: &impl CallLowering<'a>,
    call: Value,
    hidden: Option<Location>,
    arguments: &mut Arguments,
) -> Result<()> {
    let parameters = locate_parameters(target).0;
    let wanted = arguments.iter().map(|each| (each.location, each.piece.by_value));
    let found = parameters.iter().map(|each| (each.location, each.piece.by_value));
    if !hidden.map(|location| (location, None)).into_iter().chain(wanted).eq(found) {
        return refuse_if_forced(target, call, "its arguments are not passed as the function's own are");
    }
    let mut parameters = parameters.iter().skip(hidden.iter().len());
    arguments.retain(|argument| {
        let is_same = parameters.next().is_some_and(|parameter| parameter.whole == Some(argument.value));
        !(is_same && matches!(argument.location, Location::Stack(..)))
    });
    Ok(())
}

/// A `byval` argument may lie where another is going, so all are copied to the frame before any is put in its place.
fn pass_by_value<'a>(
    target: &mut impl CallLowering<'a>,
    arguments: &[Argument],
    area: Place,
    operands: &mut Operands,
) {
    let mut copies: SmallVec<[(&Argument, Reg); 2]> = SmallVec::new();
    for argument in arguments {
        let Some((size, align)) = argument.piece.by_value else { continue };
        let copy = Place::Slot(target.machine.frame.add(SlotKind::Local, size.max(1), align), 0);
        let from = target.reg(argument.value);
        target.copy_bytes(copy, from, size, align);
        copies.push((argument, target.address_of(copy)));
    }
    for &(argument, from) in &copies {
        copy_to_stack(target, argument, from, area);
    }
    for &(argument, from) in &copies {
        pass_leading_words(target, argument, from, operands);
    }
}

fn forward_unnamed<'a, T: CallLowering<'a>>(target: &mut T, named: &T::Assigner, operands: &mut Operands) {
    if target.calls.forwarded.is_empty() {
        for (class, unit) in target.unnamed_registers(named) {
            let reg = target.machine.new_reg(class);
            target.calls.forwarded.push((reg, unit));
        }
    }
    operands
        .extend(target.calls.forwarded.iter().map(|&(reg, unit)| Operand::Use(reg, Constraint::Fixed(unit))));
}
