//! The rules of globals, attributes and the declarations of intrinsics.

use cranelift_entity::EntityRef;

use super::rules::{Verdict, check_object_type, check_value_type, require};
use crate::intrinsic::signature::fits;
use crate::{
    AttributeFlags, AttributeList, AttributeSetId, CallingConvention, Constant, ConstantKind, Diagnostic,
    Function, Global, GlobalId, GlobalKind, Linkage, Module, Result, Type, Variable, Visibility,
};

/// Checks everything but the function bodies.
pub fn verify_module(module: &Module) -> Result<()> {
    let located = |global: &Global, message| {
        Diagnostic::at(global.offset, format!("invalid `@{}`: {message}", crate::text::excerpt(&global.name)))
    };
    for global in module.globals.values() {
        check_global(module, global).map_err(|message| located(global, message))?;
    }
    for address in module.block_addresses.values() {
        let global = &module.globals[address.function];
        let defined = global.as_function().is_some_and(|function| function.defined);
        require(defined, "`blockaddress` needs a function with a body")
            .map_err(|message| located(global, message))?;
    }
    let mut depths = vec![None; module.globals.len()];
    for (id, global) in &module.globals {
        alias_depth(module, id, crate::limits::MAX_NESTING, &mut depths)
            .ok_or_else(|| located(global, "aliases form a cycle, or too long a chain"))?;
    }
    Ok(())
}

/// The longest chain of aliases from `id`, if it has at most `levels`.
fn alias_depth(module: &Module, id: GlobalId, levels: u32, depths: &mut [Option<u32>]) -> Option<u32> {
    let GlobalKind::Alias(target) = &module.globals[id].kind else { return Some(0) };
    if depths[id.index()].is_none() {
        let (mut targets, mut deepest) = (Vec::new(), 0);
        target.for_each_global(&mut |each| targets.push(each));
        for each in targets {
            deepest = alias_depth(module, each, levels.checked_sub(1)?, depths)?.max(deepest);
        }
        depths[id.index()] = Some(deepest + 1);
    }
    depths[id.index()].filter(|&depth| depth <= levels)
}

fn check_global(module: &Module, global: &Global) -> Verdict {
    let linkage = global.linkage;
    require(
        !linkage.is_local() || global.visibility == Visibility::Default,
        "a local symbol must have the default visibility",
    )?;
    let defined = match &global.kind {
        GlobalKind::Variable(variable) => {
            check_variable(module, global, variable).map(|()| variable.initializer.is_some())?
        }
        GlobalKind::Function(function) => {
            check_function(module, global, function).map(|()| function.defined)?
        }
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
            let (mut named, mut all_defined) = (false, true);
            target.for_each_global(&mut |id| {
                named = true;
                all_defined &= module.globals[id].is_defined() || linkage == Linkage::AvailableExternally;
            });
            require(
                all_defined && (named || matches!(target.kind, ConstantKind::Expr(_))),
                "it must point to a definition",
            )?;
            true
        }
    };
    require(
        global.as_variable().is_some() || !matches!(linkage, Linkage::Common | Linkage::Appending),
        "only a variable can have this linkage",
    )?;
    if defined {
        require(linkage != Linkage::ExternWeak, "a definition cannot be `extern_weak`")
    } else {
        require(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            "a declaration must be `external` or `extern_weak`",
        )?;
        require(global.comdat.is_none(), "a declaration cannot be in a comdat")
    }
}

fn check_variable(module: &Module, global: &Global, variable: &Variable) -> Verdict {
    let ty = global.value_type;
    let is_opaque = ty.is_compound()
        && module.types.as_function(ty).is_none()
        && module.types.shape(ty).is_some_and(|shape| !shape.sized);
    if variable.initializer.is_some() || !is_opaque {
        check_object_type(module, ty)?;
    }
    require(
        variable.initializer.as_ref().is_none_or(|each| each.ty == ty),
        "the initialiser has another type",
    )?;
    match global.linkage {
        Linkage::Common => {
            let zero = variable.initializer.as_ref().is_some_and(Constant::is_zero_or_undefined);
            require(
                zero && !variable.constant && global.comdat.is_none(),
                "a `common` variable must be zero, writable and in no comdat",
            )
        }
        Linkage::Appending => require(
            matches!(module.types.compound(ty), Some(crate::Compound::Array { .. })),
            "an `appending` variable must be an array",
        ),
        _ => Ok(()),
    }
}

fn check_function(module: &Module, global: &Global, function: &Function) -> Verdict {
    let signature = module.types.as_function(global.value_type).ok_or("its type is not a function's")?;
    check_attributes(module, &function.attributes, signature.result, &signature.params)?;
    if let Some(intrinsic) = function.intrinsic {
        require(!function.defined, "an intrinsic cannot have a body")?;
        let is_right = intrinsic.signature(&global.name).is_none_or(|wanted| fits(module, wanted, signature));
        return require(is_right, "the intrinsic has another signature");
    }
    let mut types = signature.params.iter().chain([&signature.result]);
    require(
        !types.clone().any(|&ty| matches!(ty, Type::METADATA | Type::TOKEN)),
        "only an intrinsic takes metadata or tokens",
    )?;
    if function.defined {
        types.try_for_each(|&ty| check_value_type(module, ty))?;
    }
    let kernels =
        [CallingConvention::AMDGPU_KERNEL, CallingConvention::SPIR_KERNEL, CallingConvention::PTX_KERNEL];
    if kernels.contains(&function.convention) {
        require(!signature.variadic, "a kernel cannot be variadic")?;
        require(
            signature.result.is_void() || function.convention == CallingConvention::PTX_KERNEL,
            "a kernel must return `void`",
        )?;
    }
    Ok(())
}

/// The attributes that change how a value is passed must fit its type.
pub(super) fn check_attributes(
    module: &Module,
    list: &AttributeList,
    result: Type,
    params: &[Type],
) -> Verdict {
    const IN_MEMORY: AttributeFlags =
        AttributeFlags::BYVAL.union(AttributeFlags::BYREF).union(AttributeFlags::SRET);
    const EXTENDED: AttributeFlags = AttributeFlags::ZEROEXT.union(AttributeFlags::SIGNEXT);
    for (&id, &ty) in list.params.iter().zip(params).chain([(&list.result, &result)]) {
        if id != AttributeSetId::default() {
            let flags = module.attributes(id).flags();
            require(
                !flags.intersects(IN_MEMORY) || ty.is_ptr(),
                "`byval`, `byref` and `sret` need a pointer",
            )?;
            require(
                !flags.intersects(EXTENDED) || ty.element().is_int(),
                "`zeroext` and `signext` need an integer",
            )?;
            require(!flags.contains(EXTENDED), "`zeroext` and `signext` exclude each other")?;
        }
    }
    Ok(())
}
