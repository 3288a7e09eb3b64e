; RUN: xllc-opt -passes=prepare,verify -S %s -o - | FileCheck %s

%row = type { i32, [8 x i16] }
@table = global [4 x %row] zeroinitializer

; The constants of the indices are added last, as one.
; CHECK-LABEL: @address(
; CHECK-NEXT: %[[I:.*]] = sext i32 %i to i64
; CHECK-NEXT: %[[BYTES:.*]] = mul i64 %[[I]], 20
; CHECK-NEXT: %[[ROW:.*]] = getelementptr i8, ptr %p, i64 %[[BYTES]]
; CHECK-NEXT: getelementptr i8, ptr %[[ROW]], i64 30
define ptr @address(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %q = getelementptr inbounds %row, ptr %p, i32 %next, i32 1, i32 3
  ret ptr %q
}

; A sum that may wrap is extended whole.
; CHECK-LABEL: @wrapping_index(
; CHECK: sext i32 %next to i64
define ptr @wrapping_index(ptr %p, i32 %i) {
  %next = add i32 %i, 1
  %q = getelementptr i8, ptr %p, i32 %next
  ret ptr %q
}

; CHECK-LABEL: @expression(
; CHECK-NEXT: %[[BITS:.*]] = ptrtoint ptr getelementptr (i8, ptr @table, i64 44) to i64
; CHECK-NEXT: ret i64 %[[BITS]]
define i64 @expression() {
  ret i64 ptrtoint (ptr getelementptr ([4 x %row], ptr @table, i32 0, i32 2, i32 1) to i64)
}

; CHECK-LABEL: @hints(
; CHECK-NEXT: %slot = alloca
; CHECK-NEXT: ret i32 %x
; CHECK-NEXT: }
define i32 @hints(i32 %x) {
  %positive = icmp sgt i32 %x, 0
  call void @llvm.assume(i1 %positive)
  %slot = alloca i32
  %y = call i32 @llvm.expect(i32 %x, i32 1)
  ret i32 %y
dead:
  ret i32 0
}
