//! Induction variables, the values that are linear in them, and trip counts.
//!
//! A value is described as a [`Sum`] of multiples of *atoms*, each a phi of the loop's header or a value from
//! outside the loop. An extension moves inward through arithmetic whose flags rule out wrapping, so that a
//! 64-bit address is linear in a 32-bit counter.

use smallvec::{SmallVec, smallvec};
use xllc_ir::{Block, Body, Effects, Flags, IntPredicate, Module, Op, Type, Value, mask, sign_extend};

use super::{KnownBits, Loop, Loops};
use crate::expr::{Emitter, Expr};

/// How many instructions one question looks at.
const BUDGET: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Widening {
    None,
    Zero,
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom {
    pub value: Value,
    pub widening: Widening,
    /// An invariant by which it is multiplied, such as the length of a matrix's rows.
    pub scale: Option<(Value, Widening)>,
}

/// `constant + Σ factor * atom`, modulo the width of the value that it describes. The terms are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub terms: SmallVec<[(Atom, i64); 3]>,
    pub constant: i64,
}

impl Sum {
    pub fn number(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    pub fn atom(value: Value, widening: Widening) -> Self {
        Self { terms: smallvec![(Atom { value, widening, scale: None }, 1)], constant: 0 }
    }

    pub fn as_number(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other`
    pub fn plus(mut self, factor: i64, other: &Sum) -> Self {
        self.constant = self.constant.wrapping_add(factor.wrapping_mul(other.constant));
        for &(atom, multiple) in &other.terms {
            let multiple = multiple.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(multiple),
                Err(at) => self.terms.insert(at, (atom, multiple)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    /// The sum times an invariant, unless a term has a scale already.
    fn scaled(&self, scale: Option<(Value, Widening)>) -> Option<Self> {
        let Some((value, widening)) = scale else { return Some(self.clone()) };
        let term =
            |&(atom, factor): &(Atom, i64)| atom.scale.is_none().then_some((Atom { scale, ..atom }, factor));
        let products = Self { terms: self.terms.iter().map(term).collect::<Option<_>>()?, constant: 0 };
        Some(products.plus(self.constant, &Self::atom(value, widening)))
    }

    /// Computes the sum in the integer type `ty`, or as a pointer derived from its one pointer atom.
    pub fn emit<'e>(&self, emitter: &'e Emitter<'e>, ty: Type) -> Expr<'e> {
        let integer = if ty.is_ptr() { emitter.module.layout.index_type(ty) } else { ty };
        let (mut base, mut total) = (None, emitter.int(integer, 0));
        for is_added in [true, false] {
            for &(atom, factor) in self.terms.iter().filter(|term| (term.1 > 0) == is_added) {
                let value = emitter.wrap(atom.value);
                if value.ty == ty && ty.is_ptr() && factor == 1 && base.is_none() {
                    base = Some(value);
                    continue;
                }
                let widened = |value: Value, widening: Widening| {
                    emitter.wrap(value).to_bits().resize(integer, widening == Widening::Sign)
                };
                let (value, factor) = (widened(atom.value, atom.widening), factor.unsigned_abs());
                let value = atom.scale.map_or(value, |(scale, widening)| value * widened(scale, widening));
                let term =
                    if factor.is_power_of_two() { value << factor.ilog2() } else { value * factor as i64 };
                total = if is_added { total + term } else { total - term };
            }
        }
        match base {
            Some(base) => base.index(total).offset(self.constant),
            None => (total + self.constant).bits_as(ty),
        }
    }
}

/// A value that changes by the same amount in every trip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affine {
    /// In the first trip.
    pub start: Sum,
    pub step: Sum,
}

/// A loop with a preheader and one latch.
pub struct Induction<'a> {
    pub module: &'a Module,
    pub loops: &'a Loops,
    pub each: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

impl<'a> Induction<'a> {
    pub fn new(module: &'a Module, body: &Body, loops: &'a Loops, each: Loop) -> Option<Self> {
        let (preheader, latch) = (loops.preheader(body, each)?, loops.latch(body, each)?);
        (body.op(body.terminator(preheader)) == Op::Jump).then(|| Self {
            module,
            loops,
            each,
            preheader,
            header: loops.header(each),
            latch,
        })
    }

    pub fn is_invariant(&self, body: &Body, value: Value) -> bool {
        body.defining_block(value).is_none_or(|block| !self.loops.contains(self.each, block))
    }

    /// A header phi's first value and its next.
    pub fn phi_operands(&self, body: &Body, phi: Value) -> [Value; 2] {
        let [first, second] = body.args(phi);
        if body.incoming(self.header)[0].block == self.preheader { [first, second] } else { [second, first] }
    }

    /// A scalar as a sum of invariants and header phis.
    pub fn linear(&self, body: &Body, value: Value) -> Option<Sum> {
        self.decompose(body, value, Widening::None, &mut { BUDGET })
    }

    fn decompose(&self, body: &Body, value: Value, widening: Widening, budget: &mut u32) -> Option<Sum> {
        *budget = budget.checked_sub(1)?;
        let (op, ty, flags) = (body.op(value), body.ty(value), body.flags(value));
        if let (Some(bits), true) = (body.as_bits(value), ty.is_int()) {
            return Some(Sum::number(if widening == Widening::Zero {
                bits as i64
            } else {
                sign_extend(bits, ty.bits())
            }));
        }
        let is_invariant = self.is_invariant(body, value);
        let is_exact = match widening {
            _ if op == Op::Or => flags.contains(Flags::DISJOINT),
            Widening::None => true,
            Widening::Zero => flags.contains(Flags::NUW),
            Widening::Sign => flags.contains(Flags::NSW),
        };
        let mut part = |index: usize, widening: Widening| {
            self.decompose(body, body.operand(value, index), widening, budget)
        };
        let constant = || body.as_bits(body.operand(value, 1));
        // Outside the loop only constants are peeled off: the rest is computed already.
        let sum = match op {
            Op::Add | Op::Or | Op::PtrAdd if is_exact && (!is_invariant || constant().is_some()) => {
                part(0, widening)?.plus(1, &part(1, widening)?)
            }
            _ if is_invariant => Sum::atom(value, widening),
            Op::Phi if body.block_of(value) == self.header => Sum::atom(value, widening),
            Op::Sub if is_exact => part(0, widening)?.plus(-1, &part(1, widening)?),
            Op::Mul if is_exact && constant().is_some() => {
                Sum::default().plus(part(1, widening)?.constant, &part(0, widening)?)
            }
            Op::Mul if is_exact => {
                let fixed = usize::from(!self.is_invariant(body, body.operand(value, 0)));
                let scale =
                    Some(body.operand(value, fixed)).filter(|&scale| self.is_invariant(body, scale))?;
                part(1 - fixed, widening)?.scaled(Some((scale, widening)))?
            }
            Op::Shl if is_exact => {
                Sum::default().plus(1 << constant().filter(|&by| by < 63)?, &part(0, widening)?)
            }
            Op::SExt if widening != Widening::Zero => part(0, Widening::Sign)?,
            Op::ZExt if flags.contains(Flags::NNEG) => part(0, Widening::Zero)
                .filter(|sum| self.affine_of(body, sum).is_some())
                .or_else(|| part(0, Widening::Sign))?,
            Op::ZExt => part(0, Widening::Zero)?,
            Op::Pair if widening == Widening::None => {
                let [low, high] = body.args(value);
                let is_sign = body.matches(high, Op::AShr).is_some_and(|[source, by]| {
                    source == low && body.as_bits(by) == Some((ty.bits() / 2 - 1).into())
                });
                part(
                    0,
                    if is_sign {
                        Widening::Sign
                    } else {
                        (constant() == Some(0)).then_some(Widening::Zero)?
                    },
                )?
            }
            _ => return None,
        };
        (sum.terms.len() <= 6).then_some(sum)
    }

    /// How a sum changes from trip to trip, if all its phis step by invariants.
    pub fn affine_of(&self, body: &Body, sum: &Sum) -> Option<Affine> {
        let (mut start, mut step) = (Sum::number(sum.constant), Sum::default());
        for &(atom, factor) in &sum.terms {
            let own = Sum { terms: smallvec![(atom, 1)], constant: 0 };
            if self.is_invariant(body, atom.value) {
                start = start.plus(factor, &own);
                continue;
            }
            let [first, next] = self.phi_operands(body, atom.value);
            let increment = self.increment(body, atom, next)?;
            start = start.plus(
                factor,
                &self.decompose(body, first, atom.widening, &mut { BUDGET })?.scaled(atom.scale)?,
            );
            step = step.plus(factor, &increment.scaled(atom.scale)?);
        }
        Some(Affine { start, step })
    }

    /// `next - phi`, where `next` adds invariants to the phi, one at a time.
    fn increment(&self, body: &Body, phi: Atom, mut next: Value) -> Option<Sum> {
        let needed = [Flags::empty(), Flags::NUW, Flags::NSW][phi.widening as usize];
        let (mut total, mut budget) = (Sum::default(), BUDGET);
        while next != phi.value {
            let (op, flags) = (body.op(next), body.flags(next));
            let is_step = matches!(op, Op::Add | Op::Sub | Op::PtrAdd) && flags.contains(needed)
                || op == Op::Or && flags.contains(Flags::DISJOINT);
            let [mut inner, mut step] = is_step.then(|| body.args(next))?;
            if op != Op::Sub && op != Op::PtrAdd && self.is_invariant(body, inner) {
                (inner, step) = (step, inner);
            }
            let step = self
                .is_invariant(body, step)
                .then(|| self.decompose(body, step, phi.widening, &mut budget))??;
            (total, next) = (total.plus(if op == Op::Sub { -1 } else { 1 }, &step), inner);
        }
        Some(total)
    }

    pub fn affine(&self, body: &Body, value: Value) -> Option<Affine> {
        self.affine_of(body, &self.linear(body, value)?)
    }

    /// How often the header runs, unless the loop is left by an exit other than the latch's.
    pub fn trip_count(&self, body: &Body) -> Option<TripCount> {
        let [compare] = body.matches(body.terminator(self.latch), Op::Branch)?;
        let [mut counter, mut bound] = body.matches(compare, Op::ICmp)?;
        let mut stays = body.int_predicate(compare);
        let again = usize::from(body.successor(self.latch, 0) != self.header);
        if self.loops.contains(self.each, body.successor(self.latch, 1 - again)) {
            return None;
        }
        if again == 1 {
            stays = stays.inverse();
        }
        if self.is_invariant(body, counter) {
            (counter, bound, stays) = (bound, counter, stays.swapped());
        }
        let bits = super::bits::tracked_bits(self.module, body, counter).filter(|&bits| bits > 1)?;
        let (linear, bound) =
            (self.linear(body, counter)?, self.is_invariant(body, bound).then(|| self.linear(body, bound))??);
        let Affine { start: first, step } = self.affine_of(body, &linear)?;
        let step = Some(sign_extend(step.as_number()? as u64, bits))
            .filter(|&step| step != 0 && step != i64::MIN)?;

        // What the flags of the phi's own increment promise, where that or the phi is what is compared.
        let [(Atom { value: phi, widening: Widening::None, scale: None }, 1)] = linear.terms[..] else {
            return (stays == IntPredicate::Ne && step.abs() == 1).then(|| TripCount {
                ty: Type::int(bits),
                first,
                bound,
                step,
                stays,
                compare,
            });
        };
        let next = self.phi_operands(body, phi)[1];
        let is_direct = (counter == next || counter == phi) && body.operands(next).next() == Some(phi);
        let flags = if is_direct { body.flags(next) } else { Flags::empty() };
        let never_wraps = match stays {
            IntPredicate::Ne => flags.intersects(Flags::NUW | Flags::NSW | Flags::INBOUNDS),
            _ if stays.is_signed() => flags.contains(Flags::NSW) && body.ty(counter).is_int(),
            _ if flags.contains(Flags::INBOUNDS) => true,
            // Wrapping around zero would change the sign.
            _ if body.flags(compare).contains(Flags::SAMESIGN) && flags.contains(Flags::NSW) => true,
            _ => flags.contains(Flags::NUW) && (step > 0) == (body.op(next) != Op::Sub),
        };
        let count = TripCount { ty: Type::int(bits), first, bound, step, stays, compare };
        let is_unit = step.abs() == 1;
        let ends = match stays.unsigned() {
            IntPredicate::Ne => {
                is_unit
                    || self.is_multiple(body, &count.distance(), step.unsigned_abs(), bits)
                    // A counter may step over its bound if something else ends the loop in time.
                    || self.only_latch_ends(body)
                        && (never_wraps || step.unsigned_abs().is_power_of_two() && self.walks_memory(body))
            }
            IntPredicate::Ult => step > 0 && (is_unit || never_wraps),
            IntPredicate::Ugt => step < 0 && (is_unit || never_wraps),
            IntPredicate::Ule => step > 0 && never_wraps,
            IntPredicate::Uge => step < 0 && never_wraps,
            _ => false,
        };
        ends.then_some(count)
    }
}

impl Induction<'_> {
    /// Whether every trip accesses memory a constant step further on. Such a loop would leave its object, and so
    /// be undefined, before it made as many trips as there are addresses.
    pub fn walks_memory(&self, body: &Body) -> bool {
        let step = |access: Value| self.affine(body, body.operand(access, 0))?.step.as_number();
        let mut always = [self.header, self.latch].into_iter().flat_map(|block| body.instructions(block));
        always.any(|each| body.op(each).is_access() && step(each).is_some_and(|step| step as i32 != 0))
    }

    fn only_latch_ends(&self, body: &Body) -> bool {
        let may_leave = |each: Value| {
            body.op(each).is_call() && body.effects(self.module, each).contains(Effects::ORDERED)
        };
        self.loops.is_innermost(self.each)
            && self.loops.exits(body, self.each).count() == 1
            && !self.loops.blocks(self.each).iter().flat_map(|&block| body.instructions(block)).any(may_leave)
    }

    fn is_multiple(&self, body: &Body, sum: &Sum, size: u64, bits: u32) -> bool {
        let divides = |&(atom, factor): &(Atom, i64)| {
            let zeros =
                factor.trailing_zeros() + KnownBits::of(self.module, body, atom.value).trailing_zeros();
            size.is_power_of_two() && zeros >= size.ilog2()
        };
        (sum.constant as u64 & mask(bits)).is_multiple_of(size) && sum.terms.iter().all(divides)
    }
}

/// The latch goes round again while `first + trips_so_far * step` `stays` against `bound`.
#[derive(Clone, Debug)]
pub struct TripCount {
    /// The integer type of the count, in which 0 stands for two to the power of its width.
    pub ty: Type,
    pub first: Sum,
    pub bound: Sum,
    pub step: i64,
    pub stays: IntPredicate,
    /// The latch's condition.
    pub compare: Value,
}

impl TripCount {
    /// From the first value compared to the bound, in the direction of the steps.
    fn distance(&self) -> Sum {
        Sum::default().plus(self.step.signum(), &self.bound).plus(-self.step.signum(), &self.first)
    }

    /// 1 if the bound itself ends the loop.
    fn strictness(&self) -> u64 {
        (!matches!(self.stays.unsigned(), IntPredicate::Ule | IntPredicate::Uge)).into()
    }

    /// The count as a sum, where the loop steps by one until it meets its bound.
    pub fn as_sum(&self) -> Option<Sum> {
        let is_linear = self.stays == IntPredicate::Ne && self.step.abs() == 1;
        is_linear
            .then(|| self.distance().plus(1, &Sum::number(1)))
            .or_else(|| Some(Sum::number(self.constant()? as i64)))
    }

    pub fn constant(&self) -> Option<u64> {
        let (bits, size) = (self.ty.bits(), self.step.unsigned_abs());
        let distance = self.distance().as_number()? as u64 & mask(bits);
        let number = |sum: &Sum| sum.as_number().map(|number| number as u64 & mask(bits));
        let count = match self.stays {
            IntPredicate::Ne => (distance / size).wrapping_add(1),
            stays if stays.holds(number(&self.first)?, number(&self.bound)?, bits) => {
                ((distance - self.strictness()) / size).wrapping_add(2)
            }
            _ => 1,
        };
        Some(count & mask(bits))
    }

    /// Computes the count, at the end of the preheader or later. The instructions need not be legal.
    pub fn emit<'e>(&self, emitter: &'e Emitter<'e>) -> Expr<'e> {
        if let Some(sum) = self.as_sum() {
            return sum.emit(emitter, self.ty);
        }
        let size = self.step.abs();
        let steps_in = |distance: Expr<'e>| {
            if size.count_ones() == 1 { distance >> i64::from(size.ilog2()) } else { distance / size }
        };
        if self.stays == IntPredicate::Ne {
            return steps_in(self.distance().emit(emitter, self.ty)) + 1;
        }
        let goes_on =
            self.first.emit(emitter, self.ty).compare(self.stays, self.bound.emit(emitter, self.ty));
        let beyond = self.distance().plus(-1, &Sum::number(self.strictness() as i64)).emit(emitter, self.ty);
        goes_on.select(steps_in(beyond) + 2, 1)
    }
}
