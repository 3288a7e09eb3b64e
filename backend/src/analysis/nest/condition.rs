//! What a run-time check must establish, as a formula over polynomials without counters.

use super::Polynomial;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    /// The polynomial can be computed in 64 bits without overflow, and is at least the number.
    AtLeast(Polynomial, i64),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn at_least(polynomial: &Polynomial, least: i64) -> Self {
        if let Some(number) = polynomial.as_number() {
            return if number >= least { Self::TRUE } else { Self::FALSE };
        }
        // Without a constant or a common factor, equal conditions look the same and take less code.
        let varying = polynomial - polynomial.constant();
        let content = varying.content();
        let Some(varying) = varying.divided_by(content).filter(Polynomial::is_invariant) else {
            return Self::FALSE;
        };
        let least = -(i128::from(polynomial.constant()) - i128::from(least)).div_euclid(content.into());
        i64::try_from(least.max(i64::MIN.into())).map_or(Self::FALSE, |least| Self::AtLeast(varying, least))
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for condition in conditions {
            match condition {
                Self::All(inner) => parts.extend(inner),
                _ if condition == Self::FALSE => return Self::FALSE,
                _ => parts.push(condition),
            }
        }
        parts.sort_by(|one, other| other.cmp(one));
        Self::joined(parts, Self::All)
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for condition in conditions {
            match condition {
                Self::Any(inner) => parts.extend(inner),
                _ if condition == Self::TRUE => return Self::TRUE,
                _ => parts.push(condition),
            }
        }
        parts.sort();
        Self::joined(parts, Self::Any)
    }

    /// Of the bounds on one polynomial, the one that decides has been sorted to the front.
    fn joined(mut parts: Vec<Self>, join: fn(Vec<Self>) -> Self) -> Self {
        parts.dedup_by(|later, first| match (later, first) {
            (Self::AtLeast(one, _), Self::AtLeast(other, _)) => one == other,
            (one, other) => one == other,
        });
        if parts.len() == 1 { parts.remove(0) } else { join(parts) }
    }
}
