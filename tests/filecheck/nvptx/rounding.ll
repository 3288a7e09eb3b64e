; ptxas fuses a product and a sum that name no rounding, so they must say .rn unless both may be contracted.
; RUN: xllc -march=nvptx64 -mcpu=sm_90 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -march=nvptx64 -mcpu=sm_90 -O0 %s -o - | FileCheck %s

; CHECK-LABEL: strict(
; CHECK: mul.rn.f32
; CHECK: add.rn.f32
; CHECK: mul.rn.f64
; CHECK: sub.rn.f64
; CHECK: mul.rn.f16x2
; CHECK: add.rn.f16x2
; CHECK: mul.rn.bf16
; CHECK: add.rn.bf16
define void @strict(float %a, double %b, <2 x half> %c, bfloat %d, ptr %out) {
  %a2 = fmul float %a, %a
  %a3 = fadd float %a2, %a
  store volatile float %a3, ptr %out
  %b2 = fmul double %b, %b
  %b3 = fsub double %b2, %b
  store volatile double %b3, ptr %out
  %c2 = fmul <2 x half> %c, %c
  %c3 = fadd <2 x half> %c2, %c
  store volatile <2 x half> %c3, ptr %out
  %d2 = fmul bfloat %d, %d
  %d3 = fadd bfloat %d2, %d
  store volatile bfloat %d3, ptr %out
  ret void
}

; CHECK-LABEL: only_the_sum(
; CHECK: mul.rn.f32
; CHECK-NEXT: add.f32
define float @only_the_sum(float %a, float %b) {
  %product = fmul float %a, %b
  %sum = fadd contract float %product, %b
  ret float %sum
}

; CHECK-LABEL: only_the_product(
; CHECK: mul.f32
; CHECK-NEXT: add.rn.f32
define float @only_the_product(float %a, float %b) {
  %product = fmul contract float %a, %b
  %sum = fadd float %product, %b
  ret float %sum
}

; CHECK-LABEL: both(
; CHECK: fma.rn.f32 {{.*}}, 0fC0000000;
define float @both(float %a, float %b) {
  %product = fmul contract float %a, %b
  %difference = fsub contract float %product, 2.0
  ret float %difference
}

; CHECK-LABEL: precision(
; CHECK: div.rn.ftz.f32
; CHECK: div.approx.ftz.f32
; CHECK: sqrt.rn.ftz.f32
; CHECK: rcp.rn.ftz.f32
define float @precision(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %exact = fdiv float %a, %b
  %loose = fdiv afn float %exact, %b
  %root = call float @llvm.sqrt.f32(float %loose)
  %inverse = fdiv float 1.0, %root
  ret float %inverse
}

declare float @llvm.sqrt.f32(float)
