//! Where NVPTX differs from the shared verdicts.

use xllc_backend::verdicts::Subject::*;
use xllc_backend::verdicts::{Rule, accepted, honoured};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    honoured(Convention, &["ptx_device", "ptx_kernel"]),
    // ptxas chooses the registers, so these are all one convention.
    accepted(Convention, &[
        "coldcc", "cxx_fast_tlscc", "preserve_allcc", "preserve_mostcc", "preserve_nonecc", "spir_func", "spir_kernel",
        "swiftcc",
    ]),
    accepted(Attribute, &["swiftasync", "swifterror", "swiftself"]),
    honoured(StringAttribute, &[
        "denormal-fp-math", "denormal-fp-math-f32", "nvvm.blocksareclusters", "nvvm.cluster_dim", "nvvm.grid_constant",
        "nvvm.maxclusterrank", "nvvm.maxnreg", "nvvm.maxntid", "nvvm.minctasm", "nvvm.reqntid",
    ]),
    honoured(Attachment, &["invariant.load", "llvm.loop", "noalias.addrspace"]),
    honoured(ModuleFlag, &["nvvm-reflect-ftz", "nvvm-reflect-prec-sqrt"]),
    honoured(NamedMetadata, &["nvvm.annotations"]),
];
