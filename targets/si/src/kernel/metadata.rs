//! The HSA metadata note: YAML in assembly, MessagePack in an object.

use xllc_backend::pipeline::ModuleContext;
use xllc_ir::{GlobalId, Module};
use xllc_mc::{Section, SectionKind, Stream, Text};

use super::resources::Resources;
use crate::abi::Input;
use crate::subtarget::space;

enum Node {
    Number(u64),
    Flag(bool),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(&'static str, Node)>),
}

use Node::{Flag, List, Map, Number};

fn text(text: impl Into<String>) -> Node {
    Node::Text(text.into())
}

/// The implicit arguments of code object 5: offset, size, kind, and the attribute that says that it is not needed.
const HIDDEN: &[(u64, u64, &str, &str)] = &[
    (0, 4, "block_count_x", ""),
    (4, 4, "block_count_y", ""),
    (8, 4, "block_count_z", ""),
    (12, 2, "group_size_x", ""),
    (14, 2, "group_size_y", ""),
    (16, 2, "group_size_z", ""),
    (18, 2, "remainder_x", ""),
    (20, 2, "remainder_y", ""),
    (22, 2, "remainder_z", ""),
    (40, 8, "global_offset_x", ""),
    (48, 8, "global_offset_y", ""),
    (56, 8, "global_offset_z", ""),
    (64, 2, "grid_dims", ""),
    (80, 8, "hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    (88, 8, "multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
    (96, 8, "heap_v1", "amdgpu-no-heap-ptr"),
    (104, 8, "default_queue", "amdgpu-no-default-queue"),
    (112, 8, "completion_action", "amdgpu-no-completion-action"),
    (120, 4, "dynamic_lds_size", ""),
    (200, 8, "queue_ptr", "amdgpu-no-queue-ptr"),
];

/// Those of code object 4, of 8 bytes each.
const HIDDEN_4: [&str; 7] = [
    "global_offset_x",
    "global_offset_y",
    "global_offset_z",
    "hostcall_buffer",
    "default_queue",
    "completion_action",
    "multigrid_sync_arg",
];

pub fn code_object_version(module: &Module) -> u64 {
    module
        .metadata
        .module_flag("amdhsa_code_object_version")
        .and_then(|flag| flag.as_int())
        .map_or(6, |version| (version / 100).clamp(4, 6))
}

/// What OpenCL's `kernel_arg_*` lists say of an argument.
fn annotation<'m>(module: &'m Module, kernel: GlobalId, list: &str, index: usize) -> Option<&'m str> {
    let &(_, node) =
        module.globals[kernel].attachments.iter().find(|each| module.metadata.kind_name(each.0) == list)?;
    module.metadata.node(node).operands.get(index)?.as_str().filter(|text| !text.is_empty())
}

fn argument(module: &Module, kernel: &Resources, index: usize) -> Node {
    let argument = kernel.facts.arguments.list[index];
    let annotation = |list: &str| annotation(module, kernel.id, list, index);
    let address_space =
        (argument.ty.is_ptr() && !argument.is_by_reference).then(|| argument.ty.address_space());
    let kind = match (annotation("kernel_arg_base_type"), address_space) {
        (Some("sampler_t"), _) => "sampler",
        (Some("queue_t"), _) => "queue",
        (Some(name), _) if name.starts_with("image") && name.ends_with("_t") => "image",
        (_, Some(space::LOCAL)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        _ => "by_value",
    };
    let mut entries = vec![
        (".offset", Number(argument.offset)),
        (".size", Number(argument.size)),
        (".value_kind", text(kind)),
    ];
    let space_name = address_space.and_then(|number| {
        ["generic", "global", "region", "local", "constant", "private"].get(number as usize)
    });
    entries.extend(
        space_name
            .filter(|_| kind.ends_with("_buffer") || kind.ends_with("_pointer"))
            .map(|&name| (".address_space", text(name))),
    );
    if address_space == Some(space::LOCAL) {
        let attributes = module.attributes(module.function(kernel.id).attributes.param(index));
        entries.push((".pointee_align", Number(attributes.int("align").unwrap_or(1))));
    }
    entries.extend(annotation("kernel_arg_name").map(|name| (".name", text(name))));
    entries.extend(annotation("kernel_arg_type").map(|name| (".type_name", text(name))));
    entries.extend(
        annotation("kernel_arg_access_qual")
            .filter(|access| access.contains('_'))
            .map(|access| (".access", text(access))),
    );
    for (word, key) in [("const", ".is_const"), ("restrict", ".is_restrict"), ("volatile", ".is_volatile")] {
        entries.extend(
            annotation("kernel_arg_type_qual")
                .filter(|words| words.contains(word))
                .map(|_| (key, Flag(true))),
        );
    }
    Map(entries)
}

fn describe(context: &ModuleContext, kernel: &Resources, version: u64) -> Node {
    let (module, facts) = (context.module, kernel.facts);
    let attributes = module.function_attributes(kernel.id);
    let mut arguments: Vec<Node> = (0..facts.arguments.list.len())
        .filter(|&index| facts.arguments.list[index].size > 0)
        .map(|index| argument(module, kernel, index))
        .collect();
    let hidden = |offset: u64, size: u64, kind: &str| {
        Map(vec![
            (".offset", Number(facts.arguments.implicit + offset)),
            (".size", Number(size)),
            (".value_kind", text(format!("hidden_{kind}"))),
        ])
    };
    if kernel.has(Input::ImplicitArguments) && version >= 5 {
        let is_needed = |each: &&(u64, u64, &str, &str)| {
            attributes.string(each.3).is_none() && (each.2 != "dynamic_lds_size" || facts.has_dynamic_lds)
        };
        arguments.extend(HIDDEN.iter().filter(is_needed).map(|each| hidden(each.0, each.1, each.2)));
    } else if kernel.has(Input::ImplicitArguments) {
        arguments.extend((0..).zip(HIDDEN_4).map(|(index, kind)| hidden(8 * index, 8, kind)));
    }
    let name = String::from_utf8_lossy(context.names.global(kernel.id));
    let mut entries = vec![
        (".args", List(arguments)),
        (".group_segment_fixed_size", Number(facts.lds_bytes.into())),
        (
            ".kernarg_segment_align",
            Number(facts.arguments.align.max(if kernel.has(Input::ImplicitArguments) { 8 } else { 4 })),
        ),
        (".kernarg_segment_size", Number(kernel.argument_bytes())),
        (".max_flat_workgroup_size", Number(facts.threads.into())),
        (".name", text(&*name)),
        (".private_segment_fixed_size", Number(kernel.stack.bytes)),
        (".sgpr_count", Number(kernel.sgprs().into())),
        (".sgpr_spill_count", Number(kernel.stack.spilled_sgprs.into())),
        (".symbol", text(format!("{name}.kd"))),
        (".uses_dynamic_stack", Flag(kernel.stack.is_dynamic)),
        (".vgpr_count", Number(kernel.vgprs.into())),
        (".vgpr_spill_count", Number(kernel.stack.spilled_vgprs.into())),
        (".wavefront_size", Number(64)),
    ];
    entries.extend(
        facts
            .required_size
            .map(|size| (".reqd_workgroup_size", List(size.map(|each| Number(each.into())).into()))),
    );
    if attributes.string("uniform-work-group-size") == Some("true") {
        entries.push((".uniform_work_group_size", Number(1)));
    }
    if let Some(&node) = module.metadata.named("opencl.ocl.version").first() {
        let numbers = module.metadata.node(node).operands.iter().take(2).filter_map(|each| each.as_int());
        entries.extend([
            (".language", text("OpenCL C")),
            (".language_version", List(numbers.map(Number).collect())),
        ]);
    }
    Map(entries)
}

pub fn emit(out: &mut Stream, context: &ModuleContext, kernels: &[Resources], version: u64) {
    let chip = &context.plan::<crate::plan::Plan>().chip;
    let root = Map(vec![
        ("amdhsa.kernels", List(kernels.iter().map(|kernel| describe(context, kernel, version)).collect())),
        ("amdhsa.target", text(chip.hsa_target())),
        ("amdhsa.version", List(vec![Number(1), Number(if version < 5 { 1 } else { 2 })])),
    ]);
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

impl Node {
    fn write_packed(&self, out: &mut Vec<u8>) {
        // A small count shares its tag's byte.
        let head =
            |out: &mut Vec<u8>, count: usize, (short, limit): (u8, usize), long: u8| match count < limit {
                true => out.push(short | count as u8),
                false => out.extend(std::iter::once(long).chain((count as u32).to_be_bytes())),
            };
        let string = |out: &mut Vec<u8>, text: &str| {
            head(out, text.len(), (0xa0, 32), 0xdb);
            out.extend(text.bytes());
        };
        match self {
            Number(number) => head(out, *number as usize, (0, 128), 0xce),
            Flag(flag) => out.push(0xc2 | u8::from(*flag)),
            Node::Text(text) => string(out, text),
            List(items) => {
                head(out, items.len(), (0x90, 16), 0xdd);
                items.iter().for_each(|item| item.write_packed(out));
            }
            Map(entries) => {
                head(out, entries.len(), (0x80, 16), 0xdf);
                for (key, value) in entries {
                    string(out, key);
                    value.write_packed(out);
                }
            }
        }
    }

    fn write_yaml(&self, out: &mut Text, indent: usize) {
        let new_line = |out: &mut Text| {
            out.bytes.extend(std::iter::once(b'\n').chain(std::iter::repeat_n(b' ', indent)))
        };
        match self {
            Number(number) => _ = out.byte(b' ').uint(*number),
            Flag(flag) => _ = out.str(if *flag { " true" } else { " false" }),
            // The tag keeps a name such as `n` or `1` from becoming a flag or a number.
            Node::Text(text) => _ = out.str(" !str '").str(&text.replace('\'', "''")).byte(b'\''),
            List(items) if items.is_empty() => _ = out.str(" []"),
            List(items) => {
                for item in items {
                    new_line(out);
                    item.write_yaml(out.byte(b'-'), indent + 2);
                }
            }
            Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    if index == 0 && indent > 0 {
                        out.byte(b' ');
                    } else {
                        new_line(out);
                    }
                    value.write_yaml(out.str(key).byte(b':'), indent + 2);
                }
            }
        }
    }
}
