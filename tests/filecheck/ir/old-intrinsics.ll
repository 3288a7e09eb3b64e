; RUN: xllc-opt -S %s | FileCheck %s
; RUN: xllc-opt -S -mtriple=nvptx64-nvidia-cuda %s | FileCheck %s --check-prefixes=CHECK,PTX

; CHECK-LABEL: @masked(
; CHECK: call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 8 %p, <4 x i1> %m, <4 x i32> %old)
; CHECK: call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr align 2 %p, <4 x i1> %m)
define void @masked(ptr %p, <4 x i1> %m, <4 x i32> %old) {
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 8, <4 x i1> %m, <4 x i32> %old)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr %p, i32 2, <4 x i1> %m)
  ret void
}

; CHECK-LABEL: @to_half(
; CHECK: [[HALF:%.+]] = fptrunc double %x to half
; CHECK-NEXT: %bits = bitcast half [[HALF]] to i16
define i16 @to_half(double %x) {
  %bits = call i16 @llvm.convert.to.fp16.f64(double %x)
  ret i16 %bits
}

; PTX-LABEL: @of_a_target(
; PTX: %most = call i32 @llvm.umax.i32(i32 %a, i32 %b)
; PTX: %was = atomicrmw add ptr %p, i32 %most syncscope("block") monotonic
define i32 @of_a_target(ptr %p, i32 %a, i32 %b) {
  %most = call i32 @llvm.nvvm.max.ui(i32 %a, i32 %b)
  %was = call i32 @llvm.nvvm.atomic.add.gen.i.cta.i32.p0(ptr %p, i32 %most)
  ret i32 %was
}
