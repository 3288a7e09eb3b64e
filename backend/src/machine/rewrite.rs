//! Changes a block's code in the storage that it has.
//!
//! Selection lays the blocks' vectors out in the order in which passes walk them. A pass that gave each block a new
//! vector would scatter them, and every later walk of a function too large for the cache would wait at each block.

use super::{Inst, MachineFunction, Opcode, Site};

/// A longer block is a stream of its own wherever it lies, so it is not worth copying.
const LONGEST_COPIED: usize = 64;

/// Returns the code of `new` in the vector `old`, and leaves `new` empty for the next block.
pub fn refill(mut old: Vec<Inst>, new: &mut Vec<Inst>) -> Vec<Inst> {
    old.clear();
    if new.len() > LONGEST_COPIED {
        return std::mem::replace(new, old);
    }
    old.reserve_exact(new.len());
    old.append(new);
    old
}

/// Puts each addition before the instruction that now has its index. They are in order, and are used up.
pub fn insert_all(insts: &mut Vec<Inst>, additions: &mut Vec<(usize, Inst)>) {
    let mut end = insts.len();
    insts.reserve_exact(additions.len());
    insts.resize_with(end + additions.len(), || Inst::new(Opcode::UNDEF, &[]));
    while let Some((index, inst)) = additions.pop() {
        let gap = additions.len() + 1;
        (index..end).rev().for_each(|at| insts.swap(at, at + gap));
        insts[index + gap - 1] = inst;
        end = index;
    }
}

/// Deletes instructions. Those of one block come together, in order.
pub fn remove_sites(function: &mut MachineFunction, sites: &[Site]) {
    for sites in sites.chunk_by(|one, other| one.block == other.block) {
        let (mut doomed, mut indices) = (sites.iter().map(|site| site.index).peekable(), 0..);
        function[sites[0].block]
            .insts
            .retain(|_| indices.next().and_then(|at| doomed.next_if_eq(&at)).is_none());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(number: i64) -> Inst {
        Inst::new(Opcode::FRAME_NOTE, &[number.into()])
    }

    #[test]
    fn additions_go_before_their_indices_in_order() {
        let mut insts = [0, 1, 2].map(numbered).to_vec();
        let mut additions = [(0, 10), (2, 11), (2, 12), (3, 13)].map(|(at, n)| (at, numbered(n))).to_vec();
        insert_all(&mut insts, &mut additions);
        assert_eq!(insts, [10, 0, 1, 11, 12, 2, 13].map(numbered));
        assert!(additions.is_empty());
    }

    #[test]
    fn a_short_block_keeps_its_storage_and_a_long_one_takes_the_new() {
        for (length, keeps) in [(3, true), (100, false)] {
            let (old, mut new): (Vec<_>, Vec<_>) =
                (vec![numbered(-1); 200], (0..length).map(numbered).collect());
            let (storage, expected) = (old.as_ptr(), new.clone());
            let insts = refill(old, &mut new);
            assert_eq!((insts.as_ptr() == storage, insts, new), (keeps, expected, Vec::new()));
        }
    }
}
