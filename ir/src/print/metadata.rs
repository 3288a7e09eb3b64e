//! Metadata nodes and attachments.

use super::Printer;
use super::syntax::put;
use crate::metadata::{Attachment, MetadataId, NodeKind, Operand};

impl Printer<'_> {
    fn metadata_name(&mut self, name: &str) {
        self.text("!");
        for (index, byte) in name.bytes().enumerate() {
            if crate::text::is_name_byte(byte) && (index > 0 || !byte.is_ascii_digit()) {
                self.out.push(byte);
            } else {
                put!(self.out, "\\{byte:02X}");
            }
        }
    }

    pub(super) fn attachment(&mut self, separator: &str, &(kind, node): &Attachment) {
        self.text(separator);
        self.metadata_name(self.module.metadata.kind_name(kind));
        self.text(" ");
        self.metadata(node);
    }

    /// A reference to a declared or distinct node; any other in place.
    pub(super) fn metadata(&mut self, id: MetadataId) {
        if id.0 >= self.module.metadata.declared_count() {
            if !self.module.metadata.node(id).distinct {
                return self.node(id);
            }
            self.added_nodes.insert(id.0);
        }
        put!(self.out, "!{}", id.0);
    }

    fn metadata_operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Null => self.text("null"),
            &Operand::Node(id) => self.metadata(id),
            Operand::String(bytes) => {
                self.text("!");
                self.string(bytes);
            }
            Operand::Constant(constant) => self.typed_constant(constant),
            Operand::Text(text) => self.text(text),
        }
    }

    fn node(&mut self, id: MetadataId) {
        let node = self.module.metadata.node(id);
        self.keyword_if(node.distinct, "distinct");
        match &node.kind {
            NodeKind::Value => self.metadata_operand(node.operand(0)),
            NodeKind::Tuple => {
                self.text("!{");
                self.list(&node.operands, Self::metadata_operand);
                self.text("}");
            }
            NodeKind::Specialised(kind) => {
                put!(self.out, "!{kind}(");
                self.list(node.field_names.iter().zip(&node.operands), |printer, (name, operand)| {
                    if !name.is_empty() {
                        put!(printer.out, "{name}: ");
                    }
                    match operand {
                        Operand::String(bytes) => printer.string(bytes),
                        _ => printer.metadata_operand(operand),
                    }
                });
                self.text(")");
            }
        }
    }

    pub(super) fn metadata_table(&mut self) {
        let metadata = &self.module.metadata;
        for (index, (name, nodes)) in metadata.named_lists().enumerate() {
            if index == 0 {
                self.paragraph();
            }
            self.metadata_name(name);
            self.text(" = !{");
            self.list(nodes.iter().copied(), Self::metadata);
            self.text("}\n");
        }
        for id in 0..metadata.declared_count() {
            if id == 0 {
                self.paragraph();
            }
            self.definition(id);
        }
        // An added node names none that is newer than itself.
        let mut printed = u32::MAX;
        while let Some(&id) = self.added_nodes.range(..printed).next_back() {
            self.definition(id);
            printed = id;
        }
    }

    fn definition(&mut self, id: u32) {
        put!(self.out, "!{id} = ");
        self.node(MetadataId(id));
        self.text("\n");
    }
}
