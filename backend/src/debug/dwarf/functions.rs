//! The entries that have code: functions, inlined calls, blocks, and the variables in them.
//!
//! A function that is nowhere inlined has one tree of entries. One that is has an abstract tree with the names and the
//! types, and for each instance a tree that refers to it and has the addresses.

use cranelift_entity::EntityRef;
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use rustc_hash::FxHashSet;
use xllc_ir::GlobalId;
use xllc_ir::metadata::MetadataId;

use super::UnitWriter;
use crate::debug::Description;
use crate::debug::records::{UnitRecord, described_global, list, proper_scope};
use crate::debug::scopes::{Scope, ScopeId};
use crate::debug::spelling::Flags;
use crate::debug::variables::Variable;

/// A variable of a subprogram.
#[derive(Clone, Copy)]
pub struct Declared {
    node: MetadataId,
    scope: MetadataId,
    /// A parameter's position; the greatest number for any other.
    position: u32,
}

impl UnitWriter<'_, '_> {
    /// Finds what is inlined, and the variables of each subprogram.
    pub(super) fn survey(&mut self, unit: &UnitRecord, functions: &[(GlobalId, &Description)]) {
        let (metadata, mut seen) = (self.metadata, FxHashSet::default());
        self.inlined.extend(functions.iter().flat_map(|each| each.1.inlined()));
        if !self.is_full {
            return;
        }
        for (_, Description { scopes, variables, .. }) in functions {
            let subprograms = scopes.all().filter(|(id, scope)| scope.frame == *id).map(|each| each.1.node);
            for subprogram in subprograms {
                if seen.insert(subprogram) {
                    let retained = list(metadata, self.record(subprogram).elements).flatten();
                    retained
                        .filter(|&node| seen.insert(node))
                        .for_each(|node| self.declare(subprogram, node));
                }
            }
            for variable in variables.iter().filter(|each| seen.insert(each.node)) {
                self.declare(scopes[scopes[variable.scope].frame].node, variable.node);
            }
        }
        self.variables.values_mut().for_each(|variables| variables.sort_by_key(|each| each.position));
        for (variable, _) in list(metadata, unit.globals).filter_map(|pair| described_global(metadata, pair?))
        {
            let scope = self.record(variable).scope;
            self.blocks_with_variables.extend(scope.map(|scope| proper_scope(metadata, scope)));
        }
    }

    fn declare(&mut self, subprogram: MetadataId, node: MetadataId) {
        let record = self.record(node);
        let is_import =
            matches!(record.tag(), gimli::DW_TAG_imported_module | gimli::DW_TAG_imported_declaration);
        if let Some(scope) = record.scope.filter(|_| record.is_variable() || is_import) {
            let (scope, position) = (proper_scope(self.metadata, scope), record.number.wrapping_sub(1));
            self.blocks_with_variables.insert(scope);
            self.variables.entry(subprogram).or_default().push(Declared { node, scope, position });
        }
    }

    /// The entry that describes a subprogram, with those of its variables whose scopes are `wanted`.
    fn describe_subprogram(&mut self, node: MetadataId, wanted: impl Fn(MetadataId) -> bool) -> UnitEntryId {
        let entry =
            self.entry(node).unwrap_or_else(|| self.unit.add(self.unit.root(), gimli::DW_TAG_subprogram));
        for variable in self.variables.remove(&node).into_iter().flatten().filter(|each| wanted(each.scope)) {
            self.entry(variable.node);
            if variable.position == 0 && self.record(variable.node).flags.contains(Flags::ObjectPointer) {
                self.set_link(entry, gimli::DW_AT_object_pointer, Some(variable.node));
            }
            if variable.position != u32::MAX {
                self.parameters.entry(node).or_default().push(variable.node);
            }
        }
        entry
    }

    pub(super) fn add_function(&mut self, id: GlobalId, function: &Description) {
        let scopes = &function.scopes;
        let mut variables: Vec<&Variable> = function.variables.iter().filter(|_| self.is_full).collect();
        variables.sort_by_key(|variable| variable.scope);
        let (mut variables, mut entries) = (&variables[..], Vec::with_capacity(scopes.count()));
        let is_inlined = self.inlined.contains(&scopes[ScopeId::ROOT].node);
        for (number, scope) in scopes.all() {
            let own = variables
                .split_off(..variables.partition_point(|each| each.scope == number))
                .unwrap_or_default();
            let parent = scope.parent.map_or(self.unit.root(), |parent| entries[parent.index()]);
            let is_instance = is_inlined || scope.frame != ScopeId::ROOT;
            let entry = match is_instance {
                _ if scope.ranges.is_empty() => None,
                true if scope.frame == number || !own.is_empty() => {
                    Some(self.add_instance(parent, scope, scope.frame == number))
                }
                false if number == ScopeId::ROOT => {
                    let with_code = scopes.all().filter(|each| !each.1.ranges.is_empty());
                    let with_code: FxHashSet<MetadataId> = with_code.map(|each| each.1.node).collect();
                    Some(self.describe_subprogram(scope.node, |scope| with_code.contains(&scope)))
                }
                false if self.blocks_with_variables.contains(&scope.node) => self.entry(scope.node),
                _ => None,
            };
            entries.push(entry.unwrap_or(parent));
            let Some(entry) = entry else { continue };
            self.addresses.set_ranges(&mut self.unit, entry, (id, function), &scope.ranges);
            self.add_variables(entry, (id, function), is_instance.then_some(scope.node), own);
        }
        if self.is_full {
            let mut base = Expression::new();
            base.op(gimli::DW_OP_call_frame_cfa);
            self.set(entries[0], gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));
        }
    }

    fn add_instance(&mut self, parent: UnitEntryId, scope: &Scope, is_frame: bool) -> UnitEntryId {
        let (tag, origin) = match (is_frame, scope.call) {
            (false, _) => (gimli::DW_TAG_lexical_block, self.entry(scope.node)),
            (true, Some(_)) => {
                (gimli::DW_TAG_inlined_subroutine, Some(self.describe_subprogram(scope.node, |_| true)))
            }
            (true, None) => (gimli::DW_TAG_subprogram, Some(self.describe_subprogram(scope.node, |_| true))),
        };
        let entry = self.unit.add(parent, tag);
        origin.into_iter().for_each(|origin| {
            self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin))
        });
        if let Some(call) = scope.call {
            self.set_file(entry, gimli::DW_AT_call_file, call.file);
            self.set_number(entry, gimli::DW_AT_call_line, call.line);
            self.set_number(entry, gimli::DW_AT_call_column, call.column);
        }
        entry
    }

    /// `instance_of` is the node of a scope whose entry refers to an abstract one.
    fn add_variables(
        &mut self,
        scope: UnitEntryId,
        function: (GlobalId, &Description),
        instance_of: Option<MetadataId>,
        variables: &[&Variable],
    ) {
        // An instance lists all the parameters, since debuggers take their order from it.
        let parameters = instance_of.and_then(|node| self.parameters.get(&node)).cloned().unwrap_or_default();
        let located = |node: MetadataId| variables.iter().copied().find(|each| each.node == node);
        let others = variables
            .iter()
            .filter(|each| !parameters.contains(&each.node))
            .map(|&each| (each.node, Some(each)));
        for (node, variable) in parameters.iter().map(|&node| (node, located(node))).chain(others) {
            let Some(mut entry) = self.entry(node) else { continue };
            if instance_of.is_some() {
                let origin = entry;
                entry = self.unit.add(scope, self.unit.get(origin).tag());
                self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            }
            if let Some(location) =
                variable.and_then(|each| self.addresses.location(&mut self.unit, function, each))
            {
                self.set(entry, gimli::DW_AT_location, location);
            }
        }
    }
}
