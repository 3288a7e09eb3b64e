//! Calls of compiler-rt and libm.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::TargetLowering;
use xllc_ir::{Attribute, Result, Type, Value};

use super::Site;

/// A call of a runtime function that returns, and touches no memory if it is `pure`.
pub(crate) fn call_helper<'e>(
    emitter: &'e Emitter<'e>,
    target: &dyn TargetLowering,
    (name, pure): (&str, bool),
    result: Type,
    arguments: &[Expr<'e>],
) -> Expr<'e> {
    let arguments: SmallVec<[Value; 4]> = arguments.iter().map(|each| each.value).collect();
    let attributes =
        [Attribute::Word("nounwind"), Attribute::Word("willreturn"), Attribute::Word("readnone")];
    let attributes = emitter.module.intern_attributes(&attributes[..2 + usize::from(pure)]);
    emitter.with(|builder| {
        let call = builder.call_external(result, target.helper_name(name), &arguments);
        builder.call_mut(call).attributes.function = attributes;
        call
    })
}

/// The narrowest integer that holds `ty` and that compiler-rt has functions for, and its name there.
pub(super) fn integer_mode(site: Site, ty: Type) -> Option<(Type, &'static str)> {
    let widest = 2 * site.emitter.module.layout.pointer_bits(0);
    let modes = [(Type::I32, "si"), (Type::I64, "di"), (Type::I128, "ti")];
    let mode = modes.into_iter().find(|(wide, _)| (ty.bits()..=widest).contains(&wide.bits()));
    mode.filter(|_| site.target.has_runtime_library())
}

pub(super) fn float_mode(ty: Type) -> &'static str {
    match ty {
        Type::F16 => "hf",
        Type::BF16 => "bf",
        Type::F32 => "sf",
        Type::F64 => "df",
        Type::F80 => "xf",
        _ => "tf",
    }
}

impl<'e> Site<'e> {
    pub(super) fn call(self, name: &str, result: Type, arguments: &[Expr<'e>]) -> Expr<'e> {
        call_helper(self.emitter, self.target, (name, true), result, arguments)
    }

    pub(in crate::legalize) fn call_with_operands(self, name: &str) -> Expr<'e> {
        self.call(name, self.ty, &self.operands())
    }

    pub(super) fn need_library(self) -> Result<()> {
        match self.target.has_runtime_library() {
            true => Ok(()),
            false => Err(self.unsupported(
                "the target has no instruction for it and no runtime library to call; \
                 link a library that defines the operation into the module, and call that",
            )),
        }
    }

    /// Calls the libm function that the operation is named after.
    pub(super) fn call_libm(self, name: &str) -> Result<Expr<'e>> {
        self.need_library()?;
        let suffix = match self.first.ty {
            Type::F32 => "f",
            Type::F64 => "",
            Type::F80 => "l",
            _ => "f128",
        };
        Ok(self.call_with_operands(&format!("{name}{suffix}")))
    }
}
