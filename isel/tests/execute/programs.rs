//! Random programs with loops, branches, arrays and narrow integers, for the optional passes to chew on.

use crate::harness::{INPUT_BYTES, Random, Suite};

const WIDTHS: [u32; 4] = [8, 16, 32, 64];

struct Writer {
    random: Random,
    text: String,
    names: u32,
    block: String,
    /// The integers that are in scope, with their widths.
    values: Vec<(String, u32)>,
    /// The `i32` counters of the loops around; each stays within 0 to 9.
    counters: Vec<String>,
}

impl Writer {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = self.name("%v");
        self.text += &format!("{name} = {instruction}\n");
        name
    }

    fn start(&mut self, terminator: String, block: &str) {
        self.text += &format!("{terminator}\n{block}:\n");
        self.block = block.to_owned();
    }

    fn constant(&mut self, bits: u32) -> String {
        let any = self.random.next() as i64;
        let number = self.random.pick(&[
            0,
            1,
            -1,
            2,
            3,
            8,
            127,
            255,
            256,
            -128,
            0xff00,
            65535,
            0xffff_ffff,
            any,
            any >> 56,
        ]);
        (number << (64 - bits) >> (64 - bits)).to_string()
    }

    fn value(&mut self, bits: u32) -> String {
        let recent = self.random.pick(&[1, 1, 2, 4, 100]).min(self.values.len() as u32);
        let (name, from) = self.values[self.values.len() - 1 - self.random.below(recent) as usize].clone();
        let cast = if from > bits { "trunc" } else { self.random.pick(&["zext", "sext"]) };
        if from == bits { name } else { self.emit(format!("{cast} i{from} {name} to i{bits}")) }
    }

    fn operand(&mut self, bits: u32) -> String {
        if self.random.below(2) == 0 { self.constant(bits) } else { self.value(bits) }
    }

    fn condition(&mut self) -> String {
        let (bits, kind) = (self.random.pick(&WIDTHS), self.random.below(8));
        let instruction = match kind {
            2 => {
                let (value, low) = (self.value(bits), self.constant(bits));
                let difference = self.emit(format!("sub i{bits} {value}, {low}"));
                format!(
                    "icmp {} i{bits} {difference}, {}",
                    self.random.pick(&["ult", "ugt"]),
                    self.constant(bits)
                )
            }
            0 => format!("xor i1 {}, true", self.condition()),
            1 => {
                format!("{} i1 {}, {}", self.random.pick(&["and", "or"]), self.condition(), self.condition())
            }
            _ => {
                let predicate = self.random.pick(&["eq", "ne", "ult", "ule", "ugt", "slt", "sgt", "sge"]);
                format!("icmp {predicate} i{bits} {}, {}", self.value(bits), self.operand(bits))
            }
        };
        self.emit(instruction)
    }

    /// An aligned address within the first 120 bytes of `base`.
    fn address(&mut self, base: &str, bits: u32) -> String {
        let room = 120 / (bits / 8) - 10;
        let (mut pointer, offset) = (base.to_owned(), self.random.below(room.min(20)));
        let mut index = offset.to_string();
        if !self.counters.is_empty() && self.random.below(5) > 0 {
            let counter = self.random.pick(&self.counters);
            index = match self.random.below(4) {
                0 => self.emit(format!("sub nsw i32 {}, {counter}", offset + 9)),
                1 if bits <= 16 => self.emit(format!("mul nuw nsw i32 {counter}, 3")),
                3 if bits <= 16 && self.random.below(2) == 0 => {
                    let row = self.emit(format!("add nuw nsw i32 {counter}, {}", offset % 3));
                    self.emit(format!("mul nuw nsw i32 {row}, %stride"))
                }
                2 => {
                    pointer = self.emit(format!("getelementptr inbounds i{bits}, ptr {base}, i32 {counter}"));
                    index
                }
                _ => self.emit(format!("add nuw nsw i32 {counter}, {offset}")),
            };
        }
        self.emit(format!("getelementptr inbounds i{bits}, ptr {pointer}, i32 {index}"))
    }

    fn expression(&mut self, bits: u32) -> String {
        let (t, left) = (format!("i{bits}"), self.value(bits));
        match self.random.below(12) {
            0..=2 => {
                let amount = [self.random.below(bits), bits / 2, bits - 8, 1][self.random.below(4) as usize];
                format!("{} {t} {left}, {amount}", self.random.pick(&["shl", "lshr", "ashr"]))
            }
            3 => format!(
                "select i1 {}, {t} {}, {t} {}",
                self.condition(),
                self.operand(bits),
                self.operand(bits)
            ),
            4 => format!(
                "call {t} @llvm.{}({t} {left}, {t} {})",
                self.random.pick(&["smin", "smax", "umin", "umax"]),
                self.operand(bits)
            ),
            5 => format!(
                "{} {t} {left}, {}",
                self.random.pick(&["udiv", "sdiv", "urem", "srem"]),
                2 + self.random.below(100)
            ),
            6 | 7 => {
                let base = self.random.pick(&["%in", "%in", "%out"]);
                format!(
                    "load {t}, ptr {}, align {}",
                    self.address(base, bits),
                    self.random.pick(&[bits / 8, bits / 8, 1])
                )
            }
            _ => format!(
                "{} {t} {left}, {}",
                self.random.pick(&["add", "sub", "mul", "and", "and", "or", "xor"]),
                self.operand(bits)
            ),
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..2 + self.random.below(7) {
            let bits = self.random.pick(&WIDTHS);
            match self.random.below(10) {
                0 if depth < 2 => self.choice(depth, bits),
                1 | 2 if depth < 2 => self.repetition(depth, bits),
                3 | 4 => {
                    let (value, address) = (self.value(bits), self.address("%out", bits));
                    self.text += &format!("store i{bits} {value}, ptr {address}, align {}\n", bits / 8);
                }
                _ => {
                    let expression = self.expression(bits);
                    let name = self.emit(expression);
                    self.values.push((name, bits));
                }
            }
        }
    }

    fn choice(&mut self, depth: u32, bits: u32) {
        let (then, join, scope) = (self.name("then"), self.name("join"), self.values.len());
        let (skipped, condition, head) = (self.operand(bits), self.condition(), self.block.clone());
        self.start(format!("br i1 {condition}, label %{then}, label %{join}"), &then);
        self.statements(depth + 1);
        let (taken, tail) = (self.value(bits), self.block.clone());
        self.values.truncate(scope);
        self.start(format!("br label %{join}"), &join);
        let phi = self.emit(format!("phi i{bits} [{skipped}, %{head}], [{taken}, %{tail}]"));
        self.values.push((phi, bits));
    }

    fn repetition(&mut self, depth: u32, bits: u32) {
        let [header, latch, exit, next, carried] =
            ["loop", "latch", "exit", "%next", "%carried"].map(|each| self.name(each));
        let (initial, any, step) =
            (self.operand(bits), self.value(32), self.random.pick(&[1, 1, 1, -1, -1, 2, 3, -2]));
        let small = if self.random.below(3) == 0 {
            self.random.below(8).to_string()
        } else {
            self.emit(format!("and i32 {any}, 7"))
        };
        let (start, test) = match (step, self.random.below(3)) {
            (1, 0) => (small.clone(), format!("ne i32 {next}, 9")),
            (1, 1) => {
                ("0".to_owned(), format!("ne i32 {next}, {}", self.emit(format!("add i32 {small}, 1"))))
            }
            (-1, 0) => (small.clone(), format!("ne i32 {next}, -1")),
            (..=-1, _) => {
                ("9".to_owned(), format!("{} i32 {next}, {small}", self.random.pick(&["sgt", "sge"])))
            }
            _ => (
                self.random.below(3).to_string(),
                format!("{} i32 {next}, {small}", self.random.pick(&["slt", "ult", "sle"])),
            ),
        };
        let entry = self.block.clone();
        self.start(format!("br label %{header}"), &header);
        let counter = self.emit(format!("phi i32 [{start}, %{entry}], [{next}, %{latch}]"));
        let phi = self.emit(format!("phi i{bits} [{initial}, %{entry}], [{carried}, %{latch}]"));
        self.values.push((phi, bits));
        self.counters.push(counter.clone());
        self.statements(depth + 1);
        self.counters.pop();
        let last = self.value(bits);
        self.start(format!("br label %{latch}"), &latch);
        self.text += &format!("{carried} = freeze i{bits} {last}\n{next} = add nsw i32 {counter}, {step}\n");
        let again = self.emit(format!("icmp {test}"));
        self.start(format!("br i1 {again}, label %{header}, label %{exit}"), &exit);
    }
}

#[test]
fn random_programs() {
    let count = std::env::var("XLLC_PROGRAMS").map_or(400, |count| count.parse().unwrap());
    let mut random = Random(1);
    let byte = |_| [random.next() as u8, 0, 255, 128][random.below(6).saturating_sub(2) as usize];
    let mut suite = Suite { inputs: vec![(0..6 * INPUT_BYTES).map(byte).collect()], cases: Vec::new() };
    for seed in 0..count {
        let (text, block) = ("entry:\n".to_owned(), "entry".to_owned());
        let mut writer = Writer {
            random: Random(seed << 32),
            text,
            names: 0,
            block,
            values: Vec::new(),
            counters: Vec::new(),
        };
        let first = writer.emit("load i64, ptr %in, align 8".to_owned());
        writer.text += &format!("%low = trunc i64 {first} to i32\n%stride = and i32 %low, 3\n");
        writer.values.push((first, 64));
        (0..2).for_each(|_| writer.statements(0));
        let result = writer.value(64);
        writer.text +=
            &format!("%end = getelementptr i8, ptr %out, i32 120\nstore i64 {result}, ptr %end, align 8");
        suite.cases.push((writer.text, 0));
    }
    suite.check();
}
