//! The one form of instruction that all targets share.

use bitflags::bitflags;
use cranelift_entity::packed_option::PackedOption;
use xllc_ir::{Block, BlockAddressId, GlobalId, Value};

use super::{MemoryId, Operands, Reg, RegSet, Slot, Unit, Virtual};
use crate::debug::SourceId;

/// A row of the instruction table. Those below [`Opcode::FIRST_TARGET`] belong to all targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub u16);

impl Opcode {
    /// def, then a whole register or [`Operand::Undef`] for each predecessor. Phis come first in their block.
    pub const PHI: Opcode = Opcode(0);
    /// def, use. Between banks, the target must be able to expand it.
    pub const COPY: Opcode = Opcode(1);
    /// def, uses of its bank, lowest first. [`Operand::Undef`] stands for one unit.
    pub const COLLECT: Opcode = Opcode(2);
    /// defs, lowest first, then the use that they make up. Unlike a slice, it frees the parts one by one.
    pub const SPLIT: Opcode = Opcode(3);
    /// def of any value.
    pub const UNDEF: Opcode = Opcode(4);
    /// Fixed defs: the registers that hold something on entry. The first instruction of its block.
    pub const ARGUMENTS: Opcode = Opcode(5);
    /// block. Until layout, every edge is named by a terminator.
    pub const JUMP: Opcode = Opcode(6);
    /// Ends a block that control never leaves.
    pub const UNREACHABLE: Opcode = Opcode(7);
    /// def a, def b, use a, use b: exchanges two units. Made by the allocator, as are the next two.
    pub const SWAP: Opcode = Opcode(8);
    /// slot, use
    pub const SPILL: Opcode = Opcode(9);
    /// def, slot
    pub const RELOAD: Opcode = Opcode(10);
    /// The operands that the text names, its clobbers, and an [`Operand::Assembly`].
    pub const INLINE_ASM: Opcode = Opcode(11);
    /// symbol: defines it here.
    pub const LABEL: Opcode = Opcode(12);
    /// imm: an index into [`Frame::notes`](super::Frame::notes).
    pub const FRAME_NOTE: Opcode = Opcode(13);
    /// def, tied use: keeps its order with side effects, and hides where the value comes from. Layout drops it.
    pub const PIN: Opcode = Opcode(14);
    pub const FIRST_TARGET: u16 = 15;
}

/// What the allocator must honour for an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    Any,
    /// In the register that starts at this unit.
    Fixed(Unit),
    /// A def in the same register as the use at this operand index.
    Tied(u16),
    /// A def that is written before the uses are read, and so overlaps none.
    Early,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(GlobalId),
    /// The label beside a definition that [has one](crate::emit::has_local_alias).
    LocalAlias(GlobalId),
    /// An index into [`MachineFunction::externals`](super::MachineFunction::externals).
    External(u32),
    BlockAddress(BlockAddressId),
    /// An index into [`MachineFunction::jump_tables`](super::MachineFunction::jump_tables).
    JumpTable(u32),
    /// An index into [`MachineFunction::pool`](super::MachineFunction::pool).
    Pool(u32),
    /// From [`MachineFunction::new_label`](super::MachineFunction::new_label).
    Label(u32),
}

/// Every pass asks each operand what it is, so that has a byte of its own rather than spare values of a [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Operand {
    /// A whole virtual register, or a physical one. Before allocation, physical ones are not allocatable.
    Def(Reg, Constraint),
    Use(Reg, Constraint),
    Imm(i64),
    Block(Block),
    /// `relocation` is the target's own; 0 is the plain address.
    Symbol {
        relocation: u8,
        offset: i32,
        symbol: Symbol,
    },
    /// A place in the frame, and an offset from it.
    Slot(Slot, i32),
    /// Units that the instruction destroys.
    Clobbers(&'static RegSet),
    /// The call of inline assembly, which has its text.
    Assembly(Value),
    Undef,
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    #[inline]
    pub const fn def(reg: Reg) -> Self {
        Self::Def(reg, Constraint::Any)
    }

    #[inline]
    pub const fn read(reg: Reg) -> Self {
        Self::Use(reg, Constraint::Any)
    }

    pub const fn symbol(symbol: Symbol, offset: i32) -> Self {
        Self::Symbol { symbol, offset, relocation: 0 }
    }

    #[inline]
    pub const fn reg(self) -> Option<Reg> {
        if let Self::Def(reg, _) | Self::Use(reg, _) = self { Some(reg) } else { None }
    }

    #[inline]
    pub const fn as_use(self) -> Option<Reg> {
        if let Self::Use(reg, _) = self { Some(reg) } else { None }
    }

    #[inline]
    pub const fn as_def(self) -> Option<Reg> {
        if let Self::Def(reg, _) = self { Some(reg) } else { None }
    }

    #[inline]
    pub const fn imm(self) -> Option<i64> {
        if let Self::Imm(value) = self { Some(value) } else { None }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::read(reg)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Self::Imm(value)
    }
}

impl From<Block> for Operand {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

/// An array of operands from registers (as uses), integers, blocks and operands.
#[macro_export]
macro_rules! operands {
    ($($each:expr),* $(,)?) => { [$($crate::machine::Operand::from($each)),*] };
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u16 {
        /// Inserted by the register allocator.
        const ALLOCATOR = 1;
        /// Issues together with the instruction before it.
        const BUNDLED = 1 << 1;
        /// Part of a prologue or an epilogue.
        const FRAME = 1 << 2;
        /// The register allocator has exchanged its operands 1 and 2.
        const COMMUTED = 1 << 3;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub opcode: Opcode,
    pub marks: Marks,
    /// The target's own bits: source modifiers, predication, cache policy.
    pub modifiers: u32,
    /// Without one, an instruction that loads or stores may touch anything, in order.
    pub memory: PackedOption<MemoryId>,
    /// Where it comes from, in a function that has debug information.
    pub location: PackedOption<SourceId>,
    /// Those of the table's row, then any that the syntax does not show, such as a call's arguments.
    pub operands: Operands,
}

impl Inst {
    #[inline]
    pub fn new(opcode: impl Into<Opcode>, operands: &[Operand]) -> Self {
        Self::with_operands(opcode, operands.into())
    }

    #[inline]
    pub fn with_operands(opcode: impl Into<Opcode>, operands: Operands) -> Self {
        let (memory, location) = (None.into(), None.into());
        Self { opcode: opcode.into(), marks: Marks::empty(), modifiers: 0, memory, location, operands }
    }

    /// Another instruction from the same source, on the same memory.
    pub fn derive(&self, opcode: impl Into<Opcode>, operands: &[Operand]) -> Self {
        Self { memory: self.memory, location: self.location, ..Self::new(opcode, operands) }
    }

    pub fn copy(to: Reg, from: Reg) -> Self {
        Self::new(Opcode::COPY, &[Operand::def(to), Operand::read(from)])
    }

    pub fn jump(target: Block) -> Self {
        Self::new(Opcode::JUMP, &[Operand::Block(target)])
    }

    #[inline]
    pub fn is(&self, opcode: impl Into<Opcode>) -> bool {
        self.opcode == opcode.into()
    }

    /// The register that operand `index` must be.
    #[inline]
    pub fn reg(&self, index: usize) -> Reg {
        self.operands[index].reg().expect("a register operand")
    }

    #[inline]
    pub fn defs(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter_map(|operand| operand.as_def())
    }

    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter_map(|operand| operand.as_use())
    }

    #[inline]
    pub fn virtual_defs(&self) -> impl Iterator<Item = Virtual> {
        self.defs().filter_map(Reg::as_virtual)
    }

    #[inline]
    pub fn virtual_uses(&self) -> impl Iterator<Item = Virtual> {
        self.uses().filter_map(Reg::as_virtual)
    }

    pub fn clobbers(&self) -> Option<&'static RegSet> {
        self.operands
            .iter()
            .find_map(|operand| if let Operand::Clobbers(set) = operand { Some(*set) } else { None })
    }

    /// The call that an [`Opcode::INLINE_ASM`] stands for.
    pub fn assembly_call(&self) -> Value {
        let call = |operand: &Operand| if let Operand::Assembly(call) = *operand { Some(call) } else { None };
        self.operands.iter().find_map(call).expect("inline assembly")
    }

    /// The first block that it names.
    pub fn target(&self) -> Option<Block> {
        self.operands
            .iter()
            .find_map(|operand| if let Operand::Block(block) = operand { Some(*block) } else { None })
    }

    pub fn retarget(&mut self, old: Block, new: Block) {
        self.operands
            .iter_mut()
            .filter(|each| **each == Operand::Block(old))
            .for_each(|each| *each = new.into());
    }

    /// Whether the use at `index` shares its register with a def.
    pub fn is_tied(&self, index: usize) -> bool {
        self.operands
            .iter()
            .any(|each| matches!(each, Operand::Def(_, Constraint::Tied(to)) if *to as usize == index))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_is_half_a_cache_line() {
        assert!(size_of::<super::Inst>() <= 32);
    }
}
