; Each line that starts with a tag is a module by itself.
; RUN: for tag in GPU VERSION TYPES CONSTANT MATH NAME SHARED ASM; do \
; RUN:   sed -n "s/^;$tag //p" %s | not xllc -march=nvptx64 -mcpu=sm_70 -mattr=+ptx60 -o - 2>&1 | FileCheck %s --check-prefix=$tag || exit 1; done

;GPU declare void @llvm.nvvm.cp.async.commit.group()
;GPU define void @f() { call void @llvm.nvvm.cp.async.commit.group() ret void }
; GPU: in function `f`: `llvm.nvvm.cp.async.commit.group` needs sm_80, and the target is sm_70: pass -mcpu=sm_80 or later

;VERSION declare i32 @llvm.nvvm.activemask()
;VERSION define i32 @f() { %m = call i32 @llvm.nvvm.activemask() ret i32 %m }
; VERSION: `llvm.nvvm.activemask` needs PTX 6.2, and the target is 6.0: pass -mattr=+ptx62 or later

;TYPES declare i32 @llvm.nvvm.prmt(i32)
;TYPES define i32 @f() { %m = call i32 @llvm.nvvm.prmt(i32 1) ret i32 %m }
; TYPES: `llvm.nvvm.prmt` is not supported with these types: it takes (b32,b32,b32) and gives (b32)

;CONSTANT declare i32 @llvm.nvvm.ldu.global.i.i32.p1(ptr addrspace(1), i32)
;CONSTANT define i32 @f(ptr addrspace(1) %p, i32 %n) { %m = call i32 @llvm.nvvm.ldu.global.i.i32.p1(ptr addrspace(1) %p, i32 %n) ret i32 %m }
; CONSTANT: argument 2 of `llvm.nvvm.ldu.global.i.i32.p1` must be a constant

;MATH declare double @llvm.sin.f64(double)
;MATH define double @f(double %x) { %y = call double @llvm.sin.f64(double %x) ret double %y }
; MATH: in function `f`: {{.*}}llvm.sin{{.*}}library

;NAME define void @a.b() { ret void }
; NAME: PTX forbids the name `a.b`

;SHARED @s = addrspace(3) global i32 1
; SHARED: in the variable `s`: `.shared` memory cannot be initialised

;ASM define void @f(i32 %x) { call void asm sideeffect "$0", "n"(i32 %x) ret void }
; ASM: in inline assembly, the constraint `n` does not take this operand
