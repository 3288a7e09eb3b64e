//! Sources, and what an instruction may take as one: a scalar instruction has one literal, and a vector
//! instruction one SGPR or literal, or on RDNA two, which travel on its constant bus.

use smallvec::SmallVec;
use xllc_backend::emit::is_preemptible;
use xllc_backend::machine::{Constraint, Inst, Memory, Object, Opcode, Operand, Reg, Symbol};
use xllc_ir::{Access, Op, Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use crate::instructions::family::ByWidth;
use crate::instructions::{Field, I, RowFlags, is_literal, modifier, relocation};
use crate::plan::is_in_lds;
use crate::processors::{LONG_LITERALS, MAD_OVERLAP_BUG};
use crate::registers::{V32, VCC, VECTOR_BANK, class};
use crate::subtarget::Runtime;

pub const ZERO: Operand = Operand::Imm(0);

/// A 32-bit constant as an operand.
pub fn word(bits: i64) -> Operand {
    Operand::Imm(bits as i32 as i64)
}

impl Gcn<'_> {
    #[inline]
    pub fn is_vector(&self, operand: Operand) -> bool {
        operand.reg().is_some_and(|reg| self.machine.bank_of(reg) == Some(VECTOR_BANK))
    }

    /// The bits of a value that is known before linking, sign-extended. `true` is a mask of all lanes.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        let bits = match self.body.op(value) {
            Op::Const => self.body.as_signed(value)?,
            Op::Undef | Op::Poison => 0,
            Op::Global => {
                let (id, offset) =
                    self.body.as_global(value).filter(|&(id, _)| is_in_lds(&self.module.globals[id]))?;
                i64::from(self.plan.lds_address(self.body.function, id)?).wrapping_add(offset)
            }
            _ => return None,
        };
        Some(if self.width_of(value) == 1 { bits as i32 as i64 } else { bits })
    }

    #[inline]
    pub fn source(&mut self, value: Value) -> Operand {
        self.constant(value).map_or_else(|| self.reg(value).into(), Operand::Imm)
    }

    pub fn sources<const N: usize>(&mut self, values: [Value; N]) -> [Operand; N] {
        values.map(|each| self.source(each))
    }

    pub fn is_literal(&self, value: Value) -> bool {
        self.constant(value).is_some_and(|bits| is_literal(self.chip, bits.into(), Field::B32))
    }

    pub fn in_scalar(&mut self, operand: Operand, width: u8) -> Reg {
        match operand.as_use() {
            Some(reg) => self.in_class(reg, class(false, width)),
            None if width > 2 => self.long_constant(operand, width, false),
            None => self.emit(if width == 1 { I::s_mov_b32 } else { I::scalar_constant_b64 }, &[operand]),
        }
    }

    pub fn in_vector(&mut self, operand: Operand, width: u8) -> Reg {
        match operand.as_use() {
            Some(reg) => self.in_class(reg, class(true, width)),
            None if width > 2 => self.long_constant(operand, width, true),
            None => self.emit(if width == 1 { I::v_mov_b32 } else { I::vector_constant_b64 }, &[operand]),
        }
    }

    /// Of a buffer pointer.
    #[cold]
    fn long_constant(&mut self, bits: Operand, width: u8, is_vector: bool) -> Reg {
        let bits = u128::from(bits.imm().unwrap_or(0) as u64);
        let words: Vec<Operand> =
            (0..width).map(|index| word(bits.unbounded_shr(32 * u32::from(index)) as i64)).collect();
        self.tuple(&words, is_vector)
    }

    pub fn in_bank(&mut self, operand: Operand, width: u8, is_vector: bool) -> Reg {
        if is_vector { self.in_vector(operand, width) } else { self.in_scalar(operand, width) }
    }

    pub fn vector_reg(&mut self, value: Value) -> Reg {
        if self.body.is_undefined(value) {
            let class = class(true, self.width_of(value));
            return self.emit_def(Opcode::UNDEF, class, &[]);
        }
        let operand = self.source(value);
        self.in_vector(operand, self.width_of(value))
    }

    /// The register made of registers and 32-bit constants, lowest first.
    pub fn tuple(&mut self, parts: &[Operand], is_vector: bool) -> Reg {
        let place = |&part: &Operand| self.in_bank(part, part.reg().map_or(1, Reg::width), is_vector);
        let regs: SmallVec<[Reg; 4]> = parts.iter().map(place).collect();
        match regs[..] {
            [only] => only,
            _ => self.collect(class(is_vector, regs.iter().map(|reg| reg.width()).sum()), &regs),
        }
    }

    pub fn salu(&mut self, id: I, sources: &[Operand]) -> Reg {
        let mut sources: SmallVec<[Operand; 4]> = sources.into();
        self.limit_literals(&id.row().fields[1..], &mut sources);
        self.emit(id, &sources)
    }

    /// Leaves a scalar instruction at most one literal, and that of 32 bits.
    pub fn limit_literals(&mut self, fields: &[Field], sources: &mut [Operand]) {
        let mut has_literal = false;
        for (source, &field) in sources.iter_mut().zip(fields) {
            let is_excess = is_literal(self.chip, *source, field)
                && (field.width() == 2 || std::mem::replace(&mut has_literal, true));
            if is_excess || self.is_vector(*source) {
                *source = self.in_scalar(*source, field.width()).into();
            }
        }
    }

    #[inline]
    pub fn valu(&mut self, id: I, sources: &[Operand]) -> Reg {
        self.valu_with(id, sources, 0)[0]
    }

    /// One of two instructions that take the same sources.
    pub fn alu(&mut self, is_vector: bool, [scalar, vector]: [I; 2], sources: &[Operand]) -> Reg {
        if is_vector { self.valu(vector, sources) } else { self.salu(scalar, sources) }
    }

    /// Gives the first result and the last.
    pub fn valu_with(&mut self, mut id: I, sources: &[Operand], mut modifiers: u32) -> [Reg; 2] {
        let mut sources: SmallVec<[Operand; 4]> = sources.into();
        let (fields, has_short) = (id.row().sources(), id.row().has_short_form(self.chip));
        if has_short && sources.len() > 1 && !self.is_vector(sources[1]) {
            // The short encoding wants a VGPR second; if neither is one, a literal is the one to stay first.
            let prefers = self.is_vector(sources[0]) || is_literal(self.chip, sources[1], fields[1]);
            if let Some(exchanged) = id.row().exchanged(self.chip).filter(|_| prefers) {
                sources.swap(0, 1);
                (id, modifiers) = (exchanged, exchange_modifiers(id, modifiers));
            }
        }
        let stays_short = has_short && modifiers & modifier::LONG_ONLY == 0;
        self.limit_scalars(id, &mut sources, stays_short);
        if stays_short
            && sources.len() > 1
            && self.is_vector(sources[0])
            && !self.is_vector(sources[1])
            && let Some(exchanged) = id.row().exchanged(self.chip)
        {
            sources.swap(0, 1);
            (id, modifiers) = (exchanged, exchange_modifiers(id, modifiers));
        }
        let results = match id.row().result_count() {
            1 => [self.emit(id, &sources); 2],
            _ => self.emit_many(id, &sources),
        };
        self.last().modifiers = modifiers;
        if matches!(id, I::v_mad_u64_u32 | I::v_mad_i64_i32) {
            if self.chip.has(MAD_OVERLAP_BUG) {
                self.last().operands[0] = Operand::Def(results[0], Constraint::Early);
            }
        } else if id.row().fields[1] == Field::Mask {
            self.prefer_vcc(results[1]);
        }
        results
    }

    /// Moves to registers what the constant bus cannot carry.
    #[inline]
    fn limit_scalars(&mut self, id: I, sources: &mut [Operand], may_be_short: bool) {
        let (fields, has_literals) = (id.row().sources(), self.chip.has(LONG_LITERALS));
        let room = 1 + usize::from(
            has_literals && !matches!(id, I::v_lshlrev_b64 | I::v_lshrrev_b64 | I::v_ashrrev_i64),
        );
        // Carries and conditions are on the bus whatever else is.
        let mut bus = SmallVec::<[Operand; 2]>::new();
        if let Some(&field @ (Field::Lanes | Field::Vcc)) = fields.last() {
            let mask = self.in_scalar(sources[sources.len() - 1], self.chip.mask_words());
            bus.push(Operand::Use(
                mask,
                if field == Field::Vcc { Constraint::Fixed(VCC.start()) } else { Constraint::Any },
            ));
            sources[sources.len() - 1] = bus[0];
        }
        for index in 0..sources.len() - bus.len() {
            let (source, field) = (sources[index], fields[index]);
            let is_long = is_literal(self.chip, source, field);
            if self.is_vector(source)
                || source.imm().is_some() && !is_long
                || bus.contains(&source) && !is_long
            {
                continue;
            }
            if bus.len() == room {
                sources[index] = self.in_vector(source, field.width()).into();
                continue;
            }
            let is_register =
                |second: &Operand| second.reg().is_some() || is_literal(self.chip, *second, fields[1]);
            let has_place = match has_literals {
                true => bus.iter().all(|each| each.reg().is_some()),
                false => may_be_short && index == 0 && sources.get(1).is_none_or(is_register),
            };
            if is_long && !(has_place && field.width() == 1) {
                let reg = self.in_scalar(source, field.width()).into();
                (index..sources.len()).filter(|&later| fields[later] == field).for_each(|later| {
                    if sources[later] == source {
                        sources[later] = reg;
                    }
                });
            }
            bus.push(sources[index]);
        }
    }

    /// The short encodings name no mask but `vcc`.
    pub fn prefer_vcc(&mut self, mask: Reg) {
        if let Some(register) = mask.as_virtual() {
            self.machine.registers[register].hint = Some(VCC.start());
        }
    }

    /// The operands of a single-use `op` that the vector unit would compute.
    #[inline]
    pub fn fold_vector<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.fold(value, op).filter(|_| self.runs_on_vector(value))
    }

    /// `x`, if `value` is `x ^ -1`.
    pub fn as_not(&self, value: Value) -> Option<Value> {
        self.body
            .matches(value, Op::Xor)
            .filter(|&[_, ones]| self.body.as_signed(ones) == Some(-1))
            .map(|[inner, _]| inner)
    }

    /// How many low bits hold all that may be set in an integer or a pointer.
    pub fn unsigned_bits(&self, value: Value) -> u32 {
        let bits = 32 * u32::from(self.width_of(value));
        bits - self.banks.known(value).leading_zeros(bits)
    }

    pub fn signed_bits(&self, value: Value) -> u32 {
        32 * u32::from(self.width_of(value)) - self.banks.known(value).sign_copies
    }

    pub fn global_address(&mut self, value: Value) -> Option<Reg> {
        let is_named = |symbol: &(Symbol, i64)| !matches!(symbol.0, Symbol::BlockAddress(_));
        let (symbol, offset) = self.symbol_of(value).filter(is_named)?;
        let is_indirect = match symbol {
            Symbol::Global(id)
                if self.module.globals[id].thread_local.is_some() || is_in_lds(&self.module.globals[id]) =>
            {
                return None;
            }
            Symbol::Global(id) => is_preemptible(self.module, id),
            _ => true,
        };
        let relocation = match self.chip.runtime {
            Runtime::Mesa => relocation::ABSOLUTE_LOW,
            _ if is_indirect => relocation::GOT_LOW,
            _ => relocation::RELATIVE_LOW,
        };
        let folded =
            if relocation != relocation::GOT_LOW && (0..1 << 30).contains(&offset) { offset } else { 0 };
        let mut address =
            self.emit(I::symbol_address, &[Operand::Symbol { symbol, offset: folded as i32, relocation }]);
        if relocation == relocation::GOT_LOW {
            address = self.emit(I::s_load_dwordx2, &[address.into(), ZERO]);
            self.reads_constant(8);
        }
        if offset != folded {
            address = self.offset_pointer(address, offset);
        }
        Some(if self.width_of(value) == 1 { address.low() } else { address })
    }

    pub fn offset_pointer(&mut self, pointer: Reg, offset: i64) -> Reg {
        let (halves, is_vector) =
            ([pointer.low().into(), pointer.high().into()], self.is_vector(pointer.into()));
        self.add_halves(false, is_vector, halves, [word(offset), word(offset >> 32)])
    }

    /// Says that the instruction just emitted reads memory that nothing writes.
    pub fn reads_constant(&mut self, size: u32) {
        let access = Access::aligned(4);
        let address_space = crate::subtarget::space::CONSTANT;
        self.touches_memory(Memory {
            object: Object::Constant,
            base: None,
            offset: 0,
            size,
            address_space,
            access,
            tbaa: None,
            scopes: Default::default(),
            trip: Default::default(),
        });
    }

    /// An instruction whose result takes the register of its last source.
    pub fn emit_tied(&mut self, id: I, sources: &[Operand], tied: usize) -> Reg {
        let class = sources[tied].reg().map_or(V32, |reg| class(self.is_vector(reg.into()), reg.width()));
        let result = self.machine.new_reg(class);
        let mut inst = Inst::new(id, &[Operand::Def(result, Constraint::Tied(tied as u16 + 1))]);
        inst.operands.extend_from_slice(sources);
        self.push(inst);
        result
    }

    /// One of two scalar instructions, by the width of a lane mask.
    pub fn on_masks(&mut self, rows: ByWidth, sources: &[Operand]) -> Reg {
        self.salu(self.chip.on_masks(rows), sources)
    }

    pub fn exec(&self) -> Operand {
        self.chip.exec().into()
    }

    /// The lane mask for an `i1`, as a source.
    pub fn mask(&mut self, value: Value) -> Operand {
        debug_assert_eq!(self.body.ty(value), Type::I1);
        self.source(value)
    }
}

fn exchange_modifiers(id: I, modifiers: u32) -> u32 {
    let exchange = |bits: u32, low: u32, high: u32| {
        if (bits & low == 0) == (bits & high == 0) { bits } else { bits ^ low ^ high }
    };
    let sources = exchange(
        exchange(modifiers, modifier::NEGATE, modifier::NEGATE << 1),
        modifier::ABSOLUTE,
        modifier::ABSOLUTE << 1,
    );
    // A condition is a set of outcomes: less 1, equal 2, greater 4.
    let [less, greater] = [1, 4].map(|outcome| outcome << modifier::CONDITION_SHIFT);
    if id.row().has(RowFlags::COMPARES) { exchange(sources, less, greater) } else { sources }
}

impl Gcn<'_> {
    /// The constant that the last instruction put in an SGPR, which a VGPR can take directly.
    pub(super) fn constant_just_made(&mut self, reg: Reg) -> Option<Operand> {
        let last = self.emitted().last().filter(|last| last.is(I::s_mov_b32) && last.reg(0) == reg)?;
        last.operands[1].imm().map(Operand::Imm)
    }
}
