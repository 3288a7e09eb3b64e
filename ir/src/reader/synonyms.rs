//! Replaces the calls of [synonyms](crate::intrinsic::Synonym) by the instructions that they mean.

use smallvec::SmallVec;

use crate::intrinsic::Meaning;
use crate::metadata::{MetadataId, MetadataKind, Node, NodeKind, Operand};
use crate::{
    Access, Body, Builder, Constant, ConstantKind, Intrinsic, Module, Op, Ordering, Result, SyncScope, Type,
    Value,
};

pub fn are_declared(module: &Module) -> bool {
    let mut functions = module.globals.values().filter_map(|global| global.as_function());
    functions.any(|function| matches!(function.intrinsic, Some(Intrinsic::Synonym(_))))
}

pub fn replace_calls(module: &Module, body: &mut Body) -> Result<()> {
    for call in (0..body.value_count() as u32).map(Value::from_u32) {
        let (Op::Call, Some(Intrinsic::Synonym(row))) = (body.op(call), body.intrinsic(module, call)) else {
            continue;
        };
        let (ty, arguments): (Type, SmallVec<[Value; 4]>) = (body.ty(call), body.arguments(call).collect());
        let mut builder = Builder::before(module, body, call);
        let Some(result) = express(&mut builder, row.meaning, ty, &arguments) else {
            let name = body.intrinsic_name(module, call).unwrap_or_default();
            return Err(body.error(call, format!("`{name}` cannot be called with these types")));
        };
        if let Some(name) = body.value_names.remove(&call).filter(|_| body.is_placed(result)) {
            body.value_names.entry(result).or_insert(name);
        }
        body.replace(call, result);
    }
    Ok(())
}

/// A cast, unless the value has the type already.
fn convert(builder: &mut Builder, op: Op, value: Value, ty: Type) -> Value {
    if builder.ty(value) == ty { value } else { builder.cast(op, value, ty) }
}

fn node(module: &Module, operands: &[u32]) -> MetadataId {
    let number = |&each: &u32| Operand::Constant(Constant::new(Type::I32, ConstantKind::Bits(each.into())));
    module.metadata.add(Node::new(NodeKind::Tuple, operands.iter().map(number).collect()))
}

fn atomic_access(module: &Module, ty: Type, ordering: Ordering, scope: SyncScope) -> Access {
    Access { ordering, scope, ..Access::aligned(module.store_size(ty).next_power_of_two()) }
}

fn numbered_ordering(number: Option<u64>) -> Ordering {
    match number {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    }
}

/// `None` for the few types that a signature cannot rule out.
fn express(builder: &mut Builder, meaning: Meaning, ty: Type, arguments: &[Value]) -> Option<Value> {
    let (module, first) = (builder.module, arguments[0]);
    let constant = |builder: &Builder, index: usize| builder.as_bits(*arguments.get(index)?);
    Some(match meaning {
        Meaning::Operation(op) if op.is_cast() => convert(builder, op, first, ty),
        Meaning::Operation(op) => builder.emit(op, ty, arguments),
        Meaning::Total(op) => {
            let operands = [first, builder.bool(false)];
            let result =
                builder.emit(op, builder.ty(first), &operands[..if op == Op::Ctpop { 1 } else { 2 }]);
            builder.resize(result, ty, false)
        }
        Meaning::Rotate(op) => {
            let amount = arguments.get(1).copied().unwrap_or_else(|| builder.int(ty, (ty.bits() / 2).into()));
            let amount = builder.resize(amount, ty, false);
            builder.emit(op, ty, &[first, first, amount])
        }
        Meaning::ToHalf if builder.ty(first) != Type::BF16 => {
            let half = convert(builder, Op::FpTrunc, first, Type::F16);
            builder.cast(Op::Bitcast, half, ty)
        }
        Meaning::FromHalf if ty != Type::BF16 => {
            let half = builder.cast(Op::Bitcast, first, Type::F16);
            convert(builder, Op::FpExt, half, ty)
        }
        Meaning::InvariantLoad(space) if module.types.is_sized(ty) => {
            let align = constant(builder, 1).filter(|align| align.is_power_of_two());
            let pointer = convert(builder, Op::AddrSpaceCast, first, Type::ptr(space));
            builder.origin.attachments =
                builder.add_attachments(&[(MetadataKind::INVARIANT_LOAD, node(module, &[]))]);
            builder.load(ty, pointer, Access::aligned(align.unwrap_or(module.align_of(ty).into())))
        }
        Meaning::Atomic(op, scope) if ty.bits() >= 8 => {
            builder.atomic_rmw(op, first, arguments[1], atomic_access(module, ty, Ordering::Monotonic, scope))
        }
        Meaning::CompareExchange(scope) if ty.bits() >= 8 => {
            let relaxed = atomic_access(module, ty, Ordering::Monotonic, scope);
            let access = Access { failure_ordering: Ordering::Monotonic, ..relaxed };
            let outcome = builder.cmpxchg(first, arguments[1], arguments[2], access);
            builder.extract_value(outcome, 0)
        }
        Meaning::NativeAtomic { op, scope, promise, avoided_space } if ty.bits() >= 8 => {
            let ordered = atomic_access(module, ty, numbered_ordering(constant(builder, 2)), scope);
            let volatile = arguments.len() > 4 && constant(builder, 4) != Some(0);
            builder.origin.attachments = builder.add_attachments(&[
                (module.metadata.kind(promise), node(module, &[])),
                (
                    module.metadata.kind("noalias.addrspace"),
                    node(module, &[avoided_space, avoided_space + 1]),
                ),
            ]);
            builder.atomic_rmw(op, first, arguments[1], Access { volatile, ..ordered })
        }
        _ => return None,
    })
}
