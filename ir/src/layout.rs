//! The data layout: sizes, alignments and field offsets, all in bytes unless named bits.

use smallvec::{SmallVec, smallvec};

use crate::{Compound, Diagnostic, Module, Result, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    space: u32,
    bits: u32,
    align: u32,
    index_bits: u32,
}

/// An ABI alignment and a preferred one for a width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    bits: u32,
    abi: u32,
    preferred: u32,
}

type Rules = SmallVec<[Rule; 6]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub text: String,
    pub big_endian: bool,
    pub alloca_space: u32,
    pub global_space: u32,
    pub program_space: u32,
    pointers: SmallVec<[Pointer; 4]>,
    integers: Rules,
    floats: Rules,
    vectors: Rules,
    aggregate: Rule,
}

/// A compound type's layout. Sizes saturate at `u64::MAX`, which no target accepts.
#[derive(Clone, Debug, Default)]
pub struct TypeLayout {
    pub size: u64,
    pub align: u32,
    /// Of a struct's fields.
    pub offsets: Box<[u64]>,
}

impl Default for DataLayout {
    fn default() -> Self {
        let rule = |bits, abi, preferred| Rule { bits, abi, preferred };
        Self {
            text: String::new(),
            big_endian: false,
            alloca_space: 0,
            global_space: 0,
            program_space: 0,
            pointers: smallvec![Pointer { space: 0, bits: 64, align: 8, index_bits: 64 }],
            integers: smallvec![rule(1, 1, 1), rule(8, 1, 1), rule(16, 2, 2), rule(32, 4, 4), rule(64, 4, 8)],
            floats: smallvec![rule(16, 2, 2), rule(32, 4, 4), rule(64, 8, 8), rule(128, 16, 16)],
            vectors: smallvec![rule(64, 8, 8), rule(128, 16, 16)],
            aggregate: rule(0, 1, 8),
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        for part in text.split('-').filter(|part| !part.is_empty()) {
            layout
                .apply(part)
                .ok_or_else(|| Diagnostic::new(format!("malformed data layout entry `{part}`")))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        if matches!(letter, "m" | "n" | "S" | "F" | "s") {
            return Some(());
        }
        let rest = if letter == "p" { rest.trim_start_matches(['u', 'e']) } else { rest };
        let number = |text: &str| if text.is_empty() { Some(0) } else { text.parse::<u32>().ok() };
        let numbers: SmallVec<[u32; 5]> = rest.split(':').map(number).collect::<Option<_>>()?;
        let bytes = |at: usize| numbers.get(at).map(|bits| (bits / 8).max(1)).filter(|n| n.is_power_of_two());
        let rule = || Some(Rule { bits: numbers[0], abi: bytes(1)?, preferred: bytes(2).or(bytes(1))? });
        let set = |rules: &mut Rules, rule: Rule| {
            rules.retain(|each| each.bits != rule.bits);
            rules.insert(rules.partition_point(|each| each.bits < rule.bits), rule);
        };
        let space = (numbers[0] <= Type::MAX_ADDRESS_SPACE).then_some(numbers[0]);
        match letter {
            "e" | "E" => self.big_endian = letter == "E",
            "A" => self.alloca_space = space?,
            "G" => self.global_space = space?,
            "P" => self.program_space = space?,
            "i" => set(&mut self.integers, rule()?),
            "f" => set(&mut self.floats, rule()?),
            "v" => set(&mut self.vectors, rule()?),
            "a" => self.aggregate = rule()?,
            "p" => {
                let bits = *numbers.get(1).filter(|bits| (1..=Type::MAX_BITS).contains(bits))?;
                let index_bits = numbers.get(4).map_or(bits, |index| (*index).clamp(1, bits));
                let pointer = Pointer { space: numbers[0], bits, align: bytes(2)?, index_bits };
                match self.pointers.iter_mut().find(|each| each.space == pointer.space) {
                    Some(known) => *known = pointer,
                    None => self.pointers.push(pointer),
                }
            }
            _ => return None,
        }
        Some(())
    }

    #[inline]
    fn pointer(&self, space: u32) -> &Pointer {
        self.pointers.iter().find(|each| each.space == space).unwrap_or(&self.pointers[0])
    }

    #[inline]
    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    /// The integer type of offsets from the pointer `ty`.
    #[inline]
    pub fn index_type(&self, ty: Type) -> Type {
        ty.with_element(Type::int(self.pointer(ty.address_space()).index_bits))
    }

    /// The width of an integer, a float or a pointer, or of such a lane.
    #[inline]
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        if ty.element().is_ptr() { self.pointer_bits(ty.address_space()) } else { ty.bits() }
    }

    /// The width of a scalar or a whole vector.
    #[inline]
    pub fn total_bits(&self, ty: Type) -> u32 {
        self.scalar_bits(ty) * ty.lanes()
    }

    fn rule(&self, ty: Type) -> Rule {
        let bits = self.total_bits(ty);
        let same = |align: u32| Rule { bits, abi: align, preferred: align };
        let exact = |rules: &[Rule]| {
            let natural = || same(bits.div_ceil(8).next_power_of_two());
            rules.iter().find(|rule| rule.bits == bits).copied().unwrap_or_else(natural)
        };
        match ty.element_kind() {
            _ if ty.is_vector() => exact(&self.vectors),
            TypeKind::Ptr => same(self.pointer(ty.address_space()).align),
            TypeKind::Int => {
                let widest = self.integers[self.integers.len() - 1];
                self.integers.iter().find(|rule| rule.bits >= bits).copied().unwrap_or(widest)
            }
            _ => exact(&self.floats),
        }
    }
}

impl Module {
    /// The layout of a compound type; empty for one that has no size. Readers bound the depth of types.
    pub fn compound_layout(&self, ty: Type) -> &TypeLayout {
        let cell = self.types.layout_cell(ty).expect("a compound type");
        cell.get_or_init(|| match self.types.compound(ty) {
            Some(&Compound::Array { element, len }) => {
                let size = self.size_of(element).saturating_mul(len);
                TypeLayout { size, align: self.align_of(element), offsets: Box::default() }
            }
            Some(Compound::Struct(each)) => {
                let round =
                    |size: u64, align: u32| size.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
                let (mut size, mut align) = (0, 1);
                let place = |&field: &Type| {
                    let field_align = if each.packed { 1 } else { self.align_of(field) };
                    let offset = round(size, field_align);
                    size = offset.saturating_add(self.size_of(field));
                    align = field_align.max(align);
                    offset
                };
                let offsets = each.fields.iter().map(place).collect();
                let size = round(size, align);
                TypeLayout {
                    size,
                    align: if each.packed { 1 } else { align.max(self.layout.aggregate.abi) },
                    offsets,
                }
            }
            _ => TypeLayout { align: 1, ..TypeLayout::default() },
        })
    }

    /// The bytes that a store of `ty` writes.
    pub fn store_size(&self, ty: Type) -> u64 {
        if ty.is_compound() {
            self.compound_layout(ty).size
        } else {
            self.layout.total_bits(ty).div_ceil(8).into()
        }
    }

    /// The distance between array elements of `ty`.
    pub fn size_of(&self, ty: Type) -> u64 {
        self.store_size(ty).checked_next_multiple_of(self.align_of(ty).into()).unwrap_or(u64::MAX)
    }

    pub fn align_of(&self, ty: Type) -> u32 {
        if ty.is_compound() { self.compound_layout(ty).align } else { self.layout.rule(ty).abi }
    }

    pub fn preferred_align_of(&self, ty: Type) -> u32 {
        match self.types.compound(ty) {
            Some(Compound::Array { element, .. }) => self.preferred_align_of(*element),
            _ if ty.is_compound() => self.align_of(ty).max(self.layout.aggregate.preferred),
            _ => self.layout.rule(ty).preferred,
        }
    }

    /// The offset of a member of a struct, an array or a vector of whole bytes.
    pub fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match self.types.compound(ty) {
            Some(Compound::Struct(_)) => self.compound_layout(ty).offsets[index as usize],
            Some(Compound::Array { element, .. }) => self.size_of(*element).wrapping_mul(index),
            _ => self.store_size(ty.element()).wrapping_mul(index),
        }
    }
}
