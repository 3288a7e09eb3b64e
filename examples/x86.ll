; A vectorised dot product of 16-bit samples, four a trip; `n` is a positive multiple of four.
; xllc widens the short vectors and multiplies them with `pmaddwd`.
target triple = "x86_64-unknown-linux-gnu"

define i32 @dot(ptr %a, ptr %b, i64 %n) nounwind {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <4 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %at.a = getelementptr inbounds i16, ptr %a, i64 %i
  %at.b = getelementptr inbounds i16, ptr %b, i64 %i
  %x = load <4 x i16>, ptr %at.a, align 2
  %y = load <4 x i16>, ptr %at.b, align 2
  %wide.x = sext <4 x i16> %x to <4 x i32>
  %wide.y = sext <4 x i16> %y to <4 x i32>
  %products = mul nsw <4 x i32> %wide.x, %wide.y
  %more = add <4 x i32> %sums, %products
  %next = add nuw i64 %i, 4
  %last = icmp eq i64 %next, %n
  br i1 %last, label %done, label %loop

done:
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %more)
  ret i32 %sum
}
