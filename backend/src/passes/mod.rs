//! The shared passes over machine IR, and their half of the pipeline.

pub mod branches;
mod cse;
pub mod dce;
pub mod edge_constants;
pub mod fold_copies;
pub mod indexing;
pub mod leave_ssa;
mod licm;
mod live_range;
pub mod merge_tails;
mod placement;
pub mod propagate_copies;
mod release_ir;
pub mod schedule;
pub mod shrink_wrap;

use crate::pipeline::{Pass, Pipeline, Point};

/// IR passes that `xllc-opt` offers on every target, whether or not its pipeline has them.
pub const STANDALONE_IR_PASSES: &[Pass] = &[crate::transform::structurize::STRUCTURIZE];

/// Adds everything from selection to emission.
pub fn add_machine_passes(pipeline: &mut Pipeline) {
    pipeline.add_target_passes(Point::Select);
    pipeline.add(Pass::required("release-ir", release_ir::run));
    pipeline.add(Pass::optional("machine-fold-copies", fold_copies::run));
    pipeline.add(Pass::optional("machine-licm", licm::run));
    pipeline.add(Pass::optional("machine-cse", cse::run));
    pipeline.add_target_passes(Point::MachineSsa);
    pipeline.add(Pass::optional("machine-dce", dce::run));
    pipeline.add(Pass::optional("machine-scheduler", schedule::run));
    pipeline.add_target_passes(Point::BeforeAllocate);
    pipeline.add(crate::regalloc::REGALLOC);
    pipeline.add(Pass::optional("machine-copy-propagation", propagate_copies::run));
    pipeline.add_target_passes(Point::AfterAllocate);
    pipeline.add(Pass::optional("branch-folder", branches::fold));
    pipeline.add(Pass::optional("tail-duplication", branches::duplicate_tails));
    pipeline.add_target_passes(Point::BeforeLayout);
    pipeline.add(Pass::optional("block-placement", placement::run));
    pipeline.add(Pass::required("fall-through", branches::fall_through));
    pipeline.add_target_passes(Point::AfterLayout);
    pipeline.add(crate::debug::LOCATE);
    pipeline.add_target_passes(Point::Emit);
}
