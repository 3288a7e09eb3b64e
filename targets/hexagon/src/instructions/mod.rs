//! The instruction set. Each instruction is one row of [`table`], from whose syntax its operands are derived.
//!
//! The syntax is the manual's. A register's name starts with its file: `R`, `P`, `V`, `Q`, `C` for a control register, or
//! `M`. A second letter `d` or `e` makes it a result, `x` one that is read too, and any other an input; twice, it names a
//! pair. `Rl` is one of `r0` to `r7`. `#s11:2` is a signed 11-bit field scaled by four, a `*` after it
//! says that an extender can make it any 32 bits, and `@15` is a branch target with a field of 15 bits.
//! Operands come in this order: the results, then the others as they first appear, and last the `Pv` of a
//! leading `if (Pv)`. Negation, `.new` and hints are [`Modifiers`].

pub mod accesses;
mod dsp;
pub mod families;
mod hvx;
mod hvx_float;
mod hvx_memory;
mod kind;
mod row;
mod syntax;
mod system;
mod table;

use xllc_backend::machine::{Constraint, Inst, InstInfo, Isa, Opcode, Operand, OperandKind, Reg, Unit};
use xllc_backend::{instruction_table, table_of};

pub use kind::{Kind, Units as VectorUnits};
pub use row::Row;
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
    /// A vector load whose packet reads what it loads: `.cur`.
    pub const CURRENT: u32 = 1 << 5;
    /// The same, and nothing else does, so the register is not written: `.tmp`.
    pub const TEMPORARY: u32 = 1 << 6;
    /// The chip has a later version of HVX, on which the instruction takes less. See [`Kind::lightened_by`].
    pub const LIGHT: u32 = 1 << 7;
    /// The packetizer's note on a vector load that could become `.tmp`.
    pub const READ_ONCE: u32 = 1 << 8;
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

#[allow(long_running_const_eval, reason = "there are over a thousand rows to read")]
static SYNTAX: [Syntax; Hex::COUNT] = table_of!(Hex::COUNT, |row| Syntax::parse(table::SOURCES[row].syntax));

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(Hex::COUNT, |row| Hex::ALL[row].info()),
    row_name: |row| row::ROWS[row].name(),
    invert_branch,
    commute: |_| false,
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
        &row::ROWS[self as usize]
    }

    #[inline]
    pub const fn syntax(self) -> &'static Syntax {
        &SYNTAX[self as usize]
    }

    /// The text of a [`Piece::Text`].
    #[inline]
    pub fn text(self, start: u8, end: u8) -> &'static str {
        self.row().part_of_syntax(start, end)
    }

    /// One character for each bit, as the encoder describes. It is for use at compile time and in tests.
    pub const fn encoding(self) -> &'static str {
        table::SOURCES[self as usize].encoding
    }

    /// The row that an intrinsic stands for, by its name with `_` for each dot.
    pub fn named(name: &str) -> Option<Hex> {
        // Vector rows come last, and are what long lists of declarations ask for.
        Hex::ALL.iter().copied().rfind(|hex| hex.row().answers_to(name))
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
