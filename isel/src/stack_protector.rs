//! `stack-protector`: puts a guard word between a function's objects and its return address, and checks it before
//! each return, in functions with an `ssp` attribute.

use xllc_backend::pipeline::{FunctionContext, Pass};
use xllc_backend::transform::find_instructions;
use xllc_ir::{
    Access, AttributeFlags, Body, Builder, Compound, Cursor, IntPredicate, Module, Op, Result, TailKind,
    Type, Value,
};

pub const STACK_PROTECTOR: Pass = Pass::required("stack-protector", run);

/// What plain `ssp` takes for a buffer, unless `stack-protector-buffer-size` says otherwise.
const BUFFER_BYTES: u64 = 8;

fn run(function: &mut FunctionContext) -> Result<()> {
    if !function.lowering.has_runtime_library() || !needs_guard(function) {
        return Ok(());
    }
    let (module, place) = (function.module, function.lowering.stack_guard_address());
    let returns = find_instructions(&function.body, |op| op == Op::Ret);
    let start = function.body.after_phis(function.body.entry());
    let mut builder = Builder::new(module, &mut function.body, start);
    let word = module.layout.index_type(Type::PTR);
    let access = Access { volatile: true, ..Access::aligned(module.store_size(word)) };
    let load_guard = |builder: &mut Builder| {
        let address = match place {
            Some((space, offset)) => builder.bits(Type::ptr(space), offset),
            None => builder.external(Type::PTR, "__stack_chk_guard"),
        };
        builder.load(word, address, access)
    };
    let (slot, guard) = (builder.stack_object(word, access.align()), load_guard(&mut builder));
    builder.store(slot, guard, access);
    function.stack_guard = Some(slot);

    let failure = builder.add_block();
    for exit in returns {
        let is_forced_tail = |&call: &Value| {
            builder.op(call) == Op::Call && builder.body.call(call).tail == TailKind::MustTail
        };
        let first = builder.previous(exit).filter(is_forced_tail).unwrap_or(exit);
        builder.seek(Cursor::Before(first));
        let (expected, found) = (load_guard(&mut builder), builder.load(word, slot, access));
        let (is_intact, block) = (builder.icmp(IntPredicate::Eq, expected, found), builder.block());
        let rest = builder.split_block(first);
        builder.cursor = Cursor::End(block);
        builder.branch(is_intact, rest, failure);
    }
    builder.cursor = Cursor::End(failure);
    builder.call_external(Type::VOID, "__stack_chk_fail", &[]);
    builder.terminate(Op::Unreachable, &[], &[]);
    Ok(())
}

fn needs_guard(function: &FunctionContext) -> bool {
    let (module, body, attributes) = (function.module, &function.body, function.attributes());
    let objects = || find_instructions(body, |op| op == Op::Alloca).into_iter();
    match () {
        () if attributes.has(AttributeFlags::NAKED) => false,
        () if attributes.has_word("sspreq") => true,
        // An object that the optimiser has left in memory is an array, or has its address taken.
        () if attributes.has_word("sspstrong") => objects().next().is_some(),
        () if attributes.has_word("ssp") => {
            let least = attributes.string("stack-protector-buffer-size").and_then(|text| text.parse().ok());
            objects().any(|alloca| holds_buffer(module, body, alloca, least.unwrap_or(BUFFER_BYTES)))
        }
        () => false,
    }
}

/// Whether an object has a size that is not constant, or holds an array of at least `least` bytes.
fn holds_buffer(module: &Module, body: &Body, alloca: Value, least: u64) -> bool {
    if body.as_bits(body.operand(alloca, 0)).is_none_or(|count| count >= least) {
        return true;
    }
    let (mut types, mut seen) = (vec![body.element_type(alloca)], rustc_hash::FxHashSet::default());
    while let Some(ty) = types.pop() {
        match module.types.compound(ty) {
            Some(Compound::Array { .. })
                if module.types.member(ty, 0) == Some(Type::I8) && module.size_of(ty) >= least =>
            {
                return true;
            }
            _ if !seen.insert(ty) => {}
            _ => types.extend(module.types.as_struct(ty).into_iter().flat_map(|each| each.fields.iter())),
        }
    }
    false
}
