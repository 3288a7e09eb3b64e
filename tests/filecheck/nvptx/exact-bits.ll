; What `ptxas` would get wrong, and the simulator cannot show. Each is paid for only where it can be seen.
; RUN: xllc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 %s -o - | FileCheck %s

; A narrow store never names the register that a float instruction wrote.
; CHECK-LABEL: pieces(
; CHECK: add.rn.f32 [[SUM:%r[0-9]+]],
; CHECK: cvt.u16.u32 [[LOW:%[a-z]+[0-9]+]], [[SUM]];
; CHECK: st.u16 [{{.*}}], [[LOW]];
define void @pieces(ptr %out, float %x) {
  %sum = fadd float %x, 1.0
  store float %sum, ptr %out, align 2
  ret void
}

; CHECK-LABEL: magnitudes(
; CHECK: mul.lo.s32 [[NEGATED:%r[0-9]+]], [[X:%r[0-9]+]], -1;
; CHECK: max.s32 {{%r[0-9]+}}, [[X]], [[NEGATED]];
; CHECK: abs.s32
; CHECK: abs.s32
define void @magnitudes(ptr %out, i32 %x, i32 %y) {
  %any = call i32 @llvm.abs.i32(i32 %x, i1 false)
  store volatile i32 %any, ptr %out
  %promised = call i32 @llvm.abs.i32(i32 %y, i1 true)
  store volatile i32 %promised, ptr %out
  %half = ashr i32 %x, 1
  %known = call i32 @llvm.abs.i32(i32 %half, i1 false)
  store volatile i32 %known, ptr %out
  ret void
}

; CHECK-LABEL: negations(
; CHECK: mad.lo.s16 {{.*}}, -1, 0;
; CHECK: neg.s16
define void @negations(ptr %out) {
  %x = load volatile i16, ptr %out
  %wrapping = sub i16 0, %x
  store volatile i16 %wrapping, ptr %out
  %y = load volatile i16, ptr %out
  %promised = sub nsw i16 0, %y
  store volatile i16 %promised, ptr %out
  ret void
}

; CHECK-LABEL: signs(
; CHECK: xor.b32 {{.*}}, -2147483648;
; CHECK: and.b64 {{.*}}, 9223372036854775807;
; CHECK: abs.f32
; CHECK: neg.f32
define void @signs(ptr %out, float %x, double %y, float %z, i1 %c) {
  %negated = fneg float %x
  %chosen = select i1 %c, float %negated, float %z
  store volatile float %chosen, ptr %out
  %stored = call double @llvm.fabs.f64(double %y)
  store volatile double %stored, ptr %out
  %computed_with = call float @llvm.fabs.f32(float %x)
  %root = call float @llvm.sqrt.f32(float %computed_with)
  store volatile float %root, ptr %out
  %no_nan = fneg nnan float %z
  store volatile float %no_nan, ptr %out
  ret void
}

; A kernel with no stack, and an atomic that rules the stack out, need no test.
; CHECK-LABEL: no_stack(
; CHECK-NOT: isspacep
; CHECK-LABEL: promised(
; CHECK-NOT: isspacep
; CHECK-LABEL: unknown(
; CHECK: isspacep.local
define ptx_kernel void @no_stack(ptr %table) {
  %place = load ptr, ptr %table
  atomicrmw add ptr %place, i32 1 monotonic
  ret void
}

define void @promised(ptr %place) {
  atomicrmw add ptr %place, i32 1 monotonic, !noalias.addrspace !{i32 5, i32 6}
  ret void
}

define void @unknown(ptr %place) {
  atomicrmw add ptr %place, i32 1 monotonic, !noalias.addrspace !{i32 3, i32 4}
  ret void
}
