//! The values that variables are bound to, on their way from the IR to virtual registers.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use xllc_ir::{Body, Constant, ConstantKind, DebugOperand, GlobalId, Module, Op, Type, Value, mask};

use crate::emit::evaluate;
use crate::machine::{Reg, Slot, Symbol};

/// A longer vector or aggregate is not followed.
const MOST_PARTS: usize = 16;
const MOST_DERIVATIONS: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Held {
    /// Until selection.
    Ir(Value),
    Register(Reg),
    Bits(u64),
    Address(GlobalId, i64),
    SlotAddress(Slot),
    /// The address of the stack argument at this offset, and what it holds.
    ArgumentAddress(i64),
    Argument(i64),
    Lost,
}

/// The low `bits` of what is held. A value's parts follow each other without gaps.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub held: Held,
    pub bits: u32,
}

/// How a value follows from another.
#[derive(Clone, Copy, Debug)]
pub enum Derivation {
    /// Also for a truncation, with 0.
    Offset(i64),
    Extension {
        signed: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Followed {
    pub bits: u32,
    pub parts: SmallVec<[Part; 1]>,
    /// For when it gets no register of its own.
    pub derived: Option<(ValueId, Derivation)>,
    /// For a parameter, where it arrives.
    pub arrival: Held,
    ty: Type,
}

#[derive(Clone, Debug, Default)]
pub struct Values {
    pub(super) all: PrimaryMap<ValueId, Followed>,
    numbers: FxHashMap<DebugOperand, ValueId>,
}

/// The operand and the constant that an address or a sum adds to it.
pub(super) fn constant_step(module: &Module, body: &Body, value: Value) -> Option<(Value, i64)> {
    let offset = match body.op(value) {
        _ if body.ty(value).is_vector() => return None,
        Op::Add | Op::PtrAdd => body.as_signed(body.operand(value, 1))?,
        Op::Sub => body.as_signed(body.operand(value, 1))?.wrapping_neg(),
        Op::Gep => {
            let mut indices =
                body.operands(value).skip(1).map(|index| body.as_signed(index).map(|each| each as u64));
            let mut ty = body.element_type(value);
            let mut offset = module.size_of(ty).wrapping_mul(indices.next().unwrap_or(Some(0))?);
            for index in indices {
                let member = module.types.member(ty, index?)?;
                (offset, ty) = (offset.wrapping_add(module.member_offset(ty, index?)), member);
            }
            offset as i64
        }
        _ => return None,
    };
    Some((body.operand(value, 0), offset))
}

fn derivation(module: &Module, body: &Body, value: Value) -> Option<(Value, Derivation)> {
    let bits = |value: Value| module.layout.total_bits(body.ty(value));
    let derivation = match body.op(value) {
        Op::ZExt | Op::SExt => Derivation::Extension { signed: body.op(value) == Op::SExt },
        Op::Trunc | Op::Freeze | Op::Bitcast => Derivation::Offset(0),
        Op::PtrToInt | Op::IntToPtr if bits(value) <= bits(body.operand(value, 0)) => Derivation::Offset(0),
        _ => {
            return constant_step(module, body, value)
                .map(|(base, offset)| (base, Derivation::Offset(offset)));
        }
    };
    let source = body.operand(value, 0);
    [value, source].iter().all(|&each| is_scalar(body.ty(each))).then_some((source, derivation))
}

fn is_scalar(ty: Type) -> bool {
    !ty.is_vector() && (ty.is_int() || ty.is_float() || ty.is_ptr())
}

/// 0 for what is not followed: aggregates, and vectors whose lanes are no whole bytes.
fn followed_bits(module: &Module, ty: Type) -> u32 {
    let is_followed = is_scalar(ty) || ty.is_vector() && module.layout.scalar_bits(ty).is_multiple_of(8);
    if is_followed { module.layout.total_bits(ty) } else { 0 }
}

/// Debug information must not make the linker look for a symbol.
fn address(module: &Module, id: GlobalId, offset: i64) -> Held {
    let global = &module.globals[id];
    if global.is_defined() && global.thread_local.is_none() && !global.is_reserved() {
        Held::Address(id, offset)
    } else {
        Held::Lost
    }
}

fn constant_parts(module: &Module, constant: &Constant, bits: u32) -> SmallVec<[Part; 1]> {
    let word = |index: u32| match &constant.kind {
        ConstantKind::Undef | ConstantKind::Poison => Held::Lost,
        ConstantKind::Zero => Held::Bits(0),
        ConstantKind::Wide(words) => Held::Bits(words.get(index as usize).copied().unwrap_or(0)),
        &ConstantKind::Bits(bits) => Held::Bits(if index == 0 { bits } else { 0 }),
        _ => match evaluate(module, constant).map(|each| (each.plus, each.minus, each.offset)) {
            Ok((Some(Symbol::Global(id)), None, offset)) if bits <= 64 => address(module, id, offset),
            Ok((None, None, number)) if bits <= 64 => Held::Bits(number as u64),
            _ => Held::Lost,
        },
    };
    let part = |index: u32| Part { held: word(index), bits: (bits - 64 * index).min(64) };
    (0..bits.div_ceil(64)).take(MOST_PARTS).map(part).collect()
}

impl Values {
    /// `None` for an operand that says nothing.
    pub(super) fn follow(&mut self, module: &Module, body: &Body, operand: &DebugOperand) -> Option<ValueId> {
        self.follow_to_depth(module, body, operand, MOST_DERIVATIONS)
    }

    fn follow_to_depth(
        &mut self,
        module: &Module,
        body: &Body,
        operand: &DebugOperand,
        depth: u32,
    ) -> Option<ValueId> {
        if let Some(&known) = self.numbers.get(operand) {
            return Some(known);
        }
        let ty = match operand {
            &DebugOperand::Value(value) => body.ty(value),
            DebugOperand::Constant(Constant { kind: ConstantKind::Undef | ConstantKind::Poison, .. })
            | DebugOperand::Awaited(_) => return None,
            DebugOperand::Constant(constant) => constant.ty,
        };
        let bits = Some(followed_bits(module, ty)).filter(|&bits| bits > 0)?;
        let (parts, derived) = match *operand {
            DebugOperand::Constant(ref constant) => (constant_parts(module, constant, bits), None),
            DebugOperand::Value(value) => {
                let derived = derivation(module, body, body.resolve(value)).filter(|_| depth > 0).and_then(
                    |(source, how)| {
                        Some((
                            self.follow_to_depth(module, body, &DebugOperand::Value(source), depth - 1)?,
                            how,
                        ))
                    },
                );
                (smallvec![Part { held: Held::Ir(value), bits }], derived)
            }
            DebugOperand::Awaited(_) => return None,
        };
        let id = self.all.push(Followed { bits, parts, derived, arrival: Held::Lost, ty });
        self.numbers.insert(operand.clone(), id);
        Some(id)
    }

    /// Before any pass has run, the instruction or the parameter that is followed.
    pub(super) fn original(&self, id: ValueId) -> Option<Value> {
        if let Held::Ir(value) = self.all[id].parts.first()?.held { Some(value) } else { None }
    }

    /// Follows each value of an illegal type into its legal `pieces`, of which there are none for any other.
    pub fn split(
        &mut self,
        module: &Module,
        body: &Body,
        mut pieces: impl FnMut(Value) -> SmallVec<[Value; 4]>,
    ) {
        for followed in self.all.values_mut() {
            let [Part { held: Held::Ir(value), bits }] = followed.parts[..] else { continue };
            let pieces = pieces(body.resolve(value));
            if pieces.is_empty() {
                continue;
            }
            let (ty, mut left) = (followed.ty, bits);
            let lane_bits = |ty: Type| module.layout.scalar_bits(ty);
            let part = |&piece: &Value| {
                let held = body.ty(piece);
                let (own, is_alike) = match (ty.is_vector(), held.is_vector()) {
                    // A lane that is alone in a register may have been promoted.
                    (true, false) => (lane_bits(ty), pieces.len() == ty.lanes() as usize),
                    (true, true) => (module.layout.total_bits(held), lane_bits(held) == lane_bits(ty)),
                    (false, _) => (module.layout.total_bits(held), true),
                };
                let is_converted = held.is_float() && lane_bits(held) != lane_bits(ty);
                let bits = own.min(left);
                left -= bits;
                (is_alike && !is_converted).then_some(Part { held: Held::Ir(piece), bits })
            };
            let is_intact = body.intact_bits(value) == u64::MAX;
            let parts = pieces.iter().take(MOST_PARTS).map(part).collect::<Option<_>>();
            followed.parts = parts.filter(|_| is_intact).unwrap_or_default();
        }
    }

    /// Says where a parameter is at the function's start, whether or not anything uses it.
    pub fn arrive(&mut self, parameter: Value, held: Held) {
        if let Some(&id) = self.numbers.get(&DebugOperand::Value(parameter)) {
            self.all[id].arrival = held;
        }
    }

    /// Leaves the IR. `selected` says what selection has made of an instruction or a parameter.
    pub fn select(&mut self, module: &Module, body: &Body, selected: impl Fn(Value) -> Held) {
        for part in self.all.values_mut().flat_map(|each| &mut each.parts) {
            let Held::Ir(original) = part.held else { continue };
            let value = body.resolve(original);
            part.held = match (body.as_bits(value), body.as_global(value)) {
                _ if mask(part.bits) & !body.intact_bits(original) != 0 => Held::Lost,
                (Some(bits), _) if part.bits <= 64 => Held::Bits(bits),
                (_, Some((id, offset))) => address(module, id, offset),
                _ => selected(value),
            };
        }
    }

    /// Gives each register to `change`, which says where its value now is, if anywhere.
    pub fn rename(&mut self, mut change: impl FnMut(Reg) -> Option<Reg>) {
        for followed in self.all.values_mut() {
            for held in followed.parts.iter_mut().map(|part| &mut part.held).chain([&mut followed.arrival]) {
                if let Held::Register(reg) = *held {
                    *held = Some(reg)
                        .filter(|reg| !reg.is_physical())
                        .and_then(&mut change)
                        .map_or(Held::Lost, Held::Register);
                }
            }
        }
    }

    /// Once no more registers will go: chooses for each value the best way to find it, and drops the others.
    pub(super) fn settle(&mut self) {
        // What a value is derived from comes before it.
        let mut is_fixed_address = Vec::with_capacity(self.all.len());
        for followed in self.all.values_mut() {
            let is_lost = followed.parts.iter().all(|part| part.held == Held::Lost);
            if matches!(followed.arrival, Held::Argument(_) | Held::ArgumentAddress(_))
                || is_lost && followed.arrival != Held::Lost
            {
                followed.parts = smallvec![Part { held: followed.arrival, bits: followed.bits }];
            }
            followed.arrival = Held::Lost;
            let from_fixed = followed.derived.is_some_and(|(source, _)| is_fixed_address[source.0 as usize]);
            if from_fixed || is_lost && followed.derived.is_some() {
                followed.parts.clear();
            } else {
                followed.derived = None;
            }
            let is_fixed = |part: &Part| matches!(part.held, Held::SlotAddress(_) | Held::ArgumentAddress(_));
            is_fixed_address.push(from_fixed || followed.parts.iter().any(is_fixed));
        }
    }

    /// The registers that a value is found in, or derived from.
    pub(super) fn registers(&self, id: ValueId) -> impl Iterator<Item = Reg> {
        let chain = std::iter::successors(Some(&self.all[id]), |each| Some(&self.all[each.derived?.0]));
        chain.flat_map(|each| &each.parts).filter_map(|part| match part.held {
            Held::Register(reg) => Some(reg),
            _ => None,
        })
    }
}
