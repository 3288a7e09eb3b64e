; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=armv7-linux-gnueabihf -opt-disable=arm-if-convert,arm-conditional-exits,tail-duplication %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: diamond:
; CHECK: cmp r1, r2
; CHECK-DAG: strlt r1, [r0]
; CHECK-DAG: strbge r2, [r0, #4]
; CHECK-NEXT: bx lr
; OFF-LABEL: diamond:
; OFF: b{{lt|ge}} .LBB
define void @diamond(ptr %p, i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  br i1 %less, label %then, label %else
then:
  store i32 %a, ptr %p
  br label %done
else:
  %q = getelementptr i8, ptr %p, i32 4
  %byte = trunc i32 %b to i8
  store i8 %byte, ptr %q
  br label %done
done:
  ret void
}

; CHECK-LABEL: choice:
; CHECK: tst r1, #4
; CHECK-NEXT: addne r0, r0, r2, lsl #1
define i32 @choice(i32 %a, i32 %flags, i32 %b) {
  %bit = and i32 %flags, 4
  %set = icmp ne i32 %bit, 0
  %twice = shl i32 %b, 1
  %sum = add i32 %a, %twice
  %result = select i1 %set, i32 %sum, i32 %a
  ret i32 %result
}

; The early way out builds no frame, and the counter sets its own flags.
; CHECK-LABEL: repeat:
; CHECK: cmp r0, #0
; CHECK-NEXT: bxeq lr
; CHECK: push {r4, lr}
; CHECK: bl work
; CHECK-NEXT: subs r4, r4, #1
; CHECK-NEXT: bne
define void @repeat(i32 %count) {
entry:
  %none = icmp eq i32 %count, 0
  br i1 %none, label %done, label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  call void @work()
  %fewer = add i32 %left, -1
  %last = icmp eq i32 %fewer, 0
  br i1 %last, label %done, label %loop
done:
  ret void
}

declare void @work()

; CHECK-LABEL: flag:
; CHECK: cmp r1, r2
; CHECK-NEXT: orrgt r0, r0, #256
define i32 @flag(i32 %bits, i32 %a, i32 %b) {
  %above = icmp sgt i32 %a, %b
  %bit = select i1 %above, i32 256, i32 0
  %result = or i32 %bit, %bits
  ret i32 %result
}
