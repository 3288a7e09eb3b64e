//! Instructions as words.

mod layout;

use layout::Layout;
use xllc_backend::machine::{Inst, Operand};

use crate::instructions::modifier::{self, field};
use crate::instructions::{Field, Format, I, Row, RowFlags, condition, condition_of, dual, inline_code};
use crate::processors::{ARCHITECTED_SCRATCH, Encoding, LDS_LOAD_OPCODES, LONG_LITERALS, SCOPE_FIELD};
use crate::registers::{M0, NULL, PRIVATE_BASE, SHARED_BASE, V0, is_agpr, is_vgpr};
use crate::subtarget::Subtarget;

/// The bits that start the formats that all encodings share.
mod prefix {
    pub const SOP1: u32 = 0x17d << 23;
    pub const SOP2: u32 = 2 << 30;
    pub const SOPC: u32 = 0x17e << 23;
    pub const SOPK: u32 = 0xb << 28;
    pub const SOPP: u32 = 0x17f << 23;
    pub const VOP1: u32 = 0x3f << 25;
    pub const VOPC: u32 = 0x3e << 25;
    pub const VOPD: u32 = 0x32 << 26;
    pub const DS: u32 = 0x36 << 26;
}

/// The codes of a first source that stand for one more word.
const SDWA_WORD: u32 = 249;
const DPP_WORD: u32 = 250;
const LITERAL: u32 = 255;
const FIRST_PACKED: u32 = 896;
/// The packed opcode that loads an MFMA's scales.
const LOAD_SCALES: u32 = 0x2c;
/// Bit 55 of a memory instruction, and bit 25 of an LDS one, put its data in AGPRs.
const AGPR_DATA: [u32; 2] = [55, 25];

pub struct Encoded {
    pub bits: u128,
    pub words: u32,
    /// A symbol or a block that belongs in the last word, or a branch's target.
    pub reference: Option<Operand>,
}

impl Encoded {
    pub fn size(&self) -> u32 {
        4 * self.words
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        self.bits.to_le_bytes().into_iter().take(self.size() as usize)
    }
}

struct Encoder<'a> {
    chip: &'a Subtarget,
    layout: &'static Layout,
    inst: &'a Inst,
    row: &'a Row,
    out: Encoded,
    literal: Option<u32>,
}

pub fn encode(chip: &Subtarget, inst: &Inst, row: &Row) -> Encoded {
    let out = Encoded { bits: 0, words: 1, reference: None };
    let mut encoder =
        Encoder { chip, layout: Layout::of(chip.model.encoding), inst, row, out, literal: None };
    encoder.instruction();
    if let Some(literal) = encoder.literal {
        encoder.append(literal);
    }
    encoder.out
}

impl Encoder<'_> {
    #[inline]
    fn put(&mut self, start: u32, value: u32) {
        self.out.bits |= u128::from(value) << start;
    }

    fn append(&mut self, word: u32) {
        self.put(32 * self.out.words, word);
        self.out.words += 1;
    }

    /// A register's number within its file; 0 for an operand that is absent.
    #[inline]
    fn number(&self, operand: Operand) -> u32 {
        match operand.reg() {
            Some(M0) => self.layout.m0,
            Some(NULL) => self.layout.null,
            reg => reg.map_or(0, |reg| u32::from(reg.start().checked_sub(V0).unwrap_or(reg.start())) & 255),
        }
    }

    fn source_of(&mut self, operand: Operand, field: Field) -> u32 {
        match operand {
            Operand::Use(SHARED_BASE, _) => 235,
            Operand::Use(PRIVATE_BASE, _) => 237,
            Operand::Use(..) => self.number(operand) + 256 * u32::from(is_vgpr(operand)),
            Operand::Imm(value) if field == Field::K16 => value as u32 & 255,
            Operand::Imm(value) => inline_code(self.chip, value, field).unwrap_or_else(|| {
                self.literal = Some(if field == Field::F16 { value as u32 & 0xffff } else { value as u32 });
                LITERAL
            }),
            _ => {
                (self.literal, self.out.reference) = (Some(0), Some(operand));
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

    fn instruction(&mut self) {
        let (operands, row) = (&self.inst.operands[..], self.row);
        let code = u32::from(row.code(self.chip).expect("an instruction of this processor"));
        let (results, test) = (row.result_count(), condition_of(self.inst));
        let result =
            operands.first().filter(|first| first.as_def().is_some()).map_or(0, |&first| self.number(first));
        let short = |operand: Operand| operand.imm().unwrap_or(0) as u32 & 0xffff;
        let first = match row.format {
            Format::Sop1 => prefix::SOP1 | result << 16 | code << 8 | self.source(results),
            Format::Sop2 => prefix::SOP2 | code << 23 | result << 16 | self.source(2) << 8 | self.source(1),
            Format::Sopc if row.id == I::s_set_gpr_idx_on => {
                prefix::SOPC | code << 16 | short(operands[1]) << 8 | self.source(0)
            }
            Format::Sopc => {
                let field = if test >= condition::EQUAL_64 { Field::B64 } else { Field::B32 };
                let code =
                    test.checked_sub(condition::EQUAL_64).map_or(test, |step| self.layout.equal_64 + step);
                prefix::SOPC
                    | code << 16
                    | self.source_of(operands[1], field) << 8
                    | self.source_of(operands[0], field)
            }
            Format::Sopk => {
                let constant_first = usize::from(row.fields[0] == Field::K16);
                if row.id == I::s_setreg_imm32_b32 {
                    self.literal = operands[1].imm().map(|value| value as u32);
                }
                prefix::SOPK
                    | (code + test) << 23
                    | self.number(operands[constant_first]) << 16
                    | short(operands[1 - constant_first])
            }
            Format::Sopp => {
                self.out.reference = self.inst.target().map(Operand::Block);
                prefix::SOPP | code << 16 | if row.fields.is_empty() { 0 } else { short(operands[0]) }
            }
            Format::Smem => self.scalar_memory(code, result),
            Format::Vop if row.has(RowFlags::MATRIX) => return self.matrix(code, result),
            Format::Vop if row.has(RowFlags::PACKED) => self.packed(code, result),
            Format::Vop => {
                let gap = if row.id == I::v_cmp_f16 && test >= 8 { self.layout.half_compare_gap } else { 0 };
                self.vector(code + test + gap, result)
            }
            Format::Dual => self.dual(),
            Format::Cache => return self.cache(code),
            Format::Memory => return self.memory(code),
            Format::Ds => self.shared_memory(code, result),
            Format::Pseudo => unreachable!("`{}` outlived its expansion", row.name),
        };
        self.put(0, first);
    }

    fn scalar_memory(&mut self, code: u32, result: u32) -> u32 {
        let (base, offset) = match self.inst.operands[..] {
            [_, base, offset, ..] => (self.number(base) / 2, offset),
            _ => (0, Operand::Undef),
        };
        let (is_constant, bytes) =
            (u32::from(offset.imm().is_some()), offset.imm().map(|bytes| bytes as u32));
        let start = self.layout.scalar_prefix | code << self.layout.scalar_code;
        match self.chip.model.encoding {
            Encoding::Si => {
                start
                    | result << 15
                    | base << 9
                    | is_constant << 8
                    | bytes.map_or(self.number(offset), |bytes| bytes / 4)
            }
            Encoding::Gfx9 => {
                self.append(bytes.unwrap_or(self.number(offset)));
                start | is_constant << 17 | result << 6 | base
            }
            _ => {
                self.append(bytes.map_or(self.number(offset) << 25, |bytes| bytes | self.layout.null << 25));
                start | result << 6 | base
            }
        }
    }

    fn short_vector(&self, code: u32, result: u32, [one, two]: [u32; 2]) -> u32 {
        one | match code {
            0..256 => prefix::VOPC | code << 17 | (two & 255) << 9,
            256..320 => (code - 256) << 25 | result << 17 | (two & 255) << 9,
            _ => prefix::VOP1 | result << 17 | (code - self.layout.first_unary) << 9,
        }
    }

    fn vector(&mut self, code: u32, result: u32) -> u32 {
        let (row, first, modifiers) = (self.row, self.row.result_count(), self.inst.modifiers);
        let [one, two, three] = [0, 1, 2].map(|index| self.source(first + index));
        let signs = |index: u32| modifiers >> index & 1 | (modifiers >> (3 + index) & 1) << 1;
        if modifiers & modifier::DPP != 0 {
            let control = self.inst.operands.last().and_then(|last| last.imm()).unwrap_or(0) as u32;
            self.append(one & 255 | control << 8 | signs(0) << 20 | signs(1) << 22);
            return self.short_vector(code, result, [DPP_WORD, two]);
        }
        if modifiers & modifier::SDWA != 0 {
            let describe = |(index, (field, source)): (u32, (&Field, u32))| {
                let part = modifiers >> (modifier::SELECT_SHIFT + 3 * index) & 7;
                (part | signs(index) << (3 + u32::from(field.is_float())) | u32::from(source < 256) << 7)
                    << (16 + 8 * index)
            };
            let sources: u32 = (0..).zip(row.sources().iter().zip([one, two])).map(describe).sum();
            self.append(one & 255 | crate::instructions::part::WHOLE << 8 | sources);
            return self.short_vector(code, result, [SDWA_WORD, two]);
        }
        if row.is_short(self.chip, self.inst) {
            let two = if matches!(row.id, I::v_madmk_f32 | I::v_fmamk_f32) { three } else { two };
            return self.short_vector(code, result, [one, two]);
        }
        debug_assert!(
            self.literal.is_none() || self.chip.has(LONG_LITERALS),
            "`{}` has a literal in its long encoding",
            row.name
        );
        self.append(one | two << 9 | three << 18 | (modifiers & 7) << 29);
        let middle = if first == 2 {
            self.number(self.inst.operands[1])
        } else {
            modifiers >> 3 & 7 | field(modifiers, 15 * modifier::SELECT) << 3
        };
        let clamp = self.has(modifier::CLAMP) << self.layout.clamp;
        self.layout.long_prefix | code << self.layout.long_code | clamp | middle << 8 | result
    }

    /// The words that the packed encoding shares with matrices. `upper` is for its three bits of `op_sel_hi`.
    fn packed_words(&mut self, code: u32, result: u32, upper: u32) -> [u32; 2] {
        let ([one, two, three], modifiers) = ([1, 2, 3].map(|index| self.source(index)), self.inst.modifiers);
        let selects = modifiers >> 3 & 7 | field(modifiers, 15 * modifier::SELECT) << 3 | (upper >> 2) << 6;
        [
            self.layout.packed_prefix
                | (code - FIRST_PACKED) << 16
                | self.has(modifier::CLAMP) << 15
                | selects << 8
                | result,
            one | two << 9 | three << 18 | (upper & 3) << 27 | (modifiers & 7) << 29,
        ]
    }

    fn packed(&mut self, code: u32, result: u32) -> u32 {
        let upper = field(self.inst.modifiers, 7 * modifier::LOW_AGAIN)
            ^ if self.row.has(RowFlags::MIXED) { 0 } else { 7 };
        let [first, second] = self.packed_words(code, result, upper);
        self.append(second);
        first
    }

    fn matrix(&mut self, code: u32, result: u32) {
        let (operands, modifiers) = (&self.inst.operands, self.inst.modifiers);
        let in_agprs = |index: usize| u32::from(is_agpr(operands[index]));
        let upper = if self.chip.mask_words() == 1 { 7 } else { in_agprs(1) | in_agprs(2) << 1 };
        let [mut first, second] = self.packed_words(code, result, upper);
        self.out.words = 0;
        if modifiers & modifier::SCALED != 0 {
            let [a, b] = modifier::SCALE_BYTES.map(|mask| field(modifiers, mask));
            let [one, two] = [4, 5].map(|index| self.source_of(operands[index], Field::B32));
            self.append(self.layout.packed_prefix | LOAD_SCALES << 16 | (a & 1 | (b & 1) << 1) << 11);
            self.append(one | two << 9 | (a >> 1 | b & 2) << 27);
            first |= 1 << 11;
        }
        self.append(first | in_agprs(0) << 15);
        self.append(second);
    }

    fn dual(&mut self) -> u32 {
        let [x, y] = dual::halves(self.inst);
        let [first, second] = [&x, &y].map(|half| {
            let fields = half.row.sources().iter().filter(|field| !field.is_mask());
            let mut codes = [0; 3];
            for ((code, &field), &source) in codes.iter_mut().zip(fields).zip(half.sources) {
                *code = self.source_of(source, field);
            }
            codes[0] | (codes[1 + usize::from(half.row.id == I::v_fmamk_f32)] & 255) << 9
        });
        self.append(second | (self.number(y.result) / 2) << 17 | self.number(x.result) << 24);
        prefix::VOPD | x.code << 22 | y.code << 17 | first
    }

    fn shared_memory(&mut self, code: u32, result: u32) -> u32 {
        let operands = &self.inst.operands;
        let has_result = operands[0].as_def().is_some();
        let [address, data, more, offset] =
            std::array::from_fn(|index| operands[usize::from(has_result) + index]);
        let returns =
            has_result && self.row.flags.contains(RowFlags::ATOMIC) && !self.row.has(RowFlags::PLAIN);
        self.append(self.number(address) | self.number(data) << 8 | self.number(more) << 16 | result << 24);
        self.put(AGPR_DATA[1], u32::from(is_agpr(data) || is_agpr(operands[0])));
        prefix::DS
            | (code + 32 * u32::from(returns)) << self.layout.lds_code
            | offset.imm().unwrap_or(0) as u32 & 0xffff
    }

    fn start_access(&mut self, layout: &layout::MemoryLayout, code: u32) {
        (self.out.bits, self.out.words) = (layout.prefix, layout.words);
        self.put(layout.code, code);
        for (bit, start) in layout.policy.into_iter().enumerate() {
            self.put(start, self.has(1 << bit));
        }
    }

    fn cache(&mut self, code: u32) {
        if !self.chip.has(SCOPE_FIELD) {
            return self.start_access(&self.layout.buffer, code);
        }
        let layout = &self.layout.flat;
        self.start_access(layout, code);
        self.put(layout.extra, 2);
        self.put(layout.base, self.layout.null);
    }

    fn memory(&mut self, code: u32) {
        let (operands, segment) = (&self.inst.operands, self.inst.modifiers & modifier::SEGMENT);
        let result = Some(operands[0]).filter(|first| first.as_def().is_some());
        let [data, address, base, scalar_offset, offset] =
            std::array::from_fn(|index| operands[usize::from(result.is_some()) + index]);
        let data = if is_vgpr(data) { data } else { Operand::Undef };
        let (layout, model) =
            (if segment == 0 { &self.layout.buffer } else { &self.layout.flat }, self.chip.model);
        self.start_access(layout, code);
        let offset_bits = if segment == 0 { model.buffer_offset_bits } else { model.global_offset_bits };
        self.put(layout.offset, offset.imm().unwrap_or(0) as u32 & ((1 << offset_bits) - 1));
        self.put(layout.address, self.number(address));
        self.put(layout.data, self.number(data));
        self.put(layout.result, result.map_or(0, |result| self.number(result)));
        self.put(AGPR_DATA[0], u32::from(is_agpr(data) || result.is_some_and(is_agpr)));
        self.put(
            layout.to_lds,
            self.has(modifier::TO_LDS) & u32::from(segment == 0 || !self.chip.has(LDS_LOAD_OPCODES)),
        );
        let address_words = address.reg().map_or(0, |reg| u32::from(reg.width()));
        if segment == 0 {
            let (wide, has_index) = (self.has(modifier::ADDR64), self.has(modifier::HAS_INDEX));
            let scalar_offset = if self.chip.has(SCOPE_FIELD) && scalar_offset.reg().is_none() {
                self.layout.null
            } else {
                self.source_of(scalar_offset, Field::B32)
            };
            self.put(15, wide);
            self.put(layout.has_index, has_index);
            self.put(layout.has_offset, u32::from(address_words > has_index) & !wide);
            self.put(layout.base, self.number(base));
            return self.put(layout.extra, scalar_offset);
        }
        let is_scratch = segment == modifier::SCRATCH;
        let scalar = if is_scratch { scalar_offset } else { base };
        let absent =
            if segment == modifier::FLAT && model.encoding == Encoding::Gfx9 { 0 } else { self.layout.null };
        self.put(layout.base, scalar.reg().map_or(absent, |_| self.number(scalar)));
        self.put(layout.extra, u32::from(is_scratch) + 2 * self.has(modifier::GLOBAL));
        self.put(
            layout.has_offset,
            address_words & u32::from(is_scratch && self.chip.has(ARCHITECTED_SCRATCH)),
        );
    }
}
