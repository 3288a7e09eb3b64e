//! The SSA register allocator, and the choice between it and `regalloc2`.
//!
//! One walk over the blocks spills and assigns together. A value is evicted when its next use is the
//! furthest (Braun and Hack), and gets a register that its copies, phis and tuples want (Braun, Mallon and
//! Hack). It may change registers on the way: at calls and fixed operands, or to make room for a tuple. What
//! must move before an instruction or on an edge becomes one parallel copy. Spill slots are chosen last, when
//! it is known whether storing at the definition or at each eviction costs less.
//!
//! Afterwards there are no phis, `collect`s or `split`s, and the target expands `copy` (whose registers never
//! overlap), `swap`, `spill` and `reload`.

mod checker;
mod choose;
mod distances;
mod edges;
mod entry;
mod external;
mod instruction;
mod liveness;
pub mod moves;
mod parked;
mod prepare;
mod seating;
mod sets;
mod slots;
mod survey;
mod transfer;
mod walk;

use xllc_ir::{Diagnostic, Result};

use crate::analysis::{Analyses, Loops};
use crate::debug;
use crate::machine::{Constraint, Form, MachineFunction, Operand, Reg, RegSet, Virtual};
use crate::options::Allocator;
use crate::pipeline::{FunctionContext, Pass};
use crate::with_unit_words;

pub use checker::check;
pub use liveness::{LiveAt, LiveCursor, Liveness};
pub use survey::{MOST_BANKS, PerBank};
pub(crate) use transfer::is_transfer;

pub const REGALLOC: Pass = Pass::required("regalloc", run);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// For `-O0`.
    Quick,
    Full,
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let options = context.shared.options;
    let chosen = options.allocator;
    if let Some(limit) = options.register_limit {
        // `regalloc2` may leave a value anywhere that an operand has it, so those registers stay allocatable.
        let named = if chosen == Allocator::Regalloc2 { fixed_units(function) } else { RegSet::EMPTY };
        function.allocatable &= named | lowest_units(function, limit);
    }
    let original = match chosen {
        Allocator::Regalloc2 if !external::describes(function.isa) => {
            return Err(Diagnostic::new(
                "regalloc2 cannot describe this target's registers: use -regalloc=ssa",
            ));
        }
        Allocator::Regalloc2 if external::is_safe(function) => {
            external::allocate(function, &context.analyses, !options.optimize, context.verifies)?
        }
        _ => {
            let effort = if options.optimize { Effort::Full } else { Effort::Quick };
            allocate(function, &context.analyses, effort, context.verifies)?
        }
    };
    original.map_or(Ok(()), |original| check(context.module, &original, function))
}

/// If asked, returns the SSA form that the result corresponds to, for [`check`].
pub fn allocate(
    function: &mut MachineFunction,
    analyses: &Analyses,
    effort: Effort,
    keep_original: bool,
) -> Result<Option<MachineFunction>> {
    let mut shared_slots = prepare::prepare(function, analyses, prepare::Splitting::Needed);
    let loops = analyses.loops(function);
    let mut liveness = Liveness::new(function, &loops);
    prepare::drop_needless_copies(function, &mut liveness, &mut shared_slots);
    let mut original = keep_original.then(|| function.clone());
    debug::name_values(function, loops.order());
    let survey = survey::Survey::new(function, &loops, &liveness);
    let outcome =
        with_unit_words!(function.isa, assign(function, &loops, &liveness, &survey, effort, &shared_slots))?;
    function.form = Form::Allocated;
    debug::note_allocation(function, &outcome.homes);
    if let Some(original) = &mut original {
        outcome.split.iter().for_each(|&(from, join)| _ = original.split_edge(from, join));
    }
    Ok(original)
}

fn assign<const WORDS: usize>(
    function: &mut MachineFunction,
    loops: &Loops,
    liveness: &Liveness,
    survey: &survey::Survey,
    effort: Effort,
    shared_slots: &[(Virtual, Virtual)],
) -> Result<edges::Outcome> {
    let mut walk = walk::Walk::<WORDS>::new(function, loops, liveness, survey, effort);
    walk.run()?;
    Ok(walk.finish(shared_slots))
}

fn fixed_units(function: &MachineFunction) -> RegSet {
    let mut units = RegSet::EMPTY;
    for operand in function.instructions().flat_map(|inst| &inst.operands) {
        if let Operand::Def(reg, Constraint::Fixed(first)) | Operand::Use(reg, Constraint::Fixed(first)) =
            *operand
        {
            units.insert(Reg::physical(first, reg.width()).units());
        }
    }
    units
}

/// The lowest `limit` allocatable units of each bank, and two callee-saved ones.
fn lowest_units(function: &MachineFunction, limit: u16) -> RegSet {
    let mut kept = RegSet::EMPTY;
    for bank in function.isa.banks {
        let units = function.allocatable & RegSet::of(bank.units.clone());
        let saved = (units & function.callee_saved).iter().take(2);
        units.iter().take(limit.into()).chain(saved).for_each(|unit| kept.insert(unit..unit + 1));
    }
    kept
}
