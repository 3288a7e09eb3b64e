; RUN: xllc -march=x86-64 -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: split:
; CHECK-COUNT-2: paddd
; CHECK-NOT: add
; CHECK: retq
define void @split(ptr %p, ptr %q) {
  %a = load <8 x i32>, ptr %p, align 4
  %b = load <8 x i32>, ptr %q, align 4
  %s = add <8 x i32> %a, %b
  store <8 x i32> %s, ptr %p, align 4
  ret void
}

; CHECK-LABEL: widened:
; CHECK: movss (%rdi)
; CHECK: punpcklbw
; CHECK: punpcklwd
; CHECK-NOT: movzb
; CHECK: retq
define <4 x i32> @widened(ptr %p) {
  %a = load <4 x i8>, ptr %p, align 1
  %w = zext <4 x i8> %a to <4 x i32>
  ret <4 x i32> %w
}

; CHECK-LABEL: masked:
; CHECK: pcmpgtd
; CHECK: pandn
; CHECK-NOT: cmov
; CHECK: retq
define <4 x i32> @masked(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %m = icmp slt <4 x i32> %a, %b
  %r = select <4 x i1> %m, <4 x i32> %c, <4 x i32> %b
  ret <4 x i32> %r
}

; CHECK-LABEL: bits:
; CHECK: pcmpeqb
; CHECK-NEXT: pmovmskb
define i16 @bits(<16 x i8> %a, <16 x i8> %b) {
  %m = icmp eq <16 x i8> %a, %b
  %r = bitcast <16 x i1> %m to i16
  ret i16 %r
}

; Only an aligned load may be folded.
; CHECK-LABEL: aligned:
; CHECK-DAG: movups (%rsi)
; CHECK-DAG: psubw (%rdi)
define <8 x i16> @aligned(ptr %p, ptr %q, <8 x i16> %x) {
  %a = load <8 x i16>, ptr %p, align 16
  %b = load <8 x i16>, ptr %q, align 2
  %s = sub <8 x i16> %x, %a
  %t = sub <8 x i16> %s, %b
  ret <8 x i16> %t
}
