//! Atomic operations and fences, with LLVM's memory model for these generations.

use xllc_backend::machine::{Constraint, Inst, Operand, Reg};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Access, IntPredicate, Op, Ordering, Result, RmwOp, SyncScope, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use crate::instructions::family::ByWidth;
use crate::instructions::{I, Wait, modifier};
use crate::processors::{GLOBAL, PARTIAL_INVALIDATE};
use crate::registers::class;
use crate::subtarget::Runtime;

/// How far an atomic operation's order is seen.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Wave,
    Group,
    Device,
}

pub fn reach(access: Access) -> Reach {
    use SyncScope::*;
    match access.scope {
        _ if !access.is_atomic() => Reach::Wave,
        SingleThread | SingleThreadOneAs | Wavefront | WavefrontOneAs => Reach::Wave,
        Workgroup | WorkgroupOneAs | Block => Reach::Group,
        _ => Reach::Device,
    }
}

impl Gcn<'_> {
    pub fn cache_policy(&self, access: Value) -> u32 {
        let (is_load, details) = (self.body.op(access) == Op::Load, self.body.access(access));
        match () {
            () if is_load && (details.volatile || reach(details) == Reach::Device) => modifier::GLC,
            () if self.body.attachment(access, MetadataKind::NONTEMPORAL).is_some() => {
                modifier::GLC | modifier::SLC
            }
            () => 0,
        }
    }

    pub fn select_atomic(&mut self, atomic: Value) -> Result<Option<Reg>> {
        let (body, access) = (self.body, self.body.access(atomic));
        let (data, is_exchange) = (self.vector_reg(body.operand(atomic, 1)), body.op(atomic) == Op::CmpXchg);
        let new = is_exchange.then(|| self.vector_reg(body.operand(atomic, 2)));
        let [in_memory, in_lds] = match body.rmw_op(atomic) {
            _ if is_exchange => {
                [ByWidth(I::atomic_cmpswap, I::atomic_cmpswap_x2), ByWidth(I::ds_cmpst_b32, I::ds_cmpst_b64)]
            }
            RmwOp::Xchg => {
                [ByWidth(I::atomic_swap, I::atomic_swap_x2), ByWidth(I::ds_wrxchg_b32, I::ds_wrxchg_b64)]
            }
            RmwOp::Add => [ByWidth(I::atomic_add, I::atomic_add_x2), ByWidth(I::ds_add_u32, I::ds_add_u64)],
            RmwOp::Sub => [ByWidth(I::atomic_sub, I::atomic_sub_x2), ByWidth(I::ds_sub_u32, I::ds_sub_u64)],
            RmwOp::And => [ByWidth(I::atomic_and, I::atomic_and_x2), ByWidth(I::ds_and_b32, I::ds_and_b64)],
            RmwOp::Or => [ByWidth(I::atomic_or, I::atomic_or_x2), ByWidth(I::ds_or_b32, I::ds_or_b64)],
            RmwOp::Xor => [ByWidth(I::atomic_xor, I::atomic_xor_x2), ByWidth(I::ds_xor_b32, I::ds_xor_b64)],
            RmwOp::Max => [ByWidth(I::atomic_smax, I::atomic_smax_x2), ByWidth(I::ds_max_i32, I::ds_max_i64)],
            RmwOp::Min => [ByWidth(I::atomic_smin, I::atomic_smin_x2), ByWidth(I::ds_min_i32, I::ds_min_i64)],
            RmwOp::UMax => {
                [ByWidth(I::atomic_umax, I::atomic_umax_x2), ByWidth(I::ds_max_u32, I::ds_max_u64)]
            }
            RmwOp::UMin => {
                [ByWidth(I::atomic_umin, I::atomic_umin_x2), ByWidth(I::ds_min_u32, I::ds_min_u64)]
            }
            RmwOp::UIncWrap => {
                [ByWidth(I::atomic_inc, I::atomic_inc_x2), ByWidth(I::ds_inc_u32, I::ds_inc_u64)]
            }
            RmwOp::UDecWrap => {
                [ByWidth(I::atomic_dec, I::atomic_dec_x2), ByWidth(I::ds_dec_u32, I::ds_dec_u64)]
            }
            RmwOp::FAdd if self.is_lds(atomic) => [ByWidth(I::ds_add_f32, I::ds_add_f32); 2],
            _ => return Err(self.unsupported()),
        }
        .map(|rows| rows.of(data.width()));
        let (is_lds, is_wanted) = (self.is_lds(atomic), self.is_requested(atomic));
        let (mut inst, mut tied) = if is_lds {
            let (address, offset) = self.lds_address(body.operand(atomic, 0), 1, 0xffff);
            (
                Inst::new(
                    in_lds,
                    &[address, data.into(), new.map_or(Operand::Undef, Operand::read), offset.into()],
                ),
                false,
            )
        } else {
            let address = self.address(atomic, 0)?;
            let data = new.map_or(data, |new| self.tuple(&[new.into(), data.into()], true));
            let modifiers = address.modifiers | if is_wanted { modifier::GLC } else { 0 };
            (
                Inst { modifiers, ..Inst::new(in_memory, &address.operands(data.into())) },
                !self.chip.has(GLOBAL),
            )
        };
        self.order_before(access, access.ordering.releases() || access.failure_ordering == Ordering::SeqCst);
        // A buffer atomic returns the old value in the first of its data registers.
        tied &= is_wanted;
        let result =
            (is_wanted || is_lds && matches!(in_lds, I::ds_wrxchg_b32 | I::ds_wrxchg_b64)).then(|| {
                let result =
                    self.machine.new_reg(class(true, if tied { inst.reg(0).width() } else { data.width() }));
                let constraint = if tied { Constraint::Tied(1) } else { Constraint::Any };
                inst.operands.insert(0, Operand::Def(result, constraint));
                result.slice(0, data.width())
            });
        self.push(inst);
        self.touches(atomic);
        self.order_after(atomic, access.ordering.acquires() || access.failure_ordering.acquires());
        let Some(old) = result.filter(|_| is_exchange) else { return Ok(result) };
        let id = if old.width() == 1 { I::v_cmp_u32 } else { I::v_cmp_u64 };
        let is_equal = self.valu_with(
            id,
            &[old.into(), data.into()],
            super::control::outcomes(IntPredicate::Eq) << modifier::CONDITION_SHIFT,
        )[0];
        self.define_parts(atomic, &[old, is_equal]);
        Ok(None)
    }

    pub fn select_fence(&mut self, fence: Value) {
        let access = self.body.access(fence);
        self.emit_void(I::compiler_fence, &[]);
        self.order_before(access, true);
        if access.ordering.acquires() && reach(access) == Reach::Device {
            self.invalidate_cache();
        }
    }

    pub fn wait(&mut self, counters: &[usize]) {
        let mut wait = Wait::nothing(self.chip);
        counters.iter().for_each(|&counter| wait.0[counter] = 0);
        self.emit_void(I::s_waitcnt, &[wait.encode().into()]);
        self.last().modifiers = modifier::SOFT;
    }

    /// A work-group shares one vector cache, which keeps its accesses in order, but not with those of LDS.
    pub fn order_before(&mut self, access: Access, releases: bool) {
        match reach(access) {
            Reach::Group if releases => self.wait(&[Wait::LGKM]),
            Reach::Device if releases => self.wait(&[Wait::VM, Wait::LGKM]),
            _ => {}
        }
    }

    pub fn order_after(&mut self, value: Value, acquires: bool) {
        let (access, is_lds) = (self.body.access(value), self.is_lds(value));
        if acquires && reach(access) == Reach::Device && !is_lds {
            self.wait(&[Wait::VM, Wait::LGKM]);
            self.invalidate_cache();
        } else if acquires && reach(access) >= Reach::Group {
            self.wait(&[Wait::LGKM]);
        } else if access.volatile && !is_lds && !access.is_atomic() {
            self.wait(&[Wait::VM]);
        }
    }

    fn invalidate_cache(&mut self) {
        let spares_constants = self.chip.has(PARTIAL_INVALIDATE) && self.chip.runtime != Runtime::Mesa;
        self.emit_void(if spares_constants { I::buffer_wbinvl1_vol } else { I::buffer_wbinvl1 }, &[]);
    }
}
