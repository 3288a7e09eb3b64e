//! `parallelize`: runs the outermost independent loop of each nest on threads.

use xllc_ir::Result;

use super::{Policy, Rewriter, choose, has_countable_trips, name_clash};
use crate::analysis::nest::Condition;
use crate::analysis::{Dominators, Loops};
use crate::loopgen::{FirstProcess, OPENMP_FUNCTIONS, at_site, create_parallel_loop};
use crate::pipeline::{OutliningContext, OutliningPass, Product};

pub const PARALLELIZE: OutliningPass = OutliningPass { name: "parallelize", run };

/// In instructions. Waking sleeping threads and waiting for them takes some tens of microseconds.
const LEAST_WORK: i64 = 200_000;

impl Product for FirstProcess {
    const MAKER: &'static str = "parallelize";
}

fn run(context: &mut OutliningContext) -> Result<()> {
    let dominators = Dominators::new(context.body);
    let loops = Loops::new(context.body, &dominators);
    let policy = Policy {
        most_levels: 1,
        least_work: context.options.least_loop_work.unwrap_or(LEAST_WORK),
        obstacle: name_clash(context.module, OPENMP_FUNCTIONS.into_iter().chain([FirstProcess::NEEDS])),
        refusal: |_, _, _, _| None,
        place: "on threads",
    };
    let nests = choose(context, &dominators, &loops, &policy);
    if nests.is_empty() {
        return Ok(());
    }
    let known = context.kept.take_if_made();
    let first_process =
        known.unwrap_or_else(|| FirstProcess::add(context.module, context.body.function, context.added));
    context.kept.put(first_process);
    let (mut rewriter, nests) = Rewriter::new(context.module, context.body, &loops, nests);
    for isolated in &nests {
        let nest = &isolated.nest;
        let has_trips =
            [Condition::at_least(&nest.levels[0].trips, 2), has_countable_trips(rewriter.module, nest)];
        let has_trips = Condition::all(has_trips);
        let (site, passed) =
            rewriter.check(isolated, policy.least_work, |evaluator| evaluator.condition(&has_trips));
        let attempt = rewriter.open_and(site, passed);
        let has_threads =
            first_process.is_current(&mut at_site(rewriter.module, rewriter.body, attempt.then));
        let (site, passed) = rewriter.close_and(attempt, has_threads);
        let site = rewriter.version(isolated, site, passed);
        let dimensions = rewriter.dimensions(site, nest);
        context.added.push(create_parallel_loop(
            rewriter.module,
            rewriter.body,
            &loops,
            site,
            &dimensions[0],
        ));
    }
    Ok(())
}
