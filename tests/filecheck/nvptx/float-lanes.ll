; Blackwell holds two floats in a register, and these intrinsics name each by itself.
; RUN: xllc -march=nvptx64 -mcpu=sm_103a %s -o %t.ptx && FileCheck %s < %t.ptx && ptxas -arch=sm_103a %t.ptx -o %t.o

; CHECK: tcgen05.ld.red.sync.aligned.32x32b.x4.max.abs.f32 {[[A:%r[0-9]+]], [[B:%r[0-9]+]], %r{{[0-9]+}}, %r{{[0-9]+}}}, %r{{[0-9]+}}, [%r
; CHECK: mov.b64 [[LOW:%rd[0-9]+]], {[[A]], [[B]]};
; CHECK: mov.b64 {[[C:%r[0-9]+]], [[D:%r[0-9]+]]}, [[LOW]];
; CHECK: cvt.rs.satfinite.e4m3x4.f32 %four, {[[C]], [[D]], %r{{[0-9]+}}, %r{{[0-9]+}}}, %r
define ptx_kernel void @narrow(i32 %address, i32 %noise, ptr addrspace(1) %out) {
  %tile = inttoptr i32 %address to ptr addrspace(6)
  %loaded = call { <4 x float>, float } @llvm.nvvm.tcgen05.ld.red.32x32b.x4.f32(ptr addrspace(6) %tile, i32 1, i1 true, i1 false)
  %floats = extractvalue { <4 x float>, float } %loaded, 0
  %bytes = call <4 x i8> @llvm.nvvm.f32x4.to.e4m3x4.rs.satfinite(<4 x float> %floats, i32 %noise)
  store <4 x i8> %bytes, ptr addrspace(1) %out
  ret void
}
