; A shared object that takes its exported definitions to be final links, and binds nothing lazily under `-fno-plt`.
; RUN: for triple in x86_64-linux armv7-linux-gnueabihf hexagon-linux-musl; do \
; RUN:   xllc -mtriple=$triple -relocation-model=pic -verify-machineinstrs %s -o %t.s && FileCheck %s < %t.s && \
; RUN:   llvm-mc -position-independent -triple=$triple -filetype=obj %t.s -o %t.1.o && \
; RUN:   xllc -mtriple=$triple -relocation-model=pic -filetype=obj %s -o %t.2.o && \
; RUN:   for each in 1 2; do \
; RUN:     ld.lld -shared -z text --fatal-warnings %t.$each.o -o %t.so && llvm-readelf -r %t.so | FileCheck %s --check-prefix=LINKED || exit 1; \
; RUN:   done || exit 1; \
; RUN: done
; LINKED-NOT: {{J(U)?MP_SLOT|counter|helper}}
; LINKED-DAG: GLOB_DAT {{.*}} chosen
; LINKED-DAG: GLOB_DAT {{.*}} eager
; LINKED-DAG: GLOB_DAT {{.*}} memmove
; LINKED-NOT: {{J(U)?MP_SLOT|counter|helper}}

@counter = dso_local global i32 0
@chosen = weak dso_local global i32 0

declare void @eager() nonlazybind

; CHECK: helper:
; CHECK-NEXT: .Lhelper$local{{"?}}:
define dso_local void @helper(ptr %to, ptr %from, i32 %count) noinline {
  call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 %count, i1 false)
  tail call void @eager()
  ret void
}

; CHECK: user:
; CHECK-DAG: .Lcounter$local
; CHECK-DAG: .Lhelper$local
define dso_local void @user() {
  call void @helper(ptr @counter, ptr @chosen, i32 4)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
