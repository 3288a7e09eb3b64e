; The atomic intrinsics of LLVM 14 to 19 give the code of the instructions that LLVM 22 turns them into.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj %s -o %t.old
; RUN: opt -S %s | xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj | cmp - %t.old
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s | FileCheck %s

source_filename = "old-atomics"

; CHECK: global_atomic_inc
; CHECK: ds_dec_rtn_u64
; CHECK: flat_atomic_inc
; CHECK: ds_add_rtn_f32
; CHECK: global_atomic_cmpswap
define void @all(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr %flat, i32 %i, i64 %l, float %f) {
  %a = call i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1) %global, i32 %i, i32 2, i32 0, i1 false)
  %b = call i64 @llvm.amdgcn.atomic.dec.i64.p3(ptr addrspace(3) %local, i64 %l, i32 4, i32 0, i1 true)
  store i64 %b, ptr addrspace(1) %global
  %c = call i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr %flat, i32 %a, i32 5, i32 1, i1 false)
  %d = call float @llvm.amdgcn.ds.fadd.f32(ptr addrspace(3) %local, float %f, i32 0, i32 0, i1 false)
  %e = call float @llvm.amdgcn.ds.fmax.f32(ptr addrspace(3) %local, float %d, i32 6, i32 0, i1 false)
  %g = call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %global, float %e)
  ret void
}

declare i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1), i32, i32, i32, i1)
declare i64 @llvm.amdgcn.atomic.dec.i64.p3(ptr addrspace(3), i64, i32, i32, i1)
declare i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr, i32, i32, i32, i1)
declare float @llvm.amdgcn.ds.fadd.f32(ptr addrspace(3), float, i32, i32, i1)
declare float @llvm.amdgcn.ds.fmax.f32(ptr addrspace(3), float, i32, i32, i1)
declare float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1), float)
