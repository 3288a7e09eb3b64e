//! Arithmetic, memory and calls.

use crate::{GFX9, SI, check, check_on, kernel, operands};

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
fn a_negative_index_reaches_scratch_past_the_offset_field() {
    let body = "%array = alloca [8192 x i8], align 8, addrspace(5)
        %start = getelementptr i8, ptr addrspace(5) %array, i32 8
        store volatile i64 %a, ptr addrspace(5) %start
        %second_word = getelementptr i8, ptr addrspace(5) %array, i32 16
        store volatile i64 %b, ptr addrspace(5) %second_word
        %far = getelementptr i8, ptr addrspace(5) %array, i32 5000
        %odd = trunc i32 %id to i1
        %back = select i1 %odd, i32 -4992, i32 -4984
        %near = getelementptr i8, ptr addrspace(5) %far, i32 %back
        %r = load volatile i64, ptr addrspace(5) %near";
    check("negative-index", body, "", |id, a, b| if id % 2 == 1 { a } else { b });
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

#[test]
fn a_masked_shift_count_keeps_its_mask_when_it_is_known() {
    let body = "store i64 97, ptr addrspace(1) %second
        %known = load i64, ptr addrspace(1) %second
        %twice = shl i64 %known, 1
        %count = and i64 %twice, 63
        %r = lshr i64 %a, %count";
    check("shift-mask", body, "", |_, a, _| a >> 2);
}

#[test]
fn powers_are_those_of_the_c_library() {
    let specials = [0.0, -0.0, 1.0, -1.0, 0.5, -2.0, 3.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let special = |id: u32, _: u64| [specials[id as usize % 10], specials[id as usize / 10]];
    let ordinary =
        |id: u32, a: u64| [(a % 4000) as f32 / 64.0 - 8.0, (id as f32 - 50.0) / [1.0, 2.0][id as usize % 2]];
    for (name, pick) in [("special", &special as &dyn Fn(u32, u64) -> [f32; 2]), ("ordinary", &ordinary)] {
        let pairs = (0..).zip(operands()).flat_map(|(id, [a, _])| pick(id, a));
        let table: Vec<String> = pairs.map(|each| format!("i32 {}", each.to_bits())).collect();
        let body = "%at = getelementptr <2 x float>, ptr addrspace(1) @table, i32 %id
            %pair = load <2 x float>, ptr addrspace(1) %at, align 4
            %x = extractelement <2 x float> %pair, i32 0
            %y = extractelement <2 x float> %pair, i32 1
            %power = call float @llvm.pow.f32(float %x, float %y)
            %bits = bitcast float %power to i32
            %wide = zext i32 %bits to i64
            %is_nan = fcmp uno float %power, 0.0
            %r = select i1 %is_nan, i64 -1, i64 %wide";
        let rest = format!("@table = addrspace(1) constant [200 x i32] [{}]", table.join(", "));
        check(&format!("pow-{name}"), body, &rest, |id, a, _| {
            let [x, y] = pick(id, a).map(f64::from);
            Some(x.powf(y) as f32)
                .filter(|power| !power.is_nan())
                .map_or(u64::MAX, |power| power.to_bits().into())
        });
    }
}

/// 1.5 times 129 lies halfway between 193 and 194.
#[test]
fn a_tiny_addend_decides_how_a_bfloat_fma_rounds() {
    let body = "%odd = trunc i32 %id to i1
        %tiny = select i1 %odd, bfloat 0xR0100, bfloat 0xR8100
        %sum = call bfloat @llvm.fma.bf16(bfloat 0xR3FC0, bfloat 0xR4301, bfloat %tiny)
        %r = fptoui bfloat %sum to i64";
    check("bfloat-fma", body, "", |id, _, _| 193 + u64::from(id % 2));
}

#[test]
fn masked_accesses_of_odd_lanes_are_packed() {
    let body = "%mask_bits = trunc i32 %id to i5
        %mask = bitcast i5 %mask_bits to <5 x i1>
        %lanes = call <5 x i12> @llvm.masked.load.v5i12.p1(ptr addrspace(1) align 8 %second, <5 x i1> %mask, <5 x i12> poison)
        call void @llvm.masked.store.v5i12.p1(<5 x i12> %lanes, ptr addrspace(1) align 8 %result, <5 x i1> %mask)
        %r = load i64, ptr addrspace(1) %result";
    check("masked-odd", body, "", |id, a, b| {
        let chosen: u64 = (0..5).filter(|lane| id >> lane & 1 == 1).map(|lane| 0xfff << (12 * lane)).sum();
        a & !chosen | b & chosen
    });
}

#[test]
fn long_integers_round_once_on_their_way_to_singles() {
    for (cast, convert) in [("uitofp", (|x| x as f32) as fn(u64) -> f32), ("sitofp", |x| x as i64 as f32)] {
        let body = format!(
            "%count = and i64 %b, 63
            %long = ashr i64 %a, %count
            %single = {cast} i64 %long to float
            %bits = bitcast float %single to i32
            %r = zext i32 %bits to i64"
        );
        check(cast, &body, "", |_, a, b| convert((a as i64 >> (b & 63)) as u64).to_bits().into());
    }
}

#[test]
fn choices_and_masks_absorb_negations() {
    let body = "%word = trunc i64 %a to i32
        %x = bitcast i32 %word to float
        %negated = fneg float %x
        %size = call float @llvm.fabs.f32(float %x)
        %odd = trunc i32 %id to i1
        %chosen = select i1 %odd, float %negated, float %size
        %bits = bitcast float %chosen to i32
        %wide = zext i32 %bits to i64
        %inverse = xor i64 %b, -1
        %kept = and i64 %a, %inverse
        %r = add i64 %kept, %wide";
    check("negations", body, "", |id, a, b| {
        let chosen = if id % 2 == 1 { a as u32 ^ 1 << 31 } else { a as u32 & !(1 << 31) };
        (a & !b).wrapping_add(chosen.into())
    });
}
