//! Turns a function's own parameters and result into accesses of the parameter space, where the selector cannot
//! simply move them. The legaliser then deals with any type.
//!
//! A `byval` parameter that is only read stays where it is. Otherwise a device function takes its address, which
//! `ptxas` puts in local memory; a kernel copies it there, unless it is a `grid_constant`. Atomics on allocas, and
//! so on such copies, are moved to the local space here too, because `atom` is undefined on them.

use cranelift_entity::EntityRef;
use xllc_backend::analysis::alias::split_constant_offset;
use xllc_backend::analysis::pointer_flow::{Agreement, trace_pointers};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_backend::transform::variadic::array_of_words;
use xllc_ir::{
    Access, AttributeFlags, Block, Body, Builder, Diagnostic, Intrinsic, Module, Op, Result, Type, Value,
};

use crate::abi::{Shape, carrier, is_direct};
use crate::instructions::Space;
use crate::legalize::{PARAMETER_ADDRESS, RESULT_ADDRESS};
use crate::plan::ModulePlan;
use crate::processors::GENERIC_PARAMETERS;
use crate::tti::is_kernel;

const IN_PARAMETERS: Type = Type::ptr(Space::PARAMETER);
/// All of a kernel's parameters fit in this many bytes.
const LARGEST_COPY: u64 = 4096;
const IN_LOCALS: Type = Type::ptr(Space::LOCAL);

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, id) = (function.module, function.body.function);
    let (in_kernel, result) = (is_kernel(module, id), module.signature(id).result);
    if in_kernel && (!result.is_void() || module.signature(id).variadic) {
        return Err(Diagnostic::new("a kernel can neither return a value nor be variadic"));
    }
    lower_parameters(function, in_kernel);
    if !result.is_void() && !is_direct(result) {
        lower_returns(function, result);
    }
    localize_atomics(module, &mut function.body);
    Ok(())
}

fn lower_parameters(function: &mut FunctionContext, in_kernel: bool) {
    let (module, subtarget) = (function.module, function.shared.plan::<ModulePlan>().subtarget);
    let list = &module.function(function.body.function).attributes;
    let attributes = |parameter: Value| module.attributes(list.param(parameter.index()));
    let is_by_value = |parameter: Value| attributes(parameter).has(AttributeFlags::BYVAL);
    let body = &function.body;
    let is_lowered =
        |&each: &Value| body.use_count(each) > 0 && (is_by_value(each) || !is_direct(body.ty(each)));
    let lowered: Vec<Value> = body.params().filter(is_lowered).collect();
    if lowered.is_empty() {
        return;
    }
    if lowered.iter().any(|&each| is_by_value(each)) {
        open_copies(module, &mut function.body, is_by_value);
    }
    let body = &function.body;
    let order = function.analyses.order(body);
    let uses =
        Uses::new(body, order.blocks(), lowered.iter().copied().filter(|&each| is_by_value(each)), in_kernel);
    let first = body
        .instructions(body.entry())
        .find(|&each| body.op(each) != Op::Alloca || !body.is_constant(body.operand(each, 0)));
    let (old_count, mut replacements) = (body.value_count(), vec![None; body.params().len()]);
    let mut builder = Builder::before(module, &mut function.body, first.expect("a terminator"));
    for &parameter in &lowered {
        let (ty, attributes) = (builder.ty(parameter), attributes(parameter));
        let shape = Shape::new(module, ty, attributes, in_kernel);
        let stays = !is_by_value(parameter) || !uses.escapes[parameter.index()];
        let position = builder.int(Type::I32, parameter.index() as i64);
        let address = builder.custom(
            &PARAMETER_ADDRESS,
            if stays || in_kernel { IN_PARAMETERS } else { IN_LOCALS },
            &[position],
        );
        let is_constant =
            attributes.string("nvvm.grid_constant").is_some() && subtarget.has(GENERIC_PARAMETERS);
        replacements[parameter.index()] = Some(match () {
            () if !is_by_value(parameter) => load_value(&mut builder, address, ty, shape),
            () if stays => address,
            () if !in_kernel || is_constant => cast(&mut builder, address, ty),
            () => copy_to_local(&mut builder, address, ty, shape),
        });
    }
    for value in (0..old_count).map(Value::new).filter(|&each| uses.roots[each.index()] != Uses::NONE) {
        if builder.is_placed(value) && !uses.escapes[uses.roots[value.index()] as usize] {
            builder.set_type(value, IN_PARAMETERS);
            if let Some([source]) = builder.matches(value, Op::AddrSpaceCast) {
                builder.replace(value, source);
            }
        }
    }
    for user in (0..old_count).map(Value::new) {
        for index in 0..if builder.is_placed(user) { builder.operand_count(user) } else { 0 } {
            if let Some(&Some(value)) = replacements.get(builder.operand(user, index).index()) {
                builder.set_operand(user, index, value);
            }
        }
    }
}

/// Writes each `memcpy` of known length from a `byval` parameter as a load and a store, so that it is a mere read.
fn open_copies(module: &Module, body: &mut Body, is_by_value: impl Fn(Value) -> bool) {
    for call in find_instructions(body, |op| op == Op::Call) {
        if body.intrinsic(module, call) != Some(Intrinsic::Memcpy) || body.operand_count(call) != 5 {
            continue;
        }
        let [_, to, from, length, volatile] = body.args(call);
        let (base, size) =
            (split_constant_offset(body, from).0, body.as_bits(length).filter(|&size| size <= LARGEST_COPY));
        if let (Op::Param, Some(size), Some(0)) = (body.op(base), size, body.as_bits(volatile))
            && is_by_value(base)
            && body.ty(to).is_ptr()
        {
            let aligns = [0, 1].map(|index| {
                module.attributes(body.call(call).attributes.param(index)).int("align").unwrap_or(1)
            });
            let mut builder = Builder::before(module, body, call);
            let contents = builder.load(
                array_of_words(module, size, aligns[0].min(aligns[1])),
                from,
                Access::aligned(aligns[1]),
            );
            builder.store(to, contents, Access::aligned(aligns[0]));
            body.remove(call);
        }
    }
}

fn cast(builder: &mut Builder, pointer: Value, ty: Type) -> Value {
    if builder.ty(pointer) == ty { pointer } else { builder.cast(Op::AddrSpaceCast, pointer, ty) }
}

/// The bits above an odd integer's may be anything.
fn load_value(builder: &mut Builder, address: Value, ty: Type, shape: Shape) -> Value {
    let stored = if ty.is_int() {
        Type::int(ty.bits().next_power_of_two().max(8).min(8 * shape.size() as u32))
    } else {
        ty
    };
    let value = builder.load(stored, address, Access::aligned(shape.align()));
    if stored == ty { value } else { builder.cast(Op::Trunc, value, ty) }
}

fn copy_to_local(builder: &mut Builder, address: Value, ty: Type, shape: Shape) -> Value {
    let (array, access) =
        (array_of_words(builder.module, shape.size(), shape.align()), Access::aligned(shape.align()));
    let (slot, contents) = (builder.stack_object(array, shape.align()), builder.load(array, address, access));
    builder.store(slot, contents, access);
    cast(builder, slot, ty)
}

/// How the `byval` parameters are used.
struct Uses {
    /// For each value, the parameter that it points into.
    roots: Vec<u32>,
    /// For each parameter, whether it has a use that the parameter space does not allow.
    escapes: Vec<bool>,
}

impl Uses {
    const NONE: u32 = u32::MAX;

    fn new(body: &Body, order: &[Block], parameters: impl Iterator<Item = Value>, in_kernel: bool) -> Self {
        let mut this =
            Self { roots: vec![Self::NONE; body.value_count()], escapes: vec![false; body.params().len()] };
        parameters.for_each(|each| this.roots[each.index()] = each.as_u32());
        if body.params().all(|each| this.roots[each.index()] == Self::NONE) {
            return this;
        }
        let instructions = || order.iter().flat_map(|&block| body.instructions(block));
        // Only a kernel has the addresses of its parameters at run time.
        let is_fixed =
            |offset: Value| body.as_signed(offset).is_some_and(|offset| i32::try_from(offset).is_ok());
        let derives = |each: Value| match body.op(each) {
            Op::PtrAdd => body.ty(each).is_ptr() && (in_kernel || is_fixed(body.operand(each, 1))),
            op => op == Op::AddrSpaceCast,
        };
        for value in instructions().filter(|&each| derives(each)) {
            this.roots[value.index()] = this.roots[body.operand(value, 0).index()];
        }
        for user in instructions().filter(|&each| body.op(each) != Op::Load && !derives(each)) {
            for operand in body.operands(user) {
                if let Some(escapes) = this.escapes.get_mut(this.roots[operand.index()] as usize) {
                    *escapes = true;
                }
            }
        }
        this
    }
}

fn lower_returns(function: &mut FunctionContext, ty: Type) {
    let module = function.module;
    let attributes = module.attributes(module.function(function.body.function).attributes.result);
    let access = Access::aligned(Shape::new(module, ty, attributes, false).align());
    for ret in find_instructions(&function.body, |op| op == Op::Ret) {
        let mut builder = Builder::before(module, &mut function.body, ret);
        let (mut value, zero, nothing) =
            (builder.operand(ret, 0), builder.int(Type::I32, 0), builder.poison(ty));
        if let Some(wide) = carrier(ty, false) {
            value = builder.resize(value, wide, attributes.has(AttributeFlags::SIGNEXT));
        }
        let address = builder.custom(&RESULT_ADDRESS, IN_PARAMETERS, &[zero]);
        builder.store(address, value, access);
        builder.set_operand(ret, 0, nothing);
    }
}

fn localize_atomics(module: &Module, body: &mut Body) {
    let mut atomics = find_instructions(body, |op| matches!(op, Op::AtomicRmw | Op::CmpXchg));
    atomics.retain(|&each| body.ty(body.operand(each, 0)) == Type::PTR);
    if atomics.is_empty() {
        return;
    }
    let local = Agreement::On(Space::LOCAL);
    let facts = trace_pointers(body, |each| {
        (body.op(each) == Op::Alloca || body.ty(each) == IN_LOCALS).then_some(local)
    });
    for atomic in atomics {
        let pointer = body.operand(atomic, 0);
        if facts[pointer.index()] == local {
            let twin = Builder::before(module, body, atomic).cast(Op::AddrSpaceCast, pointer, IN_LOCALS);
            body.set_operand(atomic, 0, twin);
        }
    }
}
