//! What GCN has, and how the rest is made of it.
//!
//! No vector, and no type under 32 bits, is legal. The instructions for `half` are reached through the target's
//! own operations, whose operands the legaliser hands over in the low half of an `i32`.

pub mod atomics;
pub mod buffers;
mod float;
mod integer;

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::{
    Action, AtomicAction, AtomicOp, Lowered, StackWindow, TargetLowering, default_action,
};
use xllc_ir::{Body, Builder, CallingConvention, Module, Op, Result, Type, Value};
use xllc_isel::call::result_locations;

use crate::abi::CallAssigner;
use crate::attributes::high_address_bits;
use crate::instructions::I;
use crate::operations::{Operation, Special};
use crate::processors::{
    ARCHITECTED_SCRATCH, DOUBLE_ROUNDING, FLAT, THREE_WORDS, UNALIGNED_GLOBAL, WIDE_LDS,
};
use crate::subtarget::{Subtarget, space};

pub use float::real;

pub struct Lowering {
    pub chip: Subtarget,
    storage: Vec<Type>,
}

impl Lowering {
    pub fn new(chip: Subtarget) -> Self {
        let words = [2, 3, 4, 8, 16]
            .into_iter()
            .flat_map(|lanes| [Type::I32, Type::F32].map(|ty| Type::vector(ty, lanes)));
        let pairs =
            [2, 4, 8].into_iter().flat_map(|lanes| [Type::I64, Type::F64].map(|ty| Type::vector(ty, lanes)));
        Self { chip, storage: words.chain(pairs).collect() }
    }

    fn float_action(&self, op: Op, ty: Type) -> Action {
        use Op::*;
        match op {
            FAdd | FSub | FMul | FNeg | FAbs | CopySign | Fma | FMulAdd | MinNum | MaxNum | Select => {
                Action::Legal
            }
            Floor | Ceil | FTrunc | Rint if ty == Type::F32 || self.chip.has(DOUBLE_ROUNDING) => {
                Action::Legal
            }
            FDiv | Sqrt | Ldexp | MinimumNum | MaximumNum => Action::Custom,
            Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow if ty == Type::F32 => Action::Custom,
            _ => Action::Expand,
        }
    }
}

/// An operation that one instruction does.
pub fn instruction<'e>(id: I, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
    custom(operands[0].emitter, Operation::Row(id), ty, operands)
}

pub fn custom<'e>(
    emitter: &'e Emitter<'e>,
    operation: Operation,
    ty: Type,
    operands: &[Expr<'e>],
) -> Expr<'e> {
    let operands: smallvec::SmallVec<[Value; 4]> = operands.iter().map(|each| each.value).collect();
    emitter.with(|builder| builder.custom(operation.op(), ty, &operands))
}

pub fn pair<'e>(low: Expr<'e>, high: Expr<'e>) -> Expr<'e> {
    low.emitter.op(Op::Pair, Type::I64, &[low, high])
}

pub fn halves(value: Expr<'_>) -> [Expr<'_>; 2] {
    [value.to(Type::I32), (value >> 32).to(Type::I32)]
}

fn aperture<'e>(emitter: &'e Emitter<'e>, address_space: u32) -> Expr<'e> {
    let special =
        if address_space == space::LOCAL { Special::SharedAperture } else { Special::PrivateAperture };
    custom(emitter, Operation::Special(special), Type::I32, &[])
}

/// Whether a flat pointer lies in LDS, or in private memory.
pub fn lies_in(pointer: Expr<'_>, address_space: u32) -> Expr<'_> {
    halves(pointer.to_bits())[1].equals(aperture(pointer.emitter, address_space))
}

/// The null pointer of LDS and of private memory is -1.
fn cast_pointer(pointer: Expr<'_>, ty: Type) -> Option<Expr<'_>> {
    let (emitter, bits) = (pointer.emitter, pointer.to_bits());
    let cast = match (pointer.ty.address_space(), ty.address_space()) {
        (space::FLAT, space::LOCAL | space::PRIVATE) => bits.differs(0).select(bits.to(Type::I32), -1),
        (from @ (space::LOCAL | space::PRIVATE), space::FLAT) => {
            let is_object = matches!(emitter.builder().op(pointer.value), Op::Alloca | Op::Global);
            let is_set = if is_object { emitter.int(Type::I1, 1) } else { bits.differs(-1) };
            pair(is_set.select(bits, 0), is_set.select(aperture(emitter, from), 0))
        }
        (space::CONSTANT_32, space::FLAT | space::GLOBAL | space::CONSTANT) => {
            let attributes = emitter.module.function_attributes(emitter.builder().function);
            pair(bits, bits.number(high_address_bits(attributes)))
        }
        _ => return None,
    };
    Some(cast.bits_as(ty))
}

impl TargetLowering for Lowering {
    fn legal_types(&self) -> &[Type] {
        &[Type::I32, Type::I64, Type::F32, Type::F64]
    }

    fn storage_vectors(&self) -> &[Type] {
        &self.storage
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        match op {
            _ if ty.is_vector() || from.is_vector() => default_action(op, ty, from),
            AddrSpaceCast => Action::Custom,
            ZExt | SExt | IsFpClass | Pair => Action::Legal,
            SiToFp | UiToFp if from == Type::I64 && ty == Type::F32 => Action::Custom,
            SiToFp | UiToFp if from != Type::I32 => Action::Expand,
            FpToSi | FpToUi if ty != Type::I32 => Action::Expand,
            _ if op.is_cast() || ty == Type::I1 || ty.is_ptr() => default_action(op, ty, from),
            _ if ty.is_float() => self.float_action(op, ty),
            UDiv | URem | SDiv | SRem => Action::Custom,
            Ctpop | Ctlz | Cttz | SExtInReg => Action::Legal,
            SMin | SMax | UMin | UMax | Abs | MulHiU | MulHiS | Fshl | Fshr | Bswap | BitReverse
                if ty == Type::I32 =>
            {
                Action::Legal
            }
            Fshl | Fshr | Bswap | BitReverse | MulHiU => Action::Custom,
            _ => default_action(op, ty, from),
        }
    }

    fn action_on_illegal(&self, op: Op, ty: Type, from: Type) -> Action {
        if float::half_instruction(&self.chip, op, ty, from).is_some() {
            Action::Custom
        } else {
            Action::Expand
        }
    }

    fn lower_custom(&self, builder: &mut Builder, value: Value) -> Result<Lowered> {
        let (op, ty) = (builder.op(value), builder.ty(value));
        let emitter = Emitter::new(builder);
        let first = emitter.operand(value, 0);
        if let Some(id) = float::half_instruction(&self.chip, op, ty, first.ty) {
            let mut operands: smallvec::SmallVec<[Value; 3]> = emitter.builder().operands(value).collect();
            // The conversion to `bfloat` takes two values.
            operands.resize(id.row().sources().len(), first.value);
            return Ok(Lowered::Replaced(emitter.builder().custom(Operation::Row(id).op(), ty, &operands)));
        }
        let lowered = match op {
            Op::AddrSpaceCast => cast_pointer(first, ty),
            _ if ty.is_float() => return Ok(float::lower(&self.chip, &emitter, value)),
            _ => integer::lower(&emitter, value),
        };
        Ok(lowered.map_or(Lowered::Expand, |result| Lowered::Replaced(result.value)))
    }

    fn allows_access(&self, address_space: u32, bytes: u64, align: u64) -> bool {
        let is_whole = bytes.is_power_of_two() || bytes == 12 && self.chip.has(THREE_WORDS);
        let is_aligned = align >= bytes.min(4);
        match address_space {
            space::PRIVATE if !self.chip.has(ARCHITECTED_SCRATCH) => is_whole && bytes <= 4 && is_aligned,
            space::LOCAL | space::REGION if bytes == 12 => self.chip.has(WIDE_LDS) && align >= 16,
            // Two accesses in one instruction move twice the alignment.
            space::LOCAL | space::REGION => is_whole && bytes <= 16 && is_aligned && 2 * align >= bytes,
            space::CONSTANT | space::CONSTANT_32 if bytes > 16 => is_whole && bytes <= 64 && is_aligned,
            space::FLAT | space::PRIVATE | space::FAT => is_whole && bytes <= 16 && is_aligned,
            _ => is_whole && bytes <= 16 && (is_aligned || self.chip.has(UNALIGNED_GLOBAL)),
        }
    }

    fn returns_in_registers(
        &self,
        module: &Module,
        ty: Type,
        _: CallingConvention,
        _is_variadic: bool,
    ) -> bool {
        result_locations(self, module, ty, CallAssigner::for_results()).is_some()
    }

    fn has_runtime_library(&self) -> bool {
        false
    }

    fn atomic_action(&self, op: AtomicOp, ty: Type, address_space: u32) -> AtomicAction {
        let words = if ty == Type::F64 { 2 } else { 1 };
        match op {
            _ if address_space == space::PRIVATE => AtomicAction::NotAtomic,
            AtomicOp::Rmw(op) if atomics::instruction(&self.chip, op, ty, words, address_space).is_none() => {
                AtomicAction::CmpXchgLoop
            }
            _ => AtomicAction::Legal,
        }
    }

    fn atomic_may_cross_bus(&self, module: &Module, body: &Body, atomic: Value) -> bool {
        atomics::may_fail(&self.chip, module, body, atomic)
    }

    fn stack_without_atomics(&self) -> Option<StackWindow> {
        let holds = |builder: &mut Builder, pointer: Value| {
            let emitter = Emitter::new(builder);
            lies_in(emitter.wrap(pointer), space::PRIVATE).value
        };
        self.chip.has(FLAT).then_some(StackWindow { address_space: space::PRIVATE, holds })
    }
}
