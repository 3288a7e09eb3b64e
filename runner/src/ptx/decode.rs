//! Decodes moves, memory accesses and control flow, and hands arithmetic on to the modules that know it.

use super::body::Operand;
use super::instruction::{BarrierKind, Call, Instruction, Operation, Update, lanewise};
use super::module::MAX_ALIGN;
use super::spaces::{Access, Space};
use super::statement::Statement;
use super::types::Type;
use super::{integer, real, warp_wide};
use crate::bits::EachLane;
use crate::error::{Result, refuse};
use crate::float::{Format, Rounding};

pub fn decode<'a>(
    mut s: Statement<'a, '_, '_>,
    guard: Option<Operand<'a>>,
    line: u32,
) -> Result<Instruction> {
    let guard = guard.map(|guard| s.resolve(guard, Type::PREDICATE)).transpose()?;
    let operation = operation(&mut s)?;
    s.finish()?;
    Ok(Instruction { operation, guard, sources: s.sources, destinations: s.destinations, line })
}

fn operation(s: &mut Statement) -> Result<Operation> {
    Ok(match s.name {
        "mov" => return copy(s),
        "ld" | "ldu" | "st" => return load_or_store(s),
        "atom" | "red" => return atomic(s),
        "bar" | "barrier" => return barrier(s),
        "cvt" => return real::convert(s),
        "setp" | "set" => return real::compare(s),
        "shfl" | "vote" | "activemask" | "match" | "redux" => return warp_wide::decode(s),
        "selp" => {
            let [ty] = s.typed()?;
            return s.compute(
                ty,
                &[ty, ty, Type::PREDICATE],
                lanewise(|a, b, c, _| if c != 0 { a } else { b }),
            );
        }
        "slct" => {
            let [ty, test] = s.typed()?;
            let ftz = s.flag("ftz");
            let first = move |c| match test.format {
                Some(format) => format.value(if ftz { format.flush(c) } else { c }) >= 0.0,
                None => c as i64 >= 0,
            };
            return s.compute(ty, &[ty, ty, test], lanewise(move |a, b, c, _| if first(c) { a } else { b }));
        }
        "cvta" => {
            let [ty] = s.typed()?;
            let window = s.take(Space::named).ok_or_else(|| s.unknown())?.window();
            let change = if s.flag("to") { window.wrapping_neg() } else { window };
            return s.compute(ty, &[ty], lanewise(move |a, _, _, _| a.wrapping_add(change)));
        }
        "isspacep" => {
            let space = s.take(Space::named).ok_or_else(|| s.unknown())?;
            let test = lanewise(move |a, _, _, _| (Space::of_generic(a) == space).into());
            return s.compute(Type::PREDICATE, &[Type::U64], test);
        }
        "bra" | "brx" | "ret" => {
            if s.name == "brx" {
                s.required(&["idx"])?;
                s.read(&[Type::U32])?;
            }
            let label = (s.name != "ret").then(|| s.label()).transpose()?;
            s.body.branch_to(label);
            Operation::Branch { targets: Vec::new(), uniform: s.flag("uni") }
        }
        "call" => {
            s.flag("uni");
            let results = s.slots()?;
            let callee = s.operand()?;
            let callee = s.resolve(callee, Type::U64)?.value;
            let arguments = s.slots()?;
            if s.operands_left() > 0 {
                s.label()?; // The prototype: the callee's own parameters are checked instead.
            }
            Operation::Call(Call { callee, arguments, results })
        }
        "alloca" => {
            s.write(&s.typed::<1>()?)?;
            s.read(&[Type::U64])?;
            let align = if s.operands_left() > 0 { s.immediate()?.max(8) } else { 8 };
            if !align.is_power_of_two() || align > MAX_ALIGN {
                refuse!("unsupported alignment {align}");
            }
            Operation::Allocate { align }
        }
        "stacksave" => s.write(&s.typed::<1>()?).map(|()| Operation::SaveStack)?,
        "stackrestore" => s.read(&s.typed::<1>()?).map(|()| Operation::RestoreStack)?,
        "exit" => Operation::Exit,
        "trap" | "brkpt" => Operation::Trap,
        // Warps run one at a time on one coherent memory, so these have nothing to do.
        "membar" | "fence" | "nanosleep" | "prefetch" | "prefetchu" => {
            s.ignore(|_| true);
            while s.operand().is_ok() {}
            Operation::Nothing
        }
        _ if s.types.first().is_some_and(|ty| ty.format.is_some()) => return real::decode(s),
        _ => return integer::decode(s),
    })
}

/// `mov`, which also packs and unpacks vectors.
fn copy(s: &mut Statement) -> Result<Operation> {
    let [ty] = s.typed()?;
    let part = |count: usize| Type::unsigned(ty.bits / count as u32);
    match (s.list_length(0), s.list_length(1)) {
        (Some(count @ (2 | 4)), None) if ty.bits >= 16 => {
            let part = part(count);
            s.write(&[part; 4][..count])?;
            s.read(&[ty])?;
            Ok(Operation::Compute(Box::new(move |[whole, ..], parts, mask| {
                for (index, values) in parts[..count].iter_mut().enumerate() {
                    EachLane(mask).for_each(|lane| values[lane] = whole[lane] >> (index as u32 * part.bits));
                }
            })))
        }
        (None, Some(count @ (2 | 4))) if ty.bits >= 16 => {
            let part = part(count);
            s.write(&[ty])?;
            s.read_vector(part, count)?;
            let join =
                move |a, b, c, d| [a, b, c, d][..count].iter().rev().fold(0, |all, x| all << part.bits | x);
            Ok(Operation::Compute(lanewise(join)))
        }
        _ => s.compute(ty, &[ty], Box::new(|[from, ..], [to, ..], _| *to = *from)),
    }
}

/// Orderings, scopes and cache hints, none of which changes a result here.
fn is_memory_hint(modifier: &str) -> bool {
    const HINTS: [&str; 18] = [
        "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", "cta", "cluster", "gpu",
        "sys", "ca", "cg", "cs", "lu", "cv", "wb", "wt",
    ];
    HINTS.contains(&modifier) || modifier.starts_with("L1::") || modifier.starts_with("L2::")
}

fn load_or_store(s: &mut Statement) -> Result<Operation> {
    let [ty] = s.typed()?;
    let has_policy = s.flag("L2::cache_hint");
    s.ignore(is_memory_hint);
    let space = s.take(Space::named).unwrap_or(Space::Generic);
    let count = s.one_of(&["v2", "v4"]).map_or(1, |vector| if vector == "v2" { 2 } else { 4 });
    let operation = if s.name == "st" {
        let address = s.address(space)?;
        s.read_vector(ty, count)?;
        Operation::Store(address)
    } else {
        s.write(&[ty; 4][..count])?;
        let cached = s.flag("nc") || s.name == "ldu";
        Operation::Load(s.address(space)?, if cached { Access::NonCoherentLoad } else { Access::Load })
    };
    if has_policy {
        s.operand()?;
    }
    Ok(operation)
}

fn atomic(s: &mut Statement) -> Result<Operation> {
    let [ty] = s.typed()?;
    s.ignore(|modifier| is_memory_hint(modifier) || modifier == "noftz");
    let space = s.take(Space::named).unwrap_or(Space::Generic);
    let name = s.required(&["add", "and", "or", "xor", "exch", "cas", "inc", "dec", "min", "max"])?;
    let update: Update = match (name, ty.format) {
        ("add", Some(format)) => {
            let flushes = format == Format::Single && space == Space::Global;
            let flush = move |x| if flushes { format.flush(x) } else { x };
            let add = move |a, b, _| flush(format.add(flush(a), flush(b), Rounding::Nearest));
            Box::new(move |old, x, _| real::each_half(ty, [old, x, 0], add))
        }
        (_, Some(_)) => return Err(s.unknown()),
        ("add", _) => Box::new(|old, x, _| old.wrapping_add(x)),
        ("and", _) => Box::new(|old, x, _| old & x),
        ("or", _) => Box::new(|old, x, _| old | x),
        ("xor", _) => Box::new(|old, x, _| old ^ x),
        ("exch", _) => Box::new(|_, x, _| x),
        ("cas", _) => Box::new(|old, expected, new| if old == expected { new } else { old }),
        ("inc", _) => Box::new(|old, x, _| if old >= x { 0 } else { old + 1 }),
        ("dec", _) => Box::new(|old, x, _| if old == 0 || old > x { x } else { old - 1 }),
        ("min", _) => Box::new(move |old, x, _| ty.number(old).min(ty.number(x)) as u64),
        _ => Box::new(move |old, x, _| ty.number(old).max(ty.number(x)) as u64),
    };
    if s.name == "atom" {
        s.write(&[ty])?;
    }
    let address = s.address(space)?;
    s.read(&[ty; 2][..if name == "cas" { 2 } else { 1 }])?;
    Ok(Operation::Atomic(address, ty, update))
}

fn barrier(s: &mut Statement) -> Result<Operation> {
    s.ignore(|modifier| matches!(modifier, "cta" | "aligned"));
    if s.flag("warp") {
        s.required(&["sync"])?;
        s.read(&[Type::U32])?;
        return Ok(Operation::Nothing);
    }
    let kind = match s.required(&["sync", "arrive", "red"])? {
        "sync" => BarrierKind::Sync,
        "arrive" => BarrierKind::Arrive,
        _ => match s.required(&["popc", "and", "or"])? {
            "popc" => BarrierKind::Count,
            "and" => BarrierKind::All,
            _ => BarrierKind::Any,
        },
    };
    let reduces = !matches!(kind, BarrierKind::Sync | BarrierKind::Arrive);
    if reduces {
        s.write(&s.typed::<1>()?)?;
    }
    s.read(&[Type::U32])?;
    if s.operands_left() > usize::from(reduces) {
        s.read(&[Type::U32])?
    } else {
        s.read_constant(0)
    }
    if reduces {
        s.read(&[Type::PREDICATE])?;
    }
    Ok(Operation::Barrier(kind))
}
