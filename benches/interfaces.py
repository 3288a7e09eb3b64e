"""Times each feature through the program, the crate, the C library and Python, beside llc and LLVM's library."""

import resource
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import xllc
from inputs import HASHCAT, LLVM, ROOT, TARGETS, Target, compile_c, compile_opencl, crate, debian_package, run
from libraries import Compile, Request, llvm_compiler, xllc_compiler
from shapes import SHAPES, dialect

X86, ARM = TARGETS["x86"], TARGETS["arm"]
LEAST_SECONDS = 0.3
LEAST_TURNS = 3

# Writes the small or the large input of a kind, as text.
Input = Callable[[Target, bool, Path], None]


def program(target: Target, is_large: bool, output: Path) -> None:
    large = crate("libz-sys", "1.1.22") / "src/zlib/deflate.c"
    compile_c(target, large if is_large else ROOT / "benches/own/control.c", output)


def vectors(target: Target, is_large: bool, output: Path) -> None:
    compile_c(target, ROOT / "tests/programs" / ("idioms.c" if is_large else "dsp/fir.c"), output)


def kernels(target: Target, is_large: bool, output: Path) -> None:
    large = debian_package("hashcat-data") / "usr/share/hashcat/OpenCL/m01400_a3-optimized.cl"
    source, wanted = (large, "m01400_[ms]04") if is_large else (ROOT / "benches/own/kernels.cl", "[a-z].*")
    compile_opencl(target, source, wanted, HASHCAT, output)


def matrices(target: Target, is_large: bool, output: Path) -> None:
    output.write_text("\n".join(SHAPES["matrices"][1](dialect(target.triple, target.cpu), 400 if is_large else 20)))


@dataclass(frozen=True)
class Feature:
    name: str
    write: Input
    request: Request
    is_bitcode: bool = False


def with_flags(target: Target, *flags: str) -> Target:
    return replace(target, clang=(*target.clang, *flags))


AVX2 = replace(with_flags(X86, "-march=x86-64-v3"), cpu="x86-64-v3")
NEON = replace(with_flags(ARM, "-mfpu=neon"), llc=("-mattr=+neon",))
FEATURES = (
    Feature("x86-64, text to assembly", program, Request(X86, is_object=False)),
    Feature("x86-64, bitcode to an object", program, Request(X86), is_bitcode=True),
    Feature("x86-64, the same at -O0", program, Request(X86, level=0), is_bitcode=True),
    Feature("x86-64, the same with -g", program, Request(with_flags(X86, "-g")), is_bitcode=True),
    Feature("x86-64, text with -g", program, Request(with_flags(X86, "-g"))),
    Feature("AVX2 vectors", vectors, Request(AVX2)),
    Feature("NEON vectors", vectors, Request(NEON)),
    Feature("Hexagon", program, Request(TARGETS["hexagon"])),
    Feature("PTX", kernels, Request(TARGETS["ptx"], is_object=False)),
    Feature("gfx9", kernels, Request(TARGETS["gfx9"])),
    Feature("gfx942 matrices", matrices, Request(TARGETS["cdna"])),
    Feature("gfx1100 matrices", matrices, Request(TARGETS["rdna"])),
)


def cpu_seconds() -> float:
    usages = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def best_seconds(work: Callable[[], object]) -> float:
    turns: list[float] = []
    while len(turns) < LEAST_TURNS or sum(turns) < LEAST_SECONDS:
        start = cpu_seconds()
        work()
        turns.append(cpu_seconds() - start)
    return min(turns)


def python_compiler(request: Request) -> Compile:
    return partial(xllc.compile, threads=1, flags=request.flags)


def crate_seconds(request: Request, module: Path) -> float:
    manifest = ("--manifest-path", ROOT / "Cargo.toml")
    return float(run("cargo", "bench", "--quiet", *manifest, "--bench", "library", "--", module, *request.flags))


def speedups(feature: Feature, is_large: bool, folder: Path) -> list[float]:
    request, module = feature.request, folder / "input"
    feature.write(request.target, is_large, module)
    if feature.is_bitcode:
        module.write_bytes(run(LLVM / "llvm-as", module, "-o", "-"))
    programs = (LLVM / "llc", ROOT / "target/release/xllc")
    llc, own = (best_seconds(partial(run, each, *request.flags, module, "-o", folder / "out")) for each in programs)
    libraries = (llvm_compiler, xllc_compiler, python_compiler)
    llvm, *ours = (best_seconds(partial(each(request), module.read_bytes())) for each in libraries)
    return [llc / own, *(llvm / each for each in (crate_seconds(request, module), *ours))]


def main() -> None:
    columns = ["Feature", "Program", "Crate", "C library", "Python"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for feature in FEATURES:
        with tempfile.TemporaryDirectory() as folder:
            small, large = (speedups(feature, is_large, Path(folder)) for is_large in (False, True))
        cells = (f"{one:.0f}x / {other:.0f}x" for one, other in zip(small, large))
        print(f"| {feature.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
