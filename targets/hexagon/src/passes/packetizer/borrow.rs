//! Starts a block in the free slots of the packet that branches around it.
//!
//! An instruction that goes there runs on both ways if its result is dead on the other, and else takes the opposite of the
//! branch's predicate. If a whole block fits, with its own compare and branch, the packet has two jumps.

use xllc_backend::machine::{Inst, MachineFunction, Marks, Operand, PhysicalLiveness, Reg, Traits};
use xllc_ir::Block;

use crate::instructions::{Hex, Kind, Modifiers, condition_of, is_extended, kind_of, predicate};
use crate::packet::{Adjustment, Resources, WORDS, packet_start, share_memory, share_registers};
use crate::passes::new_value_jump;
use crate::registers::{FIRST_PREDICATE, LOOP0, Units, is_predicate};

/// The last packet of the block before.
pub struct Lender {
    block: Block,
    /// Its branch is the last.
    members: Vec<Inst>,
    pub resources: Resources,
    /// Where the branch leads.
    live_elsewhere: Units,
    /// Whether the block's branch, if it has one, is the only way to its target.
    takes_jump: bool,
}

impl Lender {
    /// For a block that is entered only by falling out of `before`, which has its packets.
    pub fn new(
        function: &MachineFunction,
        liveness: &PhysicalLiveness<2>,
        before: Block,
        block: Block,
    ) -> Option<Self> {
        let (data, insts) = (&function[block], &function[before].insts);
        let other =
            insts.last().filter(|last| last.is(Hex::IfJump))?.target().filter(|&other| other != block)?;
        let is_sole = data.predecessors() == [before]
            && data.address.is_none()
            && function[before].successors().len() == 2;
        let members = &insts[packet_start(insts, insts.len() - 1)..];
        let resources = Resources::of(members).filter(|taken| is_sole && taken.words < WORDS)?;
        let is_lone_branch =
            members.iter().filter(|inst| function.isa.has(inst, Traits::TERMINATOR)).count() == 1;
        let takes_jump = data.successors().len() == 1 + usize::from(data.insts.last()?.is(Hex::IfJump));
        // A new-value jump saves a packet for certain.
        let is_free =
            is_lone_branch && !new_value_jump::would_fuse(insts, liveness.live_out(function, before));
        is_free.then(|| Self {
            block: before,
            members: members.to_vec(),
            resources,
            live_elsewhere: liveness.live_in(other),
            takes_jump,
        })
    }

    fn branch(&self) -> &Inst {
        self.members.last().expect("a branch")
    }

    /// What an instruction becomes in the packet, if it can be there at all.
    pub fn admit(&self, function: &MachineFunction, inst: &Inst) -> Option<Inst> {
        let (isa, kind, (condition, is_negated)) =
            (function.isa, kind_of(inst)?, condition_of(self.branch())?);
        let is_independent = |earlier: &Inst| {
            let accesses = |each: &Inst| isa.has(each, Traits::LOAD | Traits::STORE | Traits::SIDE_EFFECTS);
            share_registers(isa, earlier, inst) == Some(Adjustment::default())
                && (!accesses(earlier) || !accesses(inst) || share_memory(function, earlier, inst))
        };
        let is_free = |reg: Reg| !reg.overlaps(condition) && function.allocatable.contains_all(reg.units());
        if inst.marks.contains(Marks::FRAME)
            || !inst.defs().all(is_free)
            || !self.members.iter().all(is_independent)
        {
            return None;
        }
        let is_unseen = inst.defs().all(|reg| !self.live_elsewhere.contains_any(reg.units()));
        match kind {
            Kind::Jump if inst.target().is_some() && self.takes_jump => Some(inst.clone()),
            Kind::Alu32 | Kind::Xtype | Kind::Multiply if is_unseen && !leaves_a_trace(function, inst) => {
                Some(inst.clone())
            }
            Kind::Alu32 | Kind::Load | Kind::Store => {
                let mut guarded = predicate(inst, condition, !is_negated)?;
                guarded.modifiers |= self.branch().modifiers & Modifiers::NEW_PREDICATE;
                (is_extended(&guarded) == is_extended(inst)).then_some(guarded)
            }
            _ => None,
        }
    }

    /// Gives the compare for a block's own branch a predicate that it could write in the packet.
    pub fn free_predicate(&self, insts: &mut [Inst], live_out: Units) -> Option<()> {
        let [.., compare, jump] = &*insts else { return None };
        let (old, _) = condition_of(jump).filter(|_| jump.is(Hex::IfJump))?;
        let names = |insts: &[Inst], reg: Reg| {
            insts.iter().flat_map(|inst| &inst.operands).any(|each| each.reg() == Some(reg))
        };
        let is_idle = |reg: Reg| !self.live_elsewhere.contains(reg.start()) && !names(&self.members, reg);
        let is_local = compare.operands.first()?.as_def() == Some(old)
            && !compare.uses().any(is_predicate)
            && !live_out.contains(old.start());
        let mut predicates =
            (FIRST_PREDICATE..LOOP0).map(|unit| Reg::physical(unit, 1)).filter(|_| is_local && !is_idle(old));
        let new =
            predicates.find(|&reg| is_idle(reg) && !live_out.contains(reg.start()) && !names(insts, reg))?;
        let [.., compare, jump] = insts else { return None };
        (compare.operands[0], jump.operands[1]) = (Operand::def(new), new.into());
        Some(())
    }

    /// Puts what `block` has borrowed room for in the packet.
    pub fn receive(self, function: &mut MachineFunction, block: Block, borrowed: Vec<Inst>) {
        let mut insts = std::mem::take(&mut function[self.block].insts);
        let start = insts.len() - self.members.len();
        for inst in borrowed {
            let Some(target) = inst.target() else {
                insts.insert(insts.len() - 1, inst);
                continue;
            };
            let probability = function.remove_edge(block, target);
            function.merge_edge(self.block, target, probability / 2.0);
            if inst.is(Hex::Jump) {
                function.remove_edge(self.block, block);
            }
            insts.push(inst);
        }
        (0..).zip(&mut insts[start..]).for_each(|(index, inst)| inst.marks.set(Marks::BUNDLED, index > 0));
        function[self.block].insts = insts;
    }
}

/// Saturation sets a flag that stays.
fn leaves_a_trace(function: &MachineFunction, inst: &Inst) -> bool {
    function.isa.has(inst, Traits::SIDE_EFFECTS)
        || Hex::of(inst).is_some_and(|hex| hex.row().syntax().contains("sat"))
}
