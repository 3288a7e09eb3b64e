; RUN: xllc -march=x86-64 -relocation-model=pic %s -o - | FileCheck %s --check-prefixes=CHECK,SHARED
; RUN: xllc -march=x86-64 %s -o - | FileCheck %s --check-prefixes=CHECK,PROGRAM
; RUN: xllc -march=x86-64 -relocation-model=pic -filetype=obj %s -o %t
; RUN: llvm-readelf -r %t | FileCheck %s --check-prefix=OBJECT

@near = dso_local global [4 x i32] zeroinitializer
@far = external global i32
@own = dso_local thread_local global i32 1
@foreign = external thread_local global i32
declare void @callee()

; CHECK-LABEL: read_near:
; SHARED: movl .Lnear$local+8(%rip), %eax
; PROGRAM: movl near+8(%rip), %eax
; OBJECT: R_X86_64_PC32 {{.*}} .Lnear$local + 4
define i32 @read_near() {
  %v = load i32, ptr getelementptr (i8, ptr @near, i64 8)
  ret i32 %v
}

; CHECK-LABEL: address_far:
; CHECK: movq far@GOTPCREL(%rip), %rax
; OBJECT: R_X86_64_REX_GOTPCRELX {{.*}} far - 4
define ptr @address_far() {
  ret ptr @far
}

; CHECK-LABEL: tail:
; CHECK: jmp callee@PLT
; OBJECT: R_X86_64_PLT32 {{.*}} callee - 4
define void @tail() {
  tail call void @callee()
  ret void
}

; CHECK-LABEL: address_own:
; SHARED: leaq own@TLSGD(%rip), %rdi
; SHARED: callq __tls_get_addr@PLT
; PROGRAM: movq %fs:0, [[THREAD:%r..]]
; PROGRAM: leaq own@TPOFF([[THREAD]]), %rax
; OBJECT: R_X86_64_TLSGD {{.*}} own - 4
define ptr @address_own() {
  ret ptr @own
}

; CHECK-LABEL: address_foreign:
; SHARED: leaq foreign@TLSGD(%rip), %rdi
; PROGRAM: movq foreign@GOTTPOFF(%rip)
define ptr @address_foreign() {
  ret ptr @foreign
}
