"""Appends instructions to a function, each with its text and its meaning, and keeps the function in SSA form."""

import random
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

from . import semantics
from .model import I1, I32, VOID, Block, Data, Function, Instruction, Meaning, Phi, Type, Value

_OPERATIONS = semantics.INTEGER | semantics.FLOAT
_INTRINSICS = semantics.INTEGER_INTRINSICS | semantics.FLOAT_INTRINSICS


@dataclass
class Edge:
    source: Block
    variables: dict[str, Value]
    pool: list[Value]


@dataclass
class Label:
    block: Block
    edges: list[Edge] = field(default_factory=list)
    phis: dict[str, Phi] = field(default_factory=dict)


def _scalar_text(t: Type, bits: int) -> str:
    if t.element == "half":
        return f"0xH{bits:04X}"
    if t.is_float:
        return "0x" + struct.pack(">d", semantics.real(t.bits, bits)).hex().upper()
    return str(semantics.signed(t.bits, bits))


def constant(t: Type, data: Data) -> Value:
    """A single number fills all the lanes of a vector."""
    mask = (1 << t.bits) - 1
    if not t.lanes:
        return Value(t, _scalar_text(t, data & mask), data & mask)
    lanes = tuple(lane & mask for lane in ([data] * t.lanes if isinstance(data, int) else data))
    return Value(t, "<" + ", ".join(f"{t.element} {_scalar_text(t, lane)}" for lane in lanes) + ">", lanes)


def real_constant(t: Type, number: float) -> Value:
    return constant(t, semantics.rounded(t.bits, number))


def poison(t: Type) -> Value:
    """For lanes that nothing will look at."""
    return Value(t, "poison", (0,) * t.lanes)


def _lanewise(given: Type, result: Type, meaning: Meaning) -> Meaning:
    bits, mask = given.bits, (1 << result.bits) - 1
    if given.lanes:
        return lambda *vectors: tuple(meaning(bits, *lane) & mask for lane in zip(*vectors))
    return lambda *scalars: meaning(bits, *scalars) & mask


def _in_every_lane(t: Type, test: Meaning) -> Meaning:
    scalar = partial(test, t.bits)
    return (lambda *vectors: all(map(scalar, *vectors))) if t.lanes else scalar


def _places(count: int) -> str:
    return ", ".join(f"{{{place}}}" for place in range(count))


class Builder:
    """`pool` has the values that dominate the current place. `variables` become phis where paths join."""

    def __init__(self, name: str, dice: random.Random) -> None:
        self.dice = dice
        self.block = Block("entry")
        self.function = Function(name, blocks=[self.block])
        self.pool: list[Value] = []
        self.variables: dict[str, Value] = {}
        self.boldness = dice.choice((0, 0.5, 1, 1))  # the share of true flags that are written
        self.doubt = dice.choice(
            (0, 0, 0.3)
        )  # the share of blocks that show which of their edges are never taken
        self.serial = 0

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def fresh(self, prefix: str) -> str:
        self.serial += 1
        return f"{prefix}{self.serial}"

    def emit(
        self, t: Type, template: str, operands: Sequence[Value], meaning: Meaning, **rest: Any
    ) -> Instruction:
        new = Instruction(
            t, self.fresh("%v"), template=template, operands=[*operands], meaning=meaning, **rest
        )
        new.claims = {flag: holds for flag, holds in new.claims.items() if self.chance(self.boldness)}
        for each in operands:
            each.used = True
        self.block.body.append(new)
        if t.bits or new.region:
            self.pool.append(new)
        return new

    def _by_lane(
        self,
        t: Type,
        template: str,
        operands: Sequence[Value],
        meaning: Meaning,
        claims: dict[str, Meaning] | None,
    ) -> Instruction:
        given = operands[0].type
        tests = {flag: _in_every_lane(given, test) for flag, test in (claims or {}).items()}
        return self.emit(t, template, operands, _lanewise(given, t, meaning), claims=tests)

    def apply(self, name: str, first: Value, *others: Value | int) -> Instruction:
        """An instruction or an intrinsic whose operands and result have one type."""
        t = first.type
        operands = [first, *(constant(t, each) if isinstance(each, int) else each for each in others)]
        claims = semantics.CLAIMS.get(name)
        if name in _OPERATIONS:
            template = name + " {flags}{0}" + ", {1:n}" * len(others)
            return self._by_lane(t, template, operands, _OPERATIONS[name], claims)
        template = f"call {t} @llvm.{name}({_places(len(operands))}{', i1 {holds}' if claims else ''})"
        return self._by_lane(t, template, operands, _INTRINSICS[name], claims)

    def compare(self, predicate: str, a: Value, b: Value | int) -> Instruction:
        t = a.type
        name, table = (
            ("fcmp", semantics.FLOAT_COMPARES) if t.is_float else ("icmp", semantics.INTEGER_COMPARES)
        )
        operands = [a, constant(t, b) if isinstance(b, int) else b]
        template = f"{name} {{flags}}{predicate} {{0}}, {{1:n}}"
        return self._by_lane(
            t.of_integers(1), template, operands, table[predicate], semantics.CLAIMS.get(name)
        )

    def select(self, condition: Value, a: Value, b: Value) -> Instruction:
        def one(truth: int, x: Data, y: Data) -> Data:
            return x if truth else y

        meaning = (lambda *vectors: tuple(map(one, *vectors))) if condition.type.lanes else one
        return self.emit(a.type, "select {0}, {1}, {2}", [condition, a, b], meaning, region=a.region)

    def resize(self, a: Value, bits: int, sign: str) -> Value:
        """`trunc`, `sext` or `zext`, or nothing."""
        if bits == a.type.bits:
            return a
        name = "trunc" if bits < a.type.bits else "sext" if sign == "s" else "zext"
        claims = semantics.CLAIMS.get(name)
        if name == "trunc":
            claims = {
                "nuw": lambda n, x: semantics.fits(bits, "u", x),
                "nsw": lambda n, x: semantics.fits(bits, "s", semantics.signed(n, x)),
            }
        template = name + " {flags}{0} to {type}"
        return self._by_lane(
            a.type.of_integers(bits), template, [a], lambda n, x: semantics.number(n, sign, x), claims
        )

    def to_float(self, a: Value, t: Type, sign: str) -> Instruction:
        """From an integer, or from a float of another width."""

        def meaning(n: int, x: int) -> int:
            exact = semantics.real(n, x) if a.type.is_float else Fraction(semantics.number(n, sign, x))
            return semantics.rounded(t.bits, exact)

        name = f"{sign}itofp" if not a.type.is_float else "fpext" if t.bits > a.type.bits else "fptrunc"
        return self._by_lane(t, name + " {flags}{0} to {type}", [a], meaning, semantics.CLAIMS.get(name))

    def to_integer(self, a: Value, bits: int, sign: str, saturating: bool) -> Instruction:
        template = (
            f"call {{type}} @llvm.fpto{sign}i.sat({{0}})" if saturating else f"fpto{sign}i {{0}} to {{type}}"
        )
        meaning = partial(semantics.truncated, bits=bits, sign=sign, saturating=saturating)
        return self._by_lane(a.type.of_integers(bits), template, [a], meaning, None)

    def bitcast(self, a: Value, t: Type) -> Value:
        source = a.type
        if source == t:
            return a
        return self.emit(t, "bitcast {0} to {type}", [self.settled(a)], lambda x: t.unpack(source.pack(x)))

    def guard(self, a: Value, safe: Instruction) -> Instruction:
        """`safe`, which is printed as `a` if the two turn out never to differ."""
        safe.guards = a
        return safe

    def settled(self, a: Value) -> Value:
        """The value with any NaN replaced, since a NaN's bits are the machine's to choose."""
        if not a.type.is_float:
            return a
        return self.guard(a, self.select(self.compare("ord", a, a), a, real_constant(a.type, 1.5)))

    def where_defined(self, condition: Value, risky: Instruction, otherwise: Value) -> Instruction:
        """Selects a scalar that is poison unless the condition holds."""
        meaning = risky.meaning
        risky.meaning, risky.claims = lambda *given: meaning(*given) if condition.data else 0, {}
        self.pool.remove(risky)
        return self.select(condition, risky, otherwise)

    def freeze(self, a: Value) -> Instruction:
        return self.emit(a.type, "freeze {0}", [a], lambda x: x)

    def with_overflow(self, name: str, sign: str, a: Value, b: Value) -> tuple[Value, Value]:
        t, truths, exact = a.type, a.type.of_integers(1), semantics.exactly(name, sign)
        wrapped = _lanewise(t, t, exact)
        overflows = _lanewise(t, truths, lambda n, x, y: not semantics.fits(n, sign, exact(n, x, y)))
        template = f"call {{type}} @llvm.{sign}{name}.with.overflow({{0}}, {{1}})"
        pair = self.emit(
            Type(f"{{ {t}, {truths} }}"), template, [a, b], lambda x, y: (wrapped(x, y), overflows(x, y))
        )
        return self.member(pair, 0, t), self.member(pair, 1, truths)

    def member(self, whole: Value, place: int, t: Type) -> Instruction:
        return self.emit(t, f"extractvalue {{0}}, {place}", [whole], lambda members: members[place])

    def struct(self, t: Type, members: Sequence[Value]) -> Value:
        whole = Value(t, "poison", ())
        for place, each in enumerate(members):
            whole = self.emit(t, f"insertvalue {{0}}, {{1}}, {place}", [whole, each], lambda xs, x: (*xs, x))
        return whole

    def extract(self, vector: Value, index: Value) -> Instruction:
        return self.emit(
            vector.type.times(0), "extractelement {0}, {1}", [vector, index], lambda xs, at: xs[at]
        )

    def insert(self, vector: Value, a: Value, index: Value) -> Instruction:
        operands = [vector, a, index]
        template = "insertelement {0}, {1}, {2}"
        return self.emit(vector.type, template, operands, lambda xs, x, at: (*xs[:at], x, *xs[at + 1 :]))

    def shuffle(self, a: Value, b: Value, picks: Sequence[int]) -> Instruction:
        template = f"shufflevector {{0}}, {{1}}, {constant(I32.times(len(picks)), picks)}"
        return self.emit(
            a.type.times(len(picks)), template, [a, b], lambda x, y: tuple((x + y)[at] for at in picks)
        )

    def splat(self, a: Value, lanes: int) -> Instruction:
        nothing = poison(a.type.times(lanes))
        first = self.insert(nothing, a, constant(I32, 0))
        self.pool.remove(first)
        return self.shuffle(first, nothing, [0] * lanes)

    def reduce(self, name: str, vector: Value) -> Instruction:
        t = vector.type.times(0)
        step = _lanewise(t, t, (_OPERATIONS | _INTRINSICS)[name])

        def meaning(lanes: Data) -> Data:
            total = lanes[0]
            for lane in lanes[1:]:
                total = step(total, lane)
            return total

        return self.emit(t, f"call {t} @llvm.vector.reduce.{name}({{0}})", [vector], meaning)

    def effect(self, template: str, operands: Sequence[Value], meaning: Meaning, **rest: Any) -> None:
        self.emit(VOID, template, operands, meaning, **rest)

    def label(self) -> Label:
        return Label(Block(self.fresh("b")))

    def leave(
        self, default: Label, selector: Value | None = None, cases: dict[int, Label] | None = None
    ) -> None:
        """Ends the current block with a jump, a branch or a switch."""
        self.block.selector, self.block.default = selector, default.block
        self.block.cases = {key: label.block for key, label in (cases or {}).items()}
        if selector:
            selector.used = True
        if self.chance(self.doubt):
            self.block.untaken = self.dice.choice(("undef", "poison"))
        if self.chance(0.1):
            weights = self.dice.sample(("i32 1", "i32 2000"), 2)
            self.block.weights = f', !prof !{{!"branch_weights", {", ".join(weights)}}}'
        for label in (default, *(cases or {}).values()):
            label.edges.append(Edge(self.block, dict(self.variables), list(self.pool)))
            for name, phi in label.phis.items():
                phi.incoming[self.block] = self.variables[name]

    def branch(self, condition: Value, taken: Label, other: Label) -> None:
        assert condition.type == I1
        self.leave(other, condition, {1: taken})

    def enter(self, label: Label, carried: Iterable[str] = ()) -> None:
        """Continues at a label. Edges that come later must be dominated by it, and change only `carried`."""
        self.block = label.block
        self.function.blocks.append(label.block)
        first, *others = label.edges
        elsewhere = [set(edge.pool) for edge in others]
        self.pool = [value for value in first.pool if all(value in pool for pool in elsewhere)]
        self.variables = {}
        for name, value in first.variables.items():
            if any(name not in edge.variables for edge in others):
                continue
            if name in carried or any(edge.variables[name] is not value for edge in others):
                incoming = {edge.source: edge.variables[name] for edge in label.edges}
                value = Phi(
                    value.type, self.fresh("%v"), region=value.region, reach=value.reach, incoming=incoming
                )
                label.phis[name] = value
                label.block.phis.append(value)
                self.pool.append(value)
            self.variables[name] = value
