//! The pseudo-instructions whose code holds labels or tables, and so must stay in one piece until the layout is fixed.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_backend::relax::islands::label;
use xllc_ir::Block;

use crate::instructions::{
    Arm, ArmInst, Condition, Indexing, InstructionSet, Relocation, Shift, ShiftKind, families,
};
use crate::registers::{PC, number_of};

/// No expansion but a jump table's has more instructions.
pub const MOST_WORDS: i64 = 8;

/// What decides the code of a function's pseudo-instructions.
pub struct Style {
    pub set: InstructionSet,
    pub is_pic: bool,
    /// For Thumb's tables: whether one reaches from end to end of the function, the place of each block in the layout,
    /// and that of the last one that uses each table.
    pub is_short: bool,
    pub positions: Vec<usize>,
    pub table_homes: Vec<usize>,
}

#[inline]
pub fn is_pending(inst: &Inst) -> bool {
    Arm::of(inst).is_some_and(|arm| {
        arm.row().mnemonic.is_empty()
            || inst.indexing() == Indexing::After && families::vfp_multiple(arm).is_some()
    })
}

pub fn branch(condition: Condition, to: Symbol) -> Inst {
    Arm::Branch.on(&[Operand::symbol(to, 0)]).when(condition)
}

/// What is left are loads of literals, which have no place yet.
pub fn expand(function: &mut MachineFunction, style: &Style, inst: Inst, out: &mut Vec<Inst>) {
    let (start, location) = (out.len(), inst.location);
    match Arm::of(&inst) {
        Some(Arm::SymbolAddress) => symbol_address(function, style.set, &inst, out),
        Some(Arm::JumpTable) if style.set.is_thumb() => table_branch(function, style, &inst, out),
        Some(Arm::JumpTable) => jump_table(function, style.is_pic, &inst, out),
        Some(Arm::AtomicUpdate) => atomic_update(function, &inst, out),
        Some(Arm::CompareExchange) => compare_exchange(function, &inst, out),
        Some(arm)
            if inst.indexing() == Indexing::After
                && let Some(multiple) = families::vfp_multiple(arm) =>
        {
            let (base, mask) = (inst.reg(1), 1i64 << number_of(inst.reg(0)));
            let multiple = multiple.on(&operands![base, mask]);
            out.push(multiple.updating(Indexing::After, 0, base).when(inst.condition()));
        }
        _ => out.push(inst),
    }
    out[start..].iter_mut().for_each(|each| each.location = location);
}

fn symbol_address(function: &mut MachineFunction, set: InstructionSet, inst: &Inst, out: &mut Vec<Inst>) {
    let (to, symbol) = (inst.reg(0), inst.operands[1]);
    let Operand::Symbol { relocation, .. } = symbol else { unreachable!("a symbol") };
    let finish = match Relocation::of(relocation) {
        Relocation::Absolute | Relocation::LocalExec => {
            return out.push(Arm::LiteralWord.on(&[symbol, Operand::Undef]).to(to));
        }
        Relocation::Relative | Relocation::GeneralDynamic => Arm::Add,
        Relocation::Got | Relocation::InitialExec => Arm::Ldr,
    };
    let anchor = function.new_label();
    out.push(Arm::LiteralWord.on(&[symbol, Operand::symbol(anchor, 0)]).to(to));
    out.push(label(anchor));
    if set.is_thumb() {
        out.push(Arm::Add.on(&operands![to, PC]).to(to));
        out.extend((finish == Arm::Ldr).then(|| finish.on(&operands![to, 0]).to(to)));
    } else {
        out.push(finish.on(&operands![PC, to]).to(to));
    }
}

fn table_of(jump: &Inst) -> usize {
    let Operand::Symbol { symbol: Symbol::JumpTable(table), .. } = jump.operands[1] else {
        unreachable!("a table")
    };
    table as usize
}

impl Style {
    /// The blocks of a table, each once, that a Thumb table branch does not surely reach.
    fn far_targets(&self, function: &MachineFunction, jump: &Inst) -> Vec<Block> {
        let (table, home) = (table_of(jump), self.table_homes[table_of(jump)]);
        let is_far = |block: &Block| !self.is_short || self.positions[block.index()] <= home;
        let mut far: Vec<Block> = function.jump_tables[table].iter().copied().filter(is_far).collect();
        far.sort_unstable();
        far.dedup();
        far
    }

    pub fn most_table_bytes(&self, function: &MachineFunction, jump: &Inst) -> i64 {
        let count = function.jump_tables[table_of(jump)].len() as i64;
        if self.set.is_thumb() {
            6 + 2 * count + 4 * self.far_targets(function, jump).len() as i64
        } else {
            8 + 4 * count
        }
    }
}

/// Its entries only count forward, so some lead to branches that follow the table.
fn table_branch(function: &mut MachineFunction, style: &Style, inst: &Inst, out: &mut Vec<Inst>) {
    let (far, start) = (style.far_targets(function, inst), function.new_label());
    let stubs: Vec<Symbol> = far.iter().map(|_| function.new_label()).collect();
    out.extend([Arm::Tbh.on(&operands![PC, inst.reg(0)]), label(start)]);
    for &block in &function.jump_tables[table_of(inst)] {
        let target = far.binary_search(&block).map_or(block.into(), |index| Operand::symbol(stubs[index], 0));
        out.push(Arm::TableEntry.on(&operands![target, Operand::symbol(start, 0), 2]));
    }
    out.push(Arm::Align.on(&operands![1]));
    for (block, stub) in far.into_iter().zip(stubs) {
        out.extend([label(stub), Arm::Branch.on(&[block.into()])]);
    }
}

/// The table starts where `pc` reads, one word past the next.
fn jump_table(function: &mut MachineFunction, is_pic: bool, inst: &Inst, out: &mut Vec<Inst>) {
    let (jump, entry) = if is_pic { (Arm::AddJump, Arm::Branch) } else { (Arm::LoadJump, Arm::Word) };
    out.push(jump.on(&operands![PC, inst.reg(0)]).shifted(Shift::by(ShiftKind::Left, 2)).to(PC));
    out.push(Arm::Nop.on(&[]));
    for &block in &function.jump_tables[table_of(inst)] {
        function.blocks[block].is_named = true;
        out.push(entry.on(&[block.into()]));
    }
}

fn number(inst: &Inst, index: usize) -> usize {
    inst.operands[index].imm().expect("a number") as usize
}

fn store_or_retry(size: usize, [status, value, pointer]: [Reg; 3], retry: Symbol) -> [Inst; 3] {
    [
        families::STORE_EXCLUSIVE[size].on(&operands![value, pointer]).to(status),
        Arm::Cmp.on(&operands![status, 0]),
        branch(Condition::NE, retry),
    ]
}

fn atomic_update(function: &mut MachineFunction, inst: &Inst, out: &mut Vec<Inst>) {
    let [old, new, status, pointer, operand] = std::array::from_fn(|index| inst.reg(index));
    let (size, combine, retry) = (number(inst, 5), Arm::ALL[number(inst, 6)], function.new_label());
    out.extend([label(retry), families::LOAD_EXCLUSIVE[size].on(&[pointer.into()]).to(old)]);
    out.extend((combine != Arm::Mov).then(|| combine.on(&operands![old, operand]).to(new)));
    out.extend(store_or_retry(
        size,
        [status, if combine == Arm::Mov { operand } else { new }, pointer],
        retry,
    ));
}

fn compare_exchange(function: &mut MachineFunction, inst: &Inst, out: &mut Vec<Inst>) {
    let [old, status, pointer, expected, new] = std::array::from_fn(|index| inst.reg(index));
    let (size, retry, done) = (number(inst, 5), function.new_label(), function.new_label());
    out.extend([label(retry), families::LOAD_EXCLUSIVE[size].on(&[pointer.into()]).to(old)]);
    for (unit, condition) in (0..old.width().into()).zip([Condition::ALWAYS, Condition::EQ]) {
        out.push(Arm::Cmp.on(&operands![old.slice(unit, 1), expected.slice(unit, 1)]).when(condition));
    }
    out.push(branch(Condition::NE, done));
    out.extend(store_or_retry(size, [status, new, pointer], retry));
    out.push(label(done));
}
