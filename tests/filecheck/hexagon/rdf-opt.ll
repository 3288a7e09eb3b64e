; RUN: xllc -mtriple=hexagon -stop-after=hexagon-rdf-opt %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -stop-after=hexagon-rdf-opt -opt-disable=hexagon-rdf-opt %s -o - | FileCheck %s --check-prefix=OFF

declare void @use()

; The callee moves to a saved register before the block ends. The jump can still read its first register.
; CHECK-LABEL: @reads_the_source
; CHECK: $r16 = copy $r0
; CHECK: JumpRegister $r0
; OFF: JumpRegister $r16
define ptr @reads_the_source(ptr %to) {
  indirectbr ptr %to, [label %next]
next:
  call void @use()
  ret ptr %to
}

; After the call the first register is gone.
; CHECK-LABEL: @source_is_clobbered
; CHECK: $r16 = copy $r0
; CHECK: Call @use
; CHECK: LoadW $r16
define i32 @source_is_clobbered(ptr %p) {
  call void @use()
  %v = load i32, ptr %p
  ret i32 %v
}
