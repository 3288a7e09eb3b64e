from typing import Any

VERSION: str

def compile(source: bytes, flags: list[str], name: str) -> tuple[bytes, list[dict[str, Any]], str]:
    """The code, the fields of each `Kernel`, and the log. A `ValueError` has the arguments of `Error`."""

def run(arguments: list[str]) -> bool: ...
