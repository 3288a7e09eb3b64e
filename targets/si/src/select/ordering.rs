//! What LLVM's memory model asks before and after an access: waits, cache instructions and policies.

use xllc_ir::metadata::{MetadataKind, Operand as Member};
use xllc_ir::{Access, Op, SyncScope, Value};

use super::Gcn;
use crate::instructions::{Awaited, I};
use crate::processors::memory_model::CacheAction;
use crate::processors::{PARTIAL_INVALIDATE, PATIENT_BARRIER, SCOPE_FIELD};
use crate::subtarget::Runtime;

const VECTOR_ACCESSES: Awaited = Awaited::LOADS.union(Awaited::STORES);

/// How far an atomic operation's order is seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Wave,
    Group,
    Device,
    System,
}

impl Reach {
    /// Into the arrays of a memory model.
    fn index(self) -> Option<usize> {
        (self as usize).checked_sub(1)
    }
}

pub fn reach(access: Access) -> Reach {
    use SyncScope::*;
    match access.scope {
        _ if !access.is_atomic() => Reach::Wave,
        SingleThread | SingleThreadOneAs | Wavefront | WavefrontOneAs => Reach::Wave,
        Workgroup | WorkgroupOneAs | Block => Reach::Group,
        System | OneAs => Reach::System,
        _ => Reach::Device,
    }
}

impl Gcn<'_> {
    pub fn cache_policy(&self, access: Value) -> u32 {
        let (op, details, model) = (self.body.op(access), self.body.access(access), self.chip.model.memory);
        let (by_scope, side) = match op {
            Op::Load => (model.load, 0),
            Op::Store => (model.store, 1),
            _ => return reach(details).index().map_or(0, |scope| model.update[scope]),
        };
        match reach(details).index() {
            Some(scope) if !details.volatile => by_scope[scope],
            scope if details.volatile => model.volatile[side] | scope.map_or(0, |scope| by_scope[scope]),
            _ if self.body.attachment(access, MetadataKind::NONTEMPORAL).is_some() => model.nontemporal[side],
            _ => 0,
        }
    }

    pub fn wait(&mut self, kinds: Awaited) {
        self.emit_void(I::soft_wait, &[i64::from(kinds.bits()).into()]);
    }

    pub fn select_barrier(&mut self) {
        self.wait(if self.chip.has(PATIENT_BARRIER) { Awaited::LDS_WRITES } else { Awaited::all() });
        if I::s_barrier.is_on(self.chip) {
            return self.emit_void(I::s_barrier, &[]);
        }
        self.emit_void(I::s_barrier_signal, &[(-1).into()]);
        self.emit_void(I::s_barrier_wait, &[0xffff.into()]);
    }

    /// Whether a fence names the memories that it orders, and global memory is not among them.
    fn orders_only_lds(&self, fence: Value) -> bool {
        let metadata = &self.module.metadata;
        let Some(node) = metadata.attached(self.body.attachments(fence), "mmra") else { return false };
        let tags = metadata.node(node).operands.iter().filter_map(Member::as_node).chain([node]);
        let spaces: Vec<&str> = tags
            .filter_map(|tag| match &metadata.node(tag).operands[..] {
                [key, name] if matches!(key.as_str(), Some("amdgpu-synchronize-as" | "amdgpu-as")) => {
                    name.as_str()
                }
                _ => None,
            })
            .collect();
        !spaces.is_empty() && spaces.iter().all(|&name| name == "local")
    }

    pub fn select_fence(&mut self, fence: Value) {
        let access = self.body.access(fence);
        self.emit_void(I::compiler_fence, &[]);
        if reach(access) > Reach::Wave && self.orders_only_lds(fence) {
            return self.wait(Awaited::LDS | Awaited::LOADS_TO_LDS);
        }
        self.order_before(access, access.ordering.releases(), true);
        if access.ordering.acquires() {
            self.invalidate_caches(reach(access));
        }
    }

    /// Where a work-group shares one vector cache, that keeps its accesses in order, but not with those of LDS.
    fn complete_accesses(&mut self, reach: Reach) {
        match reach {
            Reach::Wave => {}
            Reach::Group if self.chip.model.memory.group_shares_cache => {
                self.wait(Awaited::LDS | Awaited::LOADS_TO_LDS)
            }
            _ => self.wait(VECTOR_ACCESSES | Awaited::LDS),
        }
    }

    pub fn order_before(&mut self, access: Access, releases: bool, waits: bool) {
        let write_back = reach(access).index().and_then(|scope| self.chip.model.memory.write_back[scope]);
        write_back.filter(|_| releases).into_iter().for_each(|action| self.cache_action(action));
        if releases || waits {
            self.complete_accesses(reach(access));
        }
    }

    /// On gfx12, a store to the system must not overtake what came before it.
    pub fn order_volatile_store(&mut self) {
        if self.chip.has(SCOPE_FIELD) {
            self.wait(VECTOR_ACCESSES | Awaited::SCALAR_LOADS);
        }
    }

    pub fn order_after(&mut self, value: Value, acquires: bool) {
        let (access, is_lds) = (self.body.access(value), self.is_lds(value));
        if acquires {
            // Only a work-group sees its LDS.
            let reach = reach(access).min(if is_lds { Reach::Group } else { Reach::System });
            if is_lds && reach == Reach::Group {
                self.wait(Awaited::LDS)
            } else {
                self.complete_accesses(reach)
            }
            self.invalidate_caches(reach);
        } else if access.volatile && !is_lds && !access.is_atomic() {
            self.wait(VECTOR_ACCESSES);
        }
    }

    fn invalidate_caches(&mut self, reach: Reach) {
        let actions = reach.index().map_or(&[][..], |scope| self.chip.model.memory.invalidate[scope]);
        actions.iter().for_each(|&action| self.cache_action(action));
    }

    fn cache_action(&mut self, (id, policy): CacheAction) {
        let spares_constants = self.chip.has(PARTIAL_INVALIDATE) && self.chip.runtime != Runtime::Mesa;
        self.emit_void(
            if id == I::buffer_wbinvl1_vol && !spares_constants { I::buffer_wbinvl1 } else { id },
            &[],
        );
        self.last().modifiers = policy;
    }
}
