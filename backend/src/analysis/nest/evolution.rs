//! The integers and pointers of a nest as polynomials.
//!
//! A value's polynomial equals it *modulo its width*. Sums, products and truncations keep that true for nothing. An
//! extension keeps it only if the polynomial stays within the narrow type, which becomes a [`Requirement`] for the
//! run-time check. So no `nsw` or `nuw` flag is needed, and none is trusted.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use xllc_ir::{Block, Body, ConstantKind, Flags, IntPredicate, Module, Op, Type, Value, mask};

use super::{Polynomial, Symbol};
use crate::analysis::{Dominators, Loop, Loops};

/// How many instructions one question looks at, and how long a chain of them it follows.
const BUDGET: u32 = 2000;
const DEPTH: u32 = 64;
/// How far arithmetic outside the nest is looked through, to find what its values have in common.
const OUTSIDE_DEPTH: u32 = 6;
/// How many dominators are searched for a branch that implies a requirement.
const GUARD_REACH: usize = 12;

/// `polynomial >= least`, whenever `block` runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub polynomial: Polynomial,
    pub least: i64,
    pub block: Block,
}

/// An index of a `getelementptr` that is no constant, and the bytes of one step.
pub type ScaledIndex = (Value, i64);

/// The bytes that a scalar `getelementptr` adds: its variable indices and a constant.
pub fn gep_terms(module: &Module, body: &Body, gep: Value) -> (SmallVec<[ScaledIndex; 3]>, i64) {
    let (mut ty, mut terms, mut offset) = (body.element_type(gep), SmallVec::new(), 0u64);
    for (position, index) in body.operands(gep).skip(1).enumerate() {
        let constant = body.as_signed(index).map(|index| index as u64);
        let bytes = match position {
            0 => module.size_of(ty).wrapping_mul(constant.unwrap_or(1)),
            _ => module.member_offset(ty, constant.unwrap_or(1)),
        };
        match constant {
            Some(_) => offset = offset.wrapping_add(bytes),
            None => terms.push((index, bytes as i64)),
        }
        if position > 0 {
            ty = module.types.member(ty, constant.unwrap_or(0)).expect("a verified index");
        }
    }
    (terms, offset as i64)
}

/// The values of a type of this width, as far as 64-bit arithmetic can negate them.
pub fn range_of(bits: u32, signed: bool) -> RangeInclusive<i64> {
    let most = mask((bits - u32::from(signed)).min(63)) as i64;
    if signed { (-most - 1).max(-i64::MAX)..=most } else { 0..=most }
}

pub struct Evolution<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub outermost: Loop,
    /// What the answers so far rest on.
    pub requirements: Vec<Requirement>,
    pub quotients: Vec<[Polynomial; 2]>,
    pending: Vec<Value>,
    budget: u32,
    depth: u32,
    outside_depth: u32,
    is_in_guard: bool,
}

impl<'a> Evolution<'a> {
    pub fn new(
        module: &'a Module,
        body: &'a Body,
        dominators: &'a Dominators,
        loops: &'a Loops,
        outermost: Loop,
    ) -> Self {
        Self {
            module,
            body,
            dominators,
            loops,
            outermost,
            requirements: Vec::new(),
            quotients: Vec::new(),
            pending: Vec::new(),
            budget: 0,
            depth: 0,
            outside_depth: 0,
            is_in_guard: false,
        }
    }

    /// Asks one question, on a budget of its own.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget = BUDGET;
        self.attempt(question)
    }

    /// A step that leaves no requirement behind if it fails.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let count = self.requirements.len();
        let answer = step(self);
        if answer.is_none() {
            self.requirements.truncate(count);
        }
        answer
    }

    pub fn is_inside(&self, value: Value) -> bool {
        self.body.defining_block(value).is_some_and(|block| self.loops.contains(self.outermost, block))
    }

    /// The width of a value that can have a polynomial.
    pub fn bits(&self, value: Value) -> Option<u32> {
        let ty = self.body.ty(value);
        let bits = match ty {
            Type::PTR => self.module.layout.index_type(ty).bits(),
            _ => ty.is_int().then(|| ty.bits())?,
        };
        (2..=64).contains(&bits).then_some(bits)
    }

    /// `value` as `user` sees it: a loop that has ended in between has made all its trips.
    pub fn of(&mut self, value: Value, user: Block) -> Option<Polynomial> {
        self.bits(value)?;
        if !self.is_inside(value) {
            return self.invariant(value);
        }
        self.budget = self.budget.checked_sub(1).filter(|_| self.depth < DEPTH)?;
        let block = self.body.block_of(value);
        self.depth += 1;
        let polynomial = self.computed(value, block).and_then(|inner| self.after_loops(inner, block, user));
        self.depth -= 1;
        polynomial.filter(|polynomial| !polynomial.is_lost())
    }

    fn after_loops(&mut self, mut polynomial: Polynomial, from: Block, user: Block) -> Option<Polynomial> {
        let loops = self.loops;
        let around = std::iter::successors(loops.of(from), |&each| loops.parent(each));
        for each in around.take_while(|&each| !loops.contains(each, user)) {
            if polynomial.has(|symbol| symbol == Symbol::Counter(each)) {
                polynomial = polynomial.substitute(Symbol::Counter(each), &self.trips(each).last?);
            }
        }
        Some(polynomial)
    }

    fn invariant(&mut self, value: Value) -> Option<Polynomial> {
        let (body, header) = (self.body, self.loops.header(self.outermost));
        if let Some(number) = body.as_signed(value).filter(|_| body.ty(value).is_int()) {
            return Some(number.into());
        }
        if let Some((global, offset)) = body.as_global(value) {
            return Some(Polynomial::from(Symbol::Global(global)) + offset);
        }
        if let Some(ConstantKind::Expr(expr)) = body.as_composite(value).map(|constant| &constant.kind)
            && let (Op::Gep, ConstantKind::Global(global)) = (expr.op, &expr.operands[0].kind)
            && let Some(offset) = expr.gep_offset(self.module)
        {
            return Some(Polynomial::from(Symbol::Global(*global)) + offset);
        }
        // What an earlier loop computes stays whole: that loop may be replaced, with only its results merged.
        let is_in_scope = |block| self.loops.of(block).is_none_or(|each| self.loops.contains(each, header));
        let is_transparent = match body.op(value) {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Gep | Op::PtrAdd | Op::SExt => true,
            // The top bit of a narrow size is often set.
            Op::ZExt => body.ty(body.operand(value, 0)).bits() >= 32,
            _ => false,
        };
        if is_transparent && self.outside_depth < OUTSIDE_DEPTH && is_in_scope(body.block_of(value)) {
            self.outside_depth += 1;
            let seen = self.attempt(|this| this.computed(value, header).filter(|seen| !seen.is_lost()));
            self.outside_depth -= 1;
            if seen.is_some() {
                return seen;
            }
        }
        Some(if body.ty(value).is_ptr() { Symbol::Pointer(value) } else { Symbol::Integer(value) }.into())
    }

    /// What an instruction computes from its operands.
    fn computed(&mut self, value: Value, block: Block) -> Option<Polynomial> {
        let (body, bits) = (self.body, self.bits(value)?);
        let operand = |index: usize| body.operand(value, index);
        let power = || body.as_bits(operand(1)).filter(|&by| by < bits.min(63).into()).map(|by| 1i64 << by);
        Some(match body.op(value) {
            Op::Add | Op::PtrAdd => self.of(operand(0), block)? + self.of(operand(1), block)?,
            Op::Or if body.flags(value).contains(Flags::DISJOINT) => {
                self.of(operand(0), block)? + self.of(operand(1), block)?
            }
            Op::Sub => self.of(operand(0), block)? - self.of(operand(1), block)?,
            Op::Mul => self.of(operand(0), block)? * self.of(operand(1), block)?,
            Op::Shl => self.of(operand(0), block)? * power()?,
            Op::Xor if body.as_signed(operand(1)) == Some(-1) => -self.of(operand(0), block)? - 1,
            Op::Trunc => self.of(operand(0), block)?,
            Op::SExt => self.exact(operand(0), true, block)?,
            Op::ZExt => self.exact(operand(0), false, block)?,
            // These three are how LLVM spells the extension of a truncated counter.
            Op::AShr => self.exact(operand(0), true, block)?.divided_by(power()?)?,
            Op::LShr => self.exact(operand(0), false, block)?.divided_by(power()?)?,
            Op::And => {
                let kept = body.as_bits(operand(1)).filter(|&kept| kept == mask(31) || kept == mask(32))?;
                let whole = self.of(operand(0), block)?;
                self.require_within(&whole, 0..=kept as i64, block)?;
                whole
            }
            Op::Gep => {
                let (terms, offset) = gep_terms(self.module, body, value);
                let mut address = self.of(operand(0), block)? + offset;
                for (index, bytes) in terms {
                    let is_narrow = self.bits(index)? < bits;
                    let index =
                        if is_narrow { self.exact(index, true, block) } else { self.of(index, block) };
                    address = address + index? * bytes;
                }
                address
            }
            Op::Phi if body.operand_count(value) == 1 => self.of(operand(0), block)?,
            Op::Phi => self.recurrence(value, self.loops.headed_by(block)?)?,
            _ => return None,
        })
    }

    /// A phi of a loop's header, if it changes by the same amount in every trip.
    fn recurrence(&mut self, phi: Value, each: Loop) -> Option<Polynomial> {
        if self.pending.contains(&phi) {
            return Some(Symbol::Pending(phi).into());
        }
        let (body, header, counter) = (self.body, self.loops.header(each), Symbol::Counter(each));
        let latch = self.loops.latch(body, each).filter(|_| body.operand_count(phi) == 2)?;
        let back = usize::from(body.incoming(header)[1].block == latch);
        let start = self.of(body.operand(phi, 1 - back), header)?;
        self.pending.push(phi);
        let next = self.of(body.operand(phi, back), latch);
        self.pending.pop();
        let next = next?;
        // A phi may also trail another counter by one trip.
        let trails = next.substitute(counter, &(-1).into()) == start;
        let step = if trails { next.split(counter)?.1 } else { next - Symbol::Pending(phi) };
        let varies = step.has(|symbol| symbol == counter || matches!(symbol, Symbol::Pending(_)));
        (!varies).then(|| start + step * counter)
    }

    /// A polynomial that equals `value` as a signed or an unsigned number, and not just modulo its width.
    pub fn exact(&mut self, value: Value, signed: bool, user: Block) -> Option<Polynomial> {
        let (polynomial, bits) = (self.of(value, user)?, self.bits(value)?);
        if let Some(number) = polynomial.as_number().filter(|_| !signed && bits < 64) {
            return Some((number & mask(bits) as i64).into());
        }
        self.require_within(&polynomial, range_of(bits, signed), user)?;
        Some(polynomial)
    }

    pub fn require_within(
        &mut self,
        polynomial: &Polynomial,
        range: RangeInclusive<i64>,
        block: Block,
    ) -> Option<()> {
        self.require(polynomial, *range.start(), block)?;
        self.require(&-polynomial, -range.end(), block)
    }

    /// Notes that `polynomial >= least` must hold whenever `block` runs. `None` if that cannot be checked.
    pub fn require(&mut self, polynomial: &Polynomial, least: i64, block: Block) -> Option<()> {
        if let Some(number) = polynomial.as_number() {
            return (number >= least).then_some(());
        }
        if polynomial.is_lost() || polynomial.has(|symbol| matches!(symbol, Symbol::Pending(_))) {
            return None;
        }
        // A check covers all trips, so it would fail for those in which a branch keeps the block from running.
        if least == 0 && !polynomial.is_invariant() && !self.is_in_guard {
            self.is_in_guard = true;
            let is_guarded = self.is_guarded(polynomial, block);
            self.is_in_guard = false;
            if is_guarded {
                return Some(());
            }
        }
        let requirement = Requirement { polynomial: polynomial.clone(), least, block };
        if !self.requirements.contains(&requirement) {
            self.requirements.push(requirement);
        }
        Some(())
    }

    /// Whether a branch of the nest lets `block` run only where `polynomial >= 0`.
    fn is_guarded(&mut self, polynomial: &Polynomial, block: Block) -> bool {
        let (body, loops, dominators) = (self.body, self.loops, self.dominators);
        let above = std::iter::successors(Some(block), |&each| dominators.immediate(each));
        let top = loops.header(self.outermost);
        above.take_while(|&each| each != top).take(GUARD_REACH).any(|target| {
            self.attempt(|this| {
                let source = match (loops.headed_by(target), body.incoming(target)) {
                    (Some(each), _) => loops.entering(body, each)?,
                    (None, [only]) => only.block,
                    _ => return None,
                };
                let [compare] = body.matches(body.terminator(source), Op::Branch)?;
                let holds = body.successor(source, 0) == target;
                this.implies(compare, holds, target, polynomial)
            })
            .is_some()
        })
    }

    fn implies(&mut self, compare: Value, holds: bool, block: Block, wanted: &Polynomial) -> Option<()> {
        use IntPredicate::*;
        let [left, right] = self.body.matches(compare, Op::ICmp)?;
        let predicate = self.body.int_predicate(compare);
        let predicate = if holds { predicate } else { predicate.inverse() };
        if predicate.is_equality() {
            // Not being -1, it need only be shown to be at least that.
            let difference = self.of(left, block)? - self.of(right, block)?;
            let is_excluded = [-&difference, difference].contains(&(wanted + 1));
            return (predicate == Ne && is_excluded).then(|| self.require(wanted, -1, block))?;
        }
        let signed = predicate.is_signed();
        let difference = self.exact(left, signed, block)? - self.exact(right, signed, block)?;
        let known = match predicate.unsigned() {
            Ugt => difference - 1,
            Uge => difference,
            Ult => -difference - 1,
            _ => -difference,
        };
        ((wanted - known).as_number()? >= 0).then_some(())
    }
}
