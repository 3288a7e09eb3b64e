; More truths are live than Hexagon has predicates. Under `-register-limit`, its general registers are full too.
declare void @report(i64)

@numbers = global [9 x i32] [i32 3, i32 9, i32 4, i32 1, i32 8, i32 2, i32 7, i32 5, i32 6]

define i32 @crowd(ptr %numbers, i32 %limit, i32 %trips) noinline {
entry:
  %at0 = getelementptr i32, ptr %numbers, i32 0
  %number0 = load volatile i32, ptr %at0
  %at1 = getelementptr i32, ptr %numbers, i32 1
  %number1 = load volatile i32, ptr %at1
  %at2 = getelementptr i32, ptr %numbers, i32 2
  %number2 = load volatile i32, ptr %at2
  %at3 = getelementptr i32, ptr %numbers, i32 3
  %number3 = load volatile i32, ptr %at3
  %at4 = getelementptr i32, ptr %numbers, i32 4
  %number4 = load volatile i32, ptr %at4
  %at5 = getelementptr i32, ptr %numbers, i32 5
  %number5 = load volatile i32, ptr %at5
  %at6 = getelementptr i32, ptr %numbers, i32 6
  %number6 = load volatile i32, ptr %at6
  %at7 = getelementptr i32, ptr %numbers, i32 7
  %number7 = load volatile i32, ptr %at7
  %at8 = getelementptr i32, ptr %numbers, i32 8
  %number8 = load volatile i32, ptr %at8
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum0 = phi i32 [ %number0, %entry ], [ %new0, %loop ]
  %flag0 = phi i1 [ false, %entry ], [ %flipped0, %loop ]
  %sum1 = phi i32 [ %number1, %entry ], [ %new1, %loop ]
  %flag1 = phi i1 [ false, %entry ], [ %flipped1, %loop ]
  %sum2 = phi i32 [ %number2, %entry ], [ %new2, %loop ]
  %flag2 = phi i1 [ false, %entry ], [ %flipped2, %loop ]
  %sum3 = phi i32 [ %number3, %entry ], [ %new3, %loop ]
  %flag3 = phi i1 [ false, %entry ], [ %flipped3, %loop ]
  %sum4 = phi i32 [ %number4, %entry ], [ %new4, %loop ]
  %flag4 = phi i1 [ false, %entry ], [ %flipped4, %loop ]
  %sum5 = phi i32 [ %number5, %entry ], [ %new5, %loop ]
  %flag5 = phi i1 [ false, %entry ], [ %flipped5, %loop ]
  %sum6 = phi i32 [ %number6, %entry ], [ %new6, %loop ]
  %flag6 = phi i1 [ false, %entry ], [ %flipped6, %loop ]
  %sum7 = phi i32 [ %number7, %entry ], [ %new7, %loop ]
  %flag7 = phi i1 [ false, %entry ], [ %flipped7, %loop ]
  %sum8 = phi i32 [ %number8, %entry ], [ %new8, %loop ]
  %flag8 = phi i1 [ false, %entry ], [ %flipped8, %loop ]
  %term0 = select i1 %flag0, i32 %sum1, i32 %trip
  %new0 = add i32 %sum0, %term0
  %is_low0 = icmp ult i32 %new0, %limit
  %flipped0 = xor i1 %flag0, %is_low0
  %term1 = select i1 %flag1, i32 %sum2, i32 %trip
  %new1 = add i32 %sum1, %term1
  %is_low1 = icmp ult i32 %new1, %limit
  %flipped1 = xor i1 %flag1, %is_low1
  %term2 = select i1 %flag2, i32 %sum3, i32 %trip
  %new2 = add i32 %sum2, %term2
  %is_low2 = icmp ult i32 %new2, %limit
  %flipped2 = xor i1 %flag2, %is_low2
  %term3 = select i1 %flag3, i32 %sum4, i32 %trip
  %new3 = add i32 %sum3, %term3
  %is_low3 = icmp ult i32 %new3, %limit
  %flipped3 = xor i1 %flag3, %is_low3
  %term4 = select i1 %flag4, i32 %sum5, i32 %trip
  %new4 = add i32 %sum4, %term4
  %is_low4 = icmp ult i32 %new4, %limit
  %flipped4 = xor i1 %flag4, %is_low4
  %term5 = select i1 %flag5, i32 %sum6, i32 %trip
  %new5 = add i32 %sum5, %term5
  %is_low5 = icmp ult i32 %new5, %limit
  %flipped5 = xor i1 %flag5, %is_low5
  %term6 = select i1 %flag6, i32 %sum7, i32 %trip
  %new6 = add i32 %sum6, %term6
  %is_low6 = icmp ult i32 %new6, %limit
  %flipped6 = xor i1 %flag6, %is_low6
  %term7 = select i1 %flag7, i32 %sum8, i32 %trip
  %new7 = add i32 %sum7, %term7
  %is_low7 = icmp ult i32 %new7, %limit
  %flipped7 = xor i1 %flag7, %is_low7
  %term8 = select i1 %flag8, i32 %sum0, i32 %trip
  %new8 = add i32 %sum8, %term8
  %is_low8 = icmp ult i32 %new8, %limit
  %flipped8 = xor i1 %flag8, %is_low8
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %loop, label %done
done:
  %all1 = xor i32 %new0, %new1
  %all2 = xor i32 %all1, %new2
  %all3 = xor i32 %all2, %new3
  %all4 = xor i32 %all3, %new4
  %all5 = xor i32 %all4, %new5
  %all6 = xor i32 %all5, %new6
  %all7 = xor i32 %all6, %new7
  %all8 = xor i32 %all7, %new8
  ret i32 %all8
}

define void @run() {
  ; Reports: 337
  %all = call i32 @crowd(ptr @numbers, i32 20, i32 9)
  %wide = zext i32 %all to i64
  call void @report(i64 %wide)
  ret void
}
