// Module-level and inline assembly, assembled by xllc into an object, and run.
// RUN: clang -O2 -fPIE -S -emit-llvm %s -o %t.ll
// RUN: xllc -relocation-model=pic -filetype=obj %t.ll -o %t.o && clang %t.o -o %t && %t | FileCheck %s
// RUN: xllc -relocation-model=pic -function-sections -O0 -filetype=obj %t.ll -o %t.o && clang %t.o -o %t && %t | FileCheck %s
// CHECK: 55 text; "quoted" # 42 7
// CHECK-NEXT: 10 xxxx 3

#include <stdio.h>

__asm__(".set STEP, (1 << 2) - 3\n"
        ".globl triangle; .hidden triangle\n"
        ".type triangle, @function\n"
        ".p2align 4\n"
        "triangle: xor %eax, %eax /* the sum */\n"
        "1: add %edi, %eax\n"
        "   sub $STEP, %edi\n"
        "   jnz 1b\n"
        "   ret\n"
        ".size triangle, . - triangle\n"
        ".section .rodata\n"
        ".globl words\n"
        "words: .asciz \"text;\\040\\\"quoted\\\" #\"\n"
        ".data\n"
        ".balign 8\n"
        ".globl pointers\n"
        "pointers: .quad .Lanswer, .Lanswer + 4\n"
        ".Lanswer: .long 6 * 7, 7\n");

int triangle(int);
extern const char words[];
extern int *pointers[];
__attribute__((used)) static int counter = 3;

int main(void) {
  printf("%d %s %d %d\n", triangle(10), words, *pointers[0], *pointers[1]);
  int sum = 0, count;
  char filled[5] = {0};
  for (volatile int i = 0; i < 5; i++)
    __asm__ volatile("jmp 1f; ud2; .p2align 4; 1: addl 2f(%%rip), %0\n"
                     ".pushsection .rodata; 2: .long 2; .popsection"
                     : "+r"(sum));
  char *to = filled;
  long length = 4;
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(length) : "a"('x') : "memory");
  __asm__("mov counter(%%rip), %0" : "=r"(count));
  printf("%d %s %d\n", sum, filled, count);
}
