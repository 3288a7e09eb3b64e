//! The types and operations that x86-64 has. Integers narrower than 32 bits are promoted, which avoids partial
//! registers. Vectors are mostly lowered earlier, by `x86-vectors`; what that leaves is done lane by lane.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::{Action, AtomicAction, AtomicOp, Lowered, TargetLowering, default_action};
use xllc_ir::{Builder, Module, Op, Result, RmwOp, Type, Value};

use crate::instructions::X;
use crate::machine::Subtarget;
use crate::processors::{AVX, POPCNT};

pub const BYTES: Type = Type::vector(Type::I8, 16);
pub const HALVES: Type = Type::vector(Type::I16, 8);
pub const WORDS: Type = Type::vector(Type::I32, 4);
pub const QUADS: Type = Type::vector(Type::I64, 2);
pub const SINGLES: Type = Type::vector(Type::F32, 4);
pub const DOUBLES: Type = Type::vector(Type::F64, 2);
/// Legal because the ABI passes a struct of two floats so.
pub const TWO_SINGLES: Type = Type::vector(Type::F32, 2);

const LEGAL: &[Type] = &[
    Type::I32,
    Type::I64,
    Type::F32,
    Type::F64,
    WORDS,
    BYTES,
    HALVES,
    QUADS,
    SINGLES,
    DOUBLES,
    TWO_SINGLES,
    Type::F80,
    Type::F128,
];

/// The one instruction that does `op` on every lane of a vector with these elements.
pub fn lanewise_row(op: Op, lane: Type) -> Option<X> {
    let size = lane.bits().checked_ilog2()?.checked_sub(3)? as usize;
    let is_real = matches!(lane, Type::F32 | Type::F64);
    Some(match op {
        Op::Add => X::Paddb.plus(size),
        Op::Sub => X::Psubb.plus(size),
        Op::And => X::Pand,
        Op::Or => X::Por,
        Op::Xor => X::Pxor,
        Op::Mul if size == 1 => X::Pmullw,
        Op::SAddSat if size < 2 => X::Paddsb.plus(size),
        Op::UAddSat if size < 2 => X::Paddusb.plus(size),
        Op::SSubSat if size < 2 => X::Psubsb.plus(size),
        Op::USubSat if size < 2 => X::Psubusb.plus(size),
        Op::UMin if size == 0 => X::Pminub,
        Op::UMax if size == 0 => X::Pmaxub,
        Op::SMin if size == 1 => X::Pminsw,
        Op::SMax if size == 1 => X::Pmaxsw,
        Op::FAdd if is_real => X::Addss.plus(size),
        Op::FSub if is_real => X::Subss.plus(size),
        Op::FMul if is_real => X::Mulss.plus(size),
        Op::FDiv if is_real => X::Divss.plus(size),
        Op::Sqrt if is_real => X::Sqrtss.plus(size),
        _ => return None,
    })
}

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
        if self.has_vectors() { LEGAL } else { &[Type::I32, Type::I64] }
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        let legal_if = |holds: bool| if holds { Action::Legal } else { Action::Expand };
        let is_word = ty == Type::I32 || ty == Type::I64;
        match op {
            Select if ty != Type::I1 => Action::Legal,
            Bitcast | BuildVector | ExtractElement | InsertElement => Action::Legal,
            _ if ty.is_vector() => legal_if(ty == from && lanewise_row(op, ty.element()).is_some()),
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
            Op::BuildVector | Op::InsertElement => ty == BYTES || ty == HALVES,
            Op::ExtractElement => from == BYTES || from == HALVES,
            Op::FpExt => from == Type::F16 && ty == Type::F32,
            Op::FpTrunc => ty == Type::F16,
            _ => false,
        };
        if is_custom { Action::Custom } else { Action::Expand }
    }

    fn lower_custom(&self, builder: &mut Builder, instruction: Value) -> Result<Lowered> {
        let (op, ty, count) =
            (builder.op(instruction), builder.ty(instruction), builder.operand_count(instruction));
        let emitter = Emitter::new(builder);
        let operand = |index: usize| emitter.operand(instruction, index);
        let first = operand(0);
        let lane = operand(count - 1).constant().filter(|&lane| lane < first.ty.lanes().into());
        let result = match (op, lane) {
            // The helpers take and give `half` in a vector register, so the calls keep that type.
            (Op::FpExt | Op::FpTrunc, _) => {
                let name = match first.ty {
                    Type::F16 => "__extendhfsf2",
                    Type::F32 => "__truncsfhf2",
                    Type::F64 => "__truncdfhf2",
                    Type::F80 => "__truncxfhf2",
                    _ => "__trunctfhf2",
                };
                emitter.with(|builder| builder.call_external(ty, name, &[first.value]))
            }
            (Op::BuildVector, _) if ty == HALVES => {
                let undefined = emitter.with(|builder| builder.undef(Type::I32));
                let start = emitter.op(
                    Op::BuildVector,
                    WORDS,
                    &[first.to(Type::I32), undefined, undefined, undefined],
                );
                let defined = (1..8).filter(|&index| {
                    let lane = operand(index).value;
                    !emitter.builder().is_undefined(lane)
                });
                defined.fold(start.bits_as(ty), |vector, index| {
                    with_half(vector, operand(index).to(Type::I32), index as u32)
                })
            }
            (Op::BuildVector, _) => {
                let word = |index: usize| {
                    let lanes = (0..count / 4).map(|at| (at as u32, operand(index * count / 4 + at)));
                    let defined = lanes.filter(|(_, lane)| !emitter.builder().is_undefined(lane.value));
                    let placed = defined.map(|(at, lane)| lane.to(Type::I32) << (at * ty.bits()));
                    placed
                        .reduce(|all, each| all | each)
                        .unwrap_or_else(|| emitter.with(|builder| builder.undef(Type::I32)))
                };
                emitter.op(Op::BuildVector, WORDS, &[0, 1, 2, 3].map(word)).bits_as(ty)
            }
            (Op::ExtractElement, Some(lane)) => {
                let bit = lane as u32 * ty.bits();
                (half_at(first, bit / 16) >> (bit % 16)).to(ty)
            }
            (Op::InsertElement, Some(lane)) => {
                let (bit, mut half) = (lane as u32 * ty.bits(), operand(1).to(Type::I32));
                if ty == BYTES {
                    half = half_at(first, bit / 16) & (0xff00 >> (bit % 16)) | half << (bit % 16);
                }
                with_half(first, half, bit / 16)
            }
            _ => return Ok(Lowered::Expand),
        };
        Ok(Lowered::Replaced(result.value))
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

    fn missing_vector_abi(&self, module: &Module, ty: Type) -> Option<&'static str> {
        let is_long = module.layout.total_bits(ty) > 128 || ty.element() == Type::I1 && ty.lanes() > 16;
        (is_long && self.features.has(AVX)).then_some("`+avx` passes it in a `ymm` or `zmm` register")
    }

    fn min_cmpxchg_bits(&self) -> u32 {
        8
    }

    fn atomic_action(&self, op: AtomicOp, _ty: Type, _space: u32) -> AtomicAction {
        match op {
            AtomicOp::Rmw(RmwOp::Xchg | RmwOp::Add | RmwOp::Sub) => AtomicAction::Legal,
            AtomicOp::Rmw(_) => AtomicAction::CmpXchgLoop,
            _ => AtomicAction::Legal,
        }
    }
}

/// Sixteen bits of a vector, zero-extended.
fn half_at(vector: Expr<'_>, index: u32) -> Expr<'_> {
    let at = vector.emitter.int(Type::I32, index.into());
    vector.emitter.with(|builder| builder.custom(X::Pextrw.operation(), Type::I32, &[vector.value, at.value]))
}

fn with_half<'e>(vector: Expr<'e>, half: Expr<'e>, index: u32) -> Expr<'e> {
    let operands = [vector, half, vector.emitter.int(Type::I32, index.into())].map(|each| each.value);
    vector.emitter.with(|builder| builder.custom(X::Pinsrw.operation(), vector.ty, &operands))
}
