/* A test program defines `run`, and reports the values that it computes. */
#include <stdint.h>

void run(void);
void report(uint64_t value);
