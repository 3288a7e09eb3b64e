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
    honoured(StringAttribute, &[
        "amdgpu-32bit-address-high-bits", "amdgpu-dx10-clamp", "amdgpu-flat-work-group-size", "amdgpu-ieee",
        "amdgpu-implicitarg-num-bytes", "amdgpu-lds-size", "amdgpu-max-num-workgroups", "amdgpu-no-completion-action",
        "amdgpu-no-default-queue", "amdgpu-no-dispatch-id", "amdgpu-no-dispatch-ptr", "amdgpu-no-flat-scratch-init",
        "amdgpu-no-heap-ptr", "amdgpu-no-hostcall-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-multigrid-sync-arg",
        "amdgpu-no-queue-ptr", "amdgpu-no-workgroup-id-x", "amdgpu-no-workgroup-id-y", "amdgpu-no-workgroup-id-z",
        "amdgpu-no-workitem-id-x", "amdgpu-no-workitem-id-y", "amdgpu-no-workitem-id-z", "amdgpu-num-sgpr",
        "amdgpu-num-vgpr", "amdgpu-waves-per-eu", "denormal-fp-math", "denormal-fp-math-f32", "device-fini",
        "device-init", "uniform-work-group-size",
    ]),
    // They tune, or concern graphics or later processors.
    accepted(StringAttribute, &[
        "amdgpu-agpr-alloc", "amdgpu-cluster-dims", "amdgpu-color-export", "amdgpu-depth-export",
        "amdgpu-dynamic-vgpr-block-size", "amdgpu-expert-scheduling-mode", "amdgpu-git-ptr-high", "amdgpu-memory-bound",
        "amdgpu-no-cluster-id-x", "amdgpu-no-cluster-id-y", "amdgpu-no-cluster-id-z", "amdgpu-no-lds-kernel-id",
        "amdgpu-promote-alloca-to-vector-max-regs", "amdgpu-promote-alloca-to-vector-vgpr-ratio",
        "amdgpu-sched-strategy", "amdgpu-sgpr-hazard-wait", "amdgpu-unroll-threshold", "amdgpu-unsafe-fp-atomics",
        "amdgpu-wave-limiter", "amdgpu-wave-priority-threshold",
    ]),
    refused(StringAttribute, &["amdgpu-gds-size"], "there is no GDS").unless(&["0"]),
    honoured(ModuleFlag, &["amdhsa_code_object_version", "openmp"]),
    honoured(NamedMetadata, &["llvm.printf.fmts", "opencl.ocl.version"]),
    // It only keeps a variable in LDS alive.
    accepted(Bundle, &["ExplicitUse"]),
    honoured(Attachment, &[
        "absolute_symbol", "amdgpu.ignore.denormal.mode", "amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory",
        "fpmath", "mmra",
        "kernel_arg_access_qual", "kernel_arg_base_type", "kernel_arg_name", "kernel_arg_type", "kernel_arg_type_qual",
        "noalias.addrspace", "nontemporal", "reqd_work_group_size", "vec_type_hint", "work_group_size_hint",
    ]),
];
