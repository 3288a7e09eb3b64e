; RDNA's waits, and the passes that only make it issue faster.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 %s -o - | FileCheck %s --check-prefixes=ALL,GFX10 --implicit-check-not=s_nop --implicit-check-not=s_delay_alu
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefixes=ALL,GFX11,DELAYS
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 %s -o - | FileCheck %s --check-prefixes=ALL,GFX12,DELAYS
; RUN: xllc -O0 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | not grep -E 'v_dual|s_clause|s_delay_alu'

; ALL-LABEL: chain:
; ALL: v_mul_f32
; DELAYS-NEXT: s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
; ALL-NEXT: v_add_f32
; ALL-NEXT: v_rcp_f32
; GFX11-NEXT: s_waitcnt_depctr 0xf9f
; GFX12-NEXT: s_delay_alu instid0(TRANS32_DEP_1)
; ALL-NEXT: v_sub_f32
define float @chain(float %a, float %b) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %b
  %inverse = call float @llvm.amdgcn.rcp.f32(float %sum)
  %r = fsub float %inverse, %b
  ret float %r
}

; The literals count from `s_getpc`, so nothing may come between.
; ALL-LABEL: address:
; GFX11: s_getpc_b64
; GFX11-NEXT: s_add_u32 {{.*}}@rel32@lo+4
; GFX11-NEXT: s_addc_u32 {{.*}}@rel32@hi+12
@variable = internal addrspace(1) global i32 0
define ptr addrspace(1) @address() {
  ret ptr addrspace(1) @variable
}

; ALL-LABEL: pair:
; DELAYS: v_dual_{{(mul|add)}}_f32 v{{.*}} :: v_dual_{{(mul|add)}}_f32 v
define <2 x float> @pair(float %a, float %b, float %c, float %d) {
  %x = fmul float %a, %c
  %y = fadd float %b, %d
  %one = insertelement <2 x float> poison, float %x, i32 0
  %r = insertelement <2 x float> %one, float %y, i32 1
  ret <2 x float> %r
}

; ALL-LABEL: clause:
; ALL: s_clause 1
; ALL-NEXT: global_load_
; ALL-NEXT: global_load_
define i32 @clause(ptr addrspace(1) %p) {
  %q = getelementptr i32, ptr addrspace(1) %p, i32 9
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr addrspace(1) %q
  %r = add i32 %x, %y
  ret i32 %r
}

; Stores have their own counter, and a work-group two caches.
; ALL-LABEL: handshake:
; ALL: global_store_
; GFX10-NEXT: s_waitcnt_vscnt null, 0x0
; GFX11-NEXT: s_waitcnt_vscnt null, 0x0
; GFX12-NEXT: s_wait_storecnt 0
; GFX10-NEXT: s_barrier
; GFX11-NEXT: s_barrier
; GFX12-NEXT: s_barrier_signal -1
; GFX12-NEXT: s_barrier_wait 0xffff
; GFX10-NEXT: buffer_gl0_inv
; GFX11-NEXT: buffer_gl0_inv
; GFX12-NEXT: global_inv scope:SCOPE_SE
; GFX10-NEXT: global_load_dword {{.*}} glc dlc
; GFX11-NEXT: global_load_b32 {{.*}} glc
; GFX12-NEXT: global_load_b32 {{.*}} scope:SCOPE_DEV
; ALL-NEXT: s_wait{{cnt vmcnt\(0\)|_loadcnt 0}}
; GFX10-NEXT: buffer_gl1_inv
; GFX10-NEXT: buffer_gl0_inv
; GFX12-NEXT: global_inv scope:SCOPE_DEV
define i32 @handshake(ptr addrspace(1) %p, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %r = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4
  ret i32 %r
}

; ALL-LABEL: uniform_floats:
; GFX11: v_mul_f32
; GFX12: s_mul_f32
define amdgpu_kernel void @uniform_floats(ptr addrspace(1) %p, float %a, float %b) {
  %r = fmul float %a, %b
  store float %r, ptr addrspace(1) %p
  ret void
}

declare float @llvm.amdgcn.rcp.f32(float)
declare void @llvm.amdgcn.s.barrier()
