//! Integer intrinsics in terms of plain instructions, and integer operations in a wider type.

use xllc_backend::expr::Expr;
use xllc_ir::{Flags, IntPredicate, Op, Result, Type};

use super::Site;

/// Whether an operation on a narrow integer is best done in a wider one, rather than expanded first.
pub(in crate::legalize) fn is_promotable(op: Op) -> bool {
    use Op::*;
    matches!(op, UDiv | SDiv | URem | SRem | SMin | SMax | UMin | UMax | Abs | SiToFp | UiToFp)
        || matches!(op, SAddSat | UAddSat | SSubSat | USubSat)
}

/// A truncation that keeps the value, as `flags` say.
pub(super) fn truncate(value: Expr<'_>, ty: Type, flags: Flags) -> Expr<'_> {
    value.emitter.with(|builder| builder.emit_flagged(Op::Trunc, ty, &[value.value], flags))
}

fn least(like: Expr<'_>, bits: u32) -> Expr<'_> {
    like.emitter.ones(like.ty, bits - 1..like.bits())
}

fn greatest(like: Expr<'_>, bits: u32) -> Expr<'_> {
    like.emitter.ones(like.ty, 0..bits - 1)
}

pub(super) fn promote(site: Site<'_>, wider: Type) -> Result<Expr<'_>> {
    use Op::*;
    let (op, bits) = (site.op, site.first.bits());
    let signed = matches!(op, SDiv | SRem | AShr | SMin | SMax | Abs | SAddSat | SSubSat | MulHiS)
        || op == ICmp && site.int_predicate().is_signed();
    let operand = |index: usize| site.operand(index).resize(wider, signed);
    let (fits, padding) = (if signed { Flags::NSW } else { Flags::NUW }, wider.bits() - bits);
    let (result, flags) = match op {
        ICmp => return Ok(operand(0).compare(site.int_predicate(), operand(1))),
        Select => (site.first.select(operand(1), operand(2)), fits),
        Add | Sub | Mul | And | Or | Xor | Shl => (operand(0).binary(op, operand(1)), Flags::empty()),
        LShr | AShr => (operand(0).binary(op, site.operand(1).to(wider)), fits),
        UDiv | SDiv | URem | SRem | SMin | SMax | UMin | UMax | USubSat => {
            (operand(0).binary(op, operand(1)), fits)
        }
        Abs => (site.emitter.op(Abs, wider, &[operand(0), site.operand(1)]), Flags::NUW),
        Ctpop => (operand(0).unary(op), fits),
        Ctlz => (operand(0).count(op, site.operand(1).constant() == Some(1)) - padding, fits),
        Cttz => ((operand(0) | site.emitter.ones(wider, bits..bits + 1)).count(op, true), fits),
        Bswap | BitReverse => (operand(0).unary(op) >> padding, fits),
        UAddSat => ((operand(0) + operand(1)).binary(UMin, site.emitter.ones(wider, 0..bits)), fits),
        SAddSat | SSubSat => {
            let exact = operand(0).binary(if op == SAddSat { Add } else { Sub }, operand(1));
            (exact.binary(SMin, greatest(exact, bits)).binary(SMax, least(exact, bits)), fits)
        }
        MulHiU | MulHiS if padding >= bits => ((operand(0) * operand(1)) >> bits, Flags::empty()),
        _ => return expand(site),
    };
    Ok(truncate(result, site.ty, flags))
}

/// A `select` of `i1`s as logic. The operand that is not chosen may be poison, which no longer spreads.
pub(super) fn select_boolean<'e>(condition: Expr<'e>, if_true: Expr<'e>, if_false: Expr<'e>) -> Expr<'e> {
    match (if_true.constant(), if_false.constant()) {
        (Some(1), _) => condition | if_false,
        (Some(0), _) => !condition & if_false,
        (_, Some(0)) => condition & if_true,
        (_, Some(1)) => !condition | if_true,
        _ => (condition & if_true) | (!condition & if_false),
    }
}

fn expand_boolean(site: Site<'_>) -> Result<Expr<'_>> {
    let left = site.first;
    Ok(match site.op {
        Op::ZExt | Op::SExt => {
            left.select(site.emitter.int(site.ty, if site.op == Op::SExt { -1 } else { 1 }), 0)
        }
        Op::Add | Op::Sub => left ^ site.operand(1),
        Op::Mul | Op::UMin | Op::SMax => left & site.operand(1),
        Op::UMax | Op::SMin => left | site.operand(1),
        Op::Shl | Op::LShr | Op::AShr | Op::UDiv | Op::SDiv | Op::Abs | Op::Ctpop | Op::BitReverse => left,
        Op::URem | Op::SRem => left.number(0),
        Op::Ctlz | Op::Cttz => !left,
        Op::ICmp => {
            // As a signed number, true is the lesser.
            let (right, predicate) = (site.operand(1), site.int_predicate());
            match if predicate.is_signed() { predicate.unsigned().swapped() } else { predicate } {
                IntPredicate::Eq => !(left ^ right),
                IntPredicate::Ne => left ^ right,
                IntPredicate::Ugt => left & !right,
                IntPredicate::Uge => left | !right,
                IntPredicate::Ult => !left & right,
                _ => !left | right,
            }
        }
        _ => return expand_number(site),
    })
}

pub(in crate::legalize) fn expand(site: Site<'_>) -> Result<Expr<'_>> {
    if site.first.ty.element() == Type::I1 && site.op != Op::Select {
        expand_boolean(site)
    } else {
        expand_number(site)
    }
}

fn expand_number(site: Site<'_>) -> Result<Expr<'_>> {
    use Op::*;
    let (op, value, bits) = (site.op, site.first, site.first.bits());
    let right = || site.operand(1);
    let extreme = |predicate: IntPredicate| value.compare(predicate, right()).select(value, right());
    let limit = || value.sign_mask() ^ greatest(value, bits);
    Ok(match op {
        Trunc if site.ty == Type::I1 => (value & 1).differs(0),
        Select => {
            let mask = value.resize(site.ty, true);
            site.operand(2) ^ ((site.operand(1) ^ site.operand(2)) & mask)
        }
        Pair => value.to(site.ty).flagged(Or, right().to(site.ty) << bits, Flags::DISJOINT),
        SExtInReg => {
            let padding = bits - right().constant().unwrap_or(bits.into()) as u32;
            (value << padding).ashr(padding)
        }
        SMin => extreme(IntPredicate::Slt),
        SMax => extreme(IntPredicate::Sgt),
        UMin => extreme(IntPredicate::Ult),
        UMax => extreme(IntPredicate::Ugt),
        Abs if site.has(SMax, site.ty, site.ty) => value.binary(SMax, -value),
        Abs => {
            let sign = value.sign_mask();
            (value ^ sign) - sign
        }
        SCmp | UCmp => {
            let less = if op == SCmp { IntPredicate::Slt } else { IntPredicate::Ult };
            let greater = value.compare(less.swapped(), right()).to(site.ty);
            value.compare(less, right()).select(greater.number(-1), greater)
        }
        Fshl | Fshr => funnel(site),
        Ctpop => population(value),
        Ctlz => {
            let steps = (0..bits.next_power_of_two().ilog2()).map(|power| 1u32 << power);
            (!steps.fold(value, |smeared, step| smeared | smeared >> step)).unary(Ctpop)
        }
        Cttz if site.has(BitReverse, site.ty, site.ty) && site.has(Ctlz, site.ty, site.ty) => {
            site.emitter.op(Ctlz, site.ty, &[value.unary(BitReverse), right()])
        }
        Cttz if site.has(Ctlz, site.ty, site.ty) && !site.has(Ctpop, site.ty, site.ty) => {
            value.number(bits.into()) - (!value & (value - 1)).count(Ctlz, false)
        }
        Cttz => (!value & (value - 1)).unary(Ctpop),
        Bswap => swap_groups(value, 8, bits),
        BitReverse => swap_groups(if bits > 8 { value.unary(Bswap) } else { value }, 1, 8),
        UAddSat => value.binary(UMin, !right()) + right(),
        USubSat => value.binary(UMax, right()) - right(),
        SAddSat | SSubSat => {
            let (result, overflow) =
                with_overflow(site, if op == SAddSat { SAddOverflow } else { SSubOverflow });
            overflow.select(limit(), result)
        }
        SShlSat | UShlSat => {
            let shifted = value << right();
            let is_exact = shifted.binary(if op == SShlSat { AShr } else { LShr }, right()).equals(value);
            is_exact.select(shifted, if op == SShlSat { limit() } else { value.number(-1) })
        }
        SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
            let (result, overflow) = with_overflow(site, op);
            site.both(result, overflow)
        }
        MulHiU | MulHiS => multiply_high(site),
        _ => return Err(site.unsupported("the target has no way to do it")),
    })
}

fn with_overflow(site: Site<'_>, op: Op) -> (Expr<'_>, Expr<'_>) {
    let (left, right) = (site.first, site.operand(1));
    let result = match op {
        Op::SAddOverflow | Op::UAddOverflow => left + right,
        Op::SSubOverflow | Op::USubOverflow => left - right,
        _ => left * right,
    };
    let overflow = match op {
        Op::UAddOverflow => result.ult(left),
        Op::USubOverflow => left.ult(right),
        Op::SAddOverflow => ((result ^ left) & (result ^ right)).slt(0),
        Op::SSubOverflow => ((left ^ right) & (result ^ left)).slt(0),
        Op::UMulOverflow => left.binary(Op::MulHiU, right).differs(0),
        _ => left.binary(Op::MulHiS, right).differs(result.sign_mask()),
    };
    (result, overflow)
}

fn multiply_high<'e>(site: Site<'e>) -> Expr<'e> {
    let (left, right, bits, signed) = (site.first, site.operand(1), site.ty.bits(), site.op == Op::MulHiS);
    let double = site.target.integer_holding(2 * bits).filter(|&ty| site.has(Op::Mul, ty, ty));
    if double.is_some() || !site.target.is_legal(site.ty) || bits == 1 {
        let double = double.unwrap_or(Type::int(2 * bits));
        return ((left.resize(double, signed) * right.resize(double, signed)) >> bits).to(site.ty);
    }
    if signed {
        return left.binary(Op::MulHiU, right) - (left.sign_mask() & right) - (right.sign_mask() & left);
    }
    let half = bits / 2;
    let (left_low, left_high, right_low, right_high) =
        (left.zext_in_reg(half), left >> half, right.zext_in_reg(half), right >> half);
    // The product of two numbers that fit a half.
    let product = |left: Expr<'e>, right: Expr<'e>| {
        if site.has(Op::Mul, site.ty, site.ty) || !site.has(Op::MulHiU, Type::int(half), Type::int(half)) {
            return left * right;
        }
        let (left, right) = (left.to(Type::int(half)), right.to(Type::int(half)));
        site.emitter.op(Op::Pair, site.ty, &[left * right, left.binary(Op::MulHiU, right)])
    };
    let middle = product(left_high, right_low) + (product(left_low, right_low) >> half);
    let other = product(left_low, right_high) + middle.zext_in_reg(half);
    product(left_high, right_high) + (middle >> half) + (other >> half)
}

fn funnel(site: Site<'_>) -> Expr<'_> {
    let (high, low, amount, bits) = (site.first, site.operand(1), site.operand(2), site.ty.bits());
    let (is_left, other) = (site.op == Op::Fshl, if site.op == Op::Fshl { Op::Fshr } else { Op::Fshl });
    if bits == 1 {
        return if is_left { high } else { low };
    }
    if let Some(amount) = amount.constant().map(|amount| (amount % u64::from(bits)) as u32) {
        let left = if is_left { amount } else { bits - amount };
        return match amount {
            0 if is_left => high,
            0 => low,
            _ if site.has(other, site.ty, site.ty) => {
                site.emitter.op(other, site.ty, &[high, low, high.number((bits - amount).into())])
            }
            _ => (high << left).flagged(Op::Or, low >> (bits - left), Flags::DISJOINT),
        };
    }
    if high.value == low.value && bits.is_power_of_two() {
        if site.has(other, site.ty, site.ty) {
            return site.emitter.op(other, site.ty, &[high, low, -amount]);
        }
        let (forward, back) = (amount & (bits - 1), -amount & (bits - 1));
        return if is_left { high << forward | high >> back } else { high >> forward | high << back };
    }
    let (amount, rest) = match bits.is_power_of_two() {
        true => (amount & (bits - 1), !amount & (bits - 1)),
        false => {
            let amount = amount % bits;
            (amount, amount.number((bits - 1).into()) - amount)
        }
    };
    if is_left { high << amount | low >> 1 >> rest } else { high << 1 << rest | low >> amount }
}

/// The constant in which groups of `group` bits are set and clear in turn, from the lowest.
fn stripes(like: Expr<'_>, group: u32) -> Expr<'_> {
    like.emitter.words(like.ty, |_| u64::MAX / ((1 << group) + 1))
}

/// Of a legal integer: reverses the order of the `smallest`-bit groups within each `within` bits.
fn swap_groups(value: Expr<'_>, smallest: u32, within: u32) -> Expr<'_> {
    (smallest.ilog2()..within.ilog2()).map(|power| 1u32 << power).fold(value, |value, group| {
        if 2 * group == value.bits() {
            return value.emitter.op(Op::Fshl, value.ty, &[value, value, value.number(group.into())]);
        }
        let stripes = stripes(value, group);
        ((value & stripes) << group) | ((value >> group) & stripes)
    })
}

/// Of a legal integer: sums in ever wider fields.
fn population(value: Expr<'_>) -> Expr<'_> {
    let pairs = value - ((value >> 1) & stripes(value, 1));
    let nibbles = (pairs & stripes(value, 2)) + ((pairs >> 2) & stripes(value, 2));
    let bytes = (nibbles + (nibbles >> 4)) & stripes(value, 4);
    (bytes * value.emitter.words(value.ty, |_| u64::MAX / 255)) >> (value.bits() - 8)
}
