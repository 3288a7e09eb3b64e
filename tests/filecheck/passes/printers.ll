; RUN: xllc-opt -passes='print<tti>,print<cost-model>' -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: 'tti'
; CHECK-NEXT:  bottom
; CHECK-LABEL: 'cost-model'
; CHECK-NEXT:  cost 4: %sum = add <4 x i32>
; CHECK-NEXT:  cost 1: ret
define <4 x i32> @untargeted(<4 x i32> %x) {
  %sum = add <4 x i32> %x, %x
  ret <4 x i32> %sum
}
