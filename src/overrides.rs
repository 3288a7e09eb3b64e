//! The flags that work as `llc`'s do: by giving the IR what a front end could have written into it.

use xllc_ir::metadata::{Node, NodeKind, Operand};
use xllc_ir::{
    Attribute, Body, Builder, Constant, ConstantKind, DataLayout, Flags, GlobalKind, Module, Op, Type,
};

/// Whether a multiplication and an addition may become one operation, with one rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contraction {
    Never,
    #[default]
    WhereTheIrAllows,
    Anywhere,
}

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Keys and values for the functions that do not have that key. A later one wins.
    pub attributes: Vec<(&'static str, String)>,
    /// For a module that names none.
    pub code_object_version: Option<u64>,
    /// The feature that stands for `-float-abi`, on a target that has it.
    pub float_abi: Option<&'static str>,
    pub contraction: Contraction,
    /// For a GPU's shared, constant and local memory.
    pub has_short_pointers: bool,
}

impl Overrides {
    /// The layout that the target is told the module has.
    pub fn layout(&self, written: &DataLayout) -> DataLayout {
        let short = || DataLayout::parse("p3:32:32-p4:32:32-p5:32:32-p7:32:32").expect("a valid layout");
        if self.has_short_pointers { short() } else { written.clone() }
    }

    pub fn apply_to_module(&self, module: &mut Module) {
        for (key, value) in self.attributes.iter().rev() {
            for id in module.globals.keys() {
                let Some(function) = module.globals[id].as_function().filter(|each| each.defined) else {
                    continue;
                };
                let own = module.attributes(function.attributes.function);
                if own.string(key).is_none() {
                    let added = Attribute::String((*key).into(), value.as_str().into());
                    let set = module.intern_attributes(&[own.list(), &[added]].concat());
                    if let GlobalKind::Function(function) = &mut module.globals[id].kind {
                        function.attributes.function = set;
                    }
                }
            }
        }
        if let Some(version) = self.code_object_version {
            // The first flag of a name is the one that counts.
            let number = |bits| Operand::Constant(Constant::new(Type::I32, ConstantKind::Bits(bits)));
            let name = Operand::String(Box::from(*b"amdhsa_code_object_version"));
            let flag =
                module.metadata.add(Node::new(NodeKind::Tuple, vec![number(1), name, number(100 * version)]));
            module.metadata.extend_named("llvm.module.flags", &[flag]);
        }
    }

    pub fn apply_to_body(&self, module: &Module, body: &mut Body) {
        if self.contraction == Contraction::WhereTheIrAllows {
            return;
        }
        let contracts = |op| matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FMulAdd);
        for value in xllc_backend::transform::find_instructions(body, contracts) {
            let mut flags = body.flags(value);
            flags.set(Flags::CONTRACT, self.contraction == Contraction::Anywhere);
            body.set_flags(value, flags);
            if let (Some([left, right, addend]), Contraction::Never) =
                (body.matches(value, Op::FMulAdd), self.contraction)
            {
                let ty = body.ty(value);
                let product =
                    Builder::before(module, body, value).emit_flagged(Op::FMul, ty, &[left, right], flags);
                body.rewrite(value, Op::FAdd, &[product, addend]);
                body.set_flags(value, flags);
            }
        }
    }
}
