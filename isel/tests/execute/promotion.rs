//! Proves `typepromotion` for `i8` by trying every value.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::{FunctionContext, ModuleContext};
use xllc_backend::transform::type_promotion::TYPE_PROMOTION;
use xllc_ir::{Body, Flags, IntPredicate, Op, Type, Unit, Value, mask};

use crate::harness::read;
use crate::machines::{Kind, Machine};

const PREDICATES: [&str; 6] = ["eq", "ne", "ugt", "uge", "ult", "ule"];

/// Each function before and after the pass.
fn promote(source: &str) -> Vec<(Body, Body)> {
    let (Unit { module, bodies }, machine, options) =
        (read(Kind::Bare, source), Machine::new(Kind::Bare), CodeOptions::default());
    let shared = ModuleContext::new(&module, &machine, &options, Box::new(())).unwrap();
    let run = |body: Body| {
        let mut function = FunctionContext::new(&shared, body.clone());
        (TYPE_PROMOTION.run)(&mut function).unwrap();
        xllc_ir::verify::verify_body(&module, &function.body).unwrap();
        (body, function.body)
    };
    bodies.into_iter().map(run).collect()
}

fn compares(body: &Body) -> impl Iterator<Item = Value> {
    body.instructions(body.entry()).filter(|&each| body.op(each) == Op::ICmp)
}

fn is_wide(body: &Body, compare: Value) -> bool {
    body.ty(body.operand(compare, 0)) == Type::I32
}

/// What a function of one block returns; `None` for poison and for undefined behaviour.
fn evaluate(body: &Body, arguments: [u64; 2], values: &mut SecondaryMap<Value, u64>) -> Option<u64> {
    body.params().zip(arguments).for_each(|(param, argument)| values[param] = argument);
    for value in body.instructions(body.entry()) {
        let operand = |index| {
            Some(body.operand(value, index)).map_or(0, |each| body.as_bits(each).unwrap_or(values[each]))
        };
        let (a, bits) = (operand(0), body.ty(body.operand(value, 0)).bits());
        let result = match body.op(value) {
            Op::Ret => return Some(a),
            Op::ZExt | Op::Trunc => a,
            Op::Add => a + operand(1),
            Op::Sub => a.wrapping_sub(operand(1)),
            Op::Mul => a * operand(1),
            Op::Shl => (operand(1) < bits.into()).then(|| a << operand(1))?,
            Op::LShr => (operand(1) < bits.into()).then(|| a >> operand(1))?,
            Op::UDiv => a.checked_div(operand(1))?,
            Op::URem => a.checked_rem(operand(1))?,
            Op::And => a & operand(1),
            Op::Or => a | operand(1),
            Op::Xor => a ^ operand(1),
            Op::UMin => a.min(operand(1)),
            Op::UMax => a.max(operand(1)),
            Op::Select => operand(2 - a as usize),
            Op::ICmp => body.int_predicate(value).holds(a, operand(1), bits).into(),
            op => panic!("{op:?}"),
        };
        values[value] = result & mask(body.ty(value).bits());
        if body.flags(value).contains(Flags::NUW) && values[value] != result {
            return None;
        }
    }
    unreachable!()
}

#[test]
fn every_operation_keeps_its_result_for_all_operands() {
    let binary = ["add nuw", "sub nuw", "mul nuw", "shl nuw", "lshr", "udiv", "urem", "and", "or", "xor"];
    let mut operations: Vec<String> = binary.iter().map(|op| format!("{op} i8 %x, %y")).collect();
    operations.extend(["umin", "umax"].map(|op| format!("call i8 @llvm.{op}.i8(i8 %x, i8 %y)")));
    let mut source = String::new();
    for (index, (operation, predicate)) in operations.iter().zip(PREDICATES.iter().cycle()).enumerate() {
        // The result shows the unsigned compare, a signed one as a sink, and the value through a truncation.
        writeln!(
            source,
            "define i8 @f{index}(i8 zeroext %x, i8 zeroext %y) {{
              %a = {operation}
              %b = xor i8 %a, -91
              %c = icmp {predicate} i8 %b, %y
              %s = icmp slt i8 %a, %x
              %d = select i1 %s, i8 %a, i8 -3
              %e = select i1 %c, i8 %b, i8 %d
              ret i8 %e
            }}"
        )
        .unwrap();
    }
    let mut values = SecondaryMap::new();
    for ((before, after), operation) in promote(&source).iter().zip(&operations) {
        assert_eq!(
            compares(after).map(|each| is_wide(after, each)).collect::<Vec<_>>(),
            [true, false],
            "{operation}"
        );
        for arguments in (0..1 << 16).map(|both| [both >> 8, both & 255]) {
            if let Some(wanted) = evaluate(before, arguments, &mut values) {
                assert_eq!(
                    evaluate(after, arguments, &mut values),
                    Some(wanted),
                    "{operation} on {arguments:?}"
                );
            }
        }
    }
}

#[test]
fn every_range_check_keeps_its_result_for_all_values() {
    for (op, predicate) in ["add", "sub"].into_iter().cycle().zip(PREDICATES) {
        let mut source = String::new();
        for amount in -128..128 {
            writeln!(source, "define void @f{}(i8 zeroext %x) {{", amount + 128).unwrap();
            for limit in 0..256 {
                writeln!(
                    source,
                    "%a{limit} = {op} i8 %x, {amount}\nicmp {predicate} i8 %a{limit}, {}",
                    limit as i8
                )
                .unwrap();
            }
            source.push_str("ret void\n}\n");
        }
        let outcomes = |body: &Body, compare: Value| {
            let ([offset, limit], predicate): (_, IntPredicate) =
                (body.args(compare), body.int_predicate(compare));
            let ([amount, limit], bits) = (
                [body.operand(offset, 1), limit].map(|each| body.as_bits(each).unwrap()),
                body.ty(offset).bits(),
            );
            let addend = if body.op(offset) == Op::Sub { amount.wrapping_neg() } else { amount };
            (0..256u64).map(move |x| predicate.holds(x.wrapping_add(addend) & mask(bits), limit, bits))
        };
        let mut promoted = 0;
        for (before, after) in promote(&source) {
            for compare in compares(&before) {
                promoted += usize::from(is_wide(&after, compare));
                assert!(outcomes(&before, compare).eq(outcomes(&after, compare)), "{op} and {predicate}");
            }
        }
        assert_eq!(promoted, 1 << 16);
    }
}
