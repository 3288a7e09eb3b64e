//! Analyses computed on demand and kept for as long as they hold.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use xllc_ir::{Body, Module};

use super::{Analysis, Dominators, Frequencies, Graph, Loops, Order, PostDominators};

/// Results are shared, so a pass may go on editing the function while it holds one. An analysis of the graph lasts
/// until the graph changes, and one of the instructions until a pass ends.
#[derive(Default)]
pub struct Analyses {
    entries: RefCell<Vec<Entry>>,
    passes_ended: u64,
}

struct Entry {
    kind: TypeId,
    /// The graph's version, or how many passes had ended.
    stamp: u64,
    result: Rc<dyn Any>,
}

impl Analyses {
    /// One result is kept for each type.
    fn cached<T: Any>(&self, stamp: u64, compute: impl FnOnce() -> T) -> Rc<T> {
        let is_current = |each: &&Entry| each.kind == TypeId::of::<T>() && each.stamp == stamp;
        let known = self.entries.borrow().iter().find(is_current).map(|each| each.result.clone());
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| self.insert(stamp, compute()))
    }

    fn insert<T: Any>(&self, stamp: u64, result: T) -> Rc<T> {
        let (kind, result, mut entries) = (TypeId::of::<T>(), Rc::new(result), self.entries.borrow_mut());
        entries.retain(|each| each.kind != kind);
        entries.push(Entry { kind, stamp, result: result.clone() });
        result
    }

    fn of_graph<T: Any>(&self, graph: &impl Graph, compute: impl FnOnce() -> T) -> Rc<T> {
        self.cached(graph.version(), compute)
    }

    pub(crate) fn of_instructions<A: Analysis>(&self, compute: impl FnOnce() -> A) -> Rc<A> {
        self.cached(self.passes_ended, compute)
    }

    /// For a pass that has kept an analysis in step with its edits: the next pass gets it without computing it.
    pub fn preserve<A: Analysis>(&self, result: A) {
        self.insert(self.passes_ended + 1, result);
    }

    pub(crate) fn end_pass(&mut self) {
        self.passes_ended += 1;
    }

    pub fn order(&self, graph: &impl Graph) -> Rc<Order> {
        self.of_graph(graph, || Order::new(graph))
    }

    pub fn dominators(&self, graph: &impl Graph) -> Rc<Dominators> {
        self.of_graph(graph, || Dominators::new(graph))
    }

    pub fn post_dominators(&self, graph: &impl Graph) -> Rc<PostDominators> {
        self.of_graph(graph, || PostDominators::new(graph, &self.order(graph)))
    }

    pub fn loops(&self, graph: &impl Graph) -> Rc<Loops> {
        self.of_graph(graph, || Loops::new(graph, &self.dominators(graph)))
    }

    pub fn frequencies(&self, module: &Module, body: &Body) -> Rc<Frequencies> {
        self.of_graph(body, || Frequencies::new(module, body, &self.loops(body)))
    }
}
