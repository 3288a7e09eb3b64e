//! `profiling-hooks`: the calls on entry and exit that `-pg` and `-finstrument-functions-after-inlining` ask for.

use xllc_backend::pipeline::{FunctionContext, Pass};
use xllc_backend::transform::find_instructions;
use xllc_ir::{
    AttributeFlags, Body, Builder, Cursor, Diagnostic, Intrinsic, Op, Result, TailKind, Type, Value,
};

/// For [`Point::Prepared`](xllc_backend::pipeline::Point::Prepared).
pub const PROFILING_HOOKS: Pass = Pass::required("profiling-hooks", run);

const ON_ENTRY: &str = "instrument-function-entry-inlined";
const ON_EXIT: &str = "instrument-function-exit-inlined";

/// These take nothing, and find their caller themselves.
const PLAIN_HOOKS: &[&str] = &["mcount", ".mcount", "_mcount", "__mcount", "__cyg_profile_func_enter_bare"];
/// These take the function and its return address.
const INFORMED_HOOKS: &[&str] = &["__cyg_profile_func_enter", "__cyg_profile_func_exit"];

fn run(context: &mut FunctionContext) -> Result<()> {
    if context.attributes().has(AttributeFlags::NAKED) {
        return Ok(());
    }
    let module = context.module;
    if let Some(hook) = hook_named_by(context, ON_ENTRY)? {
        let body = &mut context.body;
        let is_static = |each: Value| body.op(each) == Op::Alloca && body.is_constant(body.operand(each, 0));
        let first = body.instructions(body.entry()).find(|&each| !is_static(each)).expect("a terminator");
        call(&mut Builder::new(module, body, Cursor::Before(first)), hook);
    }
    if let Some(hook) = hook_named_by(context, ON_EXIT)? {
        let body = &mut context.body;
        for ret in find_instructions(body, |op| op == Op::Ret) {
            let last = start_of_exit(body, ret);
            call(&mut Builder::before(module, body, last), hook);
        }
    }
    Ok(())
}

/// A return, or the `musttail` call that nothing may part from it.
pub(crate) fn start_of_exit(body: &Body, ret: Value) -> Value {
    let mut earlier = std::iter::successors(body.previous(ret), |&each| body.previous(each));
    let last = earlier.find(|&each| body.op(each) != Op::Bitcast);
    last.filter(|&call| body.op(call) == Op::Call && body.call(call).tail == TailKind::MustTail)
        .unwrap_or(ret)
}

fn hook_named_by<'a>(context: &FunctionContext<'a>, attribute: &str) -> Result<Option<&'a str>> {
    let Some(name) = context.attributes().string(attribute).filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    // A leading byte 1 asks for the rest as it is.
    let name = name.strip_prefix('\x01').unwrap_or(name);
    if !PLAIN_HOOKS.contains(&name) && !INFORMED_HOOKS.contains(&name) && !is_intrinsic(name) {
        let offset = context.module.globals[context.body.function].offset;
        return Err(Diagnostic::at(
            offset,
            format!("`{attribute}` names `{name}`, whose arguments are not known"),
        ));
    }
    Ok(Some(name))
}

fn call(builder: &mut Builder, hook: &str) {
    if INFORMED_HOOKS.contains(&hook) {
        let id = builder.function;
        let function = builder.global(Type::PTR, id, 0);
        let depth = builder.int(Type::I32, 0);
        let caller =
            builder.call_intrinsic(Type::PTR, (Intrinsic::ReturnAddress, "llvm.returnaddress"), &[depth]);
        builder.call_external(Type::VOID, hook, &[function, caller]);
    } else if is_intrinsic(hook) {
        builder.call_intrinsic(Type::VOID, (Intrinsic::ProfilerHook, hook), &[]);
    } else {
        builder.call_external(Type::VOID, hook, &[]);
    }
}

/// Whether the hook is a target's own, with a convention to match.
fn is_intrinsic(hook: &str) -> bool {
    hook.starts_with("llvm.") && hook.ends_with(".mcount")
}
