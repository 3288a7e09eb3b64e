//! Constructors and destructors. The runtime does not read `.init_array`: it launches one thread of the kernel whose
//! kind is `init`, or `fini`. These kernels walk the linker's arrays, so any module's copy serves all modules.

use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{
    Access, Attribute, Body, Builder, CallInfo, CallingConvention, Cursor, Diagnostic, Function, Global,
    GlobalId, GlobalKind, Linkage, Module, Result, Type, Unit, Variable,
};

use crate::subtarget::{Runtime, Subtarget, space};

struct Kind {
    list: &'static str,
    /// In the names of the kernel, of its attribute and of the array.
    stem: &'static str,
    runs_backward: bool,
}

const KINDS: [Kind; 2] = [
    Kind { list: "llvm.global_ctors", stem: "init", runs_backward: false },
    Kind { list: "llvm.global_dtors", stem: "fini", runs_backward: true },
];
const ENTRY_BYTES: i64 = 8;

pub fn add_kernels(chip: Subtarget, Unit { module, bodies }: &mut Unit) -> Result<()> {
    for kind in KINDS {
        let Some(list) = module.global_named(kind.list.as_bytes()).map(|id| &module.globals[id]) else {
            continue;
        };
        let entries = list.as_variable().and_then(|variable| variable.initializer.as_ref());
        if entries.is_none_or(|entries| entries.is_zero_or_undefined() || module.size_of(entries.ty) == 0) {
            continue;
        }
        if chip.runtime != Runtime::Hsa {
            let message = format!("`{}` needs amdgcn-amd-amdhsa: no other runtime would run it", kind.list);
            return Err(Diagnostic::at(list.offset, message));
        }
        // The module may come with the kernel.
        if let Some(kernel) = add_kernel(module, &kind) {
            let bounds = ["start", "end"]
                .map(|bound| declare_array(module, &format!("__{}_array_{bound}", kind.stem)));
            bodies.push(call_each(module, kernel, bounds, kind.runs_backward));
        }
    }
    Ok(())
}

fn add_kernel(module: &mut Module, kind: &Kind) -> Option<GlobalId> {
    let mut function =
        Function { defined: true, convention: CallingConvention::AMDGPU_KERNEL, ..Function::default() };
    function.attributes.function = module.intern_attributes(&[
        Attribute::String("amdgpu-flat-work-group-size".into(), "1,1".into()),
        Attribute::String(format!("device-{}", kind.stem).into(), "".into()),
    ]);
    let (name, ty) = (format!("amdgcn.device.{}", kind.stem), module.types.function(Type::VOID, &[], false));
    let global = Global::new(name.as_bytes(), ty, GlobalKind::Function(function.into()));
    module.add_global(Global { linkage: Linkage::WeakOdr, ..global })
}

fn declare_array(module: &mut Module, name: &str) -> GlobalId {
    let kind = GlobalKind::Variable(Variable { constant: true, ..Variable::default() });
    let global = Global::new(name.as_bytes(), module.types.array(Type::PTR, 0), kind);
    let added = module.add_global(Global { address_space: space::GLOBAL, ..global });
    added.or(module.global_named(name.as_bytes())).expect("it was added, or was there")
}

/// The array is not empty, since this module has an entry in it.
fn call_each(module: &Module, kernel: GlobalId, bounds: [GlobalId; 2], runs_backward: bool) -> Body {
    let mut body = Body::new(kernel, &[]);
    let entry = body.entry();
    let mut builder = Builder::new(module, &mut body, Cursor::End(entry));
    let emitter = Emitter::new(&mut builder);
    let [start, end] =
        bounds.map(|id| emitter.with(|builder| builder.global(module.globals[id].pointer_type(), id, 0)));
    let (first, last, step) =
        if runs_backward { (end, start, -ENTRY_BYTES) } else { (start, end, ENTRY_BYTES) };
    emitter.repeat([first], |[here]: [Expr; 1]| {
        let next = here.offset(step);
        let function = emitter.load(Type::PTR, if runs_backward { next } else { here }, Access::aligned(8));
        emitter.builder().call(Type::VOID, function.value, &[], CallInfo::default());
        ([next], next.differs(last))
    });
    emitter.builder().ret(None);
    body
}
