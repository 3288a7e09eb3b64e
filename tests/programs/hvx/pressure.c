/* More vectors and masks than there are registers: through a loop, across calls, and beside a growing stack. */
#include "vectors.h"

typedef VECTOR(int16_t, 64) V;

#define TEN(X, tens) X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7) X(tens##8) X(tens##9)
#define ALL(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4)

#define START(n) V v##n = ((V *)left)[n % 16] * n, mask##n = v##n > ((V *)right)[n % 13];
#define STEP(n) { V next = mask##n != 0 ? v##n + carried : v##n ^ carried; carried = v##n; v##n = next; }
#define FINISH(n) carried = carried * 3 + v##n;

#define CROWDED(name, before, within) \
    KEPT void name(int trips) { \
        before; \
        V carried = *(V *)right; \
        ALL(START) \
        for (int trip = 0; trip < trips; trip++) { \
            ALL(STEP) \
            within; \
        } \
        ALL(FINISH) \
        *(V *)out = carried; \
        report_bytes(out, sizeof(V)); \
    }
CROWDED(plain, , )
CROWDED(calling, , report(trip))
CROWDED(growing, volatile uint8_t bytes[8 * trips], bytes[trip] = carried[5]; report_bytes((void *)bytes, trip + 1))

void run(void) {
    static volatile int trips = 5;
    make_noise();
    plain(trips);
    calling(trips);
    growing(trips);
}
