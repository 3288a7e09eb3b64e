; RUN: xllc -mtriple=hexagon %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -opt-disable=hexagon-align-loads %s -o - | FileCheck %s --check-prefix=OFF
; OFF-NOT: memd

; The second load is skipped for an aligned address, since its page may be missing.
; CHECK-LABEL: pair:
; CHECK-DAG: [[ALIGNED:r[0-9]+]] = and(r0,#-8)
; CHECK-DAG: [[IS_ALIGNED:p[0-3]]] = bitsclr(r0,#7)
; CHECK: if (![[IS_ALIGNED]]) {{.*}} = memd([[ALIGNED]]+#8)
; CHECK: valignb
define i64 @pair(ptr %p) nounwind {
  %r = load i64, ptr %p, align 1
  ret i64 %r
}

; CHECK-LABEL: word:
; CHECK-COUNT-4: memub
define i32 @word(ptr %p) nounwind {
  %r = load i32, ptr %p, align 1
  ret i32 %r
}

; CHECK-LABEL: words:
; CHECK-NOT: memub
; CHECK-LABEL: volatile:
; CHECK-NOT: memd
define i32 @words(ptr %p) nounwind {
  %q = getelementptr i8, ptr %p, i32 12
  %a = load i32, ptr %p, align 1
  %b = load i32, ptr %q, align 1
  %r = add i32 %a, %b
  ret i32 %r
}

define i64 @volatile(ptr %p) nounwind {
  %r = load volatile i64, ptr %p, align 1
  ret i64 %r
}
