//! Intrinsics that are not about the stack.

use xllc_backend::machine::Reg;
use xllc_ir::{Result, Type, Value};

use super::X86Selector;
use crate::instructions::{Properties, Size, X};
use crate::registers::{RAX, RDX, XMM};

/// The intrinsics of SSE and SSE2 that are one row on their arguments, without their prefix `llvm.x86.`.
#[rustfmt::skip]
const ROW_INTRINSICS: &[(&str, X)] = &[
    ("sse.min.ps", X::Minps), ("sse.max.ps", X::Maxps), ("sse.min.ss", X::Minss), ("sse.max.ss", X::Maxss),
    ("sse2.min.pd", X::Minpd), ("sse2.max.pd", X::Maxpd), ("sse2.min.sd", X::Minsd), ("sse2.max.sd", X::Maxsd),
    ("sse.movmsk.ps", X::Movmskps), ("sse2.movmsk.pd", X::Movmskpd), ("sse2.pmovmskb.128", X::Pmovmskb),
    ("sse2.cvttps2dq", X::Cvttps2dq), ("sse2.cvttpd2dq", X::Cvttpd2dq), ("sse2.cvtpd2ps", X::Cvtpd2ps),
    ("sse2.pmadd.wd", X::Pmaddwd), ("sse2.pmulh.w", X::Pmulhw), ("sse2.pmulhu.w", X::Pmulhuw), ("sse2.psad.bw", X::Psadbw),
    ("sse2.pavg.b", X::Pavgb), ("sse2.pavg.w", X::Pavgw), ("sse2.packsswb.128", X::Packsswb),
    ("sse2.packssdw.128", X::Packssdw), ("sse2.packuswb.128", X::Packuswb), ("sse2.psll.w", X::Psllw),
    ("sse2.psll.d", X::Pslld), ("sse2.psll.q", X::Psllq), ("sse2.psrl.w", X::Psrlw), ("sse2.psrl.d", X::Psrld),
    ("sse2.psrl.q", X::Psrlq), ("sse2.psra.w", X::Psraw), ("sse2.psra.d", X::Psrad),
    ("sse2.pause", X::Pause), ("sse2.mfence", X::Fence), ("sse2.lfence", X::LoadFence), ("sse.sfence", X::StoreFence),
];

/// By how long the line should stay, as `llvm.prefetch` counts.
const PREFETCHES: [X; 4] = [X::PrefetchOnce, X::PrefetchFar, X::PrefetchMiddle, X::PrefetchNear];

impl X86Selector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let body = self.body;
        let pointer = body.arguments(call).next().filter(|&first| body.ty(first).is_ptr());
        let family = name.split('.').nth(1).unwrap_or_default();
        match (family, name, pointer) {
            ("prefetch", _, Some(pointer)) => {
                let locality = body.arguments(call).nth(2).and_then(|each| body.as_bits(each)).unwrap_or(3);
                self.on_memory(PREFETCHES[locality as usize & 3], pointer);
            }
            (_, "llvm.x86.sse.stmxcsr", Some(pointer)) => self.on_memory(X::SaveVectorControl, pointer),
            (_, "llvm.x86.sse.ldmxcsr", Some(pointer)) => self.on_memory(X::LoadVectorControl, pointer),
            ("trap" | "ubsantrap", ..) => self.put_void(X::Trap.into()),
            ("debugtrap", ..) => self.put_void(X::Breakpoint.into()),
            ("clear_cache", ..) => {}
            (_, "llvm.readcyclecounter" | "llvm.x86.rdtsc", _) => {
                self.put_void(X::ReadCycles.into());
                let (low, high) = (self.also_writes(RAX), self.also_writes(RDX));
                let high = self.put(X::ShiftLeftImm.sized(Size::Quad).imm(32).on(high));
                return Ok(Some(self.put(X::Or.sized(Size::Quad).with(low).on(high))));
            }
            _ => return self.select_row_intrinsic(call, name),
        }
        Ok(None)
    }

    fn on_memory(&mut self, x: X, pointer: Value) {
        let address = self.address_at(pointer);
        self.put_void(x.on(address));
    }

    fn select_row_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let known = ROW_INTRINSICS.iter().find(|each| name.strip_prefix("llvm.x86.") == Some(each.0));
        let x = known.ok_or_else(|| self.unsupported())?.1;
        if x.row().has(Properties::EFFECTS) && self.body.ty(call).is_void() {
            self.put_void(x.into());
            return Ok(None);
        }
        let is_whole =
            |ty: Type| ty.is_vector() && self.module.size_of(ty) == 16 && self.context.lowering.is_legal(ty);
        let (arguments, ty) = (self.body.arguments(call), self.body.ty(call));
        let is_typed = arguments.len() == 1 + usize::from(x.row().reads_register())
            && arguments.clone().all(|each| is_whole(self.body.ty(each)))
            && x.row()
                .result(false)
                .is_some_and(|field| if field.class() == XMM { is_whole(ty) } else { ty == Type::I32 });
        if is_typed { Ok(Some(self.apply_row(x, call, 1))) } else { Err(self.unsupported()) }
    }
}
