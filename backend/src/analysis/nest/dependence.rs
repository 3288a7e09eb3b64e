//! When two accesses to one array cannot touch the same byte in different trips of a loop.
//!
//! The answer is a condition on the sizes, made of three sufficient ones:
//!
//! - *Apart*: all that one access touches lies below all that the other does.
//! - *Rows*: what they touch in one trip lies below (or above) what they touch in the next. This is the range test of
//!   Blume and Eigenmann, and covers `a[i*n+j]` with `i` in parallel, triangles included.
//! - *Columns*: modulo some stride, both stay within one period and are independent by these same rules. This undoes
//!   the flattening of `a[j*n+i]`, and takes the place of the GCD test for `a[2*i]` against `a[2*i+3]`.

use xllc_ir::Block;

use super::space::Space;
use super::{Condition, Polynomial, Symbol};
use crate::analysis::Loop;

/// How many dimensions are split off, one after the other.
const MOST_MODULI: u32 = 2;
/// A condition that fails whenever the tested loop makes this many trips is not worth a check.
const FEWEST_TRIPS: i64 = 9;

/// The bytes that an access touches, from the start of its array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub start: Polynomial,
    pub size: Polynomial,
    pub block: Block,
}

impl Footprint {
    pub fn end(&self) -> Polynomial {
        &self.start + &self.size
    }

    fn starting_at(&self, start: Polynomial) -> Self {
        Self { start, size: self.size.clone(), block: self.block }
    }

    /// With all addresses negated, so that a loop that walks down walks up.
    fn mirrored(&self) -> Self {
        self.starting_at(-self.end())
    }
}

/// Tests the trips of one loop, `carrier`, while those of the loops around it stand still.
pub struct DependenceTest<'a> {
    space: &'a Space<'a>,
    carrier: Loop,
    depth: u32,
    header: Block,
    /// Polynomials that are not negative in any run that is worth speeding up.
    expected: Vec<Polynomial>,
}

impl<'a> DependenceTest<'a> {
    pub fn new(space: &'a Space<'a>, carrier: Loop) -> Self {
        let loops = space.loops;
        let all = loops.blocks(space.outermost).iter().filter_map(|&block| loops.headed_by(block));
        let beyond_fewest = |each: Loop| {
            let last = space.trips[&each].last.as_ref().filter(|last| last.is_invariant());
            let fewest = if each == carrier { FEWEST_TRIPS } else { 2 };
            let grows = |last: &&Polynomial| last.terms().iter().any(|term| !term.0.is_empty() && term.1 > 0);
            last.filter(grows).map(|last| last + 1 - fewest)
        };
        let expected = all.filter_map(beyond_fewest).collect();
        Self { space, carrier, depth: loops.depth(carrier), header: loops.header(carrier), expected }
    }

    /// A condition under which no two different trips make the accesses meet. Both are inside the carrier.
    pub fn independent(&self, one: &Footprint, other: &Footprint) -> Condition {
        self.test(one, other, MOST_MODULI)
    }

    fn test(&self, one: &Footprint, other: &Footprint, moduli: u32) -> Condition {
        let zero = Polynomial::default();
        let ways: [&dyn Fn() -> Condition; 5] = [
            &|| self.rows(one, other),
            &|| self.rows(&one.mirrored(), &other.mirrored()),
            &|| self.below(one, other, &zero),
            &|| self.below(other, one, &zero),
            &|| moduli.checked_sub(1).map_or(Condition::FALSE, |moduli| self.columns(one, other, moduli)),
        ];
        Condition::any(ways.iter().map(|way| way()))
    }

    /// That `low` always ends at most `overhang` bytes above where `high` starts.
    fn below(&self, low: &Footprint, high: &Footprint, overhang: &Polynomial) -> Condition {
        let starts = self.space.lower_bounds(&high.start, high.block, self.depth, None);
        let ends = self.space.lower_bounds(&-low.end(), low.block, self.depth, None);
        starts.any(|start| ends.any(|minus_end| self.always(&(start + minus_end + overhang), None)))
    }

    fn rows(&self, one: &Footprint, other: &Footprint) -> Condition {
        let counter = Symbol::Counter(self.carrier);
        let precedes = |(early, late): (&Footprint, &Footprint)| {
            let starts = self.space.lower_bounds(&late.start, late.block, self.depth + 1, None);
            let ends = self.space.lower_bounds(&-early.end(), early.block, self.depth + 1, None);
            starts.any(|start| {
                let Some((_, step)) = start.split(counter) else { return Condition::FALSE };
                // Where the starts never fall, it is enough to clear that of the very next trip.
                let clears =
                    ends.any(|minus_end| self.always(&(start + &step + minus_end), Some(self.carrier)));
                Condition::all([self.always(&step, None), clears])
            })
        };
        Condition::all([(one, other), (other, one)].into_iter().map(precedes))
    }

    fn columns(&self, one: &Footprint, other: &Footprint, moduli: u32) -> Condition {
        let loops = self.space.loops;
        let moves = |symbol| matches!(symbol, Symbol::Counter(each) if loops.depth(each) >= self.depth);
        let mut strides = Vec::new();
        for start in [&one.start, &other.start] {
            for counter in start.symbols().filter(|&symbol| moves(symbol)) {
                let stride = start.split(counter).map(|(_, stride)| &stride * stride.likely_sign());
                strides.extend(stride.filter(Polynomial::is_invariant));
            }
        }
        strides.sort();
        strides.dedup();
        // Measuring from a common origin keeps neighbours in one period.
        let origin = one.start.terms_without(moves);
        Condition::any(strides.iter().map(|stride| {
            let [one, other] =
                [one, other].map(|each| each.starting_at((&each.start - &origin).modulo(stride)));
            let in_one_period =
                Condition::all([self.below(&one, &other, stride), self.below(&other, &one, stride)]);
            if in_one_period == Condition::FALSE {
                return Condition::FALSE;
            }
            Condition::all([in_one_period, self.test(&one, &other, moduli)])
        }))
    }

    /// That a polynomial in the counters of the carrier and the loops around it is never negative.
    fn always(&self, polynomial: &Polynomial, shortened: Option<Loop>) -> Condition {
        self.space.lower_bounds(polynomial, self.header, 0, shortened).any(|least| {
            if self.is_hopeless(least) { Condition::FALSE } else { Condition::at_least(least, 0) }
        })
    }

    /// Whether a polynomial is negative for all positive sizes that give the loops some trips. This finds the true
    /// dependences, for which a check would always fail and an inner loop may do better.
    fn is_hopeless(&self, polynomial: &Polynomial) -> bool {
        let is_negative =
            |each: &Polynomial| !each.terms().is_empty() && each.terms().iter().all(|term| term.1 < 0);
        // Adding multiples of what is expected only makes it larger.
        let raised = |each: &Polynomial| {
            let cancel = |factor: i64, unit: i64| factor.min(0) / unit;
            self.expected.iter().find_map(|expected| each.reduce_once(expected, cancel))
        };
        std::iter::successors(Some(polynomial.clone()), raised).take(16).any(|each| is_negative(&each))
    }
}
