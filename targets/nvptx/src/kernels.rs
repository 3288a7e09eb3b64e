//! What can be known of a kernel's needs before `ptxas` has compiled it.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use xllc_backend::pipeline::ModuleContext;
use xllc_backend::target::{CompiledFunction, KernelResources};
use xllc_ir::GlobalId;

use crate::abi::Prototype;
use crate::instructions::Space;
use crate::plan::ModulePlan;
use crate::print::module::summary;
use crate::tti::is_kernel;

/// The end of objects that lie one after the other, each given by its size and its alignment.
fn extent(objects: impl Iterator<Item = (u64, u64)>) -> u64 {
    objects.fold(0, |end, (size, align)| end.next_multiple_of(align) + size)
}

pub fn resources(context: &ModuleContext, functions: &[CompiledFunction]) -> Vec<KernelResources> {
    let (module, plan) = (context.module, context.plan::<ModulePlan>());
    let mut named: SecondaryMap<GlobalId, &[GlobalId]> = SecondaryMap::new();
    functions.iter().for_each(|each| named[each.function] = &summary(each).globals);
    let of_kernel = |kernel: GlobalId| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![kernel]);
        while let Some(id) = pending.pop().map(|id| plan.globals[id].target.0) {
            if reached.insert(id) {
                pending.extend(named[id]);
                let initializer = module.globals[id].as_variable().and_then(|each| each.initializer.as_ref());
                initializer.inspect(|constant| constant.for_each_global(&mut |each| pending.push(each)));
            }
        }
        let shared = reached
            .into_iter()
            .filter(|&id| {
                module.globals[id].address_space == Space::SHARED && module.globals[id].is_defined()
            })
            .filter(|&id| module.globals[id].as_variable().is_some())
            .map(|id| (module.size_of(module.globals[id].value_type), module.global_align(id)));
        let parameters = Prototype::of(module, kernel).parameters;
        KernelResources {
            function: kernel,
            argument_bytes: extent(parameters.iter().map(|shape| (shape.size(), shape.align()))),
            shared_bytes: extent(shared),
            allocation: None,
        }
    };
    functions.iter().map(|each| each.function).filter(|&id| is_kernel(module, id)).map(of_kernel).collect()
}
