"""xllc in the place of LLVM's code generator, in Triton and so in `torch.compile`."""

import dataclasses
import importlib
import os
import re
from typing import Any

from . import _caches

__all__ = ["disable", "enable"]

VARIABLE = "XLLC_TRITON"
OLDEST, NEWEST = (3, 6), (3, 9)

VENDORS = ("nvidia", "amd")

_stock: dict[str, Any] = {}
"""Triton's own back ends, while ours have their places."""


def enable(*, strict: bool = False) -> None:
    """From now on xllc compiles Triton's kernels for NVIDIA and AMD, in this process and in those that it starts.

    A kernel that xllc refuses goes to Triton's own LLVM, with a warning; with `strict` it raises `xllc.Error`.
    """
    if _install(strict):
        os.environ[VARIABLE] = "strict" if strict else "1"
        _caches.switch(_caches.tag(strict))


def disable() -> None:
    """Gives Triton its own code generator back."""
    os.environ.pop(VARIABLE, None)
    if _stock:
        _backends().update(_stock)
        _stock.clear()
        _caches.switch("")


def _install(strict: bool) -> bool:
    """Says whether that changed the back end."""
    backends, is_new = _backends(), False
    for vendor in backends.keys() & VENDORS:
        ours = importlib.import_module(f"._{vendor}", __name__)
        compiler = ours.StrictBackend if strict else ours.Backend
        is_new |= backends[vendor].compiler is not compiler
        backends[vendor] = dataclasses.replace(_stock.setdefault(vendor, backends[vendor]), compiler=compiler)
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
    if backends.keys().isdisjoint(VENDORS):
        raise RuntimeError("this build of Triton has no back end for NVIDIA or AMD, which are those that xllc replaces")
    return backends
