/* Starts a test program and prints its reports. On Hexagon it is also all the C library there is. */
#include <stddef.h>

#include "report.h"

#ifdef __hexagon__
static long system_call(long number, long first, const void *second, long third) {
    register long r6 __asm__("r6") = number, r0 __asm__("r0") = first, r2 __asm__("r2") = third;
    register const void *r1 __asm__("r1") = second;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r6), "r"(r1), "r"(r2) : "memory");
    return r0;
}

static long write(int file, const void *bytes, size_t count) { return system_call(64, file, bytes, count); }
void abort(void) { system_call(94, 1, 0, 0); }

void _start(void) {
    run();
    system_call(94, 0, 0, 0);
}

void *memset(void *to, int byte, size_t count) {
    while (count--)
        ((char *)to)[count] = byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    while (count--)
        ((char *)to)[count] = ((const char *)from)[count];
    return to;
}

uint64_t __hexagon_udivdi3(uint64_t left, uint64_t right) {
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; bit--)
        if (left >> bit >= right)
            left -= right << bit, quotient |= 1ull << bit;
    return quotient;
}

int64_t __hexagon_divdi3(int64_t left, int64_t right) {
    uint64_t size = __hexagon_udivdi3(left < 0 ? -(uint64_t)left : left, right < 0 ? -(uint64_t)right : right);
    return (left < 0) == (right < 0) ? size : -size;
}

uint64_t __hexagon_umoddi3(uint64_t left, uint64_t right) { return left - right * __hexagon_udivdi3(left, right); }
int64_t __hexagon_moddi3(int64_t left, int64_t right) { return left - right * __hexagon_divdi3(left, right); }
uint32_t __hexagon_udivsi3(uint32_t left, uint32_t right) { return __hexagon_udivdi3(left, right); }
uint32_t __hexagon_umodsi3(uint32_t left, uint32_t right) { return __hexagon_umoddi3(left, right); }
int32_t __hexagon_divsi3(int32_t left, int32_t right) { return __hexagon_divdi3(left, right); }
int32_t __hexagon_modsi3(int32_t left, int32_t right) { return __hexagon_moddi3(left, right); }
#else
#include <unistd.h>

int main(void) { run(); }
#endif

void report(uint64_t value) {
    char line[17];
    for (int digit = 0; digit < 16; digit++)
        line[digit] = "0123456789abcdef"[value >> (60 - 4 * digit) & 15];
    line[16] = '\n';
    write(1, line, sizeof line);
}

#ifdef __hexagon__
// What LLVM calls for a large aligned copy.
void *__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, const void *from, size_t count) {
  return memcpy(to, from, count);
}
#endif
