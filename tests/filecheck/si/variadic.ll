; RUN: xllc-opt -S -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -passes=si-lower-intrinsics %s | FileCheck %s

; Each argument starts at a multiple of four bytes, and one that is passed by address is copied.
; CHECK-LABEL: @caller(
; CHECK: [[BUFFER:%.+]] = alloca [5 x i32], align 4
; CHECK: [[COPY:%.+]] = load [3 x i16], ptr addrspace(5) %three, align 2
; CHECK: store i8 %byte, ptr addrspace(5) [[BUFFER]]
; CHECK: [[SECOND:%.+]] = getelementptr {{.*}} [[BUFFER]], i32 4
; CHECK: store double %real, ptr addrspace(5) [[SECOND]], align 4
; CHECK: [[THIRD:%.+]] = getelementptr {{.*}} [[BUFFER]], i32 12
; CHECK: store [3 x i16] [[COPY]], ptr addrspace(5) [[THIRD]]
; CHECK: @callee(i32 1, ptr addrspace(5) [[BUFFER]])
define void @caller(i8 %byte, double %real, ptr addrspace(5) %three) {
  call void (i32, ...) @callee(i32 1, i8 %byte, double %real, ptr addrspace(5) byval({ i16, i16, i16 }) %three)
  ret void
}

declare void @callee(i32, ...)
