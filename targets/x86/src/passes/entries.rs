//! `x86-entries`: what must come first wherever control enters a function from outside. That is an `endbr64` under
//! `-fcf-protection`, and at the start also the call of `__fentry__`.

use xllc_backend::machine::{Inst, MachineFunction, Operand, Traits, insert_all};
use xllc_backend::pipeline::{FunctionContext, ModuleContext};
use xllc_ir::{AttributeFlags, Module, Result};
use xllc_mc::{Section, SectionKind, Stream};

use crate::instructions::{Form, Modifiers, Relocation, X};

pub fn tracks_branches(module: &Module) -> bool {
    module.metadata.is_flag_set("cf-protection-branch")
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let attributes = context.attributes();
    let function = &mut context.machine;
    if attributes.string("fentry-call") == Some("true") {
        let symbol = function.external("__fentry__");
        let call = X::Call.imm(Operand::Symbol { symbol, offset: 0, relocation: Relocation::Plt as u8 });
        let entry = function.entry();
        function[entry].insts.insert(0, call.inst());
    }
    if tracks_branches(context.module) {
        mark_branch_targets(function, !attributes.has(AttributeFlags::NOCF_CHECK));
    }
    Ok(())
}

/// Whether a function's address is taken is known only once all bodies are read, so each counts as a target. The
/// jump through a table is not tracked.
fn mark_branch_targets(function: &mut MachineFunction, is_entry_checked: bool) {
    let (isa, entry) = (function.isa, function.entry());
    let mark = || Form::from(X::BranchTarget).inst();
    let returns_twice =
        |inst: &Inst| isa.has(inst, Traits::CALL) && inst.modifiers & Modifiers::RETURNS_TWICE != 0;
    let mut additions = Vec::new();
    for (block, data) in function.blocks.iter_mut() {
        if data.address.is_some() || data.is_landing_pad || block == entry && is_entry_checked {
            additions.push((0, mark()));
        }
        if function.frame.returns_twice {
            let calls = data.insts.iter().enumerate().filter(|(_, inst)| returns_twice(inst));
            additions.extend(calls.map(|(index, _)| (index + 1, mark())));
        }
        insert_all(&mut data.insts, &mut additions);
    }
}

/// The note by which an object says which protections all its code allows. A linker keeps those that all objects do.
pub fn emit_property_note(context: &ModuleContext, out: &mut Stream) {
    const NT_GNU_PROPERTY_TYPE_0: u64 = 5;
    const GNU_PROPERTY_X86_FEATURE_1_AND: u64 = 0xc000_0002;
    let has_shadow_stack = context.module.metadata.is_flag_set("cf-protection-return");
    let features = u64::from(tracks_branches(context.module)) | u64::from(has_shadow_stack) << 1;
    if features == 0 {
        return;
    }
    out.switch_to(&Section::named(b".note.gnu.property", SectionKind::Note));
    out.align(8);
    // The sizes of the name and of the one property.
    [4, 16, NT_GNU_PROPERTY_TYPE_0].into_iter().for_each(|word| out.int(4, word));
    out.bytes(b"GNU\0");
    [GNU_PROPERTY_X86_FEATURE_1_AND, 4, features, 0].into_iter().for_each(|word| out.int(4, word));
    // Module-level assembly starts there.
    out.switch_to(&Section::usual(SectionKind::Code));
}
