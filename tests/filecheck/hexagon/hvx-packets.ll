; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b %s -o - | FileCheck %s

; A vector that is read once is never written.
; CHECK-LABEL: temporary:
; CHECK: { [[LOADED:v[0-9]+]].tmp = vmem(r0+#0)
; CHECK-NEXT: [[SUM:v[0-9]+]].w = vadd([[LOADED]].w,v0.w)
; CHECK-NEXT: vmem(r1+#0) = [[SUM]].new
define void @temporary(ptr %from, ptr %to, <32 x i32> %b) nounwind {
  %a = load <32 x i32>, ptr %from
  %sum = add <32 x i32> %a, %b
  store <32 x i32> %sum, ptr %to
  ret void
}

; CHECK-LABEL: current:
; CHECK: .cur = vmem(r0+#0)
; CHECK-NEXT: vadd
define <32 x i32> @current(ptr %from, <32 x i32> %b) nounwind {
  %a = load <32 x i32>, ptr %from
  %sum = add <32 x i32> %a, %b
  %r = xor <32 x i32> %sum, %a
  ret <32 x i32> %r
}

; CHECK-LABEL: unaligned:
; CHECK: = vmemu(r0+#0) }
; CHECK-NEXT: vadd{{.*}} }
; CHECK-NEXT: vmemu(r1+#0) = v{{[0-9]+$}}
define void @unaligned(ptr %from, ptr %to, <32 x i32> %b) nounwind {
  %a = load <32 x i32>, ptr %from, align 4
  %sum = add <32 x i32> %a, %b
  store <32 x i32> %sum, ptr %to, align 4
  ret void
}

; There is one shifter.
; CHECK-LABEL: shifts:
; CHECK: vas{{[lr]}}{{.*}} }
; CHECK-NEXT: vas{{[lr]}}
define <32 x i32> @shifts(<32 x i32> %a, <32 x i32> %b) nounwind {
  %left = shl <32 x i32> %a, %b
  %right = ashr <32 x i32> %b, %a
  %r = xor <32 x i32> %left, %right
  ret <32 x i32> %r
}
