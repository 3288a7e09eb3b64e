//! Puts the literals that loads name among the code, in islands within their reach.
//!
//! One walk keeps the literals that still have no place, and the latest point at which their island can start. An
//! island goes after the last unconditional branch before that point, or else behind a branch of its own.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use xllc_ir::Block;

use super::UNKNOWN_BYTES;
use crate::machine::{Inst, MachineFunction, Opcode, Operand, Symbol};

/// What a load needs of an island.
#[derive(Clone, Copy)]
pub struct LiteralUse<T> {
    pub literal: T,
    pub bytes: i64,
    /// How far after the load's start the literal may start, and how far before it.
    pub ahead: i64,
    pub behind: i64,
}

pub trait Literals {
    /// Loads of equal ones may share their data.
    type Literal: Copy + Eq + Hash;

    /// Of the branch round an island.
    const JUMP_BYTES: i64;

    /// Whether an instruction loads a literal or has yet to be expanded.
    fn is_pending(&self, inst: &Inst) -> bool;

    /// Of all that it expands to.
    fn most_bytes(&self, function: &MachineFunction, inst: &Inst) -> i64;

    fn falls_through(&self, function: &MachineFunction, block: Block) -> bool;

    /// Appends code that no island may part. Only its first instruction may load a literal.
    fn expand(&self, function: &mut MachineFunction, inst: Inst, out: &mut Vec<Inst>);

    fn literal_of(&self, inst: &Inst) -> Option<LiteralUse<Self::Literal>>;

    fn push_data(&self, literal: Self::Literal, out: &mut Vec<Inst>);

    /// The load that does the work of `inst`, now that its literal has a label.
    fn load_from(&self, inst: &Inst, literal: Self::Literal, label: Symbol) -> Inst;

    fn jump_to(&self, label: Symbol) -> Inst;
}

pub fn label(symbol: Symbol) -> Inst {
    Inst::new(Opcode::LABEL, &[Operand::symbol(symbol, 0)])
}

#[derive(Clone, Copy)]
struct Home {
    label: Symbol,
    island: usize,
    offset: i64,
}

struct Islands<'a, T: Literals> {
    target: &'a T,
    /// Bytes from the start of the function.
    at: i64,
    /// The labels and data of the next island.
    waiting: Vec<Inst>,
    waiting_bytes: i64,
    /// Its latest start.
    deadline: Option<i64>,
    /// The latest of each literal.
    homes: FxHashMap<T::Literal, Home>,
    /// Of the islands that are placed.
    starts: Vec<i64>,
}

impl<T: Literals> Islands<'_, T> {
    /// The deadline, if a load at the present point adds a literal.
    fn deadline_for(&self, load: &LiteralUse<T::Literal>) -> i64 {
        (self.at + load.ahead - self.waiting_bytes).min(self.deadline.unwrap_or(i64::MAX))
    }

    /// Whether an island, behind a branch, would come too late after so many more bytes.
    fn is_overdue_after(&self, bytes: i64, deadline: Option<i64>) -> bool {
        deadline.is_some_and(|deadline| self.at + bytes + T::JUMP_BYTES > deadline)
    }

    fn flush(&mut self, out: &mut Vec<Inst>) {
        self.starts.push(self.at);
        self.at += std::mem::take(&mut self.waiting_bytes);
        self.deadline = None;
        out.append(&mut self.waiting);
    }

    /// The label of a literal that a load at the present point reaches.
    fn place(&mut self, function: &mut MachineFunction, load: &LiteralUse<T::Literal>) -> Symbol {
        if let Some(home) = self.homes.get(&load.literal)
            && self.starts.get(home.island).is_none_or(|start| self.at - (start + home.offset) <= load.behind)
        {
            return home.label;
        }
        let home =
            Home { label: function.new_label(), island: self.starts.len(), offset: self.waiting_bytes };
        self.deadline = Some(self.deadline_for(load));
        self.homes.insert(load.literal, home);
        self.waiting.push(label(home.label));
        self.target.push_data(load.literal, &mut self.waiting);
        self.waiting_bytes += load.bytes;
        home.label
    }

    /// Moves the code of one instruction, of at most `bytes` bytes, to `out`.
    fn append(
        &mut self,
        function: &mut MachineFunction,
        code: &mut Vec<Inst>,
        bytes: i64,
        out: &mut Vec<Inst>,
    ) {
        let load = code.first().and_then(|first| self.target.literal_of(first));
        let deadline = load.map(|load| self.deadline_for(&load)).or(self.deadline);
        if !self.waiting.is_empty() && self.is_overdue_after(bytes, deadline) {
            let after = function.new_label();
            out.push(self.target.jump_to(after));
            self.at += T::JUMP_BYTES;
            self.flush(out);
            out.push(label(after));
        }
        if let Some(load) = load {
            let label = self.place(function, &load);
            code[0] = self.target.load_from(&code[0], load.literal, label);
        }
        out.append(code);
        self.at += bytes;
    }
}

pub fn place_all(function: &mut MachineFunction, target: &impl Literals) {
    if !function.instructions().any(|inst| target.is_pending(inst)) {
        return;
    }
    let size =
        |&block: &Block| function[block].insts.iter().map(|inst| target.most_bytes(function, inst)).sum();
    let sizes: Vec<i64> = function.layout.iter().map(size).collect();
    let count = sizes.len();
    let is_gap_after = |function: &MachineFunction, at: usize| {
        at + 1 == count || !target.falls_through(function, function.layout[at])
    };
    // From the start of each block to the next place where an island needs no branch.
    let mut to_gap = vec![UNKNOWN_BYTES; count + 1];
    for position in (0..count).rev() {
        to_gap[position] =
            sizes[position] + if is_gap_after(function, position) { 0 } else { to_gap[position + 1] };
    }

    let mut islands = Islands {
        target,
        at: 0,
        waiting: Vec::new(),
        waiting_bytes: 0,
        deadline: None,
        homes: FxHashMap::default(),
        starts: Vec::new(),
    };
    let mut code = Vec::new();
    for position in 0..count {
        let (block, is_gap) = (function.layout[position], is_gap_after(function, position));
        let mut insts = std::mem::take(&mut function[block].insts);
        if insts.iter().any(|inst| target.is_pending(inst))
            || islands.is_overdue_after(sizes[position], islands.deadline)
        {
            let room = Vec::with_capacity(insts.len() + 4);
            for inst in std::mem::replace(&mut insts, room) {
                let bytes = target.most_bytes(function, &inst);
                target.expand(function, inst, &mut code);
                islands.append(function, &mut code, bytes, &mut insts);
            }
        } else {
            islands.at += sizes[position];
        }
        if is_gap && islands.is_overdue_after(to_gap[position + 1], islands.deadline) {
            islands.flush(&mut insts);
        }
        function[block].insts = insts;
    }
}
