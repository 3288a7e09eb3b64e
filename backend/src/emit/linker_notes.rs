//! The sections through which a module's metadata speaks to the linker, and to those who read the object.

use xllc_ir::{Diagnostic, Module, Result};
use xllc_mc::{Section, SectionKind, Stream};

/// Each list of strings, and the section that holds them.
const LISTS: [(&str, &[u8], SectionKind); 3] = [
    ("llvm.dependent-libraries", b".deplibs", SectionKind::DependentLibraries),
    ("llvm.linker.options", b".linker-options", SectionKind::LinkerOptions),
    ("llvm.commandline", b".GCC.command.line", SectionKind::Comment),
];

pub(super) fn emit_linker_notes(module: &Module, out: &mut Stream) -> Result<()> {
    for (list, section, kind) in LISTS {
        let nodes = module.metadata.named(list).iter().map(|&id| module.metadata.node(id));
        for operand in nodes.flat_map(|node| &node.operands) {
            let text = operand
                .as_bytes()
                .ok_or_else(|| Diagnostic::new(format!("`!{list}` may hold only strings")))?;
            out.switch_to(&Section::named(section, kind));
            out.bytes(&[text, &[0]].concat());
        }
    }
    Ok(())
}
