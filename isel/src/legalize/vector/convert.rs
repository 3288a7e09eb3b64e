//! Casts, as steps that each keep, double or halve the width of the lanes.

use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_backend::vectors::{Comparison, Half, LaneFacts, Register};
use xllc_ir::{IntPredicate, Op, Type, Value};

use super::{Registers, Unit, is_mask};

impl<'e> Unit<'e> {
    /// Calls `step` on each half of each register that has live lanes.
    fn each_half(
        registers: &[Expr<'e>],
        live_lanes: u32,
        step: impl Fn(Expr<'e>, Half) -> Option<Expr<'e>>,
    ) -> Option<Registers<'e>> {
        let halves = registers.iter().flat_map(|&each| [(each, Half::Low), (each, Half::High)]);
        let count = live_lanes.div_ceil(registers[0].ty.lanes() / 2);
        halves.take(count as usize).map(|(register, half)| step(register, half)).collect()
    }

    fn extend_half(self, source: Register<'e>, half: Half, is_signed: bool) -> Expr<'e> {
        let (value, wider) = (source.value, Type::int(2 * source.value.bits()));
        let op = if is_signed { Op::SExt } else { Op::ZExt };
        self.hooks.unpack(op, self.register_of(wider), source, half).unwrap_or_else(|| {
            let upper = match is_signed {
                true if source.facts.fit(1, true) => value,
                true => value.sign_mask(),
                false => value.number(0),
            };
            let lanes = value.ty.lanes();
            let start = if half == Half::Low { 0 } else { lanes / 2 };
            self.view(self.permute([value, upper], |lane| Some(start + lane / 2 + lane % 2 * lanes)), wider)
        })
    }

    fn truncate_pair(self, low: Register<'e>, high: Option<Register<'e>>) -> Expr<'e> {
        let narrower = Type::int(low.value.bits() / 2);
        let ty = self.register_of(narrower);
        self.hooks.pack(Op::Trunc, ty, low, high).unwrap_or_else(|| {
            let live = if high.is_some() { ty.lanes() } else { ty.lanes() / 2 };
            let sources = [low, high.unwrap_or(low)].map(|each| self.view(each.value, narrower));
            self.permute(sources, |lane| (lane < live).then_some(2 * lane))
        })
    }

    /// Extends or truncates integer lanes to `bits` each.
    pub(super) fn resize(
        self,
        mut registers: Registers<'e>,
        live_lanes: u32,
        bits: u32,
        is_signed: bool,
        mut facts: LaneFacts,
    ) -> Registers<'e> {
        while registers[0].bits() < bits {
            let step = |value, half| Some(self.extend_half(Register { value, facts }, half, is_signed));
            let wider = Self::each_half(&registers, live_lanes, step).expect("every half");
            facts = super::facts::after_extension(facts, registers[0].bits(), is_signed);
            registers = wider;
        }
        while registers[0].bits() > bits {
            let known = |&value: &Expr<'e>| Register { value, facts };
            let narrower =
                registers.chunks(2).map(|pair| self.truncate_pair(known(&pair[0]), pair.get(1).map(known)));
            registers = narrower.collect();
            facts = super::facts::after_truncation(facts, registers[0].bits());
        }
        registers
    }

    /// A vector of integers, pointers or truths, extended or truncated.
    fn integers(self, source: Expr<'e>, bits: u32, is_signed: bool) -> Registers<'e> {
        if !is_mask(source.ty) {
            return self.resize(
                self.registers(source),
                source.ty.lanes(),
                bits,
                is_signed,
                self.facts(source),
            );
        }
        let lanes = self.mask_for(source, self.width / bits).into_iter().map(|each| self.to_lanes(each));
        lanes.map(|each| if is_signed { each } else { each & 1 }).collect()
    }

    /// One cast between kinds of lanes, to lanes that are as wide, twice as wide or half as wide.
    fn cast_step(self, op: Op, registers: &[Expr<'e>], live_lanes: u32, lane: Type) -> Option<Registers<'e>> {
        let (ty, bits) = (self.register_of(lane), registers[0].bits());
        let plain = |value: Expr<'e>| Register { value, facts: LaneFacts::extended(bits, true) };
        if lane.bits() == 2 * bits {
            Self::each_half(registers, live_lanes, |each, half| self.hooks.unpack(op, ty, plain(each), half))
        } else if 2 * lane.bits() == bits {
            let pack =
                |pair: &[Expr<'e>]| self.hooks.pack(op, ty, plain(pair[0]), pair.get(1).copied().map(plain));
            registers.chunks(2).map(pack).collect()
        } else if self.target.action(op, ty, registers[0].ty) == Action::Legal {
            Some(registers.iter().map(|each| each.cast(op, ty)).collect())
        } else {
            registers.iter().map(|&each| self.hooks.lanewise(op, ty, &[plain(each)])).collect()
        }
    }

    /// The widths of the integers through which a conversion from or to a float may go, each with the cast to use.
    /// An unsigned number is a signed one of more bits.
    fn ways(self, op: Op, integer_bits: u32, float: Type) -> impl Iterator<Item = (Op, u32)> {
        let signed = if matches!(op, Op::SiToFp | Op::UiToFp) { Op::SiToFp } else { Op::FpToSi };
        let widths = [float.bits() / 2, float.bits(), 2 * float.bits()].into_iter();
        let widths = widths.filter(move |&bits| (integer_bits.max(32)..=64).contains(&bits));
        let widths = widths.filter(move |&bits| self.target.is_legal(self.register_of(Type::int(bits))));
        widths.map(move |bits| (if bits > integer_bits { signed } else { op }, bits))
    }

    pub(super) fn convert(self, instruction: Value, source: Expr<'e>) -> Option<Registers<'e>> {
        let (op, result) = (self.op(instruction), self.emitter.wrap(instruction));
        let (lane, lanes) = (result.ty.element(), result.ty.lanes());
        let is_foreign = |ty: Type| ty.element().is_float() && !self.has_own_lanes(ty);
        if [source.ty, result.ty].into_iter().any(|ty| is_foreign(ty) || self.minds_spare_lanes(op, ty)) {
            return None;
        }
        match op {
            Op::Trunc if lane == Type::I1 => {
                let is_odd = |each: Expr<'e>| {
                    self.compare(Comparison::Int(IntPredicate::Eq), each & 1, each.number(1))
                };
                self.registers(source).into_iter().map(is_odd).collect()
            }
            _ if lane == Type::I1 => None,
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => {
                Some(self.integers(source, result.bits(), op == Op::SExt))
            }
            Op::FpExt | Op::FpTrunc
                if source.bits().max(lane.bits()) == 2 * source.bits().min(lane.bits()) =>
            {
                self.cast_step(op, &self.registers(source), lanes, lane)
            }
            Op::SiToFp | Op::UiToFp => self.ways(op, source.bits(), lane).find_map(|(step, bits)| {
                self.cast_step(step, &self.integers(source, bits, op == Op::SiToFp), lanes, lane)
            }),
            Op::FpToSi | Op::FpToUi => {
                self.ways(op, lane.bits(), source.ty.element()).find_map(|(step, bits)| {
                    let wide = self.cast_step(step, &self.registers(source), lanes, Type::int(bits))?;
                    // A result that does not fit is poison.
                    Some(self.resize(
                        wide,
                        lanes,
                        lane.bits(),
                        false,
                        LaneFacts::extended(lane.bits(), op == Op::FpToSi),
                    ))
                })
            }
            _ => None,
        }
    }
}
