//! The HSA metadata note, from which a runtime learns each kernel's arguments and how to launch it.

use xllc_backend::pipeline::ModuleContext;
use xllc_ir::metadata::MetadataId;
use xllc_ir::{AttributeFlags, GlobalId, Module, Type};
use xllc_mc::{Section, SectionKind, Stream};

use super::document::Node::{Flag, List, Map, Number};
use super::document::{Entries, Node, text};
use super::resources::Resources;
use crate::attributes::attached_extents;
use crate::processors::{MFMA, WORK_GROUP_PROCESSORS};
use crate::rewrite::{PRINTF_FORMATS, RUNTIME_HANDLE};
use crate::subtarget::{Subtarget, space};

/// When the runtime must fill an implicit argument in.
#[derive(Clone, Copy)]
enum Need {
    Always,
    /// Unless the kernel has this attribute.
    Unless(&'static str),
    Printf,
    DynamicLds,
}

/// An implicit argument's offset, size and kind. Of two at one offset, the first that is needed has it.
type Hidden = (u64, u64, &'static str, Need);

/// From code object 5 on.
const HIDDEN: &[Hidden] = &[
    (0, 4, "block_count_x", Need::Always),
    (4, 4, "block_count_y", Need::Always),
    (8, 4, "block_count_z", Need::Always),
    (12, 2, "group_size_x", Need::Always),
    (14, 2, "group_size_y", Need::Always),
    (16, 2, "group_size_z", Need::Always),
    (18, 2, "remainder_x", Need::Always),
    (20, 2, "remainder_y", Need::Always),
    (22, 2, "remainder_z", Need::Always),
    (40, 8, "global_offset_x", Need::Always),
    (48, 8, "global_offset_y", Need::Always),
    (56, 8, "global_offset_z", Need::Always),
    (64, 2, "grid_dims", Need::Always),
    (72, 8, "printf_buffer", Need::Printf),
    (80, 8, "hostcall_buffer", Need::Unless("amdgpu-no-hostcall-ptr")),
    (88, 8, "multigrid_sync_arg", Need::Unless("amdgpu-no-multigrid-sync-arg")),
    (96, 8, "heap_v1", Need::Unless("amdgpu-no-heap-ptr")),
    (104, 8, "default_queue", Need::Unless("amdgpu-no-default-queue")),
    (112, 8, "completion_action", Need::Unless("amdgpu-no-completion-action")),
    (120, 4, "dynamic_lds_size", Need::DynamicLds),
    (200, 8, "queue_ptr", Need::Unless("amdgpu-no-queue-ptr")),
];

const HIDDEN_4: &[Hidden] = &[
    (0, 8, "global_offset_x", Need::Always),
    (8, 8, "global_offset_y", Need::Always),
    (16, 8, "global_offset_z", Need::Always),
    (24, 8, "printf_buffer", Need::Printf),
    (24, 8, "hostcall_buffer", Need::Unless("amdgpu-no-hostcall-ptr")),
    (24, 8, "none", Need::Always),
    (32, 8, "default_queue", Need::Unless("amdgpu-no-default-queue")),
    (32, 8, "none", Need::Always),
    (40, 8, "completion_action", Need::Unless("amdgpu-no-completion-action")),
    (40, 8, "none", Need::Always),
    (48, 8, "multigrid_sync_arg", Need::Unless("amdgpu-no-multigrid-sync-arg")),
    (48, 8, "none", Need::Always),
];

fn attached<'m>(module: &'m Module, kernel: GlobalId, name: &str) -> Option<&'m xllc_ir::metadata::Node> {
    module.metadata.attached(&module.globals[kernel].attachments, name).map(|id| module.metadata.node(id))
}

fn numbers(values: impl IntoIterator<Item = impl Into<u64>>) -> Node {
    List(values.into_iter().map(|each| Number(each.into())).collect())
}

fn argument(module: &Module, kernel: &Resources, index: usize) -> Node {
    let argument = kernel.facts.arguments.list[index];
    let attributes = module.attributes(module.function(kernel.id).attributes.param(index));
    // What one of OpenCL's lists says of it.
    let annotation = |list: &str| {
        attached(module, kernel.id, list)?.operands.get(index)?.as_str().filter(|text| !text.is_empty())
    };
    let has_qualifier = |word: &str| {
        annotation("kernel_arg_type_qual").is_some_and(|all| all.split(' ').any(|each| each == word))
    };
    let address_space =
        (argument.ty.is_ptr() && !argument.is_by_reference).then(|| argument.ty.address_space());
    let kind = match (annotation("kernel_arg_base_type"), address_space) {
        _ if has_qualifier("pipe") => "pipe",
        (Some("sampler_t"), _) => "sampler",
        (Some("queue_t"), _) => "queue",
        (Some(name), _) if name.starts_with("image") && name.ends_with("_t") => "image",
        (_, Some(space::LOCAL)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        _ => "by_value",
    };
    let space_name =
        address_space.filter(|_| matches!(kind, "global_buffer" | "dynamic_shared_pointer")).and_then(
            |number| ["generic", "global", "region", "local", "constant", "private"].get(number as usize),
        );
    let actual_access = [(AttributeFlags::NO_WRITE, "read_only"), (AttributeFlags::NO_READ, "write_only")]
        .into_iter()
        .find(|&(promise, _)| attributes.flags().contains(promise | AttributeFlags::NOALIAS));
    let flag = |qualifier: &str| has_qualifier(qualifier).then_some(Flag(true));
    Map(present([
        (".offset", Some(Number(argument.offset))),
        (".size", Some(Number(argument.size))),
        (".value_kind", Some(text(kind))),
        (".address_space", space_name.map(|&name| text(name))),
        (
            ".pointee_align",
            (address_space == Some(space::LOCAL)).then(|| Number(attributes.int("align").unwrap_or(1))),
        ),
        (".name", annotation("kernel_arg_name").map(text)),
        (".type_name", annotation("kernel_arg_type").map(text)),
        (".access", annotation("kernel_arg_access_qual").filter(|&access| access != "none").map(text)),
        (".actual_access", actual_access.map(|(_, access)| text(access))),
        (".is_const", flag("const")),
        (".is_restrict", flag("restrict")),
        (".is_volatile", flag("volatile")),
        (".is_pipe", flag("pipe")),
    ]))
}

fn present(entries: impl IntoIterator<Item = (&'static str, Option<Node>)>) -> Entries {
    entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn hidden_arguments(module: &Module, kernel: &Resources, version: u8) -> Vec<Node> {
    let is_needed = |&&(offset, size, _, need): &&Hidden| {
        offset + size <= kernel.implicit_bytes()
            && match need {
                Need::Always => true,
                Need::Unless(denial) => module.function_attributes(kernel.id).string(denial).is_none(),
                Need::Printf => !module.metadata.named(PRINTF_FORMATS).is_empty(),
                Need::DynamicLds => kernel.facts.has_dynamic_lds,
            }
    };
    let mut needed: Vec<&Hidden> =
        if version < 5 { HIDDEN_4 } else { HIDDEN }.iter().filter(is_needed).collect();
    needed.dedup_by_key(|&mut &(offset, ..)| offset);
    let describe = |&(offset, size, kind, _): &Hidden| {
        Map(vec![
            (".offset", Number(kernel.facts.arguments.implicit + offset)),
            (".size", Number(size)),
            (".value_kind", text(format!("hidden_{kind}"))),
        ])
    };
    needed.into_iter().map(describe).collect()
}

/// OpenCL's name for the type in `!vec_type_hint`.
fn hinted_type(module: &Module, kernel: GlobalId) -> Option<String> {
    let hint = attached(module, kernel, "vec_type_hint")?;
    let ty = hint.operand(0).as_constant()?.ty;
    let sign = if ty.element().is_int() && hint.operand(1).as_int()? == 0 { "u" } else { "" };
    let element = match ty.element() {
        Type::I8 => "char",
        Type::I16 => "short",
        Type::I32 => "int",
        Type::I64 => "long",
        Type::F16 => "half",
        Type::F32 => "float",
        Type::F64 => "double",
        _ => return None,
    };
    Some(if ty.is_vector() { format!("{sign}{element}{}", ty.lanes()) } else { format!("{sign}{element}") })
}

/// What the source language says of a kernel.
fn declared_properties(context: &ModuleContext, kernel: &Resources, version: u8) -> Entries {
    let (module, limits) = (context.module, &kernel.facts.limits);
    let attributes = module.function_attributes(kernel.id);
    let kind = [("device-init", "init"), ("device-fini", "fini")]
        .into_iter()
        .find(|&(key, _)| attributes.string(key).is_some());
    let handle = attached(module, kernel.id, RUNTIME_HANDLE).and_then(|node| node.operand(0).as_global());
    let is_uniform = attributes.string("uniform-work-group-size") == Some("true") && version >= 5;
    let opencl = module.metadata.named("opencl.ocl.version").first().map(|&id| module.metadata.node(id));
    let [x, y, z] = limits.groups.map(|most| most.map(|most| Number(most.into())));
    present([
        (".kind", kind.map(|(_, kind)| text(kind))),
        (".reqd_workgroup_size", limits.required_size.map(numbers)),
        (".workgroup_size_hint", attached_extents(module, kernel.id, "work_group_size_hint").map(numbers)),
        (".vec_type_hint", hinted_type(module, kernel.id).map(text)),
        (".device_enqueue_symbol", handle.map(|id| text(String::from_utf8_lossy(context.names.global(id))))),
        (".max_num_workgroups_x", x),
        (".max_num_workgroups_y", y),
        (".max_num_workgroups_z", z),
        (".uniform_work_group_size", is_uniform.then_some(Number(1))),
        (".language", opencl.map(|_| text("OpenCL C"))),
        (
            ".language_version",
            opencl.map(|node| numbers(node.operands.iter().take(2).filter_map(|each| each.as_int()))),
        ),
    ])
}

fn describe(context: &ModuleContext, kernel: &Resources, version: u8) -> Node {
    let (module, facts) = (context.module, kernel.facts);
    let explicit = (0..facts.arguments.list.len()).map(|index| argument(module, kernel, index));
    let name = String::from_utf8_lossy(context.names.global(kernel.id));
    let least_align = if kernel.implicit_bytes() > 0 { 8 } else { 4 };
    let mut entries = vec![
        (".args", List(explicit.chain(hidden_arguments(module, kernel, version)).collect())),
        (".group_segment_fixed_size", Number(facts.lds_bytes.into())),
        (".kernarg_segment_align", Number(facts.arguments.align.max(least_align))),
        (".kernarg_segment_size", Number(kernel.argument_bytes())),
        (".max_flat_workgroup_size", Number(facts.limits.threads.into())),
        (".name", text(&*name)),
        (".private_segment_fixed_size", Number(kernel.stack.bytes)),
        (".sgpr_count", Number(kernel.sgprs().into())),
        (".sgpr_spill_count", Number(kernel.stack.spilled_sgprs.into())),
        (".symbol", text(format!("{name}.kd"))),
        (".vgpr_count", Number(kernel.vector_registers().into())),
        (".vgpr_spill_count", Number(kernel.stack.spilled_vgprs.into())),
        (".wavefront_size", Number(kernel.chip.model.lanes.into())),
    ];
    entries.extend((version >= 5).then_some((".uses_dynamic_stack", Flag(kernel.stack.is_dynamic))));
    entries.extend(kernel.chip.has(MFMA).then_some((".agpr_count", Number(kernel.agprs.into()))));
    let has_mode = kernel.chip.has(WORK_GROUP_PROCESSORS) && version >= 5;
    entries.extend(has_mode.then_some((".workgroup_processor_mode", Number(1))));
    entries.extend(declared_properties(context, kernel, version));
    Map(entries)
}

fn printf_formats(module: &Module) -> Option<Node> {
    let format = |&id: &MetadataId| {
        Some(text(String::from_utf8_lossy(module.metadata.node(id).operand(0).as_bytes()?)))
    };
    let formats = module.metadata.named(PRINTF_FORMATS);
    (!formats.is_empty()).then(|| List(formats.iter().filter_map(format).collect()))
}

pub fn emit(out: &mut Stream, context: &ModuleContext, chip: &Subtarget, kernels: &[Resources], version: u8) {
    let described = kernels.iter().map(|kernel| describe(context, kernel, version));
    let root = Map(present([
        ("amdhsa.kernels", Some(List(described.collect()))),
        ("amdhsa.printf", printf_formats(context.module)),
        ("amdhsa.target", Some(text(chip.hsa_target()))),
        ("amdhsa.version", Some(numbers([1u8, if version < 5 { 1 } else { 2 }]))),
    ]));
    if out.is_object() {
        const METADATA_NOTE: u64 = 32;
        let mut bytes = Vec::new();
        root.write_packed(&mut bytes);
        out.switch_to(&Section::usual(SectionKind::Note));
        out.align(4);
        [7, bytes.len() as u64, METADATA_NOTE].into_iter().for_each(|word| out.int(4, word));
        out.bytes(b"AMDGPU\0\0");
        out.bytes(&bytes);
        return out.align(4);
    }
    root.write_yaml(out.text.str("\t.amdgpu_metadata\n---"), 0);
    out.text.str("\n...\n\t.end_amdgpu_metadata\n");
}
