"""Compiles a function through the C API, links it with `cc`, and calls it.

python3 examples/jit.py PREFIX/lib/libxllc.so
"""

import ctypes
import subprocess
import sys
import tempfile
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

XLLC_OBJECT = 1
XLLC_PIC = 1

SOURCE = b"""
define i64 @square(i64 %x) {
  %y = mul i64 %x, %x
  ret i64 %y
}
"""


class CompileError(Exception):
    pass


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name, result, parameters in (
        ("xllc_options_new", c_void_p, ()),
        ("xllc_options_free", None, (c_void_p,)),
        ("xllc_options_set_file_type", None, (c_void_p, c_int)),
        ("xllc_options_set_relocation_model", None, (c_void_p, c_int)),
        ("xllc_compile", c_void_p, (c_char_p, c_size_t, c_void_p)),
        ("xllc_result_free", None, (c_void_p,)),
        ("xllc_result_error", c_char_p, (c_void_p,)),
        ("xllc_result_data", c_void_p, (c_void_p,)),
        ("xllc_result_size", c_size_t, (c_void_p,)),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


def compile_object(xllc: ctypes.CDLL, source: bytes) -> bytes:
    """Position-independent code for this machine, since neither the module nor the options name a target."""
    options = xllc.xllc_options_new()
    xllc.xllc_options_set_file_type(options, XLLC_OBJECT)
    xllc.xllc_options_set_relocation_model(options, XLLC_PIC)
    result = xllc.xllc_compile(source, len(source), options)
    try:
        if error := xllc.xllc_result_error(result):
            raise CompileError(error.decode())
        return ctypes.string_at(xllc.xllc_result_data(result), xllc.xllc_result_size(result))
    finally:
        xllc.xllc_result_free(result)
        xllc.xllc_options_free(options)


def main() -> None:
    xllc = load(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        code, shared = Path(folder, "square.o"), Path(folder, "square.so")
        code.write_bytes(compile_object(xllc, SOURCE))
        subprocess.run(["cc", "-shared", code, "-o", shared], check=True)
        square = ctypes.CDLL(str(shared)).square
        square.restype, square.argtypes = ctypes.c_int64, (ctypes.c_int64,)
        print("square(-3000000000) =", square(-3_000_000_000))
    try:
        compile_object(xllc, SOURCE.replace(b"%x, %x", b"%x, %z"))
    except CompileError as error:
        print(error)


if __name__ == "__main__":
    main()
