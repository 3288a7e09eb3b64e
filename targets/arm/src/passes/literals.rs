//! Expands the last pseudo-instructions, and puts the literals that they load among the code.
//!
//! One walk keeps the literals that still have no place, and the latest point at which their pool can start. A
//! pool goes after the last unconditional branch before that point, or else behind a branch of its own. Sizes are
//! upper bounds, so a load is never further from its literal than the walk believed.

use rustc_hash::FxHashMap;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Symbol, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Body, Result};

use super::expand::{MOST_WORDS, branch, expand, is_pending, label};
use crate::encode::PC_AHEAD;
use crate::instructions::{Arm, ArmInst, Condition};

/// Stands for the size of inline assembly with directives: beyond the reach of any load.
const UNKNOWN_BYTES: i64 = 1 << 16;

/// The load's row, and the operands of its words.
type Literal = (Opcode, Operand, Operand);

#[derive(Default)]
struct Pools {
    /// Bytes from the start of the function.
    at: i64,
    /// The labels and words of the next pool.
    waiting: Vec<Inst>,
    waiting_bytes: i64,
    deadline: Option<i64>,
    /// Each literal's latest label, the number of its pool, and its offset in that.
    known: FxHashMap<Literal, (Symbol, usize, i64)>,
    starts: Vec<i64>,
}

fn literal_of(inst: &Inst) -> Option<(Arm, Literal)> {
    let (load, second) = match Arm::of(inst)? {
        Arm::LiteralWord => (Arm::Ldr, inst.operands[2]),
        Arm::LiteralS => (Arm::VldrS, Operand::Undef),
        Arm::LiteralD => (Arm::VldrD, (inst.operands[1].imm()? >> 32).into()),
        _ => return None,
    };
    Some((load, (load.into(), inst.operands[1], second)))
}

fn most_bytes(function: &MachineFunction, body: &Body, inst: &Inst) -> i64 {
    match (inst.opcode, inst.operands.get(1)) {
        (Opcode::INLINE_ASM, _) => {
            let call = inst.origin.expect("the call");
            let text = &body.as_inline_asm(body.operand(call, 0)).expect("inline assembly").text;
            let statements = text
                .split(|byte| matches!(byte, b'\n' | b';'))
                .map(|line| line.rsplit(|&byte| byte == b':').next().unwrap_or(line).trim_ascii());
            statements.map(|each| if each.starts_with(b".") { UNKNOWN_BYTES } else { 4 }).sum()
        }
        (_, Some(&Operand::Symbol { symbol: Symbol::JumpTable(table), .. })) => {
            8 + 4 * function.jump_tables[table as usize].len() as i64
        }
        _ if matches!(Arm::of(inst), Some(Arm::AtomicUpdate | Arm::CompareExchange)) => 4 * MOST_WORDS,
        _ if inst.is(Arm::SymbolAddress) => 8,
        _ => 4 * i64::from(!function.isa.has(inst, Traits::EMPTY)),
    }
}

fn falls_through(function: &MachineFunction, block: Block) -> bool {
    function[block].insts.last().is_none_or(|last| {
        !function.isa.has(last, Traits::TERMINATOR)
            || Arm::of(last).is_some() && last.condition() != Condition::ALWAYS
    })
}

impl Pools {
    /// The latest start of the pool, if a load at the present point adds a literal to it.
    fn deadline_for(&self, load: Arm) -> i64 {
        (self.at + PC_AHEAD + load.reach().mask() - self.waiting_bytes).min(self.deadline.unwrap_or(i64::MAX))
    }

    fn flush(&mut self, out: &mut Vec<Inst>) {
        self.starts.push(self.at);
        self.at += std::mem::take(&mut self.waiting_bytes);
        self.deadline = None;
        out.append(&mut self.waiting);
    }

    /// The label of a literal that a load at the present point reaches.
    fn place(&mut self, function: &mut MachineFunction, load: Arm, literal: Literal) -> Symbol {
        if let Some(&(symbol, pool, offset)) = self.known.get(&literal)
            && self
                .starts
                .get(pool)
                .is_none_or(|start| self.at + PC_AHEAD - (start + offset) <= load.reach().mask())
        {
            return symbol;
        }
        let (symbol, (_, first, second)) = (function.new_label(), literal);
        self.deadline = Some(self.deadline_for(load));
        self.known.insert(literal, (symbol, self.starts.len(), self.waiting_bytes));
        self.waiting.extend([
            label(symbol),
            Arm::Word.on(&[first, if load == Arm::Ldr { second } else { Operand::Undef }]),
        ]);
        self.waiting.extend((load == Arm::VldrD).then(|| Arm::Word.on(&[second])));
        self.waiting_bytes += if load == Arm::VldrD { 8 } else { 4 };
        symbol
    }

    /// Appends the code of one instruction, of at most `bytes` bytes. Only its first may load a literal.
    fn append(
        &mut self,
        function: &mut MachineFunction,
        code: &mut Vec<Inst>,
        bytes: i64,
        out: &mut Vec<Inst>,
    ) {
        let literal = code.first().and_then(literal_of);
        let deadline = literal.map(|(load, _)| self.deadline_for(load)).or(self.deadline);
        // There must be room afterwards for the branch round a pool.
        if !self.waiting.is_empty() && deadline.is_some_and(|deadline| self.at + bytes + 4 > deadline) {
            let after = function.new_label();
            out.push(branch(Condition::ALWAYS, after));
            self.at += 4;
            self.flush(out);
            out.push(label(after));
        }
        if let Some((load, literal)) = literal {
            let address =
                [code[0].operands[0], Operand::symbol(self.place(function, load, literal), 0), 0.into()];
            code[0] = code[0].derive(load, &address).when(code[0].condition());
        }
        out.append(code);
        self.at += bytes;
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (function, body, is_pic) =
        (&mut context.machine, &context.body, context.shared.options.position_independent);
    if function.instructions().any(is_pending) {
        place_all(function, body, is_pic);
    }
    // They are among the code now.
    function.jump_tables.clear();
    Ok(())
}

fn place_all(function: &mut MachineFunction, body: &Body, is_pic: bool) {
    let sizes: Vec<i64> = function
        .layout
        .iter()
        .map(|&block| function[block].insts.iter().map(|inst| most_bytes(function, body, inst)).sum())
        .collect();
    // From the start of each block to the next place where a pool needs no branch.
    let mut to_gap = vec![UNKNOWN_BYTES; sizes.len() + 1];
    for position in (0..sizes.len()).rev() {
        let goes_on = falls_through(function, function.layout[position]) && position + 1 < sizes.len();
        to_gap[position] = sizes[position] + if goes_on { to_gap[position + 1] } else { 0 };
    }

    let (mut pools, mut code) = (Pools::default(), Vec::new());
    for position in 0..sizes.len() {
        let block = function.layout[position];
        let is_gap = !falls_through(function, block) || position + 1 == sizes.len();
        let mut insts = std::mem::take(&mut function[block].insts);
        if insts.iter().any(is_pending)
            || pools.deadline.is_some_and(|deadline| pools.at + sizes[position] + 4 > deadline)
        {
            for inst in
                std::mem::replace(&mut insts, Vec::with_capacity(sizes[position].min(1 << 12) as usize / 4))
            {
                let bytes = most_bytes(function, body, &inst);
                expand(function, is_pic, inst, &mut code);
                pools.append(function, &mut code, bytes, &mut insts);
            }
        } else {
            pools.at += sizes[position];
        }
        if is_gap && pools.deadline.is_some_and(|deadline| pools.at + to_gap[position + 1] + 4 > deadline) {
            pools.flush(&mut insts);
        }
        function[block].insts = insts;
    }
}
