//! Chooses between the short and the long form of each branch. All start short, and grow until all reach.

use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use xllc_ir::Block;

/// A chain of branches that push one another out of reach takes a round for each. So this round makes long whatever
/// could ever need it, and the last one all the rest.
const PESSIMISTIC_ROUND: usize = 24;
const LAST_ROUND: usize = 32;

/// One kind of branch.
#[derive(Clone, Debug)]
pub struct BranchForms {
    pub short_bytes: u8,
    pub long_bytes: u8,
    /// Of the short form, from its end. The long one reaches everywhere.
    pub reach: RangeInclusive<i32>,
}

struct Branch {
    forms: BranchForms,
    to: Block,
    is_long: bool,
    /// Where its short form would end.
    end: i64,
}

/// What stands between bytes whose number is known.
enum Stop {
    Align(u8),
    Start(Block),
    Branch,
}

/// A function's code, told in order.
pub struct Relaxation {
    /// Each with the known bytes before it.
    stops: Vec<(i64, Stop)>,
    known_bytes: i64,
    branches: Vec<Branch>,
    starts: Vec<i64>,
}

pub struct Placement {
    starts: Vec<i64>,
    /// For each branch in order.
    pub is_long: Vec<bool>,
}

impl Placement {
    #[inline]
    pub fn start_of(&self, block: Block) -> i64 {
        self.starts[block.index()]
    }
}

impl Relaxation {
    pub fn new(block_count: usize) -> Self {
        Self {
            stops: Vec::with_capacity(2 * block_count),
            known_bytes: 0,
            branches: Vec::with_capacity(block_count),
            starts: vec![0; block_count],
        }
    }

    #[inline]
    pub fn bytes(&mut self, count: i64) {
        self.known_bytes += count;
    }

    /// Only where all sizes are exact. With bounds, the most padding is so many more bytes.
    pub fn align(&mut self, log2: u8) {
        self.stops.push((self.known_bytes, Stop::Align(log2)));
    }

    #[inline]
    pub fn start(&mut self, block: Block) {
        self.stops.push((self.known_bytes, Stop::Start(block)));
    }

    #[inline]
    pub fn branch(&mut self, to: Block, forms: BranchForms) {
        self.stops.push((self.known_bytes, Stop::Branch));
        self.branches.push(Branch { forms, to, is_long: false, end: 0 });
    }

    pub fn solve(mut self) -> Placement {
        for round in 0.. {
            self.place(round == PESSIMISTIC_ROUND);
            let mut is_settled = round != PESSIMISTIC_ROUND;
            for branch in self.branches.iter_mut().filter(|branch| !branch.is_long) {
                let distance = i32::try_from(self.starts[branch.to.index()] - branch.end);
                branch.is_long =
                    round == LAST_ROUND || !distance.is_ok_and(|each| branch.forms.reach.contains(&each));
                is_settled &= !branch.is_long;
            }
            if is_settled {
                break;
            }
        }
        Placement {
            starts: self.starts,
            is_long: self.branches.iter().map(|branch| branch.is_long).collect(),
        }
    }

    fn place(&mut self, as_if_all_long: bool) {
        let mut branches = self.branches.iter_mut();
        let mut added = 0;
        for (known, stop) in &self.stops {
            let at = known + added;
            match stop {
                Stop::Align(log2) => added += at.wrapping_neg().rem_euclid(1 << log2),
                Stop::Start(block) => self.starts[block.index()] = at,
                Stop::Branch => {
                    let Branch { forms, is_long, end, .. } = branches.next().expect("a branch for each stop");
                    *end = at + i64::from(forms.short_bytes);
                    added += i64::from(if *is_long || as_if_all_long {
                        forms.long_bytes
                    } else {
                        forms.short_bytes
                    });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMS: BranchForms = BranchForms { short_bytes: 2, long_bytes: 5, reach: -128..=127 };

    #[test]
    fn a_branch_is_short_up_to_the_end_of_its_reach() {
        for (gap, is_long, start) in [(126, false, 128), (127, true, 144)] {
            let mut code = Relaxation::new(1);
            code.branch(Block::new(0), FORMS);
            code.bytes(gap);
            code.align(4);
            code.start(Block::new(0));
            let placement = code.solve();
            assert_eq!((placement.is_long[0], placement.start_of(Block::new(0))), (is_long, start));
        }
    }

    /// Each branch just reaches over the next one, and the last does not reach.
    #[test]
    fn a_long_chain_grows_whole_and_leaves_near_branches_short() {
        const LINKS: usize = 200;
        let mut code = Relaxation::new(LINKS + 1);
        code.start(Block::new(LINKS));
        code.branch(Block::new(LINKS), FORMS);
        for link in 0..LINKS {
            code.branch(Block::new(link), FORMS);
            if link > 0 {
                code.start(Block::new(link - 1));
            }
            code.bytes(125);
        }
        code.bytes(3);
        code.start(Block::new(LINKS - 1));
        let is_long = code.solve().is_long;
        assert!(!is_long[0] && is_long[1..] == [true; LINKS]);
    }
}
