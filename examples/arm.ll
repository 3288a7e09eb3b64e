; Scales 16-bit samples with saturation, and sums their squares in 64 bits; `n` is positive.
; xllc steps the pointer in the store, clamps with `ssat` and accumulates with `smlal`.
target triple = "armv7-unknown-linux-gnueabihf"

define i64 @scale(ptr %samples, i32 %n, i32 %gain) nounwind {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %energy = phi i64 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i16, ptr %samples, i32 %i
  %sample = load i16, ptr %at, align 2
  %wide = sext i16 %sample to i32
  %product = mul nsw i32 %wide, %gain
  %scaled = ashr i32 %product, 8
  %floored = call i32 @llvm.smax.i32(i32 %scaled, i32 -32768)
  %clamped = call i32 @llvm.smin.i32(i32 %floored, i32 32767)
  %narrow = trunc i32 %clamped to i16
  store i16 %narrow, ptr %at, align 2
  %long = sext i32 %clamped to i64
  %square = mul nsw i64 %long, %long
  %more = add i64 %energy, %square
  %next = add nuw nsw i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop

done:
  ret i64 %more
}
