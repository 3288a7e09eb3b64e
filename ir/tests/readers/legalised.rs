use xllc_ir::verify::verify_body;
use xllc_ir::{Access, Builder, CustomOp, Effects, Op, Type, Unit};

use crate::{accepted, printed, unit};

static CUSTOM: CustomOp = CustomOp::new("target.mix", 0, Effects::NONE);

const SOURCE: &str = "@g = global [8 x i8] zeroinitializer
    define void @f(i32 %x, ptr %p) { switch i32 %x, label %a [ i32 9, label %b ] a: ret void b: ret void }";

#[test]
fn legalised_ir_verifies_and_prints_as_valid_ir() {
    let Unit { module, mut bodies } = unit(SOURCE);
    let body = &mut bodies[0];
    let (x, switch) = (body.params().next().unwrap(), body.terminator(body.entry()));
    let mut builder = Builder::before(&module, body, switch);
    let address = builder.global(Type::PTR, module.global_named(b"g").unwrap(), 2);
    let narrow = Access { narrow_bytes: 2, signed: true, ..Access::aligned(2) };
    let loaded = builder.load(Type::I32, address, narrow);
    let high = builder.binary(Op::MulHiU, loaded, x);
    let pair = builder.emit(Op::Pair, Type::I64, &[loaded, high]);
    let packed = builder.emit(Op::Pack, Type::I128, &[pair, pair]);
    let result = builder.call_external(Type::I128, "__helper", &[packed]);
    let one = builder.int(Type::I32, 1);
    let part = builder.emit(Op::Part, Type::I32, &[result, one]);
    let vector = builder.emit(Op::BuildVector, Type::vector(Type::I32, 2), &[part, one]);
    let mixed = builder.custom(&CUSTOM, Type::I32, &[vector]);
    builder.custom(&CUSTOM, Type::VOID, &[mixed]);
    let least = builder.binary(Op::UMin, mixed, x);
    let fixed = builder.bits(Type::PTR, 64);
    builder.store(fixed, least, narrow);
    body.rewrite(switch, Op::JumpTable, &[x]);
    verify_body(&module, body).unwrap();
    let text = accepted(&printed(&Unit { module, bodies }));
    for line in [
        "load i16, ptr getelementptr (i8, ptr @g, i64 2), align 2",
        "sext i16 %1 to i32",
        "declare i32 @xllc.mulhu.i32(i32, i32)",
        "declare i128 @__helper(i128)",
        "declare void @target.mix.void.i32(i32)",
        "declare i32 @llvm.umin.i32(i32, i32)",
        "ptr inttoptr (i64 64 to ptr), align 2",
        "i32 1, label %b",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn the_use_of_a_deleted_value_is_found() {
    let Unit { module, mut bodies } = unit("define i8 @f(i8 %x) { %y = add i8 %x, 1 ret i8 %y }");
    let body = &mut bodies[0];
    body.remove(body.first(body.entry()).unwrap());
    assert!(verify_body(&module, body).unwrap_err().message.contains("deleted"));
}
