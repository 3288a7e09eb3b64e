//! The registers of a vector, constants, and moves of single lanes.

use smallvec::{SmallVec, smallvec};
use xllc_backend::expr::Expr;
use xllc_backend::vectors::Half;
use xllc_ir::{Constant, ConstantKind, Flags, Op, Type, mask};

use super::{Registers, Unit, is_mask};

pub(super) type Lanes<'e> = SmallVec<[Expr<'e>; 16]>;

impl<'e> Unit<'e> {
    /// The type of a register with such lanes.
    pub(super) fn register_of(self, lane: Type) -> Type {
        Type::vector(lane, self.width / lane.bits())
    }

    pub(super) fn undefined(self, ty: Type) -> Expr<'e> {
        self.emitter.with(|builder| builder.undef(ty))
    }

    pub(super) fn is_undefined(self, value: Expr<'e>) -> bool {
        self.emitter.builder().is_undefined(value.value)
    }

    /// The register whose lanes have these bits.
    pub(super) fn constant(self, ty: Type, lane: impl Fn(u32) -> u64) -> Expr<'e> {
        let lanes: SmallVec<[u64; 16]> = (0..ty.lanes()).map(|index| lane(index) & mask(ty.bits())).collect();
        let member = |&bits: &u64| Constant::new(ty.element(), ConstantKind::Bits(bits));
        self.emitter.with(|builder| {
            if lanes.iter().all(|&bits| bits == lanes[0]) {
                return builder.bits(ty, lanes[0]);
            }
            builder.constant(Constant::new(ty, ConstantKind::Members(lanes.iter().map(member).collect())))
        })
    }

    /// The bits of some lanes of a constant. One that is undefined copies the first that is not, to make a splat.
    pub(super) fn constant_lanes(
        self,
        vector: Expr<'e>,
        lanes: std::ops::Range<u32>,
    ) -> Option<SmallVec<[u64; 16]>> {
        let builder = self.emitter.builder();
        let constant = builder.as_composite(vector.value)?;
        let bits = |index: u32| match constant.member(builder.module, index.into())?.kind {
            ConstantKind::Bits(bits) => Some(bits),
            _ => None,
        };
        let any = lanes.clone().find_map(bits).unwrap_or(0);
        Some(lanes.map(|index| bits(index).unwrap_or(any)).collect())
    }

    /// The same bits, as other lanes.
    pub(super) fn view(self, register: Expr<'e>, lane: Type) -> Expr<'e> {
        let ty = self.for_register(register).register_of(lane);
        if register.ty == ty {
            return register;
        } else if self.is_undefined(register) {
            return self.undefined(ty);
        } else if let Some(lanes) = self.constant_lanes(register, 0..register.ty.lanes()) {
            let (old, new) = (register.bits() / 8, lane.bits() / 8);
            let byte = |at: u32| lanes[(at / old) as usize] >> (at % old * 8) & 0xff;
            return self.constant(ty, |index| (0..new).map(|at| byte(index * new + at) << (8 * at)).sum());
        }
        let inner = self.emitter.builder().matches(register.value, Op::Bitcast);
        let inner = inner.map(|[source]| self.emitter.wrap(source));
        let is_register =
            |each: &Expr| each.ty.is_vector() && self.target.is_legal(each.ty) && !is_mask(each.ty);
        inner.filter(is_register).unwrap_or(register).bits_as(ty)
    }

    pub(super) fn as_integers(self, register: Expr<'e>) -> Expr<'e> {
        self.view(register, Type::int(register.bits()))
    }

    /// The registers of any vector that the unit holds; those of a mask, as it was made.
    pub(super) fn registers(self, vector: Expr<'e>) -> Registers<'e> {
        if self.target.is_legal(vector.ty) {
            if let Some(origin) = self.origin_of_mask(vector) {
                return origin;
            }
            return self.regroup(smallvec![vector], vector.ty.lanes());
        } else if self.emitter.builder().is_constant(vector.value) {
            return self.constant_registers(vector, self.shape(vector.ty).register);
        }
        self.regroup(self.recorded(vector), vector.ty.lanes())
    }

    /// The pieces of an illegal vector; none for one that has yet to be lowered.
    pub(super) fn recorded(self, vector: Expr<'e>) -> Registers<'e> {
        let pieces = self.table.recorded(&self.emitter.builder(), vector.value);
        pieces.iter().map(|piece| self.emitter.wrap(piece.value)).collect()
    }

    /// A constant in registers of type `ty`. Spare lanes repeat the others, so that a splat stays one.
    pub(super) fn constant_registers(self, vector: Expr<'e>, ty: Type) -> Registers<'e> {
        let part = |first: u32| {
            let live = first..vector.ty.lanes().min(first + ty.lanes());
            match self.constant_lanes(vector, live) {
                Some(lanes) if is_mask(vector.ty) => {
                    self.constant(ty, |index| lanes[index as usize % lanes.len()].wrapping_neg())
                }
                Some(lanes) => self.constant(ty, |index| lanes[index as usize % lanes.len()]),
                // Each lane of a mask must be all ones or all zeros.
                None if is_mask(vector.ty) => self.constant(ty, |_| 0),
                None => self.undefined(ty),
            }
        };
        (0..vector.ty.lanes()).step_by(ty.lanes() as usize).map(part).collect()
    }

    /// A lane that needs no instruction.
    fn known_lane(self, register: Expr<'e>, index: u32) -> Option<Expr<'e>> {
        let element = register.ty.element();
        let op = self.op(register.value);
        match op {
            Op::Undef | Op::Poison => Some(self.undefined(element)),
            Op::BuildVector if self.target.is_legal(element) => {
                Some(self.emitter.operand(register.value, index as usize))
            }
            _ => self
                .constant_lanes(register, index..index + 1)
                .map(|bits| self.emitter.words(element, |_| bits[0])),
        }
    }

    fn lane_number(self, index: u32) -> Expr<'e> {
        self.emitter.int(Type::I32, index.into())
    }

    pub(super) fn lane(self, register: Expr<'e>, index: u32) -> Expr<'e> {
        let (lane, bits) = (register.ty.element(), register.bits());
        if let Some(known) = self.known_lane(register, index) {
            known
        } else if let Some(narrower) = self.for_register(register).narrower() {
            let each = register.ty.lanes() / 2;
            narrower
                .lane(self.half(register, if index < each { Half::Low } else { Half::High }), index % each)
        } else if self.target.is_legal(lane) {
            self.emitter.with(|builder| builder.extract_element(register.value, index))
        } else if bits > self.target.widest_integer().bits() {
            let halves = self.view(register, Type::int(bits / 2));
            let [low, high] = [0, 1].map(|half| self.lane(halves, 2 * index + half).to(lane));
            low | high << (bits / 2)
        } else if let Some([extract, _]) = self.hooks.lane_moves(lane) {
            let operands = [register.value, self.lane_number(index).value];
            self.emitter.with(|builder| {
                let word = builder.custom(extract, Type::I32, &operands);
                builder.emit_flagged(Op::Trunc, lane, &[word], Flags::NUW)
            })
        } else {
            let pair = self.lane(self.view(register, Type::int(2 * bits)), index / 2);
            (pair >> (index % 2 * bits)).to(lane)
        }
    }

    pub(super) fn with_lane(self, register: Expr<'e>, index: u32, value: Expr<'e>) -> Expr<'e> {
        let (lane, bits) = (register.ty.element(), register.bits());
        if let Some(narrower) = self.narrower() {
            let (mut halves, each) =
                ([Half::Low, Half::High].map(|half| self.half(register, half)), register.ty.lanes() / 2);
            let changed = &mut halves[(index / each) as usize];
            *changed = narrower.with_lane(*changed, index % each, value);
            return self.join(halves[0], Some(halves[1]));
        }
        if self.is_undefined(register) {
            let mut lanes: Lanes = smallvec![self.undefined(lane); index as usize];
            lanes.push(value);
            if index == 0 || self.target.is_legal(lane) {
                return self.build(&lanes);
            }
        }
        if self.target.is_legal(lane) {
            self.emitter.op(Op::InsertElement, register.ty, &[register, value, self.lane_number(index)])
        } else if bits > self.target.widest_integer().bits() {
            let half = Type::int(bits / 2);
            let low = self.with_lane(self.view(register, half), 2 * index, value.to(half));
            self.view(self.with_lane(low, 2 * index + 1, (value >> (bits / 2)).to(half)), lane)
        } else if let Some([_, insert]) = self.hooks.lane_moves(lane) {
            let operands = [register, value.to(Type::I32), self.lane_number(index)].map(|each| each.value);
            self.emitter.with(|builder| builder.custom(insert, register.ty, &operands))
        } else {
            let (pairs, shift) = (self.view(register, Type::int(2 * bits)), index % 2 * bits);
            let old = self.lane(pairs, index / 2);
            // The neighbour's value must outlive an undefined one here.
            let kept = if self.is_undefined(old) {
                old.number(0)
            } else {
                old & (mask(bits) << (bits - shift)) as i64
            };
            self.view(self.with_lane(pairs, index / 2, kept | value.to(old.ty) << shift), lane)
        }
    }

    /// A register that starts with these lanes.
    pub(super) fn build(self, lanes: &[Expr<'e>]) -> Expr<'e> {
        let (lane, ty) = (lanes[0].ty, self.register_of(lanes[0].ty));
        let defined: SmallVec<[(u32, Expr); 16]> =
            (0..).zip(lanes.iter().copied()).filter(|&(_, each)| !self.is_undefined(each)).collect();
        let Some(&(_, first)) = defined.first() else { return self.undefined(ty) };
        if defined.iter().all(|(_, each)| each.constant().is_some()) {
            let bits = |index: u32| lanes.get(index as usize).and_then(|each| each.constant());
            return self.constant(ty, |index| bits(index).or(first.constant()).unwrap_or(0));
        }
        if defined.len() > 2 && defined.iter().all(|(_, each)| each.value == first.value) {
            let (single, picks) = (self.build(&[first]), vec![Some(0); ty.lanes() as usize]);
            if let Some(splat) = self.hooks.shuffle([single; 2], &picks) {
                return splat;
            }
        }
        if let Some(narrower) = self.narrower() {
            let mut halves = lanes.chunks(ty.lanes() as usize / 2).map(|half| narrower.build(half));
            return self.join(halves.next().expect("a lane"), halves.next());
        }
        if self.target.is_legal(lane) {
            let mut all = Lanes::from_slice(lanes);
            all.resize(ty.lanes() as usize, self.undefined(lane));
            return self.emitter.op(Op::BuildVector, ty, &all);
        }
        if self.hooks.lane_moves(lane).is_none() || lanes.len() == 1 {
            return self.view(self.build(&self.as_other_lanes(lanes)), lane);
        }
        let later = defined.iter().filter(|&&(index, _)| index > 0);
        later.fold(self.build(&lanes[..1]), |register, &(index, each)| self.with_lane(register, index, each))
    }

    /// Lanes of an illegal type as half or twice as many, whichever are nearer to legal.
    fn as_other_lanes(self, lanes: &[Expr<'e>]) -> Lanes<'e> {
        let bits = lanes[0].bits();
        if bits > self.target.widest_integer().bits() {
            let half = Type::int(bits / 2);
            return lanes.iter().flat_map(|&each| [each.to(half), (each >> (bits / 2)).to(half)]).collect();
        }
        let wider = Type::int(2 * bits);
        let join = |pair: &[Expr<'e>]| {
            let defined = (0u32..).zip(pair).filter(|&(_, &each)| !self.is_undefined(each));
            let placed = defined.map(|(at, each)| each.to(wider) << (at * bits));
            placed.reduce(|low, high| low | high).unwrap_or_else(|| self.undefined(wider))
        };
        lanes.chunks(2).map(join).collect()
    }

    /// An element in the type of the lane that holds it.
    fn to_lane(self, element: Expr<'e>, lane: Type) -> Expr<'e> {
        match element.ty {
            _ if self.is_undefined(element) && element.ty != Type::I1 => self.undefined(lane),
            Type::I1 if self.is_undefined(element) => self.emitter.int(lane, 0),
            Type::I1 => element.resize(lane, true),
            ty if ty == lane => element,
            _ => element.to_bits(),
        }
    }

    pub(super) fn build_vector(self, ty: Type, elements: &[Expr<'e>]) -> Registers<'e> {
        let register = self.lanes_type(self.shape(ty).register);
        let mut lanes = Lanes::new();
        for (index, &element) in elements.iter().enumerate() {
            let is_repeated = index > 0 && elements[index - 1].value == element.value;
            lanes.push(if is_repeated {
                lanes[index - 1]
            } else {
                self.to_lane(element, register.element())
            });
        }
        let built = lanes.chunks(register.lanes() as usize).map(|each| self.build(each));
        built.map(|each| if is_mask(ty) { self.to_mask(each) } else { each }).collect()
    }

    fn constant_index(self, vector: Expr<'e>, index: Expr<'e>) -> Option<u32> {
        u32::try_from(index.constant()?).ok().filter(|&lane| lane < vector.ty.lanes())
    }

    pub(super) fn extract(self, vector: Expr<'e>, index: Expr<'e>) -> Option<Expr<'e>> {
        let (index, element) = (self.constant_index(vector, index)?, vector.ty.element());
        let known = self
            .emitter
            .builder()
            .as_composite(vector.value)
            .map(|each| each.member(self.emitter.module, index.into()));
        if let Some(Some(constant)) = known {
            return Some(self.emitter.with(|builder| builder.constant(constant)));
        }
        let registers = self.registers(vector);
        let each = registers[0].ty.lanes();
        let lane = self.lane(self.to_lanes(registers[(index / each) as usize]), index % each);
        Some(if element == Type::I1 { lane.differs(0) } else { lane.bits_as(element) })
    }

    pub(super) fn insert(
        self,
        vector: Expr<'e>,
        element: Expr<'e>,
        index: Expr<'e>,
    ) -> Option<Registers<'e>> {
        let (index, mut registers) = (self.constant_index(vector, index)?, self.registers(vector));
        let each = registers[0].ty.lanes();
        let register = &mut registers[(index / each) as usize];
        let lanes = self.to_lanes(*register);
        let changed = self.with_lane(lanes, index % each, self.to_lane(element, lanes.ty.element()));
        *register = if is_mask(vector.ty) { self.to_mask(changed) } else { changed };
        Some(registers)
    }
}
