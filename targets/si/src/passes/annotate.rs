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

use crate::divergence::Divergence;
use crate::operations::Special;
use crate::plan::Plan;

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
    /// The integer that holds a lane mask.
    mask: Type,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    // IR that came structured has no branch whose uniformity is hidden.
    let uniform = context.products.take_if_made().map_or(Vec::new(), |UniformBranches(branches)| branches);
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
        mask: context.shared.plan::<Plan>().chip.mask_type(),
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
        if let Some(region) = closed.as_ref().filter(|_| ended.is_some()) {
            this.test_on_edges(region);
        }
        let leaving = closed.as_ref().filter(|region| ended.is_some() && this.is_break(region));
        if let Some(region) = &closed {
            this.close(region, is_else || leaving.is_some());
            if !is_else {
                this.restore(block, region.lanes);
            }
        }
        let is_structured = match ended {
            _ if this.builder.op(branch) == Op::Ret
                && let Some(region) = this.open.last() =>
            {
                return Err(this.unstructured(region.branch));
            }
            _ if !diverges => true,
            _ if this.builder.op(branch) != Op::Branch => false,
            Some(each) => this.end_loop(each, block, leaving),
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
    analyses.preserve(Divergence(this.divergent));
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

    /// The phi on which a region's join branches, if nothing else uses it.
    fn flag(&self, region: &Region) -> Option<Value> {
        let body = &*self.builder;
        let condition = body.operand(body.terminator(region.join), 0);
        let is_own = body.op(condition) == Op::Phi && body.block_of(condition) == region.join;
        (is_own && body.use_count(condition) == 1).then_some(condition)
    }

    /// Whether the join of an `if` only sends the skipped lanes on.
    fn is_else(&self, region: &Region) -> bool {
        let (body, skip) = (&*self.builder, self.skip_index(region));
        let is_set_if_skipped =
            |(index, each): (usize, Value)| body.as_bits(each) == Some((index == skip).into());
        Special::If.is(body, region.opener)
            && body.after_phis(region.join) == Cursor::Before(body.terminator(region.join))
            && self.flag(region).is_some_and(|flag| body.operands(flag).enumerate().all(is_set_if_skipped))
    }

    /// Turns a join's branch on `icmp (phi), constant` into one on a phi of the outcomes, where the skipped lanes'
    /// outcome is known. The structurizer leaves such a phi, with the number of each lane's target.
    fn test_on_edges(&mut self, region: &Region) {
        let (join, skip, builder) = (region.join, self.skip_index(region), &mut self.builder);
        let test = builder.operand(builder.terminator(join), 0);
        let Some([phi, other]) = builder.matches(test, Op::ICmp).filter(|_| builder.use_count(test) == 1)
        else {
            return;
        };
        let is_known = builder.op(phi) == Op::Phi
            && builder.block_of(phi) == join
            && builder.op(builder.operand(phi, skip)) == Op::Const;
        let Some(wanted) = builder.as_bits(other).filter(|_| is_known && builder.ty(phi) == Type::I32) else {
            return;
        };
        let predicate = builder.int_predicate(test);
        let mut outcomes = Vec::new();
        for index in 0..self.builder.operand_count(phi) {
            let builder = &mut *self.builder.body;
            let code = builder.operand(phi, index);
            outcomes.push(if builder.op(code) == Op::Const || builder.is_undefined(code) {
                builder.bool(predicate.holds(builder.as_bits(code).unwrap_or(0), wanted, 32))
            } else {
                let end = builder.terminator(builder.incoming(join)[index].block);
                self.builder.seek(Cursor::Before(end));
                let outcome = self.builder.icmp(predicate, code, other);
                self.mark_divergent(outcome)
            });
        }
        let flag = self.builder.phi(join, Type::I1, &outcomes);
        self.builder.replace(test, flag);
        self.builder.body.remove_if_dead(self.builder.module, phi);
    }

    /// Whether a region joins at a latch, and the lanes that skip it all leave the loop or all stay.
    ///
    /// Lanes can then be counted as finished on their way into the latch. That is right because each passes exactly
    /// one of its edges in a trip, and no inner loop lies on an edge: an inner loop's exit has a block of its own.
    fn is_break(&self, region: &Region) -> bool {
        self.flag(region)
            .is_some_and(|flag| self.builder.is_constant(self.builder.operand(flag, self.skip_index(region))))
    }

    /// Adds the active lanes where `condition` holds to a loop's finished lanes, at the end of `block`.
    fn add_finished(&mut self, block: Block, condition: Value, so_far: Value) -> Value {
        let builder = &mut self.builder;
        builder.seek(Cursor::Before(builder.terminator(block)));
        match builder.as_bits(condition) {
            Some(1) => builder.custom(Special::Break.op(), self.mask, &[so_far]),
            _ if builder.is_constant(condition) => so_far,
            _ => builder.custom(Special::IfBreak.op(), self.mask, &[condition, so_far]),
        }
    }

    /// The finished lanes at a latch for which [`is_break`](Self::is_break) holds.
    fn finished_in(&mut self, region: &Region, flag: Value, so_far: Value) -> Value {
        let (latch, skip) = (region.join, self.skip_index(region));
        let count = self.builder.operand_count(flag);
        let on_edge = |index: usize| match index == skip {
            true => so_far,
            false => self.add_finished(
                self.builder.incoming(latch)[index].block,
                self.builder.operand(flag, index),
                so_far,
            ),
        };
        let masks: Vec<Value> = (0..count).map(on_edge).collect();
        let builder = &mut self.builder;
        let finished = if masks.iter().all(|&each| each == so_far) {
            so_far
        } else {
            builder.phi(latch, self.mask, &masks)
        };
        builder.seek(Cursor::Before(builder.terminator(latch)));
        if builder.as_bits(builder.operand(flag, skip)) != Some(1) {
            return finished;
        }
        self.ask_for_skipped_lanes(region);
        self.builder.custom(Special::ElseBreak.op(), self.mask, &[region.lanes, finished])
    }

    /// Tells the selector that an `if` must give just the skipped lanes. An `else` always does.
    fn ask_for_skipped_lanes(&mut self, region: &Region) {
        if Special::If.is(&self.builder, region.opener) {
            self.builder.set_variant(region.opener, 1);
        }
    }

    /// Merges the phis at a region's join, but for its flag if that is about to go.
    fn close(&mut self, region: &Region, drops_flag: bool) {
        let (join, skip) = (region.join, self.skip_index(region));
        let flag = drops_flag.then(|| self.flag(region)).flatten();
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
    }

    fn restore(&mut self, block: Block, lanes: Value) {
        self.builder.seek(self.builder.after_phis(block));
        self.builder.custom(Special::EndCf.op(), Type::VOID, &[lanes]);
    }

    fn open_region(&mut self, block: Block, first_half: Option<Region>) {
        let builder = &mut self.builder;
        let branch = builder.terminator(block);
        let (condition, ty) =
            (builder.operand(branch, 0), builder.module.types.structure(&[Type::I1, self.mask]));
        builder.seek(Cursor::Before(branch));
        let opener = match &first_half {
            Some(region) => builder.custom(Special::Else.op(), ty, &[region.lanes]),
            None => builder.custom(Special::If.op(), ty, &[condition]),
        };
        let [enters, lanes] = [0, 1].map(|index| builder.extract_value(opener, index));
        builder.set_operand(branch, 0, enters);
        if let Some(region) = first_half {
            self.ask_for_skipped_lanes(&region);
            self.builder.remove(condition);
        }
        self.open.push(Region { branch: block, join: self.builder.successor(block, 1), opener, lanes });
    }

    /// False if the loop has another exit.
    fn end_loop(&mut self, each: Loop, latch: Block, leaving: Option<&Region>) -> bool {
        let (header, builder) = (self.loops.header(each), &mut self.builder);
        let branch = builder.terminator(latch);
        let none = builder.int(self.mask, 0);
        let so_far = builder.phi(header, self.mask, &vec![none; builder.incoming(header).len()]);
        let condition = builder.operand(branch, 0);
        let finished = match leaving {
            Some(region) => self.finished_in(region, condition, so_far),
            None => self.add_finished(latch, condition, so_far),
        };
        let builder = &mut self.builder;
        let back_edge = builder.outgoing(latch)[1].index as usize;
        builder.set_operand(so_far, back_edge, finished);
        let is_over = builder.custom(Special::Loop.op(), Type::I1, &[finished]);
        builder.set_operand(branch, 0, is_over);
        leaving.inspect(|_| builder.remove(condition));
        self.restore(self.builder.successor(latch, 0), finished);
        // A block that was put on an inner loop's exit is newer than the analysis, and is no exit.
        let is_old = |&(from, to): &(Block, Block)| from != latch && self.loops.order().is_reachable(to);
        !self.loops.exits(&*self.builder, each).any(|edge| is_old(&edge))
    }
}
