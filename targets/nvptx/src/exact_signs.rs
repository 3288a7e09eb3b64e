//! The negations and absolute values that must change the sign bit and nothing else.
//!
//! PTX's `neg` and `abs` may give any NaN for a NaN. Arithmetic and comparisons cannot tell one NaN from another, so
//! it matters only where the bits reach a store, a call or an integer, through whatever merely moves them.

use cranelift_entity::EntitySet;
use xllc_backend::analysis::{Analysis, Subject, value_name};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Flags, Op, Value};

pub struct ExactSigns(EntitySet<Value>);

/// What an instruction makes of the bits of a float operand.
#[derive(PartialEq)]
enum Use {
    Number,
    /// They become bits of its result.
    Passed,
    Seen,
}

fn use_of(body: &Body, user: Value, index: usize) -> Use {
    use Op::*;
    match body.op(user) {
        CopySign if index == 1 => Use::Seen,
        Phi | Select | FNeg | FAbs | CopySign | BuildVector | ExtractElement => Use::Passed,
        Bitcast | IsFpClass => Use::Seen,
        op if op.is_binary() || op.is_cast() || op.is_intrinsic() || op == FCmp => Use::Number,
        _ => Use::Seen,
    }
}

fn changes_sign(op: Op) -> bool {
    matches!(op, Op::FNeg | Op::FAbs)
}

/// Whether no NaN reaches `sign` whose bits the program could know: there is none, or arithmetic has just made up one
/// that goes nowhere else.
fn has_no_known_nan(body: &Body, sign: Value) -> bool {
    use Op::*;
    let source = body.operand(sign, 0);
    let is_made_up = matches!(body.op(source), FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt)
        && body.use_count(source) == 1;
    // The sign of what `abs` gives for a NaN is unspecified too, and that of `fabs` is not.
    body.flags(sign).contains(Flags::NNAN)
        || matches!(body.op(source), SiToFp | UiToFp)
        || is_made_up && body.op(sign) == FNeg
}

impl Analysis for ExactSigns {
    const NAME: &'static str = "nvptx-exact-signs";
    const SUBJECT: Subject = Subject::Ir;

    fn compute(function: &FunctionContext) -> Self {
        let body = &function.body;
        let mut exact = EntitySet::new();
        if !body.ops().any(|(_, op)| changes_sign(op)) {
            return Self(exact);
        }
        let floats_of = |user: Value, how: Use| {
            let operands = body.operands(user).enumerate();
            let chosen = move |&(index, each): &(usize, Value)| {
                body.ty(each).element().is_float()
                    && !body.is_constant(each)
                    && use_of(body, user, index) == how
            };
            operands.filter(chosen).map(|(_, each)| each)
        };
        let instructions = body.blocks().flat_map(|block| body.instructions(block));
        let mut work: Vec<Value> = instructions.flat_map(|user| floats_of(user, Use::Seen)).collect();
        let mut seen = EntitySet::with_capacity(body.value_count());
        while let Some(value) = work.pop() {
            if !seen.insert(value) {
                continue;
            }
            if changes_sign(body.op(value)) && !has_no_known_nan(body, value) {
                exact.insert(value);
            }
            work.extend(floats_of(value, Use::Passed));
        }
        Self(exact)
    }

    fn print(&self, function: &FunctionContext) -> String {
        self.0.iter().map(|sign| format!("  {}\n", value_name(function, sign))).collect()
    }
}

impl ExactSigns {
    pub fn contains(&self, sign: Value) -> bool {
        self.0.contains(sign)
    }
}
