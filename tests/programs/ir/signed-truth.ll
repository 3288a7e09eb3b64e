; A `signext i1` fills its word. Each callee is reached through a pointer, under a type that shows the whole word.
declare void @report(i64)

define void @words(i32 %a, i32 %b, i32, i32, i32, i32, i32 %on_stack) noinline {
  %some = add i32 %a, %b
  %all = add i32 %some, %on_stack
  %wide = sext i32 %all to i64
  call void @report(i64 %wide)
  ret void
}

define signext i1 @is_odd(i32 %number) noinline {
  %bit = trunc i32 %number to i1
  ret i1 %bit
}

@callees = global [2 x ptr] [ptr @words, ptr @is_odd]
@five = global i32 5

define void @run() {
  %words = load volatile ptr, ptr @callees
  %is_odd = load volatile ptr, ptr getelementptr (ptr, ptr @callees, i32 1)
  %five = load volatile i32, ptr @five
  %yes = icmp eq i32 %five, 5
  %no = icmp eq i32 %five, 6
  ; Reports: -3 -1
  call void %words(i1 signext true, i1 signext %yes, i32 0, i32 0, i32 0, i32 0, i1 signext %yes)
  call void %words(i1 signext false, i1 signext %no, i32 0, i32 0, i32 0, i32 0, i1 signext true)
  ; Reports: -1
  %word = call i32 %is_odd(i32 %five)
  %wide = sext i32 %word to i64
  call void @report(i64 %wide)
  ret void
}
