; RUN: xllc -mtriple=x86_64-- %s -o - | FileCheck %s

; CHECK-LABEL: frame_size:
; CHECK: movq %rsp, %rbp
; CHECK: subq %{{[a-z]+}}, %rax
define i64 @frame_size() {
  %top = call i64 @llvm.read_register.i64(metadata !0)
  %frame = call i64 @llvm.read_register.i64(metadata !1)
  %size = sub i64 %frame, %top
  ret i64 %size
}

!0 = !{!"rsp"}
!1 = !{!"rbp"}
