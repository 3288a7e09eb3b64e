//! A function's definition: the names of its values and blocks, and its operands.

use cranelift_entity::EntityRef;

use super::Printer;
use super::syntax::{put, write_name};
use crate::metadata::{Attachment, MetadataKind};
use crate::{Block, Body, Module, Op, Type, Value};

/// A body with the numbers of what has no name.
pub(super) struct Code<'a> {
    module: &'a Module,
    body: &'a Body,
    values: Vec<u32>,
    /// By narrow access: the number of the value as it is in memory.
    narrowed: Vec<u32>,
    blocks: Vec<u32>,
}

impl std::ops::Deref for Code<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        self.body
    }
}

impl<'a> Code<'a> {
    fn new(module: &'a Module, body: &'a Body) -> Self {
        let (values, blocks) = (vec![u32::MAX; body.value_count()], vec![u32::MAX; body.block_count()]);
        let mut code = Self { module, body, narrowed: values.clone(), values, blocks };
        let mut numbers = 0..;
        let mut next = || numbers.next().unwrap_or_default();
        for param in body.params().filter(|param| !body.value_names.contains_key(param)) {
            code.values[param.index()] = next();
        }
        for block in body.blocks() {
            if code.block_name(block).is_none() {
                code.blocks[block.index()] = next();
            }
            for value in body.instructions(block) {
                if code.is_narrow(value) {
                    code.narrowed[value.index()] = next();
                }
                if !body.ty(value).is_void() && !body.value_names.contains_key(&value) {
                    code.values[value.index()] = next();
                }
            }
        }
        code
    }

    /// Whether it is a load or a store that changes the width of its value.
    pub fn is_narrow(&self, value: Value) -> bool {
        match self.op(value) {
            Op::Load => self.accessed_type(value) != self.ty(value),
            Op::Store => self.accessed_type(value) != self.ty(self.operand(value, 1)),
            _ => false,
        }
    }

    pub fn narrowed(&self, access: Value) -> u32 {
        self.narrowed[access.index()]
    }

    fn block_name(&self, block: Block) -> Option<&'a [u8]> {
        let label = self.block_address(block).map(|id| &self.module.block_addresses[id].label);
        label.or_else(|| self.body.block_names.get(&block)).map(|name| &**name)
    }

    fn write_local(&self, out: &mut Vec<u8>, value: Value) {
        match (self.values[value.index()], self.value_names.get(&value)) {
            (_, Some(name)) => write_name(out, "%", name),
            // A body that the verifier would refuse still prints, for whoever is looking for the fault.
            (u32::MAX, None) => put!(*out, "%deleted.{}", value.index()),
            (number, None) => put!(*out, "%{number}"),
        }
    }

    /// Passes may leave metadata on an instruction that it no longer suits.
    fn suits(&self, value: Value, (kind, node): Attachment) -> bool {
        let (op, metadata) = (self.op(value), &self.module.metadata);
        let ty = if op == Op::Load { self.accessed_type(value) } else { self.ty(value) };
        let prints_as_call = op.is_call() || op >= Op::SMin;
        match kind {
            MetadataKind::TBAA => op.is_access() || prints_as_call || op == Op::VaArg,
            MetadataKind::FPMATH => ty.element().is_float(),
            MetadataKind::RANGE => {
                let bound = metadata.node(node).operand(0).as_constant();
                (op == Op::Load || prints_as_call) && bound.is_some_and(|bound| bound.ty == ty.element())
            }
            MetadataKind::PROF => metadata.branch_weights(node).is_none_or(|weights| match op {
                Op::Select => weights.len() == 2,
                Op::Call | Op::Invoke => weights.len() <= 1 + usize::from(op == Op::Invoke),
                _ => op.is_terminator() && weights.len() == self.outgoing(self.block_of(value)).len(),
            }),
            _ => match metadata.kind_name(kind) {
                "nonnull" | "align" | "dereferenceable" | "dereferenceable_or_null" => ty.is_ptr(),
                _ => true,
            },
        }
    }
}

impl Printer<'_> {
    pub(super) fn body(&mut self, body: &Body) {
        let code = &Code::new(self.module, body);
        let mut names = vec![Vec::new(); body.params().len()];
        names.iter_mut().zip(body.params()).for_each(|(name, param)| code.write_local(name, param));
        self.function_header(body.function, Some(&names));
        self.text(" {\n");
        for block in body.blocks() {
            self.text(if block == body.entry() { "" } else { "\n" });
            if block != body.entry() || code.block_name(block).is_some() {
                self.block(code, "", block);
                self.text(":\n");
            }
            for value in body.instructions(block) {
                self.instruction(code, value);
            }
        }
        self.text("}\n");
    }

    pub(super) fn block(&mut self, code: &Code, prefix: &str, block: Block) {
        match code.block_name(block) {
            Some(name) => self.name(prefix, name),
            None => put!(self.out, "{prefix}{}", code.blocks[block.index()]),
        }
    }

    /// The indentation, and the name of the result if there is one.
    pub(super) fn start_line(&mut self, code: &Code, value: Value) {
        self.text("  ");
        if !code.ty(value).is_void() {
            code.write_local(&mut self.out, value);
            self.text(" = ");
        }
    }

    pub(super) fn end_line(&mut self, code: &Code, value: Value) {
        for each in code.attachments(value).iter().filter(|&&each| code.suits(value, each)) {
            self.attachment(", ", each);
        }
        self.text("\n");
    }

    pub(super) fn typed_value(&mut self, code: &Code, value: Value) {
        self.ty(code.ty(value));
        self.text(" ");
        self.value(code, value);
    }

    pub(super) fn value(&mut self, code: &Code, value: Value) {
        let ty = code.ty(value);
        if let Some(bits) = code.as_bits(value) {
            self.bits(ty, bits);
        } else if let Some((id, offset)) = code.as_global(value) {
            self.global_address(ty, id, offset);
        } else if let Some(constant) = code.as_composite(value) {
            self.constant(constant);
        } else if let Some(name) = code.as_external(value) {
            self.external(name.as_bytes(), ty, self.module.types.function(Type::VOID, &[], false));
        } else if let Some(id) = code.as_metadata(value) {
            self.metadata(id);
        } else if let Some(asm) = code.as_inline_asm(value) {
            self.inline_asm(asm);
        } else if code.is_undefined(value) {
            self.text(code.op(value).name());
        } else {
            code.write_local(&mut self.out, value);
        }
    }
}
