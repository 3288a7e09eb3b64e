//! Common subexpressions, over the dominator tree, and dead code.
//!
//! One hash table serves the whole pre-order walk: an entry that does not dominate the block being visited
//! will dominate no later block, so it is simply overwritten. A load is reused along a chain of blocks with
//! one predecessor each, past a few stores that cannot touch it.

use std::hash::Hasher;

use cranelift_entity::EntityRef;
use rustc_hash::FxHasher;
use xllc_ir::{Body, Effects, Module, Op, Result, Value};

use crate::analysis::alias::Location;
use crate::pipeline::FunctionContext;

/// How many writes a load is checked against.
const WINDOW: usize = 6;

fn hash(body: &Body, value: Value) -> usize {
    let mut hasher = FxHasher::default();
    hasher.write_u64(
        u64::from(body.ty(value).to_raw()) << 16
            | (body.op(value) as u64) << 8
            | u64::from(body.variant(value)),
    );
    // A sum, so that operands in either order hash alike.
    hasher.write_u64(
        body.operands(value).fold(0, |sum: u64, each| sum.wrapping_add((each.index() as u64 + 1).pow(2))),
    );
    hasher.finish() as usize
}

fn are_equal(body: &Body, one: Value, other: Value) -> bool {
    let op = body.op(one);
    let has_same_details = match op {
        Op::Call => body.call(one) == body.call(other),
        Op::Load => {
            (body.access(one).narrow_bytes, body.access(one).signed)
                == (body.access(other).narrow_bytes, body.access(other).signed)
        }
        _ => body.payload(one) == body.payload(other),
    };
    let is_swapped = || {
        op.is_commutative()
            && body.operand_count(one) == 2
            && body.operands(one).eq(body.operands(other).rev())
    };
    has_same_details
        && body.variant(one) == body.variant(other)
        && (body.operands(one).eq(body.operands(other)) || is_swapped())
}

/// A point in the history of memory: the last write before it, and the point before that write.
#[derive(Clone, Copy)]
struct Write {
    store: Option<Value>,
    previous: u32,
}

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, tti, dominators) =
        (function.module, function.tti, function.analyses.dominators(&function.body));
    let body = &mut function.body;
    let mut table: Vec<Option<Value>> = vec![None; (2 * body.value_count()).next_power_of_two()];
    let (mut history, mut at_end) = (Vec::<Write>::new(), vec![0u32; body.block_count()]);
    let mut loaded_at = vec![0u32; body.value_count()];
    for &block in dominators.preorder() {
        let mut now = match body.incoming(block) {
            [only] => at_end[only.block.index()],
            _ => {
                history.push(Write { store: None, previous: 0 });
                history.len() as u32 - 1
            }
        };
        let mut next = body.first(block);
        while let Some(value) = next {
            next = body.next(value);
            let (op, effects) = (body.op(value), body.effects(module, value));
            if effects.is_observable() && (!op.is_terminator() || effects.contains(Effects::WRITES)) {
                history.push(Write {
                    store: Some(value).filter(|_| effects == Effects::WRITES && op == Op::Store),
                    previous: now,
                });
                now = history.len() as u32 - 1;
            }
            let is_load = op == Op::Load && effects == Effects::READS;
            let is_pure = (effects - Effects::MAY_TRAP).is_empty() && !matches!(op, Op::Part | Op::Pack);
            // What has an illegal type is tied to its one user, or to its parts.
            let ty = body.ty(value);
            if !is_load && !is_pure
                || (ty.is_vector() || op == Op::Call || op == Op::Custom) && !function.lowering.is_legal(ty)
            {
                continue;
            }
            // The first two slots to try go with the newest operand, so a huge table is mostly used in order. That
            // fills long stretches, so the later ones lie far apart.
            let near = 2 * body.operands(value).map(Value::index).max().unwrap_or(0);
            let (mut slot, mut step) = (near, 0);
            let found = loop {
                slot &= table.len() - 1;
                match table[slot] {
                    Some(other)
                        if body.op(other) != op || body.ty(other) != ty || !are_equal(body, value, other) =>
                    {
                        step = match step {
                            0 => 1,
                            1 if slot == near + 1 => hash(body, value) | 1,
                            _ => step,
                        };
                        slot = slot.wrapping_add(step);
                    }
                    found => break found.filter(|&other| dominators.dominates(body.block_of(other), block)),
                }
            };
            let available = match is_load {
                true => earlier_value(
                    module,
                    body,
                    value,
                    found.map(|other| (other, loaded_at[other.index()])),
                    &history,
                    now,
                    tti,
                ),
                false => found,
            };
            match available {
                Some(other) => {
                    if Some(other) == found {
                        body.set_flags(other, body.flags(other) & body.flags(value));
                    }
                    body.replace(value, other);
                }
                None => (table[slot], loaded_at[value.index()]) = (Some(value), now),
            }
        }
        at_end[block.index()] = now;
    }
    remove_dead_code(module, body);
    Ok(())
}

/// What a load reads, if it was just stored or is still what the same load read at an earlier point.
fn earlier_value(
    module: &Module,
    body: &Body,
    load: Value,
    same: Option<(Value, u32)>,
    history: &[Write],
    mut point: u32,
    tti: &crate::tti::Tti,
) -> Option<Value> {
    let mut location = None;
    for _ in 0..WINDOW {
        if let Some((other, _)) = same.filter(|&(_, loaded_at)| loaded_at == point) {
            return Some(other);
        }
        let Write { store, previous } = history[point as usize];
        let [pointer, stored] = body.args(store?);
        if pointer == body.operand(load, 0) {
            let is_whole = body.access(load).narrow_bytes == 0 && body.access(store?).narrow_bytes == 0;
            return (is_whole && body.ty(stored) == body.ty(load)).then_some(stored);
        }
        same?;
        if location.get_or_insert_with(|| Location::of(module, body, load)).may_overlap(
            &Location::of(module, body, store?),
            module,
            tti,
        ) {
            return None;
        }
        point = previous;
    }
    None
}

/// Deletes all that no observable instruction depends on, cycles of phis included.
pub fn remove_dead_code(module: &Module, body: &mut Body) {
    let (mut is_live, mut work) = (vec![false; body.value_count()], Vec::new());
    let values = (0..body.value_count()).map(Value::new);
    // Most operands are older than their users, so the sweep comes to them by itself.
    for swept in values.clone().rev() {
        if !is_live[swept.index()] && (!body.is_placed(swept) || !body.effects(module, swept).is_observable())
        {
            continue;
        }
        is_live[swept.index()] = true;
        let mut next = Some(swept);
        while let Some(user) = next {
            for operand in body.operands(user) {
                if !std::mem::replace(&mut is_live[operand.index()], true) && operand > swept {
                    work.push(operand);
                }
            }
            next = work.pop();
        }
    }
    for value in values {
        if !is_live[value.index()] && body.is_placed(value) {
            body.remove(value);
        }
    }
}
