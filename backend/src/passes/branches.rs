//! Simplifies the graph after allocation, and turns jumps to the next block into falling through.

use xllc_ir::{Block, Graph, Result};

use crate::machine::{Form, Inst, MachineFunction, Opcode, Tour, Traits};
use crate::pipeline::FunctionContext;

/// Bypasses blocks that only jump, and joins a block to its only successor.
pub fn fold(context: &mut FunctionContext) -> Result<()> {
    fold_branches(&mut context.machine);
    Ok(())
}

pub fn fold_branches(function: &mut MachineFunction) {
    let (mut tour, version) = (Tour::of_layout(function).backward(), function.version());
    while let Some(block) = tour.next(function) {
        bypass(function, block);
    }
    let is_orphan = |&block: &Block| function[block].predecessors().is_empty();
    if function.version() != version || function.layout[1..].iter().any(is_orphan) {
        function.remove_unreachable_blocks();
    }
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        while let Some(next) = sole_jump(function, block).filter(|&next| {
            function[next].predecessors().len() == 1 && is_anonymous(function, next) && next != block
        }) {
            function[block].insts.pop();
            function.remove_edge(block, next);
            let mut insts = std::mem::take(&mut function[next].insts);
            function[block].insts.append(&mut insts);
            function.move_successors(next, block);
        }
    }
    let entry = function.entry();
    function.layout.retain(|&block| block == entry || !function.blocks[block].predecessors().is_empty());
}

fn is_anonymous(function: &MachineFunction, block: Block) -> bool {
    block != function.entry()
        && function[block].address.is_none()
        && !function[block].is_landing_pad
        && !function[block].is_named
}

/// The target of a block whose only terminator is a jump.
pub fn sole_jump(function: &MachineFunction, block: Block) -> Option<Block> {
    let data = &function[block];
    let first = data.insts.get(data.body_end(function.isa)).filter(|_| data.successors().len() == 1)?;
    first.is(Opcode::JUMP).then(|| first.target())?
}

fn bypass(function: &mut MachineFunction, block: Block) {
    if !function[block].insts.iter().all(|inst| matches!(inst.opcode, Opcode::JUMP | Opcode::UNDEF)) {
        return;
    }
    let Some(next) = sole_jump(function, block).filter(|&next| next != block) else { return };
    if !is_anonymous(function, block) {
        // An address can move on to a block that has none.
        if function[block].address.is_none() || function[next].address.is_some() || block == function.entry()
        {
            return;
        }
        function[next].address = function[block].address.take();
    }
    while let Some(&from) = function[block].predecessors().last() {
        let probability = function.remove_edge(from, block);
        function.merge_edge(from, next, probability);
        function.retarget_terminators(from, block, next);
        if function[from].skips_to == Some(block) {
            function[from].skips_to = Some(next);
        }
        drop_needless_branch(function, from);
    }
}

/// A conditional branch to where the jump after it goes anyway.
fn drop_needless_branch(function: &mut MachineFunction, block: Block) {
    let isa = function.isa;
    if let [.., branch, jump] = &function[block].insts[..]
        && jump.is(Opcode::JUMP)
        && isa.has(branch, Traits::CONDITIONAL)
        && branch.target() == jump.target()
        && isa.physical_defs(branch).is_empty()
    {
        let at = function[block].insts.len() - 2;
        function[block].insts.remove(at);
    }
}

/// Copies a short block into the predecessors that jump to it, where that saves a jump that runs often.
pub fn duplicate_tails(context: &mut FunctionContext) -> Result<()> {
    const MOST_BEFORE_INDIRECT_JUMP: usize = 12;
    const MOST: usize = 4;
    /// How many instructions a function may gain for jumps that run no more often than it does.
    const ROOM_OUTSIDE_LOOPS: usize = 1024;
    let mut room = ROOM_OUTSIDE_LOOPS;
    let for_size = context.optimizes_for_size();
    let function = &mut context.machine;
    let (isa, version) = (function.isa, function.version());
    let mut tour = Tour::of_layout(function).backward();
    while let Some(block) = tour.next(function).filter(|_| !for_size) {
        let data = &function[block];
        if data.predecessors().len() < 2 {
            continue;
        }
        let dispatches = function.jumps_to_address(block);
        let length =
            data.insts.iter().filter(|inst| !inst.is(Opcode::JUMP) && !isa.has(inst, Traits::EMPTY)).count();
        let is_unique = |inst: &Inst| {
            isa.has(inst, Traits::UNIQUE | Traits::CONVERGENT | Traits::OPENS_BLOCK | Traits::CALL)
                || isa.has(inst, Traits::INDIRECT) && !dispatches
        };
        let loops_on_itself = data.successors().iter().any(|edge| edge.block == block);
        if length > if dispatches { MOST_BEFORE_INDIRECT_JUMP } else { MOST }
            || data.insts.iter().any(is_unique)
            || loops_on_itself
            || data.successors().len() * data.predecessors().len() > 1 << 14
        {
            continue;
        }
        let least = if dispatches || length <= 1 { 0.0 } else { (0.25 * data.frequency).max(0.4) };
        let mut jumping: Vec<Block> = data
            .predecessors()
            .iter()
            .copied()
            .filter(|&from| sole_jump(function, from) == Some(block))
            .collect();
        jumping.sort_by(|&one, &other| function[one].frequency.total_cmp(&function[other].frequency));
        // The most frequent one will fall through.
        jumping.pop();
        for from in jumping {
            let cost = if least > 0.0 && function[from].frequency <= 1.0 { length } else { 0 };
            if function[from].frequency < least || cost > room {
                continue;
            }
            room -= cost;
            let mut original = std::mem::take(&mut function[block].insts);
            let (mut insts, edges) = (original.clone(), function[block].successors().to_vec());
            original.iter_mut().chain(&mut insts).for_each(|inst| function.forget_trip(inst));
            function[block].insts = original;
            function[from].insts.pop();
            function[from].insts.reserve_exact(insts.len());
            function[from].insts.extend(insts);
            function.remove_edge(from, block);
            edges.iter().for_each(|edge| function.add_edge(from, edge.block, edge.probability));
            function[block].frequency = (function[block].frequency - function[from].frequency).max(0.0);
        }
    }
    if function.version() != version {
        fold_branches(function);
    }
    Ok(())
}

/// Fixes the layout: a jump to the next block goes, after turning the branch before it round if that helps. Where
/// the jump must stay, it takes the rarer way.
pub fn fall_through(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let (isa, has_pins) = (function.isa, function.has_pins);
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let next = tour.ahead(0);
        let likelier =
            function[block].successors().iter().find(|edge| edge.probability > 0.5).map(|edge| edge.block);
        let insts = &mut function[block].insts;
        if has_pins {
            // From here on nothing deletes code, or moves it past a call.
            insts.retain(|inst| !inst.is(Opcode::PIN));
        }
        if let [.., branch, jump] = &mut insts[..]
            && jump.is(Opcode::JUMP)
            && isa.has(branch, Traits::CONDITIONAL)
            && let Some((taken, other)) = branch.target().zip(jump.target())
            && (Some(taken) == next || Some(other) != next && Some(other) == likelier)
            && (isa.invert_branch)(branch)
        {
            branch.retarget(taken, other);
            jump.retarget(other, taken);
        }
        insts.pop_if(|last| last.is(Opcode::JUMP) && last.target() == next);
    }
    function.form = Form::LaidOut;
    Ok(())
}
