//! DWARF call-frame information, as directives and as the bytes of `.eh_frame`.

use crate::Text;

/// Pointer encodings: four signed bytes counted from the field, and the same through one more word.
pub(crate) const RELATIVE: u8 = 0x1b;
pub(crate) const INDIRECT_RELATIVE: u8 = 0x9b;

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
        }
        .byte(b'\n');
    }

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

/// A common entry after its length. With a personality, also where that pointer goes.
pub(crate) fn common_entry(rules: &FrameRules, has_personality: bool) -> (Vec<u8>, usize) {
    let mut out = vec![0, 0, 0, 0, 1];
    out.extend(if has_personality { &b"zPLR\0"[..] } else { b"zR\0" });
    out.push(1);
    push_signed(&mut out, -i64::from(rules.slot_bytes));
    out.push(rules.return_address as u8);
    let pointer = out.len() + 2;
    out.extend(if has_personality {
        &[7, INDIRECT_RELATIVE, 0, 0, 0, 0, RELATIVE, RELATIVE][..]
    } else {
        &[1, RELATIVE]
    });
    rules.initial.iter().for_each(|step| step.encode(rules, &mut out));
    (out, pointer)
}
