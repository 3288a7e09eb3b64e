//! The parts of an instruction: its modifiers, size, condition and address.

use xllc_backend::machine::{Operand, Reg, Slot};
use xllc_ir::IntPredicate;

pub struct Modifiers;

impl Modifiers {
    pub(super) const SIZE: u32 = 3;
    pub(super) const CONDITION_SHIFT: u32 = 2;
    const SCALE_SHIFT: u32 = 6;
    pub(super) const INDEXED: u32 = 1 << 8;
    pub const LOCK: u32 = 1 << 9;
    pub const FS: u32 = 1 << 10;
    pub const GS: u32 = 1 << 11;
    /// The displacement counts areas of outgoing arguments, whose size only the frame knows.
    pub const OUTGOING: u32 = 1 << 12;
    /// An indirect branch that may land where there is no `endbr64`.
    pub const NO_TRACK: u32 = 1 << 13;
    /// A call to which an indirect jump may return.
    pub const RETURNS_TWICE: u32 = 1 << 14;
    /// A call or a return that takes registers of 256 bits.
    pub const LONG_INPUTS: u32 = 1 << 15;
    /// A call that gives such registers, or the start of a function that gets them.
    pub const LONG_OUTPUTS: u32 = 1 << 16;
    /// The address has registers of 32 bits.
    pub const SHORT_ADDRESS: u32 = 1 << 17;
    /// A `cmpxchg16b` whose operand for `rbx` is in `rsi`, since the frame may need that register.
    pub const SPARES_RBX: u32 = 1 << 18;
    /// An addition of -1 to a byte, of whose flags only the carry is read.
    pub const FOR_CARRY: u32 = 1 << 19;
    pub(super) const OF_ADDRESS: u32 = 3 << Self::SCALE_SHIFT | Self::FS | Self::GS | Self::SHORT_ADDRESS;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Byte,
    Half,
    Word,
    Quad,
}

impl Size {
    pub const ALL: [Size; 4] = [Size::Byte, Size::Half, Size::Word, Size::Quad];

    pub fn of_bytes(bytes: u64) -> Size {
        Self::ALL[bytes.clamp(1, 8).ilog2() as usize]
    }

    pub const fn bits(self) -> u32 {
        8 << self as u32
    }
}

/// By its number in an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);

    pub fn of(predicate: IntPredicate) -> Self {
        Self([4, 5, 7, 3, 2, 6, 15, 13, 12, 14][predicate as usize])
    }

    #[inline]
    pub fn of_modifiers(modifiers: u32) -> Self {
        Self((modifiers >> Modifiers::CONDITION_SHIFT & 15) as u8)
    }

    pub fn is_of_carry(self) -> bool {
        matches!(self, Self::BELOW | Self::ABOVE_OR_EQUAL)
    }

    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
            [self.0 as usize]
    }

    /// Under any of its names.
    pub fn named(name: &[u8]) -> Option<Self> {
        #[rustfmt::skip]
const OTHER_NAMES: [(&str, u8); 14] = [
    ("c", 2), ("nae", 2), ("nb", 3), ("nc", 3), ("z", 4), ("nz", 5), ("na", 6), ("nbe", 7), ("pe", 10),
    ("po", 11), ("nge", 12), ("nl", 13), ("ng", 14), ("nle", 15),
];
        let mut names = (0..16).map(|number| (Self(number).name(), number)).chain(OTHER_NAMES);
        names.find(|each| each.0.as_bytes() == name).map(|each| Self(each.1))
    }

    /// Whether it tests only the zero or the sign flag, which arithmetic sets as a `test` of its result would.
    pub fn is_of_result(self) -> bool {
        matches!(self.0, 4 | 5 | 8 | 9)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Plain,
    Plt,
    Got,
    LocalExec,
    InitialExec,
    GeneralDynamic,
    /// Only assembly text has the rest.
    Absolute,
    LocalDynamic,
    InModule,
    FromGot,
}

impl Relocation {
    pub const ALL: [Self; 10] = [
        Self::Plain,
        Self::Plt,
        Self::Got,
        Self::LocalExec,
        Self::InitialExec,
        Self::GeneralDynamic,
        Self::Absolute,
        Self::LocalDynamic,
        Self::InModule,
        Self::FromGot,
    ];
    pub const SUFFIXES: [&str; 10] =
        ["", "@PLT", "@GOTPCREL", "@TPOFF", "@GOTTPOFF", "@TLSGD", "", "@TLSLD", "@DTPOFF", "@GOTOFF"];

    /// Whether it counts from the instruction.
    #[inline]
    pub fn is_relative(self) -> bool {
        !matches!(self, Self::LocalExec | Self::Absolute | Self::InModule | Self::FromGot)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    /// A register, a slot, or `Undef` for none. A symbol counts from the instruction unless its relocation does not.
    pub base: Operand,
    pub displacement: Operand,
    pub index: Option<Reg>,
    /// The scale and the segment.
    pub modifiers: u32,
    /// Neither the address nor what lies there ever changes.
    pub is_constant: bool,
}

impl Address {
    pub fn based(base: impl Into<Operand>, offset: i64) -> Self {
        Self { base: base.into(), displacement: offset.into(), index: None, modifiers: 0, is_constant: false }
    }

    pub fn in_slot(slot: Slot, offset: i64) -> Self {
        Self::based(Operand::Slot(slot, 0), offset)
    }

    pub fn of_symbol(symbol: Operand) -> Self {
        Self { displacement: symbol, ..Self::based(Operand::Undef, 0) }
    }

    pub fn indexed(self, index: Reg, shift: u32) -> Self {
        Self { index: Some(index), modifiers: self.modifiers | shift << Modifiers::SCALE_SHIFT, ..self }
    }

    pub fn constant(self) -> Self {
        Self { is_constant: true, ..self }
    }

    pub fn shift(self) -> u32 {
        self.modifiers >> Modifiers::SCALE_SHIFT & 3
    }

    pub fn segment(self) -> Option<&'static str> {
        match self.modifiers & (Modifiers::FS | Modifiers::GS) {
            0 => None,
            Modifiers::FS => Some("fs"),
            _ => Some("gs"),
        }
    }

    /// So many bytes further on.
    pub fn plus(self, bytes: i32) -> Self {
        let displacement = match self.displacement {
            Operand::Symbol { symbol, offset, relocation } => {
                Operand::Symbol { symbol, offset: offset + bytes, relocation }
            }
            number => Operand::Imm(number.imm().unwrap_or(0) + i64::from(bytes)),
        };
        Self { displacement, ..self }
    }

    pub fn is_relative(self) -> bool {
        matches!(self.displacement, Operand::Symbol { relocation, .. } if Relocation::ALL[usize::from(relocation)].is_relative())
    }
}

/// What stands in the ModRM's register-or-memory field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    None,
    Register(Reg),
    Memory(Address),
}

impl From<Reg> for Place {
    fn from(reg: Reg) -> Self {
        Self::Register(reg)
    }
}

impl From<Address> for Place {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}
