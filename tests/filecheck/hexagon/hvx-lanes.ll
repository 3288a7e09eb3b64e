; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b -opt-disable=hexagon-hvx-lanes,hexagon-hvx-gather %s -o - \
; RUN:   | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: one:
; CHECK: vextract
define i32 @one(<32 x i32> %v) nounwind {
  %a = extractelement <32 x i32> %v, i32 7
  ret i32 %a
}

; CHECK-LABEL: many:
; CHECK-NOT: vextract
; CHECK: vmem({{.*}}) = v0
; CHECK-COUNT-4: memw
; OFF-LABEL: many:
; OFF-COUNT-4: vextract
define i32 @many(<32 x i32> %v) nounwind {
  %a = extractelement <32 x i32> %v, i32 1
  %b = extractelement <32 x i32> %v, i32 7
  %c = extractelement <32 x i32> %v, i32 9
  %d = extractelement <32 x i32> %v, i32 30
  %ab = sub i32 %a, %b
  %cd = mul i32 %c, %d
  %r = xor i32 %ab, %cd
  ret i32 %r
}

; What is converted lane by lane is loaded so.
; CHECK-LABEL: converted:
; CHECK-NOT: vmem
; CHECK-COUNT-8: memh
; OFF-LABEL: converted:
; OFF: vmem
define void @converted(ptr %from, ptr %to) nounwind {
  %halves = load <8 x i16>, ptr %from, align 2
  %wide = sext <8 x i16> %halves to <8 x i64>
  store <8 x i64> %wide, ptr %to, align 8
  ret void
}
