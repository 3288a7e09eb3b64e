//! One instruction while it is decoded. Decoders take the modifiers and operands that they understand;
//! if any is left over, the instruction is unknown.

use super::body::{Binding, Body, Operand};
use super::instruction::{
    Address, Computation, Destination, Operation, Register, Slot, Source, Special, Value,
};
use super::module::{Symbol, function_address};
use super::spaces::Space;
use super::types::Type;
use crate::error::{Error, Result, error, refuse};

pub struct Statement<'a, 'm, 'b> {
    pub body: &'b mut Body<'a, 'm>,
    opcode: &'a str,
    pub name: &'a str,
    modifiers: Vec<&'a str>,
    pub types: Vec<Type>,
    operands: std::vec::IntoIter<Operand<'a>>,
    pub sources: Vec<Source>,
    pub destinations: Vec<Destination>,
}

fn special(name: &str) -> Option<Value> {
    let (register, axis) = name.strip_prefix('%').map(|rest| rest.split_once('.').unwrap_or((rest, "")))?;
    let axis = ["x", "y", "z"].iter().position(|&each| each == axis);
    Some(Value::Special(match register {
        "tid" => Special::Thread(axis?),
        "ntid" => Special::BlockSize(axis?),
        "ctaid" => Special::Block(axis?),
        "nctaid" => Special::GridSize(axis?),
        "laneid" => Special::Lane(|lane| lane),
        "lanemask_eq" => Special::Lane(|lane| 1 << lane),
        "lanemask_lt" => Special::Lane(|lane| (1 << lane) - 1),
        "lanemask_le" => Special::Lane(|lane| (2 << lane) - 1),
        "lanemask_gt" => Special::Lane(|lane| !1 << lane),
        "lanemask_ge" => Special::Lane(|lane| !0 << lane),
        "warpid" => Special::Warp,
        "clock" | "clock64" | "globaltimer" => Special::Clock,
        "dynamic_smem_size" => Special::DynamicShared,
        "smid" => return Some(Value::Constant(0)),
        "nsmid" | "gridid" => return Some(Value::Constant(1)),
        "nwarpid" => return Some(Value::Constant(64)),
        _ => return None,
    }))
}

impl<'a, 'm, 'b> Statement<'a, 'm, 'b> {
    pub fn new(body: &'b mut Body<'a, 'm>, opcode: &'a str, operands: Vec<Operand<'a>>) -> Self {
        let mut parts = opcode.split('.');
        let name = parts.next().unwrap_or_default();
        let (mut modifiers, mut types) = (Vec::new(), Vec::new());
        for part in parts {
            match Type::named(part) {
                Some(ty) => types.push(ty),
                None => modifiers.push(part),
            }
        }
        let operands = operands.into_iter();
        Self { body, opcode, name, modifiers, types, operands, sources: Vec::new(), destinations: Vec::new() }
    }

    pub fn unknown(&self) -> Error {
        error!("unknown instruction `{}`", self.opcode)
    }

    fn bad_operands(&self) -> Error {
        error!("unexpected operands for `{}`", self.opcode)
    }

    pub fn finish(&self) -> Result<()> {
        match (self.modifiers.len(), self.operands_left()) {
            (0, 0) => Ok(()),
            (0, _) => Err(self.bad_operands()),
            _ => Err(self.unknown()),
        }
    }

    /// Takes the first modifier that `parse` understands.
    pub fn take<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let at = self.modifiers.iter().position(|modifier| parse(modifier).is_some())?;
        parse(self.modifiers.remove(at))
    }

    pub fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.take(|modifier| names.contains(&modifier).then_some(modifier))
    }

    pub fn required(&mut self, names: &[&str]) -> Result<&'a str> {
        self.one_of(names).ok_or_else(|| self.unknown())
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.one_of(&[name]).is_some()
    }

    pub fn ignore(&mut self, harmless: impl Fn(&str) -> bool) {
        self.modifiers.retain(|modifier| !harmless(modifier));
    }

    /// The opcode's types, of which there must be `N`.
    pub fn typed<const N: usize>(&self) -> Result<[Type; N]> {
        self.types[..].try_into().map_err(|_| self.unknown())
    }

    pub fn operands_left(&self) -> usize {
        self.operands.len()
    }

    /// The length of the operand `ahead` of the next, if it is a list.
    pub fn list_length(&self, ahead: usize) -> Option<usize> {
        match self.operands.as_slice().get(ahead)? {
            Operand::List(items) => Some(items.len()),
            _ => None,
        }
    }

    pub fn operand(&mut self) -> Result<Operand<'a>> {
        self.operands.next().ok_or_else(|| self.bad_operands())
    }

    /// The next operand as a list of `count`; one item needs no brackets.
    fn items(&mut self, count: usize) -> Result<Vec<Operand<'a>>> {
        match self.operand()? {
            Operand::List(items) if items.len() == count => Ok(items),
            single if count == 1 => Ok(vec![single]),
            _ => Err(self.bad_operands()),
        }
    }

    pub fn label(&mut self) -> Result<&'a str> {
        match self.operand()? {
            Operand::Name(name, 0) => Ok(name),
            _ => Err(self.bad_operands()),
        }
    }

    pub fn immediate(&mut self) -> Result<u64> {
        match self.operand()? {
            Operand::Literal(literal) => Ok(Type::U64.constant(literal)),
            _ => Err(self.bad_operands()),
        }
    }

    fn register(&mut self, name: &'a str) -> Result<Register> {
        match name {
            "_" => Ok(Register::SINK),
            _ => match self.body.look_up(name)? {
                Binding::Register(register) => Ok(register),
                _ => refuse!("`{name}` is not a register"),
            },
        }
    }

    /// The value of a name, and the space that it lies in if it is a variable's.
    fn named(&mut self, name: &'a str, offset: u64) -> Result<(Value, Space)> {
        if let Some(value) = if name == "WARP_SZ" { Some(Value::Constant(32)) } else { special(name) } {
            return Ok((value, Space::Generic));
        }
        Ok(match self.body.look_up(name)? {
            Binding::Register(_) if offset != 0 => return Err(self.bad_operands()),
            Binding::Register(register) => (Value::Register(register.index), Space::Generic),
            Binding::Frame { offset: start, .. } => (Value::Frame(start.wrapping_add(offset)), Space::Local),
            Binding::Symbol(Symbol::Variable(space, start)) => {
                (Value::Constant(start.wrapping_add(offset)), space)
            }
            Binding::Symbol(Symbol::Function(index)) => {
                (Value::Constant(function_address(index)), Space::Generic)
            }
            Binding::Symbol(Symbol::External) => refuse!("`{name}` is not defined in this module"),
        })
    }

    pub fn resolve(&mut self, operand: Operand<'a>, ty: Type) -> Result<Source> {
        let value = match operand {
            Operand::Literal(literal) => Value::Constant(ty.constant(literal)),
            Operand::Name(name, offset) => self.named(name, offset)?.0,
            Operand::Inverted(name) => Value::Inverted(self.register(name)?.index),
            _ => return Err(self.bad_operands()),
        };
        Ok(Source { value, ty })
    }

    /// Takes one operand that lists `count` sources.
    pub fn read_vector(&mut self, ty: Type, count: usize) -> Result<()> {
        for item in self.items(count)? {
            let source = self.resolve(item, ty)?;
            self.sources.push(source);
        }
        Ok(())
    }

    pub fn read(&mut self, types: &[Type]) -> Result<()> {
        types.iter().try_for_each(|&ty| self.read_vector(ty, 1))
    }

    pub fn read_constant(&mut self, value: u64) {
        self.sources.push(Source { value: Value::Constant(value), ty: Type::U64 });
    }

    /// Takes one operand that lists a destination for each type.
    pub fn write(&mut self, types: &[Type]) -> Result<()> {
        for (item, &ty) in self.items(types.len())?.into_iter().zip(types) {
            let Operand::Name(name, 0) = item else { return Err(self.bad_operands()) };
            let register = self.register(name)?;
            self.destinations.push(Destination { register, ty });
        }
        Ok(())
    }

    /// Takes `d` or `d|p`.
    pub fn write_with_predicate(&mut self, ty: Type) -> Result<()> {
        self.write(&[ty, Type::PREDICATE][..if self.list_length(0).is_some() { 2 } else { 1 }])
    }

    /// The usual shape: one destination, then the sources.
    pub fn compute(&mut self, result: Type, sources: &[Type], computation: Computation) -> Result<Operation> {
        self.write(&[result])?;
        self.read(sources)?;
        Ok(Operation::Compute(computation))
    }

    pub fn address(&mut self, space: Space) -> Result<Address> {
        let Operand::Address(name, offset) = self.operand()? else { return Err(self.bad_operands()) };
        let (base, home) = if name.is_empty() { (Value::Constant(0), space) } else { self.named(name, 0)? };
        Ok(Address { space: if space == Space::Generic { home } else { space }, base, offset })
    }

    /// A call's list of arguments or results, if the next operand is one.
    pub fn slots(&mut self) -> Result<Vec<Slot>> {
        let Some(count) = self.list_length(0) else { return Ok(Vec::new()) };
        let items = self.items(count)?;
        let slot = |item| match item {
            Operand::Literal(literal) => Ok(Slot::Constant(Type::U64.constant(literal))),
            Operand::Name(name, 0) => match self.body.look_up(name)? {
                Binding::Register(register) => Ok(Slot::Register(register)),
                Binding::Frame { offset, size } => Ok(Slot::Frame { offset, size }),
                Binding::Symbol(_) => refuse!("`{name}` cannot be passed to a function"),
            },
            _ => Err(self.bad_operands()),
        };
        items.into_iter().map(slot).collect()
    }
}
