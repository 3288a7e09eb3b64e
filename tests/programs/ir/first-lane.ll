; `llvm.experimental.cttz.elts`, which the optimiser makes of a search in a short array.
declare void @report(i64)

define void @search(i8 %bits, <3 x i16> %numbers) noinline {
  %mask = bitcast i8 %bits to <8 x i1>
  %in_mask = call i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1> %mask, i1 false)
  call void @report(i64 %in_mask)
  %in_numbers = call i32 @llvm.experimental.cttz.elts.i32.v3i16(<3 x i16> %numbers, i1 false)
  %wide = zext i32 %in_numbers to i64
  call void @report(i64 %wide)
  ret void
}

define void @run() {
  ; Reports: 5 1 8 3
  call void @search(i8 -96, <3 x i16> <i16 0, i16 256, i16 1>)
  call void @search(i8 0, <3 x i16> zeroinitializer)
  ret void
}
