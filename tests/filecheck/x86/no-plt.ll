; The linker can still rewrite the sequence for a thread-local.
; RUN: xllc -relocation-model=pic %s -o - | FileCheck %s
; RUN: xllc -relocation-model=pic -filetype=obj %s -o %t.o && clang %t.o -o %t && %t
target triple = "x86_64-unknown-linux-gnu"

@status = thread_local global i32 5

; CHECK: leaq status@TLSGD(%rip), %rdi
; CHECK: callq *__tls_get_addr@GOTPCREL(%rip)
; CHECK: jmpq *abs@GOTPCREL(%rip)
declare i32 @abs(i32) nonlazybind
define i32 @main() {
  %five = load i32, ptr @status
  %zero = sub i32 %five, 5
  %result = tail call i32 @abs(i32 %zero)
  ret i32 %result
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
