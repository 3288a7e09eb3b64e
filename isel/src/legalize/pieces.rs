//! The pieces that stand for each illegal value, and the operations that only pass pieces along.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use xllc_backend::expr::Emitter;
use xllc_ir::{Block, Body, Constant, ConstantKind, Op, Type, Value, mask, sign_extend};

use super::Legalizer;

bitflags::bitflags! {
    /// What the bits of a piece above its real ones are known to be. Both hold if its top real bit is zero.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Extension: u8 {
        const ZERO = 1;
        const SIGN = 2;
    }
}

impl Extension {
    pub const ANY: Extension = Extension::empty();

    pub fn signed(signed: bool) -> Self {
        if signed { Self::SIGN } else { Self::ZERO }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub value: Value,
    pub extension: Extension,
}

impl From<Value> for Piece {
    fn from(value: Value) -> Self {
        Self { value, extension: Extension::ANY }
    }
}

pub(super) type Pieces = SmallVec<[Piece; 4]>;

#[derive(Clone, Copy, Default)]
struct Slot {
    start: u32,
    len: u32,
    /// Users that want a sign extension, less those that want a zero extension.
    votes: i16,
    has_votes: bool,
    /// An instruction that is in the legal form though it has illegal types.
    is_final: bool,
}

#[derive(Default)]
pub(super) struct PieceTable {
    slots: Vec<Slot>,
    pool: Vec<Piece>,
}

impl PieceTable {
    fn slot(&self, value: Value) -> Slot {
        self.slots.get(value.index()).copied().unwrap_or_default()
    }

    /// The pieces of an illegal value that is no constant, through whatever stands in for it.
    pub fn recorded(&self, body: &Body, value: Value) -> &[Piece] {
        let Slot { start, len, .. } = self.slot(value);
        match &self.pool[start as usize..][..len as usize] {
            [only] if body.ty(body.resolve(only.value)) == body.ty(value) => {
                self.recorded(body, body.resolve(only.value))
            }
            pieces => pieces,
        }
    }
}

impl Legalizer<'_> {
    fn slot(&self, value: Value) -> Slot {
        self.table.slot(value)
    }

    fn slot_mut(&mut self, value: Value) -> &mut Slot {
        let slots = &mut self.table.slots;
        if value.index() >= slots.len() {
            slots.resize(self.builder.value_count() + slots.len() / 2, Slot::default());
        }
        &mut slots[value.index()]
    }

    pub(super) fn is_final(&self, value: Value) -> bool {
        self.slot(value).is_final
    }

    pub(super) fn finalize(&mut self, value: Value) -> Value {
        self.slot_mut(value).is_final = true;
        value
    }

    /// A load or a phi can give either extension at no cost, so its users choose.
    pub(super) fn count_extension_votes(&mut self, order: &[Block]) {
        for &block in order.iter().rev() {
            let mut next = self.builder.last(block);
            while let Some(user) = next {
                next = self.builder.previous(user);
                let vote = match self.builder.op(user) {
                    Op::SExt
                    | Op::AShr
                    | Op::SDiv
                    | Op::SRem
                    | Op::SMin
                    | Op::SMax
                    | Op::Abs
                    | Op::SiToFp => 2,
                    Op::ZExt | Op::LShr | Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::UiToFp => -2,
                    Op::ICmp if self.builder.int_predicate(user).is_signed() => 2,
                    Op::ICmp if self.builder.int_predicate(user).is_equality() => -1,
                    Op::ICmp => -2,
                    Op::Phi | Op::Select | Op::And | Op::Or | Op::Xor => self.slot(user).votes.signum(),
                    _ => 0,
                };
                for index in 0..if vote == 0 { 0 } else { self.builder.operand_count(user) } {
                    let operand = self.builder.operand(user, index);
                    if !self.is_legal(self.builder.ty(operand)) {
                        let slot = self.slot_mut(operand);
                        (slot.votes, slot.has_votes) = (slot.votes.saturating_add(vote), true);
                    }
                }
            }
        }
    }

    pub(super) fn voted_extension(&self, value: Value) -> Extension {
        let slot = self.slot(value);
        if slot.has_votes { Extension::signed(slot.votes > 0) } else { Extension::ANY }
    }

    /// Where all of a phi's operands are known, the extension that they share. A loop's phi takes the one that
    /// its users want, and its operands are extended to match.
    pub(super) fn phi_extension(&mut self, phi: Value) -> Extension {
        let (voted, mut shared) = (self.voted_extension(phi), Extension::all());
        for index in 0..self.builder.operand_count(phi) {
            let operand = self.builder.operand(phi, index);
            match self.pieces(operand).last() {
                Some(&top) if !self.builder.is_undefined(top.value) => shared &= self.free_extensions(top),
                Some(_) => {}
                None => return voted,
            }
        }
        if shared.is_all() { voted } else { shared }
    }

    pub(super) fn record(&mut self, value: Value, pieces: &[Piece]) {
        let start = self.table.pool.len() as u32;
        self.table.pool.extend_from_slice(pieces);
        let slot = self.slot_mut(value);
        (slot.start, slot.len) = (start, pieces.len() as u32);
    }

    /// Gives a value the pieces of another of its type, which the walk has yet to reach.
    pub(super) fn stand_in(&mut self, value: Value, other: Value) {
        self.record(value, &[other.into()]);
    }

    /// Deletes an instruction, whose users get `pieces` in its place.
    pub(super) fn define(&mut self, instruction: Value, pieces: &[Piece]) {
        let ty = self.builder.ty(instruction);
        if self.is_legal(ty) && !ty.is_void() {
            self.builder.replace(instruction, pieces[0].value);
        } else {
            self.record(instruction, pieces);
            self.builder.remove(instruction);
        }
    }

    /// A value of type `ty`, in no block, that is made of `pieces`: an operand for what a lowering emits.
    pub(super) fn assembled(&mut self, ty: Type, pieces: &[Piece]) -> Value {
        if self.is_legal(ty) {
            return self.builder.resolve(pieces[0].value);
        }
        if let ([piece], true) = (pieces, ty.is_int() || ty.is_float())
            && let Some(bits) = self.builder.as_bits(piece.value)
        {
            return self.builder.bits(ty, bits);
        }
        let value = self.builder.create(Op::Pack, ty, &[]);
        self.record(value, pieces);
        value
    }

    /// The pieces of any value that the walk has passed.
    pub(super) fn pieces(&mut self, value: Value) -> Pieces {
        let value = self.builder.resolve(value);
        let ty = self.builder.ty(value);
        if self.is_legal(ty) {
            return smallvec![value.into()];
        }
        if self.is_in_unit(ty) {
            return self.register_pieces(value);
        }
        if !self.builder.is_constant(value) {
            return Pieces::from_slice(self.table.recorded(&self.builder, value));
        }
        let kind = match self.builder.op(value) {
            Op::Const => ConstantKind::Bits(self.builder.as_bits(value).unwrap_or(0)),
            _ => self.builder.as_composite(value).map_or(ConstantKind::Undef, |each| each.kind.clone()),
        };
        let mut pieces = Pieces::new();
        self.push_constant_pieces(Constant::new(ty, kind), &mut pieces);
        pieces
    }

    fn push_constant_pieces(&mut self, constant: Constant, pieces: &mut Pieces) {
        let (ty, module) = (constant.ty, self.module);
        let member = |index: u64| constant.member(module, index).expect("`prepare` leaves no expression");
        if self.is_legal(ty) {
            return pieces.push(self.builder.constant(constant).into());
        }
        if ty.is_compound() {
            let count = if module.size_of(ty) == 0 { 0 } else { module.types.member_count(ty).unwrap_or(0) };
            return (0..count).for_each(|index| self.push_constant_pieces(member(index), pieces));
        }
        if self.is_in_unit(ty) {
            let vector = self.builder.constant(constant);
            return pieces.extend(self.register_pieces(vector));
        }
        if ty.is_vector() {
            let segment = self.shape(ty).register;
            for first in (0..ty.lanes()).step_by(segment.lanes() as usize) {
                let mut lanes = (first..first + segment.lanes()).map(|lane| member(lane.into()));
                let each = match segment.is_vector() {
                    true => Constant::new(segment, ConstantKind::Members(lanes.collect())),
                    false => lanes.next().expect("a lane"),
                };
                self.push_constant_pieces(each, pieces);
            }
            return;
        }
        let holder = self.holder(ty);
        for low in (0..ty.bits()).step_by(holder.bits() as usize) {
            let word = match &constant.kind {
                ConstantKind::Bits(bits) if low < 64 => Some(*bits),
                ConstantKind::Wide(words) => Some(words.get(low as usize / 64).copied().unwrap_or(0)),
                ConstantKind::Undef | ConstantKind::Poison => None,
                _ => Some(0),
            };
            // A sign-extended constant is the likelier to fit an immediate.
            let bits = (ty.bits() - low).min(holder.bits());
            let value = match word {
                Some(word) => self.builder.int(holder, sign_extend(word >> (low % 64), bits)),
                None => self.builder.undef(holder),
            };
            pieces.push(value.into());
        }
    }

    /// The type of the pieces of an illegal scalar.
    pub(super) fn holder(&self, ty: Type) -> Type {
        let mut integers =
            self.target.legal_types().iter().copied().filter(|each| each.is_int() && *each != Type::I1);
        let holding = integers.clone().find(|each| each.bits() >= ty.bits());
        holding.or_else(|| integers.next_back()).expect("a legal integer")
    }

    /// How many real bits the last piece of a scalar has.
    pub(super) fn top_bits(&self, ty: Type) -> u32 {
        if self.is_legal(ty) {
            self.module.layout.total_bits(ty)
        } else {
            (ty.bits() - 1) % self.holder(ty).bits() + 1
        }
    }

    /// The extensions that a piece has, or that cost nothing because it is a constant.
    pub(super) fn free_extensions(&self, piece: Piece) -> Extension {
        if self.builder.as_bits(piece.value).is_some() { Extension::all() } else { piece.extension }
    }

    /// `piece`, whose low `bits` are real, with the others as `wanted`.
    pub(super) fn extend(&mut self, piece: Piece, bits: u32, wanted: Extension) -> Piece {
        if piece.extension.contains(wanted) || self.builder.ty(piece.value).bits() == bits {
            return Piece { extension: piece.extension | wanted, ..piece };
        }
        if self.builder.is_undefined(piece.value) {
            let ty = self.builder.ty(piece.value);
            return Piece { value: self.builder.bits(ty, 0), extension: Extension::all() };
        }
        let emitter = Emitter::new(&mut self.builder);
        let value = emitter.wrap(piece.value);
        let extended =
            if wanted == Extension::SIGN { value.sext_in_reg(bits) } else { value.zext_in_reg(bits) };
        let is_small = extended.constant().is_some_and(|number| number <= mask(bits - 1));
        Piece { value: extended.value, extension: if is_small { Extension::all() } else { wanted } }
    }

    /// The pieces of a value; if it is an integer, the last is extended as `wanted`.
    pub(super) fn extended(&mut self, value: Value, wanted: Extension) -> Pieces {
        let (ty, mut pieces) = (self.builder.ty(value), self.pieces(value));
        if ty.is_int() && wanted != Extension::ANY {
            let last = pieces.len() - 1;
            pieces[last] = self.extend(pieces[last], self.top_bits(ty), wanted);
        }
        pieces
    }

    /// A `freeze` or a pin of each piece.
    pub(super) fn lower_barrier(&mut self, barrier: Value) {
        let op = self.builder.op(barrier);
        let mut pieces = self.pieces(self.builder.operand(barrier, 0));
        for piece in &mut pieces {
            let (value, ty) = (self.builder.resolve(piece.value), self.builder.ty(piece.value));
            if self.builder.is_undefined(value) {
                *piece = self.builder.zero(ty).into();
            } else if !self.builder.is_constant(value) && self.builder.op(value) != Op::Load {
                // The upper bits may be known only by a promise, such as `nuw`, that poison does not keep.
                piece.extension = Extension::ANY;
            }
            if op == Op::Pin || !self.builder.is_constant(piece.value) {
                piece.value = self.builder.emit(op, ty, &[piece.value]);
            }
        }
        self.define(barrier, &pieces);
    }

    /// A `select` on a scalar condition.
    pub(super) fn lower_select(&mut self, select: Value) {
        let ([condition, if_true, if_false], ty) = (self.builder.args(select), self.builder.ty(select));
        let (mut pieces, others) = (self.pieces(if_true), self.pieces(if_false));
        let last = pieces.len().wrapping_sub(1);
        for (index, (piece, mut other)) in pieces.iter_mut().zip(others).enumerate() {
            if ty.is_int() && index == last {
                [*piece, other] =
                    self.alike([*piece, other], self.top_bits(ty), self.voted_extension(select));
            }
            let emitter = Emitter::new(&mut self.builder);
            let value =
                emitter.wrap(condition).select(emitter.wrap(piece.value), emitter.wrap(other.value)).value;
            let is_defined =
                !self.builder.is_undefined(piece.value) && !self.builder.is_undefined(other.value);
            let extension = if is_defined { piece.extension & other.extension } else { Extension::ANY };
            *piece = Piece { value, extension };
        }
        self.define(select, &pieces);
    }

    /// Gives two pieces the same extension if that is free, the `preferred` one if both are.
    pub(super) fn alike(&mut self, pair: [Piece; 2], bits: u32, preferred: Extension) -> [Piece; 2] {
        let free = self.free_extensions(pair[0]) & self.free_extensions(pair[1]);
        let chosen = if free.is_all() { Extension::signed(preferred == Extension::SIGN) } else { free };
        pair.map(|piece| self.extend(piece, bits, chosen))
    }

    pub(super) fn piece_count(&self, ty: Type) -> usize {
        if self.is_legal(ty) { 1 } else { self.target.parts(self.module, ty).len() }
    }

    /// `extractvalue` and `insertvalue`.
    pub(super) fn lower_member(&mut self, instruction: Value) {
        let aggregate = self.builder.operand(instruction, 0);
        let (types, mut ty, mut start) = (&self.module.types, self.builder.ty(aggregate), 0);
        for &index in self.builder.indices(instruction) {
            let member = types.member(ty, index.into()).expect("a member");
            start += match types.as_struct(ty) {
                Some(each) => {
                    each.fields[..index as usize].iter().map(|&field| self.piece_count(field)).sum()
                }
                None => index as usize * self.piece_count(member),
            };
            ty = member;
        }
        let (range, mut pieces) = (start..start + self.piece_count(ty), self.pieces(aggregate));
        if self.builder.op(instruction) == Op::ExtractValue {
            return self.define(instruction, &pieces[range]);
        }
        pieces[range].copy_from_slice(&self.pieces(self.builder.operand(instruction, 1)));
        self.define(instruction, &pieces);
    }

    /// A `BuildVector`. Lowerings also use it to join the members of an aggregate, or a vector's segments.
    pub(super) fn lower_concatenation(&mut self, instruction: Value) {
        let operands: SmallVec<[Value; 16]> = self.builder.operands(instruction).collect();
        let (ty, mut pieces) = (self.builder.ty(instruction), Pieces::new());
        if ty.is_vector() && operands.len() == ty.lanes() as usize {
            let segment = self.shape(ty).register;
            for lanes in operands.chunks(segment.lanes() as usize) {
                match segment.is_vector() {
                    true => pieces.push(self.builder.emit(Op::BuildVector, segment, lanes).into()),
                    false => pieces.extend(self.pieces(lanes[0])),
                }
            }
        } else {
            operands.into_iter().for_each(|each| pieces.extend(self.pieces(each)));
        }
        self.define(instruction, &pieces);
    }

    /// Makes the first operand, an unsigned count, legal.
    pub(super) fn widen_count(&mut self, instruction: Value) {
        let count = self.extended(self.builder.operand(instruction, 0), Extension::ZERO)[0];
        self.builder.set_operand(instruction, 0, count.value);
    }
}
