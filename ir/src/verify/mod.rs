//! The verifier. What it passes, later stages may rely on; it accepts legalised IR too.

mod body;
mod instruction;
mod module;
mod rules;

pub(crate) use body::{Verifier, check_unfinished};
pub use module::verify_module;
pub use rules::check_operation;
pub(crate) use rules::{Verdict, check_object_type, check_shuffle_mask, gep_type, member_type, require};

use crate::{Body, Module, Result};

/// Checks a body's graph, types, dominance and use counts.
pub fn verify_body(module: &Module, body: &Body) -> Result<()> {
    let verified = Verifier::default().verify(module, body).and_then(|()| body::check_bookkeeping(body));
    verified.map_err(|mut error| {
        error.function = Some(crate::text::excerpt(&module.globals[body.function].name));
        error
    })
}
