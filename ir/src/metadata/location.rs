//! Source locations. Nearly every instruction has one, so they become nodes only if asked for as such.

use std::sync::OnceLock;

use super::{InPlace, Metadata, MetadataId, Node, NodeKind, Operand};

/// The fields of a `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: MetadataId,
    pub inlined_at: Option<MetadataId>,
}

impl Location {
    pub(super) fn to_node(self) -> Node {
        let number = |value: u32| Operand::Text(value.to_string().into());
        let mut operands = vec![number(self.line), number(self.column), Operand::Node(self.scope)];
        operands.extend(self.inlined_at.map(Operand::Node));
        let names = ["line", "column", "scope", "inlinedAt"][..operands.len()].iter();
        let field_names = names.map(|&name| name.into()).collect();
        Node { field_names, ..Node::new(NodeKind::Specialised("DILocation".into()), operands) }
    }
}

impl Metadata {
    /// Adds a `DILocation` that prints in place. Any thread may call it.
    pub fn add_location(&self, location: Location) -> MetadataId {
        self.add_in_place(InPlace { decoded: OnceLock::new(), location: Some(location) })
    }

    /// `None` if the node is no `DILocation`, or has no scope.
    pub fn location(&self, id: MetadataId) -> Option<Location> {
        let plain = match (self.declared.get(id.0 as usize), &self.records) {
            (None, _) => self.in_place[id.0 as usize - self.declared.len()].location,
            (Some(_), Some(records)) => return records.location(id),
            (Some(entry), None) => crate::text::decode_location(self, self.text_of(entry)),
        };
        plain.or_else(|| {
            let node = Some(self.node(id)).filter(|node| node.specialised() == Some("DILocation"))?;
            let number = |name| node.field(name).and_then(Operand::as_int).unwrap_or(0) as u32;
            let link = |name| node.field(name).and_then(Operand::as_node);
            Some(Location {
                line: number("line"),
                column: number("column"),
                scope: link("scope")?,
                inlined_at: link("inlinedAt"),
            })
        })
    }
}
