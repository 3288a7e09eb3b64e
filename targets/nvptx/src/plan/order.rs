//! Orders variables: an initialiser may name only what has been declared before it.

use cranelift_entity::{EntityRef, PrimaryMap};
use xllc_ir::{GlobalId, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Declares a variable ahead of its definition, to break a cycle.
    Announce(GlobalId),
    Define(GlobalId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unseen,
    Open,
    Declared,
}

pub fn variables(module: &Module, targets: &PrimaryMap<GlobalId, (GlobalId, i64)>) -> Vec<Step> {
    let mut progress = vec![Progress::Unseen; module.globals.len()];
    let (mut steps, mut work) = (Vec::new(), Vec::new());
    // Each entry says whether the variable's initialiser has been seen to.
    work.extend(module.globals.keys().rev().map(|id| (id, false)));
    while let Some((id, is_ready)) = work.pop() {
        let global = &module.globals[id];
        let is_listing = global.is_reserved() || global.section.as_deref() == Some(b"llvm.metadata");
        let Some(variable) = global.as_variable().filter(|_| !is_listing) else { continue };
        match std::mem::replace(&mut progress[id.index()], Progress::Declared) {
            _ if is_ready => steps.push(Step::Define(id)),
            Progress::Declared => {}
            Progress::Open => steps.push(Step::Announce(id)),
            Progress::Unseen => {
                progress[id.index()] = Progress::Open;
                work.push((id, true));
                if let Some(initializer) = variable.initializer.as_ref().filter(|_| global.is_defined()) {
                    initializer.for_each_global(&mut |named| work.push((targets[named].0, false)));
                }
            }
        }
    }
    steps
}
