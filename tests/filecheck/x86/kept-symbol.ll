; RUN: xllc -march=x86-64 -filetype=obj %s -o - | llvm-readelf -r - | FileCheck %s
; RUN: xllc -march=x86-64 %s -o - | llvm-mc -triple=x86_64 -filetype=obj | llvm-readelf -r - | FileCheck %s

; CHECK: R_X86_64_NONE {{0+}} a $name, odd + 0
define void @keeps() {
  call void @llvm.reloc.none(metadata !"a $name, odd")
  ret void
}
