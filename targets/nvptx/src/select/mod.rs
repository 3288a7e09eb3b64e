//! Instruction selection. It folds what `ptxas` would not find again, and what keeps the text short.

mod asm;
mod call;
mod float;
mod integer;
mod memory;

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use xllc_backend::machine::{Class, Opcode, Operand, Reg};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{AttributeSet, Block, Diagnostic, GlobalId, Op, Result, Type, Value};
use xllc_isel::select::{Selection, Selector};

use crate::abi::CallSite;
use crate::exact_signs::ExactSigns;
use crate::instructions::{ISA, Modifiers, PtxType, Row};
use crate::plan::ModulePlan;
use crate::processors::Needs;
use crate::registers::class_of_type;

/// What selection hands to the printer.
#[derive(Debug, Default)]
pub struct Selected {
    pub calls: Vec<CallSite>,
    /// The globals that the code names; one may come twice.
    pub globals: Vec<GlobalId>,
    pub has_assembly: bool,
    /// The least version of PTX that has all its instructions.
    pub version: u8,
}

impl Product for Selected {
    const MAKER: &'static str = "nvptx-select";
}

struct PtxSelector<'a, 's> {
    selection: Selection<'a>,
    plan: &'a ModulePlan,
    selected: &'s mut Selected,
    /// The first error met where none can be returned.
    failure: &'s mut Option<Box<Diagnostic>>,
    /// The registers of the lanes that were asked of each load of a storage vector.
    lanes: FxHashMap<Value, [Option<Reg>; 4]>,
    flushes: [bool; 2],
    exact_signs: Rc<ExactSigns>,
}

/// Whether `float`, and whether the other types, flush their denormals.
pub fn flushes(attributes: &AttributeSet) -> [bool; 2] {
    let mode = |key: &str| attributes.string(key).map(|mode| mode.starts_with("preserve-sign"));
    let general = mode("denormal-fp-math").unwrap_or(false);
    [mode("denormal-fp-math-f32").unwrap_or(general), general]
}

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (mut selected, mut failure) = (Selected::default(), None);
    let mut selection = Selection::new(function, &ISA);
    selection.lowers_unreachable = false;
    let selector = PtxSelector {
        selection,
        plan: function.shared.plan(),
        selected: &mut selected,
        failure: &mut failure,
        lanes: FxHashMap::default(),
        flushes: flushes(function.attributes()),
        exact_signs: function.analysis(),
    };
    function.machine = selector.run()?;
    function.products.put(selected);
    failure.map_or(Ok(()), Err)
}

impl<'a> Deref for PtxSelector<'a, '_> {
    type Target = Selection<'a>;

    #[inline]
    fn deref(&self) -> &Selection<'a> {
        &self.selection
    }
}

impl DerefMut for PtxSelector<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

impl PtxSelector<'_, '_> {
    /// A pointer's type as the integer of its width; any other type itself.
    #[inline]
    fn numeric(&self, ty: Type) -> Type {
        if ty.element().is_ptr() {
            ty.with_element(Type::int(self.module.layout.scalar_bits(ty)))
        } else {
            ty
        }
    }

    #[inline]
    fn moving(&self, ty: Type) -> PtxType {
        PtxType::moving(self.numeric(ty))
    }

    /// Emits a row with one def.
    #[inline]
    fn make(&mut self, row: Row, modifiers: impl Into<Modifiers>, class: Class, operands: &[Operand]) -> Reg {
        let reg = self.emit_def(row, class, operands);
        self.last().modifiers = modifiers.into().0;
        reg
    }

    /// Emits a row with no def, or with its defs given.
    #[inline]
    fn perform(&mut self, row: Row, modifiers: impl Into<Modifiers>, operands: &[Operand]) {
        self.emit_void(row, operands);
        self.last().modifiers = modifiers.into().0;
    }

    /// A value as a number where PTX can write it so, and otherwise as its register.
    #[inline]
    fn operand(&mut self, value: Value) -> Operand {
        match self.body.as_signed(value) {
            Some(number) if !matches!(self.body.ty(value), Type::I1 | Type::F16 | Type::BF16) => {
                number.into()
            }
            _ => self.reg(value).into(),
        }
    }

    #[inline]
    fn operands<const N: usize>(&mut self, instruction: Value) -> [Operand; N] {
        self.body.args(instruction).map(|each| self.operand(each))
    }

    /// Emits a row on the first `N` operands of an instruction, with a def of its type.
    #[inline]
    fn plain<const N: usize>(
        &mut self,
        row: Row,
        modifiers: impl Into<Modifiers>,
        instruction: Value,
    ) -> Reg {
        let operands = self.operands::<N>(instruction);
        self.make(row, modifiers, self.class_of(instruction), &operands)
    }

    fn require(&mut self, needs: Needs, what: impl FnOnce() -> String) -> Result<()> {
        let outcome = self.plan.subtarget.require(needs, &mut self.selected.version, what);
        outcome.map_err(|message| self.body.error(self.current, message))
    }

    #[cold]
    fn fail(&mut self, message: &str) {
        let error = self.body.error(self.current, message);
        self.failure.get_or_insert(error);
    }

    /// The two halves of a register, lowest first.
    fn unpack(&mut self, whole: Reg) -> [Reg; 2] {
        let class = self.machine.class_of(whole);
        let halves = [(); 2].map(|()| self.machine.new_reg(Class(class.0 - 1)));
        self.perform(
            Row::Unpack,
            PtxType::of_class(class),
            &[Operand::def(halves[0]), Operand::def(halves[1]), whole.into()],
        );
        halves
    }

    fn pack(&mut self, class: Class, halves: [Reg; 2]) -> Reg {
        self.make(Row::Pack, PtxType::of_class(class), class, &halves.map(Operand::from))
    }

    fn select_branch(&mut self, branch: Value) {
        let (mut condition, mut modifiers) = (self.body.operand(branch, 0), Modifiers::NONE);
        if let Some([inner, truth]) = self.body.matches(condition, Op::Xor)
            && self.body.as_bits(truth) == Some(1)
        {
            (condition, modifiers) = (inner, Modifiers::NEGATED);
        }
        let [taken, other] = [0, 1].map(|index| self.body.successor(self.block, index));
        if taken != other {
            let condition = self.reg(condition);
            self.perform(Row::Branch, modifiers, &[condition.into(), taken.into()]);
        }
        self.emit_void(Opcode::JUMP, &[other.into()]);
    }

    /// Whether the source asks that the loop with this back edge stay rolled.
    fn forbids_unrolling(&self, latch: Block) -> bool {
        let metadata = &self.module.metadata;
        let Some(id) = self.body.attachment(self.body.terminator(latch), MetadataKind::LOOP) else {
            return false;
        };
        let mut hints =
            metadata.node(id).operands.iter().filter_map(|each| each.as_node()).map(|id| metadata.node(id));
        hints.any(|hint| match hint.operand(0).as_bytes() {
            Some(b"llvm.loop.unroll.count") => hint.operand(1).as_int() == Some(1),
            name => name == Some(b"llvm.loop.unroll.disable"),
        })
    }
}

impl<'a> Selector<'a> for PtxSelector<'a, '_> {
    #[inline]
    fn class_of(&self, value: Value) -> Class {
        class_of_type(self.numeric(self.body.ty(value)))
    }

    fn materialize(&mut self, value: Value) -> Reg {
        let (body, class) = (self.body, self.class_of(value));
        if let Some(number) = body.as_signed(value) {
            let number = if body.ty(value) == Type::I1 { number & 1 } else { number };
            return self.make(Row::Mov, self.moving(body.ty(value)), class, &[number.into()]);
        } else if let Some(pair) = body.as_composite(value).filter(|each| each.ty.is_vector()) {
            let lane = |index: u64| {
                pair.member(self.module, index).and_then(|lane| lane.as_uniform_bits()).unwrap_or(0)
            };
            let bits = (lane(0) | lane(1) << pair.ty.bits()) as i64;
            return self.make(Row::Mov, PtxType::of_class(class), class, &[bits.into()]);
        }
        self.address_in_register(value).unwrap_or_else(|| {
            self.fail("the address of a block or of a runtime helper cannot be taken in PTX");
            self.emit_def(Opcode::UNDEF, class, &[])
        })
    }

    fn select_parameters(&mut self) -> Result<()> {
        self.load_parameters();
        Ok(())
    }

    fn select(&mut self, instruction: Value) -> Result<Option<Reg>> {
        let (op, ty) = (self.body.op(instruction), self.body.ty(instruction));
        match op {
            Op::Load => return self.select_load(instruction),
            Op::Store => self.select_store(instruction)?,
            Op::AtomicRmw => return self.select_atomic(instruction).map(Some),
            Op::CmpXchg => self.select_compare_exchange(instruction)?,
            Op::Fence => self.select_fence(instruction)?,
            Op::Alloca => return self.select_dynamic_alloca(instruction).map(Some),
            Op::AddrSpaceCast => return Ok(Some(self.select_space_cast(instruction))),
            Op::Call => self.select_call(instruction)?,
            Op::Custom => return self.select_custom(instruction),
            Op::Ret => self.select_return(instruction),
            Op::Branch => self.select_branch(instruction),
            Op::JumpTable => {
                let ([index], table) = (self.operand_regs(instruction), self.jump_table());
                self.emit_void(Row::BranchTable, &[index.into(), Operand::symbol(table, 0)]);
            }
            // Without an end, `ptxas` would see an edge to the next block, and take the threads for diverged there.
            Op::Unreachable => self.emit_void(Row::Exit, &[]),
            Op::Select => {
                let [condition, if_true, if_false] = self.operands(instruction);
                return Ok(Some(self.make(
                    Row::Select,
                    self.moving(ty),
                    self.class_of(instruction),
                    &[if_true, if_false, condition],
                )));
            }
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr => {
                return Ok(Some(self.reg(self.body.operand(instruction, 0))));
            }
            Op::ExtractElement => return Ok(Some(self.select_lane(instruction))),
            _ if op.is_terminator() || ty.is_compound() => return Err(self.unsupported()),
            _ => {
                let is_float = ty.element().is_float()
                    || self.body.ty(self.body.operand(instruction, 0)).element().is_float();
                let reg =
                    if is_float { self.select_float(instruction) } else { self.select_integer(instruction) };
                return reg.map(Some).ok_or_else(|| self.unsupported());
            }
        }
        Ok(None)
    }

    fn open_block(&mut self, block: Block) {
        let is_rolled = |latch: Block| {
            self.forbids_unrolling(latch)
                && self.context.analyses.dominators(self.body).dominates(block, latch)
        };
        if self.body.incoming(block).len() > 1 && self.body.predecessors(block).any(is_rolled) {
            self.emit_void(Row::NoUnroll, &[]);
        }
    }
}
