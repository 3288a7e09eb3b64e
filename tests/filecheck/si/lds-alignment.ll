; A variable in LDS gets the alignment that its size allows, so that narrow accesses merge.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK: ds_read_b64
; CHECK-NOT: ds_read
; CHECK: .amdhsa_group_segment_fixed_size 14
@odd = internal addrspace(3) global [3 x i16] poison, align 2
@row = internal addrspace(3) global [4 x i16] poison, align 2

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %a = load i16, ptr addrspace(3) @row, align 2
  %b = load i16, ptr addrspace(3) getelementptr (i16, ptr addrspace(3) @row, i32 1), align 2
  %c = load i16, ptr addrspace(3) getelementptr (i16, ptr addrspace(3) @row, i32 2), align 2
  %d = load i16, ptr addrspace(3) getelementptr (i16, ptr addrspace(3) @row, i32 3), align 2
  %ab = mul i16 %a, %b
  %cd = mul i16 %c, %d
  %all = xor i16 %ab, %cd
  store i16 %all, ptr addrspace(3) @odd
  ret void
}
