//! Instructions as words.

use xllc_backend::machine::{Inst, Operand, Reg};

use crate::instructions::{Field, Format, I, Row, RowFlags, condition, condition_of, inline_code, modifier};
use crate::processors::Encoding;
use crate::registers::{PRIVATE_BASE, SHARED_BASE, V0};
use crate::subtarget::Subtarget;

/// The bits that start each format.
mod prefix {
    pub const SOP1: u32 = 0x17d << 23;
    pub const SOP2: u32 = 2 << 30;
    pub const SOPC: u32 = 0x17e << 23;
    pub const SOPK: u32 = 0xb << 28;
    pub const SOPP: u32 = 0x17f << 23;
    pub const SMRD: u32 = 0x18 << 27;
    pub const SMEM: u32 = 0x30 << 26;
    pub const VOP1: u32 = 0x3f << 25;
    pub const VOPC: u32 = 0x3e << 25;
    pub const VOP3: u32 = 0x34 << 26;
    pub const DS: u32 = 0x36 << 26;
    pub const FLAT: u32 = 0x37 << 26;
    pub const MUBUF: u32 = 0x38 << 26;
}

/// Where the fields lie that differ between encodings. Bits count through both words.
struct Layout {
    lds_code: u32,
    long_code: u32,
    clamp: u32,
    buffer_slc: u32,
    /// The long opcode of the first vector instruction with one source.
    first_unary: u32,
}

impl Layout {
    fn of(encoding: Encoding) -> &'static Self {
        match encoding {
            Encoding::Si => {
                &Self { lds_code: 18, long_code: 17, clamp: 11, buffer_slc: 54, first_unary: 384 }
            }
            Encoding::Gfx9 => {
                &Self { lds_code: 17, long_code: 16, clamp: 15, buffer_slc: 17, first_unary: 320 }
            }
        }
    }
}

pub struct Encoded {
    pub first: u32,
    pub second: Option<u32>,
    /// A symbol or a block that belongs in the second word, or a branch's target.
    pub reference: Option<Operand>,
}

impl Encoded {
    pub fn size(&self) -> u32 {
        4 + 4 * u32::from(self.second.is_some())
    }
}

/// A register's number within its file; 0 for an operand that is absent.
fn number(operand: Operand) -> u32 {
    operand.reg().map_or(0, |reg| u32::from(reg.start().checked_sub(V0).unwrap_or(reg.start())))
}

struct Encoder<'a> {
    chip: &'a Subtarget,
    layout: &'static Layout,
    inst: &'a Inst,
    row: &'a Row,
    second: Option<u32>,
    reference: Option<Operand>,
}

pub fn encode(chip: &Subtarget, inst: &Inst, row: &Row) -> Encoded {
    let mut encoder =
        Encoder { chip, layout: Layout::of(chip.model.encoding), inst, row, second: None, reference: None };
    let first = encoder.first_word();
    Encoded { first, second: encoder.second, reference: encoder.reference }
}

impl Encoder<'_> {
    fn source_of(&mut self, operand: Operand, field: Field) -> u32 {
        const LITERAL: u32 = 255;
        match operand {
            Operand::Use(SHARED_BASE, _) => 235,
            Operand::Use(PRIVATE_BASE, _) => 237,
            Operand::Use(reg, _) if reg.start() >= V0 => 256 + number(operand),
            Operand::Use(..) => number(operand),
            Operand::Imm(value) => inline_code(self.chip, value, field).unwrap_or_else(|| {
                self.second = Some(if field == Field::F16 { value as u32 & 0xffff } else { value as u32 });
                LITERAL
            }),
            _ => {
                (self.second, self.reference) = (Some(0), Some(operand));
                LITERAL
            }
        }
    }

    /// 0 for a source that the row lacks.
    fn source(&mut self, index: usize) -> u32 {
        match self.row.fields.get(index) {
            None | Some(Field::Vcc) => 0,
            Some(&field) => self.source_of(self.inst.operands[index], field),
        }
    }

    fn has(&self, modifier: u32) -> u32 {
        u32::from(self.inst.modifiers & modifier != 0)
    }

    fn first_word(&mut self) -> u32 {
        let (operands, row) = (&self.inst.operands[..], self.row);
        let code = u32::from(row.code(self.chip).expect("an instruction of this processor"));
        let (results, test) = (row.result_count(), condition_of(self.inst));
        let result =
            operands.first().filter(|first| first.as_def().is_some()).map_or(0, |&first| number(first));
        let short = |operand: Operand| operand.imm().unwrap_or(0) as u32 & 0xffff;
        match row.format {
            Format::Sop1 => prefix::SOP1 | result << 16 | code << 8 | self.source(results),
            Format::Sop2 => prefix::SOP2 | code << 23 | result << 16 | self.source(2) << 8 | self.source(1),
            Format::Sopc if row.id == I::s_set_gpr_idx_on => {
                prefix::SOPC | code << 16 | short(operands[1]) << 8 | self.source(0)
            }
            Format::Sopc => {
                let field = if test >= condition::EQUAL_64 { Field::B64 } else { Field::B32 };
                prefix::SOPC
                    | test << 16
                    | self.source_of(operands[1], field) << 8
                    | self.source_of(operands[0], field)
            }
            Format::Sopk => {
                let constant_first = usize::from(row.fields[0] == Field::K16);
                if row.id == I::s_setreg_imm32_b32 {
                    self.second = operands[1].imm().map(|value| value as u32);
                }
                prefix::SOPK
                    | (code + test) << 23
                    | number(operands[constant_first]) << 16
                    | short(operands[1 - constant_first])
            }
            Format::Sopp => {
                self.reference = self.inst.target().map(Operand::Block);
                prefix::SOPP | code << 16 | if row.fields.is_empty() { 0 } else { short(operands[0]) }
            }
            Format::Smem => self.scalar_memory(code, result),
            Format::Vop => self.vector(code + test, result),
            Format::Cache => {
                self.second = Some(0);
                prefix::MUBUF | code << 18
            }
            Format::Memory => self.memory(code, result),
            Format::Ds => {
                let has_result = operands[0].as_def().is_some();
                let [address, data, more, offset] =
                    std::array::from_fn(|index| operands[usize::from(has_result) + index]);
                let code = code + if has_result && row.flags.contains(RowFlags::ATOMIC) { 32 } else { 0 };
                self.second = Some(number(address) | number(data) << 8 | number(more) << 16 | result << 24);
                prefix::DS | code << self.layout.lds_code | short(offset)
            }
            Format::Pseudo => unreachable!("`{}` outlived its expansion", row.name),
        }
    }

    fn scalar_memory(&mut self, code: u32, result: u32) -> u32 {
        let (base, offset) = match self.inst.operands[..] {
            [_, base, offset, ..] => (number(base) / 2, offset),
            _ => (0, Operand::Undef),
        };
        let (is_constant, bytes) =
            (u32::from(offset.imm().is_some()), offset.imm().map(|bytes| bytes as u32));
        if self.chip.model.encoding == Encoding::Si {
            let offset = bytes.map_or(number(offset), |bytes| bytes / 4);
            return prefix::SMRD | code << 22 | result << 15 | base << 9 | is_constant << 8 | offset;
        }
        self.second = Some(bytes.unwrap_or(number(offset)));
        prefix::SMEM | code << 18 | is_constant << 17 | result << 6 | base
    }

    fn vector(&mut self, code: u32, result: u32) -> u32 {
        let (row, first, modifiers) = (self.row, self.row.result_count(), self.inst.modifiers);
        let unary_base = self.layout.first_unary;
        if modifiers & modifier::DPP != 0 {
            let control = self.inst.operands.last().and_then(|last| last.imm()).unwrap_or(0) as u32;
            self.second = Some(number(self.inst.operands[1]) | control << 8);
            return prefix::VOP1 | result << 17 | (code - unary_base) << 9 | 0xfa;
        }
        let [one, two, three] = [0, 1, 2].map(|index| self.source(first + index));
        if row.is_short(self.chip, self.inst) {
            let two = if row.id == I::v_madmk_f32 { three } else { two };
            return one
                | match code {
                    0..256 => prefix::VOPC | code << 17 | (two & 255) << 9,
                    256..320 => (code - 256) << 25 | result << 17 | (two & 255) << 9,
                    _ => prefix::VOP1 | result << 17 | (code - unary_base) << 9,
                };
        }
        debug_assert!(self.second.is_none(), "`{}` has a literal in its long encoding", row.name);
        self.second = Some(one | two << 9 | three << 18 | (modifiers & 7) << 29);
        let middle = if first == 2 { number(self.inst.operands[1]) } else { modifiers >> 3 & 7 };
        let clamp = self.has(modifier::CLAMP) << self.layout.clamp;
        prefix::VOP3 | code << self.layout.long_code | clamp | middle << 8 | result
    }

    fn memory(&mut self, code: u32, result: u32) -> u32 {
        let start = usize::from(self.inst.operands[0].as_def().is_some());
        let [data, address, base, scalar_offset, offset] =
            std::array::from_fn(|index| self.inst.operands[start + index]);
        let (offset, glc, slc) =
            (offset.imm().unwrap_or(0) as u32, self.has(modifier::GLC), self.has(modifier::SLC));
        if self.has(modifier::GLOBAL | modifier::FLAT) == 1 {
            let global = self.has(modifier::GLOBAL);
            let base = base.reg().map_or(0x7f * global, |reg: Reg| reg.start().into());
            self.second = Some(number(address) | number(data) << 8 | base << 16 | result << 24);
            return prefix::FLAT | code << 18 | slc << 17 | glc << 16 | global << 15 | offset & 0x1fff;
        }
        let wide = self.has(modifier::ADDR64);
        let has_offset = u32::from(address.reg().is_some()) & !wide;
        let data = if start == 1 { result } else { number(data) };
        let scalar_offset = self.source_of(scalar_offset, Field::B32);
        let slc = u64::from(slc) << self.layout.buffer_slc;
        let second = number(address) | data << 8 | (number(base) / 4) << 16 | scalar_offset << 24;
        self.second = Some(second | (slc >> 32) as u32);
        prefix::MUBUF | code << 18 | slc as u32 | wide << 15 | glc << 14 | has_offset << 12 | offset
    }
}
