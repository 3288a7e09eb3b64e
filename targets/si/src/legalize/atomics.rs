//! Which atomic updates an instruction does, and where that instruction cannot be trusted.

use xllc_ir::{Body, Module, RmwOp, SyncScope, Type, Value};

use crate::attributes::FloatMode;
use crate::instructions::{I, family};
use crate::processors::{
    CDNA4_INSTRUCTIONS, DEVICE_WIDE_ATOMICS, FLAT_FLOAT_ATOMICS, FLAT_PACKED_ATOMICS, FLUSHING_ATOMICS,
    GFX12_NAMES,
};
use crate::subtarget::{Subtarget, space};

pub fn has_flat_form(chip: &Subtarget, id: I) -> bool {
    match id {
        I::atomic_add_f32 => chip.has(FLAT_FLOAT_ATOMICS),
        I::atomic_pk_add_f16 | I::atomic_pk_add_bf16 => chip.has(FLAT_PACKED_ATOMICS),
        _ => true,
    }
}

pub fn instruction(chip: &Subtarget, op: RmwOp, ty: Type, words: u8, address_space: u32) -> Option<I> {
    let id = family::atomic(op, ty, words)?[usize::from(address_space == space::LOCAL)];
    let has_form = match address_space {
        space::FLAT => has_flat_form(chip, id),
        space::FAT => id != I::atomic_pk_add_bf16 || chip.has(CDNA4_INSTRUCTIONS) || chip.has(GFX12_NAMES),
        _ => true,
    };
    (has_form && id.is_on(chip)).then_some(id)
}

/// The host's memory, and that of other GPUs, lie behind PCIe. Floats fail in any memory that is coherent at a fine grain.
pub fn may_fail(chip: &Subtarget, module: &Module, body: &Body, atomic: Value) -> bool {
    if body.ty(body.operand(atomic, 0)).address_space() == space::LOCAL {
        return false;
    }
    let says = |promise: &str| module.metadata.attached(body.attachments(atomic), promise).is_some();
    let (is_near, is_coarse) = (says("amdgpu.no.remote.memory"), says("amdgpu.no.fine.grained.memory"));
    let is_within_device = !matches!(body.access(atomic).scope, SyncScope::System | SyncScope::OneAs);
    let (ty, is_device_wide) = (body.ty(atomic), chip.has(DEVICE_WIDE_ATOMICS));
    if !ty.element().is_float() {
        return !(is_near || is_coarse || is_device_wide && is_within_device);
    }
    let loses_denormals = chip.has(FLUSHING_ATOMICS)
        && ty == Type::F32
        && !says("amdgpu.ignore.denormal.mode")
        && !FloatMode::of(module.function_attributes(body.function)).flushes_singles();
    loses_denormals || !(is_coarse || is_device_wide && (is_near || is_within_device))
}
