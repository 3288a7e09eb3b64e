//! Vectors that cross a call in another form than they are held in, and results that are returned through memory.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::TargetLowering;
use xllc_backend::vectors::Passing;
use xllc_ir::{Access, Bundle, Op, TailKind, Type, Value};

use super::Legalizer;
use super::pieces::{Piece, Pieces};

type Exprs<'e> = SmallVec<[Expr<'e>; 8]>;

fn lanes(vector: Expr<'_>) -> impl Iterator<Item = Expr<'_>> {
    (0..vector.ty.lanes())
        .map(move |lane| vector.emitter.with(|builder| builder.extract_element(vector.value, lane)))
}

/// The integers with as many bits as the lanes of a vector.
fn integers_like(vector: Expr) -> Type {
    vector.ty.with_element(Type::int(vector.bits()))
}

fn to_parts<'e>(target: &dyn TargetLowering, vector: Expr<'e>, passing: Passing) -> Exprs<'e> {
    if let Passing::Packed { carrier, word } = passing {
        let is_pointer = vector.ty.element().is_ptr();
        let bits = vector.cast(if is_pointer { Op::PtrToInt } else { Op::Bitcast }, integers_like(vector));
        let carried =
            bits.resize(vector.ty.with_element(carrier.element()), true).first_lanes(carrier.lanes());
        return match carrier.lanes() * carrier.bits() / (word.lanes() * word.bits()) {
            1 => smallvec::smallvec![carried.bits_as(word)],
            count if word.is_vector() => {
                let all = carried.bits_as(Type::vector(word.element(), count * word.lanes()));
                (0..count)
                    .map(|at| all.pick((0..word.lanes()).map(|lane| Some(at * word.lanes() + lane))))
                    .collect()
            }
            count => lanes(carried.bits_as(Type::vector(word, count))).collect(),
        };
    }
    let parts = target.parts(vector.emitter.module, vector.ty.element());
    let mut words = Exprs::new();
    for lane in lanes(vector) {
        if target.is_legal(lane.ty) {
            words.push(lane);
        } else {
            words.extend(parts.iter().map(|part| (lane.to_bits() >> (8 * part.offset as u32)).to(part.ty)));
        }
    }
    words
}

fn from_parts<'e>(target: &dyn TargetLowering, parts: &[Expr<'e>], ty: Type, passing: Passing) -> Expr<'e> {
    let (emitter, element) = (parts[0].emitter, ty.element());
    let integer = Type::int(emitter.module.layout.scalar_bits(ty));
    if let Passing::Packed { carrier, word } = passing {
        let joined = match *parts {
            [only] => only,
            _ if word.is_vector() => crate::intrinsics::concatenate(parts),
            _ => emitter.op(Op::BuildVector, Type::vector(word, parts.len() as u32), parts),
        };
        let bits = joined.bits_as(carrier).first_lanes(ty.lanes()).to(ty.with_element(integer));
        return bits.cast(if element.is_ptr() { Op::IntToPtr } else { Op::Bitcast }, ty);
    }
    let lane = |words: &[Expr<'e>]| {
        if target.is_legal(element) {
            return words[0];
        }
        let placed = (0u32..).zip(words).map(|(index, word)| word.to(integer) << (index * word.bits()));
        placed.reduce(|low, high| low | high).expect("a part").bits_as(element)
    };
    emitter.op(
        Op::BuildVector,
        ty,
        &parts.chunks(parts.len() / ty.lanes() as usize).map(lane).collect::<Exprs>(),
    )
}

impl Legalizer<'_> {
    /// Whether an instruction passes its values as the ABI says, and not as they are held.
    pub(super) fn follows_abi(&self, instruction: Value) -> bool {
        let body = &*self.builder.body;
        match body.op(instruction) {
            Op::Ret | Op::Param => true,
            Op::Call | Op::Invoke => {
                let is_intrinsic =
                    body.callee(instruction).is_some_and(|id| self.module.globals[id].is_reserved());
                !is_intrinsic && body.as_inline_asm(body.operand(instruction, 0)).is_none()
            }
            _ => false,
        }
    }

    fn passing(&self, ty: Type) -> Passing {
        if ty.is_vector() && !self.is_legal(ty) {
            self.target.vector_passing(self.module, ty)
        } else {
            Passing::AsHeld
        }
    }

    fn member_types(&self, ty: Type) -> impl Iterator<Item = Type> + use<'_> {
        let types = &self.module.types;
        let count =
            if ty.is_compound() && self.module.size_of(ty) > 0 { types.member_count(ty) } else { None };
        (0..count.unwrap_or(0)).filter_map(move |index| types.member(ty, index))
    }

    /// Whether it is, or holds, a vector that changes its form.
    pub(super) fn changes_form(&self, ty: Type) -> bool {
        self.passing(ty) != Passing::AsHeld || self.member_types(ty).any(|member| self.changes_form(member))
    }

    /// The legal values in which a value with these pieces is passed.
    pub(super) fn outgoing_parts(&mut self, ty: Type, pieces: &[Piece], parts: &mut Pieces) {
        if !self.changes_form(ty) {
            parts.extend_from_slice(pieces);
        } else if ty.is_vector() {
            let (vector, passing) = (self.assembled(ty, pieces), self.passing(ty));
            let emitter = Emitter::new(&mut self.builder);
            parts.extend(
                to_parts(self.target, emitter.wrap(vector), passing)
                    .iter()
                    .map(|each| Piece::from(each.value)),
            );
        } else {
            let mut rest = pieces;
            for member in self.member_types(ty).collect::<Vec<_>>() {
                let own = rest.split_off(..self.piece_count(member)).expect("a member's pieces");
                self.outgoing_parts(member, own, parts);
            }
        }
    }

    /// The value that came in the first of these parts, which are taken off.
    pub(super) fn incoming_value(&mut self, ty: Type, parts: &mut &[Piece]) -> Value {
        if ty.is_compound() && self.changes_form(ty) {
            let members: Vec<Type> = self.member_types(ty).collect();
            let members: Vec<Value> =
                members.into_iter().map(|member| self.incoming_value(member, parts)).collect();
            return self.builder.emit(Op::BuildVector, ty, &members);
        }
        let own =
            parts.split_off(..self.target.passed_parts(self.module, ty).len()).expect("a member's parts");
        match self.passing(ty) {
            Passing::AsHeld => self.assembled(ty, own),
            passing => {
                let emitter = Emitter::new(&mut self.builder);
                let own: Exprs = own.iter().map(|each| emitter.wrap(each.value)).collect();
                from_parts(self.target, &own, ty, passing).value
            }
        }
    }

    fn result_access(&self, ty: Type) -> Access {
        Access::aligned(self.module.align_of(ty).into())
    }

    /// Stores a result that does not fit in registers, and leaves the `ret` nothing to return. Says whether it did.
    pub(super) fn store_result(&mut self, ret: Value) -> bool {
        let (module, body) = (self.module, &*self.builder.body);
        let (value, function) = (body.operand(ret, 0), body.function);
        let (ty, is_variadic) = (body.ty(value), module.signature(function).variadic);
        // A forced tail call hands the function's own buffer on.
        let is_handed_on = body.op(value) == Op::Call && body.call(value).tail == TailKind::MustTail;
        if body.is_undefined(value)
            || is_handed_on
            || self.target.returns_in_registers(module, ty, module.function(function).convention, is_variadic)
        {
            return false;
        }
        let address = self.builder.emit(Op::ResultAddress, Type::ptr(module.layout.alloca_space), &[]);
        let access = self.result_access(ty);
        self.builder.store(address, value, access);
        let nothing = self.builder.poison(ty);
        self.builder.set_operand(ret, 0, nothing);
        true
    }

    /// Gives a call whose result does not fit in registers a place for it, as the operand of a bundle.
    pub(super) fn add_result_buffer(&mut self, call: Value) -> Option<Value> {
        let (ty, info) = (self.builder.ty(call), self.builder.body.call(call));
        if info.tail == TailKind::MustTail
            || self.target.returns_in_registers(
                self.module,
                ty,
                info.convention,
                info.fixed_arguments.is_some(),
            )
        {
            return None;
        }
        let mut info = info.clone();
        info.bundles = info.bundles.into_iter().chain([Bundle::result_buffer()]).collect();
        let align = self.result_access(ty).align();
        let (buffer, payload) = (self.builder.stack_object(ty, align), self.builder.add_call(info));
        self.builder.set_payload(call, payload);
        self.builder.push_operand(call, buffer);
        Some(buffer)
    }

    pub(super) fn load_result(&mut self, ty: Type, buffer: Value) -> Value {
        let access = self.result_access(ty);
        self.builder.load(ty, buffer, access)
    }
}
