; Each CDNA and RDNA processor's object is what llvm-mc makes of its assembly, and starts its kernels as llc's does.
; RUN: for cpu in gfx90a gfx942 gfx950 gfx103{0..6} gfx110{0..3} gfx115{0,1} gfx120{0,1}; do \
; RUN:   flags="-mtriple=amdgcn-amd-amdhsa -mcpu=$cpu"; \
; RUN:   xllc $flags %s -o %t.s && xllc $flags -filetype=obj %s -o %t.o && llc $flags %s -o %t.llc.s || exit 1; \
; RUN:   for each in %t %t.llc; do llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=$cpu -filetype=obj "$each.s" -o "$each.mc.o" || exit 1; done; \
; RUN:   diff <(llvm-readelf -x .text -x .rodata %t.o) <(llvm-readelf -x .text -x .rodata %t.mc.o) || exit 1; \
; RUN:   start() { llvm-readelf -h "$1" | grep Flags; llvm-objdump -D -j .rodata "$1" | grep -E 'amdhsa_(user|system|float|wave|work|mem|forw|ieee|dx10|enable|kernarg)'; }; \
; RUN:   diff <(start %t.o) <(start %t.llc.mc.o) || { echo $cpu >&2; exit 1; }; \
; RUN: done

define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, float inreg %scale) #0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %sum = add i32 %x, %y
  %index = xor i32 %sum, %group
  %place = getelementptr float, ptr addrspace(1) %out, i32 %index
  %old = load float, ptr addrspace(1) %place
  %new = fdiv float %old, %scale
  store float %new, ptr addrspace(1) %place
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workgroup.id.x()

attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-implicitarg-ptr" "amdgpu-no-flat-scratch-init"
  "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-z" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" }
