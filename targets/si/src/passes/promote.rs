//! `promote-allocas`, with GCN's budget: scratch memory is far slower than a chain of `v_cndmask`s.

use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::promote_allocas::{Budget, promote};
use xllc_backend::transform::{combine, cse};
use xllc_ir::Result;
use xllc_isel::legalize::legalize_since;

use crate::plan::Plan;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let vgprs = u64::from(context.shared.plan::<Plan>().functions[context.body.function].limits.vgprs);
    let budget = Budget { words: vgprs / 4, indexed_words: 16, comparisons: 160 };
    let value_count = context.body.value_count();
    if promote(context.module, &mut context.body, &context.analyses, budget) {
        legalize_since(context, value_count)?;
        combine::run(context)?;
        cse::run(context)?;
    }
    Ok(())
}
