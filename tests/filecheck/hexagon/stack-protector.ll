; RUN: xllc -mtriple=hexagon-unknown-linux-musl -relocation-model=pic %s -o - | FileCheck %s

; CHECK-LABEL: guarded:
; CHECK: __stack_chk_guard@GOT
; CHECK: call __stack_chk_fail
define void @guarded() sspreq {
  ret void
}
