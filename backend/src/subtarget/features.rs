//! The form of every target's table of processors, features and implications.
//!
//! Features follow LLVM's rules: turning one on turns on all that it implies, and turning one off turns off all
//! that imply it. A name that the table lacks is ignored, as in llc.

/// A set of one target's features, or one of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u128);

impl Features {
    pub const NONE: Self = Self(0);

    /// For [`features!`](crate::features).
    pub const fn numbered(index: u32) -> Self {
        Self(1 << index)
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn all_of(list: &[Self]) -> Self {
        let (mut all, mut index) = (Self::NONE, 0);
        while index < list.len() {
            all = all.with(list[index]);
            index += 1;
        }
        all
    }

    /// Whether all of `other` are there.
    #[inline]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    #[inline]
    pub const fn has_any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Debug)]
pub struct FeatureRow {
    pub feature: Features,
    /// Several where they imply the same, and no code tells them apart.
    pub names: &'static [&'static str],
    pub implies: Features,
}

/// Declares a constant for each feature, and `FEATURES` with their rows: `NAME "name" | "other": IMPLIED...;`.
#[macro_export]
macro_rules! features {
    ($($(#[$doc:meta])* $constant:ident $($name:literal)|+ $(: $($implied:ident)+)?;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum FeatureNumber { $($constant,)* }

        $($(#[$doc])*
        pub const $constant: $crate::subtarget::Features =
            $crate::subtarget::Features::numbered(FeatureNumber::$constant as u32);)*

        const FEATURES: &[$crate::subtarget::FeatureRow] = &[$($crate::subtarget::FeatureRow {
            feature: $constant,
            names: &[$($name),+],
            implies: $crate::subtarget::Features::all_of(&[$($($implied),+)?]),
        },)*];
    };
}

/// Declares features that a processor has or lacks whatever the flags and attributes say. They have no names, and are
/// numbered from the top, apart from those of [`features!`](crate::features).
#[macro_export]
macro_rules! hardware {
    ($($(#[$doc:meta])* $constant:ident;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum HardwareNumber { $($constant,)* }

        $($(#[$doc])*
        pub const $constant: $crate::subtarget::Features =
            $crate::subtarget::Features::numbered(u128::BITS - 1 - HardwareNumber::$constant as u32);)*
    };
}

#[derive(Clone, Copy, Debug)]
pub struct Processor {
    pub names: &'static [&'static str],
    /// What these imply need not be listed.
    pub features: Features,
}

pub const fn processor(names: &'static [&'static str], features: &[Features]) -> Processor {
    Processor { names, features: Features::all_of(features) }
}

/// A setting that would change the code in a way that the target lacks.
#[derive(Debug)]
pub enum Unsupported {
    With(Features, &'static str),
    Without(Features, &'static str),
}

/// What a function's own `target-cpu` and `target-features` mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Functions may differ. Front ends list a processor's features too, so one that the table lacks is passed over.
    Function,
    /// The output is for one processor, which must be known. Without `-mcpu` the first function chooses it.
    Object,
    /// Nothing: a later compiler makes the code for whatever processor runs it.
    Portable,
}

#[derive(Debug)]
pub struct ProcessorTable {
    pub features: &'static [FeatureRow],
    /// The first is the default.
    pub processors: &'static [Processor],
    pub unsupported: &'static [Unsupported],
    /// LLVM's other features, apart by spaces. They permit instructions that are not made, or tune.
    pub harmless: &'static str,
    pub scope: Scope,
}

impl ProcessorTable {
    /// For a machine with one processor and no features.
    pub const PLAIN: Self = Self {
        features: &[],
        processors: &[processor(&["generic"], &[])],
        unsupported: &[],
        harmless: "",
        scope: Scope::Portable,
    };

    pub fn processor_names(&self) -> impl Iterator<Item = &'static str> {
        self.processors.iter().flat_map(|each| each.names).copied()
    }

    pub fn feature(&self, name: &str) -> Option<Features> {
        self.features.iter().find(|row| row.names.contains(&name)).map(|row| row.feature)
    }

    /// The first name of each feature of a set.
    pub fn names(&self, features: Features) -> impl Iterator<Item = &'static str> {
        self.features.iter().filter(move |row| features.has(row.feature)).map(|row| row.names[0])
    }

    /// A row implies only earlier ones, so one walk finds all.
    pub fn with_implied(&self, features: Features) -> Features {
        let add =
            |all: Features, row: &FeatureRow| if all.has(row.feature) { all.with(row.implies) } else { all };
        self.features.iter().rev().fold(features, add)
    }

    pub fn with_implying(&self, features: Features) -> Features {
        let add = |all: Features, row: &FeatureRow| {
            if all.has_any(row.implies) { all.with(row.feature) } else { all }
        };
        self.features.iter().fold(features, add)
    }

    /// The first feature that implies a later one, against the rule that the walks above count on.
    pub fn misplaced_feature(&self) -> Option<&'static str> {
        self.features.iter().find(|row| row.implies.0 >= row.feature.0).map(|row| row.names[0])
    }
}
