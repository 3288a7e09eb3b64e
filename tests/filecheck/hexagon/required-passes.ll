; RUN: xllc -mtriple=hexagon -O0 -verify-machineinstrs %s -o - | FileCheck %s

; These passes run even at -O0.

; hexagon-split-const
; CHECK-LABEL: two_wide_halves:
; CHECK-DAG: r0 = ##305419896
; CHECK-DAG: r1 = ##16777216
define i64 @two_wide_halves() nounwind {
  ret i64 72057594343347832
}

; CHECK-LABEL: one_wide_half:
; CHECK: r1:0 = combine(#1,##305419896)
define i64 @one_wide_half() nounwind {
  ret i64 4600387192
}

; hexagon-copy-combine
; CHECK-LABEL: one_pair:
; CHECK: r1:0 = combine(r2,r4)
define void @one_pair(i32, i32, i32 %b, i32, i32 %a) nounwind {
  call void (i32, i32) @two(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: two_pairs:
; CHECK-NOT: combine
; CHECK: call three
define void @two_pairs(i32 %x, i32, i32, i32 %a, i32, i32 %b) nounwind {
  call void @three(i32 %x, i32 %b, i32 %a)
  ret void
}

; hexagon-cfi: none where nothing unwinds.
; CHECK-NOT: .cfi
; CHECK-LABEL: unwinds:
; CHECK: allocframe(#8) }
; CHECK-NEXT: .cfi_def_cfa 30, 8
; CHECK-NEXT: .cfi_offset 30, -8
; CHECK-NEXT: .cfi_offset 31, -4
; CHECK-NEXT: = r17:16 }
; CHECK-NEXT: .cfi_offset 16, -16
define i32 @unwinds(i32 %a) {
  call void @two(i32 0, i32 0)
  ret i32 %a
}

declare void @two(i32, i32)
declare void @three(i32, i32, i32)
