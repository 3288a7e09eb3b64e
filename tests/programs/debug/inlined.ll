; `outer` has inlined `middle`, which had inlined `inner`.
define void @outer(ptr addrspace(1) %out) !dbg !4 {
  store volatile i32 1, ptr addrspace(1) %out, !dbg !9
  store volatile i32 2, ptr addrspace(1) %out, !dbg !10
  ret void, !dbg !10
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernel.py", directory: "/source")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "outer", file: !1, line: 20, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "middle", file: !1, line: 10, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "inner", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = distinct !DILocation(line: 21, column: 3, scope: !4)
!8 = distinct !DILocation(line: 11, column: 3, scope: !5, inlinedAt: !7)
!9 = !DILocation(line: 2, column: 5, scope: !6, inlinedAt: !8)
!10 = !DILocation(line: 22, column: 3, scope: !4)
