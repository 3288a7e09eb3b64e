//! TargetTransformInfo: what IR passes may ask about a target, without naming one.
//!
//! The answers come from a stack of layers. The bottom answers everything conservatively, the
//! [basic layer](BasicLayer) derives answers from the target's lowering, and a target's layer overrides what
//! it knows better. A question that a layer leaves alone goes down; a layer that answers one question
//! through another asks [`Below::top`], and so gains from the layers above it.

mod basic;

use std::sync::Arc;

use xllc_ir::{Body, Module, Op, Type, Value};

use crate::lowering::TargetLowering;
pub use basic::BasicLayer;

/// Roughly, a number of simple instructions.
pub type Cost = u32;

pub const CALL_COST: Cost = 10;

/// `global + base + scale * index + offset`, with any of the terms absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressMode {
    pub has_global: bool,
    pub has_base: bool,
    /// 0 for no index.
    pub scale: i64,
    pub offset: i64,
}

impl AddressMode {
    pub const fn based(offset: i64) -> Self {
        Self { has_global: false, has_base: true, scale: 0, offset }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterKind {
    Scalar,
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShuffleKind {
    Broadcast,
    Reverse,
    /// Each lane comes from the same lane of either operand.
    Blend,
    Any,
}

/// The top of a stack of layers. The default has the bottom alone.
#[derive(Default)]
pub struct Tti {
    layers: Vec<Box<dyn Layer>>,
}

/// A layer's view of the stack: its methods ask the layers under that one.
#[derive(Clone, Copy)]
pub struct Below<'a> {
    pub top: &'a Tti,
    height: usize,
}

impl Tti {
    /// The bottom and the basic layer.
    pub fn basic(lowering: Arc<dyn TargetLowering>) -> Self {
        Self::default().with(BasicLayer::new(lowering))
    }

    /// Puts a layer on top.
    pub fn with(mut self, layer: impl Layer + 'static) -> Self {
        self.layers.push(Box::new(layer));
        self
    }

    /// From the top down.
    pub fn layer_names(&self) -> impl Iterator<Item = &'static str> {
        self.layers.iter().rev().map(|layer| layer.name()).chain(["bottom"])
    }
}

/// Declares each question once, with the bottom's answer, in which `top` is the whole stack.
macro_rules! questions {
    ($top:ident; $($(#[$doc:meta])* fn $name:ident($($arg:ident: $ty:ty),*) -> $answer:ty $bottom:block)*) => {
        /// Every method passes its question down unless it is overridden.
        pub trait Layer: Send + Sync {
            fn name(&self) -> &'static str;

            $($(#[$doc])*
            fn $name(&self, below: Below $(, $arg: $ty)*) -> $answer {
                below.$name($($arg),*)
            })*
        }

        impl Below<'_> {
            $(#[allow(unused_variables)]
            pub fn $name(self $(, $arg: $ty)*) -> $answer {
                let $top = self.top;
                match self.height.checked_sub(1) {
                    Some(height) => $top.layers[height].$name(Below { top: $top, height } $(, $arg)*),
                    None => $bottom,
                }
            })*
        }

        impl Tti {
            $($(#[$doc])*
            pub fn $name(&self $(, $arg: $ty)*) -> $answer {
                Below { top: self, height: self.layers.len() }.$name($($arg),*)
            })*
        }
    };
}

questions! {
    top;
    /// Whether an addition takes this constant at no extra cost.
    fn is_legal_add_immediate(value: i64) -> bool { false }
    fn is_legal_compare_immediate(value: i64) -> bool { false }
    /// Whether an access of `ty`, as it lies in memory, computes this address at no extra cost.
    fn is_legal_address(mode: AddressMode, ty: Type, space: u32) -> bool { mode == AddressMode::based(0) }
    /// Whether an access of `ty` can add `step` to its base register afterwards.
    fn has_post_increment(ty: Type, space: u32, step: i64) -> bool { false }
    fn is_truncate_free(from: Type, to: Type) -> bool { false }
    fn is_zext_free(from: Type, to: Type) -> bool { false }
    fn is_type_legal(ty: Type) -> bool { false }
    /// How many registers an allocator may use.
    fn register_count(kind: RegisterKind) -> u32 { if kind == RegisterKind::Scalar { 8 } else { 0 } }
    /// Whether the selector takes [`Op::JumpTable`].
    fn has_jump_tables() -> bool { false }
    /// The fewest ranges of cases that are worth a jump table.
    fn min_jump_table_cases() -> u32 { 4 }
    /// Whether two branches beat one on the `and` or `or` of their conditions.
    fn are_branches_cheap() -> bool { false }
    /// For if-conversion: how many instructions may run in vain, on average, to be rid of a conditional branch.
    fn branch_penalty() -> f32 { 0.0 }
    /// Whether a compare belongs in each block that uses it, as with a single flags register.
    fn sinks_compares() -> bool { false }
    /// Whether an instruction costs time even where it runs beside others, so that it should wait until it is needed.
    fn sinks_arithmetic() -> bool { false }
    /// Whether a load of less than a word can cost more than that of the word, as on a GPU's scalar unit.
    fn prefers_whole_words() -> bool { false }
    /// Whether the target turns counted loops into loops with no counter of their own.
    fn has_hardware_loops() -> bool { false }
    /// Whether a subtraction can also test its result, so that a loop should count down to zero.
    fn counts_down() -> bool { false }
    /// The most stores with which a `memcpy` or a `memset` of known length is written out.
    fn max_inline_stores(optimize_size: bool) -> u32 { if optimize_size { 4 } else { 8 } }
    /// The most bytes into which neighbouring loads or stores are merged; 0 to leave them apart.
    fn widest_merged_access() -> u64 { 0 }
    /// Whether the threads that run in lockstep may take different branches.
    fn has_divergence() -> bool { false }
    /// Whether a value may differ between threads though its operands do not.
    fn is_source_of_divergence(module: &Module, body: &Body, value: Value) -> bool { top.has_divergence() }
    /// Whether a value is the same in all threads though its operands are not.
    fn is_always_uniform(module: &Module, body: &Body, value: Value) -> bool { false }
    /// The address space that overlaps the others, on a target that has several.
    fn flat_address_space() -> Option<u32> { None }
    /// The address space in which a flat pointer lies by its nature, such as a kernel's argument.
    fn assumed_address_space(module: &Module, body: &Body, pointer: Value) -> Option<u32> { None }
    /// Whether pointers of two different address spaces can reach the same memory.
    fn spaces_may_alias(first: u32, second: u32) -> bool { true }
    /// Of a unary or binary instruction, a `select`, or a lane's insertion or extraction.
    fn arithmetic_cost(module: &Module, op: Op, ty: Type) -> Cost { ty.lanes() }
    fn cast_cost(module: &Module, op: Op, to: Type, from: Type) -> Cost { to.lanes() }
    fn compare_cost(module: &Module, op: Op, operands: Type) -> Cost { operands.lanes() }
    fn shuffle_cost(module: &Module, kind: ShuffleKind, ty: Type) -> Cost { top.scalarization_cost(module, ty) }
    fn memory_cost(module: &Module, ty: Type, space: u32, align: u64) -> Cost { ty.lanes() }
    fn intrinsic_cost(module: &Module, op: Op, ty: Type, from: Type) -> Cost { CALL_COST * from.lanes() }
    /// Of taking a vector apart and putting one together.
    fn scalarization_cost(module: &Module, ty: Type) -> Cost {
        let lane = [Op::ExtractElement, Op::InsertElement].map(|op| top.arithmetic_cost(module, op, ty));
        ty.lanes() * (lane[0] + lane[1])
    }
}

impl Tti {
    pub fn instruction_cost(&self, module: &Module, body: &Body, value: Value) -> Cost {
        let (op, ty) = (body.op(value), body.ty(value));
        let from = body.operands(value).next().map_or(Type::VOID, |first| body.ty(first));
        match op {
            Op::Phi
            | Op::Alloca
            | Op::Freeze
            | Op::Pin
            | Op::ExtractValue
            | Op::InsertValue
            | Op::Part
            | Op::Pack => 0,
            Op::Gep => body.operands(value).skip(1).filter(|&each| !body.is_constant(each)).count() as Cost,
            Op::ICmp | Op::FCmp => self.compare_cost(module, op, from),
            Op::ShuffleVector => self.shuffle_cost(module, shuffle_kind(body, value), ty),
            Op::ExtractElement => self.arithmetic_cost(module, op, from),
            Op::Select | Op::FNeg | Op::InsertElement => self.arithmetic_cost(module, op, ty),
            // A shift of all lanes by one constant is as simple as an addition.
            Op::Shl | Op::LShr | Op::AShr
                if body
                    .as_composite(body.operand(value, 1))
                    .is_some_and(|counts| ty.is_vector() && counts.as_uniform_bits().is_some()) =>
            {
                self.arithmetic_cost(module, Op::Add, ty)
            }
            Op::MulHiU | Op::MulHiS => self.arithmetic_cost(module, op, ty),
            _ if op.is_binary() => self.arithmetic_cost(module, op, ty),
            _ if op.is_cast() => self.cast_cost(module, op, ty, from),
            _ if op.is_access() => self.memory_cost(
                module,
                body.accessed_type(value),
                from.address_space(),
                body.access(value).align(),
            ),
            _ if op.is_intrinsic() => self.intrinsic_cost(module, op, ty, from),
            _ if op.is_call() => CALL_COST,
            _ => 1,
        }
    }
}

fn shuffle_kind(body: &Body, shuffle: Value) -> ShuffleKind {
    let (mask, lanes) = (body.shuffle_mask(shuffle), body.ty(body.operand(shuffle, 0)).lanes());
    let all = |test: &dyn Fn(u32, u32) -> bool| {
        (0..).zip(&mask).all(|(at, taken)| taken.is_none_or(|taken| test(at, taken)))
    };
    match () {
        () if all(&|_, taken| taken == 0) => ShuffleKind::Broadcast,
        () if all(&|at, taken| at + taken + 1 == lanes) => ShuffleKind::Reverse,
        () if all(&|at, taken| taken % lanes == at) => ShuffleKind::Blend,
        () => ShuffleKind::Any,
    }
}
