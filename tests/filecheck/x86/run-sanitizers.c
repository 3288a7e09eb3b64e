// Sanitised builds link, pass when they are right, and catch a planted fault.
// RUN: clang -O1 -fsanitize=address -fPIE -S -emit-llvm %s -o %t.ll && xllc -relocation-model=pic -filetype=obj %t.ll -o %t.o
// RUN: clang -fsanitize=address %t.o -o %t && export ASAN_OPTIONS=detect_leaks=0:symbolize=0 && %t && \
// RUN:   for fault in heap stack global; do not %t $fault 2>&1 | grep "$fault-buffer-overflow" || exit 1; done
// RUN: clang -O1 -fsanitize=thread -fPIE -S -emit-llvm %s -o %t.ll && xllc -relocation-model=pic -filetype=obj %t.ll -o %t.o
// RUN: clang -fsanitize=thread %t.o -o %t && export TSAN_OPTIONS=symbolize=0 && %t && not %t race 2>&1 | FileCheck %s
// CHECK: ThreadSanitizer: data race

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char global[10], fault;
static volatile long shared;
static int turn;

__attribute__((noinline)) static void touch(volatile char *bytes, char kind) { bytes[9 + (fault == kind)] = 1; }

static void *count(void *second) {
  // A relaxed access orders nothing in the sanitiser's eyes, but makes the threads take turns.
  while (second && !__atomic_load_n(&turn, __ATOMIC_RELAXED)) {}
  if (fault != 'r') pthread_mutex_lock(&lock);
  shared++;
  if (fault != 'r') pthread_mutex_unlock(&lock);
  __atomic_store_n(&turn, 1, __ATOMIC_RELAXED);
  return 0;
}

int main(int count_of_words, char **words) {
  char stack[10], *heap = malloc(10);
  fault = count_of_words > 1 ? words[1][0] : 0;
  touch(heap, 'h'), touch(stack, 's'), touch(global, 'g');
  free(heap);
  pthread_t thread;
  pthread_create(&thread, 0, count, stack);
  count(0);
  pthread_join(thread, 0);
  return shared != 2;
}
