//! Module-level and inline assembly in object files.

use xllc_ir::{Body, Diagnostic, Result};
use xllc_mc::assembler::{Dialect, Fragment, Source, assemble};
use xllc_mc::{Section, SectionKind, Stream};

use super::FunctionEmitter;
use super::sections::section_for;
use crate::machine::Inst;
use crate::pipeline::ModuleContext;

pub(super) fn emit_module_assembly(
    context: &ModuleContext,
    dialect: &dyn Dialect,
    out: &mut Stream,
) -> Result<()> {
    let (text, home) = (&context.module.assembly, Section::usual(SectionKind::Code));
    if !out.is_object() {
        out.verbatim(text);
        return Ok(());
    }
    let located = |message: String| Diagnostic::new(format!("in module-level assembly: {message}"));
    out.switch_to(&home);
    for fragment in
        assemble(Source { text, prelude: &[], home: &home, unique: "" }, dialect).map_err(located)?
    {
        out.align(1 << fragment.align_log2);
        out.append(fragment.code);
    }
    Ok(())
}

impl FunctionEmitter<'_> {
    /// Assembles the text of an inline assembly instruction, its operands filled in. No other in the function has
    /// the same `ordinal`. The function is aligned to `most_align_log2`, and the text may ask for no more.
    pub fn assemble(
        &self,
        dialect: &dyn Dialect,
        (body, inst): (&Body, &Inst),
        text: &[u8],
        ordinal: usize,
        most_align_log2: u8,
    ) -> Result<Vec<Fragment>> {
        let refuse = |message: String| body.error(inst.assembly_call(), message);
        let home = section_for(self.context, self.id, SectionKind::Code);
        let (unique, earlier) =
            (format!("{}_{ordinal}", self.id.as_u32()), &self.context.module.assembly[..]);
        let prelude = if earlier.windows(6).any(|word| word == b".macro") { earlier } else { &[] };
        let fragments =
            assemble(Source { text, prelude, home: &home, unique: &unique }, dialect).map_err(refuse)?;
        if fragments.iter().any(|fragment| fragment.align_log2 > most_align_log2) {
            let most = 1 << most_align_log2;
            return Err(refuse(format!(
                "in an object, inline assembly aligns to at most {most} bytes: use -filetype=asm"
            )));
        }
        Ok(fragments)
    }

    /// The same where instructions are words: the code and its size.
    pub fn assemble_words(
        &self,
        dialect: &dyn Dialect,
        (body, inst): (&Body, &Inst),
        text: &[u8],
        ordinal: usize,
    ) -> Result<(Stream, u64)> {
        let (mut code, mut size) = (Stream::new(true), 0u64);
        for fragment in self.assemble(dialect, (body, inst), text, ordinal, 2)? {
            let padding = size.wrapping_neg() % (1 << fragment.align_log2);
            code.zeros(padding);
            code.append(fragment.code);
            size += padding + fragment.size;
        }
        if size % 4 != 0 {
            return Err(body.error(inst.assembly_call(), "inline assembly must fill whole words"));
        }
        Ok((code, size))
    }
}
