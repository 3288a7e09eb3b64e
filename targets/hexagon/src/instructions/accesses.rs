//! The families of loads and stores, by size and by addressing mode.

use super::Hex::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// base + offset
    Offset,
    /// base + (index << shift)
    Indexed,
    Absolute,
    /// (index << shift) + address
    Table,
    /// The base, which then takes a step.
    Stepping,
}

const MODES: [Mode; 5] = [Mode::Offset, Mode::Indexed, Mode::Absolute, Mode::Table, Mode::Stepping];

/// The loads of one size and sign, or the stores of a register of one size.
pub struct Accesses {
    pub bytes: u8,
    pub is_signed: bool,
    /// In the order of [`MODES`].
    rows: [Hex; MODES.len()],
}

const fn accesses(bytes: u8, is_signed: bool, rows: [Hex; MODES.len()]) -> Accesses {
    Accesses { bytes, is_signed, rows }
}

const LOADS: usize = 6;

/// The loads, and then the stores.
static FAMILIES: [Accesses; LOADS + 4] = [
    accesses(1, true, [LoadB, LoadBIndexed, LoadBAbsolute, LoadBTable, LoadBStepping]),
    accesses(1, false, [LoadUb, LoadUbIndexed, LoadUbAbsolute, LoadUbTable, LoadUbStepping]),
    accesses(2, true, [LoadH, LoadHIndexed, LoadHAbsolute, LoadHTable, LoadHStepping]),
    accesses(2, false, [LoadUh, LoadUhIndexed, LoadUhAbsolute, LoadUhTable, LoadUhStepping]),
    accesses(4, false, [LoadW, LoadWIndexed, LoadWAbsolute, LoadWTable, LoadWStepping]),
    accesses(8, false, [LoadD, LoadDIndexed, LoadDAbsolute, LoadDTable, LoadDStepping]),
    accesses(1, false, [StoreB, StoreBIndexed, StoreBAbsolute, StoreBTable, StoreBStepping]),
    accesses(2, false, [StoreH, StoreHIndexed, StoreHAbsolute, StoreHTable, StoreHStepping]),
    accesses(4, false, [StoreW, StoreWIndexed, StoreWAbsolute, StoreWTable, StoreWStepping]),
    accesses(8, false, [StoreD, StoreDIndexed, StoreDAbsolute, StoreDTable, StoreDStepping]),
];

/// Where a row stands among the families.
#[derive(Clone, Copy)]
struct Membership {
    family: u8,
    mode: Mode,
    is_predicated: bool,
}

static MEMBERSHIPS: [Option<Membership>; Hex::COUNT] = {
    let mut all = [None; Hex::COUNT];
    let mut index = 0;
    while index < FAMILIES.len() * MODES.len() {
        let (family, mode) = (index / MODES.len(), index % MODES.len());
        let plain = Membership { family: family as u8, mode: MODES[mode], is_predicated: false };
        let hex = FAMILIES[family].rows[mode];
        all[hex as usize] = Some(plain);
        if let Some(predicated) = hex.row().predicated {
            all[predicated as usize] = Some(Membership { is_predicated: true, ..plain });
        }
        index += 1;
    }
    all
};

impl Accesses {
    pub fn loads(bytes: u64, is_signed: bool) -> &'static Self {
        let fits =
            |each: &&Self| u64::from(each.bytes) == bytes && each.is_signed == (is_signed && bytes < 4);
        FAMILIES[..LOADS].iter().find(fits).expect("a size that is loaded")
    }

    pub fn stores(bytes: u64) -> &'static Self {
        FAMILIES[LOADS..].iter().find(|each| u64::from(each.bytes) == bytes).expect("a size that is stored")
    }

    /// The family and the mode of a row that is not predicated.
    #[inline]
    pub fn of(hex: Hex) -> Option<(&'static Self, Mode)> {
        let member = MEMBERSHIPS[hex as usize].filter(|member| !member.is_predicated)?;
        Some((&FAMILIES[usize::from(member.family)], member.mode))
    }

    #[inline]
    pub fn in_mode(&self, mode: Mode) -> Hex {
        self.rows[mode as usize]
    }
}

/// Whether a row stores a whole register or its low part, under a predicate or not.
#[inline]
pub fn stores_register(hex: Hex) -> bool {
    MEMBERSHIPS[hex as usize].is_some_and(|member| usize::from(member.family) >= LOADS)
}

/// The row that does the same to a vector, and then steps its base instead of adding an offset.
pub fn stepping_vector_access(hex: Hex) -> Option<Hex> {
    Some(match hex {
        LoadVector => LoadVectorStepping,
        LoadUnaligned => LoadUnalignedStepping,
        StoreVector => StoreVectorStepping,
        StoreUnaligned => StoreUnalignedStepping,
        StoreWhere => StoreWhereStepping,
        StoreUnless => StoreUnlessStepping,
        _ => return None,
    })
}

/// Whether a row stores a whole, aligned vector, which may be made in the same packet.
#[inline]
pub fn stores_vector(hex: Hex) -> bool {
    matches!(
        hex,
        StoreVector
            | StoreVectorStepping
            | StoreVectorStriding
            | StoreVectorOnce
            | StoreVectorOnceStepping
            | StoreVectorOnceStriding
    )
}

/// A row on a byte in memory, on a half-word and on a word.
#[derive(Clone, Copy)]
pub struct BySize([Hex; 3]);

impl BySize {
    pub fn of(self, bytes: u64) -> Hex {
        self.0[bytes.ilog2() as usize]
    }

    /// The size of one of its rows.
    pub fn bytes_of(self, hex: Hex) -> Option<u64> {
        self.0.iter().position(|&each| each == hex).map(|log2| 1 << log2)
    }
}

pub const STORE_NUMBER: BySize = BySize([StoreBImm, StoreHImm, StoreWImm]);
pub const ADD_TO: BySize = BySize([MemoryBAdd, MemoryHAdd, MemoryWAdd]);
pub const SUB_FROM: BySize = BySize([MemoryBSub, MemoryHSub, MemoryWSub]);
pub const AND_WITH: BySize = BySize([MemoryBAnd, MemoryHAnd, MemoryWAnd]);
pub const OR_WITH: BySize = BySize([MemoryBOr, MemoryHOr, MemoryWOr]);
pub const ADD_NUMBER: BySize = BySize([MemoryBAddImm, MemoryHAddImm, MemoryWAddImm]);
pub const SUB_NUMBER: BySize = BySize([MemoryBSubImm, MemoryHSubImm, MemoryWSubImm]);
pub const CLEAR_BIT: BySize = BySize([MemoryBClearBit, MemoryHClearBit, MemoryWClearBit]);
pub const SET_BIT: BySize = BySize([MemoryBSetBit, MemoryHSetBit, MemoryWSetBit]);
