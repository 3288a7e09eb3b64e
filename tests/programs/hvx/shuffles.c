/* Shuffles that one instruction does, that one or two permute networks do, and that only a table look-up does. */
#include "vectors.h"

#define PICK4(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)
#define PICK16(f, i) PICK4(f, i), PICK4(f, i + 4), PICK4(f, i + 8), PICK4(f, i + 12)
#define PICK32(f, i) PICK16(f, i), PICK16(f, i + 16)
#define PICK64(f, i) PICK32(f, i), PICK32(f, i + 32)
#define PICK128(f, i) PICK64(f, i), PICK64(f, i + 64)

/* Lane `i` of the result, where the lanes of the second source count from N. */
#define window(i) (i) + 5
#define rotation(i) ((i) + 9) % N
#define evens(i) 2 * (i)
#define odds(i) 2 * (i) + 1
#define thirds(i) (3 * (i) + 1) % (2 * N)
#define zip(i) (i) / 2 + (i) % 2 * N
#define high_zip(i) N / 2 + (i) / 2 + (i) % 2 * N
#define neighbours(i) ((i) & ~1) + (i) % 2 * N
#define blend(i) (i) + ((i) * 7 / 3 % 2) * N
#define reversal(i) N - 1 - (i)
#define splat(i) 11
#define doubled(i) (i) / 2
#define permutation(i) (2 * (i) * (i) + 5 * (i) + 3) % N
#define scattered(i) ((i) * (i) * 29 / 7 + (i)) % (2 * N)

#define PATTERNS(X, ...) \
    X(window, __VA_ARGS__) X(rotation, __VA_ARGS__) X(evens, __VA_ARGS__) X(odds, __VA_ARGS__) X(thirds, __VA_ARGS__) \
    X(zip, __VA_ARGS__) X(high_zip, __VA_ARGS__) X(neighbours, __VA_ARGS__) X(blend, __VA_ARGS__) \
    X(reversal, __VA_ARGS__) X(splat, __VA_ARGS__) X(doubled, __VA_ARGS__) X(permutation, __VA_ARGS__) \
    X(scattered, __VA_ARGS__)

#define SHAPES(X) \
    PATTERNS(X, uint8_t, 128) PATTERNS(X, uint16_t, 64) PATTERNS(X, uint32_t, 32) PATTERNS(X, uint16_t, 128) \
    PATTERNS(X, uint8_t, 32)

#define DEFINE(pattern, lane, count) \
    KEPT void pattern##_##lane##count(void) { \
        enum { N = count }; \
        typedef VECTOR(lane, count) V; \
        *(V *)out = __builtin_shufflevector(*(V *)left, *(V *)right, PICK##count(pattern, 0)); \
    }
SHAPES(DEFINE)

void run(void) {
    make_noise();
#define RUN(pattern, lane, count) pattern##_##lane##count(), report_bytes(out, 256);
    SHAPES(RUN)
}
