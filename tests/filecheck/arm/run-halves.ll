; A shuffle draws on both halves of a register, which are one value.
; RUN: xllc -mattr=+neon -filetype=obj %s -o %t.o && clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static %t.o -o %t
; RUN: qemu-arm %t | FileCheck %s
; CHECK: 12 11 13 21
target triple = "armv7-unknown-linux-gnueabihf"

@format = constant [13 x i8] c"%d %d %d %d\0A\00"
@short = global <4 x i16> <i16 10, i16 11, i16 12, i16 13>
@long = global <8 x i16> <i16 20, i16 21, i16 22, i16 23, i16 24, i16 25, i16 26, i16 27>
declare i32 @printf(ptr, ...)

define i32 @main() {
  %half = load <4 x i16>, ptr @short
  %other = load <8 x i16>, ptr @long
  %twice = shufflevector <4 x i16> %half, <4 x i16> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3>
  %mixed = shufflevector <8 x i16> %twice, <8 x i16> %other, <8 x i32> <i32 6, i32 1, i32 7, i32 0, i32 9, i32 8, i32 8, i32 15>
  store volatile <8 x i16> %mixed, ptr @long
  %lanes = load volatile <8 x i16>, ptr @long
  %words = zext <8 x i16> %lanes to <8 x i32>
  %a = extractelement <8 x i32> %words, i32 0
  %b = extractelement <8 x i32> %words, i32 1
  %c = extractelement <8 x i32> %words, i32 2
  %d = extractelement <8 x i32> %words, i32 4
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}
