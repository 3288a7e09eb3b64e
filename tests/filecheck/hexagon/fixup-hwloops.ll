; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-fixup-hwloops %s -o - | FileCheck %s --check-prefix=OFF

; The set-up ends a long block, and so is near its loop.
; CHECK-LABEL: near:
; CHECK: loop0(.L
; OFF: loop0(##.L
define void @near(ptr %p, i32 %x) {
entry:
  call void asm sideeffect "nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;nop;", ""()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load volatile i32, ptr %p
  %rare = icmp eq i32 %v, %x
  br i1 %rare, label %side, label %latch
side:
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 0, i32 1)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The stores come between the set-up and the loop.
; CHECK-LABEL: far:
; CHECK: loop0(##.L
define void @far(ptr %p) {
entry:
  store volatile i32 1000, ptr %p
  store volatile i32 1001, ptr %p
  store volatile i32 1002, ptr %p
  store volatile i32 1003, ptr %p
  store volatile i32 1004, ptr %p
  store volatile i32 1005, ptr %p
  store volatile i32 1006, ptr %p
  store volatile i32 1007, ptr %p
  store volatile i32 1008, ptr %p
  store volatile i32 1009, ptr %p
  store volatile i32 1010, ptr %p
  store volatile i32 1011, ptr %p
  store volatile i32 1012, ptr %p
  store volatile i32 1013, ptr %p
  store volatile i32 1014, ptr %p
  store volatile i32 1015, ptr %p
  store volatile i32 1016, ptr %p
  store volatile i32 1017, ptr %p
  store volatile i32 1018, ptr %p
  store volatile i32 1019, ptr %p
  store volatile i32 1020, ptr %p
  store volatile i32 1021, ptr %p
  store volatile i32 1022, ptr %p
  store volatile i32 1023, ptr %p
  store volatile i32 1024, ptr %p
  store volatile i32 1025, ptr %p
  store volatile i32 1026, ptr %p
  store volatile i32 1027, ptr %p
  store volatile i32 1028, ptr %p
  store volatile i32 1029, ptr %p
  store volatile i32 1030, ptr %p
  store volatile i32 1031, ptr %p
  store volatile i32 1032, ptr %p
  store volatile i32 1033, ptr %p
  store volatile i32 1034, ptr %p
  store volatile i32 1035, ptr %p
  store volatile i32 1036, ptr %p
  store volatile i32 1037, ptr %p
  store volatile i32 1038, ptr %p
  store volatile i32 1039, ptr %p
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
