//! Gathers the steps of each function's call-frame information, and makes the entries of `.eh_frame` and `.debug_frame`.

use crate::frames::{Pointer, RELATIVE, advance, pointer_bytes};
use crate::{Cfi, ElfTarget, FrameRules, Label, push_signed};

/// A symbol, and the encoding of the pointer to it.
pub type Encoded<'a> = (u8, Label<'a>);

/// What functions that share a common entry agree on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Common<'a> {
    pub personality: Option<Encoded<'a>>,
    table_encoding: Option<u8>,
    is_signal: bool,
    lacks_initial_rules: bool,
    return_column: Option<u16>,
}

pub struct Frame<'a> {
    /// The symbol at its first instruction.
    pub start: usize,
    pub common: Common<'a>,
    pub table: Option<Encoded<'a>>,
    pub steps: Vec<u8>,
    /// Where the last step took effect; at the end, where the function ends.
    pub reached: u64,
    /// How far the caller's frame lies from its base, now and at each remembered state.
    depth: i64,
    remembered: Vec<i64>,
}

fn field_bytes(target: &ElfTarget, encoding: u8) -> usize {
    pointer_bytes(encoding, target.is_64).expect("an encoding that was checked") as usize
}

impl<'a> Frame<'a> {
    pub fn new(rules: &FrameRules, start: usize, here: u64) -> Self {
        let depth = |step: &Cfi| if let Cfi::DefineCfa(_, depth) = *step { Some(depth) } else { None };
        let depth = rules.initial.iter().find_map(depth).unwrap_or(0);
        let (steps, remembered) = Default::default();
        Self { start, common: Common::default(), table: None, steps, reached: here, depth, remembered }
    }

    pub fn point_at(&mut self, which: Pointer, pointer: Encoded<'a>) {
        match which {
            Pointer::Personality => self.common.personality = Some(pointer),
            Pointer::Table => (self.table, self.common.table_encoding) = (Some(pointer), Some(pointer.0)),
        }
    }

    pub fn add(&mut self, rules: &FrameRules, step: Cfi, here: u64) {
        let step = match step {
            Cfi::SignalFrame => return self.common.is_signal = true,
            Cfi::ReturnColumn(register) => return self.common.return_column = Some(register),
            Cfi::NoInitialRules => return (self.common.lacks_initial_rules, self.depth) = (true, 0),
            Cfi::AdjustCfa(change) => Cfi::CfaOffset(self.depth.wrapping_add(change)),
            Cfi::SavedFromBase(register, offset) => Cfi::Saved(register, offset.wrapping_sub(self.depth)),
            other => other,
        };
        match step {
            Cfi::DefineCfa(_, depth) | Cfi::CfaOffset(depth) => self.depth = depth,
            Cfi::RememberState => self.remembered.push(self.depth),
            Cfi::RestoreState => self.depth = self.remembered.pop().unwrap_or(self.depth),
            _ => {}
        }
        advance(&mut self.steps, here - std::mem::replace(&mut self.reached, here));
        step.encode(rules, &mut self.steps);
    }

    /// Where the pointers to its code and to its table lie in [`Self::entry`].
    pub const START_FIELD: u64 = 4;
    pub const TABLE_FIELD: u64 = 13;

    /// Its entry after the length. `back` is the distance to the common entry.
    pub fn entry(&self, target: &ElfTarget, back: u64, length: u64) -> Vec<u8> {
        let mut body: Vec<u8> =
            [back as u32, 0, length as u32].iter().flat_map(|word| word.to_le_bytes()).collect();
        let table_bytes = self.table.map_or(0, |(encoding, _)| field_bytes(target, encoding));
        body.push(table_bytes as u8);
        body.resize(body.len() + table_bytes, 0);
        body.extend(&self.steps);
        body
    }
}

/// The common entry of `.debug_frame` after its length.
pub fn common_debug_entry(rules: &FrameRules) -> Vec<u8> {
    // Its mark, its version, no augmentation, and code counted in bytes.
    let mut out = vec![0xff, 0xff, 0xff, 0xff, 1, 0, 1];
    push_signed(&mut out, -i64::from(rules.slot_bytes));
    out.push(rules.return_address as u8);
    rules.initial.iter().for_each(|step| step.encode(rules, &mut out));
    out
}

impl Common<'_> {
    /// The entry after its length, and where in it the pointer to the personality goes.
    pub fn entry(&self, target: &ElfTarget) -> (Vec<u8>, u64) {
        let (rules, mut out, mut data) = (&target.frames, vec![0, 0, 0, 0, 1, b'z'], Vec::new());
        if let Some((encoding, _)) = self.personality {
            out.push(b'P');
            data.push(encoding);
            data.resize(1 + field_bytes(target, encoding), 0);
        }
        if let Some(encoding) = self.table_encoding {
            out.push(b'L');
            data.push(encoding);
        }
        data.push(RELATIVE);
        out.extend(if self.is_signal { &b"RS\0"[..] } else { b"R\0" });
        out.push(1);
        push_signed(&mut out, -i64::from(rules.slot_bytes));
        out.extend([self.return_column.unwrap_or(rules.return_address) as u8, data.len() as u8]);
        let pointer = out.len() as u64 + 1;
        out.extend(data);
        rules
            .initial
            .iter()
            .filter(|_| !self.lacks_initial_rules)
            .for_each(|step| step.encode(rules, &mut out));
        (out, pointer)
    }
}
