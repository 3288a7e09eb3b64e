; RUN: not xllc -mtriple=hexagon -mcpu=hexagonv60 %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=OLD
; RUN: not xllc -mtriple=hexagon -mcpu=hexagonv67 %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=RANGE

; OLD: `llvm.hexagon.M2.mnaci` is not supported without `+v66`: -mcpu=hexagonv66 has it
define i32 @newer(i32 %a) {
  %r = call i32 @llvm.hexagon.M2.mnaci(i32 %a, i32 %a, i32 %a)
  ret i32 %r
}

; RANGE: does not fit `llvm.hexagon.S2.asl.i.r`, which is `Rd = asl(Rs,#u5)`
define i32 @out_of_range(i32 %a) {
  %r = call i32 @llvm.hexagon.S2.asl.i.r(i32 %a, i32 32)
  ret i32 %r
}

declare i32 @llvm.hexagon.M2.mnaci(i32, i32, i32)
declare i32 @llvm.hexagon.S2.asl.i.r(i32, i32)
