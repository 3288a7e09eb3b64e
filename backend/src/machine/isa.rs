//! What shared code knows of an instruction set: its registers, and the shared columns of its table.

use bitflags::bitflags;

use super::{Bank, Class, ClassInfo, Constraint, Inst, Opcode, Operand, RegSet, ShortList, Unit, UnitSet};
use crate::subtarget::Features;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        const LOAD = 1;
        const STORE = 1 << 1;
        /// Never deleted, and keeps its order with its kind and with memory accesses.
        const SIDE_EFFECTS = 1 << 2;
        const CALL = 1 << 3;
        /// Among the last instructions of its block.
        const TERMINATOR = 1 << 4;
        /// A terminator that may go on to the next instruction.
        const CONDITIONAL = 1 << 5;
        /// A terminator that leaves the function: a return or a tail call.
        const RETURN = 1 << 6;
        /// A terminator whose successors are a jump table's, or blocks whose address is taken.
        const INDIRECT = 1 << 7;
        /// As cheap as a reload. With one def and no virtual use, the allocator repeats it instead of spilling.
        const REMATERIALIZE = 1 << 8;
        /// Depends on which lanes are active: never duplicated, merged or moved to another block.
        const CONVERGENT = 1 << 9;
        /// Stays first in its block, after the phis, because it turns lanes back on.
        const OPENS_BLOCK = 1 << 10;
        /// Nothing is scheduled across it.
        const SCHEDULING_BARRIER = 1 << 11;
        /// Must not be duplicated.
        const UNIQUE = 1 << 12;
        /// Makes no code.
        const EMPTY = 1 << 13;
        /// Its implicit uses only say which lanes run it, so it may move between blocks like a pure instruction.
        const MASKED = 1 << 14;
        /// Where one of operands 1 and 2 is tied to the result, [`Isa::commute`] may be able to exchange them.
        const COMMUTES = 1 << 15;
    }
}

/// What an operand of a row may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Def(Class, Constraint),
    /// Any register or slice of the class's bank and width.
    Use(Class),
    /// A multiple of `1 << shift` in a range.
    Imm {
        min: i32,
        max: u32,
        shift: u8,
    },
    /// Checked by the target, if at all.
    Other,
}

impl OperandKind {
    /// Whether this is an immediate that can be `value`.
    pub fn admits(self, value: i64) -> bool {
        let Self::Imm { min, max, shift } = self else { return false };
        (min.into()..=max.into()).contains(&value) && value.trailing_zeros() >= shift.into()
    }
}

pub type OperandKinds = ShortList<OperandKind, 8>;

/// The columns that every pass reads come first, within one line of the cache.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InstInfo {
    pub traits: Traits,
    /// Cycles until its result can be used without a stall.
    pub latency: u8,
    /// Units that are not allocatable, such as flags and lane masks.
    pub implicit_uses: ShortList<Unit, 3>,
    pub implicit_defs: ShortList<Unit, 3>,
    /// An instruction has at least these.
    pub operands: OperandKinds,
    /// What a function must have to use it.
    pub needs: Features,
}

const PINNED: Traits = Traits::SIDE_EFFECTS.union(Traits::SCHEDULING_BARRIER);

const SHARED: [(&str, Traits); Opcode::FIRST_TARGET as usize] = [
    ("phi", Traits::EMPTY),
    ("copy", Traits::empty()),
    ("collect", Traits::empty()),
    ("split", Traits::empty()),
    ("undef", Traits::EMPTY.union(Traits::REMATERIALIZE)),
    ("arguments", Traits::EMPTY.union(Traits::OPENS_BLOCK).union(Traits::UNIQUE).union(PINNED)),
    ("jump", Traits::TERMINATOR),
    ("unreachable", Traits::TERMINATOR.union(Traits::EMPTY)),
    ("swap", Traits::empty()),
    ("spill", Traits::STORE),
    ("reload", Traits::LOAD),
    ("inline-asm", Traits::LOAD.union(Traits::STORE).union(Traits::UNIQUE).union(PINNED)),
    ("label", Traits::EMPTY.union(Traits::UNIQUE).union(PINNED)),
    ("frame-note", Traits::EMPTY.union(PINNED)),
    ("pin", Traits::EMPTY.union(Traits::SIDE_EFFECTS)),
];

impl InstInfo {
    pub const PLAIN: Self = Self {
        traits: Traits::empty(),
        latency: 1,
        implicit_uses: ShortList::empty(0),
        implicit_defs: ShortList::empty(0),
        operands: ShortList::empty(OperandKind::Other),
        needs: Features::NONE,
    };

    /// Of an opcode that all targets have.
    pub const fn shared(opcode: usize) -> Self {
        Self { traits: SHARED[opcode].1, ..Self::PLAIN }
    }

    pub const fn with_implicit(self, uses: &[Unit], defs: &[Unit]) -> Self {
        Self {
            implicit_uses: self.implicit_uses.with(uses),
            implicit_defs: self.implicit_defs.with(defs),
            ..self
        }
    }
}

#[derive(Debug)]
pub struct Isa {
    pub banks: &'static [Bank],
    pub classes: &'static [ClassInfo],
    /// By opcode, from [`instruction_table!`](crate::instruction_table).
    pub instructions: &'static [InstInfo],
    /// For dumps. Rows are numbered from [`Opcode::FIRST_TARGET`].
    pub row_name: fn(usize) -> &'static str,
    /// Negates a conditional branch in place; false if it cannot.
    pub invert_branch: fn(&mut Inst) -> bool,
    /// Prepares an instruction for the exchange of its operands 1 and 2, as by negating its condition; false if it cannot.
    pub commute: fn(&mut Inst) -> bool,
    /// How many instructions can start in one cycle.
    pub issue_width: u8,
}

/// Before selection, a function has this one.
pub static NO_ISA: Isa = Isa {
    banks: &[],
    classes: &[],
    instructions: &crate::table_of!(SHARED.len(), |opcode| InstInfo::shared(opcode)),
    row_name: |_| unreachable!("there are no rows"),
    invert_branch: |_| false,
    commute: |_| false,
    issue_width: 1,
};

impl Isa {
    pub fn name(&self, opcode: Opcode) -> &'static str {
        let index = usize::from(opcode.0);
        SHARED.get(index).map_or_else(|| (self.row_name)(index - SHARED.len()), |shared| shared.0)
    }

    #[inline]
    pub fn info(&self, opcode: Opcode) -> &InstInfo {
        &self.instructions[opcode.0 as usize]
    }

    /// Whether the instruction has any of `traits`.
    #[inline]
    pub fn has(&self, inst: &Inst, traits: Traits) -> bool {
        self.info(inst.opcode).traits.intersects(traits)
    }

    #[inline]
    pub fn class(&self, class: Class) -> &ClassInfo {
        &self.classes[class.0 as usize]
    }

    /// The first class of that bank and width.
    pub fn class_for(&self, bank: u8, width: u8) -> Option<Class> {
        self.classes
            .iter()
            .position(|each| each.bank == bank && each.width == width)
            .map(|index| Class(index as u8))
    }

    pub fn bank_of_unit(&self, unit: Unit) -> Option<u8> {
        self.banks.iter().position(|bank| bank.units.contains(&unit)).map(|index| index as u8)
    }

    /// The use that could be tied to an instruction's result in place of the one that is.
    #[inline]
    pub fn other_tie(&self, inst: &Inst) -> Option<usize> {
        match inst.operands[..] {
            [
                Operand::Def(_, Constraint::Tied(tied @ (1 | 2))),
                Operand::Use(_, Constraint::Any),
                Operand::Use(_, Constraint::Any),
                ..,
            ] if self.has(inst, Traits::COMMUTES) => Some(3 - usize::from(tied)),
            _ => None,
        }
    }

    /// Whether an instruction must stay though nothing uses its results.
    #[inline]
    pub fn is_observable(&self, inst: &Inst) -> bool {
        self.has(
            inst,
            Traits::STORE | Traits::SIDE_EFFECTS | Traits::CALL | Traits::TERMINATOR | Traits::OPENS_BLOCK,
        )
    }

    /// Whether the results depend on the virtual and constant operands alone, so that it may run anywhere.
    #[inline]
    pub fn is_pure(&self, inst: &Inst) -> bool {
        let is_free = |operand: &Operand| match *operand {
            Operand::Def(reg, constraint) | Operand::Use(reg, constraint) => {
                !reg.is_physical() && !matches!(constraint, Constraint::Fixed(_))
            }
            Operand::Clobbers(_) => false,
            _ => true,
        };
        self.may_be_pure(inst) && inst.operands.iter().all(is_free)
    }

    /// As far as its row says.
    #[inline]
    pub fn may_be_pure(&self, inst: &Inst) -> bool {
        let info = self.info(inst.opcode);
        !self.is_observable(inst)
            && !info.traits.intersects(Traits::LOAD | Traits::CONVERGENT | Traits::UNIQUE)
            && !inst.is(Opcode::PHI)
            && (info.implicit_uses.is_empty() || info.traits.contains(Traits::MASKED))
            && info.implicit_defs.is_empty()
    }

    /// The physical units that the instruction reads, and those that it writes or destroys.
    #[inline(always)]
    pub fn physical_units<const WORDS: usize>(&self, inst: &Inst) -> [UnitSet<WORDS>; 2] {
        let (info, [mut read, mut written]) = (self.info(inst.opcode), [UnitSet::EMPTY; 2]);
        for operand in &inst.operands {
            match operand {
                Operand::Use(reg, _) if reg.is_physical() => read.insert(reg.units()),
                Operand::Def(reg, _) if reg.is_physical() => written.insert(reg.units()),
                Operand::Clobbers(clobbers) => written |= clobbers.resized(),
                _ => {}
            }
        }
        info.implicit_uses.iter().for_each(|&unit| read.insert(unit..unit + 1));
        info.implicit_defs.iter().for_each(|&unit| written.insert(unit..unit + 1));
        [read, written]
    }

    /// Adds the physical units that the instruction writes or destroys.
    #[inline]
    pub fn add_physical_defs<const WORDS: usize>(&self, inst: &Inst, set: &mut UnitSet<WORDS>) {
        for operand in &inst.operands {
            match operand {
                Operand::Def(reg, _) if reg.is_physical() => set.insert(reg.units()),
                Operand::Clobbers(clobbers) => *set |= clobbers.resized(),
                _ => {}
            }
        }
        self.info(inst.opcode).implicit_defs.iter().for_each(|&unit| set.insert(unit..unit + 1));
    }

    #[inline]
    pub fn physical_defs(&self, inst: &Inst) -> RegSet {
        let mut set = RegSet::EMPTY;
        self.add_physical_defs(inst, &mut set);
        set
    }
}
