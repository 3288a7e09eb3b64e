//! An instruction taken apart into the fields of its row.
//!
//! In machine IR the operands are: the result, the register that is read, VEX's other one, the immediate, and the place, which is
//! a register or (base, displacement, index if any). Fixed registers follow them.

use xllc_backend::machine::{Inst, Operand, Operands, Reg};

use super::{Address, Condition, Encoding, Field, Modifiers, Place, Properties, Size, Variant, X};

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
