//! OpenCL's `printf`. A call only writes its number and its arguments to a buffer, which it gets from the device
//! library's `__printf_alloc`. The runtime prints later, by the formats that the metadata lists as
//! `number:count:size:...:format`.

use std::io::Write;

use xllc_backend::analysis::nest::gep_terms;
use xllc_backend::emit::evaluate;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::loopgen::declare;
use xllc_backend::machine::Symbol;
use xllc_backend::transform::find_instructions;
use xllc_ir::metadata::{Node, NodeKind, Operand};
use xllc_ir::{
    Access, Body, Builder, CallInfo, ConstantKind, GlobalId, Module, Op, Result, Type, Unit, Value,
};

use crate::subtarget::space;

pub const PRINTF_FORMATS: &str = "llvm.printf.fmts";
/// What stands for an empty string, since a word of zeros would be a null pointer to the runtime.
const EMPTY_STRING: u32 = 0xffff_ff00;
/// In unreachable code, an address may be computed from itself.
const MOST_STEPS: usize = 16;
const WORD: Access = Access::aligned(4);

pub fn bind_calls(Unit { module, bodies }: &mut Unit) -> Result<()> {
    // OpenMP's runtime brings a `printf` of its own.
    let is_bound =
        |&id: &GlobalId| !module.globals[id].is_defined() && module.metadata.module_flag("openmp").is_none();
    let Some(printf) = module.global_named(b"printf").filter(is_bound) else { return Ok(()) };
    for body in bodies {
        for call in find_instructions(body, |op| op == Op::Call).into_iter().rev() {
            if body.callee(call) != Some(printf) || !is_builtin(module, body, call, printf) {
                continue;
            }
            let allocator = declare(module, b"__printf_alloc", Type::ptr(space::GLOBAL), &[Type::I32]);
            let number = module.metadata.named(PRINTF_FORMATS).len() as u32 + 1;
            let entry = bind(&mut Builder::before(module, body, call), call, allocator, number)?;
            let node = module.metadata.add(Node::new(NodeKind::Tuple, vec![Operand::String(entry.into())]));
            module.metadata.extend_named(PRINTF_FORMATS, &[node]);
        }
    }
    Ok(())
}

fn is_builtin(module: &Module, body: &Body, call: Value, printf: GlobalId) -> bool {
    let declared = module.globals[printf].as_function().map(|function| &function.attributes);
    let mut lists = declared.into_iter().chain([&body.call(call).attributes]);
    body.ty(call).is_int() && !lists.any(|list| module.attributes(list.function).has_word("nobuiltin"))
}

/// The global at which a pointer points, and the offset. Unoptimised IR has instructions that compute it.
fn constant_address(module: &Module, body: &Body, mut pointer: Value) -> Option<(GlobalId, i64)> {
    let mut offset = 0i64;
    for _ in 0..MOST_STEPS {
        let step = match body.op(pointer) {
            Op::AddrSpaceCast | Op::Bitcast => 0,
            Op::PtrAdd => body.as_signed(body.operand(pointer, 1))?,
            Op::Gep => Some(gep_terms(module, body, pointer)).filter(|(terms, _)| terms.is_empty())?.1,
            _ => break,
        };
        (pointer, offset) = (body.operand(pointer, 0), offset.wrapping_add(step));
    }
    let (id, start) = body.as_global(pointer).or_else(|| {
        let address = evaluate(module, body.as_composite(pointer)?).ok()?;
        let Some(Symbol::Global(id)) = address.plus else { return None };
        Some((id, address.offset))
    })?;
    Some((id, start.wrapping_add(offset)))
}

/// The text at which a pointer points, if that is constant.
fn constant_string<'m>(module: &'m Module, body: &Body, pointer: Value) -> Option<&'m [u8]> {
    let (id, offset) = constant_address(module, body, pointer)?;
    let variable = module.globals[id].as_variable().filter(|variable| variable.constant)?;
    match &variable.initializer.as_ref()?.kind {
        ConstantKind::Zero => Some(&[]),
        ConstantKind::Bytes(text) => {
            text.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next()
        }
        _ => None,
    }
}

/// The last letter of each conversion that takes an argument.
fn conversions(format: &[u8]) -> Vec<u8> {
    let (mut bytes, mut found) = (format.iter().copied(), Vec::new());
    while bytes.any(|byte| byte == b'%') {
        found.extend(bytes.find(|byte| b"%aAcdeEfFgGiopsuxX".contains(byte)).filter(|&end| end != b'%'));
    }
    found
}

fn string_words<'e>(emitter: &'e Emitter<'e>, text: &[u8]) -> Vec<Expr<'e>> {
    if text.is_empty() {
        return vec![emitter.int(Type::I32, EMPTY_STRING.into())];
    }
    let mut padded = text.to_vec();
    padded.resize((text.len() + 1).next_multiple_of(4), 0);
    padded.as_chunks().0.iter().map(|&word| emitter.int(Type::I32, u32::from_le_bytes(word).into())).collect()
}

/// A number as a whole number of words.
fn widened(number: Expr<'_>, conversion: u8) -> Expr<'_> {
    let ty = number.ty;
    if ty.is_compound() || number.emitter.module.size_of(ty).is_multiple_of(4) {
        return number;
    }
    let bits = number.cast(Op::Bitcast, ty.with_element(Type::int(number.bits())));
    bits.cast(if b"ouxX".contains(&conversion) { Op::ZExt } else { Op::SExt }, ty.with_element(Type::I32))
}

/// Replaces the call, and returns its entry in the list of formats.
fn bind(builder: &mut Builder, call: Value, allocator: GlobalId, number: u32) -> Result<Vec<u8>> {
    let (module, ty) = (builder.module, builder.ty(call));
    let arguments: Vec<Value> = builder.arguments(call).collect();
    let emitter = Emitter::new(builder);
    let string_at = |index: usize| {
        let body = emitter.builder();
        let text = arguments.get(index).and_then(|&pointer| constant_string(module, &body, pointer));
        text.ok_or_else(|| {
            body.error(call, format!("argument {} of `printf` must be a constant string", index + 1))
        })
    };
    let format = string_at(0)?;
    let mut fields = vec![vec![emitter.int(Type::I32, number.into())]];
    for (index, conversion) in (1..arguments.len()).zip(conversions(format)) {
        let argument = emitter.wrap(arguments[index]);
        let is_string = conversion == b's' && argument.ty.is_ptr();
        fields.push(if is_string {
            string_words(&emitter, string_at(index)?)
        } else {
            vec![widened(argument, conversion)]
        });
    }
    let sizes: Vec<u64> =
        fields.iter().map(|field| field.iter().map(|each| module.size_of(each.ty)).sum()).collect();
    let buffer = emitter.with(|builder| {
        let (callee, bytes) =
            (builder.global(Type::PTR, allocator, 0), builder.bits(Type::I32, sizes.iter().sum()));
        builder.call(Type::ptr(space::GLOBAL), callee, &[bytes], CallInfo::default())
    });
    let has_room = buffer.differs(emitter.with(|builder| builder.zero(buffer.ty)));
    let [] = emitter.when(has_room, [], || {
        let mut offset = 0;
        for &value in fields.iter().flatten() {
            emitter.store(buffer.offset(offset), value, WORD);
            offset += module.size_of(value.ty) as i64;
        }
        []
    });
    let result = (!has_room).resize(ty, true).value;
    emitter.builder().replace(call, result);
    Ok(entry(number, &sizes[1..], format))
}

fn entry(number: u32, sizes: &[u64], format: &[u8]) -> Vec<u8> {
    let mut entry = format!("{number}:{}:", sizes.len()).into_bytes();
    sizes.iter().for_each(|size| _ = write!(entry, "{size}:"));
    for byte in format {
        entry.extend_from_slice(match byte {
            0x07 => b"\\a",
            0x08 => b"\\b",
            0x0c => b"\\f",
            b'\n' => b"\\n",
            b'\r' => b"\\r",
            0x0b => b"\\v",
            b':' => b"\\72",
            _ => std::slice::from_ref(byte),
        });
    }
    entry
}
