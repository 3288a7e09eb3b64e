//! Touches each page of a new frame in turn, so that the stack cannot jump over its guard into other memory.
//!
//! At a call, the stack is touched where the stack pointer points. The callee may then take one step before its own
//! first probe.

use std::ops::Range;

use super::{FrameCode, Prologue};
use crate::machine::{Inst, MachineFunction};

/// A frame of more pages is probed by a loop. It then has a frame pointer, so that unwinding needs no trip count.
pub(super) const MOST_UNROLLED: u64 = 8;

pub(super) fn reserve<T: FrameCode>(
    prologue: &mut Prologue,
    function: &MachineFunction,
    code: &T,
    bytes: i64,
    interval: i64,
) {
    let (frame, out) = (&function.frame, &mut prologue.insts);
    // Realigning may move the stack pointer this much further.
    let slack = code.areas().realignment.unwrap_or(0) as i64;
    let (steps, rest) = ((bytes + slack) / interval, (bytes + slack) % interval);
    let step = |out: &mut Vec<Inst>| {
        code.move_stack(-interval, out);
        code.touch_stack(out);
    };
    if frame.probes_in_loop && steps > 0 {
        code.set_probe_limit(steps * interval, out);
        let start = out.len();
        step(out);
        code.branch_above_probe_limit(function.entry(), out);
        prologue.repeated = Some(start..out.len());
    } else {
        (0..steps).for_each(|_| step(out));
    }
    if rest > 0 {
        code.move_stack(-rest, out);
        if frame.has_dynamic_allocas || frame.has_calls && !T::RULES.call_pushes {
            code.touch_stack(out);
        }
    }
    if slack > 0 {
        code.move_stack(slack, out);
    }
}

/// Gives some instructions of the entry block, of which the last branches to the entry, a block to repeat.
pub(super) fn make_loop(function: &mut MachineFunction, repeated: Range<usize>) {
    let entry = function.entry();
    let rest = function.split_block(entry, repeated.end);
    let body = function.split_block(entry, repeated.start);
    function[entry].insts.push(Inst::jump(body));
    function.add_edge(entry, body, 1.0);
    function.retarget_terminators(body, entry, body);
    function[body].insts.push(Inst::jump(rest));
    let leaving = 1.0 / MOST_UNROLLED as f32;
    function.add_edge(body, body, 1.0 - leaving);
    function.add_edge(body, rest, leaving);
    function[body].frequency /= leaving;
}
