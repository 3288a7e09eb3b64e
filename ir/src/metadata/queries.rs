//! The meaning of common nodes. A malformed node says nothing.

use smallvec::SmallVec;

use super::{Attachment, Metadata, MetadataId, Operand};

impl Metadata {
    /// The weights in a `!prof` node. The caller checks that there is one for each successor.
    pub fn branch_weights(&self, prof: MetadataId) -> Option<SmallVec<[u32; 4]>> {
        let (name, rest) = self.node(prof).operands.split_first()?;
        if name.as_bytes()? != b"branch_weights" {
            return None;
        }
        let weights = rest.iter().skip_while(|each| each.as_bytes().is_some());
        weights.map(|each| u32::try_from(each.as_int()?).ok()).collect()
    }

    /// The least and the greatest unsigned value that a `!range` node allows, both included. `None` if a
    /// range wraps past zero, or has bounds of over 64 bits.
    pub fn unsigned_range(&self, range: MetadataId) -> Option<(u64, u64)> {
        let (mut least, mut greatest) = (u64::MAX, 0);
        for pair in self.node(range).operands.chunks(2) {
            let ty = pair[0].as_constant()?.ty;
            let (low, end) = (pair[0].as_int()?, pair.get(1)?.as_int()?);
            let high = end.wrapping_sub(1) & crate::mask(ty.bits());
            if low > high || end == 0 && ty.bits() > 64 {
                return None;
            }
            (least, greatest) = (least.min(low), greatest.max(high));
        }
        (least <= greatest).then_some((least, greatest))
    }

    /// The node attached under `name`, for the kinds that are too rare to have a number.
    pub fn attached(&self, attachments: &[Attachment], name: &str) -> Option<MetadataId> {
        attachments.iter().find(|each| self.kind_name(each.0) == name).map(|each| each.1)
    }

    /// Whether an access with these attachments says by `!noalias.addrspace` that it stays out of a space.
    pub fn excludes_space(&self, attachments: &[Attachment], space: u32) -> bool {
        let holds = |range: &[Operand]| {
            let (start, end) = (range[0].as_int()? as u32, range[1].as_int()? as u32);
            Some(space.wrapping_sub(start) < end.wrapping_sub(start))
        };
        self.attached(attachments, "noalias.addrspace")
            .is_some_and(|id| self.node(id).operands.chunks_exact(2).any(|range| holds(range) == Some(true)))
    }

    /// Whether, in some domain, the `!noalias` list `excluded` has all the scopes of the `!alias.scope` list `own`.
    pub fn scopes_exclude(&self, own: MetadataId, excluded: MetadataId) -> bool {
        const MOST_SCOPES: usize = 16;
        let (own, excluded) = (&self.node(own).operands, &self.node(excluded).operands);
        let domain = |scope: &Operand| self.node(scope.as_node()?).operand(1).as_node();
        let is_excluded = |scope: &Operand| {
            excluded.iter().take(4 * MOST_SCOPES).any(|each| each.as_node() == scope.as_node())
        };
        own.len() <= MOST_SCOPES
            && own
                .iter()
                .filter_map(domain)
                .any(|wanted| own.iter().all(|scope| domain(scope) != Some(wanted) || is_excluded(scope)))
    }

    /// Whether an entry of `!llvm.module.flags` is there, and is not zero.
    pub fn is_flag_set(&self, key: &str) -> bool {
        self.module_flag(key).and_then(Operand::as_int).is_some_and(|value| value != 0)
    }

    /// The value of an entry of `!llvm.module.flags`.
    pub fn module_flag(&self, key: &str) -> Option<&Operand> {
        let mut flags = self.named("llvm.module.flags").iter().map(|&id| self.node(id));
        flags.find(|flag| flag.operand(1).as_str() == Some(key)).map(|flag| flag.operand(2))
    }
}
