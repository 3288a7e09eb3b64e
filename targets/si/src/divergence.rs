//! Whether the lanes of a wave may differ in each value. It decides the value's register file.

use cranelift_entity::EntityRef;
use xllc_backend::analysis::{Analysis, Subject, Uniformity, print_divergence};
use xllc_backend::pipeline::FunctionContext;

/// `si-annotate-control-flow` preserves a sharper one than is computed here, since it is told which branches were
/// uniform before the function was structured.
pub struct Divergence(pub Vec<bool>);

impl Analysis for Divergence {
    const NAME: &'static str = "si-divergence";
    const SUBJECT: Subject = Subject::Ir;

    fn compute(context: &FunctionContext) -> Self {
        Self(Uniformity::new(context.module, &context.body, context.tti, &context.analyses, &[]).into_flags())
    }

    fn print(&self, context: &FunctionContext) -> String {
        print_divergence(context, |value| self.0.get(value.index()) == Some(&true))
    }
}
