//! Where ARM differs from the shared verdicts.

use xllc_backend::verdicts::Subject::*;
use xllc_backend::verdicts::{Rule, accepted, honoured, refused};

use crate::processors::NO_SOFT_FLOAT;

const NO_SECURE_STATE: &str = "the M profile's secure state is not supported";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    refused(StringAttribute, &["interrupt"], "functions save and return as the AAPCS says"),
    refused(StringAttribute, &["use-soft-float"], NO_SOFT_FLOAT).unless(&["false"]),
    refused(StringAttribute, &["cmse_nonsecure_entry"], NO_SECURE_STATE),
    refused(CallAttribute, &["cmse_nonsecure_call"], NO_SECURE_STATE),
    // Only the M profile has the instructions.
    accepted(StringAttribute, &["branch-target-enforcement", "sign-return-address"]),
    honoured(Convention, &["arm_aapcs_vfpcc", "arm_aapcscc", "coldcc"]),
    honoured(StringAttribute, &["probe-stack", "stack-probe-size"]),
    honoured(ModuleFlag, &["min_enum_size", "override-stack-alignment", "wchar_size"]),
];
