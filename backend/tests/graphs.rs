//! Holds the graph analyses and parallel copies against their definitions, on seeded random cases.

use cranelift_entity::EntityRef;
use xllc_backend::analysis::{Dominators, Graph, Loops, Order, PostDominators};
use xllc_backend::machine::{Bank, ClassInfo, Isa, Opcode, Reg, RegSet};
use xllc_backend::regalloc::moves::sequentialize;
use xllc_ir::{Block, Body, GlobalId};

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }
}

fn random_graph(random: &mut Random) -> Body {
    let (mut body, count) = (Body::new(GlobalId::new(0), &[]), 2 + random.below(12));
    (1..count).for_each(|_| _ = body.add_block());
    for from in 0..count {
        for _ in 0..random.below(3) + usize::from(from == 0) {
            body.add_edge(Block::new(from), Block::new(1 + random.below(count - 1)));
        }
    }
    body
}

/// The blocks that `start` reaches without entering `avoided`.
fn reached(body: &Body, start: Block, avoided: Option<Block>) -> Vec<Block> {
    let (mut seen, mut work) = (Vec::new(), vec![start]);
    while let Some(block) = work.pop() {
        if Some(block) != avoided && !seen.contains(&block) {
            seen.push(block);
            work.extend(body.each_successor(block));
        }
    }
    seen
}

#[test]
fn dominators_and_loops_match_their_definitions() {
    let mut random = Random(1);
    for _ in 0..2000 {
        let body = random_graph(&mut random);
        let (all, dominators) = (reached(&body, body.entry(), None), Dominators::new(&body));
        let (loops, later) = (Loops::new(&body, &dominators), PostDominators::new(&body, &Order::new(&body)));
        let ends = |start: Block, avoided| {
            reached(&body, start, avoided).iter().any(|&block| body.outgoing(block).is_empty())
        };
        let always_ends = all.iter().all(|&block| ends(block, None));
        for &above in &all {
            let without = reached(&body, body.entry(), Some(above));
            for &below in &all {
                assert_eq!(dominators.dominates(above, below), !without.contains(&below));
                assert!(!always_ends || later.post_dominates(above, below) != ends(below, Some(above)));
            }
        }
        assert_eq!(loops.order().blocks().len(), all.len());
        for each in loops.all() {
            let header = loops.header(each);
            let is_latch = |block: &Block| {
                dominators.dominates(header, *block) && body.successors(*block).any(|next| next == header)
            };
            for &block in &all {
                let inside = block == header
                    || dominators.dominates(header, block)
                        && reached(&body, block, Some(header)).iter().any(is_latch);
                assert_eq!(loops.blocks(each).contains(&block), inside);
            }
        }
    }
}

#[test]
fn a_parallel_copy_reads_everything_before_it_writes() {
    const UNITS: usize = 8;
    static BANKS: [Bank; 1] =
        [Bank { name: "r", units: 0..8, unit_bytes: 4, per_lane: false, rotate: false }];
    static PAIRS: [ClassInfo; 1] = [ClassInfo::new("pair", 0, 2, RegSet::EMPTY.with_every(0..8, 2))];
    let (isa, mut random) =
        (Isa { banks: &BANKS, classes: &PAIRS, ..xllc_backend::machine::NO_ISA }, Random(2));
    for _ in 0..5000 {
        let sources: [usize; UNITS] = std::array::from_fn(|_| random.below(UNITS));
        let moves: Vec<(Reg, Reg)> = (0..)
            .zip(sources)
            .map(|(to, from)| (Reg::physical(to, 1), Reg::physical(from as u16, 1)))
            .collect();
        let (mut code, mut file) = (Vec::new(), std::array::from_fn::<usize, UNITS, _>(|unit| unit));
        sequentialize(&isa, &moves, |inst| code.push(inst));
        for inst in code {
            for (to, from) in inst.reg(0).units().map(usize::from).zip(inst.reg(1).units().map(usize::from)) {
                if inst.is(Opcode::SWAP) { file.swap(to, from) } else { file[to] = file[from] }
            }
        }
        assert_eq!(file, sources);
    }
}
