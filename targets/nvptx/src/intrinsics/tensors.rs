//! The tensor memory accelerator of Hopper, and the tensor cores of Blackwell with their own memory.

use xllc_backend::intrinsics::Effect::{Convergent, Ordered};
use xllc_ir::intrinsic::pattern::fill;

use super::operands::{Operands, braced};
use super::{Family, Form};
use crate::processors::{BLACKWELL_CORES, Needs, REDUCING_LOADS, SM_90, SM_100, TCGEN05, TCGEN05_A, needs};

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = &[
    ("cp.async.bulk.tensor.{g2s,g2s.cta,prefetch}.{tile}.{1,2,3,4,5}d", tensor_load),
    ("cp.async.bulk.tensor.{g2s,g2s.cta,prefetch}.{tile.gather4=tile::gather4}.{2}d", tensor_load),
    ("cp.async.bulk.tensor.{g2s,g2s.cta,prefetch}.{im2col,im2col.w=im2col::w,im2col.w.128=im2col::w::128}.{3,4,5}d", tensor_load),
    ("cp.async.bulk.tensor.{s2g=,reduce.add=.add,reduce.min=.min,reduce.max=.max,reduce.inc=.inc,reduce.dec=.dec,reduce.and=.and,reduce.or=.or,reduce.xor=.xor}.{tile}.{1,2,3,4,5}d", tensor_store),
    ("cp.async.bulk.tensor.{s2g=,reduce.add=.add,reduce.min=.min,reduce.max=.max,reduce.inc=.inc,reduce.dec=.dec,reduce.and=.and,reduce.or=.or,reduce.xor=.xor}.{im2col=im2col_no_offs}.{3,4,5}d", tensor_store),
    ("cp.async.bulk.tensor.{s2g=}.{tile.scatter4=tile::scatter4}.{2}d", tensor_store),
    ("tcgen05.{ld,st}.{16x64b,32x32b,16x32bx2}.x{1,2,4,8,16,32,64,128}", move_tensor_memory),
    ("tcgen05.{ld,st}.{16x128b}.x{1,2,4,8,16,32,64}", move_tensor_memory),
    ("tcgen05.{ld,st}.{16x256b}.x{1,2,4,8,16,32}", move_tensor_memory),
    ("tcgen05.ld.red.{32x32b,16x32bx2}.x{2,4,8,16,32,64,128}.{f32,i32}", load_and_reduce),
    ("tcgen05.mma{,.sp}.{shared}{,.scale_d}{,.disable_output_lane.cg1=1,.disable_output_lane.cg2=2}{}", product),
    ("tcgen05.mma{,.sp}.{tensor}{,.scale_d}{,.disable_output_lane.cg1=1,.disable_output_lane.cg2=2}{,.ashift}", product),
    ("tcgen05.mma{,.sp}.{shared,tensor}.{mxf8f6f4,mxf4}.block_scale{,.block32}", scaled_product),
    ("tcgen05.mma{,.sp}.{shared,tensor}.{mxf4nvf4}.block_scale{.block16,.block32}", scaled_product),
    ("tcgen05.mma.ws{,.sp}.{shared,tensor}{,.zero_col_mask}", stationary_product),
];

const KINDS: &str = "(f16/tf32/f8f6f4/i8)";
const GROUPS: &str = "(!/1/2)";
const COLLECTOR_USES: &str = "(discard/lastuse/fill/use)";

fn number(text: &str) -> u32 {
    text.parse().expect("the pattern has a number")
}

/// A tensor's map, with the coordinates in it.
fn place_in_tensor(operands: &mut Operands, mode: &str, dimensions: &str) -> String {
    let count = if mode.ends_with('4') { 5 } else { number(dimensions) };
    let map = operands.one("p0");
    format!("[{map}, {}]", braced(&operands.several("b32", count)))
}

fn tensor_needs(mode: &str) -> Needs {
    if mode.contains("::") { BLACKWELL_CORES } else { needs(SM_90, 80) }
}

fn tensor_load(found: &[&str]) -> Form {
    let (&[kind, mode, dimensions], mut operands) = (found, Operands::default()) else { unreachable!() };
    let [to, barrier] = match kind {
        "prefetch" => Default::default(),
        _ => [operands.address(if kind == "g2s" { "p7" } else { "p3" }), operands.address("p3")],
    };
    let from = place_in_tensor(&mut operands, mode, dimensions);
    let offsets = match mode {
        "im2col" => format!(", {}", braced(&operands.several("b16", number(dimensions) - 2))),
        _ if mode.starts_with("im2col") => format!(", {}", braced(&operands.several("b16", 2))),
        _ => String::new(),
    };
    let blocks = if kind == "g2s" { operands.one("b16") } else { String::new() };
    let hint = operands.one("b64");
    let multicasts = if kind == "g2s" { operands.switch() } else { String::new() };
    let hinted = operands.switch();
    let (hint_word, hint) = (format!("{hinted}(/.L2::cache_hint)"), format!("{hinted}(/, {hint})"));
    let copy = |space: &str| {
        format!(
            "cp.async.bulk.tensor.{dimensions}d.shared::{space}.global.{mode}.mbarrier::complete_tx::bytes"
        )
    };
    let syntax = match kind {
        "prefetch" => format!(
            "cp.async.bulk.prefetch.tensor.{dimensions}d.L2.global.{mode}{hint_word} {from}{offsets}{hint}"
        ),
        "g2s.cta" => format!("{}{hint_word} {to}, {from}, {barrier}{offsets}{hint}", copy("cta")),
        _ => format!(
            "{}{multicasts}(/.multicast::cluster){hint_word}{}(/.cta_group::1/.cta_group::2) \
             {to}, {from}, {barrier}{offsets}{multicasts}(/, {blocks}){hint}",
            copy("cluster"),
            operands.switch(),
        ),
    };
    let needs = match kind {
        "g2s.cta" if mode.contains("::") && !mode.ends_with("128") => needs(SM_100, 86),
        "g2s.cta" => Needs { ptx: 86, ..tensor_needs(mode) },
        _ => tensor_needs(mode),
    };
    operands.form(syntax, Convergent, needs)
}

fn tensor_store(found: &[&str]) -> Form {
    let (&[operation, mode, dimensions], mut operands) = (found, Operands::default()) else { unreachable!() };
    let (from, to) = (operands.address("p3"), place_in_tensor(&mut operands, mode, dimensions));
    let (hint, hinted) = (operands.one("b64"), operands.switch());
    let syntax = format!(
        "cp{}.async.bulk.tensor.{dimensions}d.global.shared::cta{operation}.{mode}.bulk_group\
         {hinted}(/.L2::cache_hint) {to}, {from}{hinted}(/, {hint})",
        if operation.is_empty() { "" } else { ".reduce" },
    );
    operands.form(syntax, Convergent, tensor_needs(mode))
}

fn move_tensor_memory(found: &[&str]) -> Form {
    let (&[direction, shape, repeats], mut operands) = (found, Operands::default()) else { unreachable!() };
    let lanes = number(repeats)
        * [("16x128b", 2), ("16x256b", 4)].iter().find(|each| each.0 == shape).map_or(1, |each| each.1);
    let loaded = (direction == "ld").then(|| operands.vector_result("i32", lanes));
    let mut place = operands.address("p6");
    if shape == "16x32bx2" {
        place = format!("{place}, {}", operands.one("imm"));
    }
    let (packing, list) = match loaded {
        Some(registers) => ("pack", format!("{registers}, {place}")),
        None => ("unpack", format!("{place}, {}", operands.vector(lanes))),
    };
    let mnemonic = fill("tcgen05.<0>.sync.aligned.<1>.x<2>", found);
    let syntax = format!("{mnemonic}{}(/.{packing}::16b).b32 {list}", operands.switch());
    operands.form(syntax, Convergent, BLACKWELL_CORES)
}

/// A load that also gives the least or the greatest of its words.
fn load_and_reduce(found: &[&str]) -> Form {
    let (&[shape, lanes, element], mut operands) = (found, Operands::default()) else { unreachable!() };
    let words = operands.vector_result(element, number(lanes));
    let (extreme, mut place) = (operands.results(element, 1).concat(), operands.address("p6"));
    if shape == "16x32bx2" {
        place = format!("{place}, {}", operands.one("imm"));
    }
    let which = operands.switch();
    let ty = match element {
        "f32" => format!("{}(/.abs){}(/.NaN).f32", operands.switch(), operands.switch()),
        _ => ".u32".to_owned(),
    };
    let syntax = format!(
        "tcgen05.ld.red.sync.aligned.{shape}.x{lanes}.{which}(min/max){ty} {words}, {extreme}, {place}"
    );
    operands.form(syntax, Convergent, needs(REDUCING_LOADS, 88))
}

/// What every product starts with: its syntax up to the instruction's descriptor, and the predicate that says whether
/// it accumulates.
fn factors(operands: &mut Operands, sparsity: &str, left_memory: &str) -> [String; 2] {
    let result = operands.address("p6");
    let left = if left_memory == "tensor" { operands.address("p6") } else { operands.one("b64") };
    let (right, descriptor, accumulates) = (operands.one("b64"), operands.one("b32"), operands.one("pred"));
    let pattern = if sparsity.is_empty() { String::new() } else { format!("{}, ", operands.address("p6")) };
    [format!("{result}, {left}, {right}, {pattern}{descriptor}"), accumulates]
}

fn product(found: &[&str]) -> Form {
    let (&[sparsity, left_memory, scales, fixed_group, shift], mut operands) = (found, Operands::default())
    else {
        unreachable!()
    };
    let [factors, accumulates] = factors(&mut operands, sparsity, left_memory);
    let scale = if scales.is_empty() { String::new() } else { format!(", {}", operands.one("imm")) };
    let disabled = if fixed_group.is_empty() {
        String::new()
    } else {
        format!(", {}", operands.vector(4 * number(fixed_group)))
    };
    let kind = operands.switch() + if scales.is_empty() { KINDS } else { "(f16/tf32)" };
    let group = if fixed_group.is_empty() { operands.switch() + GROUPS } else { fixed_group.to_owned() };
    let uses = operands.switch() + if shift.is_empty() { COLLECTOR_USES } else { "(discard/lastuse)" };
    let syntax = format!(
        "tcgen05.mma{sparsity}.cta_group::{group}.kind::{kind}.collector::a::{uses}{shift} \
         {factors}{disabled}, {accumulates}{scale}"
    );
    operands.form(syntax, Ordered, BLACKWELL_CORES)
}

fn scaled_product(found: &[&str]) -> Form {
    let (&[sparsity, left_memory, kind, block], mut operands) = (found, Operands::default()) else {
        unreachable!()
    };
    let [factors, accumulates] = factors(&mut operands, sparsity, left_memory);
    let scales = format!("{}, {}", operands.address("p6"), operands.address("p6"));
    let (group, uses) = (operands.switch(), operands.switch());
    let syntax = format!(
        "tcgen05.mma{sparsity}.cta_group::{group}{GROUPS}.kind::{kind}.block_scale{block}\
         .collector::a::{uses}{COLLECTOR_USES} {factors}, {scales}, {accumulates}"
    );
    let gpu = if !sparsity.is_empty() && kind != "mxf8f6f4" { TCGEN05_A } else { TCGEN05 };
    operands.form(syntax, Ordered, needs(gpu, 88))
}

/// The right factor stays in the cores between products.
fn stationary_product(found: &[&str]) -> Form {
    let (&[sparsity, left_memory, zeroes], mut operands) = (found, Operands::default()) else {
        unreachable!()
    };
    let [factors, accumulates] = factors(&mut operands, sparsity, left_memory);
    let columns = if zeroes.is_empty() { String::new() } else { format!(", {}", operands.one("b64")) };
    let [kind, buffer, uses] = [(); 3].map(|()| operands.switch());
    let syntax = format!(
        "tcgen05.mma.ws{sparsity}.cta_group::1.kind::{kind}{KINDS}.collector::b{buffer}(0/1/2/3)::{uses}{COLLECTOR_USES} \
         {factors}, {accumulates}{columns}"
    );
    operands.form(syntax, Ordered, BLACKWELL_CORES)
}
