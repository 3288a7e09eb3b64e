"""xllc in the place of LLVM's code generator, in Triton and so in `torch.compile`."""

import dataclasses
import os
import re
from typing import Any

from . import _caches

__all__ = ["disable", "enable"]

VARIABLE = "XLLC_TRITON"
OLDEST, NEWEST = (3, 6), (3, 9)

_stock: Any = None
"""Triton's own back end for NVIDIA, while ours has its place."""


def enable(*, strict: bool = False) -> None:
    """From now on xllc compiles Triton's kernels for NVIDIA GPUs, in this process and in those that it starts.

    A kernel that xllc refuses goes to Triton's own LLVM, with a warning; with `strict` it raises `xllc.Error`.
    """
    if _install(strict):
        os.environ[VARIABLE] = "strict" if strict else "1"
        _caches.switch(_caches.tag(strict))


def disable() -> None:
    """Gives Triton its own code generator back."""
    global _stock
    os.environ.pop(VARIABLE, None)
    if _stock is not None:
        _backends()["nvidia"], _stock = _stock, None
        _caches.switch("")


def _install(strict: bool) -> bool:
    """Says whether that changed the back end."""
    global _stock
    backends = _backends()
    from . import _nvidia

    _stock = _stock or backends["nvidia"]
    compiler = _nvidia.StrictBackend if strict else _nvidia.Backend
    is_new = backends["nvidia"].compiler is not compiler
    backends["nvidia"] = dataclasses.replace(_stock, compiler=compiler)
    return is_new


def _backends() -> dict[str, Any]:
    """The table in which Triton looks for a target's compiler."""
    import triton
    import triton.backends

    release = tuple(int(number) for number in re.findall(r"\d+", triton.__version__)[:2])
    if not OLDEST <= release <= NEWEST:
        first, last = (".".join(map(str, each)) for each in (OLDEST, NEWEST))
        raise RuntimeError(f"xllc works with Triton {first} to {last}, and this is Triton {triton.__version__}")
    backends: dict[str, Any] = triton.backends.backends
    if "nvidia" not in backends:
        raise RuntimeError("this build of Triton has no back end for NVIDIA, which is the one that xllc replaces")
    return backends
