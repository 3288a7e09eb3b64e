/* Calls each of `tests` on the buffers in a file, and writes them out after each test. */
#include <fcntl.h>
#include <unistd.h>

extern void (*const tests[])(void *, void *, void *, void *, unsigned, unsigned long long);
static _Alignas(16) struct {
    char data[CALLS][DATA], spare[CALLS][SPARE], results[CALLS][RESULTS], table[TABLE];
    unsigned long long x, y;
} in;

int main(int count, char **words) {
    int file = open(words[1], O_RDONLY);
    for (int test = 0; read(file, &in, sizeof in) == sizeof in; test++) {
        for (int call = 0; call < CALLS; call++)
            tests[test](in.data[call], in.spare[call], in.results[call], in.table, in.x, in.y);
        write(1, &in, in.table - in.data[0]);
    }
    return 0;
}
