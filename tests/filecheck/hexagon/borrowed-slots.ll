; RUN: xllc -mtriple=hexagon -opt-disable=hexagon-early-if,hexagon-cfg-opt,tail-duplication %s -o - | FileCheck %s

; A load may fault, so it takes the branch's predicate.
; CHECK-LABEL: guarded:
; CHECK: { p0 = cmp.eq(r0,#0)
; CHECK-NEXT: if (!p0.new) {{r[0-9]+}} = memw(r0+#0)
; CHECK-NEXT: if (p0.new) jump
define void @guarded(ptr %p) nounwind {
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %other, label %next, !prof !0
next:
  %x = load i32, ptr %p
  %y = mul i32 %x, %x
  store i32 %y, ptr %p
  ret void
other:
  tail call void @elsewhere()
  ret void
}

; CHECK-LABEL: two_jumps:
; CHECK: { [[FIRST:p[0-3]]] = cmp
; CHECK-NEXT: [[SECOND:p[0-3]]] = cmp
; CHECK-NEXT: if ({{!?}}[[FIRST]].new) jump
; CHECK-NEXT: if ({{!?}}[[SECOND]].new) jump
define i32 @two_jumps(i32 %a, i32 %b) nounwind {
  %first = icmp eq i32 %a, 100
  br i1 %first, label %other, label %next, !prof !0
next:
  %second = icmp sgt i32 %b, 200
  br i1 %second, label %other, label %last, !prof !0
last:
  ret i32 %a
other:
  tail call void @elsewhere()
  unreachable
}

; Saturation sets a flag, so it never runs in vain.
; CHECK-LABEL: flagged:
; CHECK: jump{{.*}} }
; CHECK: :sat
define i32 @flagged(i32 %a, i32 %b) nounwind {
  %first = icmp eq i32 %a, 100
  br i1 %first, label %other, label %next, !prof !0
next:
  %sum = call i32 @llvm.hexagon.A2.addsat(i32 %a, i32 %b)
  %r = mul i32 %sum, %sum
  ret i32 %r
other:
  tail call void @elsewhere()
  unreachable
}

declare void @elsewhere()
!0 = !{!"branch_weights", i32 1, i32 100}
