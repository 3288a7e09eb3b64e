//! Loops of matrix instructions, with few accumulators and with more than the VGPRs hold.

use std::fmt::Write;

use crate::{CDNA, RDNA3, RDNA4, check_on, kernel};

struct Unit {
    target: [&'static str; 2],
    name: &'static str,
    factor: &'static str,
    sums: usize,
    depth: usize,
    options: &'static str,
}

const MFMA: Unit = Unit {
    target: CDNA,
    name: "mfma.f32.32x32x8f16",
    factor: "<4 x half>",
    sums: 16,
    depth: 8,
    options: ", i32 0, i32 0, i32 0",
};
const WHOLE_WMMA: Unit = Unit {
    target: RDNA3,
    name: "wmma.f32.16x16x16.f16.v8f32.v16f16",
    factor: "<16 x half>",
    sums: 8,
    depth: 16,
    options: "",
};
const WMMA: Unit =
    Unit { target: RDNA4, name: "wmma.f32.16x16x16.f16.v8f32.v8f16", factor: "<8 x half>", ..WHOLE_WMMA };

/// Accumulator `n` starts as the thread's id, and gains a matrix of `n`s times one of ones in each of seven trips. Only the
/// first 64 threads take part, since a wave must be whole.
fn check_accumulators(unit: &Unit, count: usize) {
    let Unit { name, factor, options, sums, .. } = *unit;
    let (sum, [mut phis, mut products, mut total]) =
        (format!("<{sums} x float>"), [(); 3].map(|()| String::new()));
    for n in 0..count {
        writeln!(phis, "%sum{n} = phi {sum} [%ids, %start], [%next{n}, %trip]").unwrap();
        writeln!(products, "%next{n} = call {sum} @llvm.amdgcn.{name}({factor} splat (half {n}.0), {factor} splat (half 1.0), {sum} %sum{n}{options})").unwrap();
        writeln!(
            total,
            "%part{n} = extractelement {sum} %next{n}, i32 {}\n%total{} = fadd float %total{n}, %part{n}",
            n % sums,
            n + 1
        )
        .unwrap();
    }
    let body = format!(
        "%is_whole = icmp ult i32 %id, 64
        br i1 %is_whole, label %start, label %end
    start:
        %own = uitofp i32 %id to float
        %one = insertelement {sum} poison, float %own, i32 0
        %ids = shufflevector {sum} %one, {sum} poison, <{sums} x i32> zeroinitializer
        br label %trip
    trip:
        %done = phi i32 [0, %start], [%more, %trip]
        {phis}{products}
        %more = add i32 %done, 1
        %goes_on = icmp ult i32 %more, %seed
        br i1 %goes_on, label %trip, label %after
    after:
        %total0 = fadd float 0.0, 0.0
        {total}
        %r = fptoui float %total{count} to i64
        store i64 %r, ptr addrspace(1) %result
        br label %end
    end:
        ret void"
    );
    let ir = kernel(
        &body,
        &format!("declare {sum} @llvm.amdgcn.{name}({factor}, {factor}, {sum}{})", options.replace(" 0", "")),
    );
    let host = |id: u32, a, _| {
        if id < 64 { (0..count).map(|n| u64::from(id) + (7 * unit.depth * n) as u64).sum() } else { a }
    };
    check_on(
        &format!("matrices-{count}"),
        &ir,
        &[(unit.target, &[]), (unit.target, &["-filetype=shared"]), (unit.target, &["-O0", "-filetype=obj"])],
        host,
    );
}

#[test]
fn a_few_accumulators() {
    [MFMA, WHOLE_WMMA, WMMA].iter().for_each(|unit| check_accumulators(unit, 3));
}

#[test]
fn accumulators_in_agprs() {
    check_accumulators(&MFMA, 24);
}

#[test]
fn accumulators_that_spill() {
    [MFMA, WMMA].iter().for_each(|unit| check_accumulators(unit, 34));
}
