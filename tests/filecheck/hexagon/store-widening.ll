; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-store-widening %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: aligned:
; CHECK: memw(r0+#0) = ##197121
; OFF-NOT: memw
define void @aligned(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  %r = getelementptr i8, ptr %p, i32 2
  store i8 1, ptr %p, align 4
  store i8 2, ptr %q
  store i16 3, ptr %r
  ret void
}

; CHECK-LABEL: unaligned:
; CHECK-COUNT-2: memb(
define void @unaligned(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}

; CHECK-LABEL: read_between:
; CHECK-COUNT-2: memb(r0
define i8 @read_between(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i32 1
  store i8 1, ptr %p, align 2
  %v = load i8, ptr %other
  store i8 2, ptr %q
  ret i8 %v
}
