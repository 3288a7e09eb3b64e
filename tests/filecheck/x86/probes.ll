; RUN: xllc -mtriple=x86_64-linux %s -o - | FileCheck %s

declare void @use(ptr)

; CHECK-LABEL: large:
; CHECK-COUNT-2: subq $4096, %rsp{{[[:space:]]+}}testb $0, (%rsp)
; CHECK-NEXT: subq $1816, %rsp
define void @large() nounwind "probe-stack"="inline-asm" {
  %p = alloca [10000 x i8]
  call void @use(ptr %p)
  ret void
}
