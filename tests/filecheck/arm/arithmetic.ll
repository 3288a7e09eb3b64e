; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: shifted:
; CHECK: rsb [[DIFFERENCE:r[0-9]+]], r1, r0, lsl #3
; CHECK-NEXT: bic r0, [[DIFFERENCE]], r1, lsr r2
define i32 @shifted(i32 %a, i32 %b, i32 %c) {
  %up = shl i32 %a, 3
  %difference = sub i32 %up, %b
  %down = lshr i32 %b, %c
  %not = xor i32 %down, -1
  %result = and i32 %difference, %not
  ret i32 %result
}

; CHECK-LABEL: fields:
; CHECK: ubfx r1, r1, #5, #11
; CHECK-NEXT: bfi r0, r1, #8, #12
define i32 @fields(i32 %word, i32 %from) {
  %down = lshr i32 %from, 5
  %field = and i32 %down, 2047
  %up = shl nuw nsw i32 %field, 8
  %hollow = and i32 %word, -1048321
  %result = or disjoint i32 %hollow, %up
  ret i32 %result
}

; CHECK-LABEL: halves:
; CHECK: smlabt r0, r0, r1, r2
define i32 @halves(i16 %a, i32 %b, i32 %sum) {
  %bottom = sext i16 %a to i32
  %top = ashr i32 %b, 16
  %product = mul nsw i32 %bottom, %top
  %result = add i32 %product, %sum
  ret i32 %result
}

; CHECK-LABEL: carry:
; CHECK: adds r0, r0, r2
; CHECK-NEXT: adc r1, r1, r3
define i64 @carry(i64 %a, i64 %b) {
  %sum = add i64 %a, %b
  ret i64 %sum
}

; Both words move on one compare.
; CHECK-LABEL: lesser:
; CHECK: cmp r0, r2
; CHECK-NEXT: sbcs {{r[0-9]+}}, r1, r3
; CHECK-NEXT: mov{{lt|ge}}
; CHECK-NEXT: mov{{lt|ge}}
; CHECK-NOT: cmp
; CHECK: bx lr
define i64 @lesser(i64 %a, i64 %b) {
  %less = icmp slt i64 %a, %b
  %result = select i1 %less, i64 %a, i64 %b
  ret i64 %result
}

; CHECK-LABEL: accumulate:
; CHECK-DAG: vmla.f64 d0, d1, d2
; CHECK-DAG: vldr [[TENTH:d[0-9]+]], [[LITERAL:.Ltmp[0-9_]+]]
; CHECK: vmul.f64 d0, d0, [[TENTH]]
; CHECK: [[LITERAL]]:
; CHECK-NEXT: .long 2576980378
; CHECK-NEXT: .long 1069128089
define double @accumulate(double %sum, double %a, double %b) {
  %total = call double @llvm.fmuladd.f64(double %a, double %b, double %sum)
  %result = fmul double %total, 0.1
  ret double %result
}
