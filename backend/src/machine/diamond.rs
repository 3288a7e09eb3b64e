//! Triangles and diamonds: the shapes of control flow that predication or selects can flatten.

use xllc_ir::Block;

use super::{Inst, MachineFunction, Opcode, Traits};
use crate::passes::branches::sole_jump;

/// One way out of a conditional branch.
#[derive(Clone, Copy)]
pub struct Way {
    pub block: Block,
    /// The branch names it; the jump after the branch names the other.
    pub is_taken: bool,
    pub probability: f32,
}

/// A block that ends in a conditional branch and a jump.
#[derive(Clone, Copy)]
pub struct Fork {
    pub head: Block,
    pub ways: [Way; 2],
}

/// A fork whose ways meet at once. One of them may be the join itself.
#[derive(Clone, Copy)]
pub struct Diamond {
    pub fork: Fork,
    pub join: Block,
}

impl Fork {
    pub fn at(function: &MachineFunction, head: Block) -> Option<Self> {
        let ([.., branch, jump], &[one, other]) = (&function[head].insts[..], function[head].successors())
        else {
            return None;
        };
        let taken = branch.target().filter(|_| function.isa.has(branch, Traits::CONDITIONAL))?;
        let ways = [one, other].map(|edge| Way {
            block: edge.block,
            is_taken: edge.block == taken,
            probability: edge.probability,
        });
        (jump.is(Opcode::JUMP) && jump.target() != Some(taken)).then_some(Self { head, ways })
    }

    pub fn branch<'a>(&self, function: &'a MachineFunction) -> &'a Inst {
        let insts = &function[self.head].insts;
        &insts[insts.len() - 2]
    }

    /// Replaces the two terminators and the edges. A way that nothing leads to any more loses its own edges. The caller
    /// gives any phis at the end of the new edges their operands.
    pub fn replace(&self, function: &mut MachineFunction, code: Vec<Inst>, edges: &[(Block, f32)]) {
        let insts = &mut function[self.head].insts;
        insts.splice(insts.len() - 2.., code);
        self.ways.iter().for_each(|way| _ = function.remove_edge(self.head, way.block));
        for way in self.ways.iter().filter(|way| edges.iter().all(|edge| edge.0 != way.block)) {
            if function[way.block].predecessors().is_empty() {
                function[way.block].insts.clear();
                while let Some(edge) = function[way.block].successors().last() {
                    function.remove_edge(way.block, edge.block);
                }
            }
        }
        edges.iter().for_each(|&(block, probability)| function.merge_edge(self.head, block, probability));
    }
}

impl Diamond {
    pub fn of(function: &MachineFunction, fork: Fork) -> Option<Self> {
        let onward =
            fork.ways.map(|way| sole_jump(function, way.block).filter(|_| is_private(function, way.block)));
        let join = match onward {
            [Some(one), Some(other)] if one == other => one,
            [Some(next), _] if next == fork.ways[1].block => next,
            [_, Some(next)] if next == fork.ways[0].block => next,
            _ => return None,
        };
        (join != fork.head).then_some(Self { fork, join })
    }

    /// The ways that have a block of their own.
    pub fn arms(&self) -> impl Iterator<Item = Way> {
        self.fork.ways.into_iter().filter(|way| way.block != self.join)
    }

    /// The operand of the join's phis that a way gives.
    pub fn phi_operand_index(&self, function: &MachineFunction, way: Way) -> usize {
        function[self.join].phi_operand_index(if way.block == self.join { self.fork.head } else { way.block })
    }

    /// Puts `code`, which does the work of the arms, in their place. The join's phis then lack their last operand.
    pub fn flatten(&self, function: &mut MachineFunction, mut code: Vec<Inst>) {
        code.push(Inst::jump(self.join));
        self.fork.replace(function, code, &[(self.join, 1.0)]);
    }
}

/// Whether one branch is the only way into a block.
pub fn is_private(function: &MachineFunction, block: Block) -> bool {
    let data = &function[block];
    data.predecessors().len() == 1 && data.address.is_none() && !data.is_landing_pad
}
