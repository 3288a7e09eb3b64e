// A shared library, so that the GOT, the PLT, relative jump tables and each model of thread-local are really used.
// RUN: clang --target=armv7-linux-gnueabihf -marm -mtp=soft -O2 -fPIC -DLIBRARY -S -emit-llvm %s -o %t.library.ll
// RUN: clang --target=armv7-linux-gnueabihf -mthumb -mtp=cp15 -O2 -fPIE -S -emit-llvm %s -o %t.ll
// RUN: for type in asm:s obj:o; do suffix=${type#*:}; \
// RUN:   for name in %t.library %t; do xllc -relocation-model=pic -verify-machineinstrs -filetype=${type%:*} $name.ll -o $name.$suffix || exit 1; done; \
// RUN:   clang --target=armv7-linux-gnueabihf -fuse-ld=lld -shared -Wl,-z,text %t.library.$suffix -o %t.so && \
// RUN:   clang --target=armv7-linux-gnueabihf -fuse-ld=lld -pie %t.$suffix %t.so -o %t && \
// RUN:   qemu-arm -L /usr/arm-linux-gnueabihf %t | FileCheck %s || exit 1; \
// RUN: done

int printf(const char *, ...);
extern __thread int dynamic[3];
extern int shared[3], absent __attribute__((weak));
int visit(int);

#ifdef LIBRARY
__thread int dynamic[3] = {1, 2, 3};
static __thread volatile int initial __attribute__((tls_model("initial-exec"))) = 40;
static volatile int own[20000] = {[19999] = 500};
int shared[3] = {10, 20, 30};

int visit(int which) {
    switch (which) {
    case 0: return dynamic[2]++;
    case 1: return initial++;
    case 2: return own[19999]++;
    case 3: return shared[1]++;
    case 4: return &absent == 0;
    default: return -1;
    }
}
#else
static __thread volatile int local = 6000;

int main(void) {
    for (int which = 0; which < 6; which++)
        printf("%d ", visit(which));
    printf("%d %d %d\n", dynamic[2], shared[1], local);
}
#endif

// CHECK: 3 40 500 20 1 -1 4 21 6000
