//! Emits a row on values of the IR, for the operations that the legaliser chose and for intrinsics.

use smallvec::SmallVec;
use xllc_backend::machine::Reg;
use xllc_ir::{Op, Type, Value, mask};
use xllc_isel::select::Selector;

use super::{X86Selector, is_long};
use crate::instructions::{Form, Place, Properties, Size, X};
use crate::registers::{GPR, XMM0};
use crate::vectors::{HIGH_HALF, JOIN, LOW_HALF};

impl X86Selector<'_> {
    pub(super) fn select_custom(&mut self, value: Value) -> Option<Reg> {
        let operation = self.body.as_custom(value).expect("an operation of this target");
        match X::of_operation(operation) {
            Some(x) => self.apply_row(x, value, 0),
            None if operation.id == LOW_HALF.id => Some(self.reg(self.body.operand(value, 0))),
            None if operation.id == HIGH_HALF.id => Some(self.high_half(self.body.operand(value, 0))),
            None => Some(self.join(self.body.args(value))),
        }
    }

    /// Emits a row on an instruction's operands from `first` on. Returns its result, if it has one.
    pub(super) fn apply_row(&mut self, x: X, value: Value, first: usize) -> Option<Reg> {
        let inputs: SmallVec<[Value; 4]> = self.body.operands(value).skip(first).collect();
        self.put_row(x, self.body.ty(value), &inputs)
    }

    /// A row in the size and the encoding that its result and its inputs call for.
    pub(super) fn form_for(&self, x: X, result: Type, inputs: &[Value]) -> Form {
        let mut types = inputs.iter().map(|&each| self.body.ty(each)).chain([result]);
        let is_quad = x.row().is_sized && types.clone().any(|ty| ty == Type::I64);
        let form = x.sized(if is_quad { Size::Quad } else { Size::Word });
        form.vex_if(self.subtarget.has_avx()).long_if(types.any(is_long))
    }

    /// The inputs are those of the register field, the place and VEX's other field, and then the immediate. A place
    /// that must be memory is a pointer, and comes first if it is written. With one input too few, the first serves twice.
    pub(super) fn put_row(&mut self, x: X, result: Type, inputs: &[Value]) -> Option<Reg> {
        let (row, mut form) = (x.row(), self.form_for(x, result, inputs));
        let mut inputs = SmallVec::<[Value; 4]>::from_slice(inputs);
        if row.immediate.role != 0 {
            form = form.imm(inputs.pop().and_then(|last| self.body.as_signed(last)).unwrap_or(0) & 0xff);
        }
        if row.has(Properties::COMMUTES) && self.prefers_swapped(&form, [inputs[0], inputs[1]]) {
            inputs.swap(0, 1);
        }
        let mut rest = inputs.iter().copied();
        let mut next = || rest.next().unwrap_or(inputs[0]);
        let stores = row.has(Properties::MEMORY) && row.place.role == b'W';
        let register = (row.reads_register() && !stores).then(&mut next);
        let place = (row.reads_place() || row.has(Properties::MEMORY)).then(&mut next);
        form.other = row.reads_other().then(|| self.reg(next()));
        form.register =
            register.or_else(|| (stores && row.reads_register()).then(&mut next)).map(|each| self.reg(each));
        let fixed = row.syntax.iter().any(|field| field.role == b'f').then(|| self.reg(next()));
        form.place = match place {
            Some(pointer) if row.has(Properties::MEMORY) => self.address_at(pointer).into(),
            Some(_) if let (true, Some(same)) = (register == place, form.register) => same.into(),
            Some(value) => self.place_for(&form, value),
            None => Place::None,
        };
        let result = match row.result(matches!(form.place, Place::Memory(_))) {
            Some(_) => Some(self.put(form)),
            None => {
                self.put_void(form);
                None
            }
        };
        fixed.inspect(|&reg| self.also_reads(reg, XMM0));
        result
    }

    fn prefers_swapped(&self, form: &Form, pair: [Value; 2]) -> bool {
        match pair.map(|each| self.load_behind(form, each).is_some()) {
            [true, false] => !self.body.is_constant(pair[1]) || self.machine[self.block].frequency > 1.0,
            [false, true] => false,
            _ => self.commuted(pair, 16) != pair,
        }
    }

    /// What holds the first bytes of a value, where the operation that made it only moves those into place.
    fn source_of_prefix(&self, value: Value, bytes: u64) -> Option<Value> {
        let body = self.body;
        let is_first_alone = || body.operands(value).skip(1).all(|each| body.is_undefined(each));
        let passes = match body.op(value) {
            Op::Bitcast => true,
            Op::BuildVector => is_first_alone(),
            Op::And => {
                bytes < 4
                    && body
                        .as_bits(body.operand(value, 1))
                        .is_some_and(|bits| !bits & mask(8 * bytes as u32) == 0)
            }
            Op::Custom => body
                .as_custom(value)
                .is_some_and(|op| op.id == LOW_HALF.id || op.id == JOIN.id && is_first_alone()),
            _ => false,
        };
        passes.then(|| body.operand(value, 0))
    }

    /// The load that a form can do itself, in place of reading `value`.
    fn load_behind(&self, form: &Form, value: Value) -> Option<Value> {
        let row = form.x.row();
        let bytes = form.memory_bytes(row.place).filter(|_| form.takes_memory())?;
        let inner = |&each: &Value| self.source_of_prefix(each, bytes).filter(|_| self.is_foldable(each));
        let load = std::iter::successors(Some(value), inner)
            .last()
            .filter(|&last| self.body.op(last) == Op::Load)?;
        let fits =
            self.accessed_bytes(load) >= bytes && self.body.access(load).align() >= form.memory_align();
        (fits && self.can_fold_load(load)).then_some(load)
    }

    /// A value as the place of a form.
    pub(super) fn place_for(&mut self, form: &Form, mut value: Value) -> Place {
        let row = form.x.row();
        let bytes = form.memory_bytes(row.place).unwrap_or(8);
        if let Some(load) = self.load_behind(form, value) {
            return self.address(load).into();
        } else if self.class_of(value) == GPR && self.body.op(value) == Op::And {
            value = self.source_of_prefix(value, bytes).unwrap_or(value);
        }
        // In a loop, a constant is better kept in a register.
        let is_pooled = self.body.is_constant(value)
            && self.class_of(value) != GPR
            && form.takes_memory()
            && self.machine[self.block].frequency <= 1.0;
        is_pooled
            .then(|| self.pooled(value, bytes))
            .flatten()
            .map_or_else(|| self.reg(value).into(), Place::from)
    }
}
