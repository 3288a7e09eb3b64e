; RUN: xllc -march=nvptx64 -mcpu=sm_80 -verify-machineinstrs %s -o - | FileCheck %s

@tile = internal addrspace(3) global [64 x float] undef, align 4

; CHECK-LABEL: .entry spaces(
; CHECK: .shared .align 16 .b8 tile[256];
; CHECK: cvta.to.global.u64
; CHECK: ld.shared.f32
; CHECK: st.local.f32
; CHECK: st.global.f32 [{{%rd[0-9]+}}+8]
; CHECK: st.f32
define ptx_kernel void @spaces(ptr %out, i32 %count, i1 %which) {
entry:
  %slot = alloca [8 x float]
  %flat = addrspacecast ptr addrspace(3) @tile to ptr
  br label %loop
loop:
  %pointer = phi ptr [ %flat, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %i1, %loop ]
  %value = load float, ptr %pointer
  %place = getelementptr float, ptr %slot, i32 %i
  store float %value, ptr %place
  %next = getelementptr float, ptr %pointer, i64 1
  %i1 = add i32 %i, 1
  %again = icmp ult i32 %i1, %count
  br i1 %again, label %loop, label %done
done:
  %third = getelementptr float, ptr %out, i64 2
  store float %value, ptr %third
  %either = select i1 %which, ptr %out, ptr %next
  store float %value, ptr %either
  ret void
}

; CHECK-LABEL: wide(
; CHECK: ld.global.v2.f32
; CHECK: st.global.v2.f32
define void @wide(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  %in1 = getelementptr float, ptr addrspace(1) %in, i64 1
  %out1 = getelementptr float, ptr addrspace(1) %out, i64 1
  %a = load float, ptr addrspace(1) %in, align 8
  store float %a, ptr addrspace(1) %out1, align 4
  %b = load float, ptr addrspace(1) %in1, align 4
  store float %b, ptr addrspace(1) %out, align 8
  ret void
}

; CHECK-LABEL: may_overlap(
; CHECK-NOT: .v2
; CHECK: ret;
define void @may_overlap(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %in1 = getelementptr float, ptr addrspace(1) %in, i64 1
  %out1 = getelementptr float, ptr addrspace(1) %out, i64 1
  %a = load float, ptr addrspace(1) %in, align 8
  store float %a, ptr addrspace(1) %out1, align 4
  %b = load float, ptr addrspace(1) %in1, align 4
  store float %b, ptr addrspace(1) %out, align 8
  ret void
}

; CHECK-LABEL: underaligned(
; CHECK-NOT: .v2
; CHECK: ret;
define void @underaligned(ptr addrspace(1) %out) {
  %out1 = getelementptr i32, ptr addrspace(1) %out, i64 1
  store i32 1, ptr addrspace(1) %out, align 4
  store i32 2, ptr addrspace(1) %out1, align 8
  ret void
}

; CHECK-LABEL: strides(
; CHECK: ld.global.b32 {{.*}}, [[[FIRST:%rd[0-9]+]]];
; CHECK: mul.wide.s32 [[STEP:%rd[0-9]+]], {{%r[0-9]+}}, 12;
; CHECK: add.s64 [[SECOND:%rd[0-9]+]], [[FIRST]], [[STEP]];
; CHECK: ld.global.b32 {{.*}}, [[[SECOND]]];
define i32 @strides(ptr addrspace(1) %in, i32 %row, i32 %width) {
  %index = mul nsw i32 %row, %width
  %first = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %a = load i32, ptr addrspace(1) %first
  %row3 = add nsw i32 %row, 3
  %index3 = mul nsw i32 %row3, %width
  %second = getelementptr i32, ptr addrspace(1) %in, i32 %index3
  %b = load i32, ptr addrspace(1) %second
  %sum = add i32 %a, %b
  ret i32 %sum
}
