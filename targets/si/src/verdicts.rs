//! Where GCN differs from the shared verdicts.

use xllc_backend::verdicts::Subject::*;
use xllc_backend::verdicts::{Rule, accepted, honoured, refused};

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    honoured(Convention, &["amdgpu_kernel", "coldcc", "spir_kernel"]),
    accepted(Convention, &["spir_func"]),
    refused(Convention, &[
        "amdgpu_cs", "amdgpu_cs_chain", "amdgpu_cs_chain_preserve", "amdgpu_es", "amdgpu_gfx", "amdgpu_gfx_whole_wave",
        "amdgpu_gs", "amdgpu_hs", "amdgpu_ls", "amdgpu_ps", "amdgpu_vs",
    ], "graphics shaders are not supported"),
    honoured(StringAttribute, &["denormal-fp-math", "denormal-fp-math-f32", "uniform-work-group-size"]),
    honoured(ModuleFlag, &["amdhsa_code_object_version"]),
];
