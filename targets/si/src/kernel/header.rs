//! The three ways in which runtimes learn a kernel's resources.

use std::fmt::Write;

use xllc_backend::emit::binding_of;
use xllc_backend::pipeline::ModuleContext;
use xllc_mc::{Expr, Section, SectionKind, Stream, SymbolKind, Visibility};

use super::object::R_REL64;
use super::resources::Resources;
use crate::abi::Input;
use crate::processors::{ARCHITECTED_SCRATCH, GFX11_NAMES, IEEE_MODE, MFMA, PRELOAD, WORK_GROUP_PROCESSORS};

/// Pairs of a register and its value, for Mesa.
pub fn register_settings(out: &mut Stream, kernel: &Resources) {
    let (block_bytes, most) = if kernel.chip.has(GFX11_NAMES) { (256, 32767) } else { (1024, 8191) };
    let scratch_blocks =
        (u64::from(kernel.chip.model.lanes) * kernel.stack.bytes).div_ceil(block_bytes).min(most) as u32;
    let (sgpr_spills, vgpr_spills) = (kernel.stack.spilled_sgprs, kernel.stack.spilled_vgprs);
    let settings = [
        (0xb848, kernel.resources_1()),
        (0xb84c, kernel.resources_2()),
        (0xb860, scratch_blocks << 12),
        (4, sgpr_spills),
        (8, vgpr_spills),
    ];
    out.switch_to(&Section::named(b".AMDGPU.config", SectionKind::Metadata));
    settings
        .into_iter()
        .flat_map(|(register, value)| [register, value])
        .for_each(|word| out.int(4, word.into()));
}

/// `size` bytes, which are zero but for the fields: an offset, a size and a value each.
fn record(out: &mut Stream, size: usize, fields: &[(usize, usize, u64)]) {
    let mut bytes = vec![0; size];
    fields.iter().for_each(|&(offset, size, value)| {
        bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size])
    });
    out.bytes(&bytes);
}

fn directives(out: &mut Stream, prefix: &str, separator: &str, fields: &[(&str, u64)]) {
    for (name, value) in fields {
        out.text.str("\t\t").str(prefix).str(name).str(separator).uint(*value).byte(b'\n');
    }
}

/// `amd_kernel_code_t`, which lies between a kernel's symbol and its code.
pub fn kernel_code(out: &mut Stream, context: &ModuleContext, kernel: &Resources) {
    let has = |input: Input| u64::from(kernel.has(input));
    let (first, second) = (kernel.resources_1(), kernel.resources_2());
    let field = |word: u32, start: u32, bits: u32| u64::from(word >> start & ((1 << bits) - 1));
    let alignment = kernel.facts.arguments.align.max(16).ilog2().into();
    if out.is_object() {
        const KERNEL_SYMBOL: u8 = 10;
        out.set_kind(context.names.global(kernel.id), SymbolKind::Special(KERNEL_SYMBOL));
        // Four-byte private elements, and 64-bit pointers.
        let properties = kernel.properties() | 1 << 17 | 1 << 19 | u32::from(kernel.stack.is_dynamic) << 20;
        let properties = properties | u32::from(kernel.chip.id.xnack.may_be_on()) << 22;
        let [major, minor, stepping] = kernel.chip.model.version.map(u64::from);
        #[rustfmt::skip]
        let fields = [
            (0, 4, 1), (4, 4, 2), (8, 2, 1), (10, 2, major), (12, 2, minor), (14, 2, stepping), (16, 8, 256),
            (48, 4, first.into()), (52, 4, second.into()), (56, 4, properties.into()), (60, 4, kernel.stack.bytes),
            (64, 4, kernel.facts.lds_bytes.into()), (72, 8, kernel.argument_bytes()), (84, 2, kernel.sgprs().into()),
            (86, 2, kernel.vgprs.into()), (100, 1, alignment), (101, 1, 4), (102, 1, 4), (103, 1, 6), (104, 4, u64::MAX),
        ];
        return record(out, 256, &fields);
    }
    out.text
        .str("\t.amdgpu_hsa_kernel ")
        .name(context.names.global(kernel.id))
        .str("\n\t.amd_kernel_code_t\n");
    directives(
        out,
        "",
        " = ",
        &[
            ("granulated_workitem_vgpr_count", field(first, 0, 6)),
            ("granulated_wavefront_sgpr_count", field(first, 6, 4)),
            ("float_mode", kernel.mode.field().into()),
            ("enable_dx10_clamp", kernel.mode.has_dx10_clamp.into()),
            ("enable_ieee_mode", kernel.mode.is_ieee.into()),
            ("enable_sgpr_private_segment_wave_byte_offset", kernel.stack.is_set_up.into()),
            ("user_sgpr_count", kernel.user_sgprs().into()),
            ("enable_sgpr_workgroup_id_x", has(Input::GroupX)),
            ("enable_sgpr_workgroup_id_y", has(Input::GroupY)),
            ("enable_sgpr_workgroup_id_z", has(Input::GroupZ)),
            ("enable_vgpr_workitem_id", kernel.last_item_dimension().into()),
            ("granulated_lds_size", field(second, 15, 9)),
            ("enable_sgpr_private_segment_buffer", 1),
            ("enable_sgpr_dispatch_ptr", has(Input::DispatchPointer)),
            ("enable_sgpr_queue_ptr", has(Input::QueuePointer)),
            ("enable_sgpr_kernarg_segment_ptr", has(Input::Arguments)),
            ("enable_sgpr_dispatch_id", has(Input::DispatchId)),
            ("enable_sgpr_flat_scratch_init", has(Input::FlatScratch)),
            ("private_element_size", 1),
            ("is_ptr64", 1),
            ("is_dynamic_callstack", kernel.stack.is_dynamic.into()),
            ("is_xnack_enabled", kernel.chip.id.xnack.may_be_on().into()),
            ("workitem_private_segment_byte_size", kernel.stack.bytes),
            ("workgroup_group_segment_byte_size", kernel.facts.lds_bytes.into()),
            ("kernarg_segment_byte_size", kernel.argument_bytes()),
            ("wavefront_sgpr_count", kernel.sgprs().into()),
            ("workitem_vgpr_count", kernel.vgprs.into()),
            ("kernarg_segment_alignment", alignment),
        ],
    );
    out.text.str("\t.end_amd_kernel_code_t\n");
}

/// The HSA kernel descriptor, `NAME.kd`.
pub fn descriptor(out: &mut Stream, context: &ModuleContext, kernel: &Resources, version: u8) {
    let has = |input: Input| u64::from(kernel.has(input));
    out.switch_to(&Section::usual(SectionKind::ReadOnly));
    out.align(64);
    if out.is_object() {
        let (global, code) = (&context.module.globals[kernel.id], context.names.global(kernel.id));
        let (name, binding) = ([code, b".kd"].concat(), binding_of(global));
        out.bind(&name, binding.0, binding.1);
        // The descriptor's distance to the code must be known when linking.
        out.bind(
            code,
            binding.0,
            if binding.1 == Visibility::Default { Visibility::Protected } else { binding.1 },
        );
        out.set_kind(&name, SymbolKind::Object);
        out.set_size(&name, Expr { offset: 64, ..Expr::default() });
        out.label(&name);
        out.relocation(16, R_REL64, code, 16);
        let properties = kernel.properties() | u32::from(kernel.stack.is_dynamic && version >= 5) << 11;
        #[rustfmt::skip]
        let fields = [
            (0, 4, kernel.facts.lds_bytes.into()), (4, 4, kernel.stack.bytes), (8, 4, kernel.argument_bytes()),
            (48, 4, kernel.resources_1().into()), (52, 4, kernel.resources_2().into()), (56, 2, properties.into()),
            (44, 4, kernel.resources_3().into()), (58, 2, kernel.facts.entry.preloaded_words.into()),
        ];
        return record(out, 64, &fields);
    }
    out.text.str("\t.amdhsa_kernel ").name(context.names.global(kernel.id)).byte(b'\n');
    let fields: &[(&str, u64)] = &[
        ("group_segment_fixed_size", kernel.facts.lds_bytes.into()),
        ("private_segment_fixed_size", kernel.stack.bytes),
        ("kernarg_size", kernel.argument_bytes()),
        ("user_sgpr_count", kernel.user_sgprs().into()),
        ("user_sgpr_dispatch_ptr", has(Input::DispatchPointer)),
        ("user_sgpr_queue_ptr", has(Input::QueuePointer)),
        ("user_sgpr_kernarg_segment_ptr", has(Input::Arguments)),
        ("user_sgpr_dispatch_id", has(Input::DispatchId)),
        ("system_sgpr_workgroup_id_x", has(Input::GroupX)),
        ("system_sgpr_workgroup_id_y", has(Input::GroupY)),
        ("system_sgpr_workgroup_id_z", has(Input::GroupZ)),
        ("system_vgpr_workitem_id", kernel.last_item_dimension().into()),
        ("next_free_vgpr", kernel.claimed_vgprs().into()),
        ("next_free_sgpr", kernel.numbered_sgprs.into()),
        ("reserve_vcc", kernel.uses_vcc.into()),
        ("float_denorm_mode_32", kernel.mode.single_denormals.into()),
        ("float_denorm_mode_16_64", kernel.mode.other_denormals.into()),
    ];
    let (chip, has_stack) = (kernel.chip, kernel.stack.is_set_up.into());
    let groups: [(bool, &[(&str, u64)]); 9] = [
        (true, fields),
        (chip.has(ARCHITECTED_SCRATCH), &[("enable_private_segment", has_stack)]),
        (
            !chip.has(ARCHITECTED_SCRATCH),
            &[
                ("user_sgpr_private_segment_buffer", 1),
                ("user_sgpr_flat_scratch_init", has(Input::FlatScratch)),
                ("system_sgpr_private_segment_wavefront_offset", has_stack),
                ("reserve_flat_scratch", has(Input::FlatScratch)),
            ],
        ),
        (
            chip.has(IEEE_MODE),
            &[("dx10_clamp", kernel.mode.has_dx10_clamp.into()), ("ieee_mode", kernel.mode.is_ieee.into())],
        ),
        (
            chip.has(PRELOAD),
            &[("user_sgpr_kernarg_preload_length", kernel.facts.entry.preloaded_words.into())],
        ),
        (chip.has(MFMA), &[("accum_offset", kernel.first_agpr().into())]),
        (
            chip.has(WORK_GROUP_PROCESSORS),
            &[
                ("wavefront_size32", 1),
                ("workgroup_processor_mode", 1),
                ("memory_ordered", 1),
                ("forward_progress", 1),
            ],
        ),
        (chip.model.most_prefetched > 0, &[("inst_pref_size", kernel.prefetched_lines().into())]),
        (version >= 5, &[("uses_dynamic_stack", kernel.stack.is_dynamic.into())]),
    ];
    groups.iter().filter(|group| group.0).for_each(|group| directives(out, ".amdhsa_", " ", group.1));
    out.text.str("\t.end_amdhsa_kernel\n");
}

pub fn comment(out: &mut Stream, context: &ModuleContext, kernel: &Resources) {
    let more = if kernel.stack.is_dynamic { " or more" } else { "" };
    let _ = writeln!(
        out.text.str("; Kernel ").name(context.names.global(kernel.id)),
        ": {} SGPRs, {} VGPRs, {} bytes of scratch{more}, {} bytes of LDS, occupancy {}",
        kernel.sgprs(),
        kernel.vector_registers(),
        kernel.stack.bytes,
        kernel.facts.lds_bytes,
        kernel.occupancy()
    );
}
