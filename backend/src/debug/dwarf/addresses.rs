//! Ranges of code, location lists and expressions.
//!
//! In an object the places in the code are known, so lists hold short offsets. In assembly only the assembler will
//! know them, so lists hold labels.

use gimli::write::{self, Address, AttributeValue, Expression, Location, Unit, UnitEntryId};
use gimli::{Encoding, Register};
use smallvec::SmallVec;
use xllc_ir::GlobalId;
use xllc_mc::{LocalLabel, Places};

use crate::debug::Description;
use crate::debug::expression::Operation;
use crate::debug::lines::place_name;
use crate::debug::variables::{Bound, Variable};
use crate::emit::{begin_name, end_name};
use crate::pipeline::ModuleContext;

type Function<'a> = (GlobalId, &'a Description);

/// What the number of a symbol stands for in `gimli`'s addresses.
#[derive(Clone, Copy)]
pub enum Referent {
    Label(LocalLabel),
    Global(GlobalId),
    ThreadOffset(GlobalId),
}

pub struct Addresses<'m> {
    pub context: &'m ModuleContext<'m>,
    pub referents: Vec<Referent>,
    encoding: Encoding,
    /// `None` for assembly.
    places: Option<Places>,
    /// The offset from which the current unit's lists count, if its code is one stretch of an object.
    base: Option<u64>,
}

/// An entry of a list of ranges or of locations.
enum Span {
    Base(Address),
    Offsets(u64, u64),
    Addresses(Address, Address),
}

fn label(function: Function, bound: Bound) -> LocalLabel {
    match bound.place() {
        place if place == function.1.length && bound != Bound::at(0) => end_name(function.0),
        0 => begin_name(function.0),
        place => place_name(function.0, place),
    }
}

impl<'m> Addresses<'m> {
    pub fn new(context: &'m ModuleContext<'m>, encoding: Encoding, places: Option<Places>) -> Self {
        Self { context, referents: Vec::new(), encoding, places, base: None }
    }

    fn symbol(&mut self, referent: Referent, addend: i64) -> Address {
        self.referents.push(referent);
        Address::Symbol { symbol: self.referents.len() - 1, addend }
    }

    fn address(&mut self, function: Function, bound: Bound) -> Address {
        self.symbol(Referent::Label(label(function, bound)), -i64::from(bound.bytes_before_place()))
    }

    /// Within its section.
    fn offset(&self, function: Function, bound: Bound) -> Option<u64> {
        Some(
            self.places
                .as_ref()?
                .get(&label(function, bound))?
                .1
                .saturating_sub(bound.bytes_before_place().into()),
        )
    }

    pub fn start_unit(&mut self, unit: &mut Unit, functions: &[Function], is_only: bool) {
        self.base = None;
        let (Some(first), Some(last), root) = (functions.first(), functions.last(), unit.root()) else {
            return;
        };
        let place = |label| self.places.as_ref()?.get(&label).copied();
        if let Some(((section, start), (_, end))) = place(begin_name(first.0)).zip(place(end_name(last.0)))
            && is_only
            && functions.iter().all(|each| place(begin_name(each.0)).is_some_and(|own| own.0 == section))
        {
            self.base = Some(start);
            let address = self.address(*first, Bound::at(0));
            unit.get_mut(root).set(gimli::DW_AT_low_pc, AttributeValue::Address(address));
            return unit.get_mut(root).set(gimli::DW_AT_high_pc, AttributeValue::Udata(end - start));
        }
        let mut label = |label| self.symbol(Referent::Label(label), 0);
        let range = |each: &Function| write::Range::StartEnd {
            begin: label(begin_name(each.0)),
            end: label(end_name(each.0)),
        };
        let list = unit.ranges.add(write::RangeList(functions.iter().map(range).collect()));
        unit.get_mut(root).set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        unit.get_mut(root).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    /// The entries for some stretches of a function, each with the index of its stretch. Empty ones are left out.
    fn spans(&mut self, function: Function, bounds: &[(Bound, Bound)]) -> Vec<(Span, usize)> {
        let own_base =
            self.offset(function, Bound::at(0)).filter(|_| bounds.len() > 1 || self.encoding.version >= 5);
        let (base, mut spans) = (self.base.or(own_base), Vec::with_capacity(bounds.len()));
        for (index, &(start, end)) in bounds.iter().enumerate() {
            match (self.offset(function, start).zip(self.offset(function, end)), base) {
                (Some((start, end)), _) if start >= end => {}
                (Some((start, end)), Some(base)) => {
                    spans.push((Span::Offsets(start - base, end - base), index))
                }
                _ => spans.push((
                    Span::Addresses(self.address(function, start), self.address(function, end)),
                    index,
                )),
            }
        }
        if base != self.base && !spans.is_empty() {
            spans.insert(0, (Span::Base(self.address(function, Bound::at(0))), 0));
        }
        spans
    }

    pub fn set_ranges(
        &mut self,
        unit: &mut Unit,
        entry: UnitEntryId,
        function: Function,
        ranges: &[std::ops::Range<u32>],
    ) {
        let bounds: SmallVec<[_; 2]> =
            ranges.iter().map(|range| (Bound::at(range.start), Bound::at(range.end))).collect();
        if let [(start, end)] = bounds[..] {
            let high = match self.offset(function, start).zip(self.offset(function, end)) {
                Some((start, end)) => AttributeValue::Udata(end - start),
                None => AttributeValue::Address(self.address(function, end)),
            };
            unit.get_mut(entry)
                .set(gimli::DW_AT_low_pc, AttributeValue::Address(self.address(function, start)));
            return unit.get_mut(entry).set(gimli::DW_AT_high_pc, high);
        }
        let range = |(span, _)| match span {
            Span::Base(address) => write::Range::BaseAddress { address },
            Span::Offsets(begin, end) => write::Range::OffsetPair { begin, end },
            Span::Addresses(begin, end) => write::Range::StartEnd { begin, end },
        };
        let list =
            unit.ranges.add(write::RangeList(self.spans(function, &bounds).into_iter().map(range).collect()));
        unit.get_mut(entry).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    pub fn location(
        &mut self,
        unit: &mut Unit,
        function: Function,
        variable: &Variable,
    ) -> Option<AttributeValue> {
        if !variable.location.is_empty() {
            return Some(AttributeValue::Exprloc(self.expression(&variable.location)));
        }
        let bounds: SmallVec<[_; 8]> = variable.stretches.iter().map(|each| (each.start, each.end)).collect();
        let spans = Some(self.spans(function, &bounds)).filter(|spans| !spans.is_empty())?;
        let location = |(span, index): (Span, usize)| {
            let mut data = || self.expression(&variable.stretches[index].location);
            match span {
                Span::Base(address) => Location::BaseAddress { address },
                Span::Offsets(begin, end) => Location::OffsetPair { begin, end, data: data() },
                Span::Addresses(begin, end) => Location::StartEnd { begin, end, data: data() },
            }
        };
        let list = write::LocationList(spans.into_iter().map(location).collect());
        Some(AttributeValue::LocationListRef(unit.locations.add(list)))
    }

    pub fn expression(&mut self, operations: &[Operation]) -> Expression {
        let mut out = Expression::new();
        for &operation in operations {
            match operation {
                Operation::Register(number) => out.op_reg(Register(number)),
                Operation::Based(number, offset) => out.op_breg(Register(number), offset),
                Operation::Frame(offset) => out.op_fbreg(offset),
                Operation::Address(id, offset) => out.op_addr(self.symbol(Referent::Global(id), offset)),
                Operation::ThreadAddress(id) => {
                    out.op_addr(self.symbol(Referent::ThreadOffset(id), 0));
                    out.op(gimli::DW_OP_GNU_push_tls_address);
                }
                Operation::Constant(number @ 0..) => out.op_constu(number as u64),
                Operation::Constant(number) => out.op_consts(number),
                Operation::Offset(offset) => out.op_plus_uconst(offset),
                Operation::Load(0) => out.op_deref(),
                Operation::Load(bytes) => out.op_deref_size(bytes),
                Operation::Plain(op) => out.op(op),
                Operation::Piece(bits) if bits.is_multiple_of(8) => out.op_piece(bits / 8),
                Operation::Piece(bits) => out.op_bit_piece(bits, 0),
            }
        }
        out
    }
}
