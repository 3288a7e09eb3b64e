//! Moves between vector registers of different widths, written so that those that undo each other vanish.

use xllc_ir::{Constant, ConstantKind, CustomOp, Op, Type};

use crate::expr::Expr;
use crate::vectors::Half;

/// A unit's operations that halve and double a register. They keep the type of the lanes.
#[derive(Clone, Copy)]
pub struct WidthMoves {
    /// (register)
    pub low: &'static CustomOp,
    /// (register)
    pub high: &'static CustomOp,
    /// (low half, high half), either of which may be undefined.
    pub join: &'static CustomOp,
}

fn is_undefined(register: Expr) -> bool {
    register.emitter.builder().is_undefined(register.value)
}

fn undefined(like: Expr<'_>, ty: Type) -> Expr<'_> {
    like.emitter.with(|builder| builder.undef(ty))
}

/// What a register is a bit cast of, or else itself.
fn uncast(register: Expr<'_>) -> Expr<'_> {
    let inner = register.emitter.builder().matches(register.value, Op::Bitcast);
    let inner = inner.map(|[source]| register.emitter.wrap(source));
    inner.filter(|each| each.ty.is_vector() && each.ty.element() != Type::I1).unwrap_or(register)
}

fn recast(register: Expr<'_>, ty: Type) -> Expr<'_> {
    if is_undefined(register) { undefined(register, ty) } else { uncast(register).bits_as(ty) }
}

fn is_made_by(register: Expr, op: &CustomOp) -> bool {
    register.emitter.builder().as_custom(register.value).is_some_and(|each| each.id == op.id)
}

fn constant_lanes(register: Expr) -> Option<Vec<Constant>> {
    let builder = register.emitter.builder();
    let constant = builder.as_composite(register.value)?;
    (0..register.ty.lanes()).map(|lane| constant.member(builder.module, lane.into())).collect()
}

fn constant<'e>(like: Expr<'e>, ty: Type, lanes: &[Constant]) -> Expr<'e> {
    like.emitter.with(|builder| match lanes[0].kind {
        ConstantKind::Bits(bits) if lanes.iter().all(|each| *each == lanes[0]) => builder.bits(ty, bits),
        _ => builder.constant(Constant::new(ty, ConstantKind::Members(lanes.into()))),
    })
}

impl WidthMoves {
    fn op_for(self, half: Half) -> &'static CustomOp {
        if half == Half::Low { self.low } else { self.high }
    }

    pub fn half(self, register: Expr<'_>, half: Half) -> Expr<'_> {
        let (lanes, index) = (register.ty.lanes() / 2, usize::from(half == Half::High));
        let (ty, inner) = (Type::vector(register.ty.element(), lanes), uncast(register));
        if is_undefined(register) {
            undefined(register, ty)
        } else if let Some(all) = constant_lanes(register) {
            constant(register, ty, &all[index * lanes as usize..][..lanes as usize])
        } else if is_made_by(inner, self.join) {
            recast(register.emitter.operand(inner.value, index), ty)
        } else {
            register.emitter.with(|builder| builder.custom(self.op_for(half), ty, &[register.value]))
        }
    }

    /// The register of which this is that half.
    fn whole_of(self, part: Expr<'_>, half: Half) -> Option<Expr<'_>> {
        let inner = uncast(part);
        is_made_by(inner, self.op_for(half)).then(|| part.emitter.operand(inner.value, 0))
    }

    /// Without `high`, the upper half is spare.
    pub fn join<'e>(self, low: Expr<'e>, high: Option<Expr<'e>>) -> Expr<'e> {
        let ty = Type::vector(low.ty.element(), 2 * low.ty.lanes());
        let high = high.filter(|&each| !is_undefined(each));
        let is_rest_of = |whole: Expr<'e>| {
            let rest = high.map(|each| self.whole_of(each, Half::High));
            rest.is_none_or(|rest| rest.is_some_and(|rest| uncast(rest).value == uncast(whole).value))
        };
        if is_undefined(low) && high.is_none() {
            undefined(low, ty)
        } else if let Some(whole) = self.whole_of(low, Half::Low).filter(|&whole| is_rest_of(whole)) {
            recast(whole, ty)
        } else if let Some(first) = constant_lanes(low)
            && let Some(second) = constant_lanes(high.unwrap_or(low))
        {
            constant(low, ty, &[first, second].concat())
        } else {
            let high = high.unwrap_or_else(|| undefined(low, low.ty));
            low.emitter.with(|builder| builder.custom(self.join, ty, &[low.value, high.value]))
        }
    }
}
