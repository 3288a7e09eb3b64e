"""Random uses of whole objects and of pointers as values: aggregates, scoped stack objects, tables and casts."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from .builder import constant
from .flow import Flow
from .model import DOUBLE, FLOAT, I8, I32, Data, Instruction, Region, Type, Value, integer

_SCALARS = (I8, integer(16), I32, integer(64), FLOAT, DOUBLE)  # laid out alike on all targets


@dataclass(frozen=True)
class Aggregate(Type):
    """A struct whose members may be arrays or structs. Its data is the tuple of its leaves."""

    leaves: tuple[tuple[str, Type], ...] = ()  # each with its indices, as `extractvalue` spells them


def aggregate(dice: random.Random, choices: Sequence[Type], packed: bool = False) -> Aggregate:
    members: list[str] = []
    leaves: list[tuple[str, Type]] = []
    for place, t in enumerate(dice.choices(choices, k=dice.randint(1, 4))):
        count = dice.choice((1, 1, 1, 1, 2, 3))
        nested = f"[{count} x {t}]" if dice.random() < 0.7 else f"{{ {', '.join([str(t)] * count)} }}"
        members.append(nested if count > 1 else str(t))
        leaves += [(f"{place}, {at}" if count > 1 else str(place), t) for at in range(count)]
    text = f"{{ {', '.join(members)} }}"
    return Aggregate(f"<{text}>" if packed else text, leaves=tuple(leaves))


class Objects(Flow):
    def __init__(self, name: str, dice: random.Random, types: list[Type], size: int) -> None:
        super().__init__(name, dice, types, size)
        simple = [self.packed_access, self.through_integer, self.distance, self.generic, self.indexed]
        simple += [self.either, self.gather, self.table]
        self.simple += [each for each in simple if self.chance(0.12)]
        self.compound += [each for each in (self.record, self.parked, self.scoped) if self.chance(0.2)]

    def pointer(self) -> Value:
        return self.recent([each for each in self.pool if each.region and each.reach])

    def slot(self, region: Region, allocated: str) -> Instruction:
        """An `alloca` at the start of the function."""
        template = f"alloca {allocated} ALLOCA"
        new = Instruction(
            region.pointer, self.fresh("%v"), region=region, template=template, operands=[], meaning=lambda: 0
        )
        region.content = bytearray(region.size)
        self.function.blocks[0].body.insert(0, new)
        return new

    # Aggregates

    def operand(self, t: Type) -> Value:
        if not isinstance(t, Aggregate):
            return super().operand(t)
        is_zero = self.chance(0.3)
        whole = Value(t, "zeroinitializer" if is_zero else "poison", tuple(leaf.unpack(0) for _, leaf in t.leaves))
        for place in self.dice.sample(range(len(t.leaves)), 1 if is_zero else len(t.leaves)):
            whole = self._with_leaf(whole, place)
        return whole

    def _with_leaf(self, whole: Value, place: int) -> Value:
        assert isinstance(whole.type, Aggregate)
        path, t = whole.type.leaves[place]
        operands = [whole, self.settled(self.operand(t))]
        template = f"insertvalue {{0}}, {{1}}, {path}"
        return self.emit(whole.type, template, operands, lambda xs, x: (*xs[:place], x, *xs[place + 1 :]))

    def take_apart(self, whole: Value) -> None:
        assert isinstance(whole.type, Aggregate)
        for place, (path, t) in enumerate(whole.type.leaves):
            if self.chance(0.8):
                self.emit(t, f"extractvalue {{0}}, {path}", [whole], lambda xs, place=place: xs[place])

    def record(self, depth: int) -> None:
        """A variable of an aggregate type, which passes through phis and a `select`."""
        t, name = aggregate(self.dice, self.types), self.fresh("record")
        self.variables[name] = self.operand(t)
        self.open.append(name)
        self.dice.choice((self.diamond, self.switch, self.loop))(depth)
        self.open.remove(name)
        whole = self.variables.pop(name)
        if self.chance(0.3):
            whole = self.select(self.condition(), whole, self._with_leaf(whole, 0))
        self.take_apart(whole)

    def packed_access(self) -> None:
        """Loads or stores a packed struct, which has no padding."""
        t, is_store = aggregate(self.dice, _SCALARS, packed=True), self.chance(0.5)
        sizes = [leaf.bits // 8 for _, leaf in t.leaves]
        pointer = self.address(sum(sizes), is_store, self.dice.choice((1, 4, 8)))
        region, addresses = pointer.region, self._addresses(pointer)
        assert region

        def load(at: int) -> Data:
            return tuple(
                int.from_bytes(region.read(at + sum(sizes[:place]), size), "little") for place, size in enumerate(sizes)
            )

        def store(at: int, leaves: Data) -> None:
            region.write(at, b"".join(leaf.to_bytes(size, "little") for leaf, size in zip(leaves, sizes)))

        if is_store:
            self.effect("store {1}, {0}, align {align[0]}", [pointer, self.operand(t)], store, addresses=addresses)
        else:
            self.take_apart(self.emit(t, "load {type}, {0}, align {align[0]}", [pointer], load, addresses=addresses))

    # Stack objects and tables

    def _lifetime(self, edge: str, slot: Value) -> None:
        self.effect(f"call void @llvm.lifetime.{edge}({{0}})", [slot], lambda _: None)

    def parked(self, depth: int) -> None:
        """A value of any type waits in memory, even one with padding bits."""
        form, cell = self.dice.random(), [None]
        t = aggregate(self.dice, self.types) if form < 0.3 else self.dice.choice(self.types)
        a = self.pointer() if form > 0.7 else self.operand(t)
        slot = self.slot(Region("a slot", 0, "PRIVATE"), str(a.type).replace("{", "{{").replace("}", "}}"))
        self._lifetime("start", slot)
        self.effect("store {0}, {1}", [a, slot], lambda data, _: cell.__setitem__(0, data))
        self.arm(depth)
        back = self.emit(a.type, "load {type}, {0}", [slot], lambda _: cell[0], region=a.region, reach=a.reach)
        self._lifetime("end", slot)
        if isinstance(back.type, Aggregate):
            self.take_apart(back)

    def scoped(self, depth: int) -> None:
        """A stack object with a short life, so that it may share its place with another."""
        region = Region("a scoped object", self.dice.choice((16, 24, 64)), "PRIVATE", self.dice.choice((4, 8, 16)))
        slot, size = self.slot(region, f"[{region.size} x i8], align {region.align}"), constant(I32, region.size)
        self._lifetime("start", slot)
        self.copy(slot, self.address(region.size, grain=4), size)
        slot.reach = (0, 0)
        self.pool.append(slot)
        self.statements(self.dice.randint(2, 6), depth)
        self.pool = [each for each in self.pool if each.region is not region]
        self.copy(self.address(region.size, True, 4), slot, size)
        self._lifetime("end", slot)

    def table(self) -> None:
        """A constant array, reached through a constant expression."""
        t, name = integer(self.dice.choice((8, 16, 32, 64))), f"@{self.function.name}.{self.fresh('table')}"
        items = [constant(t, self.number(t)) for _ in range(512 // t.bits)]
        content = bytearray(b"".join(each.data.to_bytes(t.bits // 8, "little") for each in items))
        region, at = Region(name, len(content), "CONSTANT", writable=False, content=content), self.dice.choice((0, 32))
        listed = ", ".join(map(format, items))
        self.function.tables.append(f"{name} = internal CONSTANT constant [{len(items)} x {t}] [{listed}], align 16")
        spelling = f"getelementptr (i8, {region.pointer} {name}, i32 {at})" if at else name
        self.pool.append(Value(region.pointer, spelling, at, region, (at, at)))
        self.read()

    # Pointers

    def _as_integer(self, pointer: Value, t: Type) -> Value:
        """The interpreter knows only an offset, so this stays out of the pool."""
        self.emit(t, "ptrtoint {0} to {type}", [pointer], lambda at: at)
        return self.pool.pop()

    def through_integer(self) -> None:
        base, by = self.pointer(), self.dice.choice((0, 4, -8, 16))
        assert base.reach
        self.emit(integer(64), f"add {{0}}, {by}", [self._as_integer(base, integer(64))], lambda at: at + by)
        number, reach = self.pool.pop(), (base.reach[0] + by, base.reach[1] + by)
        self.emit(base.type, "inttoptr {0} to {type}", [number], lambda at: at, region=base.region, reach=reach)

    def distance(self) -> None:
        """The difference of two pointers, or the bits of one that its object's alignment decides."""
        a, t = self.pointer(), integer(self.dice.choice((8, 16, 32)))
        assert a.region
        b = self.recent([each for each in self.pool if each.region is a.region and each.type == a.type])
        low = a.region.align - 1
        if self.chance(0.3):
            self.emit(t, f"and {{0}}, {low}", [self._as_integer(a, t)], lambda at: at & low)
        else:
            numbers = [self._as_integer(each, t) for each in (a, b)]
            self.emit(t, "sub {0}, {1:n}", numbers, lambda x, y: (x - y) % (1 << t.bits))

    def generic(self) -> None:
        """Casts a pointer to the generic address space, or back."""
        a = self.pointer()
        assert a.region
        t = Type(f"ptr FLAT_{a.region.space}") if a.type == a.region.pointer else a.region.pointer
        inside = self.fitted(a, 1, 1)  # outside its object, a pointer may look like another space's
        if inside:
            region = a.region

            def meaning(at: int) -> int:
                region.read(at, 1)
                return at

            self.emit(t, "addrspacecast {0} to {type}", [inside], meaning, region=region, reach=inside.reach)

    def indexed(self) -> None:
        """A `getelementptr` into an array of structs."""
        base, row, column = self.pointer(), self.below(I32, 4), self.below(integer(self.dice.choice((8, 64))), 4)
        assert base.reach
        template = "getelementptr {{ i8, [4 x i32], i64 }}, {0}, {1}, i32 1, {2}"
        reach = (base.reach[0] + 4, base.reach[1] + 112)
        operands = [base, row, column]
        self.emit(
            base.type, template, operands, lambda at, i, j: at + 32 * i + 4 + 4 * j, region=base.region, reach=reach
        )

    def either(self) -> None:
        """An access through a pointer that may lie in either of two objects."""
        t, is_store = integer(self.dice.choice((8, 16, 32, 64))), self.chance(0.5)
        size = t.bits // 8
        a, b = self.address(size, is_store), self.address(size, is_store)
        if a.type != b.type:
            return

        def choose(truth: int, x: int, y: int) -> Data:
            return (a.region, x) if truth else (b.region, y)

        chosen = self.emit(a.type, "select {0}, {1}, {2}", [self.condition(), a, b], choose)

        def load(place: Data) -> int:
            return int.from_bytes(place[0].read(place[1], size), "little")

        def store(place: Data, data: int) -> None:
            place[0].write(place[1], data.to_bytes(size, "little"))

        if is_store:
            self.effect("store {1}, {0}, align 1", [chosen, self.operand(t)], store)
        else:
            self.emit(t, "load {type}, {0}, align 1", [chosen], load)

    def gather(self) -> None:
        """A masked gather or scatter. Of lanes that store to one place, the last wins."""
        t = integer(self.dice.choice((8, 16, 32, 64))).times(self.dice.choice((2, 3, 4, 8)))
        size, base = t.bits // 8, self.address(t.bits, True, t.bits // 8)
        region, indices = base.region, self.apply("and", self.value(t.of_integers(self.dice.choice((8, 32)))), 7)
        assert region
        pointers = self.emit(
            Type(f"<{t.lanes} x {base.type}>"),
            f"getelementptr {t.element}, {{0}}, {{1}}",
            [base, indices],
            lambda at, lanes: tuple(at + size * lane for lane in lanes),
        )

        def load(places: Data, truths: Data, others: Data) -> Data:
            lanes = (int.from_bytes(region.read(at, size), "little") for at in places)
            return tuple(lane if truth else other for lane, truth, other in zip(lanes, truths, others))

        def store(places: Data, truths: Data, lanes: Data) -> None:
            for at, truth, lane in zip(places, truths, lanes):
                if truth:
                    region.write(at, lane.to_bytes(size, "little"))

        operands, spelled = [pointers, self.condition(t.lanes), self.operand(t)], f"{pointers.type} align 1 {{0:n}}"
        if self.chance(0.5):
            self.emit(t, f"call {t} @llvm.masked.gather({spelled}, {{1}}, {{2}})", operands, load)
        else:
            self.effect(f"call void @llvm.masked.scatter({{2}}, {spelled}, {{1}})", operands, store)
