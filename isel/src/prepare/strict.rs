//! The constrained floating-point intrinsics, which see the rounding mode and raise exceptions.
//!
//! Each becomes the plain operation, with its operands and its result [pinned](Op::Pin). It then runs exactly where
//! the program has it, so no target needs strict forms of its instructions. A rounding argument only states what the
//! mode is at that point, so it needs no code.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::TargetLowering;
use xllc_ir::{Builder, Cursor, FloatPredicate, Intrinsic, Op, Result, Type, Value};

#[derive(Clone, Copy)]
enum Operation {
    Plain(Op),
    Compare { predicate: FloatPredicate, signals: bool },
}

pub(super) fn lower(
    builder: &mut Builder,
    call: Value,
    intrinsic: Intrinsic,
    target: &dyn TargetLowering,
) -> Result<()> {
    let (module, ty) = (builder.module, builder.ty(call));
    let operands: SmallVec<[Value; 3]> =
        builder.arguments(call).filter(|&each| builder.ty(each) != Type::METADATA).collect();
    let types: SmallVec<[Type; 3]> = operands.iter().map(|&each| builder.ty(each)).collect();
    let fits = |operation: &Operation| {
        let op = if let Operation::Plain(op) = *operation { op } else { Op::FCmp };
        xllc_ir::verify::check_operation(module, op, ty, &types).is_ok()
    };
    let Some(operation) = operation(builder, call, intrinsic).filter(fits) else {
        let name = builder.intrinsic_name(module, call).unwrap_or_default();
        return Err(builder.error(call, format!("this is no valid call of `{name}`")));
    };

    builder.seek(Cursor::Before(call));
    let emitter = Emitter::new(builder);
    let operands: SmallVec<[Expr; 3]> = operands.iter().map(|&each| emitter.wrap(each)).collect();
    let result = if !target.has_float_environment() {
        operation.plain(ty, &operands)
    } else if ty.is_vector() {
        // By lanes, since those that widening adds could raise exceptions, as could a vector compare.
        let lanes = (0..ty.lanes()).map(|lane| {
            let operands: SmallVec<[Expr; 3]> = operands.iter().map(|&each| lane_of(each, lane)).collect();
            operation.pinned(ty.element(), &operands)
        });
        let empty = emitter.with(|builder| builder.poison(ty));
        lanes.zip(0..).fold(empty, |vector, (lane, index)| {
            emitter.op(Op::InsertElement, ty, &[vector, lane, emitter.int(Type::I32, index)])
        })
    } else {
        operation.pinned(ty, &operands)
    };
    let result = result.value;
    drop(operands);
    builder.replace(call, result);
    Ok(())
}

fn operation(builder: &Builder, call: Value, intrinsic: Intrinsic) -> Option<Operation> {
    match intrinsic {
        Intrinsic::Constrained(op) => Some(Operation::Plain(op)),
        Intrinsic::ConstrainedCompare { signals } => {
            let node = builder.module.metadata.node(builder.as_metadata(builder.arguments(call).nth(2)?)?);
            Some(Operation::Compare {
                predicate: FloatPredicate::from_name(node.operand(0).as_bytes()?)?,
                signals,
            })
        }
        _ => None,
    }
}

/// The exponent of `powi` is a scalar for all lanes.
fn lane_of(value: Expr<'_>, lane: u32) -> Expr<'_> {
    if !value.ty.is_vector() {
        return value;
    }
    value.emitter.op(
        Op::ExtractElement,
        value.ty.element(),
        &[value, value.emitter.int(Type::I32, lane.into())],
    )
}

impl Operation {
    fn plain<'e>(self, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        match self {
            Self::Plain(op) => operands[0].emitter.op(op, ty, operands),
            Self::Compare { predicate, .. } => operands[0].fcmp(predicate, operands[1]),
        }
    }

    fn pinned<'e>(self, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        // An exponent may have to stay a constant, and one pin is enough to hold the operation.
        let pin = |(index, each): (usize, &Expr<'e>)| {
            if index == 0 || each.ty.is_float() { each.unary(Op::Pin) } else { *each }
        };
        let operands: SmallVec<[Expr; 3]> = operands.iter().enumerate().map(pin).collect();
        if let Self::Compare { signals: true, .. } = self {
            raise_invalid_if(operands[0].fcmp(FloatPredicate::Uno, operands[1]));
        }
        self.plain(ty, &operands).unary(Op::Pin)
    }
}

/// Targets compare quietly. Infinity times zero is invalid, and times one raises nothing.
fn raise_invalid_if(condition: Expr<'_>) {
    let number = |value: f32| condition.emitter.int(Type::I32, value.to_bits().into());
    let factor = condition.select(number(0.0), number(1.0)).bits_as(Type::F32).unary(Op::Pin);
    let infinity = number(f32::INFINITY).bits_as(Type::F32).unary(Op::Pin);
    infinity.binary(Op::FMul, factor).unary(Op::Pin);
}
