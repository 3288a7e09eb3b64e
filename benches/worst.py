"""Finds the functions for which xllc's code is longest beside llc's."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inputs import LLVM, Target, modules, own_modules, run

# In a shorter function, a few instructions would decide the ratio.
LEAST_ISSUES = 30
FUNCTION = re.compile(r"^\s*\.type\s+(\S+),\s*[@%]function|\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    name: str
    ours: int
    theirs: int

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


def issues_by_function(target: Target, compiler: Sequence[str | Path], module: Path) -> dict[str, int]:
    parts = FUNCTION.split(run(*compiler, "-O2", *target.llc_flags, module, "-o", "-").decode())
    return {
        symbol or kernel: len(re.findall(target.issue_pattern, text, re.MULTILINE))
        for symbol, kernel, text in zip(parts[1::3], parts[2::3], parts[3::3])
    }


def worst_cases(target: Target, xllc: list[str | Path]) -> list[Case]:
    """The functions of all the target's inputs, the worst first."""
    cases = []
    with tempfile.TemporaryDirectory() as folder:
        for module in [*modules(target), *own_modules(target, Path(folder))]:
            ours, theirs = (issues_by_function(target, each, module) for each in (xllc, [LLVM / "llc"]))
            long = (name for name, count in theirs.items() if count >= LEAST_ISSUES)
            cases += [Case(f"{module.stem}: {name}", ours[name], theirs[name]) for name in long]
    return sorted(cases, key=lambda case: case.ratio, reverse=True)
