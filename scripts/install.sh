# shellcheck shell=bash
# Sourced by the other scripts, from the project's root: installs what a fresh Debian machine lacks.

TOOLS="$PWD/target/tools"
export PATH="$HOME/.cargo/bin:$PATH:$TOOLS/bin:$TOOLS/nvidia/cuda_nvcc/bin"
export ZIG_GLOBAL_CACHE_DIR="$TOOLS/zig-cache"
export PYTHONPATH="$TOOLS${PYTHONPATH:+:$PYTHONPATH}"

need_debian() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -q
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"
}

# need_python PROGRAM PACKAGE: puts the package under target/tools unless it is there.
need_python() {
    [ -z "$(find "$TOOLS" -path "*/bin/$1" -print -quit 2>/dev/null)" ] || return 0
    python3 -m pip --version >/dev/null 2>&1 || need_debian python3-pip
    local staging
    staging=$(mktemp -d)
    python3 -m pip install -q --disable-pip-version-check --root-user-action=ignore --target "$staging" "$2"
    mkdir -p "$TOOLS"
    cp -a "$staging/." "$TOOLS"
    rm -r "$staging"
}

# need_node PROGRAM PACKAGE: the same for a package of npm's.
need_node() {
    [ ! -e "$TOOLS/bin/$1" ] || return 0
    command -v npm >/dev/null || need_debian npm
    npm install --silent --global --prefix "$TOOLS" "$2"
}

need_rust() {
    need_debian gcc libc6-dev
    command -v cargo >/dev/null && return 0
    need_debian curl ca-certificates
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
}

need_oracles() {
    need_debian llvm-14 llvm-19 llvm-22 llvm-22-tools llvm-22-runtime clang-22 lld-22 qemu-user g++ python3 \
        g++-arm-linux-gnueabihf gdb-multiarch libclang-rt-22-dev make
    need_python ptxas nvidia-cuda-nvcc-cu12==12.9.86
    need_python python-zig ziglang==0.17.1
}
