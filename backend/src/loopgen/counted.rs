//! Creating a loop from its bounds and its stride.

use xllc_ir::metadata::{MetadataId, MetadataKind, Node, NodeKind, Operand};
use xllc_ir::{Block, Body, Builder, Flags, IntPredicate, Module, Op, Origin, Value};

use super::sites::{add_alternative, at_site, create_if, extend};
use crate::analysis::{DomTree, LoopTree, Regions};
use crate::expr::{Emitter, Expr};
use crate::transform::fold;

/// How many dominators are searched for a branch that proves the first trip.
const PROOF_REACH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// Test before the first trip, unless constants or an earlier branch prove that there is one.
    UnlessProven,
    /// The caller knows that there is a first trip.
    None,
}

/// `for (counter = lower; counter predicate upper; counter += stride)`, on integers of one type.
///
/// The stride is positive for "less" and negative for "greater". With those predicates the counter never wraps: the
/// loop ends there even if `upper` is the last value of the type.
#[derive(Clone, Copy, Debug)]
pub struct CountedLoop {
    pub lower: Value,
    pub upper: Value,
    pub stride: Value,
    /// Any but `Eq`.
    pub predicate: IntPredicate,
    pub guard: Guard,
    /// Marks the trips as independent, with `llvm.loop.parallel_accesses`.
    pub is_parallel: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct NewLoop {
    pub counter: Value,
    /// The site for the loop's body.
    pub header: Block,
    /// The site that follows the loop.
    pub after: Block,
    /// For a parallel loop, the `!llvm.access.group` that the accesses of its body are to carry.
    pub access_group: Option<MetadataId>,
}

pub fn create_loop(
    module: &Module,
    body: &mut Body,
    dominators: &mut DomTree,
    loops: &mut LoopTree,
    regions: &mut Regions,
    site: Block,
    counted: &CountedLoop,
) -> NewLoop {
    assert_ne!(counted.predicate, IntPredicate::Eq, "a loop cannot count while its counter stays equal");
    let guard = (counted.guard == Guard::UnlessProven && !has_first_trip(body, dominators, site, counted))
        .then(|| {
            let enters = at_site(module, body, site).icmp(counted.predicate, counted.lower, counted.upper);
            create_if(module, body, dominators, loops, regions, site, enters)
        });
    let header = extend(body, dominators, loops, regions, guard.map_or(site, |guard| guard.then));
    let latch = extend(body, dominators, loops, regions, header);
    let exit = extend(body, dominators, loops, regions, latch);
    loops.add_loop(header);
    loops.add_beside(latch, header);
    regions.add_alone(header);
    regions.add_beside(latch, header);

    let mut builder = at_site(module, body, latch);
    let ty = builder.ty(counted.lower);
    let counter = builder.phi(header, ty, &[counted.lower]);
    let emitter = Emitter::new(&mut builder);
    let [next, ends] = step(emitter.wrap(counter), counted).map(|each| each.value);
    add_alternative(module, body, latch, ends, header);
    body.push_operand(counter, next);

    let access_group = counted.is_parallel.then(|| mark_parallel(&mut at_site(module, body, latch), latch));
    NewLoop { counter, header, after: guard.map_or(exit, |guard| guard.join), access_group }
}

/// The next value of the counter, and whether the loop ends instead.
fn step<'e>(counter: Expr<'e>, counted: &CountedLoop) -> [Expr<'e>; 2] {
    use IntPredicate::*;
    let [upper, stride] = [counted.upper, counted.stride].map(|each| counter.emitter.wrap(each));
    let (predicate, order) = (counted.predicate, counted.predicate.unsigned());
    let is_unit = matches!(counter.emitter.builder().as_signed(stride.value), Some(1 | -1));
    if order == Ne || is_unit && matches!(order, Ult | Ugt) {
        let flags = match predicate {
            Slt | Sgt => Flags::NSW,
            Ult => Flags::NUW,
            _ => Flags::empty(),
        };
        let next = counter.flagged(Op::Add, stride, flags);
        return [next, next.compare(predicate.inverse(), upper)];
    }
    // What is left of the way cannot wrap, as the next value might.
    let (left, size) =
        if matches!(order, Ult | Ule) { (upper - counter, stride) } else { (counter - upper, -stride) };
    [counter + stride, if matches!(order, Ult | Ugt) { left.ule(size) } else { left.ult(size) }]
}

fn has_first_trip(body: &mut Body, dominators: &DomTree, site: Block, counted: &CountedLoop) -> bool {
    let CountedLoop { lower, upper, predicate, .. } = *counted;
    if let Some(known) = fold::compare(body, predicate, lower, upper) {
        return body.as_bits(known) == Some(1);
    }
    let proves = |block: Block| {
        let [edge] = body.incoming(block) else { return None };
        let [compare] = body.matches(body.terminator(edge.block), Op::Branch)?;
        let (operands, tested) = (body.matches(compare, Op::ICmp)?, body.int_predicate(compare));
        let holds = if edge.index == 0 { tested } else { tested.inverse() };
        Some(
            [([lower, upper], predicate), ([upper, lower], predicate.swapped())].contains(&(operands, holds)),
        )
    };
    dominators.ancestors(site).take(PROOF_REACH).any(|block| proves(block) == Some(true))
}

fn mark_parallel(builder: &mut Builder, latch: Block) -> MetadataId {
    let metadata = &builder.module.metadata;
    let group = metadata.add_distinct(|_| Vec::new());
    let name = Operand::String(b"llvm.loop.parallel_accesses".as_slice().into());
    let property = metadata.add(Node::new(NodeKind::Tuple, vec![name, Operand::Node(group)]));
    let identity = metadata.add_distinct(|own| vec![Operand::Node(own), Operand::Node(property)]);
    let (branch, attachments) =
        (builder.terminator(latch), builder.add_attachments(&[(MetadataKind::LOOP, identity)]));
    builder.set_origin(branch, Origin { attachments, ..Origin::UNKNOWN });
    group
}
