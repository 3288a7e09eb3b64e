//! Intrinsics that make no code, or no more than an instruction or two.

use smallvec::SmallVec;
use xllc_backend::expr::Emitter;
use xllc_backend::transform::lower_invoke::turn_into_call;
use xllc_ir::{Access, Builder, Cursor, Intrinsic, Op, Type, Value};

pub(super) fn lower(builder: &mut Builder, call: Value, intrinsic: Intrinsic) {
    use Intrinsic::*;
    let (module, ty) = (builder.module, builder.ty(call));
    builder.seek(Cursor::Before(call));
    let emitter = Emitter::new(builder);
    let argument = |index: usize| emitter.operand(call, 1 + index);
    let result = match intrinsic {
        LifetimeStart | LifetimeEnd | Assume | ScopeDeclaration | DoNothing | Hint => {
            emitter.with(|builder| builder.undef(ty))
        }
        AllowsCheck | VectorScale => emitter.int(ty, 1),
        Zero => emitter.int(ty, 0),
        Identity => argument(0),
        ArithmeticFence => argument(0).unary(Op::Freeze),
        IsConstant => emitter.int(ty, argument(0).constant().is_some().into()),
        ObjectSize => emitter.int(ty, if argument(1).constant() == Some(0) { -1 } else { 0 }),
        LoadRelative => {
            let (table, index_type) = (argument(0), module.layout.index_type(ty));
            let entry = table.index(argument(1).resize(index_type, true));
            table.index(emitter.load(Type::I32, entry, Access::aligned(4)).resize(index_type, true))
        }
        _ => return,
    };
    let result = result.value;
    let operands: SmallVec<[Value; 4]> = builder.operands(call).collect();
    builder.replace(call, result);
    operands.into_iter().for_each(|each| builder.body.remove_if_dead(module, each));
}

/// `llvm.donothing` may be invoked. Its landing pad may become unreachable, which the legaliser allows for.
pub(super) fn lower_invoke(builder: &mut Builder, invoke: Value) {
    if builder.intrinsic(builder.module, invoke) == Some(Intrinsic::DoNothing) {
        turn_into_call(builder.module, builder.body, invoke);
        lower(builder, invoke, Intrinsic::DoNothing);
    }
}
