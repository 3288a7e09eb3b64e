; RUN: xllc -mtriple=hexagon -mattr=+hvxv60,+hvx-length128b %s -o - | FileCheck %s

; Whatever the register holds on the first way, each lane of the result is one of %a or of %b.
; CHECK: [[LANES:v[0-9]+]] = vand(q
; CHECK: [[SETTLED:q[0-3]]] = vcmp.gt(v{{[0-9]+}}.w,[[LANES]].w)
; CHECK: vmux([[SETTLED]],v0,v1)
define <32 x i32> @f(<32 x i32> %a, <32 x i32> %b, i1 %c) nounwind {
entry:
  br i1 %c, label %then, label %join
then:
  call void asm sideeffect "", ""()
  %m = icmp sgt <32 x i32> %a, %b
  br label %join
join:
  %q = phi <32 x i1> [undef, %entry], [%m, %then]
  %z = freeze <32 x i1> %q
  %r = select <32 x i1> %z, <32 x i32> %a, <32 x i32> %b
  ret <32 x i32> %r
}
