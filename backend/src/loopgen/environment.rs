//! What differs between the place that starts a loop and the places that run it, beyond its operands.

use xllc_ir::{
    Access, Body, Builder, Constant, ConstantKind, Cursor, Global, GlobalId, GlobalKind, Linkage, Module, Op,
    Type, Value, Variable,
};

use super::runtime::{add_internal, add_variable, address, call, declare, function_like};
use crate::expr::{Emitter, Expr};

/// What [`float_mode`] gives where floats round to nearest and denormals are kept, as on a GPU.
pub const DEFAULT_FLOAT_MODE: i64 = 0b1111;

/// Emits an `i32` that is the same in two threads if their arithmetic is. It tries the arithmetic out, since `fegetenv`
/// would need libm. `extended` covers the x87's own rounding and precision too.
pub fn float_mode<'e>(emitter: &'e Emitter<'e>, extended: bool) -> Expr<'e> {
    // Nothing may fold this one, or compute with it ahead of a change of the mode.
    let (slot, access) = (emitter.with(|builder| builder.stack_object(Type::I32, 4)), Access::aligned(4));
    emitter.store(slot, emitter.int(Type::I32, 1), Access { volatile: true, ..access });
    let one = emitter.load(Type::I32, slot, Access { volatile: true, ..access });

    let thirds = |ty: Type| {
        let three = (one * 3).cast(Op::SiToFp, ty);
        [one, -one].map(|each| each.cast(Op::SiToFp, ty).binary(Op::FDiv, three).to_bits().to(Type::I32))
    };
    let survives = |bits: Expr<'e>, factor: f32| {
        let factor = emitter.int(Type::I32, factor.to_bits().into()).bits_as(Type::F32);
        bits.bits_as(Type::F32).binary(Op::FMul, factor).to_bits().differs(0).to(Type::I32)
    };
    let [positive, negative] = thirds(Type::F32).map(|third| third & 1);
    let (makes_denormals, reads_denormals) = (survives(one << 23, 0.5), survives(one, 1e9));
    let mode = positive | negative << 1 | makes_denormals << 2 | reads_denormals << 3;
    if !extended {
        return mode;
    }
    let [positive, negative] = thirds(Type::F80).map(|third| third & 0xfff);
    mode | positive << 4 | negative << 16
}

/// The id of the process that loaded the module. libgomp's threads do not survive a `fork`, and a child that handed them
/// work would wait for ever.
#[derive(Clone, Copy)]
pub struct FirstProcess {
    id: GlobalId,
    getpid: GlobalId,
}

impl FirstProcess {
    pub const NEEDS: &[u8] = b"getpid";

    /// Adds the variable, and a constructor that sets it and is compiled as `parent` is.
    pub fn add(module: &mut Module, parent: GlobalId, bodies: &mut Vec<Body>) -> Self {
        let id = add_variable(module, b"xllc.first_process", Constant::zero(Type::I32), false);
        let getpid = declare(module, Self::NEEDS, Type::I32, &[]);
        let (ty, function) = (module.types.function(Type::VOID, &[], false), function_like(module, parent));
        let constructor =
            add_internal(module, b"xllc.note_process", ty, GlobalKind::Function(function.into()));
        add_constructor(module, constructor);

        let mut body = Body::new(constructor, &[]);
        let entry = body.entry();
        let mut builder = Builder::new(module, &mut body, Cursor::End(entry));
        let (process, variable) = (call(&mut builder, Type::I32, getpid, &[]), address(&mut builder, id));
        builder.store(variable, process, Access::aligned(4));
        builder.ret(None);
        bodies.push(body);
        Self { id, getpid }
    }

    /// Emits whether this is still that process.
    pub fn is_current(self, builder: &mut Builder) -> Value {
        let (current, variable) = (call(builder, Type::I32, self.getpid, &[]), address(builder, self.id));
        let emitter = Emitter::new(builder);
        emitter
            .load(Type::I32, emitter.wrap(variable), Access::aligned(4))
            .equals(emitter.wrap(current))
            .value
    }
}

/// Makes a function run before the program's own constructors, which may run loops.
fn add_constructor(module: &mut Module, function: GlobalId) {
    const LIST: &[u8] = b"llvm.global_ctors";
    const PRIORITY: u64 = 100;
    let entry_type = module.types.structure(&[Type::I32, Type::PTR, Type::PTR]);
    let list = module.global_named(LIST).unwrap_or_else(|| {
        let empty =
            Global::new(LIST, module.types.array(entry_type, 0), GlobalKind::Variable(Variable::default()));
        module.add_global(Global { linkage: Linkage::Appending, ..empty }).expect("a free name")
    });
    let old = module.globals[list].as_variable().and_then(|variable| variable.initializer.as_ref());
    let count = old.and_then(|old| module.types.member_count(old.ty)).unwrap_or(0);
    let mut entries: Vec<Constant> = (0..count).filter_map(|index| old?.member(module, index)).collect();
    let fields = [
        Constant::new(Type::I32, ConstantKind::Bits(PRIORITY)),
        Constant::new(Type::PTR, ConstantKind::Global(function)),
        Constant::zero(Type::PTR),
    ];
    let entry_type = entries.first().map_or(entry_type, |first| first.ty);
    entries.push(Constant::new(entry_type, ConstantKind::Members(fields.into())));
    let ty = module.types.array(entry_type, entries.len() as u64);
    let initializer = Some(Constant::new(ty, ConstantKind::Members(entries.into())));
    module.globals[list].value_type = ty;
    module.globals[list].kind = GlobalKind::Variable(Variable { initializer, ..Variable::default() });
}
