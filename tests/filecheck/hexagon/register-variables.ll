; RUN: xllc -mtriple=hexagon -mattr=+reserved-r19 %s -o - | FileCheck %s
; RUN: not xllc -mtriple=hexagon %s -o - 2>&1 | FileCheck %s --check-prefix=FREE

; FREE: the register variable `r19` is not reserved

; The write stays, and is not undone on the way out.
; CHECK-LABEL: exchange:
; CHECK-NOT: mem
; CHECK-DAG: r{{[0-9]+}} = r19
; CHECK-DAG: r19 = r0
; CHECK-NOT: mem
; CHECK-LABEL: stack:
define i32 @exchange(i32 %new) {
  %old = call i32 @llvm.read_register.i32(metadata !0)
  call void @llvm.write_register.i32(metadata !0, i32 %new)
  ret i32 %old
}

; CHECK: r0 = r29
define i32 @stack() {
  %top = call i32 @llvm.read_register.i32(metadata !1)
  ret i32 %top
}

!0 = !{!"r19"}
!1 = !{!"sp"}
