//! The counters of memory operations, and the instructions that wait for them.

use bitflags::bitflags;
use xllc_backend::machine::Inst;

use super::I;
use crate::processors::Encoding;
use crate::registers::NULL;
use crate::subtarget::Subtarget;

bitflags! {
    /// The operand of a `soft_wait`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Awaited: u8 {
        const LOADS = 1;
        const STORES = 1 << 1;
        const LDS = 1 << 2;
        const SCALAR_LOADS = 1 << 3;
        const STORE_DATA = 1 << 4;
        /// Only the stores and atomics among the operations on LDS.
        const LDS_WRITES = 1 << 5;
        const LOADS_TO_LDS = 1 << 6;
    }
}

/// The operands of `s_waitcnt_depctr`. Their common bits wait for all that each does.
pub mod alu_wait {
    pub const NOTHING: u16 = 0xff9f;
    pub const VECTOR_RESULTS: u16 = 0x0f9f;
    pub const SGPRS_FROM_SALU: u16 = 0xff9e;
    pub const SGPRS_FROM_VALU: u16 = 0xf19f;
    pub const VCC_FROM_VALU: u16 = 0xff9d;
}

/// How many operations of each kind may still be outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait(pub [u8; Wait::COUNTERS]);

/// The runs of bits that hold the first three counts in an `s_waitcnt`: counter, its first bit there, the first bit in
/// the operand, and how many.
fn fields(encoding: Encoding) -> &'static [(usize, u32, u32, u32)] {
    match encoding {
        Encoding::Si => &[(Wait::VM, 0, 0, 4), (Wait::EXP, 0, 4, 3), (Wait::LGKM, 0, 8, 4)],
        Encoding::Gfx9 => {
            &[(Wait::VM, 0, 0, 4), (Wait::VM, 4, 14, 2), (Wait::EXP, 0, 4, 3), (Wait::LGKM, 0, 8, 4)]
        }
        Encoding::Gfx10 => {
            &[(Wait::VM, 0, 0, 4), (Wait::VM, 4, 14, 2), (Wait::EXP, 0, 4, 3), (Wait::LGKM, 0, 8, 6)]
        }
        Encoding::Gfx11 | Encoding::Gfx12 => {
            &[(Wait::VM, 0, 10, 6), (Wait::EXP, 0, 0, 3), (Wait::LGKM, 0, 4, 6)]
        }
    }
}

/// The instructions that wait for one counter, after those that wait for LDS as well.
const SINGLE: [(I, usize, bool); 7] = [
    (I::s_wait_loadcnt_dscnt, Wait::VM, true),
    (I::s_wait_storecnt_dscnt, Wait::STORE, true),
    (I::s_wait_loadcnt, Wait::VM, false),
    (I::s_wait_storecnt, Wait::STORE, false),
    (I::s_waitcnt_vscnt, Wait::STORE, false),
    (I::s_wait_dscnt, Wait::LGKM, false),
    (I::s_wait_kmcnt, Wait::SCALAR, false),
];

impl Wait {
    pub const VM: usize = 0;
    pub const EXP: usize = 1;
    pub const LGKM: usize = 2;
    /// Where a processor lacks these two, `VM` counts stores and `LGKM` scalar loads.
    pub const STORE: usize = 3;
    pub const SCALAR: usize = 4;
    pub const COUNTERS: usize = 5;

    #[inline]
    pub fn nothing(chip: &Subtarget) -> Self {
        chip.model.counters
    }

    /// What a function waits for when it starts and before it returns. Stores that are counted apart may go on.
    pub fn at_call(chip: &Subtarget) -> Self {
        Self([0, 0, 0, Self::nothing(chip).0[Self::STORE], 0])
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|counter| self.0[counter].min(other.0[counter])))
    }

    /// As the operand of an `s_waitcnt`.
    pub fn encode(self, chip: &Subtarget) -> i64 {
        let place = |&(counter, from, to, bits): &(usize, u32, u32, u32)| {
            (i64::from(self.0[counter]) >> from & ((1 << bits) - 1)) << to
        };
        fields(chip.model.encoding).iter().map(place).sum()
    }

    /// The counts that an `s_waitcnt` has where it does not name them.
    pub fn unnamed(chip: &Subtarget) -> Self {
        Self::decode(chip, -1)
    }

    pub fn decode(chip: &Subtarget, operand: i64) -> Self {
        let mut wait = Self::nothing(chip);
        wait.0[..Self::STORE].fill(0);
        for &(counter, from, to, bits) in fields(chip.model.encoding) {
            wait.0[counter] |= ((operand >> to & ((1 << bits) - 1)) << from) as u8;
        }
        wait
    }

    /// What a scalar instruction waits for, if it is a wait.
    pub fn of(chip: &Subtarget, id: I, inst: &Inst) -> Option<Self> {
        let operand = inst.operands.last()?.imm()?;
        if id == I::s_waitcnt {
            return Some(Self::decode(chip, operand));
        }
        let (&(_, counter, with_lds), mut wait) =
            (SINGLE.iter().find(|each| each.0 == id)?, Self::nothing(chip));
        wait.0[if with_lds { Self::LGKM } else { counter }] = operand as u8 & 63;
        if with_lds {
            wait.0[counter] = (operand >> 8) as u8 & 63;
        }
        Some(wait)
    }

    pub fn emit(mut self, chip: &Subtarget, out: &mut Vec<Inst>) {
        let nothing = Self::nothing(chip);
        // gfx12 still takes an `s_waitcnt`, but as a wait for everything.
        if !I::s_wait_loadcnt.is_on(chip) && self.0[..Self::STORE] != nothing.0[..Self::STORE] {
            out.push(Inst::new(I::s_waitcnt, &[self.encode(chip).into()]));
        }
        for (id, counter, with_lds) in SINGLE {
            let is_wanted = |counter: usize| self.0[counter] < nothing.0[counter];
            if !is_wanted(counter) || with_lds && !is_wanted(Self::LGKM) || !id.is_on(chip) {
                continue;
            }
            let mut take =
                |counter: usize| i64::from(std::mem::replace(&mut self.0[counter], nothing.0[counter]));
            let operand = if with_lds { take(counter) << 8 | take(Self::LGKM) } else { take(counter) };
            out.push(Inst::new(id, &[NULL.into(), operand.into()][2 - id.row().fields.len()..]));
        }
    }
}
