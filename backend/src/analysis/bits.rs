//! Which bits of an integer or a pointer are known, and which of them its users look at.

use smallvec::{SmallVec, smallvec};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Body, Module, Op, Value, mask, sign_extend};

/// Every user of a phi may ask about it, so nothing is looked up for one with more operands.
const WIDEST_PHI: usize = 512;
/// How many instructions deep [`KnownBits::of`] looks.
const DEPTH: u32 = 4;
/// How many phis and their sources are looked at together.
const MOST_JOINED: usize = 10;

/// Facts about a scalar of at most 64 bits. The default knows nothing, and is the answer for other types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    pub zeros: u64,
    pub ones: u64,
    /// How many bits under the top one are copies of it.
    pub sign_copies: u32,
}

/// The width of a scalar whose bits are tracked.
#[inline]
pub fn tracked_bits(module: &Module, body: &Body, value: Value) -> Option<u32> {
    let ty = body.ty(value);
    (ty.is_int() || ty.is_ptr()).then(|| module.layout.scalar_bits(ty)).filter(|&bits| bits <= 64)
}

impl KnownBits {
    /// Looks a few instructions deep. A pass that asks about every value keeps a table and calls
    /// [`step`](Self::step) instead.
    pub fn of(module: &Module, body: &Body, value: Value) -> Self {
        Self::to_depth(module, body, value, DEPTH)
    }

    pub fn to_depth(module: &Module, body: &Body, value: Value, depth: u32) -> Self {
        let is_wide_phi = body.op(value) == Op::Phi && body.operand_count(value) > 4;
        if is_wide_phi && body.operand_count(value) > WIDEST_PHI {
            return Self::default();
        }
        if depth > 1
            && body.op(value) == Op::Phi
            && let Some(sources) = sources_of_phis(body, value)
        {
            let known = sources.into_iter().map(|each| Self::to_depth(module, body, each, depth - 2));
            return known.reduce(Self::either).unwrap_or_default();
        }
        Self::step(module, body, value, |operand| {
            match depth > 0 && !is_wide_phi || body.is_constant(operand) {
                true => Self::to_depth(module, body, operand, depth.saturating_sub(1)),
                false => Self::default(),
            }
        })
    }

    pub fn constant(value: u64, bits: u32) -> Self {
        Self { zeros: !value, ones: value, sign_copies: 0 }.settled(bits)
    }

    pub fn as_constant(self, bits: u32) -> Option<u64> {
        (self.zeros | self.ones == mask(bits)).then_some(self.ones)
    }

    pub fn leading_zeros(self, bits: u32) -> u32 {
        if bits > 64 { 0 } else { (self.zeros << (64 - bits)).leading_ones() }
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The greatest unsigned value.
    pub fn greatest(self, bits: u32) -> u64 {
        !self.zeros & mask(bits)
    }

    /// Whether a value of `bits` bits is the sign extension of its low `low` bits.
    pub fn is_sign_extended(self, bits: u32, low: u32) -> bool {
        self.sign_copies >= bits - low
    }

    fn at_most(limit: u64) -> Self {
        Self { zeros: !mask(64 - limit.leading_zeros()), ..Self::default() }
    }

    fn multiple_of(power: u32) -> Self {
        Self { zeros: mask(power), ..Self::default() }
    }

    fn signed_in(low: u32, bits: u32) -> Self {
        Self { sign_copies: bits.saturating_sub(low), ..Self::default() }
    }

    /// What holds of both.
    fn either(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            sign_copies: self.sign_copies.min(other.sign_copies),
        }
    }

    fn and_also(self, other: Self) -> Self {
        Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            sign_copies: self.sign_copies.max(other.sign_copies),
        }
    }

    #[inline]
    fn settled(self, bits: u32) -> Self {
        let (zeros, ones) = (self.zeros & mask(bits), self.ones & mask(bits));
        let leading = (zeros << (64 - bits)).max(ones << (64 - bits)).leading_ones();
        Self { zeros, ones, sign_copies: self.sign_copies.max(leading.saturating_sub(1)).min(bits - 1) }
    }

    fn sign_extended(self, low: u32, bits: u32) -> Self {
        let [zeros, ones] = [self.zeros, self.ones].map(|known| sign_extend(known, low) as u64);
        Self { zeros, ones, sign_copies: bits - low }
    }

    /// `self + other + carry`: a bit is known where both addends' bits and the carry into it are.
    fn sum(self, other: Self, carry: u64) -> Self {
        let greatest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let carries = !(greatest ^ self.zeros ^ other.zeros) | (least ^ self.ones ^ other.ones);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & carries;
        Self {
            zeros: !least & known,
            ones: least & known,
            sign_copies: self.sign_copies.min(other.sign_copies).saturating_sub(1),
        }
    }

    /// What is known of a value, given what is known of its operands.
    #[inline]
    pub fn step(module: &Module, body: &Body, value: Value, mut known: impl FnMut(Value) -> Self) -> Self {
        let Some(bits) = tracked_bits(module, body, value) else { return Self::default() };
        let op = body.op(value);
        if op.is_instruction() && !body.is_placed(value) {
            return Self::default();
        }
        let mut operand = |index: usize| known(body.operand(value, index));
        let width = |index: usize| tracked_bits(module, body, body.operand(value, index));
        let amount = || {
            body.as_bits(body.operand(value, 1))
                .filter(|&amount| amount < bits.into())
                .map(|amount| amount as u32)
        };
        let result = match op {
            Op::Const => return Self::constant(body.as_bits(value).unwrap_or(0), bits),
            Op::Alloca => Self::multiple_of(body.variant(value).into()),
            Op::Add | Op::PtrAdd if width(1) == Some(bits) => operand(0).sum(operand(1), 0),
            Op::Sub => {
                let right = operand(1);
                operand(0).sum(Self { zeros: right.ones, ones: right.zeros, ..right }, 1)
            }
            Op::Mul => {
                let (left, right) = (operand(0), operand(1));
                let limit = left.greatest(bits).saturating_mul(right.greatest(bits));
                let digits = 2 * bits - left.sign_copies - right.sign_copies;
                let low = Self::multiple_of(left.trailing_zeros() + right.trailing_zeros());
                Self::at_most(limit).and_also(low).and_also(Self::signed_in(digits, bits))
            }
            Op::And | Op::Or | Op::Xor => {
                let (left, right) = (operand(0), operand(1));
                let (zeros, ones) = match op {
                    Op::And => (left.zeros | right.zeros, left.ones & right.ones),
                    Op::Or => (left.zeros & right.zeros, left.ones | right.ones),
                    _ => (
                        left.zeros & right.zeros | left.ones & right.ones,
                        left.zeros & right.ones | left.ones & right.zeros,
                    ),
                };
                Self { zeros, ones, ..left.either(right) }
            }
            Op::Shl | Op::LShr | Op::AShr => operand(0).shifted(op, amount(), bits),
            Op::UDiv => Self::at_most(operand(0).greatest(bits)),
            Op::URem | Op::UMin => Self::at_most(operand(0).greatest(bits).min(operand(1).greatest(bits))),
            Op::UMax | Op::SMin | Op::SMax => {
                clamped(body, value, bits).and_also(operand(0).either(operand(1)))
            }
            Op::Select => operand(1).either(operand(2)),
            Op::Phi => {
                let mut operands = (0..body.operand_count(value)).map(operand);
                let first = operands.next().unwrap_or_default();
                let common =
                    |known: Self, next| Some(known.either(next)).filter(|&known| known != Self::default());
                operands.try_fold(first, common).unwrap_or_default()
            }
            Op::Ctpop | Op::Ctlz | Op::Cttz => Self::at_most(bits.into()),
            Op::SExtInReg => {
                let source = operand(0);
                source
                    .sign_extended(amount().unwrap_or(bits), bits)
                    .and_also(Self::signed_in(bits - source.sign_copies, bits))
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => match (width(0), operand(0)) {
                (None, _) => Self::default(),
                (Some(from), source) if from >= bits => {
                    Self { sign_copies: source.sign_copies.saturating_sub(from - bits), ..source }
                }
                (Some(from), source) if op == Op::SExt => {
                    Self { sign_copies: source.sign_copies + bits - from, ..source.sign_extended(from, bits) }
                }
                (Some(from), source) => {
                    Self { zeros: source.zeros | !mask(from), ones: source.ones, sign_copies: 0 }
                }
            },
            Op::Pair => {
                let (low, high) = (operand(0), operand(1));
                Self {
                    zeros: low.zeros | high.zeros << (bits / 2),
                    ones: low.ones | high.ones << (bits / 2),
                    ..high
                }
            }
            Op::Load => match (u32::from(body.access(value).narrow_bytes), body.access(value).signed) {
                (0, _) => Self::default(),
                (bytes, true) => Self::signed_in(8 * bytes, bits),
                (bytes, false) => Self::at_most(mask(8 * bytes)),
            },
            // A target may state in the variant how many low bits its operation sets.
            Op::Custom if body.variant(value) != 0 => Self::at_most(mask(body.variant(value).into())),
            Op::Call => {
                let range = body
                    .attachment(value, MetadataKind::RANGE)
                    .and_then(|id| module.metadata.unsigned_range(id));
                range
                    .map(|(_, greatest)| greatest)
                    .or_else(|| greatest_result(module, body, value))
                    .map_or_else(Self::default, Self::at_most)
            }
            _ => Self::default(),
        };
        result.settled(bits)
    }

    fn shifted(self, op: Op, amount: Option<u32>, bits: u32) -> Self {
        let Self { zeros, ones, sign_copies } =
            if op == Op::AShr { self.sign_extended(bits, bits) } else { self };
        match (op, amount) {
            (Op::Shl, Some(by)) => Self {
                zeros: zeros << by | mask(by),
                ones: ones << by,
                sign_copies: sign_copies.saturating_sub(by),
            },
            (Op::LShr, Some(by)) => {
                Self { zeros: zeros >> by | !mask(bits - by), ones: ones >> by, sign_copies: 0 }
            }
            (_, Some(by)) => Self {
                zeros: (zeros as i64 >> by) as u64,
                ones: (ones as i64 >> by) as u64,
                sign_copies: self.sign_copies + by,
            },
            (Op::Shl, None) => Self::multiple_of(self.trailing_zeros()),
            (Op::LShr, None) => Self::at_most(self.greatest(bits)),
            (_, None) => Self { sign_copies: self.sign_copies, ..Self::at_most(self.greatest(bits)) },
        }
    }
}

/// The other values that reach a phi through phis, cycles included, if there are phis between and all are few.
fn sources_of_phis(body: &Body, phi: Value) -> Option<SmallVec<[Value; MOST_JOINED]>> {
    let (mut found, mut next): (SmallVec<[Value; MOST_JOINED]>, _) = (smallvec![phi], 0);
    while let Some(&value) = found.get(next) {
        next += 1;
        for operand in body.operands(value).take_while(|_| body.op(value) == Op::Phi) {
            if !found.contains(&operand) {
                (found.len() < MOST_JOINED).then(|| found.push(operand))?;
            }
        }
    }
    found.retain(|each| body.op(*each) != Op::Phi);
    (found.len() + 1 < next).then_some(found)
}

/// What a `range` attribute of a call, or of its callee, allows at most.
fn greatest_result(module: &Module, body: &Body, call: Value) -> Option<u64> {
    let declared = body.callee(call).and_then(|id| module.globals[id].as_function());
    let lists =
        std::iter::once(&body.call(call).attributes).chain(declared.map(|function| &function.attributes));
    let text = lists.filter_map(|list| module.attributes(list.result).text("range")).next()?;
    let (start, end) = text.split_once(' ')?.1.split_once(',')?;
    let [start, end] = [start, end].map(|number| number.trim().parse::<u64>().ok());
    end?.checked_sub(1).filter(|&greatest| start.is_some_and(|start| start <= greatest))
}

/// The range of `smax(smin(x, high), low)`, or of the same the other way round.
fn clamped(body: &Body, outer: Value, bits: u32) -> KnownBits {
    let [inner, limit] = body.args(outer);
    let is_clamp = matches!((body.op(outer), body.op(inner)), (Op::SMin, Op::SMax) | (Op::SMax, Op::SMin))
        && body.is_placed(inner);
    match is_clamp.then(|| body.as_signed(limit).zip(body.as_signed(body.operand(inner, 1)))).flatten() {
        Some((one, other)) if one >= 0 && other >= 0 => KnownBits::at_most(one.max(other) as u64),
        Some((one, other)) => {
            KnownBits::signed_in(65 - (one ^ one >> 63 | other ^ other >> 63).leading_zeros(), bits)
        }
        None => KnownBits::default(),
    }
}

/// The bits of operand `index` on which the `demanded` bits of an instruction depend, flags aside.
#[inline]
pub fn demanded_of_operand(body: &Body, user: Value, index: usize, demanded: u64) -> u64 {
    let constant = || body.as_bits(body.operand(user, 1));
    let below_top = mask(64 - demanded.leading_zeros());
    let extended_from = |low: u32| demanded & mask(low) | u64::from(demanded >> (low - 1) != 0) << (low - 1);
    match (body.op(user), index) {
        (Op::Store, 1) if body.access(user).narrow_bytes != 0 => {
            mask(8 * u32::from(body.access(user).narrow_bytes))
        }
        _ if !body.ty(user).is_int() || body.ty(user).bits() > 64 => u64::MAX,
        (Op::Add | Op::Sub | Op::Mul, _) => below_top,
        (Op::And, 0) => demanded & constant().unwrap_or(u64::MAX),
        (Op::And | Op::Or | Op::Xor | Op::Trunc | Op::ZExt | Op::Phi, _) | (Op::Select, 1 | 2) => demanded,
        (Op::Shl, 0) => constant().filter(|&by| by < 64).map_or(below_top, |by| demanded >> by),
        (op @ (Op::LShr | Op::AShr), 0) => {
            let bits = body.ty(user).bits();
            let Some(by) = constant().filter(|&by| by < bits.into()) else { return u64::MAX };
            let sees_sign = op == Op::AShr && demanded & !mask(bits - by as u32) != 0;
            demanded << by | u64::from(sees_sign) << (bits - 1)
        }
        (Op::SExt, _) => extended_from(body.ty(body.operand(user, 0)).bits()),
        (Op::SExtInReg, 0) => constant().map_or(u64::MAX, |low| extended_from(low as u32)),
        _ => u64::MAX,
    }
}
