; RUN: xllc -mtriple=hexagon -mattr=+hvxv60,+hvx-length128b %s -o - | FileCheck %s

; CHECK: [[MASK:q[0-3]]] = vcmp.gt(v0.w,v1.w)
; CHECK: v7 = v{{[01]}}
; CHECK: v1:0 = vswap([[MASK]],v7,v{{[0-9]+}})
define <64 x i32> @operands(<32 x i32> %a, <32 x i32> %b) nounwind {
  %mask = call <128 x i1> asm sideeffect "$0 = vcmp.gt($1.w,$2.w)", "=q,v,v"(<32 x i32> %a, <32 x i32> %b)
  %pair = call <64 x i32> asm sideeffect "$0 = vswap($1,$2,$3)", "=v,q,{v7},v"(<128 x i1> %mask, <32 x i32> %a, <32 x i32> %b)
  ret <64 x i32> %pair
}
