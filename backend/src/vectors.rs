//! How vectors lie in registers and cross calls, and what a target's vector unit must tell the legaliser.

use xllc_ir::{Access, CustomOp, FloatPredicate, IntPredicate, Module, Op, Type};

use crate::expr::Expr;
use crate::lowering::TargetLowering;
pub use crate::vector_widths::WidthMoves;

/// How a vector is held: in `count` registers of one type, of which the last may have lanes to spare.
///
/// What the spare lanes hold is unspecified. They are never stored, and nothing that may trap is done to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// A legal vector; or the element, which need not be legal, if each lane is held by itself.
    pub register: Type,
    pub count: u32,
    pub live_lanes: u32,
}

impl Shape {
    /// With a vector unit, pointers and the floats that it has no lanes for are held as integers. A mask has the
    /// shape of what made it; this gives the one that it takes in a phi or an aggregate.
    pub fn of<T: TargetLowering + ?Sized>(target: &T, module: &Module, ty: Type) -> Self {
        let (element, lanes) = (ty.element(), ty.lanes());
        let register = match target.vector_unit() {
            _ if target.is_legal(ty) => Some(ty),
            Some(unit) => {
                let lane_bits = if element == Type::I1 { 8 } else { module.layout.scalar_bits(ty) };
                return Self::at_width(target, module, ty, unit.width_holding(lanes * lane_bits));
            }
            // Without one, a short legal vector such as a pair of halves serves only where none would be part full.
            None => {
                let divides =
                    |each: &Type| each.is_vector() && each.element() == element && lanes % each.lanes() == 0;
                target.legal_types().iter().copied().filter(divides).max_by_key(|each| each.lanes())
            }
        };
        Self::in_registers(register, ty)
    }

    /// The same in registers of so many bits, which the target's vector unit has.
    pub fn at_width<T: TargetLowering + ?Sized>(target: &T, module: &Module, ty: Type, width: u32) -> Self {
        let bits = module.layout.scalar_bits(ty);
        let register = match target.vector_unit() {
            Some(unit) if ty.lanes() < unit.fewest_lanes() && !target.is_legal(ty) => None,
            Some(unit) if ty.element() == Type::I1 => mask_register(target, unit, ty.lanes(), width),
            _ if bits.is_power_of_two() && (8..=64).contains(&bits) => [ty.element(), Type::int(bits)]
                .into_iter()
                .map(|lane| Type::vector(lane, width / bits))
                .find(|&each| target.is_legal(each)),
            _ => None,
        };
        Self::in_registers(register, ty)
    }

    fn in_registers(register: Option<Type>, ty: Type) -> Self {
        let register = register.unwrap_or(ty.element());
        Self { register, count: ty.lanes().div_ceil(register.lanes()), live_lanes: ty.lanes() }
    }

    pub fn is_in_registers(self) -> bool {
        self.register.is_vector()
    }

    /// How many lanes of one of the registers belong to the value.
    pub fn lanes_in(self, index: u32) -> u32 {
        (self.live_lanes - index * self.register.lanes()).min(self.register.lanes())
    }

    pub fn has_spare_lanes(self) -> bool {
        self.count * self.register.lanes() > self.live_lanes
    }
}

/// The widest lanes with which one register holds the mask, or else the narrowest.
fn mask_register<T: TargetLowering + ?Sized>(
    target: &T,
    unit: &dyn VectorUnit,
    lanes: u32,
    width: u32,
) -> Option<Type> {
    let registers = [64, 32, 16, 8].map(|bits| Type::vector(Type::int(bits), width / bits));
    let mut legal = registers.into_iter().filter(|&each| target.is_legal(each));
    let register = legal.clone().find(|each| each.lanes() >= lanes).or_else(|| legal.next_back())?;
    Some(if unit.has_predicates() { register.with_element(Type::I1) } else { register })
}

/// How a vector of an illegal type is passed to a function, or returned in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// In its [`Shape`].
    AsHeld,
    /// Each lane as the scalar that it is.
    ByLanes,
    /// Its lanes are extended to those of `carrier`, which may have more, and that is cut into legal `word`s.
    Packed { carrier: Type, word: Type },
}

/// What is known of all the live lanes of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneFacts {
    /// Each is the extension of so many low bits.
    pub bits: u32,
    pub is_signed: bool,
    /// They are all the same.
    pub is_uniform: bool,
}

impl LaneFacts {
    /// Lanes of all ones or all zeros.
    pub const MASK: Self = Self::extended(1, true);

    pub const fn extended(bits: u32, is_signed: bool) -> Self {
        Self { bits, is_signed, is_uniform: false }
    }

    /// Whether each lane is a number that so many bits hold.
    pub fn fit(self, bits: u32, is_signed: bool) -> bool {
        self.bits + u32::from(is_signed && !self.is_signed) <= bits && (is_signed || !self.is_signed)
    }
}

#[derive(Clone, Copy)]
pub struct Register<'e> {
    pub value: Expr<'e>,
    pub facts: LaneFacts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Int(IntPredicate),
    Float(FloatPredicate),
}

impl Comparison {
    pub fn swapped(self) -> Self {
        match self {
            Self::Int(predicate) => Self::Int(predicate.swapped()),
            Self::Float(predicate) => Self::Float(predicate.swapped()),
        }
    }

    pub fn inverse(self) -> Self {
        match self {
            Self::Int(predicate) => Self::Int(predicate.inverse()),
            Self::Float(predicate) => Self::Float(predicate.inverse()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

/// A target's vector registers.
///
/// The operations that are one instruction are `Legal` in [`TargetLowering::action`]. That must include `and`, `or`,
/// `xor`, `bitcast`, and building, inserting and extracting lanes of a legal type; with predicates, also `select`,
/// logic on them, and `sext` from them. The hooks work on single registers, may emit any IR, and give `None` where the
/// machine has no short way. The legaliser then composes the result from other steps, or at worst works lane by lane.
pub trait VectorUnit: Send + Sync {
    /// The widest registers that the hooks take. A legal type may be wider still, given [`Self::width_moves`].
    fn register_bits(&self) -> u32;

    /// The hooks take registers of this width, and of each double of it up to the widest. The registers of one
    /// call of a hook all have the same. A unit with predicates has only one.
    fn narrowest_register_bits(&self) -> u32 {
        self.register_bits()
    }

    /// Needed where legal vectors have several widths.
    fn width_moves(&self) -> Option<WidthMoves> {
        None
    }

    /// The narrowest registers of which one holds so many bits, or else the widest.
    fn width_holding(&self, bits: u32) -> u32 {
        bits.next_power_of_two().clamp(self.narrowest_register_bits(), self.register_bits())
    }

    /// A vector with fewer lanes is held lane by lane.
    fn fewest_lanes(&self) -> u32 {
        2
    }

    /// Whether `memcpy` and `memset` may go through its registers in code that has no vectors of its own.
    fn copies_memory(&self) -> bool {
        true
    }

    /// Whether a mask is a legal `<N x i1>` in a register of its own kind, and not lanes of all ones or all zeros.
    fn has_predicates(&self) -> bool {
        false
    }

    /// An operation that is not `Legal`, with a result of type `ty` that has as many lanes as each operand.
    fn lanewise<'e>(&self, _op: Op, _ty: Type, _operands: &[Register<'e>]) -> Option<Expr<'e>> {
        None
    }

    /// A mask. Comparisons that others give by exchanging, inverting or biasing may be left out.
    fn compare<'e>(&self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>>;

    /// Each lane from one register or the other, as a mask in lanes of all ones or all zeros says. All have one type.
    fn blend<'e>(&self, _mask: Expr<'e>, _if_set: Expr<'e>, _if_clear: Expr<'e>) -> Option<Expr<'e>> {
        None
    }

    /// For each lane, `picks` has the lane that it takes of the two sources laid end to end; `None` for any. The first
    /// pick is from the first source, and if all are, the second is the same register.
    fn shuffle<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>>;

    /// Half of the lanes, converted by the cast `op` to those of `ty`, which are twice as wide.
    fn unpack<'e>(&self, _op: Op, _ty: Type, _source: Register<'e>, _half: Half) -> Option<Expr<'e>> {
        None
    }

    /// The lanes of both, converted by the cast `op` to those of `ty`, which are half as wide. Without `high`, the
    /// upper half of the result is spare.
    fn pack<'e>(
        &self,
        _op: Op,
        _ty: Type,
        _low: Register<'e>,
        _high: Option<Register<'e>>,
    ) -> Option<Expr<'e>> {
        None
    }

    /// A register like `source`, whose first lane is its first `lanes` joined by `step`.
    fn reduce<'e>(&self, _step: Op, _source: Expr<'e>, _lanes: u32) -> Option<Expr<'e>> {
        None
    }

    /// An `i32` with a bit for each lane of a mask, from lane `32 * word` on, and zeros above.
    fn mask_bits<'e>(&self, _mask: Expr<'e>, _word: u32) -> Option<Expr<'e>> {
        None
    }

    /// For lanes too narrow to be legal: the operations (register, lane), which gives the lane zero-extended to an
    /// `i32`, and (register, `i32`, lane), which replaces it.
    fn lane_moves(&self, _lane: Type) -> Option<[&'static CustomOp; 2]> {
        None
    }

    /// A register of type `ty` that starts with so many bytes from memory, without a fault from what lies beyond them.
    fn load_prefix<'e>(
        &self,
        _ty: Type,
        _pointer: Expr<'e>,
        _bytes: u32,
        _access: Access,
    ) -> Option<Expr<'e>> {
        None
    }

    /// Stores just the first bytes of a register, and says whether it could.
    fn store_prefix<'e>(&self, _pointer: Expr<'e>, _value: Expr<'e>, _bytes: u32, _access: Access) -> bool {
        false
    }

    /// Whether [`masked_load`](Self::masked_load) and [`masked_store`](Self::masked_store) take such a register.
    fn has_masked_access(&self, _register: Type, _access: Access) -> bool {
        false
    }

    /// Touches only the lanes that the `<N x i1>` selects. The others are unspecified in the result.
    fn masked_load<'e>(&self, _ty: Type, _pointer: Expr<'e>, _mask: Expr<'e>, _access: Access) -> Expr<'e> {
        unreachable!("the unit has no masked accesses")
    }

    fn masked_store<'e>(&self, _pointer: Expr<'e>, _value: Expr<'e>, _mask: Expr<'e>, _access: Access) {
        unreachable!("the unit has no masked accesses")
    }
}
