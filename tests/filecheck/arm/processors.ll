; RUN: xllc -mtriple=armv7-linux-gnueabihf %s -o - | FileCheck %s --check-prefixes=CHECK,OLD
; RUN: xllc -mtriple=armv7a-none-eabihf -mcpu=cortex-a7 %s -o - | FileCheck %s --check-prefixes=CHECK,NEW
; RUN: xllc -mtriple=armv7-linux-gnueabihf -mattr=+hwdiv-arm,+vfp4d16 %s -o - | FileCheck %s --check-prefixes=CHECK,NEW

; The attributes cover all functions, and are the same through an assembler as in an object.
; RUN: xllc -mtriple=armv7-linux-gnueabihf -mcpu=cortex-a9 -mattr=-d32 -filetype=obj %s -o - | llvm-readelf -A - | FileCheck %s --check-prefix=TAGS
; RUN: xllc -mtriple=armv7-linux-gnueabihf -mcpu=cortex-a9 -mattr=-d32 %s -o - | llvm-mc -triple=armv7-linux-gnueabihf -filetype=obj | llvm-readelf -A - | FileCheck %s --check-prefix=TAGS
; TAGS: Value: cortex-a9
; TAGS: Description: ARM v7
; TAGS: Description: VFPv4-D16
; TAGS: TagName: ABI_PCS_wchar_t
; TAGS-NEXT: Description: 4-byte
; TAGS: Description: AAPCS VFP
; TAGS: TagName: DIV_use

; CHECK-LABEL: remainder:
; OLD: bl __aeabi_idivmod
; OLD-NEXT: mov r0, r1
; NEW: sdiv [[QUOTIENT:r[0-9]+]], r0, r1
; NEW-NEXT: mls r0, [[QUOTIENT]], r1, r0
define i32 @remainder(i32 %a, i32 %b) {
  %result = srem i32 %a, %b
  ret i32 %result
}

; CHECK-LABEL: fused:
; OLD: bl fmaf
; NEW: vfma.f32 s0, s1, s2
define float @fused(float %sum, float %a, float %b) {
  %result = call float @llvm.fma.f32(float %a, float %b, float %sum)
  ret float %result
}

; CHECK-LABEL: own_processor:
; CHECK: udiv r0, r0, r1
define i32 @own_processor(i32 %a, i32 %b) "target-cpu"="cortex-a15" {
  %result = udiv i32 %a, %b
  ret i32 %result
}

; CHECK-LABEL: own_features:
; CHECK-COUNT-2: ldrh
define i32 @own_features(ptr %p) "target-features"="+strict-align" {
  %word = load i32, ptr %p, align 2
  ret i32 %word
}

; The helpers of the EABI take and give floats in core registers.
; CHECK-LABEL: helper:
; CHECK: bl __aeabi_l2d
; CHECK-NEXT: vmov d0, r0, r1
define double @helper(i64 %a) {
  %result = sitofp i64 %a to double
  ret double %result
}

; CHECK-LABEL: framed:
; CHECK: push {r11, lr}
; CHECK-NEXT: mov r11, sp
define void @framed() "frame-pointer"="all" {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
