//! The stack of TTI layers, and the parts of types.

use std::sync::Arc;

use xllc_backend::lowering::{Action, TargetLowering, default_action};
use xllc_backend::tti::{Below, Cost, Layer, Tti};
use xllc_ir::{Module, Op, Type};

const WORDS: Type = Type::vector(Type::I32, 4);

struct Machine;

impl TargetLowering for Machine {
    fn legal_types(&self) -> &[Type] {
        &[Type::I32, Type::F32, WORDS]
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        if op == Op::Add { Action::Legal } else { default_action(op, ty, from) }
    }
}

struct SlowMultiplier;

impl Layer for SlowMultiplier {
    fn name(&self) -> &'static str {
        "slow"
    }

    fn arithmetic_cost(&self, below: Below, module: &Module, op: Op, ty: Type) -> Cost {
        if (op, ty) == (Op::Mul, Type::I32) { 7 } else { below.arithmetic_cost(module, op, ty) }
    }
}

#[test]
fn a_question_goes_down_until_a_layer_answers() {
    let (module, tti) = (Module::default(), Tti::basic(Arc::new(Machine)).with(SlowMultiplier));
    assert_eq!(tti.layer_names().collect::<Vec<_>>(), ["slow", "basic", "bottom"]);
    assert_eq!(tti.arithmetic_cost(&module, Op::Add, Type::vector(Type::I32, 8)), 2);
    assert_eq!(tti.arithmetic_cost(&module, Op::Add, Type::I128), 4);
    assert!(tti.is_type_legal(WORDS) && !Tti::default().is_type_legal(WORDS));
    assert!(!tti.has_jump_tables());
}

#[test]
fn a_lower_layer_gains_from_an_upper_one() {
    let cost = |tti: Tti| tti.arithmetic_cost(&Module::default(), Op::Mul, WORDS);
    let basic = || Tti::basic(Arc::new(Machine));
    assert_eq!(cost(basic().with(SlowMultiplier)) - cost(basic()), 4 * (7 - 1));
}

#[test]
fn parts_promote_split_and_flatten() {
    let module = Module::default();
    let ty = module.types.structure(&[Type::I8, Type::int(40), Type::F16, Type::vector(Type::I32, 8)]);
    let parts: Vec<_> =
        Machine.parts(&module, ty).iter().map(|part| (part.ty, part.offset, part.bits)).collect();
    let word = Type::I32;
    assert_eq!(
        parts,
        [(word, 0, 8), (word, 4, 32), (word, 8, 8), (word, 12, 16), (WORDS, 32, 128), (WORDS, 48, 128)]
    );
}
