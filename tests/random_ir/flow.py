"""Random statements and control flow: branches, switches, counted loops, and loops with several entries."""

import random
from collections.abc import Callable
from functools import partial

from . import semantics
from .accesses import Accesses
from .builder import Label, constant
from .expressions import ODD
from .model import I1, I32, Region, Type, Undefined, Value, integer


class Flow(Accesses):
    def __init__(self, name: str, dice: random.Random, types: list[Type], size: int) -> None:
        super().__init__(name, dice, types)
        self.size = size  # about how many instructions to make
        self.open: list[str] = []  # the variables that may be assigned here
        self.exits: list[Label] = []  # the labels that a statement may jump ahead to
        self.repeats = 1  # how often the current place may run
        self.roots: list[Value] = []
        memory = [self.read] * 3 + [self.write] * 3 + [self.update, self.neighbours]
        rare = [self.joined_bytes, self.block_move, self.masked]
        rare += [lambda: self.atomic(self.roots[0]), lambda: self.stray(self.dice.choice(self.roots))]
        self.simple = [self.compute] * 6 + [self.assign, self.write] + self.swarm([*memory, self.rotate])
        self.simple += [each for each in rare if self.chance(0.15)]
        self.compound: list[Callable[[int], None]] = [*[self.loop] * dice.choice((0, 2, 4)), self.diamond]
        self.compound += self.swarm([self.diamond, self.switch, self.escape, self.loop, self.skippable])
        self.compound += [
            each for each in (self.machine, self.early_return, self.assertion) if self.chance(0.2)
        ]
        self.branchiness = dice.choice((0.05, 0.15, 0.3))
        self.streaming = 0.2  # the share of loops that are as in signal processing
        if not any(t.lanes for t in types) and self.chance(0.3):
            self.streaming, self.compound, self.simple = (
                0.8,
                [self.loop],
                [self.compute, self.read, self.write],
            )

    def parameter(self, t: Type, name: str, region: Region | None = None) -> Value:
        new = Value(t, name, region=region, reach=(0, 0) if region else None, used=True)
        self.function.parameters.append(new)
        self.pool.append(new)
        return new

    def centre(self, pointer: Value) -> None:
        assert pointer.region
        self.roots.append(pointer)
        self.offset(pointer, pointer.region.size // 2)

    def declare(self, count: int) -> None:
        for _ in range(count):
            name = self.fresh("variable")
            self.variables[name] = self.operand(I1 if self.chance(0.1) else self.dice.choice(self.types))
            self.open.append(name)

    # Straight lines

    def compute(self) -> None:
        self.expression(self.dice.choice(self.types))

    def assign(self) -> None:
        if self.open:
            name = self.dice.choice(self.open)
            t = self.variables[name].type
            self.variables[name] = self.condition() if t == I1 else self.operand(t)

    def rotate(self) -> None:
        """Passes values round among the variables of one type, which makes phis that swap."""
        if self.open:
            t = self.variables[self.dice.choice(self.open)].type
            names = [name for name in self.open if self.variables[name].type == t]
            values = [self.variables[name] for name in names]
            self.variables.update(zip(names, values[1:] + values[:1]))

    def observe(self, a: Value) -> None:
        """Makes the final memory depend on a value."""
        names = [name for name in self.open if self.variables[name].type == a.type]
        if names and self.chance(0.7):
            name = self.dice.choice(names)
            operation = "fadd" if a.type.is_float else self.dice.choice(("add", "xor", "sub"))
            self.variables[name] = a if self.chance(0.3) else self.apply(operation, self.variables[name], a)
            self.variables[name].used = True
        elif self.repeats > 1 and self.chance(0.7):
            self.scatter(a)
        else:
            self.publish(a)

    def statements(self, count: int, depth: int) -> None:
        before = set(self.pool)
        for _ in range(count):
            if depth and self.serial < self.size and self.chance(self.branchiness):
                self.dice.choice(self.compound)(depth - 1)
            else:
                self.dice.choice(self.simple)()
        for each in [each for each in self.pool if each not in before and each.type.bits and not each.used]:
            self.observe(each)

    def arm(self, depth: int) -> None:
        self.statements(self.dice.choice((0, 1, 1, 2, 3, 5)), depth)
        self.assign()

    # Forward branches

    def diamond(self, depth: int) -> None:
        arms, join = [self.label() for _ in range(self.dice.randint(1, 2))], self.label()
        root, pointer = self.dice.choice(self.roots), self.fresh("pointer")
        points = self.chance(0.2)  # whether the arms also choose a pointer

        def point() -> None:
            if points and root.region:
                self.variables[pointer] = self.step(
                    root, constant(I32, 8 * self.dice.randint(0, 1) + root.region.size // 2)
                )
                self.variables[pointer].reach = (root.region.size // 2, root.region.size // 2 + 8)

        point()
        self.branch(self.condition(), *self.dice.sample([*arms, join][:2], 2))
        for label in arms:
            self.enter(label)
            self.arm(depth)
            point()
            self.leave(join)
        self.enter(join)
        self.variables.pop(pointer, None)

    def switch(self, depth: int) -> None:
        """Dense or sparse, with shared cases and fall-through, around zero or where the type wraps."""
        t = self.dice.choice([I32, *(t for t in self.types if t.bits > 1 and not t.lanes and not t.is_float)])
        count, spread = self.dice.choice((4, 8, 16, 32)), self.dice.choice((1, 1, 1, 3, self.number(t) | 1))
        first = self.dice.choice((0, 0, -2, self.number(t) - count // 2))
        selector: Value = self.apply("and", self.value(t), count - 1)
        selector = self.apply("mul", selector, spread) if spread != 1 else selector
        selector = self.apply("add", selector, first) if first else selector
        arms, join = [self.label() for _ in range(self.dice.randint(2, 6))], self.label()
        density = self.dice.choice((0.3, 0.7, 1))
        keys = [(first + at * spread) % (1 << t.bits) for at in range(count) if self.chance(density)]
        cases = {key: self.dice.choice([*arms, join]) for key in keys}
        self.leave(self.dice.choice((arms[-1], join)), selector, cases)
        for label, following in zip(arms, [*arms[1:], join]):
            if label.edges:
                self.enter(label)
                self.arm(depth)
                self.leave(following if self.chance(0.25) else join)
        self.enter(join)

    def escape(self, depth: int) -> None:
        """A `break`, a `continue` or a `goto` ahead, on a condition."""
        if self.exits:
            onward = self.label()
            self.branch(self.condition(), *self.dice.sample([self.recent(self.exits), onward], 2))
            self.enter(onward)

    def finish(self) -> None:
        """Ends the current block with a return."""
        raise NotImplementedError

    def early_return(self, depth: int) -> None:
        leaving, onward = self.label(), self.label()
        self.branch(self.apply("and", self.condition(), self.condition()), leaving, onward)
        self.enter(leaving)
        self.open, outer = [], self.open
        self.statements(self.dice.randint(0, 2), 0)
        self.finish()
        self.open = outer
        self.enter(onward)

    def assertion(self, depth: int) -> None:
        """A branch, never taken, to a trap, to `unreachable` or to an endless loop."""
        failed, onward, form = self.label(), self.label(), self.dice.randrange(3)
        self.branch(self.compare("eq", self.value(I32), self.dice.getrandbits(32)), failed, onward)
        self.enter(failed)
        if form == 0:
            self.effect("store volatile i8 0, {0}", [self.roots[0]], lambda _: None)
            self.leave(failed)
        elif form == 1:
            self.effect("call void @llvm.trap()", [], lambda: None)
        self.block.is_dead_end = form != 0
        self.enter(onward)

    def skippable(self, depth: int) -> None:
        end = self.label()
        self.exits.append(end)
        for _ in range(self.dice.randint(1, 3)):
            self.arm(depth)
            self.escape(depth)
        self.arm(depth)
        self.exits.pop()
        self.leave(end)
        self.enter(end)

    # Loops

    def _counter(self, trips: Value, most: int) -> tuple[Value, Value, int, str]:
        """A counter's first value, its limit, its step, and the predicate that keeps the loop going."""
        widths = (32, 32, 64, 64, 8, 16, self.dice.choice(ODD[6:]))
        t = I32 if self.chance(self.streaming) else integer(self.dice.choice(widths))
        step, sign = self.dice.choice((1, 1, 1, -1, -1, 2, -2, 3, 4, -5)), self.sign()
        span, (low, high) = abs(step) * (most + 1), semantics.limits(t.bits, sign)
        first = self.dice.choice((0, 0, 1, -3 if sign == "s" else 2)) + span * (step < 0)
        predicate = self.dice.choice(("ne", sign + ("l" if step > 0 else "g") + self.dice.choice("tte")))
        if far := self.chance(0.2):  # up to the end of the type's range, or with `ne` across it
            first = (high - span if step > 0 else low + span) + step * (most // 2) * (predicate == "ne")
        start = constant(t, first)
        if self.chance(0.3):
            start = self.apply("add" if step > 0 else "sub", start, self.apply("and", self.value(t), 1))
        if start.data is not None and trips.data is not None:
            limit = constant(t, first + step * trips.data)
        else:
            scaled = self.resize(trips, t.bits, "u")
            limit = self.apply("add", self.apply("mul", scaled, step) if step != 1 else scaled, start)
        if predicate != "ne" and abs(step) > 1 and self.chance(0.5):
            limit = self.apply("add", limit, -1 if step > 0 else 1)
        if step < 0 and predicate in ("ne", "sgt", "ugt") and not far and self.chance(0.4):
            start, limit, first = (
                self.apply("mul", self.resize(trips, t.bits, "u"), -step),
                constant(t, 0),
                span,
            )
        start = start if start.data is None else constant(t, start.data)
        start.reach = None if far else (first, first + span) if step > 0 else (first - span, first)
        return start, limit, step, predicate

    def _cursor(self, most: int) -> tuple[Value, int] | None:
        """A pointer's first value and its stride."""
        size = max(1, self.dice.choice(self.types).width // 8)
        stride = self.dice.choice((size, size, size, -size, -size, 2 * size, -3 * size, 4, 1))
        span = abs(stride) * (most + 1)
        base = self.recent([each for each in self.pool if each.region and each.reach])
        base = self.offset(base, -span * (stride < 0))
        if not (lowest := self.fitted(base, span + size, min(size & -size, 16))) or not lowest.reach:
            return None
        start = self.step(lowest, constant(I32, span * (stride < 0)))
        start.reach = (lowest.reach[0], lowest.reach[1] + span)
        return start, stride

    def _pointer_test(self, predicate: str, a: Value, b: Value) -> Value:
        region, compare = a.region, semantics.INTEGER_COMPARES[predicate]
        assert region

        def meaning(x: int, y: int) -> int:
            if predicate != "ne" and not (0 <= x <= region.size and 0 <= y <= region.size):
                raise Undefined("an order of pointers that depends on where the region lies")
            return int(compare(0, x, y))

        return self.emit(I1, f"icmp {predicate} {{0}}, {{1:n}}", [a, b], meaning)

    def loop(self, depth: int) -> None:
        """Counted by an integer or by a pointer, and tested at the top or at the bottom."""
        if self.repeats > 40:
            return self.diamond(depth)
        most = self.dice.choice((2, 3, 4, 7, 8, 15, 16, 31) if self.repeats < 8 else (2, 3, 4))
        form = self.dice.choice(("bottom", "bottom", "guarded", "guarded", "top"))
        trips = constant(I32, self.dice.randint(1, most)) if self.chance(0.3) else self.below(I32, most + 1)
        if form == "bottom" and trips.data is None:
            trips = self.apply("add", trips, 1)
        start, limit, step, predicate = self._counter(trips, most + 1)
        strides = {(counter := self.fresh("counter")): step}
        self.variables[counter] = start
        for cursor in filter(None, [self._cursor(most + 1) for _ in range(self.dice.randint(0, 3))]):
            self.variables[name := self.fresh("cursor")], strides[name] = cursor
        test: Callable[[Value, Value], Value] = partial(self.compare, predicate)
        if len(strides) > 1 and self.chance(0.3):
            counter, step = list(strides.items())[-1]
            limit = self.step(self.variables[counter], self.apply("mul", trips, step))
            limit.reach = None
            test = partial(self._pointer_test, self.dice.choice(("ne", "ult" if step > 0 else "ugt")))

        head, latch, done = self.label(), self.label(), self.label()
        outer = self.open, self.exits, self.repeats
        self.open = self.dice.sample(self.open, min(len(self.open), self.dice.choice((0, 1, 2, 4, 30))))
        self.exits, self.repeats = [*self.exits, done, latch], self.repeats * most
        if form == "guarded":
            self.branch(test(self.variables[counter], limit), head, done)
        else:
            self.leave(head)
        self.enter(head, [*self.open, *strides])
        if form == "top":
            self.branch(test(self.variables[counter], limit), body := self.label(), done)
            self.enter(body)
        self._loop_body(depth, latch, strides)
        if form == "top":
            self.leave(head)
        else:
            self.branch(test(self.variables[counter], limit), head, done)
        self.open, self.exits, self.repeats = outer
        self.enter(done)
        for last in [self.variables.pop(name) for name in strides]:
            if self.chance(0.3) and not last.region:
                self.publish(last)

    def _loop_body(self, depth: int, latch: Label, strides: dict[str, int]) -> None:
        early = [name for name in strides if self.chance(0.2)]
        self._advance(early, strides)
        if self.chance(self.streaming):
            self._stream([self.variables[name] for name in strides])
        else:
            self.statements(self.dice.choice((2, 3, 4, 6, 10)), depth if self.chance(0.5) else 0)
        if self.chance(0.3):
            self.rotate()
        if latch.edges:
            self.leave(latch)
            self.enter(latch)
        self._advance([name for name in strides if name not in early], strides)

    def _stream(self, inductions: list[Value]) -> None:
        """Loads, arithmetic and a store that all follow the induction variables, as in signal processing."""
        size = (t := self._storable()).width // 8
        if inductions[0].reach:
            bases = [each for each in self.pool if each.region and each.reach]
            inductions += [self.step(self.dice.choice(bases), self.index(), size) for _ in range(2)]
        pointers = [each for each in inductions if each.region and each.reach]
        for _ in range(self.dice.choice((1, 1, 2, 3)) if pointers else 0):
            *sources, target = (self.fitted(self.dice.choice(pointers), size, size & -size) for _ in range(3))
            for source in filter(None, sources):
                self.load(t, source)
            result = [self.expression(t) for _ in range(self.dice.randint(1, 4))][-1]
            if target and target.region and target.region.writable and self.chance(0.7):
                self.store(result, target)
            else:
                self.observe(result)
        self.assign()

    def _advance(self, names: list[str], strides: dict[str, int]) -> None:
        for name in names:
            old = self.variables[name]
            new = self.offset(old, strides[name]) if old.region else self.apply("add", old, strides[name])
            self.variables[name], new.reach, new.used = new, old.reach, True

    def machine(self, depth: int) -> None:
        """States that jump to one another until a count runs out: a loop with several entries."""
        if self.repeats > 16:
            return self.diamond(depth)
        states, done, fuel = (
            [self.label() for _ in range(self.dice.randint(2, 4))],
            self.label(),
            self.fresh("fuel"),
        )
        self.variables[fuel] = self.below(I32, 8)
        self.leave(states[0], self.below(I32, 4), dict(enumerate(states[1:])))
        self.repeats *= 4
        for state in states:
            self.enter(state, [*self.open, fuel])
            self.arm(min(depth, 1))
            self.variables[fuel] = self.apply("add", self.variables[fuel], -1)
            self.branch(self.compare("slt", self.variables[fuel], 0), done, onward := self.label())
            self.enter(onward)
            self.branch(self.condition(), *self.dice.sample(states, 2))
        self.repeats //= 4
        self.enter(done)
        del self.variables[fuel]
