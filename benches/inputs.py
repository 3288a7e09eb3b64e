"""Builds the benchmarks' inputs under target/bench-inputs: real C libraries and OpenCL kernels, as LLVM IR."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / "target/bench-inputs"
LLVM = Path("/usr/lib/llvm-22/bin")
MUSL = ROOT / "target/tools/ziglang/lib/libc/include"
LIBDEVICE = ROOT / "target/tools/nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"
BODY = "__clang_ocl_kern_imp_"  # clang makes each kernel a stub that calls a function of this prefix


@dataclass(frozen=True)
class Target:
    name: str
    triple: str
    cpu: str
    clang: tuple[str, ...]
    issue_pattern: str  # matches once for each packet or instruction in the assembly
    llc: tuple[str, ...] = ()
    libclc: str = ""  # empty for a CPU

    @property
    def llc_flags(self) -> list[str]:
        return [f"-mtriple={self.triple}", f"-mcpu={self.cpu}", *self.llc]


def musl(architecture: str) -> tuple[str, ...]:
    return ("-fno-pic", "-nostdlibinc", f"-idirafter{MUSL}/{architecture}-linux-musl", f"-idirafter{MUSL}/generic-musl")


INSTRUCTION = r"^\t[a-z]"
GCN = r"^\s+(?:[sv]|ds|buffer|flat|global|scratch)_\w+(?!\w| =)"
TARGETS = {
    target.name: target
    for target in (
        Target(
            "hexagon",
            "hexagon-unknown-linux-musl",
            "hexagonv67",
            ("-mv67", *musl("hexagon")),
            r"^\s*\{",
            ("-relocation-model=static", "-hexagon-small-data-threshold=0"),
        ),
        Target(
            "ptx",
            "nvptx64-nvidia-cuda",
            "sm_80",
            ("-march=sm_80", "--cuda-feature=+ptx80"),
            r"^\s+[a-z@].*;",
            ("-mattr=+ptx80",),
            "nvptx64--nvidiacl",
        ),
        Target("si", "amdgcn-mesa-mesa3d", "tahiti", ("-mcpu=tahiti",), GCN, libclc="tahiti-amdgcn-mesa-mesa3d"),
        Target("gfx9", "amdgcn-amd-amdhsa", "gfx900", ("-mcpu=gfx900",), GCN, libclc="amdgcn-amd-amdhsa"),
        Target("cdna", "amdgcn-amd-amdhsa", "gfx942", ("-mcpu=gfx942",), GCN, libclc="amdgcn-amd-amdhsa"),
        Target("rdna", "amdgcn-amd-amdhsa", "gfx1100", ("-mcpu=gfx1100",), GCN, libclc="amdgcn-amd-amdhsa"),
        Target("x86", "x86_64-unknown-linux-gnu", "x86-64", ("-fPIE",), INSTRUCTION, ("-relocation-model=pic",)),
        Target(
            "arm",
            "armv7-unknown-linux-musleabihf",
            "generic",
            ("-march=armv7-a", "-marm", "-mfpu=vfpv3-d16", "-mfloat-abi=hard", *musl("arm")),
            INSTRUCTION,
            ("-mattr=+vfp3d16,-neon,-d32", "-relocation-model=static"),
        ),
    )
}

# The crate that carries each library's source, its version, and the files.
LIBRARIES = (
    ("libz-sys", "1.1.22", "src/zlib/[!g]*.c"),
    ("lz4-sys", "1.11.1", "liblz4/lib/lz4.c"),
    ("lz4-sys", "1.11.1", "liblz4/lib/lz4hc.c"),
    ("lua-src", "547.0.0", "lua-5.4.7/*.c"),
)
HASHCAT = """KERNEL_STATIC INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=1 DEVICE_TYPE=4 VENDOR_ID=16
    VECT_SIZE=1 CUDA_ARCH=800 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11
    ATTACK_KERN=3 ATTACK_MODE=3"""
# Each program's Debian package, its file there, the kernels that are kept, and its macros.
KERNELS = (
    ("hashcat-data", "usr/share/hashcat/OpenCL/m00000_a3-optimized.cl", "m00000_[ms]04", HASHCAT),
    ("hashcat-data", "usr/share/hashcat/OpenCL/m00100_a3-optimized.cl", "m00100_[ms]04", HASHCAT),
    ("darktable", "usr/share/darktable/kernels/nlmeans.cl", "nlmeans_(init|horiz|vert)", ""),
)
OWN_PROGRAMS = ("benches/own/*.c", "tests/programs/dsp/*.c")
OWN_KERNELS = ("benches/own/*.cl",)


def run(*words: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    return subprocess.run(words, input=stdin, stdout=subprocess.PIPE, cwd=cwd, check=True).stdout


def crate(name: str, version: str) -> Path:
    user = HOME / "sources" / name
    user.mkdir(parents=True, exist_ok=True)
    (user / "lib.rs").touch()
    (user / "Cargo.toml").write_text(
        '[package]\nname = "user"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
        f'[dependencies]\n{name} = {{ version = "={version}", default-features = false }}\n'
    )
    packages = json.loads(run("cargo", "metadata", "-q", "--format-version=1", cwd=user))["packages"]
    return Path(next(each["manifest_path"] for each in packages if each["name"] == name)).parent


def debian_package(name: str) -> Path:
    """A package's files, unpacked instead of installed."""
    folder = HOME / "sources" / name
    if not (folder / "usr").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run("apt-get", "download", "-qq", name, cwd=folder)
        run("dpkg", "-x", next(folder.glob("*.deb")), folder)
    return folder


def compile_c(target: Target, source: Path, output: Path) -> None:
    flags = [f"--target={target.triple}", *target.clang, "-O2", "-w", "-DNDEBUG", "-S", "-emit-llvm"]
    run(LLVM / "clang", *flags, source, "-o", output)


def compile_opencl(target: Target, source: Path, wanted: str, macros: str, output: Path) -> None:
    """What a driver hands to its back end: libclc linked in, the rest internalised, and LLVM's -O2."""
    libraries = [f"/usr/lib/clc/{target.libclc}.bc", *[str(LIBDEVICE)] * (target.name == "ptx")]
    flags = [f"--target={target.triple}", *target.clang, "-xcl", "-cl-std=CL1.2", "-nogpulib", "-w", "-O2"]
    flags += ["-Xclang", "-disable-llvm-passes", f"-I{source.parent}", *(f"-D{each}" for each in macros.split())]
    flags += [word for each in libraries for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", each)]
    raw = run(LLVM / "clang", *flags, "-emit-llvm", "-c", source, "-o", "-")
    names = run(LLVM / "llvm-nm", "--just-symbol-name", "-", stdin=raw).decode().split()
    kernels = [name for name in names if re.fullmatch(wanted, name)]
    options = [f"-internalize-public-api-list={','.join(kernels)}", "-passes=internalize,globaldce,default<O2>"]
    options += [f"-force-remove-attribute={BODY}{name}:noinline" for name in kernels]
    run(LLVM / "opt", *target.llc_flags, *options, "-S", "-o", output, stdin=raw)


def build_libraries(target: Target, folder: Path) -> None:
    for name, version, files in LIBRARIES:
        for source in sorted(crate(name, version).glob(files)):
            compile_c(target, source, folder / f"{name}-{source.stem}.ll")


def build_kernels(target: Target, folder: Path) -> None:
    for package, path, wanted, macros in KERNELS:
        source = debian_package(package) / path
        compile_opencl(target, source, wanted, macros, folder / f"{source.stem}.ll")


def own_modules(target: Target, folder: Path) -> list[Path]:
    """Builds the project's own programs or kernels in a folder. They are too small to be timed."""
    sources = [source for pattern in (OWN_KERNELS if target.libclc else OWN_PROGRAMS) for source in ROOT.glob(pattern)]
    outputs = [folder / f"own-{source.stem}.ll" for source in sources]
    for source, output in zip(sources, outputs):
        if target.libclc:
            compile_opencl(target, source, "|".join(re.findall(r"kernel void (\w+)", source.read_text())), "", output)
        else:
            compile_c(target, source, output)
    return sorted(outputs)


def modules(target: Target) -> list[Path]:
    """The target's inputs, built on first use."""
    folder = HOME / target.name
    if not folder.exists():
        draft = HOME / f"draft-{target.name}"
        draft.mkdir(parents=True, exist_ok=True)
        (build_kernels if target.libclc else build_libraries)(target, draft)
        draft.rename(folder)
    return sorted(folder.glob("*.ll"))
