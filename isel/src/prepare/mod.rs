//! The first pass: leaves the forms that every later pass may count on.
//!
//! Afterwards every block is reachable, the static allocas open the entry block, an address computation is
//! a `PtrAdd`, no operand is a constant expression, and no intrinsic that only informs an optimiser is left.

mod address;
mod constants;
mod freeze;
mod hints;
mod strict;

use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::graph::remove_unreachable_blocks;
use xllc_ir::{Builder, Compound, Cursor, Intrinsic, Op, Result, Type, Value};

pub(crate) use constants::is_plain;

pub(crate) fn run(function: &mut FunctionContext) -> Result<()> {
    remove_unreachable_blocks(&mut function.body, &function.analyses);
    let (order, entry) = (function.analyses.order(&function.body), function.body.entry());
    note_repeated_scopes(function);
    let mut builder = Builder::new(function.module, &mut function.body, Cursor::End(entry));
    let (mut constants, mut first_ordinary) = (constants::Lowering::default(), None);
    for &block in order.blocks() {
        let mut next = builder.first(block);
        while let Some(instruction) = next {
            next = builder.next(instruction);
            check_type(&builder, instruction, builder.ty(instruction))?;
            if builder.has_composites()
                && builder.operands(instruction).any(|each| builder.op(each) == Op::Composite)
            {
                constants.lower_operands(&mut builder, instruction)?;
            }
            match builder.op(instruction) {
                Op::Gep => address::lower(&mut builder, instruction)?,
                Op::PtrAdd => address::split_byte_index(&mut builder, instruction),
                Op::Freeze => freeze::move_before_compare(&mut builder, instruction),
                Op::Call => match builder.intrinsic(builder.module, instruction) {
                    Some(strict @ (Intrinsic::Constrained(_) | Intrinsic::ConstrainedCompare { .. })) => {
                        strict::lower(&mut builder, instruction, strict, function.lowering)?
                    }
                    Some(other) => hints::lower(&mut builder, instruction, other),
                    None => crate::inline_asm::simplify_constraints(&mut builder, instruction),
                },
                Op::Invoke => hints::lower_invoke(&mut builder, instruction),
                Op::Alloca => {
                    check_type(&builder, instruction, builder.element_type(instruction))?;
                    normalize_count(&mut builder, instruction);
                }
                Op::CatchPad | Op::CleanupPad | Op::CatchSwitch => {
                    return Err(builder.error(instruction, "Windows exception handling is not supported"));
                }
                _ => {}
            }
        }
    }
    // Later passes split blocks, and an alloca that left the entry block would no longer be static.
    let mut next = builder.first(entry);
    while let Some(instruction) = next {
        next = builder.next(instruction);
        let is_static =
            builder.matches(instruction, Op::Alloca).is_some_and(|[count]| builder.is_constant(count));
        match first_ordinary {
            Some(first) if is_static => builder.move_to(instruction, Cursor::Before(first)),
            None if !is_static => first_ordinary = Some(instruction),
            _ => {}
        }
    }
    Ok(())
}

/// The declarations of alias scopes are about to be dropped.
fn note_repeated_scopes(function: &mut FunctionContext) {
    let module = function.module;
    if !module.declares(Intrinsic::ScopeDeclaration) {
        return;
    }
    let (body, loops) = (&function.body, function.analyses.loops(&function.body));
    let declares = |each: Value| body.intrinsic(module, each) == Some(Intrinsic::ScopeDeclaration);
    let mut cyclic = body.blocks().filter(|&block| loops.of(block).is_some() || !loops.is_reducible());
    let repeats = cyclic.any(|block| body.instructions(block).any(declares));
    drop(cyclic);
    function.body.repeats_alias_scopes |= repeats;
}

#[inline]
fn check_type(builder: &Builder, instruction: Value, ty: Type) -> Result<()> {
    let refused = match ty.is_compound().then(|| builder.module.types.compound(ty)).flatten() {
        Some(Compound::ScalableVector { .. }) => "scalable vectors",
        Some(Compound::TargetExtension { .. }) => "target extension types",
        Some(_) if builder.op(instruction) != Op::Alloca && builder.module.size_of(ty) > 1 << 20 => {
            "aggregate values of over a megabyte"
        }
        _ => return Ok(()),
    };
    Err(builder.error(instruction, format!("{refused} are not supported")))
}

/// Gives an alloca's count the index type.
fn normalize_count(builder: &mut Builder, alloca: Value) {
    builder.seek(Cursor::Before(alloca));
    let ty = builder.module.layout.index_type(builder.ty(alloca));
    let count = xllc_backend::expr::Emitter::new(builder).operand(alloca, 0).to(ty).value;
    builder.set_operand(alloca, 0, count);
}
