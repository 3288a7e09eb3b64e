//! SSE and AVX as the legaliser sees them: the operations that are one instruction, and the hooks for the others.
//!
//! With AVX2 the hooks work on 256 bits too. With AVX alone those types are legal, for floats, logic, intrinsics and
//! calls, and the rest is done by halves. Most instructions of 256 bits treat each half by itself.

mod arithmetic;
mod convert;
mod crossing;
pub mod halves;
mod shuffle;

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Comparison, Half, Passing, Register, VectorUnit, WidthMoves};
use xllc_ir::{Access, Constant, ConstantKind, CustomOp, Effects, Module, Op, Type, Value};

use crate::instructions::{Encoding, X};
use crate::machine::Subtarget;
use crate::processors::{AVX2, SSE4_1};
use crate::select::is_long;

/// These three are no rows: most often they need no instruction, or become part of another.
pub static LOW_HALF: CustomOp = CustomOp::new("x86.low", u32::MAX, Effects::NONE);
pub static HIGH_HALF: CustomOp = CustomOp::new("x86.high", u32::MAX - 1, Effects::NONE);
pub static JOIN: CustomOp = CustomOp::new("x86.join", u32::MAX - 2, Effects::NONE);

static MOVES: WidthMoves = WidthMoves { low: &LOW_HALF, high: &HIGH_HALF, join: &JOIN };

fn of_width(ty: Type, rows: &[X]) -> Option<X> {
    rows.get(ty.bits().ilog2() as usize - 3).copied()
}

impl Subtarget {
    /// Whether the function may use a row on registers of this type.
    fn has_row(&self, x: X, ty: Type) -> bool {
        let encoding = if is_long(ty) { Encoding::Long } else { x.row().first_encoding() };
        self.has(x.row().needs_in(encoding))
    }
}

/// The one instruction that does `op` on every lane of a register of type `ty`, from one of type `from`.
pub fn lanewise_row(op: Op, ty: Type, from: Type, subtarget: &Subtarget) -> Option<X> {
    let of_float = |single: X, double: X| Some(if ty.element() == Type::F32 { single } else { double });
    let logic =
        |integers: X, floats: X| Some(if subtarget.has_row(integers, ty) { integers } else { floats });
    let x = match (op, ty.element(), from.element()) {
        _ if ty.lanes() != from.lanes() || !from.is_vector() => None,
        (Op::SiToFp, Type::F32, Type::I32) => Some(X::Cvtdq2ps),
        (Op::FpToSi, Type::I32, Type::F32) => Some(X::Cvttps2dq),
        (Op::SiToFp, Type::F64, Type::I32) => Some(X::Cvtdq2pd),
        (Op::FpToSi, Type::I32, Type::F64) => Some(X::Cvttpd2dq),
        (Op::FpExt, Type::F64, Type::F32) => Some(X::Cvtps2pd),
        (Op::FpTrunc, Type::F32, Type::F64) => Some(X::Cvtpd2ps),
        _ if ty != from || ty.element() == Type::I1 => None,
        (Op::Add, ..) => of_width(ty, &[X::Paddb, X::Paddw, X::Paddd, X::Paddq]),
        (Op::Sub, ..) => of_width(ty, &[X::Psubb, X::Psubw, X::Psubd, X::Psubq]),
        (Op::And, ..) => logic(X::Pand, X::Andps),
        (Op::Or, ..) => logic(X::Por, X::Orps),
        (Op::Xor, ..) => logic(X::Pxor, X::Xorps),
        (Op::Mul, Type::I16, _) => Some(X::Pmullw),
        (Op::MulHiS, Type::I16, _) => Some(X::Pmulhw),
        (Op::MulHiU, Type::I16, _) => Some(X::Pmulhuw),
        (Op::SAddSat, ..) => of_width(ty, &[X::Paddsb, X::Paddsw]),
        (Op::UAddSat, ..) => of_width(ty, &[X::Paddusb, X::Paddusw]),
        (Op::SSubSat, ..) => of_width(ty, &[X::Psubsb, X::Psubsw]),
        (Op::USubSat, ..) => of_width(ty, &[X::Psubusb, X::Psubusw]),
        (Op::UMin, ..) => of_width(ty, &[X::Pminub, X::Pminuw, X::Pminud]),
        (Op::UMax, ..) => of_width(ty, &[X::Pmaxub, X::Pmaxuw, X::Pmaxud]),
        (Op::SMin, ..) => of_width(ty, &[X::Pminsb, X::Pminsw, X::Pminsd]),
        (Op::SMax, ..) => of_width(ty, &[X::Pmaxsb, X::Pmaxsw, X::Pmaxsd]),
        (Op::Abs, ..) => of_width(ty, &[X::Pabsb, X::Pabsw, X::Pabsd]),
        (Op::FAdd, ..) => of_float(X::Addps, X::Addpd),
        (Op::FSub, ..) => of_float(X::Subps, X::Subpd),
        (Op::FMul, ..) => of_float(X::Mulps, X::Mulpd),
        (Op::FDiv, ..) => of_float(X::Divps, X::Divpd),
        (Op::Sqrt, ..) => of_float(X::Sqrtps, X::Sqrtpd),
        (Op::Floor | Op::Ceil | Op::FTrunc | Op::Rint | Op::NearbyInt | Op::RoundEven, ..) => {
            of_float(X::Roundps, X::Roundpd)
        }
        _ => None,
    };
    let fills = |ty: Type| matches!(ty.lanes() * ty.bits(), 128 | 256);
    x.filter(|&x| fills(ty) && fills(from) && subtarget.has_row(x, if is_long(from) { from } else { ty }))
}

/// As llc passes it: in registers if the number of lanes is a power of two, or one register has room to widen it.
pub fn passing(module: &Module, ty: Type, subtarget: &Subtarget) -> Passing {
    let (lanes, bits) = (ty.lanes(), module.layout.scalar_bits(ty));
    let (is_usual, widest) = (matches!(bits, 8 | 16 | 32 | 64), if subtarget.has_avx() { 256 } else { 128 });
    let promoted = [128, 256].into_iter().find(|&width| width <= widest && bits.max(8) * lanes <= width);
    match (lanes, promoted) {
        (1, _) => Passing::AsHeld,
        (2 | 4 | 8 | 16 | 32, Some(width)) if !is_usual && width / lanes <= 64 && ty.element().is_int() => {
            let register = Type::vector(Type::int(width / lanes), lanes);
            Passing::Packed { carrier: register, word: register }
        }
        (3, _) if matches!(ty.element(), Type::I8 | Type::I16) => Passing::ByLanes,
        _ if !is_usual || !lanes.is_power_of_two() && lanes * bits > widest => Passing::ByLanes,
        _ if lanes * bits > 128 && subtarget.has_avx() && !subtarget.has(AVX2) => {
            let lane = Type::int(bits);
            Passing::Packed {
                carrier: Type::vector(lane, lanes.next_power_of_two()),
                word: Type::vector(lane, 256 / bits),
            }
        }
        _ => Passing::AsHeld,
    }
}

impl VectorUnit for Subtarget {
    fn register_bits(&self) -> u32 {
        if self.has(AVX2) { 256 } else { 128 }
    }

    fn narrowest_register_bits(&self) -> u32 {
        128
    }

    fn width_moves(&self) -> Option<WidthMoves> {
        Some(MOVES)
    }

    fn lanewise<'e>(&self, op: Op, ty: Type, operands: &[Register<'e>]) -> Option<Expr<'e>> {
        self.lanewise_steps(op, ty, operands)
    }

    fn compare<'e>(&self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        self.compare_lanes(test, left, right)
    }

    fn blend<'e>(&self, mask: Expr<'e>, if_set: Expr<'e>, if_clear: Expr<'e>) -> Option<Expr<'e>> {
        arithmetic::extreme(mask, if_set, if_clear).or_else(|| self.by_signs(mask, if_set, if_clear))
    }

    fn shuffle<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        self.permute(sources, picks)
    }

    fn unpack<'e>(&self, op: Op, ty: Type, source: Register<'e>, half: Half) -> Option<Expr<'e>> {
        self.widen(op, ty, source, half)
    }

    fn pack<'e>(&self, op: Op, ty: Type, low: Register<'e>, high: Option<Register<'e>>) -> Option<Expr<'e>> {
        self.narrow(op, ty, low, high)
    }

    fn reduce<'e>(&self, step: Op, source: Expr<'e>, lanes: u32) -> Option<Expr<'e>> {
        match (step, source.bits(), lanes) {
            (Op::Add, 8, 8) => Some(binary(X::Psadbw, source, source.number(0))),
            (Op::UMin, 16, 8) if self.has(SSE4_1) => Some(row(X::Phminposuw, source.ty, &[source], None)),
            _ => None,
        }
    }

    fn mask_bits<'e>(&self, mask: Expr<'e>, _word: u32) -> Option<Expr<'e>> {
        let x = match mask.bits() {
            8 => X::Pmovmskb,
            32 => X::Movmskps,
            64 => X::Movmskpd,
            _ => return None,
        };
        Some(row(x, Type::I32, &[mask], None))
    }

    fn lane_moves(&self, lane: Type) -> Option<[&'static CustomOp; 2]> {
        match lane {
            Type::I16 => Some([X::Pextrw, X::Pinsrw].map(X::operation)),
            Type::I8 if self.has(SSE4_1) => Some([X::Pextrb, X::Pinsrb].map(X::operation)),
            _ => None,
        }
    }

    fn has_masked_access(&self, register: Type, _access: Access) -> bool {
        self.has_avx() && register.bits() >= 32
    }

    fn masked_load<'e>(&self, ty: Type, pointer: Expr<'e>, mask: Expr<'e>, _access: Access) -> Expr<'e> {
        let x = if ty.bits() == 32 { X::LoadMaskedSingles } else { X::LoadMaskedDoubles };
        row(x, ty, &[pointer, mask.resize(integers_like(ty), true)], None)
    }

    fn masked_store<'e>(&self, pointer: Expr<'e>, value: Expr<'e>, mask: Expr<'e>, _access: Access) {
        let x = if value.bits() == 32 { X::StoreMaskedSingles } else { X::StoreMaskedDoubles };
        row(x, Type::VOID, &[pointer, mask.resize(integers_like(value.ty), true), value], None);
    }
}

fn integers_like(ty: Type) -> Type {
    ty.with_element(Type::int(ty.bits()))
}

/// A register as long as one of type `like`, with integer lanes of so many bits.
fn with_lanes(like: Type, bits: u32) -> Type {
    Type::vector(Type::int(bits), like.lanes() * like.bits() / bits)
}

/// A constant as long as `like`, whose lanes of so many bits are `lane` of their number.
fn constant<'e>(like: Expr<'e>, bits: u32, lane: impl Fn(u32) -> u64) -> Expr<'e> {
    let ty = with_lanes(like.ty, bits);
    let member =
        |index: u32| Constant::new(ty.element(), ConstantKind::Bits(lane(index) & xllc_ir::mask(bits)));
    like.emitter.with(|builder| {
        builder.constant(Constant::new(ty, ConstantKind::Members((0..ty.lanes()).map(member).collect())))
    })
}

/// A row of the table on some registers and an immediate, with a result of type `ty`. It takes their bits as they are.
fn row<'e>(x: X, ty: Type, inputs: &[Expr<'e>], immediate: Option<u32>) -> Expr<'e> {
    inputs[0].emitter.with(|builder| {
        let immediate = immediate.map(|number| builder.int(Type::I32, number.into()));
        let operands: SmallVec<[Value; 4]> = inputs.iter().map(|each| each.value).chain(immediate).collect();
        builder.custom(x.operation(), ty, &operands)
    })
}

fn binary<'e>(x: X, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    row(x, left.ty, &[left, right], None)
}

fn with_immediate(x: X, source: Expr<'_>, immediate: u32) -> Expr<'_> {
    row(x, source.ty, &[source], Some(immediate))
}

/// What a register is a bit cast of, or else itself.
fn uncast(register: Expr<'_>) -> Expr<'_> {
    let inner = register.emitter.builder().matches(register.value, Op::Bitcast);
    inner.map_or(register, |[source]| register.emitter.wrap(source))
}

/// The row that made a register, if one did.
fn maker(register: Expr) -> Option<X> {
    register.emitter.builder().as_custom(register.value).and_then(X::of_operation)
}

fn is_undefined(register: Expr) -> bool {
    register.emitter.builder().is_undefined(register.value)
}

/// The first 128 bits.
fn low_half(register: Expr<'_>) -> Expr<'_> {
    if is_long(register.ty) { MOVES.half(register, Half::Low) } else { register }
}

/// The row that interleaves one half of the lanes of two registers, for lanes of so many bits.
fn interleaving(half: Half, bits: u32) -> X {
    let rows = match half {
        Half::Low => [X::Punpcklbw, X::Punpcklwd, X::Punpckldq, X::Punpcklqdq],
        Half::High => [X::Punpckhbw, X::Punpckhwd, X::Punpckhdq, X::Punpckhqdq],
    };
    rows[bits.ilog2() as usize - 3]
}
