//! Holds the loop generators, and the analyses that they keep up to date, against fresh analyses and an interpreter.

mod functions;

use functions::{Random, Subject, random_function};
use xllc_backend::analysis::{Graph, Order};
use xllc_backend::loopgen::{
    CountedLoop, Guard, create_if, create_loop, editable_analyses, extend, version_region,
};
use xllc_ir::{Block, Body, IntPredicate, Op, Type};

/// The blocks that follow `start` without passing `avoided`, where a return leads back to the entry.
fn following(body: &Body, start: Block, avoided: Option<Block>) -> Vec<Block> {
    let next = |block: Block| {
        body.each_successor(block).chain(body.outgoing(block).is_empty().then(|| body.entry()))
    };
    let (mut seen, mut work): (Vec<Block>, Vec<Block>) = (Vec::new(), next(start).collect());
    while let Some(block) = work.pop() {
        if Some(block) != avoided && !seen.contains(&block) {
            seen.push(block);
            work.extend(next(block));
        }
    }
    seen
}

#[test]
fn regions_match_their_definition() {
    let (mut random, mut found) = (Random(1), 0);
    for _ in 0..2000 {
        let Subject { body, .. } = random_function(&mut random);
        let (order, (dominators, _, regions)) = (Order::new(&body), editable_analyses(&body));
        let has_cycle =
            |block: Block, avoided: Block| following(&body, block, Some(avoided)).contains(&block);
        let always_returns =
            order.blocks().iter().all(|&block| following(&body, block, None).contains(&body.entry()));
        for (&one, &other) in
            order.blocks().iter().flat_map(|one| order.blocks().iter().map(move |other| (one, other)))
        {
            if always_returns && one != other {
                let is_equivalent = !has_cycle(one, other) && !has_cycle(other, one);
                assert_eq!(regions.run_alike(one, other), is_equivalent);
            }
            let Some(region) = regions.between(&body, &dominators, one, other) else { continue };
            found += usize::from(!region.blocks.is_empty());
            assert!(!region.blocks.contains(&one));
            for &block in region.blocks.iter().chain([&other]) {
                let mut sources = body.predecessors(block).filter(|&source| order.is_reachable(source));
                assert!(sources.all(|source| source == one || region.blocks.contains(&source)));
            }
        }
    }
    assert!(found > 500, "only {found} regions");
}

#[test]
fn generators_leave_the_analyses_as_fresh_ones_and_the_behaviour_as_it_was() {
    let (mut random, mut merges) = (Random(2), 0);
    for _ in 0..1500 {
        let mut subject = random_function(&mut random);
        let arguments = [random.below(256) as u64, random.below(256) as u64];
        let expected = subject.run(arguments);
        let (mut dominators, mut loops, mut regions) = editable_analyses(&subject.body);
        for _ in 0..6 {
            let Subject { module, body } = &mut subject;
            let blocks = Order::new(body).blocks().to_vec();
            let block = blocks[random.below(blocks.len())];
            let never = body.bool(false);
            match random.below(5) {
                0 | 1 => {
                    let entries =
                        dominators.ancestors(block).skip(1).filter(|&each| regions.run_alike(each, block));
                    let Some(entry) = entries.take(1 + random.below(3)).last() else { continue };
                    let region = regions.between(body, &dominators, entry, block).unwrap();
                    let version = version_region(
                        module,
                        body,
                        &mut dominators,
                        &mut loops,
                        &mut regions,
                        &region,
                        never,
                    );
                    merges += version.unwrap().merges.len();
                }
                _ if body.op(body.terminator(block)) != Op::Jump => continue,
                2 => _ = extend(body, &mut dominators, &mut loops, &mut regions, block),
                3 => _ = create_if(module, body, &mut dominators, &mut loops, &mut regions, block, never),
                _ => {
                    let [lower, upper, stride] =
                        [random.below(4) as i64, 2, 1].map(|each| body.int(Type::I8, each));
                    let (predicate, is_parallel) = (IntPredicate::Slt, random.below(2) == 0);
                    let counted = CountedLoop {
                        lower,
                        upper,
                        stride,
                        predicate,
                        guard: Guard::UnlessProven,
                        is_parallel,
                    };
                    create_loop(module, body, &mut dominators, &mut loops, &mut regions, block, &counted);
                }
            }
            xllc_ir::verify::verify_body(module, body).unwrap();
            let fresh = editable_analyses(body);
            assert_eq!((&dominators, &loops, &regions), (&fresh.0, &fresh.1, &fresh.2), "{}", subject.text());
        }
        assert_eq!(subject.run(arguments), expected, "{}", subject.text());
    }
    assert!(merges > 200, "only {merges} values left a region");
}

#[test]
fn the_new_version_of_a_region_provides_the_values_that_leave_it() {
    let mut subject = Subject::read(
        "%c = icmp ult i8 %x, 9 \n br label %head
        head: \n %odd = trunc i8 %y to i1 \n %twice = add i8 %y, %y \n br i1 %odd, label %arm, label %join
        arm: \n br label %join
        join: \n %p = phi i8 [1, %head], [2, %arm] \n %r = add i8 %p, %twice \n call void @note(i8 %r) \n ret void",
    );
    let Subject { module, body } = &mut subject;
    let (mut dominators, mut loops, mut regions) = editable_analyses(body);
    let (condition, exit) = (
        body.first(body.entry()).unwrap(),
        body.blocks().find(|&block| body.phis(block).count() > 0).unwrap(),
    );
    let region = regions.between(body, &dominators, body.entry(), exit).unwrap();
    let version =
        version_region(module, body, &mut dominators, &mut loops, &mut regions, &region, condition).unwrap();
    assert_eq!(version.merges.len(), 2);
    for merge in version.merges {
        let value = body.int(Type::I8, if body.op(merge.original) == Op::Phi { 40 } else { 60 });
        merge.provide(body, value);
    }
    assert_eq!([[0, 3], [9, 3], [9, 4]].map(|arguments| subject.run(arguments)), [[100], [8], [9]]);
}

/// Makes a loop from `%x` to `%y` at the site `%site`, which notes each value of its counter.
fn counting(code: &str, predicate: IntPredicate, stride: i64, guard: Guard) -> Subject {
    let mut subject = Subject::read(code);
    let Subject { module, body } = &mut subject;
    let site = body
        .blocks()
        .find(|block| body.block_names.get(block).is_some_and(|name| **name == *b"site"))
        .unwrap();
    let (mut dominators, mut loops, mut regions) = editable_analyses(body);
    let [lower, upper] = [0, 1].map(|index| body.params().nth(index).unwrap());
    let counted = CountedLoop {
        lower,
        upper,
        stride: body.int(Type::I8, stride),
        predicate,
        guard,
        is_parallel: false,
    };
    let new = create_loop(module, body, &mut dominators, &mut loops, &mut regions, site, &counted);
    subject.note(new.header, new.counter);
    subject
}

const PLAIN: &str = "br label %site \n site: \n br label %end \n end: \n ret void";

#[test]
fn a_loop_visits_its_range_and_never_wraps() {
    use IntPredicate::*;
    let edges = [0, 1, 2, 100, 125, 126, 127, 128, 129, 130, 253, 254, 255];
    for (predicate, sign) in
        [(Slt, 1), (Sle, 1), (Ult, 1), (Ule, 1), (Sgt, -1), (Sge, -1), (Ugt, -1), (Uge, -1)]
    {
        let values = if predicate.is_signed() { -128..=127 } else { 0..=255 };
        for stride in [sign, 3 * sign, 100 * sign] {
            let subject = counting(PLAIN, predicate, stride, Guard::UnlessProven);
            for (lower, upper) in edges.into_iter().flat_map(|lower| edges.map(|upper| (lower, upper))) {
                let first = if predicate.is_signed() { lower as i8 as i64 } else { lower as i64 };
                let all = (0..).map(|trip| first + trip * stride).take_while(|each| values.contains(each));
                let expected: Vec<u64> = all
                    .map(|each| each as u8 as u64)
                    .take_while(|&each| predicate.holds(each, upper, 8))
                    .collect();
                assert_eq!(subject.run([lower, upper]), expected, "{predicate:?} {lower} {upper} {stride}");
            }
        }
    }
    assert_eq!(counting(PLAIN, Ne, 3, Guard::UnlessProven).run([253, 3]), [253, 0]);
}

#[test]
fn a_loop_has_no_guard_where_its_first_trip_is_known() {
    let branches =
        |code: &str, guard| counting(code, IntPredicate::Slt, 1, guard).text().matches("br i1").count();
    let tested = |compare: &str| {
        format!(
            "%c = icmp {compare} \n br i1 %c, label %end, label %site \n site: \n br label %end \n end: \n ret void"
        )
    };
    assert_eq!(branches(PLAIN, Guard::UnlessProven), 2);
    assert_eq!(branches(PLAIN, Guard::None), 1);
    assert_eq!(branches(&tested("sle i8 %y, %x"), Guard::UnlessProven), 2);
    assert_eq!(branches(&tested("ule i8 %y, %x"), Guard::UnlessProven), 3);
}
