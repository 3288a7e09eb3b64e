//! Encodes one instruction.

use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_mc::{Cfi, ElfTarget, FrameRules, push_first};

use crate::instructions::{Address, Form, Modifiers, Place, Properties, Relocation, Size, X};
use crate::registers::RAX;

pub const ELF: ElfTarget = ElfTarget {
    machine: 62,
    is_64: true,
    flags: 0,
    os_abi: 0,
    abi_version: 0,
    absolute: [Some(14), Some(12), Some(10), Some(1)],
    relative: [Some(15), Some(13), Some(PC32), Some(24)],
    store_addend: None,
    nop: &[0x90],
    frames: FrameRules {
        return_address: 16,
        slot_bytes: 8,
        initial: &[Cfi::DefineCfa(7, 8), Cfi::Saved(16, -8)],
    },
};

const PC32: u32 = 2;
pub const PLT32: u32 = 4;
const GOTPCREL: u32 = 9;
const TLSGD: u32 = 19;
const GOTTPOFF: u32 = 22;
const TPOFF32: u32 = 23;
const GOTPCRELX: u32 = 41;
const REX_GOTPCRELX: u32 = 42;

/// A field of four bytes for the linker.
#[derive(Clone, Copy)]
pub struct Fixup {
    pub at: usize,
    pub kind: u32,
    pub symbol: Symbol,
    pub addend: i64,
}

fn number(reg: Reg) -> u8 {
    reg.start() as u8 & 15
}

/// The ModRM byte and what follows it. Returns where a symbol's field lies.
fn encode_address(out: &mut Vec<u8>, field: u8, address: Address) -> usize {
    let (base, offset) = (address.base.reg().map(number), address.displacement.imm());
    let (mode, length) = match (base, offset) {
        (None, _) => (0, 4),
        (Some(base), Some(0)) if base & 7 != 5 => (0, 0),
        (_, Some(-128..=127)) => (0x40, 1),
        _ => (0x80, 4),
    };
    match (base, address.index) {
        _ if address.is_relative() => out.push(field | 5),
        (Some(base), None) if base & 7 != 4 => out.push(mode | field | base & 7),
        (_, index) => {
            let scaled = (address.shift() as u8) << 6 | (index.map_or(4, number) & 7) << 3;
            out.extend([mode | field | 4, scaled | base.unwrap_or(5) & 7]);
        }
    }
    push_first(out, offset.unwrap_or(0).to_le_bytes(), length);
    out.len() - length
}

/// What an instruction's row, operands and shortest opcode leave for each part of its encoding.
struct Fields {
    size: Size,
    code: [u8; 3],
    register: Option<Reg>,
    place: Place,
    immediate: i64,
    immediate_bytes: usize,
}

impl Fields {
    #[inline]
    fn of(form: &Form) -> Self {
        let row = form.x.row();
        let size = if row.is_sized { form.size() } else { Size::Word };
        let (mut register, mut place) = (form.register_field(), form.place_field());
        let (mut code, last) = (row.code, row.code_length.saturating_sub(1));
        if let (Some(one), Place::Register(other), true) = (register, place, row.has(Properties::MIRRORED)) {
            (register, place) = (Some(other), one.into());
            code[last] -= 2;
        }
        if row.mnemonic.ends_with('?') {
            code[last] += form.condition().0;
        }
        let immediate = form.immediate.and_then(Operand::imm).unwrap_or(0);
        let mut immediate_bytes = match row.immediate.width {
            0 => 0,
            b'b' => 1,
            b'q' => 8,
            b's' if size != Size::Byte && i8::try_from(immediate).is_ok() => {
                code[last] += 2;
                1
            }
            _ => 1 << size.min(Size::Word) as usize,
        };
        // The shorter opcodes for a shift by one, and for an immediate and the accumulator.
        let is_accumulator = place == Place::Register(Reg::physical(RAX, 1));
        match code[0] {
            0xc1 if immediate == 1 => (code[0], immediate_bytes) = (0xd1, 0),
            0x81 if is_accumulator => (code[0], place) = (row.digit << 3 | 5, Place::None),
            0xf7 if is_accumulator && form.x == X::TestImm => (code[0], place) = (0xa9, Place::None),
            _ => {}
        }
        code[last] -= u8::from(size == Size::Byte);
        Self { size, code, register, place, immediate, immediate_bytes }
    }

    #[inline]
    fn push_prefixes(&self, out: &mut Vec<u8>, form: &Form) {
        let row = form.x.row();
        // Without the prefix, these numbers stand for `ah` to `bh`.
        let needs_rex = |reg: Reg, width: u8| {
            u8::from(number(reg) >= 4 && width != b'x' && form.width(width) == Size::Byte) << 6
        };
        let mut rex = u8::from(self.size == Size::Quad || row.has(Properties::WIDE)) << 3;
        rex |= self.register.map_or(0, |reg| number(reg) >> 3 << 2 | needs_rex(reg, row.register.width));
        let mut modifiers = form.modifiers;
        match self.place {
            Place::Register(reg) => rex |= number(reg) >> 3 | needs_rex(reg, row.place.width),
            Place::Memory(address) => {
                rex |= address.base.reg().map_or(0, number) >> 3 | address.index.map_or(0, number) >> 3 << 1;
                modifiers |= address.modifiers;
            }
            Place::None => {}
        }
        let prefixes = [
            (modifiers & Modifiers::FS != 0, 0x64),
            (modifiers & Modifiers::GS != 0, 0x65),
            (modifiers & Modifiers::NO_TRACK != 0, 0x3e),
            (self.size == Size::Half, 0x66),
            (modifiers & Modifiers::LOCK != 0, 0xf0),
            (row.prefix != 0, row.prefix),
            (rex != 0, rex | 0x40),
        ];
        for (is_wanted, byte) in prefixes {
            push_first(out, [byte], is_wanted.into());
        }
    }
}

/// Appends an instruction. A branch's distance is left zero.
pub fn encode_form(out: &mut Vec<u8>, form: &Form) -> Option<Fixup> {
    let (row, mut fields) = (form.x.row(), Fields::of(form));
    fields.push_prefixes(out, form);
    if let (Place::Register(reg), true) = (fields.place, row.adds_register) {
        fields.code[row.code_length - 1] += number(reg) & 7;
        fields.place = Place::None;
    }
    push_first(out, fields.code, row.code_length);
    let register_field = fields.register.map_or(row.digit, |reg| number(reg) & 7) << 3;
    // The one field that may name a symbol.
    let (mut at, mut named) = (out.len(), form.immediate);
    match fields.place {
        Place::Register(reg) => out.push(0xc0 | register_field | number(reg) & 7),
        Place::Memory(address) => {
            (at, named) = (encode_address(out, register_field, address), Some(address.displacement))
        }
        Place::None => {}
    }
    push_first(out, fields.immediate.to_le_bytes(), fields.immediate_bytes);

    let Operand::Symbol { symbol, offset, relocation } = named? else { return None };
    let kind = relocation_type(form.x, Relocation::ALL[usize::from(relocation)]);
    // A distance counts from the end of the instruction.
    let bias = if kind == TPOFF32 { 0 } else { out.len() - at };
    Some(Fixup { at, kind, symbol, addend: i64::from(offset) - bias as i64 })
}

fn relocation_type(x: X, relocation: Relocation) -> u32 {
    match relocation {
        Relocation::LocalExec => TPOFF32,
        Relocation::InitialExec => GOTTPOFF,
        Relocation::GeneralDynamic => TLSGD,
        // The linker may turn these two into instructions that need no table.
        Relocation::Got if x == X::Move => REX_GOTPCRELX,
        Relocation::Got if x.row().place.role == b'J' => GOTPCRELX,
        Relocation::Got => GOTPCREL,
        Relocation::Plain | Relocation::Plt if x.row().immediate.role == b't' => PLT32,
        Relocation::Plain | Relocation::Plt => PC32,
    }
}
