//! HVX as the shared vector legaliser sees it.
//!
//! Its legal types are one register of bytes, halves or words, their masks, and the pair that intrinsics take. What plain
//! IR cannot say is a [`custom::VECTOR`] operation that names a row of the instruction table.

pub mod arithmetic;
mod lanes;
mod memory;
mod networks;
mod shuffle;

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_backend::vectors::{Comparison, Half, Register, VectorUnit, WidthMoves};
use xllc_ir::{Access, Body, Constant, ConstantKind, Op, Type, Value};

pub use lanes::lower;
pub use memory::load_around;

use crate::instructions::Hex;
use crate::legalize::custom;
use crate::machine::Subtarget;
use crate::processors::HVX_V62;
use crate::registers::VECTOR_BYTES;

const BITS: u32 = 8 * VECTOR_BYTES;
/// A factor of one in each byte of a word.
pub const BYTE_ONES: i64 = 0x0101_0101;

/// One register with lanes of so many bits.
pub const fn register(lane_bits: u32) -> Type {
    Type::vector(Type::int(lane_bits), BITS / lane_bits)
}

/// The mask for such a register. Each of its lanes owns a bit for each byte, and those are equal.
pub const fn mask(lane_bits: u32) -> Type {
    register(lane_bits).with_element(Type::I1)
}

pub const PAIR: Type = Type::vector(Type::I32, 2 * BITS / 32);

static MOVES: WidthMoves = WidthMoves {
    low: &custom::OPS[custom::LOW as usize],
    high: &custom::OPS[custom::HIGH as usize],
    join: &custom::OPS[custom::JOIN as usize],
};

pub fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.element() == Type::I1
}

/// Of legal types, one of which is a vector.
pub fn action(subtarget: &Subtarget, op: Op, ty: Type, from: Type) -> Action {
    use Op::*;
    let is_single = |ty: Type| ty.is_vector() && ty != PAIR && !is_mask(ty);
    let is_legal = match op {
        ExtractElement | InsertElement => return Action::Custom,
        Select if from == Type::I1 && is_mask(ty) => return Action::Custom,
        _ if is_mask(from) && lanes::logic_of_reduction(op).is_some() => return Action::Custom,
        Bitcast => is_single(ty) && is_single(from),
        BuildVector => ty == register(32),
        And | Or | Xor => ty != PAIR,
        Select => from == Type::I1 || is_single(ty),
        ICmp => is_single(from),
        SExt | ZExt => is_mask(from) && is_single(ty),
        _ => is_single(ty) && arithmetic::row(op, ty.bits()).is_some_and(|hex| subtarget.has_row(hex)),
    };
    if is_legal { Action::Legal } else { Action::Expand }
}

/// A row on its inputs, which may be of any legal types that lie in the right registers.
pub fn apply<'e>(hex: Hex, ty: Type, inputs: &[Expr<'e>]) -> Expr<'e> {
    let row = word(inputs[0], hex as i64);
    let operands: SmallVec<[Value; 5]> = [row].iter().chain(inputs).map(|each| each.value).collect();
    row.emitter.with(|builder| builder.custom(custom::op(custom::VECTOR), ty, &operands))
}

/// The row of an operation that [`apply`] made. Its inputs are the operands from 1 on.
pub fn applied(body: &Body, value: Value) -> Option<Hex> {
    body.as_custom(value).filter(|op| op.id == custom::VECTOR)?;
    Hex::ALL.get(body.as_bits(body.operand(value, 0))? as usize).copied()
}

/// The two results of a row that makes a pair, the low one first, as registers of type `ty`.
pub fn apply_wide<'e>(hex: Hex, ty: Type, inputs: &[Expr<'e>]) -> [Expr<'e>; 2] {
    let pair = apply(hex, PAIR, inputs);
    [Half::Low, Half::High].map(|half| MOVES.half(pair, half).bits_as(ty))
}

/// An `i32`, from the emitter of any value.
pub fn word(any: Expr<'_>, number: i64) -> Expr<'_> {
    any.emitter.int(Type::I32, number)
}

/// The constant whose lanes have these bits.
fn constant(any: Expr<'_>, ty: Type, lane: impl Fn(u32) -> u64) -> Expr<'_> {
    let lanes = (0..ty.lanes()).map(|index| Constant::new(ty.element(), ConstantKind::Bits(lane(index))));
    any.emitter.with(|builder| builder.constant(Constant::new(ty, ConstantKind::Members(lanes.collect()))))
}

/// What a value is a bit cast of, or else itself.
pub fn uncast(body: &Body, mut value: Value) -> Value {
    while let Some([source]) = body.matches(value, Op::Bitcast) {
        value = source;
    }
    value
}

/// A vector of integers of any length, register by register. The last may have undefined lanes.
pub fn slices(vector: Expr<'_>) -> Vec<Expr<'_>> {
    let (lanes, each) = (vector.ty.lanes(), BITS / vector.bits());
    if lanes == each {
        return vec![vector];
    }
    let slice = |first: u32| vector.pick((first..first + each).map(|lane| (lane < lanes).then_some(lane)));
    (0..lanes).step_by(each as usize).map(slice).collect()
}

impl VectorUnit for Subtarget {
    fn register_bits(&self) -> u32 {
        BITS
    }

    fn width_moves(&self) -> Option<WidthMoves> {
        Some(MOVES)
    }

    /// Shorter ones are quicker in the scalar core, and cross calls there.
    fn fewest_lanes(&self) -> u32 {
        5
    }

    /// A thread must own the unit before it may use it, which scalar code cannot count on.
    fn copies_memory(&self) -> bool {
        false
    }

    fn has_predicates(&self) -> bool {
        true
    }

    fn lanewise<'e>(&self, op: Op, _ty: Type, operands: &[Register<'e>]) -> Option<Expr<'e>> {
        arithmetic::lanewise(self, op, operands)
    }

    fn compare<'e>(&self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        let Comparison::Int(predicate) = test else { return None };
        Some(left.emitter.with(|builder| builder.icmp(predicate, left.value, right.value)))
    }

    fn shuffle<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        shuffle::lower(self, sources, picks)
    }

    fn unpack<'e>(&self, op: Op, ty: Type, source: Register<'e>, half: Half) -> Option<Expr<'e>> {
        let hex = match (op, source.value.bits()) {
            (Op::SExt, 8) => Hex::V6_vunpackb,
            (Op::ZExt, 8) => Hex::V6_vunpackub,
            (Op::SExt, 16) => Hex::V6_vunpackh,
            (Op::ZExt, 16) => Hex::V6_vunpackuh,
            _ => return None,
        };
        Some(MOVES.half(apply(hex, PAIR, &[source.value]), half).bits_as(ty))
    }

    fn pack<'e>(&self, op: Op, ty: Type, low: Register<'e>, high: Option<Register<'e>>) -> Option<Expr<'e>> {
        (op == Op::Trunc).then(|| arithmetic::pack(self, ty, low.value, high.unwrap_or(low).value))
    }

    /// A multiplier adds up the lanes within each word at once.
    fn reduce<'e>(&self, step: Op, source: Expr<'e>, lanes: u32) -> Option<Expr<'e>> {
        let words = lanes * source.bits() / 32;
        if step != Op::Add || source.bits() == 32 || words == 0 {
            return None;
        }
        let hex = if source.bits() == 8 { Hex::V6_vrmpyub } else { Hex::V6_vdmpyhb };
        let sums = apply(hex, register(32), &[source, word(source, BYTE_ONES)]);
        Some(lanes::fold_words(Op::Add, sums, words).bits_as(source.ty))
    }

    fn mask_bits<'e>(&self, mask: Expr<'e>, word: u32) -> Option<Expr<'e>> {
        Some(lanes::mask_bits(mask, word))
    }

    fn load_prefix<'e>(&self, ty: Type, pointer: Expr<'e>, bytes: u32, access: Access) -> Option<Expr<'e>> {
        Some(memory::load_prefix(ty, pointer, bytes, access))
    }

    fn store_prefix<'e>(&self, pointer: Expr<'e>, value: Expr<'e>, bytes: u32, access: Access) -> bool {
        let first = constant(pointer, mask(8), |byte| u64::from(byte < bytes));
        memory::store_masked(pointer, value, first, bytes, access);
        true
    }

    fn has_masked_access(&self, _register: Type, _access: Access) -> bool {
        self.has(HVX_V62)
    }

    fn masked_load<'e>(&self, ty: Type, pointer: Expr<'e>, mask: Expr<'e>, access: Access) -> Expr<'e> {
        memory::load_masked(ty, pointer, mask, access)
    }

    fn masked_store<'e>(&self, pointer: Expr<'e>, value: Expr<'e>, mask: Expr<'e>, access: Access) {
        memory::store_masked(pointer, value, mask, VECTOR_BYTES, access);
    }
}
