//! Analyses computed on demand and kept for as long as they hold.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use xllc_ir::{Body, Module};

use super::{Dominators, Frequencies, Graph, Loops, Order, PostDominators};

/// Results are shared, so a pass may go on editing the function while it holds one. Each is recomputed
/// when the graph has changed.
#[derive(Default)]
pub struct Analyses {
    entries: RefCell<Vec<Entry>>,
}

struct Entry {
    kind: TypeId,
    stamp: u64,
    result: Rc<dyn Any>,
}

impl Analyses {
    /// An analysis of the graph alone; one result is kept for each type.
    pub fn of_graph<T: Any>(&self, graph: &impl Graph, compute: impl FnOnce() -> T) -> Rc<T> {
        let (kind, stamp) = (TypeId::of::<T>(), graph.version());
        let known = self
            .entries
            .borrow()
            .iter()
            .find(|each| each.kind == kind && each.stamp == stamp)
            .map(|each| each.result.clone());
        if let Some(known) = known.and_then(|known| known.downcast().ok()) {
            return known;
        }
        let result = Rc::new(compute());
        let mut entries = self.entries.borrow_mut();
        entries.retain(|each| each.kind != kind);
        entries.push(Entry { kind, stamp, result: result.clone() });
        result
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
