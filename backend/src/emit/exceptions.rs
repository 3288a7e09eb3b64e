//! The table that tells an Itanium personality routine what each call of a function catches.

use xllc_ir::{Block, Body, Constant, ConstantKind, GlobalId, Module, Op, Value};
use xllc_mc::{
    Binding, Expr, Section, SectionKind, Stream, SymbolKind, Visibility, push_signed, push_unsigned,
};

use super::data::section_for;
use super::{FunctionEmitter, evaluate};
use crate::machine::{Opcode, Operand, Symbol};
use crate::pipeline::ModuleContext;

const OMITTED: u8 = 0xff;
const FOUR_BYTES: u8 = 0x03;
const INDIRECT_RELATIVE: u8 = 0x9b;

/// A type that can be caught; `None` catches all.
pub type TypeInfo = Option<GlobalId>;

/// A stretch of code: its first and last labels, its landing pad, and the number of its first action.
type Row = (Vec<u8>, Vec<u8>, Option<Block>, Vec<u8>);

fn global_of(module: &Module, constant: &Constant) -> TypeInfo {
    if let Some(Symbol::Global(id)) = evaluate(module, constant).ok()?.plus { Some(id) } else { None }
}

pub fn type_info(body: &Body, value: Value) -> TypeInfo {
    body.as_global(value).map(|(id, _)| id)
}

/// The number by which a landing pad's selector names a type, given the function's list of them.
pub fn type_id(types: &mut Vec<TypeInfo>, wanted: TypeInfo) -> i64 {
    let index = types.iter().position(|&each| each == wanted).unwrap_or(types.len());
    types.resize(types.len().max(index + 1), wanted);
    index as i64 + 1
}

fn personality_of(module: &Module, function: GlobalId) -> Option<GlobalId> {
    global_of(module, module.globals[function].as_function()?.personality.as_ref()?)
}

fn reference_name(context: &ModuleContext, personality: GlobalId) -> Vec<u8> {
    [b"DW.ref.", context.names.global(personality)].concat()
}

/// The words through which unwind tables reach personality routines.
pub fn emit_personalities(context: &ModuleContext, out: &mut Stream) {
    let module = context.module;
    let defined = module.globals.iter().filter(|(_, global)| global.is_defined());
    let mut routines: Vec<GlobalId> = defined.filter_map(|(id, _)| personality_of(module, id)).collect();
    routines.sort_unstable();
    routines.dedup();
    for routine in routines {
        let (name, size) = (reference_name(context, routine), module.store_size(xllc_ir::Type::PTR));
        out.switch_to(&Section {
            name: [b".data.", &name[..]].concat(),
            kind: SectionKind::Data,
            group: Some(name.clone()),
        });
        out.bind(&name, Binding::Weak, Visibility::Hidden);
        out.set_kind(&name, SymbolKind::Object);
        out.align(size);
        out.label(&name);
        out.value(size, Expr::symbol(context.names.global(routine)));
    }
}

impl FunctionEmitter<'_> {
    fn table_name(&self, part: &str) -> Vec<u8> {
        format!(".Lexception{}{part}", self.id.as_u32()).into_bytes()
    }

    /// Starts the function's unwind entry, right after its label.
    pub fn start_frame(&self, out: &mut Stream) {
        let catches = self.machine.layout.iter().any(|&block| self.machine[block].is_landing_pad);
        let personality = personality_of(self.context.module, self.id)
            .filter(|_| catches)
            .map(|routine| reference_name(self.context, routine));
        if personality.is_some() {
            out.label(&self.table_name("_start"));
        }
        out.start_frame(personality.as_deref().zip(Some(&self.table_name("")[..])));
    }

    /// For each `invoke`, in the order of the code: the labels around its call, and its landing pad.
    fn call_sites(&self) -> Vec<(Vec<u8>, Vec<u8>, Block)> {
        let site = |&block: &Block| {
            let data = &self.machine[block];
            let pad = data.successors().iter().find(|edge| self.machine[edge.block].is_landing_pad)?.block;
            let mut labels =
                data.insts.iter().rev().filter(|inst| inst.is(Opcode::LABEL)).filter_map(|inst| {
                    match inst.operands[0] {
                        Operand::Symbol { symbol, .. } => Some(self.symbol_name(symbol)),
                        _ => None,
                    }
                });
            let (end, start) = (labels.next()?, labels.next()?);
            Some((start, end, pad))
        };
        self.machine.layout.iter().filter_map(site).collect()
    }

    /// After the function's end. `types` is the list from which `llvm.eh.typeid.for` was answered.
    pub fn emit_exception_table(&self, out: &mut Stream, body: &Body, mut types: Vec<TypeInfo>) {
        let (sites, module) = (self.call_sites(), self.context.module);
        if sites.is_empty() {
            return;
        }
        let (mut actions, mut filters) = (Vec::new(), Vec::new());
        let mut rows: Vec<Row> = Vec::new();
        let start = self.table_name("_start");
        let mut reached = start.clone();
        for (first, last, pad) in sites {
            let landing =
                body.instructions(pad).find(|&each| body.op(each) == Op::LandingPad).expect("a landing pad");
            let mut action = Vec::new();
            push_unsigned(
                &mut action,
                add_actions(module, body, landing, &mut types, &mut filters, &mut actions),
            );
            // A call in no row would end the program, so the gaps get rows that catch nothing.
            rows.push((std::mem::replace(&mut reached, last.clone()), first.clone(), None, vec![0]));
            rows.push((first, last, Some(pad), action));
        }
        rows.push((reached, super::function::end_name(self.id), None, vec![0]));

        let mut rest = vec![FOUR_BYTES];
        let row_bytes: usize = rows.iter().map(|row| 12 + row.3.len()).sum();
        push_unsigned(&mut rest, row_bytes as u64);
        let mut header = vec![OMITTED, INDIRECT_RELATIVE];
        push_unsigned(&mut header, (rest.len() + row_bytes + actions.len() + 4 * types.len()) as u64);
        let own = section_for(self.context, self.id, SectionKind::ReadOnly);
        out.switch_to(&Section {
            name: [b".gcc_except_table", &own.name[".rodata".len()..]].concat(),
            ..own
        });
        // The list of types ends the header's count, and is aligned by padding in front of the table.
        out.align(4);
        out.zeros(((header.len() + rest.len() + row_bytes + actions.len()).wrapping_neg() % 4) as u64);
        out.label(&self.table_name(""));
        out.bytes(&[header, rest].concat());
        for (first, last, pad, action) in &rows {
            out.value(4, Expr::difference(first, &start));
            out.value(4, Expr::difference(last, first));
            out.value(
                4,
                pad.map(|pad| self.block_name(pad))
                    .as_deref()
                    .map_or(Expr::default(), |pad| Expr::difference(pad, &start)),
            );
            out.bytes(action);
        }
        out.bytes(&actions);
        for (index, info) in types.iter().enumerate().rev() {
            let (here, word) =
                (self.table_name(&format!("_entry{index}")), self.table_name(&format!("_type{index}")));
            out.label(&here);
            out.value(4, info.map_or(Expr::default(), |_| Expr::difference(&word, &here)));
        }
        out.bytes(&filters);
        for (index, info) in types.iter().enumerate().filter_map(|(index, info)| Some((index, (*info)?))) {
            let size = module.store_size(xllc_ir::Type::PTR);
            out.switch_to(&section_for(self.context, self.id, SectionKind::Data));
            out.align(size);
            out.label(&self.table_name(&format!("_type{index}")));
            out.value(size, Expr::symbol(self.context.names.global(info)));
        }
    }
}

/// Appends a landing pad's chain of actions, and returns its number: 0 for a pad that only cleans up.
fn add_actions(
    module: &Module,
    body: &Body,
    landing: Value,
    types: &mut Vec<TypeInfo>,
    filters: &mut Vec<u8>,
    actions: &mut Vec<u8>,
) -> u64 {
    let selector = |clause: Value| {
        if body.ty(clause).is_ptr() {
            return type_id(types, type_info(body, clause));
        }
        let start = filters.len() as i64;
        let count = module.types.member_count(body.ty(clause)).unwrap_or(0);
        let list =
            body.as_composite(clause).cloned().unwrap_or(Constant::new(body.ty(clause), ConstantKind::Zero));
        for member in (0..count).filter_map(|index| list.member(module, index)) {
            push_unsigned(filters, type_id(types, global_of(module, &member)) as u64);
        }
        filters.push(0);
        -1 - start
    };
    let mut selectors: Vec<i64> = body.operands(landing).map(selector).collect();
    if selectors.is_empty() {
        return 0;
    }
    selectors.extend(body.flags(landing).contains(xllc_ir::Flags::CLEANUP).then_some(0));
    let number = actions.len() as u64 + 1;
    for (index, &selector) in selectors.iter().enumerate() {
        push_signed(actions, selector);
        actions.push(u8::from(index + 1 < selectors.len()));
    }
    number
}
