"""What the language reference says of each scalar operation, in Python; no compiler takes part.

Every function takes the width of the operands and then their bits. The caller cuts the result to its width.
"""

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction

from .model import Meaning, Undefined

_CODES = {16: "<e", 32: "<f", 64: "<d"}
_PRECISION = {16: 11, 32: 24, 64: 53}


def signed(n: int, a: int) -> int:
    return a - (a >> n - 1 << n)


def limits(n: int, sign: str) -> tuple[int, int]:
    """The least and the greatest number of n bits; `sign` is `s` or `u`."""
    return (-1 << n - 1, (1 << n - 1) - 1) if sign == "s" else (0, (1 << n) - 1)


def number(n: int, sign: str, a: int) -> int:
    return signed(n, a) if sign == "s" else a


def clamp(n: int, sign: str, exact: float) -> int:
    low, high = limits(n, sign)
    return int(min(max(exact, low), high))


def fits(n: int, sign: str, exact: int) -> bool:
    return clamp(n, sign, exact) == exact


def exactly(name: str, sign: str) -> Meaning:
    """`add`, `sub`, `mul` or `shl` without wrapping."""
    if name == "shl":
        return lambda n, a, b: number(n, sign, a) << _amount(n, b)
    compute = getattr(operator, name)
    return lambda n, a, b: compute(number(n, sign, a), number(n, sign, b))


def _amount(n: int, b: int) -> int:
    if b >= n:
        raise Undefined("a shift by the width or more")
    return b


def _quotient(n: int, sign: str, a: int, b: int) -> int:
    x, y = number(n, sign, a), number(n, sign, b)
    if y == 0 or (y == -1 and x == limits(n, sign)[0]):
        raise Undefined("a division by zero, or one that overflows")
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def _saturating(name: str, sign: str) -> Meaning:
    exact = exactly(name, sign)
    return lambda n, a, b: clamp(n, sign, exact(n, a, b))


def _never_wraps(name: str, sign: str) -> Meaning:
    exact = exactly(name, sign)
    return lambda n, a, b: fits(n, sign, exact(n, a, b))


def _ordering(name: str, sign: str) -> Meaning:
    compare = getattr(operator, name)
    return lambda n, a, b: compare(number(n, sign, a), number(n, sign, b))


INTEGER: dict[str, Meaning] = {
    "add": lambda n, a, b: a + b,
    "sub": lambda n, a, b: a - b,
    "mul": lambda n, a, b: a * b,
    "and": lambda n, a, b: a & b,
    "or": lambda n, a, b: a | b,
    "xor": lambda n, a, b: a ^ b,
    "shl": lambda n, a, b: a << _amount(n, b),
    "lshr": lambda n, a, b: a >> _amount(n, b),
    "ashr": lambda n, a, b: signed(n, a) >> _amount(n, b),
    "udiv": lambda n, a, b: _quotient(n, "u", a, b),
    "sdiv": lambda n, a, b: _quotient(n, "s", a, b),
    "urem": lambda n, a, b: a - b * _quotient(n, "u", a, b),
    "srem": lambda n, a, b: a - b * _quotient(n, "s", a, b),
}
INTEGER_INTRINSICS: dict[str, Meaning] = {
    **{f"{sign}{name}.sat": _saturating(name, sign) for sign in "su" for name in ("add", "sub", "shl")},
    "umin": lambda n, a, b: min(a, b),
    "umax": lambda n, a, b: max(a, b),
    "smin": lambda n, a, b: min(signed(n, a), signed(n, b)),
    "smax": lambda n, a, b: max(signed(n, a), signed(n, b)),
    "ucmp": lambda n, a, b: (a > b) - (a < b),
    "scmp": lambda n, a, b: (signed(n, a) > signed(n, b)) - (signed(n, a) < signed(n, b)),
    "fshl": lambda n, a, b, c: (a << n | b) << c % n >> n,
    "fshr": lambda n, a, b, c: (a << n | b) >> c % n,
    "abs": lambda n, a: abs(signed(n, a)),
    "ctpop": lambda n, a: a.bit_count(),
    "ctlz": lambda n, a: n - a.bit_length(),
    "cttz": lambda n, a: (a & -a).bit_length() - 1 if a else n,
    "bitreverse": lambda n, a: int(f"{a:0{n}b}"[::-1], 2),
    "bswap": lambda n, a: int.from_bytes(a.to_bytes(n // 8, "big"), "little"),
}
INTEGER_COMPARES: dict[str, Meaning] = {
    **{name: _ordering(name, "u") for name in ("eq", "ne")},
    **{sign + name: _ordering(name, sign) for sign in "su" for name in ("lt", "le", "gt", "ge")},
}
# When an operation may carry a flag. For `abs`, `ctlz` and `cttz`, the flag is their last argument.
CLAIMS: dict[str, dict[str, Meaning]] = {
    **{
        name: {f"n{sign}w": _never_wraps(name, sign) for sign in "us"}
        for name in ("add", "sub", "mul", "shl")
    },
    **{name: {"exact": lambda n, a, b: a % (1 << b) == 0} for name in ("lshr", "ashr")},
    **{name: {"poison": lambda n, a: a != 0} for name in ("ctlz", "cttz")},
    "abs": {"poison": lambda n, a: a != 1 << n - 1},
    "or": {"disjoint": lambda n, a, b: a & b == 0},
    "udiv": {"exact": lambda n, a, b: a % b == 0},
    "sdiv": {"exact": lambda n, a, b: signed(n, a) % signed(n, b) == 0},
    "icmp": {"samesign": lambda n, a, b: (a ^ b) >> n - 1 == 0},
    "zext": {"nneg": lambda n, a: a >> n - 1 == 0},
    "uitofp": {"nneg": lambda n, a: a >> n - 1 == 0},
}


def real(n: int, a: int) -> float:
    return float(struct.unpack(_CODES[n], a.to_bytes(n // 8, "little"))[0])


def rounded(n: int, exact: float | Fraction) -> int:
    """The bits of the float nearest to a number. A double holds enough of a narrower sum, product or quotient."""
    try:
        if isinstance(exact, Fraction) and exact and n < 64:
            unit = Fraction(2) ** max(math.frexp(exact)[1] - _PRECISION[n], -24 if n == 16 else -149)
            exact = math.copysign(round(exact / unit) * unit, exact)
        return int.from_bytes(struct.pack(_CODES[n], float(exact)), "little")
    except OverflowError:
        return rounded(n, math.inf if exact > 0 else -math.inf)


def _on_reals(compute: Callable[..., float | Fraction]) -> Meaning:
    return lambda n, *given: rounded(n, compute(*(real(n, each) for each in given)))


def _divide(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(math.inf, y)


def _fused(x: float, y: float, z: float) -> float | Fraction:
    if not (math.isfinite(x) and math.isfinite(y)):
        return x * y + z
    return (Fraction(x) * Fraction(y) + Fraction(z) or x * y + z) if math.isfinite(z) else z


def _to_whole(whole: Callable[[float], int]) -> Meaning:
    return _on_reals(lambda x: math.copysign(whole(x), x) if math.isfinite(x) else x)


def _extreme(choose: Meaning) -> Meaning:
    """With -0.0 below 0.0, and NaN if an operand is."""
    return _on_reals(
        lambda x, y: math.nan if math.isnan(x) or math.isnan(y) else choose(x, y, key=lambda z: (z, math.copysign(1, z)))
    )


def _float_compare(name: str, unordered: bool) -> Meaning:
    compare = getattr(operator, name) if name else lambda x, y: not unordered

    def meaning(n: int, a: int, b: int) -> bool:
        x, y = real(n, a), real(n, b)
        return unordered if math.isnan(x) or math.isnan(y) else bool(compare(x, y))

    return meaning


def truncated(n: int, a: int, bits: int, sign: str, saturating: bool) -> int:
    """`fptosi` or `fptoui` to `bits` bits."""
    x = real(n, a)
    if not saturating and not (math.isfinite(x) and fits(bits, sign, int(x))):
        raise Undefined("a float that no such integer holds")
    return 0 if math.isnan(x) else clamp(bits, sign, x)


FLOAT: dict[str, Meaning] = {
    "fadd": _on_reals(operator.add),
    "fsub": _on_reals(operator.sub),
    "fmul": _on_reals(operator.mul),
    "fdiv": _on_reals(_divide),
    "fneg": lambda n, a: a ^ 1 << n - 1,
}
# `minnum` and `maxnum` mean this only without NaNs, and up to the sign of a zero.
FLOAT_INTRINSICS: dict[str, Meaning] = {
    "fabs": lambda n, a: a & ~(1 << n - 1),
    "copysign": lambda n, a, b: a & ~(1 << n - 1) | b & 1 << n - 1,
    "sqrt": _on_reals(lambda x: math.sqrt(x) if x >= 0 else math.nan),
    "floor": _to_whole(math.floor),
    "ceil": _to_whole(math.ceil),
    "rint": _to_whole(round),
    "round": _to_whole(lambda x: math.floor(abs(Fraction(x)) + Fraction(1, 2))),
    "trunc": _to_whole(math.trunc),
    "fma": _on_reals(_fused),
    "minnum": _extreme(min),
    "maxnum": _extreme(max),
    "minimum": _extreme(min),
    "maximum": _extreme(max),
}


def _ordinary(compute: Meaning) -> dict[str, Meaning]:
    """The fast-math flags that only rule values out, among the operands and the result."""

    def never(test: Callable[[float], bool]) -> Meaning:
        return lambda n, *given: not any(test(real(n, each)) for each in (*given, compute(n, *given)))

    return {"nnan": never(math.isnan), "ninf": never(math.isinf)}


CLAIMS |= {name: _ordinary(compute) for name, compute in FLOAT.items()} | {"fcmp": _ordinary(lambda *_: 0)}
FLOAT_COMPARES: dict[str, Meaning] = {
    **{
        kind + name: _float_compare(name, kind == "u")
        for kind in "ou"
        for name in ["eq", "ne", "lt", "le", "gt", "ge"]
    },
    "ord": _float_compare("", False),
    "uno": _float_compare("", True),
}
