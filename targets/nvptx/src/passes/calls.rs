//! Leaves calls only what the selector can put into parameters part by part.
//!
//! Narrow integers are widened, what a `byval` points to is loaded, further arguments go into a buffer, and a value
//! with parts that are no whole, aligned fields passes through memory to become an array of words.

use smallvec::SmallVec;
use xllc_backend::lowering::TargetLowering;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_backend::transform::variadic::{Slots, array_of_words, pack_arguments};
use xllc_ir::{
    Access, Attribute, AttributeFlags, AttributeList, AttributeSetId, Builder, Op, Result, Type, Value,
};

use crate::abi::{Shape, carrier, is_direct};

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let module = function.module;
    for call in find_instructions(&function.body, |op| op == Op::Call) {
        let body = &mut function.body;
        if body.intrinsic(module, call).is_none() && body.op(body.operand(call, 0)) != Op::InlineAsm {
            let mut lowering = CallLowering {
                builder: Builder::before(module, body, call),
                target: function.lowering,
                call,
            };
            pack_arguments(&mut lowering.builder, call, Slots::Natural);
            lowering.lower_arguments();
            lowering.lower_result();
        }
    }
    Ok(())
}

struct CallLowering<'a> {
    builder: Builder<'a>,
    target: &'a dyn TargetLowering,
    call: Value,
}

impl CallLowering<'_> {
    /// The attributes of an argument, or of the result: the call's own and the callee's.
    fn attributes(&self, position: Option<usize>) -> AttributeSetId {
        let module = self.builder.module;
        let pick = |list: &AttributeList| position.map_or(list.result, |index| list.param(index));
        let own = pick(&self.builder.body.call(self.call).attributes);
        let callee = self.builder.callee(self.call).and_then(|id| module.globals[id].as_function());
        match callee.map(|callee| pick(&callee.attributes)) {
            Some(declared) if declared != own && declared != AttributeSetId::default() => module
                .intern_attributes(
                    &[module.attributes(own).list(), module.attributes(declared).list()].concat(),
                ),
            _ => own,
        }
    }

    fn has_whole_fields(&self, ty: Type) -> bool {
        let module = self.builder.module;
        self.target.parts(module, ty).iter().all(|part| {
            let bytes = u64::from(part.bits / 8);
            part.bits.is_multiple_of(8)
                && bytes.is_power_of_two()
                && part.offset.is_multiple_of(bytes)
                && bytes <= module.align_of(ty).into()
        })
    }

    fn aligned(&self, align: u64) -> AttributeSetId {
        self.builder.module.intern_attributes(&[Attribute::Int("alignstack", align)])
    }

    /// The bytes of `value` as a `ty`. One of the two types is `array`.
    fn reinterpret(&mut self, value: Value, ty: Type, array: Type, align: u64) -> Value {
        let (slot, access) = (self.builder.stack_object(array, align), Access::aligned(align));
        self.builder.store(slot, value, access);
        self.builder.load(ty, slot, access)
    }

    /// What a `byval` argument points to, and its alignment as a parameter.
    fn load_by_value(&mut self, pointer: Value, set: AttributeSetId) -> Option<(Value, u64)> {
        let (module, attributes) = (self.builder.module, self.builder.module.attributes(set));
        let pointee = attributes.ty("byval").filter(|_| self.builder.ty(pointer).is_ptr())?;
        let known = attributes.int("align").unwrap_or(module.align_of(pointee).into());
        let align = Shape::new(module, Type::PTR, attributes, false).align();
        Some((
            self.builder.load(
                array_of_words(module, module.size_of(pointee), align),
                pointer,
                Access::aligned(known),
            ),
            align,
        ))
    }

    fn lower_argument(&mut self, argument: Value, set: AttributeSetId) -> (Value, AttributeSetId) {
        let (module, ty) = (self.builder.module, self.builder.ty(argument));
        if let Some((value, align)) = self.load_by_value(argument, set) {
            (value, self.aligned(align))
        } else if let Some(wide) = carrier(ty, false) {
            (
                self.builder.resize(argument, wide, module.attributes(set).has(AttributeFlags::SIGNEXT)),
                AttributeSetId::default(),
            )
        } else if is_direct(ty) || self.has_whole_fields(ty) {
            (argument, set)
        } else {
            let align = Shape::new(module, ty, module.attributes(set), false).align();
            let array = array_of_words(module, module.size_of(ty), align);
            (self.reinterpret(argument, array, array, align), self.aligned(align))
        }
    }

    fn lower_arguments(&mut self) {
        let arguments: SmallVec<[Value; 8]> = self.builder.arguments(self.call).collect();
        let mut operands: SmallVec<[Value; 8]> = smallvec::smallvec![self.builder.operand(self.call, 0)];
        let mut sets = SmallVec::new();
        for (index, &argument) in arguments.iter().enumerate() {
            let (value, set) = self.lower_argument(argument, self.attributes(Some(index)));
            operands.push(value);
            sets.push(set);
        }
        self.builder.set_operands(self.call, &operands);
        let info = self.builder.body.call_mut(self.call);
        (info.attributes.params, info.bundles) = (sets, Box::default());
    }

    fn lower_result(&mut self) {
        let (module, ty, set) = (self.builder.module, self.builder.ty(self.call), self.attributes(None));
        let wide = carrier(ty, false);
        if ty.is_void() || is_direct(ty) || wide.is_none() && self.has_whole_fields(ty) {
            self.builder.body.call_mut(self.call).attributes.result = set;
            return;
        }
        let call = self.builder.detach_users(self.call);
        let place = self.builder.after_definition(call);
        self.builder.seek(place);
        let align = Shape::new(module, ty, module.attributes(set), false).align();
        let passed = wide.unwrap_or_else(|| array_of_words(module, module.size_of(ty), align));
        self.builder.set_type(call, passed);
        self.builder.body.call_mut(call).attributes.result =
            if wide.is_some() { AttributeSetId::default() } else { self.aligned(align) };
        let result = match wide {
            Some(_) => self.builder.resize(call, ty, false),
            None => self.reinterpret(call, ty, passed, align),
        };
        self.builder.replace(self.call, result);
    }
}
