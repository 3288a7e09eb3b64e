//! Short lanes in words, mixed precision, dot products, and operands from other lanes.

use crate::{CDNA, GFX9, RDNA3, RDNA4, check, check_for, operands};

fn halves(bits: u64) -> [u16; 4] {
    [0, 16, 32, 48].map(|start| (bits >> start) as u16)
}

fn joined(halves: [u16; 4]) -> u64 {
    halves.iter().rfold(0, |all, &half| all << 16 | u64::from(half))
}

#[test]
fn pairs_of_shorts() {
    let body = "%x = bitcast i64 %a to <4 x i16>
        %y = bitcast i64 %b to <4 x i16>
        %turned = shufflevector <4 x i16> %x, <4 x i16> %y, <4 x i32> <i32 5, i32 2, i32 3, i32 0>
        %sum = add <4 x i16> %turned, <i16 3, i16 3, i16 -1, i16 700>
        %product = mul <4 x i16> %sum, %y
        %shifted = ashr <4 x i16> %product, splat (i16 2)
        %least = call <4 x i16> @llvm.umin.v4i16(<4 x i16> %shifted, <4 x i16> %x)
        %r = bitcast <4 x i16> %least to i64";
    check("shorts", body, "declare <4 x i16> @llvm.umin.v4i16(<4 x i16>, <4 x i16>)", |_, a, b| {
        let (x, y) = (halves(a), halves(b));
        let (turned, addends) = ([y[1], x[2], x[3], x[0]], [3, 3, 0xffff, 700]);
        joined(std::array::from_fn(|at| {
            x[at].min((turned[at].wrapping_add(addends[at]).wrapping_mul(y[at]) as i16 >> 2) as u16)
        }))
    });
}

#[test]
fn bytes_from_anywhere() {
    let body = "%x = bitcast i64 %a to <8 x i8>
        %y = bitcast i64 %b to <8 x i8>
        %mixed = shufflevector <8 x i8> %x, <8 x i8> %y, <8 x i32> <i32 7, i32 8, i32 1, i32 13, i32 2, i32 3, i32 4, i32 5>
        %sum = sub <8 x i8> %mixed, %y
        %r = bitcast <8 x i8> %sum to i64";
    check("bytes", body, "", |_, a, b| {
        let all = [a.to_le_bytes(), b.to_le_bytes()].concat();
        u64::from_le_bytes(std::array::from_fn(|at| {
            all[[7, 8, 1, 13, 2, 3, 4, 5][at]].wrapping_sub(all[8 + at])
        }))
    });
}

#[test]
fn pairs_of_floats_and_mixed_precision() {
    let body = "%x = bitcast i64 %a to <4 x i16>
        %small = and <4 x i16> %x, splat (i16 15)
        %h = uitofp <4 x i16> %small to <4 x half>
        %square = fmul contract <4 x half> %h, %h
        %less = fsub contract <4 x half> <half 300.0, half 300.0, half 256.0, half 512.0>, %square
        %twice = fmul <4 x half> %less, splat (half 2.0)
        %f = fpext <4 x half> %twice to <4 x float>
        %own = uitofp i32 %id to float
        %one = insertelement <4 x float> poison, float %own, i32 0
        %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
        %scaled = fmul <4 x float> %f, <float 4.0, float 4.0, float 3.0, float 5.0>
        %moved = fsub <4 x float> %scaled, %all
        %upper = extractelement <4 x half> %twice, i32 3
        %wide = fpext half %upper to float
        %last = extractelement <4 x float> %moved, i32 3
        %mixed = call float @llvm.fma.f32(float %wide, float 7.0, float %last)
        %whole = insertelement <4 x float> %moved, float %mixed, i32 3
        %back = fptoui <4 x float> %whole to <4 x i16>
        %r = bitcast <4 x i16> %back to i64";
    check("pairs", body, "declare float @llvm.fma.f32(float, float, float)", |id, a, _| {
        joined(std::array::from_fn(|at| {
            2 * ([300, 300, 256, 512][at] - (halves(a)[at] & 15).pow(2)) * [4, 4, 3, 12][at] - id as u16
        }))
    });
}

#[test]
fn halves_that_are_loaded_apart() {
    let body = "%third = getelementptr i16, ptr addrspace(1) %result, i32 2
        %fourth = getelementptr i16, ptr addrspace(1) %second, i32 3
        %low = load volatile i16, ptr addrspace(1) %third
        %high = load volatile i16, ptr addrspace(1) %fourth
        %one = insertelement <2 x i16> poison, i16 %low, i32 0
        %both = insertelement <2 x i16> %one, i16 %high, i32 1
        %word = bitcast <2 x i16> %both to i32
        %r = zext i32 %word to i64";
    check_for(&[CDNA, RDNA3, RDNA4], "upper-halves", body, "", |_, a, b| {
        joined([halves(a)[2], halves(b)[3], 0, 0])
    });
}

#[test]
fn dot_products() {
    let body = "%x = trunc i64 %a to i32
        %y = trunc i64 %b to i32
        %signed = call i32 @llvm.amdgcn.sdot4(i32 %x, i32 %y, i32 %id, i1 false)
        %unsigned = call i32 @llvm.amdgcn.udot4(i32 %x, i32 16843009, i32 %signed, i1 false)
        %r = zext i32 %unsigned to i64";
    let rest = "declare i32 @llvm.amdgcn.sdot4(i32, i32, i32, i1)\ndeclare i32 @llvm.amdgcn.udot4(i32, i32, i32, i1)";
    check_for(&[CDNA, RDNA3, RDNA4], "dots", body, rest, |id, a, b| {
        let term = |(x, y): (u8, u8)| i32::from(x as i8) * i32::from(y as i8) + i32::from(x);
        id.wrapping_add_signed(a.to_le_bytes().into_iter().zip(b.to_le_bytes()).take(4).map(term).sum())
            .into()
    });
}

#[test]
fn a_sum_takes_its_source_from_another_lane() {
    let body = "%x = trunc i64 %a to i32
        %swapped = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %x, i32 177, i32 15, i32 15, i1 true)
        %sum = add i32 %id, %swapped
        %earlier = call i32 @llvm.amdgcn.update.dpp.i32(i32 %seed, i32 %sum, i32 273, i32 15, i32 15, i1 false)
        %r = zext i32 %earlier to i64";
    let (all, rest) = (operands(), "declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)");
    let sum = |id: u32| id.wrapping_add(all[id as usize ^ 1][0] as u32);
    check_for(&[GFX9, CDNA, RDNA3, RDNA4], "dpp", body, rest, |id, _, _| {
        if id % 16 == 0 { 7 } else { sum(id - 1).into() }
    });
}

#[test]
fn a_row_reads_the_other() {
    let body = "%other = call i64 @llvm.amdgcn.permlanex16.i64(i64 %b, i64 %a, i32 1985229328, i32 -19088744, i1 false, i1 false)
        %is_full = icmp ult i32 %id, 96
        %r = select i1 %is_full, i64 %other, i64 0";
    let (all, rest) = (operands(), "declare i64 @llvm.amdgcn.permlanex16.i64(i64, i64, i32, i32, i1, i1)");
    check_for(
        &[RDNA3, RDNA4],
        "permlane",
        body,
        rest,
        |id, _, _| if id < 96 { all[id as usize ^ 16][0] } else { 0 },
    );
}
