//! Keeps everything within reach of the instructions that name it, once the blocks are in their order.
//!
//! A branch that may not reach its target takes a longer form: see [`Relaxation`]. Data that a load must reach goes
//! among the code: see [`islands`]. Both work on exact sizes or on upper bounds, since code that turns out shorter only
//! brings things nearer.

mod branches;
pub mod islands;

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Body, Value};

pub use branches::{BranchForms, Placement, Relaxation};

use crate::machine::MachineFunction;

/// Stands for a size that only an assembler knows: beyond the reach of any short form.
pub const UNKNOWN_BYTES: i64 = 1 << 24;

/// Where each block starts, by its number, if they follow one another without padding.
pub fn block_starts(function: &MachineFunction, mut size: impl FnMut(Block) -> i64) -> Vec<i64> {
    let mut starts = vec![0; function.blocks.len()];
    let mut at = 0;
    for &block in &function.layout {
        starts[block.index()] = at;
        at += size(block);
    }
    starts
}

/// The most bytes that a call of inline assembly can make, if no instruction has more than `longest`.
pub fn assembly_bound(body: &Body, call: Value, longest: i64) -> i64 {
    let text = &body.as_inline_asm(body.operand(call, 0)).expect("inline assembly").text;
    let bound = |statement: &[u8]| match without_labels(statement) {
        [] => 0,
        [b'.', ..] => UNKNOWN_BYTES,
        _ => longest,
    };
    text.split(|byte| matches!(byte, b'\n' | b';')).map(bound).sum()
}

fn without_labels(mut statement: &[u8]) -> &[u8] {
    // The text may still hold references, such as `${:uid}`.
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.${}".contains(byte);
    loop {
        statement = statement.trim_ascii();
        match statement.iter().position(|byte| !is_in_name(byte)) {
            Some(end) if statement[end] == b':' => statement = &statement[end + 1..],
            _ => return statement,
        }
    }
}
