; An object holds the same code, descriptor and metadata as llvm-mc makes of the assembly.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 %s -o %t.s && FileCheck %s --check-prefix=HSA < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx906 -filetype=obj %t.s -o %t.theirs
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 -filetype=obj %s -o %t.ours
; RUN: diff <(llvm-readelf -x .text -x .rodata %t.ours) <(llvm-readelf -x .text -x .rodata %t.theirs)
; RUN: diff <(llvm-readelf -n %t.ours | grep '^ *[-.]') <(llvm-readelf -n %t.theirs | grep '^ *[-.]')
; RUN: diff <(llvm-readelf -h %t.ours | grep 'Flags\|ABI') <(llvm-readelf -h %t.theirs | grep 'Flags\|ABI')
; RUN: xllc -mtriple=amdgpu9.06-amd-amdhsa %s -o - | diff - %t.s
; RUN: not xllc -mtriple=amdgpu12.50-amd-amdhsa %s -o - 2> %t.error && grep 'gfx1250. is not a processor' %t.error
; RUN: xllc -mtriple=amdgcn-mesa-mesa3d -mcpu=verde %s -o %t.s && FileCheck %s --check-prefix=MESA < %t.s
; RUN: llvm-mc -triple=amdgcn-mesa-mesa3d -mcpu=verde -filetype=obj %t.s -o %t.theirs
; RUN: xllc -mtriple=amdgcn-mesa-mesa3d -mcpu=verde -filetype=obj %s -o %t.ours
; RUN: diff <(llvm-readelf -x .text %t.ours) <(llvm-readelf -x .text %t.theirs)
; RUN: diff <(llvm-readelf -h %t.ours | grep 'Flags\|ABI') <(llvm-readelf -h %t.theirs | grep 'Flags\|ABI')
; RUN: xllc -mtriple=amdgcn-- -mcpu=tahiti %s -o - | FileCheck %s --check-prefix=BARE

; HSA: .amdgcn_target "amdgcn-amd-amdhsa--gfx906"
; HSA: v_add_f32 v{{[0-9]+}}, 1, v0
; HSA: ; Kernel k: {{[0-9]+}} SGPRs, {{[0-9]+}} VGPRs, 40 bytes of scratch, 0 bytes of LDS, occupancy 10
; HSA: .amdhsa_kernarg_size 272
; HSA: .amdhsa_system_sgpr_workgroup_id_y 1
; HSA: .amdhsa_float_denorm_mode_32 0
; HSA: .value_kind: !str 'global_buffer'
; HSA: .max_flat_workgroup_size: 64
; MESA: .amd_kernel_code_t
; MESA: float_mode = 192
; MESA: workitem_private_segment_byte_size = 40
; BARE: .section .AMDGPU.config
; BARE: s_mov_b32 s0, SCRATCH_RSRC_DWORD0
; BARE: s_load_dword{{.*}}, 0x{{[89]}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %byte) "amdgpu-flat-work-group-size"="1,64" "denormal-fp-math-f32"="preserve-sign" {
  %array = alloca [10 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %next = call i32 asm "v_add_f32 $0, 1, $1 ; a comment", "=v,v"(i32 %id)
  store volatile i32 %group, ptr addrspace(5) %array
  store i32 %next, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
