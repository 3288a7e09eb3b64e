//! What a compilation gives.

use xllc_backend::target::KernelResources;

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) bytes: Vec<u8>,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) log: String,
}

impl Output {
    /// The assembly text or the object file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The module's GPU kernels, in source order.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// What [flags](crate::Options::flags) such as `-print-after` and `-time-passes` print.
    pub fn log(&self) -> &str {
        &self.log
    }
}

/// What a GPU kernel needs, together with all that it may call.
///
/// PTX has no registers or stack until `ptxas` compiles it, so those figures are `None` there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub(crate) name: String,
    pub(crate) resources: KernelResources,
}

impl Kernel {
    /// Its name in the IR.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size of its arguments, with their padding and any implicit ones.
    pub fn argument_bytes(&self) -> u64 {
        self.resources.argument_bytes
    }

    /// The shared memory (LDS) of a group of threads, without what the launch adds.
    pub fn shared_bytes(&self) -> u64 {
        self.resources.shared_bytes
    }

    /// The registers that each thread has to itself.
    pub fn vector_registers(&self) -> Option<u32> {
        self.resources.allocation.map(|allocation| allocation.vector_registers)
    }

    /// The registers that a wave shares.
    pub fn scalar_registers(&self) -> Option<u32> {
        self.resources.allocation.map(|allocation| allocation.scalar_registers)
    }

    /// The stack (scratch memory) that the code object asks for, for each thread.
    pub fn stack_bytes(&self) -> Option<u64> {
        self.resources.allocation.map(|allocation| allocation.stack_bytes)
    }

    /// Whether recursion, a variable `alloca` or an unknown callee may need more stack than that.
    pub fn has_dynamic_stack(&self) -> Option<bool> {
        self.resources.allocation.map(|allocation| allocation.has_dynamic_stack)
    }

    /// The most waves that these needs let one SIMD unit hold.
    pub fn occupancy(&self) -> Option<u32> {
        self.resources.allocation.map(|allocation| allocation.occupancy)
    }
}
