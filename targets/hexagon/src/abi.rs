//! The calling convention: r0 to r5, with even pairs for 64 bits, and then the stack.

use xllc_backend::machine::{Class, Constraint, Inst, Memory, Object, Operand, Reg, SlotKind, Symbol, Unit};
use xllc_backend::operands;
use xllc_ir::{Access, Op, Result, Type, Value};
use xllc_isel::call::{Assigner, Call, CallLowering, Location, Piece, Place, copy_inline};
use xllc_isel::select::Selector;

use crate::instructions::{Hex, Relocation};
use crate::processors::LONG_CALLS;
use crate::registers::{CALL_CLOBBERS, LR, PAIR, SP, WORD};
use crate::select::HexagonSelector;

const ARGUMENT_REGISTERS: Unit = 6;
/// Where a tail call's callee waits while the frame is taken down.
const TAIL_CALLEE: Unit = 14;

pub struct Convention {
    next: Unit,
    end: Unit,
    stack: u64,
    variadic_in_registers: bool,
}

impl Assigner for Convention {
    fn assign(&mut self, piece: &Piece) -> Location {
        let is_wide = matches!(piece.part.ty, Type::I64 | Type::F64);
        let (class, width) = if is_wide { (PAIR, 2) } else { (WORD, 1) };
        if piece.by_value.is_none() && (self.variadic_in_registers || !piece.is_variadic) {
            self.next = self.next.next_multiple_of(width);
            if self.next + width <= self.end {
                self.next += width;
                return Location::Register(class, self.next - width);
            }
        }
        let bytes = 4 * u64::from(width);
        let (size, align) = piece.by_value.map_or((bytes, bytes), |(size, align)| (size.max(8), align));
        let offset = self.stack.next_multiple_of(align);
        self.stack = offset.saturating_add(size);
        Location::Stack(class, offset)
    }

    fn stack_bytes(&self) -> u64 {
        self.stack
    }
}

impl HexagonSelector<'_> {
    fn base_and_offset(place: Place) -> [Operand; 2] {
        match place {
            Place::Slot(slot, offset) => [Operand::Slot(slot, 0), offset.into()],
            Place::Outgoing(offset) => operands![SP, offset],
            Place::Pointer(reg, offset) => operands![reg, offset],
        }
    }

    /// How many argument registers and bytes of stack the named parameters take.
    fn named_extent(&self) -> (Unit, u64) {
        let assigner = self.assign_parameters();
        (assigner.next, assigner.stack.next_multiple_of(4))
    }

    pub fn start_function(&mut self) {
        let Some(area) = self.register_area else {
            self.lower_parameters(&[]);
            return;
        };
        let unnamed = self.named_extent().0..ARGUMENT_REGISTERS;
        let wanted: Vec<(Class, Unit)> = unnamed.clone().map(|unit| (WORD, unit)).collect();
        let (regs, _) = self.lower_parameters(&wanted);
        for (reg, unit) in regs.into_iter().zip(unnamed) {
            let offset = 4 * i64::from(unit);
            self.store(Place::Slot(area, offset), 4, reg);
            self.touches_memory(Memory { object: Object::Local(area), ..Memory::spill(area, offset, 4) });
        }
    }

    /// On Linux a `va_list` is (next saved register, end of those, next stack argument); elsewhere, just the last.
    pub fn start_variadic(&mut self, list: Value) {
        let (registers, bytes) = self.named_extent();
        let stack = self.machine.frame.add_incoming(bytes as i64, 0);
        let mut fields = vec![Place::Slot(stack, 0)];
        if self.subtarget.is_musl {
            let area = self.register_area.unwrap_or_else(|| self.machine.frame.add(SlotKind::Local, 24, 8));
            self.register_area = Some(area);
            fields.splice(
                0..0,
                [registers, ARGUMENT_REGISTERS].map(|count| Place::Slot(area, 4 * i64::from(count))),
            );
        }
        let list = self.reg(list);
        for (offset, field) in (0..).step_by(4).zip(fields) {
            let address = self.address_of(field);
            self.store(Place::Pointer(list, offset), 4, address);
        }
    }

    /// Calls a helper with words in the first registers, and returns r0.
    pub fn call_helper(&mut self, callee: Operand, arguments: &[Reg]) -> Reg {
        let result = self.machine.new_reg(WORD);
        let mut inst = Inst::new(
            Hex::Call,
            &[
                callee,
                Operand::Def(result, Constraint::Fixed(0)),
                SP.into(),
                Operand::Clobbers(&CALL_CLOBBERS),
            ],
        );
        inst.operands
            .extend((0..).zip(arguments).map(|(unit, &reg)| Operand::Use(reg, Constraint::Fixed(unit))));
        self.machine.frame.has_calls = true;
        self.push(inst);
        result
    }

    pub fn direct_callee(&self, symbol: Symbol) -> Operand {
        let is_far = self.is_pic() && self.is_preemptible(symbol);
        Operand::Symbol {
            symbol,
            offset: 0,
            relocation: if is_far { Relocation::Plt } else { Relocation::Absolute } as u8,
        }
    }
}

impl<'a> CallLowering<'a> for HexagonSelector<'a> {
    type Assigner = Convention;

    fn argument_assigner(&self) -> Convention {
        Convention {
            next: 0,
            end: ARGUMENT_REGISTERS,
            stack: 0,
            variadic_in_registers: self.subtarget.is_musl,
        }
    }

    fn result_assigner(&self) -> Convention {
        Convention { end: 2, ..self.argument_assigner() }
    }

    fn load(&mut self, place: Place, bytes: u64, _class: Class) -> Reg {
        self.emit(
            [Hex::LoadUb, Hex::LoadUh, Hex::LoadW, Hex::LoadD][bytes.ilog2() as usize],
            &Self::base_and_offset(place),
        )
    }

    fn store(&mut self, place: Place, bytes: u64, reg: Reg) {
        let [base, offset] = Self::base_and_offset(place);
        self.emit_void(Hex::StoreB.plus(bytes.ilog2() as usize), &[base, offset, reg.into()]);
    }

    fn address_of(&mut self, place: Place) -> Reg {
        self.emit(
            if matches!(place, Place::Slot(..)) { Hex::SlotAddress } else { Hex::AddImm },
            &Self::base_and_offset(place),
        )
    }

    fn class_for_bytes(&self, bytes: u64) -> Class {
        if bytes == 8 { PAIR } else { WORD }
    }

    fn widest_copy(&self) -> u64 {
        8
    }

    fn copy_bytes(&mut self, to: Place, from: Reg, size: u64, align: u64) {
        if size <= 12 * align.min(8) {
            return copy_inline(self, to, from, size, align);
        }
        let (to, size, memcpy) =
            (self.address_of(to), self.word(size as i64), self.machine.external("memcpy"));
        self.call_helper(self.direct_callee(memcpy), &[to, from, size]);
    }

    fn allows_tail_call(&self, _call: Value) -> bool {
        !self.module.signature(self.body.function).variadic
    }

    fn emit_call(&mut self, call: Call) -> Result<()> {
        let callee = self.body.operand(call.instruction, 0);
        let symbol =
            self.symbol_of(callee).filter(|&(_, offset)| offset == 0 && !self.subtarget.has(LONG_CALLS));
        let mut inst = match (symbol, call.is_tail) {
            (Some((symbol, _)), is_tail) => {
                Inst::new(if is_tail { Hex::TailCall } else { Hex::Call }, &[self.direct_callee(symbol)])
            }
            (None, true) => {
                Inst::new(Hex::Return, &[Operand::Use(self.reg(callee), Constraint::Fixed(TAIL_CALLEE))])
            }
            (None, false) => Inst::new(Hex::CallRegister, &[self.reg(callee).into()]),
        };
        inst.operands.extend_from_slice(&call.operands);
        inst.operands.push(SP.into());
        inst.operands.push(if call.is_tail { LR.into() } else { Operand::Clobbers(&CALL_CLOBBERS) });
        self.push(inst);
        Ok(())
    }

    fn emit_return(&mut self, operands: &[Operand]) {
        self.emit_void(Hex::Return, &[LR.into()]);
        self.last().operands.extend_from_slice(operands);
    }
}

/// Expands `va_arg` and `va_copy`, which front ends seldom leave to the back end.
pub fn expand_variadic(context: &mut xllc_backend::pipeline::FunctionContext) -> Result<()> {
    use xllc_backend::expr::Emitter;
    use xllc_ir::{Builder, IntPredicate};

    let fields = if context.subtarget::<crate::machine::Subtarget>().is_musl { 3 } else { 1 };
    let (module, body) = (context.module, &mut context.body);
    let is_copy =
        |each: Value| body.intrinsic_name(module, each).is_some_and(|name| name.starts_with("llvm.va_copy"));
    let found = body.blocks().flat_map(|block| body.instructions(block));
    let found: Vec<Value> = found
        .filter(|&each| body.op(each) == Op::VaArg || body.op(each) == Op::Call && is_copy(each))
        .collect();
    let word = Access::aligned(4);
    for instruction in found {
        let (ty, is_read) = (body.ty(instruction), body.op(instruction) == Op::VaArg);
        let mut builder = Builder::before(module, body, instruction);
        let emitter = Emitter::new(&mut builder);
        if !is_read {
            let (to, from) = (emitter.operand(instruction, 1), emitter.operand(instruction, 2));
            (0..fields).for_each(|field| {
                emitter.store(
                    to.offset(4 * field),
                    emitter.load(Type::I32, from.offset(4 * field), word),
                    word,
                )
            });
            builder.remove(instruction);
            continue;
        }
        let list = emitter.operand(instruction, 0);
        let (align, size) =
            (i64::from(module.align_of(ty).clamp(4, 8)), module.size_of(ty).next_multiple_of(4) as i64);
        let field = |index: i64| emitter.load(Type::I32, list.offset(4 * index), word);
        let aligned = |index: i64| (field(index) + (align - 1)) & -align;
        let mut address = aligned(fields - 1);
        if fields == 3 {
            let (in_register, end, on_stack) = (aligned(0), field(1), field(2));
            let fits = (in_register + size).compare(IntPredicate::Ule, end);
            emitter.store(list, fits.select(in_register + size, end), word);
            emitter.store(list.offset(8), fits.select(on_stack, address + size), word);
            address = fits.select(in_register, address);
        } else {
            emitter.store(list, address + size, word);
        }
        let value =
            emitter.load(ty, address.cast(Op::IntToPtr, Type::PTR), Access::aligned(align as u64)).value;
        builder.replace(instruction, value);
    }
    Ok(())
}
