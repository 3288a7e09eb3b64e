"""Keeps Triton and PyTorch from reusing what another back end made. PyTorch is touched only if it is loaded."""

import gc
import os
import re
import sys
from typing import Any

import xllc

TAG_VARIABLE = "TORCH_COMPILE_CACHE_KEY_TAG"


def tag(strict: bool) -> str:
    """For the keys of caches. The lenient back end's may hold kernels that LLVM made, so the strict one has its own."""
    return f"+xllc-{xllc.__version__}{'-strict' if strict else ''}"


def _retagged(users_own: str, new_tag: str) -> str:
    return re.sub(r"\+xllc-.*", "", users_own) + new_tag


def tag_graphs(new_tag: str) -> None:
    """PyTorch's cache of whole graphs holds compiled kernels, and its key does not ask Triton's back end."""
    os.environ[TAG_VARIABLE] = _retagged(os.environ.get(TAG_VARIABLE, ""), new_tag)
    config: Any = sys.modules.get("torch.compiler.config")
    if config:
        config.cache_key_tag = _retagged(config.cache_key_tag, new_tag)


def switch(new_tag: str) -> None:
    """Forgets what this process has compiled. The tag is empty for Triton's own back end."""
    from triton.runtime.jit import JITFunction

    tag_graphs(new_tag)
    for each in gc.get_objects():
        # Unlike `isinstance`, this wakes no lazy proxy.
        if issubclass(type(each), JITFunction):
            each.device_caches.clear()
    if utilities := sys.modules.get("torch.utils._triton"):
        utilities.triton_backend.cache_clear()
        utilities.triton_hash_with_backend.cache_clear()
    # Workers read the environment when they start, and the next compilation starts new ones.
    if workers := sys.modules.get("torch._inductor.async_compile"):
        workers.shutdown_compile_workers()
    if caches := sys.modules.get("torch._inductor.utils"):
        caches.clear_caches()
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
