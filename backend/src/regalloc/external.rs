//! Allocation by the `regalloc2` crate: its backtracking algorithm, or its fast one at -O0.
//!
//! It has no tuples and no rematerialisation. Its moves become the same `copy`, `spill` and `reload` that the SSA
//! allocator leaves, so one checker and one frame pass serve both.

use std::cell::RefCell;

use cranelift_entity::EntityRef;
use regalloc2 as ra;
use xllc_ir::{Block, Diagnostic, Result};

use super::transfer::is_transfer;
use crate::analysis::{Analyses, Order};
use crate::machine::{
    Constraint, Form, Inst, Isa, MachineFunction, Marks, Opcode, Operand, Reg, RegSet, Renames, Slot,
    SlotKind, Tour, Unit, refill,
};

const CLASSES: [ra::RegClass; 3] = [ra::RegClass::Int, ra::RegClass::Float, ra::RegClass::Vector];
/// A block that runs less often than this for each run of its function is cold.
const COLD: f32 = 0.01;

thread_local! {
    /// Only buffers, which each function would otherwise allocate anew.
    static BUFFERS: RefCell<ra::Ctx> = RefCell::default();
}

/// Whether `regalloc2` can describe the registers: a few banks of single, interchangeable ones.
pub fn describes(isa: &Isa) -> bool {
    let is_plain = |bank: &crate::machine::Bank| !bank.per_lane && bank.units.len() < 64;
    (1..=CLASSES.len()).contains(&isa.banks.len())
        && isa.banks.iter().all(is_plain)
        && isa.classes.iter().all(|class| {
            class.width == 1 && class.starts == RegSet::of(isa.banks[class.bank as usize].units.clone())
        })
}

/// Whether it is safe for the function. It may move values between an `invoke`'s call and the end of its block,
/// which the landing pad would not see, and it shares slots that a second return from `setjmp` would read.
pub fn is_safe(function: &MachineFunction) -> bool {
    !function.frame.returns_twice && !function.blocks.values().any(|block| block.is_landing_pad)
}

fn physical(isa: &Isa, unit: Unit) -> Option<ra::PReg> {
    let bank = isa.bank_of_unit(unit)? as usize;
    Some(ra::PReg::new((unit - isa.banks[bank].units.start).into(), CLASSES[bank]))
}

fn physical_set(isa: &Isa, units: RegSet) -> ra::PRegSet {
    units.iter().filter_map(|unit| physical(isa, unit)).collect()
}

fn register(isa: &Isa, reg: ra::PReg) -> Reg {
    Reg::physical(isa.banks[reg.class() as usize].units.start + reg.hw_enc() as Unit, 1)
}

/// Lists that lie end to end.
struct Lists<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Lists<T> {
    fn with_capacity(lists: usize) -> Self {
        let mut ends = Vec::with_capacity(lists + 1);
        ends.push(0);
        Self { items: Vec::with_capacity(2 * lists), ends }
    }

    fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.ends.push(self.items.len() as u32);
    }

    fn get(&self, index: usize) -> &[T] {
        &self.items[self.ends[index] as usize..self.ends[index + 1] as usize]
    }
}

/// A function as `regalloc2` sees it. A block's terminators count as one instruction, so that no move parts them.
struct View {
    starts: Vec<usize>,
    is_cold: Vec<bool>,
    successors: Lists<ra::Block>,
    predecessors: Lists<ra::Block>,
    parameters: Lists<ra::VReg>,
    /// What each block gives to the phis of its only successor.
    arguments: Lists<ra::VReg>,
    operands: Lists<ra::Operand>,
    clobbers: Vec<ra::PRegSet>,
    /// Nearly all calls destroy the same registers.
    last_clobbered: (RegSet, ra::PRegSet),
    /// For the last instruction of a block, whether the block has successors.
    branches: Vec<Option<bool>>,
    value_count: usize,
}

impl View {
    fn new(function: &MachineFunction, order: &Order) -> Self {
        let count = function.layout.iter().map(|&block| function[block].insts.len()).sum();
        let mut view = View {
            starts: vec![0],
            is_cold: order
                .blocks()
                .iter()
                .map(|&block| function[block].frequency < COLD && block != function.entry())
                .collect(),
            successors: Lists::with_capacity(order.blocks().len()),
            predecessors: Lists::with_capacity(order.blocks().len()),
            parameters: Lists::with_capacity(order.blocks().len()),
            arguments: Lists::with_capacity(order.blocks().len()),
            operands: Lists::with_capacity(count),
            clobbers: Vec::with_capacity(count),
            last_clobbered: (RegSet::EMPTY, ra::PRegSet::empty()),
            branches: Vec::with_capacity(count),
            value_count: function.registers.len(),
        };
        let number = |block: Block| ra::Block::new(order.position(block) as usize);
        let phis = |block: Block| &function[block].insts[..function[block].phi_count()];
        let mut tour = Tour::new(order.blocks());
        while let Some(block) = tour.next(function) {
            let data = &function[block];
            view.successors.push(data.successors().iter().map(|edge| number(edge.block)));
            view.predecessors.push(data.predecessors().iter().map(|&from| number(from)));
            view.parameters.push(phis(block).iter().filter_map(|phi| value(function, phi.reg(0))));
            let next =
                data.successors().first().map(|edge| edge.block).filter(|&next| !phis(next).is_empty());
            let given = next.map(|next| (phis(next), function[next].phi_operand_index(block)));
            view.arguments.push(given.into_iter().flat_map(|(phis, index)| {
                phis.iter().filter_map(move |phi| value(function, phi.reg(index)))
            }));
            let end = data.body_end(function.isa);
            data.insts[data.phi_count()..end].chunks(1).for_each(|inst| view.add(function, inst, None));
            view.add(function, &data.insts[end..], Some(!data.successors().is_empty()));
            view.starts.push(view.branches.len());
        }
        view
    }

    fn add(&mut self, function: &MachineFunction, insts: &[Inst], branches: Option<bool>) {
        let (mut clobbered, mut defined) = (RegSet::EMPTY, RegSet::EMPTY);
        let fixed = |unit: Unit| physical(function.isa, unit).expect("a register of a bank");
        for inst in insts {
            let position = |index: u16| {
                inst.operands[..index as usize].iter().filter_map(|each| each.reg()?.as_virtual()).count()
            };
            for &operand in &inst.operands {
                if let Operand::Clobbers(units) = operand {
                    // A value may also lie in a register that is not allocatable, if it arrived there.
                    clobbered |= *units;
                }
                let Some(value) = operand.reg().and_then(|reg| value(function, reg)) else { continue };
                self.operands.items.push(match operand {
                    Operand::Use(_, Constraint::Fixed(unit)) => {
                        ra::Operand::reg_fixed_use(value, fixed(unit))
                    }
                    Operand::Def(_, Constraint::Fixed(unit)) => {
                        defined.insert(unit..unit + 1);
                        ra::Operand::reg_fixed_def(value, fixed(unit))
                    }
                    Operand::Def(_, Constraint::Tied(index)) => {
                        ra::Operand::reg_reuse_def(value, position(index))
                    }
                    Operand::Def(_, Constraint::Early) => ra::Operand::reg_def_at_start(value),
                    Operand::Def(..) => ra::Operand::reg_def(value),
                    _ => ra::Operand::reg_use(value),
                });
            }
        }
        self.operands.push([]);
        let mut set = ra::PRegSet::empty();
        if !clobbered.is_empty() {
            if clobbered != self.last_clobbered.0 {
                self.last_clobbered = (clobbered, physical_set(function.isa, clobbered));
            }
            set = self.last_clobbered.1;
            defined.iter().for_each(|unit| set.remove(fixed(unit)));
        }
        self.clobbers.push(set);
        self.branches.push(branches);
    }
}

fn value(function: &MachineFunction, reg: Reg) -> Option<ra::VReg> {
    Some(ra::VReg::new(reg.as_virtual()?.index(), CLASSES[function.bank_of(reg)? as usize]))
}

impl ra::Function for View {
    fn num_insts(&self) -> usize {
        self.branches.len()
    }

    fn num_blocks(&self) -> usize {
        self.is_cold.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }

    fn block_insns(&self, block: ra::Block) -> ra::InstRange {
        ra::InstRange::new(
            ra::Inst::new(self.starts[block.index()]),
            ra::Inst::new(self.starts[block.index() + 1]),
        )
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        self.successors.get(block.index())
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        self.predecessors.get(block.index())
    }

    fn block_params(&self, block: ra::Block) -> &[ra::VReg] {
        self.parameters.get(block.index())
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.branches[inst.index()] == Some(false)
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.branches[inst.index()] == Some(true)
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[ra::VReg] {
        self.arguments.get(block.index())
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[ra::Operand] {
        self.operands.get(inst.index())
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> ra::PRegSet {
        self.clobbers[inst.index()]
    }

    fn num_vregs(&self) -> usize {
        self.value_count
    }

    fn spillslot_size(&self, _: ra::RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.is_cold[block.index()]
    }
}

/// Removes the copies within a bank, and gives each undefined operand of a phi a register.
fn simplify(function: &mut MachineFunction) {
    let mut renames = Renames::default();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|inst| {
            let copied = is_transfer(function, inst).then(|| inst.reg(0).as_virtual()).flatten();
            copied.inspect(|&copy| renames.insert(copy, inst.reg(1))).is_none()
        });
        function[block].insts = insts;
        for phi in 0..function[block].phi_count() {
            for edge in 0..function[block].predecessors().len() {
                if function[block].insts[phi].operands[1 + edge] == Operand::Undef {
                    let (reg, from) = (
                        function.new_reg(function.class_of(function[block].insts[phi].reg(0))),
                        function[block].predecessors()[edge],
                    );
                    let end = function[from].body_end(function.isa);
                    function[from].insts.insert(end, Inst::new(Opcode::UNDEF, &[Operand::def(reg)]));
                    function[block].insts[phi].operands[1 + edge] = reg.into();
                }
            }
        }
    }
    renames.apply(function);
}

/// If asked, returns the SSA form that the result corresponds to, for [`check`](super::check).
pub fn allocate(
    function: &mut MachineFunction,
    analyses: &Analyses,
    is_fast: bool,
    keep_original: bool,
) -> Result<Option<MachineFunction>> {
    super::prepare::prepare(function, analyses, super::prepare::Splitting::All);
    simplify(function);
    if function.registers.len() > ra::VReg::MAX {
        return Err(Diagnostic::new("the function has too many values for regalloc2: use -regalloc=ssa"));
    }
    let original = keep_original.then(|| function.clone());
    let order = analyses.order(function);
    let by_class = |units: RegSet| {
        std::array::from_fn(|bank| {
            let own =
                function.isa.banks.get(bank).map_or(RegSet::EMPTY, |bank| RegSet::of(bank.units.clone()));
            physical_set(function.isa, units & own & function.allocatable)
        })
    };
    let environment = ra::MachineEnv {
        preferred_regs_by_class: by_class(function.allocatable - function.callee_saved),
        non_preferred_regs_by_class: by_class(function.callee_saved),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let algorithm = if is_fast { ra::Algorithm::Fastalloc } else { ra::Algorithm::Ion };
    let options = ra::RegallocOptions { verbose_log: false, validate_ssa: keep_original, algorithm };
    let view = View::new(function, &order);
    BUFFERS.with_borrow_mut(|buffers| {
        let output = ra::run_with_ctx(&view, &environment, &options, buffers);
        output
            .map(|output| rewrite(function, &order, output))
            .map_err(|error| Diagnostic::new(format!("regalloc2 failed ({error}): use -regalloc=ssa")))
    })?;
    function.form = Form::Allocated;
    function.layout = order.blocks().to_vec();
    Ok(original)
}

fn rewrite(function: &mut MachineFunction, order: &Order, output: &ra::Output) {
    let (isa, mut edits, mut number) = (function.isa, &output.edits[..], 0);
    let (mut slots, mut insts) = (vec![[None::<Slot>; CLASSES.len()]; output.num_spillslots], Vec::new());
    // It knows only banks, so a bank's slots are as large as the function's widest value in it.
    let mut slot_bytes = [0; CLASSES.len()];
    for class in function.registers.values().map(|info| isa.class(info.class)) {
        slot_bytes[class.bank as usize] = slot_bytes[class.bank as usize].max(class.spill_bytes(isa.banks));
    }
    let mut transfer = |function: &mut MachineFunction, ra::Edit::Move { from, to }: &ra::Edit| {
        let bank = from.as_reg().or(to.as_reg()).expect("a move with a register").class() as usize;
        // More alignment than the stack has would need a frame pointer, and it is too late to reserve one.
        let (bytes, align) = (slot_bytes[bank], slot_bytes[bank].min(16));
        let mut slot = |place: &ra::Allocation| {
            let own = &mut slots[place.as_stack().expect("a slot").index()][bank];
            Operand::Slot(
                *own.get_or_insert_with(|| function.frame.add(SlotKind::Spill(bank as u8), bytes, align)),
                0,
            )
        };
        let inst = match [to, from].map(|place| place.as_reg().map(|reg| register(isa, reg))) {
            [Some(to), Some(from)] => Inst::copy(to, from),
            [Some(to), None] => Inst::new(Opcode::RELOAD, &[Operand::def(to), slot(from)]),
            [None, from] => Inst::new(Opcode::SPILL, &[slot(to), from.expect("a register").into()]),
        };
        Inst { marks: Marks::ALLOCATOR, ..inst }
    };
    let before = |number: usize| ra::ProgPoint::before(ra::Inst::new(number));
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let (start, end, first) = (function[block].phi_count(), function[block].body_end(isa), number);
        let mut places = [].iter();
        for (index, inst) in function[block].insts.iter_mut().enumerate().skip(start) {
            if index <= end {
                places = output.inst_allocs(ra::Inst::new(number)).iter();
                number += 1;
            }
            for operand in &mut inst.operands {
                if let Operand::Def(reg, _) | Operand::Use(reg, _) = operand
                    && !reg.is_physical()
                {
                    *reg = register(isa, places.next().and_then(|place| place.as_reg()).expect("a register"));
                }
            }
        }
        let own;
        (own, edits) = edits.split_at(edits.iter().take_while(|edit| edit.0 <= before(number - 1)).count());
        if own.is_empty() {
            function[block].insts.drain(..start);
            continue;
        }
        let (mut old, mut own) = (std::mem::take(&mut function[block].insts), own.iter().peekable());
        for (inst, number) in old.drain(..).skip(start).zip(first..) {
            while let Some((_, edit)) = own.next_if(|edit| edit.0 <= before(number)) {
                insts.push(transfer(function, edit));
            }
            insts.push(inst);
        }
        function[block].insts = refill(old, &mut insts);
    }
}
