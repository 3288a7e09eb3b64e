//! Operations that the unit lacks, as formulas on whole vectors, where TTI prices those below the lanes one by one.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::tti::Cost;
use xllc_ir::{Op, Type, Value};

use crate::legalize::Legalizer;
use crate::legalize::expand::{self, Site};

fn formula(site: Site<'_>) -> Option<Expr<'_>> {
    use Op::*;
    let (value, bits) = (site.first, site.first.bits());
    let integers = value.ty.with_element(Type::int(bits));
    let sign = 1i64 << (bits - 1);
    Some(match site.op {
        FNeg => (value.bits_as(integers) ^ sign).bits_as(site.ty),
        FAbs => (value.bits_as(integers) & !sign).bits_as(site.ty),
        CopySign => {
            ((value.bits_as(integers) & !sign) | (site.operand(1).bits_as(integers) & sign)).bits_as(site.ty)
        }
        FMulAdd => {
            value.flagged(FMul, site.operand(1), site.flags).flagged(FAdd, site.operand(2), site.flags)
        }
        MulHiU | MulHiS if (8..64).contains(&bits) => {
            let wide = |each: Expr<'_>| each.ty.with_element(Type::int(2 * bits));
            let [left, right] =
                [value, site.operand(1)].map(|each| each.resize(wide(each), site.op == MulHiS));
            ((left * right) >> bits).to(site.ty)
        }
        UDiv | SDiv | URem | SRem
            if bits > 1 && site.operand(1).constant().is_some_and(|divisor| divisor != 0) =>
        {
            expand::by_constant(site)
        }
        Add | Sub | Mul | ICmp if bits == 1 => expand::on_integers(site).ok()?,
        SMin | SMax | UMin | UMax | Abs => expand::on_integers(site).ok()?,
        SCmp | UCmp | Fshl | Fshr | Ctpop | Ctlz | Cttz | BitReverse | SAddSat | UAddSat | SSubSat
        | USubSat | SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow
        | UMulOverflow
            if bits > 1 =>
        {
            expand::on_integers(site).ok()?
        }
        _ => return None,
    })
}

impl Legalizer<'_> {
    /// Whether the instruction was replaced.
    pub(super) fn expand_in_unit(&mut self, instruction: Value) -> bool {
        let from = self.builder.ty(self.builder.operand(instruction, 0));
        if !self.is_in_unit(from) {
            return false;
        }
        let before = self.builder.previous(instruction);
        let emitter = Emitter::new(&mut self.builder);
        let Some(result) = formula(Site::new(&emitter, self.target, instruction)).map(|each| each.value)
        else {
            return false;
        };
        let earlier =
            std::iter::successors(self.builder.previous(instruction), |&each| self.builder.previous(each));
        let emitted: SmallVec<[Value; 16]> = earlier.take_while(|&each| Some(each) != before).collect();
        let cost: Cost =
            emitted.iter().map(|&each| self.tti.instruction_cost(self.module, &self.builder, each)).sum();
        if cost > self.cost_by_lanes(instruction, from) {
            emitted.into_iter().for_each(|each| self.builder.remove(each));
            return false;
        }
        self.builder.replace(instruction, result);
        true
    }

    fn cost_by_lanes(&self, instruction: Value, from: Type) -> Cost {
        let (module, op, lane) = (self.module, self.builder.op(instruction), from.element());
        let each = match op {
            Op::ICmp => self.tti.compare_cost(module, op, lane),
            _ if op.is_intrinsic() => self.tti.intrinsic_cost(module, op, lane, lane),
            _ => self.tti.arithmetic_cost(module, op, lane),
        };
        let is_computed =
            |&each: &Value| self.builder.ty(each).is_vector() && !self.builder.is_constant(each);
        let taken_apart = self.builder.operands(instruction).filter(is_computed).count() as Cost;
        // That cost is of taking one vector apart and putting one together.
        from.lanes() * each + self.tti.scalarization_cost(module, from) * (taken_apart + 1) / 2
    }
}
