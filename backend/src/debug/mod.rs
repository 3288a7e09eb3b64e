//! Debug information: source lines, inlined calls, and where variables are.
//!
//! Nothing here stands among the instructions, so the code is the same without it. An instruction has only a
//! [`SourceId`], and two questions are answered apart:
//!
//! - *Which value does a variable have?* `bindings` settles that for every *moment* of the function as it was read.
//!   An instruction keeps its moment wherever passes move it, so it shows the variables as its source line has them.
//! - *Where is that value?* `values` follows it to a virtual register, `allocation` notes what each instruction then
//!   writes, and `contents` finds by dataflow over the finished code what each register and slot surely holds.
//!
//! `variables` joins the answers into location lists, in parallel with other functions, and `dwarf` writes them.

mod allocation;
mod bindings;
mod contents;
mod describe;
mod dwarf;
mod expression;
mod flow;
mod lines;
mod records;
mod scopes;
mod spelling;
mod values;
mod variables;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use xllc_ir::metadata::{MetadataId, MetadataKind};
use xllc_ir::{Body, GlobalId, Result, Value};

pub(crate) use allocation::{Home, name_values, note_allocation};
pub use dwarf::emit_dwarf;
pub use lines::{DebugLevel, InlinedCall, Lines, opening, source_path};
pub use records::{Record, units};
pub use values::{Held, Values};

use self::allocation::{Allocation, Step};
use self::bindings::{Bindings, Moment};
use self::expression::Operation;
use self::scopes::Scopes;
use self::variables::Variable;
use crate::machine::{GuardRank, Inst, MachineFunction, Reg, SlotInfo, SlotKind};
use crate::pipeline::{FunctionContext, Pass};
use crate::target::CompiledFunction;

/// What a CPU tells debuggers. A target without one gets lines and inlined calls, but no variables.
pub struct DebugTarget {
    /// A physical register's number in DWARF.
    pub register_number: fn(Reg) -> Option<u16>,
    /// The relocation for a thread-local's offset in its module's block, and how assembly asks for it.
    pub thread_offset: (u32, &'static str),
    /// Whether exceptions unwind by DWARF's call frames.
    pub unwinds_by_frames: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceId(u32);
entity_impl!(SourceId, "source");

/// Where an instruction comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Source {
    /// Its `DILocation`.
    location: PackedOption<MetadataId>,
    moment: PackedOption<Moment>,
    step: PackedOption<Step>,
    /// It stands for several, so nothing is known of variables at it.
    is_merged: bool,
}

/// What is known of a function's variables before selection.
#[derive(Clone, Debug)]
pub struct Variables {
    bindings: Bindings,
    pub values: Values,
}

/// The debug information of a machine function.
#[derive(Clone, Debug, Default)]
pub struct MachineDebug {
    sources: PrimaryMap<SourceId, Source>,
    pub variables: Option<Box<Variables>>,
    allocation: Allocation,
    /// By slot, once the frame is laid out.
    slot_addresses: Vec<Option<Operation>>,
    /// From `debug-locations` on, an instruction's source is an index into these.
    marks: Vec<lines::Mark>,
    pub description: Description,
}

/// A function as DWARF describes it. A place in its code is a count of packets, each of one or more instructions.
#[derive(Clone, Debug, Default)]
pub struct Description {
    scopes: Scopes,
    variables: Vec<Variable>,
    length: u32,
}

impl MachineDebug {
    /// For the selection of a function, if it has source locations.
    pub fn new(context: &FunctionContext) -> Option<Box<Self>> {
        let level = DebugLevel::of_function(context.module, context.body.function);
        (level > DebugLevel::None)
            .then(|| Box::new(Self { variables: context.variables.take(), ..Self::default() }))
    }

    pub fn source_of(&mut self, body: &Body, instruction: Value) -> SourceId {
        let moment = self.variables.as_ref().and_then(|each| each.bindings.moment_of(body, instruction));
        let location = body.attachment(instruction, MetadataKind::DBG).into();
        let source = Source { location, moment: moment.into(), ..Source::default() };
        match self.sources.last() {
            Some((id, last)) if *last == source => id,
            _ => self.sources.push(source),
        }
    }

    fn source(&self, inst: &Inst) -> Source {
        inst.location.map(|id| self.sources[id]).unwrap_or_default()
    }
}

impl MachineFunction {
    /// The source of an instruction that stands for two others.
    pub fn merge_sources(&mut self, one: &Inst, other: &Inst) -> PackedOption<SourceId> {
        let Some(debug) = &mut self.debug else { return None.into() };
        let (one, other) = (debug.source(one), debug.source(other));
        let is_alike = (one.location, one.moment, one.is_merged) == (other.location, other.moment, false);
        let kept = if is_alike { one } else { Source::default() };
        debug.sources.push(Source { step: None.into(), is_merged: true, ..kept }).into()
    }

    /// Notes where each slot lies: at a register and an offset, which `locate` gives.
    pub fn note_frame(&mut self, target: &DebugTarget, locate: impl Fn(&SlotInfo) -> (Reg, i64)) {
        let Some(debug) = self.debug.as_mut().filter(|debug| debug.variables.is_some()) else { return };
        // The first stack argument lies at the caller's stack pointer, which is known even in a prologue.
        let first_argument =
            SlotInfo { kind: SlotKind::Incoming, rank: GuardRank::None, size: 0, align: 1, offset: 0 };
        let (known_base, distance) = locate(&first_argument);
        let address = |slot: &SlotInfo| match locate(slot) {
            _ if slot.kind == SlotKind::Elsewhere => None,
            (base, offset) if base == known_base => Some(Operation::Frame(offset - distance)),
            (base, offset) => Some(Operation::Based((target.register_number)(base)?, offset)),
        };
        debug.slot_addresses = self.frame.slots.values().map(address).collect();
    }

    pub fn debug_values(&mut self) -> Option<&mut Values> {
        Some(&mut self.debug.as_mut()?.variables.as_mut()?.values)
    }
}

/// For [`emit_dwarf`].
pub fn take_descriptions(functions: &mut [CompiledFunction]) -> Vec<(GlobalId, Box<Description>)> {
    functions.iter_mut().filter_map(|each| Some((each.function, each.description.take()?))).collect()
}

/// Runs on the IR as it was read.
pub const BIND_VARIABLES: Pass = Pass::required("debug-variables", bind_variables);

/// Runs on the finished code.
pub const LOCATE: Pass = Pass::required("debug-locations", locate);

fn bind_variables(context: &mut FunctionContext) -> Result<()> {
    let records = std::mem::take(&mut context.body.debug.records);
    if !records.is_empty()
        && context.shared.target.debug_target().is_some()
        && DebugLevel::of_function(context.module, context.body.function) == DebugLevel::Full
    {
        let order = context.analyses.order(&context.body);
        let (bindings, values) = bindings::bind(context.module, &mut context.body, &order, &records);
        context.body.debug.is_followed = true;
        context.variables.set(Some(Box::new(Variables { bindings, values })));
    }
    Ok(())
}

fn locate(context: &mut FunctionContext) -> Result<()> {
    let Some(mut debug) = context.machine.debug.take() else { return Ok(()) };
    let (module, id, function) = (context.module, context.body.function, &mut context.machine);
    let packets = lines::packets(function, &debug);
    let (mut scopes, mut marks) = lines::follow(module, id, &packets);
    let mut variables = Vec::new();
    if let Some((known, target)) = debug.variables.take().zip(context.shared.target.debug_target()) {
        let flow = contents::Flow::new(function, &context.analyses, &debug, &packets);
        let locator = variables::Locator::new(module, target, function, &debug, &known);
        variables = locator.run(&flow, &packets, &mut scopes);
    }
    debug.description = Description { scopes, variables, length: packets.len() as u32 };
    if DebugLevel::of_function(module, id) >= DebugLevel::Lines {
        debug.description.for_each_place(|place| marks[place as usize].has_label = true);
    }
    debug.marks = marks;
    lines::attach_marks(function, &packets);
    function.debug = Some(debug);
    Ok(())
}

impl Description {
    /// The places between the function's ends that need labels.
    fn for_each_place(&self, mut visit: impl FnMut(u32)) {
        let scopes =
            self.scopes.all().flat_map(|(_, scope)| &scope.ranges).flat_map(|range| [range.start, range.end]);
        let stretches = self.variables.iter().flat_map(|variable| &variable.stretches);
        let variables = stretches.flat_map(|stretch| [stretch.start, stretch.end]).map(|bound| bound.place());
        scopes.chain(variables).filter(|place| (1..self.length).contains(place)).for_each(&mut visit);
    }

    /// The subprograms that were inlined here.
    pub fn inlined(&self) -> impl Iterator<Item = MetadataId> {
        self.scopes.all().filter(|(_, scope)| scope.call.is_some()).map(|(_, scope)| scope.node)
    }
}
