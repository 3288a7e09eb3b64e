; RUN: xllc-opt -mtriple=amdgcn-- -passes='print<uniformity>' %s -S -o /dev/null 2>&1 | FileCheck %s --check-prefix=UNIFORM
; RUN: xllc-opt -mtriple=amdgcn-- -passes=structurizecfg,si-annotate-control-flow %s -S -o %t
; RUN: llvm-as %t -o /dev/null && FileCheck %s --check-prefix=IR < %t
; RUN: xllc -mtriple=amdgcn-- -mcpu=tahiti -verify-machineinstrs %s -o - | FileCheck %s

declare i32 @llvm.amdgcn.workitem.id.x()

; UNIFORM-LABEL: 'if_else'
; UNIFORM: %entry: divergent [%id %low branch]
; UNIFORM: %end: divergent [%which]
; IR-LABEL: @if_else(
; IR: call { i1, i64 } @llvm.SI.if(i1 %low)
; IR: call { i1, i64 } @llvm.SI.else(i64
; IR: call void @llvm.SI.end.cf(i64
; CHECK-LABEL: if_else:
; CHECK: s_and_saveexec_b64 [[SAVED:s\[[0-9:]+\]]], vcc
; CHECK-NEXT: s_xor_b64 [[SAVED]], exec, [[SAVED]]
; CHECK-NEXT: s_cbranch_execz
; CHECK: s_{{or|andn2}}_saveexec_b64 [[THEN:s\[[0-9:]+\]]], [[SAVED]]
; CHECK: s_or_b64 exec, exec, [[THEN]]
define amdgpu_kernel void @if_else(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 7
  br i1 %low, label %then, label %else
then:
  store volatile i32 1, ptr addrspace(1) %out
  br label %end
else:
  store volatile i16 2, ptr addrspace(1) %out
  br label %end
end:
  %which = phi i32 [ 3, %then ], [ 4, %else ]
  store volatile i32 %which, ptr addrspace(1) %out
  ret void
}

; The counter is uniform inside the loop, and differs between the lanes after it.
; UNIFORM-LABEL: 'loop'
; UNIFORM: %loop: divergent [%again branch]
; UNIFORM: %end: divergent [%twice]
; IR-LABEL: @loop(
; IR: [[FINISHED:%.+]] = call i64 @llvm.SI.if.break(i1
; IR: call i1 @llvm.SI.loop(i64 [[FINISHED]])
; IR: call void @llvm.SI.end.cf(i64 [[FINISHED]])
; CHECK-LABEL: {{^}}loop:
; CHECK: s_add_i32 [[COUNT:s[0-9]+]]
; CHECK: v_mov_b32_e32 v{{[0-9]+}}, [[COUNT]]
; CHECK: s_andn2_b64 exec, exec, [[DONE:s\[[0-9:]+\]]]
; CHECK-NEXT: s_cbranch_execnz
; CHECK: s_or_b64 exec, exec, [[DONE]]
define amdgpu_kernel void @loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 3
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %end
end:
  %twice = xor i32 %next, 2
  store i32 %twice, ptr addrspace(1) %out
  ret void
}

; IR-LABEL: @uniform(
; IR-NOT: call {{.*}} @llvm.SI
; IR: ret void
; CHECK-LABEL: uniform:
; CHECK-NOT: exec
; CHECK: s_cmp_{{lt|ge}}_i32
; CHECK-NEXT: s_cbranch_scc
; CHECK-NOT: exec
; CHECK: s_endpgm
define amdgpu_kernel void @uniform(ptr addrspace(1) %out, i32 %n) {
entry:
  %small = icmp slt i32 %n, 5
  br i1 %small, label %then, label %end
then:
  store i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; The lanes that return must not end the wave for those that go on storing.
; CHECK-LABEL: {{^}}endless:
; CHECK-NOT: s_endpgm
; CHECK: buffer_store_dword
; CHECK: s_endpgm
define amdgpu_kernel void @endless(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %end, label %forever
end:
  ret void
forever:
  store volatile i32 1, ptr addrspace(1) %out
  br label %forever
}
