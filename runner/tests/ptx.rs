//! What the PTX simulator computes, and what it refuses.

mod support;

use support::{assert_refused, launch, ptx, run, words};
use xllc_runner::simulate;

#[track_caller]
fn check(declarations: &str, body: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(
        run(ptx(declarations, body), 64).unwrap(),
        (0..64).map(expected).collect::<Vec<_>>(),
        "{body}"
    );
}

#[track_caller]
fn check_values(cases: &[(&str, u32)]) {
    for &(body, expected) in cases {
        assert_eq!(run(ptx("", body), 1), Ok(vec![expected]), "{body}");
    }
}

#[test]
fn integers() {
    check_values(&[
        ("mul.hi.s32 %r1, -2, 0x40000001;", u32::MAX),
        ("mul24.lo.s32 %r1, 0xffffff, 5;", -5i32 as u32),
        ("add.sat.s32 %r1, 0x7fffffff, 1;", 0x7fff_ffff),
        ("add.cc.u32 %r2, -1, 1; addc.u32 %r1, 5, 0;", 6),
        ("sub.cc.u32 %r2, 0, 1; subc.u32 %r1, 5, 0;", 4),
        ("mad.lo.cc.u32 %r2, -1, 2, 2; madc.hi.u32 %r1, -1, 2, 0;", 2),
        ("shl.b32 %r1, 1, 32;", 0),
        ("shr.s32 %r1, -8, 99;", u32::MAX),
        ("shf.l.wrap.b32 %r1, 0x80000000, 1, 33;", 3),
        ("shf.r.clamp.b32 %r1, 1, 2, 33;", 2),
        ("bfe.s32 %r1, 0xf00, 8, 4;", u32::MAX),
        ("bfe.u32 %r1, 0xf0000000, 28, 20;", 15),
        ("bfi.b32 %r1, 0xab, 0xffffffff, 4, 8;", 0xffff_fabf),
        ("bfind.s32 %r1, -5;", 2),
        ("clz.b32 %r1, 0;", 32),
        ("prmt.b32 %r1, 0x83020100, 0x07060504, 0xb470;", 0xff04_0700),
        ("prmt.b32.f4e %r1, 0x03020100, 0x07060504, 1;", 0x0403_0201),
        ("lop3.b32 %r1, 0xf0, 0xcc, 0xaa, 0x96;", 0x96),
        ("dp4a.s32.u32 %r1, 0xff020304, 0x80010101, 1000;", 881),
        ("mov.b32 {%h0, %h1}, 0x12345678; mov.b32 %r1, {%h1, %h0};", 0x5678_1234),
        ("cvt.sat.u8.s32 %r1, 300;", 255),
        ("setp.lt.and.s32 %p0|%p1, 1, 0, 1; selp.b32 %r1, 7, 8, %p1;", 7),
    ]);
}

#[test]
fn floats() {
    check_values(&[
        ("add.rp.f32 %r1, 1.0, 0f00000001;", 0x3f80_0001),
        ("add.rm.f32 %r1, 1.0, -1.0;", 0x8000_0000),
        ("add.ftz.f32 %r1, 0f00000001, 0f00000001;", 0),
        ("mul.sat.f32 %r1, 2.5e+1, 3.0;", 0x3f80_0000),
        ("div.rn.f32 %r1, 1.0, 3.0;", 0x3eaa_aaab),
        ("div.full.f32 %r1, 1.0, 3.0;", 0x3eaa_aaaa),
        ("min.f32 %r1, 0f7fc00000, 2.0;", 0x4000_0000),
        ("min.NaN.f32 %r1, 0f7fc00000, 2.0;", 0x7fff_ffff),
        ("mov.b32 %r2, 0x40003c00; fma.rn.f16x2 %r1, %r2, %r2, %r2;", 0x4600_4000),
        ("cvt.rn.bf16x2.f32 %r1, 1.0, -2.0;", 0x3f80_c000),
        ("cvt.rz.f16.f32 %h0, 1e9; cvt.u32.u16 %r1, %h0;", 0x7bff),
        ("cvt.rni.s32.f32 %r1, 2.5;", 2),
        ("cvt.rzi.u32.f32 %r1, -7.0;", 0),
        ("cvt.rz.f32.u64 %r1, 0xffffffffffffffff;", 0x5f7f_ffff),
        ("set.ltu.u32.f32 %r1, 0f7fc00000, 0.0;", u32::MAX),
    ]);
}

#[test]
fn across_a_warp() {
    check("", "shfl.sync.bfly.b32 %r1, %r0, 1, 31, -1;", |t| t ^ 1);
    check("", "shfl.sync.up.b32 %r1, %r0, 2, 0, -1;", |t| if t % 32 < 2 { t } else { t - 2 });
    check("", "shfl.sync.idx.b32 %r1, %r0, 3, 0x181f, -1;", |t| t & !7 | 3);
    check(
        "",
        "setp.lt.u32 %p0, %r0, 36; vote.sync.ballot.b32 %r1, %p0, -1;",
        |t| if t < 32 { !0 } else { 15 },
    );
    check("", "redux.sync.max.u32 %r1, %r0, -1;", |t| t | 31);
    check("", "shr.u32 %r2, %r0, 4; match.any.sync.b32 %r1, %r2, -1;", |t| 0xffff << (t & 16));
    check("", "setp.lt.u32 %p0, %r0, 40; bar.red.popc.u32 %r1, 0, %p0;", |_| 40);
}

#[test]
fn lanes_part_and_rejoin() {
    check(
        "",
        "mov.u32 %r1, 0; again: add.u32 %r1, %r1, 3; setp.lt.u32 %p0, %r1, %r0; @%p0 bra again;",
        |t| t.max(1).next_multiple_of(3),
    );
    let table = "and.b32 %r2, %r0, 1; ways: .branchtargets even, odd; brx.idx %r2, ways;
        even: activemask.b32 %r1; bra done; odd: mov.u32 %r1, 0; done: activemask.b32 %r2; xor.b32 %r1, %r1, %r2;";
    check("", table, |t| if t % 2 == 0 { 0xaaaa_aaaa } else { !0 });
    check("", "setp.ge.u32 %p0, %r0, 32; @%p0 exit; bar.sync 0; mov.u32 %r1, 1;", |t| (t < 32).into());
}

#[test]
fn counts_each_warp_once_for_an_instruction() {
    let code = ptx("", "setp.eq.u32 %p0, %r0, 0; @%p0 bra over; mov.u32 %r1, 0; over:");
    assert_eq!(simulate(code.as_bytes(), &mut launch(33)).unwrap().instructions, 2 * 8);
}

#[test]
fn memory_and_atomics() {
    let shared = "mov.u64 %rd1, total; cvta.shared.u64 %rd1, %rd1; st.u32 [%rd1], 0; bar.sync 0;
        red.add.u32 [%rd1], %r0; bar.sync 0; ld.shared.u32 %r1, [total];";
    check(".shared .u32 total;", shared, |_| 63 * 32);
    check(".global .u32 n;", "atom.global.inc.u32 %r1, [n], 9;", |t| t % 10);
    let pointers = ".const .s8 bytes[] = {1, -2}; .global .u64 p = generic(bytes)+1;";
    check(pointers, "ld.global.nc.u64 %rd1, [p]; ld.s8 %r1, [%rd1];", |_| -2i32 as u32);
    check("", "alloca.u64 %rd1, 8, 8; st.local.v2.u32 [%rd1], {0, %r0}; ld.local.u32 %r1, [%rd1+4];", |t| t);

    let code =
        ptx(".extern .shared .align 4 .b8 s[];", "st.shared.u32 [s+12], 5; ld.shared.u32 %r1, [s+12];");
    let mut roomy = xllc_runner::Launch { shared: 16, ..launch(1) };
    simulate(code.as_bytes(), &mut roomy).unwrap();
    assert_eq!(words(&roomy), [5]);
    assert_refused(run(code, 1), "outside shared memory");
}

#[test]
fn recursive_and_indirect_calls() {
    let functions = ".func (.param .b32 r) sum(.param .b32 n) {
            .reg .b32 a, b; .reg .pred p; ld.param.b32 a, [n]; st.param.b32 [r], 0; setp.eq.u32 p, a, 0; @p ret;
            { .param .b32 x; .param .b32 y; sub.u32 b, a, 1; st.param.b32 [x], b; call (y), sum, (x); ld.param.b32 b, [y]; }
            add.u32 a, a, b; st.param.b32 [r], a; ret;
        }
        .func (.reg .b32 r) twice(.reg .b32 n) { add.u32 r, n, n; ret; }";
    let body = "setp.lt.u32 %p0, %r0, 20; mov.u64 %rd1, sum; @!%p0 mov.u64 %rd1, twice;
        proto: .callprototype (.param .b32 _) _ (.param .b32 _); call (%r1), %rd1, (%r0), proto;";
    check(functions, body, |t| if t < 20 { t * (t + 1) / 2 } else { 2 * t });
}

#[test]
fn a_callee_reads_variable_arguments_through_a_pointer() {
    let function = ".func (.reg .b32 r) second(.reg .b64 list) { ld.u32 r, [list+4]; ret; }";
    let body = ".local .align 8 .b8 list[8]; st.local.u32 [list+4], %r0; cvta.local.u64 %rd1, list; call (%r1), second, (%rd1);";
    check(function, body, |t| t);
}

#[test]
fn registers_and_memory_start_as_junk() {
    for body in ["", ".shared .u32 s; ld.shared.u32 %r1, [s];", ".local .u32 l; ld.local.u32 %r1, [l];"] {
        assert_ne!(run(ptx("", body), 1).unwrap(), [0], "{body}");
    }
}

#[test]
fn refusals() {
    let variables = ".shared .u32 s; .const .u32 c = 1; .extern .func gone(); .func loops() { call loops; }";
    for (body, reason) in [
        ("frob.u32 %r1, %r0;", "unknown instruction `frob.u32`"),
        ("add.lo.u32 %r1, %r0, 1;", "unknown instruction"),
        ("add.u32 %r1, %r0;", "unexpected operands"),
        ("spin: bra spin;", "more than the limit"),
        ("bar.sync 0, 96;", "can never be passed"),
        ("shr.u32 %r2, %r0, 5; bar.sync %r2;", "can never be passed"),
        ("trap;", "trapped"),
        ("t: .branchtargets a; brx.idx %r0, t; a:", "past its table"),
        ("setp.eq.u32 %p0, %r0, 0; @%p0 bra.uni a; mov.u32 %r1, 0; a:", "`.uni`"),
        ("ld.global.u32 %r1, [%rd0+4];", "outside global memory"),
        ("ld.param.u32 %r1, [out+8];", "outside parameter memory"),
        ("ld.shared.u32 %r1, [s+4];", "outside shared memory"),
        (".local .u32 l; st.local.u32 [l+-4], 0;", "outside local memory"),
        ("mov.u64 %rd1, s; ld.u32 %r1, [%rd1];", "outside global memory"),
        ("cvta.const.u64 %rd1, c; st.u32 [%rd1], 0;", "read-only"),
        ("ld.global.u16 %h0, [%rd0+1];", "misaligned"),
        (".local .align 4 .b8 l[8]; ld.local.v2.u32 {%r1, %r2}, [l];", "misaligned"),
        (".local .u32 l; cvta.local.u64 %rd1, l; red.add.u32 [%rd1], 1;", "atomic access to local"),
        ("mov.u32 %r8, 0;", "`%r8` is not declared"),
        ("{ .reg .b32 t; } mov.u32 t, 0;", "`t` is not declared"),
        ("ld.global.nc.u32 %r1, [%rd0];", "`ld.global.nc`"),
        ("st.global.u32 [%rd0], 0; ld.global.nc.u32 %r1, [%rd0]; exit;", "`ld.global.nc`"),
        ("call gone;", "has no body"),
        ("call loops;", "calls nest"),
        ("bra nowhere;", "no label"),
    ] {
        assert_refused(run(ptx(variables, body), 64), reason);
    }
}

#[test]
fn damaged_text_never_panics() {
    let declarations = ".global .u64 p[2] = {0, generic(p)+8}; .func (.reg .b32 r) f(.param .b32 n) { ld.param.b32 r, [n]; }";
    let body = "/* é */ call (%r2), f, (%r0); mov.b32 {%h0, %h1}, %r2; setp.lt.f32 %p0, %r2, 1.5; @%p0 bra a;
        bfe.s32 %r1, %r2, 8, 4; a: shfl.sync.up.b32 %r1|%p1, %r0, 2, 0, -1; ld.global.v2.u32 {%r2, _}, [p];";
    let code = ptx(declarations, body).into_bytes();
    assert!(run(&code, 2).is_ok());
    let mut refused = 0;
    for at in 0..code.len() {
        for byte in *b" 96{},;" {
            let mut damaged = code.clone();
            damaged[at] = byte;
            refused += usize::from(run(&damaged, 2).is_err());
        }
        assert!(run(&code[..at], 2).is_err());
    }
    assert!(refused > code.len());
}
