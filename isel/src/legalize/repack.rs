//! Cutting one string of bits into other pieces, for bit casts and memory accesses.

use smallvec::SmallVec;
use xllc_backend::expr::Emitter;
use xllc_ir::{Access, Op, Type, Value};

use super::pieces::{Extension, Piece, Pieces};
use super::{Legalizer, limbs};

/// A piece that holds the `bits` bits of a string from `start`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub piece: Piece,
    pub start: u32,
    pub bits: u32,
}

pub(super) type Spans = SmallVec<[Span; 4]>;

impl Legalizer<'_> {
    /// The bits of a scalar or a vector.
    pub(super) fn spans(&mut self, value: Value) -> Spans {
        if let Some(spans) = self.uncut.get(&value) {
            return spans.clone();
        } else if self.is_in_unit(self.builder.ty(value)) {
            return self.register_spans(value);
        }
        let (parts, mut end) = (self.target.parts(self.module, self.builder.ty(value)), 0);
        let span = |(piece, part): (Piece, xllc_backend::lowering::Part)| {
            end += part.bits;
            Span { piece, start: end - part.bits, bits: part.bits }
        };
        self.pieces(value).into_iter().zip(parts).map(span).collect()
    }

    /// The pieces of an instruction whose result has these bits.
    pub(super) fn pieces_from(&mut self, spans: &mut Spans, instruction: Value) -> Pieces {
        let ty = self.builder.ty(instruction);
        if self.is_in_unit(ty) {
            return self.registers_from(spans, ty);
        } else if ty.is_vector() && spans.len() < ty.lanes() as usize {
            self.uncut.insert(instruction, spans.clone());
        }
        let (parts, mut end) = (self.target.parts(self.module, ty), 0);
        let take = |part: &xllc_backend::lowering::Part| {
            end += part.bits;
            self.take(spans, end - part.bits, part.bits, part.ty)
        };
        parts.iter().map(take).collect()
    }

    pub(super) fn lower_bitcast(&mut self, instruction: Value) -> Pieces {
        let mut spans = self.spans(self.builder.operand(instruction, 0));
        self.pieces_from(&mut spans, instruction)
    }

    /// A piece of the legal type `ty` whose low `bits` bits are those from `start`. Spans that it has to cut
    /// stay cut, for the next piece's sake.
    pub(super) fn take(&mut self, spans: &mut Spans, start: u32, bits: u32, ty: Type) -> Piece {
        let first = spans.partition_point(|span| span.start + span.bits <= start);
        let (span, source) = (spans[first], self.builder.ty(spans[first].piece.value));
        let is_whole = span.start == start && span.bits == bits;
        if is_whole && source == ty {
            return span.piece;
        }
        if ty == Type::I1 {
            let holder = if source.is_int() { source } else { self.holder(Type::I8) };
            let piece = self.take(spans, start, 1, holder);
            let bit = self.extend(piece, 1, Extension::ZERO).value;
            return Emitter::new(&mut self.builder).wrap(bit).differs(0).value.into();
        }
        if !ty.is_int() {
            return self.take_other(spans, start, bits, ty).into();
        }
        let half = ty.bits() / 2;
        if bits > half && span.start + span.bits <= start + half && self.is_paired(ty) {
            let [low, high] = [(start, half), (start + half, bits - half)]
                .map(|(start, bits)| self.take(spans, start, bits, Type::int(half)));
            let emitter = Emitter::new(&mut self.builder);
            return Piece {
                value: limbs::pair(emitter.wrap(low.value), emitter.wrap(high.value)).value,
                ..high
            };
        }
        let (mut index, mut joined) = (first, Piece::from(self.builder.bits(ty, 0)));
        while let Some(&span) = spans.get(index).filter(|span| span.start < start + bits) {
            if span.start + span.bits <= start {
                index += 1;
                continue;
            }
            if let Some(smaller) = self.cut(span, ty) {
                spans.remove(index);
                spans.insert_from_slice(index, &smaller);
                continue;
            }
            let end = span.start + span.bits;
            let is_last = end >= start + bits;
            let is_bit = self.builder.ty(span.piece.value) == Type::I1;
            let piece = if is_last && !is_bit {
                span.piece
            } else {
                self.extend(span.piece, span.bits, Extension::ZERO)
            };
            let is_exact = end == start + bits && !self.builder.is_undefined(piece.value);
            let is_full = self.builder.ty(piece.value).bits() == span.bits;
            let is_clean = is_exact && (is_full || piece.extension.contains(Extension::ZERO));
            let emitter = Emitter::new(&mut self.builder);
            let moved = (emitter.wrap(piece.value) >> start.saturating_sub(span.start)).to(ty)
                << span.start.saturating_sub(start);
            let value = emitter.wrap(joined.value).flagged(Op::Or, moved, xllc_ir::Flags::DISJOINT).value;
            joined = Piece { value, extension: if is_clean { Extension::ZERO } else { Extension::ANY } };
            index += 1;
        }
        joined
    }

    /// A pointer, a float or a vector.
    fn take_other(&mut self, spans: &mut Spans, start: u32, bits: u32, ty: Type) -> Value {
        let span = spans[spans.partition_point(|span| span.start + span.bits <= start)];
        let source = self.builder.ty(span.piece.value);
        let is_plain = |ty: Type| !ty.element().is_ptr();
        let is_whole =
            span.start == start && span.bits == bits && self.module.layout.total_bits(source) == bits;
        if is_whole && is_plain(ty) && is_plain(source) {
            return self.builder.cast(Op::Bitcast, span.piece.value, ty);
        }
        let (integer, lane_bits) = (Type::int(bits), self.module.layout.scalar_bits(ty));
        if ty.is_vector() && (span.bits <= lane_bits || !self.is_legal(integer)) {
            let lane = |lane: u32| self.take(spans, start + lane * lane_bits, lane_bits, ty.element()).value;
            let lanes: SmallVec<[Value; 16]> = (0..ty.lanes()).map(lane).collect();
            return self.builder.emit(Op::BuildVector, ty, &lanes);
        }
        let parts = self.target.parts(self.module, integer);
        let take = |part: &xllc_backend::lowering::Part| {
            self.take(spans, start + 8 * part.offset as u32, part.bits, part.ty)
        };
        let pieces: Pieces = parts.iter().map(take).collect();
        let value = self.assembled(integer, &pieces);
        if self.is_legal(integer) {
            return Emitter::new(&mut self.builder).wrap(value).bits_as(ty).value;
        }
        self.through_stack(value, ty)
    }

    /// Reads a value back as another type.
    fn through_stack(&mut self, value: Value, ty: Type) -> Value {
        let float = if ty.is_float() { ty } else { self.builder.ty(value) };
        let access = Access::aligned(self.module.store_size(float).next_power_of_two());
        let slot = self.builder.stack_object(float, access.align());
        self.builder.store(slot, value, access);
        self.builder.load(ty, slot, access)
    }

    /// Integer spans for one that is not an integer, or halves for a pair that is wider than `wanted`.
    fn cut(&mut self, span: Span, wanted: Type) -> Option<Spans> {
        let (value, ty) = (span.piece.value, self.builder.ty(span.piece.value));
        let at = |value: Value, offset: u32, bits: u32| Span {
            piece: value.into(),
            start: span.start + offset,
            bits,
        };
        if ty.is_int() {
            let half = ty.bits() / 2;
            if wanted.bits() > half || span.bits <= half || !self.is_paired(ty) {
                return None;
            }
            let emitter = Emitter::new(&mut self.builder);
            let [low, high] = limbs::halves(emitter.wrap(value)).map(|each| each.value);
            return Some([at(low, 0, half), at(high, half, span.bits - half)].into_iter().collect());
        }
        let lane_bits = self.module.layout.scalar_bits(ty);
        if ty.is_vector() && (wanted.bits() <= lane_bits || !self.is_legal(Type::int(span.bits))) {
            let lane = |lane: u32| at(self.builder.extract_element(value, lane), lane * lane_bits, lane_bits);
            return Some((0..ty.lanes()).map(lane).collect());
        }
        if self.is_legal(Type::int(span.bits)) {
            let bits = Emitter::new(&mut self.builder).wrap(value).to_bits().value;
            return Some([at(bits, 0, span.bits)].into_iter().collect());
        }
        let access = Access::aligned(self.module.store_size(ty).next_power_of_two());
        let slot = self.builder.stack_object(ty, access.align());
        self.builder.store(slot, value, access);
        let load = |part: &xllc_backend::lowering::Part| {
            let (address, bytes) = (self.builder.ptr_offset(slot, part.offset as i64), part.bits / 8);
            let narrow_bytes = if part.bits < part.ty.bits() { bytes as u8 } else { 0 };
            let value =
                self.builder.load(part.ty, address, Access { narrow_bytes, ..access.at_offset(part.offset) });
            at(value, 8 * part.offset as u32, part.bits)
        };
        Some(self.target.parts(self.module, Type::int(span.bits)).iter().map(load).collect())
    }
}
