//! The calling convention: r0 to r5, with even pairs for 64 bits; v0 to v15, likewise; and then the stack.

use smallvec::SmallVec;
use xllc_backend::machine::{Class, Constraint, Inst, Memory, Object, Operand, Reg, RegSet, SlotKind, Unit};
use xllc_backend::operands;
use xllc_backend::vectors::Passing;
use xllc_ir::{Access, Module, Op, Result, TailKind, Type, Value};
use xllc_isel::call::{Assigner, Call, CallLowering, Location, Piece, Place, copy_inline};
use xllc_isel::select::Selector;

use crate::instructions::Hex;
use crate::instructions::accesses::{Accesses, Mode};
use crate::machine::Subtarget;
use crate::processors::{IEEE_FLOAT, QFLOAT};
use crate::registers::{
    CALL_CLOBBERS, FIRST_VECTOR, HVX_CALL_CLOBBERS, LR, PAIR, SP, VECTOR, VECTOR_BYTES, VECTOR_PAIR, VECTORS,
    WORD,
};
use crate::select::HexagonSelector;

const ARGUMENT_REGISTERS: Unit = 6;
/// Where a tail call's callee waits while the frame is taken down.
const TAIL_CALLEE: Unit = 14;

pub struct Convention {
    next: Unit,
    end: Unit,
    stack: u64,
    variadic_in_registers: bool,
    /// A bit for each vector register that is free. A single vector fills the gap that a pair has left.
    free_vectors: u16,
    /// The same for those at which a single vector may go.
    single_vectors: u16,
    /// How many registers of a long vector are still to come, and where the next goes if it is the odd one of a pair.
    parts_left: u32,
    odd_half: Option<Location>,
}

impl Convention {
    pub fn for_results() -> Self {
        Self { end: 2, free_vectors: 0b11, single_vectors: 0b01, ..Self::for_arguments(false) }
    }

    fn for_arguments(variadic_in_registers: bool) -> Self {
        Self {
            next: 0,
            end: ARGUMENT_REGISTERS,
            stack: 0,
            variadic_in_registers,
            free_vectors: u16::MAX,
            single_vectors: u16::MAX,
            parts_left: 0,
            odd_half: None,
        }
    }

    /// A vector of several registers goes by pairs. A mask goes as a vector.
    fn assign_vector(&mut self, piece: &Piece) -> Location {
        let (ty, bytes) = (piece.part.ty, u64::from(VECTOR_BYTES));
        if let Some(whole) = piece.part.opens_vector.filter(|whole| whole.element() != Type::I1) {
            self.parts_left = whole.lanes().div_ceil(ty.lanes()) & !1;
        }
        let is_half = self.parts_left > 0;
        self.parts_left = self.parts_left.saturating_sub(1);
        if let Some(location) = self.odd_half.take() {
            return location;
        }
        let class = if ty == crate::hvx::PAIR { VECTOR_PAIR } else { VECTOR };
        let (width, starts) = match self.free_vectors {
            free if is_half || class == VECTOR_PAIR => (2, free & free >> 1 & 0x5555),
            free => (1, free & self.single_vectors),
        };
        if starts != 0 && (self.variadic_in_registers || !piece.is_variadic) {
            let number = starts.trailing_zeros() as Unit;
            self.free_vectors &= !(((1 << width) - 1) << number);
            self.odd_half = is_half.then_some(Location::Register(class, FIRST_VECTOR + number + 1));
            return Location::Register(class, FIRST_VECTOR + number);
        }
        let offset = self.stack.next_multiple_of(bytes);
        self.stack = offset + width * bytes;
        self.odd_half = is_half.then_some(Location::Stack(class, offset + bytes));
        Location::Stack(class, offset)
    }
}

/// How llc passes a vector that is not legal, if that is in HVX's registers.
fn hvx_passing(subtarget: &Subtarget, module: &Module, ty: Type) -> Option<Passing> {
    let (element, lanes, bits) = (ty.element(), ty.lanes(), module.layout.scalar_bits(ty));
    let has_floats = subtarget.features.has_any(QFLOAT.with(IEEE_FLOAT));
    if element.is_float() && !(has_floats && matches!(element, Type::F16 | Type::F32)) {
        return None;
    }
    // A vector is widened from half a register, and a mask with it. An odd length is only rounded up to a legal one.
    let bytes = lanes.next_power_of_two() * bits / 8;
    let is_held = match (bits, lanes.is_power_of_two()) {
        (1, true) => lanes >= 16,
        (1, false) => (32..=128).contains(&lanes.next_power_of_two()),
        (8 | 16 | 32, true) => bytes >= VECTOR_BYTES / 2,
        (8 | 16 | 32, false) => bytes == VECTOR_BYTES || bytes == 2 * VECTOR_BYTES,
        (5..32, true) if (32..=128).contains(&lanes) && lanes * bits < 8 * VECTOR_BYTES => {
            let carrier = crate::hvx::register(8 * VECTOR_BYTES / lanes);
            return Some(Passing::Packed { carrier, word: carrier });
        }
        _ => false,
    };
    is_held.then_some(Passing::AsHeld)
}

/// As llc passes it: in HVX's registers if it is long; small integers side by side in words or pairs, if their number is or can be made a power of two.
pub fn vector_passing(subtarget: &Subtarget, module: &Module, ty: Type) -> Passing {
    if let Some(passing) = subtarget.has_hvx().then(|| hvx_passing(subtarget, module, ty)).flatten() {
        return passing;
    }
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
        if piece.part.ty.is_vector() {
            return self.assign_vector(piece);
        }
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

    fn call_clobbers(&self) -> &'static RegSet {
        if self.machine.allocatable.contains(FIRST_VECTOR) { &HVX_CALL_CLOBBERS } else { &CALL_CLOBBERS }
    }

    /// Whether a place is aligned for `vmem`, and the operands for so many single vectors from there on.
    fn vector_places(&mut self, place: Place, count: u8) -> (bool, SmallVec<[[Operand; 2]; 2]>) {
        let (base, start, is_aligned) = match place {
            Place::Slot(slot, offset) => {
                let info = &self.machine.frame.slots[slot];
                (
                    Operand::Slot(slot, 0),
                    offset,
                    info.kind == SlotKind::Incoming || info.align >= VECTOR_BYTES.into(),
                )
            }
            Place::Outgoing(offset) => {
                let frame = &mut self.machine.frame;
                frame.call_align = frame.call_align.max(Some(VECTOR_BYTES.into()));
                (SP.into(), offset, true)
            }
            Place::Pointer(reg, offset) => (reg.into(), offset, false),
        };
        let offsets = (0..i64::from(count)).map(|index| start + index * i64::from(VECTOR_BYTES));
        let places = offsets.map(|offset| self.vector_address(base, offset)).collect();
        (is_aligned && start % i64::from(VECTOR_BYTES) == 0, places)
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
            Operand::Clobbers(self.call_clobbers()),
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
        Convention::for_arguments(self.subtarget.is_musl)
    }

    fn result_assigner(&self) -> Convention {
        Convention::for_results()
    }

    fn load(&mut self, place: Place, bytes: u64, class: Class) -> Reg {
        if class == VECTOR || class == VECTOR_PAIR {
            let (is_aligned, places) = self.vector_places(place, self.machine.isa.class(class).width);
            let hex = if is_aligned { Hex::LoadVector } else { Hex::LoadUnaligned };
            let parts: SmallVec<[Reg; 2]> = places.iter().map(|place| self.emit(hex, place)).collect();
            return if class == VECTOR { parts[0] } else { self.collect(class, &parts) };
        }
        self.emit(Accesses::loads(bytes, false).in_mode(Mode::Offset), &Self::base_and_offset(place))
    }

    fn store(&mut self, place: Place, bytes: u64, reg: Reg) {
        if self.machine.bank_of(reg) == Some(VECTORS) {
            let (is_aligned, places) = self.vector_places(place, reg.width());
            let hex = if is_aligned { Hex::StoreVector } else { Hex::StoreUnaligned };
            for (index, [base, offset]) in (0..).zip(places) {
                self.emit_void(hex, &[base, offset, reg.slice(index, 1).into()]);
            }
            return;
        }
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
        inst.operands.push(if call.is_tail { LR.into() } else { Operand::Clobbers(self.call_clobbers()) });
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
