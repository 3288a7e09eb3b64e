//! The types and operations that PTX has.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::{
    Action, AtomicAction, AtomicOp, Lowered, StackWindow, TargetLowering, default_action,
};
use xllc_ir::{Builder, CustomOp, Effects, Flags, Op, Result, RmwOp, Type, TypeKind, Value};

use crate::instructions::Space;
use crate::processors::{
    ALWAYS, ATOMICS_OF_128, BFLOAT_ARITHMETIC, BFLOAT_FMA, DOUBLE_ATOMIC_ADD, FLOAT_PAIRS, HALF_ARITHMETIC,
    HALF_ATOMIC_ADD, HALF_MAGNITUDE, HALF_NEGATION, HALF_PAIR_ATOMIC_ADD, MEMORY_ORDERS, MORE_EXTREMES,
    Needs, TANH, WIDE_CARRY,
};
use crate::subtarget::Subtarget;

/// (i32 position): the address of a parameter, in the parameter space or, in a device function, the local one.
pub static PARAMETER_ADDRESS: CustomOp = CustomOp::new("nvptx.parameter", 0, Effects::NONE);
/// (i32 0): the address of the function's result.
pub static RESULT_ADDRESS: CustomOp = CustomOp::new("nvptx.result", 1, Effects::NONE);
/// (a, b, selector): picks four of the eight bytes of two words.
pub static PERMUTE: CustomOp = CustomOp::new("nvptx.prmt", 2, Effects::NONE);
/// (i128, i128), with the hardware's carry.
pub static ADD_WIDE: CustomOp = CustomOp::new("nvptx.add.wide", 3, Effects::NONE);
pub static SUB_WIDE: CustomOp = CustomOp::new("nvptx.sub.wide", 4, Effects::NONE);
/// (generic pointer): whether it leads to the thread's own memory.
pub static IS_LOCAL: CustomOp = CustomOp::new("nvptx.is.local", 5, Effects::NONE);
/// (pointer, packed access, i128 operands...): an atomic access of 128 bits. The only update is an exchange.
pub static WIDE_ATOMICS: [(Op, CustomOp); 4] = [
    (Op::Load, CustomOp::new("nvptx.load.wide", 6, Effects::UNKNOWN)),
    (Op::Store, CustomOp::new("nvptx.store.wide", 7, Effects::UNKNOWN)),
    (Op::CmpXchg, CustomOp::new("nvptx.cas.wide", 8, Effects::UNKNOWN)),
    (Op::AtomicRmw, CustomOp::new("nvptx.exch.wide", 9, Effects::UNKNOWN)),
];

pub const F16X2: Type = Type::vector(Type::F16, 2);
pub const BF16X2: Type = Type::vector(Type::BF16, 2);
pub const F32X2: Type = Type::vector(Type::F32, 2);

/// The last is legal only with `FLOAT_PAIRS`.
const LEGAL_TYPES: [Type; 10] =
    [Type::I16, Type::I32, Type::I64, Type::F32, Type::F64, Type::F16, Type::BF16, F16X2, BF16X2, F32X2];

/// The last is one only where it is not legal.
const STORAGE_VECTORS: [Type; 6] = [
    Type::vector(Type::I32, 2),
    Type::vector(Type::I32, 4),
    Type::vector(Type::F32, 4),
    Type::vector(Type::I64, 2),
    Type::vector(Type::F64, 2),
    F32X2,
];

pub struct Lowering {
    pub subtarget: Subtarget,
}

const fn legal_if(condition: bool) -> Action {
    if condition { Action::Legal } else { Action::Expand }
}

impl Lowering {
    /// For `half`, `bfloat` and pairs of them. Expansion falls back on single lanes, and then on `float`.
    fn half_action(&self, op: Op, ty: Type) -> Action {
        use Op::*;
        let (is_brain, is_scalar) = (ty.element() == Type::BF16, !ty.is_vector());
        let has = |half: Needs, brain: Needs| self.subtarget.has(if is_brain { brain } else { half });
        match op {
            FAdd | FSub | FMul | Fma | FMulAdd if has(HALF_ARITHMETIC, BFLOAT_FMA) => Action::Legal,
            FAdd | FSub | FMul | Fma if is_scalar => Action::Promote(Type::F32),
            FNeg => legal_if(has(HALF_NEGATION, BFLOAT_FMA)),
            FAbs => legal_if(has(HALF_MAGNITUDE, BFLOAT_FMA)),
            MinNum | MaxNum | MinimumNum | MaximumNum | Minimum | Maximum => {
                legal_if(self.subtarget.has(MORE_EXTREMES))
            }
            FCmp => legal_if(is_scalar && has(HALF_ARITHMETIC, BFLOAT_ARITHMETIC)),
            Floor | Ceil | FTrunc | Rint | NearbyInt | RoundEven => {
                legal_if(is_scalar && has(ALWAYS, BFLOAT_ARITHMETIC))
            }
            _ => Action::Expand,
        }
    }

    fn conversion_action(&self, op: Op, ty: Type, from: Type) -> Action {
        match (op, ty, from) {
            _ if ty.is_vector() || ty == Type::I1 || from == Type::I1 => Action::Expand,
            // A NaN becomes 0 only where neither type has 64 bits.
            (Op::FpToSiSat | Op::FpToUiSat, ..) => {
                legal_if(ty != Type::I64 && matches!(from, Type::F16 | Type::F32))
            }
            (Op::FpTrunc, Type::BF16, Type::F32) => legal_if(self.subtarget.has(BFLOAT_FMA)),
            (_, Type::BF16, _) | (_, _, Type::BF16) => legal_if(self.subtarget.has(BFLOAT_ARITHMETIC)),
            _ => Action::Legal,
        }
    }
}

impl TargetLowering for Lowering {
    fn legal_types(&self) -> &[Type] {
        &LEGAL_TYPES[..LEGAL_TYPES.len() - usize::from(!self.subtarget.has(FLOAT_PAIRS))]
    }

    fn storage_vectors(&self) -> &[Type] {
        &STORAGE_VECTORS[..STORAGE_VECTORS.len() - usize::from(self.subtarget.has(FLOAT_PAIRS))]
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        match op {
            Bitcast | BuildVector | ExtractElement | Pair => Action::Legal,
            Select => legal_if(ty != Type::I1 && from == Type::I1),
            Trunc | ZExt | SExt | AddrSpaceCast => Action::Legal,
            FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp | FpToSiSat | FpToUiSat => {
                self.conversion_action(op, ty, from)
            }
            _ if from == F32X2 => legal_if(matches!(op, FAdd | FSub | FMul | Fma | FMulAdd)),
            _ if matches!(from.element_kind(), TypeKind::Half | TypeKind::BFloat) => {
                self.half_action(op, from)
            }
            _ if from == Type::I1 => default_action(op, ty, from),
            SMin | SMax | UMin | UMax | Abs | MulHiU | MulHiS | SExtInReg => Action::Legal,
            Ctpop | Ctlz | Cttz | BitReverse if ty == Type::I16 => Action::Promote(Type::I32),
            Ctpop | Ctlz | Cttz | BitReverse => Action::Legal,
            Fshl | Fshr if ty == Type::I32 => Action::Legal,
            Fshl | Fshr | Bswap | Round | FRem => Action::Custom,
            FAbs | CopySign | Sqrt | Fma | FMulAdd | MinNum | MaxNum | MinimumNum | MaximumNum => {
                Action::Legal
            }
            Floor | Ceil | FTrunc | Rint | NearbyInt | RoundEven => Action::Legal,
            Minimum | Maximum => legal_if(ty == Type::F32 && self.subtarget.has(MORE_EXTREMES)),
            Exp2 if ty == Type::F32 => Action::Legal,
            Sin | Cos | Tanh | Log2 | Exp | Exp10 | Log | Log10 if ty == Type::F32 => Action::Custom,
            _ => default_action(op, ty, from),
        }
    }

    fn action_on_illegal(&self, op: Op, ty: Type, _from: Type) -> Action {
        let has_carry = matches!(op, Op::Add | Op::Sub) && ty == Type::I128 && self.subtarget.has(WIDE_CARRY);
        if has_carry { Action::Custom } else { Action::Expand }
    }

    fn lower_custom(&self, builder: &mut Builder, instruction: Value) -> Result<Lowered> {
        let (op, ty, flags) = (builder.op(instruction), builder.ty(instruction), builder.flags(instruction));
        let emitter = Emitter::new(builder);
        let operand = |index: usize| emitter.operand(instruction, index);
        let (value, may_approximate) = (operand(0), flags.contains(Flags::AFN));
        let single = |number: f32| emitter.words(Type::F32, |_| number.to_bits().into());
        let result = match op {
            Op::Add | Op::Sub => {
                custom(if op == Op::Add { &ADD_WIDE } else { &SUB_WIDE }, ty, &[value, operand(1)])
            }
            Op::Bswap => swap_bytes(value),
            Op::Fshl | Op::Fshr if ty == Type::I64 => funnel_shift(op, value, operand(1), operand(2)),
            Op::Round => {
                // Just under a half, so that no sum is rounded up to the next integer.
                let bits = if ty == Type::F32 { u64::from(0.5f32.to_bits()) } else { 0.5f64.to_bits() };
                let nudge = emitter.words(ty, |_| bits - 1).binary(Op::CopySign, value);
                value.binary(Op::FAdd, nudge).unary(Op::FTrunc)
            }
            _ if !may_approximate => return Ok(Lowered::Expand),
            Op::FRem => {
                let whole = value.flagged(Op::FDiv, operand(1), flags).unary(Op::FTrunc);
                let rest = emitter.op(Op::Fma, ty, &[whole.unary(Op::FNeg), operand(1), value]);
                whole.fcmp(xllc_ir::FloatPredicate::Oeq, whole.number(0)).select(value, rest)
            }
            Op::Sin | Op::Cos | Op::Log2 => return Ok(Lowered::Keep),
            Op::Tanh if self.subtarget.has(TANH) => return Ok(Lowered::Keep),
            Op::Exp => value.binary(Op::FMul, single(std::f32::consts::LOG2_E)).unary(Op::Exp2),
            Op::Exp10 => value.binary(Op::FMul, single(std::f32::consts::LOG2_10)).unary(Op::Exp2),
            Op::Log | Op::Log10 => {
                let factor = if op == Op::Log { std::f32::consts::LN_2 } else { std::f32::consts::LOG10_2 };
                let binary =
                    emitter.with(|builder| builder.emit_flagged(Op::Log2, ty, &[value.value], flags));
                binary.binary(Op::FMul, single(factor))
            }
            _ => return Ok(Lowered::Expand),
        };
        Ok(Lowered::Replaced(result.value))
    }

    fn has_narrow_access(&self, _ty: Type, _bytes: u64) -> bool {
        true
    }

    fn has_float_environment(&self) -> bool {
        false
    }

    fn has_runtime_library(&self) -> bool {
        false
    }

    fn max_atomic_bits(&self) -> u32 {
        if self.subtarget.allows(ATOMICS_OF_128) { 128 } else { 64 }
    }

    fn atomic_action(&self, op: AtomicOp, ty: Type, space: u32) -> AtomicAction {
        if matches!(space, Space::LOCAL | Space::CONSTANT | Space::PARAMETER) {
            return AtomicAction::NotAtomic;
        }
        let AtomicOp::Rmw(op) = op else { return AtomicAction::Legal };
        let is_word = ty.is_ptr() || matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64);
        let is_legal = match (op, ty) {
            (RmwOp::FAdd | RmwOp::FSub, Type::F32) => true,
            (RmwOp::FAdd | RmwOp::FSub, Type::F64) => self.subtarget.has(DOUBLE_ATOMIC_ADD),
            (RmwOp::FAdd, Type::F16) => self.subtarget.has(HALF_ATOMIC_ADD),
            (RmwOp::FAdd, F16X2) => self.subtarget.has(HALF_PAIR_ATOMIC_ADD),
            (RmwOp::FAdd, Type::BF16 | BF16X2) => self.subtarget.has(BFLOAT_ARITHMETIC),
            (RmwOp::Xchg, Type::I128) => true,
            (RmwOp::UIncWrap | RmwOp::UDecWrap, _) => ty == Type::I32,
            (RmwOp::Xchg | RmwOp::Add | RmwOp::Sub | RmwOp::And | RmwOp::Or | RmwOp::Xor, _) => is_word,
            (RmwOp::Min | RmwOp::Max | RmwOp::UMin | RmwOp::UMax, _) => is_word,
            _ => false,
        };
        if is_legal { AtomicAction::Legal } else { AtomicAction::CmpXchgLoop }
    }

    fn stack_without_atomics(&self) -> Option<StackWindow> {
        let holds = |builder: &mut Builder, pointer: Value| builder.custom(&IS_LOCAL, Type::I1, &[pointer]);
        Some(StackWindow { address_space: Space::LOCAL, holds })
    }

    fn orders_atomics_with_fences(&self) -> bool {
        !self.subtarget.has(MEMORY_ORDERS)
    }
}

pub fn custom<'e>(op: &'static CustomOp, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
    let values: smallvec::SmallVec<[Value; 3]> = operands.iter().map(|each| each.value).collect();
    operands[0].emitter.with(|builder| builder.custom(op, ty, &values))
}

/// The low and the high word of an `i64`.
fn words(value: Expr<'_>) -> [Expr<'_>; 2] {
    [value.to(Type::I32), (value >> 32).to(Type::I32)]
}

fn swap_bytes<'e>(value: Expr<'e>) -> Expr<'e> {
    let permute =
        |word: Expr<'e>, order: i64| custom(&PERMUTE, Type::I32, &[word, word.number(0), word.number(order)]);
    match value.ty {
        Type::I16 => permute(value.to(Type::I32), 0x4401).to(Type::I16),
        Type::I32 => permute(value, 0x0123),
        _ => {
            let [low, high] = words(value).map(|word| permute(word, 0x0123));
            value.emitter.op(Op::Pair, Type::I64, &[high, low])
        }
    }
}

/// A funnel shift of `i64`s is two of words, on three neighbouring words of the four.
fn funnel_shift<'e>(op: Op, upper: Expr<'e>, lower: Expr<'e>, amount: Expr<'e>) -> Expr<'e> {
    let (emitter, amount) = (upper.emitter, amount.to(Type::I32));
    let lower_words = words(lower);
    let all = [lower_words, if upper.value == lower.value { lower_words } else { words(upper) }].concat();
    let is_far = (amount & 32).differs(0);
    let [first, second, third] = [0, 1, 2].map(|at| match op {
        Op::Fshl => is_far.select(all[at], all[at + 1]),
        _ => is_far.select(all[at + 1], all[at]),
    });
    let shift = |high: Expr<'e>, low: Expr<'e>| match amount.constant().map(|bits| bits % 32) {
        Some(0) if op == Op::Fshl => high,
        Some(0) => low,
        Some(bits) => emitter.op(op, Type::I32, &[high, low, amount.number(bits as i64)]),
        None => emitter.op(op, Type::I32, &[high, low, amount]),
    };
    emitter.op(Op::Pair, Type::I64, &[shift(second, first), shift(third, second)])
}
