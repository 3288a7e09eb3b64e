//! What may share a packet: slots and words, and what one instruction can take from another in it.

use xllc_backend::machine::{Inst, Isa, MachineFunction, Marks, Operand, Reg, Traits};

use crate::instructions::accesses::{stores_register, stores_vector};
use crate::instructions::families::is_mux;
use crate::instructions::{Hex, Kind, Modifiers, VectorUnits, condition_of, is_extended, kind_of};
use crate::registers::{LR, is_predicate, is_vector};

pub const WORDS: u8 = 4;

/// The resources that the instructions of a packet have taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    pub words: u8,
    /// How many need slots 0 or 1, and 2 or 3; and the slots that one of them alone can use, as a mask.
    low: u8,
    high: u8,
    pinned: u8,
    stores: u8,
    /// One of them tolerates no store but itself.
    forbids_stores: bool,
    has_control: bool,
    branch: Option<Kind>,
    may_add_jump: bool,
    is_closed: bool,
    units: VectorUnits,
    has_vector_load: bool,
    has_vector_store: bool,
}

impl Resources {
    /// The resources with one more instruction, if it fits. Branches come in order, after any other.
    pub fn with(mut self, hex: Hex, is_extended: bool, modifiers: u32) -> Option<Self> {
        let kind = hex.row().kind;
        if kind == Kind::GatherStore {
            return Some(self);
        }
        let is_new_value = modifiers & Modifiers::NEW_VALUE != 0;
        let slots = if is_new_value { 1 } else { kind.slots() };
        let pin = if slots.is_power_of_two() { slots } else { 0 };
        let is_solo = matches!(kind, Kind::Solo | Kind::VectorSolo);
        let mut fits = !self.is_closed && self.pinned & pin == 0 && (!is_solo || self.words == 0);
        self.is_closed = is_solo || kind == Kind::EndLoop;
        self.pinned |= pin;
        self.words += u8::from(kind != Kind::EndLoop) + u8::from(is_extended);
        self.low += u8::from(slots != 0 && slots & 0b1100 == 0);
        self.high += u8::from(slots != 0 && slots & 0b0011 == 0);

        fits &= !kind.is_vector() || self.take_vector_units(kind, modifiers);

        let stores =
            matches!(kind, Kind::Store | Kind::MemoryOp | Kind::AllocFrame) || kind.is_vector_store();
        let forbids_stores = is_new_value
            || matches!(kind, Kind::MemoryOp | Kind::NewValueJump | Kind::DeallocReturn)
            || hex == Hex::DeallocFrame;
        fits &= !(stores && self.forbids_stores || forbids_stores && self.stores > 0);
        self.stores += u8::from(stores);
        self.forbids_stores |= forbids_stores;

        self.has_control |= kind == Kind::Control;
        if kind.is_branch() {
            fits &= self.branch.is_none() || self.may_add_jump && kind == Kind::Jump;
            self.may_add_jump = self.branch.is_none() && hex == Hex::IfJump;
            self.branch = Some(kind);
        }
        fits &= !self.has_control || self.branch.is_none_or(|branch| branch == Kind::Jump);
        (fits && self.words <= WORDS && self.low <= 2 && self.high <= 2).then_some(self)
    }

    /// Says whether they fit.
    fn take_vector_units(&mut self, kind: Kind, modifiers: u32) -> bool {
        if kind.takes_two_slots() {
            self.words += 1;
            self.low += 1;
        }
        if modifiers & (Modifiers::TEMPORARY | Modifiers::NEW_VALUE) == 0 {
            self.units = self.units.plus(kind.units(modifiers & Modifiers::LIGHT != 0));
        }
        let is_second =
            self.has_vector_load && kind.is_vector_load() || self.has_vector_store && kind.is_vector_store();
        self.has_vector_load |= kind.is_vector_load();
        self.has_vector_store |= kind.is_vector_store();
        !is_second && self.units.fit_one_packet()
    }

    /// The resources once the packet's vector load has become a `.tmp`, which takes no unit.
    pub fn with_temporary_load(mut self) -> Self {
        self.units.any -= 1;
        self
    }

    pub fn with_inst(self, inst: &Inst) -> Option<Self> {
        self.with(Hex::of(inst)?, is_extended(inst), inst.modifiers)
    }

    /// `None` if the instructions are no legal packet.
    pub fn of<'a>(insts: impl IntoIterator<Item = &'a Inst>) -> Option<Self> {
        insts.into_iter().try_fold(Self::default(), Self::with_inst)
    }
}

/// What an instruction must become to issue with one that comes before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Adjustment {
    pub modifiers: u32,
    /// A `mux` becomes two predicated moves, which can take a new predicate.
    pub splits_mux: bool,
    /// The two write one register under opposite senses of one predicate.
    pub complements: bool,
    /// A store into the frame that `allocframe` is making counts from the old stack pointer.
    pub precedes_frame: bool,
    /// It reads what the packet's vector load brings, which must become a `.cur` or a `.tmp`.
    pub reads_load: bool,
}

/// The register whose new value a store or a jump in the same packet can take.
pub fn new_value_of(producer: &Inst) -> Option<Reg> {
    let hex = Hex::of(producer)?;
    let can_forward =
        matches!(hex.row().kind, Kind::Alu32 | Kind::Xtype | Kind::Multiply | Kind::Float | Kind::Load)
            && hex.syntax().condition.is_none()
            && hex != Hex::FloatReciprocal;
    producer.operands.first()?.as_def().filter(|&reg| can_forward && reg.width() == 1 && !is_predicate(reg))
}

/// Whether the vectors that an instruction makes can be stored in its packet.
pub fn forwards_to_store(producer: Hex) -> bool {
    let kind = producer.row().kind;
    kind.is_vector() && kind != Kind::UnalignedLoad && producer.syntax().condition.is_none()
}

/// Whether other vector instructions can read what this one loads in its packet.
pub fn forwards_load(producer: Hex) -> bool {
    producer.row().kind == Kind::VectorLoad && producer.syntax().condition.is_none()
}

/// How `later` can share a packet with `earlier`, as far as their registers go.
pub fn share_registers(isa: &Isa, earlier: &Inst, later: &Inst) -> Option<Adjustment> {
    let (first, second) = (Hex::of(earlier)?, Hex::of(later)?);
    if isa.has(earlier, Traits::CALL) {
        return None;
    }
    let (info, syntax, kind) = (isa.info(later.opcode), second.syntax(), second.row().kind);
    let is_call = info.traits.contains(Traits::CALL);
    let are_opposite = || {
        condition_of(earlier).zip(condition_of(later)).is_some_and(|(one, other)| one == (other.0, !other.1))
    };
    let mut adjustment = Adjustment::default();
    let implicit = isa.info(earlier.opcode).implicit_defs.iter().map(|&unit| Reg::physical(unit, 1));
    for written in earlier.defs().chain(implicit) {
        if info.implicit_uses.iter().chain(&info.implicit_defs).any(|unit| written.units().contains(unit))
            || is_call && written.overlaps(LR)
        {
            return None;
        }
        for (index, operand) in later.operands.iter().enumerate() {
            let Some(reg) = operand.reg().filter(|reg| reg.overlaps(written)) else { continue };
            let is_shown = index < syntax.kinds.len();
            let is_forwarded = is_predicate(written)
                && !matches!(first.row().kind, Kind::Float | Kind::Solo)
                && !kind.is_vector();
            match operand {
                // Arguments and results are read and written after the packet.
                _ if !is_shown && kind.is_branch() => {}
                _ if first == Hex::AllocFrame
                    && second == Hex::StoreD
                    && later.marks.contains(Marks::FRAME) =>
                {
                    adjustment.precedes_frame = true
                }
                Operand::Def(..) if are_opposite() => adjustment.complements = true,
                Operand::Use(..) if !is_shown && are_opposite() => {}
                Operand::Use(..) if Some(index) == syntax.condition && is_forwarded => {
                    adjustment.modifiers |= Modifiers::NEW_PREDICATE
                }
                Operand::Use(..) if is_mux(second) && is_forwarded => adjustment.splits_mux = true,
                Operand::Use(..)
                    if Some(index) == stored_operand(second) && new_value_of(earlier) == Some(reg) =>
                {
                    adjustment.modifiers |= Modifiers::NEW_VALUE;
                }
                Operand::Use(..) if is_vector(reg) && stores_vector(second) && forwards_to_store(first) => {
                    adjustment.modifiers |= Modifiers::NEW_VALUE;
                }
                Operand::Use(..) if is_vector(reg) && is_shown && forwards_load(first) => {
                    adjustment.reads_load = true
                }
                _ => return None,
            }
        }
    }
    Some(adjustment)
}

/// The operand that a plain store writes to memory, if it is a register.
pub fn stored_operand(hex: Hex) -> Option<usize> {
    let syntax = hex.syntax();
    (stores_register(hex) || stores_vector(hex)).then(|| syntax.condition.unwrap_or(syntax.kinds.len()) - 1)
}

/// The operand that is taken from another instruction of the packet.
pub fn new_value_operand(inst: &Inst) -> Option<usize> {
    let hex = Hex::of(inst)?;
    match hex.row().kind {
        Kind::NewValueJump => Some(usize::from(matches!(hex, Hex::JumpGtNew | Hex::JumpGtuNew))),
        _ => stored_operand(hex).filter(|_| inst.modifiers & Modifiers::NEW_VALUE != 0),
    }
}

/// Whether two instructions that may touch the same memory keep their order within one packet. Loads see
/// memory as it was before the packet, and two stores happen in the order written.
pub fn share_memory(function: &MachineFunction, earlier: &Inst, later: &Inst) -> bool {
    let are_plain = !function.is_ordered(earlier) && !function.is_ordered(later);
    match (kind_of(earlier), kind_of(later)) {
        (
            Some(Kind::Load | Kind::Store | Kind::MemoryOp | Kind::AllocFrame),
            Some(Kind::Call | Kind::CallRegister | Kind::DeallocReturn),
        ) => true,
        (Some(earlier), Some(Kind::Call | Kind::CallRegister)) if earlier.is_vector() => true,
        (Some(Kind::VectorLoad), Some(Kind::VectorStore)) => are_plain,
        (Some(Kind::VectorLoad), Some(Kind::DeallocReturn)) => true,
        (Some(Kind::Load), Some(Kind::Load)) => are_plain || later.is(Hex::DeallocFrame),
        (Some(Kind::Load | Kind::Store), Some(Kind::Store)) => are_plain,
        _ => false,
    }
}

/// The instructions of each packet, as ranges.
pub fn packets(insts: &[Inst]) -> impl DoubleEndedIterator<Item = &[Inst]> {
    insts.chunk_by(|_, next| next.marks.contains(Marks::BUNDLED))
}

/// Where the packet that holds instruction `index` starts.
pub fn packet_start(insts: &[Inst], index: usize) -> usize {
    insts[..=index].iter().rposition(|inst| !inst.marks.contains(Marks::BUNDLED)).unwrap_or(0)
}
