//! Type-based alias analysis on struct-path tags, `!{base type, access type, offset}`.
//!
//! Each tag is flattened once into two short lists, so that a query follows no nodes and takes no lock.

use super::{Metadata, MetadataId};
use crate::limits::MAX_NESTING;

#[derive(Debug)]
pub(super) struct Tag {
    /// The types that the access passes through from its base type down, each with the offset into it.
    path: Vec<(MetadataId, u64)>,
    /// The access type and its ancestors up to the root.
    lineage: Vec<MetadataId>,
}

impl Tag {
    /// If `inner` may be an access to a part of what `self` accesses: whether the two overlap.
    fn encloses(&self, inner: &Tag, common: MetadataId) -> Option<bool> {
        let (access, (inner_base, inner_offset)) = (self.lineage[0], inner.path[0]);
        if access == common && self.path[0].0 == common {
            return Some(true);
        }
        let &(ty, offset) = self.path.iter().find(|(ty, _)| *ty == inner_base)?;
        Some(offset == inner_offset || ty == access || inner_base == inner.lineage[0])
    }
}

impl Metadata {
    /// Whether accesses with these `!tbaa` tags may overlap. Tags in any other format may.
    pub fn tbaa_may_alias(&self, a: MetadataId, b: MetadataId) -> bool {
        if a == b {
            return true;
        }
        let Some((a, b)) = self.tag(a).zip(self.tag(b)) else { return true };
        let shared = a.lineage.iter().rev().zip(b.lineage.iter().rev()).take_while(|(a, b)| a == b);
        let Some((&common, _)) = shared.last() else { return true };
        a.encloses(b, common).or_else(|| b.encloses(a, common)).unwrap_or(false)
    }

    fn tag(&self, id: MetadataId) -> Option<&Tag> {
        self.decoded(id).tag.get_or_init(|| self.flatten_tag(id).map(Box::new)).as_deref()
    }

    fn flatten_tag(&self, id: MetadataId) -> Option<Tag> {
        let tag = self.node(id);
        let (base, access) = (tag.operand(0).as_node()?, tag.operand(1).as_node()?);
        let limit = MAX_NESTING as usize;
        let path = std::iter::successors(Some((base, tag.operand(2).as_int()?)), |&(ty, offset)| {
            self.field_at(ty, offset)
        });
        let lineage = std::iter::successors(Some(access), |&ty| self.node(ty).operand(1).as_node());
        let tag = Tag { path: path.take(limit).collect(), lineage: lineage.take(limit).collect() };
        // LLVM merges equal nodes and this reader does not, so only types without a twin can be told apart by id.
        let mut types = tag.path.iter().map(|&(ty, _)| ty).chain(tag.lineage.iter().copied());
        let regular = types.all(|ty| self.node(ty).operand(0).as_bytes().is_some() && !self.has_twin(ty));
        (regular && tag.path.len() < limit && tag.lineage.len() < limit).then_some(tag)
    }

    /// Whether another node equals the type node `ty`.
    fn has_twin(&self, ty: MetadataId) -> bool {
        ty.0 >= self.declared_count() || self.twins.get_or_init(|| self.find_twins()).contains(&ty)
    }

    fn find_twins(&self) -> rustc_hash::FxHashSet<MetadataId> {
        let (mut first, mut twins) = (rustc_hash::FxHashMap::default(), rustc_hash::FxHashSet::default());
        for id in (0..self.declared_count()).map(MetadataId).filter(|&id| self.is_declared_tuple(id)) {
            if let Some(earlier) = first.insert(&self.node(id).operands, id) {
                twins.extend([earlier, id]);
            }
        }
        twins
    }

    /// The field of a struct type that holds `offset`, or a scalar type's parent; and the offset into it.
    fn field_at(&self, ty: MetadataId, offset: u64) -> Option<(MetadataId, u64)> {
        let fields = self.node(ty).operands.get(1..)?.chunks(2);
        let fields = fields.map(|pair| (&pair[0], pair.get(1).and_then(|start| start.as_int()).unwrap_or(0)));
        let (field, start) = fields.take_while(|&(_, start)| start <= offset).last()?;
        Some((field.as_node()?, offset - start))
    }
}
