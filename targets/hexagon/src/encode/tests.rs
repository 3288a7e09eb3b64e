//! Holds the encoder against `llvm-mc`: every row with every modifier, and every pair that makes a duplex.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Constraint, Inst, Operand, OperandKind, Reg};
use xllc_backend::operands;
use xllc_ir::Block;
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::encode_packet;
use crate::instructions::{Hex, ISA, Kind, Modifiers, Piece};
use crate::machine::Subtarget;
use crate::packet::{Resources, new_value_operand, stored_operand};
use crate::print::print_packet;
use crate::processors::{TABLE, V73};
use crate::registers::{LR, SP, WORD};

/// Every case is padded to this many bytes, and a block's number is its distance plus `MIDDLE`.
const STRIDE: usize = 16;
const MIDDLE: i64 = 1 << 30;

struct Random(u64);

impl Random {
    fn below(&mut self, count: i64) -> i64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 24) as i64 % count
    }
}

fn pipe(tool: &str, arguments: &[&str], input: Vec<u8>) -> Vec<u8> {
    let mut command = Command::new(format!("/usr/lib/llvm-22/bin/{tool}"));
    let mut child = command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("LLVM 22: run scripts/test");
    let mut stdin = child.stdin.take().unwrap();
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool} failed");
    output.stdout
}

fn text_of(packet: &[Inst], label: usize) -> String {
    let mut text = Text::default();
    print_packet(&mut text, packet, &|text, operand| {
        let Operand::Block(block) = operand else { unreachable!() };
        text.str(&format!("case{label}{:+}", i64::from(block.as_u32()) - MIDDLE));
    });
    String::from_utf8(text.bytes).unwrap()
}

/// Each case's words, as `llvm-mc` assembles them.
fn assembled(cases: &[Vec<Inst>], flags: &[&str]) -> Vec<Vec<u32>> {
    let source: String = cases
        .iter()
        .enumerate()
        .map(|(label, packet)| format!(".org {}\ncase{label}:\n{}", STRIDE * label, text_of(packet, label)))
        .collect();
    let arguments =
        [&["-triple=hexagon", "-mcpu=hexagonv73", "-mno-compound", "-filetype=obj"], flags].concat();
    let code = pipe(
        "llvm-objcopy",
        &["-O", "binary", "-j", ".text", "-", "-"],
        pipe("llvm-mc", &arguments, source.into()),
    );
    let words = |bytes: &[u8]| {
        bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect::<Vec<u32>>()
    };
    let length = |words: &[u32]| words.iter().position(|word| matches!(word >> 14 & 3, 0 | 3)).unwrap() + 1;
    code.chunks(STRIDE).map(words).map(|words| words[..length(&words)].to_vec()).collect()
}

fn encoded(packet: &[Inst]) -> Vec<u32> {
    encode_packet(packet, |block| i64::from(block.as_u32()) - MIDDLE).unwrap().words.to_vec()
}

/// Random operands, with each register from a range of its own.
fn instance(hex: Hex, extended: bool, random: &mut Random) -> Inst {
    let (syntax, first) = (hex.syntax(), random.below(4));
    let mut inst = Inst::new(hex, &[]);
    for (index, (kind, field)) in syntax.kinds.iter().zip(&syntax.fields).enumerate() {
        let mut register = |class| {
            let info = ISA.class(class);
            let unit = if info.bank == 0 {
                (first + index as i64) % 4 * 6
                    + random.below(6) / i64::from(info.width) * i64::from(info.width)
            } else {
                32 + (first + index as i64) % 4
            };
            Reg::physical(unit as u16, info.width)
        };
        let tied = syntax.kinds.iter().position(
            |kind| matches!(kind, OperandKind::Def(_, Constraint::Tied(to)) if *to as usize == index),
        );
        let operand = match (*kind, field) {
            (_, None) if let Some(def) = tied => inst.reg(def).into(),
            (OperandKind::Def(class, constraint), _) => Operand::Def(register(class), constraint),
            (OperandKind::Use(class), _) => register(class).into(),
            (kind, field) => {
                let (field, is_target) = (field.unwrap(), kind == OperandKind::Other);
                let is_wide = field.bits == 0 || extended && (field.extendable || is_target);
                let value = if is_wide {
                    (1 << 25) + 8 * random.below(1 << 24)
                } else {
                    field.range().0 + (random.below(1 << field.bits) << field.shift)
                };
                inst.modifiers |= if is_wide && is_target { Modifiers::FAR } else { 0 };
                if is_target { Block::from_u32((value + MIDDLE) as u32).into() } else { value.into() }
            }
        };
        inst.operands.push(operand);
    }
    inst
}

fn every_row() -> Vec<Vec<Inst>> {
    let (mut random, mut cases) = (Random(1), Vec::new());
    for &hex in Hex::ALL.iter().filter(|hex| !matches!(hex.row().kind, Kind::Pseudo | Kind::EndLoop)) {
        let (syntax, stores_word) = (
            hex.syntax(),
            stored_operand(hex).is_some_and(|index| hex.syntax().kinds[index] == OperandKind::Use(WORD)),
        );
        let allowed = [
            (Modifiers::NEGATED, syntax.pieces.contains(&Piece::If)),
            (Modifiers::NEW_PREDICATE, syntax.condition.is_some()),
            (Modifiers::NEW_VALUE, stores_word),
            (Modifiers::LIKELY, hex.row().encoding.contains('T')),
        ];
        let allowed: u32 = allowed.iter().filter(|each| each.1).map(|each| each.0).sum();
        for (modifiers, turn) in (0..16)
            .filter(|modifiers| modifiers & !allowed == 0)
            .flat_map(|modifiers| (0..4).map(move |turn| (modifiers, turn)))
        {
            let mut inst = instance(hex, turn == 0, &mut random);
            inst.modifiers |= modifiers;
            let mut packet = Vec::new();
            if modifiers & Modifiers::NEW_PREDICATE != 0 {
                packet.push(Hex::TestBitImm.with(&[inst.reg(syntax.condition.unwrap())], &operands![SP, 7]));
            }
            if let Some(index) = new_value_operand(&inst) {
                inst.operands[index] = Reg::physical(25, 1).into();
                packet.push(Hex::Move.with(&[inst.reg(index)], &[SP.into()]));
            }
            packet.push(inst);
            cases.push(packet);
        }
    }
    cases
}

#[test]
fn printed_packets_are_read_back_to_the_same_words() {
    let subtarget = Subtarget { features: TABLE.with_implied(V73), is_musl: false };
    for packet in every_row().iter().filter(|packet| !packet.iter().any(|inst| inst.target().is_some())) {
        let (text, mut code) = (text_of(packet, 0).replace('\n', ";"), Code::default());
        assert!(subtarget.encode(text.trim_matches(['\t', ';']), &mut code).is_some(), "{text} is refused");
        let read: Vec<u32> =
            code.bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect();
        assert_eq!(read, encoded(packet), "{text}");
    }
}

#[test]
fn every_row_encodes_as_llvm_mc_does() {
    let cases = every_row();
    let theirs = assembled(&cases, &["-mno-pairing"]);
    assert_eq!(theirs.len(), cases.len());
    let differs = |(packet, theirs): (&Vec<Inst>, Vec<u32>)| {
        // Both orders of a producer and its consumer are right where either may take the higher slot.
        let bare = |words: &[u32]| {
            words.iter().map(|word| word & !0xc000).collect::<std::collections::BTreeSet<u32>>()
        };
        let same = encoded(packet) == theirs
            || packet.len() > 1
                && new_value_operand(&packet[packet.len() - 1]).is_none()
                && bare(&encoded(packet)) == bare(&theirs);
        (!same)
            .then(|| format!("{}  ours {:08x?}, theirs {theirs:08x?}\n", text_of(packet, 0), encoded(packet)))
    };
    let faults: Vec<String> = cases.iter().zip(theirs).filter_map(differs).collect();
    assert!(
        faults.is_empty(),
        "{} of {} differ:\n{}",
        faults.len(),
        cases.len(),
        faults[..faults.len().min(12)].concat()
    );
}

#[test]
fn duplexes_encode_as_llvm_mc_does() {
    let shorts = |first: u16| {
        let [a, b] = [first, first + 17].map(|unit| Reg::physical(unit, 1));
        let (pair, predicate) = (Reg::physical(first, 2), Reg::physical(32, 1));
        let mut all = vec![
            Hex::LoadW.with(&[a], &operands![SP, 68]),
            Hex::LoadD.with(&[pair], &operands![SP, 136]),
            Inst::new(Hex::StoreW, &operands![SP, 68, a]),
            Inst::new(Hex::StoreD, &operands![SP, -16, pair]),
            Inst::new(Hex::StoreWImm, &operands![a, 12, 1]),
            Inst::new(Hex::StoreBImm, &operands![a, 9, 0]),
            Hex::AddImm.with(&[a], &operands![SP, 132]),
            Hex::AddImm.with(&[a], &operands![a, -33]),
            Hex::AddImm.with(&[a], &operands![b, 1]),
            Hex::AddImm.with(&[a], &operands![b, -1]),
            Hex::MoveImm.with(&[a], &operands![-1]),
            Hex::MoveImm.with(&[a], &operands![37]),
            Hex::AndImm.with(&[a], &operands![b, 1]),
            Hex::Add.with(&[a], &operands![a, b]),
            Hex::CombineWideHigh.with(&[pair], &operands![1, 2]),
            Hex::CombineImmHigh.with(&[pair], &operands![0, b]),
            Hex::CombineImmLow.with(&[pair], &operands![b, 0]),
        ];
        all.extend(
            [Hex::LoadB, Hex::LoadUb, Hex::LoadH, Hex::LoadUh, Hex::LoadW]
                .map(|hex| hex.with(&[a], &operands![b, 4])),
        );
        all.extend([Hex::StoreB, Hex::StoreH, Hex::StoreW].map(|hex| Inst::new(hex, &operands![b, 4, a])));
        all.extend(
            [Hex::Move, Hex::Sxth, Hex::Sxtb, Hex::Zxth, Hex::Zxtb].map(|hex| hex.with(&[a], &[b.into()])),
        );
        if first == 4 {
            all.extend([
                Hex::CmpEqImm.with(&[predicate], &operands![a, 2]),
                Inst::new(Hex::AllocFrame, &operands![72]),
                Inst::new(Hex::Return, &[LR.into()]),
            ]);
            all.extend([Hex::DeallocFrame, Hex::DeallocReturn].map(|hex| Inst::new(hex, &[])));
        }
        all
    };
    let pairs = shorts(2)
        .into_iter()
        .flat_map(|one| shorts(4).into_iter().map(move |other| vec![one.clone(), other]));
    let cases: Vec<Vec<Inst>> =
        pairs.filter(|pair| Resources::of(pair).is_some() && encoded(pair).len() == 1).collect();
    assert!(cases.len() > 900, "only {} pairs make a duplex", cases.len());
    // Of two halves with one opcode, either may come first.
    let same = |ours: u32, theirs: u32| {
        ours == theirs
            || ours == theirs & 0xe000_e000 | (theirs & 0x1fff) << 16 | theirs >> 16 & 0x1fff
                && ours >> 28 & 1 == ours >> 12 & 1
    };
    let compared: Vec<_> =
        cases.iter().zip(assembled(&cases, &[])).filter(|(_, theirs)| theirs.len() == 1).collect();
    assert!(
        compared.len() * 10 > cases.len() * 9,
        "llvm-mc pairs only {} of {}",
        compared.len(),
        cases.len()
    );
    for (pair, theirs) in compared {
        assert!(
            same(encoded(pair)[0], theirs[0]),
            "{}ours {:08x?}, theirs {theirs:08x?}",
            text_of(pair, 0),
            encoded(pair)
        );
    }
}

#[test]
fn loop_ends_are_padded_and_marked() {
    let add = Hex::AddImm.with(&[Reg::physical(9, 1)], &operands![SP, 1]);
    let cases = [Hex::EndLoop0, Hex::EndLoop1].map(|end| vec![add.clone(), Inst::new(end, &[])]);
    let parse_bits = |words: &[u32]| words.iter().map(|word| word >> 14 & 3).collect::<Vec<u32>>();
    for (packet, theirs) in cases.iter().zip(assembled(&cases, &[])) {
        assert_eq!(parse_bits(&encoded(packet)), parse_bits(&theirs));
    }
}
