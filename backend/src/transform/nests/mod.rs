//! The passes that hand loop nests to threads or to a GPU, and what they share.
//!
//! Both choose the outermost loops whose trips are independent, and version each: where a run-time check passes the
//! new code runs, and otherwise the original.

mod offload;
mod parallelize;

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Body, Module, Type, Value};

pub use self::offload::OFFLOAD;
pub use self::parallelize::PARALLELIZE;
use crate::analysis::nest::{Condition, DEEPEST_NEST, Nest, Refusal};
use crate::analysis::{DomTree, Dominators, Loop, LoopTree, Loops, Regions};
use crate::expr::{Emitter, Expr};
use crate::loopgen::{
    Conditional, Dimension, Evaluator, Recurrence, at_site, create_if, editable_analyses, extend,
    forget_promises, version_region,
};
use crate::pipeline::OutliningContext;

/// What differs between the passes when they choose.
struct Policy {
    most_levels: usize,
    /// The instructions that a nest must run to be worth starting elsewhere.
    least_work: i64,
    /// Why nothing can be done in this module, if so.
    obstacle: Option<Refusal>,
    /// A reason of the pass's own against a nest with these blocks.
    refusal: fn(&Module, &Body, &[Block], &Nest) -> Option<Refusal>,
    /// As in "the loop runs ...".
    place: &'static str,
}

/// Refuses a module in which one of these library functions would be something else.
fn name_clash<'a>(module: &Module, mut names: impl Iterator<Item = &'a [u8]>) -> Option<Refusal> {
    names.find_map(|name| {
        let global = &module.globals[module.global_named(name)?];
        let is_taken = global.linkage.is_local() || global.as_function().is_none();
        is_taken.then(|| format!("the module has its own `{}`", global.display_name()))
    })
}

/// The nests to transform, in the order of the function. Every loop gets a remark.
fn choose(
    context: &mut OutliningContext,
    dominators: &Dominators,
    loops: &Loops,
    policy: &Policy,
) -> Vec<Nest> {
    let mut heights = vec![1; loops.all().len()];
    for each in loops.all() {
        if let Some(parent) = loops.parent(each) {
            heights[parent.index()] = heights[parent.index()].max(heights[each.index()] + 1);
        }
    }
    let analyse = |context: &OutliningContext, each: Loop| {
        let (module, body) = (&*context.module, &*context.body);
        policy.obstacle.clone().map_or(Ok(()), Err)?;
        if !loops.is_reducible() {
            return Err("its function has a cycle with several entries".to_owned());
        }
        if heights[each.index()] > DEEPEST_NEST {
            return Err(format!("it nests more than {DEEPEST_NEST} loops deep"));
        }
        let nest = Nest::new((module, context.tti), body, dominators, loops, each, policy.most_levels)?;
        if nest.work.as_number().is_some_and(|work| work < policy.least_work) {
            return Err("it has too little work".to_owned());
        }
        (policy.refusal)(module, body, loops.blocks(each), &nest).map_or(Ok(nest), Err)
    };

    let (mut chosen, place) = (Vec::<Nest>::new(), policy.place);
    for each in loops.order().blocks().iter().filter_map(|&block| loops.headed_by(block)) {
        let around = chosen.last().filter(|nest| loops.contains(nest.levels[0].each, loops.header(each)));
        let message = match around {
            Some(nest) if nest.levels.iter().any(|level| level.each == each) => {
                format!("runs {place}, as a further dimension of the loop around it")
            }
            Some(_) => format!("stays serial inside a loop that runs {place}"),
            None => match analyse(context, each) {
                Ok(nest) => {
                    let message = format!("runs {place} {}", checks(&nest));
                    chosen.push(nest);
                    message
                }
                Err(refusal) => format!("stays serial: {refusal}"),
            },
        };
        context.remark_on_loop(loops, each, &message);
    }
    chosen
}

fn checks(nest: &Nest) -> String {
    let overlap = nest.memory.suspect_pairs().next().map(|_| "arrays are apart");
    let sizes = (nest.condition != Condition::TRUE).then_some("indices are in range");
    let all: Vec<&str> = ["there is enough work"].into_iter().chain(sizes).chain(overlap).collect();
    format!("where a check finds that {}", all.join(", "))
}

/// A function whose nests are being versioned.
struct Rewriter<'a> {
    module: &'a mut Module,
    body: &'a mut Body,
    dominators: DomTree,
    loops: LoopTree,
    regions: Regions,
}

/// A nest with a site before it and a block after it that nothing else leads to.
struct Isolated {
    nest: Nest,
    before: Block,
    after: Block,
}

impl<'a> Rewriter<'a> {
    /// Gives the nests last first: versioning one then also redirects the uses of its results in the code that was
    /// generated for later ones.
    fn new(
        module: &'a mut Module,
        body: &'a mut Body,
        loops: &Loops,
        nests: Vec<Nest>,
    ) -> (Self, Vec<Isolated>) {
        forget_promises(module, body.function);
        let isolate = |nest: Nest| {
            let each = nest.levels[0].each;
            let mut ways_in = body.incoming(loops.header(each)).iter();
            let entry = *ways_in.find(|edge| !loops.contains(each, edge.block)).expect("an entry");
            let before = body.split_edge(entry.block, entry.index as usize);
            let (inside, outside) = loops.exits(body, each).next().expect("an exit");
            let index = body.successors(inside).position(|next| next == outside).expect("the exit");
            Isolated { nest, before, after: body.split_edge(inside, index) }
        };
        let isolated = nests.into_iter().rev().map(isolate).collect();
        let (dominators, loops, regions) = editable_analyses(body);
        (Self { module, body, dominators, loops, regions }, isolated)
    }

    /// Adds to a site what `compute` emits, in arithmetic that wraps.
    fn evaluate<T>(
        &mut self,
        site: Block,
        nest: &Nest,
        compute: impl for<'e> FnOnce(&mut Evaluator<'e>) -> T,
    ) -> T {
        let mut builder = at_site(self.module, self.body, site);
        compute(&mut Evaluator::wrapping(&Emitter::new(&mut builder), nest))
    }

    /// Opens `first && ...`: the code for the second part goes into the site `then`.
    fn open_and(&mut self, site: Block, first: Value) -> Conditional {
        let Self { module, body, dominators, loops, regions } = self;
        create_if(module, body, dominators, loops, regions, site, first)
    }

    /// Returns the site after both parts, and whether both hold.
    fn close_and(&mut self, Conditional { join, .. }: Conditional, second: Value) -> (Block, Value) {
        let outcomes = [second, self.body.bool(false)];
        (join, at_site(self.module, self.body, join).phi(join, Type::I1, &outcomes))
    }

    /// Emits the run-time check. The cheap test of the work comes first, so a short run of the nest pays little.
    fn check(
        &mut self,
        isolated: &Isolated,
        least_work: i64,
        is_worthwhile: impl for<'e> FnOnce(&mut Evaluator<'e>) -> Expr<'e>,
    ) -> (Block, Value) {
        let Isolated { nest, before, .. } = isolated;
        let has_work = Condition::at_least(&nest.work, least_work);
        let has_work = self.evaluate(*before, nest, |evaluator| evaluator.condition(&has_work).value);
        let rest = self.open_and(*before, has_work);
        let mut builder = at_site(self.module, self.body, rest.then);
        let emitter = Emitter::new(&mut builder);
        let mut evaluator = Evaluator::exact(&emitter, nest);
        let passes = (evaluator.is_safe() & is_worthwhile(&mut evaluator)).value;
        drop(evaluator);
        self.close_and(rest, passes)
    }

    /// The trips and steps of the nest's levels, computed at `site`.
    fn dimensions(&mut self, site: Block, nest: &Nest) -> Vec<Dimension> {
        let long = self.module.layout.index_type(Type::PTR);
        let mut dimensions = Vec::new();
        for level in &nest.levels {
            let mut recurrences = Vec::new();
            for (phi, step) in &level.steps {
                let ty = Some(self.body.ty(*phi)).filter(|ty| ty.is_int()).unwrap_or(long);
                let step = self.evaluate(site, nest, |evaluator| evaluator.value(step, ty).value);
                recurrences.push(Recurrence { phi: *phi, step });
            }
            let trips = self.evaluate(site, nest, |evaluator| evaluator.value(&level.trips, long).value);
            dimensions.push(Dimension { each: level.each, trips, recurrences });
        }
        dimensions
    }

    /// Skips the original nest where `condition` holds at the end of `site`. Returns the site that runs instead.
    fn version(&mut self, isolated: &Isolated, site: Block, condition: Value) -> Block {
        let Self { module, body, dominators, loops, regions } = self;
        let region = regions.between(*body, dominators, site, isolated.after).expect("an isolated nest");
        let version = version_region(module, body, dominators, loops, regions, &region, condition);
        let version = version.expect("a plain exit");
        let finish = extend(body, dominators, loops, regions, version.site);
        for merge in version.merges {
            let mut results = isolated.nest.results.iter();
            let (_, last) = results.find(|result| result.0 == merge.original).expect("a known result");
            let ty = self.body.ty(merge.original);
            let value = self.evaluate(finish, &isolated.nest, |evaluator| evaluator.value(last, ty).value);
            merge.provide(self.body, value);
        }
        version.site
    }
}

/// That the trips of every level fit a C `long`, with room for a runtime to step past the last.
fn has_countable_trips(module: &Module, nest: &Nest) -> Condition {
    let most = 1i64 << (module.layout.index_type(Type::PTR).bits().min(64) - 2);
    Condition::all(nest.levels.iter().map(|level| Condition::at_least(&-&level.trips, -most)))
}
