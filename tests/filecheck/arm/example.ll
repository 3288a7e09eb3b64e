; RUN: xllc "$(dirname %s)/../../../examples/arm.ll" -o - | FileCheck %s

; CHECK: ssat [[CLAMPED:r[0-9]+]], #16, {{r[0-9]+}}, asr #8
; CHECK-DAG: strh [[CLAMPED]], [r0], #2
; CHECK-DAG: smlal {{r[0-9]+}}, {{r[0-9]+}}, [[CLAMPED]], [[CLAMPED]]
