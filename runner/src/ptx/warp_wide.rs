//! Instructions that look across a warp's lanes. Only active lanes take part.

use super::instruction::{Computation, Lanes, Operation};
use super::statement::Statement;
use super::types::Type;
use crate::bits::{EachLane, junk};
use crate::error::Result;

const U32: Type = Type::U32;

/// Gives each lane two results from all lanes' values, its own number and the lanes that take part with it.
fn among_members(compute: impl Fn(&Lanes, usize, u64) -> (u64, bool) + 'static) -> Computation {
    Box::new(move |[values, members, ..], [first, second, ..], active| {
        for lane in EachLane(active) {
            let (value, flag) = compute(values, lane, members[lane] & active);
            (first[lane], second[lane]) = (value, flag.into());
        }
    })
}

fn lanes_equal_to(wanted: u64, values: &Lanes, members: u64) -> u64 {
    EachLane(members).filter(|&lane| values[lane] == wanted).fold(0, |all, lane| all | 1 << lane)
}

pub fn decode(s: &mut Statement) -> Result<Operation> {
    let [ty] = s.typed()?;
    let has_members = s.flag("sync");
    let (result, sources, computation): (Type, &[Type], Computation) = match s.name {
        "activemask" => (ty, &[], Box::new(|_, [out, ..], active| out.fill(active))),
        "shfl" => (ty, &[U32; 3], shuffle(s.required(&["up", "down", "bfly", "idx"])?)),
        "vote" => {
            let decide: fn(u64, u64) -> u64 = match s.required(&["all", "any", "uni", "ballot"])? {
                "all" => |votes, members| (votes == members).into(),
                "any" => |votes, _| (votes != 0).into(),
                "uni" => |votes, members| (votes == 0 || votes == members).into(),
                _ => |votes, _| votes,
            };
            let vote = move |values: &Lanes, _, members| {
                (decide(lanes_equal_to(1, values, members), members), false)
            };
            (ty, &[Type::PREDICATE], among_members(vote))
        }
        "match" => {
            let any = s.required(&["any", "all"])? == "any";
            let matching = move |values: &Lanes, lane: usize, members| {
                let same = lanes_equal_to(values[lane], values, members);
                (if any || same == members { same } else { 0 }, same == members)
            };
            (U32, &[ty], among_members(matching))
        }
        _ => {
            let join: fn(i128, i128) -> i128 = match s.required(&["add", "min", "max", "and", "or", "xor"])? {
                _ if ty.format.is_some() => return Err(s.unknown()),
                "add" => |a, b| a + b,
                "min" => i128::min,
                "max" => i128::max,
                "and" => |a, b| a & b,
                "or" => |a, b| a | b,
                _ => |a, b| a ^ b,
            };
            let reduce = move |values: &Lanes, _, members| {
                (
                    EachLane(members).map(|lane| ty.number(values[lane])).reduce(join).unwrap_or(0) as u64,
                    false,
                )
            };
            (ty, &[ty], among_members(reduce))
        }
    };
    s.write_with_predicate(result)?;
    s.read(sources)?;
    if has_members {
        s.read(&[U32])?
    } else {
        s.read_constant(u32::MAX.into())
    }
    Ok(Operation::Compute(computation))
}

fn shuffle(mode: &str) -> Computation {
    let upward = mode == "up";
    let choose: fn(i64, i64, i64) -> i64 = match mode {
        "up" => |lane, b, _| lane - b,
        "down" => |lane, b, _| lane + b,
        "bfly" => |lane, b, _| lane ^ b,
        _ => |lane, b, segment| lane & segment | b & !segment,
    };
    Box::new(move |[values, b, c, _], [out, in_range, ..], active| {
        for lane in EachLane(active) {
            let (clamp, segment) = (c[lane] as i64 & 31, c[lane] as i64 >> 8 & 31);
            let bound = lane as i64 & segment | clamp & !segment;
            let other = choose(lane as i64, b[lane] as i64 & 31, segment);
            let valid = if upward { other >= bound } else { other <= bound };
            let from = if valid { other as usize } else { lane };
            out[lane] = if active >> from & 1 == 1 { values[from] } else { junk(from) };
            in_range[lane] = valid.into();
        }
    })
}
