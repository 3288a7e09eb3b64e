//! Conversions between `half` and `float` by F16C.

use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{Builder, Op, Type, Value};

use super::row;
use crate::instructions::X;

/// The immediate that rounds as the control register says.
const AS_SET: u32 = 4;
const MOST_LANES: u32 = 8;

pub fn is_direct(op: Op, ty: Type, from: Type) -> bool {
    matches!(
        (op, ty.element(), from.element()),
        (Op::FpExt, Type::F32, Type::F16) | (Op::FpTrunc, Type::F16, Type::F32)
    )
}

pub fn convert(builder: &mut Builder, source: Value) -> Value {
    let emitter = Emitter::new(builder);
    let source = emitter.wrap(source);
    if source.ty.is_vector() {
        return of_vector(source).value;
    }
    // Zeros in the other lanes raise no exception.
    let alone = |scalar: Expr<'_>| {
        let zeros = emitter.int(Type::vector(scalar.ty, 4), 0);
        emitter.op(
            Op::InsertElement,
            zeros.ty,
            &[zeros, emitter.wrap(scalar.value), emitter.int(Type::I32, 0)],
        )
    };
    let first = |vector: Expr<'_>| emitter.with(|builder| builder.extract_element(vector.value, 0));
    if source.ty == Type::F16 {
        return first(row(
            X::Vcvtph2ps,
            Type::vector(Type::F32, 4),
            &[alone(source.to_bits().to(Type::I32))],
            None,
        ))
        .value;
    }
    let bits = first(row(X::Vcvtps2ph, Type::vector(Type::I32, 4), &[alone(source)], Some(AS_SET)));
    bits.to(Type::I16).bits_as(Type::F16).value
}

fn of_vector(source: Expr<'_>) -> Expr<'_> {
    let lanes = source.ty.lanes();
    if lanes > MOST_LANES {
        let each = lanes.next_power_of_two() / 2;
        let part =
            |first: u32| of_vector(source.pick((first..first + each).map(|lane| Some(lane.min(lanes - 1)))));
        return part(0).shuffle(part(each), (0..lanes).map(Some));
    }
    let (count, halves) = (lanes.next_power_of_two().max(4), Type::vector(Type::I16, MOST_LANES));
    let padded = |vector: Expr<'_>, room: u32| {
        vector
            .shuffle(vector.number(0), (0..room).map(|lane| (lane < count).then_some(lane.min(lanes))))
            .value
    };
    let (emitter, singles) = (source.emitter, Type::vector(Type::F32, count));
    if source.ty.element() == Type::F16 {
        let bits = emitter.wrap(padded(source.bits_as(source.ty.with_element(Type::I16)), MOST_LANES));
        return row(X::Vcvtph2ps, singles, &[bits], None).first_lanes(lanes);
    }
    let bits = row(X::Vcvtps2ph, halves, &[emitter.wrap(padded(source, count))], Some(AS_SET));
    bits.first_lanes(lanes).bits_as(source.ty.with_element(Type::F16))
}
