; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-peephole %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: negated:
; CHECK-NOT: not(p
; CHECK: .size negated
; OFF: not(p
define i32 @negated(i64 %a, i64 %b, i32 %x, i32 %y) {
  %c = icmp ne i64 %a, %b
  %r = select i1 %c, i32 %x, i32 %y
  %m = mul i32 %x, %y
  %s = select i1 %c, i32 %m, i32 %x
  %t = mul i32 %r, %s
  ret i32 %t
}

; CHECK-LABEL: through_a_word:
; CHECK-NOT: p{{[0-3]}} = r
; CHECK: vmux(
define i64 @through_a_word(i64 %a, i64 %b) {
  %p = call i32 @llvm.hexagon.A2.vcmpbeq(i64 %a, i64 %b)
  %r = call i64 @llvm.hexagon.C2.vmux(i32 %p, i64 %a, i64 %b)
  ret i64 %r
}

; CHECK-LABEL: from_a_word:
; CHECK: p0 = r4
define i64 @from_a_word(i64 %a, i64 %b, i32 %p) {
  %r = call i64 @llvm.hexagon.C2.vmux(i32 %p, i64 %a, i64 %b)
  ret i64 %r
}

declare i32 @llvm.hexagon.A2.vcmpbeq(i64, i64)
declare i64 @llvm.hexagon.C2.vmux(i32, i64, i64)

; CHECK-LABEL: negated_operand:
; CHECK-NOT: not(p
; CHECK: and(p{{[0-3]}},!p{{[0-3]}})
define i32 @negated_operand(i64 %a, i64 %b, i32 %x, i32 %y) {
  %c = icmp sle i64 %a, %b
  %d = icmp sgt i32 %x, %y
  %both = and i1 %c, %d
  %r = select i1 %both, i32 %x, i32 7
  ret i32 %r
}
