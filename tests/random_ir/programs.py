"""Whole random tests: a function with its helpers and stack objects, its inputs, and the memory that it must leave."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from .builder import constant
from .expressions import palette
from .model import I1, I8, I32, Data, Function, Instruction, Region, Type, Undefined, Value, integer
from .objects import Objects, aggregate

Buffers = dict[str, bytes]
CALLS = 5  # of each test, each with memory of its own; on a GPU they are the threads
# The sizes of a test's pointer arguments. `table` is read-only and the same in all calls.
BUFFERS = {"data": 1024, "spare": 512, "results": 1024, "table": 256}
WRITTEN = ("data", "spare", "results")
LOCAL = 128  # the bytes of a variable of the module; on a GPU, each thread's share of shared memory
SIZES = (40, 40, 80, 80, 160, 160, 400)
_ATTRIBUTES = ("", "", "", "", "optsize", "minsize optsize", '"frame-pointer"="all"')


def _result(members: Sequence[Type]) -> Type:
    return members[0] if len(members) == 1 else Type(f"{{ {', '.join(map(str, members))} }}")


@dataclass(frozen=True)
class Callee:
    function: Function
    convention: str
    parameters: list[str]  # each with its attributes; the first is the pointer to the data
    members: Sequence[Type]  # of the result; several make a struct
    lent: Region | None  # the stack object that its last parameter points to


class Program(Objects):
    members: Sequence[Type] = ()  # of a helper's result
    successor: Callee | None = None  # a helper with the same result, which may be tail-called

    def finish(self) -> None:
        if not self.members:
            for each in self.variables.values():
                if each.type.bits:
                    self.publish(each)
        elif self.successor and self.chance(0.7):
            self.block.selector = self.call(self.successor, tail=True)
        else:
            values = [self.operand(t) for t in self.members]
            self.block.selector = (
                values[0] if len(values) == 1 else self.struct(_result(self.members), values)
            )

    def call(self, callee: Callee, tail: bool = False) -> Instruction:
        function = callee.function
        arguments = [self.roots[0], *(self.operand(each.type) for each in function.parameters[1:] if not each.region)]
        theirs, by_value = callee.lent, "byval" in callee.parameters[-1]
        if theirs:
            own = Region("an argument", theirs.size, "PRIVATE", theirs.align)
            arguments.append(self.slot(own, f"[{own.size} x i8], align {own.align}"))
            self.copy(arguments[-1], self.address(own.size, grain=4), constant(I32, own.size))

        def meaning(*given: Data) -> Data:
            if theirs:
                theirs.content = own.content[:] if by_value else own.content
            return function.run(given[: len(callee.parameters)])

        spelled = (words.replace("{", "{{").replace("}", "}}") for words in callee.parameters)
        passed = ", ".join(f"{words} {{{place}:n}}" for place, words in enumerate(spelled))
        address = self._unknown(function) if self.chance(0.15) else Value(Type("ptr"), f"@{function.name}")
        marker = "tail " * (tail and (by_value or not theirs))
        template = f"{marker}call {callee.convention}{{type}} {{{len(arguments)}:n}}({passed})"
        returned = self.emit(_result(callee.members), template, [*arguments, address], meaning)
        if theirs and not tail:
            self.copy(self.address(own.size, True, 4), arguments[-1], constant(I32, own.size))
        return returned

    def _unknown(self, function: Function) -> Value:
        """A function's address, chosen by a condition that always holds."""

        def meaning(holds: int) -> int:
            if not holds:
                raise Undefined("a call of null")
            return 0

        condition = self.compare("ne", self.value(I32), self.dice.getrandbits(32))
        return self.emit(Type("ptr"), f"select {{0}}, ptr @{function.name}, ptr null", [condition], meaning)

    def allow_calls(self, callee: Callee) -> None:
        def statement() -> None:
            if self.repeats <= 8:
                returned = self.call(callee)
                for place, t in enumerate(callee.members if len(callee.members) > 1 else []):
                    self.member(returned, place, t)

        self.simple.append(statement)

    def as_helper(self, data: Value, earlier: list[Callee]) -> Callee:
        """Makes this a function with many arguments, which may call an earlier one, in the end as a tail call."""
        self.centre(self.parameter(data.type, "%data", data.region))
        choices = [*self.types, I1, I8, integer(16), I32, integer(64)]
        words = [str(data.type)]
        for place, t in enumerate(self.dice.choices(choices, k=self.dice.choice((1, 2, 3, 6, 9, 14, 24)))):
            self.parameter(t, f"%a{place}").used = False
            narrow = t.bits < 32 and not t.lanes and not t.is_float
            words.append(f"{t}{self.dice.choice(('', ' zeroext', ' signext')) if narrow else ''}")
        if self.chance(0.25):
            whole = self.parameter(aggregate(self.dice, choices), "%whole")
            words.append(str(whole.type))
            self.take_apart(whole)
        lent = Region("an argument", self.dice.choice((8, 12, 40, 200)), "PRIVATE", self.dice.choice((4, 8)))
        if lends := self.chance(0.3):
            self.parameter(lent.pointer, "%lent", lent)
            words.append(f"{lent.pointer} {f'byval([{lent.size} x i8]) ' * self.chance(0.6)}align {lent.align}")
        for each in earlier[-1:]:
            self.allow_calls(each)
        self.members = self.dice.choices(choices, k=self.dice.choice((1, 1, 2, 5)))
        if earlier and self.chance(0.6):
            self.successor, self.members = earlier[-1], earlier[-1].members
        self.declare(2)
        self.statements(self.dice.randint(1, 6), 1)
        if self.chance(0.2):
            self.early_return(0)
        for unused in [each for each in self.pool if each.type.bits and not each.used]:
            self.scatter(unused)
        self.finish()
        convention, result = self.dice.choice(("", "fastcc ")), _result(self.members)
        listed = ", ".join(f"{word} {each.name}" for word, each in zip(words, self.function.parameters))
        self.function.heading = f"define internal {convention}{result} @{self.function.name}({listed})"
        self.function.attributes = f"noinline nounwind {self.dice.choice(_ATTRIBUTES)}"
        return Callee(self.function, convention, words, self.members, lent if lends else None)

    def _object(self, region: Region, template: str, *operands: Value) -> Value:
        def meaning(*_: Data) -> int:
            region.content = bytearray(region.size)
            return 0

        return self.emit(region.pointer, template, operands, meaning, region=region)

    def _scratch_objects(self) -> list[Value]:
        """Stack objects and the module's variable, filled from the data. Padding puts some out of easy reach."""
        objects = []
        for size in self.dice.choice(([], [], [], [16], [32], [128], [24, 64])):
            region = Region("a stack object", size, "PRIVATE", self.dice.choice((4, 8, 16, 16)))
            align = region.align if self.chance(0.8) else 64
            if self.chance(0.15):
                length = self.apply("add", self.below(I32, 32), size)
                objects.append(self._object(region, f"alloca i8, {{0}}, align {align} ALLOCA", length))
            else:
                objects.append(self._object(region, f"alloca [{size} x i8], align {align} ALLOCA"))
        if self.chance(0.15):
            padding = Region("padding", self.dice.choice((1000, 4090, 9000, 70000)), "PRIVATE")
            pointer = self._object(padding, f"alloca [{padding.size} x i8] ALLOCA")
            self.effect("store volatile i8 0, {0}", [self.step(pointer, self.below(I32, 64))], lambda _: None)
        if self.chance(0.2):
            template = f"getelementptr [{LOCAL} x i8], ptr LOCAL @local, i32 SHARE"
            objects.append(self._object(Region("@local", LOCAL, "LOCAL"), template))
        for each in objects:
            assert each.region
            self.copy(each, self.roots[0], constant(I32, each.region.size))
            each.reach = (0, 0)
            self.centre(each)
        return objects

    def as_test(self, regions: dict[str, Region]) -> Self:
        pointers = {name: self.parameter(each.pointer, f"%{name}", each) for name, each in regions.items()}
        self.parameter(I32, "%x")
        self.parameter(integer(64), "%y")
        self.function.attributes = f"nounwind {self.dice.choice(_ATTRIBUTES)}"
        self.results = pointers["results"]
        self.results.reach = None
        self.centre(pointers["data"])
        for name in ("spare", "table"):
            if self.chance(0.5):
                self.centre(pointers[name])
            else:
                self.pool.remove(pointers[name])
        objects = self._scratch_objects()
        self.fitted(self.step(pointers["data"], self.index(), 8), 512, 512)
        callees: list[Callee] = []
        for _ in range(self.dice.choice((0, 0, 0, 0, 1, 2, 3))):
            helper = Program(self.fresh(f"{self.function.name}_helper"), self.dice, self.types, 40)
            callees.append(helper.as_helper(pointers["data"], callees))
            self.function.helpers.append(helper.function)
            self.allow_calls(callees[-1])

        crowded = self.chance(0.15)
        self.declare(self.dice.randint(12, 30) if crowded else self.dice.randint(1, 5))
        while self.serial < self.size:
            self.dice.choice(self.compound)(2)
            self.statements(self.dice.randint(0, 8), 2)
        values = [each for each in self.pool if each.type.bits]
        for each in self.dice.sample(values, min(len(values), 20 if crowded else 2)):
            self.publish(each)
        for place, each in enumerate(objects):
            assert each.region
            self.copy(self.offset(pointers["spare"], 128 * place), each, constant(I32, each.region.size))
        self.finish()
        return self


@dataclass(frozen=True)
class Test:
    function: Function
    regions: dict[str, Region]
    inputs: Buffers  # each buffer, for one call after another
    arguments: tuple[int, int]
    uniform: bool  # on a GPU, whether the calls are blocks of one thread

    def evaluate(self) -> Buffers:
        """The written buffers after all the calls. Only now may the function be printed."""
        outputs = dict.fromkeys(WRITTEN, b"")
        for call in range(CALLS):
            for name, region in self.regions.items():
                region.content = bytearray(
                    self.inputs[name][call * region.size * region.writable :][: region.size]
                )
            self.function.run([*[0] * len(self.regions), *self.arguments])
            for name in WRITTEN:
                outputs[name] += self.regions[name].content
        return outputs


def _noise(dice: random.Random, size: int) -> bytes:
    """Random words, and some that make extreme numbers."""
    edges = [bytes.fromhex(word) for word in ["00000000", "ffffffff", "00000080", "ffffff7f", "01000000", "0080ff7f"]]
    return b"".join(
        dice.choice(edges) if dice.random() < 0.2 else dice.randbytes(4) for _ in range(size // 4)
    )


def generate(name: str) -> tuple[Test, Buffers]:
    """The test that a name stands for, and its outputs. A draft that turns out undefined is dropped."""
    attempts = itertools.count()
    while True:
        dice = random.Random(f"{name}/{next(attempts)}")
        regions = {key: Region(key, size, writable=key in WRITTEN) for key, size in BUFFERS.items()}
        function = Program(name, dice, palette(dice), dice.choice(SIZES)).as_test(regions).function
        inputs = {key: _noise(dice, size * (CALLS if key in WRITTEN else 1)) for key, size in BUFFERS.items()}
        test = Test(
            function, regions, inputs, (dice.getrandbits(32), dice.getrandbits(64)), dice.random() < 0.3
        )
        try:
            return test, test.evaluate()
        except Undefined:
            continue
