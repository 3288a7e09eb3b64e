//! `freeze` stays until selection, as an operation that no analysis or fold looks through: flags and known bits hold
//! only of values that are not poison, and `freeze` makes poison an ordinary value.

use xllc_ir::{Builder, Cursor, Flags, Op, Value};

/// Turns `freeze (cmp a, b)` into `cmp (freeze a), (freeze b)`, so that a branch can still fold the compare.
pub(super) fn move_before_compare(builder: &mut Builder, freeze: Value) {
    let compare = builder.operand(freeze, 0);
    if !matches!(builder.op(compare), Op::ICmp | Op::FCmp) || builder.use_count(compare) > 1 {
        return;
    }
    builder.seek(Cursor::Before(compare));
    builder.set_flags(compare, Flags::empty());
    for (index, operand) in builder.args::<2>(compare).into_iter().enumerate() {
        if !matches!(builder.op(operand), Op::Const | Op::Global | Op::Freeze) {
            let frozen = builder.emit(Op::Freeze, builder.ty(operand), &[operand]);
            builder.set_operand(compare, index, frozen);
        }
    }
    builder.replace(freeze, compare);
}
