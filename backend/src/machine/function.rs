//! A function in machine IR: blocks that own their instructions.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::{Block, BlockAddressId, Body};

use super::isa::NO_ISA;
use super::{
    Class, Frame, Inst, Isa, Memory, MemoryId, Opcode, Operand, Reg, RegSet, Symbol, Tour, Traits, Unit,
    Virtual,
};
use crate::analysis::Graph;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Successor {
    pub block: Block,
    pub probability: f32,
}

#[derive(Clone, Debug, Default)]
pub struct MachineBlock {
    pub insts: Vec<Inst>,
    /// No block comes twice, here or among the successors. A phi's operands follow this order.
    predecessors: SmallVec<[Block; 2]>,
    successors: SmallVec<[Successor; 2]>,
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
    /// Those of them that it takes only to avoid a spill, because using them lowers occupancy.
    pub last_resort: RegSet,
    /// Those that cost a save and a restore, and that survive calls.
    pub callee_saved: RegSet,
    /// Block addresses whose blocks are gone; they are defined at the entry.
    pub orphan_addresses: Vec<BlockAddressId>,
    pool_numbers: FxHashMap<PoolEntry, u32>,
    label_count: u32,
    version: u64,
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

impl Graph for MachineFunction {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn successor_at(&self, block: Block, index: usize) -> Option<Block> {
        self[block].successors.get(index).map(|edge| edge.block)
    }

    #[inline]
    fn predecessor_at(&self, block: Block, index: usize) -> Option<Block> {
        self[block].predecessors.get(index).copied()
    }

    fn version(&self) -> u64 {
        self.version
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
            last_resort: RegSet::EMPTY,
            callee_saved: RegSet::EMPTY,
            orphan_addresses: Vec::new(),
            pool_numbers: FxHashMap::default(),
            label_count: 0,
            // Above any version of the IR's graph.
            version: 1 << 63,
        }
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

    pub fn instructions(&self) -> impl Iterator<Item = &Inst> {
        self.blocks_in_layout().flat_map(|block| &self[block].insts)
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

    /// A new block at the end of the layout.
    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.version += 1;
        let block = self.blocks.push(MachineBlock { frequency, ..MachineBlock::default() });
        self.layout.push(block);
        block
    }

    /// Adds an edge that does not exist yet. The caller pushes an operand on each phi of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block, probability: f32) {
        self.version += 1;
        self[from].successors.push(Successor { block: to, probability });
        self[to].predecessors.push(from);
    }

    /// Adds an edge, or adds to its probability. Not for targets with phis.
    pub fn merge_edge(&mut self, from: Block, to: Block, probability: f32) {
        match self[from].successors.iter_mut().find(|edge| edge.block == to) {
            Some(edge) => edge.probability += probability,
            None => self.add_edge(from, to, probability),
        }
    }

    /// Removes an edge and its phi operands, and returns its probability. Terminators stay as they are.
    pub fn remove_edge(&mut self, from: Block, to: Block) -> f32 {
        self.version += 1;
        let target = &mut self[to];
        let index = target.phi_operand_index(from);
        target.predecessors.swap_remove(index - 1);
        for phi in target.insts.iter_mut().take_while(|inst| inst.is(Opcode::PHI)) {
            phi.operands.swap_remove(index);
        }
        let successors = &mut self[from].successors;
        let index = successors.iter().position(|edge| edge.block == to).expect("an edge");
        successors.remove(index).probability
    }

    /// Removes many edges into a block without phis, in one pass over its predecessors.
    pub fn remove_edges(&mut self, sources: &[Block], to: Block) {
        self.version += 1;
        sources.iter().for_each(|&from| self[from].successors.retain(|edge| edge.block != to));
        let mut predecessors = std::mem::take(&mut self[to].predecessors);
        predecessors.retain(|from| self[*from].successors.iter().any(|edge| edge.block == to));
        self[to].predecessors = predecessors;
    }

    /// Makes the terminators of `from`, and their jump table, name `new` instead of `old`.
    pub fn retarget_terminators(&mut self, from: Block, old: Block, new: Block) {
        let isa = self.isa;
        for inst in
            self.blocks[from].insts.iter_mut().rev().take_while(|inst| isa.has(inst, Traits::TERMINATOR))
        {
            inst.retarget(old, new);
            for operand in &inst.operands {
                if let Operand::Symbol { symbol: Symbol::JumpTable(table), .. } = operand {
                    self.jump_tables[*table as usize]
                        .iter_mut()
                        .filter(|each| **each == old)
                        .for_each(|each| *each = new);
                }
            }
        }
    }

    /// Whether `block` jumps to a block's address, so that its edges cannot be redirected.
    pub fn jumps_to_address(&self, block: Block) -> bool {
        let names_table =
            |operand: &Operand| matches!(operand, Operand::Symbol { symbol: Symbol::JumpTable(_), .. });
        self[block].insts.last().is_some_and(|last| {
            self.isa.has(last, Traits::INDIRECT) && !last.operands.iter().any(names_table)
        })
    }

    /// Puts a new block, which only jumps, on the edge that is predecessor `index` of `to`. An address that the
    /// edge jumps to moves to the new block, so only one block of a function may jump to addresses.
    pub fn split_incoming_edge(&mut self, to: Block, index: usize) -> Block {
        let from = self[to].predecessors[index];
        let middle = self.add_block(0.0);
        let edge = self[from].successors.iter_mut().find(|edge| edge.block == to).expect("an edge");
        edge.block = middle;
        self[middle].frequency = edge.probability * self[from].frequency;
        self[middle].predecessors.push(from);
        self[middle].successors.push(Successor { block: to, probability: 1.0 });
        self[middle].insts = vec![Inst::jump(to)];
        self[to].predecessors[index] = middle;
        self.retarget_terminators(from, to, middle);
        if self.jumps_to_address(from) {
            self[middle].address = self[to].address.take();
        }
        if self[from].skips_to == Some(to) {
            self[from].skips_to = Some(middle);
        }
        middle
    }

    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        self.split_incoming_edge(to, self[to].phi_operand_index(from) - 1)
    }

    /// Gives all outgoing edges of `from` to `to`, which has none. Phis stay as they are.
    pub fn move_successors(&mut self, from: Block, to: Block) {
        self.version += 1;
        let successors = std::mem::take(&mut self[from].successors);
        for edge in &successors {
            let index = self[edge.block].phi_operand_index(from) - 1;
            self[edge.block].predecessors[index] = to;
        }
        self[to].successors = successors;
        self[to].skips_to = self[from].skips_to.take();
    }

    /// Moves the instructions from `index` on, and the outgoing edges, to a new block at the end of the layout.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let tail = self.add_block(self[block].frequency);
        self[tail].insts = self[block].insts.split_off(index);
        self.move_successors(block, tail);
        tail
    }

    fn retain_predecessors(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        self.version += 1;
        let all = std::mem::take(&mut self[block].predecessors);
        for phi in self[block].insts.iter_mut().take_while(|inst| inst.is(Opcode::PHI)) {
            let mut kept = [true].into_iter().chain(all.iter().map(|&from| keep(from)));
            phi.operands.retain(|_| kept.next() == Some(true));
        }
        for from in all {
            match keep(from) {
                true => self[block].predecessors.push(from),
                false => self[from].successors.retain(|edge| edge.block != block),
            }
        }
    }

    /// Drops the blocks that the entry does not reach.
    pub fn remove_unreachable_blocks(&mut self) {
        let order = crate::analysis::Order::new(self);
        if order.blocks().len() == self.layout.len() {
            return;
        }
        // Removing an edge searches its target's predecessors, so a wide join loses all of its own in one sweep.
        const WIDE_JOIN: usize = 512;
        for &block in order.blocks() {
            if self[block].predecessors.len() > WIDE_JOIN {
                self.retain_predecessors(block, |from| order.is_reachable(from));
            }
        }
        for block in std::mem::take(&mut self.layout) {
            if order.is_reachable(block) {
                self.layout.push(block);
                continue;
            }
            while let Some(edge) = self[block].successors.last() {
                self.remove_edge(block, edge.block);
            }
            self[block].insts = Vec::new();
            let address = self[block].address.take();
            self.orphan_addresses.extend(address);
        }
        for table in &mut self.jump_tables {
            if table.iter().any(|&block| !order.is_reachable(block)) {
                table.clear();
            }
        }
    }
}
