//! Where Hexagon differs from the shared verdicts.

use xllc_backend::verdicts::Subject::*;
use xllc_backend::verdicts::{Rule, accepted, honoured};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // llc has one convention here, whatever it is called, and no registers for Swift.
    accepted(Convention, &[
        "coldcc", "cxx_fast_tlscc", "preserve_allcc", "preserve_mostcc", "preserve_nonecc", "spir_func", "spir_kernel",
        "swiftcc",
    ]),
    accepted(Attribute, &["swiftasync", "swifterror", "swiftself"]),
    honoured(StringAttribute, &["probe-stack", "stack-probe-size"]),
    honoured(ModuleFlag, &["override-stack-alignment"]),
];
