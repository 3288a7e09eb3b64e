; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b -opt-disable=hexagon-hvx-idioms %s -o - | FileCheck %s --check-prefix=OFF
; OFF-NOT: {{vavg|vabsdiff}}

; CHECK-LABEL: average:
; CHECK: v0.ub = vavg(v0.ub,v1.ub):rnd
define <128 x i8> @average(<128 x i8> %a, <128 x i8> %b) {
  %x = zext <128 x i8> %a to <128 x i16>
  %y = zext <128 x i8> %b to <128 x i16>
  %sum = add <128 x i16> %x, %y
  %up = add <128 x i16> %sum, splat (i16 1)
  %half = lshr <128 x i16> %up, splat (i16 1)
  %r = trunc <128 x i16> %half to <128 x i8>
  ret <128 x i8> %r
}

; CHECK-LABEL: distance:
; CHECK: v0.uh = vabsdiff(v0.h,v1.h)
define <64 x i16> @distance(<64 x i16> %a, <64 x i16> %b) {
  %x = sext <64 x i16> %a to <64 x i32>
  %y = sext <64 x i16> %b to <64 x i32>
  %difference = sub <64 x i32> %x, %y
  %absolute = call <64 x i32> @llvm.abs.v64i32(<64 x i32> %difference, i1 false)
  %r = trunc <64 x i32> %absolute to <64 x i16>
  ret <64 x i16> %r
}

; CHECK-LABEL: dot:
; CHECK: vrmpy(v0.ub,v1.ub)
define i32 @dot(<128 x i8> %a, <128 x i8> %b) {
  %x = zext <128 x i8> %a to <128 x i32>
  %y = zext <128 x i8> %b to <128 x i32>
  %products = mul <128 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v128i32(<128 x i32> %products)
  ret i32 %r
}

; Extensions of different signs are no idiom.
; CHECK-LABEL: mixed:
; CHECK-NOT: vavg
define <128 x i8> @mixed(<128 x i8> %a, <128 x i8> %b) {
  %x = zext <128 x i8> %a to <128 x i16>
  %y = sext <128 x i8> %b to <128 x i16>
  %sum = add <128 x i16> %x, %y
  %half = lshr <128 x i16> %sum, splat (i16 1)
  %r = trunc <128 x i16> %half to <128 x i8>
  ret <128 x i8> %r
}
