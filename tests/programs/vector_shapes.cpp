// Vector operations of many shapes, on seeded inputs.

extern "C" int printf(const char *, ...);

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
static unsigned long long state = 1, sum;

[[gnu::noinline]] static void fill(void *to, int size) {
  for (int at = 0; at < size; at++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    ((char *)to)[at] = state >> 62 ? state >> 33 : -(state >> 40 & 1);
  }
}

[[gnu::noinline]] static void absorb(const void *from, int size) {
  for (int at = 0; at < size; at++) sum = sum * 1099511628211 + ((const unsigned char *)from)[at] + 1;
}

#define SEE(value) ({ auto seen = (value); absorb(&seen, sizeof seen); })
#define AS(type, value) __builtin_convertvector(value, Vector<type, N>)
#define SHUFFLE(pick) SEE(__builtin_shufflevector(a, b, (pick)...))

template <class T, int... I> [[gnu::noinline]] void check() {
  constexpr int N = sizeof...(I);
  for (int round = 0; round < 40; round++) {
    Vector<T, N> a, b;
    fill(&a, sizeof a), fill(&b, sizeof b);
    SEE(a * b), SEE(a >> 3), SEE(a << 5), SEE(a >> (T)(round & 7)), SEE(a < b ? a + b : a - b), SEE(a == b), SEE(a >= b);
    SEE(__builtin_elementwise_min(a, b)), SEE(__builtin_elementwise_add_sat(a, b)), SEE(__builtin_elementwise_sub_sat(a, b));
    SEE(__builtin_reduce_add(a)), SEE(__builtin_reduce_max(a)), SEE(__builtin_reduce_or(a > b));
    SEE(AS(char, a)), SEE(AS(short, a)), SEE(AS(int, a) * AS(int, b)), SEE(AS(long long, a) * AS(long long, b)), SEE(AS(short, a < b));
    SEE(AS(double, a)), SEE(AS(short, AS(float, AS(short, a)) * 0.25f)), SEE(AS(int, AS(double, AS(int, a)) / 3));
    SHUFFLE(N - 1 - I), SHUFFLE(2 * I), SHUFFLE(2 * I + 1), SHUFFLE(I / 2 + I % 2 * N), SHUFFLE(I * 0 + 1);
    SHUFFLE(I + 1), SHUFFLE(I % 2 * N + I), SHUFFLE((I * 5 + 3) % (2 * N));
    a[1] = b[0], SEE(a), SEE(b[N - 1]);
  }
  printf("%d lanes of %d: %llx\n", N, (int)sizeof(T), sum);
}

int main() {
  check<signed char, 0, 1, 2, 3>();
  check<unsigned char, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>();
  check<unsigned short, 0, 1>();
  check<short, 0, 1, 2, 3, 4, 5, 6, 7>();
  check<int, 0, 1, 2, 3>();
  check<unsigned, 0, 1, 2, 3, 4, 5, 6, 7>();
  check<long long, 0, 1>();
  check<unsigned long long, 0, 1, 2, 3>();
  printf("done\n");
}
