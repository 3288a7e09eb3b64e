; RUN: xllc-opt -mtriple=x86_64-linux -passes=prepare,legalize,combine,defer,verify -S %s -o - | FileCheck %s

; CHECK-LABEL: @rare(
; CHECK-NOT: mul
; CHECK: seldom:
; CHECK-NEXT: mul i32
define i32 @rare(i32 %x, i32 %y, i1 %go) {
  %product = mul i32 %x, %y
  br i1 %go, label %seldom, label %often, !prof !0
seldom:
  ret i32 %product
often:
  ret i32 %x
}

; Nothing moves into a loop.
; CHECK-LABEL: @outside(
; CHECK: mul i32
; CHECK: loop:
define void @outside(ptr %p, i32 %x, i32 %y) {
entry:
  %product = mul i32 %x, %y
  br label %loop
loop:
  store volatile i32 %product, ptr %p
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The step follows the last reader of the counter.
; CHECK-LABEL: @step(
; CHECK: store volatile i32 %i,
; CHECK: add i32 %i, 1
define void @step(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  store volatile i32 %i, ptr %p
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 99}
