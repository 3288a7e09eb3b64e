/* Both sides of calls. Built twice, with and without CALLER, so that each side meets LLVM's other. */
#include <stdarg.h>

#include "report.h"

struct odd { uint8_t bytes[9]; };
struct large { int64_t first; int32_t rest[40]; };

int64_t mixed(int32_t a, int64_t b, int8_t c, double d, int32_t e, struct odd f, int16_t g, int64_t h);
struct large reversed(struct large from, struct odd tag);
int64_t sum(int count, ...);
int32_t aligned(int count);

#ifdef CALLER
void run(void) {
    struct odd odd = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
    struct large large = {-5};
    for (int i = 0; i < 40; i++)
        large.rest[i] = i * i;
    report(mixed(-1, 1ll << 40, -3, 2.5, 7, odd, -300, -(1ll << 50)));
    large = reversed(large, odd);
    report(large.first), report(large.rest[0]), report(large.rest[38]);
    report(sum(4, 1, 2ll << 33, 3.0, 4, 5ll, 6.0, 7, 8ll, 9.0, 10, 11ll, 12.0));
    report(aligned(3)), report(aligned(100));
}
#else
int64_t mixed(int32_t a, int64_t b, int8_t c, double d, int32_t e, struct odd f, int16_t g, int64_t h) {
    return a + 3 * b + 5 * c + (int64_t)(d * d * 4) + 11 * e + 13 * f.bytes[8] + 17 * g + h;
}

struct large reversed(struct large from, struct odd tag) {
    struct large to = {from.first * tag.bytes[4]};
    for (int i = 0; i < 40; i++)
        to.rest[i] = from.rest[39 - i];
    return to;
}

int64_t sum(int count, ...) {
    va_list list;
    va_start(list, count);
    int64_t total = 0;
    while (count--) {
        total = total * 3 + va_arg(list, int);
        total = total * 5 + va_arg(list, long long);
        total = total * 7 + (int64_t)va_arg(list, double);
    }
    va_end(list);
    return total;
}

int32_t aligned(int count) {
    _Alignas(64) volatile int32_t fixed[2] = {count};
    volatile int32_t grown[count];
    for (int i = 0; i < count; i++)
        grown[i] = i;
    int32_t passed = sum(3, 1, 2ll, 3.0, 4, 5ll, 6.0, 7, 8ll, 9.0);
    volatile uintptr_t address = (uintptr_t)fixed;
    return address % 64 + fixed[0] + grown[0] + grown[count - 1] + passed;
}
#endif
