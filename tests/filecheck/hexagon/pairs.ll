; RUN: xllc -mtriple=hexagon -mattr=+hvxv60,+hvx-length128b %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -mattr=+hvxv60,+hvx-length128b -opt-disable=hexagon-pairs %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: product:
; CHECK: r[[HIGH:[0-9]+]]:{{[0-9]+}} = mpyu(
; CHECK-NEXT: r[[HIGH]] += mpyi(
; OFF-LABEL: product:
; OFF: mpyu(
; OFF-NEXT: r{{[0-9]+}} = r{{[0-9]+}}
define void @product(i64 %a, i64 %b, ptr %to) nounwind {
  %r = mul i64 %a, %b
  store i64 %r, ptr %to
  ret void
}

; CHECK-LABEL: joined:
; CHECK-NOT: {{v[0-9]+ = v[0-9]+}}
; CHECK-NOT: vcombine
; OFF-LABEL: joined:
; OFF: {{v[0-9]+ = v[0-9]+|vcombine}}
define void @joined(ptr %from, ptr %to, i32 %factors) nounwind {
  %next = getelementptr i8, ptr %from, i32 128
  %a = load <32 x i32>, ptr %from
  %b = load <32 x i32>, ptr %next
  %both = call <64 x i32> @llvm.hexagon.V6.vcombine.128B(<32 x i32> %b, <32 x i32> %a)
  %wide = call <64 x i32> @llvm.hexagon.V6.vmpabus.128B(<64 x i32> %both, i32 %factors)
  %low = call <32 x i32> @llvm.hexagon.V6.lo.128B(<64 x i32> %wide)
  %r = add <32 x i32> %low, %a
  store <32 x i32> %r, ptr %to
  ret void
}

; A result must reach its own register, not the pair's.
; CHECK-LABEL: returned:
; CHECK: r0 = {{(add|r[0-9]+)}}
define i32 @returned(ptr %to, i32 %a, i32 %b) nounwind {
  %sum = add i32 %a, %b
  %wide = zext i32 %sum to i64
  %high = shl i64 %wide, 32
  store i64 %high, ptr %to
  ret i32 %sum
}
