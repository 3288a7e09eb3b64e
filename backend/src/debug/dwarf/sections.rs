//! Hands the bytes that `gimli` writes to a stream, with labels where they hold addresses.

use gimli::write::{Dwarf, EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections};
use gimli::{LittleEndian, SectionId};
use xllc_ir::{Diagnostic, Result};
use xllc_mc::{Expr, Section, SectionKind, Stream};

use super::addresses::{Addresses, Referent};

#[derive(Clone)]
struct Recorded {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Recorded {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

fn start_of(section: SectionId, is_object: bool) -> String {
    // Strings merge, and an assembler keeps an offset into them only if it is from the section itself.
    if section == SectionId::DebugStr && !is_object {
        section.name().into()
    } else {
        format!(".L{}_start", &section.name()[1..])
    }
}

pub fn write(dwarf: &mut Dwarf, addresses: &Addresses, out: &mut Stream) -> Result<()> {
    let mut sections =
        Sections::new(Recorded { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    dwarf
        .write(&mut sections)
        .map_err(|error| Diagnostic::new(format!("the debug information cannot be written: {error}")))?;
    sections.for_each_mut(|id, section| {
        let mut bytes = section.bytes.take();
        if bytes.is_empty() {
            return Ok(());
        }
        let kind = if id == SectionId::DebugStr { SectionKind::Comment } else { SectionKind::Metadata };
        out.switch_to(&Section::named(id.name().as_bytes(), kind));
        let start = start_of(id, out.is_object());
        if start != id.name() {
            out.label(&start);
        }
        if id != SectionId::DebugLine {
            section.relocations.sort_by_key(|relocation| relocation.offset);
            copy(&mut bytes, &section.relocations, addresses, out);
        }
        Ok(())
    })
}

fn copy(bytes: &mut [u8], relocations: &[Relocation], addresses: &Addresses, out: &mut Stream) {
    let (context, mut copied) = (addresses.context, 0);
    let mut last_section = (SectionId::DebugStr, start_of(SectionId::DebugStr, out.is_object()));
    for &Relocation { offset, size, target, addend, .. } in relocations {
        let referent = if let RelocationTarget::Symbol(number) = target {
            Some(addresses.referents[number])
        } else {
            None
        };
        if let Some(Referent::ThreadOffset(_)) = referent {
            // A debugger would add the program's load address to an address, and `gimli` relocates nothing else.
            bytes[offset - 1] = if size == 8 { gimli::DW_OP_const8u.0 } else { gimli::DW_OP_const4u.0 };
        }
        if offset > copied {
            out.bytes(&bytes[copied..offset]);
        }
        copied = offset + usize::from(size);
        let value = match (referent, target) {
            (Some(Referent::Label(label)), _) => Expr { offset: addend, ..Expr::symbol(label) },
            (Some(Referent::Global(id)), _) => {
                Expr { offset: addend, ..Expr::symbol(context.names.global(id)) }
            }
            (Some(Referent::ThreadOffset(id)), _) => {
                let kind = context.target.debug_target().expect("a target with variables").thread_offset;
                out.relocated_value(size.into(), context.names.global(id), kind);
                continue;
            }
            (None, RelocationTarget::Section(id)) => {
                if last_section.0 != id {
                    last_section = (id, start_of(id, out.is_object()));
                }
                // All units share the one line table.
                Expr {
                    offset: if id == SectionId::DebugLine { 0 } else { addend },
                    ..Expr::symbol(&last_section.1)
                }
            }
            (None, RelocationTarget::Symbol(_)) => unreachable!("every symbol has a referent"),
        };
        out.value(size.into(), value);
    }
    out.bytes(&bytes[copied..]);
}
