//! NEON as the legaliser sees it: the operations that the selector takes, and the hooks for the others.

mod compare;
pub mod intrinsics;
mod shuffle;

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_backend::table_of;
use xllc_backend::vectors::{Comparison, Half, Passing, Register, VectorUnit, WidthMoves};
use xllc_ir::{Body, CustomOp, Effects, Module, Op, Type, Value};

pub use compare::{flushed_comparison, may_flush};

use crate::instructions::Arm;
use crate::legalize::Own;

const fn vector(lane: Type, lanes: u32) -> Type {
    Type::vector(lane, lanes)
}

/// The first three are all that there are without NEON.
#[rustfmt::skip]
pub static LEGAL_TYPES: [Type; 15] = [
    Type::I32, Type::F32, Type::F64,
    vector(Type::I8, 8), vector(Type::I16, 4), vector(Type::I32, 2), vector(Type::I64, 1), vector(Type::F32, 2), vector(Type::F64, 1),
    vector(Type::I8, 16), vector(Type::I16, 8), vector(Type::I32, 4), vector(Type::I64, 2), vector(Type::F32, 4), vector(Type::F64, 2),
];

/// Rows are operations of the IR too, each as signed and as unsigned. They take what their fields do, in that order.
const FIRST_ID: u32 = 256;
static OPERATIONS: [CustomOp; 2 * Arm::ALL.len()] = table_of!(2 * Arm::ALL.len(), |index| CustomOp::new(
    Arm::ALL[index / 2].row().name.as_str(),
    FIRST_ID + index as u32,
    Effects::NONE
));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub arm: Arm,
    pub is_unsigned: bool,
}

impl Arm {
    /// As an operation that is signed, or has no sign.
    pub const fn plain(self) -> Operation {
        Operation { arm: self, is_unsigned: false }
    }

    pub const fn unsigned(self) -> Operation {
        Operation { arm: self, is_unsigned: true }
    }
}

impl Operation {
    pub fn of(body: &Body, value: Value) -> Option<Self> {
        let index = body.as_custom(value)?.id.checked_sub(FIRST_ID)? as usize;
        Some(Self { arm: Arm::ALL[index / 2], is_unsigned: index % 2 == 1 })
    }

    /// Another row with the same sign.
    pub fn with(self, arm: Arm) -> Self {
        Self { arm, ..self }
    }

    fn custom(self) -> &'static CustomOp {
        &OPERATIONS[2 * self.arm as usize + usize::from(self.is_unsigned)]
    }

    fn giving<'e>(self, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        let values: SmallVec<[Value; 3]> = operands.iter().map(|each| each.value).collect();
        operands[0].emitter.with(|builder| builder.custom(self.custom(), ty, &values))
    }

    fn on<'e>(self, operands: &[Expr<'e>]) -> Expr<'e> {
        self.giving(operands[0].ty, operands)
    }
}

fn is_quad(ty: Type) -> bool {
    ty.lanes() * ty.bits() == 128
}

/// A register of the same size, as integers of so many bits.
fn as_lanes(register: Expr<'_>, bits: u32) -> Expr<'_> {
    register.bits_as(vector(Type::int(bits), register.ty.lanes() * register.bits() / bits))
}

fn word(like: Expr<'_>, number: u32) -> Expr<'_> {
    like.emitter.int(Type::I32, number.into())
}

fn moves() -> WidthMoves {
    WidthMoves { low: Own::LowHalf.operation(), high: Own::HighHalf.operation(), join: Own::Join.operation() }
}

/// For legal types, of which one is a vector. Floats go to the VFP lane by lane where NEON may not or cannot do them.
pub fn action(op: Op, ty: Type, from: Type, can_fuse: bool) -> Action {
    use Op::*;
    let is_legal = match op {
        Bitcast => true,
        Select => !from.is_vector(),
        BuildVector | InsertElement => !is_quad(ty) || ty.element() == Type::F32,
        ExtractElement => !is_quad(from) && from.bits() >= 32 && from.element() != Type::I64,
        SiToFp | UiToFp | FpToSi | FpToUi | FpToSiSat | FpToUiSat => ty.bits() == 32 && from.bits() == 32,
        _ if ty != from => false,
        FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt => true,
        Fma => can_fuse,
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | SAddSat | UAddSat | SSubSat | USubSat => true,
        Mul | SMin | SMax | UMin | UMax | Abs | Ctlz => ty.bits() < 64,
        Ctpop => ty.bits() == 8,
        _ => false,
    };
    let has_scalar_lanes = !matches!(op, BuildVector | InsertElement)
        || matches!(ty.element(), Type::I32 | Type::F32 | Type::F64);
    if is_legal && has_scalar_lanes { Action::Legal } else { Action::Expand }
}

/// As llc passes it: short integer lanes are widened to fill a register, and an odd number of lanes go together only if
/// a legal vector has the next power of two.
pub fn passing(module: &Module, ty: Type) -> Passing {
    let (lanes, bits) = (ty.lanes(), module.layout.scalar_bits(ty));
    let is_usual = matches!(bits, 8 | 16 | 32 | 64) && !matches!(ty.element(), Type::F16 | Type::BF16);
    let filled = (64 / lanes).max(bits.next_power_of_two()).max(8);
    match lanes {
        1 => Passing::ByLanes,
        2 | 4 | 8 | 16 if ty.element().is_int() && filled != bits && lanes * filled <= 128 => {
            let register = vector(Type::int(filled), lanes);
            Passing::Packed { carrier: register, word: register }
        }
        _ if !is_usual => Passing::ByLanes,
        _ if lanes.is_power_of_two() || matches!(lanes.next_power_of_two() * bits, 64 | 128) => {
            Passing::AsHeld
        }
        _ if ty.element() == Type::I64 => Passing::Packed { carrier: ty, word: vector(Type::I64, 1) },
        _ => Passing::ByLanes,
    }
}

pub struct Neon;

impl VectorUnit for Neon {
    fn register_bits(&self) -> u32 {
        128
    }

    fn narrowest_register_bits(&self) -> u32 {
        64
    }

    fn width_moves(&self) -> Option<WidthMoves> {
        Some(moves())
    }

    fn lanewise<'e>(&self, op: Op, ty: Type, operands: &[Register<'e>]) -> Option<Expr<'e>> {
        let first = operands[0].value;
        match op {
            Op::Ctpop => {
                let counts = std::iter::successors(Some(as_lanes(first, 8).unary(Op::Ctpop)), |&each| {
                    let wider = vector(Type::int(2 * each.bits()), each.ty.lanes() / 2);
                    (each.ty != ty).then(|| Arm::Vpaddl.unsigned().giving(wider, &[each]))
                });
                counts.last()
            }
            Op::Mul => {
                let is_unsigned = [true, false]
                    .into_iter()
                    .find(|&sign| operands.iter().all(|each| each.facts.fit(32, !sign)))?;
                let factors = [0, 1].map(|index| narrowed(operands[index].value, None));
                let product =
                    Operation { arm: Arm::Vmull, is_unsigned }.giving(vector(Type::I64, 2), &factors);
                Some(if is_quad(ty) { product } else { moves().half(product, Half::Low) })
            }
            _ => None,
        }
    }

    fn compare<'e>(&self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        match test {
            Comparison::Int(predicate) => compare::integers(predicate, left, right),
            Comparison::Float(predicate) => compare::floats(predicate, left, right),
        }
    }

    fn shuffle<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        shuffle::permute(sources, picks)
    }

    fn unpack<'e>(&self, op: Op, ty: Type, source: Register<'e>, half: Half) -> Option<Expr<'e>> {
        let long = Operation { arm: Arm::Vmovl, is_unsigned: op == Op::ZExt };
        let widen = |double: Expr<'e>| long.giving(vector(ty.element(), double.ty.lanes()), &[double]);
        matches!(op, Op::ZExt | Op::SExt).then(|| match is_quad(ty) {
            true => widen(moves().half(source.value, half)),
            false => moves().half(widen(source.value), half),
        })
    }

    fn pack<'e>(&self, op: Op, ty: Type, low: Register<'e>, high: Option<Register<'e>>) -> Option<Expr<'e>> {
        let high = high.map(|each| each.value);
        (op == Op::Trunc).then(|| match is_quad(ty) {
            true => moves().join(narrowed(low.value, None), high.map(|each| narrowed(each, None))),
            false => narrowed(low.value, high),
        })
    }

    fn reduce<'e>(&self, step: Op, source: Expr<'e>, lanes: u32) -> Option<Expr<'e>> {
        let pairwise = match step {
            _ if is_quad(source.ty) => return None,
            Op::Add => Arm::Vpadd.plain(),
            Op::SMin | Op::UMin => Operation { arm: Arm::Vpmin, is_unsigned: step == Op::UMin },
            Op::SMax | Op::UMax => Operation { arm: Arm::Vpmax, is_unsigned: step == Op::UMax },
            _ => return None,
        };
        Some((0..lanes.ilog2()).fold(source, |each, _| pairwise.on(&[each, each])))
    }

    fn mask_bits<'e>(&self, mask: Expr<'e>, _word: u32) -> Option<Expr<'e>> {
        let mask = if is_quad(mask.ty) && mask.bits() > 8 { narrowed(mask, None) } else { mask };
        let bits = Some(mask.bits()).filter(|&bits| bits < 64)?;
        let lanes = 64 / bits;
        let weights = (0..lanes).fold(0, |all, lane| all | 1 << (lane * bits + lane));
        let weighted =
            |double: Expr<'e>| double & double.emitter.int(vector(Type::I64, 1), weights).bits_as(double.ty);
        let [low, high] = match is_quad(mask.ty) {
            true => [Half::Low, Half::High].map(|half| weighted(moves().half(mask, half))),
            false => [weighted(mask); 2],
        };
        let sums = self.reduce(Op::Add, Arm::Vpadd.plain().on(&[low, high]), lanes / 2)?;
        Some(match bits {
            32 => sums.emitter.with(|builder| builder.extract_element(sums.value, 0)),
            _ => Arm::GetLane
                .unsigned()
                .giving(Type::I32, &[as_lanes(sums, bits << u8::from(is_quad(mask.ty))), word(sums, 0)]),
        })
    }

    fn lane_moves(&self, _lane: Type) -> Option<[&'static CustomOp; 2]> {
        Some([Arm::GetLane.unsigned().custom(), Arm::SetLane.plain().custom()])
    }
}

/// The low half of each lane of a `q` register, or of one or two `d` registers, in a `d` register.
fn narrowed<'e>(low: Expr<'e>, high: Option<Expr<'e>>) -> Expr<'e> {
    let wide = if is_quad(low.ty) { low } else { moves().join(low, high) };
    if Operation::of(&wide.emitter.builder(), wide.value).is_some_and(|each| each.arm == Arm::Vmovl) {
        return wide.emitter.operand(wide.value, 0);
    }
    Arm::Vmovn.plain().giving(vector(Type::int(wide.bits() / 2), wide.ty.lanes()), &[wide])
}
