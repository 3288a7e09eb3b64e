//! A constant as it lies in memory: bytes, runs of zeros, and addresses for the linker to fill in.

use xllc_ir::{Constant, ConstantKind, Diagnostic, Module, Op, Result, Type, mask};

use crate::machine::Symbol;

/// `plus - minus + offset`. The symbols are globals or block addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub plus: Option<Symbol>,
    pub minus: Option<Symbol>,
    pub offset: i64,
    /// The address space that an `addrspacecast` on the way gave it.
    pub cast_to: Option<u32>,
    /// `plus` is a `dso_local_equivalent`, for which a stub that calls it may stand.
    pub allows_stub: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    /// With at least one symbol, in a field of this many bytes.
    Address(Address, u64),
}

#[derive(Clone, Debug, Default)]
pub struct Image {
    pub pieces: Vec<Piece>,
    pub size: u64,
}

/// Shorter runs of zeros stay among the bytes around them.
const LONG_RUN: u64 = 32;

impl Image {
    pub fn new(module: &Module, constant: &Constant) -> Result<Self> {
        let mut image = Self::default();
        image.write(module, constant)?;
        image.pad_to(module.size_of(constant.ty));
        Ok(image)
    }

    pub fn has_addresses(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Address(..)))
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        match self.pieces.last_mut() {
            Some(Piece::Bytes(last)) => last.extend_from_slice(bytes),
            _ if bytes.is_empty() => {}
            _ => {
                // Most that start small are vectors.
                let mut first = Vec::with_capacity(bytes.len().max(32));
                first.extend_from_slice(bytes);
                self.pieces.push(Piece::Bytes(first));
            }
        }
    }

    fn pad_to(&mut self, end: u64) {
        match (end - self.size, self.pieces.last_mut()) {
            (0, _) => {}
            (count, Some(Piece::Zeros(last))) => *last += count,
            (count, _) if count < LONG_RUN => self.bytes(&[0; LONG_RUN as usize][..count as usize]),
            (count, _) => self.pieces.push(Piece::Zeros(count)),
        }
        self.size = end;
    }

    /// May stop short of the constant's end; the rest is zero.
    fn write(&mut self, module: &Module, constant: &Constant) -> Result<()> {
        let (start, ty) = (self.size, constant.ty);
        match &constant.kind {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {}
            ConstantKind::Bytes(bytes) => self.bytes(bytes),
            ConstantKind::Table(bytes) => self.write_table(bytes),
            ConstantKind::Wide(words) => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.bytes(&bytes[..bytes.len().min(module.store_size(ty) as usize)]);
            }
            ConstantKind::Members(_) | ConstantKind::Splat(_) if ty.is_vector() => {
                self.write_lanes(module, constant)?
            }
            ConstantKind::Members(members) => {
                for (index, member) in members.iter().enumerate() {
                    self.pad_to(start + module.member_offset(ty, index as u64));
                    self.write(module, member)?;
                }
            }
            ConstantKind::Expr(expr) if expr.op == Op::Bitcast => self.write(module, &expr.operands[0])?,
            _ => {
                let (address, size) = (evaluate(module, constant)?, module.store_size(ty));
                if address.plus.is_none() && address.minus.is_none() {
                    let bits = address.offset as u64 & mask(module.layout.scalar_bits(ty));
                    self.bytes(&bits.to_le_bytes()[..size.min(8) as usize]);
                } else if size.is_power_of_two() {
                    // An address in a wider integer is zero-extended.
                    let pointer = module.store_size(Type::PTR);
                    let size = if ty.is_int() { size.min(pointer) } else { size };
                    self.pieces.push(Piece::Address(address, size));
                    self.size += size;
                } else {
                    return Err(unsupported());
                }
            }
        }
        Ok(())
    }

    fn write_table(&mut self, table: &[u8]) {
        const ZEROS: [u8; LONG_RUN as usize] = [0; _];
        let (start, mut written) = (self.size, 0);
        for (index, _) in table.as_chunks().0.iter().enumerate().filter(|(_, chunk)| **chunk == ZEROS) {
            self.bytes(&table[written..index * ZEROS.len()]);
            written = (index + 1) * ZEROS.len();
            self.pad_to(start + written as u64);
        }
        self.bytes(&table[written..]);
    }

    /// Lanes are packed bit by bit.
    fn write_lanes(&mut self, module: &Module, vector: &Constant) -> Result<()> {
        let (start, bits) = (self.size, u64::from(module.layout.scalar_bits(vector.ty)));
        let mut packed = vec![0; if bits % 8 == 0 { 0 } else { module.store_size(vector.ty) as usize }];
        for lane in 0..u64::from(vector.ty.lanes()) {
            let member = vector.member(module, lane).ok_or_else(unsupported)?;
            if bits % 8 == 0 {
                self.pad_to(start + lane * bits / 8);
                self.write(module, &member)?;
                continue;
            }
            let words = match member.kind {
                ConstantKind::Wide(words) => words,
                _ => [Some(evaluate(module, &member)?)
                    .filter(|each| each.plus.is_none())
                    .ok_or_else(unsupported)?
                    .offset as u64]
                .into(),
            };
            for bit in 0..bits.min(64 * words.len() as u64) {
                let at = lane * bits + bit;
                packed[at as usize / 8] |= ((words[bit as usize / 64] >> (bit % 64) & 1) as u8) << (at % 8);
            }
        }
        self.bytes(&packed);
        Ok(())
    }
}

fn unsupported() -> Box<Diagnostic> {
    Diagnostic::new(
        "this constant expression is not of the form `symbol - symbol + offset`, so no linker can compute it",
    )
}

/// A scalar constant as a sum that a linker can compute.
pub fn evaluate(module: &Module, constant: &Constant) -> Result<Address> {
    let symbol = |symbol| Ok(Address { plus: Some(symbol), ..Address::default() });
    let number = |offset: i64| Ok(Address { offset, ..Address::default() });
    let expr = match &constant.kind {
        _ if constant.ty.is_vector() || constant.ty.is_compound() => return Err(unsupported()),
        ConstantKind::Bits(bits) => return number(*bits as i64),
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return number(0),
        ConstantKind::Global(id) | ConstantKind::NoCfi(id) => return symbol(Symbol::Global(*id)),
        ConstantKind::DsoLocalEquivalent(id) => {
            return Ok(Address { plus: Some(Symbol::Global(*id)), allows_stub: true, ..Address::default() });
        }
        ConstantKind::BlockAddress(id) => return symbol(Symbol::BlockAddress(*id)),
        ConstantKind::Expr(expr) => expr,
        _ => return Err(unsupported()),
    };
    let left = evaluate(module, &expr.operands[0])?;
    let is_number = |address: &Address| address.plus.is_none() && address.minus.is_none();
    match expr.op {
        Op::Gep => Ok(Address {
            offset: left.offset.wrapping_add(expr.gep_offset(module).ok_or_else(unsupported)?),
            ..left
        }),
        Op::AddrSpaceCast => Ok(Address { cast_to: Some(constant.ty.address_space()), ..left }),
        Op::Trunc | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::Bitcast if is_number(&left) => {
            number(left.offset & mask(module.layout.scalar_bits(expr.operands[0].ty)) as i64)
        }
        Op::Trunc | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::Bitcast => Ok(left),
        Op::Add | Op::Sub | Op::Mul | Op::Xor => {
            let mut right = evaluate(module, &expr.operands[1])?;
            let signed = expr.operands[1].as_signed().unwrap_or(right.offset);
            right.offset = signed;
            match expr.op {
                Op::Mul | Op::Xor if !(is_number(&left) && is_number(&right)) => return Err(unsupported()),
                Op::Mul => return number(left.offset.wrapping_mul(signed)),
                Op::Xor => return number(left.offset ^ signed),
                Op::Sub => {
                    right = Address {
                        plus: right.minus,
                        minus: right.plus,
                        offset: signed.wrapping_neg(),
                        ..right
                    }
                }
                _ => {}
            }
            if left.plus.and(right.plus).is_some() || left.minus.and(right.minus).is_some() {
                return Err(unsupported());
            }
            let (plus, minus) = (left.plus.or(right.plus), left.minus.or(right.minus));
            let (plus, minus) = if plus == minus { (None, None) } else { (plus, minus) };
            Ok(Address { plus, minus, offset: left.offset.wrapping_add(right.offset), ..left })
        }
        _ => Err(unsupported()),
    }
}
