//! `switch` as jump tables, bit tests and comparisons, under a search tree balanced by the cases' weights.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_backend::transform::graph::{edge_values, push_edge_values, remove_unreachable_blocks};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Block, Builder, Cursor, Op, Result, Type, Value, mask, sign_extend};

/// How many ranges one search for a table looks at, which keeps clustering linear.
const WINDOW: usize = 256;
/// Up to this many clusters are tested in turn.
const LEAF: usize = 3;

/// The values from `low` to `high` go to `target`.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    target: Block,
    weight: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Compare,
    Bits,
    Table,
}

#[derive(Clone, Copy)]
struct Cluster<'r> {
    method: Method,
    ranges: &'r [Range],
    weight: u64,
}

/// How far the highest value of some ranges is from the lowest.
fn span(ranges: &[Range]) -> u64 {
    ranges[ranges.len() - 1].high.wrapping_sub(ranges[0].low) as u64
}

struct Policy {
    /// The fewest ranges in a table, if there are tables.
    table_ranges: Option<usize>,
    /// The share of a table's entries that must be cases.
    table_percent: u64,
    word_bits: u32,
}

impl Policy {
    /// How many of the first ranges one word of bits tests to advantage.
    fn bit_test_length(&self, ranges: &[Range]) -> usize {
        let (mut targets, mut compares, mut best) = (SmallVec::<[Block; 4]>::new(), 0, 0);
        for (index, range) in ranges.iter().enumerate() {
            if !targets.contains(&range.target) {
                targets.push(range.target);
            }
            if span(&ranges[..=index]) >= self.word_bits.into() || targets.len() > 3 {
                break;
            }
            compares += if range.low == range.high { 1 } else { 2 };
            if compares >= [3, 5, 6][targets.len() - 1] && index > 0 {
                best = index + 1;
            }
        }
        best
    }

    /// How many of the first ranges are dense enough for a table.
    fn table_length(&self, ranges: &[Range], window: usize) -> usize {
        let (mut cases, mut best) = (0u64, 0);
        for (index, range) in ranges.iter().enumerate().take(window) {
            // A long range is cheaper to compare with than to list.
            cases += (range.high.wrapping_sub(range.low) as u64).min(32) + 1;
            if span(&ranges[..=index]) < cases * 100 / self.table_percent {
                best = index + 1;
            }
        }
        if self.table_ranges.is_some_and(|least| best >= least) { best } else { 0 }
    }

    fn clusters<'r>(&self, mut ranges: &'r [Range]) -> Vec<Cluster<'r>> {
        let mut clusters = Vec::new();
        while !ranges.is_empty() {
            let bits = self.bit_test_length(ranges);
            let table = self.table_length(ranges, if clusters.is_empty() { usize::MAX } else { WINDOW });
            let (method, length) = match (bits, table) {
                (0, 0) => (Method::Compare, 1),
                _ if bits >= table => (Method::Bits, bits),
                _ => (Method::Table, table),
            };
            let taken;
            (taken, ranges) = ranges.split_at(length);
            clusters.push(Cluster {
                method,
                ranges: taken,
                weight: taken.iter().map(|range| range.weight).sum(),
            });
        }
        clusters
    }
}

pub(crate) fn run(function: &mut FunctionContext) -> Result<()> {
    let switches = find_instructions(&function.body, |op| op == Op::Switch);
    let has_tables =
        function.tti.has_jump_tables() && function.attributes().string("no-jump-tables") != Some("true");
    let policy = Policy {
        table_ranges: has_tables.then(|| function.tti.min_jump_table_cases() as usize),
        table_percent: if function.optimizes_for_size() { 40 } else { 10 },
        word_bits: function
            .module
            .layout
            .pointer_bits(0)
            .clamp(32, if function.tti.has_divergence() { 32 } else { 64 }),
    };
    for &switch in &switches {
        lower(&mut Builder::before(function.module, &mut function.body, switch), switch, &policy);
    }
    if !switches.is_empty() {
        remove_unreachable_blocks(&mut function.body, &function.analyses);
    }
    Ok(())
}

fn lower(builder: &mut Builder, switch: Value, policy: &Policy) {
    let (block, operand) = (builder.block_of(switch), builder.operand(switch, 0));
    let (default, bits) = (builder.successor(block, 0), builder.ty(operand).bits());
    let weights = builder
        .attachment(switch, MetadataKind::PROF)
        .and_then(|id| builder.module.metadata.branch_weights(id));
    let weight =
        |index: usize| weights.as_ref().and_then(|all| all.get(index)).map_or(1, |&each| u64::from(each) + 1);
    let cases = builder.operands(switch).zip(builder.successors(block)).enumerate().skip(1);
    let cases: Vec<(Value, Block, u64)> = cases
        .filter(|(_, (_, target))| *target != default)
        .map(|(index, (case, target))| (case, target, weight(index)))
        .collect();
    let mut phi_values = FxHashMap::default();
    for (index, target) in builder.successors(block).enumerate() {
        phi_values.entry(target).or_insert_with(|| edge_values(builder, block, index));
    }
    let has_default =
        !matches!(builder.after_phis(default), Cursor::Before(first) if builder.op(first) == Op::Unreachable);
    builder.remove_terminator(block);
    builder.cursor = Cursor::End(block);
    let emitter = Emitter::new(builder);
    let mut tree = Tree { emitter: &emitter, value: emitter.wrap(operand), default, has_default, phi_values };
    if bits > 64 || cases.is_empty() {
        for (case, target, _) in cases {
            tree.test(tree.value.equals(emitter.wrap(case)), target, None);
        }
        return tree.terminate(Op::Jump, None, &[default]);
    }

    let ranges_as = |signed: bool| {
        let number = |case: Value| {
            emitter
                .wrap(case)
                .constant()
                .map_or(0, |case| if signed { sign_extend(case, bits) } else { case as i64 })
        };
        let mut ranges: Vec<Range> = cases
            .iter()
            .map(|&(case, target, weight)| Range { low: number(case), high: number(case), target, weight })
            .collect();
        ranges.sort_unstable_by_key(|range| range.low);
        ranges.dedup_by(|next, last| {
            let joins = next.target == last.target && next.low - 1 == last.high;
            if joins {
                (last.high, last.weight) = (next.high, last.weight + next.weight);
            }
            joins
        });
        ranges
    };
    // A narrow value is extended once, whichever way keeps its cases closer together.
    let (wide, mut ranges, mut signed) = (Type::int(bits.next_multiple_of(32)), ranges_as(true), true);
    if bits < wide.bits() && span(&ranges_as(false)) <= span(&ranges) {
        (ranges, signed) = (ranges_as(false), false);
    }
    tree.value = tree.value.resize(wide, signed);
    let bounds =
        if signed { (!mask(bits - 1) as i64, mask(bits - 1) as i64) } else { (0, mask(bits) as i64) };
    tree.search(block, &policy.clusters(&ranges), bounds, policy.word_bits);
}

struct Tree<'e> {
    emitter: &'e Emitter<'e>,
    value: Expr<'e>,
    default: Block,
    /// False where no value but the cases' can occur.
    has_default: bool,
    phi_values: FxHashMap<Block, SmallVec<[Value; 4]>>,
}

impl<'e> Tree<'e> {
    fn enter(&self, block: Block) {
        self.emitter.builder().cursor = Cursor::End(block);
    }

    fn terminate(&self, op: Op, operand: Option<Expr>, targets: &[Block]) {
        let mut builder = self.emitter.builder();
        builder.terminate(op, operand.map(|each| each.value).as_slice(), targets);
        for target in targets {
            push_edge_values(&mut builder, *target, self.phi_values.get(target).map_or(&[], |values| values));
        }
    }

    /// Goes to `target` if the condition holds, and otherwise to `other` or on to a new block.
    fn test(&self, condition: Expr, target: Block, other: Option<Block>) {
        let next = other.unwrap_or_else(|| self.emitter.builder().add_block());
        self.terminate(Op::Branch, Some(condition), &[target, next]);
        self.enter(next);
    }

    fn search(&self, root: Block, clusters: &[Cluster], bounds: (i64, i64), word_bits: u32) {
        let mut work = vec![(root, clusters, bounds)];
        while let Some((block, clusters, (least, greatest))) = work.pop() {
            self.enter(block);
            if clusters.len() <= LEAF {
                let mut order: SmallVec<[Cluster; LEAF]> = SmallVec::from_slice(clusters);
                order.sort_by_key(|cluster| std::cmp::Reverse(cluster.weight));
                for (index, cluster) in order.iter().enumerate() {
                    self.test_cluster(cluster, (least, greatest), index + 1 == order.len(), word_bits);
                }
                continue;
            }
            let (total, mut below) = (clusters.iter().map(|each| each.weight).sum::<u64>(), 0);
            let middle = clusters.iter().position(|each| {
                below += each.weight;
                2 * below > total + each.weight
            });
            // However skewed the weights, each side gets a share, so the depth stays logarithmic.
            let margin = (clusters.len() / 8).max(1);
            let (low, high) =
                clusters.split_at(middle.unwrap_or(clusters.len()).clamp(margin, clusters.len() - margin));
            let (pivot, sides) =
                (high[0].ranges[0].low, [(); 2].map(|()| self.emitter.builder().add_block()));
            self.terminate(Op::Branch, Some(self.value.slt(pivot)), &sides);
            work.extend([(sides[1], high, (pivot, greatest)), (sides[0], low, (least, pivot - 1))]);
        }
    }

    /// Leaves the cursor where the next cluster is tested, unless this is the last.
    fn test_cluster(&self, cluster: &Cluster, (least, greatest): (i64, i64), is_last: bool, word_bits: u32) {
        let (ranges, value) = (cluster.ranges, self.value);
        let (mut low, high) = (ranges[0].low, ranges[ranges.len() - 1].high);
        // Starting a little lower saves the subtraction.
        let starts_at_zero = match cluster.method {
            Method::Compare => false,
            Method::Bits => low >= 0 && high < word_bits.into(),
            Method::Table => (0..=2).contains(&low),
        };
        if starts_at_zero && is_last {
            low = 0;
        }
        let index = (cluster.method != Method::Compare).then(|| value - low);
        let inside = match (low <= least, high >= greatest) {
            _ if is_last && !self.has_default => None,
            (true, true) => None,
            _ if low == high => Some(value.equals(low)),
            (true, false) => Some(value.sle(high)),
            (false, true) => Some(value.sge(low)),
            (false, false) => Some(index.unwrap_or_else(|| value - low).ule(high.wrapping_sub(low))),
        };
        let Some(index) = index else {
            return match inside {
                Some(inside) => self.test(inside, ranges[0].target, is_last.then_some(self.default)),
                None => self.terminate(Op::Jump, None, &[ranges[0].target]),
            };
        };
        let rest = inside.map(|inside| {
            let within = self.emitter.builder().add_block();
            self.test(inside, within, is_last.then_some(self.default));
            let rest = self.emitter.builder().block();
            self.enter(within);
            rest
        });
        match cluster.method {
            Method::Table => self.jump_through_table(ranges, index, low),
            _ => self.test_bits(ranges, index, low),
        }
        rest.inspect(|&rest| self.enter(rest));
    }

    fn jump_through_table(&self, ranges: &[Range], index: Expr<'e>, low: i64) {
        let mut entries = Vec::new();
        for range in ranges {
            entries.resize(range.low.wrapping_sub(low) as usize, self.default);
            entries.resize(range.high.wrapping_sub(low) as usize + 1, range.target);
        }
        // A target's phis get one edge, however many entries lead to it.
        let (table, mut landings) = (self.emitter.builder().block(), FxHashMap::default());
        for entry in entries.iter_mut().filter(|entry| !self.phi_values[*entry].is_empty()) {
            *entry = *landings.entry(*entry).or_insert_with(|| {
                let landing = self.emitter.builder().add_block();
                self.enter(landing);
                self.terminate(Op::Jump, None, &[*entry]);
                landing
            });
        }
        self.enter(table);
        self.terminate(Op::JumpTable, Some(index.to(Type::I32)), &entries);
    }

    fn test_bits(&self, ranges: &[Range], index: Expr<'e>, low: i64) {
        let mut sets: SmallVec<[(Block, u64); 3]> = SmallVec::new();
        for range in ranges {
            let bits = mask((range.high - low) as u32 + 1) & !mask((range.low - low) as u32);
            match sets.iter_mut().find(|set| set.0 == range.target) {
                Some(set) => set.1 |= bits,
                None => sets.push((range.target, bits)),
            }
        }
        sets.sort_by_key(|set| set.1.count_zeros());
        let all = sets.iter().fold(0, |all, set| all | set.1);
        let is_covered = !self.has_default || all & all.wrapping_add(1) == 0;
        let word = if all >> 32 == 0 { Type::I32 } else { Type::I64 };
        let bit = self.emitter.int(word, 1) << index.to(word);
        for (position, &(target, bits)) in sets.iter().enumerate() {
            let is_last = position + 1 == sets.len();
            match bits.count_ones() {
                _ if is_last && is_covered => self.terminate(Op::Jump, None, &[target]),
                1 => self.test(index.equals(bits.trailing_zeros()), target, is_last.then_some(self.default)),
                _ => self.test((bit & bits as i64).differs(0), target, is_last.then_some(self.default)),
            }
        }
    }
}
