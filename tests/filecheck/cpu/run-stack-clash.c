// A frame that would reach over the guard page into other memory hits the guard, however it is made.
// RUN: clang -O2 -fPIE -fstack-clash-protection -S -emit-llvm %s -o %t.ll
// RUN: xllc -relocation-model=pic -verify-machineinstrs -filetype=obj %t.ll -o %t.o && clang %t.o -o %t && %t | FileCheck %s
// RUN: clang --target=armv7-linux-gnueabihf -marm -O2 -fno-pic -S -emit-llvm %s -o - \
// RUN:   | sed 's/"target-cpu"/"probe-stack"="inline-asm" &/' | xllc -verify-machineinstrs -filetype=obj -o %t.o
// RUN: clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static %t.o -o %t && qemu-arm %t | FileCheck %s
// CHECK: 5 of 5 caught
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, STACK = 2 * PAGE, BELOW = 256 * PAGE };
static sigjmp_buf escape;
static volatile int length = 9 * PAGE;

__attribute__((noinline)) static void touch(volatile char *bytes) { *bytes = 1; }
static void unrolled(void) { char bytes[6 * PAGE]; touch(bytes); }
static void looped(void) { char bytes[100 * PAGE]; touch(bytes); }
static void dynamic(void) { char bytes[length]; touch(bytes); }
static void realigned(void) { _Alignas(16 * PAGE) char byte; touch(&byte); }
static void dynamic_and_aligned(void) { touch(__builtin_alloca_with_align(length % 8 + 1, 8 * 16 * PAGE)); }

static void leave(int signal) { siglongjmp(escape, 1); }

static int is_caught(void (*function)(void)) {
    static ucontext_t outer, inner;
    char *memory = mmap(0, 2 * BELOW, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // Rounding down to 16 pages takes the stack pointer past the guard.
    char *stack = (char *)((unsigned long)(memory + BELOW) & -(16ul * PAGE)) + 8 * PAGE;
    mprotect(stack - PAGE, PAGE, PROT_NONE);
    if (sigsetjmp(escape, 1))
        return 1;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    inner.uc_link = &outer;
    makecontext(&inner, function, 0);
    swapcontext(&outer, &inner);
    return 0;
}

int main(void) {
    static char spare[16 * PAGE];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, 0);
    int fixed = is_caught(unrolled) + is_caught(looped) + is_caught(realigned);
    printf("%d of 5 caught\n", fixed + is_caught(dynamic) + is_caught(dynamic_and_aligned));
}
