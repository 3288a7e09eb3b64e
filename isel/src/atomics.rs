//! The atomic operations that a target lacks: loops around `cmpxchg` or a reserved load, on the whole word
//! where the value is narrower, or calls of `__atomic_*`.

use xllc_backend::analysis::alias::{Object, underlying_object};
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::{AtomicAction, AtomicOp, StackWindow, TargetLowering};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Cursor, Diagnostic, Op, Ordering, Result, RmwOp, Type, Value};

use crate::legalize::call_helper;

pub(crate) fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, target) = (function.module, function.lowering);
    let mut work = Vec::new();
    for instruction in find_instructions(&function.body, Op::is_access) {
        let access = function.body.access(instruction);
        if access.elementwise {
            split_into_lanes(
                &mut Builder::before(module, &mut function.body, instruction),
                instruction,
                &mut work,
            );
        } else if access.is_atomic() {
            work.push(instruction);
        }
    }
    if let Some(window) = target.stack_without_atomics().filter(|_| !work.is_empty()) {
        avoid_stack(function, window, &mut work);
    }
    work.reverse();
    while let Some(instruction) = work.pop() {
        let mut builder = Builder::before(module, &mut function.body, instruction);
        if target.orders_atomics_with_fences() && has_native_width(&builder, target, instruction) {
            bracket_with_fences(&mut builder, instruction);
        }
        let first_new = builder.value_count();
        let emitter = Emitter::new(&mut builder);
        let Some(result) = Atomic::new(&emitter, target, instruction).lower()?.map(|each| each.value) else {
            continue;
        };
        let body = &mut function.body;
        body.replace(instruction, result);
        let new = (first_new as u32..body.value_count() as u32).map(Value::from_u32);
        work.extend(new.filter(|&each| body.op(each).is_access() && body.access(each).is_atomic()));
    }
    Ok(())
}

/// Replaces an `elementwise` access by one for each lane, and lists those.
fn split_into_lanes(builder: &mut Builder, whole: Value, atomics: &mut Vec<Value>) {
    let (op, vector, first) = (builder.op(whole), builder.accessed_type(whole), atomics.len());
    let (size, access) = (builder.module.store_size(vector.element()), builder.access(whole));
    let ty = builder.ty(whole).element();
    for lane in 0..vector.lanes() {
        let (offset, pointer) = (u64::from(lane) * size, builder.operand(whole, 0));
        let mut operands = vec![builder.ptr_offset(pointer, offset as i64)];
        if op != Op::Load {
            let operand = builder.operand(whole, 1);
            operands.push(builder.extract_element(operand, lane));
        }
        let atomic = builder.emit_like(whole, ty, &operands);
        builder.set_access(atomic, Access { elementwise: false, ..access.at_offset(offset) });
        atomics.push(atomic);
    }
    let result = if op == Op::Store {
        atomics[first]
    } else {
        builder.emit(Op::BuildVector, vector, &atomics[first..])
    };
    builder.body.replace(whole, result);
}

/// Gives each update whose pointer may lead to the stack a plain path for that case, and leaves in its place in the
/// list what is still atomic.
fn avoid_stack(function: &mut FunctionContext, window: StackWindow, atomics: &mut [Value]) {
    let (module, target, body) = (function.module, function.lowering, &mut function.body);
    let is_kernel = module.function(body.function).convention.is_kernel();
    // While a kernel's own code runs, its frame is the only one.
    if is_kernel && body.ops().all(|(_, op)| op != Op::Alloca) {
        return;
    }
    for atomic in atomics {
        let pointer = body.operand(*atomic, 0);
        let may_be_on_stack = match underlying_object(module, body, pointer) {
            Object::Global(_) => false,
            Object::Parameter | Object::Exclusive(_) => !is_kernel,
            Object::Stack(_) | Object::Unknown => true,
        };
        if !matches!(body.op(*atomic), Op::AtomicRmw | Op::CmpXchg)
            || function.tti.flat_address_space() != Some(body.ty(pointer).address_space())
            || !may_be_on_stack
            || module.metadata.excludes_space(body.attachments(*atomic), window.address_space)
        {
            continue;
        }
        let (ty, operands) = (body.ty(*atomic), body.operands(*atomic).collect::<Vec<_>>());
        let mut builder = Builder::before(module, body, *atomic);
        let is_on_stack = (window.holds)(&mut builder, pointer);
        let emitter = Emitter::new(&mut builder);
        let plain = || Atomic::new(&emitter, target, *atomic).plain();
        let shared = || emitter.with(|builder| builder.emit_like(*atomic, ty, &operands));
        let result = emitter.either(emitter.wrap(is_on_stack), [&plain, &shared]).value;
        body.replace(*atomic, result);
        *atomic = body.operand(result, 1);
    }
}

fn has_native_width(builder: &Builder, target: &dyn TargetLowering, instruction: Value) -> bool {
    let bytes = builder.module.store_size(builder.accessed_type(instruction));
    8 * bytes <= target.max_atomic_bits().into()
        && bytes <= builder.access(instruction).align()
        && bytes.is_power_of_two()
}

fn bracket_with_fences(builder: &mut Builder, instruction: Value) {
    let (op, access) = (builder.op(instruction), builder.access(instruction));
    let fence = |ordering: Ordering| Access { ordering, scope: access.scope, ..Access::aligned(1) };
    let strength =
        |weaker: Ordering| fence(if access.ordering == Ordering::SeqCst { Ordering::SeqCst } else { weaker });
    if access.ordering.releases() && op != Op::Load {
        builder.fence(strength(Ordering::Release));
    }
    if access.ordering.acquires() || access.failure_ordering.acquires() {
        builder.cursor = builder.after_definition(instruction);
        builder.fence(strength(Ordering::Acquire));
        builder.cursor = Cursor::Before(instruction);
    }
    let failure_ordering = if op == Op::CmpXchg { Ordering::Monotonic } else { Ordering::NotAtomic };
    builder.set_access(instruction, Access { ordering: Ordering::Monotonic, failure_ordering, ..access });
}

fn apply<'e>(op: RmwOp, old: Expr<'e>, operand: Expr<'e>) -> Expr<'e> {
    let plain = match op {
        RmwOp::Xchg => return operand,
        RmwOp::Nand => return !(old & operand),
        RmwOp::UIncWrap => return old.ult(operand).select(old + 1, 0),
        RmwOp::UDecWrap => return (old.equals(0) | old.ugt(operand)).select(operand, old - 1),
        RmwOp::USubCond => return old.uge(operand).select(old - operand, old),
        RmwOp::Add => Op::Add,
        RmwOp::Sub => Op::Sub,
        RmwOp::And => Op::And,
        RmwOp::Or => Op::Or,
        RmwOp::Xor => Op::Xor,
        RmwOp::Max => Op::SMax,
        RmwOp::Min => Op::SMin,
        RmwOp::UMax => Op::UMax,
        RmwOp::UMin => Op::UMin,
        RmwOp::FAdd => Op::FAdd,
        RmwOp::FSub => Op::FSub,
        RmwOp::FMax => Op::MaxNum,
        RmwOp::FMin => Op::MinNum,
        RmwOp::FMaximum => Op::Maximum,
        RmwOp::FMinimum => Op::Minimum,
        RmwOp::FMaximumNum => Op::MaximumNum,
        RmwOp::FMinimumNum => Op::MinimumNum,
        RmwOp::USubSat => Op::USubSat,
    };
    old.binary(plain, operand)
}

/// Where a value lies in the aligned word that is updated as a whole.
#[derive(Clone, Copy)]
struct Field<'e> {
    address: Expr<'e>,
    shift: Expr<'e>,
    bits: Type,
}

impl<'e> Field<'e> {
    fn get(self, word: Expr<'e>) -> Expr<'e> {
        (word >> self.shift).to(self.bits)
    }

    fn put(self, word: Expr<'e>, value: Expr<'e>) -> Expr<'e> {
        let hole = word.emitter.ones(word.ty, 0..self.bits.bits()) << self.shift;
        if word.ty == self.bits { value } else { (word & !hole) | value.to(word.ty) << self.shift }
    }
}

#[derive(Clone, Copy)]
struct Atomic<'e> {
    emitter: &'e Emitter<'e>,
    target: &'e dyn TargetLowering,
    instruction: Value,
    op: AtomicOp,
    /// The type in memory.
    ty: Type,
    pointer: Expr<'e>,
    access: Access,
}

impl<'e> Atomic<'e> {
    fn new(emitter: &'e Emitter<'e>, target: &'e dyn TargetLowering, instruction: Value) -> Self {
        let pointer = emitter.operand(instruction, 0);
        let body = emitter.builder();
        let op = match body.op(instruction) {
            Op::Load => AtomicOp::Load,
            Op::Store => AtomicOp::Store,
            Op::CmpXchg => AtomicOp::CmpXchg,
            _ => AtomicOp::Rmw(body.rmw_op(instruction)),
        };
        Self {
            emitter,
            target,
            instruction,
            op,
            ty: body.accessed_type(instruction),
            pointer,
            access: body.access(instruction),
        }
    }

    fn operand(self, index: usize) -> Expr<'e> {
        self.emitter.operand(self.instruction, index)
    }

    fn unsupported(self, reason: &str) -> Box<Diagnostic> {
        let (body, align) = (self.emitter.builder(), self.access.align());
        body.error(
            self.instruction,
            format!("cannot compile an atomic access of `{}` at alignment {align}: {reason}", self.ty),
        )
    }

    /// The instruction's result, given what memory held and whether it was changed.
    fn result(self, old: Expr<'e>, success: impl FnOnce() -> Expr<'e>) -> Expr<'e> {
        let success = (self.op == AtomicOp::CmpXchg).then(success);
        self.emitter.with(|builder| {
            let whole = builder.body.poison(builder.body.ty(self.instruction));
            match success {
                Some(success) => {
                    let half = builder.insert_value(whole, old.value, 0);
                    builder.insert_value(half, success.value, 1)
                }
                None if self.op == AtomicOp::Store => whole,
                None => old.value,
            }
        })
    }

    /// What memory holds afterwards.
    fn updated(self, old: Expr<'e>) -> Expr<'e> {
        match self.op {
            AtomicOp::Load => old,
            AtomicOp::Store => self.operand(1),
            AtomicOp::CmpXchg => old.equals(self.operand(1)).select(self.operand(2), old),
            AtomicOp::Rmw(op) => apply(op, old, self.operand(1)),
        }
    }

    fn lower(self) -> Result<Option<Expr<'e>>> {
        let action = self.target.atomic_action(self.op, self.ty, self.pointer.ty.address_space());
        let is_native = has_native_width(&self.emitter.builder(), self.target, self.instruction);
        let is_narrow = self.emitter.module.layout.total_bits(self.ty) < self.target.min_cmpxchg_bits();
        Ok(Some(match (action, self.op) {
            (AtomicAction::NotAtomic, _) => self.plain(),
            (_, AtomicOp::Rmw(_)) if !is_native => self.exchange_loop(self.field(0)),
            _ if !is_native => self.library_call()?,
            (AtomicAction::LoadLinkedLoop, _) => self.reserved_loop()?,
            (AtomicAction::CmpXchgLoop, AtomicOp::CmpXchg) if !is_narrow => {
                return Err(self.unsupported("the target has no `cmpxchg` for it"));
            }
            (_, AtomicOp::CmpXchg) if is_narrow => {
                self.exchange_loop(self.field(self.target.min_cmpxchg_bits()))
            }
            (AtomicAction::CmpXchgLoop, _) => self.exchange_loop(self.field(self.target.min_cmpxchg_bits())),
            (AtomicAction::Legal, AtomicOp::Rmw(op)) if self.may_be_dropped(op) => self.for_bus(op),
            (AtomicAction::Legal, _) => return Ok(None),
        }))
    }

    fn may_be_dropped(self, op: RmwOp) -> bool {
        !matches!(op, RmwOp::Add | RmwOp::Xchg)
            && self.target.atomic_may_cross_bus(
                self.emitter.module,
                &self.emitter.builder(),
                self.instruction,
            )
    }

    /// An update by additions and exchanges alone.
    fn for_bus(self, op: RmwOp) -> Expr<'e> {
        if op != RmwOp::Sub {
            return self.exchange_loop(self.field(0));
        }
        let (pointer, negated) = (self.pointer.value, (-self.operand(1)).value);
        self.emitter.with(|builder| builder.atomic_rmw(RmwOp::Add, pointer, negated, self.access))
    }

    fn plain(self) -> Expr<'e> {
        let access = Access { volatile: self.access.volatile, ..Access::aligned(self.access.align()) };
        let old = if self.op == AtomicOp::Store {
            self.operand(1)
        } else {
            self.emitter.load(self.ty, self.pointer, access)
        };
        if self.op != AtomicOp::Load {
            self.emitter.store(self.pointer, self.updated(old), access);
        }
        self.result(old, || old.equals(self.operand(1)))
    }

    fn field(self, least_bits: u32) -> Field<'e> {
        let bits = Type::int(self.emitter.module.layout.total_bits(self.ty));
        let (word, within) = (Type::int(bits.bits().max(least_bits)), i64::from(least_bits / 8) - 1);
        if word == bits || self.access.align() as i64 > within {
            return Field { address: self.pointer, shift: self.emitter.int(word, 0), bits };
        }
        let excess =
            self.pointer.to_bits().to(self.emitter.module.layout.index_type(self.pointer.ty)) & within;
        Field { address: self.pointer.index(-excess), shift: excess.to(word) << 3, bits }
    }

    fn exchange_loop(self, field: Field<'e>) -> Expr<'e> {
        let (emitter, word) = (self.emitter, field.shift.ty);
        let align = if word == field.bits { self.access.align() } else { u64::from(word.bits() / 8) };
        let ordering = if self.access.ordering == Ordering::Unordered {
            Ordering::Monotonic
        } else {
            self.access.ordering
        };
        let failure_ordering = match ordering {
            _ if self.op == AtomicOp::CmpXchg => self.access.failure_ordering,
            Ordering::AcqRel => Ordering::Acquire,
            Ordering::Release => Ordering::Monotonic,
            same => same,
        };
        let access = Access {
            ordering,
            failure_ordering,
            weak: false,
            align_log2: align.ilog2() as u8,
            ..self.access
        };
        // The first guess may be stale or torn: the exchange checks it.
        let guess = emitter.load(word, field.address, Access::aligned(align));
        let [seen] = emitter.repeat([guess], |[guess]| {
            let new = field.put(guess, self.updated(field.get(guess).bits_as(self.ty)).to_bits());
            let outcome =
                emitter.with(|builder| builder.cmpxchg(field.address.value, guess.value, new.value, access));
            let [seen, done] =
                [0, 1].map(|index| emitter.with(|builder| builder.extract_value(outcome.value, index)));
            ([seen], !done)
        });
        let old = field.get(seen).bits_as(self.ty);
        self.result(old, || old.equals(self.operand(1)))
    }

    fn reserved_loop(self) -> Result<Expr<'e>> {
        let (emitter, field) = (self.emitter, self.field(self.target.min_cmpxchg_bits()));
        let (word, mut is_supported) = (field.shift.ty, true);
        let mut checked = |value: Option<Value>, ty: Type| {
            is_supported &= value.is_some();
            value.map_or_else(|| emitter.int(ty, 0), |value| emitter.wrap(value))
        };
        let [seen] = emitter.repeat([emitter.with(|builder| builder.undef(word))], |_| {
            let loaded = self.target.load_linked(&mut emitter.builder(), word, field.address.value);
            let seen = checked(loaded, word);
            let new = field.put(seen, self.updated(field.get(seen).bits_as(self.ty)).to_bits());
            let stored =
                self.target.store_conditional(&mut emitter.builder(), field.address.value, new.value);
            ([seen], !checked(stored, Type::I1))
        });
        let old = field.get(seen).bits_as(self.ty);
        match is_supported {
            true => Ok(self.result(old, || old.equals(self.operand(1)))),
            false => Err(self.unsupported("the target has no reserved load for it")),
        }
    }

    /// The forms of `__atomic_load`, `__atomic_store` and `__atomic_compare_exchange` that take any size.
    fn library_call(self) -> Result<Expr<'e>> {
        let (emitter, module) = (self.emitter, self.emitter.module);
        if !self.target.has_runtime_library() || self.pointer.ty != Type::PTR {
            return Err(self.unsupported("the target has no such instruction and no runtime library; use a narrower, naturally aligned type"));
        }
        let access = Access::aligned(module.align_of(self.ty).into());
        let slot = |value: Option<Expr<'e>>| {
            let slot = emitter.with(|builder| builder.stack_object(self.ty, access.align()));
            value.inspect(|&value| emitter.store(slot, value, access));
            slot
        };
        let order = |ordering: Ordering| emitter.int(Type::I32, [0, 0, 0, 2, 3, 4, 5][ordering as usize]);
        let size = emitter.int(module.layout.index_type(Type::PTR), module.store_size(self.ty) as i64);
        let first = slot((self.op != AtomicOp::Load).then(|| self.operand(1)));
        let mut arguments = vec![size, self.pointer, first, order(self.access.ordering)];
        let (name, result) = match self.op {
            AtomicOp::Load => ("__atomic_load", Type::VOID),
            AtomicOp::Store => ("__atomic_store", Type::VOID),
            _ => {
                arguments.insert(3, slot(Some(self.operand(2))));
                arguments.push(order(self.access.failure_ordering));
                ("__atomic_compare_exchange", Type::I8)
            }
        };
        let outcome = call_helper(emitter, self.target, (name, false), result, &arguments);
        Ok(self.result(emitter.load(self.ty, first, access), || outcome.differs(0)))
    }
}
