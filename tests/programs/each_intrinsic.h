// Calls a function on seeded inputs, and prints a digest of its results and of what it stored.

extern "C" int printf(const char *, ...);

static unsigned long long state = 1, sum;
alignas(32) static char memory[1024];

// Small numbers are common, so that shifts, lengths and tests have every outcome. No float is a NaN, whose payload is free.
[[gnu::noinline]] static void fill(void *to, int size, int trip) {
  for (int at = 0; at < size; at++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    unsigned char byte = trip & 1 ? (at % 8 ? 0 : state >> 60) : state >> 33;
    ((char *)to)[at] = at % 4 == 3 && (byte & 0x7f) > 0x4f ? byte & 0xcf : byte;
  }
}

[[gnu::noinline]] static void absorb(const void *from, int size) {
  for (int at = 0; at < size; at++) sum = sum * 31 + ((const char *)from)[at];
}

template <class T> static T any(int trip) {
  T value;
  if constexpr (__is_pointer(T)) return (T)(memory + 512);
  fill(&value, sizeof value, trip);
  return value;
}

template <auto function, class R, class... A> [[gnu::noinline]] static void check(const char *name, R (*)(A...)) {
  for (int trip = 0; trip < 16; trip++) {
    fill(memory + 512, 160, 0);
    int position = 0;
    struct Call {
      Call(A... arguments) {
        if constexpr (__is_same(R, void)) function(arguments...);
        else { R result = function(arguments...); absorb(&result, sizeof result); }
      }
    } call{any<A>(trip >> position++ % 4)...};
    absorb(memory + 512, 32);
  }
  printf("%s %llx\n", name, sum);
}

#define ONE(name) check<name>(#name, name);
#define WITH(name, type, ...) { constexpr auto f = +[](type a, type b) { return name(__VA_ARGS__); }; check<f>(#name, f); }
