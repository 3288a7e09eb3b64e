//! Atomics, flat pointers, and what a module tells or asks of its runtime.

use crate::{CDNA, GFX9, RDNA3, RDNA4, SI, check, check_for, check_on, kernel};

const FLAT_RUNS: [([&str; 2], &[&str]); 4] = [
    (GFX9, &["-filetype=obj"]),
    (GFX9, &["-O0"]),
    (CDNA, &["-filetype=shared"]),
    (RDNA4, &["-filetype=shared"]),
];

fn check_flat(name: &str, body: &str, rest: &str, host: impl Fn(u32, u64, u64) -> u64) {
    let ir = kernel(&format!("{body}\n  store i64 %r, ptr addrspace(1) %result\n  ret void"), rest);
    check_on(name, &ir, &FLAT_RUNS, host);
}

#[test]
fn atomics_work_wherever_a_flat_pointer_leads() {
    let body = "%cell = alloca i64, addrspace(5)
        store i64 %a, ptr addrspace(5) %cell
        %own = addrspacecast ptr addrspace(5) %cell to ptr
        %far = addrspacecast ptr addrspace(1) %result to ptr
        %odd = trunc i32 %id to i1
        %place = select i1 %odd, ptr %own, ptr %far
        %r = call i64 @update(ptr %place, i64 %b)";
    let rest = "define i64 @update(ptr %place, i64 %b) noinline {
        %first = atomicrmw sub ptr %place, i64 %b monotonic
        %second = atomicrmw xor ptr %place, i8 85 monotonic
        %third = atomicrmw umax ptr %place, i64 4096 seq_cst
        %last = load i64, ptr %place
        %pair = cmpxchg ptr %place, i64 %last, i64 0 monotonic monotonic
        %swapped = extractvalue { i64, i1 } %pair, 1
        %sum = add i64 %first, %last
        %r = select i1 %swapped, i64 %sum, i64 0
        ret i64 %r
    }";
    check_flat("flat-atomics", body, rest, |_, a, b| a.wrapping_add((a.wrapping_sub(b) ^ 85).max(4096)));
}

#[test]
fn a_flat_address_may_pass_outside_its_memory() {
    let body = "%own = getelementptr i64, ptr addrspace(3) @row, i32 %id
        store i64 %a, ptr addrspace(3) %own
        %back = sub i32 %id, 100
        %r = call i64 @read(ptr addrspacecast (ptr addrspace(3) @row to ptr), i32 %back)";
    let rest = "@row = addrspace(3) global [128 x i64] poison
    define i64 @read(ptr %row, i32 %back) noinline {
        %outside = getelementptr i64, ptr %row, i32 %back
        %inside = getelementptr i64, ptr %outside, i32 100
        %r = load i64, ptr %inside
        ret i64 %r
    }";
    check_flat("apertures", body, rest, |_, a, _| a);
}

#[test]
fn a_stack_object_may_be_flat() {
    let body = "%pair = alloca [2 x i64]
        store volatile i64 %a, ptr %pair
        %upper = getelementptr i64, ptr %pair, i32 1
        store volatile i64 %b, ptr %upper
        %index = and i32 %id, 1
        %chosen = getelementptr i64, ptr %pair, i32 %index
        %r = load volatile i64, ptr %chosen";
    check_flat("flat-alloca", body, "", |id, a, b| [a, b][id as usize % 2]);
}

#[test]
fn null_pointers_in_initialisers_are_those_of_the_code() {
    let body = "%local = load i32, ptr addrspace(1) @nulls
        %private = load i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @nulls, i32 4)
        %flat = load i64, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @nulls, i32 8)
        %both = and i32 %local, %private
        %wide = zext i32 %both to i64
        %r = sub i64 %wide, %flat";
    let rest = "@nulls = addrspace(1) global { ptr addrspace(3), ptr addrspace(5), ptr } {
        ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)),
        ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5)),
        ptr addrspacecast (ptr addrspace(3) inttoptr (i32 -1 to ptr addrspace(3)) to ptr) }";
    check_flat("nulls", body, rest, |_, _, _| 0xffff_ffff);
}

#[test]
fn variables_follow_the_lds_that_is_laid_out_already() {
    let body = "%fixed = ptrtoint ptr addrspace(3) @fixed to i64
        %free = ptrtoint ptr addrspace(3) @free to i64
        %high = shl i64 %fixed, 32
        %r = or i64 %high, %free";
    let rest = "@fixed = addrspace(3) global i64 poison, !absolute_symbol !{i32 24, i32 25}
        @free = addrspace(3) global i32 poison";
    check("absolute-lds", body, rest, |_, _, _| 24 << 32 | 32);
}

/// The kernel that the runtime would launch is renamed to the one that the test does.
#[test]
fn constructors_run_in_order_of_priority_and_destructors_backward() {
    for (list, stem, [early, late]) in [("ctors", "init", [5, 65535]), ("dtors", "fini", [65535, 5])] {
        let ir = format!(
            "@state = addrspace(1) global i32 0
            @llvm.global_{list} = appending addrspace(1) global [2 x {{ i32, ptr, ptr }}] [
              {{ i32, ptr, ptr }} {{ i32 {late}, ptr @second, ptr null }},
              {{ i32, ptr, ptr }} {{ i32 {early}, ptr @first, ptr null }}]
            define internal void @first() {{
              store i32 4242, ptr addrspace(1) @state
              ret void
            }}
            define internal void @second() {{
              %state = load i32, ptr addrspace(1) @state
              %address = inttoptr i32 %state to ptr addrspace(1)
              store i8 0, ptr addrspace(1) %address
              ret void
            }}"
        );
        // The wild store is the only thing that can be seen from outside.
        let error =
            crate::launch(stem, &ir, GFX9, &[], &format!("amdgcn.device.{stem}"), Vec::new()).unwrap_err();
        assert!(error.contains("at 0x1092"), "{error}");
    }
}

#[test]
fn printf_writes_its_number_and_its_arguments() {
    let body = r#"%own = getelementptr [8 x i32], ptr addrspace(1) @buffer, i32 %id
        %byte = trunc i64 %a to i8
        %status = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i8 %byte, ptr addrspace(4) @word, i64 %b)
        %words = load volatile <4 x i32>, ptr addrspace(1) %own, align 4
        %last = getelementptr i32, ptr addrspace(1) %own, i32 4
        %long = load volatile i64, ptr addrspace(1) %last, align 4
        %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %words)
        %all = add i32 %sum, %status
        %wide = zext i32 %all to i64
        %r = xor i64 %wide, %long"#;
    let rest = r#"@format = addrspace(4) constant [15 x i8] c"%hhd%% %s %lx\0A\00"
    @word = addrspace(4) constant [5 x i8] c"abcd\00"
    @buffer = addrspace(1) global [128 x [8 x i32]] zeroinitializer
    declare i32 @printf(ptr addrspace(4), ...)
    define ptr addrspace(1) @__printf_alloc(i32 %bytes) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %own = getelementptr [8 x i32], ptr addrspace(1) @buffer, i32 %id
        %room = sub i32 90, %id
        %fits = icmp sle i32 %bytes, %room
        %r = select i1 %fits, ptr addrspace(1) %own, ptr addrspace(1) null
        ret ptr addrspace(1) %r
    }"#;
    check_flat("printf", body, rest, |id, a, b| match id {
        ..=66 => u64::from((1 + u32::from_le_bytes(*b"abcd")).wrapping_add(a as i8 as u32)) ^ b,
        _ => u32::MAX.into(),
    });
}

#[test]
fn recursion_has_room_where_the_runtime_adds_no_stack() {
    let rest = r#"define i64 @sum(i64 %n) {
        %done = icmp eq i64 %n, 0
        br i1 %done, label %end, label %more
      more:
        %less = sub i64 %n, 1
        %rest = call i64 @sum(i64 %less)
        %all = add i64 %rest, %n
        ret i64 %all
      end:
        ret i64 0
    }
    !llvm.module.flags = !{!0}
    !0 = !{i32 1, !"amdhsa_code_object_version", i32 400}"#;
    let ir = kernel(
        "%n = and i64 %a, 15\n %r = call i64 @sum(i64 %n)\n store i64 %r, ptr addrspace(1) %result\n ret void",
        rest,
    );
    check_on("recursion", &ir, &[(GFX9, &[]), (SI, &[])], |_, a, _| (0..=a & 15).sum());
}

#[test]
fn atomics_on_floats() {
    let body = r#"store float 3.0, ptr addrspace(1) %result
        %own = uitofp i32 %id to float
        %first = atomicrmw fadd ptr addrspace(1) %result, float %own syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0
        %second_ = atomicrmw fmax ptr addrspace(1) %result, float 50.0 syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0
        store <2 x half> <half 1.0, half 2.0>, ptr addrspace(1) %second
        %before = atomicrmw fadd ptr addrspace(1) %second, <2 x half> <half 4.0, half 8.0> syncscope("agent") monotonic
        %after = load volatile <2 x half>, ptr addrspace(1) %second
        %both = fmul <2 x half> %before, %after
        %upper = extractelement <2 x half> %both, i32 1
        %scale = fpext half %upper to float
        %last = load volatile float, ptr addrspace(1) %result
        %product = fmul float %last, %scale
        %sum = fadd float %product, %first
        %r = fptoui float %sum to i64"#;
    check_for(&[GFX9, CDNA, RDNA3, RDNA4], "float-atomics", body, "!0 = !{}", |id, _, _| {
        u64::from((id + 3).max(50) * 20 + 3)
    });
}

#[test]
fn a_tail_call_leaves_its_caller_first() {
    let rest = "define i64 @count(i64 %left, i32 %odd, i64 %sum) noinline {
        %is_done = icmp eq i32 %odd, 0
        br i1 %is_done, label %done, label %more
    more:
        %twice = call i64 @double(i64 %sum)
        %total = add i64 %twice, %left
        br label %done
    done:
        %so_far = phi i64 [%total, %more], [%sum, %0]
        %r = musttail call i64 @last(i64 %left, i32 %odd, i64 %so_far)
        ret i64 %r
    }
    define i64 @double(i64 %x) noinline {
        %r = tail call i64 @last(i64 0, i32 0, i64 %x)
        ret i64 %r
    }
    define i64 @last(i64 %x, i32 %unused, i64 %y) noinline {
        %twice = shl i64 %y, 1
        %r = xor i64 %twice, %x
        ret i64 %r
    }";
    let body = "%odd = and i32 %id, 1\n%r = call i64 @count(i64 %a, i32 %odd, i64 %b)";
    check("tail-calls", body, rest, |id, a, b| {
        (if id % 2 == 1 { (b << 1).wrapping_add(a) } else { b }) << 1 ^ a
    });
}

#[test]
fn preloaded_arguments() {
    let ir = kernel(
        "%wide = zext i32 %seed to i64\n%r = add i64 %a, %wide\nstore i64 %r, ptr addrspace(1) %result\nret void",
        "",
    );
    let ir = ir.replace("addrspace(1) %data, i32 %seed", "addrspace(1) inreg %data, i32 inreg %seed");
    check_on("preloaded", &ir, &[(CDNA, &[]), (CDNA, &["-filetype=shared"]), (RDNA3, &[])], |_, a, _| {
        a.wrapping_add(7)
    });
}
