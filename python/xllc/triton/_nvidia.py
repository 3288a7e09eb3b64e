"""Triton's compiler for NVIDIA, with xllc as the stage that makes PTX."""

import re
import warnings
from typing import Any

from triton import knobs
from triton.backends.nvidia import compiler as stock

import xllc

_reported: set[str] = set()


class Backend(stock.CUDABackend):  # type: ignore[misc]
    @classmethod
    def cache_tag(cls) -> str:
        return f"+xllc-{xllc.__version__}"

    def hash(self) -> str:
        """Triton and Inductor put this in the keys of their caches."""
        return f"{super().hash()}{self.cache_tag()}"

    def make_ptx(self, source: str, metadata: dict[str, Any], options: Any, capability: int) -> str:
        try:
            return translate(source, metadata, options, capability)
        except xllc.Error as error:
            self.report(error)
        return str(super().make_ptx(source, metadata, options, capability))

    def report(self, error: xllc.Error) -> None:
        if error.message not in _reported:
            _reported.add(error.message)
            warnings.warn(f"xllc refused a kernel, so Triton's own LLVM compiles it:\n{error}", stacklevel=2)


class StrictBackend(Backend):
    @classmethod
    def cache_tag(cls) -> str:
        """The lenient back end's cache may hold kernels that LLVM made."""
        return f"{super().cache_tag()}-strict"

    def report(self, error: xllc.Error) -> None:
        raise error


def translate(source: str, metadata: dict[str, Any], options: Any, capability: int) -> str:
    output = xllc.compile(
        source,
        triple="nvptx64-nvidia-cuda",
        cpu=stock.sm_arch_from_capability(capability),
        features=stock.get_features(options, capability),
        file_name="<Triton's LLVM IR>",
        flags=["-fp-contract=fast"] if options.enable_fp_fusion else [],
    )
    (kernel,) = output.kernels
    metadata["name"] = kernel.name
    # Triton's inline PTX may need all that its ptxas knows.
    major, minor = divmod(stock.get_ptx_version_from_options(options, capability), 10)
    ptx = re.sub(r"^\.version .*", f".version {major}.{minor}", output.text, count=1, flags=re.MULTILINE)
    # With `debug`, ptxas would not optimise.
    if not knobs.compilation.dump_ir_extract_di_local_variables:
        ptx = re.sub(r"^(\.target \w+), debug", r"\1", ptx, count=1, flags=re.MULTILINE)
    if knobs.nvidia.dump_nvptx:
        print(ptx)
    return ptx
