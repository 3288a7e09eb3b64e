//! Vector operations lane by lane, or on the short legal vectors of a target that has no vector unit.

use smallvec::SmallVec;
use xllc_backend::expr::Emitter;
use xllc_ir::{Access, Flags, Op, Result, Type, Value};

use super::reduce::{step_of, tree};
use crate::legalize::Legalizer;

type Lanes = SmallVec<[Value; 16]>;

/// Up to this many lanes, a variable index is a chain of selects rather than a trip through the stack.
const MAX_SELECTED_LANES: u32 = 8;

impl Legalizer<'_> {
    /// The values of a vector's segments: the short legal vectors, or the lanes, in which it is held.
    fn segment_values(&mut self, vector: Value) -> Lanes {
        let (shape, pieces) = (self.shape(self.builder.ty(vector)), self.pieces(vector));
        pieces
            .chunks(pieces.len() / shape.count as usize)
            .map(|each| self.assembled(shape.register, each))
            .collect()
    }

    fn lane_of(&mut self, vector: Value, lane: u32) -> Value {
        let element = self.builder.ty(vector).element();
        match self.builder.op(vector) {
            Op::BuildVector if self.builder.is_placed(vector) => self.builder.operand(vector, lane as usize),
            Op::Undef | Op::Poison => self.builder.undef(element),
            _ => {
                match self.builder.as_composite(vector).and_then(|each| each.member(self.module, lane.into()))
                {
                    Some(constant) => self.builder.constant(constant),
                    None => self.builder.extract_element(vector, lane),
                }
            }
        }
    }

    fn lanes(&mut self, vector: Value) -> Lanes {
        let (ty, mut lanes) = (self.builder.ty(vector), Lanes::new());
        if self.is_in_unit(ty) {
            return (0..ty.lanes()).map(|lane| self.lane_of(vector, lane)).collect();
        }
        for segment in self.segment_values(vector) {
            match self.builder.ty(segment) {
                ty if ty.is_vector() => {
                    (0..ty.lanes()).for_each(|lane| lanes.push(self.lane_of(segment, lane)))
                }
                _ => lanes.push(segment),
            }
        }
        lanes
    }

    fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let (shape, pieces) = (self.shape(self.builder.ty(vector)), self.pieces(vector));
        let (each, size) = (shape.register.lanes(), pieces.len() / shape.count as usize);
        let segment = self.assembled(shape.register, &pieces[(lane / each) as usize * size..][..size]);
        if shape.is_in_registers() { self.lane_of(segment, lane % each) } else { segment }
    }

    pub(super) fn lower_by_lanes(&mut self, instruction: Value) -> Result<()> {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        let first = self.builder.operand(instruction, 0);
        let from = self.builder.ty(first);
        let result = match op {
            Op::Bitcast
                if !self.has_legal_types(instruction)
                    || ty == from
                    || self.target.vector_unit().is_some() =>
            {
                let pieces = self.lower_bitcast(instruction);
                self.define(instruction, &pieces);
                return Ok(());
            }
            Op::Bitcast | Op::BuildVector => {
                return Err(self.unsupported(instruction, "the target must select it"));
            }
            Op::ExtractElement | Op::InsertElement => self.lower_element(instruction)?,
            Op::ShuffleVector => {
                let (mut sources, undefined) = (self.lanes(first), self.builder.undef(ty.element()));
                sources.extend(self.lanes(self.builder.operand(instruction, 1)));
                let pick = |lane: Option<u32>| {
                    lane.and_then(|at| sources.get(at as usize).copied()).unwrap_or(undefined)
                };
                let lanes: Lanes = self.builder.shuffle_mask(instruction).into_iter().map(pick).collect();
                self.builder.emit(Op::BuildVector, ty, &lanes)
            }
            _ if let Some(step) = step_of(op) => self.lower_reduction(instruction, step),
            _ => self.lower_lanewise(instruction),
        };
        self.builder.replace(instruction, result);
        Ok(())
    }

    /// Whether an operation on the lanes of its operands, segment by segment, comes closer to legal.
    fn splits_evenly(&self, instruction: Value) -> bool {
        let ty = self.builder.ty(instruction);
        let matches = |each: Type| !each.is_vector() || self.shape(each).count == self.shape(ty).count;
        ty.is_vector()
            && self.target.vector_unit().is_none()
            && !self.is_legal(ty)
            && self.builder.operands(instruction).all(|each| matches(self.builder.ty(each)))
    }

    fn lower_lanewise(&mut self, instruction: Value) -> Value {
        let (ty, by_segment) = (self.builder.ty(instruction), self.splits_evenly(instruction));
        let operands: SmallVec<[Value; 3]> = self.builder.operands(instruction).collect();
        let columns: SmallVec<[Option<Lanes>; 3]> = operands
            .iter()
            .map(|&each| {
                let is_vector = self.builder.ty(each).is_vector();
                is_vector.then(|| if by_segment { self.segment_values(each) } else { self.lanes(each) })
            })
            .collect();
        let fields = self.module.types.as_struct(ty).map(|each| &each.fields);
        let lane_type = fields.map_or(ty.element(), |fields| {
            self.module.types.structure(&fields.iter().map(|field| field.element()).collect::<Vec<_>>())
        });
        let row_type = if by_segment { self.shape(ty).register } else { lane_type };
        let mut results = Lanes::new();
        for row in 0..columns.iter().flatten().next().map_or(0, |column| column.len()) {
            let row_operands: SmallVec<[Value; 3]> = columns
                .iter()
                .zip(&operands)
                .map(|(column, &whole)| column.as_ref().map_or(whole, |each| each[row]))
                .collect();
            results.push(self.builder.emit_like(instruction, row_type, &row_operands));
        }
        if let Some(fields) = fields {
            let gather = |(index, &field): (usize, &Type)| {
                let lanes: Lanes =
                    results.iter().map(|&each| self.builder.extract_value(each, index as u32)).collect();
                self.builder.emit(Op::BuildVector, field, &lanes)
            };
            results = fields.iter().enumerate().map(gather).collect();
        }
        self.builder.emit(Op::BuildVector, ty, &results)
    }

    fn lower_reduction(&mut self, instruction: Value, op: Op) -> Value {
        let (ty, flags) = (self.builder.ty(instruction), self.builder.flags(instruction));
        let has_start = matches!(op, Op::FAdd | Op::FMul);
        let mut lanes = self.lanes(self.builder.operand(instruction, has_start.into()));
        let start = has_start.then(|| self.builder.operand(instruction, 0));
        let mut join = |left: Value, right: Value| self.builder.emit_flagged(op, ty, &[left, right], flags);
        if !has_start || flags.contains(Flags::REASSOC) {
            lanes = smallvec::smallvec![tree(&lanes, &mut join)];
        }
        start.into_iter().chain(lanes).reduce(join).expect("a lane")
    }

    /// `extractelement` and `insertelement`.
    fn lower_element(&mut self, instruction: Value) -> Result<Value> {
        let (vector, count) = (self.builder.operand(instruction, 0), self.builder.operand_count(instruction));
        let (ty, index) = (self.builder.ty(vector), self.builder.operand(instruction, count - 1));
        let inserted = (count == 3).then(|| self.builder.operand(instruction, 1));
        let (result, element) = (self.builder.ty(instruction), ty.element());
        let known = xllc_backend::transform::fold::small_constant(&self.builder, index);
        let is_addressable = self.module.size_of(element) * 8 == self.module.layout.scalar_bits(ty).into();
        // A target with storage vectors is one whose stack is far away.
        let selected_lanes =
            MAX_SELECTED_LANES * if self.target.storage_vectors().is_empty() { 1 } else { 2 };
        Ok(match (known, inserted) {
            (Some(lane), _) if lane >= ty.lanes().into() => self.builder.poison(result),
            (Some(_), None) if self.has_legal_types(instruction) => {
                return Err(self.unsupported(instruction, "the target must select it"));
            }
            (Some(lane), None) => self.lane(vector, lane as u32),
            (Some(lane), Some(value)) if !self.shape(ty).is_in_registers() => {
                let (mut pieces, new) = (self.pieces(vector), self.pieces(value));
                pieces[lane as usize * new.len()..][..new.len()].copy_from_slice(&new);
                self.assembled(ty, &pieces)
            }
            (None, _) if ty.lanes() > selected_lanes && is_addressable => {
                let align = self.module.size_of(element).max(self.module.align_of(ty).min(8).into());
                let (whole, lane) =
                    (Access::aligned(align), Access::aligned(self.module.align_of(element).into()));
                let slot = self.builder.stack_object(ty, whole.align());
                let emitter = Emitter::new(&mut self.builder);
                let (slot, last) = (emitter.wrap(slot), ty.lanes() - 1);
                let index = emitter.wrap(index).to(self.module.layout.index_type(slot.ty));
                let index =
                    if ty.lanes().is_power_of_two() { index & last } else { index.binary(Op::UMin, last) };
                let address = slot.index(index * self.module.size_of(element) as i64);
                emitter.store(slot, emitter.wrap(vector), whole);
                match inserted {
                    Some(value) => {
                        emitter.store(address, emitter.wrap(value), lane);
                        emitter.load(ty, slot, whole).value
                    }
                    None => emitter.load(element, address, lane).value,
                }
            }
            _ => {
                let lanes = self.lanes(vector);
                let emitter = Emitter::new(&mut self.builder);
                let index = emitter.wrap(index).to(Type::I32);
                let mut lanes = (0u32..).zip(lanes).map(|(at, lane)| (at, emitter.wrap(lane)));
                match inserted.map(|value| emitter.wrap(value)) {
                    Some(value) => {
                        let lanes: Vec<_> =
                            lanes.map(|(at, lane)| index.equals(at).select(value, lane)).collect();
                        emitter.op(Op::BuildVector, ty, &lanes).value
                    }
                    None => {
                        let (_, first) = lanes.next().expect("a lane");
                        lanes.fold(first, |found, (at, lane)| index.equals(at).select(lane, found)).value
                    }
                }
            }
        })
    }
}
