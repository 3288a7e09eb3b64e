//! What `xllc-opt -passes='print<NAME>'` shows on every target.

use xllc_ir::Block;

use super::{DomTree, Regions};
use crate::pipeline::{AnalysisPrinter, FunctionContext};

pub const PRINTERS: &[AnalysisPrinter] = &[
    AnalysisPrinter { name: "domtree", print: dominators },
    AnalysisPrinter { name: "postdomtree", print: post_dominators },
    AnalysisPrinter { name: "loops", print: loops },
    AnalysisPrinter { name: "regions", print: regions },
    AnalysisPrinter { name: "block-freq", print: frequencies },
    AnalysisPrinter { name: "uniformity", print: uniformity },
    AnalysisPrinter { name: "tti", print: layers },
    AnalysisPrinter { name: "cost-model", print: costs },
];

fn name(function: &FunctionContext, block: Block) -> String {
    let given = function.body.block_names.get(&block);
    given.map_or_else(|| format!("%{block}"), |name| format!("%{}", String::from_utf8_lossy(name)))
}

fn each_block(function: &FunctionContext, fact: impl Fn(Block) -> String) -> String {
    function.body.blocks().map(|block| format!("  {}: {}\n", name(function, block), fact(block))).collect()
}

fn dominators(function: &FunctionContext) -> String {
    let tree = function.analyses.dominators(&function.body);
    each_block(function, |block| {
        tree.immediate(block).map_or("none".to_owned(), |parent| name(function, parent))
    })
}

fn post_dominators(function: &FunctionContext) -> String {
    let tree = function.analyses.post_dominators(&function.body);
    each_block(function, |block| {
        tree.immediate(block).map_or("none".to_owned(), |parent| name(function, parent))
    })
}

fn loops(function: &FunctionContext) -> String {
    let loops = function.analyses.loops(&function.body);
    let line = |each| {
        let blocks: Vec<String> = loops.blocks(each).iter().map(|&block| name(function, block)).collect();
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
        Some(format!("  {} => {}\n", name(function, entry), name(function, exit)))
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

/// Each block's divergent values, and whether its branch is divergent.
fn uniformity(function: &FunctionContext) -> String {
    let body = &function.body;
    let known = super::Uniformity::new(function.module, body, function.tti, &function.analyses, &[]);
    each_block(function, |block| {
        let named = |value| match body.value_names.get(&value) {
            _ if body.op(value).is_terminator() => "branch".to_owned(),
            Some(name) => format!("%{}", String::from_utf8_lossy(name)),
            None => value.to_string(),
        };
        let params = body.params().filter(|_| block == body.entry());
        let matters = |&each: &_| {
            !body.ty(each).is_void() || body.op(each).is_terminator() && body.outgoing(block).len() > 1
        };
        let divergent =
            params.chain(body.instructions(block)).filter(matters).filter(|&each| known.is_divergent(each));
        format!("divergent [{}]", divergent.map(named).collect::<Vec<_>>().join(" "))
    })
}
