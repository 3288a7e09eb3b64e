//! Versioning a region: a condition chooses between new code and the original.
//!
//! ```text
//!   entry              entry
//!     |               /     \
//!  region    =>    new     region
//!     |               \     /
//!   exit               exit
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use xllc_ir::{Block, Body, Builder, Cursor, Module, Op, Value};

use crate::analysis::nest::values_leaving;
use crate::analysis::{DomTree, LoopTree, Region, Regions};
use crate::transform::graph::merge_entries;

/// A value that leaves the region, and the phi in its exit that now stands for it.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub original: Value,
    pub phi: Value,
}

impl Merge {
    /// Sets what the new version gives instead, which until then is poison.
    pub fn provide(&self, body: &mut Body, value: Value) {
        body.set_operand(self.phi, 1, value);
    }
}

#[derive(Clone, Debug)]
pub struct Version {
    /// The site for the new code.
    pub site: Block,
    pub merges: Vec<Merge>,
}

/// Runs new code instead of `region` when `condition` holds, which must be known before the entry's terminator.
/// Changes nothing and gives `None` if the exit is a landing pad or has its address taken, or a token leaves.
pub fn version_region(
    module: &Module,
    body: &mut Body,
    dominators: &mut DomTree,
    loops: &mut LoopTree,
    regions: &mut Regions,
    region: &Region,
    condition: Value,
) -> Option<Version> {
    let Region { entry, exit, .. } = *region;
    let is_pad = |value: Value| {
        matches!(body.op(value), Op::LandingPad | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch)
    };
    let is_storable = |value: &Value| module.types.is_sized(body.ty(*value));
    if body.block_address(exit).is_some()
        || body.instructions(exit).find(|&each| body.op(each) != Op::Phi).is_some_and(is_pad)
        || !values_leaving(body, &region.blocks).iter().all(is_storable)
    {
        return None;
    }

    // The original gets a first and a last block of its own.
    let first = body.split_block(body.terminator(entry));
    let ways_out = body.incoming(exit).to_vec();
    let last = merge_entries(body, exit, &ways_out);
    for &block in region.blocks.iter().chain([&exit]) {
        if dominators.immediate(block) == Some(entry) {
            dominators.set_immediate(block, first);
        }
    }
    dominators.set_immediate(first, entry);
    dominators.set_immediate(last, dominators.immediate(exit).expect("an exit below the entry"));
    dominators.set_immediate(exit, entry);
    regions.add_alone(last);
    for block in dominators.ancestors(last).take_while(|&block| block != entry) {
        if block == first || regions.run_alike(block, entry) {
            regions.add_beside(block, last);
        }
    }

    let site = body.add_block();
    let mut builder = Builder::new(module, body, Cursor::End(entry));
    builder.branch(condition, site, first);
    // With one predecessor each has one operand, which now leaves the region like any other value.
    let exit_phis: Vec<Value> = builder.phis(exit).collect();
    for phi in exit_phis {
        let only = builder.operand(phi, 0);
        builder.replace(phi, only);
    }
    builder.seek(Cursor::End(site));
    builder.jump(exit);
    dominators.set_immediate(site, entry);
    regions.add_alone(site);
    [first, last, site].into_iter().for_each(|block| loops.add_beside(block, entry));

    let original: Vec<Block> = region.blocks.iter().copied().chain([first, last]).collect();
    Some(Version { site, merges: merge_values(&mut builder, &original, exit) })
}

fn merge_values(builder: &mut Builder, original: &[Block], exit: Block) -> Vec<Merge> {
    let leaving = values_leaving(builder, original);
    let merge = |original: Value| {
        let ty = builder.ty(original);
        let pending = builder.poison(ty);
        Merge { original, phi: builder.phi(exit, ty, &[pending, pending]) }
    };
    let merges: Vec<Merge> = leaving.into_iter().map(merge).collect();
    if merges.is_empty() {
        return merges;
    }
    // There are no use lists, so the users are searched for.
    let phis: FxHashMap<Value, Value> = merges.iter().map(|merge| (merge.original, merge.phi)).collect();
    let inside: FxHashSet<Block> = original.iter().copied().collect();
    let outside = builder.blocks().filter(|block| !inside.contains(block));
    let users: Vec<Value> = outside.flat_map(|block| builder.instructions(block)).collect();
    for user in users {
        for index in 0..builder.operand_count(user) {
            if let Some(&phi) = phis.get(&builder.operand(user, index)) {
                builder.set_operand(user, index, phi);
            }
        }
    }
    merges.iter().for_each(|merge| builder.set_operand(merge.phi, 0, merge.original));
    merges
}
