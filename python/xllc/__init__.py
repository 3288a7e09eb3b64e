"""Compiles LLVM IR to machine code, as llc does, with no LLVM inside."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from . import _native

__all__ = ["Error", "Kernel", "Output", "compile"]
__version__ = _native.VERSION


class Error(Exception):
    """Why a module was not compiled. It prints as llc's errors do. Lines and columns count from 1."""

    def __init__(self, text: str, message: str, function: str | None, line: int | None, column: int | None) -> None:
        # Pickling, by which a worker process reports it, calls the class with these.
        super().__init__(text, message, function, line, column)
        self.message = message
        self.function = function
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Kernel:
    """What a GPU kernel needs, with all that it may call. For PTX, what ptxas decides is `None`."""

    name: str
    argument_bytes: int
    shared_bytes: int
    vector_registers: int | None
    scalar_registers: int | None
    stack_bytes: int | None
    has_dynamic_stack: bool | None
    occupancy: int | None


@dataclass(frozen=True)
class Output:
    """`code` is assembly, PTX or an ELF object. `log` is what flags such as `-time-passes` print."""

    code: bytes
    kernels: tuple[Kernel, ...]
    log: str

    @property
    def text(self) -> str:
        """Assembly or PTX as a string."""
        return self.code.decode()


def compile(
    ir: str | bytes | bytearray | memoryview,
    *,
    triple: str | None = None,
    cpu: str | None = None,
    features: str | None = None,
    opt_level: Literal[0, 1, 2, 3] = 2,
    file_type: Literal["asm", "obj", "shared"] = "asm",
    relocation_model: Literal["static", "pic"] = "static",
    threads: int = 0,
    file_name: str = "<input>",
    flags: Iterable[str] = (),
) -> Output:
    """Compiles a module, given as text or as bitcode. Other Python threads run meanwhile.

    The defaults are llc's, and `threads=0` is one for each core. `flags` are any others of the command line, such as
    `["-fp-contract=fast"]`. Raises `Error` for bad IR and for bad options.
    """
    if isinstance(flags, str):
        raise TypeError(f"flags must be a list of words, such as {flags.split()!r}")
    named = {
        "mtriple": triple,
        "mcpu": cpu,
        "mattr": features,
        "O": opt_level,
        "filetype": file_type,
        "relocation-model": relocation_model,
        "threads": threads,
    }
    words = [f"-{name}={value}" for name, value in named.items() if value is not None]
    source = ir.encode() if isinstance(ir, str) else bytes(memoryview(ir))
    try:
        code, kernels, log = _native.compile(source, [*words, *flags], file_name)
    except ValueError as failure:
        if type(failure) is not ValueError:
            raise
        raise Error(*failure.args) from None
    return Output(code, tuple(Kernel(**fields) for fields in kernels), log)
