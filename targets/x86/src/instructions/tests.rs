//! Prints every row with many operands, and compares its encoding with what `llvm-mc` makes of the text.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::{Address, Condition, Field, Form, Modifiers, Place, Properties, Size, X};
use crate::assemble::AttSyntax;
use crate::encode::encode_form;
use crate::print::print_form;
use crate::registers::XMM0;

fn register(field: Field, number: u16) -> Reg {
    Reg::physical(number + if field.width == b'x' { XMM0 } else { 0 }, 1)
}

fn symbol() -> Operand {
    Operand::symbol(Symbol::Pool(0), 0)
}

fn addresses() -> Vec<Address> {
    let reg = |number| Reg::physical(number, 1);
    let mut all = vec![
        Address::of_symbol(symbol()),
        Address { modifiers: Modifiers::FS, ..Address::based(Operand::Undef, 40) },
        Address::based(Operand::Undef, 8).indexed(reg(12), 3),
        Address::based(reg(13), 0).indexed(reg(5), 1),
        Address::based(reg(4), 128).indexed(reg(9), 2),
        Address::based(reg(3), -128),
    ];
    all.extend([0, 4, 5, 12, 13].map(|base| Address::based(reg(base), 0)));
    all
}

fn forms(x: X) -> Vec<Form> {
    let row = x.row();
    let sizes = match (row.is_sized, row.has(Properties::BYTE)) {
        (false, _) => &Size::ALL[2..3],
        (true, false) => &Size::ALL[2..],
        (true, true) => &Size::ALL[..],
    };
    let mut places: Vec<(u16, Place)> = Vec::new();
    if !row.has(Properties::MEMORY) {
        // An exchange with `rax` has a shorter form, which is not used.
        let first = if x == X::ExchangeRegisters { 2 } else { 0 };
        places.extend(
            [(1, first), (6, 9), (14, 7)].map(|(other, own)| (other, register(row.place, own).into())),
        );
    }
    if !row.has(Properties::REGISTER) && row.place.role != 0 {
        places.extend(
            addresses()
                .into_iter()
                .zip([1, 7, 10].into_iter().cycle())
                .map(|(address, other)| (other, address.into())),
        );
    }
    let mut forms = Vec::new();
    for (&size, &(other, place)) in
        sizes.iter().flat_map(|size| places.iter().map(move |place| (size, place)))
    {
        let immediates: Vec<Option<Operand>> = match (row.immediate.width, size) {
            (0, _) => vec![None],
            (b'o', _) => vec![Some(symbol())],
            (b'q', _) => vec![Some((1i64 << 40).into())],
            (b'b', _) | (_, Size::Byte) => vec![Some(1.into()), Some(7.into())],
            _ => vec![Some(1.into()), Some((-128).into()), Some(1000.into())],
        };
        for immediate in immediates {
            let mut form = Form { immediate, ..x.sized(size) };
            let on_memory = matches!(place, Place::Memory(_));
            form.register = row.reads_register().then(|| register(row.register, other));
            form.result = row.result(on_memory).map(|field| match place {
                Place::Register(reg) if field == row.place => reg,
                _ => register(field, other),
            });
            if on_memory || row.reads_place() {
                form.place = place;
            }
            if matches!(x, X::ExchangeAdd | X::CompareExchange) {
                form = form.modified(Modifiers::LOCK);
            }
            let conditions = if row.mnemonic.ends_with('?') { 16 } else { 1 };
            forms.extend((0..conditions).map(|number| form.when(Condition(number))));
        }
    }
    forms
}

/// The bytes of `.text`, with zeros for what the linker fills in.
fn assemble(text: &[u8]) -> Vec<u8> {
    let script = "/usr/lib/llvm-22/bin/llvm-mc -triple=x86_64-linux -filetype=obj | \
                  /usr/lib/llvm-22/bin/llvm-objcopy -O binary --only-section=.text - -";
    let mut child =
        Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && !output.stdout.is_empty(),
        "llvm-mc 22 is missing, or refused the text"
    );
    output.stdout
}

#[test]
fn every_row_encodes_as_llvm_mc_assembles_it() {
    let (mut text, mut expected) = (Text::default(), Vec::new());
    for &x in X::ALL.iter().filter(|x| !x.row().mnemonic.is_empty()) {
        let forms = forms(x);
        assert!(!forms.is_empty(), "{x:?} has no form");
        for form in forms {
            let (start, mut bytes) = (text.bytes.len(), Vec::new());
            print_form(&mut text, &form, &|text: &mut Text, _| _ = text.str("outside"));
            encode_form(&mut bytes, &form);
            expected.push((String::from_utf8_lossy(&text.bytes[start..]).into_owned(), bytes));
        }
    }
    let assembled = assemble(&text.bytes);
    let mut rest = &assembled[..];
    for (line, bytes) in expected {
        assert_eq!(rest[..bytes.len().min(rest.len())], bytes, "{line}");
        rest = &rest[bytes.len()..];
    }
    assert!(rest.is_empty());
}

#[test]
fn a_form_survives_the_trip_through_machine_ir() {
    for form in X::ALL.iter().flat_map(|&x| forms(x)) {
        assert_eq!(Form::of(&form.inst()), Some(form));
    }
}

#[test]
fn printed_instructions_are_read_back_to_the_same_bytes() {
    // These are not instructions, or have a twin with the same spelling.
    let is_skipped = |x: X| x.row().mnemonic.is_empty() || x.row().mnemonic.starts_with('.') || x == X::Zero;
    for form in X::ALL.iter().filter(|&&x| !is_skipped(x)).flat_map(|&x| forms(x)) {
        let (mut text, mut wanted, mut got) = (Text::default(), Vec::new(), Code::default());
        // Assemblers put `lock` after the other prefixes, which means the same.
        let form = Form { modifiers: form.modifiers & !Modifiers::LOCK, ..form };
        print_form(&mut text, &form, &|text: &mut Text, _| _ = text.str("outside"));
        let text = String::from_utf8(text.bytes).unwrap();
        encode_form(&mut wanted, &form);
        assert!(AttSyntax.encode(text.trim(), &mut got).is_some(), "{text} was refused");
        assert_eq!(got.bytes, wanted, "{text}");
    }
}
