; RUN: xllc -march=x86-64 %s -o - | FileCheck %s --check-prefixes=CHECK,BASE
; RUN: xllc -march=x86-64 -mcpu=nehalem %s -o - | FileCheck %s --check-prefixes=CHECK,NEW
; RUN: xllc -march=x86-64 -mattr=+popcnt %s -o - | FileCheck %s --check-prefixes=CHECK,NEW
; RUN: not xllc -mtriple=x86_64-pc-windows-msvc %s -o - 2>&1 | FileCheck %s --check-prefix=WINDOWS
; RUN: not xllc -march=hexagon -regalloc=regalloc2 %s -o - 2>&1 | FileCheck %s --check-prefix=PAIRS

; WINDOWS: `x86_64-pc-windows-msvc` is not supported: its objects are coff
; PAIRS: regalloc2 cannot describe this target's registers

; CHECK-LABEL: plain:
; BASE-NOT: popcnt
; NEW: popcntl %edi, %eax
define i32 @plain(i32 %x) {
  %n = call i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %n
}

; CHECK-LABEL: own:
; CHECK: popcntq %rdi, %rax
define i64 @own(i64 %x) "target-cpu"="znver2" {
  %n = call i64 @llvm.ctpop.i64(i64 %x)
  ret i64 %n
}
