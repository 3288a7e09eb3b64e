//! What IR passes are told about GCN.

use xllc_backend::tti::{AddressMode, Below, Layer, RegisterKind};
use xllc_ir::{AttributeFlags, Body, Module, Op, Type, Value};

use crate::abi::is_kernel;
use crate::instructions::modifier;
use crate::operations::{Operation, Special};
use crate::processors::{ARCHITECTED_SCRATCH, GLOBAL, SCOPE_FIELD};
use crate::subtarget::{Subtarget, space};

pub struct GcnLayer(pub Subtarget);

pub fn buffer_offsets(chip: &Subtarget) -> std::ops::Range<i64> {
    0..1 << chip.model.buffer_offset_bits
}

/// The constants that a `global_`, `scratch_` or `flat_` instruction holds.
pub fn segment_offsets(chip: &Subtarget, segment: u32) -> std::ops::Range<i64> {
    let end = 1 << (chip.model.global_offset_bits - 1);
    if segment == modifier::FLAT && !chip.has(SCOPE_FIELD) { 0..end } else { -end..end }
}

/// The constants that an access adds to its address for free.
pub fn offset_range(chip: &Subtarget, address_space: u32) -> std::ops::Range<i64> {
    match address_space {
        space::LOCAL => 0..1 << 16,
        space::GLOBAL | space::CONSTANT if chip.has(GLOBAL) => segment_offsets(chip, modifier::GLOBAL),
        space::FLAT => 0..segment_offsets(chip, modifier::FLAT).end,
        space::PRIVATE if chip.has(ARCHITECTED_SCRATCH) => 0..segment_offsets(chip, modifier::SCRATCH).end,
        _ => buffer_offsets(chip),
    }
}

pub fn spaces_overlap(first: u32, second: u32) -> bool {
    let is_own_memory = |each: u32| matches!(each, space::LOCAL | space::PRIVATE | space::REGION);
    first == second
        || first == space::FLAT
        || second == space::FLAT
        || !is_own_memory(first) && !is_own_memory(second)
}

impl Layer for GcnLayer {
    fn name(&self) -> &'static str {
        "amdgcn"
    }

    fn is_legal_add_immediate(&self, _: Below, value: i64) -> bool {
        i32::try_from(value).is_ok()
    }

    fn is_legal_compare_immediate(&self, _: Below, value: i64) -> bool {
        i32::try_from(value).is_ok()
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, _: Type, address_space: u32) -> bool {
        let terms = u32::from(mode.has_base) + u32::from(mode.scale != 0);
        let is_global = matches!(address_space, space::GLOBAL | space::CONSTANT);
        offset_range(&self.0, address_space).contains(&mode.offset)
            && matches!(mode.scale, 0 | 1)
            && (!mode.has_global || address_space == space::LOCAL)
            && terms <= 1 + u32::from(is_global && !self.0.has(GLOBAL))
    }

    fn is_truncate_free(&self, _: Below, from: Type, to: Type) -> bool {
        from == Type::I64 && to == Type::I32
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        // What a kernel can hold at full occupancy.
        if kind == RegisterKind::Scalar { 24 } else { 0 }
    }

    fn max_inline_stores(&self, _: Below, _: bool) -> u32 {
        64
    }

    fn widest_merged_access(&self, _: Below) -> u64 {
        16
    }

    fn prefers_whole_words(&self, _: Below) -> bool {
        true
    }

    fn has_divergence(&self, _: Below) -> bool {
        true
    }

    fn is_source_of_divergence(&self, _: Below, module: &Module, body: &Body, value: Value) -> bool {
        match body.op(value) {
            Op::Param => {
                let attributes = module.function(body.function).attributes.param(value.as_u32() as usize);
                !is_kernel(module, body.function) && !module.attributes(attributes).has(AttributeFlags::INREG)
            }
            Op::ResultAddress => true,
            Op::Load => {
                matches!(body.ty(body.operand(value, 0)).address_space(), space::PRIVATE | space::FLAT)
            }
            Op::Custom => match Operation::of(body, value) {
                Some(Operation::Input(input)) => input.item_dimension().is_some(),
                Some(Operation::Row(id)) => id.row().differs_by_lane(),
                Some(Operation::Special(special)) => {
                    use Special::*;
                    matches!(
                        special,
                        BufferAtomic
                            | WriteLane
                            | InverseBallot
                            | UpdateDpp
                            | PerLane
                            | MergeLanes
                            | If
                            | Else
                            | Loop
                    )
                }
                None => true,
            },
            Op::Call => body.intrinsic(module, value).is_none(),
            Op::Alloca => false,
            op => !op.is_terminator() || op.is_call(),
        }
    }

    fn is_always_uniform(&self, _: Below, _: &Module, body: &Body, value: Value) -> bool {
        if let Some(asm) = body.as_inline_asm(body.operands(value).next().unwrap_or(value)) {
            let mut outputs = asm.constraints.split(',').filter_map(|each| each.strip_prefix('='));
            return outputs.all(|codes| codes.trim_start_matches(['&', '{']).starts_with('s'));
        }
        [Special::ReadFirstLane, Special::ReadLane, Special::Ballot].iter().any(|each| each.is(body, value))
    }

    fn flat_address_space(&self, _: Below) -> Option<u32> {
        Some(space::FLAT)
    }

    fn spaces_may_alias(&self, _: Below, first: u32, second: u32) -> bool {
        spaces_overlap(first, second)
    }

    fn assumed_address_space(&self, _: Below, module: &Module, body: &Body, pointer: Value) -> Option<u32> {
        // The host has no other memory to point at.
        let is_from_host = match body.op(pointer) {
            Op::Param => is_kernel(module, body.function),
            Op::Load => body.ty(body.operand(pointer, 0)).address_space() == space::CONSTANT,
            _ => false,
        };
        is_from_host.then_some(space::GLOBAL)
    }
}
