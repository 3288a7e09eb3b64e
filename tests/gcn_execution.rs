//! Kernels run on the GCN simulator, for both generations, and give what the host computes.

mod support;

use std::fmt::Write;
use std::process::Command;

use support::{XLLC, llvm, run, scratch};
use xllc_runner::{Argument, Launch};

/// One full wave and one partial one.
const THREADS: u32 = 100;
const SI: [&str; 2] = ["amdgcn-mesa-mesa3d", "tahiti"];
const GFX9: [&str; 2] = ["amdgcn-amd-amdhsa", "gfx900"];

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb).rotate_left(29)
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }
}

/// A kernel in which each thread has `i64 %a` and `%b`, its `i32 %id`, and the uniform `i32 %seed`, which is 7.
/// `body` ends by storing an `i64` to `%result`.
fn kernel(body: &str, rest: &str) -> String {
    format!(
        r#"declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %seed) "amdgpu-flat-work-group-size"="1,128" {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %result = getelementptr [2 x i64], ptr addrspace(1) %data, i32 %id
  %second = getelementptr i64, ptr addrspace(1) %result, i32 1
  %a = load i64, ptr addrspace(1) %result
  %b = load i64, ptr addrspace(1) %second
{body}
}}
{rest}"#
    )
}

/// Operands of all magnitudes.
fn operands() -> Vec<[u64; 2]> {
    let mut random = Random(1);
    (0..THREADS).map(|_| [(); 2].map(|()| random.next() >> (random.below(3) * random.below(32)))).collect()
}

fn execute(name: &str, ir: &str, [triple, cpu]: [&str; 2], flags: &[&str]) -> Vec<u64> {
    let folder = scratch(&format!("gcn-{name}-{cpu}"));
    let [source, output, object, linked] = ["k.ll", "k.out", "k.o", "k.so"].map(|file| folder.join(file));
    std::fs::write(&source, ir).unwrap();
    let target = [format!("-mtriple={triple}"), format!("-mcpu={cpu}")];
    run(Command::new(XLLC)
        .args(&target)
        .arg("-verify-machineinstrs")
        .args(flags)
        .arg(&source)
        .arg("-o")
        .arg(&output));
    let mut code = &output;
    if !flags.contains(&"-filetype=obj") {
        run(llvm("llvm-mc")
            .args([&format!("-triple={triple}"), &target[1], "-filetype=obj", "-o"])
            .args([&object, code]));
        code = &object;
    }
    if triple.ends_with("hsa") {
        run(llvm("ld.lld").args(["-shared", "-o"]).args([&linked, code]));
        code = &linked;
    }
    let bytes = operands().as_flattened().iter().flat_map(|each| each.to_le_bytes()).collect();
    let arguments =
        vec![Argument::Buffer { bytes, out: None }, Argument::Value { bytes: vec![7, 0, 0, 0], align: 4 }];
    let mut launch = Launch {
        kernel: "k".to_owned(),
        grid: [1; 3],
        block: [THREADS, 1, 1],
        shared: 0,
        limit: 5_000_000,
        arguments,
    };
    xllc_runner::simulate(&std::fs::read(code).unwrap(), &mut launch)
        .unwrap_or_else(|error| panic!("{name} {cpu} {flags:?}: {error}"));
    let Argument::Buffer { bytes, .. } = &launch.arguments[0] else { unreachable!() };
    bytes.chunks(16).map(|pair| u64::from_le_bytes(pair[..8].try_into().unwrap())).collect()
}

fn check_on(name: &str, ir: &str, runs: &[([&str; 2], &[&str])], host: impl Fn(u32, u64, u64) -> u64) {
    let expected: Vec<u64> = (0..).zip(operands()).map(|(id, [a, b])| host(id, a, b)).collect();
    for (target, flags) in runs {
        assert_eq!(execute(name, ir, *target, flags), expected, "{name} {target:?} {flags:?}");
    }
}

/// `body` computes `i64 %r`.
fn check(name: &str, body: &str, rest: &str, host: impl Fn(u32, u64, u64) -> u64) {
    let ir = kernel(&format!("{body}\n  store i64 %r, ptr addrspace(1) %result\n  ret void"), rest);
    let runs: [([&str; 2], &[&str]); 4] =
        [(SI, &[]), (GFX9, &["-filetype=obj"]), (SI, &["-O0", "-filetype=obj"]), (GFX9, &["-O0"])];
    check_on(name, &ir, &runs, host);
}

#[test]
fn division_is_exact_at_every_width() {
    for bits in [8, 16, 24, 32, 64] {
        let body = format!(
            "%odd = or i64 %b, 3
            %d = xor i64 %odd, 2
            %pair = insertelement <2 x i64> poison, i64 %a, i32 0
            %both = insertelement <2 x i64> %pair, i64 %d, i32 1
            %small = {narrow} <2 x i64> %both to <2 x i{bits}>
            %n = extractelement <2 x i{bits}> %small, i32 0
            %m = extractelement <2 x i{bits}> %small, i32 1
            %q = udiv i{bits} %n, %m
            %u = urem i{bits} %n, %m
            %s = sdiv i{bits} %n, %m
            %t = srem i{bits} %n, %m
            %e = xor i{bits} %q, %t
            %f = sub i{bits} %u, %s
            %g = mul i{bits} %f, 5
            %h = add i{bits} %e, %g
            %r = {widen} i{bits} %h to i64",
            narrow = if bits == 64 { "bitcast" } else { "trunc" },
            widen = if bits == 64 { "bitcast" } else { "zext" },
        );
        let (unsigned, signed) =
            (|x: u64| x << (64 - bits) >> (64 - bits), |x: u64| (x << (64 - bits)) as i64 >> (64 - bits));
        check(&format!("division{bits}"), &body, "", |_, a, b| {
            let d = (b | 3) ^ 2;
            let mixed =
                (unsigned(a) % unsigned(d)).wrapping_sub((signed(a) / signed(d)) as u64).wrapping_mul(5);
            unsigned(((unsigned(a) / unsigned(d)) ^ (signed(a) % signed(d)) as u64).wrapping_add(mixed))
        });
    }
}

#[test]
fn quotients_and_roots_are_correctly_rounded() {
    let body = "%p = and i64 %a, u0x7fefffffffffffff
        %q0 = and i64 %b, u0x7fefffffffffffff
        %q = or i64 %q0, 1
        %x = bitcast i64 %p to double
        %y = bitcast i64 %q to double
        %z = fdiv double %x, %y
        %w = call double @llvm.sqrt.f64(double %z)
        %r = bitcast double %w to i64";
    let double = |bits: u64| f64::from_bits(bits & 0x7fef_ffff_ffff_ffff);
    check("doubles", body, "declare double @llvm.sqrt.f64(double)", |_, a, b| {
        (double(a) / double(b | 1)).sqrt().to_bits()
    });
    let body = "%a1 = trunc i64 %a to i32
        %b1 = trunc i64 %b to i32
        %p = and i32 %a1, u0x7f7fffff
        %q0 = and i32 %b1, u0x7f7fffff
        %q = or i32 %q0, 1
        %x = bitcast i32 %p to float
        %y = bitcast i32 %q to float
        %z = fdiv float %x, %y
        %w = call float @llvm.sqrt.f32(float %z)
        %v = bitcast float %w to i32
        %r = zext i32 %v to i64";
    let single = |bits: u64| f32::from_bits(bits as u32 & 0x7f7f_ffff);
    check("singles", body, "declare float @llvm.sqrt.f32(float)", |_, a, b| {
        (single(a) / single(b | 1)).sqrt().to_bits().into()
    });
}

#[test]
fn threads_meet_in_lds() {
    let body = "%mine = getelementptr i64, ptr addrspace(3) @tile, i32 %id
        store i64 %a, ptr addrspace(3) %mine
        fence syncscope(\"workgroup\") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope(\"workgroup\") acquire
        %mirror = sub i32 99, %id
        %theirs = getelementptr i64, ptr addrspace(3) @tile, i32 %mirror
        %r = load i64, ptr addrspace(3) %theirs";
    let all = operands();
    let rest =
        "@tile = internal addrspace(3) global [100 x i64] poison\ndeclare void @llvm.amdgcn.s.barrier()";
    check("lds", body, rest, |id, _, _| all[99 - id as usize][0]);
}

#[test]
fn private_arrays_keep_their_values_in_registers_and_in_scratch() {
    for bytes in [16usize, 8192] {
        let body = format!(
            "%array = alloca [{bytes} x i8], align 8, addrspace(5)
            %last = getelementptr inbounds i8, ptr addrspace(5) %array, i32 {start}
            store i64 %a, ptr addrspace(5) %last
            %lane = and i32 %id, 7
            %byte = getelementptr inbounds i8, ptr addrspace(5) %last, i32 %lane
            %odd = icmp ugt i32 %id, 30
            br i1 %odd, label %write, label %read
          write:
            store i8 90, ptr addrspace(5) %byte
            br label %read
          read:
            %r = load i64, ptr addrspace(5) %last",
            start = bytes - 8
        );
        check(&format!("private{bytes}"), &body, "", |id, a, _| {
            if id > 30 { a & !(255 << (8 * (id % 8))) | 90 << (8 * (id % 8)) } else { a }
        });
    }
}

#[test]
fn vectors_take_uniform_and_divergent_indices() {
    let body = "%one = insertelement <12 x i64> poison, i64 %a, i32 0
        %all = shufflevector <12 x i64> %one, <12 x i64> poison, <12 x i32> zeroinitializer
        %mine = urem i32 %id, 12
        %first = insertelement <12 x i64> %all, i64 %b, i32 %seed
        %both = insertelement <12 x i64> %first, i64 5, i32 %mine
        %next = add i32 %seed, 1
        %x = extractelement <12 x i64> %both, i32 %seed
        %y = extractelement <12 x i64> %both, i32 %next
        %z = extractelement <12 x i64> %first, i32 %mine
        %sum = add i64 %x, %y
        %r = xor i64 %sum, %z";
    check("indexed", body, "", |id, a, b| match id % 12 {
        7 => a.wrapping_add(5) ^ b,
        8 => b.wrapping_add(5) ^ a,
        _ => b.wrapping_add(a) ^ a,
    });
}

#[test]
fn lanes_call_different_functions() {
    let body = "%low = trunc i64 %a to i1
        %callee = select i1 %low, ptr @add, ptr @twice
        %r = call i64 %callee(i64 %a, i64 %b)";
    let rest = "define internal i64 @add(i64 %x, i64 %y) noinline {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %wide = zext i32 %id to i64
        %s = add i64 %x, %wide
        %t = add i64 %s, %y
        ret i64 %t
      }
      define internal i64 @twice(i64 %x, i64 %y) noinline {
        %s = call i64 @add(i64 %x, i64 %x)
        %t = xor i64 %s, %y
        ret i64 %t
      }";
    let ir = kernel(&format!("{body}\n  store i64 %r, ptr addrspace(1) %result\n  ret void"), rest);
    let add = |id: u32, x: u64, y: u64| x.wrapping_add(y).wrapping_add(id.into());
    let runs: [([&str; 2], &[&str]); 3] = [(SI, &[]), (SI, &["-O0", "-filetype=obj"]), (GFX9, &[])];
    check_on("indirect", &ir, &runs, |id, a, b| if a & 1 == 1 { add(id, a, b) } else { add(id, a, a) ^ b });
}

#[test]
fn recursion_and_dynamic_allocas_use_the_stack() {
    let body = "%depth = and i32 %id, 7
        %r = call i64 @down(i32 %depth, i64 %a)
        store i64 %r, ptr addrspace(1) %result
        ret void";
    let rest = "define internal i64 @down(i32 %n, i64 %x) {
      entry:
        %count = add i32 %n, 1
        %cells = alloca i64, i32 %count, align 8, addrspace(5)
        %cell = getelementptr i64, ptr addrspace(5) %cells, i32 %n
        store volatile i64 %x, ptr addrspace(5) %cell
        %done = icmp eq i32 %n, 0
        br i1 %done, label %bottom, label %deeper
      bottom:
        ret i64 1
      deeper:
        %m = sub i32 %n, 1
        %y = lshr i64 %x, 3
        %below = call i64 @down(i32 %m, i64 %y)
        %kept = load volatile i64, ptr addrspace(5) %cell
        %sum = add i64 %below, %kept
        ret i64 %sum
      }";
    let host = |id: u32, a: u64, _| (0..id % 8).fold(1u64, |sum, level| sum.wrapping_add(a >> (3 * level)));
    check_on("recursion", &kernel(body, rest), &[(SI, &[]), (SI, &["-O0"])], host);
}

/// So many masks and values live through so many blocks that the allocator parks them.
#[test]
fn lanes_return_through_hundreds_of_nested_branches() {
    const DEPTH: u64 = 400;
    let mut body = "br label %top\ntop:\n%again = phi i1 [true, %entry], [false, %out0]\n".to_owned();
    body += "%v0 = phi i64 [%a, %entry], [%w0, %out0]\n%limit = urem i64 %b, 499\nbr label %in0\n";
    for (level, next) in (0..DEPTH).zip(1..) {
        writeln!(body, "in{level}:\n%v{next} = add i64 %v{level}, {level}").unwrap();
        writeln!(body, "%c{level} = icmp ugt i64 %limit, {level}").unwrap();
        writeln!(body, "br i1 %c{level}, label %in{next}, label %out{level}").unwrap();
    }
    writeln!(body, "in{DEPTH}:\nbr label %out{DEPTH}\nout{DEPTH}:\n%w{DEPTH} = add i64 %b, 1").unwrap();
    for (level, next) in (0..DEPTH).map(|level| (level, level + 1)).rev() {
        writeln!(body, "br label %out{level}\nout{level}:").unwrap();
        writeln!(body, "%p{level} = phi i64 [%w{next}, %out{next}], [0, %in{level}]").unwrap();
        writeln!(body, "%w{level} = xor i64 %p{level}, %v{next}").unwrap();
    }
    body += "br i1 %again, label %top, label %end\nend:\n%r = add i64 %w0, 0";
    let once = |mut value: u64, b: u64| {
        let innermost = if b % 499 >= DEPTH { b.wrapping_add(1) } else { 0 };
        (0..DEPTH.min(b % 499 + 1)).fold(innermost, |result, level| {
            value = value.wrapping_add(level);
            result ^ value
        })
    };
    check("parked", &body, "", |_, a, b| once(once(a, b), b));
}

#[test]
fn a_branch_crosses_more_than_128_kib() {
    const STEPS: u32 = 9000;
    let mut body =
        "%x = trunc i64 %a to i32\n%some = icmp ult i32 %id, 9\nbr i1 %some, label %far, label %end
        far:\n%v0 = phi i32 [%x, %entry], [%last, %far]\n%trip = phi i32 [0, %entry], [%next, %far]\n"
            .to_owned();
    for step in 0..STEPS {
        writeln!(
            body,
            "%w{step} = add i32 %v{step}, {}\n%v{} = xor i32 %w{step}, 99999",
            1000 + step,
            step + 1
        )
        .unwrap();
    }
    write!(
        body,
        "%last = add i32 %v{STEPS}, 1\n%next = add i32 %trip, 4\n%again = icmp ult i32 %next, %seed
        br i1 %again, label %far, label %end
        end:\n%z = phi i32 [%x, %entry], [%last, %far]\n%r = zext i32 %z to i64
        store i64 %r, ptr addrspace(1) %result\nret void"
    )
    .unwrap();
    let trip = |x: u32| (0..STEPS).fold(x, |x, step| x.wrapping_add(1000 + step) ^ 99999).wrapping_add(1);
    let runs: [([&str; 2], &[&str]); 2] = [(SI, &[]), (GFX9, &["-filetype=obj"])];
    check_on("far", &kernel(&body, ""), &runs, |id, a, _| {
        if id < 9 { trip(trip(a as u32)) } else { a as u32 }.into()
    });
}

/// What a block's branch looks at.
#[derive(Clone, Copy)]
enum Test {
    Lane,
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

fn interpret(graph: &[Node], a: u64) -> u64 {
    let (mut x, mut u, mut flag, mut fuel, mut at) = (a as u32, 7u32, false, 24, 0);
    while let Some(node) = graph.get(at) {
        let old_flag = flag;
        u = u.wrapping_mul(5).wrapping_add(node.salt);
        x = (x ^ u).wrapping_mul(77).wrapping_add(flag.into());
        flag = if node.salt & 1 == 0 { u & 16 == 0 } else { flag ^ (x & 64 == 0) };
        fuel -= 1;
        let choice = match node.test {
            Test::Lane => x >> 9 & 1,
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
        for (name, ty, first) in
            [("x", "i32", "%start"), ("u", "i32", "%seed"), ("flag", "i1", "false"), ("fuel", "i32", "24")]
        {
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
