//! Moves accesses from the flat address space to the one that their pointers are known to lie in.
//!
//! A flat pointer whose sources all lie in one space gets a twin there. Accesses and casts take the twin, and
//! the other users a cast of it back, so that no chain of pointers is computed twice.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use xllc_ir::{Builder, Cursor, Op, Result, Type, Value};

use crate::analysis::pointer_flow::{Agreement, address_operands, trace_pointers};
use crate::pipeline::{FunctionContext, Pass};

pub const INFER_ADDRESS_SPACES: Pass = Pass::optional("infer-address-spaces", run);

fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, tti) = (function.module, function.tti);
    let Some(flat) = tti.flat_address_space().map(Type::ptr) else { return Ok(()) };
    let body = &function.body;
    let mut any_known = false;
    let facts = trace_pointers(body, |value| {
        let space = match body.op(value) {
            _ if body.ty(value) != flat => return Some(Agreement::Mixed),
            Op::AddrSpaceCast => Some(body.ty(body.operand(value, 0)).address_space()),
            Op::PtrAdd | Op::Select | Op::Phi => None,
            _ => tti.assumed_address_space(module, body, value),
        };
        any_known |= space.is_some();
        space.map(Agreement::On)
    });
    if !any_known {
        return Ok(());
    }
    let order = function.analyses.order(body);
    let start = Cursor::End(body.entry());
    let last_alloca = body.instructions(body.entry()).take_while(|&each| body.op(each) == Op::Alloca).last();
    let twins = vec![None.into(); facts.len()];
    let mut rewriter =
        Rewriter { builder: Builder::new(module, &mut function.body, start), facts, twins, last_alloca };
    let mut derived = Vec::new();
    for &block in order.blocks() {
        let mut next = rewriter.builder.first(block);
        while let Some(instruction) = next {
            next = rewriter.builder.next(instruction);
            if instruction.index() < rewriter.facts.len() && rewriter.visit(instruction, flat) {
                derived.push(instruction);
            }
        }
    }
    rewriter.finish(&derived, flat);
    Ok(())
}

struct Rewriter<'a> {
    builder: Builder<'a>,
    facts: Vec<Agreement>,
    twins: Vec<PackedOption<Value>>,
    last_alloca: Option<Value>,
}

impl Rewriter<'_> {
    fn known_type(&self, value: Value) -> Option<Type> {
        if let Some(&Agreement::On(space)) = self.facts.get(value.index()) {
            Some(Type::ptr(space))
        } else {
            None
        }
    }

    /// A flat pointer as one of type `ty`. A derived pointer got its twin when the walk passed it.
    fn twin(&mut self, value: Value, ty: Type) -> Value {
        if self.known_type(value).is_none() {
            return self.builder.undef(ty);
        } else if let Some(twin) = self.twins[value.index()].expand() {
            return twin;
        }
        let twin = self.builder.matches(value, Op::AddrSpaceCast).map_or_else(
            || {
                // The static allocas stay together at the start.
                let is_early = self.builder.defining_block(value).is_none_or(|block| {
                    let count = self.builder.matches(value, Op::Alloca);
                    block == self.builder.entry()
                        && count.is_some_and(|[count]| self.builder.is_constant(count))
                });
                let anchor = self.last_alloca.filter(|_| is_early).unwrap_or(value);
                self.builder.seek(self.builder.after_definition(anchor));
                self.builder.cast(Op::AddrSpaceCast, value, ty)
            },
            |[source]| source,
        );
        self.twins[value.index()] = twin.into();
        twin
    }

    fn take_twin(&mut self, user: Value, index: usize) {
        let pointer = self.builder.operand(user, index);
        if let Some(ty) = self.known_type(pointer) {
            let twin = self.twin(pointer, ty);
            self.builder.set_operand(user, index, twin);
        }
    }

    /// Whether the instruction is a derived pointer that has got a twin.
    fn visit(&mut self, instruction: Value, flat: Type) -> bool {
        let op = self.builder.op(instruction);
        match op {
            Op::PtrAdd | Op::Select | Op::Phi => {
                let Some(ty) = self.known_type(instruction) else { return false };
                return self.derive(instruction, ty, flat);
            }
            _ if op.is_access() => self.take_twin(instruction, 0),
            Op::AddrSpaceCast => {
                let (source, ty) = (self.builder.operand(instruction, 0), self.builder.ty(instruction));
                if self.known_type(source) == Some(ty) {
                    let twin = self.twin(source, ty);
                    self.builder.replace(instruction, twin);
                }
            }
            Op::ICmp => {
                let [left, right] = self.builder.args(instruction).map(|each| self.known_type(each));
                let keeps_order = !self.builder.int_predicate(instruction).is_signed();
                if left.is_some() && left == right && keeps_order {
                    (0..2).for_each(|index| self.take_twin(instruction, index));
                }
            }
            _ => {}
        }
        false
    }

    fn derive(&mut self, pointer: Value, ty: Type, flat: Type) -> bool {
        let (layout, op) = (&self.builder.module.layout, self.builder.op(pointer));
        let mut operands: smallvec::SmallVec<[Value; 3]> = smallvec::SmallVec::new();
        if op != Op::Phi {
            operands.extend(self.builder.operands(pointer));
            for index in address_operands(&self.builder, pointer).expect("a derived pointer") {
                operands[index] = self.twin(operands[index], ty);
            }
        }
        self.builder.seek(Cursor::Before(pointer));
        let narrows = op == Op::PtrAdd && layout.index_type(ty) != layout.index_type(flat);
        if narrows {
            let emitter = crate::expr::Emitter::new(&mut self.builder);
            operands[1] = emitter.wrap(operands[1]).resize(layout.index_type(ty), true).value;
        }
        self.twins[pointer.index()] = self.builder.emit_like(pointer, ty, &operands).into();
        true
    }

    fn finish(&mut self, derived: &[Value], flat: Type) {
        let twin_of = |this: &Self, pointer: Value| this.twins[pointer.index()].expect("a twin");
        for &pointer in derived {
            let twin = twin_of(self, pointer);
            for index in
                0..if self.builder.op(pointer) == Op::Phi { self.builder.operand_count(pointer) } else { 0 }
            {
                let operand = self.twin(self.builder.operand(pointer, index), self.builder.ty(twin));
                self.builder.push_operand(twin, operand);
            }
        }
        let mut sources = Vec::new();
        for &pointer in derived {
            sources.extend(
                self.builder.operands(pointer).filter(|&each| self.builder.op(each) == Op::AddrSpaceCast),
            );
            self.builder.set_operands(pointer, &[]);
        }
        for &pointer in derived {
            if self.builder.use_count(pointer) == 0 {
                self.builder.remove(pointer);
                continue;
            }
            let twin = twin_of(self, pointer);
            self.builder.seek(self.builder.after_definition(twin));
            let back = self.builder.cast(Op::AddrSpaceCast, twin, flat);
            self.builder.replace(pointer, back);
        }
        let module = self.builder.module;
        sources.into_iter().for_each(|each| self.builder.body.remove_if_dead(module, each));
    }
}
