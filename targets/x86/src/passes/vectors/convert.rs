//! Conversions between widths and kinds of lanes.

use xllc_backend::expr::Expr;
use xllc_ir::{Op, Type};

use super::arithmetic::{equal, greater};
use super::{
    Lowered, Registers, Site, binary, build, is_mask, lane_at, lane_of, register, register_count, row,
    size_of, with_immediate,
};
use crate::instructions::X;
use crate::legalize::{DOUBLES, SINGLES, WORDS};

/// What the upper half of a widened lane gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Zeros,
    Sign,
    /// The lanes are a mask's, so all their bits are alike.
    Same,
}

/// Extends or truncates `lanes` integers to `bits` each, by doubling or halving.
pub fn resize(mut registers: Registers<'_>, lanes: u32, bits: u32, fill: Fill) -> Registers<'_> {
    while registers[0].bits() < bits {
        let wider = Type::int(2 * registers[0].bits());
        let mut halves = Registers::new();
        for &each in &registers {
            let upper = match fill {
                Fill::Zeros => each.number(0),
                Fill::Sign if wider == Type::I64 => greater(each.number(0), each, true),
                _ => each,
            };
            let rows = [X::Punpcklbw, X::Punpckhbw].into_iter().take(register_count(wider, lanes) as usize);
            halves.extend(rows.map(|x| row(x.plus(size_of(each)), register(wider), &[each, upper], None)));
        }
        for each in halves.iter_mut().filter(|_| fill == Fill::Sign && wider != Type::I64) {
            *each = with_immediate(X::PsrawImm.plus(size_of(*each) - 1), *each, wider.bits() / 2);
        }
        registers = halves;
    }
    while registers[0].bits() > bits {
        let narrower = register(Type::int(registers[0].bits() / 2));
        // Packing saturates, so the lanes must fit first.
        let (x, immediate) = match (narrower.bits(), fill) {
            (32, _) => (X::Shufps, Some(0b10_00_10_00)),
            (16, _) => (X::Packssdw, None),
            (_, Fill::Same) => (X::Packsswb, None),
            _ => (X::Packuswb, None),
        };
        for each in registers.iter_mut().filter(|_| fill != Fill::Same) {
            match x {
                X::Packssdw => {
                    *each = with_immediate(X::PsradImm, with_immediate(X::PslldImm, *each, 16), 16)
                }
                X::Packuswb => *each = binary(X::Pand, *each, each.number(0xff)),
                _ => {}
            }
        }
        registers = registers
            .chunks(2)
            .map(|pair| row(x, narrower, &[pair[0], pair[pair.len() - 1]], immediate))
            .collect();
    }
    registers
}

/// A register whose low bits are those of a scalar.
pub fn from_scalar(scalar: Expr<'_>, ty: Type) -> Expr<'_> {
    build(&[if scalar.bits() < 32 { scalar.to_bits().to(Type::I32) } else { scalar }]).bits_as(ty)
}

/// The low bits of a register, as an integer.
pub fn to_scalar(source: Expr<'_>, bits: u32) -> Expr<'_> {
    lane_at(source.bits_as(register(Type::int(bits.max(32)))), 0).to(Type::int(bits))
}

/// A mask as an integer with a bit for each lane.
pub fn mask_bits(registers: Registers<'_>, lanes: u32) -> Expr<'_> {
    let ty = Type::int(lanes);
    if let [only] = registers[..]
        && only.bits() >= 32
    {
        return row(X::Movmskps.plus(size_of(only) - 2), Type::I32, &[only], None).to(ty);
    }
    let words = resize(registers, lanes, 8, Fill::Same)
        .into_iter()
        .map(|each| row(X::Pmovmskb, Type::I32, &[each], None).to(ty));
    words
        .zip(0u32..)
        .map(|(word, index)| word << (16 * index))
        .reduce(|all, each| all | each)
        .expect("a register")
}

/// Converts 32-bit lanes to `double`, two at a time.
fn to_doubles(x: X, registers: Registers<'_>, lanes: u32) -> Registers<'_> {
    let pair = |index: usize| {
        let source = registers[index / 2];
        row(
            x,
            DOUBLES,
            &[if index.is_multiple_of(2) { source } else { with_immediate(X::Pshufd, source, 0xee) }],
            None,
        )
    };
    (0..lanes as usize / 2).map(pair).collect()
}

fn from_doubles(x: X, ty: Type, registers: Registers<'_>) -> Registers<'_> {
    let join = |pair: &[_]| {
        pair.iter()
            .map(|&each| row(x, ty, &[each], None))
            .reduce(|low, high| binary(X::Punpcklqdq, low, high))
    };
    registers.chunks(2).filter_map(join).collect()
}

impl<'e> Site<'e> {
    pub(super) fn convert(self) -> Option<Registers<'e>> {
        let (op, ty, from) = (self.op(), self.ty(), self.original(0).ty);
        let (lanes, to, source) = (ty.lanes(), lane_of(ty), lane_of(from));
        let each = |registers: Registers<'e>, x: X, ty: Type| {
            registers.into_iter().map(|each| row(x, ty, &[each], None)).collect()
        };
        let low_bit = |each: Expr<'e>| binary(X::Pand, each, each.number(1));
        let fill = if matches!(op, Op::SExt | Op::SiToFp) { Fill::Sign } else { Fill::Zeros };
        Some(match op {
            Op::SExt if is_mask(from) => self.operand_in(0, to),
            Op::ZExt if is_mask(from) => self.operand_in(0, to).into_iter().map(low_bit).collect(),
            Op::Trunc if is_mask(ty) => {
                self.operand(0).into_iter().map(|each| equal(low_bit(each), each.number(1))).collect()
            }
            _ if is_mask(from) || is_mask(ty) => return None,
            Op::ZExt | Op::SExt | Op::Trunc | Op::PtrToInt | Op::IntToPtr => {
                resize(self.operand(0), lanes, to.bits(), fill)
            }
            Op::SiToFp | Op::UiToFp if source.bits() + u32::from(op == Op::UiToFp) <= 32 => {
                let words = resize(self.operand(0), lanes, 32, fill);
                if to == Type::F32 {
                    each(words, X::Cvtdq2ps, SINGLES)
                } else {
                    to_doubles(X::Cvtdq2pd, words, lanes)
                }
            }
            Op::FpToSi | Op::FpToUi if to.bits() + u32::from(op == Op::FpToUi) <= 32 => {
                let words = match source {
                    Type::F32 => each(self.operand(0), X::Cvttps2dq, WORDS),
                    _ => from_doubles(X::Cvttpd2dq, WORDS, self.operand(0)),
                };
                resize(words, lanes, to.bits(), fill)
            }
            Op::FpExt => to_doubles(X::Cvtps2pd, self.operand(0), lanes),
            Op::FpTrunc => from_doubles(X::Cvtpd2ps, SINGLES, self.operand(0)),
            _ => return None,
        })
    }

    pub(super) fn bitcast(self) -> Option<Lowered<'e>> {
        let (ty, source) = (self.ty(), self.original(0));
        let bits = self.emitter.module.layout.total_bits(ty);
        Some(match (ty.is_vector(), source.ty.is_vector()) {
            (false, true) if is_mask(source.ty) => {
                Lowered::Scalar(mask_bits(self.operand(0), bits).bits_as(ty))
            }
            _ if is_mask(ty) || is_mask(source.ty) => return None,
            (true, true) => Lowered::Vector(
                self.operand(0).into_iter().map(|each| each.bits_as(register(lane_of(ty)))).collect(),
            ),
            _ if bits > 64 => return None,
            (true, false) => Lowered::Vector(smallvec::smallvec![from_scalar(source, register(lane_of(ty)))]),
            _ => Lowered::Scalar(to_scalar(self.operand(0)[0], bits).bits_as(ty)),
        })
    }
}
