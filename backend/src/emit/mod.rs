//! What ELF targets emit alike: symbols, data, and all of a function but its instructions.

mod assembly;
mod data;
mod exceptions;
mod function;
mod image;
mod linker_notes;
mod sections;
mod symbols;

pub use data::{emit_globals, emit_header, join_module};
pub use exceptions::{TypeInfo, personality_of, type_id, type_info};
pub use function::FunctionEmitter;
pub(crate) use function::{begin_name, end_name};
pub use image::{Address, Image, Piece, evaluate};
pub(crate) use sections::SectionPlan;
pub use symbols::{
    SymbolNames, bind, binding_of, has_local_alias, is_exported_yet_local, is_preemptible, thread_local_model,
};
