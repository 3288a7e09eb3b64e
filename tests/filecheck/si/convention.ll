; Small floats and 16-bit vectors lie where llc puts them.
; RUN: xllc -mtriple=amdgcn-mesa-mesa3d -mcpu=tahiti -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,SI
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX9
; RUN: xllc-opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -passes=verify -S %s -o - | opt -passes=verify -disable-output

; CHECK-LABEL: third_lane:
; SI: v_cvt_f16_f32_e32 v{{[0-9]+}}, v2
; GFX9: global_store_short v[2:3], v1, off
define void @third_lane(<3 x half> %x, ptr addrspace(1) %p) {
  %lane = extractelement <3 x half> %x, i32 2
  store half %lane, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: members:
; SI-DAG: v_mov_b32_e32 v1, 5
; SI-DAG: v_mov_b32_e32 v2, 6
; GFX9: v_mov_b32_e32 v1, 0x60005
define { i32, <2 x i16> } @members() {
  ret { i32, <2 x i16> } { i32 1, <2 x i16> <i16 5, i16 6> }
}

; CHECK-LABEL: unaligned:
; CHECK: , s17
; CHECK: , s18
define i64 @unaligned(i32 inreg %a, i64 inreg %b) {
  ret i64 %b
}

; CHECK-LABEL: round_trip:
define <2 x bfloat> @round_trip(ptr %f, <2 x bfloat> %x) {
  %y = call <2 x bfloat> %f(<2 x bfloat> %x)
  ret <2 x bfloat> %y
}
