; RUN: xllc -march=nvptx64 -mcpu=sm_80 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -march=nvptx64 -mcpu=sm_50 %s -o - | FileCheck %s --check-prefix=OLD

; CHECK: atom.relaxed.sys.global.add.u32
; CHECK-NEXT: fence.sc.gpu;
; CHECK-NEXT: atom.acquire.gpu.global.max.s32
; CHECK-NEXT: atom.acq_rel.cta.shared.cas.b32
; CHECK: ld.acquire.cta.global.b32
; CHECK-NEXT: st.release.sys.global.b32
; CHECK-NEXT: fence.acq_rel.gpu;
; CHECK-NOT: atom
; CHECK: ld.local.b32
; CHECK: st.local.b32

; OLD: atom.global.add.u32
; OLD-NEXT: membar.gl;
; OLD-NEXT: atom.global.max.s32
; OLD-NEXT: membar.gl;
; OLD: ld.volatile.global.b32
; OLD-NEXT: membar.cta;
define void @orderings(ptr addrspace(1) %global, ptr addrspace(3) %shared, i64 %index) {
  %own = alloca [4 x i32]
  %a = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic
  %b = atomicrmw max ptr addrspace(1) %global, i32 1 syncscope("device") seq_cst
  %c = cmpxchg ptr addrspace(3) %shared, i32 1, i32 2 acq_rel monotonic
  %d = load atomic i32, ptr addrspace(1) %global syncscope("block") acquire, align 4
  store atomic i32 %d, ptr addrspace(1) %global release, align 4
  fence syncscope("device") release
  %place = getelementptr i32, ptr %own, i64 %index
  %e = atomicrmw add ptr %place, i32 1 monotonic
  ret void
}
