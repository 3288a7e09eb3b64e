//! Finds the accesses that can join an earlier one in its block, so that one instruction does the work of all.

use smallvec::SmallVec;
use xllc_ir::Module;

use super::{Inst, MachineFunction, Opcode, Traits};

/// Where the merged instruction will stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    /// The partner moves up.
    AtFirst,
    /// The first moves down, as a store must before allocation, where its partner's value may not exist yet.
    AtPartner,
}

/// What one target's merges need to know.
#[derive(Clone, Copy)]
pub struct PartnerRules {
    /// How many other instructions an access may pass.
    pub most_passed: usize,
    /// False for an access that its row keeps out of the memory of those that merge.
    pub may_interfere: fn(&Inst) -> bool,
}

/// A walk forward from one access, in machine SSA or after allocation.
pub struct PartnerSearch<'a> {
    module: &'a Module,
    function: &'a MachineFunction,
    insts: &'a [Inst],
    rules: PartnerRules,
    first: usize,
    next: usize,
    passed: SmallVec<[&'a Inst; 24]>,
}

impl PartnerRules {
    pub const fn within(most_passed: usize) -> Self {
        Self { most_passed, may_interfere: |_| true }
    }

    pub fn search<'a>(
        self,
        module: &'a Module,
        function: &'a MachineFunction,
        insts: &'a [Inst],
        first: usize,
    ) -> PartnerSearch<'a> {
        PartnerSearch {
            module,
            function,
            insts,
            rules: self,
            first,
            next: first + 1,
            passed: SmallVec::new(),
        }
    }
}

impl PartnerSearch<'_> {
    /// The index of the next instruction with the first's opcode that `fits` and can meet it, and what `fits` gave.
    /// One that [is gone](leave_gap) counts for nothing.
    pub fn find<T>(
        &mut self,
        meeting: Meeting,
        mut fits: impl FnMut(usize) -> Option<T>,
    ) -> Option<(usize, T)> {
        let first = &self.insts[self.first];
        while let Some(inst) = self.insts.get(self.next) {
            let index = self.next;
            self.next += 1;
            let moving = if meeting == Meeting::AtFirst { inst } else { first };
            if inst.opcode == first.opcode
                && self.is_plain(inst)
                && let Some(found) = fits(index)
                && self.passed.iter().all(|other| self.can_pass(moving, other))
            {
                return Some((index, found));
            }
            let is_barrier =
                self.function.isa.has(inst, Traits::SIDE_EFFECTS | Traits::CALL | Traits::TERMINATOR);
            if is_barrier || self.passed.len() == self.rules.most_passed {
                self.next = self.insts.len();
            } else if !is_gap(inst) {
                self.passed.push(inst);
            }
        }
        None
    }

    fn is_plain(&self, inst: &Inst) -> bool {
        self.function.memory_of(inst).is_none_or(|memory| memory.access.is_plain())
    }

    fn can_pass(&self, access: &Inst, other: &Inst) -> bool {
        let (function, isa) = (self.function, self.function.isa);
        let writes_operand_of = |writer: &Inst, any: &Inst| {
            writer
                .defs()
                .any(|def| any.operands.iter().any(|each| each.reg().is_some_and(|reg| reg.overlaps(def))))
        };
        let conflicting =
            if isa.has(access, Traits::STORE) { Traits::LOAD | Traits::STORE } else { Traits::STORE };
        let is_apart = || {
            let both = function.memory_of(access).zip(function.memory_of(other));
            !(self.rules.may_interfere)(other)
                || both.is_some_and(|(one, other)| !one.may_alias(other, self.module))
        };
        !writes_operand_of(access, other)
            && !writes_operand_of(other, access)
            && self.is_plain(other)
            && (!isa.has(other, conflicting) || is_apart())
    }
}

/// Takes out an access that has merged into another, and leaves the others their indices.
pub fn leave_gap(inst: &mut Inst) {
    *inst = Inst::new(Opcode::UNDEF, &[]);
}

pub fn is_gap(inst: &Inst) -> bool {
    inst.is(Opcode::UNDEF) && inst.operands.is_empty()
}
