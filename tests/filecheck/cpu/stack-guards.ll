; Where the guard comes from, by system and by module flag.
; RUN: (cat %s; echo '') \
; RUN:   | xllc -mtriple=x86_64-linux -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=LINUX
; LINUX: %fs:40
; RUN: (cat %s; echo '') \
; RUN:   | xllc -mtriple=x86_64-fuchsia -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=FUCHSIA
; FUCHSIA: %fs:16
; RUN: (cat %s; echo '') \
; RUN:   | xllc -mtriple=x86_64-freebsd -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=GLOBAL
; RUN: (cat %s; echo '!llvm.module.flags = !{!0} !0 = !{i32 1, !"stack-protector-guard", !"global"}') \
; RUN:   | xllc -mtriple=x86_64-linux -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=GLOBAL
; GLOBAL: __stack_chk_guard
; GLOBAL-NOT: %fs
; RUN: (cat %s; echo '!llvm.module.flags = !{!0, !1} !0 = !{i32 1, !"stack-protector-guard-reg", !"gs"} !1 = !{i32 1, !"stack-protector-guard-offset", i32 -8}') \
; RUN:   | xllc -mtriple=x86_64-linux -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=SEGMENT
; SEGMENT: %gs:-8
; RUN: (cat %s; echo '!llvm.module.flags = !{!0, !1} !0 = !{i32 1, !"stack-protector-guard-reg", !"gs"} !1 = !{i32 1, !"stack-protector-guard-symbol", !"canary"}') \
; RUN:   | xllc -mtriple=x86_64-linux -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=SYMBOL
; SYMBOL: leaq canary(%rip), [[AT:%r..]]
; SYMBOL: %gs:([[AT]])
; RUN: (cat %s; echo '!llvm.module.flags = !{!0, !1} !0 = !{i32 1, !"stack-protector-guard", !"tls"} !1 = !{i32 1, !"stack-protector-guard-offset", i32 1296}') \
; RUN:   | xllc -mtriple=armv7-linux-gnueabihf -mattr=+read-tp-tpidruro -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=ARM
; ARM: mrc p15, #0, [[THREAD:r[0-9]+]], c13, c0, #3
; ARM: ldr {{.*}}[[THREAD]], #1296]
; RUN: (cat %s; echo '!llvm.module.flags = !{!0} !0 = !{i32 1, !"stack-protector-guard", !"sysreg"}') \
; RUN:   | not xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=KIND
; KIND: `stack-protector-guard` cannot be `sysreg`
; RUN: (cat %s; echo '!llvm.module.flags = !{!0} !0 = !{i32 1, !"stack-protector-guard-reg", !"ds"}') \
; RUN:   | not xllc -mtriple=x86_64-linux -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=REGISTER
; REGISTER: `stack-protector-guard-reg`
; RUN: (cat %s; echo '') \
; RUN:   | not xllc -mtriple=x86_64-openbsd -verify-machineinstrs -o - 2>&1 | FileCheck %s --check-prefix=OPENBSD
; OPENBSD: OpenBSD's stack protector

@canary = external dso_local global i64
declare void @fill(ptr)

define void @guarded() sspreq {
  %buffer = alloca [16 x i8]
  call void @fill(ptr %buffer)
  ret void
}
