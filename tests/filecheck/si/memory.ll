; RUN: xllc -mtriple=amdgcn-mesa-mesa3d -mcpu=tahiti -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,SI
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX9

@tile = internal addrspace(3) global [256 x i32] poison

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.lifetime.start.p5(ptr addrspace(5))
declare void @llvm.lifetime.end.p5(ptr addrspace(5))

; CHECK-LABEL: scalar_base:
; SI: buffer_load_dwordx4 {{.*}} offen offset:32
; GFX9: global_load_dwordx4 v[{{.*}}], v{{[0-9]+}}, s[{{.*}}] offset:32
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NEXT: store_dwordx4
define amdgpu_kernel void @scalar_base(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %id
  %ahead = getelementptr i8, ptr addrspace(1) %mine, i64 32
  %value = load <4 x i32>, ptr addrspace(1) %ahead
  store <4 x i32> %value, ptr addrspace(1) %mine
  ret void
}

; Only the load before the store may use the scalar cache.
; CHECK-LABEL: scalar_cache:
; CHECK: s_load_dword s
; CHECK: store_dword
; CHECK: {{buffer|global}}_load_dword v
define amdgpu_kernel void @scalar_cache(ptr addrspace(1) %one, ptr addrspace(1) %other) {
  %before = load i32, ptr addrspace(1) %one
  store i32 %before, ptr addrspace(1) %other
  %later = getelementptr i32, ptr addrspace(1) %one, i32 9
  %after = load i32, ptr addrspace(1) %later
  store i32 %after, ptr addrspace(1) %one
  ret void
}

; CHECK-LABEL: paired:
; SI: s_mov_b32 m0, -1
; CHECK: ds_read2_b32 {{.*}} offset1:9
; CHECK: 1024 bytes of LDS
define amdgpu_kernel void @paired(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %near = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %id
  %far = getelementptr inbounds i32, ptr addrspace(3) %near, i32 9
  %one = load i32, ptr addrspace(3) %near
  %other = load i32, ptr addrspace(3) %far
  %sum = add i32 %one, %other
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: ordered:
; CHECK: store_dword
; CHECK: s_waitcnt vmcnt(0)
; CHECK: atomic_add
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: buffer_wbinvl1
define amdgpu_kernel void @ordered(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 5, ptr addrspace(1) %data
  %old = atomicrmw add ptr addrspace(1) %flag, i32 1 syncscope("agent") acq_rel
  ret void
}

; CHECK-LABEL: promoted:
; CHECK: v_cndmask_b32
; CHECK: 0 bytes of scratch
define amdgpu_kernel void @promoted(ptr addrspace(1) %out, <4 x i32> %values) {
  %array = alloca <4 x i32>, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store <4 x i32> %values, ptr addrspace(5) %array
  %cell = getelementptr i32, ptr addrspace(5) %array, i32 %id
  %value = load i32, ptr addrspace(5) %cell
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; The second object takes the first one's place, and the third overlaps both in time.
; CHECK-LABEL: shared:
; CHECK: 1400 bytes of scratch
define amdgpu_kernel void @shared() {
  %first = alloca [1000 x i8], addrspace(5)
  %second = alloca [600 x i8], addrspace(5)
  %third = alloca [400 x i8], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %first)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %third)
  store volatile i8 1, ptr addrspace(5) %first
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %first)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %second)
  store volatile i8 2, ptr addrspace(5) %second
  store volatile i8 3, ptr addrspace(5) %third
  ret void
}
