; Assembly text in an object gives the code and the relocations that llvm-mc makes of it.
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj %s -o %t.ours.o
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o %t.theirs.o
; RUN: diff <(llvm-objdump -dr %t.ours.o | tail -n +4) <(llvm-objdump -dr %t.theirs.o | tail -n +4)

module asm ".globl spin"
module asm "spin:"
module asm ".Lagain: s_add_u32 s4, s4, table@rel32@lo+4 ; a comment"
module asm "  s_cmp_lg_u32 s4, 0"
module asm "  s_cbranch_scc1 .Lagain"
module asm "  s_setpc_b64 s[30:31]"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %done, label %work
work:
  %x = call float asm sideeffect "global_load_dword $0, $1, off offset:-16 glc\0As_waitcnt vmcnt(0)\0Av_fma_f32 $0, -|$0|, 0.5, $0 clamp", "=&v,v"(ptr addrspace(1) %p)
  store float %x, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
