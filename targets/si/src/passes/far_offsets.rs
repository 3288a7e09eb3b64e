//! `si-share-bases`: accesses whose constants lie beyond an instruction's reach, but near each other, get one base.

use rustc_hash::FxHashMap;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Builder, Op, Result, Value};

use crate::plan::Plan;
use crate::processors::GLOBAL;
use crate::subtarget::space;
use crate::tti::offset_range;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (chip, body) = (&context.shared.plan::<Plan>().chip, &mut context.body);
    let range = offset_range(chip, space::GLOBAL);
    // Each with its block, its base and the constant of its group.
    let mut far = Vec::new();
    for block in body.blocks().filter(|_| chip.has(GLOBAL)) {
        for access in body.instructions(block).filter(|&each| body.op(each).is_access()) {
            let pointer = body.operand(access, 0);
            let Some([base, bytes]) = body
                .matches(pointer, Op::PtrAdd)
                .filter(|_| body.ty(pointer).address_space() == space::GLOBAL)
            else {
                continue;
            };
            if let Some(bytes) =
                body.as_signed(bytes).filter(|bytes| !range.contains(bytes) && bytes.unsigned_abs() < 1 << 40)
            {
                let near = (bytes - range.start).rem_euclid(range.end - range.start) + range.start;
                far.push((access, near, (block, base, bytes - near)));
            }
        }
    }
    let mut groups: FxHashMap<_, (u32, Option<Value>)> = FxHashMap::default();
    far.iter().for_each(|each| groups.entry(each.2).or_default().0 += 1);
    for (access, near, key @ (_, base, bytes)) in far {
        let Some((2.., shared)) = groups.get_mut(&key) else { continue };
        let (old, mut builder) = (body.operand(access, 0), Builder::before(context.module, body, access));
        let start = *shared.get_or_insert_with(|| builder.ptr_offset(base, bytes));
        let bytes = builder.int(xllc_ir::Type::I64, near);
        let pointer = builder.ptr_add(start, bytes);
        body.set_operand(access, 0, pointer);
        body.remove_if_dead(context.module, old);
    }
    Ok(())
}
