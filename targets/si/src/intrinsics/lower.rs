//! What each [`Action`] makes of a call. The arguments have the types of the row's signature.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{Access, FloatPredicate, IntPredicate, Op, Type};

use super::Action;
use crate::abi::Input;
use crate::instructions::I;
use crate::legalize::{custom, halves, instruction, lies_in, real};
use crate::operations::{Operation, Special};
use crate::plan::Facts;
use crate::subtarget::{Runtime, Subtarget, space};

pub struct Site<'s, 'e> {
    pub chip: &'s Subtarget,
    pub facts: &'s Facts,
    pub emitter: &'e Emitter<'e>,
    pub ty: Type,
    pub arguments: &'s [Expr<'e>],
}

impl<'e> Site<'_, 'e> {
    /// `None` for what a row cannot rule out, such as an unknown register.
    pub fn lower(&self, action: Action) -> Option<Expr<'e>> {
        let (emitter, ty, arguments) = (self.emitter, self.ty, self.arguments);
        Some(match action {
            // A pair of 16-bit lanes is one word.
            Action::Instruction(id) if ty.is_vector() => instruction(id, Type::I32, arguments).bits_as(ty),
            Action::Instruction(id) => custom(emitter, Operation::Row(id), ty, arguments),
            Action::Special(special) => self.special(special, ty, arguments),
            Action::Bare(special) => self.special(special, ty, &[]),
            Action::Input(input) => self.input(input, ty),
            Action::GridWord(_) if self.chip.runtime == Runtime::Hsa => return None,
            Action::GridWord(index) => {
                let start = self.input(Input::Arguments, Type::ptr(space::CONSTANT));
                emitter.load(ty, start.offset(4 * i64::from(index)), Access::aligned(4))
            }
            Action::WaveSize => emitter.int(ty, 64),
            Action::StaticLdsSize => emitter.int(ty, self.facts.lds_bytes.into()),
            Action::LiesIn(address_space) => lies_in(arguments[0], address_space),
            Action::WideProduct { signed } => {
                let low = |each: Expr<'e>| if signed { each.sext_in_reg(24) } else { each.zext_in_reg(24) };
                low(arguments[0]).resize(ty, true) * low(arguments[1]).resize(ty, true)
            }
            Action::DivideScale(id) => {
                let (dividend, divisor) = (arguments[0], arguments[1]);
                let scaled = if arguments[2].constant()? == 1 { dividend } else { divisor };
                instruction(id, ty, &[scaled, divisor, dividend])
            }
            Action::ClampedRoot(clamped, _) if clamped.is_on(self.chip) => {
                instruction(clamped, ty, arguments)
            }
            Action::ClampedRoot(_, plain) => {
                let root = instruction(plain, ty, arguments);
                let greatest = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
                root.binary(Op::MinNum, real(root, greatest)).binary(Op::MaxNum, real(root, -greatest))
            }
            Action::Ballot => self.ballot(arguments[0]).to(ty),
            Action::Compare => self.compare()?,
            Action::ReadFirstLane => self.each_word(Special::ReadFirstLane, arguments, None)?,
            Action::ReadLane => self.each_word(Special::ReadLane, &arguments[..1], Some(arguments[1]))?,
            Action::WriteLane => {
                self.each_word(Special::WriteLane, &[arguments[0], arguments[2]], Some(arguments[1]))?
            }
            Action::Dpp => self.dpp()?,
            Action::ReadRegister => self.read_register()?,
            Action::DebugTrap if self.chip.runtime == Runtime::Hsa => {
                instruction(I::s_trap, ty, &[emitter.int(Type::I32, 3)])
            }
            Action::DebugTrap => self.special(Special::CompilerFence, ty, &[]),
            Action::SteadyCounter if I::s_memrealtime.is_on(self.chip) => {
                custom(emitter, Operation::Row(I::s_memrealtime), ty, &[])
            }
            Action::SteadyCounter => emitter.int(ty, 0),
            Action::ConvergenceToken => emitter.with(|builder| builder.undef(Type::TOKEN)),
        })
    }

    fn special(&self, special: Special, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        custom(self.emitter, Operation::Special(special), ty, operands)
    }

    fn input(&self, input: Input, ty: Type) -> Expr<'e> {
        let extent = input.item_dimension().map(|dimension| self.facts.limits.extents[dimension]);
        if extent == Some(1) || input == Input::Arguments && !self.facts.is_kernel {
            return self.emitter.with(|builder| builder.zero(ty));
        }
        let value = custom(self.emitter, Operation::Input(input), ty, &[]);
        let bits = extent.map_or(0, |extent| (extent - 1).ilog2() as u8 + 1);
        self.emitter.builder().set_variant(value.value, bits);
        value
    }

    fn ballot(&self, condition: Expr<'e>) -> Expr<'e> {
        self.special(Special::Ballot, Type::I64, &[condition])
    }

    fn compare(&self) -> Option<Expr<'e>> {
        let (left, right, code) =
            (self.arguments[0], self.arguments[1], self.arguments[2].constant()? as usize);
        if left.ty != right.ty {
            return None;
        }
        let holds = if left.ty.is_float() {
            FloatPredicate::ALL.get(code).map(|&predicate| left.fcmp(predicate, right))
        } else {
            IntPredicate::ALL.get(code.wrapping_sub(32)).map(|&predicate| left.compare(predicate, right))
        };
        Some(holds.map_or_else(|| self.emitter.int(self.ty, 0), |holds| self.ballot(holds).to(self.ty)))
    }

    fn dpp(&self) -> Option<Expr<'e>> {
        let (values, controls) = self.arguments.split_last_chunk()?;
        let [control, rows, banks, bound] = controls.map(Expr::constant);
        let is_known = |control: &u64| {
            let is_row_shift = matches!(control, 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f);
            is_row_shift || matches!(control, 0..=0xff | 0x130 | 0x134 | 0x138 | 0x13c | 0x140..=0x143)
        };
        let word = control.filter(is_known)? | (bound? & 1) << 11 | (banks? & 15) << 16 | (rows? & 15) << 20;
        let word = self.emitter.int(Type::I32, word as i64);
        self.each_word(Special::UpdateDpp, &[*values.first()?, *values.last()?], Some(word))
    }

    fn read_register(&self) -> Option<Expr<'e>> {
        let node = self.emitter.builder().as_metadata(self.arguments[0].value)?;
        let lanes = self.ballot(self.emitter.int(Type::I1, 1));
        match self.emitter.module.metadata.node(node).operands.first()?.as_str()? {
            "exec" => Some(lanes),
            "exec_lo" => Some(halves(lanes)[0]),
            "exec_hi" => Some(halves(lanes)[1]),
            _ => None,
        }
    }

    /// Applies a cross-lane operation to each 32 bits of values of any size.
    fn each_word(&self, special: Special, values: &[Expr<'e>], last: Option<Expr<'e>>) -> Option<Expr<'e>> {
        let (ty, layout) = (self.ty, &self.emitter.module.layout);
        if ty.is_compound() {
            return None;
        }
        let (bits, integers) = (layout.total_bits(ty), ty.with_element(Type::int(layout.scalar_bits(ty))));
        let padded = Some(bits.next_multiple_of(32)).filter(|&bits| bits <= Type::MAX_BITS).map(Type::int)?;
        let is_pointer = ty.element().is_ptr();
        let to_bits = |each: &Expr<'e>| {
            if is_pointer { each.cast(Op::PtrToInt, integers) } else { *each }.to_bits().to(padded)
        };
        let values: SmallVec<[Expr; 2]> = values.iter().map(to_bits).collect();
        let mut all = self.emitter.int(padded, 0);
        for start in (0..bits).step_by(32) {
            let words: SmallVec<[Expr; 3]> =
                values.iter().map(|&each| (each >> start).to(Type::I32)).chain(last).collect();
            all = all | self.special(special, Type::I32, &words).to(padded) << start;
        }
        let all = all.to(Type::int(bits));
        Some(if is_pointer { all.bits_as(integers).cast(Op::IntToPtr, ty) } else { all.bits_as(ty) })
    }
}
