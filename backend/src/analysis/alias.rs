//! Whether two memory accesses can touch the same bytes.

use xllc_ir::metadata::{MetadataId, MetadataKind};
use xllc_ir::{AttributeFlags, Body, GlobalId, GlobalKind, Module, Op, Value};

use crate::tti::Tti;

/// How many instructions a pointer is traced through.
const REACH: usize = 12;

/// What a pointer is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Stack(Value),
    Global(GlobalId),
    /// A `noalias` or `byval` parameter.
    Exclusive(Value),
    /// Any other parameter.
    Parameter,
    Unknown,
}

impl Object {
    /// Whether the IR promises that the two share no byte that is written.
    pub fn is_apart_from(self, other: Self) -> bool {
        use Object::*;
        match (self, other) {
            (Unknown, _) | (_, Unknown) | (Parameter, Global(_) | Parameter) | (Global(_), Parameter) => {
                false
            }
            _ => self != other,
        }
    }
}

/// The `!alias.scope` and `!noalias` lists of an access, which inlining makes from `restrict` parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scopes {
    own: Option<MetadataId>,
    excluded: Option<MetadataId>,
}

impl Scopes {
    fn of(body: &Body, access: Value) -> Self {
        let list = |kind| body.attachment(access, kind).filter(|_| !body.repeats_alias_scopes);
        Self { own: list(MetadataKind::ALIAS_SCOPE), excluded: list(MetadataKind::NOALIAS) }
    }

    #[inline]
    pub fn may_overlap(self, other: Self, module: &Module) -> bool {
        let excludes = |one: Self, other: Self| {
            one.own
                .zip(other.excluded)
                .is_some_and(|(own, excluded)| module.metadata.scopes_exclude(own, excluded))
        };
        !excludes(self, other) && !excludes(other, self)
    }
}

/// The bytes that a load, a store or an atomic operation touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub object: Object,
    /// The address is `base + offset`, where `None` stands for the global that is the object.
    pub base: Option<Value>,
    pub offset: i64,
    pub size: u64,
    pub space: u32,
    pub tbaa: Option<MetadataId>,
    pub scopes: Scopes,
    /// Nothing writes it while the function runs.
    pub is_constant: bool,
}

/// A pointer as a base and a constant.
pub fn split_constant_offset(body: &Body, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..REACH {
        let Some([base, bytes]) = body.matches(pointer, Op::PtrAdd) else { break };
        let Some(bytes) = body.as_signed(bytes) else { break };
        (pointer, offset) = (base, offset.wrapping_add(bytes));
    }
    (pointer, offset)
}

fn derived_from(body: &Body, pointer: Value) -> Option<Value> {
    matches!(body.op(pointer), Op::PtrAdd | Op::Gep | Op::AddrSpaceCast).then(|| body.operand(pointer, 0))
}

pub fn underlying_object(module: &Module, body: &Body, mut pointer: Value) -> Object {
    for _ in 0..REACH {
        pointer = match body.op(pointer) {
            Op::Alloca => return Object::Stack(pointer),
            Op::Global => {
                let variable = body
                    .as_global(pointer)
                    .filter(|&(id, _)| matches!(module.globals[id].kind, GlobalKind::Variable(_)));
                // Declarations of no size, such as dynamic shared memory, may all name one place.
                let sized = variable.filter(|&(id, _)| module.size_of(module.globals[id].value_type) > 0);
                return sized.map_or(Object::Unknown, |(id, _)| Object::Global(id));
            }
            Op::Param => {
                let set = module.function(body.function).attributes.param(pointer.as_u32() as usize);
                let is_exclusive =
                    module.attributes(set).has(AttributeFlags::NOALIAS | AttributeFlags::BYVAL);
                return if is_exclusive { Object::Exclusive(pointer) } else { Object::Parameter };
            }
            // A pointer that a loop steps stays in the object where it started.
            Op::Phi if body.operand_count(pointer) == 2 => {
                let steps = |next: Value| {
                    std::iter::successors(Some(next), |&each| derived_from(body, each))
                        .take(REACH)
                        .any(|each| each == pointer)
                };
                match body.args(pointer) {
                    [start, next] | [next, start] if steps(next) => start,
                    _ => break,
                }
            }
            _ => match derived_from(body, pointer) {
                Some(source) => source,
                None => break,
            },
        };
    }
    Object::Unknown
}

impl Location {
    pub fn of(module: &Module, body: &Body, access: Value) -> Self {
        Self::of_bytes(module, body, access, module.store_size(body.accessed_type(access)))
    }

    /// For any instruction that touches at most `size` bytes from its first operand.
    pub fn of_bytes(module: &Module, body: &Body, access: Value, size: u64) -> Self {
        let pointer = body.operand(access, 0);
        let ((base, offset), object) =
            (split_constant_offset(body, pointer), underlying_object(module, body, pointer));
        let start = body.as_global(base).filter(|_| object != Object::Unknown).map(|(_, start)| start);
        let is_constant_global = matches!(object, Object::Global(id) if module.globals[id].as_variable().is_some_and(|each| each.constant));
        Self {
            object,
            base: start.is_none().then_some(base),
            offset: offset.wrapping_add(start.unwrap_or(0)),
            size,
            space: body.ty(pointer).address_space(),
            tbaa: body.attachment(access, MetadataKind::TBAA),
            scopes: Scopes::of(body, access),
            is_constant: is_constant_global
                || body.attachment(access, MetadataKind::INVARIANT_LOAD).is_some(),
        }
    }

    /// Whether the two may overlap, whichever trips of a loop they run in.
    pub fn may_ever_overlap(&self, other: &Self, module: &Module, tti: &Tti) -> bool {
        !self.object.is_apart_from(other.object)
            && self.scopes.may_overlap(other.scopes, module)
            && (self.space == other.space || tti.spaces_may_alias(self.space, other.space))
            && self
                .tbaa
                .zip(other.tbaa)
                .is_none_or(|(one, another)| module.metadata.tbaa_may_alias(one, another))
    }

    /// Whether the two may overlap when no instruction that computes their addresses runs between them.
    pub fn may_overlap(&self, other: &Self, module: &Module, tti: &Tti) -> bool {
        if self.base == other.base && self.object == other.object {
            let distance = other.offset.wrapping_sub(self.offset);
            return distance.unsigned_abs() < if distance >= 0 { self.size } else { other.size };
        }
        self.may_ever_overlap(other, module, tti)
    }
}
