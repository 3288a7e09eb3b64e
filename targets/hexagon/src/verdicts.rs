//! Where Hexagon differs from the shared verdicts.

use xllc_backend::verdicts::Subject::*;
use xllc_backend::verdicts::{Rule, accepted};

/// llc has one convention here, whatever it is called, and no registers for Swift.
#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    accepted(Convention, &[
        "coldcc", "cxx_fast_tlscc", "preserve_allcc", "preserve_mostcc", "preserve_nonecc", "spir_func", "spir_kernel",
        "swiftcc",
    ]),
    accepted(Attribute, &["swiftasync", "swifterror", "swiftself"]),
];
