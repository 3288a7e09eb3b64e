//! The `.cfi_*` directives.

use super::Assembler;
use super::directives::name_of;
use crate::Cfi;
use crate::frames::{OMITTED, Pointer, pointer_bytes};

impl Assembler<'_> {
    /// `name` is what follows `.cfi_`.
    pub(super) fn frame_directive(&mut self, name: &str, operands: &[&str]) -> Option<()> {
        let step = match (name, operands) {
            ("startproc", [] | ["simple"]) => {
                self.out().start_frame(None);
                Some(Cfi::NoInitialRules).filter(|_| !operands.is_empty())
            }
            ("endproc", []) => {
                self.out().end_frame();
                None
            }
            ("sections", _) => None,
            ("personality" | "lsda", [encoding, rest @ ..]) => {
                let which = if name == "lsda" { Pointer::Table } else { Pointer::Personality };
                match (u8::try_from(self.number(encoding)?).ok()?, rest) {
                    (OMITTED, _) => {}
                    (encoding, [symbol]) if pointer_bytes(encoding, true).is_some() => {
                        let symbol = name_of(&self.localise(symbol));
                        self.out().frame_pointer(which, encoding, &symbol);
                    }
                    _ => return None,
                }
                None
            }
            ("escape", _) => {
                for operand in operands {
                    let byte = self.number(operand)? as u8;
                    self.out().frame_step(Cfi::Escape(byte));
                }
                None
            }
            _ => Some(self.frame_step(name, operands)?),
        };
        step.inspect(|&step| self.out().frame_step(step));
        Some(())
    }

    fn frame_step(&mut self, name: &str, operands: &[&str]) -> Option<Cfi> {
        Some(match (name, operands) {
            ("def_cfa", [base, offset]) => Cfi::DefineCfa(self.register(base)?, self.number(offset)?),
            ("def_cfa_register", [base]) => Cfi::CfaRegister(self.register(base)?),
            ("def_cfa_offset", [offset]) => Cfi::CfaOffset(self.number(offset)?),
            ("adjust_cfa_offset", [change]) => Cfi::AdjustCfa(self.number(change)?),
            ("offset", [saved, offset]) => Cfi::Saved(self.register(saved)?, self.number(offset)?),
            ("rel_offset", [saved, offset]) => {
                Cfi::SavedFromBase(self.register(saved)?, self.number(offset)?)
            }
            ("val_offset", [saved, offset]) => Cfi::IsAddress(self.register(saved)?, self.number(offset)?),
            ("register", [saved, holder]) => Cfi::InRegister(self.register(saved)?, self.register(holder)?),
            ("restore", [saved]) => Cfi::Restored(self.register(saved)?),
            ("undefined", [lost]) => Cfi::Undefined(self.register(lost)?),
            ("same_value", [kept]) => Cfi::Unchanged(self.register(kept)?),
            ("return_column", [holder]) => {
                Cfi::ReturnColumn(self.register(holder).filter(|&each| each < 256)?)
            }
            ("remember_state", []) => Cfi::RememberState,
            ("restore_state", []) => Cfi::RestoreState,
            ("signal_frame", []) => Cfi::SignalFrame,
            _ => return None,
        })
    }

    fn register(&mut self, text: &str) -> Option<u16> {
        self.dialect.dwarf_register(text).or_else(|| self.number(text)?.try_into().ok())
    }
}
