//! Global variables, which an optimiser may have split, shrunk or turned into constants.

use gimli::write::AttributeValue;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use xllc_ir::metadata::{MetadataId, Operand};
use xllc_ir::{GlobalId, GlobalKind};

use super::UnitWriter;
use crate::debug::expression::{Computation, Operation, Pieces, Stack, Step};
use crate::debug::records::{Record, UnitRecord, attached, described_global, list};
use crate::pipeline::ModuleContext;

type Parts = SmallVec<[(Option<Operation>, Computation); 1]>;

/// For each variable, the operation that gives an address, if it has one, and what is computed from that.
pub struct Storage(FxHashMap<MetadataId, Parts>);

impl Storage {
    pub fn new(context: &ModuleContext) -> Self {
        let (module, metadata) = (context.module, &context.module.metadata);
        let (mut all, mut stored) =
            (FxHashMap::<_, SmallVec<[(_, Computation); 1]>>::default(), FxHashSet::default());
        let mut add = |pair: MetadataId, address: Option<Operation>| {
            if let Some((variable, expression)) = described_global(metadata, pair) {
                all.entry(variable).or_default().push((address, Computation::of(metadata, expression)));
            }
        };
        let is_emitted = |&id: &GlobalId| {
            let global = &module.globals[id];
            let is_variable = matches!(global.kind, GlobalKind::Variable(_));
            is_variable && global.is_defined() && global.section.as_deref() != Some(b"llvm.metadata")
        };
        for id in module.globals.keys().filter(|_| context.target.debug_target().is_some()).filter(is_emitted)
        {
            let is_threads = module.globals[id].thread_local.is_some();
            for pair in attached(&module.globals[id]) {
                stored.insert(pair);
                add(
                    pair,
                    Some(if is_threads { Operation::ThreadAddress(id) } else { Operation::Address(id, 0) }),
                );
            }
        }
        let listed = crate::debug::units(metadata).flat_map(|unit| list(metadata, unit.globals)).flatten();
        listed.filter(|&pair| stored.insert(pair)).for_each(|pair| add(pair, None));
        all.values_mut()
            .for_each(|parts| parts.sort_by_key(|each| each.1.fragment.as_ref().map(|bits| bits.start)));
        Self(all)
    }
}

impl UnitWriter<'_, '_> {
    pub(super) fn add_globals(&mut self, unit: &UnitRecord, storage: &Storage) {
        let (metadata, address_bits) = (self.metadata, 8 * u32::from(self.unit.address_size()));
        let (mut seen, mut location) = (FxHashSet::default(), Vec::new());
        for (node, _) in list(metadata, unit.globals).filter_map(|pair| described_global(metadata, pair?)) {
            let Some(entry) = self.entry(node).filter(|_| seen.insert(node)) else { continue };
            let (parts, ty) = (storage.0.get(&node).map_or(&[][..], |parts| parts), self.record(node).ty);
            if let [(None, Computation { steps: Some(steps), fragment: None, is_value: true })] = parts
                && let [_, Step::Constant(value)] = steps[..]
            {
                self.set_constant(
                    entry,
                    gimli::DW_AT_const_value,
                    Some(&Operand::Text(value.to_string().into())),
                    ty,
                );
                continue;
            }
            let size = Record::chain_of_types(metadata, ty)
                .map(|ty| ty.size)
                .find(|&size| size > 0)
                .unwrap_or(u64::MAX);
            let mut pieces = Pieces::new(&mut location);
            for (address, computation) in parts {
                pieces.add(computation.fragment.clone().unwrap_or(0..size), |out| {
                    let steps = &computation.steps.as_ref()?[usize::from(address.is_none())..];
                    Stack { out, address_bits }.compute(steps, |stack, _| {
                        stack.out.push((*address)?);
                        Some(address_bits)
                    })?;
                    out.extend(computation.is_value.then_some(Operation::Plain(gimli::DW_OP_stack_value)));
                    Some(())
                });
            }
            pieces.finish(size);
            if !location.is_empty() {
                let expression = self.addresses.expression(&location);
                self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(expression));
            }
        }
    }
}
