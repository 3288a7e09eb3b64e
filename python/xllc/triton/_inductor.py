"""Keeps PyTorch's compiler from reusing what another back end made. PyTorch is touched only if it is loaded."""

import os
import re
import sys
from typing import Any

TAG_VARIABLE = "TORCH_COMPILE_CACHE_KEY_TAG"


def separate_caches(cache_tag: str) -> None:
    """`cache_tag` starts with `+xllc-`, or is empty for Triton's own back end."""

    def tagged(users_own: str) -> str:
        return re.sub(r"\+xllc-.*", "", users_own) + cache_tag

    # The cache of whole graphs holds compiled kernels, and its key does not ask Triton's back end.
    os.environ[TAG_VARIABLE] = tagged(os.environ.get(TAG_VARIABLE, ""))
    config: Any = sys.modules.get("torch.compiler.config")
    if config:
        config.cache_key_tag = tagged(config.cache_key_tag)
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
