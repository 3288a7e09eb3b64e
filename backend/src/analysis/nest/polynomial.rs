//! Polynomials over the integers, in the counters of a nest and the values that are fixed while it runs.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};
use xllc_ir::{GlobalId, Value};

use crate::analysis::Loop;

const MOST_TERMS: usize = 24;
const HIGHEST_DEGREE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// An integer from outside the nest, read as signed.
    Integer(Value),
    /// The address that a pointer from outside the nest holds.
    Pointer(Value),
    Global(GlobalId),
    /// An entry of [`Nest::quotients`](super::Nest::quotients).
    Quotient(usize),
    /// How many trips the loop has completed.
    Counter(Loop),
    /// A phi whose evolution is being worked out. No finished analysis holds one.
    Pending(Value),
}

impl Symbol {
    pub fn is_address(self) -> bool {
        matches!(self, Self::Pointer(_) | Self::Global(_))
    }
}

/// A product of symbols, sorted.
pub type Monomial = SmallVec<[Symbol; 3]>;

/// A polynomial that outgrows 64-bit coefficients or the limits above is *lost*, and so is all that is computed
/// from it. Nothing can be shown about a lost one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial {
    /// By rising degree, without zeros.
    terms: Vec<(Monomial, i64)>,
    is_lost: bool,
}

fn without(monomial: &[Symbol], factors: &[Symbol]) -> Option<Monomial> {
    let mut rest = Monomial::from_slice(monomial);
    for factor in factors {
        rest.remove(rest.iter().position(|each| each == factor)?);
    }
    Some(rest)
}

impl Polynomial {
    const LOST: Self = Self { terms: Vec::new(), is_lost: true };

    fn from_terms(terms: impl Iterator<Item = (Monomial, i128)>) -> Self {
        let mut terms: Vec<_> = terms.collect();
        terms.sort_by(|(one, _), (other, _)| (one.len(), one).cmp(&(other.len(), other)));
        let mut merged = Vec::new();
        for alike in terms.chunk_by(|one, other| one.0 == other.0) {
            let sum = alike.iter().try_fold(0i128, |sum, term| sum.checked_add(term.1));
            match sum.and_then(|sum| i64::try_from(sum).ok()) {
                Some(0) => {}
                Some(sum) if sum != i64::MIN && alike[0].0.len() <= HIGHEST_DEGREE => {
                    merged.push((alike[0].0.clone(), sum));
                }
                _ => return Self::LOST,
            }
        }
        if merged.len() > MOST_TERMS { Self::LOST } else { Self { terms: merged, is_lost: false } }
    }

    fn wide_terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        self.terms.iter().map(|(monomial, factor)| (monomial.clone(), i128::from(*factor)))
    }

    fn term(monomial: Monomial, factor: i64) -> Self {
        Self::from_terms([(monomial, factor.into())].into_iter())
    }

    pub fn terms(&self) -> &[(Monomial, i64)] {
        &self.terms
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    pub fn as_number(&self) -> Option<i64> {
        (!self.is_lost && !self.has(|_| true)).then(|| self.constant())
    }

    pub fn constant(&self) -> i64 {
        self.terms.first().filter(|term| term.0.is_empty()).map_or(0, |term| term.1)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms.iter().flat_map(|term| term.0.iter().copied())
    }

    pub fn has(&self, wanted: impl Fn(Symbol) -> bool) -> bool {
        self.symbols().any(wanted)
    }

    /// Whether it is the same throughout the nest.
    pub fn is_invariant(&self) -> bool {
        !self.is_lost && !self.has(|symbol| matches!(symbol, Symbol::Counter(_) | Symbol::Pending(_)))
    }

    /// The sign that it has when its symbols are large and positive, as sizes are. This is only a guess.
    pub fn likely_sign(&self) -> i64 {
        self.terms.last().map_or(0, |term| term.1.signum())
    }

    /// The terms in which no symbol is `unwanted`.
    pub fn terms_without(&self, unwanted: impl Fn(Symbol) -> bool) -> Self {
        let kept = self.terms.iter().filter(|term| !term.0.iter().any(|&symbol| unwanted(symbol)));
        Self { terms: kept.cloned().collect(), is_lost: self.is_lost }
    }

    /// `(rest, factor)` such that it is `rest + factor * symbol`, if it is linear in the symbol.
    pub fn split(&self, symbol: Symbol) -> Option<(Self, Self)> {
        let divided =
            self.wide_terms().filter_map(|(term, factor)| Some((without(&term, &[symbol])?, factor)));
        let factor = Self::from_terms(divided);
        let is_linear = !self.is_lost && !factor.has(|each| each == symbol);
        is_linear.then(|| (self.terms_without(|each| each == symbol), factor))
    }

    /// With `value` in the place of a symbol in which it is linear; otherwise lost.
    pub fn substitute(&self, symbol: Symbol, value: &Self) -> Self {
        self.split(symbol).map_or(Self::LOST, |(rest, factor)| rest + factor * value)
    }

    /// The quotient, if `divisor` divides every coefficient.
    pub fn divided_by(&self, divisor: i64) -> Option<Self> {
        let divides = !self.is_lost && self.terms.iter().all(|term| term.1.checked_rem(divisor) == Some(0));
        let terms = self.wide_terms().map(|(monomial, factor)| (monomial, factor / i128::from(divisor)));
        divides.then(|| Self::from_terms(terms))
    }

    /// The greatest number that divides every coefficient; 0 for the zero polynomial.
    pub fn content(&self) -> i64 {
        self.terms.iter().fold(0, |mut common, term| {
            let mut other = term.1.abs();
            while other != 0 {
                (common, other) = (other, common % other);
            }
            common
        })
    }

    /// One step of division by the highest positive term of `divisor`. `times` gets the coefficients of a term of
    /// `self` and of that term, and says what multiple to take away; `None` if it says 0 for every term.
    pub fn reduce_once(&self, divisor: &Self, times: impl Fn(i64, i64) -> i64) -> Option<Self> {
        let (lead, unit) = divisor.terms.iter().rfind(|term| term.1 > 0)?;
        self.terms.iter().rev().find_map(|(monomial, factor)| {
            let (rest, times) = (without(monomial, lead)?, times(*factor, *unit));
            (times != 0).then(|| self - Self::term(rest, times) * divisor)
        })
    }

    /// A small polynomial that differs from this one by a multiple of `modulus`.
    pub fn modulo(&self, modulus: &Self) -> Self {
        let nearest = |factor: i64, unit: i64| factor.saturating_add(unit / 2).div_euclid(unit);
        let steps = std::iter::successors(Some(self.clone()), |rest| rest.reduce_once(modulus, nearest));
        steps.take(MOST_TERMS).last().expect("the polynomial itself")
    }

    fn sum(&self, other: &Self, sign: i128) -> Self {
        let added = other.wide_terms().map(|(monomial, factor)| (monomial, sign * factor));
        if self.is_lost || other.is_lost {
            Self::LOST
        } else {
            Self::from_terms(self.wide_terms().chain(added))
        }
    }

    fn product(&self, other: &Self) -> Self {
        let products = self.wide_terms().flat_map(|(left, factor)| {
            other.wide_terms().map(move |(mut monomial, other_factor)| {
                monomial.extend_from_slice(&left);
                monomial.sort_unstable();
                (monomial, factor * other_factor)
            })
        });
        if self.is_lost || other.is_lost { Self::LOST } else { Self::from_terms(products) }
    }
}

impl From<i64> for Polynomial {
    fn from(number: i64) -> Self {
        Self::term(Monomial::new(), number)
    }
}

impl From<Symbol> for Polynomial {
    fn from(symbol: Symbol) -> Self {
        Self::term(smallvec![symbol], 1)
    }
}

impl From<&Polynomial> for Polynomial {
    fn from(other: &Polynomial) -> Self {
        other.clone()
    }
}

macro_rules! arithmetic {
    ($($left:ty),*) => {$(
        impl<Right: Into<Polynomial>> Add<Right> for $left {
            type Output = Polynomial;

            fn add(self, right: Right) -> Polynomial {
                self.sum(&right.into(), 1)
            }
        }

        impl<Right: Into<Polynomial>> Sub<Right> for $left {
            type Output = Polynomial;

            fn sub(self, right: Right) -> Polynomial {
                self.sum(&right.into(), -1)
            }
        }

        impl<Right: Into<Polynomial>> Mul<Right> for $left {
            type Output = Polynomial;

            fn mul(self, right: Right) -> Polynomial {
                self.product(&right.into())
            }
        }

        impl Neg for $left {
            type Output = Polynomial;

            fn neg(self) -> Polynomial {
                Polynomial::default().sum(&self, -1)
            }
        }
    )*};
}
arithmetic!(Polynomial, &Polynomial);
