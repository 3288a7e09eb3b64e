; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-bit-simplify %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: store_high:
; CHECK: memh(r0+#0) = r1.h
; OFF-NOT: .h
define void @store_high(ptr %p, i32 %x) {
  %s = lshr i32 %x, 16
  %t = trunc i32 %s to i16
  store i16 %t, ptr %p
  ret void
}

; CHECK-LABEL: high_halves:
; CHECK: mpy(r0.h,r1.h)
define i32 @high_halves(i32 %a, i32 %b) {
  %x = ashr i32 %a, 16
  %y = ashr i32 %b, 16
  %m = mul i32 %x, %y
  ret i32 %m
}

; CHECK-LABEL: unsigned_halves:
; CHECK: mpyi(
define i32 @unsigned_halves(i32 %a, i32 %b) {
  %x = lshr i32 %a, 16
  %y = ashr i32 %b, 16
  %m = mul i32 %x, %y
  ret i32 %m
}
