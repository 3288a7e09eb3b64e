//! A module's variables, aliases and declarations.

use xllc_ir::{
    Constant, ConstantKind, Diagnostic, Global, GlobalId, GlobalKind, Linkage, Result, Variable, Visibility,
};
use xllc_mc::assembler::Dialect;
use xllc_mc::{ElfTarget, Expr, Section, SectionKind, Stream, SymbolKind};

use super::assembly::emit_module_assembly;
use super::exceptions::emit_personalities;
use super::linker_notes::emit_linker_notes;
use super::sections::{association_depth, global_at, group_of, kind_of, section_for};
use super::symbols::is_taken;
use super::{Address, Image, Piece, bind, evaluate};
use crate::debug::{DebugLevel, emit_dwarf, take_descriptions};
use crate::machine::Symbol;
use crate::pipeline::ModuleContext;
use crate::target::CompiledFunction;

/// Appends a CPU's whole module to `out`, and makes the file.
pub fn join_module(
    context: &ModuleContext,
    mut functions: Vec<CompiledFunction>,
    (dialect, elf): (&dyn Dialect, &ElfTarget),
    mut out: Stream,
) -> Result<Vec<u8>> {
    let (module, described) = (context.module, take_descriptions(&mut functions));
    let unwinds_by_frames = context.target.debug_target().is_some_and(|target| target.unwinds_by_frames);
    // All of a file's frames go in one section, and its assembly may describe frames of its own.
    let unwinds =
        !module.assembly.is_empty() || functions.iter().any(|each| context.needs_unwind_table(each.function));
    if !(unwinds_by_frames && unwinds) && DebugLevel::of(module) >= DebugLevel::Lines {
        out.keep_frames_for_debuggers();
    }
    emit_header(context, dialect, &mut out)?;
    out.reserve_for(functions.iter().map(|function| &function.code));
    functions.into_iter().for_each(|function| out.append(function.code));
    emit_globals(context, &mut out, |_| true)?;
    emit_dwarf(context, &described, elf, &mut out)?;
    // Only a target with DWARF's call frames reaches its personality routines through words in data.
    if unwinds_by_frames {
        emit_personalities(context, &mut out);
    }
    // Without this note a linker lets the stack run, as a trampoline there must.
    if !context.module.declares(xllc_ir::Intrinsic::InitTrampoline) {
        out.switch_to(&Section::named(b".note.GNU-stack", SectionKind::Metadata));
    }
    out.finish_for(elf).map_err(Diagnostic::new)
}

/// The file's name and its module-level assembly.
pub fn emit_header(context: &ModuleContext, dialect: &dyn Dialect, out: &mut Stream) -> Result<()> {
    if let Some(name) = &context.module.source_filename {
        out.source_file(name.rsplit(|&byte| matches!(byte, b'/' | 0)).next().unwrap_or(name));
    }
    if !context.module.assembly.is_empty() {
        emit_module_assembly(context, dialect, out)?;
    }
    Ok(())
}

/// Every global that `wanted` admits, except the code of functions, which comes first.
pub fn emit_globals(
    context: &ModuleContext,
    out: &mut Stream,
    wanted: impl Fn(&Global) -> bool,
) -> Result<()> {
    let module = context.module;
    let mut order: Vec<GlobalId> = module.globals.keys().filter(|&id| wanted(&module.globals[id])).collect();
    // An assembler must have seen the symbol that a section goes with.
    order.sort_by_key(|&id| association_depth(module, id));
    for id in order {
        let global = &module.globals[id];
        let located = |error: Box<Diagnostic>| {
            Diagnostic::at(global.offset, format!("in `@{}`: {}", global.display_name(), error.message))
        };
        emit_global(context, out, id).map_err(located)?;
    }
    emit_linker_notes(module, out)
}

fn emit_global(context: &ModuleContext, out: &mut Stream, id: GlobalId) -> Result<()> {
    let (global, name) = (&context.module.globals[id], context.names.global(id));
    let comdat = global.comdat.map(|comdat| &*context.module.comdats[comdat].name);
    if [Some(name), global.section.as_deref(), comdat].into_iter().flatten().any(|name| name.contains(&0)) {
        return Err(Diagnostic::new("the name of a symbol or a section cannot hold a zero byte"));
    }
    if is_taken(name) {
        return Err(Diagnostic::new(
            "this name is the assembler's own: change it, or give it internal linkage",
        ));
    }
    match &global.kind {
        GlobalKind::Variable(Variable { initializer: Some(list), .. })
            if global.linkage == Linkage::Appending && global.is_reserved() =>
        {
            match &*global.name {
                b"llvm.global_ctors" => emit_structors(context, out, list, SectionKind::InitArray)?,
                b"llvm.global_dtors" => emit_structors(context, out, list, SectionKind::FiniArray)?,
                _ => {}
            }
        }
        _ if global.section.as_deref() == Some(b"llvm.metadata") => {}
        GlobalKind::Function(_) if global.is_reserved() => {}
        _ if !global.is_defined() => {
            if global.thread_local.is_some() {
                out.set_kind(name, SymbolKind::ThreadLocal);
            }
            if global.linkage == Linkage::ExternWeak || global.visibility != Visibility::Default {
                bind(context, out, id);
            }
        }
        GlobalKind::Variable(variable) => emit_variable(context, out, id, variable)?,
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
            let is_function = context.module.types.as_function(global.value_type).is_some();
            bind(context, out, id);
            out.set_kind(
                name,
                match global.kind {
                    GlobalKind::IFunc(_) => SymbolKind::IndirectFunction,
                    _ if is_function => SymbolKind::Function,
                    _ => SymbolKind::Object,
                },
            );
            out.assign(name, expression(context, evaluate(context.module, target)?));
            if !is_function {
                out.set_size(
                    name,
                    Expr { offset: context.module.size_of(global.value_type) as i64, ..Expr::default() },
                );
            }
        }
        GlobalKind::Function(_) => {}
    }
    Ok(())
}

fn expression<'a>(context: &'a ModuleContext, address: Address) -> Expr<'a> {
    let name = |symbol: Symbol| match symbol {
        Symbol::Global(id) => context.names.global(id),
        Symbol::BlockAddress(id) => context.names.block_address(id),
        _ => unreachable!("constants name only globals and blocks"),
    };
    let [plus, minus] = [address.plus, address.minus].map(|symbol| Some(name(symbol?).into()));
    Expr { plus, minus, offset: address.offset }
}

pub(super) fn emit_image(context: &ModuleContext, out: &mut Stream, image: &Image) {
    for piece in &image.pieces {
        match piece {
            Piece::Bytes(bytes) if matches!(bytes.len(), 1 | 2 | 4 | 8) => {
                out.int(
                    bytes.len() as u64,
                    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
                );
            }
            Piece::Bytes(bytes) => out.bytes(bytes),
            Piece::Zeros(count) => out.zeros(*count),
            Piece::Address(address @ Address { allows_stub: true, minus: Some(_), plus: Some(_), .. }, 4)
                if let Some(kind) = context.target.stub_relocation() =>
            {
                out.distance_to_stub(kind, expression(context, *address));
            }
            Piece::Address(address, size) => out.value(*size, expression(context, *address)),
        }
    }
}

fn emit_variable(context: &ModuleContext, out: &mut Stream, id: GlobalId, variable: &Variable) -> Result<()> {
    let (module, name) = (context.module, context.names.global(id));
    let (global, initializer) = (&module.globals[id], variable.initializer.as_ref().expect("a definition"));
    let (size, align) = (module.size_of(global.value_type), module.global_align(id));
    if size >> (module.layout.pointer_bits(global.address_space).min(48)) != 0 {
        return Err(Diagnostic::new("the variable is larger than the address space"));
    }
    bind(context, out, id);
    out.set_kind(name, SymbolKind::Object);
    if global.linkage == Linkage::Common && global.thread_local.is_none() {
        out.common(name, size.max(1), align);
        return Ok(());
    }
    let image = Image::new(module, initializer)?;
    let section = section_for(context, id, kind_of(module, context.options, id));
    out.switch_to(&section);
    out.align(align);
    super::symbols::define(context, out, id);
    if !section.kind.holds_only_zeros() {
        emit_image(context, out, &image);
    } else if initializer.is_zero_or_undefined() {
        // A byte keeps the addresses of empty objects apart.
        out.zeros(size.max(1));
    } else {
        return Err(Diagnostic::new("its section holds only zeros, and its initialiser is not zero"));
    }
    out.set_size(name, Expr { offset: size as i64, ..Expr::default() });
    Ok(())
}

/// `list` holds (priority, function, data); the linker orders the sections by the priority in their names.
fn emit_structors(
    context: &ModuleContext,
    out: &mut Stream,
    list: &Constant,
    kind: SectionKind,
) -> Result<()> {
    const DEFAULT_PRIORITY: i64 = 65535;
    let ConstantKind::Members(entries) = &list.kind else { return Ok(()) };
    let module = context.module;
    for entry in entries {
        let priority = entry.member(module, 0).and_then(|priority| priority.as_signed());
        let (priority, function) = priority
            .zip(entry.member(module, 1))
            .ok_or_else(|| Diagnostic::new("an entry is not (priority, function, data)"))?;
        if function.is_zero_or_undefined() {
            break;
        }
        let mut section = Section::usual(kind);
        if priority != DEFAULT_PRIORITY {
            section.name.extend(format!(".{priority}").bytes());
        }
        if let Some(key) = entry.member(module, 2).and_then(|data| global_at(module, &data)) {
            // The object that defines the variable also initialises it.
            if !module.globals[key].is_defined() {
                continue;
            }
            section.group = group_of(module, &module.globals[key]);
        }
        out.switch_to(&section);
        out.align(module.align_of(function.ty).into());
        emit_image(context, out, &Image::new(module, &function)?);
    }
    Ok(())
}
