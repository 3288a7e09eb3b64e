; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-gen-insert %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: field:
; CHECK: r0 = insert(r1,#4,#8)
; OFF-NOT: = insert
define i32 @field(i32 %into, i32 %x) {
  %kept = and i32 %into, -3841
  %moved = shl i32 %x, 8
  %placed = and i32 %moved, 3840
  %all = or i32 %kept, %placed
  ret i32 %all
}

; CHECK-LABEL: spills_over:
; CHECK-NOT: = insert
define i32 @spills_over(i32 %into, i32 %x) {
  %kept = and i32 %into, -3841
  %moved = shl i32 %x, 8
  %all = or i32 %kept, %moved
  ret i32 %all
}
