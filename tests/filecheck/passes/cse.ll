; RUN: xllc-opt -passes=prepare,simplify-cfg,cse,verify -S %s -o - | FileCheck %s

; CHECK-LABEL: @past_a_store(
; CHECK: %first = load
; CHECK-NOT: load
; CHECK: add i32 %first, %first
define i32 @past_a_store(ptr noalias %p, ptr %q) {
  %first = load i32, ptr %p
  store i32 0, ptr %q
  %second = load i32, ptr %p
  %sum = add i32 %first, %second
  ret i32 %sum
}

; CHECK-LABEL: @clobbered(
; CHECK: add i32 %first, %second
define i32 @clobbered(ptr %p, ptr %q) {
  %first = load i32, ptr %p
  store i32 0, ptr %q
  %second = load i32, ptr %p
  %sum = add i32 %first, %second
  ret i32 %sum
}

; The copy promised less, so the survivor does too. The decided branch and the idle counter go.
; CHECK-LABEL: @flags_and_cycles(
; CHECK-NEXT: entry:
; CHECK-NEXT: %one = add i32 %x, %y
; CHECK-NEXT: br label %loop
; CHECK-NOT: phi
; CHECK: store i32 %one
; CHECK-NOT: ret
; CHECK: }
define void @flags_and_cycles(i32 %x, i32 %y, ptr %p) {
entry:
  %one = add nsw i32 %x, %y
  br i1 true, label %loop, label %never
loop:
  %idle = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %idle, 1
  %other = add i32 %y, %x
  store i32 %other, ptr %p
  br label %loop
never:
  ret void
}
