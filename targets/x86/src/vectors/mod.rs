//! SSE2 as the legaliser sees it: the operations that are one instruction, and the hooks for the others.

mod arithmetic;
mod convert;
mod shuffle;

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Comparison, Half, Passing, Register, VectorUnit};
use xllc_ir::{CustomOp, Module, Op, Type, Value};

use crate::instructions::X;

pub const BYTES: Type = Type::vector(Type::I8, 16);
pub const HALVES: Type = Type::vector(Type::I16, 8);
pub const WORDS: Type = Type::vector(Type::I32, 4);
pub const QUADS: Type = Type::vector(Type::I64, 2);
pub const SINGLES: Type = Type::vector(Type::F32, 4);
pub const DOUBLES: Type = Type::vector(Type::F64, 2);

/// The one instruction that does `op` on every lane of a register of type `ty`, from one of type `from`.
pub fn lanewise_row(op: Op, ty: Type, from: Type) -> Option<X> {
    use X::*;
    let of_width = |rows: &[X]| rows.get(ty.bits().ilog2() as usize - 3).copied();
    let of_float = |single: X, double: X| Some(if ty == SINGLES { single } else { double });
    match (op, ty, from) {
        (Op::SiToFp, SINGLES, WORDS) => Some(Cvtdq2ps),
        (Op::FpToSi, WORDS, SINGLES) => Some(Cvttps2dq),
        _ if ty != from => None,
        (Op::Add, ..) => of_width(&[Paddb, Paddw, Paddd, Paddq]),
        (Op::Sub, ..) => of_width(&[Psubb, Psubw, Psubd, Psubq]),
        (Op::And, ..) => Some(Pand),
        (Op::Or, ..) => Some(Por),
        (Op::Xor, ..) => Some(Pxor),
        (Op::Mul, HALVES, _) => Some(Pmullw),
        (Op::MulHiS, HALVES, _) => Some(Pmulhw),
        (Op::MulHiU, HALVES, _) => Some(Pmulhuw),
        (Op::SAddSat, ..) => of_width(&[Paddsb, Paddsw]),
        (Op::UAddSat, ..) => of_width(&[Paddusb, Paddusw]),
        (Op::SSubSat, ..) => of_width(&[Psubsb, Psubsw]),
        (Op::USubSat, ..) => of_width(&[Psubusb, Psubusw]),
        (Op::UMin, BYTES, _) => Some(Pminub),
        (Op::UMax, BYTES, _) => Some(Pmaxub),
        (Op::SMin, HALVES, _) => Some(Pminsw),
        (Op::SMax, HALVES, _) => Some(Pmaxsw),
        (Op::FAdd, ..) => of_float(Addps, Addpd),
        (Op::FSub, ..) => of_float(Subps, Subpd),
        (Op::FMul, ..) => of_float(Mulps, Mulpd),
        (Op::FDiv, ..) => of_float(Divps, Divpd),
        (Op::Sqrt, ..) => of_float(Sqrtps, Sqrtpd),
        _ => None,
    }
}

/// As llc passes it: in registers if the number of lanes is a power of two, or one register has room to widen it.
pub fn passing(module: &Module, ty: Type) -> Passing {
    let (lanes, bits) = (ty.lanes(), module.layout.scalar_bits(ty));
    let is_usual = matches!(bits, 8 | 16 | 32 | 64);
    match lanes {
        1 => Passing::AsHeld,
        2 | 4 | 8 | 16 if !is_usual && bits <= 128 / lanes && ty.element().is_int() => {
            let register = Type::vector(Type::int(128 / lanes), lanes);
            Passing::Packed { carrier: register, word: register }
        }
        3 if matches!(ty.element(), Type::I8 | Type::I16) => Passing::ByLanes,
        _ if is_usual && (lanes.is_power_of_two() || lanes * bits <= 128) => Passing::AsHeld,
        _ => Passing::ByLanes,
    }
}

pub struct Sse2;

impl VectorUnit for Sse2 {
    fn register_bits(&self) -> u32 {
        128
    }

    fn lanewise<'e>(&self, op: Op, ty: Type, operands: &[Register<'e>]) -> Option<Expr<'e>> {
        arithmetic::lanewise(op, ty, operands)
    }

    fn compare<'e>(&self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        arithmetic::compare(test, left, right)
    }

    fn shuffle<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        shuffle::permute(sources, picks)
    }

    fn unpack<'e>(&self, op: Op, ty: Type, source: Register<'e>, half: Half) -> Option<Expr<'e>> {
        convert::unpack(op, ty, source, half)
    }

    fn pack<'e>(&self, op: Op, ty: Type, low: Register<'e>, high: Option<Register<'e>>) -> Option<Expr<'e>> {
        convert::pack(op, ty, low, high)
    }

    fn reduce<'e>(&self, step: Op, source: Expr<'e>, lanes: u32) -> Option<Expr<'e>> {
        ((step, source.ty, lanes) == (Op::Add, BYTES, 8)).then(|| binary(X::Psadbw, source, source.number(0)))
    }

    fn mask_bits<'e>(&self, mask: Expr<'e>, _word: u32) -> Option<Expr<'e>> {
        let x = match mask.ty {
            BYTES => X::Pmovmskb,
            WORDS => X::Movmskps,
            QUADS => X::Movmskpd,
            _ => return None,
        };
        Some(row(x, Type::I32, &[mask], None))
    }

    fn lane_moves(&self, lane: Type) -> Option<[&'static CustomOp; 2]> {
        (lane == Type::I16).then(|| [X::Pextrw.operation(), X::Pinsrw.operation()])
    }
}

/// A row of the table on some registers and an immediate, with a result of type `ty`. It takes their bits as they are.
fn row<'e>(x: X, ty: Type, inputs: &[Expr<'e>], immediate: Option<u32>) -> Expr<'e> {
    inputs[0].emitter.with(|builder| {
        let immediate = immediate.map(|number| builder.int(Type::I32, number.into()));
        let operands: SmallVec<[Value; 3]> = inputs.iter().map(|each| each.value).chain(immediate).collect();
        builder.custom(x.operation(), ty, &operands)
    })
}

fn binary<'e>(x: X, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    row(x, left.ty, &[left, right], None)
}

fn with_immediate(x: X, source: Expr<'_>, immediate: u32) -> Expr<'_> {
    row(x, source.ty, &[source], Some(immediate))
}

/// The row that interleaves one half of the lanes of two registers, for lanes of so many bits.
fn interleaving(half: Half, bits: u32) -> X {
    let rows = match half {
        Half::Low => [X::Punpcklbw, X::Punpcklwd, X::Punpckldq, X::Punpcklqdq],
        Half::High => [X::Punpckhbw, X::Punpckhwd, X::Punpckhdq, X::Punpckhqdq],
    };
    rows[bits.ilog2() as usize - 3]
}
