//! Walks the finished code, and says for each variable where it is in each stretch.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;
use xllc_ir::metadata::MetadataId;
use xllc_ir::{Block, Module};

use super::bindings::{BindingId, Bindings, Moment};
use super::contents::{Contents, Flow};
use super::describe::Describer;
use super::expression::{Operation, Pieces};
use super::lines::Packet;
use super::scopes::{ScopeId, Scopes};
use super::{DebugTarget, MachineDebug, Variables};
use crate::machine::{MachineFunction, Traits};

/// Moving between moments may cost this much for each packet and assignment; after that no values are shown.
const WORK_ALLOWED: usize = 1024;

/// An address in the code: the start of a packet, or the last byte before that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bound(u32);

impl Bound {
    pub fn at(place: u32) -> Self {
        Self(2 * place)
    }

    pub fn place(self) -> u32 {
        self.0.div_ceil(2)
    }

    pub fn bytes_before_place(self) -> u32 {
        self.0 % 2
    }
}

#[derive(Clone, Debug)]
pub struct Stretch {
    pub start: Bound,
    pub end: Bound,
    pub location: SmallVec<[Operation; 1]>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub node: MetadataId,
    pub scope: ScopeId,
    /// Where it is throughout its scope; else nothing, and `stretches` say.
    pub location: SmallVec<[Operation; 1]>,
    pub stretches: Vec<Stretch>,
}

pub struct Locator<'a> {
    module: &'a Module,
    bindings: &'a Bindings,
    describer: Describer<'a>,
    /// For each name, the variables that are ever bound to it.
    watchers: Vec<SmallVec<[u32; 2]>>,
    bound: Vec<PackedOption<BindingId>>,
    /// The block that `bound` is for, and the end of its assignments that have been made.
    now: Option<(Block, u32)>,
    /// Each change of `bound` since none was bound: the atom, and what it had.
    undo: Vec<(u32, PackedOption<BindingId>)>,
    work_left: usize,
    is_stale: Vec<bool>,
    stale: Vec<u32>,
    /// For each variable. The last is open, and one without operations is a gap.
    stretches: Vec<Vec<Stretch>>,
    scratch: Vec<Operation>,
}

impl<'a> Locator<'a> {
    pub fn new(
        module: &'a Module,
        target: &'a DebugTarget,
        function: &'a MachineFunction,
        debug: &'a MachineDebug,
        Variables { bindings, values }: &'a Variables,
    ) -> Self {
        let (allocation, count) = (&debug.allocation, bindings.variables.len());
        let mut watchers = vec![SmallVec::new(); allocation.phis.len()];
        let assigned = bindings
            .assignments
            .iter()
            .filter_map(|each| Some((each.atoms.clone().next()? as usize, each.binding)));
        for (atom, binding) in assigned.chain(bindings.atoms.iter().map(|atom| atom.fixed).enumerate()) {
            let operands = binding.expand().into_iter().flat_map(|id| &bindings.all[id].operands);
            for name in
                operands.flat_map(|&id| values.registers(id)).flat_map(|reg| allocation.names(reg)).flatten()
            {
                watchers[name.index()].push(bindings.atoms[atom].variable);
            }
        }
        for variables in &mut watchers {
            variables.sort_unstable();
            variables.dedup();
        }
        let (contents, chosen) = (Contents::new(allocation), vec![None.into(); watchers.len()]);
        let address_bits = module.layout.pointer_bits(0);
        Self {
            module,
            bindings,
            describer: Describer { target, function, debug, values, address_bits, contents, chosen },
            watchers,
            bound: vec![None.into(); bindings.atoms.len()],
            now: None,
            undo: Vec::new(),
            work_left: WORK_ALLOWED * bindings.assignments.len(),
            is_stale: vec![true; count],
            stale: (0..count as u32).collect(),
            stretches: vec![Vec::new(); count],
            scratch: Vec::new(),
        }
    }

    pub fn run(mut self, flow: &Flow, packets: &[Packet], scopes: &mut Scopes) -> Vec<Variable> {
        let function = self.describer.function;
        self.work_left += WORK_ALLOWED * packets.len();
        let mut last_moments = vec![None; function.blocks.len()];
        for (place, packet) in packets.iter().enumerate() {
            let (block, source) = (packet.block, packet.source);
            let opens = place == 0 || packets[place - 1].block != block;
            let moment = match (source.moment.expand(), function[block].predecessors()) {
                (Some(moment), _) => Some(moment),
                _ if source.is_merged => None,
                _ if !opens => last_moments[block.index()],
                (_, []) => self.bindings.moments.keys().next().filter(|_| place == 0),
                (_, [only]) => last_moments[only.index()],
                _ => None,
            };
            last_moments[block.index()] = moment;
            self.move_to(moment);
            let Some(events) = flow.packets.get(place) else {
                self.flush(Bound::at(place as u32));
                continue;
            };
            if opens {
                self.describer.contents.start(&flow.entries[block.index()]);
            }
            let apply = |this: &mut Self, range: &Range<usize>| {
                flow.events[range.clone()].iter().for_each(|&event| this.describer.contents.apply(event));
            };
            apply(&mut self, &events.opening);
            // A debugger looks a caller's variables up at the last byte of the call, when it has done its damage.
            let insts = &function[block].insts[packet.insts.start as usize..packet.insts.end as usize];
            let calls = insts
                .iter()
                .any(|inst| function.isa.has(inst, Traits::CALL) && !function.isa.has(inst, Traits::RETURN));
            let next_is_adjacent = packets.get(place + 1).is_some_and(|next| next.block == block);
            if !calls || next_is_adjacent {
                self.flush(Bound::at(place as u32));
            }
            apply(&mut self, &events.losses);
            if calls {
                self.flush(Bound(Bound::at(place as u32).0 + u32::from(next_is_adjacent)));
            }
            apply(&mut self, &events.gains);
        }
        let (metadata, end) = (&self.module.metadata, Bound::at(packets.len() as u32));
        let variables =
            self.bindings.variables.iter().zip(self.stretches).filter_map(|(variable, mut stretches)| {
                let scope = scopes.find(metadata, variable.scope).0;
                stretches.last_mut().into_iter().for_each(|last| last.end = end);
                Variable::within(variable.node, scope, &scopes[scope].ranges, stretches)
            });
        variables.collect()
    }

    fn touch(&mut self, variable: u32) {
        if !std::mem::replace(&mut self.is_stale[variable as usize], true) {
            self.stale.push(variable);
        }
    }

    fn set(&mut self, atom: u32, binding: PackedOption<BindingId>) {
        self.undo.push((atom, std::mem::replace(&mut self.bound[atom as usize], binding)));
        self.touch(self.bindings.atoms[atom as usize].variable);
    }

    fn undo_last(&mut self, count: usize) {
        self.work_left = self.work_left.saturating_sub(count);
        for _ in 0..count {
            let (atom, old) = self.undo.pop().expect("a change");
            self.bound[atom as usize] = old;
            self.touch(self.bindings.atoms[atom as usize].variable);
        }
    }

    fn move_to(&mut self, moment: Option<Moment>) {
        let bindings = self.bindings;
        let wanted = moment.filter(|_| self.work_left > 0).map(|moment| &bindings.moments[moment]);
        let made = match (self.now, wanted) {
            (Some((block, made)), Some((next, _))) if block == *next => made,
            _ => {
                self.undo_last(self.undo.len());
                self.now = None;
                let Some((block, assignments)) = wanted else { return };
                let entry = bindings.entries.get(block.index()).into_iter().flatten();
                entry.for_each(|&(atom, binding)| self.set(atom, binding.into()));
                assignments.start
            }
        };
        let Some(&(block, Range { end, .. })) = wanted else { return };
        let between = &bindings.assignments[made.min(end) as usize..made.max(end) as usize];
        if end < made {
            self.undo_last(between.iter().map(|each| each.atoms.len()).sum());
        } else {
            between.iter().for_each(|each| each.atoms.clone().for_each(|atom| self.set(atom, each.binding)));
        }
        self.now = Some((block, end));
    }

    /// Starts a new stretch for each variable whose location has changed.
    fn flush(&mut self, here: Bound) {
        while let Some(name) = self.describer.contents.changed.pop() {
            (0..self.watchers[name.index()].len())
                .for_each(|index| self.touch(self.watchers[name.index()][index]));
        }
        while let Some(number) = self.stale.pop() {
            self.is_stale[number as usize] = false;
            let (variable, atoms) = (&self.bindings.variables[number as usize], &self.bindings.atoms);
            let binding_of =
                |atom: u32| atoms[atom as usize].fixed.expand().or(self.bound[atom as usize].expand());
            let (mut pieces, mut left) = (Pieces::new(&mut self.scratch), variable.atoms.clone().peekable());
            while let Some(first) = left.next() {
                let Some(binding) = binding_of(first) else { continue };
                let last =
                    std::iter::from_fn(|| left.next_if(|&next| binding_of(next) == Some(binding))).last();
                let bits = atoms[first as usize].bits.start..atoms[last.unwrap_or(first) as usize].bits.end;
                self.describer.describe(&self.bindings.all[binding], bits, &mut pieces);
            }
            pieces.finish(variable.bits);
            let stretches = &mut self.stretches[number as usize];
            if stretches.last().map_or(&[][..], |last| &last.location) != self.scratch {
                stretches.last_mut().into_iter().for_each(|last| last.end = here);
                stretches.push(Stretch { start: here, end: here, location: self.scratch[..].into() });
            }
        }
    }
}

impl Variable {
    /// Keeps what matters to a scope with these ranges. `None` if it has no code.
    fn within(node: MetadataId, scope: ScopeId, ranges: &[Range<u32>], all: Vec<Stretch>) -> Option<Self> {
        let whole = Bound::at(ranges.first()?.start)..Bound::at(ranges.last()?.end);
        // The first and the last part of a stretch that are in the scope.
        let clip = |start: Bound, end: Bound| {
            let first = ranges.partition_point(|range| Bound::at(range.end) <= start);
            let after = ranges.partition_point(|range| Bound::at(range.start) < end);
            (first < after && start < end).then(|| {
                (start.max(Bound::at(ranges[first].start)), end.min(Bound::at(ranges[after - 1].end)))
            })
        };
        let mut stretches: Vec<Stretch> = Vec::new();
        for stretch in all.into_iter().filter(|each| !each.location.is_empty()) {
            let Some((start, end)) = clip(stretch.start, stretch.end) else { continue };
            match stretches.last_mut() {
                Some(last) if last.location == stretch.location && clip(last.end, start).is_none() => {
                    last.end = end
                }
                _ => stretches.push(Stretch { start, end, ..stretch }),
            }
        }
        let throughout = stretches.pop_if(|last| (last.start..last.end) == whole);
        Some(Self {
            node,
            scope,
            location: throughout.map(|only| only.location).unwrap_or_default(),
            stretches,
        })
    }
}
