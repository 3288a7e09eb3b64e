//! Turns shifts and masks into `extractu`, `extract` and `insert`.

use xllc_backend::analysis::KnownBits;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Builder, Module, Op, Result, Type, Value, mask};

use crate::legalize::custom;

/// An operation of [`custom`], its registers, and the field's width and offset.
type Field = (u32, smallvec::SmallVec<[Value; 2]>, u32, u32);

pub fn extract(context: &mut FunctionContext) -> Result<()> {
    rewrite(context, |_, body, value| extraction(body, value));
    Ok(())
}

pub fn insert(context: &mut FunctionContext) -> Result<()> {
    rewrite(context, |module, body, value| {
        let [left, right] = body.matches(value, Op::Or)?;
        insertion(module, body, left, right).or_else(|| insertion(module, body, right, left))
    });
    Ok(())
}

fn rewrite(context: &mut FunctionContext, find: impl Fn(&Module, &Body, Value) -> Option<Field>) {
    let (module, body) = (context.module, &mut context.body);
    for &block in context.analyses.order(body).blocks() {
        let mut next = body.first(block);
        while let Some(value) = next {
            next = body.next(value);
            let ty = body.ty(value);
            let Some((id, mut operands, width, offset)) =
                matches!(ty, Type::I32 | Type::I64).then(|| find(module, body, value)).flatten()
            else {
                continue;
            };
            let old: [Value; 2] = body.args(value);
            operands.extend([width, offset].map(|number| body.bits(Type::I32, number.into())));
            let field = Builder::before(module, body, value).custom(custom::op(id), ty, &operands);
            body.replace(value, field);
            old.into_iter().for_each(|operand| body.remove_if_dead(module, operand));
        }
    }
}

fn with_constant(body: &Body, value: Value, op: Op) -> Option<(Value, u64)> {
    let [left, right] = body.matches(value, op)?;
    Some((left, body.as_bits(right)?))
}

/// A shift by a constant within the type, which does not belong to an outer loop.
fn shift(body: &Body, user: Value, value: Value, op: Op) -> Option<(Value, u32)> {
    let (source, amount) = with_constant(body, value, op)?;
    (amount < body.ty(value).bits().into() && body.defining_block(value) == body.defining_block(user))
        .then_some((source, amount as u32))
}

/// The width and offset of a mask with one run of ones.
fn run_of(bits: u64) -> Option<(u32, u32)> {
    let (width, offset) = (bits.count_ones(), bits.trailing_zeros());
    (bits != 0 && bits >> offset == mask(width)).then_some((width, offset))
}

fn extraction(body: &Body, value: Value) -> Option<Field> {
    let (op, size) = (body.op(value), body.ty(value).bits());
    let (inner, number) = matches!(op, Op::And | Op::SExtInReg | Op::LShr | Op::AShr)
        .then(|| with_constant(body, value, op))??;
    let right_shift = || shift(body, value, inner, Op::LShr).or_else(|| shift(body, value, inner, Op::AShr));
    let signedness =
        if matches!(op, Op::SExtInReg | Op::AShr) { custom::EXTRACT_SIGNED } else { custom::EXTRACT };
    let number32 = u32::try_from(number).unwrap_or(u32::MAX);
    let (source, width, offset) = match op {
        Op::And => right_shift()
            .zip(run_of(number).filter(|run| run.1 == 0))
            .map(|((source, offset), (width, _))| (source, width, offset))?,
        Op::SExtInReg => right_shift().map(|(source, offset)| (source, number32, offset))?,
        _ if let Some((source, up)) = shift(body, value, inner, Op::Shl) => {
            (source, size.checked_sub(number32)?, number32.checked_sub(up)?)
        }
        _ if body.defining_block(inner) != body.defining_block(value) => return None,
        Op::AShr => with_constant(body, inner, Op::SExtInReg)
            .and_then(|(source, bits)| Some((source, (bits as u32).checked_sub(number32)?, number32)))?,
        _ => with_constant(body, inner, Op::And).and_then(|(source, bits)| {
            Some((source, run_of(bits.checked_shr(number32)?).filter(|run| run.1 == 0)?.0, number32))
        })?,
    };
    (width > 0 && width < size && offset < size && width + offset <= size)
        .then(|| (signedness, smallvec::smallvec![source], width, offset))
}

/// `kept | placed`, where `kept` masks a field out of a value and `placed` has bits in that field only.
fn insertion(module: &Module, body: &Body, kept: Value, placed: Value) -> Option<Field> {
    let size = body.ty(kept).bits();
    let (into, outside) = with_constant(body, kept, Op::And).filter(|_| body.use_count(kept) == 1)?;
    let hole = !outside & mask(size);
    let (width, offset) = run_of(hole).filter(|&(width, _)| width < size)?;
    if body.is_constant(placed) || !KnownBits::of(module, body, placed).zeros & outside != 0 {
        return None;
    }
    let unmasked = |value: Value, needed: u64| {
        with_constant(body, value, Op::And)
            .filter(|&(_, bits)| bits & needed == needed)
            .map_or(value, |(inner, _)| inner)
    };
    let field = match offset {
        0 => unmasked(placed, hole),
        _ => unmasked(
            with_constant(body, unmasked(placed, hole), Op::Shl)
                .filter(|&(_, amount)| amount == offset.into())?
                .0,
            mask(width),
        ),
    };
    Some((custom::INSERT, smallvec::smallvec![into, field], width, offset))
}
