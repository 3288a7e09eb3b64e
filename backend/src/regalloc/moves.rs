//! Turns a parallel copy into copies and swaps.

use smallvec::SmallVec;

use super::walk::inserted;
use crate::machine::{Inst, Isa, Opcode, Operand, Reg, RegSet, Unit};

/// `moves` are (to, from), with no unit written twice.
pub fn sequentialize(isa: &Isa, moves: &[(Reg, Reg)], mut add: impl FnMut(Inst)) {
    if let [(to, from)] = *moves
        && to.width() == 1
    {
        if to != from {
            add(inserted(Opcode::COPY, &[Operand::def(to), from.into()]));
        }
        return;
    }
    let units =
        moves.iter().filter(|(to, from)| to != from).flat_map(|(to, from)| to.units().zip(from.units()));
    let mut pending: SmallVec<[(Unit, Unit); 16]> = units.collect();
    pending.sort_unstable();
    while !pending.is_empty() {
        let mut read = RegSet::EMPTY;
        pending.iter().for_each(|&(_, from)| read.insert(from..from + 1));
        let is_read = |unit: Unit| read.contains(unit);
        let ready: SmallVec<[(Unit, Unit); 16]> =
            pending.iter().copied().filter(|&(to, _)| !is_read(to)).collect();
        if ready.is_empty() {
            // Only cycles are left. A swap settles one unit, and sends the other's reader after it.
            let (to, from) = pending.remove(0);
            let [one, other] = [to, from].map(|unit| Reg::physical(unit, 1));
            add(inserted(Opcode::SWAP, &[Operand::def(one), Operand::def(other), one.into(), other.into()]));
            pending.iter_mut().filter(|each| each.1 == to).for_each(|each| each.1 = from);
            pending.retain(|each| each.0 != each.1);
            continue;
        }
        pending.retain(|&mut (to, _)| is_read(to));
        let mut rest = &ready[..];
        while let [(to, from), ..] = *rest {
            let is_tuple = |&width: &u8| {
                let starts = || Some(&isa.class(isa.class_for(isa.bank_of_unit(to)?, width)?).starts);
                (1..Unit::from(width))
                    .all(|next| rest.get(usize::from(next)) == Some(&(to + next, from + next)))
                    && starts().is_some_and(|starts| starts.contains(to) && starts.contains(from))
            };
            let width = [4, 2].into_iter().find(is_tuple).unwrap_or(1);
            add(inserted(
                Opcode::COPY,
                &[Operand::def(Reg::physical(to, width)), Reg::physical(from, width).into()],
            ));
            rest = &rest[width as usize..];
        }
    }
}
