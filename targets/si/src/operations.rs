//! The target's own IR operations: those that one row of the instruction table does, and the special ones.

use xllc_ir::{Body, CustomOp, Effects, Value};

use crate::abi::Input;
use crate::instructions::{I, ROWS, RowFlags};

const LANES: Effects = Effects::CONVERGENT;
const CONTROL: Effects = Effects::ORDERED.union(Effects::CONVERGENT);
const FENCE: Effects = Effects::UNKNOWN.union(Effects::CONVERGENT);
const READS: Effects = Effects::READS.union(Effects::MAY_TRAP);
const WRITES: Effects = Effects::UNKNOWN;
const PURE: Effects = Effects::NONE;

macro_rules! specials {
    ($($(#[$doc:meta])* $variant:ident $name:literal $effects:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Special { $($(#[$doc])* $variant,)* }

        static SPECIALS: &[(Special, CustomOp)] = &[$(
            (Special::$variant, CustomOp::new($name, FIRST_SPECIAL + Special::$variant as u32, $effects)),
        )*];
    };
}

const FIRST_SPECIAL: u32 = 0x1000;
const FIRST_INPUT: u32 = 0x2000;

specials! {
    /// (condition) -> (condition, the lanes to restore)
    If "llvm.SI.if" CONTROL;
    /// (the lanes that an `if` skipped) -> (condition, the lanes to restore)
    Else "llvm.SI.else" CONTROL;
    /// (condition, finished lanes) -> finished lanes
    IfBreak "llvm.SI.if.break" LANES;
    /// (finished lanes) -> those and the active ones
    Break "llvm.SI.break" LANES;
    /// (the lanes that an `if` or an `else` skipped, finished lanes) -> both
    ElseBreak "llvm.SI.else.break" LANES;
    /// (finished lanes) -> whether no lane is left
    Loop "llvm.SI.loop" CONTROL;
    EndCf "llvm.SI.end.cf" CONTROL;
    /// (old, new): an `i1` that is `new` in the active lanes and `old` in the others.
    MergeLanes "xllc.si.merge.lanes" LANES;
    /// A value in a VGPR, where each lane keeps its own when it leaves a loop.
    PerLane "xllc.si.per.lane" LANES;
    ReadFirstLane "xllc.si.readfirstlane" LANES;
    ReadLane "xllc.si.readlane" LANES;
    WriteLane "xllc.si.writelane" LANES;
    Ballot "xllc.si.ballot" LANES;
    InverseBallot "xllc.si.inverse.ballot" LANES;
    /// (value, the old one if any lane may keep it, the upper 24 bits of the DPP word)
    UpdateDpp "xllc.si.update.dpp" LANES;
    /// (words, index) -> word
    ReadIndexed "xllc.si.read.indexed" PURE;
    /// (words, index, word) -> words
    WriteIndexed "xllc.si.write.indexed" PURE;
    Barrier "xllc.si.barrier" FENCE;
    CompilerFence "xllc.si.compiler.fence" FENCE;
    Trap "xllc.si.trap" FENCE;
    /// Ends the whole wave.
    EndProgram "xllc.si.end.program" FENCE;
    /// The upper half of the flat addresses of LDS, and of private memory.
    SharedAperture "xllc.si.shared.aperture" PURE;
    PrivateAperture "xllc.si.private.aperture" PURE;
    StackSave "xllc.si.stacksave" FENCE;
    StackRestore "xllc.si.stackrestore" FENCE;
    ScheduleBarrier "xllc.si.schedule.barrier" FENCE;
    AsyncMark "xllc.si.async.mark" FENCE;
    /// (how many groups of loads may be outstanding)
    AsyncWait "xllc.si.async.wait" FENCE;
    /// (message, `m0`)
    SendMessage "xllc.si.send.message" FENCE;
    WaveId "xllc.si.wave.id" PURE;
    /// (words...) -> a buffer resource, or a fat pointer with its offset first
    JoinPointer "xllc.si.join.pointer" PURE;
    /// (either of those, number) -> word
    PointerWord "xllc.si.pointer.word" PURE;
    /// (resource) -> the fat pointer to its start
    FatPointer "xllc.si.fat.pointer" PURE;
    /// These take a resource, a scalar offset, an offset, an index, a [`BufferAccess`] and then any data.
    BufferLoad "xllc.si.buffer.load" READS;
    VolatileBufferLoad "xllc.si.volatile.buffer.load" WRITES;
    BufferStore "xllc.si.buffer.store" WRITES;
    BufferAtomic "xllc.si.buffer.atomic" WRITES;
    /// Its data is the address in LDS.
    BufferLoadToLds "xllc.si.buffer.load.to.lds" WRITES;
    /// (global pointer, address in LDS, offset, [`BufferAccess`])
    LoadToLds "xllc.si.load.to.lds" WRITES;
    /// (high, low, selector): `v_perm_b32`, or the scalar unit's joining of halves.
    PermuteBytes "xllc.si.permute.bytes" PURE;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The operands are the row's sources, any that it is tied to, and perhaps its modifiers. The results are its results.
    Row(I),
    Special(Special),
    Input(Input),
}

const UNNAMED: CustomOp = CustomOp::new("", 0, PURE);

static ROW_OPS: [CustomOp; ROWS.len()] = {
    let (mut all, mut index) = ([UNNAMED; ROWS.len()], 0);
    while index < ROWS.len() {
        let row = &ROWS[index];
        let lanes = if row.has(RowFlags::CONVERGENT) { LANES } else { PURE };
        let lanes = if row.has(RowFlags::MATRIX) { LANES } else { lanes };
        let effects = if row.has(RowFlags::EFFECT) {
            Effects::UNKNOWN.union(lanes)
        } else if row.has(RowFlags::LOAD) {
            READS.union(lanes)
        } else {
            lanes
        };
        all[index] = CustomOp::new(row.name.as_str(), index as u32, effects);
        index += 1;
    }
    all
};

static INPUT_OPS: [CustomOp; Input::ALL.len()] = {
    let (mut all, mut index) = ([UNNAMED; Input::ALL.len()], 0);
    while index < all.len() {
        all[index] = CustomOp::new(Input::ALL[index].name(), FIRST_INPUT + index as u32, PURE);
        index += 1;
    }
    all
};

impl Operation {
    #[inline]
    pub fn of(body: &Body, value: Value) -> Option<Self> {
        Some(match body.as_custom(value)?.id {
            id @ FIRST_INPUT.. => Self::Input(Input::ALL[(id - FIRST_INPUT) as usize]),
            id @ FIRST_SPECIAL.. => Self::Special(SPECIALS[(id - FIRST_SPECIAL) as usize].0),
            id => Self::Row(ROWS[id as usize].id),
        })
    }

    pub fn op(self) -> &'static CustomOp {
        match self {
            Self::Row(id) => &ROW_OPS[id as usize],
            Self::Special(special) => special.op(),
            Self::Input(input) => &INPUT_OPS[input as usize],
        }
    }
}

/// The instruction of a buffer operation, which an operand holds as a number.
#[derive(Clone, Copy, Debug)]
pub struct BufferAccess {
    pub id: I,
    pub modifiers: u32,
}

impl BufferAccess {
    pub fn pack(self) -> i64 {
        (self.id as i64) << 32 | i64::from(self.modifiers)
    }

    pub fn unpack(bits: i64) -> Self {
        Self { id: ROWS[(bits >> 32) as usize].id, modifiers: bits as u32 }
    }
}

impl Special {
    pub fn takes_resource(self) -> bool {
        matches!(
            self,
            Self::BufferLoad
                | Self::VolatileBufferLoad
                | Self::BufferStore
                | Self::BufferAtomic
                | Self::BufferLoadToLds
        )
    }

    pub fn op(self) -> &'static CustomOp {
        &SPECIALS[self as usize].1
    }

    #[inline]
    pub fn is(self, body: &Body, value: Value) -> bool {
        body.as_custom(value).is_some_and(|op| op.id == FIRST_SPECIAL + self as u32)
    }
}
