//! What shared code knows of an instruction set: its registers, and the shared columns of its table.

use std::sync::LazyLock;

use bitflags::bitflags;

use super::{Bank, Class, ClassInfo, Constraint, Inst, Opcode, Operand, Reg, RegSet, Unit};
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
        min: i64,
        max: i64,
        shift: u8,
    },
    /// Checked by the target, if at all.
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct InstInfo {
    pub name: &'static str,
    pub traits: Traits,
    /// What a function must have to use it.
    pub needs: Features,
    /// Cycles until its result can be used without a stall.
    pub latency: u8,
    /// An instruction has at least these.
    pub operands: Vec<OperandKind>,
    /// Units that are not allocatable, such as flags and lane masks.
    pub implicit_uses: &'static [Unit],
    pub implicit_defs: &'static [Unit],
}

#[derive(Debug)]
pub struct Isa {
    pub banks: &'static [Bank],
    pub classes: &'static [ClassInfo],
    /// Indexed by opcode.
    instructions: Vec<InstInfo>,
    /// Negates a conditional branch in place; false if it cannot.
    pub invert_branch: fn(&mut Inst) -> bool,
    /// How many instructions can start in one cycle.
    pub issue_width: u8,
}

/// Before selection, a function has this one.
pub(super) static NO_ISA: LazyLock<Isa> = LazyLock::new(|| Isa::new(&[], &[], [], |_| false));

impl Isa {
    /// `rows` are numbered from [`Opcode::FIRST_TARGET`].
    pub fn new(
        banks: &'static [Bank],
        classes: &'static [ClassInfo],
        rows: impl IntoIterator<Item = InstInfo>,
        invert_branch: fn(&mut Inst) -> bool,
    ) -> Self {
        let pinned = Traits::SIDE_EFFECTS | Traits::SCHEDULING_BARRIER;
        let shared: [_; Opcode::FIRST_TARGET as usize] = [
            ("phi", Traits::EMPTY),
            ("copy", Traits::empty()),
            ("collect", Traits::empty()),
            ("split", Traits::empty()),
            ("undef", Traits::EMPTY | Traits::REMATERIALIZE),
            ("arguments", Traits::EMPTY | Traits::OPENS_BLOCK | Traits::UNIQUE | pinned),
            ("jump", Traits::TERMINATOR),
            ("unreachable", Traits::TERMINATOR | Traits::EMPTY),
            ("swap", Traits::empty()),
            ("spill", Traits::STORE),
            ("reload", Traits::LOAD),
            ("inline-asm", Traits::LOAD | Traits::STORE | Traits::UNIQUE | pinned),
            ("label", Traits::EMPTY | Traits::UNIQUE | pinned),
            ("frame-note", Traits::EMPTY | pinned),
            ("pin", Traits::EMPTY | Traits::SIDE_EFFECTS),
        ];
        let shared =
            shared.map(|(name, traits)| InstInfo { name, traits, latency: 1, ..InstInfo::default() });
        Self {
            banks,
            classes,
            instructions: shared.into_iter().chain(rows).collect(),
            invert_branch,
            issue_width: 1,
        }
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

    /// Whether an instruction must stay though nothing uses its results.
    #[inline]
    pub fn is_observable(&self, inst: &Inst) -> bool {
        self.has(
            inst,
            Traits::STORE | Traits::SIDE_EFFECTS | Traits::CALL | Traits::TERMINATOR | Traits::OPENS_BLOCK,
        )
    }

    /// Whether the results depend on the virtual and constant operands alone, so that it may run anywhere.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        let info = self.info(inst.opcode);
        let is_free = |operand: &Operand| match *operand {
            Operand::Def(reg, constraint) | Operand::Use(reg, constraint) => {
                !reg.is_physical() && !matches!(constraint, Constraint::Fixed(_))
            }
            Operand::Clobbers(_) => false,
            _ => true,
        };
        !self.is_observable(inst)
            && !info.traits.intersects(Traits::LOAD | Traits::CONVERGENT | Traits::UNIQUE)
            && !inst.is(Opcode::PHI)
            && (info.implicit_uses.is_empty() || info.traits.contains(Traits::MASKED))
            && info.implicit_defs.is_empty()
            && inst.operands.iter().all(is_free)
    }

    /// Calls `visit` with each run of physical units that the instruction reads.
    #[inline]
    pub fn for_each_physical_use(&self, inst: &Inst, mut visit: impl FnMut(Reg)) {
        inst.uses().filter(|reg| reg.is_physical()).for_each(&mut visit);
        self.info(inst.opcode).implicit_uses.iter().for_each(|&unit| visit(Reg::physical(unit, 1)));
    }

    /// Adds the physical units that the instruction writes or destroys.
    #[inline]
    pub fn add_physical_defs(&self, inst: &Inst, set: &mut RegSet) {
        for operand in &inst.operands {
            match operand {
                Operand::Def(reg, _) if reg.is_physical() => set.insert(reg.units()),
                Operand::Clobbers(clobbers) => *set |= **clobbers,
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
