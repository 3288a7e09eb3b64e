//! The AAPCS. Floats go in VFP registers, except for soft-float triples, variadic functions and the EABI's
//! helpers, which follow the base standard and pass everything in `r0` to `r3` and on the stack.

use xllc_backend::machine::{Class, Constraint, Inst, Operand, Reg, RegSet, Symbol, Unit};
use xllc_backend::operands;
use xllc_ir::{AttributeFlags, Compound, Module, Result, Type, Value, mask};
use xllc_isel::call::{Assigner, Call, CallLowering, Location, Piece, Place, copy_inline};
use xllc_isel::cpu::CallRoute;
use xllc_isel::select::Selector;

use crate::instructions::{Arm, Reach};
use crate::processors::LONG_CALLS;
use crate::registers::{CALL_CLOBBERS, CLASSES, DOUBLE, FOUR_WORDS, IP, PAIR, QUAD, S0, SINGLE, SP, WORD};
use crate::select::{ArmSelector, class_of_type};
use crate::subtarget::BASE_STANDARD;

const CORE_ARGUMENTS: Unit = 4;

/// What the members of a homogeneous aggregate have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Float(Type),
    VectorOfBits(u32),
}

/// The base of a value whose members all have one, and their number.
fn base_and_count(module: &Module, ty: Type) -> Option<(Base, u64)> {
    match module.types.compound(ty) {
        Some(Compound::Array { element, .. }) => {
            let (base, each) = base_and_count(module, *element)?;
            Some((base, each.saturating_mul(module.types.member_count(ty)?)))
        }
        Some(Compound::Struct(each)) => {
            let members = each.fields.iter().map(|&field| base_and_count(module, field));
            members.reduce(|sum, next| {
                let ((base, count), (other, more)) = sum.zip(next)?;
                (base == other).then_some((base, count.saturating_add(more)))
            })?
        }
        _ if matches!(ty, Type::F32 | Type::F64) => Some((Base::Float(ty), 1)),
        _ if ty.is_vector() && !ty.element().is_ptr() => {
            let bits = module.layout.total_bits(ty);
            matches!(bits, 64 | 128).then_some((Base::VectorOfBits(bits), 1))
        }
        _ => None,
    }
}

/// Whether it is a float, a vector of 64 or 128 bits, or an aggregate of up to four that are alike.
fn is_homogeneous(module: &Module, ty: Type) -> bool {
    base_and_count(module, ty).is_some_and(|(_, count)| count <= 4)
}

/// Where a core register would lie, if it were stored right below the stack arguments.
fn home_of(unit: Unit) -> i64 {
    -4 * i64::from(CORE_ARGUMENTS - unit)
}

pub struct Convention<'a> {
    module: &'a Module,
    uses_vfp: bool,
    is_result: bool,
    next_core: Unit,
    /// One bit for each of `s0` to `s15`. A `double` may leave a gap, which a later `float` fills.
    free_vfp: u64,
    /// The units that were taken at once for the argument's remaining pieces.
    block: std::ops::Range<Unit>,
    stack: u64,
}

impl<'a> Convention<'a> {
    pub fn new(module: &'a Module, uses_vfp: bool) -> Self {
        Self { module, uses_vfp, is_result: false, next_core: 0, free_vfp: 0xffff, block: 0..0, stack: 0 }
    }

    pub fn for_results(self) -> Self {
        Self { is_result: true, ..self }
    }

    fn on_stack(&mut self, class: Class, size: u64, align: u64) -> Location {
        let offset = self.stack.next_multiple_of(align);
        self.stack = offset.saturating_add(size).saturating_add(3) & !3;
        Location::Stack(class, offset)
    }

    fn by_value(&mut self, size: u64, align: u64) -> Location {
        let first = u64::from(self.next_core).next_multiple_of(align / 4).min(CORE_ARGUMENTS.into()) as Unit;
        let (words, room) = (size.max(1).div_ceil(4), u64::from(CORE_ARGUMENTS - first));
        // Only the first thing on the stack can begin in registers.
        if room == 0 || words > room && self.stack > 0 {
            self.next_core = CORE_ARGUMENTS;
            return self.on_stack(WORD, size.max(1), align);
        }
        let count = words.min(room);
        self.next_core = first + count as Unit;
        self.stack += 4 * (words - count);
        Location::Straddling { class: WORD, first, count: count as u8, home: home_of(first) }
    }

    /// A homogeneous aggregate goes in neighbouring registers, or wholly on the stack.
    fn in_vfp(&mut self, piece: &Piece, class: Class) -> Location {
        let width = Unit::from(CLASSES[class.0 as usize].width);
        let opens_block = piece.index == 0 && is_homogeneous(self.module, piece.whole);
        if self.block.is_empty() {
            let units = if opens_block { width * piece.count as Unit } else { width };
            let wanted = mask(units.into());
            match (0..16).step_by(width.into()).find(|first| self.free_vfp >> first & wanted == wanted) {
                Some(first) => {
                    (self.block, self.free_vfp) = (first..first + units, self.free_vfp & !(wanted << first))
                }
                None => {
                    self.free_vfp = 0;
                    let align = if opens_block && piece.part.opens_vector.is_some() {
                        8
                    } else {
                        piece.stack_align.filter(|_| opens_block).unwrap_or(0)
                    };
                    return self.on_stack(
                        class,
                        4 * u64::from(width),
                        align.max(4 * u64::from(width)).min(8),
                    );
                }
            }
        }
        self.block.start += width;
        Location::Register(class, S0 + self.block.start - width)
    }

    fn in_core(&mut self, piece: &Piece) -> Location {
        let (module, part) = (self.module, piece.part);
        let (class, width) = match class_of_type(part.ty) {
            DOUBLE => (PAIR, 2),
            QUAD => (FOUR_WORDS, 4),
            _ => (WORD, 1),
        };
        // An array stands for a struct. Like short vectors, it may begin in registers only if nothing is on the
        // stack yet.
        let is_array = matches!(module.types.compound(piece.whole), Some(Compound::Array { element, .. }) if element.is_int());
        let is_block = is_array || self.uses_vfp && is_homogeneous(module, piece.whole);
        let opens_doubleword = match part.opens_vector {
            Some(vector) => module.align_of(vector) >= 8,
            None => {
                module.size_of(part.scalar) > 4 && part.offset.is_multiple_of(module.size_of(part.scalar))
            }
        };
        let is_even = class != WORD || opens_doubleword && !self.is_result;
        self.next_core = self.next_core.next_multiple_of(if is_even { 2 } else { 1 });
        let needed = if is_block && piece.index == 0 && self.stack > 0 { piece.count } else { width.into() };
        if usize::from(self.next_core) + needed <= CORE_ARGUMENTS.into() {
            self.next_core += width;
            return Location::Register(class, self.next_core - width);
        }
        let first = std::mem::replace(&mut self.next_core, CORE_ARGUMENTS);
        if class == FOUR_WORDS && first < CORE_ARGUMENTS && self.stack == 0 {
            self.stack = 8;
            return Location::Divided { class: PAIR, unit: first, whole: QUAD, half: DOUBLE };
        }
        self.on_stack(class_of_type(part.ty), 4 * u64::from(width), if is_even { 8 } else { 4 })
    }
}

impl Assigner for Convention<'_> {
    fn assign(&mut self, piece: &Piece) -> Location {
        let is_vector = piece.part.ty.is_vector();
        let is_float = matches!(piece.part.scalar, Type::F16 | Type::BF16 | Type::F32 | Type::F64);
        match piece.by_value {
            Some((size, align)) => self.by_value(size, align.max(4)),
            // As in llc, only the base standard has a register for the static chain.
            None if !self.uses_vfp && piece.attributes.contains(AttributeFlags::NEST) => {
                Location::Register(WORD, IP.start())
            }
            None if self.uses_vfp && (is_float || is_vector) => self.in_vfp(
                piece,
                Some(class_of_type(piece.part.ty)).filter(|&class| class != WORD).unwrap_or(SINGLE),
            ),
            None => self.in_core(piece),
        }
    }

    fn stack_bytes(&self) -> u64 {
        self.stack
    }
}

impl ArmSelector<'_> {
    /// The unnamed register arguments are stored right below the stack arguments, so that a `va_list` is one pointer.
    pub fn start_function(&mut self) {
        let unnamed =
            if self.starts_variadic { self.unnamed_registers(&self.assign_parameters()) } else { Vec::new() };
        for (reg, &(_, unit)) in self.lower_parameters(&unnamed).0.into_iter().zip(&unnamed) {
            let home = self.machine.frame.add_incoming(home_of(unit), 4);
            self.store(Place::Slot(home, 0), 4, reg);
        }
    }

    pub fn fill_variadic_list(&mut self, list: Value) {
        self.starts_variadic = true;
        let named = self.assign_parameters();
        let first = self.machine.frame.add_incoming(named.stack as i64 + home_of(named.next_core), 0);
        let (list, address) = (self.reg(list), self.address_of(Place::Slot(first, 0)));
        self.store(Place::Pointer(list, 0), 4, address);
    }

    fn call_passes_in_vfp(&self, call: Value) -> bool {
        let (info, name) = (self.body.call(call), self.body.as_external(self.body.operand(call, 0)));
        let is_helper = name.is_some_and(|name| name.starts_with("__aeabi_") || name.starts_with("__gnu_"));
        self.subtarget.passes_in_vfp(
            if is_helper { BASE_STANDARD } else { info.convention },
            info.fixed_arguments.is_some(),
        )
    }

    fn passes_any(&self, call: Value, test: impl Fn(Type) -> bool) -> bool {
        self.body.arguments(call).chain([call]).any(|each| test(self.body.ty(each)))
    }

    /// Runs `lower` under the convention of a call.
    pub fn under_convention_of(
        &mut self,
        call: Value,
        lower: fn(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let uses_vfp = self.call_passes_in_vfp(call);
        let own = std::mem::replace(&mut self.uses_vfp, uses_vfp);
        let outcome = lower(self, call);
        self.uses_vfp = own;
        outcome
    }

    /// Calls a runtime function with words in the first registers, and returns `r0`.
    pub fn call_helper(&mut self, name: &str, arguments: &[Reg], clobbers: &'static RegSet) -> Reg {
        let (result, callee) = (self.machine.new_reg(WORD), self.machine.external(name));
        let mut inst = self.call_of(callee, false, true);
        inst.operands.extend([Operand::Def(result, Constraint::Fixed(0)), Operand::Clobbers(clobbers)]);
        inst.operands
            .extend((0..).zip(arguments).map(|(unit, &reg)| Operand::Use(reg, Constraint::Fixed(unit))));
        self.machine.frame.has_calls = true;
        self.push(inst);
        result
    }

    /// `None` if the call goes through a register.
    fn direct_callee(&self, symbol: Symbol) -> Option<Symbol> {
        match self.route_to_callee(symbol) {
            _ if self.subtarget.has(LONG_CALLS) => None,
            CallRoute::Got if self.is_position_independent() => None,
            CallRoute::Near(near) => Some(near),
            CallRoute::Plt | CallRoute::Got => Some(symbol),
        }
    }

    /// `is_ip_free` says that `ip` holds no argument.
    fn call_of(&mut self, callee: Symbol, is_tail: bool, is_ip_free: bool) -> Inst {
        match self.direct_callee(callee) {
            Some(direct) => if is_tail { Arm::TailCall } else { Arm::Call }.on(&[Operand::symbol(direct, 0)]),
            None => call_through(self.symbol_address(callee, 0), is_tail, is_ip_free),
        }
    }

    /// Whether a call passes a static chain in `ip`, where a jump through a register needs its callee.
    fn has_chain_in_way(&self, call: Value) -> bool {
        let is_nest = |&set| self.module.attributes(set).has(AttributeFlags::NEST);
        !self.call_passes_in_vfp(call)
            && self.body.call(call).attributes.params.iter().any(is_nest)
            && self.body.callee(call).and_then(|id| self.direct_callee(Symbol::Global(id))).is_none()
    }

    fn base_and_offset(&mut self, place: Place, reach: Reach) -> [Operand; 2] {
        match place {
            Place::Slot(slot, offset) => operands![Operand::Slot(slot, 0), offset],
            // The frame pass brings this offset into reach.
            Place::Outgoing(offset) => operands![SP, offset],
            Place::Pointer(base, offset) => self.near_address(base, offset, reach),
        }
    }
}

/// A tail call's callee waits in `ip` while the frame is taken down. One that is made just for its call goes there
/// too, where it is in no argument's way.
fn call_through(callee: Reg, is_tail: bool, is_spent: bool) -> Inst {
    let constraint = if is_tail || is_spent { Constraint::Fixed(IP.start()) } else { Constraint::Any };
    if is_tail { Arm::TailCallRegister } else { Arm::CallRegister }.on(&[Operand::Use(callee, constraint)])
}

impl<'a> CallLowering<'a> for ArmSelector<'a> {
    type Assigner = Convention<'a>;

    fn argument_assigner(&self) -> Convention<'a> {
        Convention::new(self.module, self.uses_vfp)
    }

    fn result_assigner(&self) -> Convention<'a> {
        self.argument_assigner().for_results()
    }

    fn load(&mut self, place: Place, bytes: u64, class: Class) -> Reg {
        if class == QUAD {
            let halves = [0, 8].map(|offset| self.load(place.plus(offset), 8, DOUBLE));
            return self.collect(QUAD, &halves);
        }
        let arm = Arm::load(class, bytes);
        let address = self.base_and_offset(place, self.set.reach(arm));
        self.emit(arm, &address)
    }

    fn store(&mut self, place: Place, bytes: u64, reg: Reg) {
        if reg.width() == 4 {
            self.store(place, 8, reg.low());
            return self.store(place.plus(8), 8, reg.high());
        }
        let arm = Arm::store(self.machine.class_of(reg), bytes);
        let [base, offset] = self.base_and_offset(place, self.set.reach(arm));
        self.emit_void(arm, &[reg.into(), base, offset]);
    }

    fn address_of(&mut self, place: Place) -> Reg {
        let sum = match place {
            Place::Slot(slot, offset) => Arm::SlotAddress.on(&operands![Operand::Slot(slot, 0), offset]),
            Place::Outgoing(offset) => self.with_word(Arm::Add, SP, offset as u32),
            Place::Pointer(base, offset) => self.with_word(Arm::Add, base, offset as u32),
        };
        self.put(sum)
    }

    fn class_for_bytes(&self, bytes: u64) -> Class {
        if bytes == 8 { DOUBLE } else { WORD }
    }

    fn copy_bytes(&mut self, to: Place, from: Reg, size: u64, align: u64) {
        if size <= 8 * align.min(4) {
            return copy_inline(self, to, from, size, align);
        }
        let (to, size) = (self.address_of(to), self.word(size as u32));
        self.call_helper("memcpy", &[to, from, size], &CALL_CLOBBERS);
    }

    /// The two standards agree on a call that has only integers and pointers.
    fn allows_tail_call(&self, call: Value) -> bool {
        let is_other_standard = self.call_passes_in_vfp(call) != self.uses_vfp;
        let differs = |ty: Type| is_other_standard && !(ty.is_int() || ty.is_ptr() || ty.is_void());
        !self.passes_any(call, differs) && !self.has_chain_in_way(call)
    }

    fn unnamed_registers(&self, named: &Convention<'a>) -> Vec<(Class, Unit)> {
        (named.next_core..CORE_ARGUMENTS).map(|unit| (WORD, unit)).collect()
    }

    fn spread_truth(&mut self, truth: Value) -> Reg {
        let reg = self.reg(truth);
        self.emit(Arm::Rsb, &operands![reg, 0])
    }

    fn emit_call(&mut self, call: Call) -> Result<()> {
        let callee = self.body.operand(call.instruction, 0);
        let is_in_ip =
            |each: &Operand| matches!(each, Operand::Use(_, Constraint::Fixed(unit)) if *unit == IP.start());
        let is_ip_free = !call.operands.iter().any(is_in_ip);
        let mut inst = match self.symbol_of(callee) {
            Some((symbol, 0)) => self.call_of(symbol, call.is_tail, is_ip_free),
            _ => call_through(self.reg(callee), call.is_tail, is_ip_free && self.is_spent(callee)),
        };
        inst.operands.extend_from_slice(&call.operands);
        inst.operands.extend((!call.is_tail).then_some(Operand::Clobbers(&CALL_CLOBBERS)));
        self.push(inst);
        Ok(())
    }

    fn emit_return(&mut self, operands: &[Operand]) {
        self.emit_void(Arm::Return, operands);
    }
}
