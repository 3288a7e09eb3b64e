; RUN: xllc -mtriple=hexagon -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: constant_first:
; CHECK: r0 = and(#1,asl(r0,#2))
define i32 @constant_first(i32 %a) {
  %r = call i32 @llvm.hexagon.S4.andi.asl.ri(i32 1, i32 %a, i32 2)
  ret i32 %r
}

; CHECK-LABEL: accumulates:
; CHECK: r1:0 += vrmpyh(r3:2,r5:4)
define i64 @accumulates(i64 %sum, i64 %a, i64 %b) {
  %r = call i64 @llvm.hexagon.M2.vrmac.s0(i64 %sum, i64 %a, i64 %b)
  ret i64 %r
}

declare i32 @llvm.hexagon.S4.andi.asl.ri(i32, i32, i32)
declare i64 @llvm.hexagon.M2.vrmac.s0(i64, i64, i64)
