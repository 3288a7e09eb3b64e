//! Spreads a fact from where pointers come from to all the pointers that are derived from them.

use cranelift_entity::EntityRef;
use xllc_ir::{Body, Op, Value};

/// What holds for all the sources of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// It has none but undefined values.
    Open,
    On(u32),
    Mixed,
}

impl Agreement {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, any) | (any, Self::Open) => any,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }
}

/// The positions of the operands from which `value` takes its address, if it is a derived pointer.
pub fn address_operands(body: &Body, value: Value) -> Option<std::ops::Range<usize>> {
    match body.op(value) {
        Op::PtrAdd | Op::AddrSpaceCast => Some(0..1),
        Op::Select => Some(1..3),
        Op::Phi => Some(0..body.operand_count(value)),
        _ => None,
    }
}

/// The agreement for each value; `Mixed` for what is no pointer. `source` answers for any pointer that it takes
/// as a source. It is asked about derived pointers too, and otherwise those follow their operands.
pub fn trace_pointers(body: &Body, mut source: impl FnMut(Value) -> Option<Agreement>) -> Vec<Agreement> {
    const END: u32 = u32::MAX;
    let mut facts = vec![Agreement::Mixed; body.value_count()];
    // For each value, a linked list of the pointers that are derived from it.
    let (mut heads, mut links) = (vec![END; body.value_count()], Vec::<(Value, u32)>::new());
    let mut work = Vec::new();
    for value in (0..body.value_count()).map(Value::new).filter(|&each| body.ty(each).is_ptr()) {
        if body.op(value).is_instruction() && !body.is_placed(value) || body.op(value) == Op::Forward {
            continue;
        }
        facts[value.index()] = match (source(value), address_operands(body, value)) {
            (Some(known), _) => known,
            (None, Some(operands)) => {
                for operand in operands.map(|index| body.operand(value, index)) {
                    let next = std::mem::replace(&mut heads[operand.index()], links.len() as u32);
                    links.push((value, next));
                }
                Agreement::Open
            }
            (None, None) if body.is_undefined(value) => Agreement::Open,
            (None, None) => Agreement::Mixed,
        };
        if facts[value.index()] != Agreement::Open {
            work.push(value);
        }
    }
    while let Some(value) = work.pop() {
        let mut link = heads[value.index()];
        while let Some(&(user, next)) = links.get(link as usize) {
            let met = facts[user.index()].meet(facts[value.index()]);
            if std::mem::replace(&mut facts[user.index()], met) != met {
                work.push(user);
            }
            link = next;
        }
    }
    facts
}
