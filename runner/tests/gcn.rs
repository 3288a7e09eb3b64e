//! What the GCN simulator computes. llvm-mc assembles the kernels.

mod support;

use support::{gcn, launch, run};
use xllc_runner::simulate;

#[track_caller]
fn check(cpu: &str, body: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(run(gcn(cpu, body), 100), Ok((0..100).map(expected).collect()), "{cpu}: {body}");
}

/// v2, v3 and v4 hold the inputs, and v1 starts as all ones.
#[track_caller]
fn check_values(cpu: &str, cases: &[(&str, [u32; 3], u32)]) {
    for &(body, [a, b, c], expected) in cases {
        let body =
            format!("v_mov_b32 v1, -1 | v_mov_b32 v2, {a} | v_mov_b32 v3, {b} | v_mov_b32 v4, {c} | {body}");
        assert_eq!(run(gcn(cpu, &body), 1), Ok(vec![expected]), "{cpu}: {body}");
    }
}

const ONE: u32 = 0x3f80_0000;

#[test]
fn scalar_results_and_scc() {
    for cpu in ["tahiti", "gfx900"] {
        for (body, value, scc) in [
            ("s_add_u32 s12, -1, 3", 2, 1),
            ("s_add_i32 s12, -1, 3", 2, 0),
            ("s_cmp_eq_u32 0, 0 | s_subb_u32 s12, 5, 5", 0xffff, 1),
            ("s_bfe_i32 s12, -16, 0x40004", 0xffff, 1),
            ("s_max_u32 s12, 3, 4", 4, 0),
            ("s_movk_i32 s12, 0xfffe | s_mulk_i32 s12, 0xfffd | s_cmpk_gt_i32 s12, 0xffff", 6, 1),
            ("s_cmp_lg_u32 0, 0 | s_flbit_i32 s12, -2", 31, 0),
            ("s_mov_b32 s14, 9 | s_mov_b32 m0, 1 | s_cmp_eq_u32 0, 0 | s_movrels_b32 s12, s13", 9, 1),
        ] {
            let tail = "s_cselect_b32 s13, 1, 0 | s_lshl_b32 s12, s12, 16 | s_or_b32 s12, s12, s13 | v_mov_b32 v1, s12";
            check(cpu, &format!("{body} | {tail}"), |_| value << 16 | scc);
        }
    }
}

#[test]
fn modifiers_and_modes() {
    for cpu in ["tahiti", "gfx900"] {
        check_values(
            cpu,
            &[
                ("v_add_f32 v1, -abs(v2), 4.0", [ONE, 0, 0], 0x4040_0000),
                ("v_add_f32_e64 v1, v2, v2 clamp", [ONE, 0, 0], ONE),
                ("v_add_f32 v1, v2, v2", [1, 0, 0], 2),
                ("s_setreg_imm32_b32 hwreg(1, 4, 2), 0 | v_add_f32 v1, v2, v2", [1, 0, 0], 0),
                ("s_setreg_imm32_b32 hwreg(1, 0, 2), 1 | v_add_f32 v1, v2, v3", [1, ONE, 0], ONE + 1),
                ("s_setreg_imm32_b32 hwreg(1), 0 | v_add_f32_e64 v1, v2, v2 mul:2", [ONE, 0, 0], 0x4080_0000),
                ("v_mad_f32 v1, v2, v3, v4", [ONE, 1, 0], 0),
                ("v_min_f32 v1, v2, v3", [0x7fc0_0000, ONE, 0], ONE),
                ("v_min_f32 v1, v2, v3", [0x7f80_0001, ONE, 0], 0x7fc0_0001),
                ("v_fract_f32 v1, v2", [0x8000_0001, 0, 0], ONE - 1),
                ("v_frexp_exp_i32_f32 v1, v2", [1, 0, 0], -148i32 as u32),
                ("v_cvt_i32_f64 v1, 0x40590000", [0; 3], 100),
                ("v_med3_i32 v1, v2, v3, v4", [5, !0, 3], 3),
            ],
        );
    }
}

#[test]
fn halves_and_bytes() {
    check_values(
        "gfx900",
        &[
            ("v_add_u16 v1, v2, v3", [0x1_ffff, 3, 0], 2),
            ("v_add_u16_e64 v1, v2, v3 clamp", [0xffff, 3, 0], 0xffff),
            ("v_sub_u32_e64 v1, v2, v3 clamp", [1, 3, 0], 0),
            ("v_mad_u16 v1, v2, v3, v4 op_sel:[1,0,0,1]", [0x2_0000, 3, 1], 0x7_ffff),
            ("v_pk_sub_i16 v1, v2, v3 op_sel:[0,1] op_sel_hi:[1,0]", [0x9_0005, 0x1_0002, 0], 0x7_0004),
            ("v_pk_add_f16 v1, v2, 1.0 op_sel_hi:[1,0] neg_hi:[1,0]", [0x4000_4000, 0, 0], 0xbc00_4200),
            ("v_mad_mixhi_f16 v1, v2, v3, v4 op_sel_hi:[1,0,0]", [0x4000, ONE, ONE], 0x4200_ffff),
            ("v_add_u32_sdwa v1, sext(v2), v3 src0_sel:BYTE_1 src1_sel:WORD_1", [0xff00, 0x5_0000, 0], 4),
            ("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", [0x1234, 0, 0], 0xff34_ffff),
            ("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", [0x80, 0, 0], 0xffff_8000),
            ("v_perm_b32 v1, v2, v3, v4", [0x0706_0504, 0x0302_8100, 0x0d0c_0805], 0xff00_ff05),
            ("v_swap_b32 v1, v2 | v_xor_b32 v1, v1, v2", [1, 0, 0], !1),
        ],
    );
    check_values(
        "gfx906",
        &[
            ("v_dot4_i32_i8 v1, v2, v3, v4", [0xff02_0304, 0x0501_0101, 10], 14),
            ("v_fma_mix_f32 v1, v2, v3, v4 op_sel:[1,0,0] op_sel_hi:[1,0,0]", [0x4000_0000, 1, 0], 2),
        ],
    );
}

#[test]
fn lane_masks() {
    let branch = "v_cmp_gt_u32 vcc, 70, v0 | s_and_saveexec_b64 s[12:13], vcc | v_mov_b32 v1, 1
        s_andn2_b64 exec, s[12:13], exec | s_cbranch_execz join | v_mov_b32 v1, 2 | join: s_mov_b64 exec, s[12:13]";
    for cpu in ["tahiti", "gfx900"] {
        check(cpu, branch, |t| if t < 70 { 1 } else { 2 });
        check(cpu, "v_mbcnt_lo_u32_b32 v1, -1, 0 | v_mbcnt_hi_u32_b32 v1, -1, v1", |t| t % 64);
        check(cpu, "v_readlane_b32 s12, v0, 3 | v_mov_b32 v1, 0 | v_writelane_b32 v1, s12, 5", |t| {
            if t % 64 == 5 { t - 2 } else { 0 }
        });
        check(cpu, "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,1) | s_waitcnt lgkmcnt(0)", |t| t ^ 1);
    }
    let shifted = |t| if t % 16 == 0 { 77 } else { t - 1 };
    check("gfx900", "v_mov_b32 v1, 77 | v_mov_b32_dpp v1, v0 row_shr:1 row_mask:0xf bank_mask:0xf", shifted);
    check("gfx900", "v_xor_b32 v2, 8, v15 | ds_bpermute_b32 v1, v2, v0 | s_waitcnt lgkmcnt(0)", |t| t ^ 2);
    check("gfx900", "v_xor_b32 v2, 8, v15 | ds_permute_b32 v1, v2, v0 | s_waitcnt lgkmcnt(0)", |t| t ^ 2);
}

#[test]
fn indexed_registers() {
    check("tahiti", "s_mov_b32 m0, 2 | v_movreld_b32 v3, v0 | v_mov_b32 v1, v5", |t| t);
    let body = "v_mov_b32 v5, v0 | s_set_gpr_idx_on 2, gpr_idx(SRC0) | v_mov_b32 v1, v3 | s_set_gpr_idx_off";
    check("gfx900", body, |t| t);
}

#[test]
fn waves_meet_at_a_barrier() {
    let body = "v_mov_b32 v2, 0 | ds_write_b32 v2, v2 | s_waitcnt lgkmcnt(0) | s_barrier | ds_add_u32 v2, v0
        s_waitcnt lgkmcnt(0) | s_barrier | ds_read_b32 v1, v2 | s_waitcnt lgkmcnt(0)";
    check("tahiti", body, |_| 4950);
    check("gfx900", body, |_| 4950);
}

#[test]
fn private_memory_is_the_same_by_every_route() {
    let store = "buffer_store_dword v0, off, s[0:3], 0 offset:8";
    check("tahiti", &format!("{store} | buffer_load_ubyte v1, off, s[0:3], 0 offset:8 | s_waitcnt 0"), |t| t);
    check(
        "gfx900",
        &format!("{store} | s_mov_b32 s12, 4 | scratch_load_dword v1, off, s12 offset:4 | s_waitcnt 0"),
        |t| t,
    );
    let flat = "s_mov_b64 s[12:13], src_private_base | v_mov_b32 v2, 8 | v_mov_b32 v3, s13 | flat_load_dword v1, v[2:3]";
    check("gfx900", &format!("{store} | {flat} | s_waitcnt 0"), |t| t);
}

#[test]
fn calls_and_relocated_data() {
    let data = ".pushsection .rodata | .p2align 2 | table: .long 5, 6 | .popsection";
    let read = "s_load_dword s12, s[12:13], 0 | s_waitcnt 0 | v_mov_b32 v1, s12";
    check(
        "tahiti",
        &format!("{data} | s_mov_b32 s12, table@abs32@lo+4 | s_mov_b32 s13, table@abs32@hi+4 | {read}"),
        |_| 6,
    );
    let relative = "s_getpc_b64 s[12:13] | s_add_u32 s12, s12, table@rel32@lo+4 | s_addc_u32 s13, s13, table@rel32@hi+12";
    let call = "s_call_b64 s[14:15], callee | s_branch done | callee:";
    check("gfx900", &format!("{data} | {call} {relative} | {read} | s_setpc_b64 s[14:15] | done:"), |_| 5);
}

#[test]
fn counts_each_wave_once_for_an_instruction() {
    let count = |body| simulate(&gcn("gfx900", body), &mut launch(65)).unwrap().instructions;
    assert_eq!(count("s_nop 7 | v_mov_b32 v1, 0") - count(""), 4);
}
