//! The objects on a function's stack, and their layout.

use cranelift_entity::{PrimaryMap, entity_impl};

use xllc_mc::Cfi;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Local,
    /// Holds registers of this bank.
    Spill(u8),
    /// In the caller's frame: `offset` counts from the first stack argument.
    Incoming,
    /// Takes no room: a target has given it another home.
    Elsewhere,
}

/// How near to the stack protector's guard a slot lies. An overflow runs upward, so it reaches no slot of a lower rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GuardRank {
    /// A slot of the compiler's, or any in a function without a guard.
    None,
    Object,
    SmallArray,
    LargeArray,
    Guard,
}

#[derive(Clone, Copy, Debug)]
pub struct SlotInfo {
    pub kind: SlotKind,
    pub rank: GuardRank,
    pub size: u64,
    pub align: u64,
    /// Set by [`Frame::lay_out`].
    pub offset: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub slots: PrimaryMap<Slot, SlotInfo>,
    /// The most bytes of stack arguments that one call passes.
    pub outgoing_bytes: u64,
    pub has_calls: bool,
    pub has_dynamic_allocas: bool,
    /// The program asks for its frame's address or its return address.
    pub is_inspected: bool,
    /// It calls a function like `setjmp`, so values may be read after they seem to have died.
    pub returns_twice: bool,
    pub has_frame_pointer: bool,
    /// The alignment that the prologue gives the stack pointer, and that it has at calls, if the ABI's will not do.
    pub call_align: Option<u64>,
    /// How far the stack may grow before it is touched.
    pub probe_interval: Option<u64>,
    /// The prologue holds a loop of probes, and needs a scratch register for it.
    pub probes_in_loop: bool,
    pub notes: Vec<Cfi>,
}

impl Frame {
    pub fn add(&mut self, kind: SlotKind, size: u64, align: u64) -> Slot {
        self.slots.push(SlotInfo { kind, rank: GuardRank::None, size, align, offset: 0 })
    }

    pub fn add_incoming(&mut self, offset: i64, size: u64) -> Slot {
        self.slots.push(SlotInfo { kind: SlotKind::Incoming, rank: GuardRank::None, size, align: 1, offset })
    }

    /// Gives locals and spill slots offsets upward from `start`, and returns their end and alignment. Small
    /// ones come first, where short offsets reach them. The end saturates.
    pub fn lay_out(&mut self, start: u64) -> (u64, u64) {
        let in_frame = |slot: &&mut SlotInfo| matches!(slot.kind, SlotKind::Local | SlotKind::Spill(_));
        let mut slots: Vec<&mut SlotInfo> = self.slots.values_mut().filter(in_frame).collect();
        slots.sort_by_key(|slot| (slot.rank, slot.size.max(8), std::cmp::Reverse(slot.align)));
        let (mut end, mut align) = (start, 1);
        for slot in slots {
            let offset = end.checked_next_multiple_of(slot.align).unwrap_or(u64::MAX);
            slot.offset = offset as i64;
            end = offset.saturating_add(slot.size);
            align = slot.align.max(align);
        }
        (end, align)
    }
}
