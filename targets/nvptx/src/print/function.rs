//! Writes a function from its parameters on. The module adds what comes before them, the linkage and the name.

use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, AttributeSet, Diagnostic, GlobalId, Module, Result};
use xllc_mc::{FileGap, Text};

use super::instruction::Printer;
use crate::abi::Prototype;
use crate::frame::FrameArray;
use crate::plan::ModulePlan;
use crate::processors::{ALWAYS, CLUSTERS, GRID_OF_CLUSTERS, NO_RETURN, Needs};
use crate::registers::SPELLINGS;
use crate::select::Selected;
use crate::subtarget::Subtarget;
use crate::tti::is_kernel;

/// What the module needs of a function besides its instructions.
pub struct Summary {
    /// From the parameters to the declarations of registers, after which the function's own variables may follow.
    pub head: Text,
    /// Sorted, each once.
    pub globals: Vec<GlobalId>,
    pub has_assembly: bool,
    pub version: u8,
    pub gaps: Vec<FileGap>,
}

/// A kernel's attributes, the directives that say the same, their most numbers, and what they need.
const LAUNCH_BOUNDS: [(&str, &str, usize, Needs); 6] = [
    ("nvvm.reqntid", ".reqntid", 3, ALWAYS),
    ("nvvm.maxntid", ".maxntid", 3, ALWAYS),
    ("nvvm.minctasm", ".minnctapersm", 1, ALWAYS),
    ("nvvm.maxnreg", ".maxnreg", 1, ALWAYS),
    ("nvvm.cluster_dim", ".explicitcluster\n.reqnctapercluster", 3, CLUSTERS),
    ("nvvm.maxclusterrank", ".maxclusterrank", 1, CLUSTERS),
];

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (Selected { calls, mut globals, has_assembly, mut version }, frame) =
        (function.products.take()?, function.products.take::<FrameArray>()?);
    let (module, plan, id) = (function.module, function.shared.plan::<ModulePlan>(), function.body.function);
    globals.sort_unstable();
    globals.dedup();
    let mut printer = Printer::new(function, plan, &calls);
    for (position, &block) in function.machine.layout.iter().enumerate() {
        let previous = position.checked_sub(1).map(|before| function.machine.layout[before]);
        let is_named_by = |from| Some(from) != previous || printer.names_block(from, block);
        if function.machine[block].predecessors().iter().copied().any(is_named_by) {
            printer.label(block);
            printer.out.str(":\n");
        }
        function.machine[block].insts.iter().try_for_each(|inst| printer.instruction(inst))?;
    }
    let (mut code, counts, gaps) = (printer.out, printer.counts, printer.lines.gaps);
    code.str("}\n");

    let mut head = Text::default();
    write_parameters(&mut head, module, plan, id, &Prototype::of(module, id));
    head.byte(b'\n');
    if is_kernel(module, id) {
        write_launch_bounds(&mut head, module, &plan.subtarget, id)?;
        write_grid_unit(&mut head, function.attributes(), &plan.subtarget, &mut version)?;
    }
    head.str("{\n");
    if frame.size > 0 {
        head.str("\t.local .align ").uint(frame.align).str(" .b8 $L__frame[").uint(frame.size).str("];\n");
    }
    for ((ty, prefix), count) in SPELLINGS.iter().zip(counts).filter(|&(_, count)| count > 0) {
        head.str("\t.reg .").str(ty).byte(b' ').str(prefix).byte(b'<').uint(count + 1).str(">;\n");
    }
    for (number, table) in (0u32..).zip(&function.machine.jump_tables).filter(|(_, table)| !table.is_empty())
    {
        head.str("$L__table").uint(number).str(": .branchtargets");
        for (index, block) in table.iter().enumerate() {
            head.str(if index == 0 { " $L__BB" } else { ", $L__BB" }).uint(block.as_u32());
        }
        head.str(";\n");
    }
    function.code.text = code;
    function.summary = Some(Box::new(Summary { head, globals, has_assembly, version, gaps }));
    Ok(())
}

pub fn write_parameter_name(out: &mut Text, plan: &ModulePlan, function: GlobalId, position: u32) {
    match position {
        super::RESULT => out.str("$L__result"),
        _ => out.raw(plan.name(function)).str("_param_").uint(position),
    };
}

/// The list in parentheses, and `.noreturn` if it applies.
pub fn write_parameters(
    out: &mut Text,
    module: &Module,
    plan: &ModulePlan,
    id: GlobalId,
    prototype: &Prototype,
) {
    out.byte(b'(');
    for (position, shape) in (0..).zip(&prototype.parameters) {
        shape.declare(out.str(if position == 0 { "\n\t" } else { ",\n\t" }), |out| {
            write_parameter_name(out, plan, id, position)
        });
    }
    out.str(if prototype.parameters.is_empty() { ")" } else { "\n)" });
    let never_returns = module.function_attributes(id).has(AttributeFlags::NORETURN);
    if never_returns && prototype.result.is_none() && !is_kernel(module, id) && plan.subtarget.has(NO_RETURN)
    {
        out.str(" .noreturn");
    }
}

fn write_launch_bounds(out: &mut Text, module: &Module, subtarget: &Subtarget, id: GlobalId) -> Result<()> {
    let attributes = module.function_attributes(id);
    // As in `llc`, a GPU without clusters ignores what is said of them.
    for (key, directive, most, _) in LAUNCH_BOUNDS.into_iter().filter(|row| subtarget.has(row.3)) {
        let Some(list) = attributes.string(key) else { continue };
        let sizes: Option<Vec<u32>> = list.split(',').map(|each| each.trim().parse().ok()).collect();
        let Some(sizes) = sizes.filter(|sizes| sizes.len() <= most) else {
            return Err(Diagnostic::new(format!(
                "`\"{key}\"=\"{list}\"` is not a list of at most {most} numbers"
            )));
        };
        // `ptxas` refuses the two together, and the exact size says more.
        let is_superseded = key == "nvvm.maxntid" && attributes.string("nvvm.reqntid").is_some();
        if sizes[0] == 0 {
            out.str(if key == "nvvm.cluster_dim" { ".explicitcluster\n" } else { "" });
        } else if !is_superseded {
            out.str(directive);
            sizes
                .iter()
                .enumerate()
                .for_each(|(index, &size)| _ = out.str(if index == 0 { " " } else { ", " }).uint(size));
            out.byte(b'\n');
        }
    }
    Ok(())
}

/// Says so if a launch counts clusters instead of blocks.
fn write_grid_unit(
    out: &mut Text,
    attributes: &AttributeSet,
    subtarget: &Subtarget,
    version: &mut u8,
) -> Result<()> {
    const KEY: &str = "nvvm.blocksareclusters";
    if attributes.string(KEY).is_none() {
        return Ok(());
    }
    if ["nvvm.reqntid", "nvvm.cluster_dim"].iter().any(|key| attributes.string(key).is_none()) {
        return Err(Diagnostic::new(format!("`{KEY}` needs `nvvm.reqntid` and `nvvm.cluster_dim` too")));
    }
    subtarget.require(GRID_OF_CLUSTERS, version, || format!("`{KEY}`")).map_err(Diagnostic::new)?;
    out.str(".blocksareclusters\n");
    Ok(())
}
