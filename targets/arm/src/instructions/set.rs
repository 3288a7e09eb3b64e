//! What differs between A32 and Thumb-2 before encoding: the constants and the addresses that instructions hold.

use xllc_backend::machine::{Inst, Operand, Reg};

use super::{Arm, ArmInst, Shift, ShiftKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InstructionSet {
    #[default]
    A32,
    Thumb,
}

use InstructionSet::{A32, Thumb};

/// The families of addresses. A row names the one that it has in A32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// For words and unsigned bytes: 12 bits of offset, or a shifted register.
    Word,
    /// For the other integers: 8 bits, or a plain register.
    Half,
    /// 8 bits of words.
    Float,
    /// For any one integer in Thumb: 12 bits up or 8 down, or a register times at most 8.
    Thumb,
    /// For two words in Thumb: as for floats, but the base may be updated.
    Doubleword,
    /// For NEON: the base alone, which may then step by the size of the access or by a register.
    Elements,
}

impl Reach {
    /// The bits that the size of an offset in this direction may have.
    pub fn mask(self, is_down: bool) -> i64 {
        match self {
            Self::Thumb if is_down => 0xff,
            Self::Word | Self::Thumb => 0xfff,
            Self::Half => 0xff,
            Self::Float | Self::Doubleword => 0x3fc,
            Self::Elements => 0,
        }
    }

    #[inline]
    pub fn holds(self, offset: i64) -> bool {
        offset.wrapping_abs() & !self.mask(offset < 0) == 0
    }

    /// The same for an offset by which the base is updated.
    pub fn steps_by(self, offset: i64) -> bool {
        self.holds(offset) && (self != Self::Thumb || self.holds(-offset))
    }

    /// An offset as a part to add to the base first, and a part that fits.
    pub fn split(self, offset: i64) -> (i64, i64) {
        let near = offset.signum() * (offset.abs() & self.mask(offset < 0));
        (offset - near, near)
    }

    pub fn takes_index(self, shift: Shift, subtracts: bool) -> bool {
        match self {
            _ if shift.is_by_register() => false,
            Self::Word => true,
            Self::Half => shift == Shift::NONE,
            Self::Thumb => !subtracts && shift.kind() == ShiftKind::Left && shift.amount() < 4,
            Self::Float | Self::Doubleword | Self::Elements => false,
        }
    }
}

/// The twelve bits of a byte rotated right by an even amount, with the least rotation.
#[inline]
fn rotated_byte(value: u32) -> Option<u32> {
    // A byte that wraps round the word has at most six bits at the bottom.
    [value, value & !0x3f].into_iter().find_map(|bits| {
        let start = bits.trailing_zeros() & !1;
        Some(value.rotate_right(start)).filter(|&byte| byte < 256).map(|byte| ((32 - start) % 32) << 7 | byte)
    })
}

/// The twelve bits of a byte that is shifted left, or repeated.
#[inline]
fn shifted_byte(value: u32) -> Option<u32> {
    let (start, [low, next, ..]) = (24 - value.leading_zeros(), value.to_le_bytes().map(u32::from));
    match value {
        _ if value.trailing_zeros() >= start => Some((32 - start) << 7 | value >> start & 0x7f),
        _ if value == low * 0x0001_0001 => Some(0x100 | low),
        _ if value == next * 0x0100_0100 => Some(0x200 | next),
        _ => (value == low * 0x0101_0101).then_some(0x300 | low),
    }
}

impl InstructionSet {
    pub const fn of(is_thumb: bool) -> Self {
        if is_thumb { Thumb } else { A32 }
    }

    #[inline]
    pub fn is_thumb(self) -> bool {
        self == Thumb
    }

    /// An instruction that reads `pc` sees its own address plus this.
    pub fn pc_ahead(self) -> i64 {
        if self == Thumb { 4 } else { 8 }
    }

    /// Of a load or a store.
    #[inline]
    pub fn reach(self, access: Arm) -> Reach {
        match (access.row().reach().expect("a row with an address"), self) {
            (_, Thumb) if matches!(access, Arm::Ldrd | Arm::Strd | Arm::LoadTwo | Arm::StoreTwo) => {
                Reach::Doubleword
            }
            (Reach::Word | Reach::Half, Thumb) => Reach::Thumb,
            (reach, _) => reach,
        }
    }

    #[inline]
    pub fn encode_immediate(self, value: u32) -> Option<u32> {
        match self {
            _ if value < 256 => Some(value),
            A32 => rotated_byte(value),
            Thumb => shifted_byte(value),
        }
    }

    #[inline]
    pub fn is_immediate(self, value: u32) -> bool {
        self.encode_immediate(value).is_some()
    }

    /// The row that does the same work with another constant, and that constant.
    pub fn complement(self, arm: Arm, constant: u32) -> Option<(Arm, u32)> {
        use Arm::*;
        let pairs = [(Add, Sub), (Cmp, Cmn), (And, Bic), (Mov, Mvn), (Adc, Sbc), (Orr, Orn)];
        let index =
            pairs[..5 + usize::from(self == Thumb)].iter().position(|pair| pair.0 == arm || pair.1 == arm)?;
        let other = if pairs[index].0 == arm { pairs[index].1 } else { pairs[index].0 };
        Some((other, if index < 2 { constant.wrapping_neg() } else { !constant }))
    }

    /// A row or its complement, with the constant as its flexible operand. The carry comes out the same either way,
    /// since 0 and the sign bit, for which it would not, fit as they are.
    #[inline]
    pub fn holding(self, arm: Arm, constant: u32) -> Option<(Arm, Operand)> {
        let (arm, held) = if self.is_immediate(constant) {
            (arm, constant)
        } else {
            self.complement(arm, constant).filter(|each| self.is_immediate(each.1))?
        };
        Some((arm, i64::from(held).into()))
    }

    /// The same for an instruction that need not set the flags.
    pub fn holding_plainly(self, arm: Arm, constant: u32) -> Option<(Arm, Operand)> {
        self.holding(arm, constant).or_else(|| {
            let added = match (self, arm) {
                (Thumb, Arm::Add) => i64::from(constant as i32),
                (Thumb, Arm::Sub) => -i64::from(constant as i32),
                _ => return None,
            };
            (added.abs() < 4096)
                .then_some((if added < 0 { Arm::Subw } else { Arm::Addw }, added.abs().into()))
        })
    }

    /// The instructions that put `from + offset` in `to`, leaving the flags alone. In Thumb, only `sp` may be added to
    /// for `sp`.
    pub fn add_offset(self, to: Reg, mut from: Reg, offset: i64, out: &mut Vec<Inst>) {
        if offset == 0 && to != from {
            out.push(Arm::Mov.on(&[from.into()]).to(to));
        }
        let (arm, mut left) = (if offset < 0 { Arm::Sub } else { Arm::Add }, offset.unsigned_abs() as u32);
        while left != 0 {
            let part = match self {
                Thumb if left & 0xfff != 0 && !self.is_immediate(left) => left & 0xfff,
                Thumb if self.is_immediate(left) => left,
                _ => lowest_byte(left),
            };
            let (arm, held) = self.holding_plainly(arm, part).expect("a part that fits");
            out.push(arm.on(&[std::mem::replace(&mut from, to).into(), held]).to(to));
            left -= part;
        }
    }
}

/// The lowest part of a number that is not zero which both sets hold as an immediate.
pub fn lowest_byte(value: u32) -> u32 {
    value & 0xff << (value.trailing_zeros() & !1)
}
