; RUN: xllc-opt -passes=prepare,legalize,verify -S %s -o - | FileCheck %s
; RUN: not xllc-opt -passes=legalize -S %s -o - 2>&1 | FileCheck %s --check-prefix=UNPREPARED

; UNPREPARED: `legalize` needs the passes `prepare` and `lower-switch`

; An extended parameter is not extended again; the result is.
; CHECK-LABEL: @extensions(
; CHECK-NEXT: %[[A:.*]] = call i32 @xllc.part{{.*}}(i8 %a, i32 0)
; CHECK-NEXT: %[[HALF:.*]] = lshr i32 %[[A]], 1
; CHECK-NEXT: %[[SUM:.*]] = add i32 %[[HALF]], -56
; CHECK-NEXT: %[[CLEAN:.*]] = and i32 %[[SUM]], 255
; CHECK-NEXT: call i8 @xllc.pack{{.*}}(i32 %[[CLEAN]])
define zeroext i8 @extensions(i8 zeroext %a) {
  %half = lshr i8 %a, 1
  %sum = add i8 %half, 200
  ret i8 %sum
}

; The users choose the load's extension.
; CHECK-LABEL: @signed_load(
; CHECK:      load i16
; CHECK-NEXT: %[[WIDE:.*]] = sext i16
; CHECK-NEXT: icmp slt i32 %[[WIDE]], -5
define i1 @signed_load(ptr %p) {
  %q = getelementptr i16, ptr %p, i64 1
  %x = load i16, ptr %q
  %less = icmp slt i16 %x, -5
  ret i1 %less
}

; CHECK-LABEL: @unaligned(
; CHECK-COUNT-2: load i16
; CHECK: shl i32 {{.*}}, 16
define i32 @unaligned(ptr %p) {
  %x = load i32, ptr %p, align 2
  ret i32 %x
}

; CHECK-LABEL: @constant_divisor(
; CHECK: mul i64 {{.*}}, 3435973837
; CHECK-NOT: udiv
; CHECK: ret
define i32 @constant_divisor(i32 %x) {
  %q = udiv i32 %x, 10
  ret i32 %q
}

; A result that only a loop's phi uses still has its part.
; CHECK-LABEL: @result_into_phi(
; CHECK: phi i32 [ 0, %entry ], [ %[[PART:.*]], %loop ]
; CHECK: %[[PART]] = call i32 @xllc.part{{.*}}(i16 %next, i32 0)
define void @result_into_phi(ptr %f) {
entry:
  br label %loop
loop:
  %x = phi i16 [ 0, %entry ], [ %next, %loop ]
  %next = call i16 %f(i16 %x)
  br label %loop
}

; Lanes that only pass through are not put together again.
; CHECK-LABEL: @passing_lanes(
; CHECK: store i32 %word,
define void @passing_lanes(i32 %word, ptr %p) {
  %bits = bitcast i32 %word to <32 x i1>
  store <32 x i1> %bits, ptr %p
  ret void
}

; CHECK-LABEL: @quad(
; CHECK: call fp128 @__addtf3(
; CHECK: call i32 @__lttf2(
define i1 @quad(fp128 %a, fp128 %b) {
  %sum = fadd fp128 %a, %b
  %less = fcmp olt fp128 %sum, %b
  ret i1 %less
}
