; RUN: xllc -march=x86-64 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: not xllc -march=x86-64 -filetype=obj %s -o %t 2>&1 | FileCheck %s --check-prefix=OBJECT

; OBJECT: cannot assemble `sizes {{.*}}` into an object: use -filetype=asm

; CHECK-LABEL: sizes:
; CHECK: sizes %dil %esi %rsi $3 (%rdx)
define void @sizes(i8 %a, i32 %b, ptr %p) {
  call void asm sideeffect "sizes $0 $1 ${1:q} $2 $3", "r,r,I,*m"(i8 %a, i32 %b, i32 3, ptr elementtype(i32) %p)
  ret void
}

; An input may not stay in a register that the text destroys, and a callee-saved one is saved.
; CHECK-LABEL: clobbers:
; CHECK: pushq %rbx
; CHECK: reads %r{{ax|cx|dx|si|8|9|10|11}}
define void @clobbers(i64 %a) {
  call void asm sideeffect "reads $0", "r,~{rdi},~{rbx}"(i64 %a)
  ret void
}
