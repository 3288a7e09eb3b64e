//! Which values are the same in all the threads that compute them together.
//!
//! Divergence starts where TTI says, and spreads in three ways: to users; from a divergent branch to the phis
//! where its paths meet; and from a loop that threads leave in different trips to the users outside it.
//! A join is any block before the branch's post-dominator that neither side dominates, which is slightly
//! coarser than Rosemann, Moll and Hack's disjoint paths. An irreducible function gets a cruder answer.

use std::ops::Range;

use cranelift_entity::EntityRef;
use xllc_ir::intrinsic::Spread;
use xllc_ir::{Block, Body, Effects, Intrinsic, Module, Op, Value};

use super::{Analyses, Dominators, Loop, Loops, PostDominators};
use crate::tti::Tti;

/// The instructions that use each instruction and parameter.
pub struct UserTable {
    /// For each value, its part of `users`.
    ranges: Vec<Range<u32>>,
    users: Vec<Value>,
}

impl UserTable {
    pub fn new(body: &Body) -> Self {
        // A use count may include instructions that are in no block, so it only says how much room to leave.
        let mut total = 0;
        let reserve = |(value, op): (Value, Op)| {
            let start = total;
            total += if op.is_constant() { 0 } else { body.use_count(value) };
            start..start
        };
        let mut ranges: Vec<Range<u32>> = body.ops().map(reserve).collect();
        let mut users = vec![Value::new(0); total as usize];
        for user in (0..body.value_count()).map(Value::new).filter(|&each| body.is_placed(each)) {
            for operand in body.operands(user).filter(|&each| !body.is_constant(each)) {
                let end = &mut ranges[operand.index()].end;
                users[*end as usize] = user;
                *end += 1;
            }
        }
        Self { ranges, users }
    }

    #[inline]
    pub fn of(&self, value: Value) -> &[Value] {
        let range = &self.ranges[value.index()];
        &self.users[range.start as usize..range.end as usize]
    }
}

pub struct Uniformity {
    divergent: Vec<bool>,
    /// The loops that threads may leave in different trips.
    divergent_loops: Vec<bool>,
}

impl Uniformity {
    /// `uniform_branches` are terminators that an earlier run proved uniform, before the graph was reshaped.
    pub fn new(
        module: &Module,
        body: &Body,
        tti: &Tti,
        analyses: &Analyses,
        uniform_branches: &[Value],
    ) -> Self {
        let loops = analyses.loops(body);
        let mut solver = Solver {
            module,
            body,
            tti,
            loops: &loops,
            users: UserTable::new(body),
            result: Self {
                divergent: vec![false; body.value_count()],
                divergent_loops: vec![false; loops.all().len()],
            },
            is_pinned: vec![false; body.value_count()],
            values: Vec::new(),
            branches: Vec::new(),
            is_join: vec![false; body.block_count()],
            is_walked: vec![false; body.block_count()],
            seen_from: vec![None; body.block_count()],
            escapes: None,
        };
        uniform_branches.iter().for_each(|branch| solver.is_pinned[branch.index()] = true);
        for value in (0..body.value_count()).map(Value::new) {
            let is_live = body.is_placed(value) || body.op(value) == Op::Param;
            let is_source = || match body.intrinsic(module, value) {
                Some(Intrinsic::Target(spread)) => spread == Spread::Divergent,
                _ => tti.is_source_of_divergence(module, body, value),
            };
            if is_live && may_be_source(body.op(value)) && is_source() {
                solver.mark(value);
            }
        }
        solver.solve(analyses);
        solver.result
    }

    /// Of a terminator, whether threads may take different edges. Values newer than the analysis are divergent.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent.get(value.index()).copied().unwrap_or(true)
    }

    /// One flag for each value.
    pub fn into_flags(self) -> Vec<bool> {
        self.divergent
    }
}

/// Plain arithmetic gives equal results for equal operands on every target.
fn may_be_source(op: Op) -> bool {
    op == Op::Param || op != Op::Phi && op.effects().intersects(Effects::READS | Effects::PINNED)
}

struct Solver<'a> {
    module: &'a Module,
    body: &'a Body,
    tti: &'a Tti,
    loops: &'a Loops,
    users: UserTable,
    result: Uniformity,
    is_pinned: Vec<bool>,
    /// Divergent values and branches whose consequences are not drawn yet.
    values: Vec<Value>,
    branches: Vec<Block>,
    is_join: Vec<bool>,
    is_walked: Vec<bool>,
    seen_from: Vec<Option<Block>>,
    /// The uses outside a value's innermost loop, as the position of its block, the value and the user, in order.
    escapes: Option<Vec<(u32, Value, Value)>>,
}

impl Solver<'_> {
    #[inline]
    fn mark(&mut self, value: Value) {
        let (body, op) = (self.body, self.body.op(value));
        if self.result.divergent[value.index()] || self.is_pinned[value.index()] {
            return;
        }
        let is_always_uniform = || {
            body.intrinsic(self.module, value) == Some(Intrinsic::Target(Spread::Uniform))
                || self.tti.is_always_uniform(self.module, body, value)
        };
        if matches!(op, Op::Call | Op::Custom) && is_always_uniform() {
            return;
        }
        self.result.divergent[value.index()] = true;
        self.values.push(value);
        if op.is_terminator() && body.outgoing(body.block_of(value)).len() > 1 {
            self.branches.push(body.block_of(value));
        }
    }

    fn spread_to_users(&mut self) {
        while let Some(value) = self.values.pop() {
            for index in 0..self.users.of(value).len() {
                self.mark(self.users.of(value)[index]);
            }
        }
    }

    fn solve(&mut self, analyses: &Analyses) {
        self.spread_to_users();
        if self.branches.is_empty() {
            return;
        }
        let (body, order) = (self.body, self.loops.order());
        if !self.loops.is_reducible() {
            // Only phis and memory can make a value change from one trip of a cycle to the next.
            let varies =
                |&each: &Value| body.op(each) == Op::Phi || body.op(each).effects().contains(Effects::READS);
            order
                .blocks()
                .iter()
                .flat_map(|&block| body.instructions(block))
                .filter(varies)
                .for_each(|each| self.mark(each));
            self.result.divergent_loops.fill(true);
            return self.spread_to_users();
        }
        let (dominators, post_dominators) = (analyses.dominators(body), analyses.post_dominators(body));
        while !self.branches.is_empty() {
            // Later branches go first, so that an earlier one can step over their regions.
            let mut branches = std::mem::take(&mut self.branches);
            branches.retain(|&block| order.is_reachable(block));
            branches.sort_unstable_by_key(|&block| std::cmp::Reverse(order.position(block)));
            branches.into_iter().for_each(|block| self.walk(block, &dominators, &post_dominators));
            self.spread_to_users();
        }
    }

    /// Visits the blocks that threads pass between a divergent branch and its post-dominator.
    fn walk(&mut self, branch: Block, dominators: &Dominators, post_dominators: &PostDominators) {
        let (body, loops, order) = (self.body, self.loops, self.loops.order());
        let end = post_dominators.immediate(branch);
        let mut edges: Vec<(Block, Block)> = body.successors(branch).map(|next| (branch, next)).collect();
        while let Some((from, block)) = edges.pop() {
            let mut around = loops.of(branch);
            while let Some(each) = around.filter(|&each| !loops.contains(each, block)) {
                self.mark_loop(each, &mut edges);
                around = loops.parent(each);
            }
            if order.position(block) <= order.position(from) {
                if let Some(each) = loops.headed_by(block).filter(|&each| loops.contains(each, branch)) {
                    if loops.latch(body, each).is_none() {
                        self.mark_join(block);
                    }
                    if end != Some(block) {
                        self.mark_loop(each, &mut edges);
                    }
                }
                continue;
            }
            if self.seen_from[block.index()].replace(branch) == Some(branch) {
                continue;
            }
            let above = dominators.immediate(block).unwrap_or(branch);
            let mut left = std::iter::successors(loops.of(above), |&each| loops.parent(each))
                .take_while(|&each| !loops.contains(each, block));
            let is_forward = |from: &Block| order.position(*from) < order.position(block);
            if (order.position(above) <= order.position(branch)
                || left.any(|each| loops.contains(each, branch)))
                && body.predecessors(block).filter(is_forward).nth(1).is_some()
            {
                self.mark_join(block);
            }
            if end == Some(block) {
                continue;
            }
            if self.is_walked[block.index()] {
                edges.extend(post_dominators.immediate(block).map(|next| (block, next)));
            } else {
                edges.extend(body.successors(block).map(|next| (block, next)));
            }
        }
        self.is_walked[branch.index()] = true;
    }

    fn mark_join(&mut self, block: Block) {
        if std::mem::replace(&mut self.is_join[block.index()], true) {
            return;
        }
        let body = self.body;
        for phi in body.phis(block) {
            let mut defined = body.operands(phi).filter(|&each| each != phi && !body.is_undefined(each));
            if defined.next().is_some_and(|first| defined.any(|other| other != first)) {
                self.mark(phi);
            }
        }
    }

    fn mark_loop(&mut self, each: Loop, edges: &mut Vec<(Block, Block)>) {
        if std::mem::replace(&mut self.result.divergent_loops[each.index()], true) {
            return;
        }
        let (body, loops) = (self.body, self.loops);
        edges.extend(loops.exits(body, each));
        let escapes = self.escapes.take().unwrap_or_else(|| self.find_escapes());
        let start = loops.order().position(loops.header(each));
        let inside = escapes[escapes.partition_point(|escape| escape.0 < start)..].iter();
        for &(_, value, user) in
            inside.take_while(|escape| escape.0 - start < loops.blocks(each).len() as u32)
        {
            if !self.result.divergent[value.index()] && !loops.contains(each, body.block_of(user)) {
                self.mark(user);
            }
        }
        self.escapes = Some(escapes);
    }

    fn find_escapes(&self) -> Vec<(u32, Value, Value)> {
        let (body, loops, mut escapes) = (self.body, self.loops, Vec::new());
        for (position, &block) in (0..).zip(loops.order().blocks()) {
            let Some(each) = loops.of(block) else { continue };
            for value in body.instructions(block).filter(|value| !self.result.divergent[value.index()]) {
                let outside =
                    self.users.of(value).iter().filter(|&&user| !loops.contains(each, body.block_of(user)));
                escapes.extend(outside.map(|&user| (position, value, user)));
            }
        }
        escapes
    }
}
