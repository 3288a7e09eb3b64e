; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-expand-condsets %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: folds:
; CHECK: if (p0.new) r0 = add(r1,#5)
; OFF-NOT: if ({{.*}}) r0 = add
define i32 @folds(i32 %a, i32 %b) {
  %c = icmp sgt i32 %b, 9
  %s = add i32 %b, 5
  %r = select i1 %c, i32 %s, i32 %a
  ret i32 %r
}

; A multiplication has no predicated form.
; CHECK-LABEL: stays:
; CHECK: mux(p0,
define i32 @stays(i32 %a, i32 %b) {
  %c = icmp sgt i32 %b, 9
  %s = mul i32 %b, %b
  %r = select i1 %c, i32 %s, i32 %a
  ret i32 %r
}
