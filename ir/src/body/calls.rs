//! Calls, inline assembly, targets' own operations, and what any instruction may do.

use super::{Body, Value};
use crate::{
    AttributeFlags, AttributeList, CallingConvention, Effects, GlobalId, Intrinsic, Module, Op, ShortText,
    Type,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TailKind {
    #[default]
    None,
    Tail,
    MustTail,
    NoTail,
}

/// An operand bundle. Its operands follow the call's arguments, and those of earlier bundles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    pub tag: Box<str>,
    pub operand_count: u32,
}

const RESULT_BUFFER: &str = "xllc.result";

impl Bundle {
    /// The last of a call whose result does not fit in registers, once it is legal. Its operand is the result's place.
    pub fn result_buffer() -> Self {
        Self { tag: RESULT_BUFFER.into(), operand_count: 1 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallInfo {
    /// How many arguments come before the `...` of a variadic callee.
    pub fixed_arguments: Option<u32>,
    pub convention: CallingConvention,
    pub tail: TailKind,
    pub attributes: AttributeList,
    pub bundles: Box<[Bundle]>,
    /// Where a pass calls one that the module need not declare.
    pub intrinsic: Option<Intrinsic>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: Box<[u8]>,
    pub constraints: Box<str>,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub may_unwind: bool,
}

/// An operation that one target's passes make and its selector knows. It prints as a call of `name`.
#[derive(Clone, Copy, Debug)]
pub struct CustomOp {
    pub name: ShortText<42>,
    /// The target's own number for it.
    pub id: u32,
    pub effects: Effects,
}

impl CustomOp {
    pub const fn new(name: &str, id: u32, effects: Effects) -> Self {
        Self { name: ShortText::new(name), id, effects }
    }
}

impl Body {
    /// The payload for a call, an `invoke` or a `callbr`.
    pub fn add_call(&mut self, info: CallInfo) -> u32 {
        self.calls.push(info);
        self.calls.len() as u32 - 1
    }

    #[inline]
    pub fn call(&self, call: Value) -> &CallInfo {
        &self.calls[self.payload(call) as usize]
    }

    pub fn call_mut(&mut self, call: Value) -> &mut CallInfo {
        let index = self.payload(call) as usize;
        &mut self.calls[index]
    }

    pub fn arguments(
        &self,
        call: Value,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        let bundled: u32 = self.call(call).bundles.iter().map(|bundle| bundle.operand_count).sum();
        let stored = self.stored_operands(call);
        stored[1..stored.len() - bundled as usize].iter().map(|&each| self.resolve(each))
    }

    /// The global that a call names directly.
    #[inline]
    pub fn callee(&self, call: Value) -> Option<GlobalId> {
        self.as_global(self.operand(call, 0)).filter(|&(_, offset)| offset == 0).map(|(id, _)| id)
    }

    /// The `llvm.*` function that `value` calls, if it is such a call.
    #[inline]
    pub fn intrinsic(&self, module: &Module, value: Value) -> Option<Intrinsic> {
        if !self.op(value).is_call() {
            return None;
        }
        self.callee(value).map_or(self.call(value).intrinsic, |id| module.globals[id].intrinsic())
    }

    /// Its name, for a message.
    pub fn intrinsic_name<'m>(&self, module: &'m Module, value: Value) -> Option<&'m str> {
        let callee = &module.globals[self.op(value).is_call().then(|| self.callee(value))??];
        callee.is_reserved().then(|| std::str::from_utf8(&callee.name).ok())?
    }

    /// The function attributes of a call and of its direct callee, together.
    pub fn call_flags(&self, module: &Module, call: Value) -> AttributeFlags {
        let callee = self.callee(call).and_then(|id| module.globals[id].as_function());
        let declared = callee.map(|function| module.attributes(function.attributes.function).flags());
        let flags =
            module.attributes(self.call(call).attributes.function).flags() | declared.unwrap_or_default();
        match self.result_buffer(call) {
            Some(_) => flags - AttributeFlags::NO_WRITE - AttributeFlags::SPECULATABLE,
            None => flags,
        }
    }

    /// Where a legal call puts a result that does not fit in registers.
    #[inline]
    pub fn result_buffer(&self, call: Value) -> Option<Value> {
        self.call(call).bundles.last().filter(|bundle| &*bundle.tag == RESULT_BUFFER)?;
        self.operands(call).next_back()
    }

    /// Inline assembly as a callee.
    pub fn inline_asm(&mut self, asm: InlineAsm) -> Value {
        let value = self.create(Op::InlineAsm, Type::PTR, &[]);
        self.set_payload(value, self.asms.len() as u32);
        self.asms.push(asm);
        value
    }

    pub fn has_inline_asm(&self) -> bool {
        !self.asms.is_empty()
    }

    pub fn as_inline_asm(&self, value: Value) -> Option<&InlineAsm> {
        (self.op(value) == Op::InlineAsm).then(|| &self.asms[self.payload(value) as usize])
    }

    /// The payload for an [`Op::Custom`].
    pub fn add_custom(&mut self, op: &'static CustomOp) -> u32 {
        let known = self.customs.iter().position(|each| each.id == op.id && each.name == op.name);
        known.unwrap_or_else(|| {
            self.customs.push(op);
            self.customs.len() - 1
        }) as u32
    }

    #[inline]
    pub fn as_custom(&self, value: Value) -> Option<&'static CustomOp> {
        (self.op(value) == Op::Custom).then(|| self.customs[self.payload(value) as usize])
    }

    #[inline]
    pub fn effects(&self, module: &Module, value: Value) -> Effects {
        match self.op(value) {
            Op::Load | Op::Store if !self.access(value).is_plain() => Effects::UNKNOWN,
            Op::Custom => self.customs[self.payload(value) as usize].effects,
            Op::Call => self.call_effects(module, value),
            op => op.effects(),
        }
    }

    fn call_effects(&self, module: &Module, call: Value) -> Effects {
        let flags = self.call_flags(module, call);
        let returns = flags.contains(AttributeFlags::NOUNWIND | AttributeFlags::WILLRETURN);
        let ordered = match self.as_inline_asm(self.operand(call, 0)) {
            Some(asm) => asm.side_effects || self.ty(call).is_void(),
            None => !returns,
        };
        let mut effects = Effects::empty();
        effects.set(Effects::READS, !flags.contains(AttributeFlags::NO_READ));
        effects.set(Effects::WRITES, !flags.contains(AttributeFlags::NO_WRITE));
        effects.set(Effects::ORDERED, ordered);
        effects.set(Effects::MAY_TRAP, !flags.contains(AttributeFlags::SPECULATABLE));
        effects.set(Effects::CONVERGENT, flags.contains(AttributeFlags::CONVERGENT));
        effects
    }
}
