//! MFMA and WMMA: D = A × B + C over all lanes of a wave, whatever `exec` holds.

use super::Chip;
use super::instruction::{Tuple, Value};
use super::wave::Wave;
use crate::error::{Result, refuse};
use crate::float::Format;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Half,
    Brain,
    /// An f32 of which ten bits of fraction count.
    Reduced,
    Single,
    /// Signed, with sums that wrap.
    Byte,
}

impl Element {
    fn bits(self) -> u32 {
        match self {
            Self::Byte => 8,
            Self::Half | Self::Brain => 16,
            Self::Reduced | Self::Single => 32,
        }
    }

    fn value(self, bits: u32) -> f64 {
        match self {
            Self::Half => Format::Half.value(u64::from(bits & 0xffff)),
            Self::Brain => f32::from_bits(bits << 16).into(),
            Self::Reduced => f32::from_bits(bits & !0x1fff).into(),
            Self::Single => f32::from_bits(bits).into(),
            Self::Byte => (bits as i8).into(),
        }
    }
}

/// A has `side` rows of `depth` elements, and B as many columns.
#[derive(Clone, Copy)]
pub struct Shape {
    side: usize,
    depth: usize,
    element: Element,
}

pub const fn shape(side: usize, depth: usize, element: Element) -> Shape {
    Shape { side, depth, element }
}

impl Shape {
    /// How many lanes hold different pieces of one row.
    fn pieces(self, chip: Chip) -> usize {
        if chip == Chip::Gfx1100 { 1 } else { chip.lanes() as usize / self.side }
    }

    pub fn factor_registers(self, chip: Chip) -> u16 {
        (self.depth / self.pieces(chip) * self.element.bits() as usize / 32) as u16
    }

    pub fn sum_registers(self, chip: Chip) -> u16 {
        (self.side * self.side / chip.lanes() as usize) as u16
    }

    /// Of an MFMA.
    pub fn passes(self) -> u64 {
        self.side as u64 / if self.element == Element::Single { 2 } else { 4 }
    }

    /// Whether it runs on the unit for f32, whose results are ready one state sooner.
    pub fn is_single(self) -> bool {
        self.element == Element::Single
    }

    /// The row of C and D that a lane holds in a register.
    fn row(self, chip: Chip, register: usize, lane: usize) -> usize {
        match (chip, self.side) {
            (Chip::Gfx1100, _) => 2 * register + lane / 16,
            (Chip::Gfx1201, _) => lane / 16 * 8 + register,
            (_, 16) => lane / 16 * 4 + register,
            _ => register / 4 * 8 + lane / 32 * 4 + register % 4,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Product {
    pub shape: Shape,
    pub factors: [Tuple; 2],
    pub addend: Value,
    pub result: Tuple,
}

impl Product {
    /// The rows of A, or the columns of B.
    fn gather(&self, chip: Chip, wave: &Wave, factor: Tuple) -> Result<Vec<f64>> {
        let Shape { side, depth, element } = self.shape;
        let repeats = |register| wave.vector(register)[..16] == wave.vector(register)[16..32];
        if chip == Chip::Gfx1100 && !factor.registers().all(repeats) {
            refuse!("lanes 16 to 31 of a factor do not repeat lanes 0 to 15");
        }
        let piece = depth / self.shape.pieces(chip);
        let read = |index: usize| {
            let (row, place) = (index / depth, index % depth);
            let bit = (place % piece) as u32 * element.bits();
            element.value(
                wave.vector(factor.first + (bit / 32) as u16)[place / piece * side + row] >> (bit % 32),
            )
        };
        Ok((0..side * depth).map(read).collect())
    }

    pub fn execute(&self, chip: Chip, wave: &mut Wave) -> Result<()> {
        let Shape { side, depth, element } = self.shape;
        let (rows, columns) =
            (self.gather(chip, wave, self.factors[0])?, self.gather(chip, wave, self.factors[1])?);
        let mut sums = Vec::new();
        for register in 0..self.result.count {
            let addend = if let Value::Register(first) = self.addend {
                Value::Register(first + register)
            } else {
                self.addend
            };
            for lane in 0..chip.lanes() as usize {
                let row = &rows[self.shape.row(chip, register.into(), lane) * depth..][..depth];
                let sum: f64 = row.iter().zip(&columns[lane % side * depth..]).map(|(a, b)| a * b).sum();
                let old = wave.value(addend, 1, lane) as u32;
                sums.push(if element == Element::Byte {
                    old.wrapping_add_signed(sum as i32)
                } else {
                    ((sum + f64::from(f32::from_bits(old))) as f32).to_bits()
                });
            }
        }
        for (register, lanes) in self.result.registers().zip(sums.chunks(chip.lanes() as usize)) {
            wave.vector_mut(register)[..lanes.len()].copy_from_slice(lanes);
        }
        Ok(())
    }
}
