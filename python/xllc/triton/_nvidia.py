"""Triton's compiler for NVIDIA, with xllc as the stage that makes PTX."""

from typing import Any

from triton import knobs
from triton.backends.nvidia import compiler as stock

import xllc

from . import _caches, _refusals

LATEST_PTX = 91
"""The last version that xllc knows, in tenths."""


class Backend(stock.CUDABackend):  # type: ignore[misc]
    is_strict = False

    def hash(self) -> str:
        """Triton and Inductor put this in the keys of their caches."""
        return f"{super().hash()}{_caches.tag(self.is_strict)}"

    def make_ptx(self, source: str, metadata: dict[str, Any], options: Any, capability: int) -> str:
        try:
            return translate(source, metadata, options, capability)
        except xllc.Error as error:
            _refusals.report(error, self.is_strict)
        return str(super().make_ptx(source, metadata, options, capability))


class StrictBackend(Backend):
    is_strict = True


def translate(source: str, metadata: dict[str, Any], options: Any, capability: int) -> str:
    version = stock.get_ptx_version_from_options(options, capability)
    output = xllc.compile(
        source,
        triple="nvptx64-nvidia-cuda",
        cpu=stock.sm_arch_from_capability(capability),
        features=f"+ptx{min(version, LATEST_PTX)}",
        file_name="<Triton's LLVM IR>",
        flags=["-fp-contract=fast"] if options.enable_fp_fusion else [],
    )
    (kernel,) = output.kernels
    metadata["name"] = kernel.name
    banner, _, rest = output.text.partition(".version ")
    _, target, body = rest.split("\n", 2)
    # With `debug`, ptxas would not optimise.
    if not knobs.compilation.dump_ir_extract_di_local_variables:
        target = target.removesuffix(", debug")
    # Triton's inline PTX may need all that its ptxas knows.
    ptx = f"{banner}.version {version // 10}.{version % 10}\n{target}\n{body}"
    if knobs.nvidia.dump_nvptx:
        print(ptx)
    return ptx
