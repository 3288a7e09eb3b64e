//! The ways to read a statement as rows of the table: other names, operands that may be left out, and pseudo-instructions.

use xllc_mc::assembler::evaluate;

use crate::instructions::{Arm, InstructionSet};

/// Other names of rows.
#[rustfmt::skip]
const ALIASES: [(&str, &str); 14] = [
    ("ldmia", "ldm"), ("ldmfd", "ldm"), ("ldmea", "ldmdb"), ("ldmed", "ldmib"), ("ldmfa", "ldmda"), ("stmia", "stm"),
    ("stmea", "stm"), ("stmfd", "stmdb"), ("stmfa", "stmib"), ("stmed", "stmda"), ("vldm", "vldmia"),
    ("vstm", "vstmia"), ("swi", "svc"), ("cpy", "mov"),
];

/// Comparisons that are others with their operands exchanged.
const MIRRORED: [(&str, &str); 4] =
    [("vclt", "vcgt"), ("vcle", "vcge"), ("vaclt", "vacgt"), ("vacle", "vacge")];

#[derive(Clone)]
pub struct Spelling {
    pub mnemonic: &'static str,
    /// It may hold an `s` and a condition.
    pub ending: String,
    /// The types, such as `.f32`.
    pub suffix: String,
    pub is_wide: bool,
    pub operands: Vec<String>,
}

/// Each is the instructions that the statement may stand for. `from_pc` gives what `adr` adds for a label.
pub fn spellings(
    set: InstructionSet,
    word: &str,
    operands: &[&str],
    from_pc: &dyn Fn(&str) -> Option<i64>,
) -> Vec<Vec<Spelling>> {
    let (stem, suffix) = word.split_at(word.find('.').unwrap_or(word.len()));
    let is_wide = suffix.starts_with(".w");
    let suffix = suffix.strip_prefix(".w").or(suffix.strip_prefix(".n")).unwrap_or(suffix);
    let mut all = Vec::new();
    // `add r0, #1` stands for `add r0, r0, #1`.
    let doubled: Vec<&str> = operands.first().into_iter().chain(operands).copied().collect();
    for operands in [operands, &doubled] {
        let spell = |spelled: &str, mnemonic: &'static str, operands: &[&str]| {
            let (ending, operands) = (
                stem.strip_prefix(spelled)?.to_owned(),
                operands.iter().map(|each| each.to_string()).collect(),
            );
            Some(Spelling { mnemonic, ending, suffix: suffix.to_owned(), is_wide, operands })
        };
        let mut names: Vec<_> = Arm::ALL
            .iter()
            .map(|arm| arm.row().mnemonic.as_str())
            .filter(|name| !name.is_empty() && stem.starts_with(name))
            .collect();
        names.dedup();
        let plain = names.into_iter().map(|name| (name, name)).chain(ALIASES);
        let mut single: Vec<Option<Spelling>> =
            plain.map(|(spelled, name)| spell(spelled, name, operands)).collect();
        match *operands {
            [to, from, by] => {
                single.extend(
                    ["lsl", "lsr", "asr", "ror"]
                        .map(|shift| spell(shift, "mov", &[to, from, &format!("{shift} {by}")])),
                );
                single.extend([spell("add", "addw", operands), spell("sub", "subw", operands)]);
                single.extend(MIRRORED.map(|(spelled, name)| spell(spelled, name, &[to, by, from])));
                single.push(spell("vshll", "vmovl", &[to, from]).filter(|_| by == "#0"));
                single.push(spell("pkhtb", "pkhbt", &[to, by, from]));
            }
            [to, from] => {
                single.extend([
                    spell("rrx", "mov", &[to, from, "rrx"]),
                    spell("neg", "rsb", &[to, from, "#0"]),
                ]);
                single.extend([spell("mov", "movw", operands), spell("vmov", "vorr", &[to, from, from])]);
                single.extend(
                    [spell("vzip", "vtrn", operands), spell("vuzp", "vtrn", operands)]
                        .map(|each| each.filter(|_| suffix.ends_with("32"))),
                );
                if let Some(offset) = stem.starts_with("adr").then(|| from_pc(from)).flatten() {
                    let names = if set.is_thumb() { ["addw", "subw"] } else { ["add", "sub"] };
                    single.push(spell(
                        "adr",
                        names[usize::from(offset < 0)],
                        &[to, "pc", &format!("#{}", offset.abs())],
                    ));
                }
                if let Some(value) = from.strip_prefix('=') {
                    let numbered = evaluate(value).map(|number| format!("#{number}"));
                    single
                        .extend(["mov", "movw"].map(|name| spell("ldr", name, &[to, numbered.as_deref()?])));
                    let half = |name: &'static str, mark: &str| {
                        spell("ldr", name, &[to, &format!("#:{mark}16:{value}")])
                    };
                    // An `it` has counted one instruction.
                    let both = half("movw", "lower")
                        .zip(half("movt", "upper"))
                        .filter(|each| !set.is_thumb() || each.0.ending.is_empty());
                    all.extend(
                        single
                            .drain(..)
                            .flatten()
                            .map(|each| vec![each])
                            .chain(both.map(|(low, high)| vec![low, high])),
                    );
                }
            }
            // The linker makes a call change its instruction set where that is needed.
            [_] => single.push(spell("blx", "bl", operands)),
            _ => {}
        }
        all.extend(single.into_iter().flatten().map(|each| vec![each]));
    }
    all
}
