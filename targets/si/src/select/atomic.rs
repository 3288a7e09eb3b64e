//! Atomic updates.

use xllc_backend::machine::{Constraint, Inst, Operand, Reg};
use xllc_ir::{IntPredicate, Op, Ordering, Result, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::address::Address;
use super::operands::word;
use crate::instructions::{I, family, modifier, policy};
use crate::processors::NEW_VALUE_FIRST;
use crate::registers::class;

impl Gcn<'_> {
    pub fn select_atomic(&mut self, atomic: Value) -> Result<Option<Reg>> {
        let (body, access, is_lds) = (self.body, self.body.access(atomic), self.is_lds(atomic));
        let (ty, data) = (body.ty(body.operand(atomic, 1)), self.atomic_data(body.operand(atomic, 1)));
        let new = (body.op(atomic) == Op::CmpXchg).then(|| self.vector_reg(body.operand(atomic, 2)));
        let rows = match new {
            Some(_) => family::COMPARE_SWAP.map(|rows| rows.of(data.width())),
            None => {
                family::atomic(body.rmw_op(atomic), ty, data.width()).ok_or_else(|| self.unsupported())?
            }
        };
        let (releases, waits) = (access.ordering.releases(), access.failure_ordering == Ordering::SeqCst);
        let old = if is_lds {
            let (address, offset) = self.lds_address(body.operand(atomic, 0), 1, 0xffff);
            self.order_before(access, releases, waits);
            let mut values = [data.into(), new.map_or(Operand::Undef, Operand::read)];
            values.rotate_left(usize::from(new.is_some() && self.chip.has(NEW_VALUE_FIRST)));
            let operands = [address, values[0], values[1], offset.into()];
            if self.is_requested(atomic) || matches!(rows[1], I::ds_wrxchg_b32 | I::ds_wrxchg_b64) {
                Some(self.emit_def(family::returning(rows[1]), class(true, data.width()), &operands))
            } else {
                self.emit_void(rows[1], &operands);
                None
            }
        } else {
            let mut address = self.address(atomic, 0)?;
            address.modifiers |= self.cache_policy(atomic);
            let both = new.map_or(data, |new| self.tuple(&[new.into(), data.into()], true));
            self.order_before(access, releases, waits);
            self.emit_update(rows[0], address, both, self.is_requested(atomic).then_some(data.width()))
        };
        self.touches(atomic);
        self.order_after(atomic, access.ordering.acquires() || access.failure_ordering.acquires());
        let second = match old {
            Some(old) if ty.is_vector() => self.word_op(Op::LShr, true, old.into(), 16.into()),
            Some(old) if new.is_some() => {
                let id = if old.width() == 1 { I::v_cmp_u32 } else { I::v_cmp_u64 };
                self.valu_with(
                    id,
                    &[old.into(), data.into()],
                    super::control::outcomes(IntPredicate::Eq) << modifier::CONDITION_SHIFT,
                )[0]
            }
            _ => return Ok(old),
        };
        self.define_parts(atomic, &[old.unwrap_or(second), second]);
        Ok(None)
    }

    /// A pair of halves comes in two parts.
    fn atomic_data(&mut self, value: Value) -> Reg {
        let [low, high] = self.parts_of(value)[..] else { return self.vector_reg(value) };
        let [low, high] = self.sources([low, high]);
        self.valu(I::v_perm_b32, &[high, low, word(0x0504_0100)])
    }

    /// An update in vector memory. It gives the old value if that is asked for by its width.
    pub fn emit_update(&mut self, id: I, address: Address, data: Reg, old_width: Option<u8>) -> Option<Reg> {
        let mut inst = Inst { modifiers: address.modifiers, ..Inst::new(id, &address.operands(data.into())) };
        let old = old_width.map(|width| {
            // A buffer atomic returns the old value in the first of its data registers.
            let is_tied = address.modifiers & modifier::SEGMENT == 0;
            let result = self.machine.new_reg(class(true, if is_tied { data.width() } else { width }));
            inst.operands
                .insert(0, Operand::Def(result, if is_tied { Constraint::Tied(1) } else { Constraint::Any }));
            inst.modifiers |= policy::RETURNS;
            result.slice(0, width)
        });
        self.push(inst);
        old
    }
}
