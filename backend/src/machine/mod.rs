//! Machine IR: one instruction form for all targets, in SSA until registers are allocated.

mod dependence;
pub mod diamond;
mod dump;
mod frame;
mod function;
mod graph;
mod instruction;
mod isa;
mod liveness;
mod memory;
mod operands;
pub mod partners;
mod registers;
mod rewrite;
mod ssa;
mod tables;
mod tour;
mod units;
mod verify;

pub use dependence::{Dependence, DependenceGraph, Hazard};
pub use frame::{Frame, GuardRank, Slot, SlotInfo, SlotKind};
pub use function::{Form, MachineBlock, MachineFunction, PoolEntry, Successor, VirtualInfo};
pub use instruction::{Constraint, Inst, Marks, Opcode, Operand, Symbol};
pub use isa::{InstInfo, Isa, NO_ISA, OperandKind, OperandKinds, Traits};
pub use liveness::PhysicalLiveness;
pub use memory::{Memory, MemoryId, Object};
pub use operands::Operands;
pub use registers::{Bank, Class, ClassInfo, Reg, Unit, Virtual};
pub use rewrite::{insert_all, refill, remove_sites};
pub use ssa::{Definitions, Renames, Site, renumber_registers};
pub use tables::ShortList;
pub use tour::Tour;
pub use units::{RegSet, UnitSet};
pub use verify::verify;
