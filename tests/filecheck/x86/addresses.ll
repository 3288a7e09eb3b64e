; RUN: xllc -mtriple=x86_64-unknown-linux-gnu -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -march=x86-64 -regalloc=regalloc2 -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: scaled:
; CHECK: movl 12(%rdi,%rsi,4), %eax
define i32 @scaled(ptr %p, i64 %i) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i8, ptr %a, i64 12
  %v = load i32, ptr %b
  ret i32 %v
}

; CHECK-LABEL: sum:
; CHECK: leaq 5(%rdi,%rsi,8), %rax
define i64 @sum(i64 %a, i64 %b) {
  %s = shl i64 %b, 3
  %t = add i64 %a, %s
  %u = add i64 %t, 5
  ret i64 %u
}

; CHECK-LABEL: folded:
; CHECK: mulsd (%rdi), %xmm0
define double @folded(ptr %p, double %x) {
  %v = load double, ptr %p
  %r = fmul double %v, %x
  ret double %r
}

; A store in between keeps the load where it was.
; CHECK-LABEL: clobbered:
; CHECK: movsd (%rdi), [[OLD:%xmm[0-9]+]]
; CHECK-NEXT: movl $0, (%rsi)
; CHECK-NEXT: subsd [[OLD]], %xmm0
define double @clobbered(ptr %p, ptr %q, double %x) {
  %v = load double, ptr %p
  store i32 0, ptr %q
  %r = fsub double %x, %v
  ret double %r
}

; CHECK-LABEL: in_place:
; CHECK: xorw %si, (%rdi)
define void @in_place(ptr %p, i16 %x) {
  %v = load i16, ptr %p
  %r = xor i16 %v, %x
  store i16 %r, ptr %p
  ret void
}

; CHECK-LABEL: byte_compare:
; CHECK: cmpb $10, (%rdi)
; CHECK-NEXT: sete
define i1 @byte_compare(ptr %p) {
  %v = load i8, ptr %p
  %c = icmp eq i8 %v, 10
  ret i1 %c
}
