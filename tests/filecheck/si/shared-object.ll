; A code object that needs no linker.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=shared %s -o %t.hsaco
; RUN: llvm-readelf --file-header --segments --dynamic --relocations --dyn-syms --hash-symbols --notes %t.hsaco 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not=unseen
; RUN: not xllc -mtriple=amdgcn-mesa-mesa3d -filetype=shared %s -o %t.hsaco 2>&1 | grep 'only amdgcn-amd-amdhsa has shared objects'
; RUN: sed 's/@elsewhere = external/& hidden/' %s | not xllc -mtriple=amdgcn-amd-amdhsa -filetype=shared -o %t.hsaco 2>&1 | grep '`elsewhere` is not defined'

; CHECK: Type: DYN
; CHECK: LOAD {{.*}} R 0x1000
; CHECK: LOAD {{.*}} R E 0x1000
; CHECK: LOAD {{.*}} RW 0x1000
; CHECK: NOTE
; CHECK: DYNAMIC
; CHECK: (RELA)
; CHECK-DAG: R_AMDGPU_ABS64 {{.*}} elsewhere + 0
; CHECK-DAG: R_AMDGPU_RELATIVE64
; CHECK: Symbol table '.dynsym'
; CHECK-DAG: FUNC GLOBAL {{.*}} k{{$}}
; CHECK-DAG: OBJECT GLOBAL {{.*}} k.kd
; CHECK-DAG: OBJECT GLOBAL {{.*}} table
; CHECK: .symbol: k.kd

@elsewhere = external addrspace(1) global i32
@unseen = hidden addrspace(1) global i32 0
@table = addrspace(1) global ptr addrspace(1) @unseen

define amdgpu_kernel void @k() {
  %place = load ptr addrspace(1), ptr addrspace(1) @table
  %value = load i32, ptr addrspace(1) @elsewhere
  store i32 %value, ptr addrspace(1) %place
  ret void
}
