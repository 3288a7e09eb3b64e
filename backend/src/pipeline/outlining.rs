//! Passes that add functions and data to a module. They run before its plan is made, on one function after another.

use xllc_ir::metadata::{MetadataKind, Operand};
use xllc_ir::{Body, Module, Result, Unit, Value};

use super::Products;
use crate::analysis::{Loop, Loops};
use crate::loopgen::Device;
use crate::lowering::TargetLowering;
use crate::options::CodeOptions;
use crate::tti::Tti;

/// It runs only if the user asks for it, and then at any optimisation level. It counts as an optional pass otherwise.
#[derive(Clone, Copy)]
pub struct OutliningPass {
    pub name: &'static str,
    pub run: fn(&mut OutliningContext) -> Result<()>,
}

/// A GPU target, with the compiler that turns a module for it into what its driver loads.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub device: &'static Device,
    pub compile: fn(&Unit) -> Result<Vec<u8>>,
}

/// What a pass did with some code, or why it did nothing.
#[derive(Clone, Debug)]
pub struct Remark {
    pub pass: &'static str,
    pub function: String,
    /// The byte of the IR that it is about.
    pub offset: u32,
    /// `file:line:column`, where debug information gives one.
    pub source: Option<String>,
    pub message: String,
}

pub struct OutliningContext<'a> {
    pub module: &'a mut Module,
    pub lowering: &'a dyn TargetLowering,
    pub tti: &'a Tti,
    pub options: &'a CodeOptions,
    pub gpu: Option<Gpu>,
    /// The function at hand.
    pub body: &'a mut Body,
    /// The bodies of the functions that the pass has added.
    pub added: &'a mut Vec<Body>,
    pub(super) pass: &'static str,
    /// `None` if nobody will read them.
    pub(super) remarks: Option<&'a mut Vec<Remark>>,
    /// What the pass keeps from one function to the next.
    pub kept: &'a mut Products,
}

impl OutliningContext<'_> {
    /// Says "loop NAME `message`".
    pub fn remark_on_loop(&mut self, loops: &Loops, each: Loop, message: &str) {
        let Some(remarks) = &mut self.remarks else { return };
        let (module, body, header) = (&*self.module, &*self.body, loops.header(each));
        let name = body.block_names.get(&header).map(|name| format!(" %{}", String::from_utf8_lossy(name)));
        let end = body.terminator(loops.latch(body, each).unwrap_or(header));
        remarks.push(Remark {
            pass: self.pass,
            function: module.globals[body.function].display_name().into_owned(),
            offset: body.origin(body.first(header).unwrap_or(end)).offset,
            source: source_position(module, body, end),
            message: format!("loop{} {message}", name.unwrap_or_default()),
        });
    }
}

fn source_position(module: &Module, body: &Body, instruction: Value) -> Option<String> {
    let metadata = &module.metadata;
    let location = metadata.location(body.attachment(instruction, MetadataKind::DBG)?)?;
    let file = metadata.node(location.scope).field("file").and_then(Operand::as_node)?;
    let name = metadata.node(file).field("filename")?.as_str()?;
    Some(format!("{name}:{}:{}", location.line, location.column))
}
