; Each register's worth of a long vector is finished before the next is begun, so nothing is spilled.
; RUN: xllc -mtriple=armv7-linux-gnueabihf -mattr=+neon -verify-machineinstrs %s -o - | FileCheck %s --implicit-check-not='[sp'
; CHECK-COUNT-24: vadd.f32 s
define void @add_where_less(ptr %p, ptr %q) {
  %a = load <24 x float>, ptr %p, align 4
  %b = load <24 x float>, ptr %q, align 4
  %less = fcmp olt <24 x float> %a, %b
  %sum = fadd <24 x float> %a, %b
  %chosen = select <24 x i1> %less, <24 x float> %sum, <24 x float> %a
  store <24 x float> %chosen, ptr %p, align 4
  ret void
}
