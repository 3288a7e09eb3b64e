//! A kernel's parameters, which it loads from its argument segment, several at a time.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, Opcode, Operand, Reg};
use xllc_ir::{AttributeFlags, Op, Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use crate::abi::Input;
use crate::instructions::{condition, family, modifier};
use crate::registers::S32;

/// Where one legal part of a parameter lies, in bits from the start of the segment.
struct Field {
    ty: Type,
    start: u64,
    bits: u64,
}

impl Gcn<'_> {
    fn fields_of(&self, param: Value) -> SmallVec<[Field; 2]> {
        let (argument, ty) = (self.facts.arguments.list[param.as_u32() as usize], self.body.ty(param));
        let is_packed = ty.is_vector() && !self.module.layout.scalar_bits(ty).is_multiple_of(8);
        let mut next = 0;
        let field = |part: &xllc_backend::lowering::Part| {
            let start = if is_packed { next } else { 8 * part.offset };
            next += u64::from(part.bits);
            Field { ty: part.ty, start: 8 * argument.offset + start, bits: part.bits.into() }
        };
        self.context.lowering.parts(self.module, ty).iter().map(field).collect()
    }

    pub fn select_kernel_parameters(&mut self) {
        let params: Vec<Value> = self.body.params().filter(|&param| self.is_requested(param)).collect();
        let argument = |param: Value| self.facts.arguments.list[param.as_u32() as usize];
        let (referenced, loaded): (Vec<Value>, Vec<Value>) =
            params.iter().partition(|&&param| argument(param).is_by_reference);
        let referenced: Vec<(Value, u64)> =
            referenced.into_iter().map(|param| (param, argument(param).offset)).collect();
        let loaded: Vec<_> = loaded.into_iter().map(|param| (param, self.fields_of(param))).collect();
        let mut needed: Vec<u64> = loaded
            .iter()
            .flat_map(|each| &each.1)
            .flat_map(|field| field.start / 32..(field.start + field.bits).div_ceil(32))
            .collect();
        needed.dedup();
        let entry = self.facts.entry;
        let (preloaded, others) =
            needed.split_at(needed.partition_point(|&word| word < entry.preloaded_words.into()));
        let segment = (!others.is_empty() || !referenced.is_empty()).then(|| self.input(Input::Arguments));
        let mut words: Vec<Reg> = preloaded.iter().map(|_| self.machine.new_reg(S32)).collect();
        let inputs = Input::ALL
            .into_iter()
            .zip(self.inputs)
            .filter_map(|(input, reg)| Some((reg?, entry.register(input).start())));
        let homes = preloaded.iter().map(|&word| entry.first_preloaded() + word as u16);
        let arrivals: Vec<Operand> = inputs
            .chain(words.iter().copied().zip(homes))
            .map(|(reg, home)| Operand::Def(reg, Constraint::Fixed(home)))
            .collect();
        self.push(Inst::new(Opcode::ARGUMENTS, &arrivals));
        words.extend(segment.into_iter().flat_map(|segment| self.load_segment(segment, others)));
        let word_at = |index: u64| {
            Operand::from(words[needed.partition_point(|&each| each < index).min(words.len() - 1)])
        };
        for (param, fields) in loaded {
            let attributes =
                self.module.function(self.body.function).attributes.param(param.as_u32() as usize);
            let extension = self.module.attributes(attributes).flags()
                & (AttributeFlags::ZEROEXT | AttributeFlags::SIGNEXT);
            let parts: SmallVec<[Reg; 4]> =
                fields.iter().map(|field| self.extract_field(field, extension, word_at)).collect();
            self.define_parts(param, &parts);
        }
        for (param, offset) in referenced {
            let segment = self.input(Input::Arguments);
            let address = self.offset_pointer(segment, offset as i64);
            self.define(param, address.slice(0, self.width_of(param)));
        }
    }

    /// A register for each of the `needed` words, whose numbers ascend.
    fn load_segment(&mut self, segment: Reg, needed: &[u64]) -> Vec<Reg> {
        let (mut words, end) = (Vec::new(), self.facts.arguments.end.next_multiple_of(16) / 4);
        while let Some(&first) = needed.get(words.len()) {
            let rest = &needed[words.len()..];
            // Starting at an even word keeps 64-bit parts in aligned pairs.
            let covered = |width: u64| rest.partition_point(|&each| each < (first & !1) + width);
            let is_worthwhile = |&width: &u64| {
                (first & !1) + width <= end
                    && 2 * covered(width) as u64 > width
                    && covered(width) > covered(width / 2)
            };
            let (start, width) =
                [16, 8, 4, 2].into_iter().find(is_worthwhile).map_or((first, 1), |width| (first & !1, width));
            let loaded = self.load_words(segment, 4 * start as i64, width as u8);
            self.reads_constant(4 * width as u32);
            words.extend(
                rest.iter()
                    .take_while(|&&each| each < start + width)
                    .map(|each| loaded.slice((each - start) as u16, 1)),
            );
        }
        words
    }

    fn extract_field(
        &mut self,
        field: &Field,
        extension: AttributeFlags,
        word_at: impl Fn(u64) -> Operand,
    ) -> Reg {
        let (first, shift) = (field.start / 32, (field.start % 32) as i64);
        let mut words: SmallVec<[Operand; 2]> = SmallVec::new();
        for index in 0..field.bits.div_ceil(32) {
            let (bits, low) = ((field.bits - 32 * index).min(32) as i64, word_at(first + index));
            let mut word = match shift {
                0 => low,
                _ if shift + bits <= 32 => self.word_op(Op::LShr, false, low, shift.into()).into(),
                _ => self.funnel_right(false, word_at(first + index + 1), low, shift.into()).into(),
            };
            if bits < 32 && !extension.is_empty() {
                word = self.bit_field(false, extension == AttributeFlags::SIGNEXT, word, 0, bits).into();
            }
            words.push(word);
        }
        if field.ty == Type::I1 {
            let id = self.chip.on_masks(family::SELECT);
            let mask = self.emit(id, &[(-1).into(), 0.into(), words[0], 0.into()]);
            self.last().modifiers = condition::BIT_SET << modifier::CONDITION_SHIFT;
            return mask;
        }
        self.tuple(&words, false)
    }
}
