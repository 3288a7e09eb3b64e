; RUN: xllc -march=x86-64 -mcpu=x86-64-v3 -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: fused:
; CHECK: vfmadd{{[0-9]+}}ps {{.*}}%ymm0
; CHECK-NOT: vzeroupper
; CHECK: retq
define <8 x float> @fused(<8 x float> %a, <8 x float> %b, <8 x float> %c) {
  %r = call <8 x float> @llvm.fmuladd.v8f32(<8 x float> %a, <8 x float> %b, <8 x float> %c)
  ret <8 x float> %r
}

; Code that may be SSE's must not find the upper halves in use.
; CHECK-LABEL: widened:
; CHECK: vpmovzxwd {{.*}}, %ymm
; CHECK: vzeroupper
; CHECK-NEXT: callq other
; CHECK-NOT: vzeroupper
; CHECK: retq
define void @widened(ptr %p, <8 x i16> %v) {
  %w = zext <8 x i16> %v to <8 x i32>
  store <8 x i32> %w, ptr %p, align 1
  call void @other()
  ret void
}
declare void @other()

; The function's own features decide how it takes a vector.
; CHECK-LABEL: baseline:
; CHECK: paddd %xmm2, %xmm0
; CHECK: paddd %xmm3, %xmm1
define <8 x i32> @baseline(<8 x i32> %a, <8 x i32> %b) "target-cpu"="x86-64" {
  %r = add <8 x i32> %a, %b
  ret <8 x i32> %r
}

; CHECK-LABEL: bits:
; CHECK: movbe
; CHECK: shlx
; CHECK: andn
; CHECK: lzcnt
define i64 @bits(ptr %p, i64 %by, i64 %mask) {
  %loaded = load i64, ptr %p
  %swapped = call i64 @llvm.bswap.i64(i64 %loaded)
  %shifted = shl i64 %swapped, %by
  %not = xor i64 %mask, -1
  %kept = and i64 %shifted, %not
  %r = call i64 @llvm.ctlz.i64(i64 %kept, i1 false)
  ret i64 %r
}

; CHECK-LABEL: half:
; CHECK: vcvtph2ps
define float @half(half %h) {
  %r = fpext half %h to float
  ret float %r
}

; SHA has no VEX encoding, and QEMU cannot run it.
; CHECK-LABEL: rounds:
; CHECK: {{[[:space:]]}}sha256rnds2 %xmm0, %xmm2, %xmm1
; CHECK: {{[[:space:]]}}sha1rnds4 $2, %xmm3, %xmm1
define <4 x i32> @rounds(<4 x i32> %key, <4 x i32> %a, <4 x i32> %b, <4 x i32> %c) "target-features"="+sha" {
  %first = call <4 x i32> @llvm.x86.sha256rnds2(<4 x i32> %a, <4 x i32> %b, <4 x i32> %key)
  %second = call <4 x i32> @llvm.x86.sha1rnds4(<4 x i32> %first, <4 x i32> %c, i8 2)
  ret <4 x i32> %second
}
