; RUN: xllc -mtriple=hexagon -mattr=+hvxv60,+hvx-length128b -opt-disable=hexagon-packetizer %s -o - | FileCheck %s

; The link register reaches them, and is set again after a call.
; CHECK: r31 = add(r29,#[[ORIGIN:[0-9]+]])
; CHECK-NEXT: vmem(r31+#-8) = v0
; CHECK-NEXT: vmem(r31+#7) = v0
; CHECK: call use
; CHECK-NEXT: r31 = add(r29,#[[ORIGIN]])
; CHECK-NEXT: v0 = vmem(r31+#7)
define <32 x i32> @far(<32 x i32> %v) nounwind {
  %all = alloca [40 x <32 x i32>]
  %first = getelementptr <32 x i32>, ptr %all, i32 20
  %last = getelementptr <32 x i32>, ptr %all, i32 35
  store volatile <32 x i32> %v, ptr %first
  store volatile <32 x i32> %v, ptr %last
  call void @use(ptr %all)
  %r = load <32 x i32>, ptr %last
  ret <32 x i32> %r
}

declare void @use(ptr)

; Without a frame, nothing has saved the link register.
; CHECK-LABEL: frameless:
; CHECK-NOT: r31 =
; CHECK: jumpr r31
%eight = type [8 x <32 x i32>]
define <32 x i32> @frameless(%eight %in_registers, %eight %also, %eight %near, %eight %far) nounwind {
  %r = extractvalue %eight %far, 7
  ret <32 x i32> %r
}
