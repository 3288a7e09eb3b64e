; RUN: xllc-opt -mtriple=armv7-linux-gnueabihf -passes='print<tti>,print<cost-model>' -disable-output %s 2>&1 | FileCheck %s --check-prefixes=CHECK,OLD
; RUN: xllc-opt -mtriple=armv7-linux-gnueabihf -mcpu=cortex-a15 -passes='print<tti>,print<cost-model>' -disable-output %s 2>&1 | FileCheck %s --check-prefixes=CHECK,NEW

; ARM's layer prices a word pair, and the basic one gains from that for a vector. A division is the basic layer's own.
; CHECK: arm
; CHECK: basic
; CHECK: bottom
; CHECK: cost 3: %wide = mul
; CHECK: cost 12: %lanes = mul
; OLD: cost 10: %quotient = udiv
; NEW: cost 1: %quotient = udiv
define void @costs(i64 %a, <4 x i64> %v, i32 %b, i32 %c) {
  %wide = mul i64 %a, %a
  %lanes = mul <4 x i64> %v, %v
  %quotient = udiv i32 %b, %c
  ret void
}
