//! Which value each variable has at each moment of the function as it was read.
//!
//! A variable is cut into *atoms* wherever one of its fragments starts or ends. Each record becomes an assignment of
//! a *binding* to a run of atoms, and a block starts with the bindings on which all its predecessors agree.
//!
//! An optimiser that tracks assignments keeps a variable's memory apart from its value. The variable is then in its
//! memory after a store that still exists, and has a value of its own after one that was deleted or put off.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::metadata::{MetadataId, MetadataKind};
use xllc_ir::{Block, Body, DebugOperand, DebugRecord, Module, Op, RecordKind, Value};

use super::expression::{Computation, Step};
use super::records::Record;
use super::scopes::{ScopeKey, Scopes};
use super::values::{ValueId, Values, constant_step};
use crate::analysis::Order;

/// These keep time and memory linear. What lies beyond them is shown as optimised out.
const MOST_ATOMS_OF_A_VARIABLE: usize = 128;
const MOST_BOUND_AT_A_BLOCK: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Moment(u32);
entity_impl!(Moment, "moment");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BindingId(u32);
entity_impl!(BindingId, "binding");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub operands: SmallVec<[ValueId; 1]>,
    pub steps: SmallVec<[Step; 2]>,
    pub gives: Gives,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gives {
    /// The variable's bits from this one on.
    Bits(u64),
    /// An address, to which this many bytes are added for that of the whole variable.
    Address(i64),
}

#[derive(Clone, Debug)]
pub struct SourceVariable {
    pub node: MetadataId,
    pub scope: ScopeKey,
    /// `u64::MAX` if it is not known.
    pub bits: u64,
    pub atoms: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub variable: u32,
    pub bits: Range<u64>,
    /// The binding that it has throughout, if it has one.
    pub fixed: PackedOption<BindingId>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub atoms: Range<u32>,
    pub binding: PackedOption<BindingId>,
}

#[derive(Clone, Debug, Default)]
pub struct Bindings {
    pub variables: Vec<SourceVariable>,
    pub atoms: Vec<Atom>,
    pub all: PrimaryMap<BindingId, Binding>,
    /// Block by block.
    pub assignments: Vec<Assignment>,
    /// A block, and the assignments in it that have happened.
    pub moments: PrimaryMap<Moment, (Block, Range<u32>)>,
    /// By block, in the order of the atoms.
    pub entries: Vec<Vec<(u32, BindingId)>>,
    /// By an instruction's list of attachments.
    moments_of_lists: Vec<PackedOption<Moment>>,
}

impl Bindings {
    pub fn moment_of(&self, body: &Body, instruction: Value) -> Option<Moment> {
        self.moments_of_lists.get(body.origin(instruction).attachments as usize)?.expand()
    }
}

/// A record in terms of variables and bindings.
struct Statement {
    variable: u32,
    bits: Range<u64>,
    binding: Option<BindingId>,
    is_declaration: bool,
    /// For a tracked assignment: the mark of its store, and the binding to the memory that this writes.
    store: Option<(MetadataId, BindingId)>,
}

/// What lives in one alloca: bits of variables, each with its binding.
type Residents = SmallVec<[(u32, Range<u64>, BindingId); 1]>;

struct Binder<'a> {
    module: &'a Module,
    bindings: Bindings,
    values: Values,
    variables: FxHashMap<ScopeKey, u32>,
    sizes: FxHashMap<MetadataId, (Option<MetadataId>, u64)>,
    computations: FxHashMap<MetadataId, Computation>,
    interned: FxHashMap<Binding, BindingId>,
    /// The variables whose assignments are tracked in each alloca, with their bindings to it.
    homes: FxHashMap<Value, Residents>,
    /// For each assignment, until atoms are known: its variable and its bits, and whether it only declares.
    assigned: Vec<(u32, Range<u64>, bool)>,
}

pub fn bind(module: &Module, body: &mut Body, order: &Order, records: &[DebugRecord]) -> (Bindings, Values) {
    let mut binder = Binder {
        module,
        bindings: Bindings::default(),
        values: Values::default(),
        variables: FxHashMap::default(),
        sizes: FxHashMap::default(),
        computations: FxHashMap::default(),
        interned: FxHashMap::default(),
        homes: FxHashMap::default(),
        assigned: Vec::new(),
    };
    let statements: Vec<Option<Statement>> = records.iter().map(|record| binder.read(body, record)).collect();
    let spans = binder.walk(body, order, records, &statements);
    binder.cut_atoms();
    if binder.bindings.assignments.iter().any(|each| !each.atoms.is_empty()) {
        binder.flow(body, order, &spans);
    }
    (binder.bindings, binder.values)
}

/// The value that an address is a constant away from.
fn split_address(module: &Module, body: &Body, address: Value) -> (Value, i64) {
    let back = |&(value, sum): &(Value, i64)| {
        constant_step(module, body, value).map(|(base, offset)| (base, sum.wrapping_add(offset)))
    };
    let start = (body.resolve(address), 0);
    std::iter::successors(Some(start), back)
        .take(8)
        .last()
        .filter(|last| body.op(last.0) == Op::Alloca)
        .unwrap_or(start)
}

impl Binder<'_> {
    fn read(&mut self, body: &Body, record: &DebugRecord) -> Option<Statement> {
        let metadata = &self.module.metadata;
        let inlined_at = metadata.location(record.location?)?.inlined_at;
        let &mut (scope, size) = self.sizes.entry(record.variable).or_insert_with(|| {
            let variable = Record::of(metadata, record.variable);
            // An array of no known size is not as large as its element.
            let types =
                Record::chain_of_types(metadata, variable.ty).find(|ty| ty.size > 0 || ty.elements.is_some());
            let size = types.map(|ty| ty.size).filter(|&size| size > 0).unwrap_or(u64::MAX);
            (variable.scope.filter(|_| variable.is_variable()), size)
        });
        let scope = (scope?, inlined_at);
        let variable = *self.variables.entry((record.variable, inlined_at)).or_insert_with(|| {
            self.bindings.variables.push(SourceVariable {
                node: record.variable,
                scope,
                bits: size,
                atoms: 0..0,
            });
            self.bindings.variables.len() as u32 - 1
        });
        let bits = self.computation(record.expression).fragment.clone().unwrap_or(0..size);
        let bits = Some(bits.start..bits.end.min(size)).filter(|bits| !bits.is_empty())?;
        let is_declaration = record.kind == RecordKind::Declare;
        let binding = self.binding(body, &record.operands, record.expression, bits.start, is_declaration);
        let store = record.store.as_ref().and_then(|store| {
            let address = store.address.as_ref()?;
            let memory =
                self.binding(body, std::slice::from_ref(address), store.expression, bits.start, true)?;
            if let &DebugOperand::Value(address) = address {
                let known = self.homes.entry(split_address(self.module, body, address).0).or_default();
                match known.iter_mut().find(|each| (each.0, each.2) == (variable, memory)) {
                    Some((_, all, _)) => *all = all.start.min(bits.start)..all.end.max(bits.end),
                    None => known.push((variable, bits.clone(), memory)),
                }
            }
            Some((store.id, memory))
        });
        Some(Statement { variable, bits, binding, is_declaration, store })
    }

    fn computation(&mut self, id: MetadataId) -> &Computation {
        self.computations.entry(id).or_insert_with(|| Computation::of(&self.module.metadata, id))
    }

    /// For the bits of a variable from `start` on.
    fn binding(
        &mut self,
        body: &Body,
        operands: &[DebugOperand],
        expression: MetadataId,
        start: u64,
        is_address: bool,
    ) -> Option<BindingId> {
        let (module, computation) = (self.module, self.computation(expression));
        let mut steps =
            SmallVec::<[Step; 2]>::from_slice(computation.steps.as_ref().filter(|_| !operands.is_empty())?);
        let (mut gives, mut base) = (Gives::Bits(start), None);
        if !computation.is_value && (is_address || steps.len() > 1) {
            // A value that is loaded last is the same as a variable at that address.
            if !is_address && steps.last() == Some(&Step::Load(0)) {
                steps.pop();
            }
            let mut offset = -((Some(start).filter(|start| start.is_multiple_of(8))? / 8) as i64);
            if let Some(&Step::Offset(last)) = steps.last() {
                offset = offset.wrapping_add(last);
                steps.pop();
            }
            if let (&[DebugOperand::Value(address)], [Step::Argument(0)]) = (operands, &steps[..]) {
                let (value, more) = split_address(module, body, address);
                (base, offset) = (Some([DebugOperand::Value(value)]), offset.wrapping_add(more));
            }
            gives = Gives::Address(offset);
        }
        let operands = base.as_ref().map_or(operands, |base| base);
        let operands =
            operands.iter().map(|each| self.values.follow(module, body, each)).collect::<Option<_>>()?;
        let entry = self.interned.entry(Binding { operands, steps, gives });
        Some(*entry.or_insert_with_key(|binding| self.bindings.all.push(binding.clone())))
    }

    fn assign(&mut self, variable: u32, bits: &Range<u64>, binding: Option<BindingId>, is_declaration: bool) {
        self.assigned.push((variable, bits.clone(), is_declaration));
        self.bindings.assignments.push(Assignment { atoms: 0..0, binding: binding.into() });
    }

    /// Makes the assignments and gives each instruction its moment. Returns the assignments of each block.
    fn walk(
        &mut self,
        body: &mut Body,
        order: &Order,
        records: &[DebugRecord],
        statements: &[Option<Statement>],
    ) -> Vec<Range<u32>> {
        let mark_kind = self.module.metadata.kind("DIAssignID");
        // For each mark, whether its store has been met, and the statements that have waited for it.
        let mut stores: FxHashMap<MetadataId, (bool, SmallVec<[&Statement; 1]>)> = FxHashMap::default();
        let (mut spans, mut instructions) = (vec![0..0; body.block_count()], Vec::new());
        for &block in order.blocks() {
            let first = records.partition_point(|record| record.block < block);
            let mut own = records
                .iter()
                .zip(statements)
                .skip(first)
                .take_while(|each| each.0.block == block)
                .peekable();
            let start = self.assigned.len() as u32;
            // An instruction that the reader added later stands where the next of the file's does.
            instructions.extend(body.instructions(block).rev().scan(u32::MAX, |least, each| {
                *least = each.as_u32().min(*least);
                Some((each, *least))
            }));
            while let Some((instruction, number)) = instructions.pop() {
                while let Some((_, statement)) = own.next_if(|each| each.0.before <= number) {
                    let Some(statement) = statement else { continue };
                    let mut binding = statement.binding;
                    if let Some((mark, memory)) = statement.store {
                        match stores.entry(mark).or_default() {
                            (true, _) => binding = Some(memory),
                            (false, waiting) => waiting.push(statement),
                        }
                    }
                    self.assign(statement.variable, &statement.bits, binding, statement.is_declaration);
                }
                self.give_moment(body, instruction, (block, start..self.assigned.len() as u32));
                if !self.homes.is_empty() {
                    self.note_writes(body, instruction, mark_kind, &mut stores);
                }
            }
            spans[block.index()] = start..self.assigned.len() as u32;
        }
        spans
    }

    fn give_moment(&mut self, body: &mut Body, instruction: Value, now: (Block, Range<u32>)) {
        let Bindings { moments, moments_of_lists, .. } = &mut self.bindings;
        let moment = match moments.last() {
            Some((moment, last)) if *last == now => moment,
            _ => moments.push(now),
        };
        moments_of_lists.resize(body.own_attachments(instruction) as usize, None.into());
        moments_of_lists.push(moment.into());
    }

    /// Puts variables back in their memory after a store that was put off, or anything else that may write there.
    fn note_writes(
        &mut self,
        body: &Body,
        instruction: Value,
        mark_kind: MetadataKind,
        stores: &mut FxHashMap<MetadataId, (bool, SmallVec<[&Statement; 1]>)>,
    ) {
        if let Some(mark) = body.attachment(instruction, mark_kind) {
            for statement in stores.insert(mark, (true, SmallVec::new())).into_iter().flat_map(|each| each.1)
            {
                self.assign(statement.variable, &statement.bits, statement.store.map(|store| store.1), false);
            }
        } else if body.op(instruction).is_call() || body.op(instruction) == Op::Store {
            for operand in body.operands(instruction).filter(|&each| body.ty(each).is_ptr()) {
                let homes = self.homes.get(&split_address(self.module, body, operand).0).cloned();
                homes
                    .iter()
                    .flatten()
                    .for_each(|(variable, bits, memory)| self.assign(*variable, bits, Some(*memory), false));
            }
        }
    }

    fn cut_atoms(&mut self) {
        let Bindings { variables, atoms, assignments, all, .. } = &mut self.bindings;
        let mut by_variable: Vec<usize> = (0..assignments.len()).collect();
        by_variable.sort_by_key(|&index| self.assigned[index].0);
        let mut cuts = Vec::new();
        for own in by_variable.chunk_by(|&one, &other| self.assigned[one].0 == self.assigned[other].0) {
            let (variable, first) = (self.assigned[own[0]].0, atoms.len() as u32);
            cuts.clear();
            cuts.extend(
                own.iter().flat_map(|&index| [self.assigned[index].1.start, self.assigned[index].1.end]),
            );
            cuts.sort_unstable();
            cuts.dedup();
            let (leader, whole) = (assignments[own[0]].binding, cuts[0]..cuts[cuts.len() - 1]);
            let stays_in_memory = leader.expand().is_some_and(|id| {
                let is_home = |homes: &SmallVec<[_; 1]>| homes.contains(&(variable, whole.clone(), id));
                let alloca = self.values.original(all[id].operands[0]);
                own.iter().all(|&index| assignments[index].binding == leader)
                    && alloca.and_then(|alloca| self.homes.get(&alloca)).is_some_and(is_home)
            });
            if stays_in_memory {
                atoms.push(Atom { variable, bits: whole, fixed: leader });
            } else if cuts.len() <= MOST_ATOMS_OF_A_VARIABLE {
                atoms.extend(cuts.windows(2).map(|cut| Atom {
                    variable,
                    bits: cut[0]..cut[1],
                    fixed: None.into(),
                }));
                let atom_at = |bit: u64| first + cuts.partition_point(|&cut| cut < bit) as u32;
                for &index in own {
                    assignments[index].atoms =
                        atom_at(self.assigned[index].1.start)..atom_at(self.assigned[index].1.end);
                }
                fix_declared(atoms, assignments, own, |index| self.assigned[index].2);
            }
            variables[variable as usize].atoms = first..atoms.len() as u32;
        }
    }

    /// For each variable, the first and the last block in `order` that can see it or that assign it.
    fn reaches(&self, body: &Body, order: &Order, spans: &[Range<u32>]) -> Vec<(u32, u32)> {
        let metadata = &self.module.metadata;
        let join = |one: (u32, u32), other: (u32, u32)| (one.0.min(other.0), one.1.max(other.1));
        let (mut scopes, mut of_scopes, mut last) = (Scopes::new(MetadataId(0)), Vec::new(), None);
        let mut reaches = vec![(u32::MAX, 0); self.bindings.variables.len()];
        for (position, &block) in (0..).zip(order.blocks()) {
            let locations =
                body.instructions(block).filter_map(|each| body.attachment(each, MetadataKind::DBG));
            for id in locations.filter(|&id| last.replace((id, block)) != Some((id, block))) {
                let Some(location) = metadata.location(id) else { continue };
                let scope = scopes.find(metadata, (location.scope, location.inlined_at)).0.index();
                of_scopes.resize(scopes.count(), (u32::MAX, 0));
                of_scopes[scope] = join(of_scopes[scope], (position, position));
            }
            for index in spans[block.index()].clone() {
                let reach = &mut reaches[self.assigned[index as usize].0 as usize];
                *reach = join(*reach, (position, position));
            }
        }
        let parents: Vec<_> = scopes.all().map(|(_, scope)| scope.parent).collect();
        for (scope, parent) in
            parents.into_iter().enumerate().rev().filter_map(|(at, parent)| Some((at, parent?)))
        {
            of_scopes[parent.index()] = join(of_scopes[parent.index()], of_scopes[scope]);
        }
        for (reach, variable) in reaches.iter_mut().zip(&self.bindings.variables) {
            let own = of_scopes.get(scopes.find(metadata, variable.scope).0.index());
            *reach = own.map_or(*reach, |&own| join(*reach, own));
        }
        reaches
    }

    fn flow(&mut self, body: &Body, order: &Order, spans: &[Range<u32>]) {
        let reaches = self.reaches(body, order, spans);
        let Bindings { atoms, assignments, .. } = &self.bindings;
        let mut bound = vec![PackedOption::<BindingId>::default(); atoms.len()];
        let (mut touched, mut exit) = (Vec::new(), Vec::new());
        let entries = super::flow::meet_over_paths(body, order, |block, entry, hand_on| {
            for &(atom, binding) in entry {
                bound[atom as usize] = PackedOption::from(Some(binding));
                touched.push(atom);
            }
            for Assignment { atoms, binding } in
                spans[block.index()].clone().map(|index| &assignments[index as usize])
            {
                atoms.clone().for_each(|atom| bound[atom as usize] = *binding);
                touched.extend(atoms.clone());
            }
            touched.sort();
            exit.clear();
            exit.extend(touched.drain(..).filter_map(|atom| Some((atom, bound[atom as usize].take()?))));
            for next in body.successors(block) {
                let is_seen = |&&(atom, _): &&(u32, BindingId)| {
                    let (first, last) = reaches[atoms[atom as usize].variable as usize];
                    (first..=last).contains(&order.position(next))
                };
                hand_on(next, &mut exit.iter().filter(is_seen).take(MOST_BOUND_AT_A_BLOCK).copied());
            }
        });
        self.bindings.entries = entries;
    }
}

/// An atom that is only ever declared at one address is there throughout. `own` are a variable's assignments.
fn fix_declared(
    atoms: &mut [Atom],
    assignments: &mut [Assignment],
    own: &[usize],
    declares: impl Fn(usize) -> bool,
) {
    let mut is_disputed = false;
    for &index in own.iter().filter(|&&index| declares(index) && assignments[index].binding.is_some()) {
        let Assignment { atoms: run, binding } = assignments[index].clone();
        for atom in run {
            let old = std::mem::replace(&mut atoms[atom as usize].fixed, binding);
            is_disputed |= old.is_some() && old != binding;
        }
    }
    for &index in own {
        let run = &mut assignments[index].atoms;
        let assigned = &mut atoms[run.start as usize..run.end as usize];
        if is_disputed {
            assigned.iter_mut().for_each(|atom| atom.fixed = None.into());
        } else if assigned.iter().all(|atom| atom.fixed.is_some()) {
            *run = 0..0;
        }
    }
}
