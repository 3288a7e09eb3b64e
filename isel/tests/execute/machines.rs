//! Imaginary targets that between them take every path through the legaliser.

use xllc_backend::lowering::{Action, AtomicAction, AtomicOp, TargetLowering, default_action};
use xllc_backend::pipeline::{ModuleContext, Pass, Point};
use xllc_backend::subtarget::{Chip, FunctionTarget, TargetSpec};
use xllc_backend::target::{CompiledFunction, TargetMachine};
use xllc_backend::tti::{AddressMode, Below, Layer, RegisterKind};
use xllc_backend::vectors::VectorUnit;
use xllc_ir::{Access, Builder, DataLayout, Diagnostic, Op, Result, RmwOp, Type, Value};

use crate::wide_unit::{self, WideUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Register pairs, many intrinsics, division by helpers, post-increment.
    Dsp,
    /// 32-bit integers, hardly any operation, and no library.
    Bare,
    /// Storage vectors, 64-bit integers by halves, and no library.
    Gpu,
    /// Every integer width, a few legal vectors, and any alignment.
    Desktop,
    /// 32-bit integers, and a unit with vectors of 128 bytes and predicates.
    Wide,
}

pub const KINDS: [Kind; 5] = [Kind::Dsp, Kind::Bare, Kind::Gpu, Kind::Desktop, Kind::Wide];

const fn vector(element: Type, lanes: u32) -> Type {
    Type::vector(element, lanes)
}

impl TargetLowering for Kind {
    fn legal_types(&self) -> &[Type] {
        use Type as T;
        match self {
            Kind::Dsp => &[T::I32, T::I64, T::F32, T::F64],
            Kind::Bare => &[T::I32, T::F32, T::F64],
            Kind::Wide => wide_unit::LEGAL,
            Kind::Gpu => const { &[T::I16, T::I32, T::I64, T::F32, T::F64, vector(T::I16, 2)] },
            Kind::Desktop => {
                const {
                    &[
                        T::I8,
                        T::I16,
                        T::I32,
                        T::I64,
                        T::F32,
                        T::F64,
                        vector(T::I32, 4),
                        vector(T::F32, 4),
                        vector(T::I64, 2),
                    ]
                }
            }
        }
    }

    fn storage_vectors(&self) -> &[Type] {
        match self {
            Kind::Gpu => {
                const { &[vector(Type::I32, 2), vector(Type::I32, 3), vector(Type::I32, 4), vector(Type::F32, 4)] }
            }
            _ => &[],
        }
    }

    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        (*self == Kind::Wide).then_some(&WideUnit)
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        let is_long = ty == Type::I64 || from == Type::I64;
        match (self, op) {
            (Kind::Wide, _) if ty.is_vector() || from.is_vector() => wide_unit::action(op, ty, from),
            (_, Add | Sub | And | Xor | FAdd | FMul) if ty.is_vector() => Action::Legal,
            _ if ty.is_vector() || from.is_vector() || from == Type::I1 && op != Select => {
                default_action(op, ty, from)
            }
            (_, Sqrt | Fma) => Action::Legal,
            (Kind::Dsp | Kind::Bare | Kind::Gpu, UDiv | SDiv | URem | SRem) => Action::Expand,
            (Kind::Dsp, Pair | SExtInReg | SMin | SMax | UMin | UMax | Abs | Ctlz | Ctpop | BitReverse) => {
                Action::Legal
            }
            (Kind::Dsp, MulHiU | MulHiS | Fshl) if !is_long => Action::Legal,
            (Kind::Dsp, Mul) if is_long => Action::Expand,
            (Kind::Dsp, FDiv) => Action::Expand,
            (Kind::Bare, FpToUi | UiToFp | FNeg | FSub) => Action::Expand,
            (Kind::Bare, Select) if ty.is_float() => Action::Expand,
            (Kind::Gpu, Pair) if is_long => Action::Legal,
            (Kind::Gpu, Bitcast | PtrToInt | IntToPtr) => Action::Legal,
            (Kind::Gpu, _) if is_long => Action::Expand,
            (Kind::Gpu, MulHiU | Fshr | Ctlz | Cttz | Ctpop | MinNum | MaxNum | FTrunc)
                if ty != Type::I16 =>
            {
                Action::Legal
            }
            (Kind::Gpu, SiToFp | UiToFp | FpToSi | FpToUi) if [ty, from].contains(&Type::I16) => {
                Action::Promote(Type::I32)
            }
            (Kind::Desktop, URem | FpToUi | UiToFp) => Action::Expand,
            (Kind::Desktop, Mul | SDiv | Ctlz | Cttz | Bswap | AShr | LShr | SAddSat | MulHiS)
                if ty.bits() < 32 =>
            {
                Action::Promote(Type::I32)
            }
            _ => default_action(op, ty, from),
        }
    }

    fn allows_access(&self, _: u32, bytes: u64, align: u64) -> bool {
        match self {
            Kind::Desktop => true,
            Kind::Gpu => align >= bytes.min(4),
            Kind::Wide => align >= bytes.min(16),
            _ => align >= bytes,
        }
    }

    fn has_narrow_access(&self, _: Type, _: u64) -> bool {
        *self == Kind::Desktop
    }

    fn has_runtime_library(&self) -> bool {
        matches!(self, Kind::Dsp | Kind::Desktop | Kind::Wide)
    }

    fn min_cmpxchg_bits(&self) -> u32 {
        if *self == Kind::Desktop { 8 } else { 32 }
    }

    fn atomic_action(&self, op: AtomicOp, _: Type, _: u32) -> AtomicAction {
        match op {
            _ if matches!(self, Kind::Bare | Kind::Wide) => AtomicAction::NotAtomic,
            AtomicOp::Rmw(RmwOp::Add) if *self != Kind::Gpu => AtomicAction::Legal,
            AtomicOp::Rmw(_) | AtomicOp::CmpXchg if *self == Kind::Dsp => AtomicAction::LoadLinkedLoop,
            AtomicOp::Rmw(_) => AtomicAction::CmpXchgLoop,
            _ => AtomicAction::Legal,
        }
    }

    fn load_linked(&self, builder: &mut Builder, ty: Type, pointer: Value) -> Option<Value> {
        Some(builder.load(ty, pointer, Access { volatile: true, ..Access::aligned(ty.bits() as u64 / 8) }))
    }

    fn store_conditional(&self, builder: &mut Builder, pointer: Value, value: Value) -> Option<Value> {
        let access = Access::aligned(builder.ty(value).bits() as u64 / 8);
        builder.store(pointer, value, access);
        Some(builder.bool(true))
    }

    fn orders_atomics_with_fences(&self) -> bool {
        *self == Kind::Dsp
    }
}

impl Layer for Kind {
    fn name(&self) -> &'static str {
        "imaginary"
    }

    fn is_legal_add_immediate(&self, _: Below, value: i64) -> bool {
        value.unsigned_abs() < 1 << 15
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, _: Type, _: u32) -> bool {
        match (self, mode.scale) {
            (_, 0) => mode.offset.unsigned_abs() < 1024,
            (Kind::Desktop, 1 | 2 | 4 | 8) => true,
            (Kind::Dsp, 1 | 2 | 4 | 8) => mode.offset == 0,
            _ => false,
        }
    }

    fn has_post_increment(&self, _: Below, _: Type, _: u32, step: i64) -> bool {
        *self == Kind::Dsp && step.abs() < 32
    }

    fn register_count(&self, _: Below, _: RegisterKind) -> u32 {
        24
    }

    fn has_jump_tables(&self, _: Below) -> bool {
        *self != Kind::Gpu
    }

    fn are_branches_cheap(&self, _: Below) -> bool {
        matches!(self, Kind::Desktop | Kind::Bare)
    }

    fn sinks_compares(&self, _: Below) -> bool {
        *self == Kind::Desktop
    }
}

pub struct Machine {
    pub kind: Kind,
    spec: TargetSpec,
}

impl Machine {
    pub fn new(kind: Kind) -> Self {
        Self { kind, spec: TargetSpec::default() }
    }
}

impl TargetMachine for Machine {
    fn data_layout(&self) -> DataLayout {
        let pointers =
            if matches!(self.kind, Kind::Dsp | Kind::Bare | Kind::Wide) { "p:32:32" } else { "p:64:64" };
        DataLayout::parse(&format!("e-{pointers}-i64:64-i128:128")).unwrap()
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        Ok(FunctionTarget::new(chip, self.kind, self.kind))
    }

    fn passes(&self, _: Point) -> Vec<Pass> {
        Vec::new()
    }

    fn join(&self, _: &ModuleContext, _: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        Err(Diagnostic::new("an imaginary machine makes no file"))
    }
}
