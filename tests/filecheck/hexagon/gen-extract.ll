; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-gen-extract %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: field:
; CHECK: extractu(r0,#5,#7)
; OFF-LABEL: field:
; OFF-NOT: extractu
; OFF: .size field
define i32 @field(i32 %x) {
  %s = lshr i32 %x, 7
  %m = and i32 %s, 31
  ret i32 %m
}

; CHECK-LABEL: signed:
; CHECK: extract(r0,#9,#3)
define i32 @signed(i32 %x) {
  %u = shl i32 %x, 20
  %d = ashr i32 %u, 23
  ret i32 %d
}

; CHECK-LABEL: mask_with_a_gap:
; CHECK-NOT: extractu
define i32 @mask_with_a_gap(i32 %x) {
  %s = lshr i32 %x, 7
  %m = and i32 %s, 29
  ret i32 %m
}
