; Arithmetic on extended lanes is done before the extension.
; RUN: xllc -march=x86-64 %s -o - | FileCheck %s --implicit-check-not=punpck
; RUN: xllc -march=x86-64 -opt-disable=narrow-vectors %s -o - | FileCheck %s --check-prefix=OFF
; OFF: punpck

; CHECK-LABEL: distance:
; CHECK-COUNT-2: psubusb
; CHECK: por
define <16 x i8> @distance(<16 x i8> %a, <16 x i8> %b) {
  %left = zext <16 x i8> %a to <16 x i32>
  %right = zext <16 x i8> %b to <16 x i32>
  %difference = sub <16 x i32> %left, %right
  %size = call <16 x i32> @llvm.abs(<16 x i32> %difference, i1 true)
  %narrow = trunc <16 x i32> %size to <16 x i8>
  ret <16 x i8> %narrow
}

; CHECK-LABEL: odd_halves:
; CHECK: psrad $16
; CHECK-NEXT: ret
define <4 x i32> @odd_halves(<8 x i16> %a) {
  %odd = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %wide = sext <4 x i16> %odd to <4 x i32>
  ret <4 x i32> %wide
}
