; `freeze` makes poison an ordinary value, so no flag of what it freezes may be trusted after it.
; RUN: xllc-opt -mtriple=x86_64-- -passes=prepare,legalize,combine -S %s -o - | sed -n '/^define/,/^}/p' | exactly OUT

; The mask cannot be dropped for the `exact`.
define i32 @exact(i32 %x, i1 %which) {
  %half = lshr exact i32 %x, 1
  %same = select i1 %which, i32 %half, i32 %half
  %frozen = freeze i32 %same
  %whole = shl i32 %frozen, 1
  ret i32 %whole
}

; The sum may have carried into the upper bits, so it is extended again.
define i32 @narrow(i8 zeroext %x) {
  %sum = add nuw i8 %x, 9
  %frozen = freeze i8 %sum
  %wide = zext i8 %frozen to i32
  ret i32 %wide
}

define i1 @compare(i32 %x) {
  %next = add nsw i32 %x, 1
  %less = icmp samesign ult i32 %next, 8
  %frozen = freeze i1 %less
  ret i1 %frozen
}

define i32 @undefined() {
  %frozen = freeze i32 poison
  ret i32 %frozen
}

; OUT: define i32 @exact(i32 %x, i1 %which) {
; OUT:   %half = lshr exact i32 %x, 1
; OUT:   %frozen = freeze i32 %half
; OUT:   %whole = shl i32 %frozen, 1
; OUT:   ret i32 %whole
; OUT: }
; OUT: define i32 @narrow(i8 zeroext %x) {
; OUT:   %1 = call i32 @xllc.part.i32.i8(i8 %x, i32 0)
; OUT:   %2 = add i32 %1, 9
; OUT:   %3 = freeze i32 %2
; OUT:   %4 = and i32 %3, 255
; OUT:   ret i32 %4
; OUT: }
; OUT: define i1 @compare(i32 %x) {
; OUT:   %next = add nsw i32 %x, 1
; OUT:   %1 = freeze i32 %next
; OUT:   %less = icmp ult i32 %1, 8
; OUT:   ret i1 %less
; OUT: }
; OUT: define i32 @undefined() {
; OUT:   ret i32 0
; OUT: }
