//! Loads an unaligned value as the two aligned ones around it, where it would else be put together from bytes.
//!
//! The second is read only if the value reaches into it, so no page is touched that the program does not touch.

use xllc_backend::analysis::alias::split_constant_offset;
use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Block, Body, Builder, IntPredicate, Module, Op, Result, Type, Value};

use crate::hvx::{apply, load_around, word};
use crate::instructions::Hex;

/// Loads whose addresses differ by multiples of their size share all but the accesses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    block: Block,
    base: Value,
    bytes: i64,
    phase: i64,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    let describe = |load: Value| {
        let (ty, access) = (body.ty(load), body.access(load));
        let is_wanted = access.align() == 1 && access.is_plain() && (ty == Type::I32 || ty == Type::I64);
        let (base, offset) = is_wanted.then(|| split_constant_offset(body, body.operand(load, 0)))?;
        // The alignment of these is known later.
        let is_placed = body.op(base) == Op::Alloca || body.is_constant(base);
        let bytes = i64::from(ty.bits() / 8);
        (!is_placed).then_some((
            Family { block: body.block_of(load), base, bytes, phase: offset.rem_euclid(bytes) },
            offset,
            load,
        ))
    };
    let mut loads: Vec<_> =
        find_instructions(body, |op| op == Op::Load).into_iter().filter_map(describe).collect();
    loads.sort_unstable();
    for group in loads.chunk_by(|one, other| one.0 == other.0) {
        // A single word is as quick by bytes.
        if group.len() > 1 || group[0].0.bytes == 8 {
            group.iter().for_each(|&(family, offset, load)| {
                rewrite(module, body, load, family.base, group[0].1, offset)
            });
        }
    }
    Ok(())
}

/// The load is `offset` bytes after `base`, and the lowest of its family `first`.
fn rewrite(module: &Module, body: &mut Body, load: Value, base: Value, first: i64, offset: i64) {
    let (ty, old) = (body.ty(load), body.operand(load, 0));
    let bytes = i64::from(ty.bits() / 8);
    let mut builder = Builder::before(module, body, load);
    let emitter = Emitter::new(&mut builder);
    let start = emitter.wrap(base).offset(first);
    let (bits, aligned) = (
        start.to_bits(),
        emitter.op(Op::PtrMask, start.ty, &[start, word(start, -bytes)]).offset(offset - first),
    );
    let low = emitter.load(ty, aligned, Access::aligned(bytes as u64));
    let straddles = (bits & (bytes - 1)).compare(IntPredicate::Ne, 0);
    let high = load_around(ty, aligned.offset(bytes), bytes as u32, 0, straddles);
    let value = match bytes {
        8 => apply(Hex::S2_valignrb, ty, &[high, low, bits]),
        _ => emitter.op(Op::Fshr, ty, &[high, low, bits << 3]),
    }
    .value;
    body.replace(load, value);
    body.remove_if_dead(module, old);
}
