; RUN: xllc-opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -passes=si-lower-intrinsics,structurizecfg,si-annotate-control-flow -S %s -o - | FileCheck %s

; The lanes that skip the body are finished.
; CHECK-LABEL: @leaves_at_the_top(
; CHECK: call i64 @llvm.SI.else.break
; CHECK-NOT: llvm.SI.if.break
; CHECK: call i1 @llvm.SI.loop
define void @leaves_at_the_top(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; The lanes that enter the region are finished.
; CHECK-LABEL: @leaves_from_inside(
; CHECK: store volatile
; CHECK-NEXT: call i64 @llvm.SI.break
; CHECK: call i1 @llvm.SI.loop
define void @leaves_from_inside(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i32 %i, %n
  br i1 %found, label %hit, label %latch
hit:
  store volatile i32 %i, ptr addrspace(1) %p
  br label %latch
latch:
  %stop = phi i1 [ true, %hit ], [ false, %head ]
  %next = add i32 %i, 1
  br i1 %stop, label %done, label %head
done:
  ret void
}
