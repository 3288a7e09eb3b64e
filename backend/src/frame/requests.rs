//! What a function's attributes and its module's flags ask of its frame.

use xllc_ir::{Diagnostic, Result};

use super::StackRules;
use crate::pipeline::FunctionContext;

/// The size of a stack's guard, unless `stack-probe-size` says otherwise.
const PAGE: u64 = 4096;

/// Which functions link their frame into the chain that profilers walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Chain {
    None,
    NonLeaf,
    All,
}

pub(super) struct FramePointerRequest {
    pub chain: Chain,
    /// A function that stays out of the chain must still leave the register alone.
    pub is_reserved: bool,
}

impl FramePointerRequest {
    pub fn of(context: &FunctionContext) -> Result<Self> {
        let (chain, is_reserved) = match context.attributes().string("frame-pointer") {
            _ if context.shared.options.keep_frame_pointer => (Chain::All, true),
            None | Some("none") => (Chain::None, false),
            Some("reserved") => (Chain::None, true),
            Some("non-leaf-no-reserve") => (Chain::NonLeaf, false),
            Some("non-leaf") => (Chain::NonLeaf, true),
            Some("all") => (Chain::All, true),
            Some(other) => return Err(invalid(context, "frame-pointer", other)),
        };
        Ok(Self { chain, is_reserved })
    }
}

/// The alignment that the prologue must give the stack pointer, if the ABI's is too little or cannot be trusted.
pub(super) fn realignment(context: &FunctionContext, rules: &StackRules) -> Option<u64> {
    let attributes = context.attributes();
    let of_module = context.module.metadata.module_flag("override-stack-alignment");
    let of_module =
        of_module.and_then(|flag| flag.as_int()).filter(|&align| align != 0 && align != rules.align);
    let of_entry = attributes.string("stackrealign").map(|_| rules.align);
    let asked = [attributes.int("alignstack"), of_module, of_entry].into_iter().flatten().max()?;
    Some(asked.clamp(rules.align, 1 << 32).next_power_of_two())
}

/// How far the stack may grow before it is touched, in a function that probes it.
pub fn probe_interval(context: &FunctionContext, rules: &StackRules) -> Result<Option<u64>> {
    let attributes = context.attributes();
    if attributes.string("probe-stack").is_none() {
        return Ok(None);
    }
    let bytes = match attributes.string("stack-probe-size") {
        Some(text) => text.parse().map_err(|_| invalid(context, "stack-probe-size", text))?,
        None => PAGE,
    };
    // A shorter step is as safe, and a power of two is one instruction on every target.
    Ok(Some(1 << bytes.clamp(rules.align, 1 << 24).ilog2()))
}

fn invalid(context: &FunctionContext, attribute: &str, value: &str) -> Box<Diagnostic> {
    context.module.globals[context.body.function]
        .error(format!("`{value}` is not a value of the attribute `{attribute}`"))
}
