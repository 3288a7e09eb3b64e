//! Accesses of part of a vector, which must not fault on the rest.
//!
//! `vmem` moves the aligned vector around its address, so it stays within the page of any byte that is wanted. Loads
//! then rotate what they have read, and stores rotate their data and their mask.

use xllc_backend::expr::Expr;
use xllc_ir::{Access, Op, Type};

use super::{apply, mask, register, word};
use crate::instructions::Hex;
use crate::legalize::custom;
use crate::registers::VECTOR_BYTES;

/// The aligned value around byte `offset` of the `size` from `pointer`. It is read only if `truth` holds.
pub fn load_around<'e>(ty: Type, pointer: Expr<'e>, size: u32, offset: u32, truth: Expr<'e>) -> Expr<'e> {
    let operands = [pointer, word(pointer, size.into()), word(pointer, offset.into()), truth];
    let op = custom::op(custom::LOAD_AROUND);
    pointer.emitter.with(|builder| builder.custom(op, ty, &operands.map(|each| each.value)))
}

pub fn load_prefix(ty: Type, pointer: Expr<'_>, bytes: u32, access: Access) -> Expr<'_> {
    let always = pointer.emitter.int(Type::I1, 1);
    let first = load_around(ty, pointer, bytes, 0, always);
    if access.align() >= VECTOR_BYTES.into() {
        first
    } else if access.align() >= bytes.into() {
        apply(Hex::V6_vror, ty, &[first, pointer])
    } else {
        apply(Hex::V6_valignb, ty, &[load_around(ty, pointer, bytes, bytes - 1, always), first, pointer])
    }
}

/// Loads have no mask, so an aligned vector in which no lane is wanted is not read: its page may be missing.
pub fn load_masked<'e>(ty: Type, pointer: Expr<'e>, wanted: Expr<'e>, access: Access) -> Expr<'e> {
    let load = |offset: u32, wanted: Expr<'e>| {
        load_around(ty, pointer, VECTOR_BYTES, offset, pointer.emitter.op(Op::ReduceOr, Type::I1, &[wanted]))
    };
    if access.align() >= VECTOR_BYTES.into() {
        return load(0, wanted);
    }
    let in_first = apply(Hex::V6_pred_scalar2v2, mask(8), &[-pointer.to_bits()]);
    let first = load(0, apply(Hex::V6_pred_and, mask(8), &[wanted, in_first]));
    let last = load(VECTOR_BYTES - 1, apply(Hex::V6_pred_and_n, mask(8), &[wanted, in_first]));
    apply(Hex::V6_valignb, ty, &[last, first, pointer])
}

/// The lanes of `wanted` lie within the first `size` bytes.
pub fn store_masked<'e>(pointer: Expr<'e>, value: Expr<'e>, wanted: Expr<'e>, size: u32, access: Access) {
    let store = |offset: u32, wanted: Expr<'e>, value: Expr<'e>| {
        let operands = [pointer, word(pointer, size.into()), word(pointer, offset.into()), wanted, value];
        let op = custom::op(custom::STORE_AROUND);
        pointer.emitter.builder().custom(op, Type::VOID, &operands.map(|each| each.value));
    };
    if access.align() >= VECTOR_BYTES.into() {
        return store(0, wanted, value);
    }
    let (bytes, ones) = (register(8), word(pointer, -1));
    let (lanes, none) = (apply(Hex::V6_vandqrt, bytes, &[wanted, ones]), pointer.emitter.int(bytes, 0));
    let moved = |high: Expr<'e>, low: Expr<'e>| apply(Hex::V6_vlalignb, bytes, &[high, low, pointer]);
    let moved_mask = |high, low| apply(Hex::V6_vandvrt, mask(8), &[moved(high, low), ones]);
    let (in_first, rotated) = (moved_mask(lanes, none), moved(value, value));
    store(0, in_first, rotated);
    if access.align() < size.into() {
        store(size - 1, moved_mask(none, lanes), rotated);
    }
}
