; RUN: xllc -march=nvptx64 -mcpu=sm_100a %s -o %t.ptx && FileCheck %s < %t.ptx && ptxas -arch=sm_100a %t.ptx -o %t.o
; RUN: not xllc -march=nvptx64 -mcpu=sm_120a %s -o - 2>&1 | FileCheck %s --check-prefix=LACKS
; RUN: sed 's/i1 false, i32 2)/i1 false, i32 3)/' %s | not xllc -march=nvptx64 -mcpu=sm_100a 2>&1 | FileCheck %s --check-prefix=RANGE

; The layout alone asks for short pointers.
target datalayout = "e-p3:32:32-p7:32:32-i64:64"

@tile = internal addrspace(3) global [1024 x i8] undef, align 128

; CHECK-LABEL: .entry copy(
; CHECK: mov.u32 [[TILE:%r[0-9]+]], tile;
; CHECK: cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes.multicast::cluster.cta_group::2 [%r{{[0-9]+}}], [%rd{{[0-9]+}}, {%r{{[0-9]+}}, %r{{[0-9]+}}}], [{{%r[0-9]+}}], %rs{{[0-9]+}};
; RANGE: `llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d` has no variant for the argument 3
define ptx_kernel void @copy(ptr %map, i32 %row, i16 %blocks) {
  %far = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d(ptr addrspace(7) %far, ptr addrspace(3) @tile, ptr %map, i32 0, i32 %row, i16 %blocks, i64 0, i1 true, i1 false, i32 2)
  ret void
}

; CHECK-LABEL: .entry product(
; CHECK: tcgen05.mma.cta_group::1.kind::tf32.collector::a::fill [%r{{[0-9]+}}], %rd{{[0-9]+}}, %rd{{[0-9]+}}, %r{{[0-9]+}}, %p{{[0-9]+}};
; CHECK: tcgen05.ld.sync.aligned.32x32b.x128.b32 {
; LACKS: `llvm.nvvm.tcgen05.{{.*}}` needs sm_100a, and the target is sm_120a
define ptx_kernel void @product(i32 %address, i64 %left, i64 %right, i32 %shape, ptr addrspace(1) %out) {
  %sums = inttoptr i32 %address to ptr addrspace(6)
  call void @llvm.nvvm.tcgen05.mma.shared(ptr addrspace(6) %sums, i64 %left, i64 %right, i32 %shape, i1 true, i32 1, i32 1, i32 2)
  %words = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %sums, i1 false)
  store <128 x i32> %words, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: .entry wide(
; CHECK: ld.acquire.sys.global.b128
; CHECK: atom.relaxed.gpu.global.exch.b128
; CHECK: atom.relaxed.sys.global.cas.b128
; CHECK: st.release.cta.global.b128
define ptx_kernel void @wide(ptr addrspace(1) %cell) {
  %first = load atomic i128, ptr addrspace(1) %cell acquire, align 16
  %second = atomicrmw xchg ptr addrspace(1) %cell, i128 %first syncscope("device") monotonic
  %third = atomicrmw add ptr addrspace(1) %cell, i128 %second monotonic
  store atomic i128 %third, ptr addrspace(1) %cell syncscope("block") release, align 16
  ret void
}

; CHECK-LABEL: .entry sample(
; CHECK: tex.level.a2d.v4.f32.f32 {%r{{.*}}}, [%rd{{[0-9]+}}, {%r{{[0-9]+}}, %r{{[0-9]+}}, [[Y:%r[0-9]+]], [[Y]]}], %r
; CHECK: sust.b.1d.b32.trap
define ptx_kernel void @sample(i64 %texture, i64 %surface, i32 %layer, float %x, float %y) {
  %texel = call { float, float, float, float } @llvm.nvvm.tex.unified.2d.array.level.v4f32.f32(i64 %texture, i32 %layer, float %x, float %y, float 1.0)
  %red = extractvalue { float, float, float, float } %texel, 0
  %bits = bitcast float %red to i32
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %surface, i32 %layer, i32 %bits)
  %width = call i32 @llvm.nvvm.suq.width(i64 1)
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 1, i32 0, i32 %width)
  ret void
}
