//! What each generation's caches need so that atomic operations and fences have LLVM's meaning.

use crate::instructions::I;
use crate::instructions::policy::*;

/// A cache instruction, and its policy.
pub type CacheAction = (I, u32);

/// The arrays are for a work-group, the device and the system.
#[derive(Debug)]
pub struct MemoryModel {
    /// The policies of atomic accesses.
    pub load: [u32; 3],
    pub store: [u32; 3],
    pub update: [u32; 3],
    /// Before a release's wait, and after an acquire's.
    pub write_back: [Option<CacheAction>; 3],
    pub invalidate: [&'static [CacheAction]; 3],
    /// Whether a work-group has one vector cache, which keeps its accesses in order.
    pub group_shares_cache: bool,
    /// The policies of a load and of a store.
    pub volatile: [u32; 2],
    pub nontemporal: [u32; 2],
    /// The policy bits that instructions have.
    pub policies: u32,
}

const L1: CacheAction = (I::buffer_wbinvl1_vol, 0);

pub const GCN: MemoryModel = MemoryModel {
    load: [0, GLC, GLC],
    store: [0; 3],
    update: [0; 3],
    write_back: [None; 3],
    invalidate: [&[], &[L1], &[L1]],
    group_shares_cache: true,
    volatile: [GLC, 0],
    nontemporal: [GLC | SLC; 2],
    policies: GLC | SLC,
};

pub const CDNA2: MemoryModel = MemoryModel {
    write_back: [None, None, Some((I::buffer_wbl2, 0))],
    invalidate: [&[], &[L1], &[(I::buffer_invl2, 0), L1]],
    ..GCN
};

pub const CDNA3: MemoryModel = MemoryModel {
    load: [SC0, SC1, SC0 | SC1],
    store: [SC0, SC1, SC0 | SC1],
    update: [0, 0, SC1],
    write_back: [None, Some((I::buffer_wbl2, SC1)), Some((I::buffer_wbl2, SC0 | SC1))],
    invalidate: [&[], &[(I::buffer_inv, SC1)], &[(I::buffer_inv, SC0 | SC1)]],
    group_shares_cache: true,
    volatile: [SC0 | SC1; 2],
    nontemporal: [NT; 2],
    policies: SC0 | NT | SC1,
};

const GL0: CacheAction = (I::buffer_gl0_inv, 0);
const GL1: CacheAction = (I::buffer_gl1_inv, 0);

pub const RDNA2: MemoryModel = MemoryModel {
    load: [GLC, GLC | DLC, GLC | DLC],
    invalidate: [&[GL0], &[GL1, GL0], &[GL1, GL0]],
    group_shares_cache: false,
    volatile: [GLC | DLC, 0],
    nontemporal: [SLC, GLC | SLC],
    policies: GLC | SLC | DLC,
    ..GCN
};

pub const RDNA3: MemoryModel = MemoryModel {
    load: [GLC; 3],
    volatile: [GLC | DLC, DLC],
    nontemporal: [SLC | DLC, GLC | SLC | DLC],
    ..RDNA2
};

const SCOPES: [u32; 3] = [SCOPE_ENGINE, SCOPE_DEVICE, SCOPE_SYSTEM];

pub const RDNA4: MemoryModel = MemoryModel {
    load: SCOPES,
    store: SCOPES,
    update: SCOPES,
    write_back: [None, None, Some((I::global_wb, SCOPE_SYSTEM))],
    invalidate: [
        &[(I::global_inv, SCOPE_ENGINE)],
        &[(I::global_inv, SCOPE_DEVICE)],
        &[(I::global_inv, SCOPE_SYSTEM)],
    ],
    group_shares_cache: false,
    volatile: [SCOPE_SYSTEM; 2],
    nontemporal: [HINT_NONTEMPORAL; 2],
    policies: HINT | SCOPE_SYSTEM,
};
