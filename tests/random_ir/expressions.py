"""Random arithmetic: single operations of every kind, and the idioms that instruction selectors look for."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

from . import semantics
from .builder import Builder, constant, poison, real_constant
from .model import DOUBLE, FLOAT, HALF, I1, I32, Type, Value, integer

T = TypeVar("T")
NATIVE = (8, 16, 32, 32, 32, 64)
ODD = (1, 2, 3, 5, 7, 9, 12, 15, 17, 24, 31, 33, 40, 48, 56, 63, 65, 72, 96, 128)
REALS = (0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -4.0, 0.1, 3.0, 0.25, 255.0, -1000.5, 1e-3, 60000.0)
WIDE = (129, 160, 200, 256)
PLAIN = ("add", "add", "sub", "mul", "and", "or", "xor")


def palette(dice: random.Random) -> list[Type]:
    """The few types that one function computes in. The first is always an integer."""
    kind = dice.choice(("native", "native", "odd", "float", "vector", "vector"))
    types = [integer(dice.choice(NATIVE)) for _ in range(dice.randint(1, 3))]
    if kind == "odd":
        types += [integer(dice.choice(ODD if dice.random() < 0.9 else WIDE)) for _ in range(dice.randint(1, 3))]
    if kind == "float" or dice.random() < 0.15:
        types += dice.choices((FLOAT, DOUBLE, HALF), (4, 3, 1), k=2)
    if kind == "vector":
        if dice.random() < 0.4:
            types.append(I1 if dice.random() < 0.4 else integer(dice.choice(ODD)))
        counts = dice.choices((1, 2, 3, 4, 5, 7, 8, 12, 16, 32), (1, 8, 3, 10, 1, 1, 6, 1, 3, 1), k=2)
        vectors = [t.times(counts[dice.random() < 0.25]) for t in types for _ in range(2)]
        types += [t for t in vectors if t.width <= 512]
    return types


class Expressions(Builder):
    def __init__(self, name: str, dice: random.Random, types: list[Type]) -> None:
        super().__init__(name, dice)
        self.types = types
        self.constancy = dice.choice((0, 0, 0, 0.15))  # how often a constant stands where no optimiser leaves one
        self.makers = self.swarm(
            [self.plain] * 3
            + [
                self.shift,
                self.choice,
                self.conversion,
                self.extreme,
                self.bits,
                self.division,
                self.overflow,
            ]
            + [self.widening, self.field, self.clamped, self.rotation, self.accumulation, self.checked]
        ) + [self.plain]

    def swarm(self, options: Sequence[T]) -> list[T]:
        """Leaves out about half of the options and repeats others, so that functions differ in kind."""
        return [each for each in options for _ in range(self.dice.choice((0, 0, 0, 1, 1, 3)))]

    def recent(self, values: Sequence[T]) -> T:
        back = int(self.dice.expovariate(0.5)) if self.chance(0.7) else self.dice.randrange(len(values))
        return values[-1 - back % len(values)]

    def sign(self) -> str:
        return self.dice.choice("su")

    def number(self, t: Type) -> int:
        if t.is_float:
            return semantics.rounded(t.bits, self.dice.choice(REALS))
        n, dice = t.bits, self.dice
        bit, other = 1 << dice.randrange(n), 1 << dice.randrange(n)
        edge = 1 << dice.choice((n - 1, n - 1, 5, 7, 8, 9, 11, 12, 15, 16, 31, 32)) % n
        near = edge + dice.randint(-1, 1)
        small = dice.randint(-4, 9)
        return dice.choice(
            (small, small, bit, bit - 1, -bit, ~bit, bit - other, near, -near, dice.getrandbits(n))
        )

    def literal(self, t: Type, make: Callable[[], int] | None = None) -> Value:
        make = make or (lambda: self.number(t))
        return constant(t, [make() for _ in range(t.lanes)] if t.lanes and self.chance(0.5) else make())

    def loaded(self, t: Type) -> Value:
        raise NotImplementedError

    def value(self, t: Type) -> Value:
        """A value that is seldom a constant, and by preference one that nothing has used."""
        if self.chance(self.constancy):
            return self.literal(t)
        fitting = [each for each in self.pool if each.type == t]
        unused = [each for each in fitting if not each.used]
        if unused and self.chance(0.7):
            found = self.recent(unused)
        elif fitting and self.chance(0.7):
            found = self.recent(fitting)
        else:
            found = self.conversion(t) if self.chance(0.5) else self.loaded(t)
        found.used = True
        return found

    def operand(self, t: Type) -> Value:
        return self.literal(t) if self.chance(0.35) else self.value(t)

    def below(self, t: Type, bound: int) -> Value:
        """A number in [0, bound) that depends on the data."""
        a = self.value(t)
        if bound >> t.bits:
            return a
        if bound & bound - 1 and self.chance(0.3):
            return self.guard(a, self.apply("urem", a, bound))
        return self.guard(a, self.apply("and", a, (1 << bound.bit_length() - 1) - 1))

    def lane(self, t: Type) -> Value:
        return self.below(I32, t.lanes) if self.chance(0.2) else constant(I32, self.dice.randrange(t.lanes))

    def condition(self, lanes: int = 0) -> Value:
        known = [each for each in self.pool if each.type == I1.times(lanes)]
        if known and self.chance(0.2):
            return self.recent(known)
        if self.chance(0.2):
            a, b, truths = self.condition(lanes), self.condition(lanes), I1.times(lanes)
            if self.chance(0.3):
                return (
                    self.select(a, b, constant(truths, 0))
                    if self.chance(0.5)
                    else self.select(a, constant(truths, 1), b)
                )
            return self.apply(self.dice.choice(("and", "or", "xor")), a, b if self.chance(0.8) else 1)
        t = self.dice.choice([t for t in self.types if t.lanes == lanes] or [self.types[0].times(lanes)])
        if t.is_float:
            return self.compare(self.dice.choice([*semantics.FLOAT_COMPARES]), self.value(t), self.operand(t))
        if self.chance(0.25):
            mask = 1 << self.dice.randrange(t.bits) if self.chance(0.6) else self.operand(t)
            return self.compare(self.dice.choice(("eq", "ne")), self.apply("and", self.value(t), mask), 0)
        other = self.dice.choice((0, -1)) if self.chance(0.15) else self.operand(t)
        return self.compare(self.dice.choice([*semantics.INTEGER_COMPARES]), self.value(t), other)

    def expression(self, t: Type) -> Value:
        if t.lanes and self.chance(0.25):
            return self.permutation(t)
        if t.is_float:
            return self.dice.choice((self.real, self.real, self.real, self.choice, self.conversion))(t)
        return self.dice.choice(self.makers)(t)

    # Conversions

    def conversion(self, t: Type) -> Value:
        others = [each for each in self.pool if each.type.bits and each.type != t]
        if not others:
            return self.loaded(t)
        unused = [each for each in others if not each.used]
        return self.convert(self.recent(unused if unused and self.chance(0.7) else others), t)

    def convert(self, a: Value, t: Type) -> Value:
        if a.type.width == t.width and self.chance(0.6):
            return self.bitcast(a, t)
        a = self._with_lanes(a, t.lanes)
        if a.type == t:
            return a
        if t.is_float:
            whole = a.type.is_float or a.type.bits <= 64
            return self.to_float(a if whole else self.resize(a, 64, "u"), t, self.sign())
        if a.type.is_float:
            a = self._from_float(a, t.bits if 8 <= t.bits <= 64 else 32)
        return self.resize(a, t.bits, self.sign())

    def _from_float(self, a: Value, bits: int) -> Value:
        sign, form = self.sign(), self.dice.random()
        if form < 0.3:
            return self.bitcast(a, a.type.of_integers(a.type.bits))
        if form < 0.5:
            return self.to_integer(a, bits, sign, saturating=True)
        size = self.apply("fabs", a)
        small = self.compare("olt", size, real_constant(a.type, 2.0 ** (bits - (sign == "s"))))
        a = a if sign == "s" else size
        return self.to_integer(
            self.guard(a, self.select(small, a, real_constant(a.type, 3))), bits, sign, False
        )

    def _with_lanes(self, a: Value, lanes: int) -> Value:
        t = a.type
        if t.lanes == lanes:
            return a
        if not t.lanes:
            vector = self.splat(a, lanes) if self.chance(0.5) else self.literal(t.times(lanes))
            return self.insert(vector, a, self.lane(vector.type)) if vector.data else vector
        if lanes:
            other = self.recent([each for each in self.pool if each.type == t] or [a])
            return self.shuffle(a, other, self._picks(t.lanes, lanes))
        if t.width <= 128 and self.chance(0.3):
            return self.bitcast(a, integer(t.width))
        if not t.is_float and self.chance(0.4):
            return self.reduce(self.dice.choice(["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]), a)
        return self.extract(a, self.lane(t))

    def _picks(self, given: int, wanted: int) -> list[int]:
        dice, start = self.dice, self.dice.randrange(2 * given)
        half = start % 2 * given // 2
        pattern: Callable[[int], int] = dice.choice(
            (
                lambda at: dice.randrange(2 * given),
                lambda at: dice.randrange(given),
                lambda at: start + at,
                lambda at: start // wanted * wanted + at,
                lambda at: given - 1 - at,
                lambda at: 2 * at + start % 2,
                lambda at: half + at // 2 + at % 2 * given,
                lambda at: at + dice.randrange(2) * given,
                lambda at: at ^ start,
                lambda at: start,
            )
        )
        return [pattern(at) % (2 * given) for at in range(wanted)]

    def permutation(self, t: Type) -> Value:
        if self.chance(0.3):
            return self.insert(self.value(t), self.operand(t.times(0)), self.lane(t))
        if self.chance(0.15):
            return self._rearranged(self.value(t))
        picks = self._picks(t.lanes, t.lanes)
        return self.shuffle(self.value(t), poison(t) if max(picks) < t.lanes else self.operand(t), picks)

    def _rearranged(self, a: Value) -> Value:
        """By an intrinsic, or by a shuffle with a poison lane that is then filled."""
        t, form = a.type, self.dice.randrange(3)
        if form == 0:
            return self.emit(t, "call {type} @llvm.vector.reverse({0})", [a], lambda xs: xs[::-1])
        if form == 1 and t.lanes % 2 == 0:
            half = t.times(t.lanes // 2)
            template = "call {type} @llvm.vector.deinterleave2({0})"
            pair = self.emit(Type(f"{{ {half}, {half} }}"), template, [a], lambda xs: (xs[::2], xs[1::2]))
            halves = [self.member(pair, place, half) for place in (1, 0)]
            template = "call {type} @llvm.vector.interleave2({0}, {1})"
            return self.emit(t, template, halves, lambda xs, ys: sum(zip(xs, ys), ()))
        picks, hole = self._picks(t.lanes, t.lanes), self.dice.randrange(t.lanes)
        holed = self.shuffle(a, self.operand(t), picks)
        mask = ", ".join(f"i32 {'poison' if at == hole else pick}" for at, pick in enumerate(picks))
        holed.template = f"shufflevector {{0}}, {{1}}, <{t.lanes} x i32> <{mask}>"
        self.pool.remove(holed)
        return self.insert(holed, self.operand(t.times(0)), constant(I32, hole))

    # Single operations

    def plain(self, t: Type) -> Value:
        a, b = self.value(t), self.operand(t)
        return self.apply(self.dice.choice(PLAIN), *((b, a) if self.chance(0.2) else (a, b)))

    def amount(self, t: Type) -> Value:
        if self.chance(0.3):
            return self.below(t, t.bits)
        return self.literal(
            t, lambda: self.dice.choice((self.dice.randrange(t.bits), 1, 2, 8, 16, 32, -1)) % t.bits
        )

    def shift(self, t: Type) -> Value:
        name = self.dice.choices(("shl", "lshr", "ashr", "sshl.sat", "ushl.sat"), (9, 9, 9, 1, 1))[0]
        return self.apply(name, self.literal(t) if self.chance(0.1) else self.value(t), self.amount(t))

    def choice(self, t: Type) -> Value:
        condition = self.condition(t.lanes if self.chance(0.8) else 0)
        if condition.type.lanes == t.lanes and not t.is_float and self.chance(0.25):
            return self.apply(
                self.dice.choice(PLAIN), self.value(t), self.resize(condition, t.bits, self.sign())
            )
        return self.select(condition, self.operand(t), self.operand(t))

    def extreme(self, t: Type) -> Value:
        a, b, sign = self.value(t), self.operand(t), self.sign()
        if self.chance(0.25):
            return self.select(self.compare(sign + self.dice.choice(("lt", "le", "gt", "ge")), a, b), a, b)
        name = self.dice.choice(("min", "max", "add.sat", "sub.sat", "cmp")[: 5 if t.bits > 1 else 2])
        return self.apply(sign + name, a, b)

    def bits(self, t: Type) -> Value:
        names = ("abs", "ctpop", "ctlz", "cttz", "bitreverse", "bswap")
        return self.apply(self.dice.choice(names[: 5 if t.bits % 16 else 6]), self.value(t))

    def division(self, t: Type) -> Value:
        if t.bits < 3 or t.width > 128:
            return self.plain(t)
        a, sign, mask = self.value(t), self.sign(), (1 << t.bits) - 1
        if self.chance(0.6):
            b = self.literal(t, lambda: number if (number := self.number(t) & mask) not in (0, mask) else 3)
        else:
            b = self.value(t)
            b = self.guard(b, self.select(self.compare("ugt", self.apply("add", b, 1), 1), b, constant(t, 3)))
        names = self.dice.choice((["div"], ["rem"], ["div", "rem"]))
        return [self.apply(sign + name, a, b) for name in names][-1]

    def overflow(self, t: Type) -> Value:
        name = self.dice.choice(("add", "sub", "mul")[: 3 if t.bits <= 64 else 2])
        result, overflowed = self.with_overflow(name, self.sign(), self.value(t), self.operand(t))
        if self.chance(0.4):
            return self.apply("add", self.value(t), self.resize(overflowed, t.bits, "u"))
        return self.select(overflowed, self.operand(t), result) if self.chance(0.5) else result

    def real(self, t: Type) -> Value:
        a, b = self.value(t), self.operand(t)
        if self.chance(0.6):
            name = self.dice.choices(("fadd", "fsub", "fmul", "fdiv"), (3, 3, 3, 1))[0]
            return self.apply(name, *((b, a) if self.chance(0.3) else (a, b)))
        name = self.dice.choice(("fneg", "fneg", "select", *semantics.FLOAT_INTRINSICS))
        if name == "select":
            return self.select(self.compare(self.dice.choice([*semantics.FLOAT_COMPARES]), a, b), a, b)
        if name in ("minnum", "maxnum"):
            return self.apply("fadd", self.apply(name, self.settled(a), self.settled(b)), 0)
        if name in ("minimum", "maximum"):
            return self.apply(name, a, b)
        if name in ("ceil", "rint"):  # on SI, llc loses the sign of a zero
            return self.apply("fadd", self.apply(name, a), 0)
        if name == "copysign":
            return self.apply(name, b, self.settled(a))
        if name == "fma":
            return self.apply("fmul", a, b) if t.bits == 16 else self.apply(name, a, b, self.operand(t))
        return self.apply(name, a)

    # Idioms

    def widening(self, t: Type) -> Value:
        """Computes in twice the width: high products, averages, absolute differences and saturation."""
        if t.bits > 64 or t.width > 256:
            return self.plain(t)
        sign, wide = self.sign(), 2 * t.bits
        a, b = (
            self.resize(x, wide, sign if self.chance(0.9) else "s") for x in (self.value(t), self.operand(t))
        )
        result: Value = self.apply(self.dice.choice(("mul", "mul", "add", "sub")), a, b)
        if self.chance(0.3):
            result = self.apply("add", result, 1 << self.dice.choice((0, t.bits - 1)))
        if self.chance(0.15):
            result = self.apply("abs", result)
        if self.chance(0.7):
            by = self.dice.choice((1, t.bits - 1, t.bits, t.bits))
            result = self.apply(self.dice.choice(("lshr", "ashr")), result, by)
        return self.resize(self._clamp(result, t.bits) if self.chance(0.3) else result, t.bits, sign)

    def accumulation(self, t: Type) -> Value:
        """Adds the product of two narrower numbers, or a shifted one."""
        narrow, sign = t.of_integers(max(1, t.bits // self.dice.choice((2, 2, 4)))), self.sign()
        if self.chance(0.4):
            return self.apply(self.dice.choice(PLAIN), self.value(t), self.shift(t))
        a, b = (self.resize(self.value(narrow), t.bits, sign if self.chance(0.8) else "u") for _ in range(2))
        return self.apply(self.dice.choice(("add", "sub")), self.value(t), self.apply("mul", a, b))

    def _clamp(self, a: Value, bits: int) -> Value:
        low, high = semantics.limits(bits, self.sign())
        steps = [("smax", low), ("smin" if self.chance(0.9) else "umin", high - self.chance(0.1))]
        for name, bound in self.dice.sample(steps, 2):
            a = self.apply(name, a, bound)
        return a

    def clamped(self, t: Type) -> Value:
        bits = self.dice.choice((8, 16, 32, self.dice.randint(1, t.bits)))
        return self._clamp(self.value(t) if self.chance(0.6) else self.plain(t), min(bits, t.bits))

    def field(self, t: Type) -> Value:
        """Extracts or replaces a run of bits."""
        a, at = self.value(t), self.dice.choice((self.dice.randrange(t.bits), 0, 8, 16, 32)) % t.bits
        length = min(self.dice.choice((self.dice.randint(1, t.bits), 1, 8, 16, 24, 32)), t.bits)
        mask, right = (1 << length) - 1, self.dice.choice(("lshr", "ashr"))
        form = self.dice.randrange(3)
        if form == 0:
            return self.apply("and", self.apply(right, a, at), mask)
        if form == 1:
            return self.apply(right, self.apply("shl", a, at), t.bits - length if self.chance(0.6) else at)
        new = self.apply("and", self.apply("shl", self.value(t), at), mask << at)
        return self.apply(
            self.dice.choice(("or", "or", "add", "xor")), self.apply("and", a, ~(mask << at)), new
        )

    def checked(self, t: Type) -> Value:
        """An operation that may give poison, and then a `select` that discards it."""
        if t.lanes or t.bits < 4:
            return self.freeze(self.plain(t))
        a, form = self.value(t), self.dice.randrange(3)
        if form == 0:
            by = self.below(t, 4 * t.bits) if self.chance(0.7) else self.value(t)
            condition = self.compare("ult", by, t.bits)
            risky = self.apply(self.dice.choice(("shl", "lshr", "ashr")), a, by)
        elif form == 1:
            condition, risky = self.compare("ne", a, 0), self.apply(self.dice.choice(("ctlz", "cttz")), a)
            risky.template = risky.template.replace("{holds}", "true")
        else:
            sign, name, b = self.sign(), self.dice.choice(("add", "sub")), self.operand(t)
            condition, risky = (
                self.apply("xor", self.with_overflow(name, sign, a, b)[1], 1),
                self.apply(name, a, b),
            )
            risky.template = risky.template.replace("{flags}", f"n{sign}w ")
        return self.where_defined(condition, risky, constant(t, self.dice.choice((0, 0, -1, t.bits))))

    def rotation(self, t: Type) -> Value:
        if not 1 < t.bits <= 64:
            return self.plain(t)
        a = self.value(t)
        b = a if self.chance(0.5) else self.operand(t)
        if self.chance(0.6):
            # Not a mask, which llc would drop on Hexagon although it needs it there.
            varying = (
                self.apply("lshr", self.value(t), t.bits + 1 - t.bits.bit_length())
                if self.chance(0.3)
                else None
            )
            return self.apply(
                self.dice.choice(("fshl", "fshr")), a, b, varying or self.dice.randrange(t.bits)
            )
        by = self.dice.randrange(1, t.bits)
        return self.apply("or", self.apply("shl", a, by), self.apply("lshr", b, t.bits - by))
