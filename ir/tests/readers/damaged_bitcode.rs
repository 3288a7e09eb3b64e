use crate::bitcode::{all_files, assemble};
use crate::properties::Random;
use crate::{SAMPLES, printed, try_read};

/// Writes bitcode that no LLVM would, with no abbreviations.
#[derive(Default)]
struct Writer(Vec<bool>);

impl Writer {
    fn fixed(&mut self, value: u64, width: u32) {
        self.0.extend((0..width).map(|bit| value >> bit & 1 == 1));
    }

    fn variable(&mut self, value: u64, width: u32) {
        let rest = value >> (width - 1);
        self.fixed(value, width - 1);
        self.0.push(rest != 0);
        if rest != 0 {
            self.variable(rest, width);
        }
    }

    fn align(&mut self) {
        self.0.resize(self.0.len().next_multiple_of(32), false);
    }

    fn record(&mut self, code: u64, operands: &[u64]) {
        self.fixed(3, 2);
        [code, operands.len() as u64].iter().chain(operands).for_each(|&number| self.variable(number, 6));
    }

    fn block(&mut self, id: u64, contents: impl FnOnce(&mut Writer)) {
        let mut inner = Writer::default();
        contents(&mut inner);
        inner.fixed(0, 2);
        inner.align();
        self.fixed(1, 2);
        self.variable(id, 8);
        self.variable(2, 4);
        self.align();
        self.fixed(inner.0.len() as u64 / 32, 32);
        self.0.extend(inner.0);
    }
}

fn file(producer: &str, epoch: u64, module: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.fixed(0xdec0_4342, 32);
    writer.block(13, |block| {
        block.record(1, &producer.bytes().map(u64::from).collect::<Vec<_>>());
        block.record(2, &[epoch]);
    });
    writer.block(8, |block| {
        block.record(1, &[2]);
        module(block);
    });
    writer.0.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
}

type Record = (u64, &'static [u64]);

/// One function, `void ()`, with these records.
fn function(records: &[Record]) -> impl FnOnce(&mut Writer) {
    move |module| {
        module.block(17, |types| {
            types.record(2, &[]);
            types.record(21, &[0, 0]);
        });
        module.record(8, &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0]);
        module.block(12, |body| records.iter().for_each(|(code, operands)| body.record(*code, operands)));
    }
}

fn refusal(bitcode: Vec<u8>) -> String {
    try_read(bitcode).expect_err("an error")
}

#[test]
fn a_newer_file_is_read_if_it_can_be_and_else_says_who_wrote_it() {
    let known = file("LLVM31.1.0", 0, function(&[(1, &[1]), (10, &[])]));
    assert!(printed(&try_read(known).unwrap()).contains("ret void"));
    let blame = "; this file was written by LLVM 31.1.0, and xllc reads LLVM 14 to 24";
    for (bitcode, message) in [
        (
            file("LLVM31.1.0", 0, function(&[(1, &[1]), (99, &[])])),
            "there is no instruction with the number 99",
        ),
        (file("LLVM31.1.0", 0, |module| module.record(77, &[])), "record in a module with the number 77"),
        (file("LLVM31.1.0", 1, |_| {}), "incompatible epoch"),
    ] {
        let error = refusal(bitcode);
        assert!(error.contains(&format!("{message}{blame}")), "{error}");
    }
    assert!(!refusal(file("LLVM22.1.0-rust", 0, function(&[(99, &[])]))).contains("written by"));
    assert!(refusal(file("zig 9", 0, function(&[(99, &[])]))).contains("written by `zig 9`"));
}

#[test]
fn a_body_must_be_whole() {
    let cases: [(&[Record], &str); 5] = [
        (&[(1, &[1 << 40]), (10, &[])], "the number of blocks is wrong"),
        (&[(1, &[2]), (10, &[])], "a block has no terminator"),
        (&[(1, &[1]), (10, &[]), (10, &[])], "an instruction follows the last block"),
        (&[(1, &[1]), (11, &[5])], "there is no block with the number 5"),
        (&[(1, &[2]), (11, &[1, 1, 0]), (10, &[])], "there is no value with the number 1"),
    ];
    for (records, message) in cases {
        let error = refusal(file("LLVM22", 0, function(records)));
        assert!(error.contains(message), "{error}");
    }
}

/// Each of 60 structs holds the last one twice.
#[test]
fn a_small_file_cannot_unfold_into_a_huge_constant() {
    let bomb = file("LLVM22", 0, |module| {
        module.block(17, |types| {
            types.record(18, &[0]);
            (0..60).for_each(|last| types.record(18, &[0, last, last]));
        });
        module.record(7, &[0, 0, 60, 2, 62, 0, 0, 0]);
        module.block(11, |constants| {
            constants.record(1, &[0]);
            constants.record(3, &[]);
            for level in 1..=60 {
                constants.record(1, &[level]);
                constants.record(7, &[level, level]);
            }
        });
    });
    assert!(refusal(bomb).contains("unfolds to more than the limit"));
}

#[test]
fn a_constant_cannot_hold_itself() {
    let cycle = file("LLVM22", 0, |module| {
        module.block(17, |types| types.record(7, &[32]));
        module.record(7, &[0, 0, 0, 2, 2, 0, 0, 0]);
        module.block(11, |constants| constants.record(10, &[0, 1, 1]));
    });
    assert!(refusal(cycle).contains("a constant holds itself"));
}

#[test]
fn a_truncated_file_is_refused() {
    let whole = assemble(22, SAMPLES[1]);
    for length in (4..whole.len() - 4).step_by(7) {
        assert!(refusal(whole[..length].to_vec()).contains("malformed bitcode"));
    }
}

#[test]
fn damage_ends_in_a_module_or_an_error() {
    let (mut random, mut outcomes) = (Random(1), [0; 2]);
    for (_, bitcode) in all_files() {
        for _ in 0..600 {
            let mut damaged = bitcode.clone();
            for _ in 0..=random.below(3) {
                damaged[4 + random.below(bitcode.len() - 4)] ^= 1 << random.below(8);
            }
            outcomes[usize::from(try_read(damaged).map(|unit| xllc_ir::print::print_unit(&unit)).is_ok())] +=
                1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}
