//! Cuts arguments, parameters and results into legal pieces, and asks the target where each goes.

use smallvec::SmallVec;
use xllc_backend::lowering::TargetLowering;
use xllc_backend::machine::{Class, Constraint, Operand, Reg, Unit};
use xllc_ir::{AttributeFlags, AttributeList, AttributeSet, Module, Type, Value};

use super::{Assigner, CallLowering, Location, Piece};

#[derive(Clone, Copy)]
pub(super) struct Argument {
    /// The legal value of this piece.
    pub value: Value,
    pub piece: Piece,
    pub location: Location,
    /// What the location's address leads to, if the piece is passed so.
    pub copied: Option<Piece>,
}

pub(super) type Arguments = SmallVec<[Argument; 6]>;

pub(super) struct Parameter {
    /// The whole parameter; `None` for the hidden one.
    pub whole: Option<Value>,
    pub piece: Piece,
    pub location: Location,
    pub copied: Option<Piece>,
}

/// The piece that is passed, its place, and the one of which it is the address if that is how it goes.
fn locate<'a, T: CallLowering<'a>>(
    target: &T,
    assigner: &mut T::Assigner,
    piece: Piece,
) -> (Piece, Location, Option<Piece>) {
    if !assigner.passes_by_address(&piece) {
        return (piece, assigner.assign(&piece), None);
    }
    let address = Piece { part: hidden_pointer(target).part, by_value: None, ..piece };
    (address, assigner.assign(&address), Some(piece))
}

/// `sets` are the value's attributes: those of a call and those of its callee both count.
pub(super) fn pieces<'a>(
    target: &impl CallLowering<'a>,
    whole: Type,
    sets: &[&AttributeSet],
    is_variadic: bool,
) -> SmallVec<[Piece; 2]> {
    pieces_of(target.context.lowering, target.module, whole, sets, is_variadic)
}

fn pieces_of(
    lowering: &dyn TargetLowering,
    module: &Module,
    whole: Type,
    sets: &[&AttributeSet],
    is_variadic: bool,
) -> SmallVec<[Piece; 2]> {
    let attributes = sets.iter().map(|set| set.flags()).collect();
    let by_value = sets.iter().find_map(|set| by_value(module, set));
    let stack_align = sets.iter().filter(|_| whole.is_compound()).find_map(|set| set.int("alignstack"));
    let parts = lowering.passed_parts(module, whole);
    let count = parts.len();
    let piece =
        |(index, part)| Piece { part, whole, index, count, attributes, by_value, stack_align, is_variadic };
    parts.into_iter().enumerate().map(piece).collect()
}

/// The size and alignment of what a `byval` pointer points at.
pub(super) fn by_value(module: &Module, set: &AttributeSet) -> Option<(u64, u64)> {
    let ty = set.has(AttributeFlags::BYVAL).then(|| set.ty("byval"))??;
    Some((module.size_of(ty), set.int("align").unwrap_or(module.align_of(ty).into())))
}

pub(super) fn hidden_pointer<'a>(target: &impl CallLowering<'a>) -> Piece {
    let pointer = Type::ptr(target.module.layout.alloca_space);
    Piece { attributes: AttributeFlags::SRET, ..pieces(target, pointer, &[], false)[0] }
}

/// The bytes that a piece fills on the stack: all of its legal type, and a word for an `i1`.
pub(super) fn stack_size<'a>(target: &impl CallLowering<'a>, piece: &Piece) -> u64 {
    if piece.part.ty == Type::I1 { 4 } else { target.module.store_size(piece.part.ty) }
}

/// The type and the first unit of each part of a result; `None` if the assigner lacks registers for some.
pub fn result_locations(
    lowering: &dyn TargetLowering,
    module: &Module,
    ty: Type,
    mut assigner: impl Assigner,
) -> Option<SmallVec<[(Type, Unit); 2]>> {
    let in_register = |piece: &Piece| match assigner.assign(piece) {
        Location::Register(_, unit) => Some((piece.part.ty, unit)),
        _ => None,
    };
    pieces_of(lowering, module, ty, &[], false).iter().map(in_register).collect()
}

/// `None` if the result goes through memory.
pub(super) fn assign_result<'a>(
    target: &impl CallLowering<'a>,
    ty: Type,
    attributes: &AttributeList,
) -> Option<SmallVec<[(Class, Unit); 2]>> {
    let mut assigner = target.result_assigner();
    let in_register = |piece: &Piece| match assigner.assign(piece) {
        Location::Register(class, unit) => Some((class, unit)),
        _ => None,
    };
    pieces(target, ty, &[target.module.attributes(attributes.result)], false)
        .iter()
        .map(in_register)
        .collect()
}

pub(super) fn assign_arguments<'a, T: CallLowering<'a>>(
    target: &T,
    call: Value,
    assigner: &mut T::Assigner,
) -> Arguments {
    let (body, module, info) = (target.body, target.module, target.body.call(call));
    let declared = body.callee(call).and_then(|id| module.globals[id].as_function());
    let declared = declared.map_or(&info.attributes, |callee| &callee.attributes);
    let mut located = Arguments::new();
    for (index, argument) in body.arguments(call).enumerate() {
        let sets = [&info.attributes, declared].map(|list| module.attributes(list.param(index)));
        let is_variadic = info.fixed_arguments.is_some_and(|fixed| index >= fixed as usize);
        let pieces = pieces(target, body.ty(argument), &sets, is_variadic);
        for (piece, value) in pieces.into_iter().zip(target.parts_of(argument)) {
            let (piece, location, copied) = locate(target, assigner, piece);
            located.push(Argument { value, piece, location, copied });
        }
    }
    located
}

/// Each piece of each parameter, after the hidden one if there is one.
pub(super) fn locate_parameters<'a, T: CallLowering<'a>>(target: &T) -> (Vec<Parameter>, T::Assigner) {
    let (body, module) = (target.body, target.module);
    let attributes = &module.function(body.function).attributes;
    let (mut located, mut assigner) = (Vec::new(), target.argument_assigner());
    if assign_result(target, module.signature(body.function).result, attributes).is_none() {
        let piece = hidden_pointer(target);
        located.push(Parameter { whole: None, piece, location: assigner.assign(&piece), copied: None });
    }
    for (index, param) in body.params().enumerate() {
        for piece in pieces(target, body.ty(param), &[module.attributes(attributes.param(index))], false) {
            let (piece, location, copied) = locate(target, &mut assigner, piece);
            located.push(Parameter { whole: Some(param), piece, location, copied });
        }
    }
    (located, assigner)
}

/// A legal value in a register of `class`, extended as its attributes say. The legaliser has extended all but `i1`.
pub(super) fn passed<'a>(
    target: &mut impl CallLowering<'a>,
    value: Value,
    attributes: AttributeFlags,
    class: Class,
) -> Reg {
    let reg = match target.body.ty(value) {
        Type::I1 if attributes.contains(AttributeFlags::SIGNEXT) => target.spread_truth(value),
        Type::I1 => target.truth_as_number(value, class),
        _ => target.reg(value),
    };
    target.in_class(reg, class)
}

/// `None` for an undefined value, which needs no register.
pub(super) fn fixed_use<'a>(
    target: &mut impl CallLowering<'a>,
    value: Value,
    attributes: AttributeFlags,
    (class, unit): (Class, Unit),
) -> Option<Operand> {
    (!target.body.is_undefined(value))
        .then(|| Operand::Use(passed(target, value, attributes, class), Constraint::Fixed(unit)))
}
