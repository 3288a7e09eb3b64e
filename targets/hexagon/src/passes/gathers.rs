//! Gives each gather the store that must share its packet. Until then the store's address is a further operand.

use xllc_backend::machine::{Inst, Marks, insert_all};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::{Hex, Kind, kind_of};
use crate::registers::FIRST_VECTOR;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    if !function.allocatable.contains(FIRST_VECTOR) {
        return Ok(());
    }
    let mut stores = Vec::new();
    for block in function.blocks.values_mut() {
        for (index, gather) in block.insts.iter_mut().enumerate() {
            if kind_of(gather) == Some(Kind::Gather) {
                let address = gather.operands.pop().expect("the address of the store");
                let store = gather.derive(Hex::StoreGathered, &operands![address, 0]);
                stores.push((index + 1, Inst { marks: Marks::BUNDLED, ..store }));
            }
        }
        insert_all(&mut block.insts, &mut stores);
    }
    Ok(())
}
