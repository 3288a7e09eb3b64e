//! Calls, and the operations that print as calls.

use super::Printer;
use super::body::Code;
use super::syntax::{put, write_suffix};
use crate::{InlineAsm, Op, TailKind, Type, Value};

impl Printer<'_> {
    pub(super) fn inline_asm(&mut self, asm: &InlineAsm) {
        self.keyword("asm");
        self.keyword_if(asm.side_effects, "sideeffect");
        self.keyword_if(asm.align_stack, "alignstack");
        self.keyword_if(asm.intel_dialect, "inteldialect");
        self.keyword_if(asm.may_unwind, "unwind");
        self.string(&asm.text);
        self.text(", ");
        self.string(asm.constraints.as_bytes());
    }

    /// A symbol as a value of type `ty`. If the module lacks it, it is declared with `signature`.
    pub(super) fn external(&mut self, name: &[u8], ty: Type, signature: Type) {
        if let Some(id) = self.module.global_named(name) {
            return self.global_address(ty, id, 0);
        }
        if !self.declared_types.contains_key(name) {
            self.declared_types.insert(name.into(), signature);
            let space = if ty.is_ptr() { ty.address_space() } else { self.module.layout.program_space };
            self.declarations.push((name.into(), signature, space));
        }
        self.name("@", name);
    }

    pub(super) fn call(&mut self, code: &Code, call: Value) {
        let (op, result, info, callee) =
            (code.op(call), code.ty(call), code.call(call), code.operand(call, 0));
        self.keyword(match info.tail {
            TailKind::None => "",
            TailKind::Tail => "tail",
            TailKind::MustTail => "musttail",
            TailKind::NoTail => "notail",
        });
        self.keyword(op.name());
        self.flags(op, result, code.flags(call));
        self.convention(info.convention);
        self.result_attributes(info.attributes.result);
        let pointer = code.ty(callee);
        if pointer.is_ptr() && pointer.address_space() != self.module.layout.program_space {
            put!(self.out, "addrspace({}) ", pointer.address_space());
        }
        let fixed =
            code.arguments(call).take(info.fixed_arguments.map_or(usize::MAX, |count| count as usize));
        let params: Vec<Type> = fixed.map(|argument| code.ty(argument)).collect();
        let signature = self.module.types.function(result, &params, info.fixed_arguments.is_some());
        self.ty(if info.fixed_arguments.is_some() { signature } else { result });
        self.text(" ");
        match code.as_external(callee) {
            Some(name) => self.external(name.as_bytes(), pointer, signature),
            None => self.value(code, callee),
        }
        self.text("(");
        self.list(code.arguments(call).enumerate(), |printer, (index, argument)| {
            printer.ty(code.ty(argument));
            printer.attributes(info.attributes.param(index));
            printer.text(" ");
            printer.value(code, argument);
        });
        let forwards = info.tail == TailKind::MustTail && self.module.signature(code.function).variadic;
        put!(self.out, "{})", super::syntax::ellipsis(forwards, code.arguments(call).len()));
        self.attribute_group(info.attributes.function);
        if !info.bundles.is_empty() {
            let mut operands = code.operands(call).skip(1 + code.arguments(call).len());
            self.text(" [ ");
            self.list(&info.bundles, |printer, bundle| {
                printer.string(bundle.tag.as_bytes());
                printer.text("(");
                printer.typed_values(code, operands.by_ref().take(bundle.operand_count as usize));
                printer.text(")");
            });
            self.text(" ]");
        }
    }

    /// An intrinsic's opcode, one of the legaliser's or a target's own.
    pub(super) fn operation_as_call(&mut self, code: &Code, value: Value) {
        use Op::*;
        let (op, result, types) = (code.op(value), code.ty(value), &self.module.types);
        let params: Vec<Type> = code.operands(value).map(|operand| code.ty(operand)).collect();
        let (first, last) =
            (params.first().copied().unwrap_or(result), params.last().copied().unwrap_or(result));
        let overloads = match op {
            Custom => vec![],
            SCmp | UCmp | LRound | LlRound | LRint | LlRint | FpToSiSat | FpToUiSat | Part | Pack => {
                vec![result, first]
            }
            PtrMask | Ldexp | PowI => vec![result, last],
            Frexp => vec![first, types.member(result, 1).unwrap_or(result)],
            ReduceFAdd | ReduceFMul => vec![last],
            BuildVector | Pair => vec![result],
            _ => vec![first],
        };
        let mut name = code.as_custom(value).map_or(op.name(), |custom| &custom.name).as_bytes().to_vec();
        let append = |name: &mut Vec<u8>, list: &[Type]| {
            for &ty in list {
                name.push(b'.');
                write_suffix(name, types, ty);
            }
        };
        append(&mut name, &overloads);
        let signature = types.function(result, &params, false);
        let in_module = self.module.global_named(&name).map(|id| self.module.globals[id].value_type);
        if in_module.or(self.declared_types.get(&name[..]).copied()).is_some_and(|known| known != signature) {
            append(&mut name, &[result]);
            append(&mut name, &params);
        }
        self.keyword("call");
        self.flags(op, result, code.flags(value));
        self.ty(result);
        self.text(" ");
        self.external(&name, Type::ptr(self.module.layout.program_space), signature);
        self.text("(");
        self.typed_values(code, code.operands(value));
        self.text(")");
    }
}
