//! Holds the tables against `ptxas`, which is named by the variable `PTXAS` or is on the path.

use std::process::Command;

use xllc_ir::intrinsic::signature::kinds;

use super::{Choice, Form, families, form, matrix, table};
use crate::instructions::Space;
use crate::processors::{GPUS, Gpu};
use crate::subtarget::spell_version;

/// The types of the registers that hold a value of a kind.
fn registers_of(kind: &str) -> Vec<&'static str> {
    match kind {
        "i1" => vec!["pred"],
        "b8" | "b16" => vec!["b16"],
        "b32" | "i32" | "p6" => vec!["b32"],
        "i128" => vec!["b64"; 2],
        "v4i8" => vec!["b16"; 4],
        "imm" => vec!["imm"],
        _ if kind.starts_with('v') => vec!["b32"; kind[1..kind.len() - 3].parse().unwrap()],
        _ => vec!["b64"],
    }
}

/// A constant that the instruction takes.
fn constant_for(name: &str) -> &'static str {
    match name {
        _ if name.contains("tensormap.replace") || name.contains("tcgen05") => "0",
        _ if name.contains("L2") || name.contains("tensormap") => "128",
        _ => "32",
    }
}

/// Assembles a form for the first GPU and version that are said to have it, and gives any complaint.
fn complaint(name: &str, form: Form) -> Option<String> {
    let row = form.into_row(Space::Generic, 64);
    let (needs, mut syntax, mut registers) = (row.action.needs, row.action.syntax, String::new());
    while let Some((before, after)) = syntax.split_once('?') {
        let (choice, rest) = Choice::parse(after);
        syntax = format!("{before}{}{rest}", choice.pick(0).or(choice.pick(1)).unwrap());
    }
    let types: Vec<&str> = row.signature.split(':').flat_map(kinds).flat_map(registers_of).collect();
    for (index, &ty) in types.iter().enumerate().rev() {
        let operand = if ty == "imm" { constant_for(name).to_owned() } else { format!("%x{index}") };
        syntax = syntax.replace(&format!("${index}"), &operand);
        if ty != "imm" {
            registers += &format!(".reg .{ty} {operand};\n");
        }
    }
    let &Gpu { name: gpu, ptx: first, .. } = GPUS.iter().find(|gpu| gpu.features.has(needs.gpu)).unwrap();
    let version = spell_version(needs.ptx.max(first));
    let text = format!(
        ".version {version}\n.target {gpu}\n.address_size 64\n.entry k() {{\n{registers}{syntax}\nret;\n}}\n"
    );
    let ptxas = std::env::var_os("PTXAS").unwrap_or("ptxas".into());
    let arguments = [&format!("-arch={gpu}"), "-O0", "-o", "/dev/null", "--input-as-string", &text];
    let output = Command::new(ptxas).args(arguments).output().expect("ptxas");
    (!output.status.success())
        .then(|| format!("{name}: {syntax}\n{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn the_first_name_of_every_row_assembles() {
    let mut complaints = String::new();
    for pattern in table::NVVM.iter().map(|row| row.0).chain(families().map(|family| family.0)) {
        let mut pieces = pattern.split('{');
        let mut name = format!("nvvm.{}", pieces.next().unwrap());
        for (choices, rest) in pieces.map(|piece| piece.split_once('}').unwrap()) {
            name = name + choices.split([',', '=']).next().unwrap() + rest;
        }
        complaints.extend(complaint(&name, form(&name).unwrap()));
    }
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
fn matrices_have_as_many_registers_as_ptxas_wants() {
    let names = "wmma.m16n16k16.load.a.row.stride.f16 wmma.m32n8k16.load.b.col.bf16 wmma.m8n32k16.load.a.row.s8
        wmma.m16n16k8.load.a.row.tf32 wmma.m8n8k4.load.c.row.f64 wmma.m8n8k32.load.a.row.u4
        wmma.m16n16k16.store.d.col.stride.f16 wmma.m16n16k16.mma.row.col.f32.f16 wmma.m32n8k16.mma.col.row.bf16
        wmma.m16n16k16.mma.row.row.u8.satfinite wmma.m8n8k4.mma.row.col.rz.f64 wmma.m8n8k128.mma.xor.popc.row.col.b1
        mma.m8n8k4.col.row.f32.f16 mma.m16n8k8.row.col.f16.f16 mma.m16n8k16.row.col.f32.f32 mma.m16n8k16.row.col.bf16
        mma.m16n8k8.row.col.tf32 mma.m8n8k4.row.col.f64 mma.m16n8k32.row.col.satfinite.s8.u8 mma.m8n8k32.row.col.u4
        mma.and.popc.m16n8k256.row.col.b1 mma.m16n8k32.row.col.f32.e4m3.e5m2.f32
        ldmatrix.sync.aligned.m8n8.x4.trans.b16 stmatrix.sync.aligned.m8n8.x2.b16
        ldmatrix.sync.aligned.m16n16.x2.trans.b8 ldmatrix.sync.aligned.m8n16.x4.b8x16.b4x16_p64
        stmatrix.sync.aligned.m16n8.x4.trans.b8";
    for name in names.split_whitespace() {
        let form = matrix::form(&format!("nvvm.{name}")).unwrap_or_else(|| panic!("{name} is unknown"));
        assert_eq!(complaint(name, form), None);
    }
}
