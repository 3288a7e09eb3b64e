//! How often each block and edge runs, for one run of the function.
//!
//! Edges are weighed by `!prof` or by heuristics after Ball and Larus. One walk then spreads the flow:
//! every loop is taken to make [`TRIPS`] trips, and its exits share exactly what entered it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{AttributeFlags, Block, Body, IntPredicate, Module, Op, Value};

use super::{Loop, Loops};
use crate::transform::find_instructions;

const TRIPS: f32 = 12.0;
const COLD: f32 = 1.0 / 4096.0;
/// Keeps deep nests and long chains within what a float can tell apart.
const RANGE: (f32, f32) = (1e-6, 1e12);

#[derive(Debug)]
pub struct Frequencies {
    blocks: Vec<f32>,
    /// For each block, where its successors' probabilities start.
    starts: Vec<u32>,
    probabilities: Vec<f32>,
}

impl Frequencies {
    pub fn new(module: &Module, body: &Body, loops: &Loops) -> Self {
        let count = body.block_count();
        let mut this = Self {
            blocks: vec![0.0; count],
            starts: vec![0; count],
            probabilities: Vec::with_capacity(2 * count),
        };
        let order = loops.order().blocks();
        let mut cold = cold_blocks(module, body);
        for &block in order.iter().rev() {
            let doomed =
                !body.outgoing(block).is_empty() && body.successors(block).all(|next| cold[next.index()]);
            cold[block.index()] |= doomed;
        }
        for &block in order {
            this.starts[block.index()] = this.probabilities.len() as u32;
            if body.outgoing(block).len() < 2 {
                this.probabilities.push(1.0);
                continue;
            }
            let weights = weights(module, body, loops, &cold, block);
            let total: f32 = weights.iter().sum();
            this.probabilities.extend(weights.iter().map(|weight| weight / total));
        }

        // The loops around the current block: what entered each, and where its exits start in `leaving`.
        let mut open: Vec<(Loop, f32, usize)> = Vec::new();
        let mut leaving: Vec<(Block, f32)> = Vec::new();
        this.blocks[0] = 1.0;
        for &block in order {
            while let Some((_, entered, start)) = open.pop_if(|(each, ..)| !loops.contains(*each, block)) {
                let scale =
                    entered / leaving[start..].iter().map(|exit| exit.1).sum::<f32>().max(f32::MIN_POSITIVE);
                let exits: SmallVec<[(Block, f32); 8]> = leaving.drain(start..).collect();
                for (target, flow) in exits {
                    match open.last() {
                        Some(&(outer, ..)) if !loops.contains(outer, target) => {
                            leaving.push((target, flow * scale))
                        }
                        _ if loops.order().position(target) < loops.order().position(block) => {}
                        _ => this.blocks[target.index()] += flow * scale,
                    }
                }
            }
            let mut frequency = this.blocks[block.index()].clamp(RANGE.0, RANGE.1);
            if let Some(each) = loops.headed_by(block) {
                open.push((each, frequency, leaving.len()));
                frequency *= TRIPS;
            }
            this.blocks[block.index()] = frequency;
            for (index, next) in body.successors(block).enumerate() {
                let flow = frequency * this.probability(block, index);
                if open.last().is_some_and(|&(each, ..)| !loops.contains(each, next)) {
                    leaving.push((next, flow));
                } else if loops.order().position(next) > loops.order().position(block) {
                    this.blocks[next.index()] += flow;
                }
            }
        }
        this
    }

    /// Every block runs once, and every edge is as likely as its fellows: for when nothing is optimised.
    pub fn flat(body: &Body) -> Self {
        let count = body.block_count();
        let mut this = Self { blocks: vec![1.0; count], starts: vec![0; count], probabilities: Vec::new() };
        for block in body.blocks() {
            let edges = body.outgoing(block).len();
            this.starts[block.index()] = this.probabilities.len() as u32;
            this.probabilities.extend(std::iter::repeat_n(1.0 / edges as f32, edges));
        }
        this
    }

    #[inline]
    pub fn of(&self, block: Block) -> f32 {
        self.blocks[block.index()]
    }

    /// The chance that a reachable block goes on to its successor `index`.
    pub fn probability(&self, block: Block, index: usize) -> f32 {
        self.probabilities[self.starts[block.index()] as usize + index]
    }
}

fn cold_blocks(module: &Module, body: &Body) -> Vec<bool> {
    let mut cold = vec![false; body.block_count()];
    for each in find_instructions(body, |op| matches!(op, Op::Unreachable | Op::LandingPad | Op::Call)) {
        cold[body.block_of(each).index()] |=
            body.op(each) != Op::Call || body.call_flags(module, each).contains(AttributeFlags::COLD);
    }
    cold
}

fn weights(module: &Module, body: &Body, loops: &Loops, cold: &[bool], block: Block) -> SmallVec<[f32; 4]> {
    let mut weights: SmallVec<[f32; 4]> = smallvec::smallvec![1.0; body.outgoing(block).len()];
    let terminator = body.terminator(block);
    if let Some(given) = profile(module, body, terminator).filter(|given| given.len() == weights.len()) {
        return given;
    }
    if let Some([condition]) = body.matches(terminator, Op::Branch)
        && let Some([left, right]) = body.matches(condition, Op::ICmp)
    {
        let special = matches!(body.as_signed(right), Some(-1..=1));
        let is_bit_test = body.op(left) == Op::And;
        weights[0] = match body.int_predicate(condition) {
            IntPredicate::Eq if !is_bit_test && (special || body.ty(left).is_ptr()) => 0.6,
            IntPredicate::Ne if !is_bit_test && (special || body.ty(left).is_ptr()) => 1.6,
            IntPredicate::Slt | IntPredicate::Sle if special => 0.6,
            IntPredicate::Sgt | IntPredicate::Sge if special => 1.6,
            _ => 1.0,
        };
    }
    for (weight, next) in weights.iter_mut().zip(body.successors(block)) {
        if cold[next.index()] {
            *weight = COLD;
        } else if loops.of(block).is_some_and(|each| !loops.contains(each, next)) {
            *weight = 1.0 / TRIPS;
        }
    }
    weights
}

fn profile(module: &Module, body: &Body, terminator: Value) -> Option<SmallVec<[f32; 4]>> {
    let weights = module.metadata.branch_weights(body.attachment(terminator, MetadataKind::PROF)?)?;
    Some(weights.iter().map(|&weight| weight.max(1) as f32).collect())
}
