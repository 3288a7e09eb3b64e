; RUN: xllc -mtriple=hexagon %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -filetype=obj %s -o - | llvm-readelf -A - | FileCheck %s --check-prefix=OBJECT
; RUN: not xllc -mtriple=hexagon -mattr=+hvx-length64b %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=SHORT
; RUN: not xllc -mtriple=hexagon -mattr=-hvxv68 %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=OLD

; CHECK: .attribute 4, 68
; CHECK: .attribute 5, 68
; OBJECT: TagName: hvx_arch
; SHORT: hvx-length64b{{.*}}HVX is compiled only for `+hvx-length128b`

; Each function has its own features, and so its own convention.
; CHECK-LABEL: with:
; CHECK: v0.w = vadd(v0.w,v1.w)
define <32 x i32> @with(<32 x i32> %a, <32 x i32> %b) #0 {
  %r = add <32 x i32> %a, %b
  ret <32 x i32> %r
}

; CHECK-LABEL: without:
; CHECK-NOT: vadd
define <32 x i32> @without(<32 x i32> %a, <32 x i32> %b) nounwind {
  %r = add <32 x i32> %a, %b
  ret <32 x i32> %r
}

; qfloat is not IEEE, so only its intrinsics use it.
; CHECK-LABEL: floats:
; CHECK-NOT: qf32
; CHECK-COUNT-32: sfadd
define <32 x float> @floats(<32 x float> %a, <32 x float> %b) #0 {
  %r = fadd <32 x float> %a, %b
  ret <32 x float> %r
}

; OLD: `llvm.hexagon.V6.vadd.sf.128B` is not supported without
; CHECK-LABEL: qfloat:
; CHECK: v0.qf32 = vadd(v0.sf,v1.sf)
define <32 x i32> @qfloat(<32 x i32> %a, <32 x i32> %b) #0 {
  %r = call <32 x i32> @llvm.hexagon.V6.vadd.sf.128B(<32 x i32> %a, <32 x i32> %b)
  ret <32 x i32> %r
}

attributes #0 = { nounwind "target-cpu"="hexagonv68" "target-features"="+hvxv68,+hvx-length128b" }
