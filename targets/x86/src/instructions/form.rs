//! An instruction taken apart into the fields of its row.
//!
//! In machine IR the operands are: the result, the register that is read, VEX's other one, the immediate, and the place, which is
//! a register or (base, displacement, index if any). Fixed registers follow them.

use xllc_backend::machine::{Inst, Operand, Operands, Reg, Slot};
use xllc_ir::IntPredicate;

use super::{Encoding, Field, Properties, Variant, X};

pub struct Modifiers;

impl Modifiers {
    const SIZE: u32 = 3;
    pub(super) const CONDITION_SHIFT: u32 = 2;
    const SCALE_SHIFT: u32 = 6;
    const INDEXED: u32 = 1 << 8;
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
    const OF_ADDRESS: u32 = 3 << Self::SCALE_SHIFT | Self::FS | Self::GS | Self::SHORT_ADDRESS;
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Form {
    pub x: X,
    pub encoding: Encoding,
    /// All but the address's.
    pub modifiers: u32,
    pub result: Option<Reg>,
    /// The register that is read in the register field.
    pub register: Option<Reg>,
    /// The one that is read in a field of VEX's own.
    pub other: Option<Reg>,
    pub immediate: Option<Operand>,
    pub place: Place,
}

impl From<X> for Form {
    #[inline]
    fn from(x: X) -> Self {
        x.sized(Size::Word)
    }
}

impl X {
    #[inline]
    pub fn sized(self, size: Size) -> Form {
        Form {
            x: self,
            encoding: self.row().first_encoding(),
            modifiers: size as u32,
            result: None,
            register: None,
            other: None,
            immediate: None,
            place: Place::None,
        }
    }

    #[inline]
    pub fn on(self, place: impl Into<Place>) -> Form {
        Form::from(self).on(place)
    }

    #[inline]
    pub fn with(self, register: Reg) -> Form {
        Form::from(self).with(register)
    }

    #[inline]
    pub fn imm(self, immediate: impl Into<Operand>) -> Form {
        Form::from(self).imm(immediate)
    }
}

impl Form {
    #[inline]
    pub fn on(self, place: impl Into<Place>) -> Self {
        Self { place: place.into(), ..self }
    }

    #[inline]
    pub fn with(self, register: Reg) -> Self {
        Self { register: Some(register), ..self }
    }

    #[inline]
    pub fn imm(self, immediate: impl Into<Operand>) -> Self {
        Self { immediate: Some(immediate.into()), ..self }
    }

    #[inline]
    pub fn and(self, other: Reg) -> Self {
        Self { other: Some(other), ..self }
    }

    /// In its VEX encoding, if the row has one and `has_avx`.
    #[inline]
    pub fn vex_if(self, has_avx: bool) -> Self {
        let is_changed = has_avx && self.encoding == Encoding::Legacy && self.x.row().has(Properties::TWIN);
        if is_changed { Self { encoding: Encoding::Short, ..self } } else { self }
    }

    #[inline]
    pub fn long_if(self, is_long: bool) -> Self {
        if is_long { Self { encoding: Encoding::Long, ..self } } else { self }
    }

    #[inline]
    pub fn to(self, result: Reg) -> Self {
        Self { result: Some(result), ..self }
    }

    #[inline]
    pub fn modified(self, modifiers: u32) -> Self {
        Self { modifiers: self.modifiers | modifiers, ..self }
    }

    #[inline]
    pub fn when(self, condition: Condition) -> Self {
        self.modified(u32::from(condition.0) << Modifiers::CONDITION_SHIFT)
    }

    #[inline]
    pub fn size(&self) -> Size {
        Size::ALL[(self.modifiers & Modifiers::SIZE) as usize]
    }

    #[inline]
    pub fn condition(&self) -> Condition {
        Condition::of_modifiers(self.modifiers)
    }

    /// The width of one of its general registers.
    #[inline]
    pub fn width(&self, letter: u8) -> Size {
        match letter {
            b'b' => Size::Byte,
            b'w' => Size::Half,
            b'l' | b'B' | b'W' => Size::Word,
            b'z' => self.size().max(Size::Word),
            b'v' => self.size(),
            _ => Size::Quad,
        }
    }

    /// How many bytes of memory a field stands for; `None` for any.
    pub fn memory_bytes(&self, field: Field) -> Option<u64> {
        let length = if self.encoding == Encoding::Long { 32 } else { 16 };
        Some(match field.width {
            b'm' => return None,
            b'B' | b'1' => 1,
            b'W' | b'2' => 2,
            b'4' => 4,
            b'8' => 8,
            b't' => 10,
            b'h' => 16,
            b'x' | b'y' => length,
            b'H' => length / 2,
            b'Q' => length / 4,
            b'E' => length / 8,
            b'S' => u64::from(self.size().bits() / 8),
            general => u64::from(self.width(general).bits() / 8),
        })
    }

    /// Whether it does the same with its place in memory as in a register.
    pub fn takes_memory(&self) -> bool {
        // From memory, this one takes the first lane whichever it names.
        let picks_lane = self.x == X::Insertps && self.immediate.and_then(Operand::imm) >= Some(1 << 6);
        !self.x.row().has(Properties::REGISTER) && !picks_lane
    }

    /// The alignment that its operand in memory must have.
    pub fn memory_align(&self) -> u64 {
        let row = self.x.row();
        let is_strict = self.encoding == Encoding::Legacy && !row.has(Properties::UNALIGNED);
        if is_strict && matches!(row.place.width, b'x' | b'h') { 16 } else { 1 }
    }

    /// What the register field holds.
    #[inline]
    pub fn register_field(&self) -> Option<Reg> {
        match self.x.row().register.role {
            0 => None,
            b's' => self.register,
            _ => self.result,
        }
    }

    /// What VEX's own field holds.
    #[inline]
    pub fn vex_field(&self) -> Option<Reg> {
        let row = self.x.row();
        match (row.register.role, row.other.role, row.place.role) {
            (b'u', ..) => self.register.or(self.result),
            (_, b'e', _) | (.., b'M') => self.result,
            _ => self.other,
        }
    }

    /// What the register-or-memory field holds.
    #[inline]
    pub fn place_field(&self) -> Place {
        match (self.place, self.result) {
            (Place::None, Some(result)) => result.into(),
            (place, _) => place,
        }
    }

    #[inline]
    pub fn inst(self) -> Inst {
        let variant = match self.place {
            Place::Memory(address) if address.is_constant => Variant::Constant,
            Place::Memory(_) => Variant::Memory,
            _ => Variant::Register,
        };
        let room = if variant == Variant::Register { 3 } else { 5 };
        let mut inst =
            Inst::with_operands(self.x.opcode(self.encoding, variant), Operands::with_capacity(room));
        inst.modifiers = self.modifiers;
        if let Some(result) = self.result {
            inst.operands.push(Operand::Def(result, self.x.row().result_constraint(self.encoding)));
        }
        if let Some(register) = self.register {
            inst.operands.push(register.into());
        }
        if let Some(other) = self.other {
            inst.operands.push(other.into());
        }
        if let Some(immediate) = self.immediate {
            inst.operands.push(immediate);
        }
        match self.place {
            Place::None => {}
            Place::Register(reg) => inst.operands.push(reg.into()),
            Place::Memory(address) => {
                inst.operands.push(address.base);
                inst.operands.push(address.displacement);
                inst.modifiers |= address.modifiers;
                if let Some(index) = address.index {
                    inst.operands.push(index.into());
                    inst.modifiers |= Modifiers::INDEXED;
                }
            }
        }
        inst
    }

    #[inline]
    pub fn of(inst: &Inst) -> Option<Form> {
        Self::with_rest(inst).map(|(form, _)| form)
    }

    /// Also the operands that the row does not have.
    #[inline]
    pub fn with_rest(inst: &Inst) -> Option<(Form, &[Operand])> {
        let (x, encoding, variant) = X::decode(inst)?;
        let row = x.row();
        let mut operands = inst.operands.iter();
        let mut take = |wanted: bool| if wanted { operands.next().copied() } else { None };
        let result = take(row.result(variant != Variant::Register).is_some()).and_then(Operand::reg);
        let register = take(row.reads_register()).and_then(Operand::reg);
        let other = take(row.reads_other()).and_then(Operand::reg);
        let immediate = take(row.immediate.role != 0);
        let place = match variant {
            Variant::Register => {
                take(row.reads_place()).and_then(Operand::reg).map_or(Place::None, Place::Register)
            }
            _ => Place::Memory(Address {
                base: take(true)?,
                displacement: take(true)?,
                index: take(inst.modifiers & Modifiers::INDEXED != 0).and_then(Operand::reg),
                modifiers: inst.modifiers & Modifiers::OF_ADDRESS,
                is_constant: variant == Variant::Constant,
            }),
        };
        let modifiers = inst.modifiers & !(Modifiers::OF_ADDRESS | Modifiers::INDEXED);
        Some((
            Form { x, encoding, modifiers, result, register, other, immediate, place },
            operands.as_slice(),
        ))
    }

    /// This form in the place of `old`, with its fixed registers and its description of memory.
    #[inline]
    pub fn replacing(self, old: &Inst) -> Inst {
        let mut inst = Inst { memory: old.memory, location: old.location, marks: old.marks, ..self.inst() };
        Form::with_rest(old)
            .into_iter()
            .flat_map(|(_, rest)| rest)
            .for_each(|&operand| inst.operands.push(operand));
        inst
    }
}
