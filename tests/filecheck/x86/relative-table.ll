; A relative vtable links into a shared object, and leads to a method that lies elsewhere.
; RUN: for type in asm:s obj:o; do suffix=${type#*:}; \
; RUN:   xllc -relocation-model=pic -filetype=${type%:*} %s -o %t.$suffix && \
; RUN:   clang -fuse-ld=lld -shared -Wl,-z,text %t.$suffix -o %t.so && clang %t.so -o %t && %t || exit 1; \
; RUN: done
target triple = "x86_64-unknown-linux-gnu"

declare i32 @abs(i32)

@table = hidden constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @abs to i64), i64 ptrtoint (ptr @table to i64)) to i32)]

define i32 @main() {
  %method = call ptr @llvm.load.relative.i32(ptr @table, i32 4)
  %seven = call i32 %method(i32 -7)
  %status = sub i32 %seven, 7
  ret i32 %status
}
