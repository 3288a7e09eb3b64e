//! Tells the encodings apart, and decodes operands, memory instructions and control instructions.

use super::Chip;
use super::instruction::{
    Access, Addressing, EXEC, Instruction, M0, Operation, PRIVATE_APERTURE, SHARED_APERTURE, Source,
    Steering, Tuple, Unit, V0, VCC, Value,
};
use super::table::{Control, Encoding, Entry, Meaning, Table, Transfer, Type};
use crate::bits::{ones, sign_extend};
use crate::error::{Error, Result, error, refuse};
use crate::float::{Format, Rounding};

pub const LITERAL: u32 = 255;
const NO_SCALAR_ADDRESS: u32 = 0x7f;

pub struct Decoder<'a> {
    pub chip: Chip,
    table: &'a Table,
    /// The instruction's word, and the next one above it.
    words: u64,
    pub bytes: u64,
    /// Whether the second word is free to hold a literal.
    pub takes_literal: bool,
    name: &'static str,
}

pub fn decode(chip: Chip, table: &Table, words: u64) -> Result<Instruction> {
    let mut decoder = Decoder { chip, table, words, bytes: 4, takes_literal: true, name: "" };
    let (unit, operation) = decoder.operation()?;
    Ok(Instruction::new(decoder.name, decoder.bytes, unit, operation))
}

impl Decoder<'_> {
    pub fn field(&self, start: u32, bits: u32) -> u32 {
        (self.words >> start & ones(bits)) as u32
    }

    pub fn bit(&self, place: u32) -> bool {
        self.field(place, 1) == 1
    }

    pub fn is_si(&self) -> bool {
        self.chip == Chip::Si
    }

    pub fn unknown(&self) -> Error {
        let words = if self.bytes == 8 { format!(" {:08x}", self.words >> 32) } else { String::new() };
        let form = if self.name.is_empty() { String::new() } else { format!(" (a form of {})", self.name) };
        error!("unknown instruction {:08x}{words}{form}", self.words as u32)
    }

    pub fn entry(&mut self, encoding: Encoding, opcode: u32) -> Result<Entry> {
        let entry = self.table.get(encoding, opcode).ok_or_else(|| self.unknown())?;
        self.name = entry.row.name;
        Ok(entry)
    }

    pub fn take_second_word(&mut self) {
        (self.bytes, self.takes_literal) = (8, false);
    }

    fn operation(&mut self) -> Result<(Unit, Operation)> {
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
        let first = number as u16;
        let exists = |register| matches!(register, 0..104 | VCC | 107 | M0 | EXEC | 127);
        if !first.is_multiple_of(count.min(4)) || !(first..first + count).all(exists) {
            refuse!(
                "{} names scalar registers that are misaligned or do not exist ({count} from {first})",
                self.name
            );
        }
        Ok(Tuple::new(first, count))
    }

    pub fn vector_at(&self, start: u32) -> u16 {
        V0 + self.field(start, 8) as u16
    }

    pub fn value(&mut self, code: u32, ty: Type) -> Result<Value> {
        const REALS: [f64; 9] =
            [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];
        let gfx9 = !self.is_si();
        Ok(match code {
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
            LITERAL if self.takes_literal => {
                self.bytes = 8;
                Value::Literal(match ty {
                    Type::F64 => self.words & !ones(32),
                    Type::I64 => (self.words as i64 >> 32) as u64,
                    _ => self.words >> 32,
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
        let source = match control {
            SetPc | SwapPc => Some((ssrc, Type::U64)),
            IndexOn | IndexValue => Some((ssrc, Type::U32)),
            SetReg => Some((sdst, Type::U32)),
            SetRegLiteral => Some((LITERAL, Type::U32)),
            BranchOnVcc(_) => Some((VCC.into(), Type::U64)),
            BranchOnExec(_) => Some((EXEC.into(), Type::U64)),
            _ => None,
        };
        let sources = [source.map(|(code, ty)| self.source(code, ty)).transpose()?, None];
        Ok(Operation::Steering(Steering { control, result, sources, immediate: self.field(0, 16) }))
    }

    fn scalar_memory(&mut self) -> Result<Operation> {
        self.takes_literal = false;
        let (opcode, sdata, sbase) = match self.is_si() {
            true => (self.field(22, 5), self.field(15, 7), self.field(9, 6)),
            false => (self.field(18, 8), self.field(6, 7), self.field(0, 6)),
        };
        let transfer = match self.entry(Encoding::Smem, opcode)?.row.meaning {
            Meaning::Transfer(transfer) => transfer,
            Meaning::Control(control @ Control::Time) => {
                let result = Some(self.scalar_tuple(sdata, 2)?);
                return Ok(Operation::Steering(Steering {
                    control,
                    result,
                    sources: [None; 2],
                    immediate: 0,
                }));
            }
            _ => return self.steering(Control::Nothing),
        };
        let (offset, register) = match self.is_si() {
            true if self.bit(8) => (4 * i64::from(self.field(0, 8)), None),
            true => (0, Some(self.field(0, 8))),
            false if self.bit(17) => {
                (sign_extend(self.words >> 32, 21), self.bit(14).then(|| self.field(57, 7)))
            }
            false => (0, Some(self.field(if self.bit(14) { 57 } else { 32 }, 7))),
        };
        let base = self.scalar_tuple(2 * sbase, if matches!(transfer, Transfer::Load(_)) { 2 } else { 4 })?;
        let register = register.map_or(Ok(Value::Constant(0)), |code| self.value(code, Type::U32))?;
        let result = Some(self.scalar_tuple(sdata, Access::size(transfer) as u16 / 4)?);
        let addressing = Addressing::Scalar { base, offset: register };
        Ok(Operation::Access(Access { transfer, addressing, offset: offset as u64, data: [None; 2], result }))
    }

    fn lds(&mut self) -> Result<Operation> {
        let (opcode, gds) =
            if self.is_si() { (self.field(18, 8), self.bit(17)) } else { (self.field(17, 8), self.bit(16)) };
        let [address, first, second, result] = [32, 40, 48, 56].map(|start| self.vector_at(start));
        let transfer = match self.entry(Encoding::Ds, opcode)?.row.meaning {
            Meaning::Transfer(transfer) if !gds => transfer,
            Meaning::Control(control) if !gds => {
                let source = |register| Source::plain(Value::Register(register), Type::U32);
                let sources = [Some(source(address)), (control != Control::Swizzle).then(|| source(first))];
                let result = Some(Tuple::new(result, 1));
                return Ok(Operation::Steering(Steering {
                    control,
                    result,
                    sources,
                    immediate: self.field(0, 16),
                }));
            }
            _ => return Err(self.unknown()),
        };
        let (offset, second_offset) = match transfer {
            Transfer::LoadTwo(size, stride) | Transfer::StoreTwo(size, stride) => {
                let unit = u32::from(size) * u32::from(stride);
                (self.field(0, 8) * unit, self.field(8, 8) * unit)
            }
            _ => (self.field(0, 16), 0),
        };
        let addressing = Addressing::Lds { address, second_offset: second_offset.into() };
        Ok(vector_access(transfer, addressing, offset.into(), [first, second, result], false))
    }

    fn buffer(&mut self) -> Result<Operation> {
        let Meaning::Transfer(transfer) = self.entry(Encoding::Mubuf, self.field(18, 7))?.row.meaning else {
            return self.steering(Control::Nothing);
        };
        let (has_offset, has_index, is_64) = (self.bit(12), self.bit(13), self.bit(15));
        let (to_lds, reports_faults) = (self.bit(16), self.bit(55));
        if to_lds || reports_faults || is_64 && (has_offset || has_index || !self.is_si()) {
            return Err(self.unknown());
        }
        let (vaddr, data) = (self.vector_at(32), self.vector_at(40));
        let addressing = Addressing::Buffer {
            descriptor: self.scalar_tuple(4 * self.field(48, 5), 4)?.first,
            scalar_offset: self.value(self.field(56, 8), Type::U32)?,
            index: has_index.then_some(vaddr),
            offset: has_offset.then_some(vaddr + u16::from(has_index)),
            address: is_64.then_some(vaddr),
        };
        let registers = [data, data + Access::size(transfer) as u16 / 4, data];
        Ok(vector_access(transfer, addressing, self.field(0, 12).into(), registers, self.bit(14)))
    }

    fn flat(&mut self) -> Result<Operation> {
        let transfer = match self.entry(Encoding::Mubuf, self.field(18, 7))?.row.meaning {
            Meaning::Transfer(transfer) if !self.bit(13) => transfer,
            _ => return Err(self.unknown()),
        };
        let (address, data, saddr) = (self.vector_at(32), self.vector_at(40), self.field(48, 7));
        let scalar = |count| {
            (saddr != NO_SCALAR_ADDRESS).then(|| Ok(self.scalar_tuple(saddr, count)?.first)).transpose()
        };
        let signed = sign_extend(self.words, 13) as u64;
        let (addressing, offset) = match self.field(14, 2) {
            0 => (Addressing::Flat { address }, self.field(0, 12).into()),
            1 => (Addressing::Scratch { address: scalar(1)?.unwrap_or(address) }, signed),
            2 => (Addressing::Global { address, base: scalar(2)? }, signed),
            _ => return Err(self.unknown()),
        };
        let registers = [data, data + Access::size(transfer) as u16 / 4, self.vector_at(56)];
        Ok(vector_access(transfer, addressing, offset, registers, self.bit(16)))
    }
}

fn vector_access(
    transfer: Transfer,
    addressing: Addressing,
    offset: u64,
    [first, second, result]: [u16; 3],
    atomic_returns: bool,
) -> Operation {
    use Transfer::*;
    let words = Access::size(transfer).div_ceil(4) as u16;
    let (operands, results) = match transfer {
        Load(_) | LoadSigned(_) | LoadHalf(..) | LoadBuffer(_) => (0, 1),
        LoadTwo(..) => (0, 2),
        Store(_) | StoreHigh(_) => (1, 0),
        StoreTwo(..) => (2, 0),
        Update(atomic, _) => (1 + u16::from(atomic.has_two_operands()), atomic_returns.into()),
        UpdateReturning(atomic, _) => (1 + u16::from(atomic.has_two_operands()), 1),
    };
    let data = [
        (operands > 0).then_some(Tuple::new(first, words)),
        (operands > 1).then_some(Tuple::new(second, words)),
    ];
    let result = (results > 0).then_some(Tuple::new(result, words * results));
    Operation::Access(Access { transfer, addressing, offset, data, result })
}
