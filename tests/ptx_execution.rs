//! Compiles kernels to PTX in a few ways, has `ptxas` assemble them, and holds what the simulator computes against
//! the host. `ptxas` is named by the variable `PTXAS`, or is on the path.

#![cfg(feature = "nvptx")]

mod support;

use std::fmt::Write;
use std::process::Command;

use xllc::Options;
use xllc_runner::{Argument, Launch, simulate};

const THREADS: u32 = 64;

fn buffer(words: impl IntoIterator<Item = u32>) -> Argument {
    Argument::Buffer { bytes: words.into_iter().flat_map(u32::to_le_bytes).collect(), out: None }
}

fn value(bytes: &[u8], align: u64) -> Argument {
    Argument::Value { bytes: bytes.to_vec(), align }
}

/// Runs one block of `kernel`, and checks the words of its last argument.
#[track_caller]
fn check(name: &str, source: &str, kernel: &str, arguments: impl Fn() -> Vec<Argument>, expected: &[u32]) {
    let folder = support::scratch(&format!("ptx-{name}"));
    for (gpu, flag) in [("sm_80", "-O0"), ("sm_80", "-O2"), ("sm_100", "-nvptx-short-ptr")] {
        let options = Options::new().triple("nvptx64-nvidia-cuda").cpu(gpu).flags([flag]).unwrap();
        let code =
            xllc::compile(source.as_bytes(), &options).unwrap_or_else(|error| panic!("{error}")).into_bytes();
        std::fs::write(folder.join("k.ptx"), &code).unwrap();
        let ptxas = std::env::var_os("PTXAS").unwrap_or("ptxas".into());
        support::run(
            Command::new(ptxas).args(["-arch", gpu, "-c", "k.ptx", "-o", "k.o"]).current_dir(&folder),
        );
        let mut launch = Launch {
            kernel: kernel.into(),
            grid: [1; 3],
            block: [THREADS, 1, 1],
            shared: 4 * THREADS,
            limit: 10_000_000,
            arguments: arguments(),
        };
        simulate(&code, &mut launch).unwrap_or_else(|error| panic!("{error}, in {}", folder.display()));
        let Some(Argument::Buffer { bytes, .. }) = launch.arguments.last() else { panic!("no buffer") };
        let words: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        assert_eq!(words, expected, "with {flag}, in {}", folder.display());
    }
}

/// Each thread runs `body` on its number `%t`, and stores the `%r` that this leaves.
fn kernel(declarations: &str, parameters: &str, body: &str) -> String {
    format!(
        "{declarations}
        declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        define ptx_kernel void @k({parameters} ptr %out) {{
        entry:
          %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          {body}
          %out.t = getelementptr i32, ptr %out, i32 %t
          store i32 %r, ptr %out.t
          ret void
        }}"
    )
}

#[track_caller]
fn check_threads(name: &str, declarations: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let expected: Vec<u32> = (0..THREADS).map(expected).collect();
    check(name, &kernel(declarations, "", body), "k", || vec![buffer([0; THREADS as usize])], &expected);
}

#[test]
fn the_example_computes_saxpy() {
    let floats = |scale: f32| (0..THREADS).map(move |i| (scale * i as f32).to_bits());
    let arguments = || {
        vec![
            value(&50u32.to_le_bytes(), 4),
            value(&2.5f32.to_le_bytes(), 4),
            buffer(floats(2.0)),
            buffer(floats(1.0)),
        ]
    };
    let expected: Vec<u32> = floats(6.0).take(50).chain(floats(1.0).skip(50)).collect();
    check("saxpy", include_str!("../examples/saxpy-ptx.ll"), "saxpy", arguments, &expected);
}

#[test]
fn phis_that_swap_and_outlive_their_loop_keep_their_values() {
    let body = "br label %loop
        loop:
          %a = phi i32 [ 1, %entry ], [ %b, %loop ]
          %b = phi i32 [ 2, %entry ], [ %c, %loop ]
          %c = phi i32 [ %t, %entry ], [ %a, %loop ]
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %i, 1
          %again = icmp ult i32 %i, %t
          br i1 %again, label %loop, label %done
        done:
          %a8 = shl i32 %a, 8
          %b16 = shl i32 %b, 16
          %ab = or i32 %a8, %b16
          %r = or i32 %ab, %i";
    check_threads("phis", "", body, |t| [1, 2, t][t as usize % 3] << 8 | [2, t, 1][t as usize % 3] << 16 | t);
}

/// Each counter is read after the loops inside, when its next value has long been computed.
#[test]
fn counters_live_through_a_deep_nest_of_loops() {
    const DEPTH: u32 = 70;
    let mut body = "br label %head0\nhead0:\n%sum0 = add i32 %t, 1\n".to_owned();
    for (outer, level) in (0..DEPTH).zip(1..) {
        writeln!(body, "br label %head{level}\nhead{level}:").unwrap();
        writeln!(body, "%i{level} = phi i32 [0, %head{outer}], [%next{level}, %latch{level}]").unwrap();
        writeln!(body, "%sum{level} = phi i32 [%sum{outer}, %head{outer}], [%out{level}, %latch{level}]")
            .unwrap();
        writeln!(body, "%next{level} = add i32 %i{level}, 1").unwrap();
    }
    writeln!(body, "%out{} = xor i32 %sum{DEPTH}, 5\nbr label %latch{DEPTH}", DEPTH + 1).unwrap();
    for level in (1..=DEPTH).rev() {
        writeln!(body, "latch{level}:\n%tripled{level} = mul i32 %out{}, 3", level + 1).unwrap();
        writeln!(body, "%out{level} = add i32 %tripled{level}, %i{level}").unwrap();
        writeln!(
            body,
            "%own{level} = icmp eq i32 %t, {level}\n%trips{level} = select i1 %own{level}, i32 3, i32 1"
        )
        .unwrap();
        writeln!(body, "%again{level} = icmp ult i32 %next{level}, %trips{level}").unwrap();
        writeln!(body, "br i1 %again{level}, label %head{level}, label %latch{}", level - 1).unwrap();
    }
    fn nest(t: u32, level: u32, sum: u32) -> u32 {
        let trip = |sum: u32, i: u32| nest(t, level + 1, sum).wrapping_mul(3).wrapping_add(i);
        if level > DEPTH { sum ^ 5 } else { (0..if t == level { 3 } else { 1 }).fold(sum, trip) }
    }
    check_threads("nest", "", &(body + "latch0:\n%r = add i32 %out1, 0"), |t| nest(t, 1, t + 1));
}

#[test]
fn odd_values_cross_direct_indirect_and_recursive_calls() {
    let functions = "%odd = type <{ i8, i32, i1, i24 }>
        @table = internal constant [2 x ptr] [ptr @fibonacci, ptr @twice]
        define internal i32 @fibonacci(i32 %n) {
          %small = icmp ult i32 %n, 2
          br i1 %small, label %stop, label %go
        stop:
          ret i32 %n
        go:
          %n1 = sub i32 %n, 1
          %n2 = sub i32 %n, 2
          %a = call i32 @fibonacci(i32 %n1)
          %b = call i32 @fibonacci(i32 %n2)
          %sum = add i32 %a, %b
          ret i32 %sum
        }
        define internal i32 @twice(i32 %n) {
          %double = shl i32 %n, 1
          ret i32 %double
        }
        define %odd @bump(%odd %in, <3 x i1> %bits, i8 signext %step) {
          %word = extractvalue %odd %in, 1
          %wide = sext i8 %step to i32
          %sum = add i32 %word, %wide
          %bit = extractelement <3 x i1> %bits, i32 2
          %half = insertvalue %odd %in, i32 %sum, 1
          %whole = insertvalue %odd %half, i1 %bit, 2
          ret %odd %whole
        }";
    let body = "%parity = and i32 %t, 1
        %entry.t = getelementptr ptr, ptr @table, i32 %parity
        %callee = load ptr, ptr %entry.t
        %n = and i32 %t, 7
        %first = call i32 %callee(i32 %n)
        %in = insertvalue %odd <{ i8 1, i32 0, i1 0, i24 70000 }>, i32 %first, 1
        %low = trunc i32 %t to i3
        %bits = bitcast i3 %low to <3 x i1>
        %result = call %odd @bump(%odd %in, <3 x i1> %bits, i8 signext -3)
        %word = extractvalue %odd %result, 1
        %bit = extractvalue %odd %result, 2
        %last = extractvalue %odd %result, 3
        %wide = zext i24 %last to i32
        %more = select i1 %bit, i32 %wide, i32 0
        %r = add i32 %word, %more";
    check_threads("calls", functions, body, |t| {
        [0u32, 2, 1, 6, 3, 10, 8, 14][t as usize % 8].wrapping_sub(3).wrapping_add(70000 * (t >> 2 & 1))
    });
}

#[test]
fn further_arguments_are_read_in_order() {
    let functions = "declare void @llvm.va_start.p0(ptr)
        define i32 @total(i32 %first, ...) {
          %list = alloca ptr
          call void @llvm.va_start.p0(ptr %list)
          %a = va_arg ptr %list, i32
          %b = va_arg ptr %list, double
          %whole = fptosi double %b to i32
          %product = mul i32 %a, %whole
          %sum = add i32 %first, %product
          ret i32 %sum
        }";
    check_threads("varargs", functions, "%r = call i32 (i32, ...) @total(i32 5, i32 %t, double 7.5)", |t| {
        5 + 7 * t
    });
}

#[test]
fn a_parameter_by_value_is_each_threads_own() {
    let functions = "define i32 @spoil(ptr byval([2 x i32]) align 4 %copy, i32 %index) {
          %place = getelementptr i32, ptr %copy, i32 %index
          %old = load i32, ptr %place
          store i32 0, ptr %place
          ret i32 %old
        }";
    let body = "%index = and i32 %t, 1
        %place = getelementptr i32, ptr %pair, i32 %index
        %before = atomicrmw add ptr %place, i32 %t seq_cst
        %seen = call i32 @spoil(ptr byval([2 x i32]) align 4 %pair, i32 %index)
        %after = load i32, ptr %place
        %fixed.at = getelementptr i32, ptr %fixed, i32 %index
        %constant = load i32, ptr %fixed.at
        %wide = sext i24 %odd to i32
        %a = add i32 %seen, %after
        %b = add i32 %constant, %wide
        %r = add i32 %a, %b";
    let source = kernel(
        functions,
        "ptr byval([2 x i32]) align 4 %pair, ptr byval([2 x i32]) align 4 %fixed, i24 %odd,",
        body,
    );
    let arguments = || {
        vec![
            value(&[10, 0, 0, 0, 20, 0, 0, 0], 4),
            value(&[3, 0, 0, 0, 4, 0, 0, 0], 4),
            value(&[0xff, 0xff, 0xff, 0x12], 4),
            buffer([0; THREADS as usize]),
        ]
    };
    let expected: Vec<u32> =
        (0..THREADS).map(|t| 2 * ([10, 20][t as usize % 2] + t) + [3, 4][t as usize % 2] - 1).collect();
    check("by-value", &source, "k", arguments, &expected);
}

#[test]
fn threads_meet_in_dynamic_shared_memory() {
    let declarations = "@shared = external addrspace(3) global [0 x i32], align 4
        declare void @llvm.nvvm.barrier0()
        declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32)";
    let body = "%mine = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %t
        %square = mul i32 %t, %t
        store i32 %square, ptr %mine
        call void @llvm.nvvm.barrier0()
        %mirror = sub i32 63, %t
        %theirs = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %mirror
        %found = load i32, ptr %theirs
        %r = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %found, i32 1, i32 31)";
    check_threads("shared", declarations, body, |t| (63 - (t ^ 1)).pow(2));
}

#[test]
fn variables_that_name_each_other_form_a_ring() {
    let declarations = "@one.node = internal global { ptr, i32 } { ptr @other.node, i32 11 }
        @other.node = internal global { ptr, i32 } { ptr @one.node, i32 22 }";
    let body = "%next = load volatile ptr, ptr @one.node
        %back = load volatile ptr, ptr %next
        %is_odd = trunc i32 %t to i1
        %node = select i1 %is_odd, ptr %next, ptr %back
        %field = getelementptr i8, ptr %node, i64 8
        %r = load i32, ptr %field";
    check_threads("ring", declarations, body, |t| 11 + 11 * (t % 2));
}

#[test]
fn division_needs_no_library() {
    let body = "%wide = zext i32 %t to i128
        %divisor = add i128 %wide, 18446744073709551610
        %rest = urem i128 170141183460469231731687303715884105727, %divisor
        %low = trunc i128 %rest to i32
        %small = add i32 %t, 1
        %quotient = sdiv i32 %low, %small
        %remainder = srem i32 %low, %small
        %long = zext i32 %low to i64
        %by = zext i32 %small to i64
        %narrow = sdiv i64 %long, %by
        %word = trunc i64 %narrow to i32
        %both = xor i32 %quotient, %remainder
        %r = add i32 %both, %word";
    check_threads("division", "", body, |t| {
        let (low, small) = ((i128::MAX % (i128::from(t) + 18446744073709551610)) as i32, t as i32 + 1);
        (((low / small) ^ (low % small)) as u32).wrapping_add(low as u32 / small as u32)
    });
}

#[test]
fn a_tied_operand_leaves_its_source_alone() {
    let body = r#"%pair = call { i32, i32 } asm "add.u32 $0, $0, $3; mul.lo.u32 $1, $3, 3;", "=r,=r,0,r"(i32 %t, i32 %t)
        %a = extractvalue { i32, i32 } %pair, 0
        %b = extractvalue { i32, i32 } %pair, 1
        %sum = add i32 %a, %b
        %r = add i32 %sum, %t"#;
    check_threads("tied", "", body, |t| 6 * t);
}

/// Random loads and stores through two pointers that may be the same, which merging must not reorder.
#[test]
fn merged_accesses_keep_their_order() {
    let mut state = 0x2545_f491_4f6c_dd1du64;
    let mut random = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    for round in 0..12 {
        let (mut body, mut steps) = (String::new(), Vec::new());
        body += "%first = shl i32 %t, 3\n%p0 = getelementptr i32, ptr %memory, i32 %first
            %shift = and i32 %t, 4\n%p1 = getelementptr i32, ptr %p0, i32 %shift\n%v0 = add i32 %t, 0\n";
        for step in 0..40 {
            let (is_store, pointer, size) = (random(2) == 0, random(4) / 3, [4, 4, 1, 2][round % 4]);
            let offset = size * random(4);
            let (ty, align, next) = (format!("i{}", 8 * size), 1 << (offset | 16).trailing_zeros(), step + 1);
            writeln!(body, "%a{step} = getelementptr i8, ptr %p{pointer}, i64 {offset}").unwrap();
            let code = match (is_store, size) {
                (true, 4) => {
                    format!("store i32 %v{step}, ptr %a{step}, align {align}\n%x{step} = add i32 0, 1")
                }
                (true, _) => format!(
                    "%n{step} = trunc i32 %v{step} to {ty}\nstore {ty} %n{step}, ptr %a{step}, align {align}\n%x{step} = add i32 0, 1"
                ),
                (false, 4) => format!("%x{step} = load i32, ptr %a{step}, align {align}"),
                (false, _) => format!(
                    "%n{step} = load {ty}, ptr %a{step}, align {align}\n%x{step} = zext {ty} %n{step} to i32"
                ),
            };
            writeln!(body, "{code}\n%m{step} = mul i32 %v{step}, 31\n%v{next} = add i32 %m{step}, %x{step}")
                .unwrap();
            steps.push((is_store, pointer, offset, size));
        }
        let host = |t: u32| {
            let mut memory: Vec<u8> = (8 * t..8 * t + 8).flat_map(u32::to_le_bytes).collect();
            steps.iter().fold(t, |state, &(is_store, pointer, offset, size)| {
                let place = &mut memory[offset + pointer * 4 * (t as usize & 4)..][..size];
                if is_store {
                    place.copy_from_slice(&state.to_le_bytes()[..size]);
                }
                let read = place.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
                state.wrapping_mul(31).wrapping_add(if is_store { 1 } else { read })
            })
        };
        let source = kernel("", "ptr %memory,", &(body + "%r = add i32 %v40, 0"));
        let arguments = || vec![buffer(0..8 * THREADS), buffer([0; THREADS as usize])];
        check(
            &format!("merge-{round}"),
            &source,
            "k",
            arguments,
            &(0..THREADS).map(host).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn atomics_work_wherever_a_generic_pointer_leads() {
    let declarations = "@cells = addrspace(3) global [64 x i32] poison
        define i32 @update(ptr %place) noinline {
          %first = atomicrmw add ptr %place, i32 256 monotonic
          %second = atomicrmw or ptr %place, i8 128 seq_cst
          %pair = cmpxchg ptr %place, i32 385, i32 7 monotonic monotonic
          %r = load i32, ptr %place
          ret i32 %r
        }";
    let body = "%own = alloca i32
        %far = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @cells to ptr), i32 %t
        %odd = trunc i32 %t to i1
        %place = select i1 %odd, ptr %own, ptr %far
        store i32 %t, ptr %place
        %r = call i32 @update(ptr %place)";
    check_threads("generic-atomics", declarations, body, |t| if t == 1 { 7 } else { t + 384 });
}

#[test]
fn the_least_integers_wrap() {
    let body = "%word = shl i32 %t, 26
        %magnitude = call i32 @llvm.abs.i32(i32 %word, i1 false)
        %upper = lshr i32 %word, 16
        %half = trunc i32 %upper to i16
        %negated = sub i16 0, %half
        %wide = sext i16 %negated to i32
        %r = xor i32 %magnitude, %wide";
    check_threads("least", "", body, |t| {
        (((t << 26) as i32).wrapping_abs() ^ i32::from(((t << 10) as i16).wrapping_neg())) as u32
    });
}

#[test]
fn pairs_of_floats_are_computed_together() {
    let body = "%x = uitofp i32 %t to float
        %first = insertelement <4 x float> <float 0.0, float 2.0, float 3.0, float 4.0>, float %x, i32 0
        %all = insertelement <4 x float> %first, float %x, i32 3
        %square = fmul contract <4 x float> %all, %all
        %less = fsub contract <4 x float> %square, <float 1.0, float 2.0, float 3.0, float -4.0>
        %opposite = fneg <4 x float> %all
        %more = fsub <4 x float> %less, %opposite
        %sum = call float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %more)
        %r = fptoui float %sum to i32";
    check_threads("float-pairs", "", body, |t| 2 * (t * t + t) + 16);
}

#[test]
fn the_bytes_of_a_word_are_joined_again() {
    let body = "%word = mul i32 %t, 305419897
        %bytes = bitcast i32 %word to <4 x i8>
        %moved = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
        %r = bitcast <4 x i8> %moved to i32";
    check_threads("joined-bytes", "", body, |t| t.wrapping_mul(305419897).rotate_left(16));
}

/// As a large `wgmma` tile has. The text adds the last input to the first.
#[test]
fn inline_ptx_ties_any_number_of_operands() {
    let list = |item: &dyn Fn(u32) -> String| (0..300).map(item).collect::<Vec<_>>().join(",");
    let results = format!("{{{}}}", list(&|_| "i32".to_owned()));
    let body = format!(
        "%all = call {results} asm \"add.u32 $0, $0, $299;\", \"{},{}\"(i32 %t{})
        %r = extractvalue {results} %all, 0",
        list(&|_| "=r".to_owned()),
        list(&|index| index.to_string()),
        (1..300).map(|index| format!(", i32 {index}")).collect::<String>(),
    );
    check_threads("many-ties", "", &body, |t| t + 299);
}

#[test]
fn an_atomic_sum_keeps_denormals() {
    let body = "%cell = getelementptr i32, ptr %out, i32 %t
        store i32 5, ptr %cell
        %bits = mul i32 %t, 16777219
        %addend = bitcast i32 %bits to float
        %old = atomicrmw fadd ptr %cell, float %addend monotonic
        %r = load i32, ptr %cell";
    check_threads("tiny-addend", "", body, |t| (f32::from_bits(5) + f32::from_bits(t * 16777219)).to_bits());
    let tiny = body.replace("16777219", "3");
    check_threads("tiny-addends", "", &tiny, |t| 5 + 3 * t);
}
