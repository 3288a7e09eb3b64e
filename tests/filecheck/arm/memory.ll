; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=armv7-linux-gnueabihf -mattr=+strict-align %s -o - | FileCheck %s --check-prefix=STRICT

; CHECK-LABEL: copy:
; CHECK: ldm r1, {[[WORDS:.*]]}
; CHECK-NEXT: stm r0, {[[WORDS]]}
define ptr @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 8, i1 false)
  ret ptr %from
}

; Only plain loads reach a word that is not aligned, and a volatile one stays as it is.
; CHECK-LABEL: unaligned:
; CHECK-NOT: {{ldm|ldrd|vldr}}
; CHECK: bx lr
; STRICT-LABEL: unaligned:
; STRICT-COUNT-12: ldrb
define float @unaligned(ptr %from, ptr %to) {
  %wide = load i64, ptr %from, align 1
  store i64 %wide, ptr %to, align 8
  %real = load float, ptr %from, align 1
  ret float %real
}

; CHECK-LABEL: device:
; CHECK-NOT: {{stm|strd}}
; CHECK: bx lr
define void @device(ptr %port, i32, i32 %low, i32 %high) {
  %next = getelementptr i32, ptr %port, i32 1
  store volatile i32 %low, ptr %port
  store volatile i32 %high, ptr %next
  ret void
}

; CHECK-LABEL: table:
; CHECK: ubfx r1, r1, #8, #8
; CHECK-NEXT: ldr r0, [r0, r1, lsl #2]
define i32 @table(ptr %base, i32 %word) {
  %down = lshr i32 %word, 6
  %offset = and i32 %down, 1020
  %at = getelementptr i8, ptr %base, i32 %offset
  %entry = load i32, ptr %at
  ret i32 %entry
}

; CHECK-LABEL: advance:
; CHECK: strb r1, [r0, #3]!
; CHECK-NEXT: bx lr
define ptr @advance(ptr %p, i8 %byte) {
  %next = getelementptr i8, ptr %p, i32 3
  store i8 %byte, ptr %next
  ret ptr %next
}

; CHECK-LABEL: stream:
; CHECK: vstmia r0!, {d0}
define ptr @stream(ptr %p, double %value) {
  store double %value, ptr %p
  %next = getelementptr i8, ptr %p, i32 8
  ret ptr %next
}

; CHECK-LABEL: exchange:
; CHECK: dmb ish
; CHECK: [[RETRY:.Ltmp[0-9_]+]]:
; CHECK-NEXT: ldrexh [[OLD:r[0-9]+]], [r0]
; CHECK-NEXT: orr [[NEW:r[0-9]+]], [[OLD]], r1
; CHECK-NEXT: strexh [[STATUS:r[0-9]+]], [[NEW]], [r0]
; CHECK-NEXT: cmp [[STATUS]], #0
; CHECK-NEXT: bne [[RETRY]]
; CHECK-NEXT: dmb ish
define i16 @exchange(ptr %p, i16 %bits) {
  %old = atomicrmw or ptr %p, i16 %bits seq_cst
  ret i16 %old
}

; The memory may be read-only.
; CHECK-LABEL: snapshot:
; CHECK: ldrexd {{r[0-9]+, r[0-9]+}}, [r0]
; CHECK-NOT: strexd
; CHECK: dmb ish
define i64 @snapshot(ptr %p) {
  %value = load atomic i64, ptr %p acquire, align 8
  ret i64 %value
}
