/* Each operation on each kind of lane, in vectors of one register, of two, and of less. */
#include "vectors.h"

#define EACH(name) __builtin_elementwise_##name
#define TO(type, value) __builtin_convertvector(value, type)

#define OPERATIONS(X, ...) \
    X(sum, a + b - (a ^ 5), __VA_ARGS__) \
    X(product, a * b + a * 11, __VA_ARGS__) \
    X(shifts, (a << (b & 7)) ^ (b >> (a & 7)), __VA_ARGS__) \
    X(fixed_shifts, (a << 3) + (b >> 5), __VA_ARGS__) \
    X(quotient, a / 7, __VA_ARGS__) \
    X(choice, a < b ? a : a == b ? ~a : b & 3, __VA_ARGS__) \
    X(truths, (V)((a >= b) & (a != 0) | (b <= 9)), __VA_ARGS__) \
    X(extremes, EACH(max)(a, b) - EACH(min)(a, b), __VA_ARGS__) \
    X(saturated, EACH(add_sat)(a, b) ^ EACH(sub_sat)(b, a), __VA_ARGS__) \
    X(counts, EACH(popcount)(a) + EACH(clzg)(b | 1) * 2, __VA_ARGS__) \
    X(high_product, TO(V, TO(W, a) * TO(W, b) >> 8 * sizeof(a[0])), __VA_ARGS__) \
    X(average, TO(V, TO(W, a) + TO(W, b) + 1 >> 1), __VA_ARGS__) \
    X(wide_choice, TO(V, (TO(W, a) - TO(W, b) > 3) & TO(W, b)), __VA_ARGS__) \
    X(reduced, b + __builtin_reduce_add(a) + __builtin_reduce_max(b) + __builtin_reduce_xor(a), __VA_ARGS__) \
    X(dot, (V)(typeof(a[0]))(__builtin_reduce_add(TO(W, a) * TO(W, b)) >> 3), __VA_ARGS__) \
    X(lanes, (a[index] = b[3], a[1] = b[index], a), __VA_ARGS__)

#define SHAPES(X) \
    OPERATIONS(X, int8_t, int16_t, 128) OPERATIONS(X, uint8_t, uint32_t, 128) OPERATIONS(X, int16_t, int32_t, 64) \
    OPERATIONS(X, uint16_t, uint32_t, 128) OPERATIONS(X, int32_t, int64_t, 32) OPERATIONS(X, uint32_t, uint64_t, 8) \
    OPERATIONS(X, uint8_t, uint16_t, 32)

#define DEFINE(name, result, lane, wide, count) \
    KEPT void name##_##lane##count(int index) { \
        typedef VECTOR(lane, count) V; \
        typedef VECTOR(wide, count) W; \
        V a = *(V *)left, b = *(V *)right; \
        *(V *)out = result; \
    }
SHAPES(DEFINE)

void run(void) {
    static volatile int index = 6;
    make_noise();
#define RUN(name, result, lane, wide, count) name##_##lane##count(index), report_bytes(out, 256);
    SHAPES(RUN)
}
