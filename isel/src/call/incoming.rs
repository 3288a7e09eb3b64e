//! The callee's side: parameters and returns.

use smallvec::SmallVec;
use xllc_backend::debug::Held;
use xllc_backend::machine::{Class, Constraint, Inst, Memory, Object, Opcode, Operand, Reg, Unit};
use xllc_ir::Value;

use super::pieces::{Parameter, assign_result, fixed_use, hidden_pointer, locate_parameters, stack_size};
use super::{Assigner, CallLowering, Location, Place, WORD_BYTES};
use crate::select::Regs;

pub(super) fn lower_parameters<'a, T: CallLowering<'a>>(
    target: &mut T,
    extra: &[(Class, Unit)],
) -> (Regs, T::Assigner) {
    let (parameters, assigner) = locate_parameters(target);
    let forwarded = std::mem::take(&mut target.calls.forwarded);
    let mut entry = Inst::new(Opcode::ARGUMENTS, &[]);
    entry.operands.extend(forwarded.iter().map(|&(reg, unit)| Operand::Def(reg, Constraint::Fixed(unit))));
    let mut arrive = |class: Class, unit: Unit| {
        if let Some(&(reg, _)) = forwarded.iter().find(|each| each.1 == unit) {
            return reg;
        }
        let reg = target.machine.new_reg(class);
        entry.operands.push(Operand::Def(reg, Constraint::Fixed(unit)));
        reg
    };
    let in_registers = |parameter: &Parameter| match parameter.location {
        Location::Register(class, unit) | Location::Divided { class, unit, .. } => {
            Regs::from_elem(arrive(class, unit), 1)
        }
        Location::Straddling { class, first, count, .. } => {
            (first..).take(count.into()).map(|unit| arrive(class, unit)).collect()
        }
        Location::Stack(..) => Regs::new(),
    };
    let arrived: Vec<Regs> = parameters.iter().map(in_registers).collect();
    let extra = extra.iter().map(|&(class, unit)| arrive(class, unit)).collect();
    target.push(entry);

    let mut parts = Regs::new();
    for (parameter, arrived) in parameters.iter().zip(arrived) {
        note_arrival(target, parameter, &arrived);
        if parameter.whole.is_some_and(|whole| !target.is_requested(whole)) {
            continue;
        }
        let reg = receive(target, parameter, &arrived);
        parts.push(match parameter.copied.filter(|piece| piece.by_value.is_none()) {
            Some(piece) => {
                let bytes = stack_size(target, &piece);
                target.load(Place::Pointer(reg, 0), bytes, target.class_for_bytes(bytes))
            }
            None => reg,
        });
        if parameter.piece.index + 1 == parameter.piece.count {
            match (parameter.whole, target.calls.result_address) {
                (Some(whole), _) => target.define_parts(whole, &parts),
                (None, Some(address)) => target.push(Inst::copy(address, parts[0])),
                (None, None) => {}
            }
            parts.clear();
        }
    }
    (extra, assigner)
}

/// Tells debug information of a scalar parameter, or of a copy in memory.
fn note_arrival<'a>(target: &mut impl CallLowering<'a>, parameter: &Parameter, arrived: &[Reg]) {
    let Some(whole) =
        parameter.whole.filter(|_| target.machine.debug.is_some() && parameter.piece.count == 1)
    else {
        return;
    };
    let (ty, stays) = (target.body.ty(whole), !target.calls.overwrites_parameters);
    let held = match (parameter.location, parameter.piece.by_value) {
        _ if ty.is_vector() || ty.is_float() && ty != parameter.piece.part.ty => return,
        (Location::Register(..), None) => Held::Register(arrived[0]),
        (Location::Stack(_, offset), Some(_)) => Held::ArgumentAddress(offset as i64),
        (Location::Stack(_, offset), None) if stays => Held::Argument(offset as i64),
        (Location::Straddling { home, .. }, Some(_)) if target.is_requested(whole) => {
            Held::ArgumentAddress(home)
        }
        _ => return,
    };
    target.machine.debug_values().into_iter().for_each(|values| values.arrive(whole, held));
}

/// The register of one piece, of which `arrived` is what came in registers.
fn receive<'a>(target: &mut impl CallLowering<'a>, parameter: &Parameter, arrived: &[Reg]) -> Reg {
    match (parameter.location, parameter.piece.by_value) {
        (Location::Register(..), _) => arrived[0],
        (Location::Divided { whole, half, .. }, _) => {
            let bytes = stack_size(target, &parameter.piece) / 2;
            let slot = target.machine.frame.add_incoming(0, bytes);
            let halves = [target.in_class(arrived[0], half), target.load(Place::Slot(slot, 0), bytes, half)];
            target.collect(whole, &halves)
        }
        (Location::Straddling { home, .. }, by_value) => {
            let slot = target.machine.frame.add_incoming(home, by_value.map_or(0, |(size, _)| size));
            for (offset, &reg) in (0..).step_by(WORD_BYTES as usize).zip(arrived) {
                target.store(Place::Slot(slot, offset), WORD_BYTES, reg);
            }
            target.address_of(Place::Slot(slot, 0))
        }
        (Location::Stack(_, offset), Some((size, _))) => {
            let slot = target.machine.frame.add_incoming(offset as i64, size);
            target.address_of(Place::Slot(slot, 0))
        }
        (Location::Stack(class, offset), None) => {
            let bytes = stack_size(target, &parameter.piece);
            let slot = target.machine.frame.add_incoming(offset as i64, bytes);
            let reg = target.load(Place::Slot(slot, 0), bytes, class);
            if !target.calls.overwrites_parameters {
                let memory = Memory { object: Object::Constant, ..Memory::spill(slot, 0, bytes as u32) };
                target.touches_memory(memory);
            }
            reg
        }
    }
}

/// The register that will hold the hidden parameter.
pub(super) fn result_address<'a>(target: &mut impl CallLowering<'a>) -> Reg {
    if let Some(address) = target.calls.result_address {
        return address;
    }
    let (Location::Register(class, _)
    | Location::Stack(class, _)
    | Location::Straddling { class, .. }
    | Location::Divided { class, .. }) = target.argument_assigner().assign(&hidden_pointer(target));
    let address = target.machine.new_reg(class);
    *target.calls.result_address.insert(address)
}

pub(super) fn lower_return<'a>(target: &mut impl CallLowering<'a>, ret: Value) {
    let (body, module) = (target.body, target.module);
    let mut operands = SmallVec::<[Operand; 4]>::new();
    if let Some(value) = body.operands(ret).next() {
        let attributes = &module.function(body.function).attributes;
        let parts = target.parts_of(value);
        if let Some(locations) = assign_result(target, body.ty(value), attributes) {
            let flags = module.attributes(attributes.result).flags();
            for (&part, location) in parts.iter().zip(locations) {
                operands.extend(fixed_use(target, part, flags, location));
            }
        } else if let Some(unit) = target.returned_address_register() {
            operands.push(Operand::Use(result_address(target), Constraint::Fixed(unit)));
        }
    }
    target.emit_return(&operands);
}
