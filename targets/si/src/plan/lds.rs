//! The addresses of the variables in LDS.
//!
//! What an earlier tool has laid out keeps its place. The variables that functions name follow, at one address in all
//! the kernels that may call a function that has any. A kernel's own come next, and arrays of no size start where the
//! rest ends.

use rustc_hash::FxHashMap;
use xllc_backend::transform::merge_accesses::raise_alignment;
use xllc_ir::{Diagnostic, Global, GlobalId, Module, Result};

use super::Plan;
use crate::subtarget::space;

type Addresses = FxHashMap<GlobalId, u32>;

pub fn is_in_lds(global: &Global) -> bool {
    matches!(global.address_space, space::LOCAL | space::REGION)
}

/// The one address that `!absolute_symbol` leaves a variable.
pub fn absolute_address(module: &Module, global: &Global) -> Option<u32> {
    let range = module.metadata.attached(&global.attachments, "absolute_symbol")?;
    let (least, greatest) = module.metadata.unsigned_range(range)?;
    u32::try_from(least).ok().filter(|_| least == greatest)
}

fn size_of(module: &Module, variable: GlobalId) -> u64 {
    module.size_of(module.globals[variable].value_type).min(1 << 32)
}

pub fn raise_lds_alignments(module: &mut Module) {
    for id in module.globals.keys() {
        let global = &module.globals[id];
        if is_in_lds(global) && global.is_defined() && absolute_address(module, global).is_none() {
            raise_alignment(module, id);
        }
    }
}

/// Gives addresses from `end` on, and returns the new end.
fn place(module: &Module, mut variables: Vec<GlobalId>, mut end: u64, addresses: &mut Addresses) -> u64 {
    variables.sort_by_key(|&id| (size_of(module, id) == 0, std::cmp::Reverse(module.global_align(id)), id));
    variables.dedup();
    for id in variables {
        let start = end.next_multiple_of(module.global_align(id));
        addresses.insert(id, start as u32);
        end = start + size_of(module, id);
    }
    end
}

impl Plan {
    /// `reached` has the functions that each of the kernels may call.
    pub(super) fn lay_out_lds(
        &mut self,
        module: &Module,
        defined: &[GlobalId],
        kernels: &[GlobalId],
        reached: &[Vec<GlobalId>],
    ) -> Result<()> {
        let is_dynamic = |id: &GlobalId| size_of(module, *id) == 0;
        for (&kernel, reached) in kernels.iter().zip(reached) {
            let mut variables =
                reached.iter().chain([&kernel]).flat_map(|&id| &self.functions[id].lds_variables);
            self.functions[kernel].has_dynamic_lds = variables.any(is_dynamic);
        }
        let starts = self.keep_absolute_addresses(module, defined, kernels, reached);
        let functions = defined.iter().map(|&id| &self.functions[id]).filter(|facts| !facts.is_kernel);
        let (mut dynamic, fixed): (Vec<GlobalId>, Vec<GlobalId>) =
            functions.flat_map(|facts| &facts.lds_variables).partition(|id| is_dynamic(id));
        let shared_start = starts.iter().copied().max().unwrap_or(0);
        let shared_end = place(module, fixed, shared_start, &mut self.shared_lds);
        // `None` for the kernels that end where the arrays of no size of all functions start.
        let mut ends: Vec<Option<u64>> = Vec::new();
        let mut dynamic_start = 0;
        for ((&kernel, reached), start) in kernels.iter().zip(reached).zip(starts) {
            let of_callees = || reached.iter().flat_map(|&id| &self.functions[id].lds_variables);
            let (shares, shares_dynamic) = (of_callees().next().is_some(), of_callees().any(is_dynamic));
            let facts = &mut self.functions[kernel];
            let is_own = |id: &GlobalId| {
                !(shares && self.shared_lds.contains_key(id) || shares_dynamic && is_dynamic(id))
            };
            let own = facts.lds_variables.iter().copied().filter(is_own).collect();
            let end = place(module, own, if shares { shared_end } else { start }, &mut facts.lds_addresses);
            if shares_dynamic {
                dynamic.extend(facts.lds_variables.iter().copied().filter(is_dynamic));
                dynamic_start = dynamic_start.max(end);
            }
            ends.push((!shares_dynamic).then_some(end));
        }
        let dynamic_start = place(module, dynamic, dynamic_start, &mut self.shared_lds);
        for (&kernel, end) in kernels.iter().zip(ends) {
            let (global, bytes, limit) =
                (&module.globals[kernel], end.unwrap_or(dynamic_start), self.chip.model.lds_bytes);
            if bytes > limit {
                let message =
                    format!("`@{}` needs {bytes} bytes of LDS, and there are {limit}", global.display_name());
                return Err(Diagnostic::at(global.offset, message));
            }
            self.functions[kernel].lds_bytes = bytes as u32;
        }
        Ok(())
    }

    /// Takes the variables that have their addresses off the functions' lists. Returns where each kernel's others may
    /// start.
    fn keep_absolute_addresses(
        &mut self,
        module: &Module,
        defined: &[GlobalId],
        kernels: &[GlobalId],
        reached: &[Vec<GlobalId>],
    ) -> Vec<u64> {
        for (id, global) in module.globals.iter().filter(|(_, global)| is_in_lds(global)) {
            self.shared_lds.extend(absolute_address(module, global).map(|address| (id, address)));
        }
        let start_of = |(&kernel, reached): (&GlobalId, &Vec<GlobalId>)| {
            let variables = reached.iter().chain([&kernel]).flat_map(|&id| &self.functions[id].lds_variables);
            let ends =
                variables.filter_map(|&id| Some(u64::from(*self.shared_lds.get(&id)?) + size_of(module, id)));
            ends.fold(self.functions[kernel].limits.reserved_lds.into(), u64::max)
        };
        let starts = kernels.iter().zip(reached).map(start_of).collect();
        for &id in defined {
            self.functions[id].lds_variables.retain(|variable| !self.shared_lds.contains_key(variable));
        }
        starts
    }

    pub fn lds_address(&self, function: GlobalId, variable: GlobalId) -> Option<u32> {
        let own = self.functions[function].lds_addresses.get(&variable);
        own.or_else(|| self.shared_lds.get(&variable)).copied()
    }
}
