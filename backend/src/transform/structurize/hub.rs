//! Hubs: blocks through which threads pass on their way to different targets.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::{Block, Builder, Cursor, IntPredicate, Op, Type, Value};

use crate::transform::graph::{edge_values, push_edge_values};

/// A target, and what its phis take from the threads that go there.
pub struct Route {
    pub target: Block,
    values: SmallVec<[Value; 4]>,
}

/// Where the threads at some point are going.
#[derive(Default)]
pub struct Traffic {
    /// In order of their targets' numbers.
    pub routes: Vec<Route>,
    /// With several routes, the code of each thread's target.
    selector: Option<Value>,
}

/// A block that has no terminator yet.
pub struct Hub {
    pub block: Block,
    pub traffic: Traffic,
}

/// A way by which threads leave a part of the graph.
pub enum Exit {
    /// A block's successor, by its index.
    Edge(Block, usize),
    Hub(Hub),
}

/// A hub that is still gaining predecessors.
pub struct Join {
    pub block: Block,
    /// One for each predecessor.
    pub arrivals: Vec<Traffic>,
}

pub struct Router<'a> {
    pub builder: Builder<'a>,
    /// Targets are numbered as they are needed, because small constants are cheap.
    codes: Vec<Option<Value>>,
    code_count: i64,
}

impl<'a> Router<'a> {
    pub fn new(builder: Builder<'a>) -> Self {
        Self { builder, codes: Vec::new(), code_count: 0 }
    }

    fn code(&mut self, target: Block) -> Value {
        if self.codes.len() <= target.index() {
            self.codes.resize(self.builder.block_count(), None);
        }
        *self.codes[target.index()].get_or_insert_with(|| {
            self.code_count += 1;
            self.builder.int(Type::I32, self.code_count - 1)
        })
    }

    pub fn new_join(&mut self) -> Join {
        Join { block: self.builder.add_block(), arrivals: Vec::new() }
    }

    fn route(&self, from: Block, index: usize) -> Route {
        Route { target: self.builder.successor(from, index), values: edge_values(&self.builder, from, index) }
    }

    /// Takes a block's branch away, and keeps its choice in a selector.
    pub fn dissolve_branch(&mut self, block: Block) -> Hub {
        let mut routes = vec![self.route(block, 0), self.route(block, 1)];
        let condition = self.builder.operand(self.builder.terminator(block), 0);
        let (if_true, if_false) = (self.code(routes[0].target), self.code(routes[1].target));
        self.builder.remove_terminator(block);
        self.builder.seek(Cursor::End(block));
        let selector = Some(self.builder.select(condition, if_true, if_false));
        routes.sort_by_key(|route| route.target);
        Hub { block, traffic: Traffic { routes, selector } }
    }

    /// Leads the exits to `join`.
    pub fn gather(&mut self, join: &mut Join, mut exits: Vec<Exit>) {
        exits.sort_by_key(|exit| match exit {
            Exit::Edge(block, _) | Exit::Hub(Hub { block, .. }) => *block,
        });
        let mut exits = exits.into_iter().peekable();
        while let Some(exit) = exits.next() {
            let hub = match exit {
                Exit::Hub(hub) => hub,
                Exit::Edge(from, index) => {
                    if exits.next_if(|next| matches!(next, Exit::Edge(other, _) if *other == from)).is_none()
                    {
                        join.arrivals.push(Traffic { routes: vec![self.route(from, index)], selector: None });
                        self.builder.redirect_edge(from, index, join.block);
                        continue;
                    }
                    self.dissolve_branch(from)
                }
            };
            self.builder.seek(Cursor::End(hub.block));
            self.builder.jump(join.block);
            join.arrivals.push(hub.traffic);
        }
    }

    pub fn hub_of(&mut self, exits: Vec<Exit>) -> Hub {
        let mut join = self.new_join();
        self.gather(&mut join, exits);
        self.close(join)
    }

    /// What each predecessor gives, as one value. `None` stands for threads that have no use for it.
    fn merge(&mut self, block: Block, operands: &[Option<Value>]) -> Value {
        let first = operands.iter().find_map(|each| *each).expect("an arrival on the route");
        if operands.iter().all(|each| *each == Some(first)) {
            return first;
        }
        let ty = self.builder.ty(first);
        let poison = self.builder.poison(ty);
        let operands: SmallVec<[Value; 4]> = operands.iter().map(|each| each.unwrap_or(poison)).collect();
        self.builder.seek(Cursor::End(block));
        self.builder.emit(Op::Phi, ty, &operands)
    }

    pub fn close(&mut self, Join { block, arrivals }: Join) -> Hub {
        let numbered = arrivals.iter().enumerate();
        let mut all: Vec<(usize, &Route)> =
            numbered.flat_map(|(index, each)| each.routes.iter().map(move |route| (index, route))).collect();
        all.sort_by_key(|(_, route)| route.target);
        let mut traffic = Traffic::default();
        let mut operands = vec![None; arrivals.len()];
        for group in all.chunk_by(|one, other| one.1.target == other.1.target) {
            let carry = |phi: usize| {
                operands.fill(None);
                group.iter().for_each(|&(index, route)| operands[index] = Some(route.values[phi]));
                self.merge(block, &operands)
            };
            let values = (0..group[0].1.values.len()).map(carry).collect();
            traffic.routes.push(Route { target: group[0].1.target, values });
        }
        if traffic.routes.len() > 1 {
            for (operand, arrival) in operands.iter_mut().zip(&arrivals) {
                *operand = match &arrival.routes[..] {
                    [only] => Some(self.code(only.target)),
                    _ => arrival.selector,
                };
            }
            traffic.selector = Some(self.merge(block, &operands));
        }
        Hub { block, traffic }
    }

    /// Sends a hub's threads for `target` there, and the others to `rest`. Returns the traffic of the others.
    pub fn branch_off(&mut self, Hub { block, mut traffic }: Hub, target: Block, rest: Block) -> Traffic {
        let at = traffic.routes.partition_point(|route| route.target < target);
        let (route, code) = (traffic.routes.remove(at), self.code(target));
        debug_assert_eq!(route.target, target);
        self.builder.seek(Cursor::End(block));
        let is_bound_there =
            self.builder.icmp(IntPredicate::Eq, traffic.selector.expect("several routes"), code);
        self.builder.branch(is_bound_there, target, rest);
        push_edge_values(&mut self.builder, target, &route.values);
        traffic
    }

    /// Ends a hub with a chain of tests, and returns the edges to its targets.
    pub fn dispatch(&mut self, mut hub: Hub) -> Vec<Exit> {
        let mut edges = Vec::new();
        while hub.traffic.routes.len() > 1 {
            let (target, rest) = (hub.traffic.routes[0].target, self.builder.add_block());
            edges.push(Exit::Edge(hub.block, 0));
            hub = Hub { block: rest, traffic: self.branch_off(hub, target, rest) };
        }
        self.builder.seek(Cursor::End(hub.block));
        match hub.traffic.routes.first() {
            Some(route) => {
                self.builder.jump(route.target);
                push_edge_values(&mut self.builder, route.target, &route.values);
                edges.push(Exit::Edge(hub.block, 0));
            }
            None => _ = self.builder.terminate(Op::Unreachable, &[], &[]),
        }
        edges
    }
}
