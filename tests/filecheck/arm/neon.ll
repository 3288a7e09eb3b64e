; NEON flushes subnormal numbers, so it computes floats only where the IR allows that.
; RUN: xllc -mattr=+neon -verify-machineinstrs %s -o - | FileCheck %s
target triple = "armv7-unknown-linux-gnueabihf"

; CHECK-LABEL: exact:
; CHECK-COUNT-4: vadd.f32 s
define <4 x float> @exact(<4 x float> %a, <4 x float> %b) {
  %sum = fadd <4 x float> %a, %b
  ret <4 x float> %sum
}

; CHECK-LABEL: fast:
; CHECK: vadd.f32 q0, q0, q1
define <4 x float> @fast(<4 x float> %a, <4 x float> %b) {
  %sum = fadd fast <4 x float> %a, %b
  ret <4 x float> %sum
}

; CHECK-LABEL: flushing:
; CHECK: vadd.f32 q0, q0, q1
define <4 x float> @flushing(<4 x float> %a, <4 x float> %b) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %sum = fadd <4 x float> %a, %b
  ret <4 x float> %sum
}

; CHECK-LABEL: widening:
; CHECK: vmlal.u8 q0, d2, d3
define <8 x i16> @widening(<8 x i16> %sum, <8 x i8> %a, <8 x i8> %b) {
  %x = zext <8 x i8> %a to <8 x i16>
  %y = zext <8 x i8> %b to <8 x i16>
  %product = mul <8 x i16> %x, %y
  %next = add <8 x i16> %sum, %product
  ret <8 x i16> %next
}

; CHECK-LABEL: strided:
; CHECK: vld2.32
define <4 x i32> @strided(ptr %p) {
  %all = load <8 x i32>, ptr %p, align 4
  %even = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %sum = add <4 x i32> %even, %odd
  ret <4 x i32> %sum
}

; The arguments fill all the registers whose lanes can be a factor.
; CHECK-LABEL: factor:
; CHECK: vmul.i32 q{{[0-9]+}}, q{{[0-9]+}}, d{{[0-7]}}[1]
declare void @take(<4 x i32>, <4 x i32>, <4 x i32>, <4 x i32>)
define void @factor(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, <4 x i32> %d, ptr %p) {
  %pair = load volatile <2 x i32>, ptr %p
  %spread = shufflevector <2 x i32> %pair, <2 x i32> poison, <4 x i32> splat (i32 1)
  %product = mul <4 x i32> %a, %spread
  store <4 x i32> %product, ptr %p
  call void @take(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, <4 x i32> %d)
  ret void
}
