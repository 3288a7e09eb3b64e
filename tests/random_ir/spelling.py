"""Spells the tests for a target, as functions or as kernels."""

import re
from dataclasses import dataclass, field

from .programs import BUFFERS, CALLS, LOCAL, WRITTEN, Test
from .targets import Target


@dataclass(frozen=True)
class Dialect:
    words: dict[str, str] = field(default_factory=dict)  # for the capitals in the generator's text; others go
    convention: str = ""
    thread_id: str = ""
    block_id: str = ""
    unused: str = ""  # one more parameter, of four bytes


_GPU = {"GLOBAL": "addrspace(1)", "LOCAL": "addrspace(3)", "CONSTANT": "addrspace(4)", "SHARE": "%call"}
_DIALECTS = {
    "nvptx64": Dialect(
        _GPU, "ptx_kernel", "llvm.nvvm.read.ptx.sreg.tid.x", "llvm.nvvm.read.ptx.sreg.ctaid.x"
    ),
    "amdgcn": Dialect(
        _GPU | {"PRIVATE": "addrspace(5)", "ALLOCA": ", addrspace(5)"},
        "amdgpu_kernel",
        "llvm.amdgcn.workitem.id.x",
        "llvm.amdgcn.workgroup.id.x",
        # Without this llc moves allocas to LDS, and on SI reads the block's size from among the arguments.
        ", ptr addrspace(3) %unused",
    ),
}


def _define(test: Test, dialect: Dialect) -> str:
    """A kernel's thread first finds its own share of each written buffer."""
    gpu = bool(dialect.convention)
    attributes = {"data": "", "spare": "noalias", "results": "noalias", "table": "noalias readonly"}
    pointers = [
        f"ptr GLOBAL {attributes[name]} %{name}{'.all' * (gpu and name in WRITTEN)}" for name in BUFFERS
    ]
    helpers = test.function.helpers
    lines = [table for each in (test.function, *helpers) for table in each.tables]
    lines += [f"{each.heading} {each.attributes} {{\nentry:\n{each.body()}\n}}" for each in helpers]
    lines.append(
        f"define {dialect.convention} void @{test.function.name}({', '.join(pointers)}, i32 %x, i64 %y{dialect.unused})"
    )
    lines.append(f"{test.function.attributes} {{\nentry:")
    if gpu:
        lines.append(f"%call = call i32 @{dialect.block_id if test.uniform else dialect.thread_id}()")
        lines += [
            f"%{x} = getelementptr [{BUFFERS[x]} x i8], ptr GLOBAL %{x}.all, i32 %call" for x in WRITTEN
        ]
    return "\n".join([*lines, test.function.body(), "}\n"])


def module(tests: list[Test], target: Target) -> str:
    """The tests as IR that lacks only its target and the declarations of intrinsics."""
    dialect = _DIALECTS.get(target.architecture, Dialect({"SHARE": "0"}))
    text = f"@local = internal LOCAL global [{CALLS * LOCAL} x i8] undef, align 16\n"
    if not target.is_gpu:
        text += f"@tests = constant [{len(tests)} x ptr] [{', '.join(f'ptr @{t.function.name}' for t in tests)}]\n"
    text += "".join(_define(test, dialect) for test in tests)
    if target.is_gpu:  # llc's dynamic allocas do not work in the runner
        text = re.sub(r"alloca i8, i32 [^,]+", "alloca [160 x i8]", text)
    text = re.sub(r"FLAT_(\w+)", r"\1" if target.name == "si" else "", text)  # SI has no generic pointers
    text = re.sub("GLOBAL|LOCAL|CONSTANT|PRIVATE|ALLOCA|SHARE", lambda word: dialect.words.get(word[0], ""), text)
    return re.sub(r"addrspacecast( ptr (\S*) .* to ptr \2)$", r"bitcast\1", text, flags=re.MULTILINE)
