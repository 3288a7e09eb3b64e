//! Bounds on a polynomial over the trips of a nest.
//!
//! Counters are eliminated from the innermost outward. A polynomial that is linear in a counter is least at one end
//! of the counter's range, and the sign of its factor tells which. Where that factor is symbolic, its sign is guessed
//! and joins the run-time check.

use rustc_hash::FxHashMap;
use xllc_ir::Block;

use super::trips::Trips;
use super::{Condition, Polynomial, Symbol};
use crate::analysis::{Dominators, Loop, Loops};

/// A loop with several limits multiplies the bounds; this many are kept.
const MOST_BOUNDS: usize = 4;

/// The trips of a nest's loops.
pub struct Space<'a> {
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub outermost: Loop,
    pub trips: FxHashMap<Loop, Trips>,
}

/// Polynomials of which each is a lower bound, provided that `signs` holds. There may be none.
pub struct LowerBounds {
    pub each: Vec<Polynomial>,
    pub signs: Condition,
}

impl Space<'_> {
    /// The loops of the nest around a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        let all = std::iter::successors(self.loops.of(block), |&each| self.loops.parent(each));
        all.take_while(|&each| self.loops.depth(each) >= self.loops.depth(self.outermost))
    }

    /// Bounds `polynomial` over the runs of `block`, in terms of the counters of the loops that are less deep than
    /// `depth`. The last trip of `shortened` is left out.
    pub fn lower_bounds(
        &self,
        polynomial: &Polynomial,
        block: Block,
        depth: u32,
        shortened: Option<Loop>,
    ) -> LowerBounds {
        let (mut bounds, mut signs) = (vec![polynomial.clone()], Vec::new());
        for each in self.around(block).take_while(|&each| self.loops.depth(each) >= depth) {
            for bound in std::mem::take(&mut bounds) {
                let Some((rest, factor)) = bound.split(Symbol::Counter(each)) else { continue };
                if !factor.is_invariant() {
                    continue;
                }
                signs.push(Condition::at_least(&(&factor * factor.likely_sign()), 0));
                if factor.likely_sign() >= 0 {
                    bounds.push(rest);
                    continue;
                }
                for limit in &self.trips[&each].limits {
                    let is_after_test = block != limit.test && self.dominators.dominates(limit.test, block);
                    let spared = i64::from(is_after_test || shortened == Some(each));
                    let per_unit = factor.divided_by(limit.scale).unwrap_or_else(|| factor.clone());
                    bounds.push(&rest + per_unit * (&limit.span - spared * limit.scale));
                }
            }
            bounds.truncate(MOST_BOUNDS);
        }
        bounds.retain(|bound| !bound.is_lost());
        LowerBounds { each: bounds, signs: Condition::all(signs) }
    }

    /// Lower bounds that have no counter.
    pub fn least(&self, polynomial: &Polynomial, block: Block) -> LowerBounds {
        self.lower_bounds(polynomial, block, 0, None)
    }
}

impl LowerBounds {
    /// That one of the bounds passes `test`.
    pub fn any(&self, test: impl FnMut(&Polynomial) -> Condition) -> Condition {
        Condition::all([self.signs.clone(), Condition::any(self.each.iter().map(test))])
    }
}
