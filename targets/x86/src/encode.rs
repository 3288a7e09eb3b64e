//! Encodes one instruction.

use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_mc::{Cfi, ElfTarget, FrameRules, push_first};

use crate::instructions::{
    Address, Encoding, Ending, Form, Modifiers, Place, Properties, Relocation, Size, X,
};
use crate::registers::{AH, RAX};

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

const ABSOLUTE_64: u32 = 1;
const PC32: u32 = 2;
pub const PLT32: u32 = 4;
const GOTPCREL: u32 = 9;
const UNSIGNED_32: u32 = 10;
const SIGNED_32: u32 = 11;
const PC8: u32 = 15;
const DTPOFF64: u32 = 17;
const TPOFF64: u32 = 18;
const TLSGD: u32 = 19;
const TLSLD: u32 = 20;
const DTPOFF32: u32 = 21;
const GOTTPOFF: u32 = 22;
const TPOFF32: u32 = 23;
const GOTOFF64: u32 = 25;
const GOTPCRELX: u32 = 41;
const REX_GOTPCRELX: u32 = 42;

/// A field for the linker.
#[derive(Clone, Copy)]
pub struct Fixup {
    pub at: usize,
    pub bytes: u8,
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
    #[inline(always)]
    fn of(form: &Form) -> Self {
        let row = form.x.row();
        let size = if row.is_sized { form.size() } else { Size::Word };
        let (mut register, mut place) = (form.register_field(), form.place_field());
        let (mut code, last) = (row.code, usize::from(row.code_length.saturating_sub(1)));
        if let (Some(one), Place::Register(other), true) = (register, place, row.has(Properties::MIRRORED)) {
            (register, place) = (Some(other), one.into());
            code[last] -= 2;
        }
        if row.ending == Ending::Condition {
            code[last] += form.condition().0;
        }
        let mut immediate = form.immediate.and_then(Operand::imm).unwrap_or(0);
        let is_named = matches!(form.immediate, Some(Operand::Symbol { .. }));
        let mut immediate_bytes = match row.immediate.width {
            0 => 0,
            b'b' => 1,
            b'w' => 2,
            b'l' => 4,
            b'q' => 8,
            b's' if size != Size::Byte && !is_named && i8::try_from(immediate).is_ok() => {
                code[last] += 2;
                1
            }
            _ => 1 << size.min(Size::Word) as usize,
        };
        if row.other.role == b'k' {
            (immediate, immediate_bytes) = (form.other.map_or(0, |reg| i64::from(number(reg)) << 4), 1);
        }
        // The shorter opcodes for a shift by one, and for an immediate and the accumulator.
        let is_accumulator = place == Place::Register(Reg::physical(RAX, 1));
        match code[0] {
            // The short prefix extends only the register field, so a move takes its source there.
            0x0f if form.x == X::Movaps && form.encoding != Encoding::Legacy => {
                if let (Some(to), Place::Register(from)) = (register, place)
                    && number(to) < 8
                    && number(from) >= 8
                {
                    (code[1], register, place) = (0x29, Some(from), to.into());
                }
            }
            0xc1 if immediate == 1 => (code[0], immediate_bytes) = (0xd1, 0),
            0x81 if is_accumulator => (code[0], place) = (row.digit << 3 | 5, Place::None),
            0xf7 if is_accumulator && form.x == X::TestImm => (code[0], place) = (0xa9, Place::None),
            _ => {}
        }
        code[last] -= u8::from(size == Size::Byte);
        Self { size, code, register, place, immediate, immediate_bytes }
    }

    /// The bits `W`, `R`, `X` and `B`.
    #[inline]
    fn extensions(&self, form: &Form) -> u8 {
        let upper = |reg: Option<Reg>| reg.map_or(0, number) >> 3;
        let is_wide = self.size == Size::Quad || form.x.row().has(Properties::WIDE);
        let of_place = match self.place {
            Place::Register(reg) => upper(Some(reg)),
            Place::Memory(address) => upper(address.index) << 1 | upper(address.base.reg()),
            Place::None => 0,
        };
        u8::from(is_wide) << 3 | upper(self.register) << 2 | of_place
    }

    /// The prefix, or 0 for none.
    #[inline]
    fn rex(&self, form: &Form) -> u8 {
        let row = form.x.row();
        // Without it, these numbers stand for `ah` to `bh`.
        let needs_it =
            |reg: Reg, width: u8| (4..16).contains(&reg.start()) && form.width(width) == Size::Byte;
        let is_needed = self.register.is_some_and(|reg| needs_it(reg, row.register.width))
            || matches!(self.place, Place::Register(reg) if needs_it(reg, row.place.width));
        match self.extensions(form) {
            0 if !is_needed => 0,
            bits => 0x40 | bits,
        }
    }

    #[inline]
    fn push_rare_prefixes(&self, out: &mut Vec<u8>, form: &Form) {
        let modifiers =
            form.modifiers | if let Place::Memory(address) = self.place { address.modifiers } else { 0 };
        let prefixes = [
            (modifiers & Modifiers::FS != 0, 0x64),
            (modifiers & Modifiers::GS != 0, 0x65),
            (modifiers & Modifiers::SHORT_ADDRESS != 0, 0x67),
            (modifiers & Modifiers::NO_TRACK != 0, 0x3e),
            (self.size == Size::Half, 0x66),
            (modifiers & Modifiers::LOCK != 0, 0xf0),
        ];
        for (is_wanted, byte) in prefixes {
            push_first(out, [byte], is_wanted.into());
        }
    }

    /// All up to the ModRM byte.
    #[inline]
    fn push_opcode(&mut self, out: &mut Vec<u8>, form: &Form) {
        let (row, rex) = (form.x.row(), self.rex(form));
        let length = usize::from(row.code_length);
        self.push_rare_prefixes(out, form);
        if form.encoding != Encoding::Legacy {
            self.push_vex(out, form);
            return out.push(self.code[length - 1]);
        }
        push_first(out, [row.prefix], usize::from(row.prefix != 0));
        push_first(out, [rex], usize::from(rex != 0));
        if let (Place::Register(reg), true) = (self.place, row.adds_register) {
            self.code[length - 1] += number(reg) & 7;
            self.place = Place::None;
        }
        push_first(out, self.code, length);
    }

    fn push_vex(&self, out: &mut Vec<u8>, form: &Form) {
        let (row, bits) = (form.x.row(), self.extensions(form));
        let implied = [0, 0x66, 0xf3, 0xf2].iter().position(|&each| each == row.prefix).unwrap_or(0) as u8;
        let map = if row.code_length == 2 { 1 } else { 2 + u8::from(row.code[1] == 0x3a) };
        let is_long = u8::from(form.encoding == Encoding::Long);
        let last = (!form.vex_field().map_or(0, number) & 15) << 3 | is_long << 2 | implied;
        if map == 1 && bits & 0b1011 == 0 {
            out.extend([0xc5, (!bits & 4) << 5 | last]);
        } else {
            out.extend([0xc4, (!bits & 7) << 5 | map, (bits & 8) << 4 | last]);
        }
    }
}

/// Whether an instruction names `ah` or one of its kind, and needs the prefix that hides those.
pub fn hides_high_byte(form: &Form) -> bool {
    let fields = Fields::of(form);
    let is_high = |reg: Reg| (AH..AH + 4).contains(&reg.start());
    let names_one =
        fields.register.is_some_and(is_high) || matches!(fields.place, Place::Register(reg) if is_high(reg));
    names_one && fields.rex(form) != 0
}

/// Appends an instruction. A branch's distance is left zero.
pub fn encode_form(out: &mut Vec<u8>, form: &Form) -> Option<Fixup> {
    let (row, mut fields) = (form.x.row(), Fields::of(form));
    fields.push_opcode(out, form);
    let register_field = fields.register.map_or(row.digit, |reg| number(reg) & 7) << 3;
    // The one field that names a symbol: where it is, its bytes, and whether the processor extends its sign.
    let mut named = None;
    match fields.place {
        Place::Register(reg) => out.push(0xc0 | register_field | number(reg) & 7),
        Place::Memory(address) => {
            named = Some((address.displacement, encode_address(out, register_field, address), 4, true))
        }
        Place::None => {}
    }
    if let Some(operand @ Operand::Symbol { .. }) = form.immediate {
        let is_extended = fields.extensions(form) & 8 != 0 || row.place.role == 0;
        named = Some((operand, out.len(), fields.immediate_bytes as u8, is_extended));
    }
    push_first(out, fields.immediate.to_le_bytes(), fields.immediate_bytes);

    let (Operand::Symbol { symbol, offset, relocation }, at, bytes, is_extended) = named? else {
        return None;
    };
    let relocation = Relocation::ALL[usize::from(relocation)];
    let kind = relocation_type(form, relocation, bytes, is_extended);
    // A distance counts from the end of the instruction.
    let bias = if relocation.is_relative() { out.len() - at } else { 0 };
    Some(Fixup { at, bytes, kind, symbol, addend: i64::from(offset) - bias as i64 })
}

fn relocation_type(form: &Form, relocation: Relocation, bytes: u8, is_extended: bool) -> u32 {
    let x = form.x;
    match relocation {
        Relocation::Absolute if bytes == 8 => ABSOLUTE_64,
        Relocation::Absolute if is_extended => SIGNED_32,
        Relocation::Absolute => UNSIGNED_32,
        Relocation::LocalExec if bytes == 8 => TPOFF64,
        Relocation::LocalExec => TPOFF32,
        Relocation::InModule if bytes == 8 => DTPOFF64,
        Relocation::InModule => DTPOFF32,
        Relocation::FromGot => GOTOFF64,
        Relocation::InitialExec => GOTTPOFF,
        Relocation::GeneralDynamic => TLSGD,
        Relocation::LocalDynamic => TLSLD,
        // The linker may turn these two into instructions that need no table. The first counts on a REX prefix.
        Relocation::Got if x == X::Move && form.size() == Size::Quad => REX_GOTPCRELX,
        Relocation::Got if x.row().place.role == b'J' => GOTPCRELX,
        Relocation::Got => GOTPCREL,
        Relocation::Plain | Relocation::Plt if bytes == 1 => PC8,
        Relocation::Plain | Relocation::Plt if x.row().immediate.role == b't' => PLT32,
        Relocation::Plain | Relocation::Plt => PC32,
    }
}
