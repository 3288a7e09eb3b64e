//! The intrinsics that LLVM had for atomic operations before `atomicrmw` could express them.

use xllc_ir::metadata::{Node, NodeKind, Operand};
use xllc_ir::{Access, Builder, Constant, ConstantKind, Ordering, RmwOp, SyncScope, Type, Value};

/// The call as an `atomicrmw`, if it is of such an intrinsic. After the pointer and the value, some have an
/// ordering, a scope that never had an effect, and whether the access is volatile.
pub fn upgrade(builder: &mut Builder, name: &str, arguments: &[Value]) -> Option<Value> {
    let mut words = name.strip_prefix("llvm.amdgcn.")?.split('.');
    let family = match words.next()? {
        "global" | "flat" => words.next().filter(|&word| word == "atomic")?,
        family => family,
    };
    let op = match (family, words.next()?) {
        ("atomic", "inc") => RmwOp::UIncWrap,
        ("atomic", "dec") => RmwOp::UDecWrap,
        ("atomic" | "ds", "fadd") => RmwOp::FAdd,
        ("atomic" | "ds", "fmin") => RmwOp::FMin,
        ("atomic" | "ds", "fmax") => RmwOp::FMax,
        _ => return None,
    };
    let (&[pointer, value], rest) = arguments.split_first_chunk()?;
    let ty = builder.ty(value);
    let is_typed = if matches!(op, RmwOp::UIncWrap | RmwOp::UDecWrap) { ty.is_int() } else { ty.is_float() };
    if !is_typed || !builder.ty(pointer).is_ptr() || !matches!(ty.bits(), 32 | 64) {
        return None;
    }
    let ordering = match rest.first().and_then(|&ordering| builder.as_bits(ordering)) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    let volatile = rest.get(2).is_some_and(|&flag| builder.as_bits(flag) != Some(0));
    let access =
        Access { ordering, volatile, scope: SyncScope::Agent, ..Access::aligned((ty.bits() / 8).into()) };
    // The intrinsic stood for the instruction, which serves only the device's own memory.
    let metadata = &builder.module.metadata;
    let empty = metadata.add(Node::new(NodeKind::Tuple, Vec::new()));
    let bound = |space: u64| Operand::Constant(Constant::new(Type::I32, ConstantKind::Bits(space)));
    let private = metadata.add(Node::new(NodeKind::Tuple, vec![bound(5), bound(6)]));
    let kinds = ["amdgpu.no.fine.grained.memory", "noalias.addrspace"].map(|name| metadata.kind(name));
    builder.origin.attachments = builder.add_attachments(&[(kinds[0], empty), (kinds[1], private)]);
    Some(builder.atomic_rmw(op, pointer, value, access))
}
