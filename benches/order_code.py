"""Rewrites src/bin/hot-functions.txt: the functions that compiling for PTX runs, the most widely used first.

PTX has the shortest compilations, so mapping the program's code costs them most; other targets share the front half.
"""

import re
import tempfile
from collections import Counter
from pathlib import Path

from inputs import ROOT, TARGETS, modules, run

XLLC = ROOT / "target/release/xllc"
HEADER = "# Written by scripts/order-code, for build.rs. A stale name is harmless.\n"


def aliases() -> dict[str, list[str]]:
    """Equal functions are merged, and the section has the name of only one of them."""
    rows = [line.split() for line in run("nm", "--defined-only", XLLC).decode().splitlines()]
    at: dict[str, list[str]] = {}
    for address, _, name in rows:
        at.setdefault(address, []).append(name)
    return {name: names for names in at.values() for name in names}


def functions_run(module: Path) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "profile"
        tool = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={profile}"]
        run(*tool, XLLC, *TARGETS["ptx"].llc_flags, module, "-o", Path(folder) / "out")
        return set(re.findall(r"^c?fn=\(\d+\) (_ZN[^'\n]+|_R[^'\n]+)", profile.read_text(), re.MULTILINE))


def main() -> None:
    names = aliases()
    uses: Counter[str] = Counter()
    for module in [*modules(TARGETS["ptx"]), *sorted((ROOT / "examples").glob("*-ptx.ll"))]:
        uses.update({alias for name in functions_run(module) for alias in names.get(name, [])})
    ordered = sorted(uses, key=lambda name: (-uses[name], name))
    (ROOT / "src/bin/hot-functions.txt").write_text(HEADER + "".join(f"{name}\n" for name in ordered))


if __name__ == "__main__":
    main()
