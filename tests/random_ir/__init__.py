"""Random, well-defined IR, as written and after `opt`; each function must leave the memory that an interpreter finds.

It has what C seldom gives: odd integer widths, vectors of many lengths with shuffles and casts, saturating and
overflow intrinsics, overlapping accesses of mixed widths and alignments, aggregates as values, pointers that pass
through integers and address spaces, loops with pointer induction and negative strides, switches, irreducible loops,
phis that swap, more live values than registers, calls with many arguments, constants where no optimiser leaves one,
and every flag that happens to hold. The expected bytes come from `model.py`, so no compiler is the oracle. On a GPU
each function is a kernel, whose threads have different data.

A failure names a function such as `s7_3`; `programs.generate("s7_3")` makes that one alone.
"""
