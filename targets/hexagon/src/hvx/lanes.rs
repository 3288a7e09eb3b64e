//! Single lanes, and masks as scalars.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::Lowered;
use xllc_backend::vectors::Shape;
use xllc_ir::{Builder, Op, Type, Value};

use super::shuffle::rotate;
use super::{BITS, BYTE_ONES, apply, constant, is_mask, mask, register, slices, word};
use crate::instructions::Hex;
use crate::machine::Subtarget;
use crate::registers::VECTOR_BYTES;

/// A variable lane of a longer vector goes through the stack.
const MOST_REGISTERS: u32 = 4;

/// The logic with which a reduction joins two truths. As a signed number, true is the lesser.
pub fn logic_of_reduction(op: Op) -> Option<Op> {
    use Op::*;
    match op {
        ReduceAdd | ReduceXor => Some(Xor),
        ReduceOr | ReduceUMax | ReduceSMin => Some(Or),
        ReduceAnd | ReduceMul | ReduceUMin | ReduceSMax => Some(And),
        _ => None,
    }
}

/// The operations on vectors whose action is `Custom`.
pub fn lower(subtarget: &Subtarget, builder: &mut Builder, instruction: Value) -> Lowered {
    let (op, emitter) = (builder.op(instruction), Emitter::new(builder));
    let operand = |index: usize| emitter.operand(instruction, index);
    let first = operand(0);
    let result = match op {
        Op::Select => {
            let [one, other] = [operand(1), operand(2)].map(as_lanes);
            Some(first.select(one, other).slt(0))
        }
        _ if let Some(logic) = logic_of_reduction(op) => Some(reduce_mask(subtarget, logic, first)),
        _ if [8, 16, 32].map(mask).contains(&first.ty) => move_truth(op, instruction, first),
        _ if !is_movable(subtarget, first) => None,
        Op::InsertElement => insert(first, operand(1), operand(2)),
        _ => match operand(1).constant() {
            Some(lane) if first.ty == register(32) && lane < first.ty.lanes().into() => return Lowered::Keep,
            Some(_) => None,
            None => Some(extract(first, operand(1))),
        },
    };
    result.map_or(Lowered::Expand, |result| Lowered::Replaced(result.value))
}

/// A legal mask as lanes of all ones or all zeros.
fn as_lanes(mask: Expr<'_>) -> Expr<'_> {
    mask.cast(Op::SExt, register(BITS / mask.ty.lanes()))
}

/// Takes a lane out of a legal mask, or puts one in.
fn move_truth(op: Op, instruction: Value, mask: Expr<'_>) -> Option<Expr<'_>> {
    let operand = |index: usize| mask.emitter.operand(instruction, index);
    let lanes = as_lanes(mask);
    match op {
        Op::InsertElement => {
            Some(insert(lanes, operand(1).resize(lanes.ty.element(), true), operand(2))?.slt(0))
        }
        _ => Some(extract(lanes, operand(1)).differs(0)),
    }
}

fn is_movable(subtarget: &Subtarget, vector: Expr) -> bool {
    let shape = Shape::of(subtarget, vector.emitter.module, vector.ty);
    vector.ty.element().is_int()
        && !is_mask(vector.ty)
        && shape.is_in_registers()
        && shape.count <= MOST_REGISTERS
}

fn extract<'e>(vector: Expr<'e>, index: Expr<'e>) -> Expr<'e> {
    let byte = index.to(Type::I32) << (vector.bits() / 8).ilog2();
    let later =
        |found: Expr<'e>, (at, slice): (u32, Expr<'e>)| byte.uge(at * VECTOR_BYTES).select(slice, found);
    let mut slices = (0..).zip(slices(vector));
    let (_, first) = slices.next().expect("a register");
    let around = apply(Hex::V6_extractw, Type::I32, &[slices.fold(first, later), byte]);
    if vector.bits() == 32 { around } else { (around >> ((byte & 3) << 3)).to(vector.ty.element()) }
}

/// A `vmux` of the vector and a splat. `None` where the shared way finds the lane's register first.
fn insert<'e>(vector: Expr<'e>, element: Expr<'e>, index: Expr<'e>) -> Option<Expr<'e>> {
    let (ty, lanes) = (vector.ty, vector.ty.lanes());
    let splat = |scalar: Expr<'e>| scalar.emitter.op(Op::BuildVector, ty, &vec![scalar; lanes as usize]);
    let chosen = match index.constant() {
        Some(_) if ty != register(vector.bits()) => return None,
        Some(0) if vector.bits() == 32 => return Some(apply(Hex::V6_vinsertwr, ty, &[vector, element])),
        Some(lane) => constant(vector, ty.with_element(Type::I1), |each| u64::from(u64::from(each) == lane)),
        None if u64::from(lanes) > 1 << vector.bits() => return None,
        None => constant(vector, ty, u64::from).equals(splat(index.to(ty.element()))),
    };
    Some(chosen.select(splat(element), vector))
}

fn reduce_mask<'e>(subtarget: &Subtarget, logic: Op, mask: Expr<'e>) -> Expr<'e> {
    let set_bytes = if subtarget.has_row(Hex::V6_vprefixqw) {
        let sums = apply(Hex::V6_vprefixqw, register(32), &[mask]);
        mask.emitter.with(|builder| builder.extract_element(sums.value, sums.ty.lanes() - 1))
    } else {
        let ones = apply(Hex::V6_vandqrt, register(8), &[mask, word(mask, BYTE_ONES)]);
        mask.emitter.op(Op::ReduceAdd, Type::I8, &[ones]).to(Type::I32)
    };
    match logic {
        Op::Or => set_bytes.differs(0),
        Op::And => set_bytes.equals(VECTOR_BYTES),
        _ => (set_bytes & (VECTOR_BYTES / mask.ty.lanes())).differs(0),
    }
}

/// Joins each word with those after it, until it stands for `count` of them.
pub fn fold_words(step: Op, words: Expr<'_>, count: u32) -> Expr<'_> {
    (0..count.ilog2()).fold(words, |words, level| words.binary(step, rotate(words, 4 << level)))
}

/// Each word gets the bits of its own lanes at their places, and then those of its neighbours.
pub fn mask_bits(mask: Expr<'_>, number: u32) -> Expr<'_> {
    let (words, in_word) = (register(32), mask.ty.lanes() / 32);
    let weights = match in_word {
        4 => 0x0804_0201,
        2 => 0x0002_0001,
        _ => 1,
    };
    let mut bits = apply(Hex::V6_vandqrt, words, &[mask, word(mask, weights)]);
    if in_word > 1 {
        bits = apply(Hex::V6_vrmpyub, words, &[bits, word(mask, BYTE_ONES)]);
    }
    let placed = bits << constant(mask, words, |index| u64::from(index * in_word % 32));
    let joined = fold_words(Op::Or, placed, 32 / in_word);
    mask.emitter.with(|builder| builder.extract_element(joined.value, number * 32 / in_word))
}
