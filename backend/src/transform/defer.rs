//! Moves arithmetic down to where it is needed, and keeps a loop's variable from outliving its step.
//!
//! One backward walk knows all the users of an instruction when it gets there. The instruction goes to the rarest block on
//! the way to them, or onto the one rare edge whose phi takes it. A *step* adds a constant to the phi that takes it on the
//! next trip. It goes as late as it can, and what still reads the phi afterwards is given the step, so that both can have one
//! register.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use xllc_ir::{Block, Body, Builder, Cursor, Flags, Module, Op, Result, Type, Value};

use crate::analysis::alias::split_constant_offset;
use crate::analysis::{Dominators, Frequencies, Loops};
use crate::pipeline::FunctionContext;
use crate::tti::{AddressMode, Tti};

/// An edge that gets an instruction needs a jump as well, so it must be rarer than this.
const RARE_EDGE: f32 = 0.3;
/// How far up the tree of dominators a block is looked for, and how far after a step its phi's users.
const MOST_LEVELS: usize = 16;
const WINDOW: usize = 64;

/// The latest place at which a value can be made.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nowhere,
    Before(Value),
    /// On the way from a block to its successor of that number.
    Edge(Block, u32),
}

struct Deferrer<'a> {
    module: &'a Module,
    tti: &'a Tti,
    loops: &'a Loops,
    dominators: &'a Dominators,
    frequencies: &'a Frequencies,
    needs: Vec<Need>,
    /// For a phi, its step.
    steps: Vec<PackedOption<Value>>,
    /// What goes on edges, users first. Splitting them has to wait for the end of the walk.
    on_edges: Vec<(Block, u32, Value)>,
    old_addresses: Vec<Value>,
}

pub fn run(function: &mut FunctionContext) -> Result<()> {
    if !function.tti.sinks_arithmetic() || function.body.block_count() == 1 {
        return Ok(());
    }
    let (module, analyses, body) = (function.module, &function.analyses, &mut function.body);
    let (loops, dominators, frequencies) =
        (analyses.loops(body), analyses.dominators(body), analyses.frequencies(module, body));
    let mut deferrer = Deferrer {
        module,
        tti: function.tti,
        loops: &loops,
        dominators: &dominators,
        frequencies: &frequencies,
        needs: vec![Need::Nowhere; body.value_count()],
        steps: vec![None.into(); body.value_count()],
        on_edges: Vec::new(),
        old_addresses: Vec::new(),
    };
    deferrer.find_steps(body);
    loops.order().blocks().iter().rev().for_each(|&block| deferrer.walk(body, block));
    deferrer.on_edges.sort_by_key(|&(block, index, _)| (block, index));
    for edge in deferrer.on_edges.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
        let between = body.split_edge(edge[0].0, edge[0].1 as usize);
        edge.iter().for_each(|&(.., value)| body.move_to(value, body.after_phis(between)));
    }
    deferrer.old_addresses.into_iter().for_each(|each| body.remove_if_dead(module, each));
    Ok(())
}

impl Deferrer<'_> {
    fn find_steps(&mut self, body: &Body) {
        for each in self.loops.all() {
            let header = self.loops.header(each);
            let Some(latch) = self.loops.latch(body, each) else { continue };
            let Some(edge) = body.predecessors(header).position(|from| from == latch) else { continue };
            for phi in body.phis(header) {
                let next = body.operand(phi, edge);
                if matches!(body.op(next), Op::Add | Op::PtrAdd)
                    && body.operand(next, 0) == phi
                    && body.as_signed(body.operand(next, 1)).is_some_and(|by| i16::try_from(by).is_ok())
                    && !body.ty(phi).is_vector()
                    && self.loops.of(body.block_of(next)) == Some(each)
                {
                    self.steps[phi.index()] = next.into();
                }
            }
        }
    }

    fn step_of(&self, phi: Value) -> Option<Value> {
        self.steps.get(phi.index())?.expand()
    }

    fn walk(&mut self, body: &mut Body, block: Block) {
        let end = body.terminator(block);
        for index in 0..body.outgoing(block).len() {
            let edge = body.outgoing(block)[index];
            let mut next = body.first(edge.block);
            while let Some(phi) = next.filter(|&each| body.op(each) == Op::Phi) {
                next = body.next(phi);
                if self.step_of(body.operand(phi, edge.index as usize)).is_some() {
                    self.prefer_step(body, phi, edge.index as usize, edge.block, end);
                }
                self.note(body, body.operand(phi, edge.index as usize), Need::Edge(block, index as u32));
            }
        }
        let mut next = Some(end);
        while let Some(value) = next.filter(|&each| body.op(each) != Op::Phi) {
            next = body.previous(value);
            let need = self.place(body, value);
            for index in 0..body.operand_count(value) {
                let mut operand = body.operand(value, index);
                if self.step_of(operand).is_some() && body.block_of(value) == block {
                    self.prefer_step(body, value, index, block, value);
                    operand = body.operand(value, index);
                }
                self.note(body, operand, need);
            }
        }
    }

    /// After its loop, in the block `home`, a phi's last value is found by taking the step back.
    fn prefer_step(&mut self, body: &mut Body, user: Value, index: usize, home: Block, before: Value) {
        let phi = body.operand(user, index);
        let Some(step) = self.step_of(phi) else { return };
        let each = self.loops.of(body.block_of(phi)).expect("a header");
        let (stepped_in, is_early) = (body.block_of(step), body.use_count(step) > 1);
        let is_stepped = (is_early || self.loops.latch(body, each) == Some(stepped_in))
            && self.dominators.dominates(stepped_in, body.block_of(before));
        let is_rarer = self.frequencies.of(home) < 0.5 * self.frequencies.of(body.block_of(phi));
        let can_split = body.op(user) != Op::Phi || body.op(before) == Op::Branch;
        if self.loops.contains(each, home) || !is_stepped || !is_rarer || !can_split {
            return;
        }
        let back = self.step_back(body, step, before);
        body.set_operand(user, index, back);
        self.needs.resize(body.value_count(), Need::Nowhere);
        // The walk has passed the place, unless that is the end of a block.
        if body.op(user) != Op::Phi {
            self.note(body, step, Need::Before(back));
        }
    }

    fn step_back(&self, body: &mut Body, step: Value, before: Value) -> Value {
        let (op, by) = (body.op(step), body.operand(step, 1));
        let (ty, by) = (body.ty(by), body.as_signed(by).expect("a constant step"));
        // It may wrap on the last trip.
        body.set_flags(step, Flags::empty());
        let mut builder = Builder::before(self.module, body, before);
        let back = builder.int(ty, -by);
        builder.binary(op, step, back)
    }

    fn block_of(body: &Body, need: Need) -> Option<Block> {
        match need {
            Need::Nowhere => None,
            Need::Before(user) => Some(body.block_of(user)),
            Need::Edge(from, _) => Some(from),
        }
    }

    #[inline(always)]
    fn note(&mut self, body: &Body, value: Value, need: Need) {
        let op = body.op(value);
        match self.needs.get(value.index()) {
            _ if op.is_constant() || matches!(op, Op::Param | Op::Phi | Op::Load | Op::Call) => {}
            Some(Need::Nowhere) => self.needs[value.index()] = need,
            Some(&known) if known != need => {
                self.needs[value.index()] = self.before_both(body, value, known, need)
            }
            _ => {}
        }
    }

    fn before_both(&self, body: &Body, value: Value, known: Need, need: Need) -> Need {
        let (Some(old), Some(new)) = (Self::block_of(body, known), Self::block_of(body, need)) else {
            return need;
        };
        let common = if self.dominators.dominates(new, old) {
            new
        } else {
            let mut above =
                std::iter::successors(Some(old), |&block| self.dominators.immediate(block)).take(MOST_LEVELS);
            above.find(|&block| self.dominators.dominates(block, new)).unwrap_or_else(|| body.block_of(value))
        };
        match (need, known) {
            (Need::Before(_), _) if common == new => need,
            (_, Need::Before(_)) if common == old => known,
            _ => Need::Before(body.terminator(common)),
        }
    }

    /// Moves an instruction if that pays, and says where its operands are then needed.
    #[inline]
    fn place(&mut self, body: &mut Body, value: Value) -> Need {
        let (need, home) = (self.needs[value.index()], body.block_of(value));
        let Some(wanted_in) = Self::block_of(body, need) else { return Need::Before(value) };
        if self.step_of(body.operands(value).next().unwrap_or(value)) == Some(value) {
            self.place_step(body, value, need);
        } else if (wanted_in != home || matches!(need, Need::Edge(..))) && self.may_move(body, value) {
            let best = self.rarest(home, wanted_in);
            if let Need::Edge(from, index) = need
                && self.is_outside_inner_loops(home, from)
                && body.op(body.terminator(from)) == Op::Branch
                && self.frequencies.of(from) * self.frequencies.probability(from, index as usize)
                    < RARE_EDGE * self.frequencies.of(best)
            {
                body.move_to(value, Cursor::Before(body.terminator(from)));
                self.on_edges.push((from, index, value));
                return need;
            } else if best != home {
                body.move_to(value, body.after_phis(best));
            }
        }
        Need::Before(value)
    }

    fn may_move(&self, body: &Body, value: Value) -> bool {
        let is_tied = matches!(
            body.op(value),
            Op::Part | Op::Pack | Op::Call | Op::Custom | Op::Alloca | Op::Freeze | Op::ResultAddress
        );
        // Two operands would live on in place of one result.
        let ends_here = |each: &Value| !body.is_constant(*each) && body.use_count(*each) == 1;
        !is_tied
            && body.effects(self.module, value).is_empty()
            && body.operands(value).filter(ends_here).count() < 2
    }

    fn is_outside_inner_loops(&self, home: Block, block: Block) -> bool {
        self.loops.of(block).is_none_or(|each| self.loops.contains(each, home))
    }

    /// Of the blocks from `home` down to one that it dominates.
    fn rarest(&self, home: Block, lowest: Block) -> Block {
        let way = std::iter::successors(Some(lowest), |&block| self.dominators.immediate(block));
        let (mut best, mut least) = (home, 0.95 * self.frequencies.of(home));
        for block in way.take(MOST_LEVELS).take_while(|&block| block != home) {
            if self.frequencies.of(block) < least && self.is_outside_inner_loops(home, block) {
                (best, least) = (block, self.frequencies.of(block));
            }
        }
        best
    }

    fn place_step(&mut self, body: &mut Body, step: Value, need: Need) {
        let before = match need {
            Need::Before(user) => user,
            _ => body.terminator(Self::block_of(body, need).expect("a user")),
        };
        let (home, block) = (body.block_of(step), body.block_of(before));
        // An access may take the step along where it stands.
        let is_free = body.op(step) == Op::PtrAdd && self.tti.has_post_increment(Type::I8, 0, 1);
        if !is_free && self.loops.of(block) == self.loops.of(home) {
            // A compare is selected with its branch, after the step.
            let compare = body
                .previous(before)
                .filter(|&each| body.op(each) == Op::ICmp && body.op(before) == Op::Branch);
            let phi = body.operand(step, 0);
            let compare = compare.filter(|&each| body.operands(each).all(|operand| operand != phi));
            body.move_to(step, Cursor::Before(compare.unwrap_or(before)));
        }
        let mut next = body.next(step);
        for _ in 0..WINDOW {
            let Some(user) = next else { break };
            next = body.next(user);
            if matches!(body.op(user), Op::Load | Op::Store) {
                self.address_by_step(body, user, step);
            }
        }
    }

    /// Has an access that follows a step take its address from that, if it takes it from the phi.
    fn address_by_step(&mut self, body: &mut Body, access: Value, step: Value) {
        let [phi, by] = body.args(step);
        let old = body.operand(access, 0);
        let (sum, offset) = split_constant_offset(body, old);
        let scaled = |index: Value| match body.matches(index, Op::Shl) {
            Some([shifted, by]) if shifted == phi => body.as_bits(by).filter(|&by| by < 8),
            _ => (index == phi).then_some(0),
        };
        let (base, shift) = match body.matches(sum, Op::PtrAdd) {
            _ if sum == phi => (None, 0),
            Some([base, index]) if let Some(shift) = scaled(index) => (Some(base), shift),
            _ => return,
        };
        let offset = offset.wrapping_sub(body.as_signed(by).expect("a constant step") << shift);
        let mode = AddressMode { scale: base.map_or(0, |_| 1 << shift), ..AddressMode::based(offset) };
        if !self.tti.is_legal_address(mode, body.accessed_type(access), body.ty(old).address_space()) {
            return;
        }
        body.set_flags(step, Flags::empty());
        let mut builder = Builder::before(self.module, body, access);
        let index = if shift == 0 { step } else { builder.binary_int(Op::Shl, step, shift as i64) };
        let sum = base.map_or(step, |base| builder.ptr_add(base, index));
        let address = builder.ptr_offset(sum, offset);
        body.set_operand(access, 0, address);
        self.old_addresses.push(old);
    }
}
