; RUN: xllc -mtriple=hexagon-unknown-linux-musl -relocation-model=pic %s -o %t.s && FileCheck %s < %t.s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl %s -o - | FileCheck %s --check-prefix=STATIC
; Our object has the relocations that llvm-mc makes of our assembly, but for the low bits of an absolute
; address, whose kind depends on which instructions make a duplex.
; RUN: llvm-mc -triple=hexagon -filetype=obj %t.s | llvm-readelf -r - | awk '/R_HEX/ && !/HEX_1?6_X/ {print $3, $5}' | sort > %t.theirs
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -relocation-model=pic -filetype=obj %s -o - | llvm-readelf -r - \
; RUN:   | awk '/R_HEX/ && !/HEX_1?6_X/ {print $3, $5}' | sort | diff - %t.theirs
; RUN: xllc -mtriple=hexagon %s -o - | llvm-mc -triple=hexagon -filetype=obj | llvm-readelf -r - \
; RUN:   | awk '/R_HEX/ && !/HEX_1?6_X/ {print $3, $5}' | sort > %t.theirs
; RUN: xllc -mtriple=hexagon -filetype=obj %s -o - | llvm-readelf -r - | awk '/R_HEX/ && !/HEX_1?6_X/ {print $3, $5}' | sort | diff - %t.theirs

@own = hidden global i32 0
@other = external global i32
@dynamic = external thread_local global i32
@local = thread_local(localexec) global [2 x i32] zeroinitializer

; CHECK-DAG: add(pc,##own@PCREL)
; CHECK-DAG: ##other@GOT)
; CHECK-DAG: ##dynamic@GDGOT)
; CHECK-DAG: call dynamic@GDPLT
; CHECK-DAG: ##local@TPREL)
; CHECK-DAG: call take@PLT
; STATIC-DAG: memw(##dynamic@IE)
; STATIC-DAG: ##other
define void @addresses() nounwind {
  call void @take(ptr @own, ptr @other, ptr @dynamic, ptr getelementptr (i8, ptr @local, i32 4))
  ret void
}

declare void @take(ptr, ptr, ptr, ptr)
