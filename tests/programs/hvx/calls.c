/* Vectors and pairs across calls: in registers, in the gap before a pair, and on the stack among scalars.
   Built twice, with and without CALLER, so that each side meets LLVM's other. */
#include "vectors.h"

typedef VECTOR(int32_t, 32) V;
typedef VECTOR(int32_t, 64) W;

W gap(V one, W pair, V other, int32_t word);
V crowd(W, W, W, W, W, W, W seventh, V last, W spilt, int64_t, int64_t, int64_t, int32_t word, V late, V later);

#ifdef CALLER
void run(void) {
    make_noise();
    V *v = (V *)left;
    W *w = (W *)right;
    *(W *)out = gap(v[0], w[0], v[1], 77);
    report_bytes(out, sizeof(W));
    *(V *)out = crowd(w[0], w[1], w[2], w[3], w[4], w[5], w[6], v[0], w[7], 1, 2, 3, 4, v[1], v[2]);
    report_bytes(out, sizeof(V));
}
#else
W gap(V one, W pair, V other, int32_t word) {
    pair.lo -= one;
    pair.hi ^= other + word;
    return pair;
}

V crowd(W, W, W, W, W, W, W seventh, V last, W spilt, int64_t, int64_t, int64_t, int32_t word, V late, V later) {
    return (seventh.hi - last + spilt.lo ^ spilt.hi) + (late >> word) - later;
}
#endif
