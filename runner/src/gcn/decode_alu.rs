//! Decodes the ALU encodings: SOP*, VOP1, VOP2 and VOPC with SDWA and DPP, VOP3, VOP3P and VOPD.

use super::decode::{Decoder, LITERAL};
use super::instruction::{
    A0, Alu, EXEC, LaneShuffle, Operation, Part, Source, Steering, Tuple, V0, VCC, Value,
};
use super::matrix::{Product, Shape};
use super::table::{Control, Encoding, Flags, Meaning, Type};
use crate::error::{Result, refuse};

const SDWA: u32 = 249;
const DPP: u32 = 250;
/// DPP within eight lanes, without and with idle ones as sources.
const DPP8: u32 = 233;
const DPP8_IDLE: u32 = 234;
/// Where the short encodings' opcodes lie among VOP3's.
const FIRST_VOP2: u32 = 256;
const FIRST_VOP3P: u32 = 896;

/// What each half of a `v_dual` pair does, by its opcode.
#[rustfmt::skip]
const DUAL: [&str; 19] = [
    "v_fmac_f32", "v_fmaak_f32", "v_fmamk_f32", "v_mul_f32", "v_add_f32", "v_sub_f32", "v_subrev_f32",
    "v_mul_legacy_f32", "v_mov_b32", "v_cndmask_b32", "v_max_f32", "v_min_f32", "v_dot2c_f32_f16", "", "", "",
    "v_add_u32", "v_lshlrev_b32", "v_and_b32",
];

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
            _ => return Err(self.unknown()),
        };
        let sdst = self.field(16, 7);
        let mut alu = Alu::new(entry, false, result, self.chip.mask_registers());
        for (place, &ty) in types.iter().enumerate() {
            // An SOPK comparison has its register first; the others have their constant first.
            let source = if encoding == Encoding::Sopk && place == usize::from(result == Type::Flag) {
                let narrow = if ty.is_signed() { Type::I16 } else { Type::U16 };
                Source::plain(Value::Constant(narrow.extend(self.field(0, 16).into())), ty)
            } else if encoding == Encoding::Sopk || place + 1 == types.len() && alu.has(Flags::TIED) {
                self.source(sdst, ty)?
            } else if place == 1 && alu.has(Flags::LITERAL_FACTOR)
                || place == 2 && alu.has(Flags::LITERAL_ADDEND)
            {
                self.source(LITERAL, ty)?
            } else {
                self.source(self.field(8 * place.min(1) as u32, 8), ty)?
            };
            alu.sources.push(source);
        }
        if alu.has(Flags::SAVE_EXEC | Flags::WRITE_EXEC) {
            alu.sources.push(Source::plain(Value::Register(EXEC), result));
        }
        if result != Type::Flag {
            alu.result = self.scalar_result(sdst, result.registers())?.map(|tuple| tuple.first);
        }
        Ok(Operation::Alu(alu))
    }

    /// Builds an instruction with no modifiers yet.
    fn vector(&mut self, fields: VectorFields) -> Result<Operation> {
        let entry = self.entry(Encoding::Vop, fields.opcode)?;
        let (result, types) = match entry.row.meaning {
            Meaning::Alu { result, sources } => (result, sources),
            Meaning::Control(control) => return self.across_lanes(control, &fields),
            Meaning::Matrix(shape) => return self.product(shape, &fields),
            _ => return Err(self.unknown()),
        };
        let mask_registers = self.chip.mask_registers();
        let mut alu = Alu::new(entry, !entry.flags.contains(Flags::SCALAR_RESULT), result, mask_registers);
        let [a, b, c] = fields.sources;
        let agprs = |flag: Flags| if entry.flags.contains(flag) { A0 - V0 } else { 0 };
        let a = a + u32::from(agprs(Flags::FROM_AGPR));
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
            alu.mask_in = Some(self.value(code, if mask_registers == 2 { Type::U64 } else { Type::U32 })?);
        }
        if (result == Type::Flag || alu.has(Flags::CARRY_OUT))
            && !(alu.has(Flags::CMPX) && self.chip.is_rdna())
        {
            alu.mask_out = self.scalar_result(fields.mask_out, mask_registers)?.map(|tuple| tuple.first);
        }
        alu.result = if alu.is_vector {
            (result != Type::Flag).then_some(V0 + agprs(Flags::TO_AGPR) + fields.result as u16)
        } else {
            Some(self.scalar_tuple(fields.result, 1)?.first)
        };
        let is_wide_shift = entry.row.name.contains("rev_") && result.bits() == 64;
        check_bus(entry.row.name, alu.inputs(), 1 + usize::from(self.chip.is_rdna() && !is_wide_shift))?;
        Ok(Operation::Alu(alu))
    }

    fn product(&mut self, shape: Shape, fields: &VectorFields) -> Result<Operation> {
        let is_cdna = self.chip.is_cdna();
        let agprs = |bit: u32| if is_cdna && self.bit(bit) { A0 - V0 } else { 0 };
        let [a, b, c] = fields.sources;
        // Broadcasts and negations are not known.
        if self.field(8, 6) != 0 || self.field(61, 3) != 0 || a.min(b) < V0.into() {
            return Err(self.unknown());
        }
        let (width, sums) = (shape.factor_registers(self.chip), shape.sum_registers(self.chip));
        let factors = [(a, 59), (b, 60)].map(|(code, bit)| Tuple::new(code as u16 + agprs(bit), width));
        let (result, bank) = (Tuple::new(V0 + fields.result as u16 + agprs(15), sums), agprs(15));
        let addend = match self.value(c, Type::F32)? {
            Value::Register(first @ V0..) => Value::Register(first + bank),
            constant @ Value::Constant(_) => constant,
            _ => return Err(self.unknown()),
        };
        Ok(Operation::Product(Product { shape, factors, addend, result }))
    }

    pub fn dual_vector(&mut self) -> Result<Operation> {
        let first_result = self.field(56, 8);
        let halves = [
            (self.field(22, 4), 0, first_result),
            (self.field(17, 5), 32, self.field(49, 7) << 1 | !first_result & 1),
        ];
        let [x, y] = halves.map(|(opcode, start, result)| {
            let opcode = DUAL.get(opcode as usize).and_then(|name| self.table.opcode_of(Encoding::Vop, name));
            let sources = [self.field(start, 9), self.vector_at(start + 9).into(), VCC.into()];
            match self.vector(VectorFields {
                opcode: opcode.ok_or_else(|| self.unknown())?,
                sources,
                result,
                mask_out: 0,
            })? {
                Operation::Alu(alu) => Ok(alu),
                _ => Err(self.unknown()),
            }
        });
        let (x, y) = (x?, y?);
        check_bus("v_dual", x.inputs().chain(y.inputs()), 2)?;
        // On gfx12 the second of two moves reads through another port, and two halves may read one register.
        let is_gfx12 = self.chip == super::Chip::Gfx1201;
        let both_move = is_gfx12 && x.sources.len() == 1 && y.sources.len() == 1;
        for (place, (one, other)) in x.sources.iter().zip(&y.sources).enumerate() {
            if let (Value::Register(one @ V0..), Value::Register(other @ V0..)) = (one.value, other.value)
                && (one ^ other) % if place == 2 { 2 } else { 4 } == 0
                && !both_move
                && !(is_gfx12 && one == other)
            {
                refuse!("both halves of a v_dual read source {place} from one bank");
            }
        }
        Ok(Operation::Dual(Box::new([x, y])))
    }

    fn across_lanes(&mut self, control: Control, fields: &VectorFields) -> Result<Operation> {
        let [data, lane, upper_lanes] = fields.sources;
        if let Control::PermuteRow(_) = control {
            let [data, low, high] = [data, lane, upper_lanes].map(|code| self.source(code, Type::U32));
            let (sources, result) =
                ([Some(data?), Some(low?), Some(high?)], Some(Tuple::new(V0 + fields.result as u16, 1)));
            return Ok(Operation::Steering(Steering {
                control,
                result,
                sources,
                immediate: self.field(11, 2),
            }));
        }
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
        Ok(Operation::Steering(Steering { control, result, sources: [data, lane, None], immediate: 0 }))
    }

    pub fn short_vector(&mut self) -> Result<Operation> {
        let first_vop1 = if self.is_si() || self.chip.is_rdna() { 384 } else { 320 };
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
        if self.chip.is_rdna() {
            let is_shuffled = self.take_shuffled_source(&mut fields);
            let mut operation = self.vector(fields)?;
            if let Operation::Alu(alu) = &mut operation {
                name_halves(alu);
                if is_shuffled {
                    self.data_parallel(alu, first, 32)?;
                }
            }
            return Ok(operation);
        }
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
            self.data_parallel(&mut alu, first, 32)?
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

    /// On RDNA: says whether the first source stands for a word of DPP, and if so reads the register from there.
    fn take_shuffled_source(&mut self, fields: &mut VectorFields) -> bool {
        let is_shuffled = matches!(fields.sources[0], DPP | DPP8 | DPP8_IDLE);
        if is_shuffled {
            fields.sources[0] = self.vector_at(8 * self.bytes as u32).into();
            (self.bytes, self.literal_word) = (self.bytes + 4, None);
        }
        is_shuffled
    }

    /// The word of DPP lies at bit `word`, and is of the kind that `code` says.
    fn data_parallel(&self, alu: &mut Alu, code: u32, word: u32) -> Result<()> {
        if code != DPP {
            let control = LaneShuffle::WITHIN_EIGHT | self.field(word + 8, 24);
            alu.shuffle = Some(LaneShuffle {
                control,
                row_mask: 15,
                bank_mask: 15,
                zero_fills: true,
                reads_idle: code == DPP8_IDLE,
            });
            return Ok(());
        }
        for (source, start) in alu.sources.iter_mut().zip([52, 54]).filter(|_| word == 32) {
            (source.negated, source.absolute) = (self.bit(start), self.bit(start + 1));
        }
        let (control, is_rdna) = (self.field(word + 8, 9), self.chip.is_rdna());
        let exists = match control {
            0..0x130 | 0x140 | 0x141 => true,
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => !is_rdna,
            0x150..0x160 => self.chip.is_architected(),
            0x160..0x170 => is_rdna,
            _ => false,
        };
        if !exists {
            return Err(self.unknown());
        }
        let (row_mask, bank_mask) = (self.field(word + 28, 4), self.field(word + 24, 4));
        let (zero_fills, reads_idle) = (self.bit(word + 19), is_rdna && self.bit(word + 18));
        alu.shuffle = Some(LaneShuffle { control, row_mask, bank_mask, zero_fills, reads_idle });
        Ok(())
    }

    fn output_scale(&self, start: u32) -> i32 {
        [0, 1, 2, -1][self.field(start, 2) as usize]
    }

    /// VOP3P's `op_sel_hi`.
    fn high_selects(&self) -> [bool; 3] {
        [59, 60, 14].map(|place| self.bit(place))
    }

    /// Gives each half of a paired instruction one register of each pair.
    fn pick_registers(&self, alu: &mut Alu) -> Result<()> {
        let pick = |source: &Source, is_high: bool| match source.value {
            Value::Register(first) if first % 2 == 1 => Err(self.unknown()),
            Value::Register(first) => Ok(Value::Register(first + u16::from(is_high))),
            Value::Constant(bits) if is_high => Ok(Value::Constant(bits >> 32)),
            other => Ok(other),
        };
        for ((source, high), place) in alu.sources.iter_mut().zip(self.high_selects()).zip(0..) {
            let negated = std::mem::take(&mut source.absolute);
            alu.high_sources.push(Source { value: pick(source, high)?, negated, ..*source });
            source.value = pick(source, self.bit(11 + place))?;
        }
        // A move takes its low word from the first source and its high word from the second, both by `op_sel`.
        if alu.ty == Type::U32 {
            alu.high_sources = alu.sources.split_off(1);
        }
        Ok(())
    }

    pub fn long_vector(&mut self) -> Result<Operation> {
        let opcode = match self.field(26, 6) {
            0b110011 => FIRST_VOP3P + self.field(16, 7),
            _ if self.is_si() => self.field(17, 9),
            _ => self.field(16, 10),
        };
        let mask_out = if opcode < FIRST_VOP2 { self.field(0, 8) } else { self.field(8, 7) };
        let sources = [32, 41, 50].map(|start| self.field(start, 9));
        let mut fields = VectorFields { opcode, sources, result: self.field(0, 8), mask_out };
        let is_shuffled = self.chip.is_rdna() && self.take_shuffled_source(&mut fields);
        let mut alu = match self.vector(fields)? {
            Operation::Alu(alu) => alu,
            other => return Ok(other),
        };
        if is_shuffled {
            self.data_parallel(&mut alu, sources[0], 64)?;
        }
        // The carry's destination lies where the others have `abs` and `op_sel`, and on SI `clamp`.
        let has_carry = alu.has(Flags::CARRY_OUT);
        let selects = alu.has(Flags::OP_SEL | Flags::PACKED | Flags::MIXED)
            || self.chip.is_rdna() && opcode < FIRST_VOP3P && !has_carry;
        alu.clamps = if self.is_si() { !has_carry && self.bit(11) } else { self.bit(15) };
        for (source, place) in alu.sources.iter_mut().zip(0..) {
            (source.absolute, source.negated) = (!has_carry && self.bit(8 + place), self.bit(61 + place));
            if selects && source.ty.bits() == 16 {
                source.part = Part::half(self.bit(11 + place));
            }
        }
        if alu.has(Flags::PAIRED) {
            self.pick_registers(&mut alu)?;
        } else if alu.has(Flags::PACKED) {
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
            if alu.has(Flags::CHOSEN_SIGNS) {
                alu.entry.condition = self.field(61, 2) as u8;
                alu.sources.iter_mut().for_each(|source| source.negated = false);
            }
            // The dot products are known only with their halves in place.
            if self.field(8, 6) != 0
                || alu.sources.iter().any(|source| source.negated)
                || self.high_selects() != [true; 3]
            {
                return Err(self.unknown());
            }
        }
        if opcode < FIRST_VOP3P {
            alu.scale = self.output_scale(59);
        }
        Ok(Operation::Alu(alu))
    }
}

fn check_bus(name: &str, inputs: impl Iterator<Item = (Value, u16)>, most: usize) -> Result<()> {
    let on_bus = |(value, _)| match value {
        Value::Register(register @ ..V0) => Some(Some(register)),
        Value::Literal(_) => Some(None),
        _ => None,
    };
    if inputs.filter_map(on_bus).collect::<std::collections::BTreeSet<_>>().len() > most {
        refuse!(
            "{name} reads more than {}",
            ["one scalar register or literal", "two scalar registers or literals"][most - 1]
        );
    }
    Ok(())
}

/// In RDNA's short encodings, the top bit of a 16-bit operand's register number names its upper half.
fn name_halves(alu: &mut Alu) {
    let split = |register: &mut u16| {
        let part = Part::half(*register & 128 != 0);
        *register &= !128;
        part
    };
    for source in alu.sources.iter_mut().filter(|source| source.ty.bits() == 16) {
        if let Value::Register(register @ V0..) = &mut source.value {
            source.part = split(register);
        }
    }
    if let Some(register) = alu.result.as_mut().filter(|_| alu.ty.bits() == 16) {
        (alu.part, alu.keeps_rest) = (split(register), true);
    }
}
