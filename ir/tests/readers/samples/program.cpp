// Makes clang describe most kinds of thing in its debug information.
#define TWICE(x) ((x) + (x))
namespace outer { inline namespace inner { enum class Colour : long { red = -1, green = 1L << 40 }; } }
using namespace outer;
enum Wide : unsigned __int128 { huge = (unsigned __int128)1 << 100 } wide;
struct Base { virtual int size() const { return 1; } int low : 3, high : 5; static int count; };
template <class T, int N = 4> struct Row : Base { T cells[N]; int size() const override { return N; } };
int Base::count = 2;
int Base::*member;
void risky(Base &);

int sum(Row<double> &row, Colour colour, int length) {
    int total = 0, scratch[length];
again:
    for (int i = 0; i < row.size(); i++) scratch[i] = total += TWICE(row.cells[i]);
    try { risky(row); } catch (int) { goto again; }
    Row<char, 2> local;
    risky(local);
    return colour == Colour::red ? total : scratch[1];
}
