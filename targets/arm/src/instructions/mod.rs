//! How an instruction is described. The printer, the encoder, the assembler and the verifier all follow a row's
//! fields, which take the instruction's operands in order.

pub mod families;
mod modifiers;
mod table;
#[cfg(test)]
mod tests;

use xllc_backend::instruction_table;
use xllc_backend::machine::{
    Class, Constraint, Inst, InstInfo, Isa, Opcode, Operand, OperandKind, OperandKinds, Reg, Traits, Unit,
};
use xllc_backend::subtarget::Features;

pub use modifiers::{ArmInst, Condition, Indexing, Shift, ShiftKind};
pub use table::Arm;

use crate::registers::{BANKS, CLASSES, WORD};

/// What a symbol operand asks the linker for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Absolute,
    /// The distance to it.
    Relative,
    /// The distance to its entry in the global offset table.
    Got,
    /// A thread-local's offset from the thread pointer.
    LocalExec,
    /// The distance to the entry that holds that offset.
    InitialExec,
    /// The distance to the argument for `__tls_get_addr`.
    GeneralDynamic,
}

impl Relocation {
    pub fn of(number: u8) -> Self {
        use Relocation::*;
        [Absolute, Relative, Got, LocalExec, InitialExec, GeneralDynamic][number as usize]
    }
}

/// The families of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// For words and unsigned bytes: 12 bits of offset, or a shifted register.
    Word,
    /// For the other integers: 8 bits, or a plain register.
    Half,
    /// 8 bits of words.
    Float,
}

impl Reach {
    /// The bits that an offset's size may have.
    pub fn mask(self) -> i64 {
        match self {
            Self::Word => 0xfff,
            Self::Half => 0xff,
            Self::Float => 0x3fc,
        }
    }

    #[inline]
    pub fn holds(self, offset: i64) -> bool {
        offset.wrapping_abs() & !self.mask() == 0
    }

    /// An offset as a part to add to the base first, and a part that fits.
    pub fn split(self, offset: i64) -> (i64, i64) {
        let near = offset.signum() * (offset.abs() & self.mask());
        (offset - near, near)
    }

    pub fn takes_index(self, shift: u32) -> bool {
        self == Self::Word && shift < 32 || self == Self::Half && shift == 0
    }
}

/// One operand of the syntax. `at` is the lowest bit of a register's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Write {
        class: Class,
        at: u8,
    },
    Read {
        class: Class,
        at: u8,
    },
    /// Written, and tied to a use that follows the operands of all the fields.
    Update {
        class: Class,
        at: u8,
    },
    /// A rotated byte, a register shifted by a constant, or a register and one that shifts it.
    Flexible,
    /// A register, rotated by whole bytes.
    Rotated,
    /// A register, shifted left or arithmetically right.
    Saturated,
    /// A base and an offset; or a label and 0.
    Address(Reach),
    /// A base alone, in brackets.
    Exclusive,
    /// The base of a multiple transfer, which it may update.
    Base,
    /// A mask of register numbers.
    List(Class),
    /// The number, less `bias`, is spread over the bits of `mask`.
    Number {
        prefix: &'static str,
        mask: u32,
        bias: u8,
    },
    /// Sixteen bits of a number, or of an address.
    HalfWord {
        is_upper: bool,
    },
    /// The lowest bit and the width of a field, which is encoded by its highest bit if it is inserted.
    Bits {
        is_inserted: bool,
    },
    /// A float in its 8-bit encoding.
    FloatConstant,
    /// One unit of any `d` register.
    Lane,
    Target,
    /// The domain of a barrier.
    Domain,
    /// Takes no operand.
    Keyword(&'static str),
}

/// The names of a barrier's domains, by their encoding.
pub const DOMAINS: [(&str, i64); 8] =
    [("sy", 15), ("st", 14), ("ish", 11), ("ishst", 10), ("nsh", 7), ("nshst", 6), ("osh", 3), ("oshst", 2)];
pub const INNER_SHAREABLE: i64 = 11;

pub struct Row {
    pub name: &'static str,
    /// Empty for a pseudo-instruction, which a pass expands.
    pub mnemonic: &'static str,
    /// The types after the condition, such as `.f32`.
    pub suffix: &'static str,
    /// A row that has bits in the place of the condition takes none.
    pub bits: u32,
    pub fields: &'static [Field],
    pub traits: Traits,
    pub needs: Features,
    pub latency: u8,
    /// Whether it has an `s` form.
    pub may_set_flags: bool,
    pub implicit_uses: &'static [Unit],
    pub implicit_defs: &'static [Unit],
}

impl Row {
    pub fn takes_condition(&self) -> bool {
        self.bits >> 28 == 0
    }

    pub fn reach(&self) -> Option<Reach> {
        if let Some(&Field::Address(reach)) = self.fields.last() { Some(reach) } else { None }
    }

    const fn operand_kinds(&self) -> OperandKinds {
        let mut kinds = InstInfo::PLAIN.operands;
        let mut index = 0;
        while index < self.fields.len() {
            match self.fields[index] {
                Field::Write { class, .. } | Field::Update { class, .. } => {
                    kinds.push(OperandKind::Def(class, Constraint::Any))
                }
                Field::Read { class, .. } => kinds.push(OperandKind::Use(class)),
                Field::Rotated | Field::Saturated | Field::Exclusive | Field::Base => {
                    kinds.push(OperandKind::Use(WORD))
                }
                Field::Address(_) | Field::Bits { .. } => kinds = kinds.with(&[OperandKind::Other; 2]),
                Field::Keyword(_) => {}
                _ => kinds.push(OperandKind::Other),
            }
            index += 1;
        }
        // What is updated comes first, and is read after all else.
        let mut index = 0;
        while index < self.fields.len()
            && let Field::Update { class, .. } = self.fields[index]
        {
            let tied = Constraint::Tied(kinds.as_slice().len() as u16);
            kinds.as_mut_slice()[index] = OperandKind::Def(class, tied);
            kinds.push(OperandKind::Use(class));
            index += 1;
        }
        kinds
    }

    const fn info(&self) -> InstInfo {
        let Self { traits, latency, needs, .. } = *self;
        InstInfo { traits, latency, needs, operands: self.operand_kinds(), ..InstInfo::PLAIN }
            .with_implicit(self.implicit_uses, self.implicit_defs)
    }
}

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(Arm::ALL.len(), |row| Arm::ALL[row].row().info()),
    row_name: |row| Arm::ALL[row].row().name,
    invert_branch: |branch| {
        branch.set_condition(branch.condition().inverse());
        true
    },
    issue_width: 1,
};

impl From<Arm> for Opcode {
    #[inline]
    fn from(arm: Arm) -> Self {
        Opcode(Opcode::FIRST_TARGET + arm as u16)
    }
}

impl Arm {
    #[inline]
    pub fn of(inst: &Inst) -> Option<Arm> {
        Self::ALL.get(usize::from(inst.opcode.0.wrapping_sub(Opcode::FIRST_TARGET))).copied()
    }

    /// The load that zero-extends so many bytes into a register of the class.
    pub fn load(class: Class, bytes: u64) -> Arm {
        if class == WORD { families::LOAD[bytes.ilog2() as usize] } else { families::VLDR.of(class) }
    }

    pub fn store(class: Class, bytes: u64) -> Arm {
        if class == WORD { families::STORE[bytes.ilog2() as usize] } else { families::VSTR.of(class) }
    }

    /// Of a load or a store.
    pub fn reach(self) -> Reach {
        self.row().reach().expect("a row with an address")
    }

    /// The instruction with these operands. If it has a result, [`ArmInst::to`] must follow.
    #[inline]
    pub fn on(self, operands: &[Operand]) -> Inst {
        Inst::new(self, operands)
    }

    /// The row that does the same work with another constant, and that constant.
    pub fn complement(self, constant: u32) -> Option<(Arm, u32)> {
        use Arm::*;
        let pairs = [(Add, Sub), (Cmp, Cmn), (And, Bic), (Mov, Mvn), (Adc, Sbc)];
        let index = pairs.iter().position(|pair| pair.0 == self || pair.1 == self)?;
        let other = if pairs[index].0 == self { pairs[index].1 } else { pairs[index].0 };
        Some((other, if index < 2 { constant.wrapping_neg() } else { !constant }))
    }

    /// This row or its complement, with the constant as a rotated byte. The carry comes out the same either way,
    /// since 0 and the sign bit, for which it would not, fit as they are.
    #[inline]
    pub fn holding(self, constant: u32) -> Option<(Arm, Operand)> {
        let (arm, held) = if is_immediate(constant) {
            (self, constant)
        } else {
            self.complement(constant).filter(|each| is_immediate(each.1))?
        };
        Some((arm, i64::from(held).into()))
    }
}

/// The twelve bits of a byte rotated right by an even amount, with the least rotation.
#[inline]
pub fn encode_immediate(value: u32) -> Option<u32> {
    if value < 256 {
        return Some(value);
    }
    // A byte that wraps round the word has at most six bits at the bottom.
    [value, value & !0x3f].into_iter().find_map(|bits| {
        let start = bits.trailing_zeros() & !1;
        Some(value.rotate_right(start)).filter(|&byte| byte < 256).map(|byte| ((32 - start) % 32) << 7 | byte)
    })
}

#[inline]
pub fn is_immediate(value: u32) -> bool {
    encode_immediate(value).is_some()
}

/// Rotated bytes that add up to a number, lowest first.
pub fn immediate_parts(mut value: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let part = value & 0xffu32.checked_shl(value.trailing_zeros() & !1)?;
        value -= part;
        Some(part)
    })
}

/// The instructions that put `from + offset` in `to`, leaving the flags alone.
pub fn add_offset(to: Reg, mut from: Reg, offset: i64, out: &mut Vec<Inst>) {
    if offset == 0 && to != from {
        out.push(Arm::Mov.on(&[from.into()]).to(to));
    }
    for part in immediate_parts(offset.unsigned_abs() as u32) {
        let arm = if offset < 0 { Arm::Sub } else { Arm::Add };
        out.push(arm.on(&[std::mem::replace(&mut from, to).into(), i64::from(part).into()]).to(to));
    }
}

/// The number that `vmov` makes of eight bits: a sign, three bits of exponent and four of fraction.
pub fn decode_float(byte: u8) -> f64 {
    let exponent = i32::from((byte >> 4 & 7) ^ 4) - 3;
    f64::from(16 + (byte & 15)) / 16.0 * 2f64.powi(exponent) * if byte < 128 { 1.0 } else { -1.0 }
}

pub fn encode_float(value: f64) -> Option<u8> {
    let bits = value.to_bits();
    Some((bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u8).filter(|&byte| decode_float(byte) == value)
}
