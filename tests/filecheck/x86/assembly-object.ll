; RUN: xllc -march=x86-64 -filetype=obj %s -o %t && llvm-objdump -d %t | FileCheck %s

; CHECK: cmpl %esi, %edi
; CHECK-NEXT: cmovaq %rdx, %r
; CHECK: lock
; CHECK-NEXT: addl $0x10, 0x4(%r8,%rdx,2)
; CHECK: 20: {{.*}} cpuid
define i64 @parsed(i32 %a, i32 %b, i64 %c, i64 %d, ptr %p) nounwind {
  %r = call i64 asm sideeffect "cmp $2, $1\0Acmova $3, $0\0Alock; addl $$0x10, 4($4,$3,2)\0A.p2align 5\0Acpuid", "=r,r,r,r,r,0"(i32 %a, i32 %b, i64 %c, ptr %p, i64 %d)
  ret i64 %r
}
