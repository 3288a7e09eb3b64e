//! What a function's attributes and metadata ask of its mode, its launch and its registers.

use xllc_ir::{AttributeSet, GlobalId, Module, Result};

use crate::processors::{MFMA, VectorFile};
use crate::registers::SGPR_COUNT;
use crate::subtarget::{Runtime, Subtarget};

/// The floating-point fields of the mode register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    /// For `float`: bit 0 lets denormals in, and bit 1 lets them out.
    pub single_denormals: u32,
    /// The same for `half` and `double`.
    pub other_denormals: u32,
    /// Whether only the caller knows `single_denormals`.
    pub is_dynamic: bool,
    /// Whether minima and maxima tell signalling NaNs from quiet ones.
    pub is_ieee: bool,
    /// Whether clamping turns a NaN into 0.
    pub has_dx10_clamp: bool,
}

impl FloatMode {
    pub const ALL_DENORMALS: u32 = 3;

    pub fn of(attributes: &AttributeSet) -> Self {
        let field = |text: &str| {
            let (output, input) = text.split_once(',').unwrap_or((text, text));
            u32::from(input != "preserve-sign") | u32::from(output != "preserve-sign") << 1
        };
        let is_on = |key: &str| attributes.string(key).is_none_or(|text| text.is_empty() || text == "true");
        let general = attributes.string("denormal-fp-math").unwrap_or("ieee");
        let single = attributes.string("denormal-fp-math-f32").unwrap_or(general);
        Self {
            single_denormals: field(single),
            other_denormals: field(general),
            is_dynamic: single.contains("dynamic"),
            is_ieee: is_on("amdgpu-ieee"),
            has_dx10_clamp: is_on("amdgpu-dx10-clamp"),
        }
    }

    /// `FLOAT_MODE`, with rounding to nearest.
    pub fn field(self) -> u32 {
        self.single_denormals << 4 | self.other_denormals << 6
    }

    pub fn flushes_singles(self) -> bool {
        self.single_denormals == 0
    }
}

fn parse_number(text: &str) -> Option<u32> {
    let text = text.trim();
    text.strip_prefix("0x").map_or(text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}

/// The upper half of the addresses that 32-bit constant pointers stand for.
pub fn high_address_bits(attributes: &AttributeSet) -> i64 {
    attributes.string("amdgpu-32bit-address-high-bits").and_then(parse_number).unwrap_or(0).into()
}

/// The three numbers of an attachment such as `!reqd_work_group_size`.
pub fn attached_extents(module: &Module, function: GlobalId, name: &str) -> Option<[u32; 3]> {
    let node = module.metadata.node(module.metadata.attached(&module.globals[function].attachments, name)?);
    let extent =
        |index: usize| Some(node.operands.get(index)?.as_int()?.clamp(1, MOST_THREADS.into()) as u32);
    Some([extent(0)?, extent(1)?, extent(2)?])
}

const MOST_THREADS: u32 = 1024;

/// Calls and late passes have fixed registers below this.
const FEWEST_SGPRS: u32 = 48;
/// `vcc`, `flat_scratch` and the mask for replay count against `amdgpu-num-sgpr`.
const SPECIAL_SGPRS: u32 = 6;

/// The bounds on a function's launch and registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The most threads in a work-group that runs it, and in each dimension.
    pub threads: u32,
    pub extents: [u32; 3],
    pub required_size: Option<[u32; 3]>,
    /// The most work-groups in each dimension of the grid.
    pub groups: [Option<u32>; 3],
    pub vgprs: u16,
    /// What the budget leaves beyond the 256 VGPRs.
    pub agprs: u16,
    pub sgprs: u16,
    /// The most waves that may share a SIMD.
    pub waves: u32,
    /// The LDS that was laid out before, from address 0.
    pub reserved_lds: u32,
    /// The size of the implicit arguments, if it is not the runtime's usual one.
    pub implicit_bytes: Option<u32>,
}

impl Limits {
    pub fn of(chip: &Subtarget, module: &Module, function: GlobalId) -> Result<Self> {
        let file = chip.model.vectors;
        let (global, attributes) = (&module.globals[function], module.function_attributes(function));
        let numbers = |key: &str| -> Result<[Option<u32>; 3]> {
            let Some(text) = attributes.string(key) else { return Ok([None; 3]) };
            let list: Option<Vec<u32>> = text.split_terminator(',').map(parse_number).collect();
            let list =
                list.ok_or_else(|| global.error(format!("`\"{key}\"=\"{text}\"` is not a list of numbers")))?;
            // Zero asks for nothing.
            Ok([0, 1, 2].map(|index| list.get(index).copied().filter(|&number| number != 0)))
        };
        let required_size = attached_extents(module, function, "reqd_work_group_size");
        let threads =
            numbers("amdgpu-flat-work-group-size")?[1].map_or(MOST_THREADS, |most| most.min(MOST_THREADS));
        // A work-group must fit on four SIMDs, whatever else is asked.
        let [least_waves, most_waves, _] = numbers("amdgpu-waves-per-eu")?;
        let least_waves =
            least_waves.unwrap_or(1).clamp(threads.div_ceil(4 * chip.model.lanes), file.most_waves);
        // Where there are AGPRs, the number that is asked for counts for each kind. Only HSA's header says where they start.
        let kinds = 1 + u32::from(chip.has(MFMA) && chip.runtime == Runtime::Hsa);
        let asked_vgprs =
            numbers("amdgpu-num-vgpr")?[0].map_or(256 * kinds, |count| (count.min(256) * kinds).max(24));
        let budget = file.share(least_waves).min(asked_vgprs) as u16;
        let asked_sgprs = numbers("amdgpu-num-sgpr")?[0].unwrap_or(u32::MAX).saturating_sub(SPECIAL_SGPRS);
        let implicit = "amdgpu-implicitarg-num-bytes";
        Ok(Self {
            threads,
            extents: required_size.unwrap_or([threads; 3]),
            required_size,
            groups: numbers("amdgpu-max-num-workgroups")?.map(|most| most.filter(|&most| most != u32::MAX)),
            vgprs: budget.min(256),
            agprs: budget.saturating_sub(256),
            sgprs: asked_sgprs.clamp(FEWEST_SGPRS, SGPR_COUNT.into()) as u16,
            waves: most_waves
                .filter(|&most| most >= least_waves)
                .map_or(file.most_waves, |most| most.min(file.most_waves)),
            reserved_lds: numbers("amdgpu-lds-size")?[0].unwrap_or(0),
            implicit_bytes: attributes.string(implicit).and(Some(numbers(implicit)?[0].unwrap_or(0))),
        })
    }

    /// How many VGPRs a kernel must claim so that no more than `waves` fit on a SIMD.
    pub fn least_vgprs(&self, file: VectorFile) -> u32 {
        if self.waves == file.most_waves {
            1
        } else {
            (file.share(self.waves + 1) + 1).min((self.vgprs + self.agprs).into())
        }
    }
}
