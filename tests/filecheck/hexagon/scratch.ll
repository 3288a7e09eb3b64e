; RUN: xllc -mtriple=hexagon -opt-disable=hexagon-packetizer tests/programs/ir/crowded-truths.ll -o - \
; RUN:   | FileCheck %s --check-prefix=DEAD
; RUN: xllc -mtriple=hexagon -opt-disable=hexagon-packetizer -register-limit=9 \
; RUN:   tests/programs/ir/crowded-truths.ll -o - | FileCheck %s --check-prefix=FULL

; A predicate reaches the stack through a dead register.
; DEAD: r28 = p{{[0-3]}}
; DEAD-NEXT: memw(r29+#{{[0-9]+}}) = r28
; DEAD-NOT: r29 = add(r29,#-8)

; With none, one is put aside.
; FULL: r29 = add(r29,#-8)
; FULL-NEXT: memw(r29+#0) = [[BORROWED:r[0-9]+]]
; FULL: [[BORROWED]] = memw(r29+#0)
; FULL-NEXT: r29 = add(r29,#8)
