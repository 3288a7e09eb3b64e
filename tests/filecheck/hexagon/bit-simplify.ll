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

; CHECK-LABEL: accumulated_halves:
; CHECK: += mpy(r1.h,r{{[0-9]+}}.l)
define i32 @accumulated_halves(i32 %sum, i32 %a, ptr %p) {
  %x = ashr i32 %a, 16
  %half = load i16, ptr %p
  %y = sext i16 %half to i32
  %m = mul i32 %y, %x
  %r = add i32 %sum, %m
  ret i32 %r
}

; CHECK-LABEL: joined_halves:
; CHECK: combine(r1.l,r0.h)
define i32 @joined_halves(i32 %a, i32 %b) {
  %low = lshr i32 %a, 16
  store i32 %low, ptr null
  %high = shl i32 %b, 16
  %r = or i32 %low, %high
  ret i32 %r
}
