//! The shared passes over machine IR, and their half of the pipeline.

use crate::pipeline::{Pass, Pipeline, Point};

/// IR passes that `xllc-opt` offers on every target, whether or not its pipeline has them.
pub const STANDALONE_IR_PASSES: &[Pass] = &[];

/// Adds everything from selection to emission.
pub fn add_machine_passes(pipeline: &mut Pipeline) {
    pipeline.add_target_passes(Point::Select);
    pipeline.add_target_passes(Point::MachineSsa);
    pipeline.add_target_passes(Point::BeforeAllocate);
    pipeline.add(crate::regalloc::REGALLOC);
    pipeline.add_target_passes(Point::AfterAllocate);
    pipeline.add_target_passes(Point::BeforeLayout);
    pipeline.add_target_passes(Point::AfterLayout);
    pipeline.add_target_passes(Point::Emit);
}
