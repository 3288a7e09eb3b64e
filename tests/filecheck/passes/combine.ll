; RUN: xllc-opt -passes=prepare,legalize,combine,verify -S %s -o - | FileCheck %s

; CHECK-LABEL: @canonical(
; CHECK-NEXT: %[[LESS:.*]] = add i32 %x, -3
; CHECK-NEXT: shl i32 %[[LESS]], 3
define i32 @canonical(i32 %x) {
  %less = sub i32 %x, 3
  %scaled = mul i32 8, %less
  ret i32 %scaled
}

; The first mask is known to change nothing, and no one looks at what the second clears.
; CHECK-LABEL: @masks(
; CHECK-NOT: and
; CHECK: store i8
define void @masks(i32 %x, i32 %y, ptr %p) {
  %top = lshr i32 %x, 24
  %byte = and i32 %top, 255
  %low = and i32 %y, 65535
  %sum = add i32 %byte, %low
  %narrow = trunc i32 %sum to i8
  store i8 %narrow, ptr %p
  ret void
}

; CHECK-LABEL: @field(
; CHECK-NEXT: %[[AT:.*]] = getelementptr i8, ptr %p, i64 2
; CHECK-NEXT: load i8, ptr %[[AT]], align 2
define i32 @field(ptr %p) {
  %word = load i32, ptr %p
  %shifted = lshr i32 %word, 16
  %byte = and i32 %shifted, 255
  ret i32 %byte
}

; CHECK-LABEL: @volatile_field(
; CHECK-NEXT: load volatile i32
define i32 @volatile_field(ptr %p) {
  %word = load volatile i32, ptr %p
  %byte = and i32 %word, 255
  ret i32 %byte
}

; CHECK-LABEL: @range_check(
; CHECK-NOT: and
; CHECK: icmp ult i32 {{.*}}, 10
define i1 @range_check(i8 zeroext %c, ptr %p) {
  %x = load i8, ptr %p
  %digit = add i8 %x, -48
  %is = icmp ult i8 %digit, 10
  ret i1 %is
}

; A range that ends at zero wraps around, and bounds nothing.
; CHECK-LABEL: @ranges(
; CHECK: and i32 %wrapping, 1023
; CHECK-NEXT: add i32 %small,
define i32 @ranges(ptr %f) {
  %small = call range(i32 0, 1024) i32 %f()
  %wrapping = call range(i32 1, 0) i32 %f()
  %a = and i32 %small, 1023
  %b = and i32 %wrapping, 1023
  %sum = add i32 %a, %b
  ret i32 %sum
}

; The weights follow the successors.
; CHECK-LABEL: @negated_branch(
; CHECK-NEXT: br i1 %c, label %no, label %yes, !prof !{!"branch_weights", i32 9, i32 1}
define i32 @negated_branch(i1 %c) {
  %not = xor i1 %c, true
  br i1 %not, label %yes, label %no, !prof !0
yes:
  ret i32 1
no:
  ret i32 0
}

!0 = !{!"branch_weights", i32 1, i32 9}
