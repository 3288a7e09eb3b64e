//! What becomes of each thing that the IR can ask for: it is honoured, accepted or refused by name.
//!
//! A target's rules come before the [shared ones](SHARED). What LLVM has no name for either, such as an unknown
//! string attribute or kind of metadata, asks for nothing. An unknown convention or bundle does, and is refused.

mod check;
mod table;

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

pub use check::{CHECK_REQUESTS, FORBIDDEN_CALLS};
pub use table::SHARED;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A keyword on a defined function, a parameter, a result or an argument.
    Attribute,
    /// `"key"="value"` on a definition.
    StringAttribute,
    /// A function attribute of a call, or of what it calls, that changes the call itself.
    CallAttribute,
    Convention,
    ModuleFlag,
    NamedMetadata,
    Bundle,
    Attachment,
    /// Of a global: `partition`, `gc`, a comdat's kind.
    Property,
}

impl Subject {
    fn noun(self) -> &'static str {
        match self {
            Self::Attribute | Self::StringAttribute | Self::CallAttribute => "attribute",
            Self::Convention => "calling convention",
            Self::ModuleFlag => "module flag",
            Self::NamedMetadata | Self::Attachment => "metadata",
            Self::Bundle => "operand bundle",
            Self::Property => "property",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Honoured,
    /// The code is right without it: it informs, permits or tunes, or llc gives it no meaning on the target either.
    Accepted,
    /// With what is missing.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub subject: Subject,
    pub names: &'static [&'static str],
    pub verdict: Verdict,
    /// The values with which a refused name asks for nothing.
    pub idle_values: &'static [&'static str],
}

pub const fn honoured(subject: Subject, names: &'static [&'static str]) -> Rule {
    Rule { subject, names, verdict: Verdict::Honoured, idle_values: &[] }
}

pub const fn accepted(subject: Subject, names: &'static [&'static str]) -> Rule {
    Rule { subject, names, verdict: Verdict::Accepted, idle_values: &[] }
}

pub const fn refused(subject: Subject, names: &'static [&'static str], reason: &'static str) -> Rule {
    Rule { subject, names, verdict: Verdict::Refused(reason), idle_values: &[] }
}

impl Rule {
    pub const fn unless(self, idle_values: &'static [&'static str]) -> Self {
        Self { idle_values, ..self }
    }
}

/// The rule that decides on a name, given a target's own.
pub fn rule_for(own: &'static [Rule], subject: Subject, name: &str) -> Option<&'static Rule> {
    own.iter().chain(SHARED).find(|rule| rule.subject == subject && rule.names.contains(&name))
}

/// One target's refusals, for quick look-up.
pub struct Verdicts {
    own: &'static [Rule],
    refusals: FxHashMap<(Subject, &'static str), &'static Rule>,
}

impl Verdicts {
    /// Made once for each target, since that takes a tenth of the time to compile a small kernel.
    pub fn of(own: &'static [Rule]) -> Arc<Self> {
        static MADE: Mutex<Vec<Arc<Verdicts>>> = Mutex::new(Vec::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        let known = made.iter().find(|each| std::ptr::eq(each.own, own)).cloned();
        known.unwrap_or_else(|| made.push_mut(Arc::new(Self::new(own))).clone())
    }

    fn new(own: &'static [Rule]) -> Self {
        let is_refusal = |rule: &Rule| matches!(rule.verdict, Verdict::Refused(_));
        let mut refusals = FxHashMap::with_capacity_and_hasher(96, Default::default());
        for rule in SHARED.iter().filter(|rule| is_refusal(rule)).chain(own) {
            for &name in rule.names {
                if is_refusal(rule) {
                    refusals.insert((rule.subject, name), rule);
                } else {
                    refusals.remove(&(rule.subject, name));
                }
            }
        }
        Self { own, refusals }
    }

    /// Gives the message, if the name is refused with this value.
    #[inline]
    fn check(&self, subject: Subject, name: &str, value: &str) -> Result<(), String> {
        let refusals: &FxHashMap<(Subject, &str), &Rule> = &self.refusals;
        match refusals.get(&(subject, name)) {
            Some(&&Rule { verdict: Verdict::Refused(reason), idle_values, .. })
                if !idle_values.contains(&value) =>
            {
                Err(format!("the {} `{name}` is not supported: {reason}", subject.noun()))
            }
            _ => Ok(()),
        }
    }

    /// The same, where a name without a rule is refused too.
    fn check_known(&self, subject: Subject, name: &str) -> Result<(), String> {
        match rule_for(self.own, subject, name) {
            Some(_) => self.check(subject, name, ""),
            None => Err(format!("the {} `{}` is not supported", subject.noun(), name.escape_debug())),
        }
    }
}
