//! How an instruction is described. The printer, the encoder, the assembler and the verifier all follow a row's
//! fields, which take the instruction's operands in order.

pub mod families;
mod modifiers;
mod set;
mod table;
#[cfg(test)]
mod tests;

use xllc_backend::instruction_table;
use xllc_backend::machine::{
    Class, Constraint, Inst, InstInfo, Isa, Opcode, Operand, OperandKind, OperandKinds, ShortList, Traits,
    Unit,
};
use xllc_backend::subtarget::Features;
use xllc_ir::ShortText;

pub use modifiers::{ArmInst, Condition, Elements, Indexing, Shift, ShiftKind};
pub use set::{InstructionSet, Reach, lowest_byte};
pub use table::Arm;

use crate::processors::NEON;
use crate::registers::{BANKS, CLASSES, CORE, LOWEST_DOUBLE, WORD};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Write,
    Read,
    /// Written, and tied to a use that follows the operands of all the fields.
    Update,
}

/// Where NEON puts the members of structures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    Whole,
    OneLane,
    AllLanes,
}

/// One operand of the syntax. `at` is the lowest bit of a register's number; two of anything are for A32 and Thumb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Register {
        role: Role,
        class: Class,
        at: [u8; 2],
    },
    /// A core register that Thumb encodes twice.
    Repeated,
    /// A constant, a register shifted by a constant, or a register and one that shifts it.
    Flexible,
    /// A register, rotated by whole bytes.
    Rotated,
    /// A register, shifted left or arithmetically right.
    Saturated,
    /// A register, shifted in this way.
    Packed(ShiftKind),
    /// A base and an offset; or a label and 0.
    Address(Reach),
    /// A base alone, in brackets.
    Exclusive,
    /// A base, and an index that is shifted by so much.
    TableIndex(u8),
    /// The base of a multiple transfer, which it may update.
    Base,
    /// A mask of register numbers.
    List(Class),
    /// The number, less `bias`, is spread over the bits of `mask`.
    Number {
        prefix: &'static str,
        mask: [u32; 2],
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
    /// The eight bits of an `it`.
    Conditions,
    /// Takes no operand.
    Keyword(&'static str),

    /// A `d` or a `q` register. Those of one instruction are alike.
    Vector {
        role: Role,
        at: u8,
    },
    /// A lane to multiply by. This and the next two are a `d` register, with the lane in the modifiers.
    Scalar,
    SpreadLane,
    MovedLane(Role),
    LeftShift,
    RightShift,
    /// The number of bits in a lane.
    WholeLane,
    /// The lane at which `vext` starts.
    FirstLane,
    /// What each lane holds.
    LaneConstant,
    /// One to four `d` registers in a row.
    Table,
    /// The run of registers in which structures of so many members lie.
    Structures(u8, Spread),
}

impl Field {
    pub const fn role(self) -> Role {
        match self {
            Self::Register { role, .. } | Self::Vector { role, .. } | Self::MovedLane(role) => role,
            _ => Role::Read,
        }
    }
}

/// What comes before the size in the type of a NEON instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Letter {
    /// The row's suffix has it all.
    Spelled,
    Bare,
    I,
    S,
    F,
    /// `s`, or `u` with this bit set.
    Either(u8),
}

/// How a NEON row takes the size and the sign of its lanes, which are in an instruction's modifiers.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    pub letter: Letter,
    /// Bit `n` admits lanes of `8 << n` bits. Where a row has two sizes, it is the narrower.
    pub sizes: u8,
    pub size_at: Option<u8>,
    /// The bit that is set for `q` registers.
    pub quad_at: u8,
    /// Whether its type names the wider of two sizes.
    pub is_named_wide: bool,
}

/// The names of a barrier's domains, by their encoding.
pub const DOMAINS: [(&str, i64); 8] =
    [("sy", 15), ("st", 14), ("ish", 11), ("ishst", 10), ("nsh", 7), ("nshst", 6), ("osh", 3), ("oshst", 2)];
pub const INNER_SHAREABLE: i64 = 11;

pub struct Row {
    pub name: ShortText<23>,
    /// Empty for a pseudo-instruction, which a pass expands.
    pub mnemonic: ShortText<11>,
    /// The types after the condition, such as `.f32`.
    pub suffix: ShortText<11>,
    /// A row that has bits in the place of the condition takes none.
    pub bits: u32,
    /// The first halfword is the higher.
    pub thumb_bits: u32,
    pub is_only_thumb: bool,
    pub fields: ShortList<Field, 6>,
    pub lanes: Lanes,
    pub traits: Traits,
    pub needs: Features,
    pub latency: u8,
    pub has_s_form: bool,
    /// Whether that form can stand for a compare.
    pub may_set_flags: bool,
    pub implicit_uses: ShortList<Unit, 1>,
    pub implicit_defs: ShortList<Unit, 1>,
}

impl Row {
    pub fn takes_condition(&self) -> bool {
        self.bits >> 28 == 0
    }

    pub fn reach(&self) -> Option<Reach> {
        if let Some(&Field::Address(reach)) = self.fields.last() { Some(reach) } else { None }
    }

    /// The index of the base among the operands of an access.
    pub fn base_at(&self) -> usize {
        self.fields.len() - 1
    }

    pub fn is_neon(&self) -> bool {
        self.needs.has(NEON)
    }

    const fn operand_kinds(&self) -> OperandKinds {
        let mut kinds = InstInfo::PLAIN.operands;
        let mut index = 0;
        while index < self.fields.as_slice().len() {
            match self.fields.as_slice()[index] {
                Field::Register { role: Role::Read, class, .. } => kinds.push(OperandKind::Use(class)),
                Field::Register { class, .. } => kinds.push(OperandKind::Def(class, Constraint::Any)),
                Field::Scalar => kinds.push(OperandKind::Use(LOWEST_DOUBLE)),
                Field::Repeated
                | Field::Rotated
                | Field::Saturated
                | Field::Packed(_)
                | Field::Exclusive
                | Field::Base => kinds.push(OperandKind::Use(WORD)),
                Field::Address(_) | Field::TableIndex(_) | Field::Bits { .. } => {
                    kinds = kinds.with(&[OperandKind::Other; 2])
                }
                Field::Keyword(_) => {}
                _ => kinds.push(OperandKind::Other),
            }
            index += 1;
        }
        // What is updated comes first, and is read after all else.
        let mut index = 0;
        while index < self.fields.as_slice().len()
            && let Field::Register { role: Role::Update, class, .. } = self.fields.as_slice()[index]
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
            .with_implicit(self.implicit_uses.as_slice(), self.implicit_defs.as_slice())
    }
}

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(Arm::ALL.len(), |row| Arm::ALL[row].row().info()),
    row_name: |row| &Arm::ALL[row].row().name,
    invert_branch: |branch| {
        branch.set_condition(branch.condition().inverse());
        true
    },
    commute: |choice| {
        let is_plain = choice.shift() == Shift::NONE && !choice.writes_flags();
        if is_plain {
            choice.set_condition(choice.condition().inverse());
        }
        is_plain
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
        if CLASSES[class.0 as usize].bank == CORE {
            families::LOAD[bytes.ilog2() as usize]
        } else {
            families::VLDR.of(class)
        }
    }

    pub fn store(class: Class, bytes: u64) -> Arm {
        if CLASSES[class.0 as usize].bank == CORE {
            families::STORE[bytes.ilog2() as usize]
        } else {
            families::VSTR.of(class)
        }
    }

    /// The instruction with these operands. If it has a result, [`ArmInst::to`] must follow.
    #[inline]
    pub fn on(self, operands: &[Operand]) -> Inst {
        Inst::new(self, operands)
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
