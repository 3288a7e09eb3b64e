; The users of a counter's extension keep a wide operand once the counter itself is wide.
; RUN: xllc-opt -mtriple=hexagon -passes=typepromotion -S %s -o - | FileCheck %s

; CHECK: %count = phi i32
; CHECK-NEXT: call i8 @use(i32 %count)
; CHECK-NEXT: %low = trunc i32 %count to i16
define void @counter(ptr %to) {
entry:
  br label %loop
loop:
  %count = phi i8 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i8 %count to i32
  %result = call i8 @use(i32 %wide)
  %low = trunc i32 %wide to i16
  store i16 %low, ptr %to
  %next = add nuw i8 %count, 1
  %more = icmp ult i8 %next, 99
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare i8 @use(i32)
