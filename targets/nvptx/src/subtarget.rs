//! The GPU and the version of PTX that code is made for.

use xllc_backend::subtarget::TargetSpec;
use xllc_ir::{Diagnostic, Result};

use crate::processors::{GPUS, Gpu, Needs};

const VERSIONS: [std::ops::RangeInclusive<u8>; 7] =
    [32..=32, 40..=43, 50..=50, 60..=65, 70..=78, 80..=88, 90..=91];

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    pub gpu: &'static Gpu,
    /// The version that the user chose, or else the GPU's first.
    pub ptx: u8,
    /// Whether the version may not rise for what the module needs.
    is_ptx_chosen: bool,
    /// In OpenCL, a kernel's generic pointer need not point to global memory.
    pub is_opencl: bool,
}

impl Subtarget {
    pub fn new(spec: &TargetSpec) -> Result<Self> {
        let gpu = GPUS.iter().find(|gpu| gpu.name == spec.cpu).unwrap_or(&GPUS[0]);
        let Gpu { name, ptx: first, .. } = *gpu;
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
        Ok(Self { gpu, ptx: chosen.unwrap_or(first), is_ptx_chosen: chosen.is_some(), is_opencl })
    }

    /// Whether a feature is there without raising the version.
    #[inline]
    pub const fn has(&self, needs: Needs) -> bool {
        self.gpu.features.has(needs.gpu) && self.ptx >= needs.ptx
    }

    /// Whether a feature is there if the version rises as far as it may.
    pub const fn allows(&self, needs: Needs) -> bool {
        self.gpu.features.has(needs.gpu) && (self.ptx >= needs.ptx || !self.is_ptx_chosen)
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
        Err(if !self.gpu.features.has(needs.gpu) {
            let first = GPUS.iter().find(|gpu| gpu.features.has(needs.gpu)).expect("a GPU that has it").name;
            let later = if first.ends_with('a') { "" } else { " or later" };
            format!(
                "{} needs {first}, and the target is {}: pass -mcpu={first}{later}",
                what(),
                self.gpu.name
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
