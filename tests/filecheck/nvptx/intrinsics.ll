; RUN: xllc -march=nvptx64 -mcpu=sm_80 -mattr=+ptx78 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -march=nvptx64 -mcpu=sm_80 -mattr=+ptx78 -O0 %s -o - | FileCheck %s

@arch = private constant [12 x i8] c"__CUDA_ARCH\00"

; What the GPU lacks is deleted even at -O0.
; CHECK-NOT: .func {{.*}} __nvvm_reflect
; CHECK-LABEL: reflect(
; CHECK-NOT: cluster
; CHECK: bar.sync 0;
define void @reflect() {
  %arch = call i32 @__nvvm_reflect(ptr @arch)
  %is_new = icmp uge i32 %arch, 900
  br i1 %is_new, label %new, label %old
new:
  call void @llvm.nvvm.barrier.cluster.arrive()
  ret void
old:
  call void @llvm.nvvm.barrier0()
  ret void
}

; The declarations have no attributes: the table says that the clock is read twice and the idle read goes.
; CHECK-LABEL: effects(
; CHECK-NOT: %tid
; CHECK-COUNT-2: %clock;
; CHECK: shfl.sync.down.b32 {{%r[0-9]+}}, {{%r[0-9]+}}, 1, 31, -1;
define i32 @effects() {
  %idle = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %start = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  %end = call i32 @llvm.nvvm.read.ptx.sreg.clock()
  %time = sub i32 %end, %start
  %other = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %time, i32 1, i32 31)
  ret i32 %other
}

; CHECK-LABEL: .entry constant(
; CHECK-NOT: .local
; CHECK: cvta.param.u64
define ptx_kernel void @constant(ptr byval([4 x i32]) "nvvm.grid_constant" %settings, ptr %out) {
  store ptr %settings, ptr %out
  ret void
}

; A pointer is cut to the register that its letter names.
; CHECK-LABEL: assembly(
; CHECK: cvt.u32.u64 [[ADDRESS:%r[0-9]+]]
; CHECK: @%p{{[0-9]+}} ld.shared.v2.b32 {[[TIED:%r[0-9]+]], {{%r[0-9]+}}}, [[[ADDRESS]]+16]; // [[TIED]] $ -16
define i32 @assembly(ptr addrspace(3) %shared, i1 %guard) {
  %pair = call { i32, i32 } asm sideeffect "@$4 ld.shared.v2.b32 {$0, $1}, [$3+$5]; // $2 $$ ${5:n}", "=r,=r,0,r,b,n,~{memory}"(i32 7, ptr addrspace(3) %shared, i1 %guard, i32 16)
  %first = extractvalue { i32, i32 } %pair, 0
  ret i32 %first
}

; CHECK-LABEL: rolled(
; CHECK: $L__BB{{[0-9]+}}:
; CHECK-NEXT: .pragma "nounroll";
; CHECK: exit;
define void @rolled(ptr %flag) {
entry:
  br label %loop
loop:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done, !llvm.loop !0
done:
  unreachable
}

declare i32 @__nvvm_reflect(ptr)
declare void @llvm.nvvm.barrier.cluster.arrive()
declare void @llvm.nvvm.barrier0()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.clock()
declare i32 @llvm.nvvm.shfl.sync.down.i32(i32, i32, i32, i32)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}

; A mode that starts like a type is not taken for one.
; CHECK-LABEL: forward_extract(
; CHECK: prmt.b32.f4e
define i32 @forward_extract(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.nvvm.prmt.f4e(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}
