@count = global i32 0, !dbg !8

define i32 @twice(i32 %x) !dbg !4 {
    #dbg_value(i32 %x, !7, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !6)
  %y = shl i32 %x, 1, !dbg !6
    #dbg_value(!DIArgList(i32 %x, i32 %y), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !6)
  ret i32 %y, !dbg !DILocation(line: 4, scope: !4)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "a (b), \22c\22", emissionKind: FullDebug, globals: !{!8})
!1 = !DIFile(filename: "twice.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "twice", scope: null, file: !1, line: 2, type: !5, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!7})
!5 = !DISubroutineType(types: !{!3, null})
!6 = !DILocation(line: 3, column: 12, scope: !4)
!7 = !DILocalVariable(name: "x", arg: 1, scope: !4, type: !3)
!8 = !DIGlobalVariableExpression(var: !9, expr: !DIExpression())
!9 = distinct !DIGlobalVariable(name: "count", scope: !0, type: !3, isLocal: false, isDefinition: true)
