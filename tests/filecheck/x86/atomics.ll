; RUN: xllc -march=x86-64 -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: orders:
; CHECK: movl $1, (%rdi)
; CHECK: xchgl %esi, (%rdi)
; CHECK-NEXT: mfence
; CHECK-NEXT: retq
define void @orders(ptr %p, i32 %x) {
  store atomic i32 1, ptr %p release, align 4
  store atomic i32 %x, ptr %p seq_cst, align 4
  fence seq_cst
  fence acquire
  ret void
}

; CHECK-LABEL: adds:
; CHECK: lock xaddb %{{.*}}l, (%rdi)
define i8 @adds(ptr %p, i8 %x) {
  %old = atomicrmw add ptr %p, i8 %x monotonic
  ret i8 %old
}

; CHECK-LABEL: loops:
; CHECK: lock cmpxchgq
define i64 @loops(ptr %p, i64 %x) {
  %old = atomicrmw nand ptr %p, i64 %x seq_cst
  ret i64 %old
}
