; The assembler's macros and HVX's forms give the words that llvm-mc makes of them.
; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b -filetype=obj %s -o %t.ours.o
; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b %s -o - \
; RUN:   | llvm-mc -triple=hexagon -mcpu=hexagonv67 -mattr=+hvxv67,+hvx-length128b -mno-compound -filetype=obj -o %t.theirs.o
; RUN: diff <(llvm-objdump -dr %t.ours.o | tail -n +4) <(llvm-objdump -dr %t.theirs.o | tail -n +4)

module asm "r1:0 = r3:2; p1 = p2; r5:4 = #-7"
module asm "p0 = cmp.lt(r1,r2); p0 = cmp.ltu(r1,r2); p0 = cmp.ge(r1,#9); p0 = cmp.geu(r1,#9); p0 = cmp.geu(r1,#0)"
module asm "r0 = mpyi(r1,#-9); r0 = mpyi(r1,#9); r0 = mpyui(r1,r2)"
module asm "r0 = asrrnd(r1,#3); r0 = asrrnd(r1,#0); r1:0 = vasrh(r3:2,#4):rnd; r0 = vasrhub(r3:2,#4):rnd:sat"
module asm "m0 = r3; r2 = usr; r0 = memw(r1++#8:circ(m0)); memh(r1++m1:brev) = r2"
module asm "v1:0 = v3:2; v4 = #0"
module asm "{ v0.tmp = vmem(r0++#1); v1.h = vadd(v0.h,v2.h); vmem(r1+#-2) = v1.new }"
