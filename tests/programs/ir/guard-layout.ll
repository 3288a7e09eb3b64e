; Large arrays lie nearest to the guard, then small ones, and other objects below both, whatever their sizes.
declare void @report(i64)

@__stack_chk_guard = weak global i32 77
define weak void @__stack_chk_fail() {
  unreachable
}

define void @report_is_above(ptr %one, ptr %other) noinline {
  %is_above = icmp ugt ptr %one, %other
  %wide = zext i1 %is_above to i64
  call void @report(i64 %wide)
  ret void
}

define void @run() sspstrong "stack-protector-buffer-size"="12" {
  %large = alloca { i32, [3 x i32] }
  %small = alloca { [10 x i8], i64, i64, i64 }
  %plain = alloca { i64, i64, i64, i64, i64, i64, i64, i64 }
  ; Reports: 1 1
  call void @report_is_above(ptr %large, ptr %small)
  call void @report_is_above(ptr %small, ptr %plain)
  ret void
}
