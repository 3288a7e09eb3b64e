; RUN: xllc-opt -mtriple=hexagon -passes=hexagon-gen-pred %s | FileCheck %s

; CHECK-LABEL: @truths(
; CHECK-NOT: zext
; CHECK: xor i1 %a, %b
define i1 @truths(i1 %a, i1 %b) {
  %x = zext i1 %a to i32
  %y = zext i1 %b to i32
  %z = xor i32 %x, %y
  %t = icmp ne i32 %z, 0
  ret i1 %t
}

; CHECK-LABEL: @a_word(
; CHECK: icmp ne i32 %z, 0
define i1 @a_word(i1 %a, i32 %y) {
  %x = zext i1 %a to i32
  %z = xor i32 %x, %y
  %t = icmp ne i32 %z, 0
  ret i1 %t
}
