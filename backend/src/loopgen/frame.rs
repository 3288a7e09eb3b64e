//! The struct in which an outlined function gets the values that it uses from its parent.

use rustc_hash::FxHashMap;
use xllc_ir::{Access, Body, Builder, Constant, ConstantKind, Cursor, Module, Op, Type, Value};

pub struct Frame {
    /// The parameter of the outlined function that points to it.
    pub pointer: Value,
    /// Each value of the parent with its load in the outlined function, in order of first use.
    captures: Vec<(Value, Value)>,
    loads: FxHashMap<Value, Value>,
}

/// Whether a constant holds no address, and so means the same in another thread or on another device.
fn is_portable(constant: &Constant) -> bool {
    use ConstantKind::*;
    match &constant.kind {
        Bits(_) | Wide(_) | Zero | Undef | Poison | Bytes(_) | Table(_) => true,
        Members(members) => members.iter().all(is_portable),
        Splat(each) => is_portable(each),
        _ => false,
    }
}

impl Frame {
    pub fn new(pointer: Value) -> Self {
        Self { pointer, captures: Vec::new(), loads: FxHashMap::default() }
    }

    /// What stands in `outlined` for a value of `parent`: the same constant, or a load at the function's start.
    pub fn import(&mut self, parent: &Body, outlined: &mut Body, value: Value) -> Value {
        let value = parent.resolve(value);
        let ty = parent.ty(value);
        match (parent.op(value), parent.as_bits(value), parent.as_composite(value)) {
            (_, Some(bits), _) => outlined.bits(ty, bits),
            (_, _, Some(constant)) if is_portable(constant) => outlined.constant(constant.clone()),
            (Op::Undef, ..) => outlined.undef(ty),
            (Op::Poison, ..) => outlined.poison(ty),
            _ => *self.loads.entry(value).or_insert_with(|| {
                let load = outlined.create(Op::Load, ty, &[self.pointer]);
                outlined.set_access(load, Access::aligned(1));
                outlined.insert(load, outlined.after_phis(outlined.entry()));
                self.captures.push((value, load));
                load
            }),
        }
    }

    /// Lays out the values that `outlined` still loads, after `reserved` bytes that are the caller's own.
    pub fn lay_out(self, module: &Module, outlined: &mut Body, reserved: u64) -> Layout {
        let captures: Vec<_> =
            self.captures.into_iter().filter(|&(_, load)| outlined.is_placed(load)).collect();
        let header = (reserved > 0).then(|| module.types.array(Type::I64, reserved.div_ceil(8)));
        let fields: Vec<Type> =
            header.into_iter().chain(captures.iter().map(|&(_, load)| outlined.ty(load))).collect();
        let ty = module.types.structure(&fields);
        let access = Access::aligned(module.align_of(ty).max(8).into());
        let mut stores = Vec::new();
        for (field, (value, load)) in (u64::from(header.is_some())..).zip(captures) {
            let offset = module.member_offset(ty, field);
            let address =
                Builder::new(module, outlined, Cursor::Before(load)).ptr_offset(self.pointer, offset as i64);
            outlined.set_operand(load, 0, address);
            outlined.set_access(load, access.at_offset(offset));
            stores.push((value, offset));
        }
        Layout { ty, access, stores }
    }
}

pub struct Layout {
    pub ty: Type,
    access: Access,
    stores: Vec<(Value, u64)>,
}

impl Layout {
    /// Makes the struct on the parent's stack, and fills it at the builder's cursor.
    pub fn fill(&self, parent: &mut Builder) -> Value {
        let frame = parent.stack_object(self.ty, self.access.align());
        for &(value, offset) in &self.stores {
            let address = parent.ptr_offset(frame, offset as i64);
            parent.store(address, value, self.access.at_offset(offset));
        }
        frame
    }
}
