//! What the shared kernel generator needs to know to offload loops to an NVIDIA GPU.

use xllc_backend::loopgen::Device;
use xllc_ir::CallingConvention;

pub static DEVICE: Device = Device {
    triple: "nvptx64-nvidia-cuda",
    kernel_convention: CallingConvention::PTX_KERNEL,
    kernel_name: "nest",
    positions: [
        [
            "llvm.nvvm.read.ptx.sreg.tid.x",
            "llvm.nvvm.read.ptx.sreg.ctaid.x",
            "llvm.nvvm.read.ptx.sreg.nctaid.x",
        ],
        [
            "llvm.nvvm.read.ptx.sreg.tid.y",
            "llvm.nvvm.read.ptx.sreg.ctaid.y",
            "llvm.nvvm.read.ptx.sreg.nctaid.y",
        ],
        [
            "llvm.nvvm.read.ptx.sreg.tid.z",
            "llvm.nvvm.read.ptx.sreg.ctaid.z",
            "llvm.nvvm.read.ptx.sreg.nctaid.z",
        ],
    ],
    launcher: include_str!("launcher.ll"),
};
