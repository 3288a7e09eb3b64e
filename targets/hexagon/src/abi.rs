//! The calling convention: r0 to r5, with even pairs for 64 bits, and then the stack.

use xllc_backend::machine::{Class, Constraint, Inst, Memory, Object, Operand, Reg, SlotKind, Unit};
use xllc_backend::operands;
use xllc_backend::vectors::Passing;
use xllc_ir::{Access, Module, Op, Result, TailKind, Type, Value};
use xllc_isel::call::{Assigner, Call, CallLowering, Location, Piece, Place, copy_inline};
use xllc_isel::select::Selector;

use crate::instructions::Hex;
use crate::instructions::accesses::{Accesses, Mode};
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

impl Convention {
    pub fn for_results() -> Self {
        Self { next: 0, end: 2, stack: 0, variadic_in_registers: false }
    }
}

/// As llc passes it: small integers side by side in words or pairs, if their number is or can be made a power of two.
pub fn vector_passing(module: &Module, ty: Type) -> Passing {
    let (lanes, bits) = (ty.lanes(), module.layout.scalar_bits(ty));
    let carrier = Type::vector(Type::int(bits.next_power_of_two().max(8)), lanes.next_power_of_two());
    let total = carrier.bits() * carrier.lanes();
    let has_packed_lanes = (2..=32).contains(&bits) && !ty.element().is_float();
    match total {
        _ if lanes == 1 || !has_packed_lanes => Passing::ByLanes,
        32 => Passing::Packed { carrier, word: Type::I32 },
        64 => Passing::Packed { carrier, word: Type::I64 },
        128.. if carrier.lanes() == lanes && carrier.bits() == bits => {
            Passing::Packed { carrier, word: Type::I64 }
        }
        _ => Passing::ByLanes,
    }
}

impl Assigner for Convention {
    fn assign(&mut self, piece: &Piece) -> Location {
        let is_wide = matches!(piece.part.ty, Type::I64 | Type::F64);
        let (class, width) = if is_wide { (PAIR, 2) } else { (WORD, 1) };
        if piece.by_value.is_none() && (self.variadic_in_registers || !piece.is_variadic) {
            let opens_vector = piece.whole.is_vector() && piece.index == 0 && piece.count > 1;
            self.next = self.next.next_multiple_of(if opens_vector { 2 } else { width });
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
        let unnamed = self.unnamed_registers(&self.assign_parameters());
        for (reg, &(_, unit)) in self.lower_parameters(&unnamed).0.into_iter().zip(&unnamed) {
            let offset = 4 * i64::from(unit);
            self.store(Place::Slot(area, offset), 4, reg);
            self.touches_memory(Memory { object: Object::Local(area), ..Memory::spill(area, offset, 4) });
        }
    }

    /// On Linux a `va_list` is (next saved register, end of those, next stack argument); elsewhere, just the last.
    pub fn fill_variadic_list(&mut self, list: Value) {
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

    /// Calls a runtime function with words in the first registers, and returns r0.
    pub fn call_helper(&mut self, name: &str, arguments: &[Reg]) -> Reg {
        let callee = self.machine.external(name);
        let call = self.call_of(callee, false);
        self.call_with_words(call, arguments)
    }

    pub fn call_with_words(&mut self, mut call: Inst, arguments: &[Reg]) -> Reg {
        let result = self.machine.new_reg(WORD);
        call.operands.extend([
            Operand::Def(result, Constraint::Fixed(0)),
            SP.into(),
            Operand::Clobbers(&CALL_CLOBBERS),
        ]);
        call.operands
            .extend((0..).zip(arguments).map(|(unit, &reg)| Operand::Use(reg, Constraint::Fixed(unit))));
        self.machine.frame.has_calls = true;
        self.push(call);
        result
    }
}

pub fn call_through(callee: Reg, is_tail: bool) -> Inst {
    if is_tail {
        Inst::new(Hex::Return, &[Operand::Use(callee, Constraint::Fixed(TAIL_CALLEE))])
    } else {
        Inst::new(Hex::CallRegister, &[callee.into()])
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
        Convention::for_results()
    }

    fn load(&mut self, place: Place, bytes: u64, _class: Class) -> Reg {
        self.emit(Accesses::loads(bytes, false).in_mode(Mode::Offset), &Self::base_and_offset(place))
    }

    fn store(&mut self, place: Place, bytes: u64, reg: Reg) {
        let [base, offset] = Self::base_and_offset(place);
        self.emit_void(Accesses::stores(bytes).in_mode(Mode::Offset), &[base, offset, reg.into()]);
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
        let (to, size) = (self.address_of(to), self.word(size as i64));
        self.call_helper("memcpy", &[to, from, size]);
    }

    fn allows_tail_call(&self, call: Value) -> bool {
        self.body.call(call).tail == TailKind::MustTail || !self.module.signature(self.body.function).variadic
    }

    fn unnamed_registers(&self, named: &Convention) -> Vec<(Class, Unit)> {
        let units = named.next..if named.variadic_in_registers { ARGUMENT_REGISTERS } else { 0 };
        units.map(|unit| (WORD, unit)).collect()
    }

    fn spread_truth(&mut self, truth: Value) -> Reg {
        let predicate = self.reg(truth);
        self.emit(Hex::MuxImmImm, &operands![predicate, -1, 0])
    }

    fn emit_call(&mut self, call: Call) -> Result<()> {
        let callee = self.body.operand(call.instruction, 0);
        let mut inst = match self.symbol_of(callee) {
            Some((symbol, 0)) => self.call_of(symbol, call.is_tail),
            _ => call_through(self.reg(callee), call.is_tail),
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

/// Expands `va_arg`, which front ends seldom leave to the back end.
pub fn expand_variadic(context: &mut xllc_backend::pipeline::FunctionContext) -> Result<()> {
    use xllc_backend::expr::Emitter;
    use xllc_ir::{Builder, IntPredicate};

    let fields = if context.subtarget::<crate::machine::Subtarget>().is_musl { 3 } else { 1 };
    let (module, body) = (context.module, &mut context.body);
    let word = Access::aligned(4);
    for instruction in xllc_backend::transform::find_instructions(body, |op| op == Op::VaArg) {
        let ty = body.ty(instruction);
        let mut builder = Builder::before(module, body, instruction);
        let emitter = Emitter::new(&mut builder);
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
