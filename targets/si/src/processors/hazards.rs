//! The wait states that each generation needs between two instructions.

use Event::*;
use Need::*;

/// What an instruction does to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// By the vector unit.
    SgprWritten,
    VgprWritten,
    TranscendentalResult,
    UpperHalfWritten,
    DotResult,
    /// It is the data of a vector store of over 64 bits.
    WideStore,
    M0Written,
    ModeWritten,
    /// The next four count as if each MFMA took [`MOST_PASSES`] and had begun that much earlier.
    MatrixResult,
    MatrixAddend,
    /// The ends of an MFMA's result lie before these registers, and its inside before the others.
    MatrixEdge,
    MatrixInside,
    DoubleMatrix,
}

impl Event {
    pub const COUNT: usize = Self::DoubleMatrix as usize + 1;
}

pub const MOST_PASSES: u32 = 16;

/// The registers of an instruction that must not have met an event lately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    ScalarAddress,
    VectorAddress,
    /// `vcc`, in `v_div_fmas`.
    DivisionFlag,
    LaneNumber,
    DppSource,
    LaneSwapSource,
    /// What `v_readlane` and `v_readfirstlane` read.
    LaneSource,
    ValuSource,
    /// Of a vector instruction that is not a transcendental.
    PlainValuSource,
    ValuResult,
    ModeAccess,
    /// `m0`, where a load into LDS or a message uses it.
    ImplicitM0,
    MatrixSource,
    MatrixFactor,
    /// An MFMA's addend, unless it is the very tuple of the earlier result: the places within it, and its ends.
    AddendInside,
    AddendEdge,
    /// Of any instruction but an MFMA.
    OtherOperand,
    OtherResult,
    /// All but the sum that the same dot product goes on with.
    BesideDotSum,
    /// Any register, for a vector memory instruction or a fused product of doubles.
    AfterDoubles,
}

/// So many states must lie between an event and a need.
pub type Rule = (Event, Need, u32);

const fn joined<const N: usize>(lists: &[&[Rule]]) -> [Rule; N] {
    let (mut all, mut count, mut lists) = ([lists[0][0]; N], 0, lists);
    while let [list, rest @ ..] = lists {
        all.split_at_mut(count).1.split_at_mut(list.len()).0.copy_from_slice(list);
        (count, lists) = (count + list.len(), rest);
    }
    assert!(count == N);
    all
}

macro_rules! join {
    ($($list:expr),*) => { &joined::<{ 0 $(+ $list.len())* }>(&[$($list),*]) };
}

const ALL: &[Rule] =
    &[(SgprWritten, DivisionFlag, 4), (SgprWritten, LaneNumber, 4), (ModeWritten, ModeAccess, 2)];

pub const SI: &[Rule] = join!(ALL, &[(SgprWritten, ScalarAddress, 4)]);

pub const GFX9: &[Rule] = join!(
    ALL,
    &[
        (SgprWritten, VectorAddress, 5),
        (VgprWritten, DppSource, 2),
        (WideStore, ValuResult, 1),
        (M0Written, ImplicitM0, 1)
    ]
);

/// gfx950's results take one state more.
const fn matrices(more: u32) -> [Rule; 8] {
    [
        (VgprWritten, MatrixSource, 2),
        (MatrixResult, MatrixFactor, MOST_PASSES + 3 + more),
        (MatrixResult, OtherOperand, MOST_PASSES + 3 + more),
        (MatrixEdge, AddendInside, MOST_PASSES + 1 + more),
        (MatrixInside, AddendEdge, MOST_PASSES + 1 + more),
        (MatrixAddend, OtherResult, MOST_PASSES - 1),
        (DotResult, BesideDotSum, 3),
        (DoubleMatrix, AfterDoubles, 2),
    ]
}

pub const CDNA2: &[Rule] = join!(GFX9, &matrices(0));

const FORWARDING: &[Rule] = &[
    (WideStore, ValuResult, 2),
    (SgprWritten, ValuSource, 2),
    (VgprWritten, LaneSource, 1),
    (TranscendentalResult, PlainValuSource, 1),
    (UpperHalfWritten, ValuSource, 1),
];

pub const CDNA3: &[Rule] = join!(CDNA2, FORWARDING);

pub const CDNA4: &[Rule] = join!(GFX9, &matrices(1), FORWARDING, &[(VgprWritten, LaneSwapSource, 2)]);
