//! Build attributes: what the code asks of the processor and of the objects that it is linked with.

use xllc_backend::pipeline::ModuleContext;
use xllc_backend::subtarget::{Features, TargetSpec};
use xllc_ir::metadata::Operand;
use xllc_mc::{Section, SectionKind, Stream};

use crate::processors::{D32, DIVIDE, FP16, NEON, STRICT_ALIGN, THUMB_DIVIDE, VFP3_D16, VFP4_D16};
use crate::subtarget::Subtarget;

const SHT_ARM_ATTRIBUTES: u32 = 0x7000_0003;

const FILE: u8 = 1;
const CPU_NAME: u8 = 5;
const CPU_ARCH: u8 = 6;
const CPU_ARCH_PROFILE: u8 = 7;
const ARM_ISA_USE: u8 = 8;
const THUMB_ISA_USE: u8 = 9;
const FP_ARCH: u8 = 10;
const ADVANCED_SIMD_ARCH: u8 = 12;
const PCS_RW_DATA: u8 = 15;
const PCS_RO_DATA: u8 = 16;
const PCS_GOT_USE: u8 = 17;
const PCS_WCHAR_T: u8 = 18;
const FP_DENORMAL: u8 = 20;
const FP_NUMBER_MODEL: u8 = 23;
const ALIGN_NEEDED: u8 = 24;
const ALIGN_PRESERVED: u8 = 25;
const ENUM_SIZE: u8 = 26;
const VFP_ARGS: u8 = 28;
const UNALIGNED_ACCESS: u8 = 34;
const FP_16BIT_FORMAT: u8 = 38;
const DIV_USE: u8 = 44;

/// The name that `.fpu` takes, and its number as an attribute.
fn floating_point_unit(used: Features) -> (&'static str, u8) {
    let version = 2 + u8::from(used.has(VFP3_D16)) + u8::from(used.has(VFP4_D16));
    match (version, used.has(D32), used.has(NEON)) {
        (2, ..) => ("vfpv2", 2),
        (3, _, true) if used.has(FP16) => ("neon-fp16", 3),
        (3, _, true) => ("neon", 3),
        (3, true, _) => ("vfpv3", 3),
        (3, ..) => ("vfpv3-d16", 4),
        (_, _, true) => ("neon-vfpv4", 5),
        (_, true, _) => ("vfpv4", 5),
        _ => ("vfpv4-d16", 6),
    }
}

/// The numeric attributes in order of their tags, without those that have their default of 0.
fn numbers(context: &ModuleContext, usual: &Subtarget, used: Features) -> impl Iterator<Item = (u8, u8)> {
    let flag = |name: &str| match context.module.metadata.module_flag(name) {
        Some(Operand::Constant(constant)) => constant.as_signed(),
        _ => None,
    };
    let is_pic = u8::from(context.options.position_independent);
    let all = [
        (CPU_ARCH, 10),
        (CPU_ARCH_PROFILE, b'A'),
        (ARM_ISA_USE, 1),
        (THUMB_ISA_USE, 2),
        (FP_ARCH, floating_point_unit(used).1),
        (ADVANCED_SIMD_ARCH, if used.has(NEON) { 1 + u8::from(used.has(VFP4_D16)) } else { 0 }),
        (PCS_RW_DATA, is_pic),
        (PCS_RO_DATA, is_pic),
        (PCS_GOT_USE, 1 + is_pic),
        (PCS_WCHAR_T, flag("wchar_size").filter(|size| matches!(size, 2 | 4)).unwrap_or(0) as u8),
        (FP_DENORMAL, 1),
        (FP_NUMBER_MODEL, 3),
        (ALIGN_NEEDED, 1),
        (ALIGN_PRESERVED, 1),
        (ENUM_SIZE, flag("min_enum_size").map_or(0, |size| if size == 1 { 1 } else { 2 })),
        (VFP_ARGS, u8::from(usual.is_hard_float)),
        (UNALIGNED_ACCESS, u8::from(!used.has(STRICT_ALIGN))),
        (FP_16BIT_FORMAT, 1),
        (DIV_USE, 2 * u8::from(used.has(DIVIDE) || used.has(THUMB_DIVIDE))),
    ];
    all.into_iter().filter(|&(_, value)| value != 0)
}

/// What an assembler and a processor must have for the code of all the functions.
fn used_features(context: &ModuleContext) -> Features {
    let each = context.function_targets.features_in(context.module);
    let any = Features::all_of(&each);
    if each.iter().all(|own| own.has(STRICT_ALIGN)) { any } else { any.without(STRICT_ALIGN) }
}

pub fn emit(context: &ModuleContext, spec: &TargetSpec, usual: &Subtarget, out: &mut Stream) {
    let used = used_features(context);
    // GNU's assembler knows only Arm's own processors.
    let cpu = Some(spec.cpu.as_str()).filter(|cpu| cpu.starts_with("cortex"));
    if !out.is_object() {
        let text = out.text.str("\t.syntax\tunified\n");
        match cpu {
            Some(cpu) => text.str("\t.cpu\t").str(cpu),
            None => text.str("\t.arch\tarmv7-a"),
        };
        text.str("\n\t.fpu\t").str(floating_point_unit(used).0).byte(b'\n');
        text.str(if used.has(DIVIDE) || used.has(THUMB_DIVIDE) { "\t.arch_extension\tidiv\n" } else { "" });
        for (tag, value) in numbers(context, usual, used) {
            text.str("\t.eabi_attribute\t").uint(tag).str(", ").uint(value).byte(b'\n');
        }
        return;
    }
    let mut list = Vec::new();
    if let Some(cpu) = cpu {
        list.extend([&[CPU_NAME], cpu.as_bytes(), &[0]].concat());
    }
    list.extend(numbers(context, usual, used).flat_map(<[u8; 2]>::from));
    // Each length counts its own field, and the inner one its tag too.
    let file = [&[FILE][..], &(list.len() as u32 + 5).to_le_bytes(), &list].concat();
    out.switch_to(&Section::named(b".ARM.attributes", SectionKind::Special(SHT_ARM_ATTRIBUTES)));
    out.bytes(&[&b"A"[..], &(file.len() as u32 + 10).to_le_bytes(), b"aeabi\0", &file].concat());
    out.switch_to(&Section::usual(SectionKind::Code));
}
