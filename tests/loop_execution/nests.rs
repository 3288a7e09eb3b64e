//! Nests in C, over `long n, m` and `double *a, *b, *c`, with what should become of each on separate arrays.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    Serially,
    OnThreads,
    /// On threads, and on a GPU too.
    Anywhere,
}
use Runs::*;

/// `FOR(i, n)` counts `i` from 0, and `FROM(i, first, n)` from `first`.
#[rustfmt::skip]
pub const NESTS: &[(&str, Runs, &str)] = &[
    ("axpy", Anywhere, "FOR(i, n * n) a[i] += 3 * b[i];"),
    ("int_counters", Anywhere, "int w = n, h = m; for (int i = 0; i < h; i++) for (int j = 0; j < w; j++) a[i*w+j] = b[i*w+j] * c[j];"),
    ("unsigned_counters", Anywhere, "unsigned w = n; for (unsigned i = 0; i < w; i++) for (unsigned j = 0; j < w; j++) a[i*w+j] = b[j*w+i];"),
    ("backwards", Anywhere, "for (long i = n * n - 1; i >= 0; i--) a[i] = b[i] + c[i];"),
    ("strided", Anywhere, "for (long i = 0; i < n * n; i += 3) a[i] = b[i + 1];"),
    ("symbolic_stride", Anywhere, "if (m > 0) for (long i = 0; i < n * n; i += m) a[i] = b[i];"),
    ("symbolic_factor", Anywhere, "FOR(i, n) a[i * m] += b[i];"),
    ("pointers", Anywhere, "for (double *end = a + n; a != end;) *a++ = *b++ + 1;"),
    ("walking_rows", Anywhere, "if (m > 0) FOR(i, n) FOR(j, m) *a++ = b[j] + i;"),
    ("final_counter", Anywhere, "long i = 0; for (; i < n * n; i += 7) a[i] = b[i] * 2; return i;"),
    ("two_nests", Anywhere, "long i = 0; for (; i < n; i += 3) a[i] = b[i] + 1; FOR(j, i) a[j + 99] = b[j] * i;"),
    ("guarded", Anywhere, "CELLS if (b[i*n+j] > c[i*n+j]) a[i*n+j] = b[i*n+j];"),
    ("switching", Anywhere, "FOR(i, n) switch ((int)(b[i] * 2)) { case 0: a[i] = 5; break; case 3: a[i] *= c[i]; break; case 4: a[i] /= 3; }"),
    ("transposed_write", Anywhere, "CELLS a[j*n+i] = b[i*n+j];"),
    ("down_columns", Anywhere, "FOR(j, n) FROM(i, 1, m) a[i*n+j] += a[(i-1)*n+j] * b[i];"),
    ("along_rows", Anywhere, "FOR(i, n) FROM(j, 1, n) a[i*n+j] += a[i*n+j-1] * b[j];"),
    ("inner_only", Anywhere, "FROM(i, 1, m) FOR(j, n) a[i*n+j] = a[(i-1)*n+j] + b[j];"),
    ("time_steps", Anywhere, "FOR(t, 2 + (m & 1)) { FROM(i, 1, n) a[i] = b[i-1] + c[i]; FROM(i, 1, n) b[i] = a[i-1] / 3; }"),
    ("lower_triangle", Anywhere, "FOR(i, n) FOR(j, i) a[i*n+j] = b[j*n+i];"),
    ("with_diagonal", Anywhere, "FOR(i, n) FOR(j, i + 1) a[i*n+j] += b[j];"),
    ("upper_triangle", Anywhere, "int w = n; for (int i = 0; i < w; i++) for (int j = i + 1; j < w; j++) a[i*w+j] *= b[i];"),
    ("falling_triangle", Anywhere, "FOR(i, n) for (long j = i - 1; j >= 0; j--) a[i*n+j] -= b[j];"),
    ("sparse_triangle", Anywhere, "FOR(i, n) for (long j = i; j < n; j += 2) a[i*n+j] -= b[j];"),
    ("tiles", Anywhere, "for (long t = 0; t < n * n; t += 16) for (long i = t; i < n * n && i < t + 16; i++) a[i] += b[i];"),
    ("elimination", Anywhere, "FOR(k, 2) FROM(i, k + 1, n) FROM(j, k + 1, n) a[i*n+j] -= a[i*n+k] * a[k*n+j];"),
    ("odd_and_even", Anywhere, "FOR(i, n) a[2*i] = a[2*i+3];"),
    ("halves", Anywhere, "FOR(i, n) a[i] = a[i + n] * 2;"),
    ("stencil", Anywhere, "FROM(i, 1, n - 1) FROM(j, 1, n - 1) a[i*n+j] = b[(i-1)*n+j] + b[(i+1)*n+j] + b[i*n+j-1] + b[i*n+j+1];"),
    ("volume", Anywhere, "FOR(k, m) FOR(i, m) FOR(j, m) if (m < 14) a[(k*m+i)*m+j] = b[j] * c[i] + k;"),
    ("matmul", Anywhere, "CELLS { double s = 0; FOR(k, n) s += b[i*n+k] * c[k*n+j]; a[i*n+j] = s; }"),
    ("matmul_in_memory", Anywhere, "FOR(i, n) FOR(k, m) FOR(j, n) a[i*n+j] += b[i*m+k] * c[k*n+j];"),
    ("until_it_escapes", Anywhere, "FOR(i, n) { double x = b[i] + 1; while (x < 1000) x = x * x + 0.1; a[i] = x; }"),
    ("search_rows", Anywhere, "FOR(i, n) FOR(j, n) { if (b[i*n+j] > 2.5) break; a[i*n+j] = 1; }"),
    ("clear_rows", Anywhere, "FOR(i, n) FOR(j, m) a[i*n+j] = 0;"),
    ("copy_rows", Anywhere, "if (m > 0) FOR(i, n) __builtin_memcpy(a + i*n, b + i*m, m * 8);"),
    ("global", Anywhere, "FOR(i, n) FROM(j, 1, m) table[i][j] = table[i][j-1] + b[j];"),
    ("global_columns", Anywhere, "FOR(j, n) FROM(i, 1, m) table[i][j + 1] *= table[i-1][j + 1] + b[j];"),
    ("on_the_stack", Anywhere, "double t[TABLE]; t[1] = 7; FOR(i, n) t[i] = b[i] / 3; return t[1] * 1000;"),
    ("restricted", Anywhere, "double *restrict p = a; p[1] = 7; FOR(i, n) p[i] += c[i] / 3; return p[1] * 1000;"),
    ("thread_local", Anywhere, "FOR(i, n) own[i] += b[i];"),
    ("fields", Anywhere, "struct { char tag; float x; double y; } *s = (void *)a; FOR(i, n) s[i].tag = i, s[i].x = b[i], s[i].y /= 3;"),
    ("bytes", Anywhere, "char *p = (char *)a + 1, *q = (char *)b; FOR(i, n * n) p[i] = q[i] * 3 >> 1;"),
    ("roots", Anywhere, "FOR(i, n) a[i] = __builtin_sqrt(b[i]) / 7 + __builtin_floor(c[i]) + (float)b[i] / (float)(c[i] + 1);"),
    ("vectors", Anywhere, "typedef double v __attribute__((vector_size(16), aligned(8))); FOR(i, n) ((v *)a)[i] += ((v *)b)[i] * 3;"),
    ("addresses", Anywhere, "FOR(i, n) ((double **)a)[i] = &table[i][1];"),

    ("sines", OnThreads, "FOR(i, n) a[i] = __builtin_sin(b[i]);"),
    ("pure_call", OnThreads, "FOR(i, n) a[i] = cube(b[i]);"),
    ("long_double", OnThreads, "FOR(i, n) a[i] = (long double)b[i] * c[i] / 3;"),
    ("gather", OnThreads, "FOR(i, n) table[0][i] = primes[(long)b[i] & 3];"),
    ("makes_nan", OnThreads, "FOR(i, n) a[i] = __builtin_sqrt(b[i] - 2);"),

    ("prefix_sum", Serially, "FROM(i, 1, n * n) a[i] = a[i-1] * 0.5 + b[i];"),
    ("anti_dependence", Serially, "FOR(i, n * n) a[i] = a[i+1] + b[i];"),
    ("symbolic_distance", Serially, "FOR(i, n) a[i] = a[i + m] + 1;"),
    ("in_place_stencil", Serially, "FROM(i, 1, n - 1) FROM(j, 1, n - 1) a[i*n+j] = (a[(i-1)*n+j] + a[i*n+j-1]) * 0.5;"),
    ("short_rows", Serially, "FOR(i, n) FROM(j, 1, n) a[i*m+j] += a[i*m+j-1];"),
    ("reversal", Serially, "FOR(i, n) a[i] = a[n - 1 - i] + 1;"),
    ("straddling", Serially, "FOR(i, n) __builtin_memcpy((char *)a + 4 * i, b + i, 8);"),
    ("wrapping_index", Serially, "FOR(i, n * n) a[(unsigned char)i] += b[i];"),
    ("wrapping_product", Serially, "unsigned big = (unsigned)m << 31; for (unsigned i = 0; i < (unsigned)n; i++) a[i * 2 * big + 1] += b[i];"),
    ("float_sum", Serially, "double s = 0; FOR(i, n * n) s += b[i]; a[0] = s;"),
    ("last_value", Serially, "double x = 0; FOR(i, n) a[i] = x = b[i] * 9; return x;"),
    ("scatter", Serially, "FOR(i, n * n) a[(long)(c[i] * n) & 7] = b[i];"),
    ("early_exit", Serially, "FOR(i, n * n) { if (b[i] > 3) break; a[i] = 1; }"),
    ("volatile_access", Serially, "FOR(i, n) ((volatile double *)a)[i] = b[i];"),
];

/// A file with a table of the nests, whose name is the macro `NESTS`.
pub fn source<'a>(nests: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut text = "#include \"nest.h\"
        #define FROM(i, first, n) for (long i = first; i < n; i++)
        #define FOR(i, n) FROM(i, 0, n)
        #define CELLS FOR(i, n) FOR(j, n)
        static const double primes[] = {2, 3, 5, 7};
        __attribute__((noinline)) static double cube(double x) { return x * x * x; }\n"
        .to_owned();
    let mut table = String::new();
    for (name, body) in nests {
        writeln!(
            text,
            "static long {name}(long n, long m, double *a, double *b, double *c) {{ {body} return 0; }}"
        )
        .unwrap();
        write!(table, "{{\"{name}\", {name}}}, ").unwrap();
    }
    text + &format!("const struct entry NESTS[] = {{{table}{{0}}}};\n")
}

struct Random(u64);

impl Random {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        choices[(self.0 >> 33) as usize % choices.len()]
    }

    fn index(&mut self) -> String {
        let strides = ["0", "1", "1", "-1", "2", "3", "w", "w", "w", "-w", "h", "(w + 1)", "20"];
        format!("i * {} + j * {}", self.pick(&strides), self.pick(&strides))
    }

    fn header(&mut self, ty: &str, name: &str, firsts: &[&str], ends: &[&str]) -> String {
        let (first, end, step) = (self.pick(firsts), self.pick(ends), self.pick(&["1", "1", "1", "2", "3"]));
        match self.pick(&["<", "<", "<=", ">", ">="]) {
            test @ ("<" | "<=") => {
                format!("for ({ty} {name} = {first}; {name} {test} {end}; {name} += {step})")
            }
            test => format!("for ({ty} {name} = {end}; {name} {test} {first}; {name} -= {step})"),
        }
    }
}

/// Two loops around an assignment. Many are independent only just, or only for some sizes.
pub fn random_nest(seed: u64) -> String {
    let mut random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let ty = random.pick(&["long", "long", "int", "short"]);
    let outer = random.header(ty, "i", &["0", "0", "1", "h"], &["w", "w - 1", "h", "12"]);
    let inner =
        random.header(ty, "j", &["0", "0", "1", "i", "i + 1"], &["w", "w - 1", "h", "i", "w - i", "2"]);
    let (written, other) = (random.index(), random.index());
    let read = format!(
        "{} + {}",
        random.pick(&[&written, &written, &other]),
        random.pick(&["0", "0", "1", "-1", "w", "h", "w * w"])
    );
    let (guard, array) =
        (random.pick(&["", "", "", "if (i > 1)", "if (j != i)"]), random.pick(&["a", "a", "b"]));
    let cast = random.pick(&["", "", "", "", "(signed char)", "(unsigned char)"]);
    format!(
        "{ty} w = n, h = m; {outer} {inner} {guard} a[{cast}({written})] = a[{cast}({written})] * 0.5 + {array}[{read}] + i;"
    )
}
