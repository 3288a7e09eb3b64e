//! The intrinsics of the tensor cores: `wmma`, `mma`, `ldmatrix` and `stmatrix`.
//!
//! A matrix is spread over the 32 threads of a warp, so its shape and element decide how many registers each has.

use xllc_backend::intrinsics::Effect;
use xllc_ir::intrinsic::pattern::{fill, matches};

use super::Form;
use crate::processors::{Needs, SM_70, SM_72, SM_75, SM_80, SM_89, SM_90, SMALL_FLOATS, needs};

pub(super) fn form(name: &str) -> Option<Form> {
    let name = name.strip_prefix("nvvm.")?;
    let (signature, syntax, needs) = wmma(name).or_else(|| mma(name)).or_else(|| move_matrices(name))?;
    Some(Form { signature, syntax, effect: Effect::Convergent, needs })
}

/// The signature and the syntax.
type Parts = (String, String, Needs);

#[derive(Clone, Copy)]
struct Shape {
    rows: u32,
    columns: u32,
    depth: u32,
}

/// A thread's share of a matrix.
#[derive(Clone, Copy)]
struct Fragment {
    kind: &'static str,
    count: u32,
}

fn element_bits(element: &str) -> Option<u32> {
    Some(match element {
        "b1" => 1,
        "s4" | "u4" => 4,
        "s8" | "u8" | "e4m3" | "e5m2" => 8,
        "f16" | "bf16" => 16,
        "tf32" | "f32" | "s32" => 32,
        "f64" => 64,
        _ => return None,
    })
}

impl Shape {
    /// Reads `mMnNkK`.
    fn parse(text: &str) -> Option<Self> {
        let (rows, rest) = text.strip_prefix('m')?.split_once('n')?;
        let (columns, depth) = rest.split_once('k')?;
        let size = |text: &str| {
            text.parse::<u32>().ok().filter(|size| size.is_power_of_two() && (4..=256).contains(size))
        };
        Some(Self { rows: size(rows)?, columns: size(columns)?, depth: size(depth)? })
    }

    /// `matrix` is `a`, `b`, or anything else for an accumulator. The elements are held `copies` times over.
    fn fragment(self, matrix: &str, element: &str, copies: u32) -> Option<Fragment> {
        let elements = match matrix {
            "a" => self.rows * self.depth,
            "b" => self.depth * self.columns,
            _ => self.rows * self.columns,
        };
        let (kind, register_bits) = if element == "f64" { ("b64", 64) } else { ("b32", 32) };
        let count = copies * elements * element_bits(element)? / (32 * register_bits);
        (1..=8).contains(&count).then_some(Fragment { kind, count })
    }

    /// Factors of `half` always take eight registers in `wmma`.
    fn wmma_fragment(self, matrix: &str, element: &str) -> Option<Fragment> {
        let is_repeated = element == "f16" && matches!(matrix, "a" | "b");
        if is_repeated { Some(Fragment { kind: "b32", count: 8 }) } else { self.fragment(matrix, element, 1) }
    }
}

/// The operands from `next` on, in braces.
fn list(fragment: Fragment, next: &mut u32) -> String {
    let names: Vec<String> = (*next..*next + fragment.count).map(|index| format!("${index}")).collect();
    *next += fragment.count;
    format!("{{{}}}", names.join(", "))
}

/// The signature and the operands of `d = a * b + c`.
fn product(fragments: [Fragment; 4]) -> (String, String) {
    let mut next = 0;
    let [d, a, b, c] = fragments.map(|each| format!("{}*{}", each.kind, each.count));
    (format!("{d}:{a},{b},{c}"), fragments.map(|each| list(each, &mut next)).join(", "))
}

fn wmma_needs(shape: Shape, element: &str) -> Needs {
    match element {
        "bf16" | "tf32" | "f64" => needs(SM_80, 70),
        "f32" if shape.depth == 8 => needs(SM_80, 70),
        _ if shape.depth >= 32 => needs(SM_75, 63),
        "s8" | "u8" | "s32" => needs(SM_72, 63),
        _ => needs(SM_70, 63),
    }
}

fn wmma(name: &str) -> Option<Parts> {
    let (geometry, rest) = name.strip_prefix("wmma.")?.split_once('.')?;
    let shape = Shape::parse(geometry)?;
    let moves =
        "{load.a,load.b,load.c,store.d}.{row,col}{,.stride}.{f16,f32,f64,bf16,tf32,s32,s8,u8,s4,u4,b1}";
    if let Some(&[action, layout, stride, element]) = matches(moves, rest).as_deref() {
        let fragment = shape.wmma_fragment(&action[action.len() - 1..], element)?;
        let (values, count) = (format!("{}*{}", fragment.kind, fragment.count), fragment.count);
        let (mut signature, mut operands) = match action {
            "store.d" => (format!(":p,{values}"), format!("[$0], {}", list(fragment, &mut 1))),
            _ => (format!("{values}:p"), format!("{}, [${count}]", list(fragment, &mut 0))),
        };
        if !stride.is_empty() {
            signature += ",b32";
            operands += &format!(", ${}", count + 1);
        }
        let syntax = format!("wmma.{action}.sync.aligned.{layout}.{geometry}#a.{element} {operands}");
        return Some((signature, syntax, wmma_needs(shape, element)));
    }
    let products = "mma{,.xor.popc,.and.popc}.{row,col}.{row,col}{,.rn,.rz,.rm,.rp}.\
        {f16.f16,f16.f32,f32.f16,f32.f32,f64,bf16,tf32,s8,u8,s4,u4,b1}{,.satfinite}";
    let found = matches(products, rest)?;
    let (factor, result, addend) = match (found[4], found[4].split_once('.')) {
        (_, Some((result, addend))) => ("f16", result, addend),
        (factor, None) => (factor, accumulator(factor), accumulator(factor)),
    };
    let fragment = |matrix: &str, element: &str| shape.wmma_fragment(matrix, element);
    let (signature, operands) = product([
        fragment("d", result)?,
        fragment("a", factor)?,
        fragment("b", factor)?,
        fragment("c", addend)?,
    ]);
    let types =
        if factor == "f16" { found[4].to_owned() } else { format!("{result}.{factor}.{factor}.{addend}") };
    let syntax =
        fill(&format!("wmma.mma<0>.sync.aligned.<1>.<2>.{geometry}<3>.{types}<5> {operands}"), &found);
    Some((
        signature,
        syntax,
        if found[0] == ".and.popc" { needs(SM_80, 71) } else { wmma_needs(shape, factor) },
    ))
}

fn accumulator(factor: &str) -> &'static str {
    match factor {
        "f64" => "f64",
        "bf16" | "tf32" => "f32",
        _ => "s32",
    }
}

fn mma(name: &str) -> Option<Parts> {
    let rest = name.strip_prefix("mma")?;
    let operation = [".xor.popc", ".and.popc"].into_iter().find(|each| rest.starts_with(each)).unwrap_or("");
    let mut words = rest[operation.len()..].strip_prefix('.')?.split('.').peekable();
    let (geometry, layouts) = (words.next()?, [words.next()?, words.next()?]);
    let shape =
        Shape::parse(geometry).filter(|_| layouts.iter().all(|each| matches!(*each, "row" | "col")))?;
    let saturation = words.next_if_eq(&"satfinite").map_or("", |_| ".satfinite");
    let [result, first, second, addend] = match words.collect::<Vec<_>>()[..] {
        [result @ ("f16" | "f32"), addend @ ("f16" | "f32")] => [result, "f16", "f16", addend],
        [factor] => [accumulator(factor), factor, factor, accumulator(factor)],
        [first, second] => ["s32", first, second, "s32"],
        [result, first, second, addend] => [result, first, second, addend],
        _ => return None,
    };
    // In this oldest shape, a warp computes four products at once.
    let copies = if geometry == "m8n8k4" && first == "f16" { 4 } else { 1 };
    let fragment = |matrix: &str, element: &str| shape.fragment(matrix, element, copies);
    let (signature, operands) = product([
        fragment("d", result)?,
        fragment("a", first)?,
        fragment("b", second)?,
        fragment("c", addend)?,
    ]);
    let needs = match (geometry, first) {
        _ if operation == ".and.popc" => needs(SM_80, 71),
        (_, "e4m3" | "e5m2") => needs(SM_89, 84),
        ("m8n8k4", "f16") => needs(SM_70, 64),
        ("m16n8k8", "f16") | ("m8n8k16" | "m8n8k32", _) => needs(SM_75, 65),
        ("m8n8k128", _) => needs(SM_75, 70),
        (_, "f64") if shape.rows == 16 => needs(SM_90, 78),
        _ => needs(SM_80, 70),
    };
    let (layouts, types) = (layouts.join("."), format!("{result}.{first}.{second}.{addend}{operation}"));
    Some((signature, format!("mma.sync.aligned.{geometry}.{layouts}{saturation}.{types} {operands}"), needs))
}

const MATRIX_MOVES: [&str; 4] = [
    "{ld,st}matrix.sync.aligned.{m8n8}.x{1,2,4}{,.trans}.{b16}",
    "{ld}matrix.sync.aligned.{m16n16}.x{1,2}{.trans}.{b8,b8x16.b6x16_p32,b8x16.b4x16_p64}",
    "{ld}matrix.sync.aligned.{m8n16}.x{1,2,4}{}.{b8x16.b6x16_p32,b8x16.b4x16_p64}",
    "{st}matrix.sync.aligned.{m16n8}.x{1,2,4}{.trans}.{b8}",
];

fn move_matrices(name: &str) -> Option<Parts> {
    let found = MATRIX_MOVES.iter().find_map(|pattern| matches(pattern, name))?;
    let count = found[2].parse::<u32>().ok()? * if found[1] == "m16n16" { 2 } else { 1 };
    let (fragment, mnemonic) =
        (Fragment { kind: "b32", count }, fill("<0>matrix.sync.aligned.<1>.x<2><3>#a.<4>", &found));
    let of_bytes = Some(needs(SMALL_FLOATS, 86)).filter(|_| found[4] != "b16");
    Some(match found[0] {
        "ld" => (
            format!("b32*{count}:p"),
            format!("{mnemonic} {}, [${count}]", list(fragment, &mut 0)),
            of_bytes.unwrap_or(needs(SM_75, 65)),
        ),
        _ => (
            format!(":p,b32*{count}"),
            format!("{mnemonic} [$0], {}", list(fragment, &mut 1)),
            of_bytes.unwrap_or(needs(SM_90, 78)),
        ),
    })
}
