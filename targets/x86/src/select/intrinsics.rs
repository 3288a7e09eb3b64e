//! Intrinsics that are not about the stack.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Operand, Reg};
use xllc_ir::{Op, Result, Type, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::families::ALTERNATING;
use crate::instructions::{Address, Condition, Form, Modifiers, Size, X};
use crate::intrinsics::{Action, Intrinsics, Verdict};
use crate::registers::{RAX, RCX, RDI, RDX, VECTOR_REGISTERS, XMM0};

/// By how long the line should stay, as `llvm.prefetch` counts.
const PREFETCHES: [X; 4] = [X::PrefetchOnce, X::PrefetchFar, X::PrefetchMiddle, X::PrefetchNear];

impl X86Selector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        let (body, context, ty) = (self.body, self.context, self.body.ty(call));
        let action = context
            .shared
            .plan::<Intrinsics>()
            .checked(context, call)?
            .ok_or_else(|| self.unsupported())?
            .action;
        // Signatures go by size alone, and soft floats leave no vector legal whatever the features are.
        let is_held = |ty: Type| {
            context.lowering.is_legal(ty) || matches!(ty, Type::I8 | Type::I16) || ty.is_compound()
        };
        if !body.arguments(call).map(|each| body.ty(each)).chain([ty]).all(is_held) {
            return Err(self.unsupported());
        }
        let inputs: SmallVec<[Value; 5]> = body.arguments(call).map(|each| self.parts_of(each)[0]).collect();
        Ok(match action {
            Action::Row(x) => self.put_row(x, ty, &inputs),
            Action::Blend { legacy, vex } => {
                self.put_row(if self.subtarget.has_avx() { vex } else { legacy }, ty, &inputs)
            }
            Action::Shift { by_number, by_vector } => {
                Some(self.shift_lanes([by_number, by_vector], ty, [inputs[0], inputs[1]]))
            }
            Action::Test(x, verdict) => Some(self.test_lanes(x, verdict, [inputs[0], inputs[1]])),
            Action::Strings(x, flag) => Some(self.compare_strings(x, flag, &inputs)),
            Action::Gather(x) => Some(self.gather(x, call)?),
            Action::Alternating => Some(self.alternate([inputs[0], inputs[1], inputs[2]])),
            Action::Checksum => {
                let size = Size::of_bytes(self.module.store_size(body.ty(body.operand(call, 2))));
                let form = X::Checksum.sized(size).with(self.reg(inputs[0]));
                let form = form.on(self.place_for(&form, inputs[1]));
                Some(self.put(form))
            }
            Action::Carry { subtracts } => {
                let parts = self.with_carry(subtracts, [inputs[0], inputs[1], inputs[2]]);
                self.define_parts(call, &parts);
                None
            }
            Action::StoreBytes => {
                let [data, mask, pointer] = [0, 1, 2].map(|index| self.reg(inputs[index]));
                self.put_void(X::Maskmovdqu.with(data).on(mask));
                self.also_reads(pointer, RDI);
                None
            }
            Action::Clear(x) => {
                self.put_void(x.into());
                self.last().operands.push(Operand::Clobbers(&VECTOR_REGISTERS));
                None
            }
            Action::Trap => self.put_row(X::Trap, ty, &[]),
            Action::Prefetch => {
                let locality = inputs.get(2).and_then(|&each| body.as_bits(each)).unwrap_or(3);
                self.put_row(PREFETCHES[locality as usize & 3], ty, &inputs[..1])
            }
            Action::ReadCycles => {
                self.put_void(X::ReadCycles.into());
                let (low, high) = (self.also_writes(RAX), self.also_writes(RDX));
                let high = self.put(X::ShiftLeftImm.sized(Size::Quad).imm(32).on(high));
                Some(self.put(X::Or.sized(Size::Quad).with(low).on(high)))
            }
            Action::Nothing => None,
            Action::Assembly(_) => unreachable!("`x86-prepare` replaces it"),
        })
    }

    fn shift_lanes(&mut self, [by_number, by_vector]: [X; 2], ty: Type, [source, count]: [Value; 2]) -> Reg {
        let form = match self.body.as_bits(count) {
            Some(number) => {
                self.form_for(by_number, ty, &[]).imm(number.min(255) as i64).on(self.reg(source))
            }
            None => {
                let count = X::FromWord.on(self.reg(count));
                self.form_for(by_vector, ty, &[]).with(self.reg(source)).on(self.put(count))
            }
        };
        self.put(form)
    }

    fn flag_as_word(&mut self, condition: Condition) -> Reg {
        let byte = self.put(Form::from(X::SetIf).when(condition));
        self.put(X::ZeroExtendByte.on(byte))
    }

    fn test_lanes(&mut self, x: X, verdict: Verdict, [left, right]: [Value; 2]) -> Reg {
        self.put_row(
            x,
            Type::VOID,
            &if matches!(verdict, Verdict::Swapped(_)) { [right, left] } else { [left, right] },
        );
        let (join, conditions) = match verdict {
            Verdict::Plain(condition) | Verdict::Swapped(condition) => return self.flag_as_word(condition),
            Verdict::Equal => (X::And, [Condition::EQUAL, Condition::PARITY.inverse()]),
            Verdict::Unequal => (X::Or, [Condition::NOT_EQUAL, Condition::PARITY]),
        };
        let [one, other] = conditions.map(|condition| self.put(Form::from(X::SetIf).when(condition)));
        let byte = self.put(join.sized(Size::Byte).with(one).on(other));
        self.put(X::ZeroExtendByte.on(byte))
    }

    fn compare_strings(&mut self, x: X, flag: Option<Condition>, inputs: &[Value]) -> Reg {
        let (strings, lengths) = match *inputs {
            [one, its_length, other, length, mode] => {
                ([one, other, mode], Some([its_length, length].map(|each| self.reg(each))))
            }
            _ => ([inputs[0], inputs[1], inputs[2]], None),
        };
        self.put_row(x, Type::VOID, &strings);
        lengths
            .into_iter()
            .flatten()
            .zip([RAX, RDX])
            .for_each(|(length, unit)| self.also_reads(length, unit));
        let result = self.also_writes(if matches!(x, X::Pcmpestrm | X::Pcmpistrm) { XMM0 } else { RCX });
        self.keep_for_flags();
        flag.map_or(result, |condition| self.flag_as_word(condition))
    }

    /// The instruction clears its mask, and faults unless its three registers differ.
    fn gather(&mut self, x: X, call: Value) -> Result<Reg> {
        let [_, rest, base, indices, mask, scale] = self.body.args(call);
        let Some(scale @ (1 | 2 | 4 | 8)) = self.body.as_bits(self.parts_of(scale)[0]) else {
            return Err(self.body.error(call, "the scale of a gather must be 1, 2, 4 or 8"));
        };
        let [kept, lanes] = [rest, mask].map(|value| {
            let (class, is_undefined) = (self.class_of(value), self.body.is_undefined(value));
            let reg = if is_undefined { self.put(X::ZeroVector.into()) } else { self.reg(value) };
            self.pinned(reg, class)
        });
        let address = Address::based(self.reg(base), 0).indexed(self.reg(indices), scale.ilog2());
        let result =
            self.put(self.form_for(x, self.body.ty(call), &[indices]).with(kept).and(lanes).on(address));
        let cleared = self.machine.class_of(lanes);
        let cleared = self.machine.new_reg(cleared);
        self.last().operands.push(Operand::Def(cleared, Constraint::Tied(2)));
        Ok(result)
    }

    fn alternate(&mut self, [one, other, addend]: [Value; 3]) -> Reg {
        let negated = self.body.matches(addend, Op::FNeg).map(|[inner]| inner);
        let form =
            self.fused(ALTERNATING[usize::from(negated.is_some())], [one, other, negated.unwrap_or(addend)]);
        self.put(form)
    }

    /// The carry that comes out, and the sum or the difference.
    fn with_carry(&mut self, subtracts: bool, [carry, left, right]: [Value; 3]) -> [Reg; 2] {
        let (size, kept, other) = (self.size_of(left), self.reg(left), self.place(right));
        let x = if self.body.as_bits(carry).is_some_and(|bits| bits as u8 == 0) {
            if subtracts { X::Sub } else { X::Add }
        } else {
            let byte = self.reg(carry);
            self.put(X::AddImm.sized(Size::Byte).imm(-1).on(byte).modified(Modifiers::FOR_CARRY));
            self.keep_for_flags();
            if subtracts { X::SubBorrow } else { X::AddCarry }
        };
        let result = self.put(x.sized(size).with(kept).on(other));
        self.keep_for_flags();
        [self.put(Form::from(X::SetIf).when(Condition::BELOW)), result]
    }
}
