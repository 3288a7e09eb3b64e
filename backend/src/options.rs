//! What the user asked of the generated code.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileType {
    #[default]
    Assembly,
    Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allocator {
    #[default]
    Ssa,
    /// Only for targets whose registers have no pairs or tuples.
    Regalloc2,
}

#[derive(Clone, Debug, Default)]
pub struct CodeOptions {
    /// False at -O0.
    pub optimize: bool,
    pub file_type: FileType,
    pub position_independent: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Keep a frame pointer in every function, whatever its attributes say.
    pub keep_frame_pointer: bool,
    /// In place of the version that the module asks for.
    pub dwarf_version: Option<u16>,
    pub allocator: Allocator,
    /// Leaves the allocator only this many units of each bank beyond those that the code names, to test spilling.
    pub register_limit: Option<u16>,
    /// The instructions that a loop must run to be handed to threads or to a GPU, in place of the passes' own rules.
    pub least_loop_work: Option<i64>,
}
