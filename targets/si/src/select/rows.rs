//! The operations that one row of the instruction table does.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, Opcode, Operand, Reg};
use xllc_ir::{Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::ZERO;
use crate::instructions::{Field, Format, I, RowFlags, inline_code, modifier};
use crate::processors::SDWA;
use crate::registers::{V32, class};
use crate::subtarget::space;

impl Gcn<'_> {
    /// All the parts of an operand, in one tuple.
    pub fn words(&mut self, value: Value, is_vector: bool) -> Reg {
        let parts = self.parts_of(value);
        let part = |&part: &Value| {
            let source = self.source(part);
            self.in_bank(source, self.width_of(part), is_vector).into()
        };

        let parts: SmallVec<[Operand; 8]> = parts.iter().map(part).collect();
        self.tuple(&parts, is_vector)
    }

    /// Defines a value, or each of its lanes, as the words of a tuple.
    pub fn define_lanes(&mut self, value: Value, tuple: Reg) {
        let ty = self.body.ty(value);
        let width = if ty.is_vector() { tuple.width() / ty.lanes() as u8 } else { tuple.width() };
        let lanes: SmallVec<[Reg; 16]> =
            (0..tuple.width()).step_by(width.into()).map(|unit| tuple.slice(unit.into(), width)).collect();
        self.define_parts(value, &lanes);
    }

    pub fn select_row(&mut self, id: I, value: Value) {
        let (row, mut operands) = (id.row(), self.body.operands(value).collect::<SmallVec<[Value; 4]>>());
        let has_modifiers = row.format == Format::Vop
            && operands.len() > row.sources().len() + usize::from(row.has(RowFlags::KEEPS_OLD))
            && !row.has(RowFlags::PLAIN);
        let modifiers =
            has_modifiers.then(|| operands.pop()).flatten().and_then(|last| self.constant(last)).unwrap_or(0)
                as u32;
        let result = match row.format {
            Format::Vop if row.has(RowFlags::MATRIX) => self.select_matrix(id, &operands, modifiers),
            Format::Vop if row.has(RowFlags::PACKED) => self.select_packed(id, &operands, modifiers),
            Format::Vop if row.has(RowFlags::KEEPS_OLD) => self.select_keeping(id, &operands, modifiers),
            Format::Vop if row.has(RowFlags::PLAIN) => return self.select_lane_swap(id, value),
            Format::Vop
                if id == I::v_cvt_f32_f16
                    && let Some(extended) = self.extend_upper_half(operands[0]) =>
            {
                extended
            }
            Format::Vop => {
                let terms: SmallVec<[(Value, bool); 4]> =
                    operands.iter().map(|&each| (self.parts_of(each)[0], false)).collect();
                let results = self.float_op(id, &terms, modifiers);
                if row.result_count() == 2 {
                    return self.define_parts(value, &results);
                }
                results[0]
            }
            Format::Ds => self.select_lds_row(id, &operands),
            _ => {
                let source =
                    |(&each, field): (&Value, &Field)| match (self.source(self.parts_of(each)[0]), field) {
                        (Operand::Imm(bits), Field::K16) => (bits & 0xffff).into(),
                        (source, _) if id == I::s_barrier_signal => source,
                        (source, _) => self.in_scalar(source, 1).into(),
                    };
                let sources: SmallVec<[Operand; 2]> =
                    operands.iter().zip(row.sources()).map(source).collect();
                if row.result_count() == 0 {
                    return self.emit_void(id, &sources);
                }
                self.emit(id, &sources)
            }
        };
        self.define_lanes(value, result);
    }

    /// Without SDWA, a mixed instruction spares the shift.
    fn extend_upper_half(&mut self, half: Value) -> Option<Reg> {
        let is_upper = self.shifted_right(self.parts_of(half)[0]).is_some_and(|each| each.1 == 16);
        let (source, select) = (is_upper && !self.chip.has(SDWA) && I::v_fma_mix_f32.is_on(self.chip))
            .then(|| self.half_source(half))?;
        let sources = [source, i64::from(1f32.to_bits()).into(), ZERO];
        Some(
            self.valu_with(I::v_fma_mix_f32, &sources, select | modifier::LOW_AGAIN | modifier::NEGATE << 2)
                [0],
        )
    }

    fn select_lds_row(&mut self, id: I, operands: &[Value]) -> Reg {
        if id.row().has(RowFlags::LOAD) {
            let (address, offset) = self.lds_address(operands[0], 1, 0xffff);
            let result = self.emit(id, &[address, Operand::Undef, Operand::Undef, offset.into()]);
            self.touches_anywhere(space::LOCAL);
            return result;
        }
        let address = self.vector_reg(operands[0]).into();
        let (data, offset) = match id {
            I::ds_swizzle_b32 => (Operand::Undef, self.constant(operands[1]).unwrap_or(0) & 0xffff),
            _ => (self.vector_reg(operands[1]).into(), 0),
        };
        self.emit_def(id, V32, &[address, data, Operand::Undef, offset.into()])
    }

    /// The result takes the addend's place if that dies here. Otherwise it lies apart from all sources.
    fn select_matrix(&mut self, id: I, operands: &[Value], modifiers: u32) -> Reg {
        let addend = self.parts_of(operands[2]);
        let is_zero = addend.iter().all(|&lane| self.constant(lane) == Some(0));
        let is_spent = !is_zero
            && addend.iter().all(|&lane| self.body.is_constant(lane) || self.body.use_count(lane) == 1);
        let source = |(index, &each): (usize, &Value)| {
            if index == 2 && is_zero { ZERO } else { self.words(each, true).into() }
        };
        let sources: SmallVec<[Operand; 5]> = operands.iter().enumerate().map(source).collect();
        let result = self.machine.new_reg(class(true, id.row().fields[0].width()));
        let mut inst = Inst::new(
            id,
            &[Operand::Def(result, if is_spent { Constraint::Tied(3) } else { Constraint::Early })],
        );
        inst.operands.extend_from_slice(&sources);
        self.push(Inst { modifiers, ..inst });
        result
    }

    /// A source of two lanes, and whether its lower lane serves for both. A constant stands only for the lower one.
    fn packed_source(&mut self, value: Value, field: Field) -> (Operand, bool) {
        if field == Field::Pair {
            let [low, high] = self.halves(value);
            return match low.imm() {
                _ if low != high && self.constant(value).is_none() => (self.source(value), false),
                _ if low != high => (self.tuple(&[low, high], false).into(), false),
                Some(bits) if inline_code(self.chip, bits, Field::F32).is_some() => (low, true),
                _ => {
                    let is_vector = self.is_vector(low);
                    let low = self.in_bank(low, 1, is_vector);
                    (
                        self.emit_def(Opcode::COLLECT, class(is_vector, 2), &[low.into(), Operand::Undef])
                            .into(),
                        true,
                    )
                }
            };
        }
        let source = self.source(value);
        let Some(bits) = source.imm().filter(|&bits| bits != 0 && self.body.ty(value) != Type::F32) else {
            return (source, false);
        };
        let lane = i64::from(bits as i16);
        let is_inline =
            if field == Field::F16 { !(-16..0).contains(&lane) } else { (0..=64).contains(&lane) }
                && inline_code(self.chip, lane, field).is_some();
        if bits >> 16 == lane && is_inline {
            (lane.into(), true)
        } else {
            (self.in_scalar(source, 1).into(), false)
        }
    }

    fn select_packed(&mut self, id: I, operands: &[Value], mut modifiers: u32) -> Reg {
        let mut sources = SmallVec::<[Operand; 3]>::new();
        for (index, (&value, &field)) in operands.iter().zip(id.row().sources()).enumerate() {
            let (source, is_splat) = match self.source_of_dot(id, value) {
                Some(source) => (source, false),
                None => self.packed_source(value, field),
            };
            modifiers |= if is_splat { modifier::LOW_AGAIN << index } else { 0 };
            sources.push(source);
        }
        let is_spent = modifiers == 0
            && id == I::v_dot2_f32_f16
            && self.body.use_count(operands[2]) == 1
            && sources[1..].iter().all(|&each| self.is_vector(each));
        if is_spent && I::v_dot2c_f32_f16.is_on(self.chip) {
            return self.emit_tied(I::v_dot2c_f32_f16, &sources, 2);
        }
        self.valu_with(id, &sources, modifiers)[0]
    }

    /// A dot product has no choice of lanes, so its constants other than zero go in registers.
    fn source_of_dot(&mut self, id: I, value: Value) -> Option<Operand> {
        let source = id.row().has(RowFlags::DOT).then(|| self.source(value))?;
        Some(if source.imm().is_some_and(|bits| bits != 0) {
            self.in_scalar(source, 1).into()
        } else {
            source
        })
    }

    fn select_keeping(&mut self, id: I, operands: &[Value], modifiers: u32) -> Reg {
        let (&old, operands) = operands.split_last().expect("the old value");
        let old = self.vector_reg(old).into();
        let mut sources: SmallVec<[Operand; 4]> = operands.iter().map(|&each| self.source(each)).collect();
        // A permutation takes a VGPR, and then the lanes' numbers from the scalar unit.
        if id.row().has(RowFlags::CONVERGENT) {
            sources[0] = self.in_vector(sources[0], 1).into();
            self.limit_literals(&[Field::B32; 2], &mut sources[1..]);
        }
        let result = self.valu_with(id, &sources, modifiers)[0];
        self.last().operands[0] = Operand::Def(result, Constraint::Tied(sources.len() as u16 + 1));
        self.last().operands.push(old);
        result
    }

    /// Both registers are read and written.
    fn select_lane_swap(&mut self, id: I, value: Value) {
        let sources = self.body.args::<2>(value).map(|each| self.vector_reg(each));
        let [first, second] = sources;
        let results = [(); 2].map(|()| self.machine.new_reg(V32));
        self.emit_void(
            id,
            &[
                Operand::Def(results[0], Constraint::Tied(3)),
                second.into(),
                Operand::Def(results[1], Constraint::Tied(1)),
                first.into(),
            ],
        );
        self.define_parts(value, &results);
    }
}
