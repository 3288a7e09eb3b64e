//! A branch on the `and` or `or` of two compares becomes two branches, where those are cheap.

use xllc_ir::{Builder, Cursor, Op, Result};

use super::find_instructions;
use super::graph::{edge_values, push_edge_values};
use crate::pipeline::FunctionContext;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    if !function.tti.are_branches_cheap() {
        return Ok(());
    }
    let body = &mut function.body;
    let mut work = find_instructions(body, |op| op == Op::Branch);
    while let Some(branch) = work.pop() {
        let (block, [joined]) = (body.block_of(branch), body.args(branch));
        let is_local = |value| body.use_count(value) == 1 && body.defining_block(value) == Some(block);
        let is_condition =
            |value| matches!(body.op(value), Op::ICmp | Op::FCmp | Op::And | Op::Or) && is_local(value);
        if !matches!(body.op(joined), Op::And | Op::Or)
            || !is_local(joined)
            || !body.operands(joined).all(is_condition)
        {
            continue;
        }
        // The successor that the first condition alone can decide for.
        let ([first, second], decided) = (body.args(joined), usize::from(body.op(joined) == Op::And));
        let (shortcut, values) = (body.successor(block, decided), edge_values(body, block, decided));
        body.set_operand(branch, 0, second);
        body.remove(joined);
        let rest = body.split_block(branch);
        let mut moving = vec![(second, branch)];
        while let Some((condition, user)) = moving.pop() {
            body.move_to(condition, Cursor::Before(user));
            let is_part = |&each: &_| {
                body.use_count(each) == 1
                    && body.defining_block(each) == Some(block)
                    && matches!(body.op(each), Op::ICmp | Op::FCmp | Op::And | Op::Or)
            };
            moving.extend(body.operands(condition).filter(is_part).map(|each| (each, condition)));
        }
        let origin = body.origin(branch);
        let mut builder = Builder::new(function.module, body, Cursor::End(block));
        builder.origin = origin;
        let early = if decided == 0 {
            builder.branch(first, shortcut, rest)
        } else {
            builder.branch(first, rest, shortcut)
        };
        push_edge_values(body, shortcut, &values);
        work.extend([branch, early]);
    }
    Ok(())
}
