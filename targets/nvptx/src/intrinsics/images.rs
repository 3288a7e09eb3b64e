//! Textures and surfaces, which are reached through their 64-bit handles.

use xllc_backend::intrinsics::Effect::{Ordered, Reads};

use super::operands::{Operands, braced};
use super::{Family, Form};
use crate::processors::{ALWAYS, ANY_GPU, needs};

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = &[
    ("tex{.unified,}.{1d,2d,3d,1d.array=a1d,2d.array=a2d,cube,cube.array=acube}{,.level,.grad}.v4{f32,s32,u32}.{f32}", texture),
    ("tex{.unified,}.{1d,2d,3d,1d.array=a1d,2d.array=a2d}{}.v4{f32,s32,u32}.{s32}", texture),
    ("tld4{.unified,}.{r,g,b,a}.2d.v4{f32,s32,u32}.f32", gather),
    ("{suld=suld.b,sust.b}.{1d,2d,3d,1d.array=a1d,2d.array=a2d}.{,v2,v4}i{8,16,32}.{trap,clamp,zero}", surface),
    ("{suld=suld.b,sust.b}.{1d,2d,3d,1d.array=a1d,2d.array=a2d}.{,v2}i{64}.{trap,clamp,zero}", surface),
    ("{sust.p}.{1d,2d,3d,1d.array=a1d,2d.array=a2d}.{,v2,v4}i{32}.{trap}", surface),
];

fn dimensions(geometry: &str) -> u32 {
    match geometry.trim_start_matches('a') {
        "1d" => 1,
        "2d" => 2,
        _ => 3,
    }
}

/// PTX has no vectors of three, so the last is repeated.
fn padded(mut operands: Vec<String>) -> String {
    if let [_, _, last] = &operands[..] {
        operands.push(last.clone());
    }
    braced(&operands)
}

/// The handles, the layer of an array, and the coordinates.
fn place(operands: &mut Operands, has_sampler: bool, geometry: &str) -> String {
    let handles = operands.several("i64", 1 + u32::from(has_sampler)).join(", ");
    let count = u32::from(geometry.starts_with('a')) + dimensions(geometry);
    format!("[{handles}, {}]", padded(operands.several("b32", count)))
}

fn texture(found: &[&str]) -> Form {
    let (&[unified, geometry, detail, texel, coordinate], mut operands) = (found, Operands::default()) else {
        unreachable!()
    };
    let (texels, place) =
        (braced(&operands.results("b32", 4)), place(&mut operands, unified.is_empty(), geometry));
    let mut gradient = || padded(operands.several("f32", dimensions(geometry)));
    let rest = match detail {
        ".grad" => format!(", {}, {}", gradient(), gradient()),
        ".level" => format!(", {}", operands.one("f32")),
        _ => String::new(),
    };
    let syntax = format!("tex{detail}.{geometry}.v4.{texel}.{coordinate} {texels}, {place}{rest}");
    let is_late = detail == ".grad" && geometry.ends_with("cube");
    operands.form(syntax, Reads, if is_late { needs(ANY_GPU, 43) } else { ALWAYS })
}

fn gather(found: &[&str]) -> Form {
    let (&[unified, channel, texel], mut operands) = (found, Operands::default()) else { unreachable!() };
    let (texels, place) =
        (braced(&operands.results("b32", 4)), place(&mut operands, unified.is_empty(), "2d"));
    operands.form(format!("tld4.{channel}.2d.v4.{texel}.f32 {texels}, {place}"), Reads, ALWAYS)
}

fn surface(found: &[&str]) -> Form {
    let (&[operation, geometry, vector, bits, clamp], mut operands) = (found, Operands::default()) else {
        unreachable!()
    };
    let lanes = vector.strip_prefix('v').and_then(|lanes| lanes.parse().ok()).unwrap_or(1);
    let kind = format!("b{}", if bits == "8" { "16" } else { bits });
    let loaded = operation.starts_with("suld").then(|| braced(&operands.results(&kind, lanes)));
    let place = place(&mut operands, false, geometry);
    let list = match loaded {
        Some(registers) => format!("{registers}, {place}"),
        None => format!("{place}, {}", braced(&operands.several(&kind, lanes))),
    };
    let vector = if lanes > 1 { format!(".{vector}") } else { String::new() };
    operands.form(format!("{operation}.{geometry}{vector}.b{bits}.{clamp} {list}"), Ordered, ALWAYS)
}
