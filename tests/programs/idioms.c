/* What the optional passes and the selectors rewrite: fields of loads, steps of loops, saturation and narrow vectors. */
#include "report.h"

#define APART __attribute__((noinline))
#define CLAMP(x, least, most) ((x) < (least) ? (least) : (x) > (most) ? (most) : (x))
enum { COUNT = 67 };

APART uint32_t fields(const uint32_t *p) {
    return (p[0] & 0xff000000) | (p[1] & 0xff0000) | (p[2] & 0xff00) | (p[3] & 0xff);
}

APART uint32_t middle(const uint32_t *p, uint8_t low) { return (*p & 0xffff00) | low; }

APART int64_t both_widths(const int32_t *p, int32_t *narrow) { return *narrow = *p * 3, *p; }

APART int64_t wrapped_step(int64_t x) { return (int32_t)(uint32_t)(x + 0x7ffffff0); }

/* The old counter and the old pointer are read after their steps. */
APART uint32_t late_readers(const uint8_t *p, uint32_t n) {
    uint32_t i = 0, sum = 0, before;
#pragma clang loop unroll(disable) vectorize(disable)
    do {
        before = i++;
        const uint8_t *at = p++;
        if (*at & 8) sum += at[1] * before;
    } while (i < n && *p != 255);
    return sum + before;
}

/* Unrolling adds a counter beside the index, which wraps on the way. */
APART uint32_t two_counters(uint32_t from, uint32_t n) {
    uint32_t hash = 1;
#pragma clang loop unroll_count(4) vectorize(disable)
    for (uint32_t i = from; i != from + n; i++) hash = hash * 31 ^ i;
    return hash;
}

APART uint32_t rarely_needed(const uint32_t *p, uint32_t n) {
    uint32_t last = 0;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t mixed = p[i] * 77 + i;
        if (__builtin_expect(p[i] % 16 == 3, 0)) report(last), last = mixed;
    }
    return last;
}

APART uint32_t shifts(const uint32_t *p, uint32_t n, uint32_t a, uint32_t b) {
    for (uint32_t i = 0; i < n; i++) {
        uint32_t least = a < p[i] ? a : p[i];
        b = (b << (p[i] & 7) ^ a >> (b & 15)) + (a < p[i]) + b / (p[i] | 1), a = least + b;
    }
    return a ^ b;
}

APART int16_t add_halves(int16_t a, int16_t b) { return CLAMP(a + b, -32768, 32767); }
APART int16_t subtract_halves(int16_t a, int16_t b) { return CLAMP(a - b, -32768, 32767); }

#define EACH(name, type, value)                                                                                        \
    APART void name(int32_t *restrict to, const type *a, const type *b, uint32_t k) {                                  \
        for (int i = 0; i < COUNT; i++) to[i] = value;                                                                 \
    }
EACH(floored, uint8_t, a[i] > b[i] ? a[i] - b[i] : 0)
EACH(distance, uint16_t, __builtin_abs(a[i] - b[i]))
EACH(aged, uint16_t, a[i] >= k ? a[i] - k : 0)
EACH(odd_halves, int16_t, a[2 * i + 1] + b[2 * i])
EACH(signed_bytes, int8_t, a[i] + b[i])
EACH(products, int16_t, a[i] * b[i])
EACH(saturated_sum, int32_t, __builtin_elementwise_add_sat(a[i], b[i]))
EACH(saturated_difference, int32_t, __builtin_elementwise_sub_sat(a[i], b[i]))

typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Words __attribute__((vector_size(16)));

APART void order(Words *to, const Floats *a, const Floats *b) {
    *to = (*a < *b & 1) | (*a >= *b & 2) | (*a == *b & 4) | (*a > 0 & 8) | (*a <= -1e-44f & 16);
}

/* A vector unit that flushes subnormal numbers must still tell them apart. */
static void order_tiny_numbers(void) {
    static const int32_t sizes[] = {0, 1, 7, 0x7fffff, 0x800000, 0x40000001, 0x7f800000, 0x7fc00000};
    for (int i = 0; i < 64; i++) {
        int32_t one = sizes[i / 8], other = sizes[i % 8];
        Words a = {one, one, one | INT32_MIN, one | INT32_MIN}, b = {other, other | INT32_MIN, other, other | INT32_MIN};
        Floats left = (Floats)a, right = (Floats)b;
        order(&a, &left, &right);
        report(a[0] | a[1] << 8 | a[2] << 16 | a[3] << 24);
    }
}

static volatile uint32_t seed = 2463534242;
static uint32_t words[2 * COUNT] __attribute__((aligned(16)));
static int32_t results[COUNT];

static void report_results(void) {
    uint32_t hash = 0;
    for (int i = 0; i < COUNT; i++) hash = hash * 33 + results[i];
    report(hash);
}

void run(void) {
    for (int i = 0; i < 2 * COUNT; i++) words[i] = seed = seed * 1664525 + 1013904223 + (seed >> 9);
    const void *one = words, *other = words + COUNT;
    report(fields(words)), report(middle(words, 7));
    report(both_widths(other, results)), report(results[0]);
    for (int i = 0; i < 8; i++) {
        report(wrapped_step((int64_t)words[i] << 7));
        report(late_readers(one, 1 + 9 * i));
        report(two_counters(-5 - (seed & 1), 3 * i));
        report(add_halves(words[i], words[i + 1])), report(subtract_halves(words[i], words[i + 1]));
    }
    report(rarely_needed(words, COUNT)), report(shifts(words, COUNT, seed, 5));
    for (volatile uint32_t k = 30000; k < 100000; k += 40000) aged(results, one, other, k), report_results();
#define TRY(name) name(results, one, other, 0), report_results()
    TRY(floored), TRY(distance), TRY(odd_halves), TRY(signed_bytes), TRY(products);
    TRY(saturated_sum), TRY(saturated_difference);
    order_tiny_numbers();
}
