//! Rows that do the same work, but for a size, a precision or a sign.

use xllc_backend::machine::Class;

use super::Arm;
use crate::registers::CLASSES;

/// A row on `s` registers, and the same on `d` registers.
#[derive(Clone, Copy)]
pub struct ByPrecision(Arm, Arm);

impl ByPrecision {
    #[inline]
    pub fn of(self, class: Class) -> Arm {
        if CLASSES[class.0 as usize].width == 2 { self.1 } else { self.0 }
    }
}

pub const VADD: ByPrecision = ByPrecision(Arm::VaddS, Arm::VaddD);
pub const VSUB: ByPrecision = ByPrecision(Arm::VsubS, Arm::VsubD);
pub const VMUL: ByPrecision = ByPrecision(Arm::VmulS, Arm::VmulD);
pub const VNMUL: ByPrecision = ByPrecision(Arm::VnmulS, Arm::VnmulD);
pub const VDIV: ByPrecision = ByPrecision(Arm::VdivS, Arm::VdivD);
pub const VMLA: ByPrecision = ByPrecision(Arm::VmlaS, Arm::VmlaD);
pub const VMLS: ByPrecision = ByPrecision(Arm::VmlsS, Arm::VmlsD);
pub const VNMLS: ByPrecision = ByPrecision(Arm::VnmlsS, Arm::VnmlsD);
pub const VFMA: ByPrecision = ByPrecision(Arm::VfmaS, Arm::VfmaD);
pub const VFMS: ByPrecision = ByPrecision(Arm::VfmsS, Arm::VfmsD);
pub const VMOV: ByPrecision = ByPrecision(Arm::VmovS, Arm::VmovD);
pub const VABS: ByPrecision = ByPrecision(Arm::VabsS, Arm::VabsD);
pub const VNEG: ByPrecision = ByPrecision(Arm::VnegS, Arm::VnegD);
pub const VSQRT: ByPrecision = ByPrecision(Arm::VsqrtS, Arm::VsqrtD);
pub const VMOV_CONSTANT: ByPrecision = ByPrecision(Arm::VmovConstantS, Arm::VmovConstantD);
pub const LITERAL: ByPrecision = ByPrecision(Arm::LiteralS, Arm::LiteralD);
pub const VCMP: ByPrecision = ByPrecision(Arm::VcmpS, Arm::VcmpD);
pub const VCMP_ZERO: ByPrecision = ByPrecision(Arm::VcmpZeroS, Arm::VcmpZeroD);
pub const FROM_UNSIGNED: ByPrecision = ByPrecision(Arm::FromUnsignedS, Arm::FromUnsignedD);
pub const FROM_SIGNED: ByPrecision = ByPrecision(Arm::FromSignedS, Arm::FromSignedD);
pub const TO_UNSIGNED: ByPrecision = ByPrecision(Arm::ToUnsignedS, Arm::ToUnsignedD);
pub const TO_SIGNED: ByPrecision = ByPrecision(Arm::ToSignedS, Arm::ToSignedD);
pub const VLDR: ByPrecision = ByPrecision(Arm::VldrS, Arm::VldrD);
pub const VSTR: ByPrecision = ByPrecision(Arm::VstrS, Arm::VstrD);

/// A row on unsigned integers, and the same on signed ones.
#[derive(Clone, Copy)]
pub struct BySign(Arm, Arm);

impl BySign {
    #[inline]
    pub fn of(self, is_signed: bool) -> Arm {
        if is_signed { self.1 } else { self.0 }
    }
}

pub const LONG_MULTIPLY: BySign = BySign(Arm::Umull, Arm::Smull);
pub const LONG_MULTIPLY_ADD: BySign = BySign(Arm::Umlal, Arm::Smlal);

/// The rows that extend a part of a word.
#[derive(Clone, Copy)]
pub struct Extension {
    pub alone: BySign,
    /// Adds the result to another word.
    pub added: BySign,
}

pub const OF_BYTE: Extension =
    Extension { alone: BySign(Arm::Uxtb, Arm::Sxtb), added: BySign(Arm::Uxtab, Arm::Sxtab) };
pub const OF_HALF: Extension =
    Extension { alone: BySign(Arm::Uxth, Arm::Sxth), added: BySign(Arm::Uxtah, Arm::Sxtah) };

/// By whether the left factor is the top half of its word, and then whether the right one is.
pub type ByHalves = [[Arm; 2]; 2];

pub const HALF_MULTIPLY: ByHalves = [[Arm::Smulbb, Arm::Smulbt], [Arm::Smultb, Arm::Smultt]];
pub const HALF_MULTIPLY_ADD: ByHalves = [[Arm::Smlabb, Arm::Smlabt], [Arm::Smlatb, Arm::Smlatt]];

// By the logarithm of the size in bytes.
pub const LOAD: [Arm; 3] = [Arm::Ldrb, Arm::Ldrh, Arm::Ldr];
pub const LOAD_SIGNED: [Arm; 2] = [Arm::Ldrsb, Arm::Ldrsh];
pub const STORE: [Arm; 3] = [Arm::Strb, Arm::Strh, Arm::Str];
pub const LOAD_EXCLUSIVE: [Arm; 4] = [Arm::Ldrexb, Arm::Ldrexh, Arm::Ldrex, Arm::Ldrexd];
pub const STORE_EXCLUSIVE: [Arm; 4] = [Arm::Strexb, Arm::Strexh, Arm::Strex, Arm::Strexd];

// By where the words lie: from the base up, from the next word up, up to the base, and up to the word before it.
pub const LOAD_MULTIPLE: [Arm; 4] = [Arm::Ldm, Arm::Ldmib, Arm::Ldmda, Arm::Ldmdb];
pub const STORE_MULTIPLE: [Arm; 4] = [Arm::Stm, Arm::Stmib, Arm::Stmda, Arm::Stmdb];

// By the number of members, less one.
pub const LOAD_STRUCTURES: [Arm; 4] = [Arm::Vld1, Arm::Vld2, Arm::Vld3, Arm::Vld4];
pub const LOAD_ONE_LANE: [Arm; 4] = [Arm::Vld1Lane, Arm::Vld2Lane, Arm::Vld3Lane, Arm::Vld4Lane];
pub const LOAD_ALL_LANES: [Arm; 4] = [Arm::Vld1All, Arm::Vld2All, Arm::Vld3All, Arm::Vld4All];
pub const STORE_STRUCTURES: [Arm; 4] = [Arm::Vst1, Arm::Vst2, Arm::Vst3, Arm::Vst4];
pub const STORE_ONE_LANE: [Arm; 4] = [Arm::Vst1Lane, Arm::Vst2Lane, Arm::Vst3Lane, Arm::Vst4Lane];

/// The row that does what a `vldr` or a `vstr` does for a list of registers.
pub fn vfp_multiple(access: Arm) -> Option<Arm> {
    match access {
        Arm::VldrS => Some(Arm::VldmS),
        Arm::VldrD => Some(Arm::VldmD),
        Arm::VstrS => Some(Arm::VstmS),
        Arm::VstrD => Some(Arm::VstmD),
        _ => None,
    }
}
