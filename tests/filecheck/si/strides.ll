; An index that may wrap is made from the one before, under its extension.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - | FileCheck %s --implicit-check-not=_mul_
; CHECK: v_mul_lo_u32
; CHECK: v_add_u32
define i32 @column(ptr addrspace(1) %p, i32 %row, i32 %stride) {
  %first = mul i32 %row, %stride
  %first.at = getelementptr i32, ptr addrspace(1) %p, i32 %first
  %a = load i32, ptr addrspace(1) %first.at
  %next = add i32 %row, 1
  %second = mul i32 %next, %stride
  %second.at = getelementptr i32, ptr addrspace(1) %p, i32 %second
  %b = load i32, ptr addrspace(1) %second.at
  %sum = xor i32 %a, %b
  ret i32 %sum
}
