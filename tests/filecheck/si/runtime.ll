; All that a kernel tells its runtime, and that an object says the same as llvm-mc makes of the assembly.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 %s -o %t.s && FileCheck %s < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx906 -mattr=+xnack,-sramecc -filetype=obj %t.s -o %t.theirs
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 -filetype=obj %s -o %t.ours
; RUN: diff <(llvm-readelf -x .rodata %t.ours) <(llvm-readelf -x .rodata %t.theirs)
; RUN: diff <(llvm-readelf -n %t.ours | grep '^ *[-.]') <(llvm-readelf -n %t.theirs | grep '^ *[-.]')
; RUN: diff <(llvm-readelf -h %t.ours | grep Flags) <(llvm-readelf -h %t.theirs | grep Flags)
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 -amdhsa-code-object-version=4 %s -o - | FileCheck %s --check-prefix=V4
; RUN: echo 'define void @other() "target-features"="-xnack" { ret void }' | cat %s - | not xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 2>&1 | FileCheck %s --check-prefix=CLASH

; CHECK: .amdgcn_target "amdgcn-amd-amdhsa--gfx906:sramecc-:xnack+"
; CHECK: .amdhsa_group_segment_fixed_size 128
; CHECK: .amdhsa_next_free_vgpr 65
; CHECK: .amdhsa_dx10_clamp 0
; CHECK: .amdhsa_ieee_mode 0
; CHECK: .size: 0
; CHECK: .actual_access: !str 'read_only'
; CHECK: .value_kind: !str 'pipe'
; CHECK: .is_pipe: true
; CHECK: .offset: 88
; CHECK-NEXT: .size: 8
; CHECK-NEXT: .value_kind: !str 'hidden_printf_buffer'
; CHECK: .workgroup_size_hint:
; CHECK: .vec_type_hint: !str 'ushort4'
; CHECK: .device_enqueue_symbol: !str 'handle'
; CHECK: .max_num_workgroups_x: 3
; CHECK-NEXT: .max_num_workgroups_z: 5
; CHECK: amdhsa.printf:
; CHECK-NEXT: - !str "1:1:4:x\x5c72\x09%d\x5cn"
; CHECK-NEXT: - !str {{.}}2:1:4:%d
; V4: hidden_global_offset_z
; V4: hidden_printf_buffer
; V4: hidden_none
; V4: hidden_completion_action
; V4: .kernarg_segment_size: 72
; CLASH: other{{.*}} its setting of `xnack` is the opposite of an earlier function's

@handle = addrspace(1) global [2 x i64] zeroinitializer
@format = private addrspace(4) constant [7 x i8] c"x:\09%d\0A\00"

define amdgpu_kernel void @k({} %empty, ptr addrspace(1) noalias readonly %in, ptr addrspace(1) %pipe) #0
    !kernel_arg_type_qual !0 !work_group_size_hint !1 !vec_type_hint !2 !associated !3 {
  %value = load i32, ptr addrspace(1) %in
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %value)
  %tail = getelementptr [7 x i8], ptr addrspace(4) @format, i64 0, i64 3
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) %tail, i32 %value)
  ret void
}

declare i32 @printf(ptr addrspace(4), ...)

attributes #0 = { "target-features"="-sramecc,+xnack" "amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false"
  "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="2,3" "amdgpu-max-num-workgroups"="3,4294967295,5"
  "amdgpu-lds-size"="128" "amdgpu-no-default-queue" }

!0 = !{!"", !"", !"pipe"}
!1 = !{i32 8, i32 8, i32 1}
!2 = !{<4 x i16> poison, i32 0}
!3 = !{ptr addrspace(1) @handle}
