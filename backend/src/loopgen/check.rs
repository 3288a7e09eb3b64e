//! Code that evaluates what the analysis of a nest found: polynomials, conditions and the ranges of arrays.
//!
//! All arithmetic is in 64 bits. That of a check notes its overflows, so a result that wrapped never passes.

use rustc_hash::FxHashMap;
use xllc_ir::{Op, Type, mask};

use crate::analysis::nest::{Array, Condition, Monomial, Nest, Polynomial, Symbol, split_address};
use crate::expr::{Emitter, Expr};

/// A result modulo 2^64, and whether that differs from the true one.
#[derive(Clone, Copy)]
struct Checked<'e> {
    value: Expr<'e>,
    wrapped: Expr<'e>,
}

impl<'e> Checked<'e> {
    fn exact(value: Expr<'e>) -> Self {
        Self { value, wrapped: value.emitter.int(Type::I1, 0) }
    }

    fn combine(self, op: Op, other: Self) -> Self {
        Self { value: self.value.binary(op, other.value), wrapped: self.wrapped | other.wrapped }
    }
}

/// Emits at one place, and shares what it has computed there.
pub struct Evaluator<'e> {
    emitter: &'e Emitter<'e>,
    nest: &'e Nest,
    notes_overflow: bool,
    monomials: FxHashMap<Monomial, Checked<'e>>,
    polynomials: FxHashMap<Polynomial, Checked<'e>>,
}

impl<'e> Evaluator<'e> {
    /// For a check.
    pub fn exact(emitter: &'e Emitter<'e>, nest: &'e Nest) -> Self {
        Self { notes_overflow: true, ..Self::wrapping(emitter, nest) }
    }

    /// For estimates, and for values that matter only modulo their width or that a check has covered.
    pub fn wrapping(emitter: &'e Emitter<'e>, nest: &'e Nest) -> Self {
        Self {
            emitter,
            nest,
            notes_overflow: false,
            monomials: FxHashMap::default(),
            polynomials: FxHashMap::default(),
        }
    }

    /// Adds, subtracts or multiplies.
    fn apply(&self, left: Checked<'e>, op: Op, right: Checked<'e>) -> Checked<'e> {
        if !self.notes_overflow || right.value.constant() == Some(0) {
            return left.combine(op, right);
        }
        let op = match op {
            Op::Add => Op::SAddOverflow,
            Op::Sub => Op::SSubOverflow,
            _ => Op::SMulOverflow,
        };
        let emitter = self.emitter;
        let both = emitter.op(
            op,
            emitter.module.types.structure(&[Type::I64, Type::I1]),
            &[left.value, right.value],
        );
        let [value, wrapped] =
            [0, 1].map(|index| emitter.with(|builder| builder.extract_value(both.value, index)));
        Checked { value, wrapped: left.wrapped | right.wrapped | wrapped }
    }

    fn number(&self, number: i64) -> Checked<'e> {
        Checked::exact(self.emitter.int(Type::I64, number))
    }

    fn pointer(&self, symbol: Symbol) -> Expr<'e> {
        match symbol {
            Symbol::Global(global) => self.emitter.with(|builder| builder.global(Type::PTR, global, 0)),
            Symbol::Pointer(value) => self.emitter.wrap(value),
            _ => unreachable!("the base of an address is a pointer"),
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> Checked<'e> {
        // The nest may use a poison value only on a path that it never takes, but the check branches on it.
        let frozen = |value: Expr<'e>| value.unary(Op::Freeze);
        match symbol {
            Symbol::Integer(value) => {
                Checked::exact(frozen(self.emitter.wrap(value)).resize(Type::I64, true))
            }
            Symbol::Pointer(_) | Symbol::Global(_) => {
                Checked::exact(frozen(self.pointer(symbol).to_bits()).to(Type::I64))
            }
            Symbol::Quotient(index) => {
                let [dividend, divisor] =
                    self.nest.quotients[index].each_ref().map(|each| self.checked(each));
                dividend.combine(Op::UDiv, divisor.combine(Op::SMax, self.number(1)))
            }
            Symbol::Counter(_) | Symbol::Pending(_) => unreachable!("a nest's results have no counters"),
        }
    }

    fn monomial(&mut self, monomial: &[Symbol]) -> Checked<'e> {
        if let Some(&known) = self.monomials.get(monomial) {
            return known;
        }
        let product = match monomial {
            [] => self.number(1),
            [only] => self.symbol(*only),
            [rest @ .., last] => {
                let (rest, last) = (self.monomial(rest), self.monomial(&[*last]));
                self.apply(rest, Op::Mul, last)
            }
        };
        self.monomials.insert(monomial.into(), product);
        product
    }

    fn checked(&mut self, polynomial: &Polynomial) -> Checked<'e> {
        assert!(!polynomial.is_lost(), "a nest's results are not lost");
        if let Some(&known) = self.polynomials.get(polynomial) {
            return known;
        }
        let mut sum = None;
        for (monomial, factor) in polynomial.terms().iter().rev() {
            let subtracts = *factor == -1 && sum.is_some();
            let product = self.monomial(monomial);
            let term = match *factor {
                _ if monomial.is_empty() && !subtracts => self.number(*factor),
                _ if *factor == 1 || subtracts => product,
                _ => self.apply(product, Op::Mul, self.number(*factor)),
            };
            let op = if subtracts { Op::Sub } else { Op::Add };
            sum = Some(sum.map_or(term, |sum| self.apply(sum, op, term)));
        }
        let sum = sum.unwrap_or_else(|| self.number(0));
        self.polynomials.insert(polynomial.clone(), sum);
        sum
    }

    /// A polynomial modulo the width of an integer type, or an address as a pointer.
    pub fn value(&mut self, polynomial: &Polynomial, ty: Type) -> Expr<'e> {
        match split_address(polynomial).filter(|_| ty.is_ptr()) {
            Some((base, offset)) => self.pointer(base).index(self.checked(&offset).value),
            None => self.checked(polynomial).value.to(ty),
        }
    }

    pub fn condition(&mut self, condition: &Condition) -> Expr<'e> {
        let truth = |truth: bool| self.emitter.int(Type::I1, truth.into());
        match condition {
            Condition::AtLeast(polynomial, least) if polynomial.likely_sign() < 0 => {
                let (Checked { value, wrapped }, most) = (self.checked(&-polynomial), least.saturating_neg());
                if most == i64::MAX { !wrapped } else { value.sle(most) & !wrapped }
            }
            Condition::AtLeast(polynomial, least) => {
                let Checked { value, wrapped } = self.checked(polynomial);
                value.sge(*least) & !wrapped
            }
            Condition::All(parts) => parts.iter().fold(truth(true), |all, part| all & self.condition(part)),
            Condition::Any(parts) => parts.iter().fold(truth(false), |any, part| any | self.condition(part)),
        }
    }

    fn least(&mut self, lists: &[Vec<Polynomial>], sign: i64) -> Checked<'e> {
        let (tightest, widest) = if sign > 0 { (Op::SMax, Op::SMin) } else { (Op::SMin, Op::SMax) };
        let bound = |list: &Vec<Polynomial>| {
            let bounds = list.iter().map(|bound| self.checked(&(bound * sign)));
            bounds.reduce(|one, other| one.combine(tightest, other)).expect("a bound")
        };
        lists.iter().map(bound).reduce(|one, other| one.combine(widest, other)).expect("an access")
    }

    /// The address of the first byte that the nest may touch in an array, and of the byte after the last.
    fn checked_range(&mut self, array: &Array) -> [Checked<'e>; 2] {
        let base = self.monomial(&[array.base]);
        [self.least(&array.starts, 1), self.least(&array.negated_ends, -1)]
            .map(|offset| self.apply(base, Op::Add, offset))
    }

    /// The start and the size of the part of an array that the nest may touch, once the nest is known to be safe.
    pub fn range(&mut self, array: &Array) -> [Expr<'e>; 2] {
        let (start, end) = (self.least(&array.starts, 1).value, self.least(&array.negated_ends, -1).value);
        [self.pointer(array.base).index(start), end - start]
    }

    /// Whether the trips of the nest may run in any order.
    pub fn is_safe(&mut self) -> Expr<'e> {
        assert!(self.notes_overflow);
        let (nest, mut is_safe) = (self.nest, self.condition(&self.nest.condition));
        let top = mask(self.emitter.module.layout.pointer_bits(0).min(63)) as i64;
        let ranges: Vec<_> = nest.memory.arrays.iter().map(|array| self.checked_range(array)).collect();
        for [start, end] in &ranges {
            // Only then are different offsets different addresses.
            let is_in_memory = start.value.ule(end.value) & end.value.ule(top);
            is_safe = is_safe & is_in_memory & !(start.wrapped | end.wrapped);
        }
        for (one, other) in nest.memory.suspect_pairs() {
            let precedes = |low: usize, high: usize| ranges[low][1].value.ule(ranges[high][0].value);
            is_safe = is_safe & (precedes(one, other) | precedes(other, one));
        }
        is_safe
    }
}
