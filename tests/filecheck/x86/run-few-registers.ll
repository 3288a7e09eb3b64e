; An argument arrives in a register that the limit leaves out, and that a call destroys all the same.
; RUN: for flags in -regalloc=regalloc2 "-regalloc=regalloc2 -O0" -regalloc=ssa; do \
; RUN:   xllc -mtriple=x86_64-- -register-limit=6 $flags %s -o %t.s && clang %t.s -o %t && %t || exit 1; done

define internal void @destroy() noinline {
  call void asm sideeffect "movl $$0, %r8d; movl $$0, %r9d", "~{r8},~{r9}"()
  ret void
}

define internal i32 @last_two(i32 %0, i32 %1, i32 %2, i32 %3, i32 %fifth, i32 %sixth) noinline {
  call void @destroy()
  %product = mul i32 %fifth, %sixth
  ret i32 %product
}

define i32 @main() {
  %product = call i32 @last_two(i32 0, i32 0, i32 0, i32 0, i32 5, i32 7)
  %status = xor i32 %product, 35
  ret i32 %status
}
