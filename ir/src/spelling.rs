//! Keywords that the reader and the printer share.

use crate::{CallingConvention, Flags, Op};

macro_rules! conventions {
    ($($name:literal $number:literal)*) => {
        impl CallingConvention {
            pub fn from_name(name: &[u8]) -> Option<Self> {
                match name {
                    $($name => Some(Self($number)),)*
                    [b'c', b'c', digits @ ..] => {
                        std::str::from_utf8(digits).ok()?.parse().ok().filter(|&number| number < 1024).map(Self)
                    }
                    _ => None,
                }
            }

            pub fn name(self) -> Option<&'static str> {
                let name: &[u8] = match self.0 { $($number => $name,)* _ => return None };
                std::str::from_utf8(name).ok()
            }
        }
    };
}

conventions! {
    b"ccc" 0 b"fastcc" 8 b"coldcc" 9 b"ghccc" 10 b"anyregcc" 13 b"preserve_mostcc" 14 b"preserve_allcc" 15
    b"swiftcc" 16 b"cxx_fast_tlscc" 17 b"tailcc" 18 b"cfguard_checkcc" 19 b"swifttailcc" 20
    b"preserve_nonecc" 21 b"x86_stdcallcc" 64 b"x86_fastcallcc" 65 b"arm_apcscc" 66 b"arm_aapcscc" 67
    b"arm_aapcs_vfpcc" 68 b"msp430_intrcc" 69 b"x86_thiscallcc" 70 b"ptx_kernel" 71 b"ptx_device" 72
    b"spir_func" 75 b"spir_kernel" 76 b"intel_ocl_bicc" 77 b"x86_64_sysvcc" 78 b"win64cc" 79
    b"x86_vectorcallcc" 80 b"x86_intrcc" 83 b"avr_intrcc" 84 b"avr_signalcc" 85 b"amdgpu_vs" 87 b"amdgpu_gs" 88
    b"amdgpu_ps" 89 b"amdgpu_cs" 90 b"amdgpu_kernel" 91 b"x86_regcallcc" 92 b"amdgpu_hs" 93 b"amdgpu_ls" 95
    b"amdgpu_es" 96 b"aarch64_vector_pcs" 97 b"aarch64_sve_vector_pcs" 98 b"amdgpu_gfx" 100
    b"amdgpu_cs_chain" 104 b"amdgpu_cs_chain_preserve" 105 b"m68k_rtdcc" 106 b"graalcc" 107
    b"riscv_vector_cc" 110 b"amdgpu_gfx_whole_wave" 124
}

impl Op {
    /// The flags that LLVM's syntax has for it.
    #[inline]
    pub const fn allowed_flags(self) -> Flags {
        use Op::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW.union(Flags::NSW),
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt | UiToFp => Flags::NNEG,
            ICmp => Flags::SAMESIGN,
            Gep | PtrAdd => Flags::INBOUNDS.union(Flags::NUW).union(Flags::NSW),
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FpTrunc | FpExt | FCmp | Select | Phi | Call => {
                Flags::FAST
            }
            _ if self as u8 >= SMin as u8 => Flags::FAST,
            _ => Flags::empty(),
        }
    }

    /// A binary operation or a cast, by its keyword.
    #[inline]
    pub(crate) fn arithmetic_named(word: &[u8]) -> Option<Op> {
        Some(match word {
            b"add" => Op::Add,
            b"sub" => Op::Sub,
            b"mul" => Op::Mul,
            b"udiv" => Op::UDiv,
            b"sdiv" => Op::SDiv,
            b"urem" => Op::URem,
            b"srem" => Op::SRem,
            b"shl" => Op::Shl,
            b"lshr" => Op::LShr,
            b"ashr" => Op::AShr,
            b"and" => Op::And,
            b"or" => Op::Or,
            b"xor" => Op::Xor,
            b"fadd" => Op::FAdd,
            b"fsub" => Op::FSub,
            b"fmul" => Op::FMul,
            b"fdiv" => Op::FDiv,
            b"frem" => Op::FRem,
            b"trunc" => Op::Trunc,
            b"zext" => Op::ZExt,
            b"sext" => Op::SExt,
            b"fptrunc" => Op::FpTrunc,
            b"fpext" => Op::FpExt,
            b"fptoui" => Op::FpToUi,
            b"fptosi" => Op::FpToSi,
            b"uitofp" => Op::UiToFp,
            b"sitofp" => Op::SiToFp,
            b"ptrtoint" => Op::PtrToInt,
            b"ptrtoaddr" => Op::PtrToAddr,
            b"inttoptr" => Op::IntToPtr,
            b"bitcast" => Op::Bitcast,
            b"addrspacecast" => Op::AddrSpaceCast,
            _ => return None,
        })
    }

    /// Whether LLVM 22 has a constant expression for it.
    pub(crate) const fn has_constant_expression(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Sub | Xor | Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast | Gep
        ) || matches!(self, ExtractElement | InsertElement | ShuffleVector)
    }
}
