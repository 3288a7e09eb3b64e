//! The instruction table, and what follows from its rows.

pub mod delay;
pub mod dual;
pub mod family;
mod isa;
mod spellings;
mod table;
#[cfg(test)]
mod tests;
mod wait;

use bitflags::bitflags;
pub use isa::{isa_of, with_accumulators};
pub use table::{I, ROWS};
pub use wait::{Awaited, Wait, alu_wait};
use xllc_backend::machine::{Inst, Opcode, Operand, ShortList};
use xllc_backend::subtarget::Features;
use xllc_ir::ShortText;

use crate::processors::{CDNA2_MATRICES, Encoding, INLINE_INVERSE_TAU, NAMED_HALVES};
use crate::registers::{V0, is_vgpr};
use crate::subtarget::Subtarget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop,
    Memory,
    Cache,
    Ds,
    Dual,
    Pseudo,
}

/// An operand of a row. Results come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    S1,
    S2,
    S4,
    S8,
    S16,
    V1,
    V2,
    V4,
    V8,
    V16,
    V32,
    A1,
    /// A lane mask as a result.
    Mask,
    /// The next five are registers or constants.
    B32,
    B64,
    F16,
    F32,
    F64,
    /// Two floats in a pair of registers. A constant is the first of them.
    Pair,
    /// Tuples.
    T4,
    T8,
    T16,
    T32,
    Agpr,
    /// A lane mask as a source.
    Lanes,
    /// A lane mask in `vcc`, which the syntax does not show.
    Vcc,
    K16,
    Label,
}

impl Field {
    #[inline]
    pub const fn is_result(self) -> bool {
        self as u8 <= Field::Mask as u8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Field::F16 | Field::F32 | Field::F64 | Field::Pair)
    }

    #[inline]
    pub const fn is_mask(self) -> bool {
        matches!(self, Field::Mask | Field::Lanes | Field::Vcc)
    }

    #[inline]
    pub const fn is_scalar_result(self) -> bool {
        self as u8 <= Field::S16 as u8
    }

    /// In registers. A lane mask has [the processor's](Subtarget::mask_words) instead.
    #[inline]
    pub const fn width(self) -> u8 {
        use Field::*;
        match self {
            S2 | V2 | B64 | F64 | Pair => 2,
            S4 | V4 | T4 => 4,
            S8 | V8 | T8 => 8,
            S16 | V16 | T16 => 16,
            V32 | T32 => 32,
            _ => 1,
        }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct RowFlags: u32 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const ATOMIC = Self::LOAD.bits() | Self::STORE.bits();
        const EFFECT = 1 << 2;
        const CONVERGENT = 1 << 3;
        const BARRIER = 1 << 4;
        const BRANCH = 1 << 5;
        /// A branch that may fall through.
        const MAYBE = 1 << 6;
        const CALL = 1 << 7;
        const RETURN = 1 << 8;
        /// Writes `exec`.
        const MASKS = 1 << 9;
        const OPENS = 1 << 10;
        /// Worth repeating instead of spilling, if it reads no register.
        const CONSTANT = 1 << 11;
        const COMMUTES = 1 << 12;
        const COMPARES = 1 << 14;
        /// Has one encoding, and no suffix.
        const PLAIN = 1 << 15;
        /// Two LDS accesses, with an offset byte each.
        const TWICE = 1 << 16;
        const KEEPS_SCC = 1 << 17;
        /// Has the packed encoding, in which each source has two halves.
        const PACKED = 1 << 18;
        /// Of those: each source is a float, unless a modifier says that it is a half.
        const MIXED = 1 << 19;
        const MATRIX = 1 << 20;
        /// An MFMA that takes twice the usual passes.
        const SLOW = 1 << 21;
        const DOT = 1 << 22;
        const TRANSCENDENTAL = 1 << 23;
        /// Has a 16-bit operand that its fields do not show.
        const NARROWS = 1 << 24;
        /// Its result is tied to one more source, which it adds.
        const ACCUMULATES = 1 << 25;
        /// Its result is tied to one more source, whose lanes or bits it may keep.
        const KEEPS_OLD = 1 << 26;
    }
}

pub struct Row {
    pub id: I,
    pub name: ShortText<41>,
    pub format: Format,
    codes: [Option<u16>; 5],
    pub fields: ShortList<Field, 7>,
    pub flags: RowFlags,
    reversed: Option<I>,
    pub needs: Features,
}

/// The meanings of [`Inst::modifiers`]. Memory instructions use some of the bits in their own ways.
pub mod modifier {
    /// Shifted left by the source's number.
    pub const NEGATE: u32 = 1;
    /// In a packed instruction these negate the upper halves.
    pub const ABSOLUTE: u32 = 1 << 3;
    pub const CLAMP: u32 = 1 << 6;
    /// The sources are the [parts](super::part) that `SELECT` names, three bits each. `NEGATE` extends an integer's sign.
    pub const SDWA: u32 = 1 << 7;
    /// What the plain short encoding lacks.
    pub const LONG_ONLY: u32 = 0x7f | 15 << SELECT_SHIFT;
    pub const CONDITION_SHIFT: u32 = 8;
    pub const CONDITION: u32 = 31 << CONDITION_SHIFT;
    /// A buffer access whose address is 64 bits wide.
    pub const ADDR64: u32 = 1 << 13;
    pub const GLOBAL: u32 = 1 << 14;
    pub const FLAT: u32 = 1 << 15;
    pub const SCRATCH: u32 = 1 << 16;
    /// Without one of these, an access goes through a buffer.
    pub const SEGMENT: u32 = GLOBAL | FLAT | SCRATCH;
    pub const TO_LDS: u32 = 1 << 17;
    /// The [cache policy](super::policy).
    pub const POLICY: u32 = 31;
    /// A buffer access whose address starts with an index.
    pub const HAS_INDEX: u32 = 1 << 5;
    /// A branch on `exec` that is taken in the other case.
    pub const INVERTED: u32 = 1 << 18;
    /// An `if_lanes` that gives just the skipped lanes.
    pub const HAS_ELSE: u32 = 1 << 19;
    /// A load into LDS that only `async_wait` waits for.
    pub const ASYNC: u32 = 1 << 20;
    /// The first source comes from another lane. The last operand is the upper 24 bits of the DPP word.
    pub const DPP: u32 = 1 << 21;
    /// A move to whose source or result an index is added.
    pub const INDEXED: u32 = 1 << 22;
    pub const SELECT_SHIFT: u32 = 23;
    /// Shifted left by the source's number: its upper half, or in a packed instruction that for the lower result.
    pub const SELECT: u32 = 1 << SELECT_SHIFT;
    pub const SELECT_RESULT: u32 = SELECT << 3;
    /// Shifted in the same way: the upper result takes the lower half. In a mixed instruction, the source is a half.
    pub const LOW_AGAIN: u32 = 1 << 27;
    /// An MFMA's broadcasts, or the formats of its factors.
    pub const CBSZ: u32 = 7 * ABSOLUTE;
    pub const ABID: u32 = 15 * SELECT;
    pub const BLGP: u32 = 7 * NEGATE;
    /// An MFMA has two more operands, from whose bytes it takes scales. Two bits for each choose the byte.
    pub const SCALED: u32 = 1 << 12;
    pub const SCALE_BYTES: [u32; 2] = [3 << 8, 3 << 10];

    /// The value of a field of several bits.
    #[inline]
    pub const fn field(modifiers: u32, mask: u32) -> u32 {
        (modifiers & mask) >> mask.trailing_zeros()
    }
}

/// The parts of a register that SDWA selects. The first four are its bytes.
pub mod part {
    pub const LOW_HALF: u32 = 4;
    pub const HIGH_HALF: u32 = 5;
    pub const WHOLE: u32 = 6;
}

/// The bits of a cache policy, numbered as in the last argument of the buffer intrinsics.
pub mod policy {
    /// Of an atomic operation, on every processor.
    pub const RETURNS: u32 = 1;
    pub const GLC: u32 = 1;
    pub const SLC: u32 = 2;
    pub const DLC: u32 = 4;
    pub const SC0: u32 = 1;
    pub const NT: u32 = 2;
    pub const SC1: u32 = 16;
    pub const HINT: u32 = 7;
    pub const HINT_NONTEMPORAL: u32 = 1;
    pub const SCOPE_ENGINE: u32 = 1 << 3;
    pub const SCOPE_DEVICE: u32 = 2 << 3;
    pub const SCOPE_SYSTEM: u32 = 3 << 3;
}

/// The conditions of `s_cmp`, by opcode, and two that test the active lanes of a mask.
pub mod condition {
    pub const UNSIGNED: u32 = 6;
    pub const BIT_CLEAR: u32 = 12;
    pub const BIT_SET: u32 = 13;
    pub const EQUAL_64: u32 = 18;
    pub const NO_LANE: u32 = 20;
    pub const ANY_LANE: u32 = 21;

    pub fn inverse(condition: u32) -> u32 {
        match condition {
            2..=5 => 7 - condition,
            8..=11 => 19 - condition,
            _ => condition ^ 1,
        }
    }
}

#[inline]
pub fn condition_of(inst: &Inst) -> u32 {
    (inst.modifiers & modifier::CONDITION) >> modifier::CONDITION_SHIFT
}

/// The meanings of a symbol operand's `relocation`. Each is followed by the one for the high half.
pub mod relocation {
    pub const ABSOLUTE_LOW: u8 = 1;
    pub const RELATIVE_LOW: u8 = 3;
    pub const GOT_LOW: u8 = 5;
}

impl From<I> for Opcode {
    #[inline]
    fn from(id: I) -> Self {
        Opcode(Opcode::FIRST_TARGET + id as u16)
    }
}

impl I {
    #[inline]
    pub const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    #[inline]
    pub fn is_on(self, chip: &Subtarget) -> bool {
        self.row().code(chip).is_some() && chip.has(self.row().needs)
    }
}

/// `None` for the opcodes that all targets share.
#[inline]
pub fn row_of(inst: &Inst) -> Option<&'static Row> {
    ROWS.get(usize::from(inst.opcode.0.wrapping_sub(Opcode::FIRST_TARGET)))
}

impl Row {
    /// Whether lanes that give the same operands may get different results.
    pub const fn differs_by_lane(&self) -> bool {
        matches!(
            self.id,
            I::v_mbcnt_lo_u32_b32
                | I::v_mbcnt_hi_u32_b32
                | I::v_permlane16_swap_b32
                | I::v_permlane32_swap_b32
        ) || matches!(self.format, Format::Ds)
            || self.has(RowFlags::MATRIX)
            || self.flags.contains(RowFlags::CONVERGENT.union(RowFlags::KEEPS_OLD))
    }

    #[inline]
    pub fn is_valu(&self) -> bool {
        matches!(self.format, Format::Vop | Format::Dual)
    }

    #[inline]
    pub fn is_salu(&self) -> bool {
        matches!(self.format, Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk)
    }

    /// Whether it issues only when all vector results are there, on RDNA.
    #[inline]
    pub fn waits_for_valu(&self) -> bool {
        matches!(self.format, Format::Memory | Format::Ds | Format::Cache)
    }

    #[inline]
    pub fn sources(&self) -> &[Field] {
        &self.fields[self.result_count()..]
    }

    /// The rows of a matrix instruction's result.
    pub fn matrix_side(&self) -> u32 {
        match self.name.as_bytes()["v_mfma_f32_".len()] {
            b'3' => 32,
            b'4' => 4,
            _ => 16,
        }
    }

    /// How long an MFMA takes, in steps of four cycles, as far as its hazards go.
    pub fn passes(&self, chip: &Subtarget) -> u32 {
        let side = self.matrix_side();
        match self.fields[1] {
            Field::F64 => side.max(6),
            _ if self.has(RowFlags::SLOW) || chip.has(CDNA2_MATRICES) => side / 2,
            _ => side / 4,
        }
    }

    /// The words that a vector memory or LDS instruction moves at once.
    pub fn data_words(&self) -> u8 {
        let (stem, suffix) = self.name.rsplit_once('_').unwrap_or_default();
        let bits = suffix.trim_start_matches(char::is_alphabetic).parse::<u8>().ok();
        match suffix.rsplit_once('x').and_then(|(_, count)| count.parse().ok()) {
            Some(count) => count,
            None if stem.ends_with("_tr") => 2,
            None => bits.map_or(1, |bits| bits.div_ceil(32)),
        }
    }

    #[inline]
    pub const fn has(&self, flags: RowFlags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline]
    pub fn code(&self, chip: &Subtarget) -> Option<u16> {
        self.codes[chip.model.encoding as usize]
    }

    #[inline]
    pub fn result_count(&self) -> usize {
        self.fields.iter().take_while(|field| field.is_result()).count()
    }

    /// Whether a vector instruction has a 32-bit encoding.
    #[inline]
    pub fn has_short_form(&self, chip: &Subtarget) -> bool {
        self.code(chip).is_some_and(|code| match chip.model.encoding {
            Encoding::Si => !(320..384).contains(&code),
            Encoding::Gfx9 => code < 448,
            _ => code < 320 || (384..512).contains(&code),
        })
    }

    /// The row that does the same with its first two sources exchanged. Comparisons change their condition too.
    #[inline]
    pub fn exchanged(&self, chip: &Subtarget) -> Option<I> {
        if self.has(RowFlags::COMMUTES | RowFlags::COMPARES) {
            return Some(self.id);
        }
        self.reversed.filter(|id| id.is_on(chip))
    }

    /// Whether an allocated vector instruction fits its 32-bit encoding.
    #[inline]
    pub fn is_short(&self, chip: &Subtarget, inst: &Inst) -> bool {
        if !self.has_short_form(chip) || inst.modifiers & modifier::LONG_ONLY != 0 {
            return false;
        }
        if chip.has(NAMED_HALVES)
            && (self.has(RowFlags::NARROWS) || self.fields.contains(&Field::F16))
            && inst.operands.iter().any(|each| each.reg().is_some_and(|reg| reg.start() >= V0 + 128))
        {
            return false;
        }
        let second = self.result_count() + 1;
        let fits = |(index, (field, operand)): (usize, (&Field, &Operand))| match field {
            Field::Mask | Field::Lanes => operand.reg() == Some(chip.vcc()),
            _ => index != second || is_vgpr(*operand),
        };
        self.has(RowFlags::PLAIN) || self.fields.iter().zip(&inst.operands).enumerate().all(fits)
    }
}

/// The source code of a constant that needs no literal. A 32-bit constant is held sign-extended.
#[inline]
pub fn inline_code(chip: &Subtarget, value: i64, field: Field) -> Option<u32> {
    match value {
        0..=64 => return Some(128 + value as u32),
        -16..=-1 => return Some((192 - value) as u32),
        _ => {}
    }
    let (bits, sign, half, step, inverse_tau) = match field {
        Field::F16 => (value as u64 & 0xffff, 15, 0x3800, 10, 0x3118),
        Field::B64 | Field::F64 => (value as u64, 63, 0x3fe << 52, 52, 0x3fc4_5f30_6dc9_c882),
        _ => (value as u64 & 0xffff_ffff, 31, 0x3f00_0000, 23, 0x3e22_f983),
    };
    // 0.5, 1, 2 and 4, of either sign.
    let above = (bits & !(1 << sign)).wrapping_sub(half);
    if above & !(3 << step) == 0 {
        return Some(240 + 2 * (above >> step) as u32 + (bits >> sign) as u32);
    }
    (bits == inverse_tau && chip.has(INLINE_INVERSE_TAU)).then_some(248)
}

/// Whether a source takes the word after its instruction.
#[inline]
pub fn is_literal(chip: &Subtarget, operand: Operand, field: Field) -> bool {
    match operand {
        Operand::Imm(value) => inline_code(chip, value, field).is_none(),
        Operand::Symbol { .. } | Operand::Slot(..) | Operand::Block(_) => true,
        _ => false,
    }
}
