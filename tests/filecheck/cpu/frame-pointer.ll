; RUN: xllc -mtriple=x86_64-linux %s -o - | FileCheck %s --check-prefixes=CHECK,X86
; RUN: xllc -mtriple=armv7-linux-gnueabihf %s -o - | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: sed 's/"reserved"/"often"/' %s | not xllc -mtriple=x86_64-linux -o - 2>&1 | FileCheck %s --check-prefix=BAD
; BAD: `often` is not a value of the attribute `frame-pointer`
declare void @callee()

; CHECK-LABEL: all:
; X86: movq %rsp, %rbp
; ARM: mov r11, sp
define void @all() "frame-pointer"="all" {
  ret void
}

; CHECK-LABEL: calls:
; X86: movq %rsp, %rbp
; ARM: mov r11, sp
define void @calls() "frame-pointer"="non-leaf-no-reserve" {
  call void @callee()
  ret void
}

; These need every register that they can get.
; CHECK-LABEL: leaf:
; CHECK-NOT: {{rbp|ebp|r11[,}]}}
; CHECK-LABEL: reserved:
; CHECK-NOT: {{rbp|ebp|r11[,}]}}
; CHECK-LABEL: unreserved:
; X86-NOT: movq %rsp, %rbp
; X86: %ebp
; ARM-NOT: r11, sp
; ARM: ldr r11,
define void @leaf(ptr %p) "frame-pointer"="non-leaf" {
  %all = load volatile [16 x i32], ptr %p
  store volatile [16 x i32] %all, ptr %p
  ret void
}

define void @reserved(ptr %p) "frame-pointer"="reserved" {
  %all = load volatile [16 x i32], ptr %p
  store volatile [16 x i32] %all, ptr %p
  ret void
}

define void @unreserved(ptr %p) "frame-pointer"="non-leaf-no-reserve" {
  %all = load volatile [16 x i32], ptr %p
  store volatile [16 x i32] %all, ptr %p
  ret void
}
