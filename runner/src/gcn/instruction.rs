//! A decoded instruction: what it does, and which registers it reads and writes.

use std::fmt;

use super::matrix::Product;
use super::table::{Control, Entry, Flags, Transfer, Type};

/// Registers are numbered as in a source operand: scalar ones below 128, vector ones from 256. AGPRs follow those.
pub const FLAT_SCRATCH: u16 = 102;
pub const VCC: u16 = 106;
pub const TTMP0: u16 = 108;
pub const M0: u16 = 124;
pub const EXEC: u16 = 126;
pub const V0: u16 = 256;
pub const A0: u16 = 512;
pub const REGISTERS: usize = 768;

/// The upper bits of flat addresses that lead to LDS and to private memory.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

pub struct RegisterName(pub u16);

impl fmt::Display for RegisterName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            VCC | 107 => write!(formatter, "vcc"),
            M0 => write!(formatter, "m0"),
            EXEC | 127 => write!(formatter, "exec"),
            number @ A0.. => write!(formatter, "a{}", number - A0),
            number @ V0.. => write!(formatter, "v{}", number - V0),
            number => write!(formatter, "s{number}"),
        }
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tuple {
    pub first: u16,
    pub count: u16,
}

impl Tuple {
    pub const fn new(first: u16, count: u16) -> Self {
        Self { first, count }
    }

    pub fn registers(self) -> std::ops::Range<u16> {
        self.first..self.first + self.count
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Register(u16),
    Constant(u64),
    /// A constant from the word after the instruction.
    Literal(u64),
    Scc,
    IsZero(u16),
}

impl Value {
    pub fn tuple(self, count: u16) -> Option<Tuple> {
        match self {
            Self::Register(first) => Some(Tuple::new(first, count)),
            Self::IsZero(first) => Some(Tuple::new(first, 2)),
            _ => None,
        }
    }
}

/// A byte, a half or the whole of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub shift: u32,
    pub bits: u32,
    pub sign_extends: bool,
}

impl Part {
    pub const WHOLE: Self = Self { shift: 0, bits: 64, sign_extends: false };

    pub fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, bits: 16, sign_extends: false }
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub value: Value,
    pub ty: Type,
    pub part: Part,
    pub absolute: bool,
    pub negated: bool,
}

impl Source {
    pub fn plain(value: Value, ty: Type) -> Self {
        Self { value, ty, part: Part::WHOLE, absolute: false, negated: false }
    }
}

/// How the first source of a DPP instruction comes from other lanes.
#[derive(Clone, Copy)]
pub struct LaneShuffle {
    /// With `WITHIN_EIGHT`, three bits for each lane of eight.
    pub control: u32,
    pub row_mask: u32,
    pub bank_mask: u32,
    /// A lane with no source reads zero, instead of being switched off.
    pub zero_fills: bool,
    /// An idle lane may be a source.
    pub reads_idle: bool,
}

impl LaneShuffle {
    pub const WITHIN_EIGHT: u32 = 1 << 24;
}

#[derive(Clone)]
pub struct Alu {
    pub entry: Entry,
    pub is_vector: bool,
    pub mask_registers: u16,
    pub sources: Vec<Source>,
    /// For the upper half of a packed instruction, or the second register of a paired one.
    pub high_sources: Vec<Source>,
    pub ty: Type,
    pub result: Option<u16>,
    pub part: Part,
    /// Whether the bits outside `part` stay as they are.
    pub keeps_rest: bool,
    pub clamps: bool,
    /// The power of two by which `omod` scales the result.
    pub scale: i32,
    /// Where a vector instruction's carries come from, and where its flags go.
    pub mask_in: Option<Value>,
    pub mask_out: Option<u16>,
    pub shuffle: Option<LaneShuffle>,
}

impl Alu {
    pub fn new(entry: Entry, is_vector: bool, ty: Type, mask_registers: u16) -> Self {
        Self {
            entry,
            is_vector,
            mask_registers,
            sources: Vec::new(),
            high_sources: Vec::new(),
            ty,
            result: None,
            part: Part::WHOLE,
            keeps_rest: false,
            clamps: false,
            scale: 0,
            mask_in: None,
            mask_out: None,
            shuffle: None,
        }
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.entry.flags.intersects(flags)
    }

    pub fn inputs(&self) -> impl Iterator<Item = (Value, u16)> {
        let sources =
            self.sources.iter().chain(&self.high_sources).map(|source| (source.value, source.ty.registers()));
        sources.chain(self.mask_in.map(|mask| (mask, self.mask_registers)))
    }

    fn outputs(&self) -> impl Iterator<Item = Tuple> {
        let count = if self.has(Flags::PAIRED) { 2 } else { self.ty.registers() };
        let exec = self.has(Flags::CMPX | Flags::SAVE_EXEC | Flags::WRITE_EXEC).then_some(EXEC);
        let masks = self.mask_out.into_iter().chain(exec).map(|first| Tuple::new(first, self.mask_registers));
        self.result.map(|first| Tuple::new(first, count)).into_iter().chain(masks)
    }
}

#[derive(Clone, Copy)]
pub enum Addressing {
    Scalar {
        base: Tuple,
        offset: Value,
    },
    Lds {
        address: u16,
        second_offset: u64,
    },
    Buffer {
        descriptor: u16,
        scalar_offset: Value,
        index: Option<u16>,
        offset: Option<u16>,
        address: Option<u16>,
    },
    Flat {
        address: u16,
    },
    /// With a scalar base, the vector address is a 32-bit offset.
    Global {
        address: u16,
        base: Option<u16>,
    },
    Scratch {
        vector: Option<u16>,
        scalar: Option<u16>,
    },
}

#[derive(Clone)]
pub struct Access {
    pub transfer: Transfer,
    pub addressing: Addressing,
    pub offset: u64,
    pub data: [Option<Tuple>; 2],
    pub result: Option<Tuple>,
    /// A load's words go to LDS, from `m0` on.
    pub to_lds: bool,
}

impl Access {
    /// The bytes of one element.
    pub fn size(transfer: Transfer) -> usize {
        use Transfer::*;
        match transfer {
            Load(size) | LoadSigned(size) | LoadHalf(size, ..) | LoadBuffer(size) | LoadTwo(size, _) => {
                size.into()
            }
            Store(size) | StoreHigh(size) | StoreTwo(size, _) => size.into(),
            Update(_, ty) | UpdateReturning(_, ty) => ty.bits() as usize / 8,
        }
    }

    fn address_registers(&self) -> [Option<Tuple>; 5] {
        let tuple = |first: Option<u16>, count| first.map(|first| Tuple::new(first, count));
        let two = |a, b| [a, b, None, None, None];
        match self.addressing {
            Addressing::Scalar { base, offset } => two(Some(base), offset.tuple(1)),
            Addressing::Lds { address, .. } => two(tuple(Some(address), 1), None),
            Addressing::Scratch { vector, scalar } => two(tuple(vector, 1), tuple(scalar, 1)),
            Addressing::Flat { address } | Addressing::Global { address, base: None } => {
                two(tuple(Some(address), 2), None)
            }
            Addressing::Global { address, base } => two(tuple(Some(address), 1), tuple(base, 2)),
            Addressing::Buffer { descriptor, scalar_offset, index, offset, address } => [
                tuple(Some(descriptor), 4),
                scalar_offset.tuple(1),
                tuple(index, 1),
                tuple(offset, 1),
                tuple(address, 2),
            ],
        }
    }
}

/// The operands of a `Control` instruction; each uses those that it needs.
#[derive(Clone, Copy)]
pub struct Steering {
    pub control: Control,
    pub result: Option<Tuple>,
    pub sources: [Option<Source>; 3],
    pub immediate: u32,
}

#[derive(Clone)]
pub enum Operation {
    Alu(Alu),
    /// Both read their sources before either writes.
    Dual(Box<[Alu; 2]>),
    Product(Product),
    Access(Access),
    Steering(Steering),
}

impl Operation {
    pub fn alus(&self) -> &[Alu] {
        match self {
            Self::Alu(alu) => std::slice::from_ref(alu),
            Self::Dual(both) => &both[..],
            _ => &[],
        }
    }

    pub fn control(&self) -> Option<Control> {
        if let Self::Steering(steering) = self { Some(steering.control) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    ScalarAlu,
    VectorAlu,
    ScalarMemory,
    VectorMemory,
    Lds,
}

pub struct Instruction {
    pub name: &'static str,
    pub bytes: u64,
    pub unit: Unit,
    pub operation: Operation,
    pub reads: Vec<Tuple>,
    pub writes: Vec<Tuple>,
    pub is_transcendental: bool,
}

impl Instruction {
    pub fn new(name: &'static str, bytes: u64, unit: Unit, operation: Operation) -> Self {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        match &operation {
            Operation::Alu(_) | Operation::Dual(_) => {
                for alu in operation.alus() {
                    reads.extend(alu.inputs().filter_map(|(value, count)| value.tuple(count)));
                    reads.extend(
                        alu.has(Flags::RELATIVE_SOURCE | Flags::RELATIVE_RESULT).then_some(Tuple::new(M0, 1)),
                    );
                    writes.extend(alu.outputs());
                }
            }
            Operation::Product(product) => {
                reads.extend(product.factors.into_iter().chain(product.addend.tuple(product.result.count)));
                writes.push(product.result);
            }
            Operation::Access(access) => {
                reads.extend(access.address_registers().into_iter().chain(access.data).flatten());
                reads.extend(access.to_lds.then_some(Tuple::new(M0, 1)));
                writes.extend(access.result);
            }
            Operation::Steering(steering) => {
                reads.extend(
                    steering
                        .sources
                        .iter()
                        .flatten()
                        .filter_map(|each| each.value.tuple(each.ty.registers())),
                );
                writes.extend(steering.result);
                if steering.control == Control::Swap {
                    writes.extend(&reads);
                }
            }
        }
        let function = name.trim_start_matches("v_s_").trim_start_matches("v_").split('_').next();
        let is_transcendental =
            matches!(function, Some("rcp" | "rsq" | "sqrt" | "exp" | "log" | "sin" | "cos"));
        Self { name, bytes, unit, operation, reads, writes, is_transcendental }
    }
}
