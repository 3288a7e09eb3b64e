//! What each [`Action`] makes of a call. The arguments have the types of the row's signature.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{Access, FloatPredicate, IntPredicate, Op, Type};

use super::{Action, Role};
use crate::abi::Input;
use crate::instructions::{I, RowFlags, modifier};
use crate::legalize::{custom, halves, instruction, lies_in, pair, real};
use crate::operations::{Operation, Special};
use crate::plan::Facts;
use crate::processors::{DPP_ACROSS_ROWS, DPP_FLIP, DPP_SHARE, GFX12_NAMES};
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
            Action::Instruction(id) | Action::PermuteLanes(id) if !id.is_on(self.chip) => return None,
            Action::Form(ids, roles) => self.form(*ids.iter().find(|id| id.is_on(self.chip))?, roles, 0)?,
            Action::SignedDot(signed, mixed) => {
                let (id, signs) =
                    if signed.is_on(self.chip) { (signed, 0) } else { (mixed, 3 * modifier::NEGATE) };
                self.form(
                    id,
                    &[Role::Source, Role::Source, Role::Source, Role::Bits(modifier::CLAMP)],
                    signs,
                )?
            }
            Action::ScaledMatrix(id) => self.scaled_matrix(id)?,
            Action::PermuteLanes(id) => self.permute_lanes(id)?,
            Action::MakeResource => self.make_resource()?,
            Action::BufferLoad | Action::BufferStore | Action::BufferAtomic(_) => {
                self.buffer_access(action)?
            }
            Action::BufferLoadToLds { is_async } => self.buffer_load_to_lds(is_async)?,
            Action::LoadToLds { is_async } => self.load_to_lds(is_async)?,
            Action::InverseBallot if arguments[0].bits() < self.chip.model.lanes => return None,
            Action::InverseBallot => {
                self.special(Special::InverseBallot, ty, &[arguments[0].to(self.chip.mask_type())])
            }
            Action::CycleCounter => self.cycle_counter(),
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
            Action::WaveSize => emitter.int(ty, self.chip.model.lanes.into()),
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
            Action::SteadyCounter if I::s_sendmsg_rtn_b64.is_on(self.chip) => {
                const GET_REAL_TIME: i64 = 131;
                instruction(I::s_sendmsg_rtn_b64, ty, &[emitter.int(Type::I32, GET_REAL_TIME)])
            }
            Action::SteadyCounter => emitter.int(ty, 0),
            Action::ConvergenceToken => emitter.with(|builder| builder.undef(Type::TOKEN)),
        })
    }

    pub fn number(&self, value: u32) -> Expr<'e> {
        self.emitter.int(Type::I32, value.into())
    }

    /// Narrow lanes go packed into words.
    pub fn in_words(&self, ty: Type) -> Type {
        let layout = &self.emitter.module.layout;
        match ty.is_vector() && layout.scalar_bits(ty) < 32 {
            true => Some(layout.total_bits(ty) / 32)
                .filter(|&count| count > 1)
                .map_or(Type::I32, |count| Type::vector(Type::I32, count)),
            false => ty,
        }
    }

    fn form(&self, id: I, roles: &[Role], mut modifiers: u32) -> Option<Expr<'e>> {
        let (mut sources, mut old) = (SmallVec::<[Expr; 5]>::new(), None);
        for (&role, &argument) in roles.iter().zip(self.arguments) {
            let words = || {
                if argument.ty.is_vector() { argument.bits_as(self.in_words(argument.ty)) } else { argument }
            };
            match role {
                Role::Source => sources.push(words()),
                Role::Old => old = Some(words()),
                Role::Bits(mask) => {
                    modifiers |= (argument.constant()? as u32) << mask.trailing_zeros() & mask
                }
                Role::Piece(bits) => {
                    sources[0] = sources[0] >> (argument.constant()? as u32 % (32 / bits) * bits)
                }
                Role::Zero => argument.constant().filter(|&bits| bits == 0).map(|_| ())?,
            }
        }
        sources.extend(old);
        sources.extend((modifiers != 0 || id.row().has(RowFlags::MATRIX)).then(|| self.number(modifiers)));
        let result = instruction(id, self.in_words(self.ty), &sources);
        Some(if self.ty.is_vector() { result.bits_as(self.ty) } else { result })
    }

    fn permute_lanes(&self, id: I) -> Option<Expr<'e>> {
        let [old, value, low, high, reads_idle, zeroes] = *self.arguments else { return None };
        let modifiers =
            self.number((reads_idle.constant()? + 2 * zeroes.constant()?) as u32 * modifier::SELECT);
        self.by_words(&[value, old], |words| {
            instruction(id, Type::I32, &[words[0], low, high, words[1], modifiers])
        })
    }

    fn cycle_counter(&self) -> Expr<'e> {
        const CYCLES: u32 = 29;
        if I::s_memtime.is_on(self.chip) {
            return custom(self.emitter, Operation::Row(I::s_memtime), self.ty, &[]);
        }
        let read = |register: u32, bits: u32| {
            instruction(I::s_getreg_b32, Type::I32, &[self.number(register | (bits - 1) << 11)])
        };
        if !self.chip.has(GFX12_NAMES) {
            return read(CYCLES, 20).to(self.ty);
        }
        // The lower word may wrap between the readings.
        let [before, low, after] = [CYCLES + 1, CYCLES, CYCLES + 1].map(|register| read(register, 32));
        pair(before.equals(after).select(low, 0), after)
    }

    pub fn special(&self, special: Special, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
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
        self.special(Special::Ballot, self.chip.mask_type(), &[condition]).to(Type::I64)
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
        let is_known = |control: &u64| match control {
            0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => self.chip.has(DPP_ACROSS_ROWS),
            0x150..=0x15f => self.chip.has(DPP_SHARE),
            0x160..=0x16f => self.chip.has(DPP_FLIP),
            _ => false,
        };
        const ALL_WRITTEN: u64 = 1 << 11 | 0xff << 16;
        let (old, moved) = (*values.first()?, *values.last()?);
        let mut word =
            control.filter(is_known)? | (bound? & 1) << 11 | (banks? & 15) << 16 | (rows? & 15) << 20;
        let is_undefined = self.emitter.builder().is_undefined(old.value);
        if is_undefined || word >> 16 == 0xff && old.constant() == Some(0) {
            word |= ALL_WRITTEN;
        }
        let values = &[moved, old][..if word & ALL_WRITTEN == ALL_WRITTEN { 1 } else { 2 }];
        self.each_word(Special::UpdateDpp, values, Some(self.number(word as u32)))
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
        self.by_words(values, |words| {
            self.special(
                special,
                Type::I32,
                &words.iter().copied().chain(last).collect::<SmallVec<[Expr; 3]>>(),
            )
        })
    }

    fn by_words(&self, values: &[Expr<'e>], apply: impl Fn(&[Expr<'e>]) -> Expr<'e>) -> Option<Expr<'e>> {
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
                values.iter().map(|&each| (each >> start).to(Type::I32)).collect();
            all = all | apply(&words).to(padded) << start;
        }
        let all = all.to(Type::int(bits));
        Some(if is_pointer { all.bits_as(integers).cast(Op::IntToPtr, ty) } else { all.bits_as(ty) })
    }
}
