//! The target's own operations.

use smallvec::SmallVec;
use xllc_backend::machine::{Opcode, Operand, Reg};
use xllc_ir::{IntPredicate, Op, Result, Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::{ZERO, word};
use crate::abi::Input;
use crate::frame::STACK_ALIGN;
use crate::instructions::{I, family, modifier};
use crate::operations::{Operation, Special};
use crate::processors::{FLAT, IDS_IN_TRAP_REGISTERS, LDS_LIMIT_IN_M0, PACKED_IDS};
use crate::registers::{M0, PRIVATE_BASE, S32, SHARED_BASE, STACK_POINTER, TTMP7, TTMP8, TTMP9, V32, class};
use crate::subtarget::Runtime;

impl Gcn<'_> {
    pub fn has_packed_ids(&self) -> bool {
        !self.facts.is_kernel || self.chip.has(PACKED_IDS)
    }

    /// The register in which an input arrives. Packed work-item ids share that of the first.
    pub fn input(&mut self, input: Input) -> Reg {
        let is_item = input.item_dimension().is_some();
        let index = if is_item && self.has_packed_ids() { Input::ItemX } else { input } as usize;
        let reg = self.inputs[index].unwrap_or_else(|| self.machine.new_reg(class(is_item, input.width())));
        *self.inputs[index].insert(reg)
    }

    pub fn input_value(&mut self, input: Input) -> Reg {
        match input.item_dimension() {
            Some(0)
                if self.facts.is_kernel
                    && ![Input::ItemY, Input::ItemZ]
                        .iter()
                        .any(|&other| self.facts.inputs.contains(other)) =>
            {
                self.input(input)
            }
            _ if input.is_group_id() && self.chip.has(IDS_IN_TRAP_REGISTERS) => match input {
                Input::GroupX => self.in_class(TTMP9, S32),
                _ => self.bit_field(
                    false,
                    false,
                    TTMP7.into(),
                    if input == Input::GroupY { 0 } else { 16 },
                    16,
                ),
            },
            Some(dimension) if self.has_packed_ids() => {
                let packed = self.input(input).into();
                self.bit_field(true, false, packed, 10 * dimension as i64, 10)
            }
            _ if input == Input::ImplicitArguments && self.facts.is_kernel => {
                let arguments = self.input(Input::Arguments);
                self.offset_pointer(arguments, self.facts.arguments.implicit as i64)
            }
            _ => self.input(input),
        }
    }

    pub fn select_intrinsic(&mut self, value: Value) -> Result<Option<Reg>> {
        Ok(match Operation::of(self.body, value).ok_or_else(|| self.unsupported())? {
            Operation::Input(input) => Some(self.input_value(input)),
            Operation::Special(special) => self.select_special(special, value),
            Operation::Row(id) => {
                self.select_row(id, value);
                None
            }
        })
    }

    /// A uniform index is added to a register's number. Any other chooses by comparisons.
    fn select_indexed(&mut self, value: Value) -> Vec<Reg> {
        let (words, index) = (self.parts_of(self.body.operand(value, 0)), self.body.operand(value, 1));
        let written = self.body.operands(value).nth(2).map(|word| Operand::from(self.vector_reg(word)));
        let mut words: Vec<Operand> = words.iter().map(|&word| self.vector_reg(word).into()).collect();
        let (count, index) = (words.len(), self.source(index));
        if self.is_vector(index) {
            let mut latest = words[0];
            let choose = |(number, &word): (i64, &Operand)| {
                let is_here = self.compare_words(IntPredicate::Eq, [number.into(), index]).into();
                let chosen = self.valu(
                    I::v_cndmask_b32,
                    &written.map_or([latest, word, is_here], |new| [word, new, is_here]),
                );
                latest = chosen.into();
                chosen
            };
            let mut chosen: Vec<Reg> = (0..).zip(&words).skip(written.is_none().into()).map(choose).collect();
            return if written.is_some() { chosen } else { chosen.split_off(count - 2) };
        }
        words.resize(count.next_power_of_two(), Operand::Undef);
        let tuple = self.emit_def(Opcode::COLLECT, class(true, words.len() as u8), &words).into();
        let index = self.in_scalar(index, 1).into();
        let Some(written) = written else { return vec![self.emit(I::read_indexed, &[tuple, index])] };
        let tuple = self.emit_tied(I::write_indexed, &[tuple, index, written], 0);
        (0..count as u16).map(|unit| tuple.slice(unit, 1)).collect()
    }

    /// A lane's number, as a source that needs no literal.
    fn lane(&mut self, value: Value) -> Operand {
        let last = i64::from(self.chip.model.lanes - 1);
        self.constant(value).map_or_else(|| self.scalar_word(value), |lane| (lane & last).into())
    }

    pub fn scalar_word(&mut self, value: Value) -> Operand {
        let source = self.source(value);
        self.in_scalar(source, 1).into()
    }

    fn select_special(&mut self, special: Special, value: Value) -> Option<Reg> {
        let body = self.body;
        let operand = |index: usize| body.operand(value, index);
        Some(match special {
            // These belong to the branch that uses them, or to the start of their block.
            Special::If | Special::Else | Special::Loop | Special::EndCf => return None,
            Special::IfBreak => {
                let sources = [self.active_lanes(operand(0)), self.source(operand(1))];
                self.on_masks(family::OR, &sources)
            }
            Special::Break => {
                let finished = self.source(operand(0));
                self.on_masks(family::OR, &[self.exec(), finished])
            }
            Special::ElseBreak => {
                let sources = [0, 1].map(|index| self.source(operand(index)));
                self.on_masks(family::OR, &sources)
            }
            Special::ReadIndexed | Special::WriteIndexed => {
                let results = self.select_indexed(value);
                self.define_parts(value, &results);
                return None;
            }
            Special::MergeLanes => self.merge_lanes(operand(0), operand(1)),
            Special::PerLane if body.ty(operand(0)) == Type::I1 => {
                self.choose(operand(0), true, 1, 1.into(), ZERO)
            }
            Special::PerLane => {
                let source = self.source(operand(0));
                self.in_vector(source, self.width_of(value))
            }
            Special::ReadFirstLane => self.scalar_word(operand(0)).reg()?,
            Special::ReadLane => {
                let sources = [self.vector_reg(operand(0)).into(), self.lane(operand(1))];
                self.emit(I::v_readlane_b32, &sources)
            }
            Special::WriteLane => {
                let (new, old, mut lane) =
                    (self.scalar_word(operand(0)), self.vector_reg(operand(1)), self.lane(operand(2)));
                if lane.reg().is_some() {
                    // Two SGPRs would overload the constant bus, but `m0` does not count.
                    self.emit_void(I::s_mov_b32, &[Operand::def(M0), lane]);
                    lane = M0.into();
                }
                let result = self.emit_tied(I::v_writelane_b32, &[new, lane, old.into()], 2);
                if lane.reg().is_some() && self.chip.has(LDS_LIMIT_IN_M0) {
                    self.emit_void(I::s_mov_b32, &[Operand::def(M0), (-1).into()]);
                }
                result
            }
            Special::UpdateDpp => self.select_dpp(value),
            Special::Ballot => {
                let lanes = self.active_lanes(operand(0));
                self.in_scalar(lanes, self.chip.mask_words())
            }
            Special::InverseBallot => {
                let mask = self.source(operand(0));
                self.in_scalar(mask, self.chip.mask_words())
            }
            // Without flat memory, any two places beyond the 48-bit addresses will do.
            Special::SharedAperture if !self.chip.has(FLAT) => self.in_scalar((1 << 16).into(), 1),
            Special::PrivateAperture if !self.chip.has(FLAT) => self.in_scalar((2 << 16).into(), 1),
            Special::SharedAperture => self.emit(I::s_mov_b64, &[SHARED_BASE.into()]).high(),
            Special::PrivateAperture => self.emit(I::s_mov_b64, &[PRIVATE_BASE.into()]).high(),
            Special::StackSave if !self.machine.frame.has_dynamic_allocas => self.in_scalar(ZERO, 1),
            Special::StackSave => self.lane_address(STACK_POINTER),
            Special::StackRestore => {
                if self.machine.frame.has_dynamic_allocas {
                    let (saved, by) =
                        (self.scalar_word(operand(0)), i64::from(self.chip.stack_scale().ilog2()));
                    self.emit_void(I::s_lshl_b32, &[Operand::def(STACK_POINTER), saved, by.into()]);
                }
                return None;
            }
            Special::WaveId => self.bit_field(false, false, TTMP8.into(), 25, 5),
            Special::PermuteBytes => self.select_permutation(value),
            Special::JoinPointer => {
                let words: SmallVec<[Operand; 5]> =
                    body.operands(value).map(|each| self.source(each)).collect();
                self.tuple(&words, self.runs_on_vector(value))
            }
            Special::PointerWord => self.reg(operand(0)).slice(self.constant(operand(1))? as u16, 1),
            Special::FatPointer => {
                let resource = self.reg(operand(0));
                self.with_offset(ZERO, resource, self.runs_on_vector(value))
            }
            _ => {
                self.select_effect(special, value);
                return None;
            }
        })
    }

    fn select_effect(&mut self, special: Special, value: Value) {
        let number = self
            .body
            .operands(value)
            .next()
            .and_then(|first| self.constant(self.parts_of(first)[0]))
            .unwrap_or(0)
            & 0xffff;
        match special {
            Special::Barrier => self.select_barrier(),
            Special::Trap if self.chip.runtime == Runtime::Hsa => self.emit_void(I::s_trap, &[2.into()]),
            // Without a trap handler, all that can be done is to stop.
            Special::Trap | Special::EndProgram => self.emit_void(I::end_program, &[]),
            Special::CompilerFence => self.emit_void(I::compiler_fence, &[]),
            Special::ScheduleBarrier => self.emit_void(I::schedule_barrier, &[]),
            Special::AsyncMark => self.emit_void(I::async_mark, &[]),
            Special::AsyncWait => self.emit_void(I::async_wait, &[number.into()]),
            Special::SendMessage => {
                let operands = [number.into(), self.scalar_word(self.body.operand(value, 1))];
                self.emit_void(I::s_sendmsg, &operands);
            }
            Special::LoadToLds => self.select_load_to_lds(value),
            _ => self.select_buffer_access(special, value),
        }
    }

    fn select_dpp(&mut self, value: Value) -> Reg {
        let (body, count) = (self.body, self.body.operand_count(value));
        let (moved, control) =
            (self.vector_reg(body.operand(value, 0)).into(), self.source(body.operand(value, count - 1)));
        let lanes = self.exec();
        let result = if count == 2 {
            self.emit_def(I::v_mov_b32, V32, &[moved, lanes, control])
        } else {
            let old = self.vector_reg(body.operand(value, 1)).into();
            self.emit_tied(I::v_mov_b32, &[moved, old, lanes, control], 1)
        };
        self.last().modifiers = modifier::DPP;
        result
    }

    /// The private pointer to where a stack pointer points.
    pub fn lane_address(&mut self, pointer: Reg) -> Reg {
        match self.chip.stack_scale().ilog2() {
            0 => self.emit(I::s_mov_b32, &[pointer.into()]),
            by => self.emit(I::s_lshr_b32, &[pointer.into(), i64::from(by).into()]),
        }
    }

    /// The count is uniform by now.
    pub fn select_dynamic_alloca(&mut self, alloca: Value) -> Reg {
        let size = self.module.size_of(self.body.element_type(alloca)) as i64;
        let (count, scale) = (self.scalar_word(self.body.operand(alloca, 0)), self.chip.stack_scale());
        let round_up = |this: &mut Self, source: Operand, align: u64| {
            let raised = this.word_op(Op::Add, false, source, word(scale * align as i64 - 1));
            this.word_op(Op::And, false, raised.into(), word(-scale * align as i64))
        };
        let bytes = self.word_op(Op::Mul, false, count, word(size.wrapping_mul(scale)));
        let bytes = round_up(self, bytes.into(), STACK_ALIGN);
        let top = self.in_class(STACK_POINTER, S32);
        let start = round_up(self, top.into(), self.body.alloca_align(alloca));
        self.emit_void(I::s_add_i32, &[Operand::def(STACK_POINTER), start.into(), bytes.into()]);
        self.lane_address(start)
    }
}
