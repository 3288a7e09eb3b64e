"""Runs a compiler's output for some tests: natively, under QEMU, or on the simulators."""

import json
import os
import re
import shlex
import struct
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .programs import BUFFERS, CALLS, WRITTEN, Buffers, Test
from .targets import Target

HERE = Path(__file__).parent
LLVM = Path("/usr/lib/llvm-22/bin")
SECONDS = 600
INSTRUCTION_LIMIT = 20_000_000


class Failure(Exception):
    """Says what went wrong, and how to see it again."""


def run(*words: str | Path, given: bytes = b"") -> bytes:
    command = shlex.join(map(str, words))
    try:
        done = subprocess.run(words, input=given, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise Failure(f"no answer in {SECONDS} s\n$ {command}") from None
    if done.returncode:
        raise Failure(f"status {done.returncode}: {done.stderr.decode(errors='replace')[:800]}\n$ {command}")
    return done.stdout


def assemble(target: Target, output: Path) -> Path:
    if output.suffix == ".o":
        return output
    result = output.with_suffix(".o")
    if target.name == "ptx":
        run(os.environ.get("PTXAS", "ptxas"), "-O0", f"-arch={target.cpu}", "-c", output, "-o", result)
    else:
        run(LLVM / "llvm-mc", f"-triple={target.triple}", *target.machine[1:], "-filetype=obj", output, "-o", result)
    return result


def _link(target: Target, code: Path) -> Path:
    program = code.with_name("program")
    sizes = [f"-D{name.upper()}={size}" for name, size in (BUFFERS | {"calls": CALLS}).items()]
    compiler: list[str | Path] = [LLVM / "clang", f"--target={target.triple}", f"--ld-path={LLVM}/ld.lld"]
    if target.architecture == "hexagon":  # Zig's wheel has the C library and the helpers, which Debian lacks
        compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "hexagon-linux-musl", "-mcpu=hexagonv67"]
    static = ["-static"] if target.architecture != "x86_64" else []
    if target.architecture == "armv7":  # libgcc has this helper of the ABI's only under a name of its own
        static.append("-Wl,--defsym=__aeabi_d2h=__gnu_d2h_ieee")
    run(*compiler, "-O2", *static, *sizes, HERE / "driver.c", code, "-lm", "-o", program)
    return program


def _emulator(target: Target, program: Path) -> list[str]:
    if target.name == "avx2":  # the host may be older
        return ["qemu-x86_64", "-cpu", "max"]
    if target.name == "x86":
        return []
    if target.architecture == "armv7":
        return ["qemu-arm", "-cpu", "cortex-a9"]
    plugin = program.with_name("aligned.so")
    if not plugin.exists():
        run(LLVM / "clang", "-O2", "-shared", "-fPIC", HERE / "aligned.c", "-o", plugin)
    symbols = run(LLVM / "llvm-nm", "--print-size", program).decode()
    tested = [(int(at, 16), int(size, 16)) for at, size in re.findall(r"(\w+) (\w+) [tT] s\d+_", symbols)]
    first, end = min(at for at, _ in tested), max(at + size for at, size in tested)
    return ["qemu-hexagon", "-cpu", "v67", "-plugin", f"{plugin},range={first:x}-{end:x}"]


def _on_cpu(tests: Sequence[Test], target: Target, output: Path) -> list[Buffers]:
    program, inputs = _link(target, assemble(target, output)), output.with_name("inputs")
    records = (b"".join(test.inputs.values()) + struct.pack("<QQ", *test.arguments) for test in tests)
    inputs.write_bytes(b"".join(records))
    written = run("prlimit", "--cpu=20", "--core=0", *_emulator(target, program), program, inputs)
    results: list[Buffers] = []
    for _ in tests:
        results.append({})
        for name in WRITTEN:
            size = CALLS * BUFFERS[name]
            results[-1][name], written = written[:size], written[size:]
    return results


def _loadable(target: Target, output: Path) -> Path:
    """The output as the runner takes it, once the vendor's assembler has accepted it."""
    assembled = assemble(target, output)
    if target.name != "gfx9":
        return output if target.name == "ptx" else assembled
    run(LLVM / "ld.lld", "-shared", "--no-undefined", assembled, "-o", output.with_suffix(".so"))
    return output.with_suffix(".so")


def _launch(test: Test, target: Target, code: Path, runner: Path) -> Buffers:
    folder = code.with_name(test.function.name)
    folder.mkdir(exist_ok=True)
    arguments: list[dict[str, object]] = []
    for name, data in test.inputs.items():
        (folder / f"{name}.in").write_bytes(data)
        arguments.append({"type": "buffer", "in": f"{name}.in", "out": f"{name}.out"})
    unused = [(4, 0)] if target.architecture == "amdgcn" else []
    for size, number in [*zip((4, 8), test.arguments), *unused]:
        arguments.append({"type": f"i{8 * size}", "bytes": number.to_bytes(size, "little").hex(), "align": size})
    many, one = [CALLS, 1, 1], [1, 1, 1]
    grid, block = (many, one) if test.uniform else (one, many)
    launch = {"kernel": test.function.name, "grid": grid, "block": block, "limit": INSTRUCTION_LIMIT, "args": arguments}
    (folder / "launch.json").write_text(json.dumps(launch))
    run(runner, code, folder / "launch.json")
    return {name: (folder / f"{name}.out").read_bytes() for name in WRITTEN}


def execute(tests: Sequence[Test], target: Target, output: Path, runner: Path) -> list[Buffers]:
    """The buffers that each test leaves."""
    if not target.is_gpu:
        return _on_cpu(tests, target, output)
    code = _loadable(target, output)
    return [_launch(test, target, code, runner) for test in tests]
