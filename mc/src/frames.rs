//! DWARF call-frame information, as directives and as the bytes of `.eh_frame` or `.debug_frame`.

use crate::Text;

/// Pointer encodings: four signed bytes counted from the field, and the same through one more word.
pub(crate) const RELATIVE: u8 = 0x1b;
pub(crate) const INDIRECT_RELATIVE: u8 = 0x9b;

pub(crate) const OMITTED: u8 = 0xff;

/// The size of a pointer in an encoding, if that is an address or a distance from the field.
pub(crate) fn pointer_bytes(encoding: u8, is_64: bool) -> Option<u64> {
    match (encoding & 0x70, encoding & 0xf) {
        (0 | 0x10, 0) => Some(if is_64 { 8 } else { 4 }),
        (0 | 0x10, 3 | 0xb) => Some(4),
        (0 | 0x10, 4 | 0xc) => Some(8),
        _ => None,
    }
}

/// What a function's entry may point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pointer {
    Personality,
    /// Its exception table.
    Table,
}

/// Registers go by their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi {
    /// The caller's frame lies at this register plus an offset.
    DefineCfa(u16, i64),
    /// The register is saved at an offset from the caller's frame.
    Saved(u16, i64),
    Restored(u16),
    RememberState,
    RestoreState,
    CfaRegister(u16),
    CfaOffset(i64),
    AdjustCfa(i64),
    /// As `Saved`, from the register on which the caller's frame is based.
    SavedFromBase(u16, i64),
    /// The register's value is the address at an offset from the caller's frame.
    IsAddress(u16, i64),
    /// The first is saved in the second.
    InRegister(u16, u16),
    Undefined(u16),
    Unchanged(u16),
    Escape(u8),
    /// The last three are about the whole function.
    SignalFrame,
    ReturnColumn(u16),
    NoInitialRules,
}

/// What holds on entry to every function.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameRules {
    pub return_address: u16,
    /// Saved registers lie at multiples of this many bytes.
    pub slot_bytes: u8,
    pub initial: &'static [Cfi],
}

/// Appends a number in unsigned LEB128.
pub fn push_unsigned(out: &mut Vec<u8>, mut value: u64) {
    while value > 0x7f {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends a number in signed LEB128.
pub fn push_signed(out: &mut Vec<u8>, mut value: i64) {
    while !(-64..64).contains(&value) {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8 & 0x7f);
}

impl Cfi {
    pub(crate) fn print(self, text: &mut Text) {
        match self {
            Self::DefineCfa(register, offset) => {
                text.str("\t.cfi_def_cfa ").uint(register).str(", ").int(offset)
            }
            Self::Saved(register, offset) => text.str("\t.cfi_offset ").uint(register).str(", ").int(offset),
            Self::Restored(register) => text.str("\t.cfi_restore ").uint(register),
            Self::RememberState => text.str("\t.cfi_remember_state"),
            Self::RestoreState => text.str("\t.cfi_restore_state"),
            Self::CfaRegister(register) => text.str("\t.cfi_def_cfa_register ").uint(register),
            Self::CfaOffset(offset) => text.str("\t.cfi_def_cfa_offset ").int(offset),
            Self::AdjustCfa(change) => text.str("\t.cfi_adjust_cfa_offset ").int(change),
            Self::Undefined(register) => text.str("\t.cfi_undefined ").uint(register),
            _ => unreachable!("only assembly text makes the others, and that is not printed"),
        }
        .byte(b'\n');
    }

    /// Steps that count from the state so far must have been made absolute.
    pub(crate) fn encode(self, rules: &FrameRules, out: &mut Vec<u8>) {
        let mut with_register = |opcode: u8, register: u16| {
            out.push(opcode);
            push_unsigned(out, register.into());
        };
        match self {
            Self::DefineCfa(register, offset) => {
                with_register(0x0c, register);
                push_unsigned(out, offset as u64);
            }
            Self::Saved(register, offset) => {
                with_register(0x11, register);
                push_signed(out, -offset / i64::from(rules.slot_bytes));
            }
            Self::Restored(register) => with_register(0x06, register),
            Self::RememberState => out.push(0x0a),
            Self::RestoreState => out.push(0x0b),
            Self::CfaRegister(register) => with_register(0x0d, register),
            Self::CfaOffset(offset) => {
                out.push(0x0e);
                push_unsigned(out, offset as u64);
            }
            Self::IsAddress(register, offset) => {
                with_register(0x15, register);
                push_signed(out, -offset / i64::from(rules.slot_bytes));
            }
            Self::InRegister(register, holder) => {
                with_register(0x09, register);
                push_unsigned(out, holder.into());
            }
            Self::Undefined(register) => with_register(0x07, register),
            Self::Unchanged(register) => with_register(0x08, register),
            Self::Escape(byte) => out.push(byte),
            _ => unreachable!("the step has no encoding of its own"),
        }
    }
}

pub(crate) fn advance(out: &mut Vec<u8>, bytes: u64) {
    match bytes {
        0 => {}
        1..64 => out.push(0x40 | bytes as u8),
        64..256 => out.extend([0x02, bytes as u8]),
        _ => out.extend([0x04].into_iter().chain((bytes as u32).to_le_bytes())),
    }
}
