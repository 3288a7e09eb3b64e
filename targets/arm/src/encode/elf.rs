//! The relocations of ARM's ELF, which keep their addends in the fields that they fill.

use xllc_mc::{Cfi, ElfTarget, FrameRules};

use super::{half_word, spread, thumb};
use crate::instructions::InstructionSet::{A32, Thumb};
use crate::registers::{LR, SP};

pub const R_ARM_NONE: u32 = 0;
pub const R_ARM_ABS32: u32 = 2;
pub const R_ARM_REL32: u32 = 3;
const R_ARM_ABS16: u32 = 5;
const R_ARM_ABS8: u32 = 8;
pub const R_ARM_THM_CALL: u32 = 10;
pub const R_ARM_CALL: u32 = 28;
pub const R_ARM_JUMP24: u32 = 29;
pub const R_ARM_THM_JUMP24: u32 = 30;
pub const R_ARM_TARGET2: u32 = 41;
pub const R_ARM_PREL31: u32 = 42;
pub const R_ARM_MOVW_ABS_NC: u32 = 43;
pub const R_ARM_MOVT_ABS: u32 = 44;
pub const R_ARM_THM_MOVW_ABS_NC: u32 = 47;
pub const R_ARM_THM_MOVT_ABS: u32 = 48;
pub const R_ARM_THM_JUMP19: u32 = 51;
pub const R_ARM_GOT_PREL: u32 = 96;
pub const R_ARM_TLS_GD32: u32 = 104;
pub const R_ARM_TLS_IE32: u32 = 107;
pub const R_ARM_TLS_LE32: u32 = 108;

const EM_ARM: u16 = 40;
const EABI_VERSION_5: u32 = 0x0500_0000;

/// By instruction set.
pub const NOPS: [&[u8]; 2] = [&0xe320_f000u32.to_le_bytes(), &0xbf00u16.to_le_bytes()];

pub static ELF: ElfTarget = ElfTarget {
    machine: EM_ARM,
    is_64: false,
    flags: EABI_VERSION_5,
    os_abi: 0,
    abi_version: 0,
    absolute: [Some(R_ARM_ABS8), Some(R_ARM_ABS16), Some(R_ARM_ABS32), None],
    relative: [None, None, Some(R_ARM_REL32), None],
    store_addend: Some(store_addend),
    nop: NOPS[0],
    frames: FrameRules {
        return_address: LR.start(),
        slot_bytes: 4,
        initial: &[Cfi::DefineCfa(SP.start(), 0)],
    },
};

fn store_addend(kind: u32, bytes: &mut [u8], addend: i64) {
    let value = addend as u32;
    let plain = |mask: u32, value: u32| [mask, spread(value, mask)];
    // Thumb has its higher halfword first.
    let halves = |mask: u32, field: u32| [mask, field].map(|each| each.rotate_left(16));
    let [mask, field] = match kind {
        R_ARM_NONE => return,
        R_ARM_ABS8 => plain(0xff, value),
        R_ARM_ABS16 => plain(0xffff, value),
        R_ARM_CALL | R_ARM_JUMP24 => plain(0xff_ffff, value >> 2),
        R_ARM_MOVW_ABS_NC | R_ARM_MOVT_ABS => [half_word(A32, 0xffff), half_word(A32, value as u16)],
        R_ARM_THM_MOVW_ABS_NC | R_ARM_THM_MOVT_ABS => {
            halves(half_word(Thumb, 0xffff), half_word(Thumb, value as u16))
        }
        R_ARM_THM_CALL | R_ARM_THM_JUMP24 => halves(0x07ff_2fff, thumb::far_offset(value)),
        R_ARM_THM_JUMP19 => halves(0x043f_2fff, thumb::conditional_offset(value)),
        R_ARM_PREL31 => plain(0x7fff_ffff, value),
        _ => plain(u32::MAX, value),
    };
    for ((byte, field), mask) in bytes.iter_mut().zip(field.to_le_bytes()).zip(mask.to_le_bytes()) {
        *byte = *byte & !mask | field;
    }
}
