//! Answers `__nvvm_reflect`, and deletes the code that the answer rules out, which the GPU may be unable to run.

use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::graph::remove_unreachable_blocks;
use xllc_backend::transform::{find_instructions, fold};
use xllc_ir::metadata::Operand;
use xllc_ir::{Block, Body, ConstantKind, Module, Op, Result, Value};

use crate::plan::ModulePlan;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, plan) = (function.module, function.shared.plan::<ModulePlan>());
    if plan.reflectors.is_empty() {
        return Ok(());
    }
    let body = &mut function.body;
    let mut calls = find_instructions(body, |op| op == Op::Call);
    calls.retain(|&call| body.callee(call).is_some_and(|id| plan.reflectors.contains(&id)));
    for &call in &calls {
        let argument = body.arguments(call).next().filter(|_| body.ty(call).is_int());
        let Some((argument, question)) =
            argument.and_then(|each| Some((each, question(module, body, each)?)))
        else {
            return Err(body.error(call, "`__nvvm_reflect` takes a constant string, and gives an integer"));
        };
        let flag = |name: &str| module.metadata.module_flag(name).and_then(Operand::as_int).unwrap_or(0);
        let answer = match question {
            b"__CUDA_ARCH" => 10 * u64::from(plan.subtarget.gpu.number),
            b"__CUDA_FTZ" => flag("nvvm-reflect-ftz"),
            b"__CUDA_PREC_SQRT" => flag("nvvm-reflect-prec-sqrt"),
            _ => 0,
        };
        let answer = body.bits(body.ty(call), answer);
        body.replace(call, answer);
        body.remove_if_dead(module, argument);
    }
    let mut changed = !calls.is_empty();
    while changed {
        let order = function.analyses.order(&function.body);
        changed = propagate(&mut function.body, order.blocks());
        remove_unreachable_blocks(&mut function.body, &function.analyses);
    }
    Ok(())
}

fn question<'m>(module: &'m Module, body: &Body, mut pointer: Value) -> Option<&'m [u8]> {
    for _ in 0..2 {
        pointer = body.matches(pointer, Op::AddrSpaceCast).map_or(pointer, |[source]| source);
    }
    let (id, offset) = body.as_global(pointer)?;
    let ConstantKind::Bytes(text) = &module.globals[id].as_variable()?.initializer.as_ref()?.kind else {
        return None;
    };
    text.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next()
}

/// Folds constants in one walk, and drops the edges that they rule out. Gives whether another walk may do more.
fn propagate(body: &mut Body, order: &[Block]) -> bool {
    let version = body.graph_version();
    for &block in order {
        if block != body.entry() && body.incoming(block).is_empty() {
            body.remove_terminator(block);
            continue;
        }
        let mut next = body.first(block);
        while let Some(instruction) = next {
            next = body.next(instruction);
            if let Some(value) = folded(body, instruction).filter(|&value| value != instruction) {
                body.replace(instruction, value);
            }
        }
        let last = body.terminator(block);
        let taken = match (body.op(last), body.operands(last).next().and_then(|first| body.as_bits(first))) {
            (Op::Branch, Some(truth)) => usize::from(truth == 0),
            (Op::Switch, Some(_)) => body
                .operands(last)
                .skip(1)
                .position(|case| case == body.operand(last, 0))
                .map_or(0, |at| at + 1),
            _ => continue,
        };
        (0..body.outgoing(block).len())
            .rev()
            .filter(|&index| index != taken)
            .for_each(|index| body.remove_edge(block, index));
        body.rewrite(last, Op::Jump, &[]);
    }
    body.graph_version() != version
}

fn folded(body: &mut Body, value: Value) -> Option<Value> {
    let (op, first) = (body.op(value), body.operands(value).next()?);
    match op {
        Op::Phi => body.operands(value).all(|each| each == first).then_some(first),
        Op::ICmp => fold::compare(body, body.int_predicate(value), first, body.operand(value, 1)),
        Op::Select => fold::select(body, first, body.operand(value, 1), body.operand(value, 2)),
        Op::ZExt | Op::SExt | Op::Trunc => fold::cast(body, op, first, body.ty(value)),
        _ if op.is_binary() => {
            let second = body.operand(value, 1);
            let [left, right] = if op.is_commutative() && body.is_constant(first) {
                [second, first]
            } else {
                [first, second]
            };
            fold::binary(body, op, left, right)
        }
        _ => None,
    }
}
