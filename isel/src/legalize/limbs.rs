//! Arithmetic on numbers held in several registers of one type, least significant first.

use smallvec::{SmallVec, smallvec};
use xllc_backend::expr::Expr;
use xllc_backend::lowering::{Action, TargetLowering};
use xllc_ir::{IntPredicate, Op, Type};

pub(super) type Limbs<'e> = SmallVec<[Expr<'e>; 4]>;

/// `Add`, `Sub`, `Mul`, `And`, `Or` or `Xor`. Stray bits above the top limb's real ones do no harm.
pub(super) fn arithmetic<'e>(op: Op, left: &[Expr<'e>], right: &[Expr<'e>]) -> Limbs<'e> {
    match op {
        Op::Add | Op::Sub => add(op, left, right),
        Op::Mul => multiply(left, right),
        _ => left.iter().zip(right).map(|(&left, &right)| left.binary(op, right)).collect(),
    }
}

fn add<'e>(op: Op, left: &[Expr<'e>], right: &[Expr<'e>]) -> Limbs<'e> {
    let wrapped = |before: Expr<'e>, operand: Expr<'e>, after: Expr<'e>| match op {
        Op::Add if operand.constant() == Some(0) || before.constant() == Some(0) => after.differs(after),
        Op::Add => after.ult(before),
        _ => before.ult(operand),
    };
    let (mut limbs, mut carry) = (Limbs::new(), left[0].number(0));
    for (index, (&left_limb, &right_limb)) in left.iter().zip(right).enumerate() {
        let partial = left_limb.binary(op, right_limb);
        let sum = partial.binary(op, carry);
        if index + 1 < left.len() {
            carry = (wrapped(left_limb, right_limb, partial) | wrapped(partial, carry, sum)).to(sum.ty);
        }
        limbs.push(sum);
    }
    limbs
}

fn multiply<'e>(left: &[Expr<'e>], right: &[Expr<'e>]) -> Limbs<'e> {
    let count = left.len();
    let mut total: Limbs = smallvec![left[0].number(0); count];
    for (shift, &factor) in right.iter().enumerate() {
        let low: Limbs = left[..count - shift].iter().map(|&limb| limb * factor).collect();
        let high: Limbs =
            left[..count - shift - 1].iter().map(|&limb| limb.binary(Op::MulHiU, factor)).collect();
        for (start, row) in [(shift, low), (shift + 1, high)] {
            if !row.is_empty() {
                let sum = add(Op::Add, &total[start..], &row);
                total[start..].copy_from_slice(&sum);
            }
        }
    }
    total
}

/// For a right shift the top limb is extended to match. `amount` has the type of a limb.
pub(super) fn shift<'e>(
    target: &dyn TargetLowering,
    op: Op,
    limbs: &[Expr<'e>],
    amount: Expr<'e>,
) -> Limbs<'e> {
    let (count, width, ty) = (limbs.len(), limbs[0].bits(), limbs[0].ty);
    let fill = if op == Op::AShr { limbs[count - 1].sign_mask() } else { amount.number(0) };
    // In the order in which bits move, so that a limb takes its incoming bits from the next.
    let mut limbs = Limbs::from_slice(limbs);
    if op == Op::Shl {
        limbs.reverse();
    }
    let (funnel, inward, outward) =
        if op == Op::Shl { (Op::Fshl, Op::Shl, Op::LShr) } else { (Op::Fshr, Op::LShr, Op::Shl) };
    let (within, has_funnel) = (amount & (width - 1), target.action(funnel, ty, ty) == Action::Legal);
    for index in 0..count {
        let own = limbs[index];
        limbs[index] = match (limbs.get(index + 1), within.constant()) {
            (None, _) | (_, Some(0)) => own.binary(op, within),
            (Some(&next), _) if has_funnel && op == Op::Shl => {
                own.emitter.op(funnel, ty, &[own, next, within])
            }
            (Some(&next), _) if has_funnel => own.emitter.op(funnel, ty, &[next, own, within]),
            (Some(&next), Some(bits)) => {
                own.binary(inward, within) | next.binary(outward, width - bits as u32)
            }
            (Some(&next), None) => {
                own.binary(inward, within) | next.binary(outward, 1).binary(outward, within ^ (width - 1))
            }
        };
    }
    for step in (0..).map(|power| 1usize << power).take_while(|&step| step < count) {
        let moves = (amount & (step as u32 * width)).differs(0);
        for index in 0..count {
            limbs[index] = moves.select(limbs.get(index + step).copied().unwrap_or(fill), limbs[index]);
        }
    }
    if op == Op::Shl {
        limbs.reverse();
    }
    limbs
}

/// The top limbs are extended to match the predicate.
pub(super) fn compare<'e>(predicate: IntPredicate, left: &[Expr<'e>], right: &[Expr<'e>]) -> Expr<'e> {
    let (top, pairs) = (left.len() - 1, left.iter().copied().zip(right.iter().copied()));
    if predicate.is_equality() {
        let difference = pairs.map(|(left, right)| left ^ right).reduce(|all, each| all | each);
        return difference.expect("a limb").compare(predicate, 0);
    }
    // Against zeros or ones in the lower limbs, as in a test of the sign, the top limb alone decides.
    let is_strictly_less = matches!(predicate.unsigned(), IntPredicate::Ult | IntPredicate::Uge);
    let neutral = if is_strictly_less { 0 } else { xllc_ir::mask(left[0].bits()) };
    let skipped = right[..top].iter().take_while(|limb| limb.constant() == Some(neutral)).count();
    let mut lower: Option<Expr> = None;
    for (index, (left, right)) in pairs.enumerate().skip(skipped) {
        let here = left.compare(if index == top { predicate } else { predicate.unsigned() }, right);
        lower = Some(lower.map_or(here, |lower| (left.equals(right) & lower) | (left.differs(right) & here)));
    }
    lower.expect("a limb")
}

/// `Ctpop`, `Ctlz`, `Cttz`, `Bswap` or `BitReverse` of limbs whose bits are all real.
pub(super) fn bit_operation<'e>(op: Op, limbs: &[Expr<'e>]) -> Limbs<'e> {
    let (zero, width) = (limbs[0].number(0), limbs[0].bits());
    let count = match op {
        Op::Bswap | Op::BitReverse => return limbs.iter().rev().map(|limb| limb.unary(op)).collect(),
        Op::Ctpop => limbs.iter().fold(zero, |sum, limb| sum + limb.unary(op)),
        _ => {
            let mut far_to_near = Limbs::from_slice(limbs);
            if op == Op::Cttz {
                far_to_near.reverse();
            }
            let nearer =
                |rest: Expr<'e>, limb: &Expr<'e>| limb.equals(0).select(rest + width, limb.count(op, true));
            far_to_near[1..].iter().fold(far_to_near[0].count(op, false), nearer)
        }
    };
    std::iter::once(count).chain(std::iter::repeat_n(zero, limbs.len() - 1)).collect()
}

/// The halves of a legal integer.
pub(super) fn halves(value: Expr<'_>) -> [Expr<'_>; 2] {
    let (emitter, half) = (value.emitter, Type::int(value.bits() / 2));
    let pair = emitter.builder().matches(value.value, Op::Pair);
    pair.map_or_else(
        || [value.to(half), (value >> half.bits()).to(half)],
        |pair| pair.map(|each| emitter.wrap(each)),
    )
}

pub(super) fn pair<'e>(low: Expr<'e>, high: Expr<'e>) -> Expr<'e> {
    let (emitter, ty) = (low.emitter, Type::int(2 * low.bits()));
    match (low.constant(), high.constant()) {
        (Some(bottom), Some(top)) if ty.bits() <= 64 => emitter.int(ty, (top << low.bits() | bottom) as i64),
        _ => emitter.op(Op::Pair, ty, &[low, high]),
    }
}
