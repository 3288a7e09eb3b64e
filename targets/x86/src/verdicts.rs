//! Where x86-64 differs from the shared verdicts.

use xllc_backend::verdicts::Subject::*;
use xllc_backend::verdicts::{Rule, accepted, honoured, refused};

const ONE_CODE_MODEL: &str = "code and data must lie within 2 GiB, as in the small model";
const USUAL_REGISTERS: &str = "only the registers of System V are saved";

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    honoured(Attribute, &["nocf_check"]),
    refused(Attribute, &["fn_ret_thunk_extern", "speculative_load_hardening"],
        "code is not hardened against speculation"),
    honoured(StringAttribute, &["fentry-call", "probe-stack", "stack-probe-size", "use-soft-float"]),
    refused(StringAttribute, &["no_caller_saved_registers"], USUAL_REGISTERS),
    refused(CallAttribute, &["no_callee_saved_registers"], USUAL_REGISTERS),
    honoured(Convention, &["coldcc", "preserve_allcc", "preserve_mostcc", "preserve_nonecc", "win64cc", "x86_64_sysvcc"]),
    // They differ from C only in 32-bit code.
    accepted(Convention, &["x86_fastcallcc", "x86_stdcallcc", "x86_thiscallcc"]),
    honoured(Attachment, &["nontemporal"]),
    honoured(ModuleFlag, &["cf-protection-branch", "cf-protection-return", "override-stack-alignment"]),
    refused(ModuleFlag, &["Code Model"], ONE_CODE_MODEL).unless(&["1"]),
    refused(Property, &["code_model"], ONE_CODE_MODEL).unless(&["small"]),
];
