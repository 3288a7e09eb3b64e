//! What IR passes may know of NVIDIA's GPUs.

use xllc_backend::tti::{AddressMode, Below, Layer, RegisterKind};
use xllc_ir::{AttributeFlags, Body, CallingConvention, Module, Op, Type, Value};

use crate::instructions::Space;
use crate::processors::JUMP_TABLES;
use crate::subtarget::Subtarget;

pub struct PtxLayer {
    pub subtarget: Subtarget,
}

pub fn is_kernel(module: &Module, function: xllc_ir::GlobalId) -> bool {
    module.globals[function]
        .as_function()
        .is_some_and(|each| each.convention == CallingConvention::PTX_KERNEL)
}

/// Whether `value` is read from a kernel's parameters.
fn is_launch_argument(body: &Body, value: Value) -> bool {
    let value = body.matches(value, Op::ExtractValue).map_or(value, |[whole]| whole);
    body.matches(value, Op::Load)
        .is_some_and(|[address]| body.ty(address).address_space() == Space::PARAMETER)
}

impl Layer for PtxLayer {
    fn name(&self) -> &'static str {
        "nvptx"
    }

    fn is_legal_add_immediate(&self, _: Below, _value: i64) -> bool {
        true
    }

    fn is_legal_compare_immediate(&self, _: Below, _value: i64) -> bool {
        true
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, _ty: Type, _space: u32) -> bool {
        let terms = u8::from(mode.has_global) + u8::from(mode.has_base) + u8::from(mode.scale != 0);
        terms <= 1 && matches!(mode.scale, 0 | 1) && i32::try_from(mode.offset).is_ok()
    }

    /// A register of 64 bits is two of the hardware's.
    fn is_truncate_free(&self, below: Below, from: Type, to: Type) -> bool {
        from == Type::I64 && to == Type::I32 || below.is_truncate_free(from, to)
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        if kind == RegisterKind::Scalar { 64 } else { 0 }
    }

    fn has_jump_tables(&self, _: Below) -> bool {
        self.subtarget.has(JUMP_TABLES)
    }

    fn max_inline_stores(&self, _: Below, _optimize_size: bool) -> u32 {
        32
    }

    fn widest_merged_access(&self, _: Below) -> u64 {
        16
    }

    fn has_divergence(&self, _: Below) -> bool {
        true
    }

    fn flat_address_space(&self, _: Below) -> Option<u32> {
        Some(0)
    }

    fn assumed_address_space(&self, _: Below, module: &Module, body: &Body, pointer: Value) -> Option<u32> {
        // The host has pointers only to global memory.
        let is_from_host = || !self.subtarget.is_opencl && is_kernel(module, body.function);
        match body.op(pointer) {
            Op::Alloca => Some(Space::LOCAL),
            Op::Global => body
                .as_global(pointer)
                .and_then(|(id, _)| module.globals[id].as_variable())
                .map(|_| Space::GLOBAL),
            Op::Load | Op::ExtractValue => {
                (is_launch_argument(body, pointer) && is_from_host()).then_some(Space::GLOBAL)
            }
            Op::IntToPtr => (is_launch_argument(body, body.operand(pointer, 0)) && is_from_host())
                .then_some(Space::GLOBAL),
            Op::Param => {
                let set = module.function(body.function).attributes.param(pointer.as_u32() as usize);
                (is_from_host() && !module.attributes(set).has(AttributeFlags::BYVAL))
                    .then_some(Space::GLOBAL)
            }
            _ => None,
        }
    }

    fn spaces_may_alias(&self, _: Below, first: u32, second: u32) -> bool {
        use Space::*;
        match (Space::numbered(first), Space::numbered(second)) {
            (Generic, _) | (_, Generic) | (Shared, Cluster) | (Cluster, Shared) => true,
            (first, second) => first == second,
        }
    }
}
