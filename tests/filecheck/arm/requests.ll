; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs -O0 -filetype=obj %s -o %t.o

; CHECK-LABEL: doubleword:
; CHECK: ldrd r{{[0-9]+}}, r{{[0-9]+}}, [r{{[0-9]+}}, #8]
; CHECK: strd r2, r3, [r{{[0-9]+}}, #8]
; CHECK: ldrd
define i64 @doubleword(ptr %device, i64 %new) {
  %register = getelementptr i8, ptr %device, i32 8
  %old = load volatile i64, ptr %register, align 8
  store volatile i64 %new, ptr %register, align 8
  %unused = load volatile i64, ptr %register, align 8
  ret i64 %old
}

; CHECK-LABEL: chain:
; CHECK: add r0, r12, r0
define arm_aapcscc ptr @chain(ptr nest %frame, i32 %first) {
  %sum = getelementptr i8, ptr %frame, i32 %first
  ret ptr %sum
}

; CHECK-LABEL: passes_chain:
; CHECK: mov r12, r0
; CHECK: blx r1
define arm_aapcscc void @passes_chain(ptr %frame, ptr %callee) {
  tail call arm_aapcscc void %callee(ptr nest %frame)
  ret void
}

; CHECK-LABEL: profiled:
; CHECK: ldr lr, [r{{[0-9]+}}, #4]
; CHECK-NEXT: push {lr}
; CHECK-NEXT: bl __gnu_mcount_nc
define void @profiled() "instrument-function-entry-inlined"="llvm.arm.gnu.eabi.mcount" {
  ret void
}
