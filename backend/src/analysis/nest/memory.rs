//! The memory that a nest touches, grouped into arrays by the pointer that it is reached from.

use smallvec::{SmallVec, smallvec};
use xllc_ir::{AttributeFlags, Body, Intrinsic, Module, Op, Type, Value};

use super::dependence::{DependenceTest, Footprint};
use super::evolution::Evolution;
use super::space::Space;
use super::{Condition, Polynomial, Refusal, Symbol};
use crate::analysis::Loop;
use crate::analysis::alias::{Object, underlying_object};

/// The dependence test looks at every pair of these.
const MOST_FOOTPRINTS: usize = 96;

/// One pointer operand through which an instruction reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct MemoryUse {
    pub instruction: Value,
    pub operand: usize,
    pub writes: bool,
    /// `None` for a read at an irregular address, of an object that the nest does not write.
    pub array: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub base: Symbol,
    pub is_written: bool,
    /// The offset of its first touched byte is no less than the least of these, each being the greatest of its list.
    pub starts: Vec<Vec<Polynomial>>,
    /// The same for the negated offset of the end.
    pub negated_ends: Vec<Vec<Polynomial>>,
    object: Object,
    /// With whether each is written.
    footprints: Vec<(Footprint, bool)>,
}

/// Whether a call only informs the optimiser, so that a copy of the nest can do without it.
pub fn is_hint(module: &Module, body: &Body, value: Value) -> bool {
    matches!(body.intrinsic(module, value), Some(Intrinsic::Assume | Intrinsic::ScopeDeclaration))
}

/// The pointer operands of an instruction, each with whether it writes; or why it cannot run in another thread.
fn pointers(module: &Module, body: &Body, value: Value) -> Result<SmallVec<[(usize, bool); 2]>, Refusal> {
    let op = body.op(value);
    let is_any_of =
        |family: &[Intrinsic]| body.intrinsic(module, value).is_some_and(|each| family.contains(&each));
    let is_plain = || {
        let mut pointers = body.arguments(value).map(|each| body.ty(each)).filter(|ty| ty.is_ptr());
        body.as_bits(body.operand(value, 4)) == Some(0) && pointers.all(|ty| ty.address_space() == 0)
    };
    Ok(match op {
        Op::Load | Op::Store if body.access(value).is_plain() => smallvec![(0, op == Op::Store)],
        Op::Call if is_any_of(&[Intrinsic::Memset]) && is_plain() => smallvec![(1, true)],
        Op::Call if is_any_of(&[Intrinsic::Memcpy, Intrinsic::Memmove]) && is_plain() => {
            smallvec![(1, true), (2, false)]
        }
        Op::Call if is_hint(module, body, value) || is_pure_call(module, body, value) => smallvec![],
        _ if op.is_call() => {
            let callee = body.callee(value).map(|id| format!("`{}`", module.globals[id].display_name()));
            return Err(format!("it calls {}", callee.as_deref().unwrap_or("unknown code")));
        }
        _ if op.is_access() || op == Op::Fence => return Err("it has a volatile or atomic access".into()),
        Op::Phi | Op::Jump | Op::Branch | Op::Switch | Op::JumpTable => smallvec![],
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => smallvec![],
        _ if op.effects().is_empty() && !matches!(op, Op::Part | Op::Pack) => smallvec![],
        _ => return Err(format!("it has the instruction `{}`", op.name())),
    })
}

/// A function without effects may still tell which thread runs it, as `pthread_self` and `__errno_location` do. Only
/// one that makes numbers from numbers counts as pure.
fn is_pure_call(module: &Module, body: &Body, call: Value) -> bool {
    use AttributeFlags as A;
    let flags = body.call_flags(module, call);
    let is_number = |value: Value| body.ty(value).element().is_int() || body.ty(value).element().is_float();
    flags.contains(A::NO_READ | A::NO_WRITE | A::NOUNWIND | A::WILLRETURN)
        && !flags.contains(A::CONVERGENT)
        && body.callee(call).is_some()
        && body.call(call).bundles.is_empty()
        && body.operand_count(call) > 1
        && body.arguments(call).chain([call]).all(is_number)
}

/// Adds a list of bounds, unless another differs from it only by constants that make it no higher.
fn add_bounds(lists: &mut Vec<Vec<Polynomial>>, list: Vec<Polynomial>) {
    let covers = |low: &[Polynomial], high: &[Polynomial]| {
        low.len() == high.len()
            && low.iter().zip(high).all(|(low, high)| (high - low).as_number().is_some_and(|gap| gap >= 0))
    };
    if !lists.iter().any(|known| covers(known, &list)) {
        lists.retain(|known| !covers(&list, known));
        lists.push(list);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub uses: Vec<MemoryUse>,
    pub arrays: Vec<Array>,
}

impl Memory {
    /// Finds the uses, which have no arrays yet. Refuses a nest with any other effect.
    pub(super) fn scan(
        module: &Module,
        body: &Body,
        instructions: impl Iterator<Item = Value>,
    ) -> Result<Self, Refusal> {
        let mut uses = Vec::new();
        for instruction in instructions {
            if body.operands(instruction).any(|each| matches!(body.ty(each), Type::TOKEN | Type::X86_AMX)) {
                return Err("it has a value that cannot be stored".into());
            }
            for (operand, writes) in pointers(module, body, instruction)? {
                if body.ty(body.operand(instruction, operand)) != Type::PTR {
                    return Err("it accesses another address space".into());
                }
                uses.push(MemoryUse { instruction, operand, writes, array: None });
            }
        }
        Ok(Self { uses, arrays: Vec::new() })
    }

    pub(super) fn find_arrays(&mut self, evolution: &mut Evolution) -> Result<(), Refusal> {
        let (module, body) = (evolution.module, evolution.body);
        let (mut irregular, mut footprint_count) = (Vec::new(), 0);
        for each in &mut self.uses {
            let object = underlying_object(module, body, body.operand(each.instruction, each.operand));
            let Some((base, footprint)) = evolution.ask(|evolution| footprint(evolution, each)) else {
                if each.writes {
                    return Err("it writes at an address that is not affine".into());
                }
                irregular.push(object);
                continue;
            };
            let index = self.arrays.iter().position(|array| array.base == base).unwrap_or_else(|| {
                let (starts, negated_ends, footprints) = Default::default();
                self.arrays.push(Array { base, is_written: false, starts, negated_ends, object, footprints });
                self.arrays.len() - 1
            });
            let array = &mut self.arrays[index];
            array.is_written |= each.writes;
            match array.footprints.iter_mut().find(|known| known.0 == footprint) {
                Some(known) => known.1 |= each.writes,
                None if footprint_count == MOST_FOOTPRINTS => return Err("it has too many accesses".into()),
                None => {
                    array.footprints.push((footprint, each.writes));
                    footprint_count += 1;
                }
            }
            each.array = Some(index);
        }
        let is_written = |&object: &Object| {
            self.arrays.iter().any(|array| array.is_written && !array.object.is_apart_from(object))
        };
        if irregular.iter().any(is_written) {
            return Err("it reads at an address that is not affine, which it might also write".into());
        }
        Ok(())
    }

    /// Works out how far each array reaches, and returns the condition under which that is right.
    pub(super) fn find_extents(&mut self, space: &Space) -> Result<Condition, Refusal> {
        let mut signs = Vec::new();
        for Array { footprints, starts, negated_ends, .. } in &mut self.arrays {
            for (footprint, _) in footprints {
                for (edge, lists) in
                    [(footprint.start.clone(), &mut *starts), (-footprint.end(), &mut *negated_ends)]
                {
                    let bounds = space.least(&edge, footprint.block);
                    if bounds.each.is_empty() {
                        return Err("the range of an address is not known".into());
                    }
                    add_bounds(lists, bounds.each);
                    signs.push(bounds.signs);
                }
            }
        }
        Ok(Condition::all(signs))
    }

    /// The condition under which the trips of `carrier`, which holds every use of a written array, do not meet in any
    /// one array.
    pub(super) fn independent(&self, space: &Space, carrier: Loop) -> Condition {
        let test = DependenceTest::new(space, carrier);
        let pairs = self.arrays.iter().flat_map(|array| {
            let all = &array.footprints;
            all.iter().enumerate().flat_map(|(index, one)| all[index..].iter().map(move |other| (one, other)))
        });
        Condition::all(
            pairs
                .filter(|(one, other)| one.1 || other.1)
                .map(|(one, other)| test.independent(&one.0, &other.0)),
        )
    }

    /// The sizes of the block moves in a loop's own blocks, at their largest.
    pub(super) fn moved_bytes(&self, space: &Space, each: Loop) -> impl Iterator<Item = Polynomial> {
        let footprints =
            self.arrays.iter().flat_map(|array| &array.footprints).map(|(footprint, _)| footprint);
        let moves = footprints.filter(move |footprint| {
            space.loops.of(footprint.block) == Some(each)
                && footprint.size.as_number().is_none_or(|size| size > 64)
        });
        moves.filter_map(|footprint| Some(-space.least(&-&footprint.size, footprint.block).each.first()?))
    }

    /// The pairs of arrays whose overlap only a check can rule out.
    pub fn suspect_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let all = (0..self.arrays.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        all.filter(|&(first, second)| {
            let (one, other) = (&self.arrays[first], &self.arrays[second]);
            (one.is_written || other.is_written) && !one.object.is_apart_from(other.object)
        })
    }
}

/// An address as the pointer that it is derived from and an offset.
pub fn split_address(address: &Polynomial) -> Option<(Symbol, Polynomial)> {
    let base = address.symbols().find(|symbol| symbol.is_address())?;
    let offset = address - base;
    (!offset.is_lost() && !offset.has(Symbol::is_address)).then_some((base, offset))
}

fn footprint(evolution: &mut Evolution, each: &MemoryUse) -> Option<(Symbol, Footprint)> {
    let (body, instruction) = (evolution.body, each.instruction);
    let block = body.block_of(instruction);
    let (base, start) = split_address(&evolution.of(body.operand(instruction, each.operand), block)?)?;
    let size = match body.op(instruction) {
        Op::Call => evolution.exact(body.operand(instruction, 3), false, block)?,
        _ => i64::try_from(evolution.module.store_size(body.accessed_type(instruction))).ok()?.into(),
    };
    Some((base, Footprint { start, size, block }))
}
