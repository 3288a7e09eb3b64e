"""Compiles the modules of some seeds with each of a target's settings, and runs them. Failures keep their folder."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from .execution import LLVM, Failure, execute, run
from .programs import BUFFERS, Buffers, Test, generate
from .spelling import module
from .targets import TARGETS, Target

FUNCTIONS = 16  # of each seed
LEVELS = ("", "-O2", "", "-O3")  # of `opt`, by the seed


def prepare(text: str, target: Target, level: str, path: Path) -> None:
    """`opt` adds the target and the declarations. Its passes can grow without end; then the module stays as it is."""
    limited = ["prlimit", "--cpu=60", f"--data={1 << 30}", "--core=0"]
    try:
        run(*limited, LLVM / "opt", *target.machine, *level.split(), "-S", "-o", path, given=text.encode())
    except Failure:
        if not level:
            raise
        prepare(text, target, "", path)


def compare(test: Test, expected: Buffers, found: Buffers) -> None:
    for name, wanted in expected.items():
        got = found[name]
        if got != wanted:
            at = next((at for at, (one, other) in enumerate(zip(got, wanted)) if one != other), len(got))
            call, offset = divmod(at, BUFFERS[name])
            wrong, right = (data[at : at + 8].hex(" ") for data in (got, wanted))
            raise Failure(f"{test.function.name}, call {call}: %{name} + {offset} holds {wrong}, not {right}")


def check(cases: Sequence[tuple[Test, Buffers]], level: str, target: Target, programs: Path, folder: Path) -> None:
    tests, source = [test for test, _ in cases], folder / "tests.ll"
    prepare(module(tests, target), target, level, source)
    for setting in target.settings:
        output = folder / ("tests.o" if "-filetype=obj" in setting else "tests.s")
        flags = [*target.machine, *target.flags, *setting, "-verify-machineinstrs"]
        try:
            run(programs / "xllc", *flags, source, "-o", output)
            for (test, expected), found in zip(cases, execute(tests, target, output, programs / "xllc-run")):
                compare(test, expected, found)
        except Failure as failure:
            raise Failure(f"{failure}\nin {source}, compiled with {' '.join(flags)}") from None


def main() -> int:
    parser = argparse.ArgumentParser(prog="random_ir", description=__doc__)
    parser.add_argument("seeds", help=f"FIRST-LAST; a seed gives {FUNCTIONS} functions")
    parser.add_argument("targets", nargs="*", help=f"some of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--programs", type=Path, required=True, help="the folder of xllc and xllc-run")
    parser.add_argument("--scratch", type=Path, required=True)
    options = parser.parse_args()
    first, last = map(int, options.seeds.split("-"))
    targets, failures = [TARGETS[name] for name in options.targets or TARGETS], 0
    for seed in range(first, last + 1):
        cases = [generate(f"s{seed}_{place}") for place in range(FUNCTIONS)]
        for target in targets:
            folder = options.scratch.resolve() / f"{target.name}-{seed}"
            folder.mkdir(parents=True, exist_ok=True)
            try:
                check(cases, LEVELS[seed % len(LEVELS)], target, options.programs, folder)
                shutil.rmtree(folder)
            except Failure as failure:
                print(f"{target.name}, seed {seed}: {failure}", file=sys.stderr)
                failures += 1
    print(f"{failures} of {(last - first + 1) * len(targets)} modules failed")
    return 1 if failures else 0


sys.exit(main())
