//! `offload`: runs nests on a GPU, and falls back to the original loop whenever that fails.

use xllc_ir::{Block, Body, Diagnostic, GlobalId, Module, Op, Result, Type};

use super::{Policy, Rewriter, choose, has_countable_trips, name_clash};
use crate::analysis::nest::{Nest, Refusal};
use crate::analysis::{Dominators, Loops};
use crate::expr::Expr;
use crate::loopgen::{
    DEFAULT_FLOAT_MODE, Evaluator, Kernel, MOST_DIMENSIONS, Runtime, Transfer, float_mode, kernel_refusal,
};
use crate::lowering::Action;
use crate::pipeline::{OutliningContext, OutliningPass, Product};

pub const OFFLOAD: OutliningPass = OutliningPass { name: "offload", run };

/// In instructions. Allocating, copying and launching take some hundreds of microseconds, however small the nest.
const LEAST_WORK: i64 = 20_000_000;
/// The host spends a few instructions on every byte that goes to the device, so the nest must spend many more.
const WORK_PER_BYTE: i64 = 16;

/// What the pass keeps from one function of a module to the next.
#[derive(Default)]
struct Launcher {
    /// The library functions that it calls.
    needs: Vec<Box<[u8]>>,
    linked: Option<GlobalId>,
}

impl Product for Launcher {
    const MAKER: &'static str = "offload";
}

fn run(context: &mut OutliningContext) -> Result<()> {
    let no_gpu = || Diagnostic::new("this build has no GPU target to offload to");
    let (gpu, lowering) = (context.gpu.ok_or_else(no_gpu)?, context.lowering);
    let mut launcher: Launcher = context.kept.take_if_made().unwrap_or_default();
    if launcher.needs.is_empty() {
        launcher.needs = Runtime::new(gpu.device.launcher).needs().map(Box::from).collect();
    }
    let dominators = Dominators::new(context.body);
    let loops = Loops::new(context.body, &dominators);
    let policy = Policy {
        most_levels: MOST_DIMENSIONS,
        least_work: context.options.least_loop_work.unwrap_or(LEAST_WORK),
        obstacle: match context.module.layout.pointer_bits(0) {
            64 => name_clash(context.module, launcher.needs.iter().map(|name| &**name)),
            _ => Some("the host's pointers are narrower than the GPU's".into()),
        },
        refusal,
        place: "on the GPU",
    };
    let nests = choose(context, &dominators, &loops, &policy);
    if !nests.is_empty() {
        let entry = *launcher.linked.get_or_insert_with(|| {
            Runtime::new(gpu.device.launcher).link(context.module, context.body.function, context.added)
        });
        let work_per_byte = if context.options.least_loop_work.is_some() { 0 } else { WORK_PER_BYTE };
        let fuses = |ty: Type| lowering.is_legal(ty) && lowering.action(Op::Fma, ty, ty) == Action::Legal;
        let (mut rewriter, nests) = Rewriter::new(context.module, context.body, &loops, nests);
        for isolated in &nests {
            let nest = &isolated.nest;
            let has_trips = has_countable_trips(rewriter.module, nest);
            let (site, passed) = rewriter.check(isolated, policy.least_work, |evaluator| {
                let pays = evaluator.condition(&has_trips) & pays_for_copies(evaluator, nest, work_per_byte);
                pays & float_mode(pays.emitter, false).equals(DEFAULT_FLOAT_MODE)
            });
            let attempt = rewriter.open_and(site, passed);
            let dimensions = rewriter.dimensions(attempt.then, nest);
            let transfers = transfers(&mut rewriter, attempt.then, nest);
            let Rewriter { module, body, .. } = &mut rewriter;
            let kernel = Kernel::new(module, body, &loops, &dimensions, transfers, gpu.device, &fuses);
            let ran = kernel.launch.emit(module, body, attempt.then, &(gpu.compile)(&kernel.unit)?, entry);
            let (site, ran) = rewriter.close_and(attempt, ran);
            rewriter.version(isolated, site, ran);
        }
    }
    context.kept.put(launcher);
    Ok(())
}

fn refusal(module: &Module, body: &Body, blocks: &[Block], nest: &Nest) -> Option<Refusal> {
    let is_irregular = nest.memory.uses.iter().any(|each| each.array.is_none());
    let irregular = is_irregular
        .then(|| "it reads at an address that is not affine, so what to copy is not known".into());
    irregular.or_else(|| kernel_refusal(module, body, blocks))
}

fn pays_for_copies<'e>(evaluator: &mut Evaluator<'e>, nest: &Nest, work_per_byte: i64) -> Expr<'e> {
    let work = evaluator.value(&nest.work, Type::I64);
    let bytes = nest.memory.arrays.iter().fold(work.number(0), |sum, array| sum + evaluator.range(array)[1]);
    work.uge(bytes * work_per_byte)
}

fn transfers(rewriter: &mut Rewriter, site: Block, nest: &Nest) -> Vec<Transfer> {
    rewriter.evaluate(site, nest, |evaluator| {
        let transfer = |(index, array)| {
            let [start, size] = evaluator.range(array).map(|each| each.value);
            let uses = nest.memory.uses.iter().filter(|each| each.array == Some(index));
            let uses = uses.map(|each| (each.instruction, each.operand)).collect();
            Transfer { start, size, is_written: array.is_written, uses }
        };
        nest.memory.arrays.iter().enumerate().map(transfer).collect()
    })
}
