"""Random addresses, and the loads, stores, block moves and atomics that use them.

Accesses crowd around a few places, so that those of different widths and alignments overlap.
"""

import random
from collections.abc import Sequence

from . import semantics
from .builder import constant
from .expressions import PLAIN, Expressions
from .model import I1, I8, I32, Data, Instruction, Region, Type, Undefined, Value, integer

_UPDATES = {name: name for name in ("add", "sub", "and", "or", "xor", "umin", "umax")} | {
    "min": "smin",
    "max": "smax",
}


def _region(pointer: Value) -> Region:
    assert pointer.region
    return pointer.region


def _natural(size: int) -> int:
    return min(size & -size, 16)


class Accesses(Expressions):
    """`results` is where `publish` puts values, each in a place of its own."""

    def __init__(self, name: str, dice: random.Random, types: list[Type]) -> None:
        super().__init__(name, dice, types)
        self.results: Value | None = None
        self.published = 0
        self.misalignment = dice.choice((0, 0, 0.05, 0.3))
        self.volatility = 0 if self.misalignment else dice.choice((0, 0.1))  # on SI, llc cannot have both

    def step(self, base: Value, index: Value, scale: int = 1) -> Instruction:
        """A `getelementptr`."""
        region, bits = _region(base), index.type.bits

        def meaning(offset: int, at: int) -> int:
            if abs(result := offset + semantics.signed(bits, at) * scale) > 1 << 28:
                raise Undefined("an offset that depends on the width of pointers")
            return result

        def inside(offset: int, at: int) -> bool:
            return 0 <= offset <= region.size and 0 <= meaning(offset, at) <= region.size

        claims = {"inbounds": inside, "nuw": lambda offset, at: inside(offset, at) and not at >> bits - 1}
        element = f"i{8 * scale}" if scale in (1, 2, 4, 8) else f"[{scale} x i8]"
        template = f"getelementptr {{flags}}{element}, {{0}}, {{1}}"
        new = self.emit(base.type, template, [base, index], meaning, claims=claims, region=region)
        span = (semantics.signed(bits, index.data),) * 2 if index.data is not None else index.reach
        if base.reach and span:
            new.reach = (base.reach[0] + scale * span[0], base.reach[1] + scale * span[1])
        return new

    def offset(self, base: Value, by: int) -> Value:
        return self.step(base, constant(integer(self.dice.choice((32, 64))), by)) if by else base

    def index(self) -> Value:
        """A loop's counter, perhaps changed a little, or a small number that depends on the data."""
        known = [each for each in self.pool if each.reach and not each.region]
        if known and self.chance(0.8):
            a = self.recent(known)
        else:
            bound = self.dice.choice((2, 4, 8, 16))
            t = self.dice.choice(
                [I32, *(t for t in self.types if t.bits >= 8 and not t.lanes and not t.is_float)]
            )
            a = self.apply("and", self.value(t), bound - 1)
            a.reach = (0, bound - 1)
        assert a.reach
        (low, high), by, form = a.reach, self.dice.randint(-3, 3), self.dice.random()
        if form < 0.25:
            a, low, high = self.apply("add", a, by), low + by, high + by
        elif form < 0.35:
            a, low, high = self.apply("sub", constant(a.type, by), a), by - high, by - low
        elif form < 0.45:
            a, low, high = self.apply("mul", a, by), min(low * by, high * by), max(low * by, high * by)
        elif form < 0.6:  # a row of a length that is known only at run time, and then a column
            rows = [
                each for each in known if each.type == a.type and each.reach and each.reach[0] >= 0 <= low
            ]
            if rows and (length := self.dice.choice(rows)).reach and (column := self.recent(rows)).reach:
                a = self.apply("add", self.apply("mul", a, length), column)
                low, high = 0, high * length.reach[1] + column.reach[1]
        if self.chance(0.5):
            a = self.resize(a, self.dice.choice((32, 64)), "s" if low < 0 else self.sign())
        a.reach = (low, high)
        return a

    def fitted(self, base: Value, size: int, grain: int) -> Value | None:
        """A pointer close to `base` at which `size` bytes lie inside the region, if there is one."""
        assert base.reach
        low, high = -base.reach[0], _region(base).size - size - base.reach[1]
        low, high = low + -low % grain, high - high % grain
        if low > high:
            return None
        wanted = self.dice.choice((0, 0, 1, -1, 2, -2, 3, self.dice.randint(-8, 8))) * grain
        wanted = low + abs(wanted) if low > 0 else high - abs(wanted) if high < 0 else wanted
        return self.offset(base, min(max(wanted, low), high))

    def stray(self, root: Value) -> None:
        """Makes a pointer far outside the region, from which accesses need offsets that are hard to encode."""
        far = self.dice.choice((1, -1)) * (1 << self.dice.choice((8, 10, 11, 12, 13, 16, 20, 24))) + 32
        t = integer(self.dice.choice((32, 64)))
        index = self.select(self.condition(), constant(t, far), constant(t, far + 16))
        index.reach = (far, far + 16)
        self.step(root, index)
        self.pool.remove(index)

    def address(self, size: int, writing: bool = False, grain: int = 0) -> Value:
        grain = grain or (1 if self.chance(self.misalignment) else _natural(size))
        bases = [each for each in self.pool if each.reach and each.region and each.region.writable >= writing]
        while True:
            base = self.recent(bases)
            if self.chance(0.25):
                base = self.step(base, self.index(), self.dice.choice((grain, grain, 2 * grain, 3 * grain)))
            elif self.chance(0.05):
                other = self.recent([each for each in bases if (each.region, each.type) == (base.region, base.type)])
                assert base.reach and other.reach
                reach = min(base.reach[0], other.reach[0]), max(base.reach[1], other.reach[1])
                base = self.select(self.condition(), base, other)
                base.reach = reach
            if found := self.fitted(base, size, grain):
                return found

    def _addresses(self, *pointers: Value, first: int = 0) -> dict[int, int]:
        """An alignment is at most the region's, and at times less than is true."""
        most = self.dice.choice((1, 2, 4)) if self.chance(self.misalignment) else 16
        return {place: min(most, _region(each).align) for place, each in enumerate(pointers, first)}

    def _volatile(self) -> str:
        return "volatile " if self.chance(self.volatility) else ""

    def load(self, t: Type, pointer: Value) -> Instruction:
        region, size = _region(pointer), t.width // 8

        def meaning(offset: int) -> Data:
            return t.unpack(int.from_bytes(region.read(offset, size), "little"))

        template = f"load {self._volatile()}{t}, {{0}}, align {{align[0]}}"
        return self.emit(t, template, [pointer], meaning, addresses=self._addresses(pointer))

    def store(self, a: Value, pointer: Value) -> None:
        region, t = _region(pointer), a.type

        def meaning(data: Data, offset: int) -> None:
            region.write(offset, t.pack(data).to_bytes(t.width // 8, "little"))

        template = f"store {self._volatile()}{{0}}, {{1}}, align {{align[1]}}"
        self.effect(
            template, [self.settled(a), pointer], meaning, addresses=self._addresses(pointer, first=1)
        )

    def in_bytes(self, a: Value) -> Value:
        """The value with whole bytes in each lane, since the bits that pad others in memory are unspecified."""
        return self.resize(a, a.type.bits + -a.type.bits % 8, self.sign())

    def loaded(self, t: Type) -> Value:
        if t.is_float and self.chance(0.7):  # random bits are mostly huge or tiny
            return self.to_float(self.loaded(t.of_integers(self.dice.choice((8, 16, 32)))), t, self.sign())
        stored = t if t.is_float else t.of_integers(t.bits + -t.bits % 8)
        if not t.is_float and self.chance(0.3):
            stored = t.of_integers(min(self.dice.choice((8, 16, 32)), stored.bits))
        return self.resize(self.load(stored, self.address(stored.width // 8)), t.bits, self.sign())

    def scatter(self, a: Value) -> None:
        """Stores a value where later loads may meet it."""
        a = self.in_bytes(a)
        if not a.type.is_float and self.chance(0.25):
            a = self.resize(a, min(self.dice.choice((8, 16, 32)), a.type.bits), "u")
        self.store(a, self.address(a.type.width // 8, writing=True))

    def publish(self, a: Value) -> None:
        a = self.in_bytes(a)
        size = a.type.width // 8
        start = self.published + -self.published % _natural(size)
        if not self.results or start + size > _region(self.results).size:
            return self.scatter(a)
        self.published = start + size
        self.store(a, self.offset(self.results, start))

    def _storable(self) -> Type:
        return self.dice.choice([t for t in self.types if t.bits % 8 == 0])

    # Statements

    def read(self) -> None:
        self.loaded(self.dice.choice(self.types))

    def write(self) -> None:
        t = self.dice.choice(self.types)
        self.scatter(self.literal(t) if self.chance(0.15) else self.value(t))

    def update(self) -> None:
        t = self._storable()
        pointer = self.address(t.width // 8, writing=True)
        old = self.load(t, pointer)
        if self.chance(0.2):
            self.write()
        self.store(
            self.apply("fadd" if t.is_float else self.dice.choice(PLAIN), old, self.operand(t)), pointer
        )

    def neighbours(self) -> None:
        """Accesses side by side, which invite merging, and now and then one between them that forbids it."""
        t = self.dice.choice([t for t in (self._storable(), I8, integer(16), I32) if t.width <= 64])
        size, count, form = t.width // 8, self.dice.choice((2, 2, 3, 4, 4, 8)), self.dice.choice("rwc")
        base = self.address(size * count, writing=form != "r", grain=self.dice.choice((0, _natural(size))))
        places = list(range(count))
        for place in self.dice.choice((places, places[::-1], self.dice.choices(places, k=count))):
            if form == "r":
                self.load(t, self.offset(base, size * place))
            else:
                self.store(
                    self.literal(t) if form == "c" else self.operand(t), self.offset(base, size * place)
                )
            if self.chance(0.15):
                self.dice.choice((self.read, self.write))()

    def masked(self) -> None:
        """A masked load or store of a vector."""
        t = self._storable()
        t = t if t.lanes else t.times(4)
        if t.bits not in (8, 16, 32, 64):
            return
        size, mask, a = t.bits // 8, self.condition(t.lanes), self.settled(self.operand(t))
        pointer = self.address(t.width // 8, writing=True, grain=size)
        region, spelled = _region(pointer), f"{pointer.type} align {{align[0]}} {{0:n}}"

        def load(at: int, truths: Data, others: Data) -> Data:
            lanes = t.unpack(int.from_bytes(region.read(at, t.width // 8), "little"))
            return tuple(lane if truth else other for lane, truth, other in zip(lanes, truths, others))

        def store(at: int, truths: Data, lanes: Data) -> None:
            region.write(
                at, t.pack(load(at, [not truth for truth in truths], lanes)).to_bytes(t.width // 8, "little")
            )

        operands, addresses = [pointer, mask, a], self._addresses(pointer)
        if self.chance(0.5):
            self.emit(
                t, f"call {t} @llvm.masked.load({spelled}, {{1}}, {{2}})", operands, load, addresses=addresses
            )
        else:
            self.effect(
                f"call void @llvm.masked.store({{2}}, {spelled}, {{1}})", operands, store, addresses=addresses
            )

    def joined_bytes(self) -> None:
        count = self.dice.choice((2, 3, 4, 4, 8))
        bits, base = self.dice.choice((32, 64) if count < 8 else (64,)), self.address(count, grain=1)
        total: Value = constant(integer(bits), 0)
        for byte, place in enumerate(range(count)[:: self.dice.choice((1, -1))]):
            part = self.resize(
                self.load(I8, self.offset(base, place)), bits, "u" if self.chance(0.95) else "s"
            )
            total = self.apply("or", total, self.apply("shl", part, 8 * byte)) if byte else part
            if self.chance(0.1):
                self.write()

    def copy(self, target: Value, source: Value, length: Value) -> None:
        to, origin = _region(target), _region(source)
        name = "memmove" if to is origin else "memcpy"
        template = f"call void @llvm.{name}({target.type} align {{align[0]}} {{0:n}}, "
        template += f"{source.type} align {{align[1]}} {{1:n}}, {{2}}, i1 false)"
        operands, addresses = [target, source, length], self._addresses(target, source)
        self.effect(
            template, operands, lambda at, start, n: to.write(at, origin.read(start, n)), addresses=addresses
        )

    def block_move(self) -> None:
        most = self.dice.choice((self.dice.randint(1, 40), 8, 16, 32, 64))
        length = self.below(I32, most + 1) if self.chance(0.25) else constant(I32, most)
        target = self.address(most, writing=True, grain=self.dice.choice((1, 4, 8)))
        if self.chance(0.6):
            return self.copy(target, self.address(most, grain=self.dice.choice((1, 4, 8))), length)
        region = _region(target)
        self.effect(
            f"call void @llvm.memset({target.type} align {{align[0]}} {{0:n}}, {{1}}, {{2}}, i1 false)",
            [target, self.operand(I8), length],
            lambda at, byte, n: region.write(at, bytes([byte]) * n),
            addresses=self._addresses(target),
        )

    def atomic(self, root: Value) -> None:
        """An atomic update in the aligned region of `root`. No other thread touches the place."""
        t, region = integer(self.dice.choice((8, 16, 32, 32, 64))), _region(root)
        size, name = t.bits // 8, self.dice.choice((*_UPDATES, "xchg", "cmpxchg"))
        pointer = self.offset(root, region.size // 2 + size * self.dice.randint(-4, 4))
        order = self.dice.choice(("monotonic", "monotonic", "seq_cst"))
        compute = (semantics.INTEGER | semantics.INTEGER_INTRINSICS).get(_UPDATES.get(name, ""))

        def meaning(offset: int, *given: int) -> Data:
            old = int.from_bytes(region.read(offset, size), "little")
            new = (
                compute(t.bits, old, *given)
                if compute
                else given[-1]
                if name == "xchg" or old == given[0]
                else old
            )
            region.write(offset, (new % (1 << t.bits)).to_bytes(size, "little"))
            return (old, int(old == given[0])) if name == "cmpxchg" else old

        if name != "cmpxchg":
            self.emit(t, f"atomicrmw {name} {{0}}, {{1}} {order}", [pointer, self.operand(t)], meaning)
            return
        expected = self.load(t, pointer) if self.chance(0.5) else self.operand(t)
        operands: Sequence[Value] = [pointer, expected, self.operand(t)]
        pair = self.emit(
            Type(f"{{ {t}, i1 }}"), f"cmpxchg {{0}}, {{1}}, {{2}} {order} monotonic", operands, meaning
        )
        self.member(pair, 0, t)
        self.member(pair, 1, I1)
