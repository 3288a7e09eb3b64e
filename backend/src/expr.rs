//! Writing IR as Rust expressions: `(x >> 1) & 0x55` emits a shift and a mask.
//!
//! Expansions are formulas, and read best as such. `>>` is the logical shift, `/` and `%` are unsigned, and
//! a plain number stands for a constant of the other operand's type. Constants and identities are folded.

use std::cell::{RefCell, RefMut};

use xllc_ir::{
    Access, Block, Builder, Constant, ConstantKind, Cursor, Flags, FloatPredicate, IntPredicate, Module, Op,
    Type, Value, mask,
};

use crate::transform::fold;

pub struct Emitter<'e> {
    pub module: &'e Module,
    builder: RefCell<Builder<'e>>,
}

/// A value, and the emitter with which operations on it are written.
#[derive(Clone, Copy)]
pub struct Expr<'e> {
    pub emitter: &'e Emitter<'e>,
    pub value: Value,
    pub ty: Type,
}

/// An [`Expr`], or a number that becomes a constant of the type that is wanted.
pub trait Operand<'e>: Copy {
    fn like(self, other: Expr<'e>) -> Expr<'e>;
}

impl<'e> Operand<'e> for Expr<'e> {
    fn like(self, _: Expr<'e>) -> Expr<'e> {
        self
    }
}

macro_rules! number_operands {
    ($($number:ty),*) => {$(
        impl<'e> Operand<'e> for $number {
            fn like(self, other: Expr<'e>) -> Expr<'e> {
                other.emitter.int(other.ty, self.into())
            }
        }
    )*};
}
number_operands!(i32, u32, i64);

impl<'e> Emitter<'e> {
    /// Emits at the builder's cursor. Only a cursor before an instruction stays right across control flow.
    pub fn new(builder: &'e mut Builder) -> Self {
        let Builder { module, cursor, origin, .. } = *builder;
        Self { module, builder: RefCell::new(Builder { module, body: builder.body, cursor, origin }) }
    }

    pub fn builder(&self) -> RefMut<'_, Builder<'e>> {
        self.builder.borrow_mut()
    }

    pub fn wrap(&'e self, value: Value) -> Expr<'e> {
        let builder = self.builder();
        let value = builder.resolve(value);
        Expr { emitter: self, value, ty: builder.ty(value) }
    }

    /// The value that `make` gives.
    pub fn with(&'e self, make: impl FnOnce(&mut Builder<'e>) -> Value) -> Expr<'e> {
        let value = make(&mut self.builder());
        self.wrap(value)
    }

    pub fn operand(&'e self, instruction: Value, index: usize) -> Expr<'e> {
        self.with(|builder| builder.operand(instruction, index))
    }

    pub fn op(&'e self, op: Op, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        let operands: smallvec::SmallVec<[Value; 4]> = operands.iter().map(|each| each.value).collect();
        self.with(|builder| builder.emit(op, ty, &operands))
    }

    pub fn int(&'e self, ty: Type, value: i64) -> Expr<'e> {
        self.with(|builder| builder.int(ty, value))
    }

    /// The scalar, integer or float, whose 64-bit words `word` gives, least significant first.
    pub fn words(&'e self, ty: Type, word: impl Fn(u32) -> u64) -> Expr<'e> {
        let bits = ty.bits();
        let word = |index: u32| word(index) & mask(bits - 64 * index);
        self.with(|builder| match (1..bits.div_ceil(64)).all(|index| word(index) == 0) {
            true => builder.bits(ty, word(0)),
            false => builder
                .constant(Constant::new(ty, ConstantKind::Wide((0..bits.div_ceil(64)).map(word).collect()))),
        })
    }

    /// The scalar in which the bits of `range` are set.
    pub fn ones(&'e self, ty: Type, range: std::ops::Range<u32>) -> Expr<'e> {
        let below = |limit: u32, index: u32| mask(limit.saturating_sub(64 * index));
        self.words(ty, |index| below(range.end, index) & !below(range.start, index))
    }

    pub fn load(&'e self, ty: Type, pointer: Expr<'e>, access: Access) -> Expr<'e> {
        self.with(|builder| builder.load(ty, pointer.value, access))
    }

    pub fn store(&self, pointer: Expr<'e>, value: Expr<'e>, access: Access) {
        self.builder().store(pointer.value, value.value, access);
    }

    /// Moves what follows the cursor to a new block. Gives that block, and the cursor that continues there.
    fn open_gap(&self) -> (Block, Cursor) {
        let mut builder = self.builder();
        let head = builder.block();
        let rest = match builder.cursor {
            Cursor::Before(next) => (builder.split_block(next), builder.cursor),
            Cursor::End(_) => {
                let tail = builder.add_block();
                (tail, Cursor::End(tail))
            }
        };
        builder.cursor = Cursor::End(head);
        rest
    }

    /// A loop that runs at least once. `trip` gives the next state and whether to go round again; the
    /// result is the last such state.
    pub fn repeat<const N: usize>(
        &'e self,
        initial: [Expr<'e>; N],
        trip: impl FnOnce([Expr<'e>; N]) -> ([Expr<'e>; N], Expr<'e>),
    ) -> [Expr<'e>; N] {
        let (tail, resume) = self.open_gap();
        let header = self.builder().add_block();
        self.builder().jump(header);
        self.builder().cursor = Cursor::End(header);
        let phis = initial.map(|each| self.with(|builder| builder.phi(header, each.ty, &[each.value])));
        let (next, again) = trip(phis);
        let mut builder = self.builder();
        builder.branch(again.value, header, tail);
        phis.iter().zip(next).for_each(|(phi, next)| builder.push_operand(phi.value, next.value));
        builder.cursor = resume;
        next
    }

    /// What `then` computes where `condition` holds, and `otherwise` elsewhere, by a branch.
    pub fn when<const N: usize>(
        &'e self,
        condition: Expr<'e>,
        otherwise: [Expr<'e>; N],
        then: impl FnOnce() -> [Expr<'e>; N],
    ) -> [Expr<'e>; N] {
        match condition.constant() {
            Some(0) => return otherwise,
            Some(_) => return then(),
            None => {}
        }
        let (tail, resume) = self.open_gap();
        let taken = self.builder().add_block();
        self.builder().branch(condition.value, taken, tail);
        self.builder().cursor = Cursor::End(taken);
        let results = then();
        self.builder().jump(tail);
        self.builder().cursor = resume;
        std::array::from_fn(|at| {
            self.with(|builder| builder.phi(tail, results[at].ty, &[otherwise[at].value, results[at].value]))
        })
    }

    /// What the first of two arms computes where `condition` holds, and what the second does elsewhere.
    pub fn either(&'e self, condition: Expr<'e>, arms: [&dyn Fn() -> Expr<'e>; 2]) -> Expr<'e> {
        let (tail, resume) = self.open_gap();
        let blocks = [(); 2].map(|()| self.builder().add_block());
        self.builder().branch(condition.value, blocks[0], blocks[1]);
        let results = [0, 1].map(|at| {
            self.builder().cursor = Cursor::End(blocks[at]);
            let result = arms[at]().value;
            self.builder().jump(tail);
            result
        });
        self.builder().cursor = resume;
        self.with(|builder| builder.phi(tail, builder.ty(results[0]), &results))
    }
}

macro_rules! comparisons {
    ($($name:ident $predicate:ident),*) => {$(
        pub fn $name(self, right: impl Operand<'e>) -> Self {
            self.compare(IntPredicate::$predicate, right)
        }
    )*};
}

impl<'e> Expr<'e> {
    pub fn bits(self) -> u32 {
        self.emitter.module.layout.scalar_bits(self.ty)
    }

    /// The bits of a small constant, or of each lane of a splat.
    pub fn constant(self) -> Option<u64> {
        let builder = self.emitter.builder();
        if self.ty.is_vector() {
            return builder.as_composite(self.value)?.as_uniform_bits();
        }
        fold::small_constant(&builder, self.value)
    }

    /// A constant of this value's type.
    pub fn number(self, value: i64) -> Self {
        self.emitter.int(self.ty, value)
    }

    pub fn unary(self, op: Op) -> Self {
        self.emitter.op(op, self.ty, &[self])
    }

    pub fn binary(self, op: Op, right: impl Operand<'e>) -> Self {
        self.flagged(op, right, Flags::empty())
    }

    pub fn flagged(self, op: Op, right: impl Operand<'e>, flags: Flags) -> Self {
        let right = right.like(self);
        if self.ty.is_vector()
            && self.ty.element().is_int()
            && self.bits() <= 64
            && let Some((left, right)) = self.constant().zip(right.constant())
            && let Some(bits) = fold::evaluate_binary(op, self.bits(), left, right)
        {
            return self.number(bits as i64);
        }
        let (mut left, mut right) = (self.value, right.value);
        self.emitter.with(|builder| {
            if op.is_commutative() && builder.is_constant(left) {
                std::mem::swap(&mut left, &mut right);
            }
            let folded = fold::binary(builder, op, left, right);
            folded.unwrap_or_else(|| builder.emit_flagged(op, self.ty, &[left, right], flags))
        })
    }

    pub fn ashr(self, amount: impl Operand<'e>) -> Self {
        self.binary(Op::AShr, amount)
    }

    /// All ones if negative, otherwise zero.
    pub fn sign_mask(self) -> Self {
        self.ashr(self.bits() - 1)
    }

    /// `Ctlz` or `Cttz`, defined for zero unless `nonzero` promises that it is not needed.
    pub fn count(self, op: Op, nonzero: bool) -> Self {
        self.emitter.op(op, self.ty, &[self, self.emitter.int(Type::I1, nonzero.into())])
    }

    pub fn sext_in_reg(self, bits: u32) -> Self {
        if bits == self.bits() {
            self
        } else {
            self.binary(Op::SExtInReg, self.emitter.int(Type::I32, bits.into()))
        }
    }

    pub fn zext_in_reg(self, bits: u32) -> Self {
        self & self.emitter.ones(self.ty, 0..bits)
    }

    /// Itself if it has that type already.
    pub fn cast(self, op: Op, ty: Type) -> Self {
        self.emitter.with(|builder| {
            fold::cast(builder, op, self.value, ty).unwrap_or_else(|| builder.cast(op, self.value, ty))
        })
    }

    pub fn resize(self, ty: Type, signed: bool) -> Self {
        let extension = if signed { Op::SExt } else { Op::ZExt };
        self.cast(if ty.bits() < self.bits() { Op::Trunc } else { extension }, ty)
    }

    /// Truncated or zero-extended.
    pub fn to(self, ty: Type) -> Self {
        self.resize(ty, false)
    }

    /// The bits of a scalar or a vector as one integer.
    pub fn to_bits(self) -> Self {
        let ty = Type::int(self.emitter.module.layout.total_bits(self.ty));
        self.cast(if self.ty.is_ptr() { Op::PtrToInt } else { Op::Bitcast }, ty)
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    pub fn bits_as(self, ty: Type) -> Self {
        if self.ty.is_ptr() && !ty.is_ptr() {
            return self.to_bits().bits_as(ty);
        }
        self.cast(if ty.is_ptr() { Op::IntToPtr } else { Op::Bitcast }, ty)
    }

    /// A vector with the lanes that `picks` names, of this one and `other` laid end to end; `None` for any.
    pub fn shuffle(self, other: Self, picks: impl Iterator<Item = Option<u32>>) -> Self {
        let kind =
            |pick: Option<u32>| pick.map_or(ConstantKind::Poison, |lane| ConstantKind::Bits(lane.into()));
        let picks: Box<[Constant]> = picks.map(|pick| Constant::new(Type::I32, kind(pick))).collect();
        let lanes = picks.len() as u32;
        let mask = Constant::new(Type::vector(Type::I32, lanes), ConstantKind::Members(picks));
        let mask = self.emitter.with(|builder| builder.constant(mask));
        self.emitter.op(Op::ShuffleVector, Type::vector(self.ty.element(), lanes), &[self, other, mask])
    }

    /// A shuffle of this vector alone.
    pub fn pick(self, picks: impl Iterator<Item = Option<u32>>) -> Self {
        self.shuffle(self.emitter.with(|builder| builder.poison(self.ty)), picks)
    }

    /// The vector cut short, or made longer with undefined lanes.
    pub fn first_lanes(self, count: u32) -> Self {
        let own = self.ty.lanes();
        if count == own { self } else { self.pick((0..count).map(|lane| (lane < own).then_some(lane))) }
    }

    /// The address so many bytes further on.
    pub fn offset(self, bytes: i64) -> Self {
        self.emitter.with(|builder| builder.ptr_offset(self.value, bytes))
    }

    /// The address an unsigned number of bytes further on.
    pub fn index(self, bytes: Self) -> Self {
        let bytes = bytes.to(self.emitter.module.layout.index_type(self.ty));
        if bytes.constant() == Some(0) { self } else { self.emitter.op(Op::PtrAdd, self.ty, &[self, bytes]) }
    }

    pub fn compare(self, predicate: IntPredicate, right: impl Operand<'e>) -> Self {
        let right = right.like(self).value;
        self.emitter.with(|builder| {
            let folded = fold::compare(builder, predicate, self.value, right);
            folded.unwrap_or_else(|| builder.icmp(predicate, self.value, right))
        })
    }

    comparisons!(equals Eq, differs Ne, ult Ult, ule Ule, ugt Ugt, uge Uge, slt Slt, sle Sle, sgt Sgt, sge Sge);

    pub fn fcmp(self, predicate: FloatPredicate, right: Self) -> Self {
        self.emitter.with(|builder| builder.fcmp(predicate, self.value, right.value))
    }

    pub fn is_nan(self) -> Self {
        self.fcmp(FloatPredicate::Uno, self)
    }

    pub fn select(self, if_true: Self, if_false: impl Operand<'e>) -> Self {
        let (if_true, if_false) = (if_true.value, if_false.like(if_true).value);
        self.emitter.with(|builder| {
            let folded = fold::select(builder, self.value, if_true, if_false);
            folded.unwrap_or_else(|| builder.select(self.value, if_true, if_false))
        })
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'e, Right: Operand<'e>> std::ops::$trait<Right> for Expr<'e> {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.binary(Op::$op, right)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div UDiv, Rem rem URem, Shl shl Shl, Shr shr LShr);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl std::ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl std::ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.number(0) - self
    }
}
