; RUN: xllc-opt -mtriple=hexagon -passes='print<hexagon-loop-clobbers>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=HEXAGON
; RUN: xllc-opt -mtriple=nvptx64 -passes='print<nvptx-exact-signs>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=PTX
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -print-before=legalize,si-select,si-insert-waits -print-analyses=si-divergence,si-census %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=GCN
; RUN: xllc -mtriple=x86_64 -print-before=x86-peephole -print-analyses=physical-liveness %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=X86
; RUN: not xllc -mtriple=hexagon -print-analyses=si-census %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=UNKNOWN

; HEXAGON-DAG: %quiet: makes no call
; HEXAGON-DAG: %calling: may call

; PTX: Printing analysis 'nvptx-exact-signs' for function 'f':
; PTX-NEXT: %stored
; PTX-NOT: %added

; An analysis is shown only for what it looks at, and does not outlive a change.
; GCN: IR Dump Before legalize
; GCN-NOT: si-census
; GCN: %entry: divergent [%shared %x %n %stored %added %sum]
; GCN: IR Dump Before si-select
; GCN: %quiet: divergent [{{.*}}branch]
; GCN: IR Dump Before si-insert-waits
; GCN-NOT: si-divergence
; GCN: LDS: true
; GCN-NEXT: DPP: false

; The entry makes the arguments; the loop needs them.
; X86: Printing analysis 'physical-liveness' for function 'f':
; X86-NEXT: b0: []
; X86-NEXT: : [{{[0-9]+}}, {{.*}}]

; UNKNOWN: no analysis is named `si-census`; this target has {{.*}}, hexagon-loop-clobbers

define float @f(ptr addrspace(3) %shared, float %x, i32 %n) {
entry:
  %stored = fneg float %x
  store float %stored, ptr addrspace(3) %shared
  %added = call float @llvm.fabs.f32(float %x)
  %sum = fadd float %added, 1.0
  br label %quiet
quiet:
  %i = phi i32 [ 0, %entry ], [ %next, %quiet ]
  store volatile i32 %i, ptr addrspace(3) %shared
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %quiet, label %calling
calling:
  %more = call i1 @g()
  br i1 %more, label %calling, label %done
done:
  ret float %sum
}

declare i1 @g()
