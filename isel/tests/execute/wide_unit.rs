//! An imaginary vector unit with registers of 128 bytes, and predicates. It has as few hooks as the legaliser allows,
//! so that the shared ways of composing the others run.

use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_backend::vectors::{Comparison, VectorUnit};
use xllc_ir::{
    Access, Constant, ConstantKind, CustomOp, Effects, FloatPredicate, IntPredicate, Op, Type, Value,
};

pub const LEGAL: &[Type] = &[
    Type::I32,
    Type::F32,
    Type::F64,
    Type::vector(Type::I8, 128),
    Type::vector(Type::I16, 64),
    Type::vector(Type::I32, 32),
    Type::vector(Type::I64, 16),
    Type::vector(Type::F32, 32),
    Type::vector(Type::I1, 128),
    Type::vector(Type::I1, 64),
    Type::vector(Type::I1, 32),
    Type::vector(Type::I1, 16),
];

/// (source, picks)
pub static PERMUTE: CustomOp = CustomOp::new("wide.permute", 0, Effects::NONE);
/// (predicate, word)
pub static MASK_BITS: CustomOp = CustomOp::new("wide.bits", 1, Effects::NONE);
/// (pointer, predicate)
pub static MASKED_LOAD: CustomOp = CustomOp::new("wide.load", 2, Effects::UNKNOWN);
/// (pointer, predicate, value)
pub static MASKED_STORE: CustomOp = CustomOp::new("wide.store", 3, Effects::UNKNOWN);

pub fn action(op: Op, ty: Type, from: Type) -> Action {
    use Op::*;
    let [makes_mask, takes_mask] = [ty, from].map(|each| each.element() == Type::I1);
    let is_legal = match op {
        And | Or | Xor => true,
        Select => !makes_mask || !from.is_vector(),
        SExt => takes_mask,
        ICmp | FCmp => !takes_mask,
        _ if makes_mask || takes_mask => false,
        Bitcast | BuildVector | ExtractElement | InsertElement => true,
        // Division traps on a spare lane that happens to be zero.
        Add | Sub | Mul | Shl | LShr | AShr | UDiv | UMin | FAdd | FMul | SiToFp => true,
        _ => false,
    };
    if is_legal { Action::Legal } else { Action::Expand }
}

fn custom<'e>(op: &'static CustomOp, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
    let values: Vec<Value> = operands.iter().map(|each| each.value).collect();
    operands[0].emitter.with(|builder| builder.custom(op, ty, &values))
}

pub struct WideUnit;

impl VectorUnit for WideUnit {
    fn register_bits(&self) -> u32 {
        1024
    }

    fn has_predicates(&self) -> bool {
        true
    }

    fn compare<'e>(&self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        use FloatPredicate::{Oeq, Oge, Ogt, Uno};
        match test {
            Comparison::Int(predicate @ (IntPredicate::Eq | IntPredicate::Sgt)) => {
                Some(left.compare(predicate, right))
            }
            Comparison::Float(predicate @ (Oeq | Ogt | Oge | Uno)) => Some(left.fcmp(predicate, right)),
            _ => None,
        }
    }

    /// Any shuffle of one register, and none of two.
    fn shuffle<'e>(&self, [source, _]: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let ty = source.ty.with_element(Type::int(source.bits()));
        let lane = |pick: &Option<u32>| {
            let pick = Some(pick.unwrap_or(1)).filter(|&pick| pick < ty.lanes())?;
            Some(Constant::new(ty.element(), ConstantKind::Bits(pick.into())))
        };
        let picks = Constant::new(ty, ConstantKind::Members(picks.iter().map(lane).collect::<Option<_>>()?));
        Some(custom(&PERMUTE, source.ty, &[source, source.emitter.with(|builder| builder.constant(picks))]))
    }

    /// Not for the narrowest predicate, which goes lane by lane.
    fn mask_bits<'e>(&self, mask: Expr<'e>, word: u32) -> Option<Expr<'e>> {
        (mask.ty.lanes() > 16)
            .then(|| custom(&MASK_BITS, Type::I32, &[mask, mask.emitter.int(Type::I32, word.into())]))
    }

    fn has_masked_access(&self, _register: Type, _access: Access) -> bool {
        true
    }

    fn masked_load<'e>(&self, ty: Type, pointer: Expr<'e>, mask: Expr<'e>, _: Access) -> Expr<'e> {
        custom(&MASKED_LOAD, ty, &[pointer, mask])
    }

    fn masked_store<'e>(&self, pointer: Expr<'e>, value: Expr<'e>, mask: Expr<'e>, _: Access) {
        custom(&MASKED_STORE, Type::VOID, &[pointer, mask, value]);
    }
}
