; Constant vectors whose lanes are addresses.

@seven = internal global i64 7
@nine = internal global i64 9
@table = internal global [4 x ptr] zeroinitializer
@pair = internal global { i32, <2 x ptr> } zeroinitializer

declare void @report(i64)

define internal void @report_entry(i32 %index) noinline {
  %place = getelementptr ptr, ptr @table, i32 %index
  %address = load volatile ptr, ptr %place
  %number = load i64, ptr %address
  call void @report(i64 %number)
  ret void
}

define void @run() {
entry:
  ; Reports: 7 9
  store <4 x ptr> <ptr null, ptr @seven, ptr poison, ptr @nine>, ptr @table, align 4
  call void @report_entry(i32 1)
  call void @report_entry(i32 3)
  br label %loop

  ; Reports: 9 7
loop:
  %lanes = phi <2 x ptr> [ splat (ptr @nine), %entry ], [ <ptr null, ptr @seven>, %loop ]
  %is_last = phi i1 [ false, %entry ], [ true, %loop ]
  store <2 x ptr> %lanes, ptr @table, align 4
  call void @report_entry(i32 1)
  br i1 %is_last, label %exit, label %loop

  ; Reports: 9
exit:
  store { i32, <2 x ptr> } { i32 0, <2 x ptr> <ptr @nine, ptr @seven> }, ptr @pair
  %inner = getelementptr { i32, <2 x ptr> }, ptr @pair, i32 0, i32 1
  %address = load volatile ptr, ptr %inner
  %number = load i64, ptr %address
  call void @report(i64 %number)
  ret void
}
