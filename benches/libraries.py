"""Compiles in this process, through the C interfaces of xllc and of LLVM."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass

from inputs import ROOT, Target

Compile = Callable[[bytes], object]
FAMILIES = ("X86", "ARM", "Hexagon", "NVPTX", "AMDGPU")


@dataclass(frozen=True)
class Request:
    target: Target
    level: int = 2
    is_object: bool = True

    @property
    def features(self) -> str:
        return ",".join(flag.removeprefix("-mattr=") for flag in self.target.llc if flag.startswith("-mattr="))

    @property
    def is_pic(self) -> bool:
        return "-relocation-model=pic" in self.target.llc

    @property
    def flags(self) -> list[str]:
        return [*self.target.llc_flags, f"-O{self.level}", f"-filetype={'obj' if self.is_object else 'asm'}"]


def pointer(library: ctypes.CDLL, name: str, *arguments: object) -> c_void_p:
    function = library[name]
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def xllc_compiler(request: Request) -> Compile:
    xllc = ctypes.CDLL(str(ROOT / "target/release/libxllc.so"))
    options = pointer(xllc, "xllc_options_new")
    for flag in [*request.flags, "-threads=1"]:
        xllc.xllc_options_add_flag(options, flag.encode())

    def compile_module(source: bytes) -> None:
        result = pointer(xllc, "xllc_compile", source, c_size_t(len(source)), options)
        if error := pointer(xllc, "xllc_result_error", result):
            raise SystemExit(ctypes.string_at(error).decode())
        xllc.xllc_result_free(result)

    return compile_module


def llvm_compiler(request: Request) -> Compile:
    llvm = ctypes.CDLL("libLLVM.so.22.1")
    for family in FAMILIES:
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
            llvm[f"LLVMInitialize{family}{part}"]()
    triple, target, message = request.target.triple.encode(), c_void_p(), c_char_p()
    if llvm.LLVMGetTargetFromTriple(triple, byref(target), byref(message)):
        raise SystemExit(repr(message.value))
    settings = (request.target.cpu.encode(), request.features.encode(), request.level, 1 + request.is_pic, 0)
    machine = pointer(llvm, "LLVMCreateTargetMachine", target, triple, *settings)

    def compile_module(source: bytes) -> None:
        context, module, code = pointer(llvm, "LLVMContextCreate"), c_void_p(), c_void_p()
        copy = pointer(llvm, "LLVMCreateMemoryBufferWithMemoryRangeCopy", source, c_size_t(len(source)), b"")
        if llvm.LLVMParseIRInContext(context, copy, byref(module), byref(message)):
            raise SystemExit(repr(message.value))
        if llvm.LLVMTargetMachineEmitToMemoryBuffer(machine, module, request.is_object, byref(message), byref(code)):
            raise SystemExit(repr(message.value))
        llvm.LLVMDisposeMemoryBuffer(code)
        llvm.LLVMContextDispose(context)

    return compile_module
