; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-opt-szext %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: by_intrinsic:
; CHECK-NOT: sxth
; CHECK: .size by_intrinsic
; OFF: sxth
define i32 @by_intrinsic(i32 %a, i32 %b) {
  %s = call i32 @llvm.hexagon.A2.addh.l16.sat.ll(i32 %a, i32 %b)
  %t = trunc i32 %s to i16
  %e = sext i16 %t to i32
  ret i32 %e
}

; CHECK-LABEL: by_abi:
; CHECK-NOT: sxth
; CHECK: .size by_abi
define i32 @by_abi(i16 signext %a) {
  %e = sext i16 %a to i32
  ret i32 %e
}

; CHECK-LABEL: other_sign:
; CHECK: sxth
define i32 @other_sign(i32 %a) {
  %s = call i32 @llvm.hexagon.A2.satuh(i32 %a)
  %t = trunc i32 %s to i16
  %e = sext i16 %t to i32
  ret i32 %e
}

declare i32 @llvm.hexagon.A2.addh.l16.sat.ll(i32, i32)
declare i32 @llvm.hexagon.A2.satuh(i32)
