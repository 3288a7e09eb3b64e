source_filename = "a \22b\22.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl first"
module asm "first: ret"

%pair = type { i32, %"inner type" }
%"inner type" = type <{ i8, [2 x float] }>
%hidden = type opaque

$group = comdat any
$own = comdat nodeduplicate

@0 = private unnamed_addr constant [4 x i8] c"a\0A\\\00", align 1
@"7" = internal global %pair { i32 -1, %"inner type" <{ i8 255, [2 x float] [float 2.5, float 0x3FB99999A0000000] }> }
@own = linkonce_odr hidden global i1 true, comdat, section "a b", align 4294967296, !note !0
@member = weak_odr dso_local global {} {}, comdat($group)
@outside = external thread_local(initialexec) addrspace(3) externally_initialized global %hidden
@maybe = extern_weak protected global i8
@shared = common local_unnamed_addr global [0 x i8] zeroinitializer #1
@integers = global { i7, i64, i65, i128, i200, i200, i16, i16 } { i7 -64, i64 18446744073709551615, i65 -2, i128 170141183460469231731687303715884105727, i200 -5, i200 9, i16 u0xBEEF, i16 s0xF0 }
@floats = global { half, half, bfloat, float, float, float, double, double, double } { half 0xH7C01, half 0x3E70000000000000, bfloat -1.5, float 0x36A0000000000000, float 0x7FF4000020000000, float -0.0, double 0.1, double 4.9e-324, double +1.0e+308 }
@wide = global { x86_fp80, fp128, ppc_fp128 } { x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@vectors = global { <2 x i8>, <4 x float>, <2 x ptr> } { <2 x i8> <i8 1, i8 poison>, <4 x float> splat (float 1.0), <2 x ptr> <ptr null, ptr @0> }
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr @later to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@field = global ptr getelementptr inbounds nuw (%pair, ptr @"7", i64 0, i32 1, i32 1, i64 1)
@cast = global ptr addrspacecast (ptr addrspace(3) @outside to ptr)
@functions = global [3 x ptr] [ptr dso_local_equivalent @later, ptr no_cfi @later, ptr inttoptr (i64 16 to ptr)]
@other = weak alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @later

declare !note !0 extern_weak cc 42 zeroext i8 @takes(ptr byval(%pair) align 8 "key"="value", ptr captures(none) dereferenceable(4), i32 range(i32 0, 8), ...) #0

define internal fastcc noalias ptr @later() unnamed_addr nounwind alignstack(16) section ".text.x" comdat($group) align 32 gc "shadow-stack" prefix { i32 } { i32 1 } prologue i8 2 !note !1 {
  ret ptr null
}

attributes #0 = { memory(argmem: read) uwtable(sync) allocsize(2) "frame-pointer"="all" "bare" }
attributes #1 = { "toc" }

!list = !{!0, !1}
!0 = !{!"text\FF", null, ptr @later, !{i32 1}, !900}
!1 = distinct !{!1}
!900 = !{<2 x i8> zeroinitializer, float 1.0}
