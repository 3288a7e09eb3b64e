//! The start of a kernel with preloaded arguments. Firmware that preloads skips it; other firmware runs it.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_mc::Stream;

use crate::abi::{Entry, Input};
use crate::encode::encode;
use crate::instructions::{I, Wait, family, row_of};
use crate::print::Printer;
use crate::subtarget::Subtarget;

const SKIPPED_BYTES: u32 = 256;

pub fn emit(out: &mut Stream, chip: &Subtarget, entry: &Entry) {
    if entry.preloaded_words == 0 {
        return;
    }
    let (segment, mut insts, mut done) = (entry.register(Input::Arguments), Vec::new(), 0);
    while done < entry.preloaded_words {
        let first = entry.first_preloaded() + done;
        let fits = |width: &u16| done + width <= entry.preloaded_words && first.is_multiple_of(4.min(*width));
        let width = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
        let operands =
            [Operand::def(Reg::physical(first, width as u8)), segment.into(), (4 * i64::from(done)).into()];
        insts.push(Inst::new(family::scalar_load(width as u8), &operands));
        done += width;
    }
    let mut wait = Wait::nothing(chip);
    wait.0[Wait::LGKM] = 0;
    wait.emit(chip, &mut insts);
    let encoded = |inst: &Inst| encode(chip, inst, row_of(inst).expect("a row"));
    let size: u32 = insts.iter().map(|inst| encoded(inst).size()).sum();
    insts.push(Inst::new(I::s_branch, &[i64::from((SKIPPED_BYTES - size) / 4 - 1).into()]));
    for inst in &insts {
        if out.is_object() {
            out.bytes(&encoded(inst).bytes().collect::<Vec<u8>>());
        } else {
            Printer { chip, names: None, text: &mut out.text }
                .instruction(inst, row_of(inst).expect("a row"));
        }
    }
    out.align(SKIPPED_BYTES.into());
}
