//! Vectors as strings of bits: bit casts, and the words through which registers meet scalars.

use smallvec::{SmallVec, smallvec};
use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Comparison, LaneFacts};
use xllc_ir::{IntPredicate, Type, Value};

use super::{Lowered, Registers, Unit, is_mask, pieces_of};
use crate::legalize::Legalizer;
use crate::legalize::pieces::{Extension, Piece, Pieces};
use crate::legalize::repack::{Span, Spans};

/// Legal integers, each with how many of its low bits count.
type Words<'e> = SmallVec<[(Expr<'e>, u32); 4]>;

/// A mask goes by words of this many lanes.
const MASK_WORD: u32 = 32;

impl Legalizer<'_> {
    /// The bits of a vector that the unit holds.
    pub(in crate::legalize) fn register_spans(&mut self, vector: Value) -> Spans {
        self.with_unit(|unit| {
            let vector = unit.emitter.wrap(vector);
            let unit = unit.for_values([vector]);
            let (mut start, extension) =
                (0, if is_mask(vector.ty) { Extension::ZERO } else { Extension::ANY });
            let span = |(word, bits): (Expr, u32)| {
                start += bits;
                Span { piece: Piece { value: word.value, extension }, start: start - bits, bits }
            };
            unit.words(vector).into_iter().map(span).collect()
        })
    }

    /// The registers of a vector that has these bits.
    pub(in crate::legalize) fn registers_from(&mut self, spans: &mut Spans, ty: Type) -> Pieces {
        let total = self.module.layout.total_bits(ty);
        let shape = self.with_unit(|unit| unit.for_type(ty).shape(ty));
        let word = self.with_unit(|unit| unit.word_for(ty));
        let step = if is_mask(ty) { shape.register.lanes().min(MASK_WORD) } else { word.bits() };
        let take = |start: u32| self.take(spans, start, step.min(total - start), word).value;
        let words: SmallVec<[Value; 4]> = (0..total).step_by(step as usize).map(take).collect();
        self.with_unit(|unit| {
            let unit = unit.for_type(ty);
            let words: Registers = words.iter().map(|&each| unit.emitter.wrap(each)).collect();
            let registers: Registers = if is_mask(ty) {
                let each = shape.register.lanes().div_ceil(MASK_WORD) as usize;
                words.chunks(each).map(|part| unit.mask_from(part, shape.register)).collect()
            } else {
                let parts = words.chunks(unit.register_of(word).lanes() as usize);
                parts.map(|part| unit.view(unit.build(part), shape.register.element())).collect()
            };
            pieces_of(&unit.as_held(registers, ty))
        })
    }
}

impl<'e> Unit<'e> {
    /// The legal integer in which the bits of a vector enter and leave its registers.
    pub(super) fn word_for(self, ty: Type) -> Type {
        let widest = self.target.widest_integer();
        let is_long = !is_mask(ty) && self.emitter.module.layout.total_bits(ty) > 32;
        if is_long && self.target.is_legal(self.register_of(widest)) { widest } else { Type::I32 }
    }

    fn words(self, vector: Expr<'e>) -> Words<'e> {
        let registers = self.registers(vector);
        if is_mask(vector.ty) {
            return self.mask_words(&registers, vector.ty.lanes());
        }
        let (word, total) = (self.word_for(vector.ty), self.emitter.module.layout.total_bits(vector.ty));
        let views: Registers = registers.iter().map(|&each| self.view(each, word)).collect();
        let each = views[0].ty.lanes();
        let take = |index: u32| {
            (
                self.lane(views[(index / each) as usize], index % each),
                word.bits().min(total - index * word.bits()),
            )
        };
        (0..total.div_ceil(word.bits())).map(take).collect()
    }

    /// A bit for each live lane of a mask, and zeros above.
    pub(super) fn mask_words(self, registers: &[Expr<'e>], live_lanes: u32) -> Words<'e> {
        let fitting = self.for_lanes(registers, live_lanes);
        if fitting.width < self.width {
            return fitting.mask_words(&fitting.regroup(registers.into(), live_lanes), live_lanes);
        }
        let (each, bytes) = (registers[0].ty.lanes(), self.width / 8);
        let step = each.min(MASK_WORD);
        let place =
            |first: u32| (registers[(first / each) as usize], first % each, step.min(live_lanes - first));
        let places = || (0..live_lanes).step_by(step as usize).map(place);
        let word = |(mask, first, bits): (Expr<'e>, u32, u32)| {
            let all = self.hooks.mask_bits(mask, first / MASK_WORD)?;
            Some((if bits < step { all.zext_in_reg(bits) } else { all }, bits))
        };
        let by_hook = || places().map(word).collect();
        // Packing lanes is cheaper than joining the bits of many registers.
        let can_pack = each < bytes && !self.hooks.has_predicates();
        if let Some(words) = (!can_pack || registers.len() == 1).then(by_hook).flatten() {
            return words;
        } else if can_pack {
            let packed = self.resize(registers.into(), live_lanes, 8, true, LaneFacts::MASK);
            return self.mask_words(&packed, live_lanes);
        }
        let by_lanes = |(mask, first, bits): (Expr<'e>, u32, u32)| {
            let lanes = self.to_lanes(mask);
            let bit = |at: u32| (self.lane(lanes, first + at).to(Type::I32) & 1) << at;
            ((1..bits).fold(bit(0), |all, at| all | bit(at)), bits)
        };
        places().map(by_lanes).collect()
    }

    /// The mask of type `ty` with a lane for each bit of some words: each lane takes the bits around its own, and tests it.
    fn mask_from(self, words: &[Expr<'e>], ty: Type) -> Expr<'e> {
        let lanes = self.lanes_type(ty);
        let source = self.view(self.build(words), lanes.element());
        let spread = self.permute([source; 2], |lane| {
            Some(lane / lanes.bits()).filter(|&at| at * lanes.bits() < 32 * words.len() as u32)
        });
        let own = self.constant(lanes, |lane| 1 << (lane % lanes.bits()));
        self.compare(Comparison::Int(IntPredicate::Eq), spread & own, own).expect("a test for equality")
    }

    /// `None` where the bits must go through words.
    pub(super) fn bitcast(self, source: Expr<'e>, ty: Type) -> Option<Lowered<'e>> {
        let is_lane = |scalar: Type| {
            scalar.is_float() && scalar.bits() <= 64 && self.target.is_legal(self.register_of(scalar))
        };
        match (source.ty.is_vector(), ty.is_vector()) {
            _ if source.ty == ty => Some(Lowered::Vector(self.registers(source))),
            _ if is_mask(source.ty) || is_mask(ty) => None,
            (true, true) => {
                let lane = self.shape(ty).register.element();
                Some(Lowered::Vector(
                    self.registers(source).iter().map(|&each| self.view(each, lane)).collect(),
                ))
            }
            (true, false) if is_lane(ty) => {
                Some(Lowered::Scalar(self.lane(self.view(self.registers(source)[0], ty), 0)))
            }
            (false, true) if is_lane(source.ty) => Some(Lowered::Vector(smallvec![
                self.view(self.build(&[source]), self.shape(ty).register.element())
            ])),
            _ => None,
        }
    }
}
