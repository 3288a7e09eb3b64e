; A dot product of 16-bit samples. xllc makes it a pipelined hardware loop of one packet a trip.
target triple = "hexagon-unknown-linux-musl"

define i32 @dot(ptr %a, ptr %b, i32 %n) nounwind {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %done, label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at.a = getelementptr inbounds i16, ptr %a, i32 %i
  %at.b = getelementptr inbounds i16, ptr %b, i32 %i
  %x = load i16, ptr %at.a
  %y = load i16, ptr %at.b
  %wide.x = sext i16 %x to i32
  %wide.y = sext i16 %y to i32
  %product = mul nsw i32 %wide.x, %wide.y
  %more = add i32 %sum, %product
  %next = add nuw i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop

done:
  %result = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %result
}
