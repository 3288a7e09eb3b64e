//! Whether the trips of a loop may run in any order, and what a run-time check must establish first.
//!
//! The analysis takes a loop with all the loops inside it. It describes addresses and bounds as polynomials in the
//! loops' counters and in values from outside ([`evolution`], [`trips`]), bounds them over all trips ([`space`]), and
//! tests each pair of accesses ([`dependence`]). It assumes nothing but what it hands to the check: a [`Condition`] on
//! the sizes, and that the [`Array`]s do not overlap.

mod condition;
mod dependence;
mod evolution;
mod memory;
mod polynomial;
mod space;
mod trips;

use rustc_hash::FxHashMap;
use xllc_ir::{Block, Body, Module, Op, Value};

pub use self::condition::Condition;
use self::evolution::Evolution;
pub use self::evolution::gep_terms;
pub use self::memory::{Array, Memory, MemoryUse, is_hint, split_address};
pub use self::polynomial::{Monomial, Polynomial, Symbol};
use self::space::Space;
use super::{Dominators, Loop, Loops};
use crate::tti::Tti;

/// The most levels of loops in one nest.
pub const DEEPEST_NEST: u32 = 8;
/// What a loop is taken to run when nothing limits it.
const GUESSED_TRIPS: i64 = 16;
/// A call's share of the work, in instructions.
const CALL_WORK: i64 = 20;

/// Why a loop stays as it is, as the end of a sentence about it.
pub type Refusal = String;

/// A loop whose trips are independent.
#[derive(Clone, Debug)]
pub struct Level {
    pub each: Loop,
    pub trips: Polynomial,
    /// Every phi of the header, with what each trip adds to it.
    pub steps: Vec<(Value, Polynomial)>,
}

/// A nest whose outermost loop has independent trips. None of its polynomials has a counter.
#[derive(Clone, Debug)]
pub struct Nest {
    /// The outermost loop, and then any that are independent too and hold all the work of the one before.
    pub levels: Vec<Level>,
    pub memory: Memory,
    /// That no index wraps and that no two trips meet in one array.
    pub condition: Condition,
    /// The dividend and the divisor of each [`Symbol::Quotient`].
    pub quotients: Vec<[Polynomial; 2]>,
    /// About how many instructions it runs.
    pub work: Polynomial,
    /// The values that are used after it, with what they finally hold.
    pub results: Vec<(Value, Polynomial)>,
}

/// The instructions of `blocks` that something outside them uses.
pub fn values_leaving(body: &Body, blocks: &[Block]) -> Vec<Value> {
    let instructions = || blocks.iter().flat_map(|&block| body.instructions(block));
    let mut inner_uses: FxHashMap<Value, u32> = FxHashMap::default();
    instructions()
        .flat_map(|each| body.operands(each))
        .for_each(|used| *inner_uses.entry(used).or_default() += 1);
    instructions().filter(|each| body.use_count(*each) > inner_uses.get(each).copied().unwrap_or(0)).collect()
}

impl Nest {
    /// Analyses `outermost`, which nests at most [`DEEPEST_NEST`] deep, and finds up to `most_levels` levels.
    pub fn new(
        (module, tti): (&Module, &Tti),
        body: &Body,
        dominators: &Dominators,
        loops: &Loops,
        outermost: Loop,
        most_levels: usize,
    ) -> Result<Self, Refusal> {
        let blocks = loops.blocks(outermost);
        let all: Vec<Loop> = blocks.iter().filter_map(|&block| loops.headed_by(block)).collect();
        let mut memory =
            Memory::scan(module, body, blocks.iter().flat_map(|&block| body.instructions(block)))?;
        let exit = only_exit(body, loops, outermost)?;

        let mut evolution = Evolution::new(module, body, dominators, loops, outermost);
        let trips =
            all.iter().map(|&each| (each, evolution.ask(|this| Some(this.trips(each))).unwrap_or_default()));
        let space = Space { dominators, loops, outermost, trips: trips.collect() };
        let first = level(&mut evolution, &space, outermost)?;
        let mut results = Vec::new();
        for value in values_leaving(body, blocks) {
            let last = evolution.ask(|this| this.of(value, exit)).filter(Polynomial::is_invariant);
            let last = last.filter(|last| body.ty(value).is_int() || split_address(last).is_some());
            results.push((value, last.ok_or("a value that it computes is used after it")?));
        }
        memory.find_arrays(&mut evolution)?;
        if !memory.arrays.iter().any(|array| array.is_written) {
            return Err("it writes no memory".into());
        }
        let mut conditions = vec![memory.find_extents(&space)?, memory.independent(&space, outermost)];
        if conditions.contains(&Condition::FALSE) {
            return Err("one trip may touch memory that another writes".into());
        }

        let mut levels = vec![first];
        while let Some(outer) = levels.last().filter(|_| levels.len() < most_levels)
            && let Some(inner) = only_inner_loop(body, loops, &memory, &all, outer.each)
            && let Ok(level) = level(&mut evolution, &space, inner)
            && let Some(condition) =
                Some(memory.independent(&space, inner)).filter(|it| *it != Condition::FALSE)
        {
            levels.push(level);
            conditions.push(condition);
        }

        for requirement in &evolution.requirements {
            let bounds = space.least(&requirement.polynomial, requirement.block);
            conditions.push(bounds.any(|bound| Condition::at_least(bound, requirement.least)));
        }
        let condition = Condition::all(conditions);
        if condition == Condition::FALSE {
            return Err("an index may wrap around".into());
        }
        let cost = |value: Value| match body.op(value) {
            Op::Call => CALL_WORK,
            _ => tti.instruction_cost(module, body, value).max(1).into(),
        };
        let work =
            Some(work((body, &cost), &space, &memory, &all, outermost)).filter(Polynomial::is_invariant);
        let work = work.unwrap_or_else(|| &levels[0].trips * GUESSED_TRIPS);
        Ok(Self { levels, memory, condition, quotients: evolution.quotients, work, results })
    }
}

/// The block that a loop with one way in, one way round and one way out leaves to.
fn only_exit(body: &Body, loops: &Loops, each: Loop) -> Result<Block, Refusal> {
    let (Some(entering), Some(_)) = (loops.entering(body, each), loops.latch(body, each)) else {
        return Err("it has several entries or back edges".into());
    };
    if matches!(body.op(body.terminator(entering)), Op::IndirectBr | Op::CallBr) {
        return Err("it is entered by an indirect branch".into());
    }
    match loops.exits(body, each).collect::<Vec<_>>()[..] {
        [(_, exit)] => Ok(exit),
        [] => Err("it never ends".into()),
        _ => Err("it has several exits".into()),
    }
}

fn level(evolution: &mut Evolution, space: &Space, each: Loop) -> Result<Level, Refusal> {
    let (body, header) = (evolution.body, space.loops.header(each));
    let last = space.trips[&each].last.as_ref().filter(|last| last.is_invariant());
    let trips = Some(last.ok_or("the number of its trips is not known when it starts")? + 1);
    let step = |phi: Value| {
        let (_, step) = evolution.ask(|this| this.of(phi, header))?.split(Symbol::Counter(each))?;
        step.is_invariant().then_some((phi, step))
    };
    let steps = body.phis(header).map(step).collect::<Option<_>>();
    Ok(Level {
        each,
        trips: trips.filter(Polynomial::is_invariant).ok_or("it makes too many trips to count")?,
        steps: steps.ok_or("it carries a value from trip to trip, such as a sum")?,
    })
}

/// The one loop inside `outer`, if repeating the rest of `outer` for each of its trips would change nothing.
fn only_inner_loop(body: &Body, loops: &Loops, memory: &Memory, all: &[Loop], outer: Loop) -> Option<Loop> {
    let mut children = all.iter().copied().filter(|&each| loops.parent(each) == Some(outer));
    let inner = children.next().filter(|_| children.next().is_none())?;
    let is_harmless = |each: &MemoryUse| {
        loops.contains(inner, body.block_of(each.instruction))
            || each.array.is_none_or(|array| !memory.arrays[array].is_written)
    };
    let ends_at_latch = loops.exits(body, inner).all(|(from, _)| Some(from) == loops.latch(body, inner));
    (only_exit(body, loops, inner).is_ok()
        && ends_at_latch
        && memory.uses.iter().all(is_harmless)
        && values_leaving(body, loops.blocks(inner)).is_empty())
    .then_some(inner)
}

/// Takes every branch, and every loop to its furthest limit.
fn work(
    (body, cost): (&Body, &dyn Fn(Value) -> i64),
    space: &Space,
    memory: &Memory,
    all: &[Loop],
    each: Loop,
) -> Polynomial {
    let loops = space.loops;
    let own = loops.blocks(each).iter().filter(|&&block| loops.of(block) == Some(each));
    let own: i64 = own.flat_map(|&block| body.instructions(block)).map(cost).sum();
    // A block move counts as an instruction for each element that it seems to have.
    let elements =
        |bytes: Polynomial| [8, 4, 2].into_iter().find_map(|size| bytes.divided_by(size)).unwrap_or(bytes);
    let own = memory.moved_bytes(space, each).fold(Polynomial::from(own), |sum, bytes| sum + elements(bytes));
    let inner = all.iter().filter(|&&inner| loops.parent(inner) == Some(each));
    let per_trip = inner.fold(own, |sum, &inner| sum + work((body, cost), space, memory, all, inner));
    let limits = space.trips[&each].limits.iter();
    let lasts = limits.flat_map(|limit| space.least(&-&limit.span, loops.header(each)).each);
    let last = lasts.min_by_key(|last| last.symbols().count());
    per_trip * last.map_or(GUESSED_TRIPS.into(), |negated| -negated + 1)
}
