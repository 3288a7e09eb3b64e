//! Holds the encoder against `llvm-mc`: every row with every modifier, and every pair that makes a duplex.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Constraint, Inst, Operand, OperandKind, Reg};
use xllc_backend::operands;
use xllc_ir::Block;
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::encode_packet;
use crate::instructions::accesses::stores_vector;
use crate::instructions::{Hex, ISA, Kind, Modifiers, Piece};
use crate::machine::Subtarget;
use crate::packet::{Resources, forwards_load, new_value_operand, stored_operand};
use crate::print::print_packet;
use crate::processors::{AUDIO, HVX_128_BYTES, HVX_V81, IEEE_FLOAT, QFLOAT, TABLE, V81};
use crate::registers::*;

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
    let features = "-mattr=+hvxv81,+hvx-length128b,+hvx-qfloat,+hvx-ieee-fp,+audio";
    let arguments =
        [&["-triple=hexagon", "-mcpu=hexagonv81", features, "-mno-compound", "-filetype=obj"], flags]
            .concat();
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
            let own = (first as u16 + index as u16) % 4;
            let among_many = own * 6 + random.below(6) as u16 / u16::from(info.width) * u16::from(info.width);
            let unit = match class {
                WORD | PAIR => among_many,
                LOW_WORD => among_many % 8,
                VECTOR | VECTOR_PAIR => FIRST_VECTOR + among_many,
                PREDICATE => FIRST_PREDICATE + own,
                MASK => FIRST_MASK + own,
                _ => M0.start() + among_many % 2,
            };
            Reg::physical(unit, info.width)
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

/// Those that make a word of their own, less one that `llvm-mc` cannot read.
fn rows() -> impl Iterator<Item = Hex> {
    let is_plain = |hex: &Hex| !matches!(hex.row().kind, Kind::Pseudo | Kind::EndLoop | Kind::GatherStore);
    Hex::ALL.iter().copied().filter(is_plain).filter(|&hex| hex != Hex::V6_vconv_h_hf_rnd)
}

fn every_row() -> Vec<Vec<Inst>> {
    let (mut random, mut cases) = (Random(1), Vec::new());
    for hex in rows() {
        let (syntax, stores_word) = (
            hex.syntax(),
            stored_operand(hex).is_some_and(|index| hex.syntax().kinds[index] == OperandKind::Use(WORD)),
        );
        let allowed = [
            (Modifiers::NEGATED, syntax.pieces.contains(&Piece::If)),
            (Modifiers::NEW_PREDICATE, syntax.condition.is_some() && !hex.row().kind.is_vector()),
            (Modifiers::NEW_VALUE, stores_word || stores_vector(hex)),
            (Modifiers::LIKELY, hex.encoding().contains('T')),
            (Modifiers::CURRENT | Modifiers::TEMPORARY, forwards_load(hex)),
        ];
        let allowed: u32 = allowed.iter().filter(|each| each.1).map(|each| each.0).sum();
        for (modifiers, turn) in (0..Modifiers::CURRENT + Modifiers::TEMPORARY)
            .filter(|modifiers| modifiers & !allowed == 0)
            .flat_map(|modifiers| (0..4).map(move |turn| (modifiers, turn)))
        {
            let mut inst = instance(hex, turn == 0, &mut random);
            inst.modifiers |= modifiers;
            let mut packet = Vec::new();
            if modifiers & Modifiers::NEW_PREDICATE != 0 {
                packet.push(Hex::TestBitImm.with(&[inst.reg(syntax.condition.unwrap())], &operands![SP, 7]));
            }
            if modifiers & (Modifiers::CURRENT | Modifiers::TEMPORARY) != 0 {
                packet.push(Hex::V6_vnot.with(&[Reg::physical(FIRST_VECTOR + 30, 1)], &[inst.reg(0).into()]));
            }
            if let Some(index) = new_value_operand(&inst).filter(|_| stores_vector(hex)) {
                let pair = Reg::physical(FIRST_VECTOR + 26, 2);
                inst.operands[index] = pair.slice(turn % 2, 1).into();
                packet.push(Hex::V6_vzb.with(&[pair], &[Reg::physical(FIRST_VECTOR, 1).into()]));
            } else if let Some(index) = new_value_operand(&inst) {
                inst.operands[index] = Reg::physical(25, 1).into();
                packet.push(Hex::Move.with(&[inst.reg(index)], &[SP.into()]));
            }
            packet.push(inst);
            if hex.row().kind == Kind::Gather {
                packet.push(Inst::new(Hex::StoreGathered, &operands![LR, 256]));
            }
            cases.push(packet);
        }
    }
    cases
}

#[test]
fn printed_packets_are_read_back_to_the_same_words() {
    let features = V81.with(HVX_V81).with(HVX_128_BYTES).with(QFLOAT).with(IEEE_FLOAT).with(AUDIO);
    let subtarget = Subtarget { features: TABLE.with_implied(features), is_musl: false };
    let all = every_row();
    for packet in all.iter().step_by(3).filter(|packet| !packet.iter().any(|inst| inst.target().is_some())) {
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

/// `llvm-mc` refuses a packet that takes more slots or vector units than there are.
#[test]
fn vector_packets_that_fit_are_legal() {
    let mut by_kind: Vec<Vec<Hex>> = vec![Vec::new(); Kind::VectorSolo as usize + 1];
    let is_tried = |kind: Kind| {
        kind.is_vector() && kind != Kind::Gather
            || matches!(kind, Kind::Alu32 | Kind::Xtype | Kind::Load | Kind::Store)
    };
    rows().filter(|hex| is_tried(hex.row().kind)).for_each(|hex| by_kind[hex.row().kind as usize].push(hex));
    by_kind.retain(|rows| !rows.is_empty());
    let mut random = Random(2);
    let mut fill = |_| {
        let mut packet: Vec<Inst> = Vec::new();
        for _ in 0..12 {
            let rows = &by_kind[random.below(by_kind.len() as i64) as usize];
            let mut inst = instance(rows[random.below(rows.len() as i64) as usize], false, &mut random);
            inst.modifiers |= Modifiers::LIGHT;
            let clashes =
                packet.iter().flat_map(Inst::defs).any(|old| inst.defs().any(|new| new.overlaps(old)));
            if !clashes && Resources::of(packet.iter().chain([&inst])).is_some() {
                packet.push(inst);
            }
        }
        packet
    };
    let cases: Vec<Vec<Inst>> = (0..6000).map(&mut fill).collect();
    assert!(cases.iter().filter(|packet| packet.len() == 4).count() > 500);
    for (packet, theirs) in cases.iter().zip(assembled(&cases, &["-mno-pairing"])) {
        assert!(encoded(packet).len() <= theirs.len(), "{}", text_of(packet, 0));
    }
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
