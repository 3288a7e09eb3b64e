; The optimiser makes such loads of `trunc` on loaded bytes, so the byte's other bits are not zero.
declare void @report(i64)

@bytes = global [2 x i8] [i8 254, i8 253]

define void @masks(ptr %at) noinline {
  %one = load <1 x i1>, ptr %at
  %only = extractelement <1 x i1> %one, i32 0
  %wide = sext i1 %only to i64
  call void @report(i64 %wide)
  %two = load <2 x i1>, ptr %at
  %both = bitcast <2 x i1> %two to i2
  %number = zext i2 %both to i64
  call void @report(i64 %number)
  ret void
}

define void @run() {
  ; Reports: 0 2 -1 1
  call void @masks(ptr @bytes)
  call void @masks(ptr getelementptr (i8, ptr @bytes, i32 1))
  ret void
}
