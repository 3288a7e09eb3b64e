//! The shared passes over machine IR, and their half of the pipeline.

use crate::pipeline::{Pipeline, Point};

/// Adds everything from selection to emission.
pub fn add_machine_passes(pipeline: &mut Pipeline) {
    pipeline.add_target_passes(Point::Select);
    pipeline.add_target_passes(Point::MachineSsa);
    pipeline.add_target_passes(Point::BeforeAllocate);
    pipeline.add_target_passes(Point::AfterAllocate);
    pipeline.add_target_passes(Point::BeforeLayout);
    pipeline.add_target_passes(Point::AfterLayout);
    pipeline.add_target_passes(Point::Emit);
}
