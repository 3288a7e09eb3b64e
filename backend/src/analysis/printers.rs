//! The analyses that every target has, as `print<NAME>` shows them.

use xllc_ir::{Block, Value};

use super::{DomTree, Regions, RegisteredAnalysis, Subject};
use crate::pipeline::FunctionContext;
use crate::target::TargetMachine;

/// The shared analyses, and then the target's.
pub fn registered(target: &dyn TargetMachine) -> impl Iterator<Item = &'static RegisteredAnalysis> {
    SHARED.iter().chain(target.analyses())
}

const fn of_ir(name: &'static str, print: fn(&FunctionContext) -> String) -> RegisteredAnalysis {
    RegisteredAnalysis { name, subject: Subject::Ir, print }
}

const SHARED: &[RegisteredAnalysis] = &[
    of_ir("domtree", dominators),
    of_ir("postdomtree", post_dominators),
    of_ir("loops", loops),
    of_ir("regions", regions),
    of_ir("block-freq", frequencies),
    of_ir("uniformity", uniformity),
    of_ir("tti", layers),
    of_ir("cost-model", costs),
];

pub fn block_name(function: &FunctionContext, block: Block) -> String {
    let given = function.body.block_names.get(&block);
    given.map_or_else(|| format!("%{block}"), |name| format!("%{}", String::from_utf8_lossy(name)))
}

pub fn value_name(function: &FunctionContext, value: Value) -> String {
    let given = function.body.value_names.get(&value);
    given.map_or_else(|| value.to_string(), |name| format!("%{}", String::from_utf8_lossy(name)))
}

fn each_block(function: &FunctionContext, fact: impl Fn(Block) -> String) -> String {
    function
        .body
        .blocks()
        .map(|block| format!("  {}: {}\n", block_name(function, block), fact(block)))
        .collect()
}

fn dominators(function: &FunctionContext) -> String {
    let tree = function.analyses.dominators(&function.body);
    each_block(function, |block| {
        tree.immediate(block).map_or("none".to_owned(), |parent| block_name(function, parent))
    })
}

fn post_dominators(function: &FunctionContext) -> String {
    let tree = function.analyses.post_dominators(&function.body);
    each_block(function, |block| {
        tree.immediate(block).map_or("none".to_owned(), |parent| block_name(function, parent))
    })
}

fn loops(function: &FunctionContext) -> String {
    let loops = function.analyses.loops(&function.body);
    let line = |each| {
        let blocks: Vec<String> =
            loops.blocks(each).iter().map(|&block| block_name(function, block)).collect();
        format!("  depth {}: {}\n", loops.depth(each), blocks.join(" "))
    };
    loops.all().rev().map(line).collect()
}

/// The smallest regions, from which all others are strung together.
fn regions(function: &FunctionContext) -> String {
    let (body, order) = (&function.body, function.analyses.order(&function.body));
    let (regions, tree) = (Regions::new(body, &order), DomTree::new(&function.analyses.dominators(body)));
    let line = |&exit: &Block| {
        let entry = regions.entry_for(&tree, exit)?;
        Some(format!("  {} => {}\n", block_name(function, entry), block_name(function, exit)))
    };
    order.blocks().iter().filter_map(line).collect()
}

fn frequencies(function: &FunctionContext) -> String {
    let frequencies = function.analyses.frequencies(function.module, &function.body);
    each_block(function, |block| format!("{:.3}", frequencies.of(block)))
}

fn layers(function: &FunctionContext) -> String {
    function.tti.layer_names().map(|name| format!("  {name}\n")).collect()
}

fn costs(function: &FunctionContext) -> String {
    let body = &function.body;
    let line = |value| {
        let cost = function.tti.instruction_cost(function.module, body, value);
        let name = body.value_names.get(&value).map(|name| format!("%{} = ", String::from_utf8_lossy(name)));
        format!("  cost {cost}: {}{} {}\n", name.unwrap_or_default(), body.op(value).name(), body.ty(value))
    };
    body.blocks().flat_map(|block| body.instructions(block)).map(line).collect()
}

fn uniformity(function: &FunctionContext) -> String {
    let known =
        super::Uniformity::new(function.module, &function.body, function.tti, &function.analyses, &[]);
    print_divergence(function, |value| known.is_divergent(value))
}

/// Each block's divergent values, and whether its branch is divergent.
pub fn print_divergence(function: &FunctionContext, is_divergent: impl Fn(Value) -> bool) -> String {
    let body = &function.body;
    each_block(function, |block| {
        let named = |value| {
            if body.op(value).is_terminator() { "branch".to_owned() } else { value_name(function, value) }
        };
        let params = body.params().filter(|_| block == body.entry());
        let matters = |&each: &_| {
            !body.ty(each).is_void() || body.op(each).is_terminator() && body.outgoing(block).len() > 1
        };
        let divergent =
            params.chain(body.instructions(block)).filter(matters).filter(|&each| is_divergent(each));
        format!("divergent [{}]", divergent.map(named).collect::<Vec<_>>().join(" "))
    })
}
