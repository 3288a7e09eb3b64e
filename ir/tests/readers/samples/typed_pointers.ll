; For LLVM 14: typed pointers, old attributes, old intrinsics, and constant expressions that are gone.
%list = type { %list*, void (%list)*, [2 x %list]* }
%0 = type <{ i8, x86_mmx* }>

@array = global [2 x i32] [i32 1, i32 -2]
@head = global %list { %list* @head, void (%list)* null, [2 x %list]* undef }
@second = global i8* bitcast (i32* getelementptr inbounds ([2 x i32], [2 x i32]* @array, i64 0, i64 1) to i8*)
@0 = private addrspace(3) global %0 zeroinitializer
@other = alias i8, bitcast ([2 x i32]* @array to i8*)

define i64 @f(%list addrspace(1)* nocapture readonly %l, i8* %p, <4 x i32> %v) argmemonly uwtable {
entry:
  %s = alloca i32, align 4
  %c = bitcast i32* %s to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %c)
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %p)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 4 %c, i8* %p, i64 4, i1 false)
  %w = add <4 x i32> %v, <i32 7, i32 7, i32 7, i32 7>
  %old = atomicrmw add i32* %s, i32 select (i1 icmp ult (i8** @second, i8** inttoptr (i64 9 to i8**)), i32 1, i32 2) seq_cst
  call void asm sideeffect "nop", "=*m"(i32* elementtype(i32) %s)
  call void bitcast (i64 (%list addrspace(1)*, i8*, <4 x i32>)* @f to void ()*)()
  br label %next

next:
  %x = phi i64 [ lshr (i64 ptrtoint (%list* @head to i64), i64 3), %entry ]
  %y = call i64 @llvm.umax.i64(i64 %x, i64 lshr (i64 ptrtoint (%list* @head to i64), i64 3))
  ret i64 %y
}

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare i64 @llvm.umax.i64(i64, i64)
