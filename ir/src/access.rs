//! How a load, a store, an atomic operation or a fence touches memory.

use crate::op::keywords;

keywords! {
    Ordering {
        NotAtomic "", Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
        AcqRel "acq_rel", SeqCst "seq_cst",
    }
}

impl Ordering {
    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

keywords! {
    RmwOp {
        Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor", Max "max", Min "min",
        UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum",
        FMinimum "fminimum", UIncWrap "uinc_wrap", UDecWrap "udec_wrap", USubCond "usub_cond",
        USubSat "usub_sat", FMaximumNum "fmaximumnum", FMinimumNum "fminimumnum",
    }
}

keywords! {
    /// The scopes of all targets; a reader refuses any other.
    SyncScope {
        System "", SingleThread "singlethread", Block "block", Cluster "cluster", Device "device",
        Wavefront "wavefront", Workgroup "workgroup", Agent "agent", OneAs "one-as",
        SingleThreadOneAs "singlethread-one-as", WavefrontOneAs "wavefront-one-as",
        WorkgroupOneAs "workgroup-one-as", AgentOneAs "agent-one-as", ClusterOneAs "cluster-one-as",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub align_log2: u8,
    pub volatile: bool,
    pub ordering: Ordering,
    /// Of a `cmpxchg` that fails.
    pub failure_ordering: Ordering,
    pub weak: bool,
    pub scope: SyncScope,
    /// If not 0, memory holds just this many bytes (at most 15) of a wider integer: a load extends them,
    /// and a store truncates. Only the legaliser and later passes set it.
    pub narrow_bytes: u8,
    /// Whether a narrow load extends the sign.
    pub signed: bool,
    /// Each lane of the vector is an atomic access of its own.
    pub elementwise: bool,
}

impl Access {
    /// A plain access; `align` is a power of two.
    pub const fn aligned(align: u64) -> Self {
        Self {
            align_log2: align.trailing_zeros() as u8,
            volatile: false,
            ordering: Ordering::NotAtomic,
            failure_ordering: Ordering::NotAtomic,
            weak: false,
            scope: SyncScope::System,
            narrow_bytes: 0,
            signed: false,
            elementwise: false,
        }
    }

    pub const fn align(self) -> u64 {
        1 << self.align_log2
    }

    /// The same access, `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Self {
        Self { align_log2: self.align_log2.min(offset.trailing_zeros() as u8), ..self }
    }

    pub const fn is_atomic(self) -> bool {
        !matches!(self.ordering, Ordering::NotAtomic)
    }

    /// Neither volatile nor atomic.
    pub const fn is_plain(self) -> bool {
        !self.volatile && !self.is_atomic()
    }

    pub const fn pack(self) -> u32 {
        self.align_log2 as u32
            | (self.volatile as u32) << 6
            | (self.ordering as u32) << 7
            | (self.failure_ordering as u32) << 10
            | (self.weak as u32) << 13
            | (self.scope as u32) << 14
            | (self.narrow_bytes as u32) << 19
            | (self.signed as u32) << 23
            | (self.elementwise as u32) << 24
    }

    #[inline]
    pub const fn unpack(bits: u32) -> Self {
        Self {
            align_log2: (bits & 63) as u8,
            volatile: bits >> 6 & 1 != 0,
            ordering: Ordering::ALL[(bits >> 7 & 7) as usize],
            failure_ordering: Ordering::ALL[(bits >> 10 & 7) as usize],
            weak: bits >> 13 & 1 != 0,
            scope: SyncScope::ALL[(bits >> 14 & 31) as usize],
            narrow_bytes: (bits >> 19 & 15) as u8,
            signed: bits >> 23 & 1 != 0,
            elementwise: bits >> 24 & 1 != 0,
        }
    }
}
