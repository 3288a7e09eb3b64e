"""Times Triton's compiler with its own LLVM and with xllc, for GPUs that need not be there."""

import os
import tempfile
from typing import Any

import triton
import triton.language as tl
import xllc.triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

TURNS = 3
# Each with the stages that LLVM's code generator, assembler and linker have.
GPUS = {
    "sm_90": (GPUTarget("cuda", 90, 32), ("ptx",)),
    "gfx942": (GPUTarget("hip", "gfx942", 64), ("amdgcn", "hsaco")),
    "gfx1100": (GPUTarget("hip", "gfx1100", 32), ("amdgcn", "hsaco")),
}


def add(left: tl.tensor, right: tl.tensor, out: tl.tensor) -> None:
    places = 1024 * tl.program_id(0) + tl.arange(0, 1024)
    tl.store(out + places, tl.load(left + places) + tl.load(right + places))


def product(left: tl.tensor, right: tl.tensor, out: tl.tensor) -> None:
    sides, depths = tl.arange(0, 128), tl.arange(0, 64)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, 4096, 64):
        rows = tl.load(left + 4096 * sides[:, None] + start + depths[None, :])
        total += tl.dot(rows, tl.load(right + 128 * (start + depths[:, None]) + sides[None, :]))
    tl.store(out + 128 * sides[:, None] + sides[None, :], tl.exp(total).to(tl.float16))


def microseconds(function: Any, gpu: str) -> tuple[int, int]:
    """Of the back end, and of the whole compilation."""
    (target, stages), kernel = GPUS[gpu], triton.jit(function)
    turns: list[Any] = []
    triton.knobs.compilation.listener = lambda times, **_: turns.append(times)
    for _ in range(TURNS):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["TRITON_CACHE_DIR"] = cache
            triton.compile(ASTSource(kernel, dict.fromkeys(kernel.arg_names, "*fp16")), target)
    back_ends = (sum(time for stage, time in turn.lowering_stages if stage in stages) for turn in turns)
    return min(back_ends), min(turn.total for turn in turns)


def speedups(function: Any, gpu: str) -> list[float]:
    stock = microseconds(function, gpu)
    xllc.triton.enable(strict=True)
    ours = microseconds(function, gpu)
    xllc.triton.disable()
    return [theirs / own for theirs, own in zip(stock, ours)]


def main() -> None:
    print("| Triton for | Back end | Whole compilation |\n|---|---|---|")
    for gpu in GPUS:
        cells = (f"{small:.1f}x / {large:.1f}x" for small, large in zip(speedups(add, gpu), speedups(product, gpu)))
        print(f"| {gpu} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
