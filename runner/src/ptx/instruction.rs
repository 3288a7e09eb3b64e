//! A decoded function: what the machine runs.

use super::spaces::{Access, Space};
use super::types::Type;
use crate::bits::EachLane;

pub const WARP: usize = 32;
pub type Lanes = [u64; WARP];
/// The inputs or the outputs of one computation.
pub type Operands = [Lanes; 4];
/// Computes outputs from inputs, for the lanes of a mask.
pub type Computation = Box<dyn Fn(&Operands, &mut Operands, u64)>;

/// A computation with one output, each lane on its own.
pub fn lanewise(compute: impl Fn(u64, u64, u64, u64) -> u64 + 'static) -> Computation {
    Box::new(move |[a, b, c, d], [out, ..], mask| {
        for lane in EachLane(mask) {
            out[lane] = compute(a[lane], b[lane], c[lane], d[lane]);
        }
    })
}

/// As `lanewise`, with two outputs.
pub fn lanewise_pair(compute: impl Fn(u64, u64, u64, u64) -> (u64, u64) + 'static) -> Computation {
    Box::new(move |[a, b, c, d], [first, second, ..], mask| {
        for lane in EachLane(mask) {
            (first[lane], second[lane]) = compute(a[lane], b[lane], c[lane], d[lane]);
        }
    })
}

#[derive(Clone, Copy)]
pub struct Register {
    pub index: usize,
    pub bits: u32,
}

impl Register {
    /// Takes what is written to `_`.
    pub const SINK: Self = Self { index: 0, bits: 64 };
    pub const CARRY: Self = Self { index: 1, bits: 1 };
    pub const BUILT_IN: usize = 2;
}

#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    /// A function of the lane's number.
    Lane(fn(u64) -> u64),
    Warp,
    Clock,
    DynamicShared,
}

#[derive(Clone, Copy)]
pub enum Value {
    Register(usize),
    Inverted(usize),
    Constant(u64),
    /// An address in the current frame.
    Frame(u64),
    Special(Special),
}

#[derive(Clone, Copy)]
pub struct Source {
    pub value: Value,
    pub ty: Type,
}

/// A result is extended as its type asks, up to the register's width.
#[derive(Clone, Copy)]
pub struct Destination {
    pub register: Register,
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Value,
    pub offset: u64,
}

/// Where a call's argument or result lies, in the caller or in the callee.
#[derive(Clone, Copy)]
pub enum Slot {
    Frame { offset: u64, size: u64 },
    Register(Register),
    Constant(u64),
}

pub struct Call {
    pub callee: Value,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BarrierKind {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

/// The new value of an atomic, from the old one and the two operands.
pub type Update = Box<dyn Fn(u64, u64, u64) -> u64>;

pub enum Operation {
    Compute(Computation),
    Load(Address, Access),
    Store(Address),
    Atomic(Address, Type, Update),
    /// With a source, it indexes the targets. `ret` branches to the end of the function.
    Branch {
        targets: Vec<usize>,
        uniform: bool,
    },
    Call(Call),
    /// The sources are the barrier, the count of threads (0 for all) and a reduction's predicate.
    Barrier(BarrierKind),
    Allocate {
        align: u64,
    },
    SaveStack,
    RestoreStack,
    Exit,
    Trap,
    Nothing,
}

pub struct Instruction {
    pub operation: Operation,
    pub guard: Option<Source>,
    pub sources: Vec<Source>,
    pub destinations: Vec<Destination>,
    pub line: u32,
}

pub struct Function {
    pub name: String,
    pub code: Vec<Instruction>,
    /// For each instruction, where lanes that part there meet again.
    pub rejoin: Vec<usize>,
    pub registers: usize,
    /// The offset and size of each local variable and parameter, in rising order.
    pub frame: Vec<(u64, u64)>,
    pub frame_align: u64,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
}
