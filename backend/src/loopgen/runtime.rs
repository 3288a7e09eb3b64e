//! The globals that generated code adds to a module: its own functions and data, and what it calls in libraries.

use cranelift_entity::PrimaryMap;
use xllc_ir::reader::{self, ReadOptions};
use xllc_ir::{
    Attribute, AttributeSetId, Body, Builder, CallInfo, Compound, Constant, Function, Global, GlobalId,
    GlobalKind, Linkage, Module, Origin, Type, Unit, Value, Variable,
};

use crate::transform::find_instructions;

/// The attribute of the functions that are generated here, so that no pass works on them again.
pub const GENERATED: &str = "xllc-generated";

/// Adds an internal global whose name starts with `stem`.
pub fn add_internal(module: &mut Module, stem: &[u8], ty: Type, kind: GlobalKind) -> GlobalId {
    let mut names = (module.globals.len()..).map(|number| [stem, format!(".{number}").as_bytes()].concat());
    let name = names.find(|name| module.global_named(name).is_none()).expect("a free name");
    let global = Global { linkage: Linkage::Internal, dso_local: true, ..Global::new(&name, ty, kind) };
    module.add_global(global).expect("a free name")
}

pub fn add_variable(module: &mut Module, stem: &[u8], value: Constant, constant: bool) -> GlobalId {
    let ty = value.ty;
    let variable = Variable { initializer: Some(value), constant, ..Variable::default() };
    add_internal(module, stem, ty, GlobalKind::Variable(variable))
}

/// A definition that is compiled as `parent` is: for the same processor, with the same frames and unwind tables.
pub fn function_like(module: &Module, parent: GlobalId) -> Function {
    let is_inherited = |attribute: &&Attribute| match attribute {
        Attribute::String(key, _) => ["target-", "tune-", "frame-pointer", "denormal-", "use-soft-float"]
            .iter()
            .any(|stem| key.starts_with(stem)),
        Attribute::Word(word) | Attribute::Text(word, _) => {
            ["uwtable", "optsize", "minsize", "noredzone"].contains(word)
        }
        _ => false,
    };
    let inherited = module.function_attributes(parent).list().iter().filter(is_inherited).cloned();
    let own = [Attribute::Word("nounwind"), Attribute::String(GENERATED.into(), "".into())];
    let mut function = Function { defined: true, ..Function::default() };
    function.attributes.function = module.intern_attributes(&inherited.chain(own).collect::<Vec<_>>());
    function
}

/// The function of this name, declared if the module does not know it.
pub fn declare(module: &mut Module, name: &[u8], result: Type, params: &[Type]) -> GlobalId {
    module.global_named(name).unwrap_or_else(|| {
        let ty = module.types.function(result, params, false);
        module.add_global(Global::new(name, ty, GlobalKind::Function(Box::default()))).expect("a free name")
    })
}

pub fn address(body: &mut Body, global: GlobalId) -> Value {
    body.global(Type::PTR, global, 0)
}

pub fn call(builder: &mut Builder, result: Type, callee: GlobalId, arguments: &[Value]) -> Value {
    let callee = address(builder, callee);
    builder.call(result, callee, arguments, CallInfo::default())
}

/// Drops the attributes that a function no longer lives up to once it hands its pointers to a library.
pub fn forget_promises(module: &mut Module, id: GlobalId) {
    const BROKEN: [&str; 13] = [
        "memory",
        "readnone",
        "readonly",
        "writeonly",
        "argmemonly",
        "inaccessiblemem_or_argmemonly",
        "nosync",
        "nofree",
        "nocallback",
        "speculatable",
        "captures",
        "nocapture",
        "initializes",
    ];
    let without = |set: AttributeSetId| {
        let is_kept = |each: &&Attribute| !matches!(each, Attribute::Word(word) | Attribute::Text(word, _) if BROKEN.contains(word));
        module.intern_attributes(
            &module.attributes(set).list().iter().filter(is_kept).cloned().collect::<Vec<_>>(),
        )
    };
    let mut attributes = module.function(id).attributes.clone();
    attributes.params.iter_mut().chain([&mut attributes.function]).for_each(|set| *set = without(*set));
    if let GlobalKind::Function(function) = &mut module.globals[id].kind {
        function.attributes = attributes;
    }
}

/// Support code that is written in IR. So that it can move between modules as it is, it has no metadata, no
/// attributes, no aggregates in its code and no addresses in its data. Its last definition is its entry.
pub struct Runtime(Unit);

impl Runtime {
    pub fn new(source: &str) -> Self {
        Self(reader::read(source.as_bytes(), &ReadOptions::default()).expect("a valid runtime"))
    }

    /// The names of the library functions that it calls.
    pub fn needs(&self) -> impl Iterator<Item = &[u8]> {
        self.0.module.globals.values().filter(|global| !global.is_defined()).map(|global| &*global.name)
    }

    /// Moves it into `module`, with all definitions internal and compiled as `parent` is. Returns its entry.
    pub fn link(self, module: &mut Module, parent: GlobalId, bodies: &mut Vec<Body>) -> GlobalId {
        let Unit { module: own, bodies: own_bodies } = self.0;
        let mut moved: PrimaryMap<GlobalId, GlobalId> = PrimaryMap::new();
        for (id, global) in &own.globals {
            moved.push(match global.as_variable() {
                Some(variable) => {
                    let mut value = variable.initializer.clone().expect("a definition");
                    if let Some(&Compound::Array { element, len }) = own.types.compound(value.ty) {
                        value.ty = module.types.array(element, len);
                    }
                    add_variable(module, &global.name, value, variable.constant)
                }
                None if global.is_defined() => {
                    let ty = module.types.intern(Compound::Function(own.signature(id).clone()));
                    let function = function_like(module, parent);
                    add_internal(module, &global.name, ty, GlobalKind::Function(function.into()))
                }
                None => declare(module, &global.name, own.signature(id).result, &own.signature(id).params),
            });
        }
        for mut body in own_bodies {
            body.function = moved[body.function];
            for instruction in find_instructions(&body, |_| true) {
                body.set_origin(instruction, Origin::UNKNOWN);
                for index in 0..body.operand_count(instruction) {
                    if let Some((global, _)) = body.as_global(body.operand(instruction, index)) {
                        let new = address(&mut body, moved[global]);
                        body.set_operand(instruction, index, new);
                    }
                }
            }
            bodies.push(body);
        }
        bodies.last().expect("an entry").function
    }
}
