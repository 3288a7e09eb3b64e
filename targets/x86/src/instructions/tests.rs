//! Prints every row with many operands, and compares its encoding with what `llvm-mc` makes of the text.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::table::NAMED_COUNT;
use super::{Address, Condition, Ending, Field, Form, Modifiers, Place, Properties, Size, X};
use crate::assemble::Assembly;
use crate::encode::encode_form;
use crate::print::print_form;
use crate::registers::{ST0, XMM0};

const LLVM_MC: &str = "/usr/lib/llvm-22/bin/llvm-mc -triple=x86_64-linux";

fn register(field: Field, number: u16) -> Reg {
    let unit = match field.width {
        b's' => ST0 + 1 + number % 7,
        b'g' | b'c' | b'd' => 2 + number % 2,
        _ if field.is_vector() => XMM0 + number,
        _ => number,
    };
    Reg::physical(unit, 1)
}

fn symbol() -> Operand {
    Operand::symbol(Symbol::Pool(0), 0)
}

fn addresses(field: Field) -> Vec<Address> {
    let reg = |number| Reg::physical(number, 1);
    if field.role == b'G' {
        return vec![
            Address::based(reg(13), 8).indexed(reg(XMM0 + 4), 2),
            Address::based(reg(0), 0).indexed(reg(XMM0 + 12), 0),
        ];
    }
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

/// Each with a number for the other registers.
fn places(x: X) -> Vec<(u16, Place)> {
    let (row, mut all) = (x.row(), Vec::new());
    if row.place.role == 0 {
        return vec![(1, Place::None)];
    } else if !row.has(Properties::MEMORY) {
        // An exchange with `rax` has a shorter form. So has a VEX instruction that may swap a high register for a low one.
        let first = if x == X::ExchangeRegisters { 2 } else { 0 };
        let second = if row.has(Properties::TWIN) { (9, 12) } else { (6, 9) };
        all.extend(
            [(1, first), second, (14, 7)].map(|(other, own)| (other, register(row.place, own).into())),
        );
        all.extend((x == X::Movaps).then(|| (1, register(row.place, 9).into())));
    }
    if !row.has(Properties::REGISTER) {
        // The waiting forms of x87 are two instructions, and a segment would come between them.
        let usable =
            addresses(row.place).into_iter().filter(|each| row.prefix != 0x9b || each.segment().is_none());
        all.extend(
            usable.zip([1, 7, 10].into_iter().cycle()).map(|(address, other)| (other, address.into())),
        );
    }
    all
}

fn immediates(form: &Form) -> Vec<Option<Operand>> {
    let field = form.x.row().immediate;
    match (field.role, field.width, form.size()) {
        (0, ..) => vec![None],
        (b't', ..) => vec![Some(symbol())],
        (_, b'q', _) => vec![Some((1i64 << 40).into())],
        (_, b'b', _) | (.., Size::Byte) => vec![Some(1.into()), Some(7.into())],
        _ => vec![Some(1.into()), Some((-128).into()), Some(1000.into())],
    }
}

fn with_operands(mut form: Form, number: u16, place: Place) -> Form {
    let (row, on_memory) = (form.x.row(), matches!(place, Place::Memory(_)));
    let is_apart = form.encoding != super::Encoding::Legacy;
    let source = number + u16::from(is_apart && row.register.role == b'u');
    form.register = row.reads_register().then(|| register(row.register, source));
    form.other = row.reads_other().then(|| register(row.other, 15 - number));
    form.result = row.result(on_memory).map(|field| match place {
        Place::Register(reg) if field == row.place && !(is_apart && field.role == b'M') => reg,
        _ => register(field, number),
    });
    if on_memory || row.reads_place() {
        form.place = place;
    }
    form
}

fn forms(x: X) -> Vec<Form> {
    let mut all = Vec::new();
    let conditions = if x.row().ending == Ending::Condition { 16 } else { 1 };
    for plain in
        x.encodings().flat_map(|encoding| x.sizes().map(move |size| Form { encoding, ..x.sized(size) }))
    {
        for (number, place) in places(x) {
            for immediate in immediates(&plain) {
                let form = with_operands(Form { immediate, ..plain }, number, place);
                all.extend((0..conditions).map(|number| form.when(Condition(number))));
            }
        }
    }
    all
}

fn run(script: &str, text: &[u8]) -> Vec<u8> {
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

/// The bytes of each line, with zeros for what the linker fills in. Each lies in 16 bytes, whose last is its length.
fn assemble<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<Vec<u8>> {
    let text: String =
        lines.map(|line| format!("1: {line}\n2: .skip 15 - (2b - 1b)\n.byte 2b - 1b\n")).collect();
    let script = format!(
        "{LLVM_MC} -filetype=obj | /usr/lib/llvm-22/bin/llvm-objcopy -O binary --only-section=.text - -"
    );
    run(&script, text.as_bytes()).chunks(16).map(|cell| cell[..usize::from(cell[15])].to_vec()).collect()
}

/// The text and the bytes of every form of the rows.
fn printed(rows: impl Iterator<Item = X>) -> Vec<(String, Vec<u8>)> {
    let both = |form: Form| {
        let (mut text, mut bytes) = (Text::default(), Vec::new());
        print_form(&mut text, &form, &|text: &mut Text, _| _ = text.str("outside"));
        encode_form(&mut bytes, &form);
        (String::from_utf8(text.bytes).unwrap().trim().to_owned(), bytes)
    };
    rows.flat_map(forms).map(both).collect()
}

fn instructions() -> impl Iterator<Item = X> {
    X::all().filter(|x| x.row().stem.first().is_some_and(|&first| first != b'.'))
}

fn read(line: &str, mode: u32) -> Option<Vec<u8>> {
    let mut code = Code::default();
    code.mode = mode;
    Assembly.encode(line, &mut code).map(|()| code.bytes)
}

fn assert_all_agree<'t>(pairs: impl Iterator<Item = (&'t str, Option<Vec<u8>>, &'t [u8])>) {
    let mut last = "";
    let wrong = pairs.filter(|(_, got, wanted)| got.as_deref() != Some(wanted)).filter(|(line, ..)| {
        let name = line.split_whitespace().next().unwrap();
        std::mem::replace(&mut last, name) != name
    });
    let wrong: Vec<String> =
        wrong.map(|(line, got, wanted)| format!("{line}: {got:02x?}, not {wanted:02x?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_row_encodes_as_llvm_mc_assembles_it() {
    let all = printed(X::all().filter(|x| !x.row().stem.is_empty()));
    let assembled = assemble(all.iter().map(|each| &*each.0));
    assert_eq!(all.len(), assembled.len());
    assert_all_agree(
        all.iter().zip(&assembled).map(|((line, bytes), wanted)| (&**line, Some(bytes.clone()), &wanted[..])),
    );
}

#[test]
fn a_form_survives_the_trip_through_machine_ir() {
    for form in X::all().take(NAMED_COUNT).flat_map(forms) {
        assert_eq!(Form::of(&form.inst()), Some(form));
    }
}

/// Every seventh, and so some of each row, since reading searches the table.
fn sample() -> Vec<(String, Vec<u8>)> {
    instructions().flat_map(|x| printed([x].into_iter()).into_iter().step_by(7)).collect()
}

#[test]
fn printed_instructions_are_read_back_to_the_same_bytes() {
    assert_all_agree(sample().iter().map(|(line, bytes)| (&**line, read(line, 0), &bytes[..])));
}

#[test]
fn so_are_their_translations_to_intel_syntax() {
    // LLVM prints a waiting form as two lines, a far branch as a near one, and `pushfw` as what it reads as `pushfq`.
    let is_ambiguous = |(line, bytes): &(String, Vec<u8>)| {
        bytes[0] == 0x9b || ["lcall", "ljmp", "pushfw", "popfw"].iter().any(|name| line.starts_with(name))
    };
    let all: Vec<_> = sample().into_iter().filter(|each| !is_ambiguous(each)).collect();
    let text: String = all.iter().map(|each| format!("{}\n", each.0)).collect();
    let script = format!("t=$({LLVM_MC} -output-asm-variant=1) && echo \"$t\" | sed 's/#.*//'");
    let translated = String::from_utf8(run(&script, text.as_bytes())).unwrap();
    let lines: Vec<&str> =
        translated.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('.')).collect();
    assert_eq!(lines.len(), all.len());
    assert_all_agree(lines.iter().zip(&all).map(|(line, (_, bytes))| (*line, read(line, 1), &bytes[..])));
}

#[test]
fn other_spellings_are_read_as_llvm_mc_reads_them() {
    let att = "sal %eax; salq $3, (%rax); imul $5, %ecx; xchg (%rdi), %rcx; test (%rdi), %ecx; mov $0xffffffff, %rax; \
        movq $0x123456789, %rcx; movd %rax, %xmm1; movzx %al, %ecx; movsx %cx, %rdx; movb %ah, %cl; movzbl %bh, %esi; \
        lea 1(%eax,%ecx,2), %edx; mov 8(%rip), %eax; mov (,%rax,8), %rax; mov 16, %ecx; mov (1+2)*4(%rax), %eax; \
        mov $outside, %eax; mov outside(,%rcx,4), %eax; mov %fs:outside@TPOFF, %ecx; call *outside@GOTPCREL(%rip); \
        rep stosb %al, (%rdi); movsq (%rsi), (%rdi); shld %eax, %ecx; fadd %st(2); faddp %st(2); fxch; fucomip; fsub; \
        fnstsw; cmpltps %xmm1, %xmm2; vcmpgt_oqpd %ymm1, %ymm2, %ymm3; pclmulhqlqdq %xmm1, %xmm2; enter $16, $1; \
        push %fs; pop %gs; int $3; setcb %al; cmovnzq %rax, %rcx; pmovmskb %xmm1, %rax; blendvps %xmm1, %xmm2; \
        lock cmpxchg16b (%rdi); nopw %cs:0(%rax,%rax); push $'a'; MOVL %EAX, %ECX; cvtsd2siq %xmm0, %rax";
    let intel = "mov rax, [rdi + 2*rsi + 8 - 3]; mov eax, 8[rdi][rsi*4]; lea rax, [rip + outside + 4]; jmp [rax]; call rcx; \
        mov QWORD PTR fs:[8], -1; mov rax, offset outside; movzx eax, word ptr [rcx]; movsxd rax, ecx; \
        lea rax, [rcx + rsp]; rep movsb; stosd; cdqe; fsubp st(1), st; fdivr st(2), st; fsub st, st(3); fld tbyte ptr [rax]; \
        enter 16, 1; push 5; shl eax; in al, dx; mov rax, qword ptr [rip + outside@GOTPCREL]; pushfq; inc byte ptr [rax]";
    for (lines, mode, directive) in [(att, 0, ""), (intel, 1, ".intel_syntax noprefix; ")] {
        let whole: Vec<String> = lines.split("; ").map(|line| format!("{directive}{line}")).collect();
        let assembled = assemble(whole.iter().map(String::as_str));
        assert_all_agree(
            lines.split("; ").zip(&assembled).map(|(line, wanted)| (line, read(line, mode), &wanted[..])),
        );
    }
}

#[test]
fn what_has_no_encoding_is_refused() {
    let lines = "movb %ah, %sil; inc (%rax); add $0x100000000, %rax; mov (%rax,%rsp), %eax; mov (%rax,%ecx), %eax; \
        vaddps %xmm0, %ymm1, %ymm2; addps %ymm0, %ymm1; vcvtpd2ps (%rax), %xmm0; movl $one, other; mov %eax, %rcx; \
        vaddps %zmm0, %zmm1, %zmm2; mov 4(%rip,%rax), %eax; shl %dl, %eax";
    for line in lines.split("; ") {
        assert_eq!(read(line, 0), None, "{line}");
    }
    assert_eq!(read("mov rax, [rcx - rdx]", 1), None);
}
