//! The instruction table, and what follows from its rows.

pub mod family;
mod table;
#[cfg(test)]
mod tests;

use bitflags::bitflags;
use xllc_backend::machine::{Constraint, Inst, InstInfo, Isa, Opcode, Operand, OperandKind, Traits};
use xllc_backend::subtarget::Features;

use crate::processors::{Encoding, INLINE_INVERSE_TAU};
use crate::registers::{BANKS, CLASSES, EXEC, VCC, class, is_vgpr};
use crate::subtarget::Subtarget;

pub use table::{I, ROWS};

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
    /// A lane mask as a result.
    Mask,
    /// The next five are registers or constants.
    B32,
    B64,
    F16,
    F32,
    F64,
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
        matches!(self, Field::F16 | Field::F32 | Field::F64)
    }

    /// In registers.
    #[inline]
    pub const fn width(self) -> u8 {
        use Field::*;
        match self {
            S2 | V2 | Mask | B64 | F64 | Lanes | Vcc => 2,
            S4 => 4,
            S8 => 8,
            S16 => 16,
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
    }
}

pub struct Row {
    pub id: I,
    pub name: &'static str,
    pub format: Format,
    codes: [Option<u16>; 2],
    pub fields: &'static [Field],
    pub flags: RowFlags,
    reversed: Option<I>,
    pub needs: Features,
}

/// The meanings of [`Inst::modifiers`].
pub mod modifier {
    /// Shifted left by the source's number.
    pub const NEGATE: u32 = 1;
    pub const ABSOLUTE: u32 = 1 << 3;
    pub const CLAMP: u32 = 1 << 6;
    /// What only the long encoding holds.
    pub const LONG_ONLY: u32 = 0x7f;
    pub const CONDITION_SHIFT: u32 = 8;
    pub const CONDITION: u32 = 31 << CONDITION_SHIFT;
    /// A buffer access whose address is 64 bits wide.
    pub const ADDR64: u32 = 1 << 13;
    pub const GLOBAL: u32 = 1 << 14;
    pub const FLAT: u32 = 1 << 15;
    pub const GLC: u32 = 1 << 16;
    pub const SLC: u32 = 1 << 17;
    /// A branch on `exec` that is taken in the other case.
    pub const INVERTED: u32 = 1 << 18;
    /// An `if_lanes` that gives just the skipped lanes.
    pub const HAS_ELSE: u32 = 1 << 19;
    /// An `s_waitcnt` that may be weakened where nothing is outstanding.
    pub const SOFT: u32 = 1 << 20;
    /// A `v_mov_b32` that reads other lanes. Its last operand is the upper 24 bits of the DPP word.
    pub const DPP: u32 = 1 << 21;
    /// A move to whose source or result an index is added.
    pub const INDEXED: u32 = 1 << 22;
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
        chip.has(self.row().needs)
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
        matches!(self.id, I::v_mbcnt_lo_u32_b32 | I::v_mbcnt_hi_u32_b32) || matches!(self.format, Format::Ds)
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
        let second = self.result_count() + 1;
        let fits = |(index, (field, operand)): (usize, (&Field, &Operand))| match field {
            Field::Mask | Field::Lanes => operand.reg() == Some(VCC),
            _ => index != second || is_vgpr(*operand),
        };
        self.has(RowFlags::PLAIN) || self.fields.iter().zip(&inst.operands).enumerate().all(fits)
    }

    const fn info(&self) -> InstInfo {
        let mut info = InstInfo { needs: self.needs, ..InstInfo::PLAIN };
        let mut index = 0;
        while index < MEANINGS.len() {
            if self.has(MEANINGS[index].0) {
                info.traits = info.traits.union(MEANINGS[index].1);
            }
            index += 1;
        }
        let mut fields = self.fields;
        while let [field, rest @ ..] = fields {
            // A mask holds zeros for the idle lanes, so one from another trip of a loop would not do.
            if matches!(field, Field::Mask) {
                info.traits = info.traits.union(Traits::CONVERGENT);
            }
            info.operands.push(match field {
                Field::V1 | Field::V2 => OperandKind::Def(class(true, field.width()), Constraint::Any),
                _ if field.is_result() => OperandKind::Def(class(false, field.width()), Constraint::Any),
                Field::Lanes | Field::Vcc => OperandKind::Use(class(false, 2)),
                Field::K16 => OperandKind::Imm { min: -0x8000, max: 0xffff, shift: 0 },
                _ => OperandKind::Other,
            });
            fields = rest;
        }
        info.latency = match self.format {
            Format::Memory if self.has(RowFlags::LOAD) => 80,
            Format::Ds | Format::Smem if self.has(RowFlags::LOAD) => 8,
            // Other waves hide these, and the order of selection keeps carries and tuples together.
            _ => 0,
        };
        if self.has(RowFlags::MASKS) {
            info.with_implicit(&[], &[EXEC.start(), EXEC.start() + 1])
        } else {
            info
        }
    }
}

const MEANINGS: &[(RowFlags, Traits)] = &[
    (RowFlags::LOAD, Traits::LOAD),
    (RowFlags::STORE, Traits::STORE),
    (RowFlags::EFFECT.union(RowFlags::MASKS), Traits::SIDE_EFFECTS),
    (RowFlags::CONVERGENT.union(RowFlags::MASKS), Traits::CONVERGENT),
    (RowFlags::BARRIER, Traits::SCHEDULING_BARRIER),
    (RowFlags::BRANCH.union(RowFlags::RETURN), Traits::TERMINATOR),
    (RowFlags::MAYBE, Traits::CONDITIONAL),
    (RowFlags::CALL, Traits::CALL),
    (RowFlags::RETURN, Traits::RETURN),
    (RowFlags::OPENS, Traits::OPENS_BLOCK),
    (RowFlags::CONSTANT, Traits::REMATERIALIZE),
];

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: xllc_backend::instruction_table!(ROWS.len(), |row| ROWS[row].info()),
    row_name: |row| ROWS[row].name,
    invert_branch,
    issue_width: 1,
};

fn invert_branch(inst: &mut Inst) -> bool {
    if inst.is(I::branch_if) {
        let inverse = condition::inverse(condition_of(inst));
        inst.modifiers = inst.modifiers & !modifier::CONDITION | inverse << modifier::CONDITION_SHIFT;
    } else {
        inst.modifiers ^= modifier::INVERTED;
    }
    true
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

/// The counts of an `s_waitcnt`: how many operations of each kind may still be outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait(pub [u8; 3]);

impl Wait {
    pub const VM: usize = 0;
    pub const EXP: usize = 1;
    pub const LGKM: usize = 2;
    pub const ALL: Wait = Wait([0; 3]);

    pub fn nothing(chip: &Subtarget) -> Self {
        Self([chip.model.most_vm_count, 7, 15])
    }

    pub fn encode(self) -> i64 {
        let [vm, exp, lgkm] = self.0.map(i64::from);
        vm & 15 | exp << 4 | lgkm << 8 | (vm >> 4) << 14
    }

    pub fn decode(chip: &Subtarget, bits: i64) -> Self {
        let vm = (bits & 15 | (bits >> 14 & 3) << 4) & i64::from(chip.model.most_vm_count);
        Self([vm, bits >> 4 & 7, bits >> 8 & 15].map(|count| count as u8))
    }
}
