//! Turns chains of `insertelement` into `BuildVector`s, whose lanes can be put together in any order.

use xllc_backend::transform::find_instructions;
use xllc_ir::{Body, Builder, Module, Op, Value};

/// The vector, the element and the lane, if that is a constant within the vector.
fn insertion(body: &Body, value: Value) -> Option<(Value, Value, usize)> {
    let [vector, element, index] = body.matches(value, Op::InsertElement)?;
    let lane = body.as_bits(index).filter(|&lane| lane < body.ty(value).lanes().into())?;
    Some((vector, element, lane as usize))
}

pub(in crate::legalize) fn gather_insertions(module: &Module, body: &mut Body) {
    let is_link = |body: &Body, vector: Value, user: Value| {
        insertion(body, vector).is_some()
            && body.use_count(vector) == 1
            && body.block_of(vector) == body.block_of(user)
    };
    let insertions = find_instructions(body, |op| op == Op::InsertElement);
    let links = insertions.iter().filter_map(|&each| Some((insertion(body, each)?.0, each)));
    let inner: rustc_hash::FxHashSet<Value> =
        links.filter(|&(vector, user)| is_link(body, vector, user)).map(|(vector, _)| vector).collect();
    for last in insertions.into_iter().filter(|each| !inner.contains(each)) {
        let earlier = |&each: &Value| {
            insertion(body, each).map(|(vector, ..)| vector).filter(|each| inner.contains(each))
        };
        let chain: Vec<Value> = std::iter::successors(Some(last), earlier).collect();
        let steps: Option<Vec<_>> = chain.iter().rev().map(|&each| insertion(body, each)).collect();
        let Some(steps) = steps.filter(|steps| body.is_undefined(steps[0].0)) else { continue };
        let (ty, mut builder) = (body.ty(last), Builder::before(module, body, last));
        let mut lanes = vec![builder.undef(ty.element()); ty.lanes() as usize];
        steps.into_iter().for_each(|(_, element, lane)| lanes[lane] = element);
        let built = builder.emit(Op::BuildVector, ty, &lanes);
        builder.replace(last, built);
        chain[1..].iter().for_each(|&each| builder.remove(each));
    }
}
