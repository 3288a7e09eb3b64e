; RUN: xllc "$(dirname %s)/../../../examples/x86.ll" -o - | FileCheck %s

; CHECK: pmaddwd
; CHECK-NEXT: paddd
