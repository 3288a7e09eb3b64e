; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-split-double %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: one_half:
; CHECK: = or(r0,#12)
; OFF: r1:0 = or(r1:0,r{{[0-9]+}}:
define i64 @one_half(i64 %x) {
  %y = or i64 %x, 12
  ret i64 %y
}

; CHECK-LABEL: two_pairs:
; CHECK: r1:0 = or(r1:0,r3:2)
define i64 @two_pairs(i64 %x, i64 %y) {
  %z = or i64 %x, %y
  ret i64 %z
}
