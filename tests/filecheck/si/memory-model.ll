; What the simulator cannot show: caches, PCIe, and the replay of accesses.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - | FileCheck %s --check-prefixes=CHECK,REPLAY
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -mattr=-xnack %s -o - | FileCheck %s --check-prefixes=CHECK,PLAIN

; CHECK-LABEL: after_device_fence:
; CHECK: buffer_wbinvl1_vol
; CHECK: global_load_dword
define amdgpu_kernel void @after_device_fence(ptr addrspace(1) %in, ptr addrspace(3) %out) {
  fence syncscope("agent") acquire
  %value = load i32, ptr addrspace(1) %in
  store i32 %value, ptr addrspace(3) %out
  ret void
}

; Another wave of the group can have written only what this kernel writes somewhere.
; CHECK-LABEL: after_group_fence:
; CHECK-DAG: s_load_dword {{.*}}, 0x40
; CHECK-DAG: global_load_dword {{.*}} offset:32
define amdgpu_kernel void @after_group_fence(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  fence syncscope("workgroup") acquire
  %unwritten = getelementptr i8, ptr addrspace(1) %in, i32 64
  %written = getelementptr i8, ptr addrspace(1) %out, i32 32
  %a = load i32, ptr addrspace(1) %unwritten
  %b = load i32, ptr addrspace(1) %written
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: across_the_bus:
; CHECK: global_atomic_add
; CHECK: global_atomic_cmpswap
; CHECK: global_atomic_xor
; CHECK: ds_or_b32
define void @across_the_bus(ptr addrspace(1) %global, ptr addrspace(3) %local, i32 %x) {
  atomicrmw sub ptr addrspace(1) %global, i32 %x monotonic
  atomicrmw and ptr addrspace(1) %global, i32 %x monotonic
  atomicrmw xor ptr addrspace(1) %global, i32 %x monotonic, !amdgpu.no.remote.memory !{}
  atomicrmw or ptr addrspace(3) %local, i32 %x monotonic
  ret void
}

; CHECK-LABEL: in_bounds:
; CHECK: flat_load_dword v0, v[0:1] offset:40
define i32 @in_bounds(ptr %base) {
  %place = getelementptr inbounds i8, ptr %base, i32 40
  %value = load i32, ptr %place
  ret i32 %value
}

; CHECK-LABEL: run_of_loads:
; CHECK: global_load_dword v2, v[0:1]
; REPLAY-NEXT: s_nop 0
; CHECK-NEXT: global_load_dword v{{[01]}}, v[0:1]
; PLAIN: amdhsa.target: !str 'amdgcn-amd-amdhsa--gfx900:xnack-'
define i32 @run_of_loads(ptr addrspace(1) %first) {
  %second = getelementptr i8, ptr addrspace(1) %first, i64 512
  %a = load i32, ptr addrspace(1) %first
  %b = load i32, ptr addrspace(1) %second
  %sum = xor i32 %a, %b
  ret i32 %sum
}
