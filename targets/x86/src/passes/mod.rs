//! x86-64's passes, and where they go in the shared pipeline.

mod cfi;
pub mod entries;
mod floats;
mod peephole;
mod upper_halves;

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode};
use xllc_backend::passes::shrink_wrap;
use xllc_backend::pipeline::{FunctionContext, Pass, PassOrder, Point};
use xllc_backend::transform::narrow_vectors::NARROW_VECTORS;
use xllc_ir::Result;
use xllc_isel::cpu::{PROFILING_HOOKS, split_allocas};
use xllc_isel::exceptions::{KnownTypes, PREPARE_EXCEPTIONS};

use crate::assemble::MOST_ALIGN_LOG2;
use crate::conventions::also_preserved;
use crate::{frame, object, print, select, snippets, variadic};

/// The processors reorder instructions themselves, and selection keeps each compare next to its user.
pub const OMITTED: &[&str] = &["machine-scheduler"];

pub const ORDER: PassOrder = &[
    &["x86-check-floats", "legalize"],
    // The frame holds the spills, and its notes follow the final order of the blocks.
    &["regalloc", "shrink-wrap", "x86-upper-halves", "x86-frame", "fall-through", "x86-entries", "x86-cfi"],
];

pub fn at(point: Point) -> Vec<Pass> {
    match point {
        Point::Start => vec![Pass::required("asm-goto", snippets::lower_gotos)],
        Point::Prepared => vec![
            Pass::required("x86-check-floats", floats::run),
            Pass::required("x86-prepare", prepare),
            PREPARE_EXCEPTIONS,
            PROFILING_HOOKS,
            Pass::required("split-allocas", |context| split_allocas(context, &frame::STACK)),
        ],
        Point::BeforeLegalize => vec![NARROW_VECTORS],
        Point::Select => vec![Pass::required("x86-isel", select::run)],
        Point::AfterAllocate => vec![
            Pass::optional("x86-peephole", peephole::run),
            Pass::optional("shrink-wrap", wrap_usual_frames),
            Pass::required("x86-upper-halves", upper_halves::run),
            Pass::required("x86-frame", frame::run),
        ],
        Point::AfterLayout => {
            vec![
                Pass::optional("x86-align-loops", align_loops),
                Pass::required("x86-entries", entries::run),
                Pass::required("x86-cfi", cfi::run),
            ]
        }
        Point::Emit => vec![Pass::required("x86-emit", emit)],
        _ => Vec::new(),
    }
}

fn prepare(context: &mut FunctionContext) -> Result<()> {
    variadic::expand_arguments(context)?;
    snippets::rewrite_calls(context)
}

/// Shrink-wrapping knows only the registers that C saves.
fn wrap_usual_frames(context: &mut FunctionContext) -> Result<()> {
    let convention = context.module.function(context.body.function).convention;
    if also_preserved(convention, context.subtarget()).is_empty() {
        shrink_wrap::run(context)
    } else {
        Ok(())
    }
}

/// Aligns the top of each hot loop, unless the padding would itself run often.
fn align_loops(context: &mut FunctionContext) -> Result<()> {
    if context.optimizes_for_size() {
        return Ok(());
    }
    let function = &mut context.machine;
    for position in 1..function.layout.len() {
        let (before, block) = (&function[function.layout[position - 1]], function.layout[position]);
        let falling = before
            .successors()
            .iter()
            .find(|edge| edge.block == block)
            .map(|edge| edge.probability * before.frequency);
        if function[block].frequency > 4.0
            && falling.is_some_and(|falling| falling < 0.2 * function[block].frequency)
        {
            function[block].align_log2 = 4;
        }
    }
    Ok(())
}

/// A macro of the module's may do it too.
fn may_align_in_text(context: &FunctionContext) -> bool {
    let has = |text: &[u8], word: &[u8]| text.windows(word.len()).any(|each| each == word);
    let aligns = |inst: &Inst| {
        let asm = context.body.as_inline_asm(context.body.operand(inst.assembly_call(), 0));
        asm.is_some_and(|asm| has(&asm.text, b"align")) || has(&context.module.assembly, b".macro")
    };
    context.machine.instructions().filter(|inst| inst.is(Opcode::INLINE_ASM)).any(aligns)
}

fn emit(context: &mut FunctionContext) -> Result<()> {
    let (unwinds, types) = (context.describes_frame(), context.products.take::<KnownTypes>()?.0);
    let align = match () {
        () if context.code.is_object() && may_align_in_text(context) => 1 << MOST_ALIGN_LOG2,
        () if context.optimizes_for_size() => 1,
        () => 16,
    };
    let emitter =
        FunctionEmitter { context: context.shared, id: context.body.function, machine: &context.machine };
    let out = &mut context.code;
    emitter.begin(out, align)?;
    if unwinds {
        emitter.start_frame(out);
    }
    match out.is_object() {
        true => object::encode_code(emitter, &context.body, out)?,
        false => print::print_code(emitter, &context.body, out)?,
    }
    if unwinds {
        out.end_frame();
    }
    emitter.end(out, 4, true);
    emitter.emit_exception_table(out, &context.body, types);
    Ok(())
}
