; RUN: xllc -mtriple=hexagon -mattr=+hvxv60,+hvx-length128b %s -o - | FileCheck %s

; A trip starts in every packet.
; CHECK-LABEL: scale:
; CHECK: {{^}}.LBB0_{{[0-9]+}}:
; CHECK-NOT: }
; CHECK: .tmp = vmem
; CHECK-NOT: }
; CHECK: }:endloop0
define void @scale(ptr noalias %to, ptr noalias %from, <32 x i32> %by) nounwind {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr inbounds <32 x i32>, ptr %from, i32 %i
  %target = getelementptr inbounds <32 x i32>, ptr %to, i32 %i
  %x = load <32 x i32>, ptr %source
  %shifted = shl <32 x i32> %x, %by
  %y = add <32 x i32> %shifted, %by
  store <32 x i32> %y, ptr %target
  %next = add nuw i32 %i, 1
  %last = icmp eq i32 %next, 100
  br i1 %last, label %done, label %loop
done:
  ret void
}

; A sliding window needs a move on each trip, and is pipelined all the same.
; CHECK-LABEL: window:
; CHECK: loop0({{.*}},#9{{[89]}})
define void @window(ptr noalias %to, ptr noalias %from, <32 x i32> %first) nounwind {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi <32 x i32> [ %first, %entry ], [ %x, %loop ]
  %source = getelementptr inbounds <32 x i32>, ptr %from, i32 %i
  %target = getelementptr inbounds <32 x i32>, ptr %to, i32 %i
  %x = load <32 x i32>, ptr %source
  %moved = call <32 x i32> @llvm.hexagon.V6.valignb.128B(<32 x i32> %x, <32 x i32> %old, i32 4)
  %sum = add <32 x i32> %moved, %x
  %y = shl <32 x i32> %sum, %first
  store <32 x i32> %y, ptr %target
  %next = add nuw i32 %i, 1
  %last = icmp eq i32 %next, 100
  br i1 %last, label %done, label %loop
done:
  ret void
}
