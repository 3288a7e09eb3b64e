; RUN: xllc-opt -mtriple=hexagon -passes=typepromotion,verify -S %s -o - | FileCheck %s
; RUN: xllc-opt -mtriple=hexagon -passes=typepromotion -S %s -o - | opt -passes=verify -disable-output

; CHECK-LABEL: @range_check(
; CHECK: [[X:%.*]] = zext i8 %x to i32
; CHECK: %offset = add i32 [[X]], -48
; CHECK: icmp ult i32 %offset, 10
define i1 @range_check(ptr %p) {
  %x = load i8, ptr %p
  %offset = add i8 %x, -48
  %is_digit = icmp ult i8 %offset, 10
  ret i1 %is_digit
}

; The limit lies among the results that wrap, so it moves with them.
; CHECK-LABEL: @wrapped_limit(
; CHECK: %offset = add i32 {{.*}}, -254
; CHECK: icmp ugt i32 %offset, -156
define i1 @wrapped_limit(i8 zeroext %x) {
  %offset = add i8 %x, 2
  %above = icmp ugt i8 %offset, 100
  ret i1 %above
}

; CHECK-LABEL: @loop_counter(
; CHECK: %i = phi i32
; CHECK: getelementptr i8, ptr %p, i32 %i
; CHECK: [[LOW:%.*]] = trunc nuw i32 %i to i8
; CHECK: store i8 [[LOW]]
; CHECK: %next = add nuw i32 %i, 1
; CHECK: icmp ult i32 %next,
define void @loop_counter(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i32
  %at = getelementptr i8, ptr %p, i32 %index
  store i8 %i, ptr %at
  %next = add nuw nsw i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An extension to another narrow type is the sink of one tree and the source of the next.
; CHECK-LABEL: @two_trees(
; CHECK: %a = or i32
; CHECK: %wider = trunc nuw i32 %a to i16
; CHECK: %b = shl nuw i32
define i1 @two_trees(i8 zeroext %x, i8 zeroext %y) {
  %a = or i8 %x, %y
  %first = icmp ugt i8 %a, 7
  %wider = zext i8 %a to i16
  %b = shl nuw i16 %wider, 3
  %second = icmp ult i16 %b, 999
  %both = and i1 %first, %second
  ret i1 %both
}

; CHECK-LABEL: @may_wrap(
; CHECK: icmp ult i8
define i1 @may_wrap(i8 zeroext %x, i8 zeroext %y) {
  %sum = add i8 %x, %y
  %below = icmp ult i8 %sum, 10
  ret i1 %below
}

; CHECK-LABEL: @offset_used_twice(
; CHECK: icmp ult i8
define i1 @offset_used_twice(i8 zeroext %x, ptr %p) {
  %offset = add i8 %x, -48
  store i8 %offset, ptr %p
  %below = icmp ult i8 %offset, 10
  ret i1 %below
}

; CHECK-LABEL: @sign_bits(
; CHECK: icmp ult i8
define i1 @sign_bits(i8 zeroext %x) {
  %shifted = ashr i8 %x, 1
  %mixed = xor i8 %shifted, %x
  %below = icmp ult i8 %mixed, 10
  ret i1 %below
}

; Two extensions would save one.
; CHECK-LABEL: @does_not_pay(
; CHECK: icmp eq i8
define i1 @does_not_pay(i8 %x, i8 %y) {
  %both = and i8 %x, %y
  %none = icmp eq i8 %both, 0
  ret i1 %none
}
