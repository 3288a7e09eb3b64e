; RUN: not xllc -mtriple=amdgcn-- -mcpu=tahiti %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=FLAT
; RUN: not xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=INTRINSIC
; RUN: not xllc -mtriple=amdgcn-amd-amdhsa -mcpu=tahiti %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=RUNTIME
; RUN: not xllc-opt -mtriple=amdgcn-- -passes=si-annotate-control-flow %s -S -o /dev/null 2>&1 | FileCheck %s --check-prefix=SHAPE

; RUNTIME: SI has no HSA code objects

define i32 @flat(ptr %pointer) {
; FLAT: errors.ll:[[@LINE+1]]:{{[0-9]+}}: error: in function `flat`: SI has no flat addressing
  %value = load i32, ptr %pointer
  ret i32 %value
}

define float @legacy(float %x, i1 %c) {
; INTRINSIC: errors.ll:[[@LINE+1]]:{{[0-9]+}}: error: in function `legacy`: the intrinsic `llvm.amdgcn.rcp.legacy` is not supported
  %y = call float @llvm.amdgcn.rcp.legacy(float %x)
; SHAPE: errors.ll:[[@LINE+1]]:{{[0-9]+}}: error: in function `legacy`: this divergent branch is not structured
  br i1 %c, label %one, label %other
one:
  ret float %y
other:
  ret float %x
}

declare float @llvm.amdgcn.rcp.legacy(float)
