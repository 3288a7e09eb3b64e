"""What the user hears of a kernel that xllc refuses."""

import warnings

import xllc

_reported: set[str] = set()


def report(error: xllc.Error, is_strict: bool) -> None:
    """Raises the error, or else warns once for each reason."""
    if is_strict:
        raise error
    if error.message not in _reported:
        _reported.add(error.message)
        warnings.warn(f"xllc refused a kernel, so Triton's own LLVM compiles it:\n{error}", stacklevel=1)
