//! Moves a shift, mask or extension of a loop's phi back across the back edge, where it merges with what
//! makes the next value, and so leaves the loop's critical path.

use xllc_backend::analysis::KnownBits;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Builder, Module, Op, Result, Type, Value, mask};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    let loops = context.analyses.loops(body);
    for each in loops.all().filter(|&each| loops.is_innermost(each)) {
        let header = loops.header(each);
        let Some(back) = loops
            .latch(body, each)
            .and_then(|latch| body.predecessors(header).position(|from| from == latch))
        else {
            continue;
        };
        let is_shuffle = |&value: &Value| {
            let [phi, constant] =
                matches!(body.op(value), Op::Shl | Op::LShr | Op::AShr | Op::And | Op::SExtInReg)
                    .then(|| body.args(value))?;
            let is_own_phi =
                body.op(phi) == Op::Phi && body.block_of(phi) == header && body.use_count(phi) == 1;
            (is_own_phi && body.ty(value) == Type::I32 && body.as_bits(constant).is_some()).then_some(value)
        };
        let shuffles: Vec<Value> = loops
            .blocks(each)
            .iter()
            .flat_map(|&block| body.instructions(block))
            .filter_map(|value| is_shuffle(&value))
            .collect();
        shuffles.into_iter().for_each(|shuffle| _ = move_back(module, body, shuffle, back));
    }
    Ok(())
}

fn move_back(module: &Module, body: &mut Body, shuffle: Value, back: usize) -> Option<()> {
    let ([phi, constant], op) = (body.args(shuffle), body.op(shuffle));
    let (header, next, number) = (body.block_of(phi), body.operand(phi, back), body.as_bits(constant)?);
    let known = KnownBits::of(module, body, next);
    let inner = body.matches(next, op).and_then(|[source, inner]| Some((source, body.as_bits(inner)?)));
    // What the shuffle of the next value comes to: that value itself, or one operation on its source.
    let merged = match (op, inner) {
        _ if next == shuffle
            || body.predecessors(header).any(|from| body.op(body.terminator(from)).is_call()) =>
        {
            return None;
        }
        (Op::And, _) if (number | known.zeros) & mask(32) == mask(32) => None,
        (Op::SExtInReg, _) if known.is_sign_extended(32, number as u32) => None,
        (Op::And, Some((source, bits))) => Some((source, bits & number)),
        (Op::SExtInReg, Some((source, bits))) => Some((source, bits.min(number))),
        (_, Some((source, amount))) if amount + number < 32 => Some((source, amount + number)),
        _ => return None,
    };
    for index in 0..body.operand_count(phi) {
        let (source, number) =
            if index == back { merged.unwrap_or((next, number)) } else { (body.operand(phi, index), number) };
        let end = body.terminator(body.incoming(header)[index].block);
        let shuffled = if index == back && merged.is_none() {
            next
        } else {
            Builder::before(module, body, end).binary_int(op, source, number as i64)
        };
        body.set_operand(phi, index, shuffled);
    }
    // Its value is now the shuffle's.
    body.alter(phi, 0);
    body.replace(shuffle, phi);
    body.remove_if_dead(module, next);
    Some(())
}
