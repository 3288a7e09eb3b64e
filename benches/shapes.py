"""Modules of any size in the shapes on which compilers tend to go quadratic."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

Lines = Iterator[str]


@dataclass(frozen=True)
class Product:
    """A matrix intrinsic, the types of its factors and of its sum, and its other arguments."""

    name: str
    factor: str
    total: str
    options: tuple[str, ...] = ()


PRODUCTS = {
    "gfx942": Product("llvm.amdgcn.mfma.f32.16x16x16f16", "<4 x half>", "<4 x float>", ("i32 0",) * 3),
    "gfx1100": Product("llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v16f16", "<16 x half>", "<8 x float>"),
}


@dataclass(frozen=True)
class Dialect:
    """How a target spells an entry point, a pointer to its data and a value that differs by thread."""

    convention: str = ""
    pointer: str = "ptr"
    thread_id: str = ""
    product: Product | None = None


def dialect(triple: str, cpu: str) -> Dialect:
    if triple.startswith("amdgcn"):
        return Dialect("amdgpu_kernel ", "ptr addrspace(1)", "llvm.amdgcn.workitem.id.x", PRODUCTS.get(cpu))
    if triple.startswith("nvptx"):
        return Dialect("ptx_kernel ", "ptr addrspace(1)", "llvm.nvvm.read.ptx.sreg.tid.x")
    return Dialect()


# A body continues the block `entry`, where %src and %dst are this thread's pointers and %x is *%src.
# It ends in an open block. `p` is the pointer type.


def load(p: str, name: str, index: object, how: str = "") -> Lines:
    yield f"%{name}.at = getelementptr i32, {p} %src, i32 {index}"
    yield f"%{name} = load {how}i32, {p} %{name}.at"


def store(p: str, name: str, index: object, how: str = "") -> Lines:
    yield f"%{name}.to = getelementptr i32, {p} %dst, i32 {index}"
    yield f"store {how}i32 %{name}, {p} %{name}.to"


def _block(p: str, n: int, rng: random.Random) -> Lines:
    state = [f"s{i}" for i in range(16)]
    for i, name in enumerate(state):
        yield from load(p, name, i)
    for i in range(n):
        a, b, c = (state[(i + step) % 16] for step in (0, 7, 15))
        yield f"%a{i} = add i32 %{b}, %{c}"
        yield f"%r{i} = call i32 @llvm.fshl.i32(i32 %a{i}, i32 %a{i}, i32 {rng.randrange(1, 32)})"
        yield f"%v{i} = xor i32 %{a}, %r{i}"
        state[i % 16] = f"v{i}"
    for i, name in enumerate(state):
        yield from store(p, name, i)


def _diamonds(p: str, n: int, rng: random.Random) -> Lines:
    yield "%v0 = add i32 %x, %n"
    for i in range(n):
        yield f"%c{i} = icmp ult i32 %v{i}, {rng.getrandbits(31)}"
        yield f"br i1 %c{i}, label %then{i}, label %else{i}\nthen{i}:"
        yield f"%t{i} = mul i32 %v{i}, {rng.getrandbits(20) | 1}"
        yield f"store volatile i32 %t{i}, {p} %dst\nbr label %join{i}\nelse{i}:"
        yield f"%l{i} = load volatile i32, {p} %src\n%e{i} = xor i32 %l{i}, %v{i}"
        yield f"br label %join{i}\njoin{i}:\n%v{i + 1} = phi i32 [%t{i}, %then{i}], [%e{i}, %else{i}]"
    yield from store(p, f"v{n}", 1)


def _switch(p: str, n: int, rng: random.Random) -> Lines:
    yield "switch i32 %x, label %done ["
    key = 0
    for i in range(n):
        key += rng.randrange(5000) + 1 if i % 32 == 0 else 1  # dense runs, far apart
        yield f"i32 {key}, label %case{i}"
    yield "]"
    for i in range(n):
        yield f"case{i}:"
        yield from load(p, f"l{i}", rng.randrange(512), "volatile ")
        yield f"%v{i} = xor i32 %l{i}, {rng.getrandbits(24)}\nbr label %done"
    yield "done:\n%v = phi i32 [0, %entry]" + "".join(f", [%v{i}, %case{i}]" for i in range(n))
    yield from store(p, "v", 0)


def _nests(p: str, n: int, rng: random.Random) -> Lines:
    for i in range(n):
        outside = f"head{i - 1}" if i else "entry"
        yield f"br label %head{i}\nhead{i}:\n%i{i} = phi i32 [0, %{outside}], [%next{i}, %latch{i}]"
        yield f"%v{i} = xor i32 %i{i}, {rng.getrandbits(12)}\nstore volatile i32 %v{i}, {p} %dst"
    yield f"br label %latch{n - 1}"
    for i in reversed(range(n)):
        yield f"latch{i}:\n%next{i} = add i32 %i{i}, 1\n%limit{i} = load volatile i32, {p} %src"
        yield f"%c{i} = icmp slt i32 %next{i}, %limit{i}"
        yield f"br i1 %c{i}, label %head{i}, label %{f'latch{i - 1}' if i else 'done'}"
    yield "done:"


def _live(p: str, n: int, rng: random.Random) -> Lines:
    for i in range(n):
        yield f"%l{i} = load volatile i32, {p} %src"
    for i in rng.sample(range(n), n):
        yield f"%v{i} = add i32 %l{i}, %x\nstore volatile i32 %v{i}, {p} %dst"


def _phis(p: str, n: int, rng: random.Random) -> Lines:
    yield "br label %loop\nloop:"
    for i in range(n):  # half of them only pass a neighbour on, which makes long chains of copies
        yield f"%p{i} = phi i32 [{rng.getrandbits(16)}, %entry], [%{'pv'[i % 2]}{(i + 1) % n}, %loop]"
    yield f"%l = load volatile i32, {p} %src"
    for i in range(0, n, 2):
        yield f"%v{i} = xor i32 %p{i}, %l"
    yield "%c = icmp ne i32 %l, %n\nbr i1 %c, label %loop, label %done\ndone:"
    for i in range(n):
        yield f"store volatile i32 %p{i}, {p} %dst"


def _memory(p: str, n: int, rng: random.Random) -> Lines:
    for i in range(n):
        yield from load(p, f"l{i}", rng.randrange(n))
        yield f"%v{i} = add i32 %l{i}, %x"
        yield from store(p, f"v{i}", i)


def _dispatch(p: str, n: int, rng: random.Random) -> Lines:
    registers = range(6)
    written = [rng.choice(registers) for _ in range(n)]
    yield "br label %fetch\nfetch:"
    yield "%pc = phi i32 [0, %entry]" + "".join(f", [%pc{i}, %op{i}]" for i in range(n))
    for r in registers:
        ways = (f", [%{f'v{i}' if written[i] == r else f'r{r}'}, %op{i}]" for i in range(n))
        yield f"%r{r} = phi i32 [%x, %entry]" + "".join(ways)
    yield from load(p, "code", "%pc")
    yield "switch i32 %code, label %done [" + " ".join(f"i32 {i}, label %op{i}" for i in range(n)) + "]"
    for i in range(n):
        a, b = rng.sample(registers, 2)
        yield f"op{i}:\n%t{i} = {rng.choice(('add', 'sub', 'mul', 'or'))} i32 %r{a}, %r{b}"
        yield f"%v{i} = xor i32 %t{i}, {i + 1}\nstore volatile i32 %v{i}, {p} %dst"
        yield f"%pc{i} = add i32 %pc, {1 + i % 3}\nbr label %fetch"
    yield "done:"


def _branches(p: str, n: int, rng: random.Random) -> Lines:
    """Conditions inside each other, each with a value that outlives those inside it."""
    for i in range(n):
        yield f"%l{i} = load volatile i32, {p} %src\n%c{i} = icmp slt i32 %l{i}, %x"
        yield f"br i1 %c{i}, label %in{i}, label %out{i}\nin{i}:"
    for i in reversed(range(n)):
        yield f"store volatile i32 %l{i}, {p} %dst\nbr label %out{i}\nout{i}:"


def _exits(p: str, n: int, rng: random.Random) -> Lines:
    yield "br label %test0"
    for i in range(n):
        yield f"test{i}:\n%l{i} = load volatile i32, {p} %src\n%c{i} = icmp slt i32 %l{i}, {i}"
        yield f"br i1 %c{i}, label %done, label %test{i + 1}"
    yield f"test{n}:\nbr label %done\ndone:"
    yield f"%v = phi i32 [0, %test{n}]" + "".join(f", [%l{i}, %test{i}]" for i in range(n))
    yield from store(p, "v", 0)


def _constants(p: str, n: int, rng: random.Random) -> Lines:
    yield "%f0 = sitofp i32 %x to double"
    for i in range(n):
        yield f"%m{i} = fmul double %f{i}, {i + 2}.25\n%f{i + 1} = fadd double %m{i}, {i}.125"
    yield f"store double %f{n}, {p} %dst"


def _tiles(product: Product, p: str, n: int, rng: random.Random) -> Lines:
    """An unrolled product of 4 by 4 tiles: each step has 8 loads and 16 matrix instructions."""
    sums = ["zeroinitializer"] * 16
    for step in range(n // 24):
        for i in range(8):
            yield f"%l{step}.{i}.at = getelementptr {product.factor}, {p} %src, i32 {rng.randrange(n)}"
            yield f"%l{step}.{i} = load {product.factor}, {p} %l{step}.{i}.at"
        for i in range(16):
            factors = [f"{product.factor} %l{step}.{place}" for place in (i // 4, 4 + i % 4)]
            arguments = ", ".join([*factors, f"{product.total} {sums[i]}", *product.options])
            sums[i] = f"%m{step}.{i}"
            yield f"{sums[i]} = call {product.total} @{product.name}({arguments})"
    for total in sums:
        yield f"store volatile {product.total} {total}, {p} %dst"


Body = Callable[[str, int, random.Random], Lines]
Module = Callable[[Dialect, int], Lines]


def functions(body: Body, count: int, spelling: Dialect, n: int) -> Lines:
    """A module of `count` functions that differ in their constants, each a body of size n."""
    p = spelling.pointer
    yield "declare i32 @llvm.fshl.i32(i32, i32, i32)"
    if spelling.thread_id:
        yield f"declare i32 @{spelling.thread_id}()"
    rng = random.Random(n)
    for index in range(count):
        yield f"define {spelling.convention}void @f{index}({p} %in, {p} %out, i32 %n) nounwind {{\nentry:"
        yield f"%id = call i32 @{spelling.thread_id}()" if spelling.thread_id else "%id = and i32 %n, 255"
        yield f"%src = getelementptr i32, {p} %in, i32 %id\n%dst = getelementptr i32, {p} %out, i32 %id"
        yield f"%x = load i32, {p} %src"
        yield from body(p, n, rng)
        yield "ret void\n}"


def _initializer(spelling: Dialect, n: int) -> Lines:
    rng = random.Random(n)
    yield "%t = type { i32, i16, i8, [2 x i32] }"
    yield f"@table = {spelling.pointer.removeprefix('ptr')} constant [{n} x %t] ["
    for i in range(n):
        a, b, c = rng.getrandbits(31), rng.getrandbits(15), rng.getrandbits(7)
        yield f"%t {{i32 {a}, i16 {b}, i8 {c}, [2 x i32] [i32 {i}, i32 {b}]}}{',' if i < n - 1 else ']'}"


def _matrices(spelling: Dialect, n: int) -> Lines:
    """Nothing, for a target without matrix instructions."""
    if product := spelling.product:
        types = [product.factor, product.factor, product.total, *(each.split()[0] for each in product.options)]
        yield f"declare {product.total} @{product.name}({', '.join(types)})"
        yield from functions(partial(_tiles, product), 1, spelling, n)


# Where one function of 10N would outgrow a GPU's stack, or any real program, there are several.
SHAPES: dict[str, tuple[int, Module]] = {
    "block": (10_000, partial(functions, _block, 1)),
    "functions": (2_000, lambda spelling, n: functions(_diamonds, n, spelling, 1)),
    "diamonds": (3_000, partial(functions, _diamonds, 1)),
    "switch": (3_000, partial(functions, _switch, 2)),
    "nests": (30, partial(functions, _nests, 100)),
    "live": (1_000, partial(functions, _live, 10)),
    "phis": (1_000, partial(functions, _phis, 10)),
    "initializer": (100_000, _initializer),
    "memory": (5_000, partial(functions, _memory, 1)),
    "dispatch": (400, partial(functions, _dispatch, 8)),
    "branches": (300, partial(functions, _branches, 10)),
    "exits": (1_000, partial(functions, _exits, 4)),
    "constants": (10_000, partial(functions, _constants, 1)),
    "matrices": (10_000, _matrices),
}
