//! Hoists loop-invariant arithmetic. The optimiser has done this for the source's own instructions; what is
//! left comes from lowering addresses and from legalisation.

use cranelift_entity::EntityRef;
use xllc_ir::{Body, Builder, Cursor, Op, Result, Value};

use super::graph::add_preheaders;
use crate::analysis::{Loop, Loops};
use crate::pipeline::FunctionContext;
use crate::tti::RegisterKind;

/// A loop of more blocks than this probably has no registers to spare.
const LARGE_LOOP: usize = 24;
/// How many loops an instruction may leave, which keeps the pass linear in a deep nest.
const MAX_LEVELS: usize = 8;

fn is_invariant(body: &Body, loops: &Loops, each: Loop, value: Value) -> bool {
    body.defining_block(value).is_none_or(|block| !loops.contains(each, block))
}

pub fn run(function: &mut FunctionContext) -> Result<()> {
    if !add_preheaders(&mut function.body, &function.analyses) {
        return Ok(());
    }
    let (module, loops) = (function.module, function.analyses.loops(&function.body));
    let (frequencies, body) = (function.analyses.frequencies(module, &function.body), &mut function.body);
    let (registers, sinks_compares) =
        (function.tti.register_count(RegisterKind::Scalar), function.tti.sinks_compares());
    let preheaders: Vec<_> = loops.all().map(|each| loops.preheader(body, each)).collect();
    // How many more values may stay in registers across each loop.
    let mut room: Vec<u32> = loops
        .all()
        .map(|each| registers / if loops.blocks(each).len() > LARGE_LOOP { 8 } else { 2 })
        .collect();
    let replaces_operand = |body: &Body, value: Value, block| {
        body.operands(value).any(|each| body.defining_block(each) == Some(block) && body.use_count(each) == 1)
    };
    for &block in loops.order().blocks() {
        let Some(innermost) = loops.of(block) else { continue };
        let mut next = body.first(block);
        while let Some(mut value) = next {
            next = body.next(value);
            let op = body.op(value);
            let is_tied = matches!(op, Op::Part | Op::Pack | Op::Call | Op::Custom | Op::BuildVector)
                && (op != Op::Call || !function.lowering.is_legal(body.ty(value)));
            if is_tied
                || !body.effects(module, value).is_empty()
                || sinks_compares && matches!(op, Op::ICmp | Op::FCmp)
            {
                continue;
            }
            if op == Op::PtrAdd {
                value =
                    gather_invariants(&mut Builder::before(module, body, value), &loops, innermost, value);
            }
            let mut best = None;
            for each in std::iter::successors(Some(innermost), |&each| loops.parent(each)).take(MAX_LEVELS) {
                if !body
                    .operands(value)
                    .all(|operand| body.op(operand) != Op::Pack && is_invariant(body, &loops, each, operand))
                {
                    break;
                }
                let Some(preheader) = preheaders[each.index()] else { break };
                // A value that takes the place of its operand needs no further register.
                let cost = u32::from(!replaces_operand(body, value, preheader));
                if room[each.index()] < cost {
                    break;
                }
                if 1.5 * frequencies.of(preheader) < frequencies.of(best.map_or(block, |(_, place, _)| place))
                {
                    best = Some((each, preheader, cost));
                }
            }
            if let Some((each, preheader, cost)) = best {
                room[each.index()] -= cost;
                body.move_to(value, Cursor::Before(body.terminator(preheader)));
            }
        }
    }
    Ok(())
}

/// Turns `(base + varying) + invariant` into `(base + invariant) + varying`, or adds two invariant offsets first,
/// and gives the invariant sum. Gives any other address back.
fn gather_invariants(builder: &mut Builder, loops: &Loops, each: Loop, address: Value) -> Value {
    let [inner, last] = builder.args(address);
    let is_fixed = |builder: &Builder, value: Value| is_invariant(builder, loops, each, value);
    match builder.matches(inner, Op::PtrAdd) {
        Some([base, varying])
            if builder.use_count(inner) == 1
                && !builder.is_constant(last)
                && is_fixed(builder, base)
                && is_fixed(builder, last)
                && !is_fixed(builder, varying) =>
        {
            let fixed = builder.ptr_add(base, last);
            builder.rewrite(address, Op::PtrAdd, &[fixed, varying]);
            builder.remove(inner);
            fixed
        }
        Some([varying, first])
            if builder.use_count(inner) == 1
                && [first, last]
                    .iter()
                    .all(|&part| !builder.is_constant(part) && is_fixed(builder, part))
                && builder.ty(first) == builder.ty(last)
                && !is_fixed(builder, varying) =>
        {
            let fixed = builder.binary(Op::Add, first, last);
            builder.rewrite(address, Op::PtrAdd, &[varying, fixed]);
            builder.remove(inner);
            fixed
        }
        _ => address,
    }
}
