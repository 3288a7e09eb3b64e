; RUN: xllc -march=x86-64 %s -o - | FileCheck %s

; `adc` reads the compare's flags, but leaves others.
; CHECK-LABEL: overwritten:
; CHECK: cmpl $84
; CHECK: adcl $0
; CHECK: cmpl $84
; CHECK-NEXT: cmov
define void @overwritten(i32 %x, i32 %count, ptr %one, ptr %other) {
  %below = icmp ult i32 %x, 84
  %carry = zext i1 %below to i32
  %sum = add i32 %count, %carry
  %chosen = select i1 %below, ptr %one, ptr %other
  store i32 %sum, ptr %chosen
  ret void
}
