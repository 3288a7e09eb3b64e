//! Pointers whose bits or whose address space the shared code would get wrong.

use xllc_backend::emit::evaluate;
use xllc_ir::{Builder, Constant, ConstantKind, GlobalKind, Module, Op, Result, Type, Unit, mask};

use crate::plan::{absolute_address, is_in_lds};
use crate::subtarget::space;

/// 0 is an address like any other in the memories that are on the chip or a lane's own.
fn null_of(address_space: u32) -> u64 {
    if is_window(address_space) { mask(32) } else { 0 }
}

/// Whether the flat addresses of a space are known only at run time.
fn is_window(address_space: u32) -> bool {
    matches!(address_space, space::LOCAL | space::PRIVATE | space::REGION)
}

/// Leaves no initialiser a cast that changes a pointer's bits, nor the address of a variable in LDS, which has no
/// symbol.
pub fn fold_initializers(module: &mut Module) -> Result<()> {
    for id in module.globals.keys() {
        let global = &mut module.globals[id];
        let is_emitted = !global.is_reserved();
        let GlobalKind::Variable(variable) = &mut global.kind else { continue };
        let Some(mut initializer) = variable.initializer.take_if(|_| is_emitted) else { continue };
        let global = &module.globals[id];
        fold(module, &mut initializer).map_err(|reason| global.error(reason))?;
        if let GlobalKind::Variable(variable) = &mut module.globals[id].kind {
            variable.initializer = Some(initializer);
        }
    }
    Ok(())
}

/// Readers bound the depth of constants, and so of this recursion.
fn fold(module: &Module, constant: &mut Constant) -> std::result::Result<(), String> {
    match &mut constant.kind {
        ConstantKind::Members(members) => members.iter_mut().try_for_each(|each| fold(module, each))?,
        ConstantKind::Splat(each) => fold(module, each)?,
        ConstantKind::Global(id) if is_in_lds(&module.globals[*id]) => {
            let variable = &module.globals[*id];
            let address = absolute_address(module, variable).ok_or_else(|| {
                format!("the address of the LDS variable `@{}` is not a constant", variable.display_name())
            })?;
            constant.kind = ConstantKind::Bits(address.into());
        }
        ConstantKind::Expr(expr) => {
            expr.operands.iter_mut().try_for_each(|each| fold(module, each))?;
            let spaces = [expr.operands[0].ty, constant.ty].map(Type::element);
            if expr.op == Op::AddrSpaceCast && spaces.iter().any(|ty| is_window(ty.address_space())) {
                *constant = cast_null(module, &expr.operands[0], constant.ty).ok_or_else(|| {
                    format!(
                        "only a null pointer can be cast from `{}` to `{}` before run time",
                        spaces[0], spaces[1]
                    )
                })?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn cast_null(module: &Module, pointer: &Constant, ty: Type) -> Option<Constant> {
    if ty.is_vector() {
        let lane = |index: u32| cast_null(module, &pointer.member(module, index.into())?, ty.element());
        return Some(Constant::new(
            ty,
            ConstantKind::Members((0..ty.lanes()).map(lane).collect::<Option<_>>()?),
        ));
    }
    let address =
        evaluate(module, pointer).ok().filter(|address| address.plus.or(address.minus).is_none())?;
    let bits = address.offset as u64 & mask(module.layout.scalar_bits(pointer.ty));
    (bits == null_of(pointer.ty.address_space()))
        .then(|| Constant::new(ty, ConstantKind::Bits(null_of(ty.address_space()))))
}

/// A front end that knows nothing of the private address space makes its stack objects in the flat one.
pub fn move_allocas_to_private(Unit { module, bodies }: &mut Unit) -> Result<()> {
    let private = Type::ptr(space::PRIVATE);
    for body in bodies {
        let strays: Vec<_> =
            body.ops().filter(|&(value, op)| op == Op::Alloca && body.ty(value) != private).collect();
        for (alloca, _) in strays {
            if body.ty(alloca) != Type::ptr(space::FLAT) {
                return Err(body
                    .error(alloca, "an `alloca` must be in the private address space, 5, or the flat one"));
            }
            let mut builder = Builder::before(module, body, alloca);
            let count = builder.operand(alloca, 0);
            let object = builder.emit_like(alloca, private, &[count]);
            builder.rewrite(alloca, Op::AddrSpaceCast, &[object]);
        }
    }
    Ok(())
}
