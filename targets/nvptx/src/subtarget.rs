//! The GPU and the version of PTX that code is made for.

use xllc_backend::subtarget::TargetSpec;
use xllc_ir::{Diagnostic, Result};

/// Each GPU with its number and the first version of PTX that knows it. Versions count in tenths.
pub const GPUS: [(&str, u8, u8); 15] = [
    ("sm_50", 50, 40),
    ("sm_52", 52, 41),
    ("sm_53", 53, 42),
    ("sm_60", 60, 50),
    ("sm_61", 61, 50),
    ("sm_62", 62, 50),
    ("sm_70", 70, 60),
    ("sm_72", 72, 61),
    ("sm_75", 75, 63),
    ("sm_80", 80, 70),
    ("sm_86", 86, 71),
    ("sm_87", 87, 74),
    ("sm_89", 89, 78),
    ("sm_90", 90, 78),
    ("sm_90a", 90, 80),
];

pub const GPU_NAMES: [&str; GPUS.len()] = {
    let (mut names, mut index) = ([""; GPUS.len()], 0);
    while index < GPUS.len() {
        names[index] = GPUS[index].0;
        index += 1;
    }
    names
};

const VERSIONS: [std::ops::RangeInclusive<u8>; 7] =
    [32..=32, 40..=43, 50..=50, 60..=65, 70..=78, 80..=88, 90..=90];

/// The least GPU and version of PTX that have some feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    pub sm: u8,
    pub ptx: u8,
}

pub const fn needs(sm: u8, ptx: u8) -> Needs {
    Needs { sm, ptx }
}

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    pub name: &'static str,
    pub sm: u8,
    /// The version that the user chose, or else the GPU's first.
    pub ptx: u8,
    /// Whether the version may not rise for what the module needs.
    is_ptx_chosen: bool,
    /// In OpenCL, a kernel's generic pointer need not point to global memory.
    pub is_opencl: bool,
}

impl Subtarget {
    pub fn new(spec: &TargetSpec) -> Result<Self> {
        let &(name, sm, first) = GPUS.iter().find(|gpu| gpu.0 == spec.cpu).unwrap_or(&GPUS[0]);
        let mut chosen = None;
        for (feature, is_on) in &spec.features {
            let version = feature.strip_prefix("ptx").and_then(|digits| digits.parse::<u8>().ok());
            match version.filter(|version| VERSIONS.iter().any(|range| range.contains(version))) {
                Some(version) if *is_on => chosen = chosen.max(Some(version)),
                Some(_) => {}
                None if feature == name || !is_on && feature.starts_with("sm_") => {}
                None => {
                    return Err(Diagnostic::new(format!(
                        "`{feature}` is not a feature of {name}: -mattr takes a PTX version such as +ptx80, and -mcpu the GPU"
                    )));
                }
            }
        }
        if let Some(version) = chosen.filter(|&version| version < first) {
            return Err(Diagnostic::new(format!(
                "{name} needs PTX {}, not {}: pass -mattr=+ptx{first}, or no version",
                spell_version(first),
                spell_version(version)
            )));
        }
        let is_opencl = spec.triple.parts().any(|part| part == "nvcl" || part == "nvidiacl");
        Ok(Self { name, sm, ptx: chosen.unwrap_or(first), is_ptx_chosen: chosen.is_some(), is_opencl })
    }

    /// Whether a feature is there without raising the version.
    #[inline]
    pub const fn has(&self, sm: u8, ptx: u8) -> bool {
        self.sm >= sm && self.ptx >= ptx
    }

    /// Whether a feature is there if the version rises as far as it may.
    pub const fn allows(&self, needs: Needs) -> bool {
        self.sm >= needs.sm && (self.ptx >= needs.ptx || !self.is_ptx_chosen)
    }

    /// Raises `version` for something that has no substitute, or says what the user must change.
    #[inline]
    pub fn require(
        &self,
        needs: Needs,
        version: &mut u8,
        what: impl FnOnce() -> String,
    ) -> std::result::Result<(), String> {
        if self.allows(needs) {
            *version = needs.ptx.max(*version);
            return Ok(());
        }
        Err(if self.sm < needs.sm {
            format!(
                "{} needs sm_{}, and the target is {}: pass -mcpu=sm_{1} or later",
                what(),
                needs.sm,
                self.name
            )
        } else {
            let [wanted, chosen] = [needs.ptx, self.ptx].map(spell_version);
            format!(
                "{} needs PTX {wanted}, and the target is {chosen}: pass -mattr=+ptx{} or later",
                what(),
                needs.ptx
            )
        })
    }
}

pub fn spell_version(version: u8) -> String {
    format!("{}.{}", version / 10, version % 10)
}
