//! Units with registers of several widths. Each instruction is lowered at one width, to which its operands are split or
//! joined, and its result goes back to the width of its own shape.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Half, WidthMoves};
use xllc_ir::Type;

use super::{Registers, Unit, is_mask};

impl<'e> Unit<'e> {
    fn moves(self) -> WidthMoves {
        self.hooks.width_moves().expect("a unit with several widths has moves between them")
    }

    pub(super) fn half(self, register: Expr<'e>, half: Half) -> Expr<'e> {
        self.moves().half(register, half)
    }

    pub(super) fn join(self, low: Expr<'e>, high: Option<Expr<'e>>) -> Expr<'e> {
        self.moves().join(low, high)
    }

    /// The bits of a register. A predicate counts as the registers whose lanes it selects.
    pub(super) fn width_of(self, register: Type) -> u32 {
        if is_mask(register) { self.hooks.register_bits() } else { register.lanes() * register.bits() }
    }

    pub(super) fn at_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    /// The unit at half this width, if it has that.
    pub(super) fn narrower(self) -> Option<Self> {
        (self.width > self.hooks.narrowest_register_bits()).then(|| self.at_width(self.width / 2))
    }

    /// The unit at the width of a register.
    pub(super) fn for_register(self, register: Expr<'e>) -> Self {
        self.at_width(self.width_of(register.ty))
    }

    /// The unit at the width at which vectors of this type are worked on.
    pub(super) fn for_type(self, ty: Type) -> Self {
        let lane_bits = if is_mask(ty) { 8 } else { self.emitter.module.layout.scalar_bits(ty) };
        self.at_width(self.hooks.width_holding(ty.lanes() * lane_bits))
    }

    /// The unit at the greatest width that any of these values has. A mask has that of what made it.
    pub(super) fn for_values(self, values: impl IntoIterator<Item = Expr<'e>>) -> Self {
        let narrowest = self.hooks.narrowest_register_bits();
        if narrowest == self.hooks.register_bits() {
            return self.at_width(narrowest);
        }
        let width = |vector: Expr<'e>| {
            let made = is_mask(vector.ty).then(|| self.recorded(vector).first().copied()).flatten();
            made.map_or(self.for_type(vector.ty).width, |register| self.width_of(register.ty))
        };
        let widths = values.into_iter().filter(|each| each.ty.is_vector()).map(width);
        self.at_width(widths.max().unwrap_or(narrowest))
    }

    /// The same lanes in registers of this unit's width.
    pub(super) fn regroup(self, mut registers: Registers<'e>, live_lanes: u32) -> Registers<'e> {
        while self.width_of(registers[0].ty) > self.width {
            let count = live_lanes.div_ceil(registers[0].ty.lanes() / 2) as usize;
            let halves = registers.iter().flat_map(|&each| [(each, Half::Low), (each, Half::High)]);
            registers = halves.take(count).map(|(each, half)| self.half(each, half)).collect();
        }
        while self.width_of(registers[0].ty) < self.width {
            registers = registers.chunks(2).map(|pair| self.join(pair[0], pair.get(1).copied())).collect();
        }
        registers
    }

    /// The unit at the narrowest width that suits so many lanes of these registers.
    pub(super) fn for_lanes(self, registers: &[Expr<'e>], live_lanes: u32) -> Self {
        self.at_width(self.hooks.width_holding(live_lanes * self.lanes_type(registers[0].ty).bits()))
    }

    /// The registers of a value of type `ty`, at the width at which it is held.
    pub(super) fn as_held(self, registers: Registers<'e>, ty: Type) -> Registers<'e> {
        let unit = match self.target.is_legal(ty) {
            true => self.at_width(self.width_of(ty)),
            false => self.for_lanes(&registers, ty.lanes()),
        };
        unit.regroup(registers, ty.lanes())
    }
}
