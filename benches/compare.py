"""Compiles real programs with xllc and with llc-22, taking turns, and prints speed, memory, code and worst cases."""

import argparse
import os
import re
import struct
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from chart import bar_chart
from inputs import LLVM, ROOT, TARGETS, Target, modules, run
from worst import worst_cases

XLLC = ROOT / "target/release/xllc"
# The benchmarks' one row that is not -O2: bitcode to an object, as a JIT compiles.
FAST_PATH = "x86 -O0"
LARGEST_PASSES = 6


@dataclass
class Cost:
    cpu_seconds: float = 0
    wall_seconds: float = 0
    peak_kib: int = 0
    code_bytes: int = 0
    issues: int = 0  # packets on Hexagon; elsewhere, instructions in the assembly


def code_bytes(target: Target, output: Path) -> int:
    """The size of the executable sections, once the vendor's assembler has made them."""
    built = output.with_suffix(".o")
    if target.name == "ptx":
        run("ptxas", f"-arch={target.cpu}", "-c", output, "-o", built)
    elif output != built:
        run(LLVM / "llvm-mc", f"-triple={target.triple}", f"-mcpu={target.cpu}", "-filetype=obj", output, "-o", built)
    data = built.read_bytes()
    header, section = ("<32xI10xHH", "<8xI8xI") if data[4] == 1 else ("<40xQ10xHH", "<8xQ16xQ")
    table, stride, count = struct.unpack_from(header, data)
    sections = (struct.unpack_from(section, data, table + index * stride) for index in range(count))
    return sum(size for flags, size in sections if flags & 4)


def timed(command: list[str | Path], cost: Cost) -> None:
    start = time.perf_counter()
    child = subprocess.Popen(command)
    _, status, usage = os.wait4(child.pid, 0)
    cost.wall_seconds += time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    cost.cpu_seconds += usage.ru_utime + usage.ru_stime
    cost.peak_kib = max(cost.peak_kib, usage.ru_maxrss)


def compare(row: str, extra_flags: list[str], scratch: Path) -> tuple[Cost, Cost]:
    """What llc and xllc spend on all the inputs of a row."""
    is_fast = row == FAST_PATH
    target, costs = TARGETS[row.split()[0]], (Cost(), Cost())
    output = scratch / ("out.o" if is_fast else "out.s")
    flags = [*(["-O0", "-filetype=obj"] if is_fast else ["-O2"]), *target.llc_flags]
    for module in modules(target):
        source = scratch / "in.bc" if is_fast else module
        if is_fast:
            run(LLVM / "llvm-as", module, "-o", source)
        for compiler, extra, cost in zip((LLVM / "llc", XLLC), ([], extra_flags), costs):
            timed([compiler, *flags, *extra, source, "-o", output], cost)
            cost.code_bytes += code_bytes(target, output)
            if not is_fast:
                cost.issues += len(re.findall(target.issue_pattern, output.read_text(), re.MULTILINE))
    return costs


def largest_passes(target: Target) -> str:
    times: Counter[str] = Counter()
    for module in modules(target):
        command: list[str | Path] = [XLLC, "-threads=1", "-time-passes", "-filetype=asm", *target.llc_flags, module]
        report = subprocess.run([*command, "-o", os.devnull], capture_output=True, text=True, check=True).stderr
        for milliseconds, name in re.findall(r"([\d.]+) ms .*% +(\S+)", report):
            times[name] += round(1000 * float(milliseconds))
    total = times.pop("Total")
    return ", ".join(f"`{name}` {share / total:.0%}" for name, share in times.most_common(LARGEST_PASSES))


def main() -> None:
    rows = [*TARGETS, FAST_PATH]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=rows, help="all of them unless given")
    parser.add_argument("--flag", action="append", default=[], help="a flag for xllc alone")
    parser.add_argument("--chart", type=Path, help="also draw the speed-ups, as SVG")
    parser.add_argument("--passes", action="store_true", help="also list the passes that take longest")
    parser.add_argument("--worst", type=int, default=5, help="how many of each target's worst functions to list")
    arguments = parser.parse_args()
    chosen: list[str] = arguments.target or rows
    print("| Target | CPU speed-up | Wall speed-up | Peak memory | Code bytes | Packets or instructions |")
    print("|---|---|---|---|---|---|")
    speedups: dict[str, float] = {}
    for row in chosen:
        with tempfile.TemporaryDirectory() as folder:
            theirs, ours = compare(row, arguments.flag, Path(folder))
        speedups[row] = theirs.cpu_seconds / ours.cpu_seconds
        cells = [
            f"{speedups[row]:.1f}x",
            f"{theirs.wall_seconds / ours.wall_seconds:.1f}x",
            f"{ours.peak_kib / theirs.peak_kib:.2f}",
            f"{ours.code_bytes / theirs.code_bytes:.2f}",
            f"{ours.issues / theirs.issues:.2f}" if theirs.issues else "-",
        ]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)
    if arguments.chart:
        arguments.chart.write_text(bar_chart("llc's CPU time over xllc's", speedups))
    print("\n| Target | Worst functions | Packets or instructions | llc's | Ratio |\n|---|---|---|---|---|")
    for row in (each for each in chosen if each in TARGETS):
        for case in worst_cases(TARGETS[row], [XLLC, *arguments.flag])[: arguments.worst]:
            print(f"| {row} | `{case.name}` | {case.ours} | {case.theirs} | {case.ratio:.2f} |", flush=True)
    if arguments.passes:
        print("\n| Target | Largest shares of xllc's time |\n|---|---|")
        for row in (each for each in chosen if each in TARGETS):
            print(f"| {row} | {largest_passes(TARGETS[row])} |", flush=True)


if __name__ == "__main__":
    main()
