//! Restores SSA form once edges have been rerouted, and removes what turned out to be needless.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_ir::{Block, Body, Builder, Op, Value};

use crate::analysis::{Analyses, Dominators, Order};

/// Blocks from `first_new` on were added since the function was last valid.
pub fn repair(builder: &mut Builder, analyses: &Analyses, first_new: usize, has_cuts: bool) {
    let (loops, dominators) = (analyses.loops(&**builder), analyses.dominators(&**builder));
    let order = loops.order();
    // Only the exits of loops, and the pieces of a chain that was cut, can have lost a dominator.
    if has_cuts || !loops.is_empty() {
        Carrier { order, dominators: &dominators, phis: FxHashMap::default(), open: Vec::new() }.run(builder);
    }
    for &block in order.blocks().iter().filter(|block| block.index() >= first_new) {
        simplify_phis(builder, &dominators, block);
    }
    remove_trivial_phis(builder);
    for &block in order.blocks().iter().filter(|block| block.index() >= first_new) {
        if builder.is_removed(block) || builder.op(builder.terminator(block)) != Op::Jump {
            continue;
        }
        let next = builder.successor(block, 0);
        if let (1, Some(first)) = (builder.incoming(next).len(), builder.first(next)) {
            builder.remove_terminator(block);
            builder.move_tail(first, block);
            builder.remove_block(next);
            if let Some(name) = builder.block_names.remove(&next) {
                builder.block_names.insert(block, name);
            }
        }
    }
}

/// Removes the phis of blocks that have one predecessor.
pub fn remove_trivial_phis(body: &mut Body) {
    for block in (0..body.block_count()).map(Block::new) {
        while let Some(phi) =
            body.first(block).filter(|&first| body.incoming(block).len() == 1 && body.op(first) == Op::Phi)
        {
            body.replace(phi, body.operand(phi, 0));
        }
    }
}

/// Removes the phis that are poison or one value that is available anyway.
fn simplify_phis(body: &mut Body, dominators: &Dominators, block: Block) {
    let mut next = body.first(block);
    while let Some(phi) = next.filter(|&each| body.op(each) == Op::Phi) {
        next = body.next(phi);
        let mut defined = body.operands(phi).filter(|&each| each != phi && body.op(each) != Op::Poison);
        let first = defined.next();
        let is_alone = defined.all(|each| Some(each) == first);
        drop(defined);
        let only = first.unwrap_or_else(|| body.poison(body.ty(phi)));
        if is_alone
            && body.defining_block(only).is_none_or(|home| home != block && dominators.dominates(home, block))
        {
            body.replace(phi, only);
        }
    }
}

/// Carries values through phis to the uses that they no longer dominate. A thread that needs a value has always
/// just come from its definition, so every other path, and every back edge, may give poison.
struct Carrier<'c> {
    order: &'c Order,
    dominators: &'c Dominators,
    phis: FxHashMap<(Value, Block), Value>,
    /// Phis without operands yet, and what they carry.
    open: Vec<(Value, Value)>,
}

impl Carrier<'_> {
    fn run(mut self, builder: &mut Builder) {
        for user in (0..builder.value_count()).map(Value::new) {
            let Some(block) = builder.defining_block(user) else { continue };
            for index in 0..builder.operand_count(user) {
                let operand = builder.operand(user, index);
                let Some(home) = builder.defining_block(operand) else { continue };
                let place =
                    if builder.op(user) == Op::Phi { builder.incoming(block)[index].block } else { block };
                if home != place && !self.dominators.dominates(home, place) {
                    let carried = self.value_in(builder, operand, place);
                    builder.set_operand(user, index, carried);
                }
            }
        }
        while let Some((phi, value)) = self.open.pop() {
            let block = builder.block_of(phi);
            for index in 0..builder.incoming(block).len() {
                let from = builder.incoming(block)[index].block;
                let is_back_edge = self.order.position(from) >= self.order.position(block);
                let operand = if is_back_edge { phi } else { self.value_in(builder, value, from) };
                builder.push_operand(phi, operand);
            }
        }
    }

    fn value_in(&mut self, builder: &mut Builder, value: Value, mut block: Block) -> Value {
        let (home, ty) = (builder.block_of(value), builder.ty(value));
        if self.dominators.dominates(home, block) {
            return value;
        }
        let is_later = |block: &Block| self.order.position(*block) > self.order.position(home);
        while let Some(above) = self.dominators.immediate(block).filter(is_later) {
            block = above;
        }
        if !is_later(&block) || builder.incoming(block).len() == 1 {
            return builder.poison(ty);
        }
        *self.phis.entry((value, block)).or_insert_with(|| {
            let phi = builder.phi(block, ty, &[]);
            self.open.push((phi, value));
            phi
        })
    }
}
