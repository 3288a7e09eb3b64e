//! The manual's instruction classes, split where their slots, units or latencies differ.

use xllc_backend::machine::Traits;
use xllc_backend::subtarget::Features;

use crate::processors::{HVX_V62, HVX_V69};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alu32,
    /// Shifts, bit operations and 64-bit arithmetic.
    Xtype,
    Multiply,
    AudioMultiply,
    Float,
    /// Logic on predicates.
    Logic,
    /// Loop set-up and control registers.
    Control,
    Load,
    Store,
    /// Reads and writes memory; also what else needs slot 0 and tolerates no other store.
    MemoryOp,
    AllocFrame,
    DeallocReturn,
    Jump,
    JumpRegister,
    Call,
    CallRegister,
    NewValueJump,
    /// A mark on its packet; it takes no word.
    EndLoop,
    /// Alone in its packet.
    Solo,
    /// Expanded before packets are made.
    Pseudo,

    /// The first of HVX's.
    VectorAlu,
    /// On a pair, or on two vector predicates.
    PairAlu,
    VectorMultiply,
    PairMultiply,
    /// Both multipliers before v69, and one from then on.
    EarlyPairMultiply,
    /// With four factors in a pair of words. It takes both multipliers, and slot 2.
    TableMultiply,
    VectorShift,
    /// The shifter in v60, and any unit from then on.
    EarlyShift,
    Permute,
    PermuteShift,
    VectorLoad,
    VectorStore,
    UnalignedLoad,
    UnalignedStore,
    /// It has room for the [`GatherStore`](Self::GatherStore) that shares its packet.
    Gather,
    GatherStore,
    PairScatter,
    /// Alone in its packet: `vextract`, and the few multiplies whose units are in doubt.
    VectorSolo,
}

/// What an instruction takes of HVX's four units: two multipliers, a shifter and a permuter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units {
    pub any: u8,
    /// Both multipliers, or both the others.
    pub pairs: u8,
    pub multipliers: u8,
    pub shifters: u8,
    pub permuters: u8,
}

impl Units {
    const NONE: Self = Self { any: 0, pairs: 0, multipliers: 0, shifters: 0, permuters: 0 };

    pub fn plus(self, other: Self) -> Self {
        Self {
            any: self.any + other.any,
            pairs: self.pairs + other.pairs,
            multipliers: self.multipliers + other.multipliers,
            shifters: self.shifters + other.shifters,
            permuters: self.permuters + other.permuters,
        }
    }

    pub fn total(self) -> u8 {
        self.any + 2 * self.pairs + self.multipliers + self.shifters + self.permuters
    }

    pub fn fit_one_packet(self) -> bool {
        let whole_pairs = u8::from(self.multipliers == 0) + u8::from(self.shifters + self.permuters == 0);
        self.multipliers <= 2
            && self.shifters <= 1
            && self.permuters <= 1
            && self.pairs <= whole_pairs
            && self.total() <= 4
    }
}

impl Kind {
    /// The slots that can run it, as a mask.
    pub const fn slots(self) -> u8 {
        use Kind::*;
        match self {
            Alu32 | Pseudo => 0b1111,
            VectorAlu | PairAlu | VectorShift | EarlyShift | Permute | PermuteShift => 0b1111,
            Xtype | Multiply | Float | Logic | Jump | Call => 0b1100,
            VectorMultiply | PairMultiply | EarlyPairMultiply => 0b1100,
            Control | AudioMultiply => 0b1000,
            JumpRegister | CallRegister | TableMultiply => 0b0100,
            Load | Store | VectorLoad => 0b0011,
            Gather => 0b0010,
            MemoryOp | AllocFrame | DeallocReturn | NewValueJump | Solo => 0b0001,
            VectorStore | UnalignedLoad | UnalignedStore | GatherStore | PairScatter | VectorSolo => 0b0001,
            EndLoop => 0,
        }
    }

    /// Whether it takes slots 0 and 1 together.
    #[inline]
    pub const fn takes_two_slots(self) -> bool {
        matches!(self, Kind::UnalignedLoad | Kind::UnalignedStore | Kind::Gather)
    }

    /// The feature with which it takes fewer or commoner units.
    pub const fn lightened_by(self) -> Option<Features> {
        match self {
            Kind::EarlyPairMultiply => Some(HVX_V69),
            Kind::EarlyShift => Some(HVX_V62),
            _ => None,
        }
    }

    /// `is_light` is for those that have a [later form](Self::lightened_by).
    pub const fn units(self, is_light: bool) -> Units {
        use Kind::*;
        let none = Units::NONE;
        match self {
            EarlyPairMultiply if is_light => Units { multipliers: 1, ..none },
            EarlyShift if is_light => Units { any: 1, ..none },
            VectorAlu | VectorLoad | VectorStore => Units { any: 1, ..none },
            PairAlu | Gather | PairScatter => Units { pairs: 1, ..none },
            VectorMultiply => Units { multipliers: 1, ..none },
            PairMultiply | EarlyPairMultiply | TableMultiply => Units { multipliers: 2, ..none },
            VectorShift | EarlyShift => Units { shifters: 1, ..none },
            Permute | UnalignedLoad | UnalignedStore => Units { permuters: 1, ..none },
            PermuteShift => Units { shifters: 1, permuters: 1, ..none },
            _ => none,
        }
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self as u8 >= Kind::VectorAlu as u8
    }

    #[inline]
    pub const fn is_vector_load(self) -> bool {
        matches!(self, Kind::VectorLoad | Kind::UnalignedLoad | Kind::Gather)
    }

    #[inline]
    pub const fn is_vector_store(self) -> bool {
        matches!(self, Kind::VectorStore | Kind::UnalignedStore | Kind::Gather | Kind::PairScatter)
    }

    pub const fn is_branch(self) -> bool {
        use Kind::*;
        matches!(self, DeallocReturn | Jump | JumpRegister | Call | CallRegister | NewValueJump | EndLoop)
    }

    pub(super) const fn latency(self) -> u8 {
        use Kind::*;
        match self {
            Multiply | AudioMultiply | Float | Load => 2,
            VectorMultiply | PairMultiply | EarlyPairMultiply | TableMultiply | UnalignedLoad
            | VectorSolo => 2,
            _ => 1,
        }
    }

    pub(super) const fn traits(self) -> Traits {
        use Kind::*;
        match self {
            // The rows of `VectorLoad` say it themselves, since one reads only constants.
            Load | UnalignedLoad => Traits::LOAD,
            Store | AllocFrame | VectorStore | UnalignedStore | GatherStore | PairScatter => Traits::STORE,
            MemoryOp | Gather => Traits::LOAD.union(Traits::STORE),
            DeallocReturn => Traits::LOAD.union(Traits::TERMINATOR).union(Traits::RETURN),
            Jump | JumpRegister => Traits::TERMINATOR,
            NewValueJump => Traits::TERMINATOR.union(Traits::CONDITIONAL),
            EndLoop => Traits::TERMINATOR.union(Traits::CONDITIONAL).union(Traits::UNIQUE),
            Call | CallRegister => Traits::CALL,
            Solo => Traits::SIDE_EFFECTS,
            _ => Traits::empty(),
        }
    }
}
