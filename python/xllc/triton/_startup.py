"""Imported by `xllc.pth` when Python starts with `XLLC_TRITON` set. It enables xllc if Triton is ever imported."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import VARIABLE, _caches, _install


def _enable_as_asked() -> None:
    """PyTorch may be in the middle of a compilation, and there is nothing to forget yet."""
    setting = os.environ.get(VARIABLE, "")
    if setting not in ("", "0", "1", "strict"):
        raise ValueError(f"{VARIABLE} takes 0, 1 or strict, not {setting!r}")
    if setting in ("1", "strict"):
        _install(setting == "strict")


class _TritonWatcher:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "triton":
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec is not None and spec.loader is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_enable(module: ModuleType) -> None:
                execute(module)
                _enable_as_asked()

            loader.exec_module = execute_and_enable
        return spec


if os.environ[VARIABLE] != "0":
    _caches.tag_graphs(_caches.tag(os.environ[VARIABLE] == "strict"))
sys.meta_path.insert(0, _TritonWatcher())
