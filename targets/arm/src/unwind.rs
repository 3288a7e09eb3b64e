//! Unwind tables as ARM's exception-handling ABI has them: an index with one entry for each function, which holds
//! the steps that undo its prologue or points at them.

use xllc_backend::emit::{FunctionEmitter, TypeInfo, personality_of};
use xllc_ir::Body;
use xllc_mc::{Section, SectionKind, Stream, push_unsigned};

use crate::encode::elf::{R_ARM_NONE, R_ARM_PREL31, R_ARM_TARGET2};
use crate::frame::Prologue;
use crate::print::print_list;
use crate::registers::{DOUBLE, FP, LR, WORD};

const CANNOT_UNWIND: u32 = 1;
const FINISH: u8 = 0xb0;

pub struct UnwindEntry<'a> {
    pub emitter: FunctionEmitter<'a>,
    /// `None` if no exception may pass through the function.
    pub prologue: Option<Prologue>,
}

pub fn push_stack_step(bytes: i64, steps: &mut Vec<u8>) {
    if bytes > 0x200 {
        steps.push(0xb2);
        return push_unsigned(steps, (bytes as u64 - 0x204) / 4);
    }
    let (direction, mut words) = (if bytes < 0 { 0x40 } else { 0 }, bytes.abs() / 4);
    while words > 0 {
        steps.push(direction | (words.min(64) - 1) as u8);
        words -= 64;
    }
}

fn steps(prologue: &Prologue) -> Vec<u8> {
    let mut steps = Vec::new();
    if prologue.has_frame_pointer {
        steps.push(0x90 | FP.start() as u8);
        push_stack_step(-prologue.saved_below_frame_pointer(), &mut steps);
    } else {
        push_stack_step(prologue.local_bytes, &mut steps);
    }
    if let doubles @ 1.. = prologue.double_saves {
        steps.extend([0xc9, (doubles.trailing_zeros() << 4 | (doubles.count_ones() - 1)) as u8]);
    }
    // Whatever is saved includes `lr`, and a run from `r4` has a short form.
    match (prologue.core_saves & !(1 << LR.start())) >> 4 {
        _ if prologue.core_saves == 0 => {}
        run @ 1.. if (run + 1).is_power_of_two() => steps.push(0xa8 | (run.count_ones() - 1) as u8),
        _ => steps.extend((0x8000 | (prologue.core_saves >> 4) as u16).to_be_bytes()),
    }
    push_stack_step(prologue.home_bytes, &mut steps);
    steps
}

/// Steps run from the highest byte of each word. A header of more than one word counts the later ones in its last byte.
fn push_words(out: &mut Stream, header: &[u8], is_counted: bool, steps: &[u8]) {
    let words = (header.len() + usize::from(is_counted) + steps.len()).div_ceil(4);
    let count = is_counted.then_some(words as u8 - 1);
    let mut bytes: Vec<u8> = header.iter().copied().chain(count).chain(steps.iter().copied()).collect();
    bytes.resize(4 * words, FINISH);
    bytes.chunks_mut(4).for_each(<[u8]>::reverse);
    out.bytes(&bytes);
}

fn push_pointer(out: &mut Stream, kind: u32, name: &[u8]) {
    out.relocation(0, kind, name, 0);
    out.int(4, 0);
}

impl UnwindEntry<'_> {
    fn name(&self, part: &str) -> Vec<u8> {
        format!(".Lunwind{}{part}", self.emitter.id.as_u32()).into_bytes()
    }

    fn personality(&self) -> Option<&[u8]> {
        let FunctionEmitter { context, id, .. } = self.emitter;
        personality_of(context.module, id)
            .filter(|_| self.emitter.catches())
            .map(|routine| context.names.global(routine))
    }

    /// Right after the function's label.
    pub fn start(&self, out: &mut Stream) {
        self.emitter.label_call_sites_start(out);
        if out.is_object() {
            return out.label(&self.name(""));
        }
        let text = out.text.str("\t.fnstart\n");
        let Some(prologue) = self.prologue else { return };
        let pad = |text: &mut xllc_mc::Text, bytes: i64| {
            if bytes > 0 {
                text.str("\t.pad\t#").int(bytes).byte(b'\n');
            }
        };
        pad(text, prologue.home_bytes);
        for (directive, class, mask) in
            [("\t.save\t", WORD, prologue.core_saves), ("\t.vsave\t", DOUBLE, prologue.double_saves)]
        {
            if mask != 0 {
                print_list(text.str(directive), class, mask);
                text.byte(b'\n');
            }
            if class == WORD && prologue.has_frame_pointer {
                text.str("\t.setfp\tr11, sp, #").int(prologue.frame_pointer_offset()).byte(b'\n');
            }
        }
        pad(text, prologue.local_bytes);
    }

    /// After the function's end, and still in its section.
    pub fn finish(&self, out: &mut Stream, body: &Body, mut types: Vec<TypeInfo>) {
        let personality = self.personality();
        if !out.is_object() {
            if let Some(personality) = personality {
                out.text.str("\t.personality\t").name(personality).str("\n\t.handlerdata\n");
                self.emitter.emit_inline_exception_table(out, body, types, |out, name| {
                    _ = out.text.str("\t.long\t").name(name).str("(target2)\n")
                });
            }
            out.text.str(if self.prologue.is_some() { "\t.fnend\n" } else { "\t.cantunwind\n\t.fnend\n" });
            return;
        }

        let mut emit_table = |out: &mut Stream| {
            self.emitter.emit_inline_exception_table(out, body, std::mem::take(&mut types), |out, name| {
                push_pointer(out, R_ARM_TARGET2, name)
            })
        };
        let handler = personality.map(|routine| (routine, &mut emit_table as &mut dyn FnMut(&mut Stream)));
        write_entry(
            out,
            &self.emitter.code_section(),
            &self.name(""),
            self.prologue.as_ref().map(steps),
            handler,
        );
    }
}

/// A personality routine, and what writes the data for it.
pub type Handler<'a> = (&'a [u8], &'a mut dyn FnMut(&mut Stream));

/// Writes to an object the entry of the code at the label `start`, which cannot be unwound without `steps`.
pub fn write_entry(
    out: &mut Stream,
    code: &Section,
    start: &[u8],
    steps: Option<Vec<u8>>,
    handler: Option<Handler>,
) {
    let beside = |stem: &[u8], kind| Section {
        name: [stem, if code.name == b".text" { b"" } else { &code.name }].concat(),
        kind,
        is_retained: false,
        linked_to: None,
        ..code.clone()
    };
    let (steps_name, is_standard) = ([start, b"_steps"].concat(), handler.is_none());
    let long_steps = steps.as_ref().filter(|steps| steps.len() > 3 || !is_standard);
    if let Some(steps) = long_steps {
        out.switch_to(&beside(b".ARM.extab", SectionKind::ReadOnly));
        out.align(4);
        out.label(&steps_name);
        match handler {
            Some((personality, emit_table)) => {
                push_pointer(out, R_ARM_PREL31, personality);
                push_words(out, &[], true, steps);
                emit_table(out);
            }
            // The standard routine 1, and an empty list of handlers.
            None => {
                push_words(out, &[0x81], true, steps);
                out.int(4, 0);
            }
        }
    }
    out.switch_to(&beside(b".ARM.exidx", SectionKind::UnwindIndex));
    out.align(4);
    out.relocation(0, R_ARM_PREL31, start, 0);
    // A standard routine is named only by its number, so a relocation tells the linker to bring it in.
    if steps.is_some() && is_standard {
        let routine =
            if long_steps.is_some() { b"__aeabi_unwind_cpp_pr1" } else { b"__aeabi_unwind_cpp_pr0" };
        out.relocation(0, R_ARM_NONE, routine, 0);
    }
    out.int(4, 0);
    match &steps {
        None => out.int(4, CANNOT_UNWIND.into()),
        Some(_) if long_steps.is_some() => push_pointer(out, R_ARM_PREL31, &steps_name),
        Some(steps) => push_words(out, &[0x80], false, steps),
    }
}
