/* A program calls these two where a debugger is to look at it. */

void stop(void) { __asm__ volatile(""); }

/* Overwrites the registers that a call may, so that a stale location shows. */
void scramble(void) {
#ifdef __arm__
    __asm__ volatile(".irp r, r0, r1, r2, r3, r12\n\tmvn \\r, #76\n.endr\n"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n\tvmov d\\n, r0, r0\n.endr");
#else
    __asm__ volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n\tmovq $-77, %\\r\n.endr\n"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n\tpcmpeqb %xmm\\n, %xmm\\n\n.endr");
#endif
}
