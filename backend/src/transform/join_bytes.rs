//! `join-bytes`: a number that is put together from neighbouring bytes, in either order, becomes one load.

use smallvec::SmallVec;
use xllc_ir::{Access, Body, Builder, Module, Op, Result, Type, Value};

use super::find_instructions;
use crate::analysis::alias::split_constant_offset;
use crate::expr::Emitter;
use crate::lowering::Action;
use crate::pipeline::{FunctionContext, Pass};

/// For [`Point::BeforeLegalize`](crate::pipeline::Point::BeforeLegalize), on a target that reads unaligned words.
pub const JOIN_BYTES: Pass = Pass::optional("join-bytes", run);

/// How far before the number's last `or` its bytes may be loaded.
const WINDOW: usize = 64;

#[derive(Clone, Copy)]
struct Byte {
    load: Value,
    base: Value,
    offset: i64,
    shift: u64,
}

type Bytes = SmallVec<[Byte; 8]>;

/// The terms of a tree of `or`s, by rising shift, if all are bytes from memory that nothing else uses.
fn bytes_of(body: &Body, root: Value) -> Option<Bytes> {
    let sole = |value: Value, op: Op| (body.op(value) == op && body.use_count(value) == 1).then_some(value);
    let (mut terms, mut bytes) = (SmallVec::<[Value; 8]>::from_slice(&body.args::<2>(root)), Bytes::new());
    while let Some(term) = terms.pop() {
        if bytes.len() + terms.len() >= 8 {
            return None;
        } else if sole(term, Op::Or).is_some() {
            terms.extend(body.args::<2>(term));
            continue;
        }
        let (extended, shift) = match sole(term, Op::Shl) {
            Some(_) => (body.operand(term, 0), body.as_bits(body.operand(term, 1))?),
            None => (term, 0),
        };
        let load = sole(body.operand(sole(extended, Op::ZExt)?, 0), Op::Load)?;
        let (base, offset) = split_constant_offset(body, body.operand(load, 0));
        bytes.push((body.ty(load) == Type::I8 && body.access(load).is_plain()).then_some(Byte {
            load,
            base,
            offset,
            shift,
        })?);
    }
    bytes.sort_by_key(|byte| byte.shift);
    Some(bytes)
}

/// The last of the loads, if nothing observable comes between them.
fn last_load(module: &Module, body: &Body, root: Value, bytes: &[Byte]) -> Option<Byte> {
    let as_byte = |value: Value| bytes.iter().find(|byte| byte.load == value);
    let earlier = std::iter::successors(Some(root), |&each| body.previous(each)).take(WINDOW);
    let unbroken = earlier
        .skip_while(|&each| as_byte(each).is_none())
        .take_while(|&each| !body.effects(module, each).is_observable());
    let mut found = unbroken.filter_map(as_byte);
    found.next().copied().filter(|_| found.nth(bytes.len() - 2).is_some())
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, lowering, body) = (context.module, context.lowering, &mut context.body);
    // The newest comes first, so a whole tree is seen before its parts.
    for root in find_instructions(body, |op| op == Op::Or) {
        let is_number = body.is_placed(root) && body.ty(root).is_int();
        let Some(bytes) =
            is_number.then(|| bytes_of(body, root)).flatten().filter(|all| all.len().is_power_of_two())
        else {
            continue;
        };
        let (low, size, ty) = (bytes[0], bytes.len() as u64, body.ty(root));
        let steps_by = |step: i64| {
            (0..).zip(&bytes).all(|(index, byte)| {
                (byte.base, byte.offset.wrapping_sub(low.offset), byte.shift - low.shift)
                    == (low.base, step * index, 8 * index as u64)
            })
        };
        let word = lowering.widest_integer();
        let is_swapped = steps_by(-1) && lowering.action(Op::Bswap, word, word) == Action::Legal;
        let first = if is_swapped { bytes[bytes.len() - 1] } else { low };
        let access = Access::aligned(body.access(first.load).align());
        let fits = low.shift.saturating_add(8 * size) <= ty.bits().into()
            && lowering.allows_access(
                body.ty(low.base).address_space(),
                size.min((word.bits() / 8).into()),
                access.align(),
            );
        let Some(last) =
            (fits && (is_swapped || steps_by(1))).then(|| last_load(module, body, root, &bytes)).flatten()
        else {
            continue;
        };

        let terms = body.args::<2>(root);
        let mut builder = Builder::before(module, body, last.load);
        let emitter = Emitter::new(&mut builder);
        let whole =
            emitter.load(Type::int(8 * size as u32), emitter.wrap(low.base).offset(first.offset), access);
        let number =
            (if is_swapped { whole.unary(Op::Bswap) } else { whole }.to(ty) << low.shift as u32).value;
        body.replace(root, number);
        terms.into_iter().for_each(|each| body.remove_if_dead(module, each));
    }
    Ok(())
}
