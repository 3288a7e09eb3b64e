//! The verdicts that hold unless a target has its own.

use super::Subject::*;
use super::{Rule, accepted, honoured, refused};

#[rustfmt::skip]
pub const SHARED: &[Rule] = &[
    honoured(Attribute, &[
        "align", "alignstack", "byref", "byval", "convergent", "elementtype", "inreg", "minsize", "naked", "nest",
        "noimplicitfloat", "nonlazybind", "noredzone", "noreturn", "nounwind", "optnone", "optsize", "returns_twice",
        "signext", "sret", "ssp", "sspreq", "sspstrong", "strictfp", "uwtable", "zeroext",
    ]),
    // Facts that may be used or not.
    accepted(Attribute, &[
        "allocalign", "allockind", "allocptr", "allocsize", "argmemonly", "captures", "cold", "dead_on_return",
        "dead_on_unwind", "dereferenceable", "dereferenceable_or_null", "hot", "immarg",
        "inaccessiblemem_or_argmemonly", "inaccessiblememonly", "initializes", "memory", "mustprogress", "noalias",
        "nocallback", "nocapture", "nocreateundeforpoison", "nodivergencesource", "noext", "nofpclass", "nofree",
        "nonnull", "norecurse", "nosync", "noundef", "range", "readnone", "readonly", "returned", "speculatable",
        "vscale_range", "willreturn", "writable", "writeonly",
    ]),
    // For passes that run before a back end, or for optimisations that are never made.
    accepted(Attribute, &[
        "alwaysinline", "builtin", "coro_elide_safe", "coro_only_destroy_when_complete",
        "disable_sanitizer_instrumentation", "flatten", "inlinehint", "jumptable", "nobuiltin", "noduplicate",
        "noinline", "noipa", "nomerge", "nooutline", "noprofile", "nosanitize_bounds", "nosanitize_coverage",
        "null_pointer_is_valid", "optdebug", "optforfuzzing", "presplitcoroutine", "sanitize_address",
        "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory", "sanitize_numerical_stability",
        "sanitize_realtime", "sanitize_realtime_blocking", "sanitize_thread", "sanitize_type", "skipprofile",
    ]),
    // With a meaning only on the targets that give their own verdict, or on none of these.
    accepted(Attribute, &[
        "fn_ret_thunk_extern", "hybrid_patchable", "nocf_check", "sanitize_memtag", "shadowcallstack",
        "speculative_load_hardening",
    ]),
    // Read as `"denormal-fp-math"` and `"denormal-fp-math-f32"`.
    honoured(Attribute, &["denormal_fpenv"]),
    refused(Attribute, &["inalloca", "preallocated"], "it belongs to the ABI of 32-bit Windows"),
    refused(Attribute, &["swiftasync", "swifterror", "swiftself"], "Swift's registers are not kept"),
    refused(Attribute, &["safestack"], "there is one stack"),

    honoured(StringAttribute, &[
        "bss-section", "data-section", "disable-tail-calls", "frame-pointer", "implicit-section-name",
        "instrument-function-entry-inlined", "instrument-function-exit-inlined", "no-jump-tables", "relro-section",
        "rodata-section", "stack-protector-buffer-size", "stackrealign", "target-cpu", "target-features",
    ]),
    accepted(StringAttribute, &[
        "alloc-family", "approx-func-fp-math", "denormal-fp-math", "denormal-fp-math-f32", "dontcall-warn",
        "instrument-function-entry", "instrument-function-exit", "less-precise-fpmad", "min-legal-vector-width",
        "no-builtins", "no-infs-fp-math", "no-inline-line-tables", "no-nans-fp-math", "no-realign-stack",
        "no-signed-zeros-fp-math", "no-stack-arg-probe", "no-trapping-math", "prefer-vector-width", "probe-stack",
        "reciprocal-estimates", "stack-probe-size", "tune-cpu", "unsafe-fp-math", "use-soft-float", "warn-stack-size",
    ]),
    refused(StringAttribute, &["split-stack"], "stacks have one segment"),
    refused(StringAttribute, &["patchable-function", "patchable-function-entry", "patchable-function-prefix"],
        "no room is left for patches").unless(&["0"]),
    refused(StringAttribute, &["function-instrument", "xray-instruction-threshold"], "there are no XRay sleds")
        .unless(&["xray-never"]),
    refused(StringAttribute, &["fentry-call", "mnop-mcount", "mrecord-mcount"], "only `mcount` is called")
        .unless(&["false"]),
    refused(StringAttribute, &["zero-call-used-regs"], "registers are not cleared on return").unless(&["skip"]),

    honoured(CallAttribute, &["dontcall-error"]),
    refused(CallAttribute, &["trap-func-name"], "a trap is an instruction").unless(&[""]),

    honoured(Convention, &["ccc", "fastcc"]),
    refused(Convention, &[
        "aarch64_sve_vector_pcs", "aarch64_vector_pcs", "amdgpu_cs", "amdgpu_cs_chain", "amdgpu_cs_chain_preserve",
        "amdgpu_es", "amdgpu_gfx", "amdgpu_gfx_whole_wave", "amdgpu_gs", "amdgpu_hs", "amdgpu_kernel", "amdgpu_ls",
        "amdgpu_ps", "amdgpu_vs", "anyregcc", "arm_aapcs_vfpcc", "arm_aapcscc", "arm_apcscc", "avr_intrcc",
        "avr_signalcc", "cfguard_checkcc", "coldcc", "cxx_fast_tlscc", "ghccc", "graalcc", "intel_ocl_bicc",
        "m68k_rtdcc", "msp430_intrcc", "preserve_allcc", "preserve_mostcc", "preserve_nonecc", "ptx_device",
        "ptx_kernel", "riscv_vector_cc", "spir_func", "spir_kernel", "swiftcc", "swifttailcc", "tailcc", "win64cc",
        "x86_64_sysvcc", "x86_fastcallcc", "x86_intrcc", "x86_regcallcc", "x86_stdcallcc", "x86_thiscallcc",
        "x86_vectorcallcc",
    ], "this target lacks it"),

    honoured(ModuleFlag, &[
        "PIE Level", "RtLibUseGOT", "stack-protector-guard", "stack-protector-guard-offset",
        "stack-protector-guard-reg", "stack-protector-guard-symbol",
    ]),
    // Defaults for functions that passes make, hints for the linker, and the form of debug information.
    accepted(ModuleFlag, &[
        "CG Profile", "Code Model", "CodeView", "DWARF64", "Debug Info Version", "Dwarf Version", "EnableSplitLTOUnit",
        "Large Data Threshold", "PIC Level", "ProfileSummary", "SemanticInterposition", "SkipRaxSetup", "ThinLTO",
        "cf-protection-branch", "cf-protection-return", "direct-access-external-data", "frame-pointer",
        "function_return_thunk_extern", "indirect_branch_cs_prefix", "kcfi", "kcfi-offset", "min_enum_size",
        "override-stack-alignment", "target-abi", "uwtable", "wchar_size",
    ]),
    refused(ModuleFlag, &["Objective-C Image Info Section"], "that section is not written"),

    honoured(NamedMetadata, &[
        "llvm.commandline", "llvm.dbg.cu", "llvm.dependent-libraries", "llvm.linker.options", "llvm.module.flags",
    ]),
    accepted(NamedMetadata, &["llvm.embedded.objects", "llvm.errno.tbaa", "llvm.ident", "llvm.stats"]),
    refused(NamedMetadata, &["llvm.pseudo_probe_desc"], "the sections of probes are not written"),

    accepted(Bundle, &["align", "convergencectrl"]),
    refused(Bundle, &["deopt", "gc-live", "gc-transition"], "there are no stack maps"),
    refused(Bundle, &["cfguardtarget", "funclet", "preallocated"], "it belongs to Windows"),
    refused(Bundle, &["kcfi", "ptrauth"], "the targets of calls are not checked"),
    refused(Bundle, &["clang.arc.attachedcall", "deactivation-symbol"], "calls are not marked"),

    honoured(Attachment, &["associated", "dbg", "exclude", "func_sanitize"]),
    accepted(Attachment, &[
        "DIAssignID", "absolute_symbol", "alias.scope", "align", "alloc_token", "annotation", "callback", "callee_type",
        "callees", "callsite", "captures", "coro.outside.frame", "dereferenceable", "dereferenceable_or_null", "fpmath",
        "heapallocsite", "implicit.ref", "invariant.group", "invariant.load", "irr_loop", "llvm.access.group",
        "llvm.loop", "llvm.mem.parallel_loop_access", "llvm.preserve.access.index", "make.implicit", "memprof", "mmra",
        "noalias", "noalias.addrspace", "nofree", "nonnull", "nontemporal", "nosanitize", "noundef", "prof", "range",
        "section_prefix", "tbaa", "tbaa.struct", "type", "unpredictable", "vcall_visibility",
    ]),
    refused(Attachment, &["kcfi_type"], "the targets of calls are not checked"),
    refused(Attachment, &["pcsections"], "addresses are not listed in sections"),

    honoured(Property, &["any", "nodeduplicate"]),
    // A valid program links the same if the linker takes any.
    accepted(Property, &["code_model", "exactmatch", "samesize"]),
    refused(Property, &["largest"], "an ELF linker takes the first of a comdat, not the largest"),
    refused(Property, &["partition"], "a program has one partition").unless(&[""]),
    refused(Property, &["sanitize_memtag"], "globals are not tagged"),
    refused(Property, &["gc"], "the collector's tables are not written")
        .unless(&["coreclr", "shadow-stack", "statepoint-example"]),
];
