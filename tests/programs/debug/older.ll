; Variables as LLVM 18 and earlier describe them: by calls.
target triple = "x86_64-unknown-linux-gnu"

define i64 @sum(i64 %a, i64 %b) !dbg !4 {
  %kept = alloca i64
  call void @llvm.dbg.value(metadata i64 %a, metadata !6, metadata !DIExpression()), !dbg !9
  call void @llvm.dbg.declare(metadata ptr %kept, metadata !7, metadata !DIExpression()), !dbg !9
  call void @llvm.dbg.value(metadata !DIArgList(i64 %a, i64 %b), metadata !8, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_stack_value)), !dbg !9
  store volatile i64 %a, ptr %kept, !dbg !9
  ret i64 %b, !dbg !9
}

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "older.c", directory: "/source")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "sum", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{!3, !3, !3})
!6 = !DILocalVariable(name: "a", arg: 1, scope: !4, type: !3)
!7 = !DILocalVariable(name: "kept", scope: !4, type: !3)
!8 = !DILocalVariable(name: "product", scope: !4, type: !3)
!9 = !DILocation(line: 2, scope: !4)
