//! The IR passes that every target runs before selection, and the points at which a target adds its own.

use xllc_backend::pipeline::{FunctionContext, Pass, Pipeline, Point};
use xllc_backend::transform::graph::remove_unreachable_blocks;
use xllc_backend::transform::{combine, cse, defer, licm, loop_reduce, simplify_graph, sink, split_branches};
use xllc_ir::Result;

use crate::{atomics, intrinsics, legalize, prepare, switch};

enum Row {
    Shared(Pass),
    Target(Point),
}

const ROWS: &[Row] = &[
    Row::Shared(xllc_backend::verdicts::CHECK_REQUESTS),
    Row::Shared(xllc_backend::debug::BIND_VARIABLES),
    Row::Target(Point::Start),
    Row::Shared(Pass::required("prepare", prepare::run)),
    Row::Shared(crate::select::SINGLE_INDIRECT_BRANCH),
    Row::Shared(crate::stack_protector::STACK_PROTECTOR),
    Row::Target(Point::Prepared),
    Row::Shared(Pass::required("expand-intrinsics", intrinsics::run)),
    Row::Shared(xllc_backend::transform::address_spaces::INFER_ADDRESS_SPACES),
    Row::Shared(Pass::required("expand-atomics", atomics::run)),
    Row::Shared(xllc_backend::transform::type_promotion::TYPE_PROMOTION),
    Row::Shared(Pass::required("lower-switch", switch::run)),
    Row::Target(Point::BeforeLegalize),
    Row::Shared(xllc_backend::transform::merge_accesses::MERGE_ACCESSES),
    Row::Shared(Pass::required("legalize", run_legalizer)),
    Row::Shared(Pass::optional("combine", combine::run)),
    Row::Shared(Pass::optional("simplify-cfg", simplify_graph::run)),
    Row::Shared(Pass::optional("cse", cse::run)),
    Row::Target(Point::Legalized),
    Row::Shared(Pass::optional("loop-reduce", reduce_loops)),
    Row::Shared(Pass::optional("licm", licm::run)),
    Row::Shared(Pass::optional("split-branches", split_branches::run)),
    Row::Shared(Pass::optional("sink", sink::run)),
    Row::Shared(Pass::optional("defer", defer::run)),
    Row::Shared(xllc_backend::verdicts::FORBIDDEN_CALLS),
    Row::Target(Point::BeforeSelect),
];

/// Adds everything from [`Point::Start`] to [`Point::BeforeSelect`].
pub fn add_ir_passes(pipeline: &mut Pipeline) {
    for row in ROWS {
        match *row {
            Row::Shared(pass) => pipeline.add(pass),
            Row::Target(point) => pipeline.add_target_passes(point),
        }
    }
}

/// The shared passes alone, in order; a name may come twice.
pub fn shared_ir_passes() -> impl Iterator<Item = Pass> {
    ROWS.iter().filter_map(|row| if let Row::Shared(pass) = row { Some(*pass) } else { None })
}

fn run_legalizer(function: &mut FunctionContext) -> Result<()> {
    remove_unreachable_blocks(&mut function.body, &function.analyses);
    function.invariant = Some(|function| legalize::check(function.module, &function.body, function.lowering));
    legalize::legalize(function)
}

fn reduce_loops(function: &mut FunctionContext) -> Result<()> {
    let value_count = function.body.value_count();
    if loop_reduce::run(function)? {
        legalize::legalize_since(function, value_count)?;
        cse::remove_dead_code(function.module, &mut function.body);
    }
    Ok(())
}
