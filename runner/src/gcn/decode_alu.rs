//! Decodes the ALU encodings: SOP*, VOP1, VOP2 and VOPC with SDWA and DPP, VOP3 and VOP3P.

use super::decode::{Decoder, LITERAL};
use super::instruction::{Alu, EXEC, LaneShuffle, Operation, Part, Source, Steering, Tuple, V0, VCC, Value};
use super::table::{Control, Encoding, Flags, Meaning, Type};
use crate::error::{Result, refuse};

const SDWA: u32 = 249;
const DPP: u32 = 250;
/// Where the short encodings' opcodes lie among VOP3's.
const FIRST_VOP2: u32 = 256;
const FIRST_VOP3P: u32 = 896;

/// What the fields of a vector instruction name, whatever its encoding.
struct VectorFields {
    opcode: u32,
    sources: [u32; 3],
    result: u32,
    mask_out: u32,
}

impl Decoder<'_> {
    pub fn scalar(&mut self) -> Result<Operation> {
        let (encoding, opcode) = match self.field(23, 7) {
            0x7f => (Encoding::Sopp, self.field(16, 7)),
            0x7e => (Encoding::Sopc, self.field(16, 7)),
            0x7d => (Encoding::Sop1, self.field(8, 8)),
            0x60.. => (Encoding::Sopk, self.field(23, 5)),
            opcode => (Encoding::Sop2, opcode),
        };
        let entry = self.entry(encoding, opcode)?;
        let (result, types) = match entry.row.meaning {
            Meaning::Alu { result, sources } => (result, sources),
            Meaning::Control(control) => return self.steering(control),
            Meaning::Transfer(_) => return Err(self.unknown()),
        };
        let sdst = self.field(16, 7);
        let mut alu = Alu::new(entry, false, result);
        for (place, &ty) in types.iter().enumerate() {
            // An SOPK comparison has its register first; the others have their constant first.
            let source = if encoding == Encoding::Sopk && place == usize::from(result == Type::Flag) {
                let narrow = if ty.is_signed() { Type::I16 } else { Type::U16 };
                Source::plain(Value::Constant(narrow.extend(self.field(0, 16).into())), ty)
            } else if encoding == Encoding::Sopk || place == 1 && alu.has(Flags::TIED) {
                self.source(sdst, ty)?
            } else {
                self.source(self.field(8 * place as u32, 8), ty)?
            };
            alu.sources.push(source);
        }
        if alu.has(Flags::SAVE_EXEC | Flags::WRITE_EXEC) {
            alu.sources.push(Source::plain(Value::Register(EXEC), Type::U64));
        }
        if result != Type::Flag {
            alu.result = Some(self.scalar_tuple(sdst, result.registers())?.first);
        }
        Ok(Operation::Alu(alu))
    }

    /// Builds an instruction with no modifiers yet.
    fn vector(&mut self, fields: VectorFields) -> Result<Operation> {
        let entry = self.entry(Encoding::Vop, fields.opcode)?;
        let (result, types) = match entry.row.meaning {
            Meaning::Alu { result, sources } => (result, sources),
            Meaning::Control(control) => return self.across_lanes(control, &fields),
            Meaning::Transfer(_) => return Err(self.unknown()),
        };
        let mut alu = Alu::new(entry, true, result);
        let [a, b, c] = fields.sources;
        let codes = match () {
            _ if alu.has(Flags::TIED) => [a, b, u32::from(V0) + fields.result],
            _ if alu.has(Flags::LITERAL_FACTOR) => [a, LITERAL, b],
            _ if alu.has(Flags::LITERAL_ADDEND) => [a, b, LITERAL],
            _ => [a, b, c],
        };
        for (place, (&code, &ty)) in codes.iter().zip(types).enumerate() {
            let is_half = alu.has(Flags::MIXED) && self.high_selects()[place];
            alu.sources.push(self.source(code, if is_half { Type::F16 } else { ty })?);
        }
        if alu.has(Flags::CARRY_IN | Flags::READS_VCC) {
            let code = if alu.has(Flags::READS_VCC) { VCC.into() } else { c };
            if code >= V0.into() {
                return Err(self.unknown());
            }
            alu.mask_in = Some(self.value(code, Type::U64)?);
        }
        if result == Type::Flag || alu.has(Flags::CARRY_OUT) {
            alu.mask_out = Some(self.scalar_tuple(fields.mask_out, 2)?.first);
        }
        alu.result = (result != Type::Flag).then_some(V0 + fields.result as u16);

        let on_bus = |(value, _): &(Value, u16)| matches!(value, Value::Register(..V0) | Value::Literal(_));
        let scalars: Vec<_> = alu.inputs().filter(on_bus).collect();
        if scalars.iter().any(|other| other.0 != scalars[0].0) {
            refuse!("{} reads more than one scalar register or literal", entry.row.name);
        }
        Ok(Operation::Alu(alu))
    }

    fn across_lanes(&mut self, control: Control, fields: &VectorFields) -> Result<Operation> {
        let [data, lane, _] = fields.sources;
        let result = match control {
            Control::ReadLane | Control::ReadFirstLane => Some(self.scalar_tuple(fields.result, 1)?),
            Control::Nothing => None,
            _ => Some(Tuple::new(V0 + fields.result as u16, 1)),
        };
        let selects_lane = matches!(control, Control::ReadLane | Control::WriteLane);
        // In SI's VOP2 form, the field for a vector register names a scalar operand.
        let lane = selects_lane.then(|| self.source(lane & 255, Type::U32)).transpose()?;
        let data = result.map(|_| self.source(data, Type::U32)).transpose()?;
        let data_is_vector = data.is_some_and(|data| matches!(data.value, Value::Register(V0..)));
        if data_is_vector == matches!(control, Control::WriteLane | Control::Nothing)
            && control != Control::ReadFirstLane
        {
            return Err(self.unknown());
        }
        Ok(Operation::Steering(Steering { control, result, sources: [data, lane], immediate: 0 }))
    }

    pub fn short_vector(&mut self) -> Result<Operation> {
        let first_vop1 = if self.is_si() { 384 } else { 320 };
        let (opcode, is_compare) = match self.field(25, 6) {
            0x3e => (self.field(17, 8), true),
            0x3f if self.field(9, 8) >= 128 => return Err(self.unknown()),
            0x3f => (first_vop1 + self.field(9, 8), false),
            opcode => (FIRST_VOP2 + opcode, false),
        };
        let (first, second) = (self.field(0, 9), self.vector_at(9).into());
        let mut fields = VectorFields {
            opcode,
            sources: [first, second, VCC.into()],
            result: self.field(17, 8),
            mask_out: VCC.into(),
        };
        if self.is_si() || !matches!(first, SDWA | DPP) {
            return self.vector(fields);
        }
        self.take_second_word();
        let is_sdwa = first == SDWA;
        fields.sources[0] =
            if is_sdwa && self.bit(55) { self.field(32, 8) } else { self.vector_at(32).into() };
        if is_sdwa && self.bit(63) {
            fields.sources[1] = self.field(9, 8);
        }
        if is_sdwa && is_compare && self.bit(47) {
            fields.mask_out = self.field(40, 7);
        }
        let Operation::Alu(mut alu) = self.vector(fields)? else { return Err(self.unknown()) };
        if is_sdwa {
            self.sub_dword(&mut alu)?
        } else {
            self.data_parallel(&mut alu)?
        }
        Ok(Operation::Alu(alu))
    }

    fn part(&self, start: u32, sign_extends: bool) -> Result<Part> {
        Ok(match self.field(start, 3) {
            byte @ 0..4 => Part { shift: 8 * byte, bits: 8, sign_extends },
            half @ (4 | 5) => Part { sign_extends, ..Part::half(half == 5) },
            6 => Part::WHOLE,
            _ => return Err(self.unknown()),
        })
    }

    fn sub_dword(&self, alu: &mut Alu) -> Result<()> {
        for (source, start) in alu.sources.iter_mut().zip([48, 56]) {
            source.part = self.part(start, self.bit(start + 3))?;
            (source.negated, source.absolute) = (self.bit(start + 4), self.bit(start + 5));
        }
        if alu.result.is_some() {
            alu.part = self.part(40, self.field(43, 2) == 1)?;
            alu.keeps_rest = self.field(43, 2) == 2;
            (alu.clamps, alu.scale) = (self.bit(45), self.output_scale(46));
        }
        Ok(())
    }

    fn data_parallel(&self, alu: &mut Alu) -> Result<()> {
        for (source, start) in alu.sources.iter_mut().zip([52, 54]) {
            (source.negated, source.absolute) = (self.bit(start), self.bit(start + 1));
        }
        let control = self.field(40, 9);
        if !matches!(control, 0..0x130 | 0x130 | 0x134 | 0x138 | 0x13c | 0x140..=0x143) {
            return Err(self.unknown());
        }
        let (row_mask, bank_mask) = (self.field(60, 4), self.field(56, 4));
        alu.shuffle = Some(LaneShuffle { control, row_mask, bank_mask, zero_fills: self.bit(51) });
        Ok(())
    }

    fn output_scale(&self, start: u32) -> i32 {
        [0, 1, 2, -1][self.field(start, 2) as usize]
    }

    /// VOP3P's `op_sel_hi`.
    fn high_selects(&self) -> [bool; 3] {
        [59, 60, 14].map(|place| self.bit(place))
    }

    pub fn long_vector(&mut self) -> Result<Operation> {
        let opcode = if self.is_si() { self.field(17, 9) } else { self.field(16, 10) };
        let mask_out = if opcode < FIRST_VOP2 { self.field(0, 8) } else { self.field(8, 7) };
        let sources = [32, 41, 50].map(|start| self.field(start, 9));
        let mut alu =
            match self.vector(VectorFields { opcode, sources, result: self.field(0, 8), mask_out })? {
                Operation::Alu(alu) => alu,
                other => return Ok(other),
            };
        // The carry's destination lies where the others have `abs` and `op_sel`, and on SI `clamp`.
        let has_carry = alu.has(Flags::CARRY_OUT);
        let selects = alu.has(Flags::OP_SEL | Flags::PACKED | Flags::MIXED);
        alu.clamps = if self.is_si() { !has_carry && self.bit(11) } else { self.bit(15) };
        for (source, place) in alu.sources.iter_mut().zip(0..) {
            (source.absolute, source.negated) = (!has_carry && self.bit(8 + place), self.bit(61 + place));
            if selects && source.ty.bits() == 16 {
                source.part = Part::half(self.bit(11 + place));
            }
        }
        if alu.has(Flags::PACKED) {
            for (source, high) in alu.sources.iter_mut().zip(self.high_selects()) {
                // Here the `abs` bits negate the upper halves.
                let negated = std::mem::take(&mut source.absolute);
                alu.high_sources.push(Source { part: Part::half(high), negated, ..*source });
            }
        } else if selects && alu.ty.bits() == 16 {
            alu.part =
                Part::half(if alu.has(Flags::MIXED) { alu.has(Flags::HIGH_HALF) } else { self.bit(14) });
            alu.keeps_rest = true;
        } else if opcode >= FIRST_VOP3P && !selects {
            // The dot products are known only with their halves in place.
            if self.field(8, 6) != 0 || self.field(61, 3) != 0 || self.high_selects() != [true; 3] {
                return Err(self.unknown());
            }
        }
        if opcode < FIRST_VOP3P {
            alu.scale = self.output_scale(59);
        }
        Ok(Operation::Alu(alu))
    }
}
