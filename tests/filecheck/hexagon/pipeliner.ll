; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-pipeliner %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: dot:
; CHECK: { r{{[0-9]+}} += mpyi(
; CHECK-NEXT: memh(
; CHECK-NEXT: memh({{.*}} }:endloop0
; OFF: { r{{[0-9]+}} += mpyi({{.*}} }:endloop0
define i32 @dot(ptr %a, ptr %b, i32 %n) nounwind {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %done, label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at.a = getelementptr inbounds i16, ptr %a, i32 %i
  %at.b = getelementptr inbounds i16, ptr %b, i32 %i
  %x = load i16, ptr %at.a
  %y = load i16, ptr %at.b
  %wide.x = sext i16 %x to i32
  %wide.y = sext i16 %y to i32
  %product = mul nsw i32 %wide.x, %wide.y
  %more = add i32 %sum, %product
  %next = add nuw i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop

done:
  %result = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %result
}

; Each trip loads what the one before may have stored.
; CHECK-LABEL: recurrence:
; CHECK: memw(
; CHECK: memw({{.*}} }:endloop0
; CHECK-NOT: memw
define void @recurrence(ptr %to, ptr %from) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = getelementptr inbounds i32, ptr %from, i32 %i
  %b = getelementptr inbounds i32, ptr %to, i32 %i
  %x = load i32, ptr %a
  %y = mul i32 %x, %x
  store i32 %y, ptr %b
  %next = add nuw i32 %i, 1
  %last = icmp eq i32 %next, 100
  br i1 %last, label %done, label %loop
done:
  ret void
}
