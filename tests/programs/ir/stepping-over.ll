; A counter that steps over the bound of its latch, while another exit ends the loop.
declare void @report(i64)

define void @count_down(i32 %start) noinline {
entry:
  br label %head
head:
  %left = phi i32 [ %start, %entry ], [ %next, %latch ]
  %trips = phi i64 [ 0, %entry ], [ %more, %latch ]
  %more = add i64 %trips, 1
  %is_zero = icmp eq i32 %left, 0
  br i1 %is_zero, label %done, label %latch
latch:
  %next = add nsw i32 %left, -2
  %is_one = icmp eq i32 %left, 1
  br i1 %is_one, label %done, label %head
done:
  call void @report(i64 %more)
  ret void
}

define void @run() {
  ; Reports: 3 3
  call void @count_down(i32 4)
  call void @count_down(i32 5)
  ret void
}
