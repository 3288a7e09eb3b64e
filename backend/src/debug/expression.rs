//! What a `DIExpression` computes, and the same in DWARF's operations.
//!
//! LLVM's expressions work on integers of the operand's width, and DWARF's on whole addresses, whose upper bits a
//! register leaves unspecified. So a value is extended just before an operation that those bits would affect.

use std::ops::Range;

use gimli::DwOp;
use xllc_ir::metadata::{Metadata, MetadataId};
use xllc_ir::{GlobalId, mask};

use super::spelling::{ARGUMENT, CONVERT, FRAGMENT, SIGNED_BITS, TAG_OFFSET, UNSIGNED_BITS, number};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Argument(u32),
    Constant(i64),
    Offset(i64),
    /// Of so many bytes; 0 for an address.
    Load(u8),
    Convert {
        bits: u32,
        signed: bool,
    },
    Field {
        offset: u32,
        bits: u32,
        signed: bool,
    },
    Plain(DwOp),
}

#[derive(Clone, Debug, Default)]
pub struct Computation {
    /// `None` if they are not understood. The first pushes an argument or a constant.
    pub steps: Option<Vec<Step>>,
    /// The bits of the variable that it gives, if not all.
    pub fragment: Option<Range<u64>>,
    /// Whether the result is the variable's value, rather than its address.
    pub is_value: bool,
}

#[rustfmt::skip]
const PLAIN: [DwOp; 18] = [
    gimli::DW_OP_plus, gimli::DW_OP_minus, gimli::DW_OP_mul, gimli::DW_OP_div, gimli::DW_OP_mod, gimli::DW_OP_and,
    gimli::DW_OP_or, gimli::DW_OP_xor, gimli::DW_OP_shl, gimli::DW_OP_shr, gimli::DW_OP_shra, gimli::DW_OP_eq,
    gimli::DW_OP_ne, gimli::DW_OP_not, gimli::DW_OP_neg, gimli::DW_OP_dup, gimli::DW_OP_swap, gimli::DW_OP_over,
];

impl Computation {
    pub fn of(metadata: &Metadata, id: MetadataId) -> Self {
        let words: Vec<Option<u64>> =
            metadata.node(id).operands.iter().map(|each| number(each).map(|number| number as u64)).collect();
        let (mut this, mut words) = (Self::default(), &words[..]);
        if let [ref rest @ .., Some(FRAGMENT), Some(offset), Some(bits)] = *words {
            (this.fragment, words) = (Some(offset..offset.saturating_add(bits)), rest);
        }
        this.steps = this.read_steps(words.iter().copied());
        this
    }

    fn read_steps(&mut self, mut words: impl Iterator<Item = Option<u64>>) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        while let Some(word) = words.next() {
            let (word, mut operand) = (word?, || words.next()?);
            let width = |bits: u64| Some(bits as u32).filter(|_| (1..=64).contains(&bits));
            steps.push(match (word, DwOp(u8::try_from(word).unwrap_or(0))) {
                (ARGUMENT, _) => Step::Argument(operand()? as u32),
                (CONVERT, _) => Step::Convert {
                    bits: width(operand()?)?,
                    signed: operand()? == gimli::DW_ATE_signed.0.into(),
                },
                (SIGNED_BITS | UNSIGNED_BITS, _) => {
                    self.is_value = true;
                    let offset = width(operand()?.checked_add(1)?)? - 1;
                    Step::Field { offset, bits: width(operand()?)?, signed: word == SIGNED_BITS }
                }
                (TAG_OFFSET, _) => {
                    operand()?;
                    continue;
                }
                (_, gimli::DW_OP_stack_value) => {
                    self.is_value = true;
                    continue;
                }
                (_, gimli::DW_OP_constu | gimli::DW_OP_consts) => Step::Constant(operand()? as i64),
                (_, gimli::DW_OP_lit0) => Step::Constant(0),
                (_, gimli::DW_OP_plus_uconst) => Step::Offset(operand()? as i64),
                (_, gimli::DW_OP_deref) => Step::Load(0),
                (_, gimli::DW_OP_deref_size) => Step::Load(u8::try_from(operand()?).ok()?),
                // An ordering does not say whether it is signed, so it is not among these.
                (_, op) => Step::Plain(Some(op).filter(|op| PLAIN.contains(op))?),
            });
        }
        if !steps.iter().any(|step| matches!(step, Step::Argument(_))) {
            steps.insert(0, Step::Argument(0));
        }
        Some(steps)
    }
}

/// An operation of DWARF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Register(u16),
    Based(u16, i64),
    /// From the caller's stack pointer.
    Frame(i64),
    Address(GlobalId, i64),
    ThreadAddress(GlobalId),
    Constant(i64),
    Offset(u64),
    Load(u8),
    Plain(DwOp),
    /// Of so many bits.
    Piece(u64),
}

/// Appends operations, and knows how many of the low bits count in each entry of DWARF's stack.
pub struct Stack<'a> {
    pub out: &'a mut Vec<Operation>,
    pub address_bits: u32,
}

impl Stack<'_> {
    pub fn add(&mut self, offset: i64) {
        match self.out.last_mut() {
            _ if offset == 0 => {}
            Some(Operation::Based(_, own) | Operation::Frame(own) | Operation::Address(_, own)) => {
                *own = own.wrapping_add(offset)
            }
            _ if offset > 0 => self.out.push(Operation::Offset(offset as u64)),
            _ => self.with_constant(gimli::DW_OP_minus, offset.wrapping_neg()),
        }
    }

    fn with_constant(&mut self, op: DwOp, constant: i64) {
        self.out.extend([Operation::Constant(constant), Operation::Plain(op)]);
    }

    /// Fills the upper bits of the top entry.
    pub fn extend(&mut self, bits: u32, signed: bool) {
        match self.out.last_mut() {
            _ if bits >= self.address_bits => {}
            Some(Operation::Constant(own)) if signed => *own = xllc_ir::sign_extend(*own as u64, bits),
            Some(Operation::Constant(own)) => *own &= mask(bits) as i64,
            _ if signed => {
                let spare = (self.address_bits - bits).into();
                self.with_constant(gimli::DW_OP_shl, spare);
                self.with_constant(gimli::DW_OP_shra, spare);
            }
            _ => self.with_constant(gimli::DW_OP_and, mask(bits) as i64),
        }
    }

    fn extend_both(&mut self, bits: u32, signed: bool) {
        if bits >= self.address_bits {
            return;
        }
        self.extend(bits, signed);
        if let Some(constant) = self.out.pop_if(|top| matches!(top, Operation::Constant(_))) {
            self.extend(bits, signed);
            return self.out.push(constant);
        }
        self.out.push(Operation::Plain(gimli::DW_OP_swap));
        self.extend(bits, signed);
        self.out.push(Operation::Plain(gimli::DW_OP_swap));
    }

    /// Runs `steps`, and gives the width of the result. `push` does that for an argument.
    pub fn compute(
        &mut self,
        steps: &[Step],
        mut push: impl FnMut(&mut Self, u32) -> Option<u32>,
    ) -> Option<u32> {
        // A constant has the width of what it meets.
        const ANY: u32 = u32::MAX;
        let mut widths = smallvec::SmallVec::<[u32; 4]>::new();
        for &step in steps {
            let width = match step {
                Step::Argument(index) => push(self, index)?,
                Step::Constant(number) => {
                    self.out.push(Operation::Constant(number));
                    ANY
                }
                Step::Offset(offset) => {
                    self.add(offset);
                    widths.pop()?
                }
                Step::Load(bytes) => {
                    widths.pop()?;
                    self.out.push(Operation::Load(
                        Some(bytes).filter(|&each| u32::from(each) <= self.address_bits / 8)?,
                    ));
                    self.address_bits
                }
                Step::Convert { bits, signed } => {
                    let from = widths.pop()?;
                    if from < bits {
                        self.extend(from, signed);
                    }
                    Some(bits).filter(|&bits| bits <= self.address_bits)?
                }
                Step::Field { offset, bits, signed } => {
                    widths.pop().filter(|&from| offset + bits <= from.min(self.address_bits))?;
                    self.with_constant(gimli::DW_OP_shr, offset.into());
                    self.extend(bits, signed);
                    self.address_bits
                }
                Step::Plain(op) => self.plain(op, &mut widths)?,
            };
            widths.push(width);
        }
        widths.pop().map(|width| width.min(self.address_bits))
    }

    /// Pops the widths of the operands, and gives that of the result.
    fn plain(&mut self, op: DwOp, widths: &mut smallvec::SmallVec<[u32; 4]>) -> Option<u32> {
        let width = match op {
            gimli::DW_OP_dup => *widths.last()?,
            gimli::DW_OP_over => widths[widths.len().checked_sub(2)?],
            gimli::DW_OP_swap => widths.remove(widths.len().checked_sub(2)?),
            gimli::DW_OP_not | gimli::DW_OP_neg => widths.pop()?,
            _ => widths.pop()?.min(widths.pop()?),
        };
        match op {
            gimli::DW_OP_div | gimli::DW_OP_mod | gimli::DW_OP_shra => self.extend_both(width, true),
            gimli::DW_OP_shr | gimli::DW_OP_eq | gimli::DW_OP_ne => self.extend_both(width, false),
            gimli::DW_OP_shl => self.extend(width, false),
            _ => {}
        }
        // LLVM's remainder is signed, and a debugger's is not.
        let remainder =
            [gimli::DW_OP_over, gimli::DW_OP_over, gimli::DW_OP_div, gimli::DW_OP_mul, gimli::DW_OP_minus];
        self.out.extend(
            if op == gimli::DW_OP_mod { &remainder[..] } else { std::slice::from_ref(&op) }
                .iter()
                .map(|&op| Operation::Plain(op)),
        );
        Some(if matches!(op, gimli::DW_OP_eq | gimli::DW_OP_ne) { self.address_bits } else { width })
    }
}

/// Joins the locations of a variable's parts, which come in order.
pub struct Pieces<'a> {
    out: &'a mut Vec<Operation>,
    /// The bits that the finished pieces cover, and the operations that they take.
    covered: u64,
    finished: usize,
    count: u32,
}

impl<'a> Pieces<'a> {
    pub fn new(out: &'a mut Vec<Operation>) -> Self {
        out.clear();
        Self { out, covered: 0, finished: 0, count: 0 }
    }

    /// `locate` appends where these bits are, or fails.
    pub fn add(&mut self, bits: Range<u64>, locate: impl FnOnce(&mut Vec<Operation>) -> Option<()>) {
        if bits.is_empty() || bits.start < self.covered {
            return;
        }
        let has_gap = bits.start > self.covered;
        self.out.extend(has_gap.then(|| Operation::Piece(bits.start - self.covered)));
        if locate(self.out).is_none() {
            return self.out.truncate(self.finished);
        }
        let length = bits.end - bits.start;
        match self.out[..] {
            [.., Operation::Frame(first), Operation::Piece(ref mut earlier), Operation::Frame(next)]
                if next.wrapping_sub(first).wrapping_mul(8) == *earlier as i64 && !has_gap =>
            {
                *earlier += length;
                self.out.pop();
            }
            _ => {
                self.out.push(Operation::Piece(length));
                self.count += 1 + u32::from(has_gap);
            }
        }
        (self.covered, self.finished) = (bits.end, self.out.len());
    }

    pub fn put(&mut self, bits: Range<u64>, location: &[Operation]) {
        self.add(bits, |out| {
            out.extend_from_slice(location);
            Some(())
        });
    }

    /// `bits` is the variable's size.
    pub fn finish(self, bits: u64) {
        if self.count == 1 && self.covered >= bits {
            self.out.pop();
        } else if self.count > 0 && self.covered < bits && bits != u64::MAX {
            self.out.push(Operation::Piece(bits - self.covered));
        }
    }
}
