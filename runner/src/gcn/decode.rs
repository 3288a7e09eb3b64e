//! Tells the encodings apart, and decodes operands and control instructions.

use super::Chip;
use super::instruction::{
    EXEC, Instruction, M0, Operation, PRIVATE_APERTURE, SHARED_APERTURE, Source, Steering, TTMP0, Tuple,
    Unit, V0, VCC, Value,
};
use super::table::{Control, Encoding, Entry, Table, Type};
use crate::bits::ones;
use crate::error::{Error, Result, error, refuse};
use crate::float::{Format, Rounding};

pub const LITERAL: u32 = 255;
/// RDNA's codes for the register that reads as zero and drops what is written, and for `m0`.
pub const NULL: u32 = 124;
const RDNA_M0: u32 = 125;

pub struct Decoder<'a> {
    pub chip: Chip,
    pub table: &'a Table,
    /// The instruction's first word, and the next two above it.
    words: u128,
    pub bytes: u64,
    /// The word that is free to hold a literal.
    pub literal_word: Option<u32>,
    name: &'static str,
}

pub fn decode(chip: Chip, table: &Table, words: u128) -> Result<Instruction> {
    let mut decoder = Decoder { chip, table, words, bytes: 4, literal_word: Some(1), name: "" };
    let (unit, operation) = decoder.operation()?;
    Ok(Instruction::new(decoder.name, decoder.bytes, unit, operation))
}

impl Decoder<'_> {
    pub fn field(&self, start: u32, bits: u32) -> u32 {
        ((self.words >> start) as u64 & ones(bits)) as u32
    }

    pub fn bit(&self, place: u32) -> bool {
        self.field(place, 1) == 1
    }

    pub fn is_si(&self) -> bool {
        self.chip == Chip::Si
    }

    pub fn unknown(&self) -> Error {
        let words = (1..self.bytes as u32 / 4)
            .map(|word| format!(" {:08x}", self.field(32 * word, 32)))
            .collect::<String>();
        let form = if self.name.is_empty() { String::new() } else { format!(" (a form of {})", self.name) };
        error!("unknown instruction {:08x}{words}{form}", self.words as u32)
    }

    pub fn entry(&mut self, encoding: Encoding, opcode: u32) -> Result<Entry> {
        let entry = self.table.get(encoding, opcode).ok_or_else(|| self.unknown())?;
        self.name = entry.row.name;
        Ok(entry)
    }

    pub fn take_second_word(&mut self) {
        (self.bytes, self.literal_word) = (8, None);
    }

    fn rdna_operation(&mut self) -> Result<(Unit, Operation)> {
        let (is_gfx12, top) = (self.chip == Chip::Gfx1201, self.field(26, 6));
        if top >= 0b110000 {
            self.take_second_word();
        }
        if matches!(top, 0b110010 | 0b110011 | 0b110101) {
            self.literal_word = Some(2);
        }
        Ok(match top {
            0..0b100000 => (Unit::VectorAlu, self.short_vector()?),
            0b100000..=0b101111 => (Unit::ScalarAlu, self.scalar()?),
            0b110010 => (Unit::VectorAlu, self.dual_vector()?),
            0b110011 | 0b110101 => (Unit::VectorAlu, self.long_vector()?),
            0b110110 => (Unit::Lds, self.lds()?),
            0b111101 => (Unit::ScalarMemory, self.scalar_memory()?),
            0b110111 if !is_gfx12 => (Unit::VectorMemory, self.flat()?),
            0b111011 if is_gfx12 => (Unit::VectorMemory, self.flat()?),
            0b111000 if !is_gfx12 => (Unit::VectorMemory, self.buffer()?),
            0b110001 if is_gfx12 => (Unit::VectorMemory, self.buffer()?),
            _ => return Err(self.unknown()),
        })
    }

    fn operation(&mut self) -> Result<(Unit, Operation)> {
        if self.chip.is_rdna() {
            return self.rdna_operation();
        }
        let (si, top) = (self.is_si(), self.field(26, 6));
        if top >= 0b110000 && !(si && top >> 1 == 0b11000) {
            self.take_second_word();
        }
        Ok(match top {
            0..0b100000 => (Unit::VectorAlu, self.short_vector()?),
            0b100000..0b110000 => (Unit::ScalarAlu, self.scalar()?),
            0b110000 | 0b110001 if si || top == 0b110000 => (Unit::ScalarMemory, self.scalar_memory()?),
            0b110100 => (Unit::VectorAlu, self.long_vector()?),
            0b110110 => (Unit::Lds, self.lds()?),
            0b110111 if !si => (Unit::VectorMemory, self.flat()?),
            0b111000 => (Unit::VectorMemory, self.buffer()?),
            _ => return Err(self.unknown()),
        })
    }

    /// Checks that scalar registers exist in the ISA and are aligned.
    pub fn scalar_tuple(&self, number: u32, count: u16) -> Result<Tuple> {
        let is_rdna = self.chip.is_rdna();
        let first = if is_rdna && number == RDNA_M0 { M0 } else { number as u16 };
        let exists = |register| match register {
            104 | 105 => is_rdna,
            TTMP0..M0 => self.chip == Chip::Gfx1201,
            M0 => !self.is_null(number),
            _ => matches!(register, 0..104 | VCC | 107 | EXEC | 127),
        };
        if !first.is_multiple_of(count.next_power_of_two().min(4)) || !(first..first + count).all(exists) {
            refuse!(
                "{} names scalar registers that are misaligned or do not exist ({count} from {first})",
                self.name
            );
        }
        Ok(Tuple::new(first, count))
    }

    pub fn is_null(&self, number: u32) -> bool {
        self.chip.is_rdna() && number == NULL
    }

    /// `None` for `null`.
    pub fn scalar_result(&self, number: u32, count: u16) -> Result<Option<Tuple>> {
        (!self.is_null(number)).then(|| self.scalar_tuple(number, count)).transpose()
    }

    pub fn vector_at(&self, start: u32) -> u16 {
        V0 + self.field(start, 8) as u16
    }

    pub fn value(&mut self, code: u32, ty: Type) -> Result<Value> {
        const REALS: [f64; 9] =
            [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];
        let gfx9 = !self.is_si();
        Ok(match code {
            _ if self.is_null(code) => Value::Constant(0),
            0..128 => Value::Register(self.scalar_tuple(code, ty.registers())?.first),
            128..=192 => Value::Constant(u64::from(code - 128)),
            193..=208 => Value::Constant(u64::from(code - 192).wrapping_neg()),
            235 | 237 if gfx9 => {
                Value::Constant(if code == 235 { SHARED_APERTURE } else { PRIVATE_APERTURE })
            }
            236 | 238 if gfx9 => {
                Value::Constant(if code == 236 { SHARED_APERTURE } else { PRIVATE_APERTURE } | ones(32))
            }
            240..=248 if gfx9 || code < 248 => {
                let format =
                    ty.format().unwrap_or(if ty.bits() == 64 { Format::Double } else { Format::Single });
                Value::Constant(format.encode(REALS[code as usize - 240], Rounding::Nearest))
            }
            251 => Value::IsZero(VCC),
            252 => Value::IsZero(EXEC),
            253 => Value::Scc,
            LITERAL if let Some(word) = self.literal_word => {
                let bits = self.field(32 * word, 32);
                self.bytes = 4 * u64::from(word + 1);
                Value::Literal(match ty {
                    Type::F64 => u64::from(bits) << 32,
                    Type::I64 => bits as i32 as u64,
                    _ => bits.into(),
                })
            }
            256.. => Value::Register(code as u16),
            _ => return Err(self.unknown()),
        })
    }

    pub fn source(&mut self, code: u32, ty: Type) -> Result<Source> {
        Ok(Source::plain(self.value(code, ty)?, ty))
    }

    /// The scalar encodings' control instructions.
    pub fn steering(&mut self, control: Control) -> Result<Operation> {
        use Control::*;
        let (sdst, ssrc) = (self.field(16, 7), self.field(0, 8));
        let result = match control {
            GetPc | SwapPc | Call => Some(self.scalar_tuple(sdst, 2)?),
            GetReg => Some(self.scalar_tuple(sdst, 1)?),
            IndexOn | IndexValue | IndexMode => Some(Tuple::new(M0, 1)),
            _ => None,
        };
        let mask = if self.chip.is_rdna() { Type::U32 } else { Type::U64 };
        let source = match control {
            SetPc | SwapPc => Some((ssrc, Type::U64)),
            IndexOn | IndexValue | BarrierSignal => Some((ssrc, Type::U32)),
            SetReg => Some((sdst, Type::U32)),
            SetRegLiteral => Some((LITERAL, Type::U32)),
            BranchOnVcc(_) => Some((VCC.into(), mask)),
            BranchOnExec(_) => Some((EXEC.into(), mask)),
            _ => None,
        };
        let sources = [source.map(|(code, ty)| self.source(code, ty)).transpose()?, None, None];
        Ok(Operation::Steering(Steering { control, result, sources, immediate: self.field(0, 16) }))
    }
}
