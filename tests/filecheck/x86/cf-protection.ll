; RUN: xllc -mtriple=x86_64-linux -verify-machineinstrs %s -o %t.s && FileCheck %s < %t.s
; RUN: llvm-mc -triple=x86_64-linux -filetype=obj %t.s -o %t.1.o && xllc -mtriple=x86_64-linux -filetype=obj %s -o %t.2.o
; RUN: for each in 1 2; do (llvm-readelf -n %t.$each.o; llvm-objdump -d %t.$each.o) | FileCheck %s --check-prefix=OBJECT || exit 1; done
; OBJECT: x86 feature: IBT, SHSTK
; OBJECT: 3e ff d7 {{.*}}callq
declare i32 @setjmp(ptr) returns_twice
declare void @use(i32)
declare i32 @__gxx_personality_v0(...)

; CHECK-LABEL: traced:
; CHECK-NEXT: endbr64
; CHECK-NEXT: callq __fentry__
; CHECK-NEXT: pushq %rbp
define void @traced() nounwind "fentry-call"="true" "frame-pointer"="all" {
  ret void
}

; CHECK-LABEL: unchecked:
; CHECK-NOT: endbr64
; CHECK: notrack callq *%rdi
define void @unchecked(ptr %callee) nounwind nocf_check {
  call void %callee() nocf_check
  ret void
}

; CHECK-LABEL: twice:
; CHECK: callq setjmp
; CHECK-NEXT: endbr64
; CHECK: .LBB{{[0-9_]+}}:
; CHECK: endbr64
; CHECK: _Unwind_Resume
define i32 @twice(ptr %buffer) personality ptr @__gxx_personality_v0 {
  %first = call i32 @setjmp(ptr %buffer)
  invoke void @use(i32 %first) to label %done unwind label %pad
done:
  ret i32 %first
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
}

; CHECK-LABEL: jumps:
; CHECK-DAG: {{^.}}jmpq *
; CHECK-DAG: notrack jmpq *
; CHECK-DAG: .Laddress0:{{[[:space:]]+.LBB[0-9_]+:[[:space:]]+}}endbr64
@label = global ptr blockaddress(@jumps, %taken)
define void @jumps(ptr %target, i32 %case) nounwind {
  indirectbr ptr %target, [label %taken]
taken:
  switch i32 %case, label %a [i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e  i32 5, label %f]
a:
  call void @use(i32 0)
  ret void
b:
  call void @use(i32 1)
  ret void
c:
  call void @use(i32 2)
  ret void
d:
  call void @use(i32 3)
  ret void
e:
  call void @use(i32 4)
  ret void
f:
  call void @use(i32 5)
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
!1 = !{i32 8, !"cf-protection-return", i32 1}
