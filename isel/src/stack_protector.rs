//! `stack-protector`: puts a guard word between a function's objects and its return address, and checks it before
//! each return, in functions with an `ssp` attribute.

use rustc_hash::FxHashSet;
use xllc_backend::machine::GuardRank;
use xllc_backend::pipeline::{FunctionContext, Pass};
use xllc_backend::subtarget::OperatingSystem;
use xllc_backend::transform::find_instructions;
use xllc_ir::{
    Access, AttributeFlags, Builder, Compound, Cursor, IntPredicate, Intrinsic, Op, Result, Type, Value,
};

use crate::cpu::start_of_exit;

pub const STACK_PROTECTOR: Pass = Pass::required("stack-protector", run);

/// What plain `ssp` takes for a buffer, unless `stack-protector-buffer-size` says otherwise.
const BUFFER_BYTES: u64 = 8;

/// Where the value of the guard comes from.
#[derive(Clone, Copy)]
enum GuardPlace<'a> {
    /// A variable, in this address space.
    Symbol(&'a str, u32),
    /// An offset in this address space.
    Segment(i64, u32),
    /// An offset from the thread pointer.
    Thread(i64),
}

impl<'a> GuardPlace<'a> {
    fn of(function: &FunctionContext<'a>) -> Result<Self> {
        let (metadata, lowering) = (&function.module.metadata, function.lowering);
        let refuse = |message: String| Err(function.module.globals[function.body.function].error(message));
        let text = |flag: &str| {
            metadata.module_flag(flag).and_then(|value| value.as_str()).filter(|text| !text.is_empty())
        };
        let (register, symbol) = (text("stack-protector-guard-reg"), text("stack-protector-guard-symbol"));
        if function.shared.target.spec().triple.system == OperatingSystem::Openbsd {
            return refuse("OpenBSD's stack protector (`ssp`) is not supported".to_owned());
        }
        match text("stack-protector-guard") {
            Some("tls") => {}
            None if lowering.usual_guard_offset().is_some() => {}
            None | Some("global") => return Ok(Self::Symbol(symbol.unwrap_or("__stack_chk_guard"), 0)),
            Some(other) => {
                return refuse(format!("`stack-protector-guard` cannot be `{other}` on this target"));
            }
        }
        let asked = metadata
            .module_flag("stack-protector-guard-offset")
            .and_then(|value| value.as_constant()?.as_signed());
        // The largest number stands for none.
        let offset = asked.filter(|&offset| offset != i32::MAX.into()).or(lowering.usual_guard_offset());
        match (lowering.guard_segment(register), symbol, offset) {
            (Some(space), Some(symbol), _) => Ok(Self::Symbol(symbol, space)),
            (None, ..) if register.or(symbol).is_some() => refuse(
                "this `stack-protector-guard-reg` or `stack-protector-guard-symbol` is not supported"
                    .to_owned(),
            ),
            (_, _, None) => refuse("this system needs a `stack-protector-guard-offset`".to_owned()),
            (Some(space), _, Some(offset)) => Ok(Self::Segment(offset, space)),
            (None, _, Some(offset)) => Ok(Self::Thread(offset)),
        }
    }

    fn address(self, builder: &mut Builder) -> Value {
        match self {
            Self::Symbol(name, space) => {
                // The module's own declaration may say that it is near, or thread-local.
                let declared = builder.module.global_named(name.as_bytes());
                let symbol = match declared.filter(|&id| builder.module.globals[id].address_space == 0) {
                    Some(id) => builder.global(Type::PTR, id, 0),
                    None => builder.external(Type::PTR, name),
                };
                if space == 0 { symbol } else { builder.cast(Op::AddrSpaceCast, symbol, Type::ptr(space)) }
            }
            Self::Segment(offset, space) => builder.bits(Type::ptr(space), offset as u64),
            Self::Thread(offset) => {
                let thread =
                    builder.call_intrinsic(Type::PTR, (Intrinsic::ThreadPointer, "llvm.thread.pointer"), &[]);
                builder.ptr_offset(thread, offset)
            }
        }
    }
}

fn run(function: &mut FunctionContext) -> Result<()> {
    if !function.lowering.has_runtime_library() || !needs_guard(function) {
        return Ok(());
    }
    let (module, place) = (function.module, GuardPlace::of(function)?);
    let returns = find_instructions(&function.body, |op| op == Op::Ret);
    let start = function.body.after_phis(function.body.entry());
    let mut builder = Builder::new(module, &mut function.body, start);
    let word = module.layout.index_type(Type::PTR);
    let access = Access { volatile: true, ..Access::aligned(module.store_size(word)) };
    let load_guard = |builder: &mut Builder| {
        let address = place.address(builder);
        builder.load(word, address, access)
    };
    let (slot, guard) = (builder.stack_object(word, access.align()), load_guard(&mut builder));
    builder.store(slot, guard, access);
    function.stack_guard = Some(slot);

    let failure = builder.add_block();
    for exit in returns {
        let first = start_of_exit(&builder, exit);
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
    let attributes = function.attributes();
    let objects = || find_instructions(&function.body, |op| op == Op::Alloca).into_iter();
    if attributes.has(AttributeFlags::NAKED) {
        false
    } else if attributes.has_word("sspreq") {
        true
    } else if attributes.has_word("sspstrong") {
        // An object that the optimiser has left in memory is an array, or has its address taken.
        objects().next().is_some()
    } else {
        attributes.has_word("ssp")
            && objects().any(|alloca| classify(function, alloca, false) == GuardRank::LargeArray)
    }
}

/// Where an alloca lies in the frame.
pub(crate) fn guard_rank(function: &FunctionContext, alloca: Value) -> GuardRank {
    match function.stack_guard {
        None => GuardRank::None,
        Some(guard) if guard == alloca => GuardRank::Guard,
        Some(_) => classify(function, alloca, true),
    }
}

/// By the longest array that an object is or holds. Only those of bytes count, unless `any_element`.
fn classify(function: &FunctionContext, alloca: Value, any_element: bool) -> GuardRank {
    let (module, body) = (function.module, &function.body);
    let asked = function.attributes().string("stack-protector-buffer-size");
    let large = asked.and_then(|text| text.parse().ok()).unwrap_or(BUFFER_BYTES);
    let of_array = |size: u64| if size >= large { GuardRank::LargeArray } else { GuardRank::SmallArray };
    let mut rank = match body.as_bits(body.operand(alloca, 0)) {
        None => return GuardRank::LargeArray,
        Some(1) => GuardRank::Object,
        Some(count) => of_array(count.saturating_mul(module.size_of(body.element_type(alloca)))),
    };
    let mut types = vec![body.element_type(alloca)];
    let mut seen = FxHashSet::default();
    while let Some(ty) = types.pop() {
        match module.types.compound(ty) {
            Some(Compound::Array { element, .. }) if any_element || *element == Type::I8 => {
                rank = rank.max(of_array(module.size_of(ty)));
            }
            Some(Compound::Struct(each)) if seen.insert(ty) => types.extend(each.fields.iter()),
            _ => {}
        }
    }
    rank
}
