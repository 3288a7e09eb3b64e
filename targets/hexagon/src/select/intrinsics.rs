//! Intrinsics that are not about the stack.

use smallvec::SmallVec;
use xllc_backend::analysis::alias::Scopes;
use xllc_backend::machine::{Memory, Object, Opcode, Operand, OperandKind, Reg};
use xllc_backend::operands;
use xllc_ir::{Diagnostic, Result, Value};
use xllc_isel::select::{Regs, Selector};

use super::HexagonSelector;
use crate::instructions::accesses::{Accesses, Mode};
use crate::instructions::{Hex, Kind, Modifiers};
use crate::intrinsics::{Access, Action, Instruction, Intrinsics};
use crate::registers::{CS0, LOW_WORD, M0, MASK, MODIFIER, PREDICATE};

impl HexagonSelector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        let body = self.body;
        let row = self.context.shared.plan::<Intrinsics>().checked(self.context, call)?;
        let action = row.ok_or_else(|| self.unsupported())?.action;
        let is_legal =
            |each: Value| body.ty(each).is_compound() || self.context.lowering.is_legal(body.ty(each));
        match action {
            Action::Prefetch => {
                let address = self.reg(body.operand(call, 1));
                self.emit_void(Hex::Prefetch, &operands![address, 0]);
            }
            Action::Abort => _ = self.call_helper("abort", &[]),
            _ if !body.arguments(call).chain([call]).all(is_legal) => return Err(self.misfit(None)),
            Action::Instruction(instruction) => self.select_instruction(call, instruction)?,
            Action::Access(access) => self.select_access(call, access)?,
            Action::Macro(meaning) => return self.select_macro(call, meaning),
        }
        Ok(None)
    }

    /// The error for a call whose types or constants the instruction cannot take.
    #[cold]
    pub(super) fn misfit(&self, hex: Option<Hex>) -> Box<Diagnostic> {
        let name = self.body.intrinsic_name(self.module, self.current).unwrap_or_default();
        let syntax = hex.map_or(String::new(), |hex| format!(", which is `{}`", hex.row().syntax()));
        self.body.error(self.current, format!("this call does not fit `{name}`{syntax}"))
    }

    fn select_instruction(
        &mut self,
        call: Value,
        Instruction { hex, accumulator, .. }: Instruction,
    ) -> Result<()> {
        let mut arguments: SmallVec<[Value; 4]> = self.body.arguments(call).collect();
        if let Some(moved) = arguments.get_mut(..=accumulator) {
            moved.rotate_right(1);
        }
        let is_small = |&last: &Value| self.imm(last).is_some_and(|number| (0..8).contains(&number));
        let shorter = immediate_form(hex)
            .filter(|&other| self.subtarget.has_row(other) && arguments.last().is_some_and(is_small));
        let mut results = self.emit_row(shorter.unwrap_or(hex), &arguments)?;
        if let Some(OperandKind::Def(PREDICATE, _)) = hex.syntax().kinds.first() {
            results[0] = self.emit(Hex::FromPredicate, &[results[0].into()]);
        }
        self.define_parts(call, &results);
        Ok(())
    }

    /// Emits a row on values in the order of its inputs, and gives its results. A predicate comes as a word.
    pub(super) fn emit_row(&mut self, hex: Hex, inputs: &[Value]) -> Result<Regs> {
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for (kind, &input) in inputs_of(hex).zip(inputs) {
            operands.push(match kind {
                OperandKind::Use(PREDICATE) => self.on(Hex::ToPredicate, [input]).into(),
                OperandKind::Use(LOW_WORD) => self.low_register(input).into(),
                OperandKind::Use(MODIFIER) => self.set_control(M0, input).into(),
                OperandKind::Use(_) => self.reg(input).into(),
                _ => self
                    .imm(input)
                    .filter(|&number| kind.admits(number))
                    .ok_or_else(|| self.misfit(Some(hex)))?
                    .into(),
            });
        }
        Ok(self.emit_with_results(hex, &operands))
    }

    fn emit_with_results(&mut self, hex: Hex, inputs: &[Operand]) -> Regs {
        let class =
            |kind: &OperandKind| if let OperandKind::Def(class, _) = *kind { Some(class) } else { None };
        let results: Regs =
            hex.syntax().kinds.iter().map_while(class).map(|class| self.machine.new_reg(class)).collect();
        let mut inst = hex.with(&results, inputs);
        inst.modifiers = self.subtarget.modifiers_of(hex);
        self.push(inst);
        results
    }

    /// A word in one of `r0` to `r7`.
    fn low_register(&mut self, value: Value) -> Reg {
        match self.imm(value) {
            Some(number) => self.emit_def(Hex::MoveImm, LOW_WORD, &[number.into()]),
            None => {
                let word = self.reg(value);
                self.emit_def(Opcode::COPY, LOW_WORD, &[word.into()])
            }
        }
    }

    fn set_control(&mut self, control: Reg, value: Value) -> Reg {
        let word = self.reg(value);
        self.push(Hex::WriteControl.with(&[control], &[word.into()]));
        control
    }

    fn select_access(&mut self, call: Value, Access { hex, roles, is_negated }: Access) -> Result<()> {
        let body = self.body;
        let optional = |role: char| roles.find(role).map(|index| body.operand(call, 1 + index));
        let argument = |role: char| optional(role).expect("an argument for each operand");
        let number = optional('i').and_then(|each| self.imm(each)).unwrap_or(0);
        let (mut operands, mut registers) = (SmallVec::<[Operand; 6]>::new(), ['p', 'v'].into_iter());
        let has_offset = hex.row().syntax().contains("(Rt+#");
        for kind in inputs_of(hex) {
            match kind {
                OperandKind::Use(MASK) => operands.push(self.reg(argument('q')).into()),
                OperandKind::Use(PREDICATE) => operands.push(self.reg(argument('c')).into()),
                OperandKind::Use(MODIFIER) => operands.push(self.set_control(M0, argument('m')).into()),
                OperandKind::Use(_) => match registers.next().expect("a pointer and a value at most") {
                    'p' if has_offset => operands.extend(self.vector_address_of(argument('p'), number)),
                    role => operands.push(self.reg(argument(role)).into()),
                },
                _ if has_offset => {}
                _ if kind.admits(number) => operands.push(number.into()),
                _ => return Err(self.misfit(Some(hex))),
            }
        }
        operands.extend(optional('s').map(|start| self.set_control(CS0, start).into()));
        operands.extend(optional('a').map(|address| self.reg(address).into()));
        let results = self.emit_with_results(hex, &operands);
        self.last().modifiers |= if is_negated { Modifiers::NEGATED } else { 0 };
        if hex.row().kind != Kind::Gather {
            self.touches_anything();
        }
        let Some(destination) = optional('d') else {
            self.define_parts(call, &results);
            return Ok(());
        };
        let (destination, bytes) = (self.reg(destination), loaded_bytes(hex));
        self.emit_void(Accesses::stores(bytes).in_mode(Mode::Offset), &operands![destination, 0, results[0]]);
        self.touches_anything();
        self.define(call, results[1]);
        Ok(())
    }

    /// Says that the instruction just emitted is a plain access of a place that is not known.
    fn touches_anything(&mut self) {
        self.touches_memory(Memory {
            object: Object::Unknown,
            base: None,
            offset: 0,
            size: u32::MAX,
            address_space: 0,
            access: xllc_ir::Access::aligned(1),
            tbaa: None,
            scopes: Scopes::default(),
            trip: 0,
        });
    }
}

/// The row that takes a number below eight in place of one of the eight low registers.
fn immediate_form(hex: Hex) -> Option<Hex> {
    Some(match hex {
        Hex::V6_valignb => Hex::V6_valignbi,
        Hex::V6_vlalignb => Hex::V6_vlalignbi,
        Hex::V6_vlutvvb => Hex::V6_vlutvvbi,
        Hex::V6_vlutvvb_oracc => Hex::V6_vlutvvb_oracci,
        Hex::V6_vlutvwh => Hex::V6_vlutvwhi,
        Hex::V6_vlutvwh_oracc => Hex::V6_vlutvwh_oracci,
        _ => return None,
    })
}

fn inputs_of(hex: Hex) -> impl Iterator<Item = OperandKind> {
    hex.syntax().kinds.iter().copied().filter(|kind| !matches!(kind, OperandKind::Def(..)))
}

/// Of a load whose step counts in what it loads.
fn loaded_bytes(hex: Hex) -> u64 {
    1 << hex.syntax().fields.iter().flatten().next().expect("a step").shift
}
