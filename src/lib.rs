//! xllc compiles LLVM IR to machine code.
