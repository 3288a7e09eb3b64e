; ld.global.nc is not coherent, so it is only for memory that nothing in the launch writes.
; RUN: xllc -march=nvptx64 -mcpu=sm_80 -verify-machineinstrs %s -o - | FileCheck %s

@table = addrspace(1) constant [2 x i32] [i32 1, i32 2]

; CHECK-LABEL: .entry restricted(
; CHECK: ld.global.nc.b32
; CHECK: ld.global.nc.b32
define ptx_kernel void @restricted(ptr noalias readonly %in, ptr %out, i64 %index) {
  %first = load i32, ptr %in
  store i32 %first, ptr %out
  %entry = getelementptr i32, ptr addrspace(1) @table, i64 %index
  %second = load i32, ptr addrspace(1) %entry
  store volatile i32 %second, ptr %out
  ret void
}

; CHECK-LABEL: .entry writable(
; CHECK-NOT: .nc
define ptx_kernel void @writable(ptr readonly %aliased, ptr noalias %written, ptr noalias readonly %in, i1 %which, ptr %out) {
  %a = load i32, ptr %aliased
  %b = load i32, ptr %written
  %either = select i1 %which, ptr %in, ptr %written
  %c = load i32, ptr %either
  %d = load volatile i32, ptr %in
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  store i32 %sum, ptr %out
  ret void
}

; The caller may write the memory before the call.
; CHECK-LABEL: device(
; CHECK-NOT: .nc
; CHECK: ld.global.b32
define i32 @device(ptr addrspace(1) noalias readonly %in) {
  %value = load i32, ptr addrspace(1) %in
  ret i32 %value
}
