"""Compiles each shape at one size and at ten times that, and prints how time and memory grow. Linear is about 10."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from inputs import ROOT, TARGETS, Target
from shapes import SHAPES, Module, dialect

# A virtual machine can take a second for each gigabyte that it has not touched lately, so a first run says little.
RUNS = 3


def cost(compiler: Path, target: Target, module: Module, size: int) -> tuple[float, int]:
    """The least CPU seconds and peak kilobytes of some runs."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        source, peak = Path(folder) / "shape.ll", Path(folder) / "peak"
        with source.open("w") as file:
            file.writelines(line + "\n" for line in module(dialect(target.triple, target.cpu), size))
        # A child's peak is at least its parent's, so the small `time` is the parent.
        command = ["/usr/bin/time", "-f%M", f"-o{peak}", str(compiler), *target.llc_flags, str(source)]
        for _ in range(RUNS):
            child = subprocess.Popen(command)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode != 0:
                raise SystemExit(f"{compiler.name} failed on {target.name} at size {size}")
            costs.append((usage.ru_utime + usage.ru_stime, int(peak.read_text())))
    return min(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="all of them unless given")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="all of them unless given")
    parser.add_argument("--compiler", type=Path, default=ROOT / "target/release/xllc")
    options = parser.parse_args()
    targets = options.target or list(TARGETS)
    print("| Shape | N | " + " | ".join(targets) + " |\n|---|---|" + "---|" * len(targets))
    for name in options.shape or SHAPES:
        size, module = SHAPES[name]
        cells = []
        for target in targets:
            if not any(module(dialect(TARGETS[target].triple, TARGETS[target].cpu), size)):
                cells.append("")
                continue
            small = cost(options.compiler, TARGETS[target], module, size)
            large = cost(options.compiler, TARGETS[target], module, 10 * size)
            cells.append(f"{large[0] / small[0]:.1f} / {large[1] / small[1]:.1f}")
        print(f"| {name} | {size:,} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
