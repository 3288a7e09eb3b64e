//! What the GCN simulator refuses. A missing wait is shown beside the same code with the wait, which passes.

mod support;

use support::{assert_refused, gcn, run};

const SI: &[&str] = &["tahiti"];
const GFX9: &[&str] = &["gfx900"];
const BOTH: &[&str] = &["tahiti", "gfx900"];

#[test]
fn bad_instructions_registers_and_addresses() {
    for (cpus, body, reason) in [
        (BOTH, ".long 0xffffffff", "unknown instruction"),
        (SI, "buffer_load_dwordx3 v[1:3], off, s[8:11], 0", "unknown instruction"),
        (GFX9, ".long 0xd1010001, 0x00000200", "more than one scalar register"),
        (BOTH, "spin: s_branch spin", "more than the limit"),
        (BOTH, "s_trap 2", "trapped"),
        (BOTH, "s_setpc_b64 s[8:9]", "left the code"),
        (BOTH, "v_mov_b32 v16, 0", "v16 is not among the 16"),
        (BOTH, "s_mov_b64 s[32:33], 0", "s32 is not among the 32"),
        (SI, "s_mov_b32 m0, 15 | v_movrels_b32 v1, v1", "v16 is not among"),
        (SI, "buffer_load_dword v1, v15, s[8:11], 0 offen offset:4", "outside global memory"),
        (GFX9, "global_store_dword v15, v0, s[8:9] offset:-4", "outside global memory"),
        (BOTH, "s_load_dwordx16 s[16:31], s[4:5], 4", "outside global memory"),
        (BOTH, "ds_read_b32 v1, v15 offset:772", "outside LDS memory"),
        (SI, "s_mov_b32 m0, 8 | ds_write_b32 v15, v0", "beyond `m0`"),
        (BOTH, "buffer_store_dword v0, off, s[0:3], 0 offset:16", "outside private memory"),
        (BOTH, "s_mov_b32 s12, 2 | s_load_dword s12, s[8:9], s12", "misaligned"),
        (SI, "buffer_load_dword v1, off, s[8:11], 0 offset:2", "misaligned"),
        (SI, "ds_read_b64 v[1:2], v15", "misaligned"),
    ] {
        cpus.iter().for_each(|cpu| assert_refused(run(gcn(cpu, body), 64), reason));
    }
}

#[track_caller]
fn check_gap(cpus: &[&str], [first, second]: [&str; 2], [enough, too_little]: [&str; 2], reason: &str) {
    for cpu in cpus {
        let with = |gap| run(gcn(cpu, &format!("{first} | {gap} | {second} | s_waitcnt 0 | s_nop 7")), 64);
        assert_eq!(with(enough).err(), None, "{cpu}: {first}");
        assert_refused(with(too_little), reason);
    }
}

#[test]
fn missing_waits() {
    let (load, store) = ("buffer_load_dword v2, off, s[0:3], 0", "buffer_store_dword v3, off, s[0:3], 0");
    let both = format!("{load} | {store}");
    let vmcnt = ["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)"];
    check_gap(BOTH, [&both, "v_mov_b32 v1, v2"], vmcnt, "v2 is read before `s_waitcnt vmcnt`");
    check_gap(BOTH, [&both, "v_mov_b32 v2, 0"], vmcnt, "v2 is written before");
    check_gap(BOTH, [load, ""], [load, "ds_read_b32 v2, v15"], "v2 is written before");
    let lds = "ds_read_b32 v2, v15 | ds_read_b32 v3, v15";
    check_gap(
        BOTH,
        [lds, "v_mov_b32 v1, v2"],
        ["s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(2)"],
        "v2 is read",
    );
    let lgkmcnt = ["s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(1)"];
    let scalar = "s_load_dword s12, s[8:9], 0 | s_load_dword s13, s[8:9], 0";
    check_gap(BOTH, [scalar, "s_mov_b32 s14, s12"], lgkmcnt, "s12 is read");
    check_gap(BOTH, ["ds_write_b32 v15, v0", "s_barrier"], lgkmcnt, "LDS stores");
    let flat = "s_mov_b64 s[12:13], src_shared_base | v_mov_b32 v2, 0 | v_mov_b32 v3, s13 | flat_load_dword v1, v[2:3]";
    check_gap(GFX9, [flat, "v_mov_b32 v2, v1"], ["s_waitcnt 0", "s_waitcnt vmcnt(0)"], "lgkmcnt");
    let seven_more = ["buffer_store_dword v4, off, s[0:3], 0"; 7].join(" | ");
    for enough in ["s_waitcnt expcnt(0)", "s_waitcnt vmcnt(0)", &seven_more] {
        check_gap(SI, [store, "v_mov_b32 v3, 0"], [enough, "s_waitcnt expcnt(1)"], "expcnt");
    }
}

#[test]
fn missing_wait_states() {
    let zero = "v_mov_b32 v2, 0 | v_readfirstlane_b32 s12, v2";
    let (setreg, getreg) = ("s_setreg_imm32_b32 hwreg(1, 4, 2), 3", "s_getreg_b32 s12, hwreg(1)");
    for (cpus, pair, states) in [
        (BOTH, ["v_cmp_eq_u32 vcc, v0, v0", "v_div_fmas_f32 v1, v0, v0, v0"], 4),
        (BOTH, [zero, "v_readlane_b32 s13, v0, s12"], 4),
        (BOTH, [zero, "v_writelane_b32 v1, 0, s12"], 4),
        (SI, [zero, "s_load_dword s13, s[8:9], s12"], 4),
        (SI, ["s_mov_b32 s10, 64", "s_buffer_load_dword s13, s[8:11], 0"], 4),
        (GFX9, [zero, "buffer_load_dword v1, off, s[0:3], s12"], 5),
        (GFX9, ["buffer_store_dwordx3 v[2:4], off, s[0:3], 0", "v_mov_b32 v4, 0"], 1),
        (GFX9, ["s_mov_b32 m0, 0", "s_movrels_b32 s12, s13"], 1),
        (BOTH, [setreg, getreg], 2),
        (SI, [setreg, setreg], 1),
        (GFX9, [setreg, setreg], 2),
        (GFX9, ["v_mov_b32 v2, 0", "v_mov_b32_dpp v1, v2 row_mirror row_mask:0xf bank_mask:0xf"], 2),
        (
            GFX9,
            ["v_cmpx_eq_u32 vcc, v0, v0", "v_mov_b32_dpp v1, v0 row_mirror row_mask:0xf bank_mask:0xf"],
            5,
        ),
    ] {
        let gaps = [format!("s_nop {}", states - 1), "s_nop 0\n".repeat(states - 1)];
        check_gap(cpus, pair, [&gaps[0], &gaps[1]], &format!("needs {states} wait states"));
    }
}

#[test]
fn damaged_files_never_panic() {
    for cpu in BOTH {
        let code = gcn(
            cpu,
            "v_fma_f64 v[2:3], v[4:5], 1.0, s[8:9] | ds_write2_b32 v15, v0, v1 | s_bfe_i64 s[12:13], -1, s0",
        );
        let mut refused = 0;
        for at in 0..code.len() {
            for change in [0x01, 0x18, 0x80, 0xff] {
                let mut damaged = code.clone();
                damaged[at] ^= change;
                refused += usize::from(run(&damaged, 2).is_err());
            }
        }
        assert!(refused > 100 && run(&code, 2).is_ok());
        assert_refused(run(&code[..100], 2), "malformed ELF");
    }
}

#[test]
fn random_instructions_never_panic() {
    const MARK: [u8; 8] = *b"MARKMARK";
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    for cpu in BOTH {
        let mut code = gcn(cpu, ".ascii \"MARKMARK\"");
        let at = code.windows(8).position(|bytes| bytes == MARK).unwrap();
        let mut accepted = 0;
        for round in 0..10_000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let random = state ^ state >> 32;
            // Half of them are VOP3 on registers that exist, which chance alone would rarely give.
            let vop3 = random & 0xf81c_0e07_03ff_cf07 | 0x0402_0100_d000_0000;
            code[at..at + 8].copy_from_slice(&if round % 2 == 0 { random } else { vop3 }.to_le_bytes());
            accepted += usize::from(run(&code, 2).is_ok());
        }
        assert!(accepted > 500, "{accepted}");
    }
}

#[test]
fn missing_wait_states_on_cdna() {
    let (cdna, reason) = (&["gfx942"], "wait state");
    let product = "v_mfma_f32_16x16x16_f16 v[4:7], v[2:3], v[2:3], v[8:11]";
    for (pair, states) in [
        (["v_cmp_eq_u32 vcc, 0, v0", "v_cndmask_b32 v1, v0, v0, vcc"], 2),
        (["v_mov_b32 v2, 0", product], 2),
        ([product, "v_mov_b32 v1, v4"], 7),
        ([product, "v_mov_b32 v8, 0"], 3),
        ([product, "v_mfma_f32_16x16x16_f16 v[16:19], v[2:3], v[2:3], v[6:9]"], 5),
    ] {
        check_gap(cdna, pair, [&format!("s_nop {}", states - 1), &format!("s_nop {}", states - 2)], reason);
    }
    check_gap(cdna, ["v_rcp_f32 v2, v0", "v_mov_b32 v1, v2"], ["s_nop 0", ""], reason);
}

#[test]
fn missing_remedies_on_rdna() {
    check_gap(
        &["gfx1100"],
        ["v_rcp_f32 v2, v0", "v_mov_b32 v1, v2"],
        ["s_waitcnt_depctr 0xfff", "s_nop 7"],
        "v2",
    );
    let watched = "v_mov_b32 v2, s12 | s_mov_b32 s13, 1";
    check_gap(&["gfx1201"], [watched, "v_mov_b32 v1, s13"], ["s_wait_alu 0xfffe", "s_nop 7"], "s13");
    let loads = "global_load_b32 v2, v15, s[8:9] | global_store_b32 v15, v0, s[8:9]";
    check_gap(
        &["gfx1100"],
        [loads, "v_mov_b32 v1, v2"],
        ["s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)"],
        "v2 is read",
    );
    check_gap(
        &["gfx1201"],
        [loads, "v_mov_b32 v1, v2"],
        ["s_wait_loadcnt 0", "s_wait_storecnt 0"],
        "v2 is read",
    );
}
