//! Calls, parameters and returns, for targets that pass values in registers and on a stack.
//!
//! A target says where each legal part goes and how to reach its stack. Registers become fixed operands,
//! which the allocator turns into one parallel copy. A result that does not fit in registers is returned
//! through a hidden first parameter.

use smallvec::SmallVec;
use xllc_backend::lowering::Part;
use xllc_backend::machine::{
    Class, Constraint, Inst, Memory, Object, Opcode, Operand, Reg, Slot, SlotKind, Unit,
};
use xllc_ir::{Access, AttributeFlags, AttributeList, AttributeSet, Op, Result, TailKind, Type, Value};

use crate::select::{Regs, Selector};

/// What each register of a [`Location::Straddling`] holds.
const WORD_BYTES: u64 = 4;

/// One legal part of an argument or a result.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub part: Part,
    /// The type of the whole argument.
    pub whole: Type,
    /// Its position among the argument's parts, and their number.
    pub index: usize,
    pub count: usize,
    pub attributes: AttributeFlags,
    /// The size and alignment of what a `byval` pointer points at; such a piece goes on the stack.
    pub by_value: Option<(u64, u64)>,
    /// What an `alignstack` attribute asks of its place on the stack.
    pub stack_align: Option<u64>,
    /// Passed to the `...`.
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The class, and the first unit.
    Register(Class, Unit),
    /// The class to load it into, and the offset from the first stack argument.
    Stack(Class, u64),
    /// A `byval` argument whose first words go in these one-unit registers, and any others first on the stack.
    /// The callee stores the registers at `home`, a negative offset that joins the two parts.
    Straddling { class: Class, first: Unit, count: u8, home: i64 },
}

/// Hands out the locations for one list of pieces, in order.
pub trait Assigner {
    fn assign(&mut self, piece: &Piece) -> Location;
    /// The bytes of stack handed out so far.
    fn stack_bytes(&self) -> u64;
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Slot(Slot, i64),
    /// From the first stack argument of a call that is about to be made.
    Outgoing(i64),
    Pointer(Reg, i64),
}

impl Place {
    fn plus(self, bytes: u64) -> Self {
        match self {
            Self::Slot(slot, offset) => Self::Slot(slot, offset + bytes as i64),
            Self::Outgoing(offset) => Self::Outgoing(offset + bytes as i64),
            Self::Pointer(reg, offset) => Self::Pointer(reg, offset + bytes as i64),
        }
    }
}

/// A call that is ready to be emitted.
pub struct Call {
    pub instruction: Value,
    /// The fixed defs and uses. The target adds the callee and the clobbers.
    pub operands: SmallVec<[Operand; 8]>,
    /// It replaces the return that follows it.
    pub is_tail: bool,
}

pub trait CallLowering<'a>: Selector<'a> {
    type Assigner: Assigner;

    fn argument_assigner(&self) -> Self::Assigner;

    /// If it puts any piece on the stack, the result is returned through memory.
    fn result_assigner(&self) -> Self::Assigner;

    /// Loads `bytes` bytes, naturally aligned, and zero-extends them to a register of `class`.
    fn load(&mut self, place: Place, bytes: u64, class: Class) -> Reg;

    /// Stores the low `bytes` bytes of a register, naturally aligned.
    fn store(&mut self, place: Place, bytes: u64, reg: Reg);

    fn address_of(&mut self, place: Place) -> Reg;

    /// The class through which this many bytes are copied.
    fn class_for_bytes(&self, bytes: u64) -> Class;

    fn emit_call(&mut self, call: Call) -> Result<()>;

    /// `operands` are the fixed uses.
    fn emit_return(&mut self, operands: &[Operand]);

    /// The most bytes that one `load` or `store` of a copy moves.
    fn widest_copy(&self) -> u64 {
        4
    }

    /// Copies a `byval` argument. A target with a library may call `memcpy` for a long one.
    fn copy_bytes(&mut self, to: Place, from: Reg, size: u64, align: u64) {
        copy_inline(self, to, from, size, align);
    }

    /// Whether the target can jump to this call's callee, once the shared conditions hold.
    fn allows_tail_call(&self, _call: Value) -> bool {
        false
    }

    /// The assigner as the function's named parameters leave it.
    fn assign_parameters(&self) -> Self::Assigner {
        locate_parameters(self).1
    }

    /// Defines the parameters. `extra` are more registers that hold something on entry. Returns those, and the
    /// assigner as the named parameters left it.
    fn lower_parameters(&mut self, extra: &[(Class, Unit)]) -> (Regs, Self::Assigner) {
        let (located, assigner) = locate_parameters(self);
        let mut entry = Inst::new(Opcode::ARGUMENTS, &[]);
        let mut arrive = |this: &mut Self, class: Class, unit: Unit| {
            let reg = this.machine.new_reg(class);
            entry.operands.push(Operand::Def(reg, Constraint::Fixed(unit)));
            reg
        };
        let mut in_register = |location: Location| match location {
            Location::Register(class, unit) => Regs::from_elem(arrive(self, class, unit), 1),
            Location::Straddling { class, first, count, .. } => {
                (first..).take(count.into()).map(|unit| arrive(self, class, unit)).collect()
            }
            Location::Stack(..) => Regs::new(),
        };
        let arrived: Vec<Regs> = located.iter().map(|each| in_register(each.2)).collect();
        let extra = extra.iter().map(|&(class, unit)| arrive(self, class, unit)).collect();
        self.push(entry);

        let mut parts = Regs::new();
        for ((param, piece, location), arrived) in located.into_iter().zip(arrived) {
            if param.is_some_and(|param| !self.is_requested(param)) {
                continue;
            }
            parts.push(match (location, piece.by_value) {
                (Location::Register(..), _) => arrived[0],
                (Location::Straddling { home, .. }, by_value) => {
                    let slot = self.machine.frame.add_incoming(home, by_value.map_or(0, |(size, _)| size));
                    for (offset, &reg) in (0..).step_by(WORD_BYTES as usize).zip(&arrived) {
                        self.store(Place::Slot(slot, offset), WORD_BYTES, reg);
                    }
                    self.address_of(Place::Slot(slot, 0))
                }
                (Location::Stack(_, offset), Some((size, _))) => {
                    let slot = self.machine.frame.add_incoming(offset as i64, size);
                    self.address_of(Place::Slot(slot, 0))
                }
                (Location::Stack(class, offset), None) => {
                    let bytes = stack_size(self, &piece);
                    let slot = self.machine.frame.add_incoming(offset as i64, bytes);
                    let reg = self.load(Place::Slot(slot, 0), bytes, class);
                    self.touches_memory(Memory {
                        object: Object::Constant,
                        ..Memory::spill(slot, 0, bytes as u32)
                    });
                    reg
                }
            });
            if piece.index + 1 == piece.count {
                match (param, self.result_address) {
                    (Some(param), _) => self.define_parts(param, &parts),
                    (None, Some(address)) => self.push(Inst::copy(address, parts[0])),
                    (None, None) => {}
                }
                parts.clear();
            }
        }
        (extra, assigner)
    }

    /// Emits a call and defines its result.
    fn lower_call(&mut self, call: Value) -> Result<()> {
        emit_call(self, call, false)
    }

    /// Emits a return, or a jump to the callee of the call before it.
    fn lower_return(&mut self, ret: Value) -> Result<()> {
        if let Some(call) = tail_call_before(self, ret) {
            self.absorb(call);
            return emit_call(self, call, true);
        }
        let (body, module) = (self.body, self.module);
        let mut operands = SmallVec::<[Operand; 4]>::new();
        if let Some(value) = body.operands(ret).next() {
            let parts = self.parts_of(value);
            match assign_result(self, body.ty(value), &module.function(body.function).attributes) {
                Some(locations) => {
                    for (&part, (class, unit)) in parts.iter().zip(locations) {
                        operands.extend(fixed_use(self, part, class, unit));
                    }
                }
                None => {
                    let piece = hidden_pointer(self);
                    let (Location::Register(class, _)
                    | Location::Stack(class, _)
                    | Location::Straddling { class, .. }) = self.argument_assigner().assign(&piece);
                    let address = self.result_address.unwrap_or_else(|| self.machine.new_reg(class));
                    self.result_address = Some(address);
                    for (&part, (offset, bytes)) in parts.iter().zip(returned_layout(self, body.ty(value))) {
                        let reg = self.reg(part);
                        let reg = self.in_class(reg, self.class_for_bytes(bytes));
                        self.store(Place::Pointer(address, offset as i64), bytes, reg);
                    }
                }
            }
        }
        self.emit_return(&operands);
        Ok(())
    }
}

pub fn copy_inline<'a>(target: &mut impl CallLowering<'a>, to: Place, from: Reg, size: u64, align: u64) {
    let mut done = 0;
    while done < size {
        let bytes = target.widest_copy().min(align).min(1 << (size - done).ilog2());
        let reg = target.load(Place::Pointer(from, done as i64), bytes, target.class_for_bytes(bytes));
        target.store(to.plus(done), bytes, reg);
        done += bytes;
    }
}

fn pieces<'a>(
    target: &impl CallLowering<'a>,
    whole: Type,
    set: &AttributeSet,
    is_variadic: bool,
) -> SmallVec<[Piece; 2]> {
    let module = target.module;
    let pointee = set.has(AttributeFlags::BYVAL).then(|| set.ty("byval")).flatten();
    let by_value =
        pointee.map(|ty| (module.size_of(ty), set.int("align").unwrap_or(module.align_of(ty).into())));
    let parts = target.context.lowering.parts(module, whole);
    let (count, attributes, stack_align) =
        (parts.len(), set.flags(), whole.is_compound().then(|| set.int("alignstack")).flatten());
    let piece =
        |(index, part)| Piece { part, whole, index, count, attributes, by_value, stack_align, is_variadic };
    parts.into_iter().enumerate().map(piece).collect()
}

fn hidden_pointer<'a>(target: &impl CallLowering<'a>) -> Piece {
    let pointer = Type::ptr(target.module.layout.alloca_space);
    Piece { attributes: AttributeFlags::SRET, ..pieces(target, pointer, &AttributeSet::default(), false)[0] }
}

/// The bytes that a piece fills on the stack: all of its legal type, and a word for an `i1`.
fn stack_size<'a>(target: &impl CallLowering<'a>, piece: &Piece) -> u64 {
    if piece.part.ty == Type::I1 { 4 } else { target.module.store_size(piece.part.ty) }
}

/// The offset and size of each part of a result that is returned through memory.
fn returned_layout<'a>(target: &impl CallLowering<'a>, ty: Type) -> Vec<(u64, u64)> {
    let mut end = 0u64;
    let place = |piece: &Piece| {
        let bytes = stack_size(target, piece);
        let offset = end.next_multiple_of(bytes.next_power_of_two());
        end = offset + bytes;
        (offset, bytes)
    };
    pieces(target, ty, &AttributeSet::default(), false).iter().map(place).collect()
}

/// `None` if the result goes through memory.
fn assign_result<'a>(
    target: &impl CallLowering<'a>,
    ty: Type,
    attributes: &AttributeList,
) -> Option<SmallVec<[(Class, Unit); 2]>> {
    let mut assigner = target.result_assigner();
    let in_register = |piece: &Piece| match assigner.assign(piece) {
        Location::Register(class, unit) => Some((class, unit)),
        _ => None,
    };
    pieces(target, ty, target.module.attributes(attributes.result), false).iter().map(in_register).collect()
}

fn fixed_use<'a>(
    target: &mut impl CallLowering<'a>,
    value: Value,
    class: Class,
    unit: Unit,
) -> Option<Operand> {
    (!target.body.is_undefined(value)).then(|| {
        let reg = target.reg(value);
        Operand::Use(target.in_class(reg, class), Constraint::Fixed(unit))
    })
}

type Arguments = SmallVec<[(Value, Piece, Location); 6]>;

fn assign_arguments<'a, T: CallLowering<'a>>(
    target: &T,
    call: Value,
    assigner: &mut T::Assigner,
) -> Arguments {
    let (body, module, info) = (target.body, target.module, target.body.call(call));
    let declared = body.callee(call).and_then(|id| module.globals[id].as_function());
    let mut located = Arguments::new();
    for (index, argument) in body.arguments(call).enumerate() {
        let mut set = module.attributes(info.attributes.param(index));
        if let Some(callee) = declared.filter(|_| set.list().is_empty()) {
            set = module.attributes(callee.attributes.param(index));
        }
        let is_variadic = info.fixed_arguments.is_some_and(|fixed| index >= fixed as usize);
        for (piece, value) in
            pieces(target, body.ty(argument), set, is_variadic).into_iter().zip(target.parts_of(argument))
        {
            located.push((value, piece, assigner.assign(&piece)));
        }
    }
    located
}

fn emit_call<'a>(target: &mut impl CallLowering<'a>, call: Value, is_tail: bool) -> Result<()> {
    let body = target.body;
    let mut assigner = target.argument_assigner();
    let results = assign_result(target, body.ty(call), &body.call(call).attributes);
    let hidden = results.is_none().then(|| {
        let layout = returned_layout(target, body.ty(call));
        let size = layout.last().map_or(0, |(offset, bytes)| offset + bytes);
        let align = layout.iter().map(|(_, bytes)| bytes.next_power_of_two()).max().unwrap_or(1);
        (
            target.machine.frame.add(SlotKind::Local, size, align),
            assigner.assign(&hidden_pointer(target)),
            layout,
        )
    });
    let arguments = assign_arguments(target, call, &mut assigner);
    let frame = &mut target.machine.frame;
    frame.outgoing_bytes = frame.outgoing_bytes.max(assigner.stack_bytes());
    frame.has_calls |= !is_tail;

    // Copies come first, since one may be a call itself.
    for &(value, piece, location) in &arguments {
        let Some((size, align)) = piece.by_value else { continue };
        let (skipped, offset) = match location {
            Location::Stack(_, offset) => (0, offset),
            Location::Straddling { count, .. } if size > WORD_BYTES * u64::from(count) => {
                (WORD_BYTES * u64::from(count), 0)
            }
            _ => continue,
        };
        let mut from = target.reg(value);
        if skipped > 0 {
            from = target.address_of(Place::Pointer(from, skipped as i64));
        }
        target.copy_bytes(
            Place::Outgoing(offset as i64),
            from,
            size - skipped,
            Access::aligned(align).at_offset(skipped).align(),
        );
    }
    let mut operands = SmallVec::new();
    let mut regs = Regs::new();
    for &(class, unit) in results.iter().flatten().filter(|_| !is_tail) {
        regs.push(target.machine.new_reg(class));
        operands.push(Operand::Def(regs[regs.len() - 1], Constraint::Fixed(unit)));
    }
    if let Some((slot, location, _)) = hidden {
        let address = target.address_of(Place::Slot(slot, 0));
        match location {
            Location::Register(class, unit) => {
                operands.push(Operand::Use(target.in_class(address, class), Constraint::Fixed(unit)))
            }
            Location::Stack(_, offset) => {
                target.store(Place::Outgoing(offset as i64), 4 * u64::from(address.width()), address)
            }
            Location::Straddling { .. } => unreachable!("a pointer lies in one place"),
        }
    }
    for (value, piece, location) in arguments {
        match location {
            Location::Register(class, unit) => operands.extend(fixed_use(target, value, class, unit)),
            Location::Stack(class, offset) if piece.by_value.is_none() && !body.is_undefined(value) => {
                let (reg, bytes) = (target.reg(value), stack_size(target, &piece));
                let reg = target.in_class(reg, class);
                target.store(Place::Outgoing(offset as i64), bytes, reg);
                let area =
                    target.outgoing.unwrap_or_else(|| target.machine.frame.add(SlotKind::Elsewhere, 0, 1));
                target.outgoing = Some(area);
                target.touches_memory(Memory::spill(area, offset as i64, bytes as u32));
            }
            Location::Stack(..) => {}
            Location::Straddling { class, first, count, .. } => {
                let from = leading_words(target, value, &piece, count);
                for index in 0..count {
                    let word = target.load(from.plus(WORD_BYTES * u64::from(index)), WORD_BYTES, class);
                    operands.push(Operand::Use(word, Constraint::Fixed(first + Unit::from(index))));
                }
            }
        }
    }
    target.emit_call(Call { instruction: call, operands, is_tail })?;
    if let Some((slot, _, layout)) = hidden {
        for (offset, bytes) in layout {
            regs.push(target.load(Place::Slot(slot, offset as i64), bytes, target.class_for_bytes(bytes)));
        }
    }
    if !is_tail {
        target.define_parts(call, &regs);
    }
    Ok(())
}

/// Where the first `count` words of a `byval` argument can be loaded whole and aligned.
fn leading_words<'a>(target: &mut impl CallLowering<'a>, pointer: Value, piece: &Piece, count: u8) -> Place {
    let (from, bytes) = (target.reg(pointer), WORD_BYTES * u64::from(count));
    match piece.by_value {
        Some((size, align)) if size < bytes || align < WORD_BYTES => {
            let padded = Place::Slot(target.machine.frame.add(SlotKind::Local, bytes, WORD_BYTES), 0);
            copy_inline(target, padded, from, size.min(bytes), align);
            padded
        }
        _ => Place::Pointer(from, 0),
    }
}

fn tail_call_before<'a>(target: &impl CallLowering<'a>, ret: Value) -> Option<Value> {
    let (body, module) = (target.body, target.module);
    let mut earlier = std::iter::successors(body.previous(ret), |&each| body.previous(each));
    let call = earlier
        .find(|&each| !matches!(body.op(each), Op::Part | Op::Pack))
        .filter(|&each| body.op(each) == Op::Call)?;
    let (info, caller) = (body.call(call), module.function(body.function));
    let asked = info.tail == TailKind::MustTail
        || info.tail == TailKind::Tail
            && target.context.shared.options.optimize
            && target.context.attributes().string("disable-tail-calls") != Some("true");
    let is_call =
        body.as_inline_asm(body.operand(call, 0)).is_none() && body.intrinsic_name(module, call).is_none();
    if !asked || !is_call || target.machine.frame.returns_twice || !target.allows_tail_call(call) {
        return None;
    }
    if let Some(returned) = body.operands(ret).next() {
        let is_part = |(index, part): (usize, Value)| {
            body.matches(part, Op::Part)
                .is_some_and(|[whole, at]| whole == call && body.as_bits(at) == Some(index as u64))
        };
        let repacked = body.op(returned) == Op::Pack && body.operands(returned).enumerate().all(is_part);
        let extension = |list: &AttributeList| {
            module.attributes(list.result).flags() & (AttributeFlags::ZEROEXT | AttributeFlags::SIGNEXT)
        };
        let same = (returned == call || repacked && body.ty(returned) == body.ty(call))
            && extension(&info.attributes).contains(extension(&caller.attributes));
        if !same {
            return None;
        }
    }
    let mut assigner = target.argument_assigner();
    assign_result(target, body.ty(call), &info.attributes)?;
    let arguments = assign_arguments(target, call, &mut assigner);
    arguments.iter().all(|each| matches!(each.2, Location::Register(..))).then_some(call)
}

/// Each piece of each parameter, after the hidden one if there is one.
type Parameters = Vec<(Option<Value>, Piece, Location)>;

fn locate_parameters<'a, T: CallLowering<'a>>(target: &T) -> (Parameters, T::Assigner) {
    let (body, module) = (target.body, target.module);
    let attributes = &module.function(body.function).attributes;
    let (mut located, mut assigner) = (Parameters::new(), target.argument_assigner());
    if assign_result(target, module.signature(body.function).result, attributes).is_none() {
        let piece = hidden_pointer(target);
        located.push((None, piece, assigner.assign(&piece)));
    }
    for (index, param) in body.params().enumerate() {
        for piece in pieces(target, body.ty(param), module.attributes(attributes.param(index)), false) {
            located.push((Some(param), piece, assigner.assign(&piece)));
        }
    }
    (located, assigner)
}
