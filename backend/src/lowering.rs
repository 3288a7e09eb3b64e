//! What a target can do: its types, operations, memory accesses and atomics.
//!
//! The legaliser rewrites everything else in terms of these, and the basic TTI layer derives its costs from
//! them. `i1`, pointers and types without values (`void`, labels, tokens) are legal on every target.

use std::any::Any;

use smallvec::SmallVec;
use xllc_ir::{Body, Builder, CallingConvention, Compound, Module, Op, Result, RmwOp, Type, Value};

use crate::vectors::{Passing, Shape, VectorUnit};

/// What to do with an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Legal,
    /// Compute in this wider integer or float type. A conversion between an integer and a float widens the
    /// side whose kind this type has.
    Promote(Type),
    /// Use simpler operations, the lanes one by one, or the usual compiler-rt or libm function.
    Expand,
    /// Call this function with the instruction's operands.
    Call(&'static str),
    /// Ask [`TargetLowering::lower_custom`].
    Custom,
}

/// The outcome of [`TargetLowering::lower_custom`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lowered {
    /// The instruction is legal as it stands; never for illegal types.
    Keep,
    Expand,
    /// This value takes its place. What the hook emitted may be any IR, and is legalised in turn.
    Replaced(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Load,
    Store,
    CmpXchg,
    Rmw(RmwOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicAction {
    Legal,
    /// A loop around `cmpxchg`.
    CmpXchgLoop,
    /// A loop around [`TargetLowering::load_linked`] and [`TargetLowering::store_conditional`].
    LoadLinkedLoop,
    /// Plain loads and stores, for memory that no other thread sees.
    NotAtomic,
}

/// The part of the flat address space in which a GPU's thread sees its own stack.
#[derive(Clone, Copy)]
pub struct StackWindow {
    pub address_space: u32,
    /// Emits the `i1` that says whether a flat pointer lies in it.
    pub holds: fn(&mut Builder, Value) -> Value,
}

/// One legal piece of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub ty: Type,
    /// Where its first bit lies in the value's memory image, in bytes, rounded down.
    pub offset: u64,
    /// How many of its low bits belong to the value; the others are unspecified.
    pub bits: u32,
    /// The scalar that it holds all or some of, such as the `half` in an `i32`, or a vector part's element.
    pub scalar: Type,
    /// The vector that was split, if this is the first of its parts.
    pub opens_vector: Option<Type>,
}

impl Part {
    fn new(ty: Type, offset: u64, bits: u32, scalar: Type) -> Self {
        Self { ty, offset, bits, scalar, opens_vector: None }
    }
}

pub type Parts = SmallVec<[Part; 4]>;

pub trait TargetLowering: Any + Send + Sync {
    /// The integer, float and vector types that live in registers. Integers come in order of width.
    fn legal_types(&self) -> &[Type];

    /// Vectors that are not legal, yet can be loaded and stored whole. After legalisation they appear only
    /// between a load and `extractelement`s of constant lanes, and between a `BuildVector` and a store.
    fn storage_vectors(&self) -> &[Type] {
        &[]
    }

    /// The machine's vector registers, if it has any. Every width of integer lanes up to its widest is then legal.
    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        None
    }

    /// What to do with `op` on legal types: `ty` is the result's type and `from` the first operand's. Not
    /// asked about phis, calls, terminators, allocas, `PtrAdd` or memory accesses. Operations with an
    /// aggregate result, such as `SAddOverflow`, are always expanded.
    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        default_action(op, ty, from)
    }

    /// A helper or a hook for a scalar operation on a type that is not legal, such as ARM's `i64` division.
    fn action_on_illegal(&self, _op: Op, _ty: Type, _from: Type) -> Action {
        Action::Expand
    }

    /// Lowers an instruction whose action is [`Action::Custom`]. The builder stands before it.
    fn lower_custom(&self, _builder: &mut Builder, _instruction: Value) -> Result<Lowered> {
        Ok(Lowered::Expand)
    }

    /// Whether one load or store moves `bytes` bytes at this alignment. Single bytes always can.
    fn allows_access(&self, _space: u32, bytes: u64, align: u64) -> bool {
        align >= bytes
    }

    /// Whether a load can extend `bytes` bytes to `ty`, and a store truncate them. The narrowest legal
    /// integer that holds them always can, and is not asked about.
    fn has_narrow_access(&self, _ty: Type, _bytes: u64) -> bool {
        false
    }

    /// Whether code may call compiler-rt, libm and `memcpy`. Without them, whatever has an inline form gets
    /// it, and the rest is diagnosed.
    fn has_runtime_library(&self) -> bool {
        true
    }

    /// Whether a program can change the rounding mode or see floating-point exceptions.
    fn has_float_environment(&self) -> bool {
        true
    }

    /// How far from the thread pointer the system keeps the stack protector's guard, if not in `__stack_chk_guard`.
    fn usual_guard_offset(&self) -> Option<i64> {
        None
    }

    /// The address space that counts from the register of `stack-protector-guard-reg`, or from the usual one.
    fn guard_segment(&self, _register: Option<&str>) -> Option<u32> {
        None
    }

    /// The target's name for a compiler-rt or libm function.
    fn helper_name<'a>(&self, usual: &'a str) -> &'a str {
        usual
    }

    /// The width to which `zeroext` and `signext` extend is that of the value's part, so a target with
    /// legal `i8` or `i16` extends further in its own call lowering. This says whether a callee or caller
    /// may rely on the other side having done it.
    fn trusts_extension_attributes(&self) -> bool {
        true
    }

    /// Asked about vectors that are not legal.
    fn vector_passing(&self, _module: &Module, _ty: Type) -> Passing {
        Passing::AsHeld
    }

    /// If not, the caller passes the address of a buffer, in which the result lies as it does anywhere in memory.
    fn returns_in_registers(
        &self,
        _module: &Module,
        _ty: Type,
        _convention: CallingConvention,
        _is_variadic: bool,
    ) -> bool {
        true
    }

    /// Why a vector cannot cross a call, where a feature of the function gives it an ABI that the target lacks.
    fn missing_vector_abi(&self, _module: &Module, _ty: Type) -> Option<&'static str> {
        None
    }

    /// Wider atomics call `__atomic_*`.
    fn max_atomic_bits(&self) -> u32 {
        64
    }

    /// A narrower `cmpxchg`, and any loop for a narrower `atomicrmw`, works on the aligned word around it.
    fn min_cmpxchg_bits(&self) -> u32 {
        32
    }

    /// `ty` is the type in memory. A `cmpxchg` must not answer [`AtomicAction::CmpXchgLoop`].
    fn atomic_action(&self, op: AtomicOp, _ty: Type, _space: u32) -> AtomicAction {
        if matches!(op, AtomicOp::Rmw(_)) { AtomicAction::CmpXchgLoop } else { AtomicAction::Legal }
    }

    /// Whether an `atomicrmw` may have to cross a bus that carries only additions and exchanges, as PCIe does.
    fn atomic_may_cross_bus(&self, _module: &Module, _body: &Body, _atomic: Value) -> bool {
        false
    }

    /// Given where a flat pointer may lead to a stack on which atomic updates fail.
    fn stack_without_atomics(&self) -> Option<StackWindow> {
        None
    }

    /// Whether orderings become `fence`s around monotonic accesses.
    fn orders_atomics_with_fences(&self) -> bool {
        false
    }

    /// Loads the integer `ty` and reserves its address.
    fn load_linked(&self, _builder: &mut Builder, _ty: Type, _pointer: Value) -> Option<Value> {
        None
    }

    /// Stores to a reserved address, and gives an `i1` that says whether it did.
    fn store_conditional(&self, _builder: &mut Builder, _pointer: Value, _value: Value) -> Option<Value> {
        None
    }

    fn is_legal(&self, ty: Type) -> bool {
        let has_values = ty.is_int() || ty.is_float() || ty.is_vector() || ty.is_compound();
        !has_values || ty == Type::I1 || self.legal_types().contains(&ty)
    }

    fn widest_integer(&self) -> Type {
        self.legal_types().iter().copied().rfind(|ty| ty.is_int()).unwrap_or(Type::I32)
    }

    /// The narrowest legal integer, `i1` aside, with at least `bits` bits.
    fn integer_holding(&self, bits: u32) -> Option<Type> {
        self.legal_types().iter().copied().find(|ty| ty.is_int() && ty.bits() >= bits.max(2))
    }

    /// The legal parts of any type, lowest address first. A narrow integer is promoted, a wide one split
    /// into the widest legal integer, an illegal float held as its bits, a vector in its [`Shape`],
    /// and an aggregate flattened.
    fn parts(&self, module: &Module, ty: Type) -> Parts {
        let mut parts = Parts::new();
        push_parts(self, module, ty, 0, false, &mut parts);
        parts
    }

    /// The same for an argument or a result, whose vectors go as [`vector_passing`](Self::vector_passing) says.
    fn passed_parts(&self, module: &Module, ty: Type) -> Parts {
        let mut parts = Parts::new();
        push_parts(self, module, ty, 0, true, &mut parts);
        parts
    }
}

fn push_parts<T: TargetLowering + ?Sized>(
    target: &T,
    module: &Module,
    ty: Type,
    offset: u64,
    is_passed: bool,
    parts: &mut Parts,
) {
    if ty.is_compound() {
        if matches!(module.types.compound(ty), Some(Compound::Struct(_) | Compound::Array { .. }))
            && module.size_of(ty) > 0
        {
            for index in 0..module.types.member_count(ty).unwrap_or(0) {
                let member = module.types.member(ty, index).expect("a member");
                push_parts(
                    target,
                    module,
                    member,
                    offset + module.member_offset(ty, index),
                    is_passed,
                    parts,
                );
            }
        }
    } else if target.is_legal(ty) {
        if !ty.is_void() {
            parts.push(Part::new(ty, offset, module.layout.total_bits(ty), ty.element()));
        }
    } else if ty.is_vector() {
        let passing = if is_passed { target.vector_passing(module, ty) } else { Passing::AsHeld };
        let first = parts.len();
        push_vector_parts(target, module, ty, offset, passing, parts);
        parts[first].opens_vector = Some(ty);
    } else {
        let holder = target.integer_holding(ty.bits()).unwrap_or_else(|| target.widest_integer());
        for low in (0..ty.bits()).step_by(holder.bits() as usize) {
            let bits = (ty.bits() - low).min(holder.bits());
            parts.push(Part::new(holder, offset + u64::from(low / 8), bits, ty));
        }
    }
}

fn push_vector_parts<T: TargetLowering + ?Sized>(
    target: &T,
    module: &Module,
    ty: Type,
    offset: u64,
    passing: Passing,
    parts: &mut Parts,
) {
    let (shape, lane_bits) = (Shape::of(target, module, ty), module.layout.scalar_bits(ty));
    let at = |bit: u32| offset + u64::from(bit / 8);
    match passing {
        Passing::Packed { carrier, word } => {
            let bits = module.layout.total_bits(word);
            let starts = (0..module.layout.total_bits(carrier)).step_by(bits as usize);
            parts.extend(starts.map(|start| Part::new(word, at(start), bits, word.element())));
        }
        Passing::AsHeld if shape.is_in_registers() => parts.extend((0..shape.count).map(|index| {
            Part::new(
                shape.register,
                at(index * shape.register.lanes() * lane_bits),
                shape.lanes_in(index) * lane_bits,
                ty.element(),
            )
        })),
        _ => (0..ty.lanes())
            .for_each(|lane| push_parts(target, module, ty.element(), at(lane * lane_bits), false, parts)),
    }
}

/// The answer of [`TargetLowering::action`] for a plain machine: LLVM's instructions are legal, except for
/// `frem` and for `i1` as a number, and intrinsics are expanded. Legal vectors have only lane moves.
pub fn default_action(op: Op, ty: Type, from: Type) -> Action {
    use Op::*;
    let legal = match op {
        Bitcast | BuildVector | ExtractElement => true,
        _ if ty.is_vector() || from.is_vector() => false,
        And | Or | Xor => true,
        Select => ty != Type::I1,
        ICmp | FCmp => from != Type::I1,
        _ if ty == Type::I1 || from == Type::I1 => false,
        FRem => false,
        _ => op.is_binary() || op.is_cast() || op == FNeg,
    };
    if legal { Action::Legal } else { Action::Expand }
}
