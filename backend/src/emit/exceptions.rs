//! The table that tells an Itanium personality routine what each call of a function catches.

use xllc_ir::{Block, Body, Constant, ConstantKind, GlobalId, Module, Op, Value};
use xllc_mc::{
    Binding, Expr, Group, LocalLabel, Section, SectionKind, Stem, Stream, SymbolKind, Visibility,
    push_signed, push_unsigned,
};

use super::sections::section_for;
use super::{FunctionEmitter, evaluate};
use crate::machine::{Opcode, Operand, Symbol};
use crate::pipeline::ModuleContext;

const OMITTED: u8 = 0xff;
const PLAIN: u8 = 0;
const FOUR_BYTES: u8 = 0x03;
const INDIRECT_RELATIVE: u8 = 0x9b;

/// A type that can be caught; `None` catches all.
pub type TypeInfo = Option<GlobalId>;

/// A stretch of code: its first and last labels, its landing pad, and the number of its first action.
type Row = (LocalLabel, LocalLabel, Option<Block>, Vec<u8>);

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

pub fn personality_of(module: &Module, function: GlobalId) -> Option<GlobalId> {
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
            group: Some(Group { signature: name.clone(), is_comdat: true }),
            ..Section::named(&[b".data.", &name[..]].concat(), SectionKind::Data)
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

    pub fn catches(&self) -> bool {
        self.machine.layout.iter().any(|&block| self.machine[block].is_landing_pad)
    }

    /// Marks the place from which the exception table counts, right after the function's label.
    pub fn label_call_sites_start(&self, out: &mut Stream) {
        if self.catches() {
            out.label(self.local(Stem::CallSites, 0));
        }
    }

    /// Starts the function's entry in `.eh_frame`, right after its label.
    pub fn start_frame(&self, out: &mut Stream) {
        let personality = personality_of(self.context.module, self.id)
            .filter(|_| self.catches())
            .map(|routine| reference_name(self.context, routine));
        self.label_call_sites_start(out);
        out.start_frame(personality.as_deref().zip(Some(&self.table_name("")[..])));
    }

    /// For each `invoke`, in the order of the code: the labels around its call, and its landing pad.
    fn call_sites(&self) -> Vec<(LocalLabel, LocalLabel, Block)> {
        let site = |&block: &Block| {
            let data = &self.machine[block];
            let pad = data.successors().iter().find(|edge| self.machine[edge.block].is_landing_pad)?.block;
            let mut labels =
                data.insts.iter().rev().filter(|inst| inst.is(Opcode::LABEL)).filter_map(|inst| {
                    match inst.operands[0] {
                        Operand::Symbol { symbol: Symbol::Label(number), .. } => {
                            Some(self.local(Stem::Temporary, number))
                        }
                        _ => None,
                    }
                });
            let (end, start) = (labels.next()?, labels.next()?);
            Some((start, end, pad))
        };
        self.machine.layout.iter().filter_map(site).collect()
    }

    /// `filter_step` gives the room that a member of a filter takes, in the units in which filters are numbered.
    fn exception_table(&self, body: &Body, types: Vec<TypeInfo>, filter_step: fn(u64) -> usize) -> Table {
        let mut table = Table { rows: Vec::new(), actions: Vec::new(), types, filters: Vec::new() };
        let mut reached = self.local(Stem::CallSites, 0);
        for (first, last, pad) in self.call_sites() {
            let landing =
                body.instructions(pad).find(|&each| body.op(each) == Op::LandingPad).expect("a landing pad");
            let mut action = Vec::new();
            push_unsigned(&mut action, table.add_actions(self.context.module, body, landing, filter_step));
            // A call in no row would end the program, so the gaps get rows that catch nothing.
            table.rows.push((std::mem::replace(&mut reached, last), first, None, vec![0]));
            table.rows.push((first, last, Some(pad), action));
        }
        table.rows.push((reached, super::function::end_name(self.id), None, vec![0]));
        table
    }

    /// All up to the list of types, which it leaves aligned if the table starts so.
    fn emit_rows_and_actions(&self, out: &mut Stream, table: &Table, type_encoding: u8) {
        let (mut rest, start) = (vec![FOUR_BYTES], self.local(Stem::CallSites, 0));
        let row_bytes: usize = table.rows.iter().map(|row| 12 + row.3.len()).sum();
        push_unsigned(&mut rest, row_bytes as u64);
        // The distance to the end of the types takes four bytes whatever it is, so that the padding is known.
        let filled = rest.len() + row_bytes + table.actions.len();
        let padding = (6 + filled).wrapping_neg() % 4;
        let distance = filled + padding + 4 * table.types.len();
        let digits = [0, 7, 14, 21].map(|shift| (distance >> shift) as u8 & 0x7f | u8::from(shift < 21) << 7);
        out.bytes(&[&[OMITTED, type_encoding][..], &digits, &rest].concat());
        for &(first, last, pad, ref action) in &table.rows {
            out.value(4, Expr::difference(first, start));
            out.value(4, Expr::difference(last, first));
            let pad = pad.map(|pad| self.block_name(pad));
            out.value(4, pad.map_or(Expr::default(), |pad| Expr::difference(pad, start)));
            out.bytes(action);
        }
        out.bytes(&table.actions);
        out.zeros(padding as u64);
    }

    /// After the function's end. `types` is the list from which `llvm.eh.typeid.for` was answered.
    pub fn emit_exception_table(&self, out: &mut Stream, body: &Body, types: Vec<TypeInfo>) {
        if !self.catches() {
            return;
        }
        let table = self.exception_table(body, types, |number| number.max(1).ilog2() as usize / 7 + 1);
        let own = section_for(self.context, self.id, SectionKind::ReadOnly);
        out.switch_to(&Section {
            name: [b".gcc_except_table", &own.name[".rodata".len()..]].concat(),
            ..own
        });
        out.align(4);
        out.label(&self.table_name(""));
        self.emit_rows_and_actions(out, &table, INDIRECT_RELATIVE);
        for (index, info) in table.types.iter().enumerate().rev() {
            let (here, word) =
                (self.table_name(&format!("_entry{index}")), self.table_name(&format!("_type{index}")));
            out.label(&here);
            out.value(4, info.map_or(Expr::default(), |_| Expr::difference(&word, &here)));
        }
        let mut filters = Vec::new();
        table.filters.iter().for_each(|&number| push_unsigned(&mut filters, number));
        out.bytes(&filters);

        for (index, info) in
            table.types.iter().enumerate().filter_map(|(index, info)| Some((index, (*info)?)))
        {
            let size = self.context.module.store_size(xllc_ir::Type::PTR);
            out.switch_to(&section_for(self.context, self.id, SectionKind::Data));
            out.align(size);
            out.label(&self.table_name(&format!("_type{index}")));
            out.value(size, Expr::symbol(self.context.names.global(info)));
        }
    }

    /// The same in line with an unwind entry, as the EHABI has it: types and the members of filters alike are words
    /// that `refer` writes.
    pub fn emit_inline_exception_table(
        &self,
        out: &mut Stream,
        body: &Body,
        types: Vec<TypeInfo>,
        refer: impl Fn(&mut Stream, &[u8]),
    ) {
        let table = self.exception_table(body, types, |_| 1);
        self.emit_rows_and_actions(out, &table, PLAIN);
        let members = table
            .filters
            .iter()
            .map(|&number| table.types.get((number as usize).checked_sub(1)?).copied()?);
        for info in table.types.iter().rev().copied().chain(members) {
            match info {
                Some(info) => refer(out, self.context.names.global(info)),
                None => out.int(4, 0),
            }
        }
    }
}

struct Table {
    rows: Vec<Row>,
    actions: Vec<u8>,
    types: Vec<TypeInfo>,
    /// Lists of the numbers of types, each ended by 0.
    filters: Vec<u64>,
}

impl Table {
    /// Appends a landing pad's chain of actions, and returns its number: 0 for a pad that only cleans up.
    fn add_actions(
        &mut self,
        module: &Module,
        body: &Body,
        landing: Value,
        filter_step: fn(u64) -> usize,
    ) -> u64 {
        let Self { actions, types, filters, .. } = self;
        let selector = |clause: Value| {
            if body.ty(clause).is_ptr() {
                return type_id(types, type_info(body, clause));
            }
            let start = filters.iter().copied().map(filter_step).sum::<usize>() as i64;
            let count = module.types.member_count(body.ty(clause)).unwrap_or(0);
            let list = body
                .as_composite(clause)
                .cloned()
                .unwrap_or(Constant::new(body.ty(clause), ConstantKind::Zero));
            for member in (0..count).filter_map(|index| list.member(module, index)) {
                filters.push(type_id(types, global_of(module, &member)) as u64);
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
}
