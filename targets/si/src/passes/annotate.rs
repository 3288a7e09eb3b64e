//! `si-annotate-control-flow`: says how each divergent branch of a structured function changes the active lanes.
//!
//! It walks the blocks in order with a stack of the regions that are open. An `if` saves the lanes and keeps
//! those of its condition, an `else` exchanges them for the others, a loop collects its finished lanes until none
//! is left, and `end.cf` restores what was saved. It also makes explicit the two places where one register cannot
//! stand for every lane: an `i1` at a join, and a value that outlives a divergent loop.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_backend::analysis::{Loop, Loops, Uniformity};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::graph::invert_branch;
use xllc_backend::transform::structurize::{UniformBranches, remove_trivial_phis};
use xllc_ir::{Block, Builder, Cursor, Diagnostic, IntPredicate, Op, Result, Type, Value};

use crate::intrinsics::Special;

/// For the selector: whether each value is divergent.
#[derive(Default)]
pub struct Divergence(pub Vec<bool>);

struct Region {
    branch: Block,
    join: Block,
    /// The `if` or the `else`, and the lanes that it saved.
    opener: Value,
    lanes: Value,
}

struct Annotator<'a, 'b> {
    builder: Builder<'b>,
    loops: &'a Loops,
    divergent: Vec<bool>,
    open: Vec<Region>,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let uniform = std::mem::take(&mut context.state::<UniformBranches>().0);
    let (module, analyses, body) = (context.module, &context.analyses, &mut context.body);
    remove_trivial_phis(body);
    let divergent = Uniformity::new(module, body, context.tti, analyses, &uniform).into_flags();
    let (loops, dominators) = (analyses.loops(body), analyses.dominators(body));
    let forks = |&block: &Block| body.outgoing(block).len() > 1 && divergent[body.terminator(block).index()];
    let latches: Vec<Option<Block>> = loops.all().map(|each| loops.latch(body, each).filter(forks)).collect();
    let entry = body.entry();
    let mut this = Annotator {
        builder: Builder::new(module, body, Cursor::End(entry)),
        loops: &loops,
        divergent,
        open: Vec::new(),
    };
    if latches.iter().any(Option::is_some) {
        latches.iter().flatten().for_each(|&latch| this.isolate_exit(latch));
        this.keep_per_lane(&latches);
    }
    for &block in loops.order().blocks() {
        let closed = this.open.pop_if(|region| region.join == block);
        let branch = this.builder.terminator(block);
        let diverges = this.builder.outgoing(block).len() > 1 && this.divergent[branch.index()];
        let ended = loops.of(block).filter(|each| latches[each.index()] == Some(block));
        let is_else =
            closed.as_ref().is_some_and(|region| diverges && ended.is_none() && this.is_else(region));
        if let Some(region) = &closed {
            this.close(region, is_else);
        }
        let is_structured = match ended {
            _ if this.builder.op(branch) == Op::Ret
                && let Some(region) = this.open.last() =>
            {
                return Err(this.unstructured(region.branch));
            }
            _ if !diverges => true,
            _ if this.builder.op(branch) != Op::Branch => false,
            Some(each) => this.end_loop(each, block),
            None => {
                this.open_region(block, closed.filter(|_| is_else));
                let join = this.builder.successor(block, 1);
                dominators.immediate(join) == Some(block) && loops.of(join) == loops.of(block)
            }
        };
        if !is_structured {
            return Err(this.unstructured(block));
        }
    }
    if let Some(region) = this.open.last() {
        return Err(this.unstructured(region.branch));
    }
    context.state::<Divergence>().0 = this.divergent;
    Ok(())
}

impl Annotator<'_, '_> {
    #[cold]
    fn unstructured(&self, block: Block) -> Box<Diagnostic> {
        self.builder.error(
            self.builder.terminator(block),
            "this divergent branch is not structured: run `structurizecfg` first",
        )
    }

    fn mark_divergent(&mut self, value: Value) -> Value {
        self.divergent.resize(self.builder.value_count(), false);
        self.divergent[value.index()] = true;
        value
    }

    /// Makes the exit a latch's first successor, and one that nothing else reaches.
    fn isolate_exit(&mut self, latch: Block) {
        if self.loops.order().position(self.builder.successor(latch, 0)) <= self.loops.order().position(latch)
        {
            invert_branch(&mut self.builder, latch);
            let condition = self.builder.operand(self.builder.terminator(latch), 0);
            if self.divergent.len() <= condition.index() {
                self.mark_divergent(condition);
            }
        }
        if self.builder.incoming(self.builder.successor(latch, 0)).len() > 1 {
            self.builder.split_edge(latch, 0);
        }
    }

    /// Lanes leave a divergent loop in different trips, so what they take along must be in a VGPR by its latch.
    fn keep_per_lane(&mut self, latches: &[Option<Block>]) {
        let (loops, mut kept) = (self.loops, FxHashMap::default());
        for user in (0..self.builder.value_count()).map(Value::new) {
            let Some(block) = self.builder.defining_block(user) else { continue };
            for index in 0..self.builder.operand_count(user) {
                let operand = self.builder.operand(user, index);
                let Some(home) = self.builder.defining_block(operand).filter(|&home| home != block) else {
                    continue;
                };
                let around = std::iter::successors(loops.of(home), |&each| loops.parent(each));
                let Some(latch) = around
                    .take_while(|&each| !loops.contains(each, block))
                    .find_map(|each| latches[each.index()])
                else {
                    continue;
                };
                let ty = self.builder.ty(operand);
                let mut copy = *kept.entry(operand).or_insert_with(|| {
                    self.builder.seek(Cursor::Before(self.builder.terminator(latch)));
                    self.builder.custom(
                        Special::PerLane.op(),
                        if ty == Type::I1 { Type::I32 } else { ty },
                        &[operand],
                    )
                });
                self.mark_divergent(copy);
                if ty == Type::I1 {
                    let is_phi = self.builder.op(user) == Op::Phi;
                    let place = if is_phi {
                        self.builder.terminator(self.builder.incoming(block)[index].block)
                    } else {
                        user
                    };
                    self.builder.seek(Cursor::Before(place));
                    let is_set = self.builder.icmp_int(IntPredicate::Ne, copy, 0);
                    copy = self.mark_divergent(is_set);
                }
                self.builder.set_operand(user, index, copy);
            }
        }
    }

    fn skip_index(&self, region: &Region) -> usize {
        self.builder.outgoing(region.branch)[1].index as usize
    }

    /// Whether the join of an `if` only sends the skipped lanes on.
    fn is_else(&self, region: &Region) -> bool {
        let body = &*self.builder;
        let branch = body.terminator(region.join);
        let (condition, skip) = (body.operand(branch, 0), self.skip_index(region));
        Special::If.is(body, region.opener)
            && body.after_phis(region.join) == Cursor::Before(branch)
            && body.op(condition) == Op::Phi
            && (body.block_of(condition), body.use_count(condition)) == (region.join, 1)
            && body
                .operands(condition)
                .enumerate()
                .all(|(index, each)| body.as_bits(each) == Some((index == skip).into()))
    }

    fn close(&mut self, region: &Region, is_else: bool) {
        let (join, skip) = (region.join, self.skip_index(region));
        let flag = is_else.then(|| self.builder.operand(self.builder.terminator(join), 0));
        for phi in self.builder.phis(join).filter(|&phi| Some(phi) != flag).collect::<Vec<_>>() {
            let old = self.builder.operand(phi, skip);
            let is_mask = self.builder.ty(phi) == Type::I1;
            if self.builder.is_undefined(old) || !is_mask && self.divergent[phi.index()] {
                continue;
            }
            // The wave passes through the region, and an SGPR must still hold the skipped lanes' value afterwards.
            for index in (0..self.builder.operand_count(phi)).filter(|&index| index != skip) {
                let mut new = self.builder.operand(phi, index);
                if self.builder.is_undefined(new) || new == old {
                    new = old;
                } else if is_mask {
                    self.builder.seek(Cursor::Before(
                        self.builder.terminator(self.builder.incoming(join)[index].block),
                    ));
                    new = self.builder.custom(Special::MergeLanes.op(), Type::I1, &[old, new]);
                }
                self.builder.set_operand(phi, index, new);
            }
        }
        if !is_else {
            self.restore(join, region.lanes);
        }
    }

    fn restore(&mut self, block: Block, lanes: Value) {
        self.builder.seek(self.builder.after_phis(block));
        self.builder.custom(Special::EndCf.op(), Type::VOID, &[lanes]);
    }

    fn open_region(&mut self, block: Block, first_half: Option<Region>) {
        let builder = &mut self.builder;
        let branch = builder.terminator(block);
        let (condition, ty) =
            (builder.operand(branch, 0), builder.module.types.structure(&[Type::I1, Type::I64]));
        builder.seek(Cursor::Before(branch));
        let opener = match &first_half {
            Some(region) => builder.custom(Special::Else.op(), ty, &[region.lanes]),
            None => builder.custom(Special::If.op(), ty, &[condition]),
        };
        let [enters, lanes] = [0, 1].map(|index| builder.extract_value(opener, index));
        builder.set_operand(branch, 0, enters);
        if let Some(region) = first_half {
            // Tells the selector that the `if` must give just the skipped lanes.
            builder.set_variant(region.opener, 1);
            builder.remove(condition);
        }
        self.open.push(Region { branch: block, join: builder.successor(block, 1), opener, lanes });
    }

    /// False if the loop has another exit.
    fn end_loop(&mut self, each: Loop, latch: Block) -> bool {
        let (header, builder) = (self.loops.header(each), &mut self.builder);
        let branch = builder.terminator(latch);
        let none = builder.int(Type::I64, 0);
        let so_far = builder.phi(header, Type::I64, &vec![none; builder.incoming(header).len()]);
        builder.seek(Cursor::Before(branch));
        let finished =
            builder.custom(Special::IfBreak.op(), Type::I64, &[builder.operand(branch, 0), so_far]);
        let back_edge = builder.outgoing(latch)[1].index as usize;
        builder.set_operand(so_far, back_edge, finished);
        let is_over = builder.custom(Special::Loop.op(), Type::I1, &[finished]);
        builder.set_operand(branch, 0, is_over);
        self.restore(self.builder.successor(latch, 0), finished);
        // A block that was put on an inner loop's exit is newer than the analysis, and is no exit.
        let is_old = |&(from, to): &(Block, Block)| from != latch && self.loops.order().is_reachable(to);
        !self.loops.exits(&*self.builder, each).any(|edge| is_old(&edge))
    }
}
