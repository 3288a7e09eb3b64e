//! Terminators, calls, the stack, and intrinsics.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Op, Result, Type, Value};
use xllc_isel::call::{CallLowering, Place, copy_inline};
use xllc_isel::exceptions::{lower_invoke, lower_landing_pad};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::frame::STACK_ALIGN;
use crate::instructions::{Address, Modifiers, Properties, Size, X};
use crate::registers::{FP, GPR, RAX, RDX, SP, XMM};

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

impl X86Selector<'_> {
    pub(super) fn select_terminator(&mut self, terminator: Value) -> Result<()> {
        let (body, block) = (self.body, self.block);
        match body.op(terminator) {
            Op::Branch => {
                self.branch(body.operand(terminator, 0), [0, 1].map(|index| body.successor(block, index)))
            }
            // A register, since the code of an edge may come between a load and the jump.
            Op::IndirectBr => {
                let target = self.reg(body.operand(terminator, 0));
                self.put_void(X::JumpIndirect.on(target));
            }
            Op::JumpTable => {
                let (index, table) = (self.zero_extended(body.operand(terminator, 0)), self.jump_table());
                let start = self.symbol_address(table, 0);
                let distance = self.put(X::SignExtendWord.on(Address::based(start, 0).indexed(index, 2)));
                self.touches_constant(4);
                let target = self.put(X::Add.sized(Size::Quad).with(distance).on(start));
                self.put_void(X::JumpIndirect.on(target));
                self.last().operands.push(Operand::symbol(table, 0));
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }

    pub(super) fn select_special(&mut self, value: Value) -> Result<Option<Reg>> {
        let body = self.body;
        match body.op(value) {
            Op::Alloca => return Ok(Some(self.grow_stack(value))),
            Op::Call if let Some(name) = body.intrinsic_name(self.module, value) => {
                return self.select_intrinsic(value, name);
            }
            Op::Call if body.as_inline_asm(body.operand(value, 0)).is_some() => {
                self.select_assembly(value)?
            }
            Op::Call => self.lower_call(value)?,
            Op::Invoke => lower_invoke(self, value)?,
            _ => lower_landing_pad(self, value, [(GPR, RAX), (GPR, RDX)])?,
        }
        Ok(None)
    }

    fn past_outgoing(&mut self, reg: Reg, areas: i64) -> Reg {
        self.put(X::Lea.sized(Size::Quad).modified(Modifiers::OUTGOING).on(Address::based(reg, areas)))
    }

    /// The new block takes the place of the outgoing arguments, which move below it.
    fn grow_stack(&mut self, alloca: Value) -> Reg {
        let (body, quad) = (self.body, |x: X| x.sized(Size::Quad));
        let (mut bytes, size) =
            (self.reg(body.operand(alloca, 0)), self.module.size_of(body.element_type(alloca)));
        if size != 1 {
            let size = self.integer(size as i64);
            bytes = self.put(quad(X::Multiply).with(size).on(bytes));
        }
        let top = self.past_outgoing(SP, 1);
        let start = self.put(quad(X::Sub).with(top).on(bytes));
        let start = self.put(
            quad(X::AndImm).imm(-(body.alloca_align(alloca).clamp(STACK_ALIGN, 1 << 30) as i64)).on(start),
        );
        let bottom = self.past_outgoing(start, -1);
        self.put_void(quad(X::Move).to(SP).on(bottom));
        start
    }

    fn select_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let body = self.body;
        let argument =
            |index: usize| body.arguments(call).nth(index).filter(|&each| self.class_of(each) == GPR);
        let family = name.split('.').nth(1).unwrap_or_default();
        match (family, argument(0), argument(1)) {
            ("va_start", Some(list), _) => self.start_variadic(list),
            ("va_copy", Some(to), Some(from)) => {
                let (to, from) = (self.reg(to), self.reg(from));
                copy_inline(self, Place::Pointer(to, 0), from, 24, 8);
            }
            ("stacksave", ..) => return Ok(Some(self.put(X::Move.sized(Size::Quad).on(SP)))),
            ("stackrestore", Some(saved), _) => {
                let saved = self.reg(saved);
                self.put_void(X::Move.sized(Size::Quad).to(SP).on(saved));
            }
            ("prefetch", Some(pointer), _) => {
                let locality = argument(2).and_then(|each| body.as_bits(each)).unwrap_or(3) as usize;
                let address = self.address_of_sum(self.pointer_sum(pointer));
                self.put_void(
                    [X::PrefetchOnce, X::PrefetchFar, X::PrefetchMiddle, X::PrefetchNear][locality & 3]
                        .on(address),
                );
            }
            ("trap" | "ubsantrap", ..) => self.put_void(X::Trap.into()),
            ("debugtrap", ..) => self.put_void(X::Breakpoint.into()),
            ("clear_cache", ..) => {}
            ("thread", ..) => return Ok(Some(self.thread_pointer())),
            _ if matches!(name, "llvm.readcyclecounter" | "llvm.x86.rdtsc") => {
                self.put_void(X::ReadCycles.into());
                let (low, high) = (self.also_writes(RAX), self.also_writes(RDX));
                let high = self.put(X::ShiftLeftImm.sized(Size::Quad).imm(32).on(high));
                return Ok(Some(self.put(X::Or.sized(Size::Quad).with(low).on(high))));
            }
            ("frameaddress" | "returnaddress", Some(depth), _) => {
                self.machine.frame.is_inspected = true;
                let mut frame = self.put(X::Move.sized(Size::Quad).on(FP));
                for _ in 0..self.imm(depth).unwrap_or(0).min(256) {
                    frame = self.load_from(Address::based(frame, 0), 8, GPR);
                }
                return Ok(Some(if family == "frameaddress" {
                    frame
                } else {
                    self.load_from(Address::based(frame, 8), 8, GPR)
                }));
            }
            _ => return self.select_row_intrinsic(call, name),
        }
        Ok(None)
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
