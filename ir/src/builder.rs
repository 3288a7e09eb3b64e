//! Adds instructions at a cursor, exactly as asked: nothing is folded.

use smallvec::SmallVec;

use crate::{
    Access, Block, Body, CallInfo, Cursor, CustomOp, Flags, FloatPredicate, IntPredicate, Intrinsic, Module,
    Op, Origin, RmwOp, Type, Value,
};

/// Dereferences to its [`Body`], whose constructors of constants it thereby shares.
pub struct Builder<'a> {
    pub module: &'a Module,
    pub body: &'a mut Body,
    pub cursor: Cursor,
    /// Given to each new instruction.
    pub origin: Origin,
}

impl std::ops::Deref for Builder<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body
    }
}

impl std::ops::DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        self.body
    }
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module, body: &'a mut Body, cursor: Cursor) -> Self {
        let mut builder = Self { module, body, cursor, origin: Origin::UNKNOWN };
        builder.seek(cursor);
        builder
    }

    pub fn before(module: &'a Module, body: &'a mut Body, instruction: Value) -> Self {
        Self::new(module, body, Cursor::Before(instruction))
    }

    /// Moves the cursor. Before an instruction, new ones take its place in the source, but not its metadata.
    #[inline]
    pub fn seek(&mut self, cursor: Cursor) {
        self.cursor = cursor;
        if let Cursor::Before(next) = cursor {
            self.origin = Origin { attachments: 0, ..self.body.origin(next) };
        }
    }

    pub fn block(&self) -> Block {
        match self.cursor {
            Cursor::Before(next) => self.body.block_of(next),
            Cursor::End(block) => block,
        }
    }

    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.body.create(op, ty, operands);
        self.body.set_origin(value, self.origin);
        self.body.insert(value, self.cursor);
        value
    }

    #[inline]
    pub fn emit_flagged(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let value = self.emit(op, ty, operands);
        self.body.set_flags(value, flags);
        value
    }

    /// An instruction like `model`, with its flags and metadata, on other operands.
    pub fn emit_like(&mut self, model: Value, ty: Type, operands: &[Value]) -> Value {
        let value = self.body.create_like(model, ty, operands);
        self.body.insert(value, self.cursor);
        value
    }

    #[inline]
    fn emit_with(&mut self, op: Op, ty: Type, operands: &[Value], variant: u8, payload: u32) -> Value {
        let value = self.emit(op, ty, operands);
        self.body.set_variant(value, variant);
        self.body.set_payload(value, payload);
        value
    }

    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.emit(op, self.body.ty(operand), &[operand])
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.emit(op, self.body.ty(left), &[left, right])
    }

    /// `left op constant`
    pub fn binary_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.body.int(self.body.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn cast(&mut self, op: Op, operand: Value, ty: Type) -> Value {
        self.emit(op, ty, &[operand])
    }

    /// Truncates or extends an integer, if `ty` differs from its type.
    pub fn resize(&mut self, operand: Value, ty: Type, signed: bool) -> Value {
        match self.body.ty(operand).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => operand,
            std::cmp::Ordering::Greater => self.cast(Op::Trunc, operand, ty),
            std::cmp::Ordering::Less => self.cast(if signed { Op::SExt } else { Op::ZExt }, operand, ty),
        }
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit_with(
            Op::ICmp,
            self.body.ty(left).with_element(Type::I1),
            &[left, right],
            predicate as u8,
            0,
        )
    }

    pub fn icmp_int(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.body.int(self.body.ty(left), right);
        self.icmp(predicate, left, right)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.emit_with(
            Op::FCmp,
            self.body.ty(left).with_element(Type::I1),
            &[left, right],
            predicate as u8,
            0,
        )
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.body.ty(if_true), &[condition, if_true, if_false])
    }

    /// A phi at the start of `block`, wherever the cursor is. Operands may be pushed later.
    pub fn phi(&mut self, block: Block, ty: Type, operands: &[Value]) -> Value {
        let phi = self.body.create(Op::Phi, ty, operands);
        self.body.set_origin(phi, self.origin);
        self.body.insert(phi, self.body.first(block).map_or(Cursor::End(block), Cursor::Before));
        phi
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.emit(Op::PtrAdd, self.body.ty(pointer), &[pointer, bytes])
    }

    /// `pointer` itself if `bytes` is 0.
    pub fn ptr_offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.body.int(self.module.layout.index_type(self.body.ty(pointer)), bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn gep(&mut self, source: Type, pointer: Value, indices: &[Value]) -> Value {
        let operands: SmallVec<[Value; 4]> =
            std::iter::once(pointer).chain(indices.iter().copied()).collect();
        let shape =
            operands.iter().map(|&each| self.body.ty(each)).find(|ty| ty.is_vector()).unwrap_or(Type::PTR);
        self.emit_with(
            Op::Gep,
            shape.with_element(self.body.ty(pointer).element()),
            &operands,
            0,
            source.to_raw(),
        )
    }

    /// One object of `ty`, at the start of the entry block, wherever the cursor is.
    pub fn stack_object(&mut self, ty: Type, align: u64) -> Value {
        let entry = self.body.entry();
        let start = self.body.first(entry).map_or(Cursor::End(entry), Cursor::Before);
        let (one, cursor) = (self.body.int(Type::I32, 1), std::mem::replace(&mut self.cursor, start));
        let pointer = Type::ptr(self.module.layout.alloca_space);
        let alloca = self.emit_with(Op::Alloca, pointer, &[one], align.trailing_zeros() as u8, ty.to_raw());
        self.cursor = cursor;
        alloca
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit_with(Op::Load, ty, &[pointer], 0, access.pack())
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) -> Value {
        self.emit_with(Op::Store, Type::VOID, &[pointer, value], 0, access.pack())
    }

    pub fn atomic_rmw(&mut self, op: RmwOp, pointer: Value, value: Value, access: Access) -> Value {
        self.emit_with(Op::AtomicRmw, self.body.ty(value), &[pointer, value], op as u8, access.pack())
    }

    pub fn cmpxchg(&mut self, pointer: Value, expected: Value, new: Value, access: Access) -> Value {
        let ty = self.module.types.structure(&[self.body.ty(new), Type::I1]);
        self.emit_with(Op::CmpXchg, ty, &[pointer, expected, new], 0, access.pack())
    }

    pub fn fence(&mut self, access: Access) -> Value {
        self.emit_with(Op::Fence, Type::VOID, &[], 0, access.pack())
    }

    pub fn extract_element(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.body.int(Type::I32, lane.into());
        self.emit(Op::ExtractElement, self.body.ty(vector).element(), &[vector, index])
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let ty = self.module.types.member(self.body.ty(aggregate), index.into()).expect("a member");
        let indices = self.body.add_indices(&[index]);
        self.emit_with(Op::ExtractValue, ty, &[aggregate], 0, indices)
    }

    pub fn insert_value(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        let indices = self.body.add_indices(&[index]);
        self.emit_with(Op::InsertValue, self.body.ty(aggregate), &[aggregate, member], 0, indices)
    }

    pub fn call(&mut self, result: Type, callee: Value, arguments: &[Value], info: CallInfo) -> Value {
        let operands: SmallVec<[Value; 8]> =
            std::iter::once(callee).chain(arguments.iter().copied()).collect();
        let info = self.body.add_call(info);
        self.emit_with(Op::Call, result, &operands, 0, info)
    }

    /// A call, by the C convention, of a function that the module need not declare.
    pub fn call_external(&mut self, result: Type, name: &str, arguments: &[Value]) -> Value {
        let callee = self.body.external(Type::ptr(self.module.layout.program_space), name);
        self.call(result, callee, arguments, CallInfo::default())
    }

    /// A call of an intrinsic that the module need not declare. It prints as `name`.
    pub fn call_intrinsic(
        &mut self,
        result: Type,
        (intrinsic, name): (Intrinsic, &str),
        arguments: &[Value],
    ) -> Value {
        let call = self.call_external(result, name, arguments);
        self.body.call_mut(call).intrinsic = Some(intrinsic);
        call
    }

    pub fn custom(&mut self, op: &'static CustomOp, ty: Type, operands: &[Value]) -> Value {
        let payload = self.body.add_custom(op);
        self.emit_with(Op::Custom, ty, operands, 0, payload)
    }

    /// Ends the cursor's block. The caller pushes an operand on each phi of the targets.
    pub fn terminate(&mut self, op: Op, operands: &[Value], targets: &[Block]) -> Value {
        let block = self.block();
        targets.iter().for_each(|&target| self.body.add_edge(block, target));
        self.emit(op, Type::VOID, operands)
    }

    pub fn jump(&mut self, target: Block) -> Value {
        self.terminate(Op::Jump, &[], &[target])
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.terminate(Op::Branch, &[condition], &[if_true, if_false])
    }

    pub fn ret(&mut self, value: Option<Value>) -> Value {
        self.terminate(Op::Ret, value.as_slice(), &[])
    }
}
