; y[i] = a * x[i] + y[i], one thread an element.
;
;   xllc -mcpu=sm_80 examples/saxpy-ptx.ll -o saxpy.ptx

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @saxpy(i32 %count, float %a, ptr noalias readonly %x, ptr noalias %y) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %width
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %count
  br i1 %inside, label %work, label %done

work:
  %x.i = getelementptr inbounds float, ptr %x, i32 %i
  %y.i = getelementptr inbounds float, ptr %y, i32 %i
  %from.x = load float, ptr %x.i
  %from.y = load float, ptr %y.i
  %product = fmul contract float %a, %from.x
  %sum = fadd contract float %product, %from.y
  store float %sum, ptr %y.i
  br label %done

done:
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
