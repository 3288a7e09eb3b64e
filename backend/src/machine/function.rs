//! A function in machine IR: blocks that own their instructions.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::{Block, BlockAddressId, Body, MOST_VALUES_FOR_BUFFERS};

use super::isa::NO_ISA;
use super::{
    Class, Frame, Inst, Isa, Memory, MemoryId, Opcode, Reg, RegSet, Symbol, Tour, Traits, Unit, Virtual,
};
use crate::debug::MachineDebug;

/// Any block may get a spare vector, so a long one would mostly be wasted.
const LONGEST_SPARE_CODE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Successor {
    pub block: Block,
    pub probability: f32,
}

#[derive(Clone, Debug, Default)]
pub struct MachineBlock {
    pub insts: Vec<Inst>,
    /// No block comes twice, here or among the successors. A phi's operands follow this order.
    pub(super) predecessors: SmallVec<[Block; 2]>,
    pub(super) successors: SmallVec<[Successor; 2]>,
    /// Runs for each run of the function.
    pub frequency: f32,
    pub address: Option<BlockAddressId>,
    pub is_landing_pad: bool,
    /// An instruction that is not a terminator names it, so it must stay.
    pub is_named: bool,
    /// The successor that a divergent branch's idle lanes reach without running anything on the way. No
    /// per-lane code may go on that edge, and no two such edges may meet.
    pub skips_to: Option<Block>,
    pub align_log2: u8,
}

impl MachineBlock {
    #[inline]
    pub fn predecessors(&self) -> &[Block] {
        &self.predecessors
    }

    #[inline]
    pub fn successors(&self) -> &[Successor] {
        &self.successors
    }

    pub fn phi_count(&self) -> usize {
        self.insts.iter().take_while(|inst| inst.is(Opcode::PHI)).count()
    }

    /// The index of the first instruction after the phis and whatever else opens the block.
    pub fn body_start(&self, isa: &Isa) -> usize {
        self.insts
            .iter()
            .take_while(|inst| inst.is(Opcode::PHI) || isa.has(inst, Traits::OPENS_BLOCK))
            .count()
    }

    /// The index of the first terminator.
    pub fn body_end(&self, isa: &Isa) -> usize {
        self.insts.len()
            - self.insts.iter().rev().take_while(|inst| isa.has(inst, Traits::TERMINATOR)).count()
    }

    /// The phi operand that the edge from `predecessor` gives.
    pub fn phi_operand_index(&self, predecessor: Block) -> usize {
        1 + self.predecessors.iter().rposition(|&each| each == predecessor).expect("a predecessor")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct VirtualInfo {
    pub class: Class,
    /// Where the target would like it.
    pub hint: Option<Unit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PoolEntry {
    pub bytes: Box<[u8]>,
    pub align: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Nothing is selected yet.
    Empty,
    Ssa,
    /// Phis are gone; registers are physical, or virtual with any number of definitions.
    Allocated,
    /// As before, and a block may fall through to the next in the layout.
    LaidOut,
}

#[derive(Clone, Debug)]
pub struct MachineFunction {
    pub isa: &'static Isa,
    pub form: Form,
    pub blocks: PrimaryMap<Block, MachineBlock>,
    /// The blocks in use, the entry first. Until layout, their order means nothing else.
    pub layout: Vec<Block>,
    pub registers: PrimaryMap<Virtual, VirtualInfo>,
    pub frame: Frame,
    pub memory: PrimaryMap<MemoryId, Memory>,
    pub jump_tables: Vec<Vec<Block>>,
    pub pool: Vec<PoolEntry>,
    pub externals: Vec<Box<str>>,
    /// The units that the allocator may use. The selector sets this and the next two.
    pub allocatable: RegSet,
    /// So many units of a per-lane bank may be used before values move aside to make room for a tuple.
    pub roomy_units: u16,
    /// Whether a store reads its data so late that the next write of that register waits for it.
    pub stores_read_late: bool,
    /// Those that cost a save and a restore, and that survive calls.
    pub callee_saved: RegSet,
    /// Block addresses whose blocks are gone; they are defined at the entry.
    pub orphan_addresses: Vec<BlockAddressId>,
    pub has_pins: bool,
    /// For a function that has source locations.
    pub debug: Option<Box<MachineDebug>>,
    pool_numbers: FxHashMap<PoolEntry, u32>,
    label_count: u32,
    /// Empty vectors that the blocks of earlier functions had.
    pub(super) spare_code: Vec<Vec<Inst>>,
    pub(super) version: u64,
}

impl Default for MachineFunction {
    fn default() -> Self {
        Self { form: Form::Empty, ..Self::new(&NO_ISA) }
    }
}

impl std::ops::Index<Block> for MachineFunction {
    type Output = MachineBlock;

    #[inline]
    fn index(&self, block: Block) -> &MachineBlock {
        &self.blocks[block]
    }
}

impl std::ops::IndexMut<Block> for MachineFunction {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut MachineBlock {
        &mut self.blocks[block]
    }
}

impl MachineFunction {
    pub fn new(isa: &'static Isa) -> Self {
        Self {
            isa,
            form: Form::Ssa,
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            registers: PrimaryMap::new(),
            frame: Frame::default(),
            memory: PrimaryMap::new(),
            jump_tables: Vec::new(),
            pool: Vec::new(),
            externals: Vec::new(),
            allocatable: RegSet::EMPTY,
            roomy_units: 0,
            stores_read_late: false,
            callee_saved: RegSet::EMPTY,
            orphan_addresses: Vec::new(),
            has_pins: false,
            debug: None,
            pool_numbers: FxHashMap::default(),
            label_count: 0,
            spare_code: Vec::new(),
            // Above any version of the IR's graph.
            version: 1 << 63,
        }
    }

    /// An empty function in this one's storage, unless that is large.
    pub fn emptied(self) -> Self {
        let Self { mut blocks, mut registers, mut memory, mut spare_code, .. } = self;
        if registers.len().max(blocks.len()) > MOST_VALUES_FOR_BUFFERS {
            return Self::default();
        }
        for block in blocks.values_mut().rev() {
            if (1..=LONGEST_SPARE_CODE).contains(&block.insts.capacity()) {
                block.insts.clear();
                spare_code.push(std::mem::take(&mut block.insts));
            }
        }
        spare_code.truncate(MOST_VALUES_FOR_BUFFERS);
        blocks.clear();
        registers.clear();
        memory.clear();
        Self { blocks, registers, memory, spare_code, ..Self::default() }
    }

    /// Says that the graph is the body's, but for repeated edges, so that the analyses of that serve for this too.
    /// The body's graph must not change afterwards.
    pub fn share_analyses_of(&mut self, body: &Body) {
        self.version = body.graph_version();
    }

    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    #[inline]
    pub fn new_reg(&mut self, class: Class) -> Reg {
        Reg::whole(self.registers.push(VirtualInfo { class, hint: None }), self.isa.class(class).width)
    }

    pub fn whole(&self, register: Virtual) -> Reg {
        Reg::whole(register, self.isa.class(self.registers[register].class).width)
    }

    /// The bank of a virtual register, or of a physical one that lies in a bank.
    #[inline]
    pub fn bank_of(&self, reg: Reg) -> Option<u8> {
        match reg.as_virtual() {
            Some(register) => Some(self.isa.class(self.registers[register].class).bank),
            None => self.isa.bank_of_unit(reg.start()),
        }
    }

    /// The class of a whole virtual register; for a slice or a physical one, the first that fits it.
    pub fn class_of(&self, reg: Reg) -> Class {
        match reg.as_virtual() {
            Some(register) if self.whole(register) == reg => self.registers[register].class,
            _ => self
                .bank_of(reg)
                .and_then(|bank| self.isa.class_for(bank, reg.width()))
                .expect("a class of that width"),
        }
    }

    pub fn new_label(&mut self) -> Symbol {
        self.label_count += 1;
        Symbol::Label(self.label_count - 1)
    }

    pub fn external(&mut self, name: &str) -> Symbol {
        let known = self.externals.iter().position(|each| **each == *name);
        Symbol::External(known.unwrap_or_else(|| {
            self.externals.push(name.into());
            self.externals.len() - 1
        }) as u32)
    }

    pub fn pool_entry(&mut self, bytes: &[u8], align: u32) -> Symbol {
        let entry = self.pool_numbers.entry(PoolEntry { bytes: bytes.into(), align });
        Symbol::Pool(*entry.or_insert_with_key(|entry| {
            self.pool.push(entry.clone());
            self.pool.len() as u32 - 1
        }))
    }

    pub fn memory_of(&self, inst: &Inst) -> Option<&Memory> {
        inst.memory.map(|id| &self.memory[id])
    }

    /// For an instruction that may come to share a block with another trip of its loop: its offset is no longer
    /// compared with those of others.
    pub fn forget_trip(&mut self, inst: &mut Inst) {
        if let Some(&memory) = self.memory_of(inst).filter(|memory| memory.base.is_some()) {
            inst.memory =
                self.memory.push(Memory { trip: (1 << 16) + self.memory.len() as u32, ..memory }).into();
        }
    }

    /// Whether an instruction keeps its order with all that touches memory.
    #[inline]
    pub fn is_ordered(&self, inst: &Inst) -> bool {
        let traits = self.isa.info(inst.opcode).traits;
        traits.intersects(Traits::SIDE_EFFECTS | Traits::CALL)
            || traits.intersects(Traits::LOAD | Traits::STORE)
                && self.memory_of(inst).is_none_or(|memory| !memory.access.is_plain())
    }

    /// For a walk that reads their code.
    pub fn blocks_in_layout(&self) -> impl Iterator<Item = Block> {
        let mut tour = Tour::new(&self.layout);
        std::iter::from_fn(move || tour.next(self))
    }

    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = &Inst> {
        Instructions { function: self, tour: Tour::new(&self.layout), rest: [].iter() }
    }

    /// Every physical unit that an instruction's operands write.
    pub fn written_units(&self) -> RegSet {
        let mut set = RegSet::EMPTY;
        for block in self.blocks_in_layout() {
            for inst in &self[block].insts {
                inst.defs().filter(|reg| reg.is_physical()).for_each(|reg| set.insert(reg.units()));
            }
        }
        set
    }
}

/// Unlike a `flat_map`, it leaves no call on the way from one instruction to the next.
struct Instructions<'a> {
    function: &'a MachineFunction,
    tour: Tour<'a>,
    rest: std::slice::Iter<'a, Inst>,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = &'a Inst;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a Inst> {
        while self.rest.len() == 0 {
            self.rest = self.function[self.tour.next(self.function)?].insts.iter();
        }
        self.rest.next()
    }
}
