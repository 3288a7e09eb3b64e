//! LLVM's own instructions.

use super::Printer;
use super::body::Code;
use super::syntax::put;
use crate::{Access, Block, Compound, Flags, Op, SyncScope, Type, Value};

impl Printer<'_> {
    pub(super) fn typed_values(&mut self, code: &Code, values: impl Iterator<Item = Value>) {
        self.list(values, |printer, value| printer.typed_value(code, value));
    }

    pub(super) fn instruction(&mut self, code: &Code, value: Value) {
        let op = code.op(value);
        if matches!(op, Op::Load | Op::Store) {
            return self.load_or_store(code, value);
        }
        self.start_line(code, value);
        if op.is_call() {
            self.call(code, value);
        } else if op >= Op::SMin {
            self.operation_as_call(code, value);
        } else {
            self.keyword(if op == Op::PtrAdd { Op::Gep } else { op }.name());
            self.flags(op, code.ty(value), code.flags(value));
        }
        if op.is_terminator() {
            self.terminator(code, value);
        } else if op != Op::Call && op < Op::SMin {
            self.operands(code, value);
        }
        if self.out.ends_with(b" ") {
            self.out.pop();
        }
        self.end_line(code, value);
    }

    fn operands(&mut self, code: &Code, value: Value) {
        let (op, ty, flags) = (code.op(value), code.ty(value), code.flags(value));
        match op {
            _ if op.is_binary() || matches!(op, Op::ICmp | Op::FCmp) => {
                match op {
                    Op::ICmp => self.keyword(code.int_predicate(value).name()),
                    Op::FCmp => self.keyword(code.float_predicate(value).name()),
                    _ => {}
                }
                self.ty(code.ty(code.operand(value, 0)));
                self.text(" ");
                self.list(code.operands(value), |printer, operand| printer.value(code, operand));
            }
            _ if op.is_cast() || op == Op::VaArg => {
                self.typed_values(code, code.operands(value));
                self.text(if op == Op::VaArg { ", " } else { " to " });
                self.ty(ty);
            }
            Op::Phi => {
                self.ty(ty);
                self.text(" ");
                self.list(
                    code.operands(value).zip(code.predecessors(code.block_of(value))),
                    |printer, (operand, from)| {
                        printer.text("[ ");
                        printer.value(code, operand);
                        printer.block(code, ", %", from);
                        printer.text(" ]");
                    },
                );
            }
            Op::Gep | Op::PtrAdd => {
                self.ty(if op == Op::Gep { code.element_type(value) } else { Type::I8 });
                self.text(", ");
                self.typed_values(code, code.operands(value));
            }
            Op::ExtractValue | Op::InsertValue => {
                self.typed_values(code, code.operands(value));
                code.indices(value).iter().for_each(|index| put!(self.out, ", {index}"));
            }
            Op::Alloca => {
                self.keyword_if(flags.contains(Flags::CLEANUP), "inalloca");
                self.keyword_if(flags.contains(Flags::SWIFTERROR), "swifterror");
                self.ty(code.element_type(value));
                let count = code.operand(value, 0);
                if code.as_bits(count) != Some(1) || code.ty(count) != Type::I32 {
                    self.text(", ");
                    self.typed_value(code, count);
                }
                put!(self.out, ", align {}", code.alloca_align(value));
                if ty.is_ptr() && ty != Type::PTR {
                    put!(self.out, ", addrspace({})", ty.address_space());
                }
            }
            Op::CmpXchg | Op::AtomicRmw => {
                let access = code.access(value);
                self.keyword_if(access.weak, "weak");
                self.keyword_if(access.volatile, "volatile");
                self.keyword_if(access.elementwise, "elementwise");
                if op == Op::AtomicRmw {
                    self.keyword(code.rmw_op(value).name());
                }
                self.typed_values(code, code.operands(value));
                self.ordering(access);
                if op == Op::CmpXchg {
                    put!(self.out, " {}", access.failure_ordering.name());
                }
                put!(self.out, ", align {}", access.align());
            }
            Op::Fence => {
                self.out.pop();
                self.ordering(code.access(value));
            }
            Op::LandingPad => {
                self.ty(ty);
                self.text(if flags.contains(Flags::CLEANUP) { " cleanup" } else { "" });
                for clause in code.operands(value) {
                    let filters =
                        matches!(self.module.types.compound(code.ty(clause)), Some(Compound::Array { .. }));
                    self.text(if filters { " filter " } else { " catch " });
                    self.typed_value(code, clause);
                }
            }
            Op::CatchPad | Op::CleanupPad => {
                self.pad(code, "within", value);
                self.text(" [");
                self.typed_values(code, code.operands(value).skip(1));
                self.text("]");
            }
            _ => self.typed_values(code, code.operands(value)),
        }
    }

    fn ordering(&mut self, access: Access) {
        if access.is_atomic() {
            if access.scope != SyncScope::System {
                put!(self.out, " syncscope(\"{}\")", access.scope.name());
            }
            put!(self.out, " {}", access.ordering.name());
        }
    }

    /// A narrow access takes two lines.
    fn load_or_store(&mut self, code: &Code, value: Value) {
        let (op, access, ty) = (code.op(value), code.access(value), code.accessed_type(value));
        let narrowed = code.is_narrow(value).then(|| code.narrowed(value));
        match narrowed {
            Some(number) if op == Op::Load => put!(self.out, "  %{number} = "),
            Some(number) => {
                put!(self.out, "  %{number} = trunc ");
                self.typed_value(code, code.operand(value, 1));
                put!(self.out, " to {ty}\n  ");
            }
            None => self.start_line(code, value),
        }
        self.keyword(op.name());
        self.keyword_if(access.is_atomic(), "atomic");
        self.keyword_if(access.volatile, "volatile");
        self.keyword_if(access.elementwise, "elementwise");
        match narrowed {
            _ if op == Op::Load => self.ty(ty),
            Some(number) => put!(self.out, "{ty} %{number}"),
            None => self.typed_value(code, code.operand(value, 1)),
        }
        self.text(", ");
        self.typed_value(code, code.operand(value, 0));
        self.ordering(access);
        put!(self.out, ", align {}", access.align());
        self.end_line(code, value);
        if let Some(number) = narrowed.filter(|_| op == Op::Load) {
            self.start_line(code, value);
            put!(
                self.out,
                "{} {ty} %{number} to {}\n",
                if access.signed { "sext" } else { "zext" },
                code.ty(value)
            );
        }
    }

    fn pad(&mut self, code: &Code, keyword: &str, value: Value) {
        self.keyword(keyword);
        self.value(code, code.operand(value, 0));
    }

    fn labels(&mut self, code: &Code, before: &str, blocks: &[Block], after: &str) {
        self.text(before);
        self.list(blocks, |printer, &block| printer.block(code, "label %", block));
        self.text(after);
    }

    fn unwind_target(&mut self, code: &Code, target: &[Block]) {
        self.labels(code, if target.is_empty() { " unwind to caller" } else { " unwind " }, target, "");
    }

    fn terminator(&mut self, code: &Code, value: Value) {
        let (op, targets) = (code.op(value), code.successors(code.block_of(value)).collect::<Vec<_>>());
        let (first, rest) = targets.split_at(targets.len().min(1));
        match op {
            Op::Ret if code.operand_count(value) == 0 => self.text("void"),
            Op::Jump => self.labels(code, "", &targets, ""),
            Op::Branch => {
                self.typed_values(code, code.operands(value));
                self.labels(code, ", ", &targets, "");
            }
            Op::IndirectBr => {
                self.typed_values(code, code.operands(value));
                self.labels(code, ", [", &targets, "]");
            }
            Op::Switch | Op::JumpTable => {
                let index = code.operand(value, 0);
                self.typed_value(code, index);
                self.labels(code, ", ", first, " [\n");
                for (case, &target) in (1..).zip(rest) {
                    self.text("    ");
                    if op == Op::Switch {
                        self.typed_value(code, code.operand(value, case));
                    } else {
                        put!(self.out, "{} {case}", code.ty(index));
                    }
                    self.labels(code, ", ", &[target], "\n");
                }
                self.text("  ]");
            }
            Op::Invoke => {
                self.labels(code, " to ", first, "");
                self.unwind_target(code, rest);
            }
            Op::CallBr => {
                self.labels(code, " to ", first, "");
                self.labels(code, " [", rest, "]");
            }
            Op::CatchSwitch => {
                let (handlers, unwind) =
                    targets.split_at(targets.len().saturating_sub(code.variant(value).into()));
                self.pad(code, "within", value);
                self.labels(code, " [", handlers, "]");
                self.unwind_target(code, unwind);
            }
            Op::CatchRet => {
                self.pad(code, "from", value);
                self.labels(code, " to ", first, "");
            }
            Op::CleanupRet => {
                self.pad(code, "from", value);
                self.unwind_target(code, first);
            }
            _ => self.typed_values(code, code.operands(value)),
        }
    }
}
