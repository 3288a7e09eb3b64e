//! Loads and stores, with their addressing modes.

use xllc_backend::machine::{Class, Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::{Arm, ArmInst, Reach, Shift, families};
use crate::registers::{DOUBLE, QUAD, SINGLE, WORD};

impl ArmSelector<'_> {
    /// A base and an offset that is in reach. Neighbouring accesses share the addition of the rest.
    pub fn near_address(&mut self, mut base: Reg, offset: i64, reach: Reach) -> [Operand; 2] {
        let (far, near) = reach.split(offset);
        if far != 0
            && reach.takes_index(Shift::NONE, false)
            && self.set.holding_plainly(Arm::Add, far as u32).is_none()
        {
            return operands![base, self.word(offset as u32)];
        } else if far != 0 {
            let sum = self.with_word(Arm::Add, base, far as u32);
            base = self.put(sum);
        }
        operands![base, near]
    }

    /// The base and the index of a sum that an access should do itself. A sum from outside a loop stays there.
    fn indexed(&self, pointer: Value, reach: Reach) -> Option<[Value; 2]> {
        let [base, index] = self.body.matches(pointer, Op::PtrAdd).filter(|_| !self.is_requested(pointer))?;
        let is_near = self.body.defining_block(pointer) == Some(self.block) || self.is_spent(pointer);
        let fits = reach == Reach::Word
            || reach.takes_index(self.scale_of(index), false)
                && (reach == Reach::Thumb || !self.is_shifted(index));
        // `mla` adds the base for nothing.
        (is_near && fits && self.fold::<2>(index, Op::Mul).is_none()).then_some([base, index])
    }

    /// Gives an access the operands of its address.
    pub(super) fn addressing(&mut self, inst: Inst, pointer: Value) -> Inst {
        self.addressing_past(inst, pointer, 0)
    }

    pub(super) fn addressing_past(&mut self, mut inst: Inst, pointer: Value, bytes: i64) -> Inst {
        let reach = self.set.reach(Arm::of(&inst).expect("an access"));
        let (base, offset) = self.split_offset(pointer);
        let offset = i64::from(offset.wrapping_add(bytes) as i32);
        let address = if let Some(slot) = self.slot_of(base) {
            operands![Operand::Slot(slot, 0), offset]
        } else if let Some((symbol, start)) =
            self.body.is_constant(base).then(|| self.symbol_of(base)).flatten()
        {
            let (far, near) = reach.split(i64::from(start.wrapping_add(offset) as i32));
            operands![self.symbol_address(symbol, far), near]
        } else if let Some([base, index]) = self.indexed(base, reach).filter(|_| offset == 0) {
            let negated = self
                .fold(index, Op::Sub)
                .filter(|&[zero, _]| self.constant(zero) == Some(0) && reach != Reach::Thumb)
                .map(|[_, each]| each);
            let (base, index) = (self.reg(base), negated.unwrap_or(index));
            inst = inst.subtracting(negated.is_some());
            if reach != Reach::Half {
                let (index, shift) = self.scaled(index);
                inst = inst.shifted(shift);
                operands![base, index]
            } else {
                operands![base, self.reg(index)]
            }
        } else {
            let base = self.reg(base);
            self.near_address(base, offset, reach)
        };
        inst.operands.extend_from_slice(&address);
        inst
    }

    /// The class that carries an access's value, and its bytes. VFP cannot reach a `float` that is not aligned.
    fn carrier(&self, access: Value, value: Value) -> (Class, u64) {
        let class = Some(self.class_of(value))
            .filter(|&class| class != SINGLE || self.body.access(access).align() >= 4);
        (class.unwrap_or(WORD), self.module.store_size(self.body.accessed_type(access)))
    }

    /// Whether only NEON's access of bytes can do it.
    fn moves_bytes(&self, access: Value, value: Value) -> bool {
        let class = self.class_of(value);
        class == QUAD || class == DOUBLE && self.body.access(access).align() < 4
    }

    pub(super) fn select_load(&mut self, load: Value) -> Reg {
        if self.moves_bytes(load, load) {
            return self.load_bytes(load);
        }
        let arm = match self.carrier(load, load) {
            (_, bytes @ (1 | 2)) if self.body.access(load).signed => {
                families::LOAD_SIGNED[bytes.ilog2() as usize]
            }
            (class, bytes) => Arm::load(class, bytes),
        };
        let inst = self.addressing(arm.on(&[]), self.body.operand(load, 0));
        let reg = self.put(inst);
        self.touches(load);
        reg
    }

    pub(super) fn select_store(&mut self, store: Value) -> Option<Reg> {
        let [pointer, value] = self.body.args(store);
        if self.moves_bytes(store, value) {
            return self.store_bytes(store);
        } else if self.store_lane(store).is_some() {
            return None;
        }
        let (class, bytes) = self.carrier(store, value);
        let (class, reg) = match self.constant(value) {
            // A core register makes any `float` without a literal.
            Some(bits) if class == SINGLE => (WORD, self.word(bits)),
            Some(bits) if bytes < 4 => (WORD, self.word(bits & xllc_ir::mask(8 * bytes as u32) as u32)),
            _ => {
                let reg = self.reg(value);
                (class, self.in_class(reg, class))
            }
        };
        let inst = self.addressing(Arm::store(class, bytes).on(&[reg.into()]), pointer);
        self.push(inst);
        self.touches(store);
        None
    }
}
