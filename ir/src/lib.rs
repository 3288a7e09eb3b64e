//! Internal to xllc: LLVM IR, its readers, printer and verifier.
//!
//! A [`Module`] holds what all functions share, and is frozen once it is indexed. Each function's code
//! is a separate [`Body`], so that threads read and rewrite bodies side by side.

mod access;
mod attributes;
mod bitcode;
mod body;
mod builder;
mod constant;
mod denormals;
mod diagnostic;
mod dominators;
mod graph;
mod interner;
pub mod intrinsic;
mod layout;
pub mod limits;
pub mod metadata;
mod module;
mod op;
pub mod print;
pub mod reader;
mod shape;
mod short_text;
mod spelling;
mod table;
mod text;
mod types;
pub mod verify;

pub use access::{Access, Ordering, RmwOp, SyncScope};
pub use attributes::{Attribute, AttributeFlags, AttributeList, AttributeSet, AttributeSetId};
pub use body::{
    AssignedStore, Block, Body, Bundle, CallInfo, Cursor, CustomOp, DebugOperand, DebugRecord, DebugRecords,
    Edge, InlineAsm, Instructions, MOST_VALUES_FOR_BUFFERS, Origin, RecordKind, TailKind, Value,
};
pub use builder::Builder;
pub use constant::{Constant, ConstantExpr, ConstantKind, mask, sign_extend};
pub use diagnostic::{Diagnostic, Result};
pub use dominators::Dominators;
pub use graph::Graph;
pub use intrinsic::Intrinsic;
pub use layout::{DataLayout, TypeLayout};
pub use module::{
    BlockAddress, BlockAddressId, CallingConvention, Comdat, ComdatId, ComdatKind, Function, Global,
    GlobalId, GlobalKind, Linkage, Module, ThreadLocalModel, Unit, UnnamedAddr, Variable, Visibility,
};
pub use op::{Effects, Flags, FloatPredicate, IntPredicate, Op};
pub use shape::Shape;
pub use short_text::ShortText;
pub use types::{Compound, FunctionType, StructType, Type, TypeKind, Types};
