; What lies between two instructions on the processors that are not simulated. No count is less than llc's.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s -o - | FileCheck %s --check-prefixes=ALL,GFX90A
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - | FileCheck %s --check-prefixes=ALL,GFX942,FORWARDS
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o - | FileCheck %s --check-prefixes=ALL,GFX950,FORWARDS

; ALL-LABEL: result_is_read:
; ALL: v_mfma_f32_32x32x8{{_?}}f16
; GFX90A-NEXT: s_nop 15
; GFX90A-NEXT: s_nop 2
; GFX942-NEXT: s_nop 10
; GFX950-NEXT: s_nop 11
; ALL-NEXT: v_add_f32
define float @result_is_read(<16 x float> %c, <4 x half> %a, <4 x half> %b) {
  %d = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %c, i32 0, i32 0, i32 0)
  %x = extractelement <16 x float> %d, i32 3
  %r = fadd float %x, %x
  ret float %r
}

; ALL-LABEL: same_accumulator:
; ALL: v_mfma_f32_16x16x16{{_?}}f16 [[SUM:v\[[0-9:]+\]]], {{.*}}, [[SUM]]
; ALL-NEXT: v_mfma_f32_16x16x16{{_?}}f16 [[SUM]], {{.*}}, [[SUM]]
define <4 x float> @same_accumulator(<4 x float> %c, <4 x half> %a, <4 x half> %b) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %b, <4 x float> %c, i32 0, i32 0, i32 0)
  %e = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %b, <4 x half> %a, <4 x float> %d, i32 0, i32 0, i32 0)
  ret <4 x float> %e
}

; ALL-LABEL: result_is_multiplied:
; ALL: v_add_f32
; ALL-NEXT: s_nop 1
; ALL-NEXT: v_mfma_f32_16x16x4{{_?}}f32
; GFX90A-NEXT: s_nop 10
; GFX942-NEXT: s_nop 10
; GFX950-NEXT: s_nop 11
; ALL-NEXT: v_mfma_f32_16x16x4{{_?}}f32
define <4 x float> @result_is_multiplied(float %a) {
  %b = fadd float %a, %a
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %b, float %b, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %x = extractelement <4 x float> %d, i32 0
  %e = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  ret <4 x float> %e
}

; ALL-LABEL: mask_and_transcendental:
; ALL: v_cmp_
; FORWARDS-NEXT: s_nop 1
; ALL-NEXT: v_cndmask_b32
; ALL-NEXT: v_rcp_f32
; FORWARDS-NEXT: s_nop 0
; ALL-NEXT: v_add_f32
define float @mask_and_transcendental(float %a, float %b, float %c) {
  %is_less = fcmp olt float %a, %b
  %chosen = select i1 %is_less, float %c, float %b
  %inverse = call float @llvm.amdgcn.rcp.f32(float %chosen)
  %r = fadd float %inverse, %a
  ret float %r
}

; ALL-LABEL: dot_is_read:
; ALL: v_dot4_i32_i8
; ALL-NEXT: s_nop 2
; ALL-NEXT: v_xor_b32
define i32 @dot_is_read(i32 %a, i32 %b, i32 %c) {
  %d = call i32 @llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %c, i1 false)
  %r = xor i32 %d, %c
  ret i32 %r
}

; A run of loads that XNACK may replay does not overwrite its own address.
; ALL-LABEL: replay:
; ALL: global_load_dword
; ALL-NEXT: s_nop 0
; ALL-NEXT: global_load_dword v{{[01]}}, v[0:1]
define i32 @replay(ptr addrspace(1) %p) {
  %q = getelementptr i32, ptr addrspace(1) %p, i32 9
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr addrspace(1) %q
  %r = add i32 %x, %y
  ret i32 %r
}

declare <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half>, <4 x half>, <16 x float>, i32, i32, i32)
declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half>, <4 x half>, <4 x float>, i32, i32, i32)
declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float, float, <4 x float>, i32, i32, i32)
declare float @llvm.amdgcn.rcp.f32(float)
declare i32 @llvm.amdgcn.sdot4(i32, i32, i32, i1)
