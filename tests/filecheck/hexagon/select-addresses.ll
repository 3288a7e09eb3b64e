; A `mux` has one extender, even where both arms are the same address.
; RUN: xllc -mtriple=hexagon -O0 %s -o - | FileCheck %s

@word = external global i32

; CHECK: [[OTHER:r[0-9]+]] = ##word
; CHECK: mux(p{{[0-3]}},##word,[[OTHER]])
define ptr @either(i1 %which) {
  %address = select i1 %which, ptr @word, ptr @word
  ret ptr %address
}
