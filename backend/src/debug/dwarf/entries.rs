//! The entries that describe a node and no code: types, declarations, namespaces and the like.

use gimli::write::{AttributeValue, Expression, UnitEntryId};
use gimli::{DwAt, DwAte, DwLang, DwTag};
use smallvec::SmallVec;
use xllc_ir::metadata::{MetadataId, Operand};

use super::UnitWriter;
use crate::debug::records::{LONGEST_CHAIN, Record, list};
use crate::debug::spelling::{Flags, Traits, number};

const FLAG_ATTRIBUTES: [(Flags, DwAt); 9] = [
    (Flags::FwdDecl, gimli::DW_AT_declaration),
    (Flags::Artificial, gimli::DW_AT_artificial),
    (Flags::Explicit, gimli::DW_AT_explicit),
    (Flags::Vector, gimli::DW_AT_GNU_vector),
    (Flags::LValueReference, gimli::DW_AT_reference),
    (Flags::RValueReference, gimli::DW_AT_rvalue_reference),
    (Flags::ExportSymbols, gimli::DW_AT_export_symbols),
    (Flags::NoReturn, gimli::DW_AT_noreturn),
    (Flags::EnumClass, gimli::DW_AT_enum_class),
];

fn has_members(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_structure_type
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_union_type
            | gimli::DW_TAG_enumeration_type
            | gimli::DW_TAG_array_type
            | gimli::DW_TAG_variant_part
    )
}

impl<'m> UnitWriter<'_, 'm> {
    pub(super) fn record(&self, node: MetadataId) -> Record<'m> {
        Record::of(self.metadata, node)
    }

    /// Makes the entry, and those around it, if they are new. `None` for a node that has none.
    pub(super) fn entry(&mut self, node: MetadataId) -> Option<UnitEntryId> {
        if let Some(known) = self.entries.get(&node) {
            return Some(known.0);
        }
        let (mut missing, mut next) = (SmallVec::<[(MetadataId, Record); 2]>::new(), Some(node));
        let mut parent = (self.unit.root(), 0);
        for _ in 0..LONGEST_CHAIN {
            let Some(outer) = next else { break };
            if let Some(&known) = self.entries.get(&outer) {
                parent = known;
                break;
            }
            let record = self.record(outer);
            // A definition stands apart from the class that declares it.
            let stands_apart =
                record.tag() == gimli::DW_TAG_subprogram && (record.declaration.is_some() || !self.is_full);
            next = record.scope.filter(|_| !stands_apart);
            match record.tag() {
                gimli::DW_TAG_null if outer == node => return None,
                gimli::DW_TAG_lexical_block if !self.blocks_with_variables.contains(&outer) => {}
                gimli::DW_TAG_null => {}
                _ => missing.push((outer, record)),
            }
        }
        for (node, record) in missing.into_iter().rev() {
            // A class brings its members with it.
            parent =
                self.entries.get(&node).copied().unwrap_or_else(|| self.add_named(parent, node, &record));
        }
        Some(parent.0)
    }

    /// `parent` comes with its depth.
    fn add_named(
        &mut self,
        parent: (UnitEntryId, usize),
        node: MetadataId,
        record: &Record,
    ) -> (UnitEntryId, usize) {
        // `gimli` recurses on the depth.
        let parent = if parent.1 < LONGEST_CHAIN { parent } else { (self.unit.root(), 0) };
        let own = (self.add_unfilled(parent.0, node, record), parent.1 + 1);
        self.entries.insert(node, own);
        if has_members(record.tag()) && own.1 < LONGEST_CHAIN {
            self.add_members(own, record);
        }
        own
    }

    fn add_unfilled(&mut self, parent: UnitEntryId, node: MetadataId, record: &Record) -> UnitEntryId {
        let is_static_member =
            record.flags.contains(Flags::StaticMember) && record.tag() == gimli::DW_TAG_member;
        let tag =
            if is_static_member && self.unit.version() >= 5 { gimli::DW_TAG_variable } else { record.tag() };
        let entry = self.unit.add(parent, tag);
        self.unfilled.push((entry, node));
        entry
    }

    fn add_members(&mut self, own: (UnitEntryId, usize), record: &Record) {
        let selector = record.declaration.map(|node| (node, self.record(node)));
        if let Some((node, member)) = &selector {
            let member = self.add_unfilled(own.0, *node, member);
            self.set(own.0, gimli::DW_AT_discr, AttributeValue::UnitRef(member));
        }
        for node in list(self.metadata, record.elements).flatten() {
            let member = self.record(node);
            match member.tag() {
                gimli::DW_TAG_null => {}
                gimli::DW_TAG_member if record.tag() == gimli::DW_TAG_variant_part => {
                    let variant = self.unit.add(own.0, gimli::DW_TAG_variant);
                    let ty = selector.as_ref().and_then(|each| each.1.ty);
                    self.set_constant(variant, gimli::DW_AT_discr_value, member.value, ty);
                    self.add_unfilled(variant, node, &member);
                }
                gimli::DW_TAG_enumerator => {
                    let entry = self.add_unfilled(own.0, node, &member);
                    let is_unsigned =
                        member.is_unsigned || self.sign_and_size(record.ty).is_some_and(|each| !each.0);
                    if let Some(value) = member.value.and_then(number) {
                        self.set(entry, gimli::DW_AT_const_value, constant(value, !is_unsigned, record.size));
                    }
                }
                // Other entries refer to these.
                gimli::DW_TAG_subprogram | gimli::DW_TAG_variant_part if self.entries.contains_key(&node) => {
                }
                gimli::DW_TAG_subprogram | gimli::DW_TAG_variant_part => {
                    _ = self.add_named(own, node, &member)
                }
                _ if member.flags.contains(Flags::StaticMember) => _ = self.add_named(own, node, &member),
                _ => _ = self.add_unfilled(own.0, node, &member),
            }
        }
    }

    /// Of the basic type under typedefs, qualifiers and enumerations.
    fn sign_and_size(&self, ty: Option<MetadataId>) -> Option<(bool, u64)> {
        let is_last = |ty: &Record| ty.ty.is_none() || ty.tag() == gimli::DW_TAG_pointer_type;
        let basic = Record::chain_of_types(self.metadata, ty).find(is_last)?;
        let is_signed = matches!(DwAte(basic.number as u8), gimli::DW_ATE_signed | gimli::DW_ATE_signed_char);
        Some((is_signed || basic.tag() == gimli::DW_TAG_enumeration_type, basic.size))
    }

    pub(super) fn set_constant(
        &mut self,
        entry: UnitEntryId,
        name: DwAt,
        value: Option<&Operand>,
        ty: Option<MetadataId>,
    ) {
        if let Some(value) = value.and_then(number) {
            let (is_signed, bits) = self.sign_and_size(ty).unwrap_or((true, 64));
            self.set(entry, name, constant(value, is_signed, bits));
        }
    }

    pub(super) fn fill(&mut self, entry: UnitEntryId, node: MetadataId) {
        let record = self.record(node);
        match record.tag() {
            gimli::DW_TAG_lexical_block => return,
            gimli::DW_TAG_subprogram => return self.fill_subprogram(entry, node, &record),
            gimli::DW_TAG_variable if record.declaration.is_some() => {
                self.set_link(entry, gimli::DW_AT_specification, record.declaration);
                return self.set_text(entry, gimli::DW_AT_linkage_name, record.linkage_name);
            }
            _ => {}
        }
        self.set_text(entry, gimli::DW_AT_name, record.name);
        self.set_text(entry, gimli::DW_AT_linkage_name, record.linkage_name);
        self.set_link(entry, gimli::DW_AT_type, record.ty);
        self.set_common(entry, &record);
        if record.align > 0 {
            self.set_number(entry, gimli::DW_AT_alignment, record.align / 8);
        }
        match record.tag() {
            gimli::DW_TAG_member | gimli::DW_TAG_inheritance => self.fill_member(entry, &record),
            gimli::DW_TAG_variable if record.flags.contains(Flags::StaticMember) => {
                self.fill_member(entry, &record)
            }
            gimli::DW_TAG_variable if self.metadata.node(node).specialised() == Some("DIGlobalVariable") => {
                self.set_flag(entry, gimli::DW_AT_external, !record.traits.contains(Traits::LocalToUnit));
                self.set_flag(entry, gimli::DW_AT_declaration, !record.traits.contains(Traits::Definition));
            }
            gimli::DW_TAG_subroutine_type => self.add_signature(entry, &record, true),
            gimli::DW_TAG_subrange_type => self.fill_bounds(entry, &record),
            gimli::DW_TAG_ptr_to_member_type => {
                self.set_link(entry, gimli::DW_AT_containing_type, record.value.and_then(Operand::as_node))
            }
            gimli::DW_TAG_imported_module | gimli::DW_TAG_imported_declaration => {
                self.set_link(entry, gimli::DW_AT_import, record.declaration)
            }
            gimli::DW_TAG_template_value_parameter => {
                self.set_constant(entry, gimli::DW_AT_const_value, record.value, record.ty)
            }
            gimli::DW_TAG_GNU_template_parameter_pack => {
                // A pack holds no packs, which could go round without end.
                for node in list(self.metadata, record.value.and_then(Operand::as_node)).flatten() {
                    let member = self.record(node);
                    if matches!(
                        member.tag(),
                        gimli::DW_TAG_template_type_parameter | gimli::DW_TAG_template_value_parameter
                    ) {
                        self.add_unfilled(entry, node, &member);
                    }
                }
            }
            gimli::DW_TAG_GNU_template_template_param => {
                let name = match record.value {
                    Some(&Operand::Node(id)) => self.metadata.node(id).operand(0).as_bytes(),
                    value => value.and_then(Operand::as_bytes),
                };
                let name = name.filter(|name| !name.contains(&0));
                self.set_text(entry, gimli::DW_AT_GNU_template_name, name.unwrap_or_default());
            }
            tag => self.fill_type(entry, tag, &record),
        }
    }

    fn set_common(&mut self, entry: UnitEntryId, record: &Record) {
        if let Some(file) = record.file.filter(|_| record.line > 0) {
            self.set_file(entry, gimli::DW_AT_decl_file, file.0);
            self.set_number(entry, gimli::DW_AT_decl_line, record.line);
        }
        FLAG_ATTRIBUTES
            .iter()
            .for_each(|&(flag, name)| self.set_flag(entry, name, record.flags.contains(flag)));
        // DWARF counts from public, and LLVM from private.
        if let access @ 1.. = (record.flags & Flags::Public).bits() {
            self.set_number(entry, gimli::DW_AT_accessibility, 4 - access);
        }
        if self.is_full {
            self.set_link(entry, gimli::DW_AT_containing_type, record.containing_type);
            for node in list(self.metadata, record.template_parameters).flatten() {
                let parameter = self.record(node);
                if parameter.tag() != gimli::DW_TAG_null && parameter.template_parameters.is_none() {
                    self.add_unfilled(entry, node, &parameter);
                }
            }
        }
    }

    fn fill_type(&mut self, entry: UnitEntryId, tag: DwTag, record: &Record) {
        let is_sized = match tag {
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                !record.flags.contains(Flags::FwdDecl)
            }
            gimli::DW_TAG_array_type => record.flags.contains(Flags::Vector),
            gimli::DW_TAG_pointer_type => {
                record.size > 0 && record.size != 8 * u64::from(self.unit.address_size())
            }
            gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
            | gimli::DW_TAG_variant_part => false,
            _ => record.size > 0 || tag == gimli::DW_TAG_base_type,
        };
        if is_sized {
            self.set_number(entry, gimli::DW_AT_byte_size, record.size.div_ceil(8));
        }
        if tag == gimli::DW_TAG_base_type {
            self.set_number(entry, gimli::DW_AT_encoding, record.number);
            if !record.size.is_multiple_of(8) {
                self.set_number(entry, gimli::DW_AT_bit_size, record.size);
            }
        }
        let choices = [
            (Flags::TypePassByValue, gimli::DW_AT_calling_convention, gimli::DW_CC_pass_by_value.0),
            (Flags::TypePassByReference, gimli::DW_AT_calling_convention, gimli::DW_CC_pass_by_reference.0),
            (Flags::BigEndian, gimli::DW_AT_endianity, gimli::DW_END_big.0),
            (Flags::LittleEndian, gimli::DW_AT_endianity, gimli::DW_END_little.0),
        ];
        for (_, name, value) in choices.into_iter().filter(|each| record.flags.contains(each.0)) {
            self.set_number(entry, name, value);
        }
    }

    fn fill_member(&mut self, entry: UnitEntryId, record: &Record) {
        if record.flags.contains(Flags::StaticMember) {
            self.set_flag(entry, gimli::DW_AT_external, true);
            self.set_flag(entry, gimli::DW_AT_declaration, true);
            self.set_constant(entry, gimli::DW_AT_const_value, record.value, record.ty);
        } else if record.flags.contains(Flags::BitField) {
            self.set_number(entry, gimli::DW_AT_bit_size, record.size);
            self.set_number(entry, gimli::DW_AT_data_bit_offset, record.offset);
        } else if record.flags.contains(Flags::Virtual) {
            // The virtual table holds the offset of a virtual base, this many bytes below where the object points.
            let mut address = Expression::new();
            address.op(gimli::DW_OP_dup);
            address.op_deref();
            address.op_constu(record.offset);
            address.op(gimli::DW_OP_minus);
            address.op_deref();
            address.op(gimli::DW_OP_plus);
            self.set(entry, gimli::DW_AT_data_member_location, AttributeValue::Exprloc(address));
            self.set_number(entry, gimli::DW_AT_virtuality, gimli::DW_VIRTUALITY_virtual.0);
        } else {
            self.set_number(entry, gimli::DW_AT_data_member_location, record.offset / 8);
        }
    }

    fn fill_bounds(&mut self, entry: UnitEntryId, record: &Record) {
        let names = [
            gimli::DW_AT_count,
            gimli::DW_AT_lower_bound,
            gimli::DW_AT_upper_bound,
            gimli::DW_AT_byte_stride,
        ];
        for (name, bound) in
            names.into_iter().zip(record.bounds).filter_map(|(name, bound)| Some((name, bound?)))
        {
            match number(bound) {
                // An array of unknown length.
                Some(-1) if name == gimli::DW_AT_count => {}
                Some(value) => self.set(entry, name, constant(value, value < 0, 64)),
                None => self.set_link(
                    entry,
                    name,
                    bound.as_node().filter(|&node| self.record(node).is_variable()),
                ),
            }
        }
    }

    /// The result of a subroutine type; with `has_parameters` those too, which else are a definition's variables.
    fn add_signature(&mut self, entry: UnitEntryId, signature: &Record, has_parameters: bool) {
        let mut types = list(self.metadata, signature.elements);
        self.set_link(entry, gimli::DW_AT_type, types.next().flatten());
        if signature.number > gimli::DW_CC_normal.0.into() {
            self.set_number(entry, gimli::DW_AT_calling_convention, signature.number);
        }
        let mut is_variadic = false;
        for ty in types {
            is_variadic = ty.is_none();
            if let Some(ty) = ty.filter(|_| has_parameters) {
                let parameter = self.unit.add(entry, gimli::DW_TAG_formal_parameter);
                self.set_link(parameter, gimli::DW_AT_type, Some(ty));
                self.set_flag(
                    parameter,
                    gimli::DW_AT_artificial,
                    self.record(ty).flags.contains(Flags::Artificial),
                );
            }
        }
        if is_variadic {
            self.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
        }
        // Only C has functions without prototypes, whose types list no parameters but `...`.
        if self.unit.get(entry).tag() == gimli::DW_TAG_subroutine_type && self.is_c() {
            self.set_flag(
                entry,
                gimli::DW_AT_prototyped,
                !is_variadic || self.unit.get(entry).children().count() > 1,
            );
        }
    }

    fn is_c(&self) -> bool {
        matches!(
            DwLang(self.language),
            gimli::DW_LANG_C
                | gimli::DW_LANG_C89
                | gimli::DW_LANG_C99
                | gimli::DW_LANG_C11
                | gimli::DW_LANG_C17
        )
    }

    fn fill_subprogram(&mut self, entry: UnitEntryId, node: MetadataId, record: &Record) {
        if self.inlined.contains(&node) {
            self.set_number(entry, gimli::DW_AT_inline, gimli::DW_INL_inlined.0);
        }
        let declaration = record.declaration.filter(|_| self.is_full).map(|node| self.record(node));
        if declaration.is_none_or(|declared| declared.linkage_name.is_empty()) {
            self.set_text(entry, gimli::DW_AT_linkage_name, record.linkage_name);
        }
        if let Some(declared) = declaration {
            self.set_link(entry, gimli::DW_AT_specification, record.declaration);
            let line =
                if (record.file, record.line) == (declared.file, declared.line) { 0 } else { record.line };
            self.set_common(entry, &Record { line, flags: Flags::empty(), containing_type: None, ..*record });
            // Only the definition knows what `auto` stands for.
            let result = |record: &Record| list(self.metadata, self.record(record.ty?).elements).next()?;
            return self.set_link(
                entry,
                gimli::DW_AT_type,
                result(record).filter(|&own| Some(own) != result(&declared)),
            );
        }
        self.set_text(entry, gimli::DW_AT_name, record.name);
        self.set_common(entry, record);
        if !self.is_full {
            return;
        }
        let is_definition = record.traits.contains(Traits::Definition);
        self.set_flag(
            entry,
            gimli::DW_AT_prototyped,
            self.is_c() && record.flags.contains(Flags::Prototyped),
        );
        self.set_flag(entry, gimli::DW_AT_declaration, !is_definition);
        self.set_flag(entry, gimli::DW_AT_external, !record.traits.contains(Traits::LocalToUnit));
        self.set_flag(entry, gimli::DW_AT_main_subprogram, record.traits.contains(Traits::MainSubprogram));
        self.set_flag(entry, gimli::DW_AT_deleted, record.traits.contains(Traits::Deleted));
        if let virtuality @ 1.. = (record.traits & (Traits::Virtual | Traits::PureVirtual)).bits() {
            // Debuggers look for this very operation, not for a shorter one.
            let mut slot = vec![gimli::DW_OP_constu.0];
            xllc_mc::push_unsigned(&mut slot, record.number.into());
            self.set_number(entry, gimli::DW_AT_virtuality, virtuality);
            self.set(
                entry,
                gimli::DW_AT_vtable_elem_location,
                AttributeValue::Exprloc(Expression::raw(slot)),
            );
        }
        if let Some(signature) = record.ty.map(|ty| self.record(ty)) {
            self.add_signature(entry, &signature, !is_definition);
        }
    }
}

/// For a type of so many bits, or of an unknown number if 0.
fn constant(value: i128, is_signed: bool, bits: u64) -> AttributeValue {
    let bits = if bits == 0 { 64 } else { bits.min(128) as u32 };
    let spare = 128 - bits;
    let (signed, unsigned) = (value << spare >> spare, (value as u128) << spare >> spare);
    match (i64::try_from(signed), u64::try_from(unsigned)) {
        (Ok(number), _) if is_signed => AttributeValue::Sdata(number),
        (_, Ok(number)) if !is_signed => AttributeValue::Udata(number),
        _ => AttributeValue::Block(value.to_le_bytes().to_vec()),
    }
}
