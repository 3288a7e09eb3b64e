//! The processors and their features. Each function may have its own.

use xllc_backend::options::TargetSpec;
use xllc_ir::AttributeSet;

#[rustfmt::skip]
pub const CPUS: &[&str] = &[
    "generic", "cortex-a5", "cortex-a7", "cortex-a8", "cortex-a9", "cortex-a12", "cortex-a15", "cortex-a17", "krait", "swift",
];

/// How a function finds its thread's storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadPointer {
    /// By calling `__aeabi_read_tp`.
    Helper,
    /// In the system register with this `opc2`.
    Register(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subtarget {
    /// 2, 3 (with immediates) or 4 (with fused multiply-add).
    pub vfp_version: u8,
    pub has_d32: bool,
    /// It decides only how vectors are passed, and what inline assembly may hold.
    pub has_neon: bool,
    pub has_divide: bool,
    pub is_strictly_aligned: bool,
    pub reserves_r9: bool,
    pub has_long_calls: bool,
    pub thread_pointer: ThreadPointer,
    /// Whether the runtime library has GNU's names for its `half` conversions.
    pub is_gnu: bool,
}

impl Subtarget {
    /// As in llc, a function's own processor replaces `-mcpu`, and `-mattr` overrides its features.
    pub fn new(spec: &TargetSpec, function: Option<&AttributeSet>) -> Result<Self, &'static str> {
        let own = |key: &str| function.and_then(|attributes| attributes.string(key));
        let cpu = own("target-cpu").unwrap_or(&spec.cpu);
        let has_divide =
            matches!(cpu, "cortex-a7" | "cortex-a12" | "cortex-a15" | "cortex-a17" | "krait" | "swift");
        let mut this = Self {
            vfp_version: if has_divide || cpu == "cortex-a5" { 4 } else { 3 },
            has_d32: true,
            has_neon: false,
            has_divide: has_divide || spec.triple.starts_with("armv7ve"),
            is_strictly_aligned: false,
            reserves_r9: false,
            has_long_calls: false,
            thread_pointer: ThreadPointer::Helper,
            is_gnu: spec.triple_parts().any(|part| part.starts_with("gnu") || part.starts_with("musl")),
        };
        let mut refusals = [None; REFUSED.len()];
        let listed =
            own("target-features").unwrap_or_default().split(',').filter_map(|word| word.split_at_checked(1));
        let listed = listed.map(|(sign, name)| (name, sign == "+"));
        for (name, on) in listed.chain(spec.features.iter().map(|(name, on)| (name.as_str(), *on))) {
            this.set(name, on);
            if let Some(index) = REFUSED.iter().position(|each| each.0 == name) {
                refusals[index] = (on == REFUSED[index].1).then_some(REFUSED[index].2);
            }
        }
        let soft = (own("use-soft-float") == Some("true")).then_some(NO_SOFT_FLOAT);
        refusals.into_iter().flatten().chain(soft).next().map_or(Ok(this), Err)
    }

    fn set(&mut self, feature: &str, on: bool) {
        match (feature, on) {
            ("hwdiv-arm", _) => self.has_divide = on,
            ("virtualization" | "armv7ve", true) => self.has_divide = true,
            ("strict-align", _) => self.is_strictly_aligned = on,
            ("reserve-r9", _) => self.reserves_r9 = on,
            ("long-calls", _) => self.has_long_calls = on,
            ("read-tp-tpidrurw", true) => self.thread_pointer = ThreadPointer::Register(2),
            ("read-tp-tpidruro" | "read-tp-hard", true) => self.thread_pointer = ThreadPointer::Register(3),
            ("read-tp-tpidrprw", true) => self.thread_pointer = ThreadPointer::Register(4),
            ("read-tp-tpidruro" | "read-tp-hard", false) => self.thread_pointer = ThreadPointer::Helper,
            ("neon", true) => {
                (self.has_neon, self.has_d32, self.vfp_version) = (true, true, self.vfp_version.max(3))
            }
            ("neon" | "vfp3", false) => self.has_neon = false,
            ("d32", true) => self.has_d32 = true,
            ("d32", false) => (self.has_d32, self.has_neon) = (false, false),
            ("vfp3" | "vfp3d16", true) => {
                self.vfp_version = self.vfp_version.max(3);
                self.has_d32 |= feature == "vfp3";
            }
            ("vfp4" | "vfp4d16" | "fp-armv8" | "fp-armv8d16", true) => {
                self.vfp_version = 4;
                self.has_d32 |= !feature.ends_with("d16");
            }
            ("vfp4d16" | "vfp4d16sp" | "fp16", false) => self.vfp_version = self.vfp_version.min(3),
            ("vfp3d16" | "vfp3d16sp", false) => {
                (self.vfp_version, self.has_d32, self.has_neon) = (2, false, false)
            }
            _ => {}
        }
    }

    /// What an assembler must accept for the code of both.
    pub fn union(self, other: Self) -> Self {
        Self {
            vfp_version: self.vfp_version.max(other.vfp_version),
            has_d32: self.has_d32 || other.has_d32,
            has_neon: self.has_neon || other.has_neon,
            has_divide: self.has_divide || other.has_divide,
            is_strictly_aligned: self.is_strictly_aligned && other.is_strictly_aligned,
            ..self
        }
    }
}

pub const NO_THUMB: &str = "Thumb code is not supported: compile for ARM state (clang's -marm)";
pub const NO_SOFT_FLOAT: &str =
    "soft-float is not supported: ARM code needs VFP with double precision, and an `eabihf` triple";

/// A feature, the setting that is not supported, and why.
const REFUSED: [(&str, bool, &str); 7] = [
    ("thumb-mode", true, NO_THUMB),
    ("soft-float", true, NO_SOFT_FLOAT),
    ("fpregs", false, NO_SOFT_FLOAT),
    ("fp64", false, NO_SOFT_FLOAT),
    ("vfp2", false, NO_SOFT_FLOAT),
    ("vfp2sp", false, NO_SOFT_FLOAT),
    ("execute-only", true, "`execute-only` is not supported: ARM code holds its literals and jump tables"),
];
