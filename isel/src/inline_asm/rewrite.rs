//! Rewrites calls of inline assembly into the plain kind that selection takes, and makes such calls.

use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Attribute, Builder, CallInfo, Cursor, InlineAsm, Op, Result, Type, Value};
use xllc_mc::Text;

use super::constraints::{Entry, clobbers, entries, is_constant, is_memory, operand_types, result_types};
use super::text::make_room;

/// Assembly text that does the work of an intrinsic. It has side effects.
#[derive(Clone, Copy, Debug)]
pub struct Snippet {
    pub text: &'static str,
    pub constraints: &'static str,
}

impl Snippet {
    /// Emits a call of it.
    pub fn call(self, builder: &mut Builder, result: Type, arguments: &[Value]) -> Value {
        let (text, constraints) = (self.text.as_bytes().into(), self.constraints.into());
        let callee =
            builder.inline_asm(InlineAsm { text, constraints, side_effects: true, ..InlineAsm::default() });
        builder.call(result, callee, arguments, CallInfo::default())
    }

    /// The same for text to which a long jump may return. It must clobber every register.
    pub fn call_returning_twice(self, builder: &mut Builder, result: Type, arguments: &[Value]) -> Value {
        let call = self.call(builder, result, arguments);
        let attributes = builder.module.intern_attributes(&[Attribute::Word("returns_twice")]);
        builder.call_mut(call).attributes.function = attributes;
        call
    }
}

/// Emits what a call of `llvm.reloc.none` stands for.
pub fn keep_symbol(builder: &mut Builder, call: Value) -> Result<Value> {
    let (module, node) =
        (builder.module, builder.arguments(call).next().and_then(|first| builder.as_metadata(first)));
    let name =
        node.and_then(|id| module.metadata.node(id).operand(0).as_str()).filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| builder.error(call, "`llvm.reloc.none` needs the name of a symbol"))?;
    let mut text = Text::default();
    text.str(".reloc ., BFD_RELOC_NONE, ").name(name.replace('$', "$$").as_bytes());
    let callee =
        builder.inline_asm(InlineAsm { text: text.bytes.into(), side_effects: true, ..InlineAsm::default() });
    Ok(builder.call(Type::VOID, callee, &[], CallInfo::default()))
}

fn spell<'t>(entries: impl Iterator<Item = Entry<'t>>, old: &str) -> Box<str> {
    let clobbered = clobbers(old).map(|name| format!("~{{{name}}}"));
    entries.map(Entry::spelling).chain(clobbered).collect::<Vec<_>>().join(",").into()
}

fn result_of(builder: &Builder, types: &[Type]) -> Type {
    match *types {
        [] => Type::VOID,
        [only] => only,
        _ => builder.module.types.structure(types),
    }
}

fn take_apart(builder: &mut Builder, call: Value, count: usize) -> Vec<Value> {
    if count == 1 {
        vec![call]
    } else {
        (0..count as u32).map(|index| builder.extract_value(call, index)).collect()
    }
}

fn put_together(builder: &mut Builder, ty: Type, members: &[Value]) -> Value {
    if let [only] = *members {
        return only;
    }
    let empty = builder.poison(ty);
    (0..).zip(members).fold(empty, |whole, (index, &member)| builder.insert_value(whole, member, index))
}

/// The type of what an operand is, or points at.
fn value_types(builder: &Builder, call: Value, all: &[Entry]) -> Vec<Type> {
    let (module, attributes) = (builder.module, &builder.body.call(call).attributes);
    let mut sets = (0..).map(|index| module.attributes(attributes.param(index)));
    let pointed = |(entry, own): (&Entry, Type)| {
        let set = (!entry.is_result() && !entry.is_label).then(|| sets.next()).flatten();
        set.and_then(|set| set.ty("elementtype")).filter(|_| entry.is_indirect).unwrap_or(own)
    };
    all.iter().zip(operand_types(module, builder, call)).map(pointed).collect()
}

/// Whether an entry has a register for the type, as far as can be told for every target.
fn has_register_for(entry: Entry, ty: Type) -> bool {
    let is_plain = ty.is_int() || ty.is_ptr() || ty.is_float() && ty.bits() <= 64;
    entry
        .choices()
        .any(|code| !is_memory(code) && !is_constant(code) && (is_plain || !matches!(code, "r" | "g" | "X")))
}

/// The first alternative that is sure to take the operands, or else the first that may.
fn choose_alternative(builder: &Builder, call: Value, all: &[Entry], types: &[Type]) -> usize {
    let count = all.iter().map(|each| each.codes.split('|').count()).max().unwrap_or(1);
    let takes = |index: usize, is_sure: bool| {
        let mut arguments = builder.arguments(call);
        let is_taken = |(number, entry): (usize, &Entry)| {
            let entry = entry.alternative(index);
            let argument = (!entry.is_result() && !entry.is_label).then(|| arguments.next()).flatten();
            let is_tied = all.iter().any(|each| each.alternative(index).tied_to() == Some(number));
            let is_number = |code: &str| is_constant(code) && (!is_sure || matches!(code, "i" | "n"));
            has_register_for(entry, types[number])
                || entry.admits_memory() && argument.is_some() && !(is_sure && is_tied)
                || argument.is_some_and(|each| builder.is_constant(each)) && entry.choices().any(is_number)
        };
        all.iter().enumerate().all(is_taken)
    };
    [true, false].into_iter().find_map(|is_sure| (0..count).find(|&index| takes(index, is_sure))).unwrap_or(0)
}

/// Leaves one alternative of the constraints, and an address only for what is to be in memory: other operands that
/// came by address are loaded before the call and stored after it.
pub(crate) fn simplify_constraints(builder: &mut Builder, call: Value) {
    let needs_work = |asm: &&InlineAsm| asm.constraints.contains(['|', '*']);
    let Some(asm) = builder.as_inline_asm(builder.operand(call, 0)).filter(needs_work).cloned() else {
        return;
    };
    let mut all: Vec<Entry> = entries(&asm.constraints).collect();
    let types = value_types(builder, call, &all);
    let chosen = choose_alternative(builder, call, &all, &types);
    all.iter_mut().for_each(|each| *each = each.alternative(chosen));
    let tied: Vec<usize> = all.iter().filter_map(|each| each.tied_to()).collect();
    let (module, ty, mut info) = (builder.module, builder.ty(call), builder.body.call(call).clone());
    let sets = std::mem::take(&mut info.attributes.params);
    let mut given = builder.arguments(call).collect::<Vec<_>>().into_iter().enumerate();
    let mut own_results = result_types(module, ty, &asm.constraints).into_iter();
    // Each result, and where it is to be stored.
    let (mut arguments, mut results) = (Vec::new(), Vec::<(Type, Option<Value>)>::new());
    // The outputs that stay in memory, by their numbers.
    let mut in_memory = Vec::new();
    builder.seek(Cursor::Before(call));
    for (number, entry) in all.iter_mut().enumerate().filter(|each| !each.1.is_label) {
        if entry.is_result() {
            results.extend(own_results.next().map(|ty| (ty, None)));
            continue;
        }
        let Some((position, argument)) = given.next() else { return };
        let set = sets.get(position).copied().unwrap_or_default();
        if let Some(&(_, codes, place)) =
            in_memory.iter().find(|each: &&(usize, _, (Value, _))| entry.tied_to() == Some(each.0))
        {
            builder.store(place.0, argument, Access::aligned(1));
            (entry.is_indirect, entry.codes) = (true, codes);
            arguments.push(place);
            continue;
        }
        let wants_register =
            !entry.admits_memory() || tied.contains(&number) && has_register_for(*entry, types[number]);
        let element =
            module.attributes(set).ty("elementtype").filter(|_| entry.is_indirect && wants_register);
        entry.is_indirect &= element.is_none();
        in_memory.extend((entry.is_indirect && entry.is_output).then_some((
            number,
            entry.codes,
            (argument, set),
        )));
        match element {
            Some(element) if entry.is_output => results.push((element, Some(argument))),
            Some(element) => {
                arguments.push((builder.load(element, argument, Access::aligned(1)), Default::default()))
            }
            None => arguments.push((argument, set)),
        }
    }
    let constraints = spell(all.into_iter(), &asm.constraints);
    let callee = builder.inline_asm(InlineAsm {
        constraints,
        side_effects: asm.side_effects || ty.is_void(),
        ..asm.clone()
    });
    let (values, types): (Vec<Value>, Vec<Type>) =
        (arguments.iter().map(|each| each.0).collect(), results.iter().map(|each| each.0).collect());
    info.attributes.params = arguments.iter().map(|each| each.1).collect();
    info.attributes.result = Default::default();
    let result = result_of(builder, &types);
    let new = builder.call(result, callee, &values, info);
    let mut kept = Vec::new();
    for (value, (_, address)) in take_apart(builder, new, results.len()).into_iter().zip(results) {
        match address {
            Some(address) => _ = builder.store(address, value, Access::aligned(1)),
            None => kept.push(value),
        }
    }
    let whole = put_together(builder, ty, &kept);
    builder.replace(call, whole);
}

/// What a target writes after the text of an `asm goto`. None of it may change the flags.
pub struct GotoSyntax {
    /// The instruction that gives the operand with one number the value of another.
    pub set: fn(&InlineAsm, usize, usize) -> String,
    /// The mnemonic of a jump.
    pub jump: &'static str,
}

/// Turns each `callbr` into a call that also says which way it left, and a `switch`. Its labels mark instructions
/// after its text that set that result, so no edge leaves from within an instruction, and outputs hold on all of them.
pub fn lower_asm_gotos(context: &mut FunctionContext, syntax: &GotoSyntax) -> Result<()> {
    if !context.body.has_inline_asm() {
        return Ok(());
    }
    for goto in find_instructions(&context.body, |op| op == Op::CallBr) {
        let mut builder = Builder::before(context.module, &mut context.body, goto);
        let label_count = builder.successors(builder.block_of(goto)).count() - 1;
        let has_labels =
            |asm: &&InlineAsm| entries(&asm.constraints).filter(|each| each.is_label).count() == label_count;
        let Some(asm) = builder.as_inline_asm(builder.operand(goto, 0)).filter(has_labels).cloned() else {
            return Err(
                builder.error(goto, "a `callbr` must be of inline assembly, with a `!i` for each label")
            );
        };
        let (ty, mut info) = (builder.ty(goto), builder.body.call(goto).clone());
        info.attributes.result = Default::default();
        let mut types = result_types(builder.module, ty, &asm.constraints);
        types.push(Type::I32);
        let (callee, result) = (builder.inline_asm(with_exits(&asm, syntax)), result_of(&builder, &types));
        let arguments: Vec<Value> = builder.arguments(goto).collect();
        let call = builder.call(result, callee, &arguments, info);
        let mut results = take_apart(&mut builder, call, types.len());
        let mut operands = vec![results.pop().expect("the way out")];
        operands.extend((1..=label_count).map(|number| builder.int(Type::I32, number as i64)));
        let whole = put_together(&mut builder, ty, &results);
        let terminator = builder.detach_users(goto);
        builder.replace(goto, whole);
        builder.rewrite(terminator, Op::Switch, &operands);
        builder.set_type(terminator, Type::VOID);
    }
    Ok(())
}

fn with_exits(asm: &InlineAsm, syntax: &GotoSyntax) -> InlineAsm {
    let mut all: Vec<Entry> = entries(&asm.constraints).collect();
    let way = all.iter().rposition(|each| each.is_output).map_or(0, |last| last + 1);
    all.insert(way, entries("=r").next().expect("an entry"));
    let mut exits = format!("\n\t{}", (syntax.set)(asm, way, 0));
    for (index, (label, _)) in all.iter().enumerate().filter(|each| each.1.is_label).enumerate() {
        let set = (syntax.set)(asm, way, index + 1);
        exits += &format!("\n\t{} .Lgoto${{:uid}}\n${{{label}:l}}:\n\t{set}", syntax.jump);
    }
    let text = [&make_room(&asm.text, way), exits.as_bytes(), b"\n.Lgoto${:uid}:"].concat().into();
    InlineAsm {
        text,
        constraints: spell(all.into_iter(), &asm.constraints),
        side_effects: true,
        ..asm.clone()
    }
}
