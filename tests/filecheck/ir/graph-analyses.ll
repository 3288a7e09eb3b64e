; RUN: xllc-opt -passes='print<domtree>,print<postdomtree>,print<loops>,print<block-freq>' -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: 'domtree'
; CHECK:      %inner: %outer
; CHECK-NEXT: %latch: %inner
; CHECK-NEXT: %done: %entry
; CHECK-LABEL: 'postdomtree'
; CHECK-NEXT: %entry: %done
; CHECK-NEXT: %outer: %inner
; CHECK-LABEL: 'loops'
; CHECK-NEXT: depth 1: %outer %inner %latch
; CHECK-NEXT: depth 2: %inner
; CHECK-LABEL: 'block-freq'
; CHECK:      %outer: 3.000
; CHECK-NEXT: %inner: 36.000
; CHECK-NEXT: %latch: 3.000
; CHECK-NEXT: %done: 1.000
define void @nest(i1 %a, i1 %b, i1 %c) {
entry:
  br i1 %a, label %outer, label %done, !prof !0
outer:
  br label %inner
inner:
  br i1 %b, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 3}
