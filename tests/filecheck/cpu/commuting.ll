; The allocator ties the result to the operand that dies, which saves a copy.
; RUN: xllc -mtriple=x86_64-linux -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=X86
; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=ARM

; X86-LABEL: choose:
; X86-NOT: {{[[:space:]]}}mov{{.*}}, %e
; X86-COUNT-2: cmov
; X86-NOT: {{[[:space:]]}}mov{{.*}}, %e
; X86: ret
; ARM-LABEL: choose:
; ARM-NOT: mov r
; ARM: bx lr
define void @choose(ptr %p, i32 %kept, i32 %one, i32 %other) {
  %small = icmp ult i32 %one, 9
  %first = select i1 %small, i32 %one, i32 %kept
  store volatile i32 %first, ptr %p
  %large = icmp ugt i32 %other, 99
  %second = select i1 %large, i32 %kept, i32 %other
  store volatile i32 %second, ptr %p
  store volatile i32 %kept, ptr %p
  ret void
}
