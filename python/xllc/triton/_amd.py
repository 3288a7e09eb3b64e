"""Triton's compiler for AMD, with xllc as the stages that make assembly and the code object."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from triton import knobs
from triton.backends.amd import compiler as stock

import xllc

from . import _caches, _refusals


class Backend(stock.HIPBackend):  # type: ignore[misc]
    is_strict = False
    _made: tuple[str, bytes] | None = None
    """The latest assembly, and its code object."""

    def hash(self) -> str:
        """Triton and Inductor put this in the keys of their caches."""
        return f"{super().hash()}{_caches.tag(self.is_strict)}"

    def make_amdgcn(self, source: str, metadata: dict[str, Any], options: Any) -> str:
        try:
            self._made = translate(source, metadata, options)
            return self._made[0]
        except xllc.Error as error:
            _refusals.report(error, self.is_strict)
        return str(super().make_amdgcn(source, metadata, options))

    def make_hsaco(self, assembly: str, metadata: dict[str, Any], options: Any) -> bytes:
        """Text that is not xllc's, as when the user overrides it, goes to Triton's assembler."""
        if self._made is not None and self._made[0] == assembly:
            return self._made[1]
        return bytes(super().make_hsaco(assembly, metadata, options))


class StrictBackend(Backend):
    is_strict = True


def translate(source: str, metadata: dict[str, Any], options: Any) -> tuple[str, bytes]:
    compile = partial(
        xllc.compile,
        source,
        triple="amdgcn-amd-amdhsa",
        cpu=options.arch,
        features="+xnack" if knobs.compilation.enable_asan else None,
        file_name="<Triton's LLVM IR>",
        flags=["-fp-contract=fast"] if options.enable_fp_fusion else [],
    )
    with ThreadPoolExecutor(1) as beside:
        assembly = beside.submit(compile, file_type="asm")
        output = compile(file_type="shared")
    (kernel,) = output.kernels
    metadata["name"] = kernel.name
    text = assembly.result().text
    if knobs.amd.dump_amdgcn:
        print(text)
    return text, output.code
