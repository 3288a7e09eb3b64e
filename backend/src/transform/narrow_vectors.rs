//! Does arithmetic on extended vectors before the extension, where that takes a fraction of the registers.
//!
//! C promotes narrow integers, and the vectoriser keeps that where a saturating or an absolute difference hides behind it.

use xllc_ir::{Body, Builder, Op, Result, Type, Value, mask};

use super::find_instructions;
use crate::expr::{Emitter, Expr};
use crate::pipeline::{FunctionContext, Pass};

/// For a target to add before `legalize`.
pub const NARROW_VECTORS: Pass = Pass::optional("narrow-vectors", run);

fn run(function: &mut FunctionContext) -> Result<()> {
    use Op::*;
    let (module, body) = (function.module, &mut function.body);
    let is_wanted = |op: Op| matches!(op, SMax | Abs | USubSat | Trunc | ZExt | SExt);
    for value in find_instructions(body, is_wanted).into_iter().rev() {
        if !body.ty(value).is_vector() || !body.is_placed(value) {
            continue;
        }
        let source = body.operand(value, 0);
        let mut builder = Builder::before(module, body, value);
        if let Some(simpler) = rewrite(&Emitter::new(&mut builder), value).map(|each| each.value) {
            body.replace(value, simpler);
            body.remove_if_dead(module, source);
        }
    }
    Ok(())
}

fn rewrite<'e>(emitter: &'e Emitter<'e>, value: Value) -> Option<Expr<'e>> {
    let (ty, source) = (emitter.wrap(value).ty, emitter.operand(value, 0));
    let op = emitter.builder().op(value);
    let floored = |one: Expr<'e>, other: Expr<'e>| one.binary(Op::USubSat, other);
    match op {
        Op::SMax if emitter.operand(value, 1).constant() == Some(0) => {
            let [left, right] = narrow_difference(source)?;
            Some(floored(left, right).to(ty))
        }
        Op::Abs => {
            let [left, right] = narrow_difference(source)?;
            Some((floored(left, right) | floored(right, left)).to(ty))
        }
        Op::USubSat => {
            let (left, right) = (unextended(source)?, emitter.operand(value, 1));
            Some(floored(left, clamped_elsewhere(right, left.ty, value)?).to(ty))
        }
        Op::Trunc => Some(unextended(source)?.to(ty)),
        Op::ZExt | Op::SExt => field_of_wider_lanes(source, ty, op == Op::SExt),
        _ => None,
    }
}

fn unextended(wide: Expr<'_>) -> Option<Expr<'_>> {
    let [narrow] = wide.emitter.builder().matches(wide.value, Op::ZExt)?;
    Some(wide.emitter.wrap(narrow)).filter(|narrow| matches!(narrow.bits(), 8 | 16))
}

/// The operands of a subtraction that nothing else needs, as they were before their extension.
fn narrow_difference(difference: Expr<'_>) -> Option<[Expr<'_>; 2]> {
    let (emitter, value) = (difference.emitter, difference.value);
    let is_own = emitter.builder().use_count(value) == 1;
    let [left, right] = emitter.builder().matches(value, Op::Sub).filter(|_| is_own)?;
    let pair = [unextended(emitter.wrap(left))?, unextended(emitter.wrap(right))?];
    (pair[0].ty == pair[1].ty).then_some(pair)
}

/// The lanes of `wide`, or the greatest of `ty` where they are more, if that takes no work in the block of `user`.
fn clamped_elsewhere(wide: Expr<'_>, ty: Type, user: Value) -> Option<Expr<'_>> {
    let (emitter, greatest) = (wide.emitter, mask(ty.bits()));
    if let Some(constant) = wide.constant() {
        return Some(emitter.int(ty, constant.min(greatest) as i64));
    } else if let Some(narrow) = unextended(wide).filter(|narrow| narrow.ty == ty) {
        return Some(narrow);
    }
    let is_elsewhere = |body: &Body| {
        body.op(wide.value) == Op::ShuffleVector
            && body.defining_block(wide.value) != body.defining_block(user)
    };
    if !is_elsewhere(&emitter.builder()) {
        return None;
    }
    let there = emitter.builder().after_definition(wide.value);
    let here = std::mem::replace(&mut emitter.builder().cursor, there);
    let narrow = wide.binary(Op::UMin, greatest as i64).to(ty);
    emitter.builder().cursor = here;
    Some(narrow)
}

/// The extension of every second or fourth lane of a vector is a field of lanes that are as much wider.
fn field_of_wider_lanes(picked: Expr<'_>, ty: Type, is_signed: bool) -> Option<Expr<'_>> {
    let emitter = picked.emitter;
    let [whole, _] = emitter.builder().matches(picked.value, Op::ShuffleVector)?;
    let (whole, picks) = (emitter.wrap(whole), emitter.builder().shuffle_mask(picked.value));
    let (bits, stride, first) = (picked.bits(), ty.bits() / picked.bits(), picks[0]?);
    let is_strided = (0..).zip(&picks).all(|(lane, &pick)| pick == Some(first + lane * stride));
    let fills = whole.ty.lanes() * bits == ty.lanes() * ty.bits()
        && matches!((bits, ty.bits()), (8, 16 | 32) | (16, 32));
    if !is_strided || !fills || first >= stride {
        return None;
    }
    let (lanes, below, spare) = (whole.bits_as(ty), first * bits, ty.bits() - bits);
    Some(match is_signed {
        true => (lanes << (spare - below)).ashr(spare),
        false if below == spare => lanes >> below,
        false => (lanes >> below) & mask(bits) as i64,
    })
}
