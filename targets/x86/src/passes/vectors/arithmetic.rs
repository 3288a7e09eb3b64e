//! Operations that work on each lane by itself, and reductions.

use xllc_backend::expr::Expr;
use xllc_ir::{Body, IntPredicate, Op, Type, Value, mask};

use super::convert::{Fill, mask_bits, resize};
use super::{Registers, Site, binary, build, is_mask, lane_at, register, row, size_of, with_immediate};
use crate::instructions::X;
use crate::legalize::{HALVES, lanewise_row};
use crate::select::compare_immediate;

/// Both halves of each 64-bit lane from its upper one, or the two exchanged.
const UPPER_WORDS: u32 = 0b11_11_01_01;
const SWAPPED_WORDS: u32 = 0b10_11_00_01;

/// The lanes of a value are the extension of so many bits.
#[derive(Clone, Copy)]
pub struct Range {
    bits: u32,
    is_signed: bool,
}

impl Range {
    pub fn of(body: &Body, value: Value, depth: u32) -> Range {
        let (op, width) = (body.op(value), body.ty(value).bits());
        let uniform = |value: Value| body.as_composite(value)?.as_uniform_bits();
        let inner = |index: usize| Range::of(body, body.operand(value, index), depth + 1);
        let unsigned = |number: u64| Range { bits: 64 - number.leading_zeros(), is_signed: false };
        match op {
            _ if let Some(number) = uniform(value) => unsigned(number),
            Op::ZExt | Op::SExt => {
                Range { bits: body.ty(body.operand(value, 0)).bits(), is_signed: op == Op::SExt }
            }
            Op::And if let Some(kept) = uniform(body.operand(value, 1)) => unsigned(kept),
            Op::LShr | Op::AShr
                if let Some(count) =
                    uniform(body.operand(value, 1)).filter(|&count| count < width.into()) =>
            {
                Range { bits: width - count as u32, is_signed: op == Op::AShr }
            }
            Op::ShuffleVector if depth < 3 && body.is_undefined(body.operand(value, 1)) => inner(0),
            Op::InsertElement if body.op(body.operand(value, 0)) == Op::Poison => inner(1),
            _ => Range { bits: width, is_signed: true },
        }
    }

    fn fits(self, bits: u32, is_signed: bool) -> bool {
        self.bits + u32::from(is_signed && !self.is_signed) <= bits && (is_signed || !self.is_signed)
    }
}

pub fn blend<'e>(mask: Expr<'e>, if_set: Expr<'e>, if_clear: Expr<'e>) -> Expr<'e> {
    binary(X::Por, binary(X::Pand, if_set, mask), binary(X::Pandn, mask, if_clear))
}

fn not(value: Expr<'_>) -> Expr<'_> {
    binary(X::Pxor, value, value.number(-1))
}

/// The top bit of each lane.
fn sign_bits(like: Expr<'_>) -> Expr<'_> {
    like.emitter.int(register(Type::int(like.bits())), 1 << (like.bits() - 1))
}

pub fn equal<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let same = binary(X::Pcmpeqb.plus(size_of(left).min(2)), left, right);
    if left.bits() < 64 {
        same
    } else {
        binary(X::Pand, with_immediate(X::Pshufd, same, SWAPPED_WORDS), same)
    }
}

pub fn greater<'e>(mut left: Expr<'e>, mut right: Expr<'e>, signed: bool) -> Expr<'e> {
    if !signed {
        [left, right] = [left, right].map(|each| binary(X::Pxor, each, sign_bits(each)));
    }
    let above = binary(X::Pcmpgtb.plus(size_of(left).min(2)), left, right);
    if left.bits() < 64 {
        return above;
    }
    // Where the upper halves are equal, the difference's is all ones just if the lower halves borrow.
    let borrows = binary(X::Pand, binary(X::Pcmpeqd, left, right), binary(X::Psubq, right, left));
    with_immediate(X::Pshufd, binary(X::Por, borrows, above), UPPER_WORDS)
}

fn compare<'e>(predicate: IntPredicate, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    match predicate.unsigned() {
        IntPredicate::Eq => equal(left, right),
        IntPredicate::Ugt => greater(left, right, predicate.is_signed()),
        IntPredicate::Ult => greater(right, left, predicate.is_signed()),
        _ => not(compare(predicate.inverse(), left, right)),
    }
}

fn shift(op: Op, value: Expr<'_>, count: u32) -> Expr<'_> {
    let (size, first) =
        (size_of(value), [X::PsllwImm, X::PsrlwImm, X::PsrawImm][op as usize - Op::Shl as usize]);
    match (op, size) {
        (Op::AShr, 0 | 3) => {
            let sign = value.number(1 << (value.bits() - 1 - count));
            binary(X::Psubb.plus(size), binary(X::Pxor, shift(Op::LShr, value, count), sign), sign)
        }
        (_, 0) => binary(
            X::Pand,
            with_immediate(first, value, count),
            value.number(if op == Op::Shl { 0xff << count } else { 0xff >> count }),
        ),
        _ => with_immediate(first.plus(size - 1), value, count),
    }
}

fn multiply<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let upper = |each: Expr<'e>| with_immediate(X::Pshufd, each, UPPER_WORDS);
    match left.bits() {
        8 => {
            let half = |x: X| binary(X::Pmullw, row(x, HALVES, &[left, left], None), binary(x, right, right));
            resize([X::Punpcklbw, X::Punpckhbw].map(half).into_iter().collect(), 16, 8, Fill::Zeros)[0]
        }
        32 => {
            let products = [binary(X::Pmuludq, left, right), binary(X::Pmuludq, upper(left), upper(right))];
            with_immediate(X::Pshufd, row(X::Shufps, left.ty, &products, Some(0b10_00_10_00)), 0b11_01_10_00)
        }
        _ => {
            let crossed = binary(
                X::Paddq,
                binary(X::Pmuludq, upper(left), right),
                binary(X::Pmuludq, upper(right), left),
            );
            binary(X::Paddq, with_immediate(X::PsllqImm, crossed, 32), binary(X::Pmuludq, left, right))
        }
    }
}

fn is_binary(op: Op, lane: Type) -> bool {
    use Op::*;
    op != Sqrt && lanewise_row(op, lane).is_some()
        || matches!(op, Mul | SMin | SMax | UMin | UMax | UAddSat | USubSat | SAddSat | SSubSat)
}

/// One of the operations that [`is_binary`] admits.
fn combine<'e>(op: Op, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    if let Some(x) = lanewise_row(op, left.ty.element()) {
        return binary(x, left, right);
    }
    match op {
        Op::Mul => multiply(left, right),
        Op::SMax | Op::UMax => blend(greater(left, right, op == Op::SMax), left, right),
        Op::SMin | Op::UMin => blend(greater(left, right, op == Op::SMin), right, left),
        Op::USubSat => binary(X::Pand, combine(Op::Sub, left, right), greater(left, right, false)),
        Op::UAddSat => {
            let sum = combine(Op::Add, left, right);
            binary(X::Por, greater(left, sum, false), sum)
        }
        _ => {
            let (zero, wrapped) =
                (left.number(0), combine(if op == Op::SAddSat { Op::Add } else { Op::Sub }, left, right));
            let should_fall =
                if op == Op::SAddSat { greater(zero, right, true) } else { greater(right, zero, true) };
            let limit = binary(X::Pxor, greater(zero, wrapped, true), sign_bits(left));
            blend(binary(X::Pxor, greater(left, wrapped, true), should_fall), limit, wrapped)
        }
    }
}

impl<'e> Site<'e> {
    fn uniform_constant(self, index: usize) -> Option<u64> {
        let operand = self.original(index).value;
        self.emitter.builder().as_composite(operand)?.as_uniform_bits()
    }

    fn map(self, each: impl Fn(Expr<'e>) -> Expr<'e>) -> Option<Registers<'e>> {
        Some(self.operand(0).into_iter().map(each).collect())
    }

    fn zip(self, each: impl Fn(Expr<'e>, Expr<'e>) -> Expr<'e>) -> Option<Registers<'e>> {
        let left = self.operand(0);
        let right = self.operand_in(1, left[0].ty.element());
        Some(left.into_iter().zip(right).map(|(left, right)| each(left, right)).collect())
    }

    pub(super) fn lanewise(self) -> Option<Registers<'e>> {
        use Op::*;
        let op = self.op();
        let from = self.emitter.builder().operands(self.instruction).next()?;
        let from = Some(self.emitter.wrap(from).ty).filter(|from| from.is_vector())?;
        let lane = super::lane_of(from);
        let count = |index: usize| {
            self.uniform_constant(index).filter(|&count| count < lane.bits().into()).map(|count| count as u32)
        };
        let factors = || self.table.factors[&self.instruction].into_iter();
        match op {
            And | Or | Xor => self.zip(|left, right| combine(op, left, right)),
            _ if is_mask(from) => None,
            PtrAdd if self.original(1).ty.is_vector() => self.zip(|left, right| combine(Add, left, right)),
            Mul if lane == Type::I64 && factors().all(|each| each.fits(32, false)) => {
                self.zip(|left, right| binary(X::Pmuludq, left, right))
            }
            // The upper halves' product must vanish from the sum.
            Mul if lane == Type::I32 && factors().all(|each| each.fits(16, true)) => {
                let is_positive = factors().any(|each| !each.is_signed);
                self.zip(|left, right| {
                    binary(
                        X::Pmaddwd,
                        if is_positive { left } else { binary(X::Pand, left, left.number(0xffff)) },
                        right,
                    )
                })
            }
            _ if is_binary(op, lane) => self.zip(|left, right| combine(op, left, right)),
            Shl | LShr | AShr => match count(1) {
                Some(count) => self.map(|each| shift(op, each, count)),
                None => self.shift_by_scalar(lane),
            },
            Fshl | Fshr => {
                let count = count(2).filter(|&count| count > 0)?;
                let up = if op == Fshl { count } else { lane.bits() - count };
                self.zip(|high, low| binary(X::Por, shift(Shl, high, up), shift(LShr, low, lane.bits() - up)))
            }
            Abs => self.map(|each| {
                let sign = greater(each.number(0), each, true);
                combine(Sub, binary(X::Pxor, each, sign), sign)
            }),
            ICmp => {
                let predicate = self.emitter.builder().int_predicate(self.instruction);
                self.zip(|left, right| compare(predicate, left, right))
            }
            FCmp => {
                let (number, is_swapped) =
                    compare_immediate(self.emitter.builder().float_predicate(self.instruction))?;
                let (x, ty) =
                    (X::Cmpps.plus(usize::from(lane == Type::F64)), register(Type::int(lane.bits())));
                self.zip(|left, right| {
                    row(x, ty, &if is_swapped { [right, left] } else { [left, right] }, Some(number as u32))
                })
            }
            FNeg => self.map(|each| binary(X::Xorps, each, sign_bits(each))),
            FAbs => self.map(|each| {
                binary(X::Andps, each, self.emitter.int(sign_bits(each).ty, mask(lane.bits() - 1) as i64))
            }),
            Sqrt => self.map(|each| row(X::Sqrtss.plus(size_of(each)), each.ty, &[each], None)),
            FMulAdd => {
                let products = self.zip(|left, right| combine(FMul, left, right))?;
                Some(
                    products
                        .into_iter()
                        .zip(self.operand(2))
                        .map(|(product, addend)| combine(FAdd, product, addend))
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// SSE2 shifts all lanes by one count.
    fn shift_by_scalar(self, lane: Type) -> Option<Registers<'e>> {
        let (op, counts) = (self.op(), self.original(1).value);
        let is_splat = {
            let body = self.emitter.builder();
            match body.op(counts) {
                Op::ShuffleVector => body.shuffle_mask(counts).iter().all(|&each| each == Some(0)),
                _ => {
                    body.as_custom(counts).is_some_and(|custom| custom.id == X::Pshufd as u32)
                        && body.as_bits(body.operand(counts, 1)) == Some(0)
                }
            }
        };
        if !is_splat || lane == Type::I8 || lane == Type::I64 && op == Op::AShr {
            return None;
        }
        let count = build(&[lane_at(self.operand(1)[0], 0).to(Type::I64)]);
        let first = [X::Psllw, X::Psrlw, X::Psraw][op as usize - Op::Shl as usize];
        self.map(|each| binary(first.plus(size_of(each) - 1), each, count))
    }

    pub(super) fn reduce(self) -> Option<Expr<'e>> {
        use Op::*;
        let (op, ty) = (
            [Add, Mul, And, Or, Xor, SMax, SMin, UMax, UMin][self.op() as usize - ReduceAdd as usize],
            self.original(0).ty,
        );
        if is_mask(ty) {
            let bits = matches!(op, And | Or).then(|| mask_bits(self.operand(0), ty.lanes()))?;
            return Some(if op == And { bits.equals(-1) } else { bits.differs(0) });
        }
        let mut total = self.operand(0).into_iter().reduce(|all, each| combine(op, all, each))?;
        let mut bytes = (ty.lanes() * ty.bits() / 8).min(16);
        while 8 * bytes > ty.bits() {
            bytes /= 2;
            let upper = match bytes {
                4.. => with_immediate(X::Pshufd, total, if bytes == 8 { 0xee } else { 0x55 }),
                _ => with_immediate(X::PsrldqImm, total, bytes),
            };
            total = combine(op, upper, total);
        }
        Some(lane_at(total, 0))
    }
}
