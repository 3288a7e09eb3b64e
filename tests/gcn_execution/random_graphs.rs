//! Seeded random graphs, against an interpreter.

use std::fmt::Write;
use std::process::Command;

use crate::support::{llvm, run, scratch};
use crate::{GFX9, Random, SI, check_on, kernel};

/// What a block's branch looks at.
#[derive(Clone, Copy)]
enum Test {
    Lane,
    /// Taken by one lane in 64.
    Rare,
    Uniform,
    Flag,
    Switch,
}

/// It mixes a state of a divergent word, a uniform word and a flag. Then it goes on to the next block, or, while
/// fuel is left, to any other. The block after the last is the exit.
struct Node {
    salt: u32,
    test: Test,
    targets: [usize; 2],
    returns: bool,
}

fn random_graph(random: &mut Random) -> Vec<Node> {
    let count = 3 + random.below(10);
    let (uniform_share, backward_share) = (random.below(5), random.below(4));
    let node = |index: usize| {
        let mut target = || {
            if random.below(6) < backward_share {
                random.below(index + 1)
            } else {
                index + 1 + random.below(count - index)
            }
        };
        let targets = [target(), target()];
        let test = if random.below(5) < uniform_share {
            Test::Uniform
        } else {
            [Test::Lane, Test::Lane, Test::Flag, Test::Switch][random.below(4)]
        };
        Node { salt: random.next() as u32 >> 8, test, targets, returns: random.below(8) == 0 }
    };
    (0..count).map(node).collect()
}

/// Long enough to be cut into pieces: most nodes leave for one of the last two, and a few skip a node or loop.
fn random_chain(random: &mut Random) -> Vec<Node> {
    let count = 50 + random.below(40);
    let node = |index: usize| {
        let target = match random.below(16) {
            0 => (index + 2).min(count),
            1 => index.saturating_sub(random.below(2)),
            _ => (count - random.below(2)).max(index + 1),
        };
        let test = if random.below(8) == 0 { Test::Uniform } else { Test::Rare };
        let target = if matches!(test, Test::Uniform) { (index + 2).min(count) } else { target };
        Node {
            salt: random.next() as u32 >> 8,
            test,
            targets: [target; 2],
            returns: matches!(test, Test::Rare) && random.below(8) == 0,
        }
    };
    (0..count).map(node).collect()
}

fn fuel(graph: &[Node]) -> i32 {
    24.max(2 * graph.len() as i32)
}

fn interpret(graph: &[Node], a: u64) -> u64 {
    let (mut x, mut u, mut flag, mut fuel, mut at) = (a as u32, 7u32, false, fuel(graph), 0);
    while let Some(node) = graph.get(at) {
        let old_flag = flag;
        u = u.wrapping_mul(5).wrapping_add(node.salt);
        x = (x ^ u).wrapping_mul(77).wrapping_add(flag.into());
        flag = if node.salt & 1 == 0 { u & 16 == 0 } else { flag ^ (x & 64 == 0) };
        fuel -= 1;
        let choice = match node.test {
            Test::Lane => x >> 9 & 1,
            Test::Rare => (x >> 9 & 63 == 0).into(),
            Test::Uniform => u >> 9 & 1,
            Test::Flag => old_flag.into(),
            Test::Switch => x >> 9 & 3,
        };
        match if fuel > 0 { choice } else { 0 } {
            1 if node.returns => return x.into(),
            taken @ (1 | 2) => at = node.targets[taken as usize - 1],
            _ => at += 1,
        }
    }
    u64::from(x ^ u32::from(flag)) | u64::from(u) << 32
}

fn write_graph(graph: &[Node]) -> String {
    let mut sources = vec![Vec::new(); graph.len() + 1];
    for (at, node) in graph.iter().enumerate() {
        let others =
            &node.targets[node.returns.into()..if matches!(node.test, Test::Switch) { 2 } else { 1 }];
        others.iter().chain([&(at + 1)]).for_each(|&target| sources[target].push(at));
    }
    let mut text = "%start = trunc i64 %a to i32\nbr label %b0\n".to_owned();
    for (at, sources) in sources.iter().enumerate() {
        writeln!(text, "b{at}:").unwrap();
        for (name, ty, first) in [
            ("x", "i32", "%start"),
            ("u", "i32", "%seed"),
            ("flag", "i1", "false"),
            ("fuel", "i32", &fuel(graph).to_string()),
        ] {
            let arms = sources.iter().map(|from| format!("[%{name}.out{from}, %b{from}]"));
            let arms: Vec<String> = arms.chain((at == 0).then(|| format!("[{first}, %entry]"))).collect();
            writeln!(text, "%{name}{at} = phi {ty} {}", arms.join(", ")).unwrap();
        }
        let Some(node) = graph.get(at) else { break };
        let taken = if node.returns { "%return#".to_owned() } else { format!("%b{}", node.targets[0]) };
        let mut block = format!(
            "%m# = mul i32 %u#, 5\n%u.out# = add i32 %m#, {}\n%n# = xor i32 %x#, %u.out#\n%o# = mul i32 %n#, 77
            %p# = zext i1 %flag# to i32\n%x.out# = add i32 %o#, %p#\n%fuel.out# = sub i32 %fuel#, 1
            %alive# = icmp sgt i32 %fuel.out#, 0\n",
            node.salt
        );
        block += match node.salt & 1 {
            0 => "%q# = and i32 %u.out#, 16\n%flag.out# = icmp eq i32 %q#, 0\n",
            _ => "%q# = and i32 %x.out#, 64\n%s# = icmp eq i32 %q#, 0\n%flag.out# = xor i1 %flag#, %s#\n",
        };
        block += match node.test {
            Test::Lane => "%t# = lshr i32 %x.out#, 9\n%c# = trunc i32 %t# to i1\n",
            Test::Rare => "%t# = and i32 %x.out#, 32256\n%c# = icmp eq i32 %t#, 0\n",
            Test::Uniform => "%t# = lshr i32 %u.out#, 9\n%c# = trunc i32 %t# to i1\n",
            Test::Flag => "%c# = or i1 %flag#, false\n",
            Test::Switch => "%t# = lshr i32 %x.out#, 9\n%c# = and i32 %t#, 3\n",
        };
        block += &match node.test {
            Test::Switch => format!(
                "%go# = select i1 %alive#, i32 %c#, i32 0\nswitch i32 %go#, label %b{} [i32 1, label {taken} i32 2, label %b{}]\n",
                at + 1,
                node.targets[1]
            ),
            _ => format!("%go# = and i1 %alive#, %c#\nbr i1 %go#, label {taken}, label %b{}\n", at + 1),
        };
        if node.returns {
            block += "return#:\n%early# = zext i32 %x.out# to i64\nstore i64 %early#, ptr addrspace(1) %result\nret void\n";
        }
        text += &block.replace('#', &at.to_string());
    }
    let end = "%bit = zext i1 %flag# to i32\n%low = xor i32 %x#, %bit\nstore i32 %low, ptr addrspace(1) %result
        %high = getelementptr i32, ptr addrspace(1) %result, i32 1\nstore i32 %u#, ptr addrspace(1) %high\nret void";
    text + &end.replace('#', &graph.len().to_string())
}

#[test]
fn random_control_flow_gives_each_lane_its_own_result() {
    let runs: [([&str; 2], &[&str]); 3] = [
        (SI, &["-filetype=obj"]),
        (SI, &["-filetype=obj", "-O0"]),
        (SI, &["-filetype=obj", "-register-limit=12"]),
    ];
    for seed in 0..150 {
        let graph = random_graph(&mut Random(seed));
        let on_gfx9: [([&str; 2], &[&str]); 1] = [(GFX9, &["-filetype=obj"])];
        let runs = if seed % 5 == 0 { &on_gfx9[..] } else { &runs[..] };
        check_on(&format!("flow{seed}"), &kernel(&write_graph(&graph), ""), runs, |_, a, _| {
            interpret(&graph, a)
        });
    }
}

#[test]
fn lanes_leave_a_long_chain_at_their_own_exits() {
    let runs: [([&str; 2], &[&str]); 2] = [(GFX9, &["-filetype=obj"]), (SI, &["-filetype=obj", "-O0"])];
    for seed in 0..30 {
        let graph = random_chain(&mut Random(seed));
        check_on(&format!("chain{seed}"), &kernel(&write_graph(&graph), ""), &runs, |_, a, _| {
            interpret(&graph, a)
        });
    }
}

#[test]
fn a_chain_of_exits_needs_no_more_masks_for_being_longer() {
    let node = |_| Node { salt: 1, test: Test::Rare, targets: [600; 2], returns: false };
    let source = kernel(&write_graph(&(0..600).map(node).collect::<Vec<_>>()), "");
    let output =
        xllc::compile(source.as_bytes(), &xllc::Options::new().triple(GFX9[0]).cpu(GFX9[1])).unwrap();
    let kernel = &output.kernels()[0];
    assert_eq!(kernel.stack_bytes(), Some(0));
    assert!(!String::from_utf8_lossy(output.bytes()).contains("v_writelane"), "{kernel:?}");
}

#[test]
fn structurizing_without_a_target_keeps_random_control_flow_valid_and_right() {
    for seed in 1000..1020 {
        let (graph, folder) = (random_graph(&mut Random(seed)), scratch(&format!("gcn-structurize{seed}")));
        let [before, after] = ["before.ll", "after.ll"].map(|file| folder.join(file));
        std::fs::write(&before, kernel(&write_graph(&graph), "")).unwrap();
        run(Command::new(env!("CARGO_BIN_EXE_xllc-opt"))
            .args(["-passes=structurizecfg", "-S", "-o"])
            .args([&after, &before]));
        run(llvm("llvm-as").args(["-o", "/dev/null"]).arg(&after));
        let ir = std::fs::read_to_string(&after).unwrap();
        check_on(&format!("structured{seed}"), &ir, &[(SI, &["-filetype=obj"])], |_, a, _| {
            interpret(&graph, a)
        });
    }
}
