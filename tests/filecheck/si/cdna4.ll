; gfx950's own intrinsics and AGPRs in assembly. They are not simulated, so the encoder is held against llvm-mc.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 %s -o %t.s && FileCheck %s < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx950 -filetype=obj %t.s -o %t.mc.o
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -filetype=obj %s -o %t.o
; RUN: diff <(llvm-readelf -x .text %t.o) <(llvm-readelf -x .text %t.mc.o)
; RUN: not xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - 2>&1 | grep 'function .scaled.*mfma.scale.*-mcpu=gfx950 has it'

; CHECK-LABEL: scaled:
; CHECK: v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:15], v[0:3], v20, v21 op_sel:[1,0,0] op_sel_hi:[0,1,0] blgp:4
define <4 x float> @scaled(<4 x float> %c, <8 x i32> %a, <8 x i32> %b, i32 %one, i32 %other) {
  %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v8i32(<8 x i32> %a, <8 x i32> %b, <4 x float> %c, i32 0, i32 4, i32 1, i32 %one, i32 2, i32 %other)
  ret <4 x float> %r
}

; CHECK-LABEL: narrowed:
; CHECK: v_cvt_pk_bf16_f32 v0, v0, v1
define <2 x bfloat> @narrowed(<2 x float> %x) {
  %r = fptrunc <2 x float> %x to <2 x bfloat>
  ret <2 x bfloat> %r
}

; CHECK-LABEL: eight_bits:
; CHECK: v_cvt_pk_fp8_f32 v2, v0, v1 op_sel:[0,0,1]
; CHECK: v_lshrrev_b32_e32 [[BYTE:v[0-9]+]], 24, v2
; CHECK: v_cvt_f32_fp8_e32 v0, [[BYTE]]
define float @eight_bits(float %x, float %y, i32 %old) {
  %word = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %x, float %y, i32 %old, i1 true)
  %r = call float @llvm.amdgcn.cvt.f32.fp8(i32 %word, i32 3)
  ret float %r
}

; CHECK-LABEL: swapped:
; CHECK: v_add_u32
; CHECK-NEXT: v_mov_b32_e32 v1, v0
; CHECK-NEXT: s_nop 1
; CHECK-NEXT: v_permlane32_swap_b32 v0, v1
define { i32, i32 } @swapped(i32 %x) {
  %y = add i32 %x, 1
  %r = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %y, i32 %y, i1 false, i1 false)
  ret { i32, i32 } %r
}

; Of two marked groups of loads, only the first is waited for.
; CHECK-LABEL: staged:
; CHECK: s_mov_b32 m0,
; CHECK: buffer_load_dwordx4 {{.*}} offen lds
; CHECK: buffer_load_dwordx4 {{.*}} offen offset:16 lds
; CHECK-NEXT: s_waitcnt vmcnt(1)
; CHECK: ds_read_b64_tr_b16 {{.*}} offset:8
define <4 x half> @staged(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %tile, i32 %offset) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %tile, i32 16, i32 %offset, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %tile, i32 16, i32 %offset, i32 0, i32 16, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %place = getelementptr i8, ptr addrspace(3) %tile, i32 8
  %r = call <4 x half> @llvm.amdgcn.ds.read.tr16.b64.v4f16(ptr addrspace(3) %place)
  ret <4 x half> %r
}

; CHECK-LABEL: in_agprs:
; CHECK: v_accvgpr_write_b32 a0, v0
; CHECK: v_accvgpr_mov_b32 a{{[0-9]+}}, a0
; CHECK: v_accvgpr_read_b32 v0, a
define i32 @in_agprs(i32 %x) {
  %r = call i32 asm "v_accvgpr_mov_b32 $0, $1", "=a,a"(i32 %x)
  ret i32 %r
}

declare <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v8i32(<8 x i32>, <8 x i32>, <4 x float>, i32, i32, i32, i32, i32, i32)
declare i32 @llvm.amdgcn.cvt.pk.fp8.f32(float, float, i32, i1)
declare float @llvm.amdgcn.cvt.f32.fp8(i32, i32)
declare { i32, i32 } @llvm.amdgcn.permlane32.swap(i32, i32, i1, i1)
declare void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8), ptr addrspace(3), i32, i32, i32, i32, i32)
declare void @llvm.amdgcn.asyncmark()
declare void @llvm.amdgcn.wait.asyncmark(i16)
declare <4 x half> @llvm.amdgcn.ds.read.tr16.b64.v4f16(ptr addrspace(3))
