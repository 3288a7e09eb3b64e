//! The instruction set. Each instruction is one row of [`table`], from whose syntax its operands are derived.
//!
//! The syntax is the manual's. `Rd`, `Re`, `Rdd`, `Pd` and `Pe` are results; `Rx` and `Rxx` are read and
//! written; other `R` and `P` names are read. `#s11:2` is a signed 11-bit field scaled by four, a `*` after it
//! says that an extender can make it any 32 bits, and `@15` is a branch target with a field of 15 bits.
//! Operands come in this order: the results, then the others as they first appear, and last the `Pv` of a
//! leading `if (Pv)`. Negation, `.new` and hints are [`Modifiers`].

pub mod accesses;
mod dsp;
pub mod families;
mod syntax;
mod table;

use xllc_backend::machine::{
    Constraint, Inst, InstInfo, Isa, Opcode, Operand, OperandKind, Reg, Traits, Unit,
};
use xllc_backend::subtarget::Features;
use xllc_backend::{instruction_table, table_of};

pub use syntax::{Field, Piece, Syntax};
pub use table::Hex;

use crate::registers::{BANKS, CLASSES, LOOP0, LOOP1};

/// The bits of [`Inst::modifiers`].
pub struct Modifiers;

impl Modifiers {
    pub const NEGATED: u32 = 1;
    /// The predicate is made in the same packet.
    pub const NEW_PREDICATE: u32 = 1 << 1;
    /// The stored value is made in the same packet.
    pub const NEW_VALUE: u32 = 1 << 2;
    pub const LIKELY: u32 = 1 << 3;
    /// The branch target needs an extender.
    pub const FAR: u32 = 1 << 4;
}

/// The `relocation` of a symbol operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Absolute,
    PcRelative,
    Got,
    Plt,
    TpRelative,
    InitialExec,
    InitialExecGot,
    DynamicGot,
    DynamicPlt,
}

impl Relocation {
    pub const ALL: [Self; 9] = {
        use Relocation::*;
        [Absolute, PcRelative, Got, Plt, TpRelative, InitialExec, InitialExecGot, DynamicGot, DynamicPlt]
    };

    pub fn suffix(self) -> &'static str {
        ["", "@PCREL", "@GOT", "@PLT", "@TPREL", "@IE", "@IEGOT", "@GDGOT", "@GDPLT"][self as usize]
    }
}

/// The manual's instruction classes, split where their slots or latencies differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alu32,
    /// Shifts, bit operations and 64-bit arithmetic.
    Xtype,
    Multiply,
    Float,
    /// Logic on predicates.
    Logic,
    /// Loop set-up and control registers.
    Control,
    Load,
    Store,
    /// Reads and writes memory; also what else needs slot 0 and tolerates no other store.
    MemoryOp,
    AllocFrame,
    DeallocReturn,
    Jump,
    JumpRegister,
    Call,
    CallRegister,
    NewValueJump,
    /// A mark on its packet; it takes no word.
    EndLoop,
    /// Alone in its packet.
    Solo,
    /// Expanded before packets are made.
    Pseudo,
}

impl Kind {
    /// The slots that can run it, as a mask.
    pub const fn slots(self) -> u8 {
        use Kind::*;
        match self {
            Alu32 | Pseudo => 0b1111,
            Xtype | Multiply | Float | Logic | Jump | Call => 0b1100,
            Control => 0b1000,
            JumpRegister | CallRegister => 0b0100,
            Load | Store => 0b0011,
            MemoryOp | AllocFrame | DeallocReturn | NewValueJump | Solo => 0b0001,
            EndLoop => 0,
        }
    }

    pub const fn is_branch(self) -> bool {
        use Kind::*;
        matches!(self, DeallocReturn | Jump | JumpRegister | Call | CallRegister | NewValueJump | EndLoop)
    }

    const fn latency(self) -> u8 {
        match self {
            Kind::Multiply | Kind::Float | Kind::Load => 2,
            _ => 1,
        }
    }

    const fn traits(self) -> Traits {
        match self {
            Kind::Load => Traits::LOAD,
            Kind::Store | Kind::AllocFrame => Traits::STORE,
            Kind::MemoryOp => Traits::LOAD.union(Traits::STORE),
            Kind::DeallocReturn => Traits::LOAD.union(Traits::TERMINATOR).union(Traits::RETURN),
            Kind::Jump | Kind::JumpRegister => Traits::TERMINATOR,
            Kind::NewValueJump => Traits::TERMINATOR.union(Traits::CONDITIONAL),
            Kind::EndLoop => Traits::TERMINATOR.union(Traits::CONDITIONAL).union(Traits::UNIQUE),
            Kind::Call | Kind::CallRegister => Traits::CALL,
            Kind::Solo => Traits::SIDE_EFFECTS,
            _ => Traits::empty(),
        }
    }
}

pub struct Row {
    pub name: &'static str,
    pub syntax: &'static str,
    pub kind: Kind,
    /// One character for each bit, as the encoder describes.
    pub encoding: &'static str,
    /// Beyond those of its kind.
    pub traits: Traits,
    /// The row that does the same under a predicate.
    pub predicated: Option<Hex>,
    pub needs: Features,
    pub intrinsics: &'static [&'static str],
}

#[allow(long_running_const_eval, reason = "there are over a thousand rows to read")]
static SYNTAX: [Syntax; Hex::COUNT] = table_of!(Hex::COUNT, |row| Syntax::parse(table::ROWS[row].syntax));

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(Hex::COUNT, |row| Hex::ALL[row].info()),
    row_name: |row| table::ROWS[row].name,
    invert_branch,
    issue_width: 3,
};

fn invert_branch(branch: &mut Inst) -> bool {
    let invertible = branch.is(Hex::IfJump);
    branch.modifiers ^= if invertible { Modifiers::NEGATED } else { 0 };
    invertible
}

impl From<Hex> for Opcode {
    #[inline]
    fn from(hex: Hex) -> Self {
        Opcode(Opcode::FIRST_TARGET + hex as u16)
    }
}

impl Hex {
    pub const COUNT: usize = Self::ALL.len();

    /// `None` for an opcode that all targets share.
    #[inline]
    pub fn of(inst: &Inst) -> Option<Hex> {
        Hex::ALL.get(inst.opcode.0.wrapping_sub(Opcode::FIRST_TARGET) as usize).copied()
    }

    #[inline]
    pub const fn row(self) -> &'static Row {
        &table::ROWS[self as usize]
    }

    #[inline]
    pub const fn syntax(self) -> &'static Syntax {
        &SYNTAX[self as usize]
    }

    /// The text of a [`Piece::Text`].
    #[inline]
    pub fn text(self, start: u8, end: u8) -> &'static str {
        &self.row().syntax[start.into()..end.into()]
    }

    const fn info(self) -> InstInfo {
        let (row, (uses, defs)) = (self.row(), self.implicit());
        let traits = row.traits.union(row.kind.traits());
        InstInfo {
            traits,
            needs: row.needs,
            latency: row.kind.latency(),
            operands: self.syntax().kinds,
            ..InstInfo::PLAIN
        }
        .with_implicit(uses, defs)
    }

    /// The units that it reads, and those that it writes, without naming them.
    const fn implicit(self) -> (&'static [Unit], &'static [Unit]) {
        match self {
            Hex::AllocFrame => (&[29, 30, 31], &[29, 30]),
            Hex::DeallocFrame | Hex::DeallocReturn | Hex::IfDeallocReturn => (&[30], &[29, 30, 31]),
            Hex::Loop0 | Hex::Loop0Imm => (&[], &[LOOP0]),
            Hex::Loop1 | Hex::Loop1Imm => (&[], &[LOOP1]),
            Hex::EndLoop0 => (&[LOOP0], &[LOOP0]),
            Hex::EndLoop1 => (&[LOOP1], &[LOOP1]),
            _ => (&[], &[]),
        }
    }

    /// Whether a number fits the field of operand `index` without an extender.
    pub fn fits(self, index: usize, value: i64) -> bool {
        self.syntax().fields[index].is_some_and(|field| field.fits(value))
    }

    /// An instruction whose leading operands, the results, are given as registers.
    pub fn with(self, defs: &[Reg], operands: &[Operand]) -> Inst {
        let mut inst = Inst::new(self, &[]);
        let constraint = |kind: &OperandKind| {
            if let OperandKind::Def(_, constraint) = kind { *constraint } else { Constraint::Any }
        };
        inst.operands.extend(
            defs.iter().zip(&self.syntax().kinds).map(|(&reg, kind)| Operand::Def(reg, constraint(kind))),
        );
        inst.operands.extend_from_slice(operands);
        inst
    }
}

pub fn kind_of(inst: &Inst) -> Option<Kind> {
    Hex::of(inst).map(|hex| hex.row().kind)
}

/// Whether an extender word goes before the instruction.
#[inline]
pub fn is_extended(inst: &Inst) -> bool {
    let extendable = Hex::of(inst).and_then(|hex| hex.syntax().extendable);
    extendable.map_or(inst.modifiers & Modifiers::FAR != 0, |(index, field)| {
        !inst.operands[index].imm().is_some_and(|value| field.fits(value))
    })
}

/// The predicate of a predicated instruction, and whether it runs when that is false.
#[inline]
pub fn condition_of(inst: &Inst) -> Option<(Reg, bool)> {
    Some((inst.reg(Hex::of(inst)?.syntax().condition?), inst.modifiers & Modifiers::NEGATED != 0))
}

/// The same instruction under a predicate. With physical registers it also reads what it may leave unwritten.
pub fn predicate(inst: &Inst, condition: Reg, negated: bool) -> Option<Inst> {
    let plain = Hex::of(inst)?;
    let hex = plain.row().predicated?;
    let shown = plain.syntax().kinds.len();
    let is_encodable = |(operand, field): (&Operand, &Option<Field>)| match (operand, field) {
        (Operand::Imm(value), Some(field)) => field.extendable || field.fits(*value),
        (Operand::Slot(..), _) => hex
            .syntax()
            .extendable
            .is_some_and(|(index, _)| matches!(inst.operands[index - 1], Operand::Slot(..))),
        _ => true,
    };
    if !inst.operands.iter().zip(&hex.syntax().fields).all(is_encodable) {
        return None;
    }
    let mut result = Inst { opcode: hex.into(), ..inst.clone() };
    result.modifiers |= if negated { Modifiers::NEGATED } else { 0 };
    result.operands.insert(shown, condition.into());
    let kept = inst.operands.iter().filter_map(|operand| {
        if let Operand::Def(reg, Constraint::Any) = operand { Some(*reg) } else { None }
    });
    result.operands.extend(kept.filter(|reg| reg.is_physical()).map(Operand::read));
    Some(result)
}
