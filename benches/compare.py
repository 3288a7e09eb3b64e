"""Compiles real programs with xllc and with llc-22, taking turns, and prints their time and code side by side."""

import argparse
import os
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from inputs import LLVM, ROOT, TARGETS, Target, modules, run


@dataclass
class Cost:
    seconds: float = 0
    code_bytes: int = 0
    issues: int = 0  # packets on Hexagon; elsewhere, instructions in the assembly


def code_bytes(target: Target, assembly: Path) -> int:
    """The size of the executable sections, once the vendor's assembler has made them."""
    output = assembly.with_suffix(".o")
    if target.name == "ptx":
        run("ptxas", f"-arch={target.cpu}", "-c", assembly, "-o", output)
    else:
        run(LLVM / "llvm-mc", f"-triple={target.triple}", f"-mcpu={target.cpu}", "-filetype=obj", assembly, "-o", output)
    data = output.read_bytes()
    header, section = ("<32xI10xHH", "<8xI8xI") if data[4] == 1 else ("<40xQ10xHH", "<8xQ16xQ")
    table, stride, count = struct.unpack_from(header, data)
    sections = (struct.unpack_from(section, data, table + index * stride) for index in range(count))
    return sum(size for flags, size in sections if flags & 4)


def measure(compiler: Path, target: Target, module: Path, cost: Cost) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out.s"
        child = subprocess.Popen([compiler, "-O2", *target.llc_flags, module, "-o", output])
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise SystemExit(f"{compiler.name} failed on {module}")
        cost.seconds += usage.ru_utime + usage.ru_stime
        cost.code_bytes += code_bytes(target, output)
        cost.issues += len(re.findall(target.issue_pattern, output.read_text(), re.MULTILINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="all of them unless given")
    print("| Target | llc CPU s | xllc CPU s | Speed-up | Code bytes, xllc / llc | Packets or instructions, xllc / llc |")
    print("|---|---|---|---|---|---|")
    for name in parser.parse_args().target or TARGETS:
        theirs, ours = Cost(), Cost()
        for module in modules(TARGETS[name]):
            measure(LLVM / "llc", TARGETS[name], module, theirs)
            measure(ROOT / "target/release/xllc", TARGETS[name], module, ours)
        times = f"{theirs.seconds:.2f} | {ours.seconds:.3f} | {theirs.seconds / ours.seconds:.1f}x"
        code = f"{ours.code_bytes / theirs.code_bytes:.3f} | {ours.issues / theirs.issues:.3f}"
        print(f"| {name} | {times} | {code} |", flush=True)


if __name__ == "__main__":
    main()
