//! What a selector has emitted so far, and which values have been asked for.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::analysis::Frequencies;
use xllc_backend::debug::Held;
use xllc_backend::machine::{
    Class, Constraint, Inst, Isa, MachineFunction, Opcode, Operand, OperandKind, Operands, Reg, Renames,
    Slot, SlotKind, Symbol,
};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, Block, Body, ConstantKind, Diagnostic, Edge, Intrinsic, Module, Op, Value};

use crate::call::CallState;
use crate::stack_protector::guard_rank;

const SHORT_BLOCK: usize = 12;
/// The code of fewer fits in the cache wherever it lies.
const MANY_BLOCKS: usize = 1024;
/// A block of this many instructions takes the buffer in which they were made, since a copy would double their memory.
const LONG_BLOCK: usize = 1024;

/// The `Part` instructions that read a value, each with its part's number.
type PartUsers = SmallVec<[(usize, Value); 4]>;

pub struct Selection<'a> {
    pub context: &'a FunctionContext<'a>,
    pub module: &'a Module,
    pub body: &'a Body,
    /// Its blocks have the numbers of the IR's.
    pub machine: MachineFunction,
    pub block: Block,
    /// The instruction being selected.
    pub current: Value,
    /// If cleared, `unreachable` goes to the target's selector.
    pub lowers_unreachable: bool,
    regs: Vec<Option<Reg>>,
    absorbed: Vec<bool>,
    renames: Renames,
    part_users: FxHashMap<Value, PartUsers>,
    slots: FxHashMap<Value, Slot>,
    /// Each IR edge that machine IR keeps, with its position among the predecessors, and where a block's start.
    edges: Vec<(Edge, u32)>,
    first_edges: Vec<u32>,
    /// The current block's code, last instruction first, then the code for `current` in order.
    code: Vec<Inst>,
    committed: usize,
    pub(crate) calls: CallState,
}

impl<'a> Selection<'a> {
    pub fn new(context: &'a FunctionContext<'a>, isa: &'static Isa) -> Self {
        let body = &context.body;
        let mut this = Self {
            context,
            module: context.module,
            body,
            machine: context.new_machine(isa),
            block: body.entry(),
            current: body.terminator(body.entry()),
            lowers_unreachable: true,
            regs: vec![None; body.value_count()],
            absorbed: vec![false; body.value_count()],
            renames: Renames::default(),
            part_users: FxHashMap::default(),
            slots: FxHashMap::default(),
            edges: Vec::new(),
            first_edges: vec![0; body.block_count()],
            code: Vec::new(),
            committed: 0,
            calls: CallState::default(),
        };
        this.machine.registers.reserve(2 * body.value_count());
        this.code.reserve(body.value_count() / body.block_count());
        this.copy_graph();
        this.scan();
        this
    }

    fn copy_graph(&mut self) {
        let (body, analyses) = (self.body, &self.context.analyses);
        let frequencies = match self.context.shared.options.optimize {
            true => analyses.frequencies(self.module, body),
            false => Frequencies::flat(body).into(),
        };
        let order = analyses.order(body);
        self.machine.blocks.reserve(body.block_count());
        let mut chances = vec![0.0; body.block_count()];
        for block in (0..body.block_count()).map(Block::new) {
            self.machine.add_block(frequencies.of(block));
        }
        self.machine.layout = order.blocks().to_vec();
        for block in body.blocks().filter(|&block| order.is_reachable(block)) {
            self.machine[block].address = body.block_address(block);
            self.first_edges[block.index()] = self.edges.len() as u32;
            for (index, next) in body.successors(block).enumerate() {
                chances[next.index()] += frequencies.probability(block, index).max(f32::MIN_POSITIVE);
            }
            for &edge in body.outgoing(block) {
                let chance = std::mem::take(&mut chances[edge.block.index()]);
                if chance > 0.0 {
                    self.edges.push((edge, self.machine[edge.block].predecessors().len() as u32));
                    self.machine.add_edge(block, edge.block, chance);
                }
            }
        }
        self.machine.share_analyses_of(body);
        let own = self.module.block_addresses.iter().filter(|(_, address)| address.function == body.function);
        let placed: Vec<_> = self.machine.blocks.values().filter_map(|block| block.address).collect();
        self.machine.orphan_addresses = own.map(|(id, _)| id).filter(|id| !placed.contains(id)).collect();
    }

    fn scan(&mut self) {
        let body = self.body;
        for &block in self.context.analyses.order(body).blocks() {
            // Short blocks get their storage now, so that it lies in the order in which passes will walk them.
            if body.block_count() > MANY_BLOCKS {
                let length = body.instructions(block).take(SHORT_BLOCK).count();
                self.machine[block].insts.reserve_exact(if length < SHORT_BLOCK { length + 1 } else { 0 });
            }
            for instruction in body.instructions(block) {
                match body.op(instruction) {
                    Op::Phi => {
                        let mut phi = Inst::new(Opcode::PHI, &[]);
                        phi.operands.resize(1 + self.machine[block].predecessors().len(), Operand::Undef);
                        self.machine[block].insts.push(phi);
                    }
                    Op::Part => {
                        let [whole, index] = body.args(instruction);
                        let index = body.as_bits(index).expect("a constant part") as usize;
                        self.part_users.entry(whole).or_default().push((index, instruction));
                    }
                    Op::Alloca => match body.as_bits(body.operand(instruction, 0)) {
                        Some(count) if block == body.entry() => {
                            let size =
                                self.module.size_of(body.element_type(instruction)).saturating_mul(count);
                            let slot = self.machine.frame.add(
                                SlotKind::Local,
                                size.max(1),
                                body.alloca_align(instruction),
                            );
                            self.slots.insert(instruction, slot);
                            self.machine.frame.slots[slot].rank = guard_rank(self.context, instruction);
                        }
                        _ => self.machine.frame.has_dynamic_allocas = true,
                    },
                    Op::Call | Op::Invoke => {
                        let flags = body.call_flags(self.module, instruction);
                        self.machine.frame.has_dynamic_allocas |=
                            body.intrinsic(self.module, instruction) == Some(Intrinsic::StackRestore);
                        self.machine.frame.returns_twice |= flags.contains(AttributeFlags::RETURNS_TWICE);
                    }
                    Op::LandingPad => self.machine[block].is_landing_pad = true,
                    _ => {}
                }
            }
        }
    }

    /// The slot of an alloca of fixed size in the entry block.
    pub fn slot_of(&self, value: Value) -> Option<Slot> {
        (self.body.op(value) == Op::Alloca).then(|| self.slots.get(&value).copied())?
    }

    /// The symbol and offset that a constant address stands for.
    pub fn symbol_of(&mut self, value: Value) -> Option<(Symbol, i64)> {
        let body = self.body;
        if let Some((id, offset)) = body.as_global(value) {
            return Some((Symbol::Global(id), offset));
        }
        if let Some(name) = body.as_external(value) {
            return Some((self.machine.external(name), 0));
        }
        match body.as_composite(value)?.kind {
            ConstantKind::BlockAddress(id) => Some((Symbol::BlockAddress(id), 0)),
            ConstantKind::DsoLocalEquivalent(id) | ConstantKind::NoCfi(id) => Some((Symbol::Global(id), 0)),
            _ => None,
        }
    }

    /// A table of the current block's successors. The jump that uses it must name it among its operands.
    pub fn jump_table(&mut self) -> Symbol {
        self.machine.jump_tables.push(self.body.successors(self.block).collect());
        Symbol::JumpTable(self.machine.jump_tables.len() as u32 - 1)
    }

    #[inline]
    pub(super) fn requested(&self, value: Value) -> Option<Reg> {
        self.regs[value.index()]
    }

    pub(super) fn request(&mut self, value: Value, class: Class) -> Reg {
        *self.regs[value.index()].insert(self.machine.new_reg(class))
    }

    /// Whether an instruction selected so far needs the register of a value, or of one of its parts.
    #[inline]
    pub fn is_requested(&self, value: Value) -> bool {
        let some_part = |users: &PartUsers| users.iter().any(|&(_, user)| self.requested(user).is_some());
        self.requested(value).is_some()
            || !self.part_users.is_empty() && self.part_users.get(&value).is_some_and(some_part)
    }

    pub(super) fn users_of_parts(&self, value: Value) -> Option<PartUsers> {
        self.part_users.get(&value).cloned()
    }

    /// The legal values that make up an argument or a returned value.
    pub fn parts_of(&self, value: Value) -> SmallVec<[Value; 4]> {
        if self.body.op(value) == Op::Pack {
            self.body.operands(value).collect()
        } else {
            smallvec::smallvec![value]
        }
    }

    pub(super) fn rename(&mut self, wanted: Reg, reg: Reg) {
        // Most results are made by the instruction just emitted, which can simply define the wanted register.
        let is_newest =
            reg.as_virtual().is_some_and(|register| register.index() + 1 == self.machine.registers.len());
        if let Some(Operand::Def(def, _)) =
            self.code[self.committed..].last_mut().and_then(|inst| inst.operands.first_mut())
            && *def == reg
            && is_newest
            && let (Some(old), Some(new)) = (wanted.as_virtual(), reg.as_virtual())
        {
            *def = wanted;
            self.machine.registers[old] = self.machine.registers[new];
            self.renames.insert(new, wanted);
        } else if let Some(old) = wanted.as_virtual() {
            self.renames.insert(old, reg);
        }
    }

    /// Says that the current instruction's code does the work of an observable one.
    pub fn absorb(&mut self, instruction: Value) {
        self.absorbed[instruction.index()] = true;
    }

    pub(super) fn is_absorbed(&self, instruction: Value) -> bool {
        self.absorbed[instruction.index()]
    }

    /// Whether folding `value` into the current instruction saves its own, and leaves no work in a deeper loop.
    #[inline]
    pub fn is_foldable(&self, value: Value) -> bool {
        self.body.use_count(value) == 1 && self.body.defining_block(value) == Some(self.block)
    }

    /// The operands of `value`, if it is a [foldable](Self::is_foldable) `op`.
    #[inline]
    pub fn fold<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.body.matches(value, op).filter(|_| self.is_foldable(value))
    }

    /// The operand and the constant of `value`, if it is `op` with a constant on the right.
    #[inline]
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        let [left, right] = self.body.matches(value, op)?;
        Some((left, self.body.as_signed(right)?))
    }

    /// The same, if it is also worth folding.
    #[inline]
    pub fn fold_constant(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        self.with_constant(value, op).filter(|_| self.is_foldable(value))
    }

    /// Whether an instruction can overwrite `value` without a copy being made first.
    pub fn is_spent(&self, value: Value) -> bool {
        let body = self.body;
        let home = body.defining_block(value).unwrap_or(body.entry());
        !body.is_constant(value)
            && body.use_count(value) == 1
            && (home == self.block || self.machine[home].frequency >= self.machine[self.block].frequency)
    }

    /// Whether the current instruction can do a load's work: it is plain and foldable, and nothing between
    /// them writes memory.
    pub fn can_fold_load(&self, load: Value) -> bool {
        const WINDOW: usize = 16;
        let body = self.body;
        let is_harmless = |each: &Value| !body.effects(self.module, *each).is_observable();
        let later = std::iter::successors(Some(load).filter(is_harmless), |&each| {
            body.next(each).filter(is_harmless)
        });
        body.op(load) == Op::Load
            && self.is_foldable(load)
            && later.take(WINDOW).any(|each| body.next(each) == Some(self.current))
    }

    /// Appends an instruction to the code for the current one.
    #[inline]
    pub fn push(&mut self, mut inst: Inst) {
        if let Some(debug) = &mut self.machine.debug {
            inst.location = debug.source_of(self.body, self.current).into();
        }
        self.code.push(inst);
    }

    /// The instruction just emitted, to be given modifiers or a memory operand.
    #[inline]
    pub fn last(&mut self) -> &mut Inst {
        self.code.last_mut().expect("an instruction")
    }

    /// All that has been emitted for the current instruction.
    pub fn emitted(&mut self) -> &mut [Inst] {
        &mut self.code[self.committed..]
    }

    /// Emits a row whose leading operands are defs, which get new registers; `operands` are the others.
    #[inline]
    pub fn emit_many<const N: usize>(&mut self, opcode: impl Into<Opcode>, operands: &[Operand]) -> [Reg; N] {
        let mut inst = Inst::with_operands(opcode, Operands::with_capacity(N + operands.len()));
        let kinds = &self.machine.isa.info(inst.opcode).operands;
        let defs = std::array::from_fn(|index| {
            let OperandKind::Def(class, constraint) = kinds[index] else {
                panic!("operand {index} is no def")
            };
            let reg = self.machine.new_reg(class);
            inst.operands.push(Operand::Def(reg, constraint));
            reg
        });
        inst.operands.extend_from_slice(operands);
        self.push(inst);
        defs
    }

    /// Emits a row with one def.
    #[inline]
    pub fn emit(&mut self, opcode: impl Into<Opcode>, operands: &[Operand]) -> Reg {
        self.emit_many::<1>(opcode, operands)[0]
    }

    /// Emits a row with no def, or with its defs given.
    #[inline]
    pub fn emit_void(&mut self, opcode: impl Into<Opcode>, operands: &[Operand]) {
        self.push(Inst::new(opcode, operands));
    }

    /// Emits an instruction with one def of a given class.
    #[inline]
    pub fn emit_def(&mut self, opcode: impl Into<Opcode>, class: Class, operands: &[Operand]) -> Reg {
        let reg = self.machine.new_reg(class);
        let mut all = Operands::with_capacity(1 + operands.len());
        all.push(Operand::def(reg));
        all.extend_from_slice(operands);
        self.push(Inst::with_operands(opcode, all));
        reg
    }

    /// The same value in a register that no pass takes for a copy.
    pub fn pinned(&mut self, reg: Reg, class: Class) -> Reg {
        let result = self.machine.new_reg(class);
        self.emit_void(Opcode::PIN, &[Operand::Def(result, Constraint::Tied(1)), reg.into()]);
        self.machine.has_pins = true;
        result
    }

    /// The tuple of `parts`, lowest first, which are of the class's bank.
    pub fn collect(&mut self, class: Class, parts: &[Reg]) -> Reg {
        let operands: SmallVec<[Operand; 4]> = parts.iter().map(|&part| part.into()).collect();
        self.emit_def(Opcode::COLLECT, class, &operands)
    }

    /// A tuple's equal parts, lowest first, as registers of their own.
    pub fn split(&mut self, whole: Reg, class: Class) -> super::Regs {
        let count = whole.width() / self.machine.isa.class(class).width;
        let parts: super::Regs = (0..count).map(|_| self.machine.new_reg(class)).collect();
        let mut inst = Inst::new(Opcode::SPLIT, &[]);
        inst.operands.extend(parts.iter().map(|&part| Operand::def(part)).chain([whole.into()]));
        self.push(inst);
        parts
    }

    /// `reg` itself, or a copy if it is a slice.
    pub(super) fn whole(&mut self, reg: Reg) -> Reg {
        match reg.as_virtual() {
            Some(register) if self.machine.whole(register) == reg => reg,
            _ => self.emit_def(Opcode::COPY, self.machine.class_of(reg), &[reg.into()]),
        }
    }

    /// A diagnostic for the current instruction, which the target cannot compile.
    #[cold]
    pub fn unsupported(&self) -> Box<Diagnostic> {
        let (body, value) = (self.body, self.current);
        let what = match (body.intrinsic_name(self.module, value), body.as_custom(value)) {
            (Some(name), _) => format!("the intrinsic `{name}`"),
            (_, Some(custom)) => format!("`{}`", custom.name),
            _ => {
                let ty = body.operands(value).next().filter(|_| body.ty(value).is_void()).unwrap_or(value);
                format!("`{}` of type `{}`", body.op(value).name(), body.ty(ty))
            }
        };
        body.error(value, format!("{what} is not supported on this target"))
    }

    pub(super) fn distinct_edges(&self, block: Block) -> SmallVec<[(Edge, usize); 2]> {
        let own =
            &self.edges[self.first_edges[block.index()] as usize..][..self.machine[block].successors().len()];
        own.iter().map(|&(edge, position)| (edge, position as usize)).collect()
    }

    pub(super) fn set_phi_operand(&mut self, block: Block, phi: usize, predecessor: usize, reg: Reg) {
        self.machine[block].insts[phi].operands[1 + predecessor] = reg.into();
    }

    pub(super) fn start_block(&mut self, block: Block) {
        self.block = block;
    }

    #[inline]
    pub(super) fn commit(&mut self) {
        self.code[self.committed..].reverse();
        self.committed = self.code.len();
    }

    pub(super) fn finish_block(&mut self) {
        let insts = &mut self.machine[self.block].insts;
        if self.code.len() >= LONG_BLOCK {
            self.code.extend(insts.drain(..).rev());
            self.code.reverse();
            self.code.shrink_to_fit();
            std::mem::swap(insts, &mut self.code);
        } else {
            // The allocator usually adds a little.
            insts.reserve_exact(self.code.len() + 2);
            insts.extend(self.code.drain(..).rev());
        }
        self.committed = 0;
    }

    pub(super) fn finish(&mut self) -> MachineFunction {
        if let Some(values) = self.machine.debug_values() {
            values.select(self.module, self.body, |value| match self.slots.get(&value) {
                Some(&slot) => Held::SlotAddress(slot),
                None => self.regs[value.index()].map_or(Held::Lost, Held::Register),
            });
        }
        self.renames.apply(&mut self.machine);
        std::mem::take(&mut self.machine)
    }
}
