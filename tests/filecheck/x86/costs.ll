; RUN: xllc-opt -mtriple=x86_64-linux-gnu -passes='print<cost-model>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=SSE2
; RUN: xllc-opt -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes='print<cost-model>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=AVX2

; SSE2: cost 2: %sum
; SSE2: cost 14: %product
; SSE2: cost 16: %shifted
; AVX2: cost 1: %sum
; AVX2: cost 2: %product
; AVX2: cost 1: %shifted
define void @costs(<8 x i32> %a, <8 x i32> %b) {
  %sum = add <8 x i32> %a, %b
  %product = mul <8 x i32> %a, %b
  %shifted = shl <8 x i32> %a, %b
  ret void
}
