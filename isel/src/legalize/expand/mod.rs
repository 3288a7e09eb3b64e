//! Exact expansions of scalar operations into simpler ones, for any type, legal or not.

mod convert;
mod division;
mod float;
mod format;
mod helpers;
mod integer;

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::{Action, TargetLowering};
use xllc_ir::{Diagnostic, Flags, FloatPredicate, IntPredicate, Op, Result, Type, Value};

pub(super) use division::{by_constant, has_constant_divisor};
pub(crate) use helpers::call_helper;
pub(super) use integer::{expand as on_integers, is_promotable};

/// The instruction that is being expanded.
#[derive(Clone, Copy)]
pub(super) struct Site<'e> {
    pub emitter: &'e Emitter<'e>,
    pub target: &'e dyn TargetLowering,
    pub instruction: Value,
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub first: Expr<'e>,
}

impl<'e> Site<'e> {
    pub fn new(emitter: &'e Emitter<'e>, target: &'e dyn TargetLowering, instruction: Value) -> Self {
        let first = emitter.operand(instruction, 0);
        let body = emitter.builder();
        let (op, ty, flags) = (body.op(instruction), body.ty(instruction), body.flags(instruction));
        Self { emitter, target, instruction, op, ty, flags, first }
    }

    pub fn operand(self, index: usize) -> Expr<'e> {
        self.emitter.operand(self.instruction, index)
    }

    fn operands(self) -> smallvec::SmallVec<[Expr<'e>; 3]> {
        let count = self.emitter.builder().operand_count(self.instruction);
        (0..count).map(|index| self.operand(index)).collect()
    }

    pub fn int_predicate(self) -> IntPredicate {
        self.emitter.builder().int_predicate(self.instruction)
    }

    fn float_predicate(self) -> FloatPredicate {
        self.emitter.builder().float_predicate(self.instruction)
    }

    /// The same operation, with its flags, on other operands.
    fn again(self, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        let operands: smallvec::SmallVec<[Value; 3]> = operands.iter().map(|each| each.value).collect();
        self.emitter.with(|builder| builder.emit_like(self.instruction, ty, &operands))
    }

    /// The two members of the instruction's result.
    fn both(self, first: Expr<'e>, second: Expr<'e>) -> Expr<'e> {
        self.emitter.op(Op::BuildVector, self.ty, &[first, second])
    }

    /// Whether it stands for a constrained intrinsic, or may.
    fn is_strict(self) -> bool {
        self.emitter.module.function_attributes(self.emitter.builder().function).has_word("strictfp")
    }

    /// Whether the target does this by itself, so that an expansion may rest on it.
    fn has(self, op: Op, ty: Type, from: Type) -> bool {
        self.target.is_legal(ty)
            && self.target.is_legal(from)
            && self.target.action(op, ty, from) == Action::Legal
    }

    #[cold]
    fn unsupported(self, reason: &str) -> Box<Diagnostic> {
        let message = format!("cannot compile `{}` on `{}`: {reason}", self.op.name(), self.first.ty);
        self.emitter.builder().error(self.instruction, message)
    }
}

pub(super) fn expand(site: Site<'_>) -> Result<Expr<'_>> {
    use Op::*;
    let (value, layout) = (site.first, &site.emitter.module.layout);
    if [site.ty, value.ty].contains(&Type::PPC_F128) && site.op != Bitcast {
        return Err(site.unsupported("`ppc_fp128` is not supported"));
    }
    match site.op {
        Bitcast if site.ty == value.ty => Ok(value),
        PtrToInt if site.ty.bits() != value.bits() => Ok(value.to_bits().to(site.ty)),
        PtrToAddr => Ok(value.to_bits().to(site.ty)),
        IntToPtr if layout.scalar_bits(site.ty) != value.bits() => {
            Ok(value.to(Type::int(layout.scalar_bits(site.ty))).bits_as(site.ty))
        }
        PtrMask => Ok((value.to_bits() & !(!site.operand(1)).to(Type::int(value.bits()))).bits_as(site.ty)),
        AddrSpaceCast => Ok(value.to_bits().cast(IntToPtr, site.ty)),
        Select if site.ty == Type::I1 => Ok(integer::select_boolean(value, site.operand(1), site.operand(2))),
        Select if !site.ty.is_int() => {
            Ok(value.select(site.operand(1).to_bits(), site.operand(2).to_bits()).bits_as(site.ty))
        }
        ICmp if value.ty.is_ptr() => Ok(site.again(site.ty, &[value.to_bits(), site.operand(1).to_bits()])),
        UDiv | SDiv | URem | SRem if site.ty != Type::I1 => Ok(division::expand(site)),
        FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp | FpToSiSat | FpToUiSat => convert::expand(site),
        _ if value.ty.is_float() => float::expand(site),
        _ => integer::expand(site),
    }
}

/// The operation, done in a wider type.
pub(super) fn promote(site: Site<'_>, wider: Type) -> Result<Expr<'_>> {
    let value = site.first;
    match site.op {
        Op::SiToFp | Op::UiToFp if wider.is_int() => {
            Ok(value.resize(wider, site.op == Op::SiToFp).cast(site.op, site.ty))
        }
        Op::SiToFp | Op::UiToFp => Ok(value.cast(site.op, wider).cast(Op::FpTrunc, site.ty)),
        Op::FpToSi | Op::FpToUi if wider.is_int() => {
            let flags = if site.op == Op::FpToSi { Flags::NSW } else { Flags::NUW };
            let signed = site.op == Op::FpToSi || !site.has(site.op, wider, value.ty);
            Ok(integer::truncate(
                value.cast(if signed { Op::FpToSi } else { site.op }, wider),
                site.ty,
                flags,
            ))
        }
        Op::FpExt => Ok(value.cast(Op::FpExt, wider).cast(Op::FpExt, site.ty)),
        _ if wider.is_float() => float::promote(site, wider),
        _ => integer::promote(site, wider),
    }
}
