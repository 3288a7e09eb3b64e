; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-packetizer %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: new_value_store:
; CHECK: { [[SUM:r[0-9]+]] = add(r1,r2)
; CHECK-NEXT: memw(r0+#0) = [[SUM]].new
; CHECK-NEXT: jumpr r31 }
; OFF-NOT: .new
define void @new_value_store(ptr %p, i32 %a, i32 %b) {
  %s = add i32 %a, %b
  store i32 %s, ptr %p
  ret void
}

; CHECK-LABEL: pairs_are_never_new:
; CHECK: = add(r3:2,r5:4) }
; CHECK-NOT: .new
; CHECK: .size pairs_are_never_new
define void @pairs_are_never_new(ptr %p, i64 %a, i64 %b) {
  %s = add i64 %a, %b
  %t = trunc i64 %s to i32
  store volatile i64 %s, ptr %p
  store volatile i32 %t, ptr %p
  ret void
}

; CHECK-LABEL: load_after_a_store_that_it_may_read:
; CHECK: { memw(r0+#0) = r2 }
define i32 @load_after_a_store_that_it_may_read(ptr %p, ptr %q, i32 %a) {
  store i32 %a, ptr %p
  %v = load i32, ptr %q
  ret i32 %v
}

; CHECK-LABEL: dual_jump:
; CHECK: cmp.gt(r1,#200)
; CHECK-NEXT: if ({{!?}}p0.new) jump:
; CHECK-NEXT: jump .L{{.*}} }
define void @dual_jump(ptr %p, i32 %a) {
entry:
  %c = icmp sgt i32 %a, 100
  br i1 %c, label %other, label %loop, !prof !0
other:
  call void asm sideeffect "nop", ""()
  %d = icmp sgt i32 %a, 200
  br i1 %d, label %done, label %loop
loop:
  %v = load volatile i32, ptr %p
  %more = icmp ne i32 %v, 100
  br i1 %more, label %loop, label %done
done:
  store volatile i32 0, ptr %p
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 1000}
