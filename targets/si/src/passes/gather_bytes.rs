//! `si-gather-bytes`: the legaliser cuts short lanes out of words and joins them again with shifts and masks. Where the result
//! is a word that exists already, this drops all that, and elsewhere it makes one `v_perm_b32` of it.

use cranelift_entity::EntityRef;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::cse::remove_dead_code;
use xllc_ir::{Body, Builder, Op, Result, Type, Value};

use super::pack::ShortLanes;
use crate::instructions::I;
use crate::operations::{Operation, Special};
use crate::plan::Plan;
use crate::subtarget::Subtarget;

/// The selector of `v_perm_b32` for a byte of zeros.
const ZERO_BYTE: u32 = 12;

/// Where each byte of a word comes from; `None` for zero.
type Bytes = [Option<(Value, u8)>; 4];

fn own_bytes(value: Value) -> Bytes {
    [0, 1, 2, 3].map(|index| Some((value, index)))
}

/// The first two words that give a byte, if there is no third.
fn sources(bytes: &Bytes) -> Option<[Value; 2]> {
    let mut values = bytes.iter().flatten().map(|each| each.0);
    let low = values.next()?;
    let high = values.find(|&each| each != low).unwrap_or(low);
    values.all(|each| each == low || each == high).then_some([low, high])
}

fn follow(body: &Body, value: Value, known: &[Option<Bytes>]) -> Option<Bytes> {
    let of = |index: usize| {
        let operand = body.operand(value, index);
        known[operand.index()].unwrap_or(own_bytes(operand))
    };
    let constant = || body.as_bits(body.operand(value, 1));
    let count = || constant().filter(|by| by % 8 == 0 && *by < 32).map(|by| by as usize / 8);
    match body.op(value) {
        Op::Shl => count().map(|by| std::array::from_fn(|at| of(0)[at.checked_sub(by)?])),
        Op::LShr => count().map(|by| std::array::from_fn(|at| *of(0).get(at + by)?)),
        Op::And => {
            let mask = (constant()? as u32).to_le_bytes();
            mask.iter()
                .all(|byte| matches!(byte, 0 | 255))
                .then(|| std::array::from_fn(|at| of(0)[at].filter(|_| mask[at] != 0)))
        }
        Op::Fshl | Op::Fshr => {
            let by =
                body.as_bits(body.operand(value, 2)).filter(|by| matches!(by, 8 | 16 | 24))? as usize / 8;
            let start = if body.op(value) == Op::Fshr { by } else { 4 - by };
            Some(std::array::from_fn(|at| of(1 - (start + at) / 4)[(start + at) % 4]))
        }
        Op::Or => {
            let (one, other) = (of(0), of(1));
            (0..4)
                .all(|at| one[at].is_none() || other[at].is_none())
                .then(|| std::array::from_fn(|at| one[at].or(other[at])))
        }
        Op::Load if !body.access(value).signed => {
            let count = usize::from(body.access(value).narrow_bytes);
            (count > 0).then(|| std::array::from_fn(|at| (at < count).then_some((value, at as u8))))
        }
        _ => None,
    }
}

/// How many shifts, masks and joins serve only this value.
fn own_work(body: &Body, value: Value, known: &[Option<Bytes>], depth: u32) -> u32 {
    let is_own = |each: &Value| {
        depth > 0
            && body.use_count(*each) == 1
            && body.op(*each) != Op::Load
            && known.get(each.index()).is_some_and(Option::is_some)
    };
    1 + body.operands(value).filter(is_own).map(|each| own_work(body, each, known, depth - 1)).sum::<u32>()
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let Some(ShortLanes) = context.products.take_if_made() else { return Ok(()) };
    let (chip, module, body) = (&context.shared.plan::<Plan>().chip, context.module, &mut context.body);
    let (mut known, mut joins) = (vec![None; body.value_count()], Vec::new());
    for &block in context.analyses.order(body).blocks() {
        for value in body.instructions(block).filter(|&value| body.ty(value) == Type::I32) {
            let Some(bytes) = follow(body, value, &known) else { continue };
            // With a third source, the word is one itself.
            let own = || std::array::from_fn(|at| bytes[at].map(|_| (value, at as u8)));
            known[value.index()] = Some(if sources(&bytes).is_some() { bytes } else { own() });
            if matches!(body.op(value), Op::Or | Op::Fshl | Op::Fshr) {
                joins.push((value, bytes));
            }
        }
    }
    for &(value, mut bytes) in joins.iter().rev() {
        if !body.is_placed(value) || body.use_count(value) == 0 {
            continue;
        }
        if sources(&bytes).is_none() && body.op(value) == Op::Or {
            take_joins_whole(body, value, &known, &mut bytes);
        }
        let Some([low, high]) = sources(&bytes) else { continue };
        let (operands, work) = (
            body.operands(value).collect::<smallvec::SmallVec<[Value; 3]>>(),
            own_work(body, value, &known, 2),
        );
        let mut builder = Builder::before(module, body, value);
        let selector = |(at, byte): (u32, &Option<(Value, u8)>)| {
            byte.map_or(ZERO_BYTE, |(source, index)| u32::from(index) + 4 * u32::from(source != low))
                << (8 * at)
        };
        let selector: u32 = (0..).zip(&bytes).map(selector).sum();
        let result = match converted_pair(chip, &builder, [low, high]).filter(|_| selector == 0x0504_0100) {
            _ if bytes == own_bytes(low) => low,
            Some((id, floats)) => builder.custom(Operation::Row(id).op(), Type::I32, &floats),
            None if work > 2 => {
                let selector = builder.int(Type::I32, selector.into());
                builder.custom(Special::PermuteBytes.op(), Type::I32, &[high, low, selector])
            }
            None => continue,
        };
        body.replace(value, result);
        operands.into_iter().for_each(|each| body.remove_if_dead(module, each));
    }
    remove_dead_code(module, body);
    Ok(())
}

/// Takes those operands of an `or` that have two sources themselves as they are.
fn take_joins_whole(body: &Body, value: Value, known: &[Option<Bytes>], bytes: &mut Bytes) {
    for operand in body.operands(value) {
        let Some(own) = known
            .get(operand.index())
            .copied()
            .flatten()
            .filter(|own| sources(own).is_some_and(|[low, high]| low != high))
        else {
            continue;
        };
        (0..4).filter(|&at| own[at].is_some()).for_each(|at| bytes[at] = Some((operand, at as u8)));
    }
}

/// The instruction that narrows two floats at once, and those.
fn converted_pair(chip: &Subtarget, body: &Body, halves: [Value; 2]) -> Option<(I, [Value; 2])> {
    let conversion = |value: Value| match Operation::of(body, value)? {
        Operation::Row(I::v_cvt_f16_f32) => Some(I::v_cvt_pk_f16_f32),
        Operation::Row(id @ I::v_cvt_pk_bf16_f32) => Some(id),
        _ => None,
    };
    // A conversion's result is its one part.
    let [low, high] = halves.map(|each| body.matches(each, Op::Part).map_or(each, |[whole, _]| whole));
    let id = conversion(low).filter(|&id| id.is_on(chip) && conversion(high) == Some(id))?;
    Some((id, [low, high].map(|each| body.operand(each, 0))))
}
