; An input with the constraint `m` and no star is stored for the assembly to read.
; RUN: xllc -mtriple=x86_64-linux -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=X86
; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=ARM
; RUN: xllc -mtriple=hexagon -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=HEXAGON

; X86-DAG: movw %di, [[HALF:-?[0-9]+]](%rsp)
; X86-DAG: movsd %xmm0, [[REAL:-?[0-9]+]](%rsp)
; X86-DAG: leaq [[HALF]](%rsp), [[ONE:%r..]]
; X86-DAG: leaq [[REAL]](%rsp), [[OTHER:%r..]]
; X86: use ([[ONE]]) ([[OTHER]])
; ARM-DAG: strh r0, [sp, #8]
; ARM-DAG: vstr d0, [sp]
; ARM: use [r{{[0-9]}}] [r{{[0-9]}}]
; HEXAGON-DAG: memh(r29+#8) = r0
; HEXAGON-DAG: memd(r29+#0) = r3:2
; HEXAGON: use r{{[0-9]+}}
define void @by_value(i16 %half, double %real) {
  call void asm sideeffect "use $0 $1", "m,m"(i16 %half, double %real)
  ret void
}
