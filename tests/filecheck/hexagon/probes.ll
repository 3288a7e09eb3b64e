; RUN: xllc -mtriple=hexagon -verify-machineinstrs -opt-disable=hexagon-packetizer %s -o - | FileCheck %s
declare void @use(ptr)

; CHECK-LABEL: large:
; CHECK: r28 = add(r29,##-98304)
; CHECK: [[LOOP:.LBB[0-9_]+]]:
; CHECK: r29 = add(r29,#-4096)
; CHECK: memw(r29+#0) = #0
; CHECK: p0 = cmp.gtu(r29,r28)
; CHECK: if (p0) jump:t [[LOOP]]
; CHECK: r29 = add(r29,#-1696)
; CHECK: memw(r29+#0) = #0
define void @large() nounwind "probe-stack"="inline-asm" {
  %p = alloca [100000 x i8]
  call void @use(ptr %p)
  ret void
}
