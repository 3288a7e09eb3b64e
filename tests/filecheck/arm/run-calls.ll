; Arguments that C seldom makes, between xllc's code and llc's, both ways round: `byval`s of any size and alignment
; across the registers and the stack, back-filled floats, homogeneous aggregates that do not fit, and NEON's registers.
; RUN: llvm-extract --func=main %s -S -o %t.caller.ll && llvm-extract --func=main --delete %s -S -o %t.callee.ll
; RUN: for flags in -float-abi=hard -float-abi=soft -mattr=+thumb-mode; do for pair in xllc:llc llc:xllc; do \
; RUN:   ${pair%:*} $flags -mattr=+neon -filetype=obj %t.caller.ll -o %t.caller.o && \
; RUN:   ${pair#*:} $flags -mattr=+neon -filetype=obj %t.callee.ll -o %t.callee.o && \
; RUN:   clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static %t.caller.o %t.callee.o -o %t && qemu-arm %t | FileCheck %s || exit 1; \
; RUN: done; done
target triple = "armv7-unknown-linux-gnueabihf"

@bytes = global [28 x i8] c"abcdefghijklmnopqrstuvwxyz!\00", align 8
@texts = global [19 x i8] c"%d %.3s %.14s %.5s\00"
@reals = global [19 x i8] c" %g %g %g %g %g %d\00"

declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)

; CHECK: 1 bcd abcdefghijklmn klmno 2 4 7 8 11 9 13 14 15 16 17 12
define i32 @main() {
  call void @copies(i32 1, ptr byval([3 x i8]) align 1 getelementptr (i8, ptr @bytes, i32 1), ptr byval([14 x i8]) align 8 @bytes,
                    ptr byval([5 x i8]) align 2 getelementptr (i8, ptr @bytes, i32 10))
  call void @floats(float 1.0, [4 x double] [double 0.0, double 0.0, double 0.0, double 2.0], float 4.0, [2 x double] zeroinitializer,
                    {float, float, float} {float 5.0, float 6.0, float 7.0}, float 8.0, double 11.0, i32 0, [4 x i32] [i32 0, i32 0, i32 0, i32 9])
  call void @vectors(float 13.0, <4 x float> <float 0.0, float 14.0, float 0.0, float 0.0>, <2 x i32> <i32 0, i32 12>, float 15.0,
                     <2 x double> <double 16.0, double 17.0>)
  call i32 @putchar(i32 10)
  ret i32 0
}

define void @copies(i32 %first, ptr byval([3 x i8]) align 1 %short, ptr byval([14 x i8]) align 8 %split, ptr byval([5 x i8]) align 2 %last) {
  call i32 (ptr, ...) @printf(ptr @texts, i32 %first, ptr %short, ptr %split, ptr %last)
  ret void
}

define void @floats(float %a, [4 x double] %b, float %filled, [2 x double] %c, {float, float, float} %spilled, float %after, double %d, i32 %e, [4 x i32] %whole) {
  %b3 = extractvalue [4 x double] %b, 3
  %s2 = extractvalue {float, float, float} %spilled, 2
  %w3 = extractvalue [4 x i32] %whole, 3
  call void @show(double %b3, float %filled, float %s2, float %after, double %d, i32 %w3)
  ret void
}

define void @vectors(float %a, <4 x float> %quad, <2 x i32> %pair, float %filled, <2 x double> %wide) {
  %a.wide = fpext float %a to double
  %q1 = extractelement <4 x float> %quad, i32 1
  %p1 = extractelement <2 x i32> %pair, i32 1
  %w0 = extractelement <2 x double> %wide, i32 0
  %w0.narrow = fptrunc double %w0 to float
  %w1 = extractelement <2 x double> %wide, i32 1
  call void @show(double %a.wide, float %q1, float %filled, float %w0.narrow, double %w1, i32 %p1)
  ret void
}

define void @show(double %a, float %b, float %c, float %d, double %e, i32 %f) {
  %b.wide = fpext float %b to double
  %c.wide = fpext float %c to double
  %d.wide = fpext float %d to double
  call i32 (ptr, ...) @printf(ptr @reals, double %a, double %b.wide, double %c.wide, double %d.wide, double %e, i32 %f)
  ret void
}
