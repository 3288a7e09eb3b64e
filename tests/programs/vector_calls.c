/* Vectors across calls: alone, after other arguments, in structs, and as results too large for registers.
   Built twice, with and without CALLER, so that each side meets LLVM's other. */
#include "report.h"

#define SHAPES(X) \
    X(int8_t, 2) X(int8_t, 4) X(int8_t, 8) X(int8_t, 16) X(int16_t, 2) X(int16_t, 4) X(int16_t, 16) X(int32_t, 2) \
    X(int32_t, 4) X(int32_t, 8) X(int64_t, 2) X(float, 2) X(float, 4) X(float, 16) X(double, 2) X(double, 4)

/* Thirteen floats leave too few of ARM's registers for most vectors, and none of x86's. */
#define FLOATS float, float, float, float, float, float, float, float, float, float, float, float

#define DECLARE(lane, count) \
    typedef lane lane##count __attribute__((vector_size(sizeof(lane) * count))); \
    typedef struct { lane##count halves[2]; } lane##count##_pair; \
    lane##count difference_##lane##count(int32_t bias, lane##count left, lane##count right); \
    lane##count late_##lane##count(FLOATS, float last, int32_t, lane##count, float after, int32_t end); \
    lane##count##_pair swapped_##lane##count(float first, int32_t second, lane##count##_pair pair);
SHAPES(DECLARE)

#ifdef CALLER
#define REPORT(vector, count) \
    for (int i = 0; i < count; i++) \
        report((int32_t)(vector)[i]);
#define CALL(lane, count) \
    static __attribute__((noinline)) void call_##lane##count(void) { \
        lane##count left, right; \
        for (int i = 0; i < count; i++) \
            left[i] = 5 * i + 1, right[i] = 7 - 2 * i; \
        lane##count result = difference_##lane##count(3, left, right); \
        REPORT(result, count) \
        result = late_##lane##count(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 4, left, 8, 16); \
        REPORT(result, count) \
        lane##count##_pair pair = swapped_##lane##count(1, 2, (lane##count##_pair){{left, right}}); \
        REPORT(pair.halves[0], count) \
        REPORT(pair.halves[1], count) \
    }
SHAPES(CALL)

void run(void) {
#define RUN(lane, count) call_##lane##count();
    SHAPES(RUN)
}
#else
#define DEFINE(lane, count) \
    lane##count difference_##lane##count(int32_t bias, lane##count left, lane##count right) { \
        return left - right + (lane)bias; \
    } \
    lane##count late_##lane##count(FLOATS, float last, int32_t word, lane##count vector, float after, int32_t end) { \
        return vector + (lane)((int32_t)last + word - (int32_t)after + end); \
    } \
    lane##count##_pair swapped_##lane##count(float first, int32_t second, lane##count##_pair pair) { \
        return (lane##count##_pair){{pair.halves[1] + (lane)(int32_t)first, pair.halves[0] + (lane)second}}; \
    }
SHAPES(DEFINE)
#endif
