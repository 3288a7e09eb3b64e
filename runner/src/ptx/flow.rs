//! Immediate post-dominators, by Cooper, Harvey and Kennedy's iteration over the reversed graph.

use super::instruction::{Instruction, Operation};

fn successors(code: &[Instruction], at: usize) -> impl Iterator<Item = usize> {
    let (targets, ends): (&[usize], bool) = match &code[at].operation {
        Operation::Branch { targets, .. } => (targets, false),
        Operation::Exit | Operation::Trap => (&[], true),
        _ => (&[], false),
    };
    let falls_through = code[at].guard.is_some() || targets.is_empty() && !ends;
    targets.iter().copied().chain(ends.then_some(code.len())).chain(falls_through.then_some(at + 1))
}

/// For each instruction its immediate post-dominator; the end of the function where it has none.
pub fn post_dominators(code: &[Instruction]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let end = code.len();
    let mut unvisited_predecessors = vec![Vec::new(); end + 1];
    for at in 0..end {
        successors(code, at).for_each(|next| unvisited_predecessors[next].push(at));
    }

    let (mut postorder, mut rank, mut stack) = (Vec::new(), vec![UNKNOWN; end + 1], vec![end]);
    while let Some(&at) = stack.last() {
        rank[at] = postorder.len();
        match unvisited_predecessors[at].pop() {
            Some(before) if rank[before] == UNKNOWN => stack.push(before),
            Some(_) => {}
            None => postorder.extend(stack.pop()),
        }
    }

    let mut parent = vec![UNKNOWN; end + 1];
    parent[end] = end;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &at in postorder.iter().rev().skip(1) {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    if rank[a] < rank[b] { a = parent[a] } else { b = parent[b] }
                }
                a
            };
            let common =
                successors(code, at).filter(|&next| parent[next] != UNKNOWN).reduce(meet).unwrap_or(end);
            changed |= std::mem::replace(&mut parent[at], common) != common;
        }
    }
    parent.into_iter().map(|at| at.min(end)).collect()
}
