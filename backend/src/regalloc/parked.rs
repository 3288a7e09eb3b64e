//! Keeps liveness linear where thousands of values live across thousands of blocks.
//!
//! Deep nests and long chains of divergent exits make the live sets grow with the square of the function. There, each
//! value that is mentioned rarely for the length of its life is *parked*: it is stored where it is defined and reloaded
//! in each block that uses it, so that it counts as live in those blocks alone.

use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use xllc_ir::Block;

use crate::analysis::Loops;
use crate::machine::{MachineFunction, Opcode, Operand, Traits, Virtual};

/// A value is parked if it lives across more blocks than this for each time that it is defined or used.
const BLOCKS_PER_MENTION: u32 = 12;

/// Empty in ordinary functions.
#[derive(Default)]
pub struct Parked {
    is_parked: Vec<bool>,
    /// Each with the positions, in the loops' order, of the blocks in which it may be live. Sorted by the first.
    values: Vec<(Virtual, RangeInclusive<u32>)>,
}

#[derive(Clone, Copy, Default)]
struct Life {
    born: u32,
    last_use: u32,
    mentions: u32,
    is_pinned: bool,
}

impl Parked {
    pub fn choose(function: &MachineFunction, loops: &Loops) -> Self {
        let (order, isa) = (loops.order(), function.isa);
        let mut lives = vec![Life::default(); function.registers.len()];
        for (position, &block) in (0..).zip(order.blocks()) {
            for inst in &function[block].insts {
                for (index, operand) in inst.operands.iter().enumerate() {
                    let Some(value) = operand.reg().and_then(|reg| reg.as_virtual()) else { continue };
                    let life = &mut lives[value.index()];
                    life.mentions += 1;
                    if let Operand::Def(..) = operand {
                        // A branch's result is stored in its successors, where only some lanes run.
                        let bank = &isa.banks[isa.class(function.registers[value].class).bank as usize];
                        (life.born, life.is_pinned) =
                            (position, bank.per_lane && isa.has(inst, Traits::TERMINATOR));
                    } else {
                        let user = if inst.is(Opcode::PHI) {
                            function[block].predecessors()[index - 1]
                        } else {
                            block
                        };
                        if order.is_reachable(user) {
                            life.last_use = life.last_use.max(order.position(user));
                        }
                    }
                }
            }
        }
        let mut this = Self { is_parked: vec![false; lives.len()], values: Vec::new() };
        for (value, life) in
            function.registers.keys().zip(lives).filter(|(_, life)| life.last_use > life.born)
        {
            let end = end_of_life(loops, order.blocks()[life.born as usize], life.last_use);
            if !life.is_pinned && end - life.born > BLOCKS_PER_MENTION.saturating_mul(life.mentions) {
                this.is_parked[value.index()] = true;
                // In a cycle that is no loop, a value may be live in any later block.
                let blocks = if loops.is_reducible() { end } else { order.blocks().len() as u32 - 1 };
                this.values.push((value, life.born..=blocks));
            }
        }
        this.values.sort_by_key(|(_, blocks)| *blocks.start());
        this
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn contains(&self, value: Virtual) -> bool {
        self.is_parked.get(value.index()) == Some(&true)
    }

    pub fn all(&self) -> &[(Virtual, RangeInclusive<u32>)] {
        &self.values
    }

    /// Those that the block at this position defines.
    pub fn born_in(&self, position: u32) -> impl Iterator<Item = Virtual> {
        let later = &self.values[self.values.partition_point(|(_, blocks)| *blocks.start() < position)..];
        later.iter().take_while(move |(_, blocks)| *blocks.start() == position).map(|each| each.0)
    }
}

/// A value lives to the end of every loop that uses it and does not define it.
fn end_of_life(loops: &Loops, home: Block, last_use: u32) -> u32 {
    let order = loops.order();
    let outermost = loops.outermost_without(order.blocks()[last_use as usize], home);
    outermost.and_then(|each| loops.blocks(each).last()).map_or(last_use, |&block| order.position(block))
}
