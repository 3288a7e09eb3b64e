//! Makes a module without writing IR.
//!
//! ```
//! use xllc::build::{Binary, Module, Type, Value};
//!
//! let mut module = Module::new();
//! let triple = module.function("triple", Type::I32, &[Type::I32]);
//! let (x, entry) = (module.parameters(triple)[0], module.block(triple));
//! let mut code = module.at(entry);
//! let product = code.binary(Binary::Mul, x, Value::int(Type::I32, 3));
//! code.ret(Some(product));
//!
//! let output = module.compile(&xllc::Options::new().triple("nvptx64-nvidia-cuda"))?;
//! assert!(String::from_utf8_lossy(output.bytes()).contains("triple("));
//! # Ok::<(), xllc::Error>(())
//! ```
//!
//! Instructions mean what [LLVM's](https://llvm.org/docs/LangRef.html) do, and an intrinsic is a function with
//! its name. Nothing is checked, and nothing fails, until [`Module::compile`]: an error then points into the IR
//! that the module displays as. Handles belong to the module that made them.

// The module is kept as text. The compiler's own form depends on the data layout, which is not known before
// `compile`; and this way one reader stands between every input and the passes.

mod code;
mod values;

use std::fmt::{self, Write};

pub use code::Code;
use values::Form;
pub use values::{Binary, Block, Cast, Compare, Convention, Function, Type, Value};

use crate::{Error, Options, Output};

#[derive(Clone, Debug)]
struct FunctionData {
    result: Type,
    parameters: Vec<Value>,
    convention: Convention,
    is_internal: bool,
    blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
enum Definition {
    /// What follows the name.
    Variable(String),
    Function(FunctionData),
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    phis: Vec<Value>,
    code: String,
}

/// A module under construction. It displays as LLVM IR.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Each with its name, quoted.
    globals: Vec<(String, Definition)>,
    blocks: Vec<BlockData>,
    /// Each entry of a phi: the phi's number, the value, and the block that it comes from.
    incoming: Vec<(usize, Value, Block)>,
    local_count: usize,
}

fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        let _ = match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.write_char(byte.into()),
            _ => write!(text, "\\{byte:02X}"),
        };
    }
    text + "\""
}

impl Module {
    /// An empty module. Its target comes from the options that it is compiled with.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles it, as [`compile`](crate::compile) does a file.
    pub fn compile(&self, options: &Options) -> Result<Output, Error> {
        crate::compile(self.to_string().as_bytes(), options)
    }

    /// Adds a function, which is only declared until it has a [`block`](Self::block).
    pub fn function(&mut self, name: &str, result: Type, parameters: &[Type]) -> Function {
        let parameters = parameters.iter().map(|&ty| self.local(ty)).collect();
        let data = FunctionData {
            result,
            parameters,
            convention: Convention::C,
            is_internal: false,
            blocks: vec![],
        };
        Function(self.add_global(name, Definition::Function(data)))
    }

    /// The values that a function's code knows its arguments by.
    pub fn parameters(&self, function: Function) -> &[Value] {
        self.function_data(function).map_or(&[], |data| &data.parameters)
    }

    /// Makes a function a kernel, or an ordinary function again.
    pub fn set_convention(&mut self, function: Function, convention: Convention) {
        self.change(function, |data| data.convention = convention);
    }

    /// Hides a function from other modules.
    pub fn set_internal(&mut self, function: Function) {
        self.change(function, |data| data.is_internal = true);
    }

    /// Adds read-only bytes to an address space, under a name that other modules do not see.
    pub fn constant(&mut self, name: &str, address_space: u32, bytes: &[u8], align: u64) -> Value {
        let contents = format!("constant [{} x i8] c{}", bytes.len(), quoted(bytes));
        self.add_variable(name, address_space, &contents, align)
    }

    /// Adds writable memory likewise. It starts undefined, as a GPU's shared memory must.
    pub fn variable(&mut self, name: &str, address_space: u32, size: u64, align: u64) -> Value {
        self.add_variable(name, address_space, &format!("global [{size} x i8] undef"), align)
    }

    /// Adds a block to a function, which starts at its first. A block ends with one jump, branch or return.
    pub fn block(&mut self, function: Function) -> Block {
        let block = Block(self.blocks.len());
        self.blocks.push(BlockData::default());
        self.change(function, |data| data.blocks.push(block));
        block
    }

    /// The end of a block, to add instructions at.
    pub fn at(&mut self, block: Block) -> Code<'_> {
        Code { module: self, block }
    }

    /// Adds a value that depends on the block that `block` was entered from.
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        let phi = self.local(ty);
        if let Some(data) = self.blocks.get_mut(block.0) {
            data.phis.push(phi);
        }
        phi
    }

    /// Says what a [`phi`](Self::phi) is on coming from a block. It needs this once for each edge.
    pub fn add_incoming(&mut self, phi: Value, value: Value, from: Block) {
        if let Form::Local(number) = phi.form {
            self.incoming.push((number, value, from));
        }
    }

    fn local(&mut self, ty: Type) -> Value {
        self.local_count += 1;
        Value { ty, form: Form::Local(self.local_count - 1) }
    }

    fn add_global(&mut self, name: &str, definition: Definition) -> usize {
        self.globals.push((quoted(name.as_bytes()), definition));
        self.globals.len() - 1
    }

    fn add_variable(&mut self, name: &str, space: u32, contents: &str, align: u64) -> Value {
        let definition =
            Definition::Variable(format!("internal addrspace({space}) {contents}, align {align}"));
        Value { ty: Type::pointer(space), form: Form::Global(self.add_global(name, definition)) }
    }

    fn function_data(&self, function: Function) -> Option<&FunctionData> {
        if let (_, Definition::Function(data)) = self.globals.get(function.0)? { Some(data) } else { None }
    }

    fn change(&mut self, function: Function, change: impl FnOnce(&mut FunctionData)) {
        if let Some((_, Definition::Function(data))) = self.globals.get_mut(function.0) {
            change(data);
        }
    }

    /// A value as an operand, without its type.
    fn bare(&self, value: Value) -> impl fmt::Display {
        fmt::from_fn(move |out| self.write_value(out, value))
    }

    fn typed(&self, value: Value) -> impl fmt::Display {
        fmt::from_fn(move |out| write!(out, "{} {}", value.ty, self.bare(value)))
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.typed(value).to_string()).collect::<Vec<_>>().join(", ")
    }

    fn write_value(&self, out: &mut fmt::Formatter<'_>, Value { ty, form }: Value) -> fmt::Result {
        match form {
            Form::Int(_) | Form::Float(_) if ty != ty.lane() => {
                write!(out, "splat ({} ", ty.lane())?;
                self.write_value(out, Value { ty: ty.lane(), form })?;
                out.write_char(')')
            }
            Form::Local(number) => write!(out, "%v{number}"),
            Form::Global(number) => {
                write!(out, "@{}", self.globals.get(number).map_or("foreign", |each| &each.0))
            }
            Form::Int(value) => write!(out, "{value}"),
            Form::Float(bits) => write!(out, "0x{bits:016X}"),
            Form::Zero => out.write_str("zeroinitializer"),
            Form::Poison => out.write_str("poison"),
        }
    }

    /// `incoming` is sorted by phi.
    fn write_block(
        &self,
        out: &mut fmt::Formatter<'_>,
        block: Block,
        incoming: &[(usize, Value, Block)],
    ) -> fmt::Result {
        writeln!(out, "b{}:", block.0)?;
        for &phi in &self.blocks[block.0].phis {
            write!(out, "  {} = phi {}", self.bare(phi), phi.ty)?;
            let Form::Local(number) = phi.form else { continue };
            let entries = &incoming[incoming.partition_point(|entry| entry.0 < number)..];
            for (index, &(_, value, from)) in entries.iter().take_while(|entry| entry.0 == number).enumerate()
            {
                write!(out, "{} [ {}, %b{} ]", if index == 0 { "" } else { "," }, self.bare(value), from.0)?;
            }
            writeln!(out)?;
        }
        out.write_str(&self.blocks[block.0].code)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut incoming = self.incoming.clone();
        incoming.sort_by_key(|entry| entry.0);
        for (name, definition) in &self.globals {
            let function = match definition {
                Definition::Variable(rest) => {
                    writeln!(out, "@{name} = {rest}")?;
                    continue;
                }
                Definition::Function(function) => function,
            };
            let (convention, result) = (function.convention.keyword(), function.result);
            let header = format!("{convention} {result} @{name}({})", self.list(&function.parameters));
            let linkage = if function.is_internal { "internal " } else { "" };
            if function.blocks.is_empty() {
                writeln!(out, "declare {linkage}{header}")?;
            } else {
                writeln!(out, "define {linkage}{header} {{")?;
                function.blocks.iter().try_for_each(|&block| self.write_block(out, block, &incoming))?;
                writeln!(out, "}}")?;
            }
        }
        Ok(())
    }
}
