; RUN: xllc -mtriple=hexagon-unknown-linux-musl %s -o - | FileCheck %s --check-prefix=MUSL
; RUN: xllc -mtriple=hexagon-unknown-elf %s -o - | FileCheck %s --check-prefix=BARE

; MUSL-NOT: memw(
; MUSL: r1:0 = combine(#2,#1)
; MUSL-NOT: memw(
; BARE: memw(r29+#0) =
define void @passes() {
  call void (i32, ...) @print(i32 1, i32 2)
  ret void
}

declare void @print(i32, ...)
