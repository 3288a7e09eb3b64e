; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-nvj %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: walks:
; CHECK: { [[NEXT:r[0-9]+]] = memw(
; CHECK-NEXT: if (!cmp.eq([[NEXT]].new,#0)) jump:t
; OFF-NOT: .new,
define void @walks(ptr %first) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %first, %entry ], [ %next, %loop ]
  %next = load volatile ptr, ptr %p
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A new-value jump compares with 0 to 31 only.
; CHECK-LABEL: large_constant:
; CHECK-NOT: .new,
define void @large_constant(ptr %p) {
entry:
  br label %loop
loop:
  %v = load volatile i32, ptr %p
  %more = icmp ne i32 %v, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
