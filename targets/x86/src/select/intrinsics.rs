//! Intrinsics that are not about the stack.

use xllc_backend::machine::Reg;
use xllc_ir::{Result, Value};

use super::X86Selector;
use crate::instructions::{Size, X};
use crate::intrinsics::{Action, Intrinsics};
use crate::registers::{RAX, RDX};

/// By how long the line should stay, as `llvm.prefetch` counts.
const PREFETCHES: [X; 4] = [X::PrefetchOnce, X::PrefetchFar, X::PrefetchMiddle, X::PrefetchNear];

impl X86Selector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        let (body, context) = (self.body, self.context);
        let row = context.shared.plan::<Intrinsics>().checked(context, call)?;
        match row.ok_or_else(|| self.unsupported())?.action {
            // Soft floats leave no vector legal, whatever the features are.
            Action::Vector(_) if !context.lowering.is_legal(body.ty(body.operand(call, 1))) => {
                return Err(self.unsupported());
            }
            Action::Vector(x) => return Ok(Some(self.apply_row(x, call, 1))),
            Action::Bare(x) => self.put_void(x.into()),
            Action::OnMemory(x) => self.on_memory(x, body.operand(call, 1)),
            Action::Prefetch => {
                let locality = body.as_bits(body.operand(call, 3)).unwrap_or(3);
                self.on_memory(PREFETCHES[locality as usize & 3], body.operand(call, 1));
            }
            Action::ReadCycles => {
                self.put_void(X::ReadCycles.into());
                let (low, high) = (self.also_writes(RAX), self.also_writes(RDX));
                let high = self.put(X::ShiftLeftImm.sized(Size::Quad).imm(32).on(high));
                return Ok(Some(self.put(X::Or.sized(Size::Quad).with(low).on(high))));
            }
            Action::Nothing => {}
        }
        Ok(None)
    }

    fn on_memory(&mut self, x: X, pointer: Value) {
        let address = self.address_at(pointer);
        self.put_void(x.on(address));
    }
}
