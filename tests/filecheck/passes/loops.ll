; RUN: xllc-opt -passes=prepare,legalize,combine,loop-reduce,licm,sink,verify -S %s -o - | FileCheck %s

; The counter gives way to a pointer, which also ends the loop.
; CHECK-LABEL: @clear(
; CHECK:      %[[BYTES:.*]] = shl i64 %n, 2
; CHECK-NEXT: %[[END:.*]] = getelementptr i8, ptr %p, i64 %[[BYTES]]
; CHECK:      loop:
; CHECK-NEXT: %[[AT:.*]] = phi ptr [ %p, %entry ], [ %[[NEXT:.*]], %loop ]
; CHECK-NEXT: store i32 0, ptr %[[AT]]
; CHECK-NEXT: %[[NEXT]] = getelementptr i8, ptr %[[AT]], i64 4
; CHECK-NEXT: icmp eq ptr %[[NEXT]], %[[END]]
define void @clear(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A search may have a bound so high that the last address would wrap, so its counter stays.
; CHECK-LABEL: @search(
; CHECK: icmp eq i64 %next, %n
define void @search(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %found = icmp eq i32 %x, 0
  br i1 %found, label %exit, label %latch
latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Two rows of a column share one pointer, and a 32-bit counter is seen through its extension.
; CHECK-LABEL: @column(
; CHECK:      loop:
; CHECK-NOT:  mul
; CHECK:      %[[FIRST:.*]] = phi ptr
; CHECK-NOT:  {{mul|phi ptr}}
; CHECK:      store i32 0, ptr %[[FIRST]]
; CHECK-NEXT: %[[SECOND:.*]] = getelementptr i8, ptr %[[FIRST]], i64 %
; CHECK-NEXT: store i32 1, ptr %[[SECOND]]
define void @column(ptr %p, i32 %width, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %row = mul nsw i32 %i, %width
  %at = getelementptr i32, ptr %p, i32 %row
  store i32 0, ptr %at
  %odd = or disjoint i32 %i, 1
  %row.odd = mul nsw i32 %odd, %width
  %at.odd = getelementptr i32, ptr %p, i32 %row.odd
  store i32 1, ptr %at.odd
  %next = add nsw i32 %i, 2
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The invariant part of an address leaves the loop, but a division that may trap does not.
; CHECK-LABEL: @invariant(
; CHECK:      shl i64 %j, 2
; CHECK-NEXT: %[[BASE:.*]] = getelementptr i8, ptr %p
; CHECK:      loop:
; CHECK:      getelementptr i8, ptr %[[BASE]]
; CHECK:      udiv
define void @invariant(ptr %p, i64 %j, ptr %f) {
entry:
  br label %loop
loop:
  %i = call i64 %f()
  %at = getelementptr [16 x i32], ptr %p, i64 %i, i64 %j
  %q = udiv i64 100, %j
  store i64 %q, ptr %at, align 8
  br label %loop
}
