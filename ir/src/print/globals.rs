//! The module's header, its globals and their attributes.

use super::Printer;
use super::syntax::{ellipsis, put, write_fields};
use crate::{
    Attribute, AttributeSetId, CallingConvention, Global, GlobalId, GlobalKind, Linkage, UnnamedAddr,
    Visibility,
};

impl Printer<'_> {
    fn header_line(&mut self, start: &str, text: &[u8]) {
        self.text(start);
        self.string(text);
        self.text("\n");
    }

    pub(super) fn preamble(&mut self) {
        let module = self.module;
        if let Some(name) = &module.source_filename {
            self.header_line("source_filename = ", name);
        }
        for (start, text) in
            [("target datalayout = ", &module.layout.text), ("target triple = ", &module.triple)]
        {
            if !text.is_empty() {
                self.header_line(start, text.as_bytes());
            }
        }
        for line in module.assembly.split_inclusive(|&byte| byte == b'\n') {
            // An empty string adds no line, so an empty line keeps its newline.
            self.header_line(
                "module asm ",
                line.strip_suffix(b"\n").filter(|line| !line.is_empty()).unwrap_or(line),
            );
        }
        self.paragraph();
        for &ty in &module.named_types {
            self.ty(ty);
            self.text(" = type ");
            match module.types.as_struct(ty) {
                Some(fields) => write_fields(&mut self.out, &module.types, fields),
                None => self.text("opaque"),
            }
            self.text("\n");
        }
        for comdat in module.comdats.values() {
            self.name("$", &comdat.name);
            put!(self.out, " = comdat {}\n", comdat.kind.name());
        }
    }

    fn attribute(&mut self, attribute: &Attribute, in_group: bool) {
        match attribute {
            Attribute::Word(name) => self.text(name),
            Attribute::Int(name, value) if in_group && name.starts_with("align") => {
                put!(self.out, "{name}={value}")
            }
            Attribute::Int("align", value) => put!(self.out, "align {value}"),
            Attribute::Int(name, value) => put!(self.out, "{name}({value})"),
            Attribute::Text(name, text) => put!(self.out, "{name}({text})"),
            &Attribute::Type(name, ty) => {
                put!(self.out, "{name}(");
                self.ty(ty);
                self.text(")");
            }
            Attribute::String(key, value) => {
                self.string(key.as_bytes());
                if !value.is_empty() {
                    self.text("=");
                    self.string(value.as_bytes());
                }
            }
        }
    }

    /// Each attribute after a space.
    pub(super) fn attributes(&mut self, id: AttributeSetId) {
        for attribute in self.module.attributes(id).list() {
            self.text(" ");
            self.attribute(attribute, false);
        }
    }

    pub(super) fn result_attributes(&mut self, id: AttributeSetId) {
        for attribute in self.module.attributes(id).list() {
            self.attribute(attribute, false);
            self.text(" ");
        }
    }

    pub(super) fn attribute_group(&mut self, id: AttributeSetId) {
        if id != AttributeSetId::default() {
            let number = *self.group_numbers.entry(id).or_insert_with(|| {
                self.groups.push(id);
                self.groups.len() - 1
            });
            put!(self.out, " #{number}");
        }
    }

    pub(super) fn attribute_groups(&mut self) {
        for (number, id) in std::mem::take(&mut self.groups).into_iter().enumerate() {
            if number == 0 {
                self.paragraph();
            }
            put!(self.out, "attributes #{number} = {{ ");
            for attribute in self.module.attributes(id).list() {
                self.attribute(attribute, true);
                self.text(" ");
            }
            self.text("}\n");
        }
    }

    pub(super) fn convention(&mut self, convention: CallingConvention) {
        match convention.name() {
            Some(name) => self.keyword_if(convention != CallingConvention::C, name),
            None => put!(self.out, "cc {} ", convention.0),
        }
    }

    fn linkage(&mut self, global: &Global, linkage: Linkage) {
        self.keyword_if(linkage != Linkage::External, linkage.name());
        let hidden = global.visibility != Visibility::Default;
        let implied = linkage.is_local() || hidden && linkage != Linkage::ExternWeak;
        self.keyword_if(global.dso_local && !implied, "dso_local");
        self.keyword_if(hidden, global.visibility.name());
    }

    fn placement(&mut self, global: &Global, separator: &str, defined: bool) {
        if let Some(section) = &global.section {
            put!(self.out, "{separator}section ");
            self.string(section);
        }
        for (name, value) in &global.properties {
            put!(self.out, "{separator}{name}");
            if *name != "sanitize_memtag" {
                self.text(" ");
                self.string(value.as_bytes());
            }
        }
        if let Some(comdat) = global.comdat.filter(|_| defined) {
            put!(self.out, "{separator}comdat(");
            self.name("$", &self.module.comdats[comdat].name);
            self.text(")");
        }
        if let Some(align) = global.align {
            put!(self.out, "{separator}align {align}");
        }
    }

    /// Anything but a function's definition.
    pub(super) fn global(&mut self, id: GlobalId) {
        let global = &self.module.globals[id];
        if global.as_function().is_some() {
            self.function_header(id, None);
            return self.text("\n");
        }
        self.global_name(id);
        self.text(" = ");
        let declared = global.as_variable().is_some_and(|variable| variable.initializer.is_none());
        self.keyword_if(declared && global.linkage == Linkage::External, "external");
        self.linkage(global, global.linkage);
        match global.thread_local.map(|model| model.name()) {
            Some("") => self.keyword("thread_local"),
            Some(model) => put!(self.out, "thread_local({model}) "),
            None => {}
        }
        self.keyword(global.unnamed_addr.name());
        if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = &global.kind {
            self.keyword(if matches!(global.kind, GlobalKind::Alias(_)) { "alias" } else { "ifunc" });
            self.ty(global.value_type);
            self.text(", ");
            self.typed_constant(target);
        } else if let Some(variable) = global.as_variable() {
            if global.address_space != 0 {
                put!(self.out, "addrspace({}) ", global.address_space);
            }
            self.keyword_if(variable.externally_initialized, "externally_initialized");
            self.keyword(if variable.constant { "constant" } else { "global" });
            match &variable.initializer {
                Some(initializer) => self.typed_constant(initializer),
                None => self.ty(global.value_type),
            }
            self.placement(global, ", ", true);
            global.attachments.iter().for_each(|each| self.attachment(", ", each));
            self.attribute_group(variable.attributes);
        }
        self.text("\n");
    }

    /// That of a definition if the parameters' names are given.
    pub(super) fn function_header(&mut self, id: GlobalId, names: Option<&[Vec<u8>]>) {
        let module = self.module;
        let (global, function, signature) = (&module.globals[id], module.function(id), module.signature(id));
        let lacks_body = function.defined && names.is_none();
        self.text(if names.is_some() { "define" } else { "declare" });
        if !function.defined {
            global.attachments.iter().for_each(|each| self.attachment(" ", each));
        }
        self.text(" ");
        self.linkage(global, if lacks_body { Linkage::External } else { global.linkage });
        self.convention(function.convention);
        self.result_attributes(function.attributes.result);
        self.ty(signature.result);
        self.text(" ");
        self.global_name(id);
        self.text("(");
        self.list(signature.params.iter().enumerate(), |printer, (index, &ty)| {
            printer.ty(ty);
            printer.attributes(function.attributes.param(index));
            if let Some(name) = names.and_then(|names| names.get(index)) {
                printer.text(" ");
                printer.out.extend_from_slice(name);
            }
        });
        put!(self.out, "{})", ellipsis(signature.variadic, signature.params.len()));
        if global.unnamed_addr != UnnamedAddr::None {
            put!(self.out, " {}", global.unnamed_addr.name());
        }
        self.program_space(global.address_space);
        self.attribute_group(function.attributes.function);
        self.placement(global, " ", names.is_some());
        if let Some(gc) = &function.gc {
            self.text(" gc ");
            self.string(gc.as_bytes());
        }
        let extras = [
            ("prefix", &function.prefix),
            ("prologue", &function.prologue),
            ("personality", &function.personality),
        ];
        for (keyword, constant) in extras.into_iter().filter(|_| !lacks_body) {
            if let Some(constant) = constant {
                put!(self.out, " {keyword} ");
                self.typed_constant(constant);
            }
        }
        if names.is_some() {
            global.attachments.iter().for_each(|each| self.attachment(" ", each));
        }
    }

    fn program_space(&mut self, space: u32) {
        if space != self.module.layout.program_space {
            put!(self.out, " addrspace({space})");
        }
    }

    pub(super) fn added_declarations(&mut self) {
        for (name, ty, space) in std::mem::take(&mut self.declarations) {
            let Some(signature) = self.module.types.as_function(ty) else { continue };
            self.paragraph();
            self.keyword("declare");
            self.ty(signature.result);
            self.name(" @", &name);
            self.text("(");
            self.list(signature.params.iter().copied(), Self::ty);
            put!(self.out, "{})", ellipsis(signature.variadic, signature.params.len()));
            self.program_space(space);
            self.text("\n");
        }
    }
}
