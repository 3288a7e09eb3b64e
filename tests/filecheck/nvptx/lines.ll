; RUN: xllc -march=nvptx64 -mcpu=sm_80 %s -o - | FileCheck %s --check-prefixes=CHECK,DWARF
; RUN: sed 's/: LineTablesOnly/: DebugDirectivesOnly/' %s | xllc -march=nvptx64 -mcpu=sm_80 -o - | FileCheck %s --implicit-check-not=debug

; DWARF: .target sm_80, debug
; CHECK: .loc 1 4 9
; CHECK: add.s32
; CHECK: .file 1 "/src/sum.c"
; DWARF: .section .debug_info
define i32 @increment(i32 %a) !dbg !3 {
  %sum = add i32 %a, 1, !dbg !4
  ret i32 %sum
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "sum.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "increment", file: !1, line: 3, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 4, column: 9, scope: !3)
