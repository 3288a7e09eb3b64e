; RUN: xllc-opt -passes=offload -mtriple=x86_64 -verify-each -pass-remarks %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=SAYS
; RUN: opt -passes=verify -disable-output %t.ll && FileCheck %s < %t.ll
; RUN: xllc -mtriple=hexagon -offload -pass-remarks='.*' %s -o %t.s 2>&1 | FileCheck %s --check-prefix=NARROW
; RUN: sed 's/^;CLASH//' %s | xllc -mtriple=x86_64 -offload -pass-remarks -o %t.s 2>&1 | FileCheck %s --check-prefix=OWN

; NARROW: loop %rows stays serial: the host's pointers are narrower than the GPU's [offload]
; OWN: loop %rows stays serial: the module has its own `getpid` [offload]
;CLASH @getpid = internal global i32 0

; SAYS: table.c:7:5: remark: in function `table`: loop %rows runs on the GPU where
; SAYS-NEXT: `table`: loop %cells runs on the GPU, as a further dimension of the loop around it
; CHECK: call i1 @xllc.offload.{{[0-9]+}}(ptr @table.kernel.{{[0-9]+}}, ptr @[[CODE:table.code.[0-9]+]],
; CHECK-SAME: i64 1, i64 1, i32 {{%[0-9]+}}, i32 {{%[0-9]+}}, i32 1, i32 32, i32 8, i32 1)
define void @table(ptr %a, i64 %n, double %x) !dbg !3 {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %row.end ]
  %row = mul i64 %i, %n
  br label %cells
cells:
  %j = phi i64 [ 0, %rows ], [ %j.next, %cells ]
  %index = add i64 %row, %j
  %at = getelementptr double, ptr %a, i64 %index
  %old = load double, ptr %at
  %new = call fast double @llvm.fmuladd.f64(double %old, double %old, double %x)
  store double %new, ptr %at
  %j.next = add i64 %j, 1
  %j.more = icmp ne i64 %j.next, %n
  br i1 %j.more, label %cells, label %row.end
row.end:
  %i.next = add i64 %i, 1
  %i.more = icmp ne i64 %i.next, %n
  br i1 %i.more, label %rows, label %done, !dbg !4
done:
  ret void
}

; SAYS-NEXT: `sines`: loop %loop stays serial: `llvm.sin` may give other bits on the GPU
define void @sines(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr double, ptr %a, i64 %i
  %old = load double, ptr %at
  %new = call double @llvm.sin.f64(double %old)
  store double %new, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; SAYS-NEXT: `flushes`: loop %loop stays serial: its function does not keep denormals
define void @flushes(ptr %a, i64 %n) "denormal-fp-math"="preserve-sign,preserve-sign" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr double, ptr %a, i64 %i
  store double 1.0, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The host does not fuse, so neither may ptxas.
; CHECK: @[[CODE]] = internal constant [{{[0-9]+}} x i8] c"{{.*}}.entry nest(
; CHECK-SAME: %tid.y
; CHECK-SAME: mul.rn.f64
; CHECK-SAME: add.rn.f64
; CHECK-SAME: \00"

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "table.c", directory: "/")
!3 = distinct !DISubprogram(name: "table", file: !2, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, column: 5, scope: !3)
