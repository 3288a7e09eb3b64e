; RUN: xllc -mtriple=hexagon -opt-disable=hexagon-pipeliner %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -opt-disable=hexagon-pipeliner,hexagon-modifiers %s -o - | FileCheck %s --check-prefix=OFF

; CHECK: m0 = r
; CHECK: .LBB
; CHECK-NOT: m0 =
; CHECK: endloop0
; OFF: {{^}}.LBB
; OFF: m0 = r
; OFF: endloop0
define i32 @ring(ptr %start, i32 %length) nounwind {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = phi ptr [ %start, %entry ], [ %after, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %both = call { i32, ptr } @llvm.hexagon.L2.loadri.pci(ptr %at, i32 4, i32 %length, ptr %start)
  %word = extractvalue { i32, ptr } %both, 0
  %after = extractvalue { i32, ptr } %both, 1
  %more = add i32 %sum, %word
  %next = add i32 %trip, 1
  %done = icmp eq i32 %next, 100
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}
