; What the properties of globals ask of sections, the same in an object as through either assembler.
; RUN: xllc -mtriple=x86_64-linux-gnu -filetype=obj %s -o %t.o
; RUN: llvm-readelf -hSg -p .deplibs %t.o | FileCheck %s --implicit-check-not=llvm.metadata --implicit-check-not=.init_array.7
; RUN: xllc -mtriple=x86_64-linux-gnu %s -o %t.s
; RUN: llvm-mc -triple=x86_64-linux-gnu -filetype=obj %t.s -o - | llvm-readelf -hSg -p .deplibs - | FileCheck %s
; RUN: as %t.s -o %t.gnu.o && llvm-readelf -hSg -p .deplibs %t.gnu.o | FileCheck %s
; RUN: xllc -mtriple=armv7-linux-gnueabihf %s -o - | llvm-mc -triple=armv7-linux-gnueabihf -filetype=obj -o %t.arm.o
; RUN: xllc -mtriple=hexagon-linux-musl %s -o - | llvm-mc -triple=hexagon -filetype=obj -o %t.hexagon.o

; The linker keeps what is used, and what goes with that, and nothing else.
; RUN: ld.lld --gc-sections --no-dependent-libraries -e start %t.o -o %t.lld && llvm-nm %t.lld | FileCheck %s --check-prefix=KEPT --implicit-check-not=dropped
; RUN: ld --gc-sections -e start %t.o -o %t.gnu && llvm-nm %t.gnu | FileCheck %s --check-prefix=KEPT --implicit-check-not=dropped
; KEPT-DAG: kept_function
; KEPT-DAG: kept_note
; KEPT-DAG: kept_plugin

; CHECK: OS/ABI: UNIX - GNU
; CHECK-DAG: .text.kept_function PROGBITS {{.*}} AXR
; CHECK-DAG: plugins PROGBITS {{.*}} WAR
; CHECK-DAG: notes PROGBITS {{.*}} WAL {{[1-9]}}
; CHECK-DAG: mixed PROGBITS {{.*}} 000008 00 WA
; CHECK-DAG: own_bss NOBITS {{.*}} WA
; CHECK-DAG: own_data PROGBITS {{.*}} WA
; CHECK-DAG: own_rodata PROGBITS {{.*}} 00 A
; CHECK-DAG: .llvmbc PROGBITS {{.*}} 000002 00 E
; CHECK-DAG: .deplibs LLVM_DEPENDENT_LIBRARIES {{.*}} MS
; CHECK: String dump of section '.deplibs':
; CHECK-NEXT: 0] m
; CHECK-DAG: (unknown) group section {{.*}} [counters] contains 1
; CHECK-DAG: COMDAT group section {{.*}} [shared] contains 1

$counters = comdat nodeduplicate
$shared = comdat any

@kept_note = internal global i32 1, section "notes", !associated !{ptr @kept_plugin}
@dropped_note = internal global i32 2, section "notes", !associated !{ptr @dropped_plugin}
@kept_plugin = internal global i32 3, section "plugins"
@dropped_plugin = internal global i32 4, section "plugins"
@llvm.used = appending global [2 x ptr] [ptr @kept_plugin, ptr @kept_function], section "llvm.metadata"
@annotation = private constant [2 x i8] c"a\00", section "llvm.metadata"
@llvm.embedded.module = private constant [2 x i8] c"BC", section ".llvmbc", !exclude !{}

@fixed = constant i32 5, section "mixed"
@changing = global i32 6, section "mixed"
@zero = global i32 0 #0
@one = global i32 1 #0
@two = constant i32 2 #0

@counters = global i32 7, comdat
@shared = linkonce_odr global i32 8, comdat

@elsewhere = external global i32
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @start, ptr @elsewhere }]

define void @start() {
  ret void
}

define internal void @kept_function() {
  ret void
}

attributes #0 = { "bss-section"="own_bss" "data-section"="own_data" "rodata-section"="own_rodata" }

!llvm.dependent-libraries = !{!0}
!0 = !{!"m"}
