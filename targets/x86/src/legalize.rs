//! The types and operations that x86-64 has. Integers narrower than 32 bits are promoted, which avoids partial
//! registers.

use xllc_backend::lowering::{Action, AtomicAction, AtomicOp, Lowered, TargetLowering, default_action};
use xllc_backend::vectors::{Passing, VectorUnit};
use xllc_ir::{Builder, CallingConvention, Module, Op, Result, RmwOp, Type, Value};
use xllc_isel::call::result_locations;

use crate::conventions::Convention;
use crate::machine::Subtarget;
use crate::processors::{AVX512F, CX16, F16C, FMA, POPCNT, SSE4_1};
use crate::select::is_long;
use crate::vectors::{self, halves, lanewise_row};

const fn lanes(element: Type, bits: u32) -> Type {
    Type::vector(element, bits / element.bits())
}

/// Those of SSE2, and then those that AVX adds.
#[rustfmt::skip]
const LEGAL: [Type; 18] = [
    Type::I32, Type::I64, Type::F32, Type::F64, Type::F80, Type::F128,
    lanes(Type::I32, 128), lanes(Type::I8, 128), lanes(Type::I16, 128), lanes(Type::I64, 128),
    lanes(Type::F32, 128), lanes(Type::F64, 128),
    lanes(Type::I32, 256), lanes(Type::I8, 256), lanes(Type::I16, 256), lanes(Type::I64, 256),
    lanes(Type::F32, 256), lanes(Type::F64, 256),
];

impl TargetLowering for Subtarget {
    fn usual_guard_offset(&self) -> Option<i64> {
        self.guard_offset
    }

    fn guard_segment(&self, register: Option<&str>) -> Option<u32> {
        match register {
            Some("gs") => Some(256),
            None | Some("fs") => Some(257),
            Some(_) => None,
        }
    }

    fn legal_types(&self) -> &[Type] {
        match (self.has_vectors(), self.has_avx()) {
            (false, _) => &LEGAL[..2],
            (true, false) => &LEGAL[..12],
            (true, true) => &LEGAL,
        }
    }

    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        self.has_vectors().then_some(self)
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        let legal_if = |holds: bool| if holds { Action::Legal } else { Action::Expand };
        let is_word = ty == Type::I32 || ty == Type::I64;
        match op {
            Select if ty != Type::I1 => Action::Legal,
            Bitcast => Action::Legal,
            BuildVector | ExtractElement | InsertElement => legal_if(!is_long(ty) && !is_long(from)),
            Fma | FMulAdd => legal_if(self.has(FMA) && matches!(ty.element(), Type::F32 | Type::F64)),
            FNeg | FAbs if ty.is_vector() => Action::Legal,
            _ if ty.is_vector() => legal_if(lanewise_row(op, ty, from, self).is_some()),
            Floor | Ceil | FTrunc | Rint | NearbyInt | RoundEven => {
                legal_if(self.has(SSE4_1) && matches!(ty, Type::F32 | Type::F64))
            }
            _ if ty == Type::F128 || from == Type::F128 => Action::Expand,
            ZExt | SExt if from == Type::I1 => Action::Legal,
            Trunc => Action::Legal,
            SMin | SMax | UMin | UMax | Abs | Ctlz | Cttz | Bswap | SExtInReg | Fshl | Fshr | MulHiU
            | MulHiS => legal_if(is_word),
            Ctpop => legal_if(is_word && self.features.has(POPCNT)),
            FAbs | Sqrt => Action::Legal,
            UiToFp => legal_if(from == Type::I32),
            FpToUi if ty == Type::I32 => Action::Promote(Type::I64),
            FpToUi => Action::Expand,
            _ => default_action(op, ty, from),
        }
    }

    fn action_on_illegal(&self, op: Op, ty: Type, from: Type) -> Action {
        let is_custom = match op {
            _ if !self.has_vectors() => false,
            _ if self.has(F16C) && halves::is_direct(op, ty, from) => true,
            Op::FpExt => from == Type::F16 && ty == Type::F32,
            Op::FpTrunc => ty == Type::F16,
            _ => false,
        };
        if is_custom { Action::Custom } else { Action::Expand }
    }

    /// The helpers take and give `half` in a vector register, so the calls keep that type.
    fn lower_custom(&self, builder: &mut Builder, conversion: Value) -> Result<Lowered> {
        let (ty, source) = (builder.ty(conversion), builder.operand(conversion, 0));
        if self.has(F16C) && halves::is_direct(builder.op(conversion), ty, builder.ty(source)) {
            return Ok(Lowered::Replaced(halves::convert(builder, source)));
        }
        let name = match builder.ty(source) {
            Type::F16 => "__extendhfsf2",
            Type::F32 => "__truncsfhf2",
            Type::F64 => "__truncdfhf2",
            Type::F80 => "__truncxfhf2",
            _ => "__trunctfhf2",
        };
        Ok(Lowered::Replaced(builder.call_external(ty, name, &[source])))
    }

    fn allows_access(&self, _space: u32, _bytes: u64, _align: u64) -> bool {
        true
    }

    fn has_narrow_access(&self, _ty: Type, bytes: u64) -> bool {
        matches!(bytes, 1 | 2 | 4)
    }

    /// A callee need not extend a narrow result, whatever its attributes say.
    fn trusts_extension_attributes(&self) -> bool {
        false
    }

    fn vector_passing(&self, module: &Module, ty: Type) -> Passing {
        if self.has_vectors() { vectors::passing(module, ty, self) } else { Passing::ByLanes }
    }

    fn returns_in_registers(
        &self,
        module: &Module,
        ty: Type,
        _: CallingConvention,
        _is_variadic: bool,
    ) -> bool {
        result_locations(self, module, ty, Convention::for_results()).is_some()
    }

    fn missing_vector_abi(&self, module: &Module, ty: Type) -> Option<&'static str> {
        let is_longer = module.layout.total_bits(ty) > 256 || ty.element() == Type::I1 && ty.lanes() > 32;
        (is_longer && self.has(AVX512F)).then_some("`+avx512f` passes it in a `zmm` register")
    }

    fn max_atomic_bits(&self) -> u32 {
        if self.has(CX16) { 128 } else { 64 }
    }

    fn min_cmpxchg_bits(&self) -> u32 {
        8
    }

    fn atomic_action(&self, op: AtomicOp, ty: Type, _space: u32) -> AtomicAction {
        match op {
            AtomicOp::CmpXchg => AtomicAction::Legal,
            _ if ty.lanes() * if ty.element().is_ptr() { 64 } else { ty.bits() } > 64 => {
                AtomicAction::CmpXchgLoop
            }
            AtomicOp::Rmw(RmwOp::Xchg | RmwOp::Add | RmwOp::Sub) => AtomicAction::Legal,
            AtomicOp::Rmw(_) => AtomicAction::CmpXchgLoop,
            _ => AtomicAction::Legal,
        }
    }
}
