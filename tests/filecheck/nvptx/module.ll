; RUN: xllc -march=nvptx64 -mcpu=sm_80 %s -o - | FileCheck %s

; The address at an odd offset raises the version from the GPU's 7.0.
; CHECK: .version 7.1
; CHECK-NEXT: .target sm_80{{$}}
; CHECK: .visible .const .align 1 .b8 small[1] = {5};
; CHECK-NEXT: .visible .global .align 8 .u64 early[1] = {generic(small)};
@early = addrspace(1) global ptr addrspacecast (ptr addrspace(4) @small to ptr), align 8
@small = addrspace(4) constant i3 5, align 1
; CHECK-NEXT: .extern .global .align 8 .u64 ring[1];
; CHECK-NEXT: .visible .global .align 8 .u64 ring[1] = {ring+8};
@ring = addrspace(1) global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @ring, i64 8), align 8
; CHECK-NEXT: .u8 packed[9] = {1, 0xFF(ring), 0xFF00(ring),
@packed = addrspace(1) global <{ i8, ptr addrspace(1) }> <{ i8 1, ptr addrspace(1) @ring }>
; CHECK-NEXT: {{^}}.global .align 4 .b8 a_$_b$[[#]][4];
; CHECK-NEXT: .b8 a_$_b[4];
; CHECK-NEXT: .b8 _$WARP_SZ[4];
@a.b = internal addrspace(1) global i32 0
@a_$_b = addrspace(1) global i32 0
@WARP_SZ = internal addrspace(1) global i32 0

; CHECK: .visible .entry exported(
; CHECK-NEXT: .param .u8
; CHECK-NEXT: .param .u32
; CHECK-NEXT: .param .u64 .ptr.global.align 16
; CHECK-NEXT: .param .align 8 .b8 {{.*}}[16]
; CHECK-NEXT: )
; CHECK-NEXT: .maxntid 1, 64
; CHECK-NEXT: .minnctapersm 2
; CHECK-NOT: .entry
@exported = alias void (i1, i24, ptr addrspace(1), ptr), ptr @the.kernel
define internal void @the.kernel(i1 %a, i24 %b, ptr addrspace(1) align 16 %c, ptr byval({ i8, i64 }) %d) "nvvm.minctasm"="2" {
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @the.kernel, !"kernel", i32 1, !"maxntidy", i32 64}
