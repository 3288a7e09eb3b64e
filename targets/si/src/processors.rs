//! The processors and their features.

use xllc_backend::features;
use xllc_backend::subtarget::{ProcessorTable, Scope, Unsupported, processor};

features! {
    GFX9 "gfx9";
    XNACK "xnack";
    WAVE32 "wavefrontsize32";
    FLAT_SCRATCH "enable-flat-scratch";
}

pub static TABLE: ProcessorTable = ProcessorTable {
    features: FEATURES,
    processors: &[
        processor(&["gfx600", "tahiti"], &[]),
        processor(&["gfx601", "pitcairn", "verde"], &[]),
        processor(&["gfx900"], &[GFX9]),
        processor(&["gfx906"], &[GFX9]),
    ],
    unsupported: &[
        Unsupported::With(XNACK, "loads cannot be replayed"),
        Unsupported::With(WAVE32, "waves have 64 lanes"),
        Unsupported::With(FLAT_SCRATCH, "the stack is reached through a buffer"),
    ],
    harmless: "",
    scope: Scope::Object,
};
