//! Reads a module's declarations and lays out its variables. Bodies are only skipped here.

use std::collections::HashMap;

use super::lexer::{Cursor, Literal, tokenize};
use super::spaces::{FUNCTION_BASE, Space, Spaces, place_after};
use super::types::Type;
use crate::error::{Result, error, refuse};
use crate::launch::{Argument, Launch};
use crate::memory::write_le;

const MAX_VARIABLE_BYTES: u64 = 1 << 32;
pub const MAX_ALIGN: u64 = 1 << 16;

/// A variable, parameter or register as declared.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub element: Type,
    /// Zero for an array of no stated length.
    pub size: u64,
    pub align: u64,
    pub is_register: bool,
}

impl<'a> Declaration<'a> {
    /// Reads what lies between the state space and the name.
    pub fn attributes(cursor: &mut Cursor<'a>, is_register: bool) -> Result<Self> {
        let (mut element, mut align, mut count, mut pointee) = (None, None, 1, false);
        while let Some(word) = cursor.peek().strip_prefix('.') {
            cursor.take()?;
            match word {
                "align" if pointee => _ = cursor.integer()?,
                "align" => align = Some(cursor.integer()?),
                "ptr" => pointee = true,
                "attribute" => cursor.skip_past(")")?,
                "v2" if !is_register => count = 2,
                "v4" if !is_register => count = 4,
                _ if pointee && Space::named(word).is_some() => {}
                _ => {
                    element =
                        Some(Type::named(word).ok_or_else(|| error!("`.{word}` is not supported here"))?)
                }
            }
        }
        let Some(element) = element else { refuse!("a declaration needs a type") };
        let size = element.bytes() as u64 * count;
        let align = align.unwrap_or(size);
        if !align.is_power_of_two() || align > MAX_ALIGN {
            refuse!("unsupported alignment {align}");
        }
        Ok(Self { name: "", element, size, align, is_register })
    }

    /// Reads a name and its dimensions.
    pub fn declarator(mut self, cursor: &mut Cursor<'a>) -> Result<Self> {
        self.name = cursor.name()?;
        while cursor.eat("[") {
            self.size = self.size.saturating_mul(if cursor.peek() == "]" { 0 } else { cursor.integer()? });
            cursor.expect("]")?;
        }
        if self.size > MAX_VARIABLE_BYTES {
            refuse!("`{}` is too large to simulate", self.name);
        }
        Ok(self)
    }
}

fn parameters<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<Declaration<'a>>> {
    if !cursor.eat("(") {
        return Ok(Vec::new());
    }
    cursor.list(")", |cursor| {
        let is_register = cursor.eat(".reg");
        if !is_register {
            cursor.expect(".param")?;
        }
        Declaration::attributes(cursor, is_register)?.declarator(cursor)
    })
}

pub struct Signature<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    pub results: Vec<Declaration<'a>>,
    pub parameters: Vec<Declaration<'a>>,
    /// Just inside the body's brace.
    pub body: Option<Cursor<'a>>,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Variable(Space, u64),
    Function(usize),
    /// Declared `.extern`, and defined nowhere.
    External,
}

pub const fn function_address(index: usize) -> u64 {
    FUNCTION_BASE + 16 * index as u64
}

/// One element of an initialiser.
struct Element<'a> {
    symbol: Option<&'a str>,
    generic: bool,
    value: u64,
    /// Picks one byte of an address.
    mask: u64,
}

impl<'a> Element<'a> {
    fn parse(cursor: &mut Cursor<'a>, element: Type) -> Result<Self> {
        let mut mask = u64::MAX;
        if cursor.at_literal() {
            match cursor.literal()? {
                Literal::Integer(bits) if bits != 0 && cursor.eat("(") => mask = bits,
                literal => {
                    return Ok(Self { symbol: None, generic: false, value: element.constant(literal), mask });
                }
            }
        }
        let mut symbol = cursor.name()?;
        let generic = symbol == "generic" && cursor.eat("(");
        if generic {
            symbol = cursor.name()?;
            cursor.expect(")")?;
        }
        let value = cursor.offset()?;
        if mask != u64::MAX {
            cursor.expect(")")?;
        }
        Ok(Self { symbol: Some(symbol), generic, value, mask })
    }
}

struct Initializer<'a> {
    space: Space,
    address: u64,
    element_bytes: usize,
    elements: Vec<Element<'a>>,
}

pub struct Module<'a> {
    pub functions: Vec<Signature<'a>>,
    pub symbols: HashMap<&'a str, Symbol>,
}

/// Dynamic shared memory lies below the variables, which decoding a body may add to.
const DYNAMIC_SHARED: u64 = Space::Shared.base() - (1 << 24);

impl<'a> Module<'a> {
    pub fn parse(mut cursor: Cursor<'a>, spaces: &mut Spaces, dynamic_shared: u32) -> Result<Self> {
        if dynamic_shared > 1 << 23 {
            refuse!("{dynamic_shared} bytes of dynamic shared memory are too many");
        }
        spaces.shared.map(DYNAMIC_SHARED, dynamic_shared.into(), true)?;
        let mut module = Self { functions: Vec::new(), symbols: HashMap::new() };
        let mut initializers = Vec::new();
        while !cursor.peek().is_empty() {
            module
                .directive(&mut cursor, spaces, &mut initializers)
                .map_err(|error| error.at(format!("line {}", cursor.line())))?;
        }
        initializers.iter().try_for_each(|initializer| module.initialize(initializer, spaces))?;
        Ok(module)
    }

    fn directive(
        &mut self,
        cursor: &mut Cursor<'a>,
        spaces: &mut Spaces,
        initializers: &mut Vec<Initializer<'a>>,
    ) -> Result<()> {
        let external = cursor.eat(".extern");
        match cursor.take()? {
            ".version" => _ = cursor.take()?,
            ".target" => while cursor.name().map(|_| cursor.eat(","))? {},
            ".file" => cursor.skip_line(),
            ".address_size" => {
                if cursor.integer()? != 64 {
                    refuse!("only 64-bit addresses are supported");
                }
            }
            ".visible" | ".weak" | ".common" | ";" => {}
            ".pragma" => cursor.skip_past(";")?,
            ".section" => {
                cursor.skip_past("{")?;
                cursor.skip_block()?;
            }
            ".alias" => {
                let alias = cursor.name()?;
                cursor.expect(",")?;
                let original = self.symbol(cursor.name()?)?;
                self.symbols.insert(alias, original);
            }
            word @ (".entry" | ".func") => self.function(cursor, word == ".entry")?,
            word => {
                let space = word.strip_prefix('.').and_then(Space::named);
                let Some(space @ (Space::Global | Space::Shared | Space::Constant)) = space else {
                    refuse!("unexpected `{word}`")
                };
                let attributes = Declaration::attributes(cursor, false)?;
                cursor.list(";", |cursor| {
                    let declaration = attributes.declarator(cursor)?;
                    if external {
                        let dynamic = Symbol::Variable(space, DYNAMIC_SHARED);
                        let symbol = if space == Space::Shared { dynamic } else { Symbol::External };
                        self.symbols.entry(declaration.name).or_insert(symbol);
                    } else {
                        initializers.push(self.define(cursor, space, declaration, spaces)?);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn function(&mut self, cursor: &mut Cursor<'a>, is_kernel: bool) -> Result<()> {
        let results = parameters(cursor)?;
        let name = cursor.name()?;
        let parameters = parameters(cursor)?;
        let body = loop {
            match cursor.take()? {
                ".pragma" => cursor.skip_past(";")?,
                ";" => break None,
                "{" => break Some(*cursor),
                _ => {}
            }
        };
        if body.is_some() {
            cursor.skip_block()?;
        }
        let signature = Signature { name, is_kernel, results, parameters, body };
        match self.symbols.get(name) {
            Some(&Symbol::Function(index)) if body.is_some() => self.functions[index] = signature,
            Some(Symbol::Function(_)) => {}
            _ => {
                self.symbols.insert(name, Symbol::Function(self.functions.len()));
                self.functions.push(signature);
            }
        }
        Ok(())
    }

    fn define(
        &mut self,
        cursor: &mut Cursor<'a>,
        space: Space,
        mut declaration: Declaration<'a>,
        spaces: &mut Spaces,
    ) -> Result<Initializer<'a>> {
        let mut elements = Vec::new();
        if cursor.eat("=") {
            let mut depth = 0usize;
            while depth > 0 || !matches!(cursor.peek(), "," | ";") {
                if cursor.eat("{") {
                    depth += 1;
                } else if depth > 0 && cursor.eat("}") {
                    depth -= 1;
                } else if !cursor.eat(",") {
                    elements.push(Element::parse(cursor, declaration.element)?);
                }
            }
        }
        let element_bytes = declaration.element.bytes();
        if declaration.size == 0 {
            declaration.size = (elements.len() * element_bytes) as u64;
        }
        let address = allocate(spaces, space, &declaration)?;
        self.symbols.insert(declaration.name, Symbol::Variable(space, address));
        Ok(Initializer { space, address, element_bytes, elements })
    }

    pub fn symbol(&self, name: &str) -> Result<Symbol> {
        self.symbols.get(name).copied().ok_or_else(|| error!("`{name}` is not declared"))
    }

    /// The kernel that `launch` names, whose parameters its arguments must match.
    pub fn kernel(&self, launch: &Launch) -> Result<&Signature<'a>> {
        let signature = match self.symbol(&launch.kernel) {
            Ok(Symbol::Function(index)) if self.functions[index].is_kernel => &self.functions[index],
            _ => refuse!("the code has no kernel `{}`", launch.kernel),
        };
        let (wanted, given) = (signature.parameters.len(), launch.arguments.len());
        if wanted != given {
            refuse!("`{}` takes {wanted} arguments, not {given}", launch.kernel);
        }
        for (parameter, argument) in signature.parameters.iter().zip(&launch.arguments) {
            let size = match argument {
                Argument::Buffer { .. } => 8,
                Argument::Value { bytes, .. } => bytes.len() as u64,
            };
            if parameter.size != size {
                refuse!("`{}` takes {} bytes, not {size}", parameter.name, parameter.size);
            }
        }
        Ok(signature)
    }

    fn initialize(&self, initializer: &Initializer, spaces: &mut Spaces) -> Result<()> {
        let &Initializer { space, address, element_bytes, ref elements } = initializer;
        let memory = match space {
            Space::Global => &mut spaces.global,
            Space::Constant => &mut spaces.constant,
            _ => &mut spaces.shared,
        };
        let range = memory.locate(address, elements.len() * element_bytes, 0, false);
        let range = range.map_err(|_| error!("an initialiser is longer than its variable"))?;
        for (bytes, element) in memory.bytes[range].chunks_mut(element_bytes).zip(elements) {
            let base = match element.symbol.map(|name| self.symbol(name)).transpose()? {
                Some(Symbol::Variable(space, address)) if element.generic => space.window() + address,
                Some(Symbol::Variable(_, address)) => address,
                Some(Symbol::Function(index)) => function_address(index),
                Some(Symbol::External) | None => 0,
            };
            write_le(
                bytes,
                (base.wrapping_add(element.value) & element.mask) >> element.mask.trailing_zeros(),
            );
        }
        Ok(())
    }
}

/// Gives a variable that lives as long as the launch or the block its address.
pub fn allocate(spaces: &mut Spaces, space: Space, declaration: &Declaration) -> Result<u64> {
    let (memory, writable) = match space {
        Space::Shared => (&mut spaces.shared, true),
        Space::Constant => (&mut spaces.constant, false),
        Space::Parameter => (&mut spaces.parameter, false),
        _ => (&mut spaces.global, true),
    };
    let address = place_after(memory.end().max(space.base()), declaration.align);
    let bytes = memory.map(address, declaration.size, writable)?;
    if space != Space::Shared {
        bytes.fill(0);
    }
    Ok(address)
}

/// Checks that the text has the launch's kernel, and that the arguments match its parameters.
pub fn check_arguments(text: &str, launch: &Launch) -> Result<()> {
    let tokens = tokenize(text)?;
    Module::parse(Cursor::new(&tokens), &mut Spaces::new(), launch.shared)?.kernel(launch).map(drop)
}
