; RUN: xllc -march=x86-64 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -march=x86-64 -frame-pointer=all %s -o - | FileCheck %s --check-prefix=POINTER

declare void @use(ptr)

; CHECK-LABEL: leaf:
; CHECK-NOT: sub
; CHECK: movl %edi, -8(%rsp)
; POINTER-LABEL: leaf:
; POINTER: pushq %rbp
; POINTER: movq %rsp, %rbp
; POINTER-NEXT: .cfi_def_cfa 6, 16
define void @leaf(i32 %x) {
  %slot = alloca i32
  store volatile i32 %x, ptr %slot
  ret void
}

; CHECK-LABEL: saves:
; CHECK: pushq %rbx
; CHECK-NEXT: .cfi_def_cfa 7, 16
; CHECK-NEXT: .cfi_offset 3, -16
; CHECK: callq use@PLT
; CHECK: popq %rbx
; CHECK-NEXT: .cfi_def_cfa 7, 8
define ptr @saves(ptr %p) {
  call void @use(ptr null)
  ret ptr %p
}

; CHECK-LABEL: realigned:
; CHECK: andq $-64, %rsp
define void @realigned() {
  %slot = alloca i8, align 64
  call void @use(ptr %slot)
  ret void
}

; CHECK-LABEL: extended:
; CHECK: faddp
define x86_fp80 @extended(x86_fp80 %a, x86_fp80 %b) {
  %s = fadd x86_fp80 %a, %b
  ret x86_fp80 %s
}
