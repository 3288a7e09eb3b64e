//! The types and operations that ARM has. An `i64` is two words, joined by operations that carry between them.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::{Action, AtomicAction, AtomicOp, Lowered, TargetLowering, default_action};
use xllc_backend::vectors::{Passing, VectorUnit};
use xllc_ir::{
    Attribute, Builder, CallingConvention, CustomOp, Effects, IntPredicate, Module, Op, Result, RmwOp, Type,
    Value,
};
use xllc_isel::call::result_locations;

use crate::abi::Convention;
use crate::neon::{self, Neon};
use crate::processors::{NEON, STRICT_ALIGN, VFP4_D16};
use crate::subtarget::Subtarget;

macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident $name:literal $effects:ident;)*) => {
        /// ARM's own IR operations. One that makes two registers gives the high one, and [`Own::Low`] the other.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Own { $($(#[$doc])* $variant,)* }

        static OPERATIONS: &[(Own, CustomOp)] =
            &[$((Own::$variant, CustomOp::new($name, Own::$variant as u32, Effects::$effects)),)*];
    };
}

operations! {
    /// (an operation that makes two registers)
    Low "arm.low" NONE;
    /// (left low, left high, right low, right high)
    Add "arm.add.wide" NONE;
    Sub "arm.sub.wide" NONE;
    /// The same and a predicate's number, which is of a `<` or a `>=`; gives an `i1`.
    Compare "arm.compare.wide" NONE;
    /// (left, right), or (left, right, addend low, addend high)
    MultiplyUnsigned "arm.umull" NONE;
    MultiplySigned "arm.smull" NONE;
    /// (double)
    SplitDouble "arm.split.double" NONE;
    /// (low, high)
    JoinDouble "arm.join.double" NONE;
    /// (value, amount), where the amount's low byte counts, and may exceed 31.
    ShiftLeft "arm.lsl" NONE;
    ShiftRight "arm.lsr" NONE;
    ShiftSigned "arm.asr" NONE;
    Rotate "arm.ror" NONE;
    /// (left, right): the saturated sums or differences of their signed halves.
    AddHalves "arm.qadd16" NONE;
    SubHalves "arm.qsub16" NONE;
    /// (pointer): an atomic load of an `i64`.
    LoadDouble "arm.ldrexd" UNKNOWN;
    /// (pointer): a volatile load of an `i64`.
    LoadPair "arm.ldrd" UNKNOWN;
    /// (pointer, low, high)
    StorePair "arm.strd" UNKNOWN;
    /// (`q` register)
    LowHalf "arm.low.half" NONE;
    HighHalf "arm.high.half" NONE;
    /// (low, high)
    Join "arm.join" NONE;
    /// (pointer): a struct of two to four vectors, whose lanes alternate in memory.
    LoadInterleaved "arm.load.interleaved" READS;
    /// (pointer, vectors)
    StoreInterleaved "arm.store.interleaved" UNKNOWN;
}

impl Own {
    #[inline]
    pub fn of(body: &xllc_ir::Body, value: Value) -> Option<Own> {
        body.as_custom(value).and_then(|op| OPERATIONS.get(op.id as usize)).map(|each| each.0)
    }

    pub fn operation(self) -> &'static CustomOp {
        &OPERATIONS[self as usize].1
    }

    pub fn emit<'e>(self, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        let values: smallvec::SmallVec<[Value; 5]> = operands.iter().map(|each| each.value).collect();
        operands[0].emitter.with(|builder| builder.custom(self.operation(), ty, &values))
    }

    /// Both words, low first.
    pub fn emit_wide<'e>(self, operands: &[Expr<'e>]) -> [Expr<'e>; 2] {
        let high = self.emit(Type::I32, operands);
        [Own::Low.emit(Type::I32, &[high]), high]
    }
}

pub fn halves(wide: Expr<'_>) -> [Expr<'_>; 2] {
    [wide.to(Type::I32), (wide >> 32).to(Type::I32)]
}

pub fn joined<'e>([low, high]: [Expr<'e>; 2]) -> Expr<'e> {
    low.to(Type::I64) | high.to(Type::I64) << 32
}

impl TargetLowering for Subtarget {
    fn legal_types(&self) -> &[Type] {
        if self.has(NEON) { &neon::LEGAL_TYPES } else { &neon::LEGAL_TYPES[..3] }
    }

    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        self.has(NEON).then_some(&Neon)
    }

    fn vector_passing(&self, module: &Module, ty: Type) -> Passing {
        if self.has(NEON) { neon::passing(module, ty) } else { Passing::AsHeld }
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        let is_word = ty == Type::I32;
        match op {
            _ if ty.is_vector() || from.is_vector() => neon::action(op, ty, from, self.has(VFP4_D16)),
            ZExt | SExt | Trunc => Action::Legal,
            SDiv | UDiv if is_word && !self.divides() => {
                Action::Call(if op == SDiv { "__aeabi_idiv" } else { "__aeabi_uidiv" })
            }
            SRem | URem if is_word => {
                if self.divides() {
                    Action::Expand
                } else {
                    Action::Custom
                }
            }
            SMin | SMax | UMin | UMax | Abs | Ctlz | Bswap | BitReverse | SExtInReg | MulHiU | MulHiS
            | SAddSat | SSubSat | FpToSiSat | FpToUiSat
                if is_word =>
            {
                Action::Legal
            }
            Fshl | Fshr if is_word => Action::Custom,
            FAbs | Sqrt => Action::Legal,
            Fma if self.has(VFP4_D16) => Action::Legal,
            _ => default_action(op, ty, from),
        }
    }

    fn action_on_illegal(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        match (op, ty, from) {
            (Add | Sub | Mul | MulHiU | Shl | LShr | AShr | SRem | URem, Type::I64, _)
            | (ICmp, _, Type::I64)
            | (Bitcast, Type::I64, Type::F64)
            | (Bitcast, Type::F64, Type::I64) => Action::Custom,
            _ => Action::Expand,
        }
    }

    fn lower_custom(&self, builder: &mut Builder, instruction: Value) -> Result<Lowered> {
        let (op, count) = (builder.op(instruction), builder.operand_count(instruction));
        let predicate = (op == Op::ICmp).then(|| builder.int_predicate(instruction));
        let emitter = Emitter::new(builder);
        let (first, last) = (emitter.operand(instruction, 0), emitter.operand(instruction, count - 1));
        let result = match op {
            Op::Fshl | Op::Fshr if first.value != emitter.operand(instruction, 1).value => None,
            Op::Fshl | Op::Fshr => {
                Some(Own::Rotate.emit(Type::I32, &[first, if op == Op::Fshl { -last } else { last }]))
            }
            Op::SRem | Op::URem => Some(remainder(op == Op::SRem, first, last)),
            Op::Bitcast if first.ty == Type::F64 => Some(joined(Own::SplitDouble.emit_wide(&[first]))),
            Op::Bitcast => Some(Own::JoinDouble.emit(Type::F64, &halves(first))),
            Op::ICmp => predicate.and_then(|predicate| compare(predicate, first, last)),
            Op::Shl | Op::LShr | Op::AShr => {
                last.constant().is_none().then(|| joined(shift(op, halves(first), last.to(Type::I32))))
            }
            Op::MulHiU => Some(multiply_high(halves(first), halves(last))),
            Op::Mul => {
                let ([left_low, left_high], [right_low, right_high]) = (halves(first), halves(last));
                let [low, high] = Own::MultiplyUnsigned.emit_wide(&[left_low, right_low]);
                Some(joined([low, high + left_low * right_high + left_high * right_low]))
            }
            // Nothing carries out of a low word of zero.
            _ if last.constant().is_some_and(|number| number as u32 == 0) => None,
            _ => Some(joined(
                if op == Op::Add { Own::Add } else { Own::Sub }
                    .emit_wide([halves(first), halves(last)].as_flattened()),
            )),
        };
        Ok(result.map_or(Lowered::Expand, |result| Lowered::Replaced(result.value)))
    }

    fn returns_in_registers(
        &self,
        module: &Module,
        ty: Type,
        convention: CallingConvention,
        is_variadic: bool,
    ) -> bool {
        let assigner = Convention::new(module, self.passes_in_vfp(convention, is_variadic)).for_results();
        result_locations(self, module, ty, assigner).is_some()
    }

    /// A `float` that is not aligned goes through a core register, and anything wider is moved as NEON's bytes.
    fn allows_access(&self, _space: u32, bytes: u64, align: u64) -> bool {
        align >= bytes.min(4) || if bytes <= 4 { !self.has(STRICT_ALIGN) } else { self.has(NEON) }
    }

    fn helper_name<'a>(&self, usual: &'a str) -> &'a str {
        match usual {
            "__divdi3" => "__aeabi_ldivmod",
            "__udivdi3" => "__aeabi_uldivmod",
            "__floatdisf" => "__aeabi_l2f",
            "__floatdidf" => "__aeabi_l2d",
            "__floatundisf" => "__aeabi_ul2f",
            "__floatundidf" => "__aeabi_ul2d",
            "__fixsfdi" => "__aeabi_f2lz",
            "__fixdfdi" => "__aeabi_d2lz",
            "__fixunssfdi" => "__aeabi_f2ulz",
            "__fixunsdfdi" => "__aeabi_d2ulz",
            "__extendhfsf2" if self.is_gnu => "__gnu_h2f_ieee",
            "__truncsfhf2" if self.is_gnu => "__gnu_f2h_ieee",
            "__extendhfsf2" => "__aeabi_h2f",
            "__truncsfhf2" => "__aeabi_f2h",
            "__truncdfhf2" => "__aeabi_d2h",
            _ => usual,
        }
    }

    fn min_cmpxchg_bits(&self) -> u32 {
        8
    }

    /// The exclusive loops are made after allocation, since a spill inside one could make it fail for ever.
    fn atomic_action(&self, op: AtomicOp, ty: Type, _space: u32) -> AtomicAction {
        use RmwOp::*;
        let is_word = ty.is_ptr() || !ty.is_vector() && ty.bits() <= 32;
        match op {
            AtomicOp::CmpXchg => AtomicAction::Legal,
            AtomicOp::Load | AtomicOp::Store if is_word => AtomicAction::Legal,
            AtomicOp::Rmw(Xchg | Add | Sub | And | Or | Xor) if is_word && !ty.is_float() => {
                AtomicAction::Legal
            }
            _ => AtomicAction::CmpXchgLoop,
        }
    }

    fn orders_atomics_with_fences(&self) -> bool {
        true
    }
}

/// The helpers return the quotient, and the remainder in the registers after it.
fn remainder<'e>(is_signed: bool, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let name = match (is_signed, left.ty) {
        (true, Type::I32) => "__aeabi_idivmod",
        (false, Type::I32) => "__aeabi_uidivmod",
        (true, _) => "__aeabi_ldivmod",
        (false, _) => "__aeabi_uldivmod",
    };
    let module = left.emitter.module;
    left.emitter.with(|builder| {
        let call =
            builder.call_external(module.types.structure(&[left.ty; 2]), name, &[left.value, right.value]);
        builder.call_mut(call).attributes.function =
            module.intern_attributes(&["nounwind", "willreturn", "readnone"].map(Attribute::Word));
        builder.extract_value(call, 1)
    })
}

/// An ordering as the borrow of a subtraction; `None` where the words can be compared apart.
fn compare<'e>(mut predicate: IntPredicate, mut left: Expr<'e>, mut right: Expr<'e>) -> Option<Expr<'e>> {
    let is_borrow = matches!(predicate.unsigned(), IntPredicate::Ult | IntPredicate::Uge);
    let neutral = if is_borrow { 0 } else { u32::MAX };
    if predicate.is_equality() || right.constant().is_some_and(|number| number as u32 == neutral) {
        return None;
    }
    if !is_borrow {
        (left, right, predicate) = (right, left, predicate.swapped());
    }
    let ([left_low, left_high], [right_low, right_high]) = (halves(left), halves(right));
    Some(
        Own::Compare
            .emit(Type::I1, &[left_low, left_high, right_low, right_high, left_low.number(predicate as i64)]),
    )
}

/// A shift by a register gives zero for an amount from 32 up, and a negative amount reads as such a one.
fn shift<'e>(op: Op, [low, high]: [Expr<'e>; 2], amount: Expr<'e>) -> [Expr<'e>; 2] {
    let by = |own: Own, value: Expr<'e>, amount: Expr<'e>| own.emit(Type::I32, &[value, amount]);
    let (rest, excess) = (amount.number(32) - amount, amount - 32);
    if op == Op::Shl {
        let upper = by(Own::ShiftLeft, high, amount)
            | by(Own::ShiftRight, low, rest)
            | by(Own::ShiftLeft, low, excess);
        return [by(Own::ShiftLeft, low, amount), upper];
    }
    let lower = by(Own::ShiftRight, low, amount) | by(Own::ShiftLeft, high, rest);
    match op {
        Op::LShr => [lower | by(Own::ShiftRight, high, excess), by(Own::ShiftRight, high, amount)],
        _ => [
            excess.slt(0).select(lower, by(Own::ShiftSigned, high, excess)),
            by(Own::ShiftSigned, high, amount),
        ],
    }
}

/// A product of two words has room for two more words to be added.
fn multiply_high<'e>(
    [left_low, left_high]: [Expr<'e>; 2],
    [right_low, right_high]: [Expr<'e>; 2],
) -> Expr<'e> {
    let plus = |left: Expr<'e>, right: Expr<'e>, addend: Expr<'e>| {
        Own::MultiplyUnsigned.emit_wide(&[left, right, addend, addend.number(0)])
    };
    let [middle, first_carry] = plus(left_high, right_low, left_low.binary(Op::MulHiU, right_low));
    let [_, second_carry] = plus(left_low, right_high, middle);
    joined(plus(left_high, right_high, first_carry)) + second_carry.to(Type::I64)
}
