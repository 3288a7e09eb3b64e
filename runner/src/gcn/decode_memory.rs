//! Decodes the memory encodings: SMEM, DS, MUBUF and FLAT.

use super::Chip;
use super::decode::Decoder;
use super::instruction::{A0, Access, Addressing, Operation, Source, Steering, Tuple, V0, Value};
use super::table::{Atomic, Control, Encoding, Meaning, Transfer, Type};
use crate::bits::sign_extend;
use crate::error::Result;

const NO_SCALAR_ADDRESS: u32 = 0x7f;

/// The bits at which the fields of a buffer or flat instruction start.
struct Fields {
    opcode: u32,
    /// With its width.
    offset: (u32, u32),
    address: u32,
    data: u32,
    result: u32,
    /// A flat instruction's scalar address, or a buffer instruction's scalar offset.
    scalar: u32,
    /// Whether an atomic gives the old value.
    returns: u32,
}

impl Decoder<'_> {
    /// The first register of data, which on CDNA a bit may put among the AGPRs.
    fn data_at(&self, start: u32, agpr_bit: u32) -> u16 {
        self.vector_at(start) + if self.chip.is_cdna() && self.bit(agpr_bit) { A0 - V0 } else { 0 }
    }

    fn signed(&self, start: u32, bits: u32) -> i64 {
        sign_extend(self.field(start, bits).into(), bits)
    }

    pub fn scalar_memory(&mut self) -> Result<Operation> {
        self.literal_word = None;
        let (opcode, sdata, sbase) = match self.chip {
            Chip::Si => (self.field(22, 5), self.field(15, 7), self.field(9, 6)),
            Chip::Gfx1201 => (self.field(13, 6), self.field(6, 7), self.field(0, 6)),
            _ => (self.field(18, 8), self.field(6, 7), self.field(0, 6)),
        };
        let transfer = match self.entry(Encoding::Smem, opcode)?.row.meaning {
            Meaning::Transfer(transfer) => transfer,
            Meaning::Control(control @ Control::Time) => {
                let result = Some(self.scalar_tuple(sdata, 2)?);
                return Ok(Operation::Steering(Steering {
                    control,
                    result,
                    sources: [None; 3],
                    immediate: 0,
                }));
            }
            _ => return self.steering(Control::Nothing),
        };
        let (offset, register) = match self.chip {
            Chip::Si if self.bit(8) => (4 * i64::from(self.field(0, 8)), None),
            Chip::Si => (0, Some(self.field(0, 8))),
            Chip::Gfx1100 => (self.signed(32, 21), Some(self.field(57, 7))),
            Chip::Gfx1201 => (self.signed(32, 24), Some(self.field(57, 7))),
            _ if self.bit(17) => (self.signed(32, 21), self.bit(14).then(|| self.field(57, 7))),
            _ => (0, Some(self.field(if self.bit(14) { 57 } else { 32 }, 7))),
        };
        let base =
            self.scalar_tuple(2 * sbase, if matches!(transfer, Transfer::LoadBuffer(_)) { 4 } else { 2 })?;
        let register = register.map_or(Ok(Value::Constant(0)), |code| self.value(code, Type::U32))?;
        let result = Some(self.scalar_tuple(sdata, Access::size(transfer).div_ceil(4) as u16)?);
        let (addressing, offset) = (Addressing::Scalar { base, offset: register }, offset as u64);
        Ok(Operation::Access(Access { transfer, addressing, offset, data: [None; 2], result, to_lds: false }))
    }

    pub fn lds(&mut self) -> Result<Operation> {
        let start = if self.is_si() || self.chip.is_rdna() { 18 } else { 17 };
        let (opcode, gds) = (self.field(start, 8), self.bit(start - 1));
        let (address, [first, second, result]) =
            (self.vector_at(32), [40, 48, 56].map(|start| self.data_at(start, 25)));
        let mut transfer = match self.entry(Encoding::Ds, opcode)?.row.meaning {
            Meaning::Transfer(transfer) if !gds => transfer,
            Meaning::Control(control) if !gds => {
                let source = |register| Source::plain(Value::Register(register), Type::U32);
                let sources =
                    [Some(source(address)), (control != Control::Swizzle).then(|| source(first)), None];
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
        if let Transfer::Update(atomic @ Atomic::CompareStore, _)
        | Transfer::UpdateReturning(atomic @ Atomic::CompareStore, _) = &mut transfer
            && self.chip.is_rdna()
        {
            *atomic = Atomic::CompareSwap;
        }
        let (offset, second_offset) = match transfer {
            Transfer::LoadTwo(size, stride) | Transfer::StoreTwo(size, stride) => {
                let unit = u32::from(size) * u32::from(stride);
                (self.field(0, 8) * unit, self.field(8, 8) * unit)
            }
            _ => (self.field(0, 16), 0),
        };
        let addressing = Addressing::Lds { address, second_offset: second_offset.into() };
        Ok(Operation::Access(vector_access(
            transfer,
            addressing,
            offset.into(),
            [first, second, result],
            false,
        )))
    }

    fn access(
        &self,
        transfer: Transfer,
        addressing: Addressing,
        offset: i64,
        fields: &Fields,
        to_lds: bool,
    ) -> Result<Operation> {
        let data = self.data_at(fields.data, 55);
        let registers = [data, data + Access::size(transfer) as u16 / 4, self.data_at(fields.result, 55)];
        let access = vector_access(transfer, addressing, offset as u64, registers, self.bit(fields.returns));
        match transfer {
            _ if !to_lds => Ok(Operation::Access(access)),
            Transfer::Load(4) if self.chip.is_cdna() => {
                Ok(Operation::Access(Access { result: None, to_lds, ..access }))
            }
            _ => Err(self.unknown()),
        }
    }

    pub fn buffer(&mut self) -> Result<Operation> {
        let mut fields = Fields {
            opcode: 18,
            offset: (0, 12),
            address: 32,
            data: 40,
            result: 40,
            scalar: 56,
            returns: 14,
        };
        let (mut descriptor, mut scalar_bits) = (4 * self.field(48, 5), 8);
        let (has_offset, has_index, reports_faults) = match self.chip {
            Chip::Gfx1201 => {
                fields = Fields {
                    opcode: 14,
                    offset: (72, 24),
                    address: 64,
                    data: 32,
                    result: 32,
                    scalar: 0,
                    returns: 52,
                };
                (self.bytes, descriptor, scalar_bits) = (12, self.field(41, 9), 7);
                (self.bit(62), self.bit(63), self.bit(22))
            }
            Chip::Gfx1100 => (self.bit(54), self.bit(55), self.bit(53)),
            chip => (self.bit(12), self.bit(13), self.bit(55) && !chip.is_cdna()),
        };
        let Meaning::Transfer(transfer) =
            self.entry(Encoding::Mubuf, self.field(fields.opcode, 7))?.row.meaning
        else {
            return self.steering(Control::Nothing);
        };
        let is_64 = self.bit(15) && !self.chip.is_architected();
        if reports_faults || is_64 && (has_offset || has_index || !self.is_si()) {
            return Err(self.unknown());
        }
        let vaddr = self.vector_at(fields.address);
        let addressing = Addressing::Buffer {
            descriptor: self.scalar_tuple(descriptor, 4)?.first,
            scalar_offset: self.value(self.field(fields.scalar, scalar_bits), Type::U32)?,
            index: has_index.then_some(vaddr),
            offset: has_offset.then_some(vaddr + u16::from(has_index)),
            address: is_64.then_some(vaddr),
        };
        let offset = self.field(fields.offset.0, fields.offset.1).into();
        self.access(transfer, addressing, offset, &fields, self.bit(16) && !self.chip.is_rdna())
    }

    pub fn flat(&mut self) -> Result<Operation> {
        let mut fields = Fields {
            opcode: 18,
            offset: (0, 13),
            address: 32,
            data: 40,
            result: 56,
            scalar: 48,
            returns: 16,
        };
        let (segment, has_vector) = match self.chip {
            Chip::Gfx1201 => {
                fields = Fields {
                    opcode: 14,
                    offset: (72, 24),
                    address: 64,
                    data: 55,
                    result: 32,
                    scalar: 0,
                    returns: 52,
                };
                self.bytes = 12;
                (self.field(24, 2), self.bit(49))
            }
            Chip::Gfx1100 => {
                fields.returns = 14;
                (self.field(16, 2), self.bit(55))
            }
            Chip::Gfx942 => (self.field(14, 2), self.bit(13)),
            _ if self.bit(13) => return Err(self.unknown()),
            _ => (self.field(14, 2), self.field(48, 7) == NO_SCALAR_ADDRESS),
        };
        let opcode = self.field(fields.opcode, 7);
        let is_own = self.table.get(Encoding::Flat, opcode).is_some();
        let transfer =
            match self.entry(if is_own { Encoding::Flat } else { Encoding::Mubuf }, opcode)?.row.meaning {
                Meaning::Transfer(transfer) => transfer,
                _ if is_own => return self.steering(Control::Nothing),
                _ => return Err(self.unknown()),
            };
        let (address, saddr) = (self.vector_at(fields.address), self.field(fields.scalar, 7));
        let has_scalar = saddr != NO_SCALAR_ADDRESS && !self.is_null(saddr);
        let scalar = |count| has_scalar.then(|| Ok(self.scalar_tuple(saddr, count)?.first)).transpose();
        let signed = self.signed(fields.offset.0, fields.offset.1);
        let (addressing, offset) = match segment {
            0 if self.chip == Chip::Gfx1201 => (Addressing::Flat { address }, signed),
            0 => (Addressing::Flat { address }, self.field(0, 12).into()),
            1 => (Addressing::Scratch { vector: has_vector.then_some(address), scalar: scalar(1)? }, signed),
            2 => (Addressing::Global { address, base: scalar(2)? }, signed),
            _ => return Err(self.unknown()),
        };
        self.access(transfer, addressing, offset, &fields, is_own)
    }
}

fn vector_access(
    transfer: Transfer,
    addressing: Addressing,
    offset: u64,
    [first, second, result]: [u16; 3],
    atomic_returns: bool,
) -> Access {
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
    Access { transfer, addressing, offset, data, result, to_lds: false }
}
