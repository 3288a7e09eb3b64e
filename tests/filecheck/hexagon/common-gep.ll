; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-common-gep %s -o - | FileCheck %s --check-prefix=OFF

@g = global [8 x i32] zeroinitializer

; CHECK-LABEL: three:
; CHECK: = ##g
; CHECK-NOT: ##
; CHECK: .size three
; OFF-COUNT-3: memw(##g
define i32 @three() {
  %a = load i32, ptr @g
  %b = load i32, ptr getelementptr (i8, ptr @g, i32 8)
  %c = load i32, ptr getelementptr (i8, ptr @g, i32 20)
  %d = mul i32 %a, %b
  %e = xor i32 %d, %c
  ret i32 %e
}

; Two accesses gain nothing from a base.
; CHECK-LABEL: two:
; CHECK-COUNT-2: memw(##g
define i32 @two() {
  %a = load i32, ptr @g
  %b = load i32, ptr getelementptr (i8, ptr @g, i32 8)
  %d = mul i32 %a, %b
  ret i32 %d
}
