//! The two edits of the graph from which the other generators are built.

use xllc_ir::{Block, Body, Builder, Cursor, Module, Op, Value};

use crate::analysis::{DomTree, Dominators, LoopTree, Loops, Order, Regions};

/// The analyses that the generators keep up to date, computed afresh.
pub fn editable_analyses(body: &Body) -> (DomTree, LoopTree, Regions) {
    let dominators = Dominators::new(body);
    let loops = Loops::new(body, &dominators);
    (DomTree::new(&dominators), LoopTree::new(&loops), Regions::new(body, &Order::new(body)))
}

/// A builder that adds instructions to a site.
pub fn at_site<'a>(module: &'a Module, body: &'a mut Body, site: Block) -> Builder<'a> {
    let jump = body.terminator(site);
    Builder::before(module, body, jump)
}

/// A new, empty site that follows `site`.
pub fn extend(
    body: &mut Body,
    dominators: &mut DomTree,
    loops: &mut LoopTree,
    regions: &mut Regions,
    site: Block,
) -> Block {
    assert_eq!(body.op(body.terminator(site)), Op::Jump, "a site ends in a jump");
    let successor = body.successor(site, 0);
    let new = body.split_edge(site, 0);
    dominators.set_immediate(new, site);
    if dominators.immediate(successor) == Some(site) {
        dominators.set_immediate(successor, new);
    }
    loops.add_beside(new, site);
    regions.add_beside(new, site);
    new
}

/// Turns the jump of `site` into a branch that takes it if `condition` holds, and otherwise goes to `other`.
pub(super) fn add_alternative(module: &Module, body: &mut Body, site: Block, condition: Value, other: Block) {
    body.remove(body.terminator(site));
    Builder::new(module, body, Cursor::End(site)).terminate(Op::Branch, &[condition], &[other]);
}

#[derive(Clone, Copy, Debug)]
pub struct Conditional {
    /// The site that runs only if the condition holds.
    pub then: Block,
    /// The site that follows either way. Its phis take a value from `then` first.
    pub join: Block,
}

pub fn create_if(
    module: &Module,
    body: &mut Body,
    dominators: &mut DomTree,
    loops: &mut LoopTree,
    regions: &mut Regions,
    site: Block,
    condition: Value,
) -> Conditional {
    let then = extend(body, dominators, loops, regions, site);
    let join = extend(body, dominators, loops, regions, then);
    add_alternative(module, body, site, condition, join);
    dominators.set_immediate(join, site);
    regions.add_alone(then);
    Conditional { then, join }
}
