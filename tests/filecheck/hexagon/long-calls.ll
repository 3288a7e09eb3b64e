; The extended calls of a program, and the thread-locals of one that is position-independent.
; RUN: xllc -mtriple=hexagon-linux-musl -mattr=+long-calls -relocation-model=pic %s -o %t.s && FileCheck %s < %t.s
; RUN: llvm-mc -triple=hexagon -filetype=obj %t.s -o - | llvm-readelf -r - | FileCheck %s --check-prefix=OBJECT
; RUN: xllc -mtriple=hexagon-linux-musl -mattr=+long-calls -relocation-model=pic -filetype=obj %s -o - \
; RUN:   | llvm-readelf -r - | FileCheck %s --check-prefix=OBJECT
; RUN: sed 's/PIC Level/PIE Level/' %s | xllc -mtriple=hexagon-linux-musl -relocation-model=pic -o - | FileCheck %s --check-prefix=PIE
@own = thread_local global i32 0
declare void @far(ptr)

; CHECK: call ##own@GDPLT
; CHECK: call ##far
; CHECK: jump ##far
; OBJECT: R_HEX_GD_PLT_B32_PCREL_X {{.*}} own
; OBJECT: R_HEX_GD_PLT_B22_PCREL_X {{.*}} own
; OBJECT: R_HEX_B32_PCREL_X {{.*}} far
; OBJECT: R_HEX_B22_PCREL_X {{.*}} far
; PIE: own@TPREL
define void @caller() {
  call void @far(ptr @own)
  tail call void @far(ptr null)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIC Level", i32 2}
