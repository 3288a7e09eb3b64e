//! What kinds of instruction a function has, where some work is needed only for those.

use xllc_backend::analysis::{Analysis, Subject};
use xllc_backend::pipeline::FunctionContext;

use crate::instructions::{Format, RowFlags, modifier, row_of};

pub struct Census {
    pub has_lds: bool,
    pub has_dpp: bool,
    pub has_matrices: bool,
}

impl Analysis for Census {
    const NAME: &'static str = "si-census";
    const SUBJECT: Subject = Subject::Machine;

    fn compute(context: &FunctionContext) -> Self {
        let mut this = Self { has_lds: false, has_dpp: false, has_matrices: false };
        for inst in context.machine.instructions() {
            if let Some(row) = row_of(inst) {
                this.has_lds |= row.format == Format::Ds;
                this.has_matrices |= row.has(RowFlags::MATRIX);
                this.has_dpp |= inst.modifiers & modifier::DPP != 0;
            }
        }
        this
    }

    fn print(&self, _: &FunctionContext) -> String {
        format!("  LDS: {}\n  DPP: {}\n  matrices: {}\n", self.has_lds, self.has_dpp, self.has_matrices)
    }
}
