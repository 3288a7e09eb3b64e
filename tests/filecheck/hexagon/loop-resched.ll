; RUN: xllc-opt -mtriple=hexagon -passes=hexagon-loop-resched %s | FileCheck %s

; CHECK-LABEL: @merges(
; CHECK: entry:
; CHECK-NEXT: shl i32 %start, 2
; CHECK: loop:
; CHECK-NOT: shl
; CHECK: shl i32 %v, 5
define void @merges(ptr %p, i32 %start, i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %up = shl i32 %x, 2
  %v = atomicrmw xchg ptr %p, i32 %up monotonic
  %next = shl i32 %v, 3
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @has_nothing_to_merge_with(
; CHECK: %up = shl i32 %x, 2
define void @has_nothing_to_merge_with(ptr %p, i32 %start, i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %up = shl i32 %x, 2
  %v = atomicrmw xchg ptr %p, i32 %up monotonic
  %next = lshr i32 %v, 3
  br i1 %again, label %loop, label %done
done:
  ret void
}
