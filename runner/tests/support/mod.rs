//! Wraps a few lines of PTX or GCN assembly into a kernel with one buffer, and runs it.

#![allow(dead_code)] // Each test file uses its own part.

mod llvm_mc;

use xllc_runner::{Argument, Launch, Result, simulate};

/// One block, with a buffer of one zero word for each thread.
pub fn launch(threads: u32) -> Launch {
    let arguments = vec![Argument::Buffer { bytes: vec![0; 4 * threads as usize], out: None }];
    Launch { kernel: "k".into(), grid: [1; 3], block: [threads, 1, 1], shared: 0, limit: 100_000, arguments }
}

pub fn words(launch: &Launch) -> Vec<u32> {
    let Argument::Buffer { bytes, .. } = &launch.arguments[0] else { panic!("no buffer") };
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

pub fn run(code: impl AsRef<[u8]>, threads: u32) -> Result<Vec<u32>> {
    let mut launch = launch(threads);
    simulate(code.as_ref(), &mut launch).map(|_| words(&launch))
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, reason: &str) {
    let message = result.expect_err(reason).to_string();
    assert!(message.contains(reason), "wanted `{reason}`, got: {message}");
}

/// `%r0` is the thread and `%rd0` the address of its word, to which `%r1` is stored at the end.
pub fn ptx(declarations: &str, body: &str) -> String {
    format!(
        ".version 8.0\n.target sm_80\n.address_size 64\n{declarations}
        .visible .entry k(.param .u64 out) {{
            .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>; .reg .b64 %rd<4>;
            mov.u32 %r0, %tid.x; ld.param.u64 %rd0, [out]; mad.wide.u32 %rd0, %r0, 4, %rd0;
            {body}
            st.global.u32 [%rd0], %r1; ret;
        }}"
    )
}

/// `v0` is the thread and `s[8:9]` the buffer, to which `v1` is stored at the end. `s[0:3]` describes 16
/// private bytes; there are 1024 bytes of LDS, 16 VGPRs and 32 SGPRs. CDNA and RDNA have no private
/// memory here, and 48 VGPRs. `|` ends a line.
pub fn gcn(cpu: &str, body: &str) -> Vec<u8> {
    let body = body.replace(" | ", "\n");
    let source = if cpu == "tahiti" {
        format!(
            ".text\n.globl k\n.p2align 8\nk:\n.amd_kernel_code_t
            granulated_workitem_vgpr_count = 3\ngranulated_wavefront_sgpr_count = 3
            float_mode = 240\nenable_ieee_mode = 1\nenable_dx10_clamp = 1\nuser_sgpr_count = 6
            enable_sgpr_private_segment_buffer = 1\nenable_sgpr_kernarg_segment_ptr = 1
            enable_sgpr_private_segment_wave_byte_offset = 1\nworkitem_private_segment_byte_size = 16
            workgroup_group_segment_byte_size = 1024\nkernarg_segment_byte_size = 8\n.end_amd_kernel_code_t
            s_add_u32 s0, s0, s6\ns_addc_u32 s1, s1, 0\ns_load_dwordx2 s[8:9], s[4:5], 0
            s_mov_b32 s10, -1\ns_mov_b32 s11, 0xf000\ns_mov_b32 m0, -1\nv_lshlrev_b32 v15, 2, v0\ns_waitcnt 0
            {body}
            buffer_store_dword v1, v15, s[8:11], 0 offen\ns_endpgm"
        )
    } else if !matches!(cpu, "gfx900" | "gfx906") {
        let own = if cpu == "gfx942" {
            ".amdhsa_accum_offset 48"
        } else {
            ".amdhsa_wavefront_size32 1\n.amdhsa_user_sgpr_count 15"
        };
        format!(
            ".text\n.globl k\n.protected k\n.p2align 8\nk:
            s_load_dwordx2 s[8:9], s[0:1], 0\nv_lshlrev_b32 v15, 2, v0\ns_waitcnt 0
            {body}
            global_store_dword v15, v1, s[8:9]\ns_endpgm
            .rodata\n.p2align 6\n.amdhsa_kernel k\n{own}
            .amdhsa_next_free_vgpr 64\n.amdhsa_next_free_sgpr 26\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_group_segment_fixed_size 1024\n.amdhsa_kernarg_size 8\n.end_amdhsa_kernel"
        )
    } else {
        format!(
            ".text\n.globl k\n.protected k\n.p2align 8\nk:
            s_add_u32 flat_scratch_lo, s6, s8\ns_addc_u32 flat_scratch_hi, s7, 0
            s_add_u32 s0, s0, s8\ns_addc_u32 s1, s1, 0\ns_load_dwordx2 s[8:9], s[4:5], 0
            v_lshlrev_b32 v15, 2, v0\ns_waitcnt 0
            {body}
            global_store_dword v15, v1, s[8:9]\ns_endpgm
            .rodata\n.p2align 6\n.amdhsa_kernel k
            .amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 26\n.amdhsa_float_denorm_mode_32 3
            .amdhsa_user_sgpr_private_segment_buffer 1\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_user_sgpr_flat_scratch_init 1\n.amdhsa_system_sgpr_workgroup_id_x 0
            .amdhsa_system_sgpr_private_segment_wavefront_offset 1\n.amdhsa_private_segment_fixed_size 16
            .amdhsa_group_segment_fixed_size 1024\n.amdhsa_kernarg_size 8\n.end_amdhsa_kernel"
        )
    };
    let output = llvm_mc::llvm_mc(cpu, "-filetype=obj", &source);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
