// What a file of nests and its driver share.
enum { TABLE = 24 };
extern double table[TABLE][TABLE];
extern _Thread_local double own[TABLE];

struct entry {
  const char *name;
  long (*run)(long n, long m, double *a, double *b, double *c);
};
