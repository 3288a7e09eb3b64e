//! How far the counter of each loop of a nest runs.

use smallvec::{SmallVec, smallvec};
use xllc_ir::{Block, IntPredicate, Op, Value};

use super::evolution::{Evolution, range_of};
use super::{Polynomial, Symbol};
use crate::analysis::Loop;

/// How many parts of a loop's exit conditions are looked at.
const MOST_TESTS: usize = 4;

/// `scale * counter <= span` in every trip, because the branch that ends `test` then leaves the loop.
#[derive(Clone, Debug)]
pub struct Limit {
    pub span: Polynomial,
    pub scale: i64,
    pub test: Block,
}

#[derive(Clone, Debug, Default)]
pub struct Trips {
    pub limits: Vec<Limit>,
    /// The counter in the last trip, where the loop can end in no other.
    pub last: Option<Polynomial>,
}

/// The loop goes on only while `left` `stays` against `right`.
#[derive(Clone, Copy)]
struct Test {
    block: Block,
    left: Value,
    stays: IntPredicate,
    right: Value,
}

impl Evolution<'_> {
    pub fn trips(&mut self, each: Loop) -> Trips {
        let (body, loops) = (self.body, self.loops);
        let Some(latch) = loops.latch(body, each) else { return Trips::default() };
        // `None` stands for a way out that is not understood.
        let mut tests = Vec::new();
        for (block, outside) in loops.exits(body, each) {
            let is_in_every_trip = loops.of(block) == Some(each) && self.dominators.dominates(block, latch);
            match body.matches(body.terminator(block), Op::Branch).filter(|_| is_in_every_trip) {
                Some([condition]) => {
                    self.tests(block, condition, body.successor(block, 0) != outside, &mut tests)
                }
                None => tests.push(None),
            }
        }
        let understood = tests.iter().flatten().take(MOST_TESTS);
        let limits: Vec<Limit> =
            understood.filter_map(|&test| self.attempt(|this| this.limit(each, test))).collect();
        let last = match (&limits[..], tests.len()) {
            ([Limit { span, scale: 1, .. }], 1) => Some(span.clone()),
            _ => None,
        };
        Trips { limits, last }
    }

    /// Splits a condition that must be `wanted` into tests that must all pass.
    fn tests(&self, block: Block, condition: Value, wanted: bool, tests: &mut Vec<Option<Test>>) {
        let body = self.body;
        let mut work = vec![condition];
        for _ in 0..2 * MOST_TESTS {
            let Some(value) = work.pop() else { return };
            // Which operand of a select decides the outcome alone.
            let decided = 1 + usize::from(wanted);
            match body.op(value) {
                Op::And if wanted => work.extend(body.operands(value)),
                Op::Or if !wanted => work.extend(body.operands(value)),
                Op::Select if body.as_bits(body.operand(value, decided)) == Some((!wanted).into()) => {
                    work.extend([body.operand(value, 0), body.operand(value, 3 - decided)]);
                }
                Op::ICmp => {
                    let ([left, right], predicate) = (body.args(value), body.int_predicate(value));
                    let stays = if wanted { predicate } else { predicate.inverse() };
                    tests.extend(
                        self.without_minimum(Test { block, left, stays, right }).into_iter().map(Some),
                    );
                }
                _ => tests.push(None),
            }
        }
        tests.extend(work.iter().map(|_| None));
    }

    /// `i < min(a, b)`, as in a tiled loop, is `i < a` and `i < b`.
    fn without_minimum(&self, test: Test) -> SmallVec<[Test; 2]> {
        use IntPredicate::*;
        let body = self.body;
        let splits = matches!(
            (test.stays, body.op(test.right)),
            (Slt | Sle, Op::SMin) | (Ult | Ule, Op::UMin) | (Sgt | Sge, Op::SMax) | (Ugt | Uge, Op::UMax)
        );
        if splits && self.is_inside(test.right) {
            body.operands(test.right).map(|right| Test { right, ..test }).collect()
        } else {
            smallvec![test]
        }
    }

    fn limit(&mut self, each: Loop, test: Test) -> Option<Limit> {
        let (counter, header, bits) = (Symbol::Counter(each), self.loops.header(each), self.bits(test.left)?);
        let (mut moving, mut bound) = (self.of(test.left, test.block)?, self.of(test.right, test.block)?);
        let mut stays = test.stays;
        if bound.has(|symbol| symbol == counter) {
            (moving, bound, stays) = (bound, moving, stays.swapped());
        }
        let (first, step) = moving.split(counter)?;
        if bound.has(|symbol| symbol == counter) || !step.is_invariant() {
            return None;
        }
        let direction = match stays.unsigned() {
            IntPredicate::Eq => return None,
            IntPredicate::Ne => step.likely_sign(),
            IntPredicate::Ult | IntPredicate::Ule => 1,
            _ => -1,
        };
        let stride = step * direction;
        self.require(&stride, 1, header)?;

        let span = if stays == IntPredicate::Ne {
            let distance = (bound - first) * direction;
            self.require_within(&distance, range_of(bits, false), header)?;
            distance
        } else {
            // The values compared lie between `first` and `furthest`, so none has wrapped if those have not.
            let is_strict = matches!(stays.unsigned(), IntPredicate::Ult | IntPredicate::Ugt);
            let furthest = &bound + (&stride - i64::from(is_strict)) * direction;
            for end in [&first, &bound, &furthest] {
                self.require_within(end, range_of(bits, stays.is_signed()), header)?;
            }
            let distance = (furthest - first) * direction;
            self.require(&distance, 0, header)?;
            distance
        };

        let limit = |span, scale| Some(Limit { span, scale, test: test.block });
        let scale = stride.as_number();
        if let Some(last) = scale.and_then(|scale| span.divided_by(scale)) {
            return limit(last, 1);
        }
        if !span.is_invariant() {
            return limit(span, scale.filter(|_| stays != IntPredicate::Ne)?);
        }
        let last = self.quotient(&span, &stride);
        if stays == IntPredicate::Ne {
            // The counter must meet its bound, and not step over it.
            self.require(&(&last * stride - span), 0, header)?;
        }
        limit(last, 1)
    }

    /// Rounded down. Requirements make sure that the dividend is not negative and the divisor positive.
    fn quotient(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Polynomial {
        if let (Some(dividend), Some(divisor)) = (dividend.as_number(), divisor.as_number()) {
            return (dividend / divisor).into();
        }
        let operands = [dividend.clone(), divisor.clone()];
        let known = self.quotients.iter().position(|each| *each == operands);
        let index = known.unwrap_or_else(|| {
            self.quotients.push(operands);
            self.quotients.len() - 1
        });
        Symbol::Quotient(index).into()
    }
}
