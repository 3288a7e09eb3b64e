//! Holds every row against llvm-mc: its name must assemble to words that decode back to that row.

#[path = "../../../tests/support/llvm_mc.rs"]
mod llvm_mc;

use super::{Encoding, Entry, Flags, Meaning, Table, Type};
use crate::gcn::Chip;
use crate::gcn::decode::decode;

fn tuple(bank: char, count: u16) -> String {
    format!("{bank}[0:{}]", count - 1)
}

/// An ALU row's operands follow from its types, so those are checked too.
fn alu_operands(entry: &Entry, chip: Chip, result: Type, sources: &[Type]) -> String {
    let (has, is_vector) = (|flag| entry.flags.contains(flag), entry.row.encoding == Encoding::Vop);
    let bank = if is_vector && !has(Flags::SCALAR_RESULT) { 'v' } else { 's' };
    let register = |ty: &Type, agpr: Flags| {
        tuple(if has(agpr) { 'a' } else { bank }, if has(Flags::PAIRED) { 2 } else { ty.registers() })
    };
    let named = &sources[..sources.len() - usize::from(has(Flags::TIED))];
    let mut sources: Vec<_> = named.iter().map(|ty| register(ty, Flags::FROM_AGPR)).collect();
    match () {
        _ if entry.row.encoding == Encoding::Sopk => return "s0, 1".into(),
        _ if has(Flags::LITERAL_FACTOR) => sources[1] = "0x123".into(),
        _ if has(Flags::LITERAL_ADDEND) => sources[2] = "0x123".into(),
        _ => {}
    }
    let vcc = |wanted: bool| {
        (is_vector && wanted).then(|| if chip.is_rdna() { "vcc_lo" } else { "vcc" }.to_owned())
    };
    let has_mask = (result == Type::Flag || has(Flags::CARRY_OUT)) && !(has(Flags::CMPX) && chip.is_rdna());
    let results = [(result != Type::Flag).then(|| register(&result, Flags::TO_AGPR)), vcc(has_mask)];
    let all = results.into_iter().flatten().chain(sources).chain(vcc(has(Flags::CARRY_IN)));
    all.collect::<Vec<_>>().join(", ")
}

/// Operands of which at least one set must suit the row.
fn candidates(entry: &Entry, chip: Chip) -> Vec<String> {
    let shapes: &[&str] = match (entry.row.meaning, entry.row.encoding) {
        (Meaning::Alu { result, sources }, _) => {
            let operands = alu_operands(entry, chip, result, sources);
            return vec![operands.replace("v[0:0]", "v0.l"), operands];
        }
        (Meaning::Matrix(shape), _) => {
            let [factor, sum] =
                [shape.factor_registers(chip), shape.sum_registers(chip)].map(|count| tuple('v', count));
            return vec![format!("{sum}, {factor}, {factor}, {sum}")];
        }
        (_, Encoding::Flat) => &["", "V, off"],
        (_, Encoding::Smem) => &["", "S", "S, s[0:1], 0", "S, s[0:3], 0"],
        (_, Encoding::Ds) => &["v0, V", "V, v0", "v0, V, V", "V, v0, V", "V, v0, V, V"],
        (_, Encoding::Mubuf) => &["", "V, off, s[0:3], s0"],
        (_, Encoding::Vop) => &["", "s0, v0", "s0, v0, s0", "v0, s0, 1", "v0, v1", "v0, v1, s0, s0"],
        _ => &["", "1", "S", "S, S", "S, 1", "1, s0", "1, 1", "null, 1"],
    };
    let sized = |shape: &&'static str| {
        let shape = *shape;
        [1, 2, 3, 4, 8, 16]
            .map(|count| shape.replace('S', &tuple('s', count)).replace('V', &tuple('v', count)))
    };
    let mut all: Vec<_> = shapes.iter().flat_map(sized).collect();
    all.dedup();
    all
}

fn spelling(entry: &Entry, chip: Chip) -> String {
    const REAL: &str = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";
    let name = entry.row.name;
    match entry.row.meaning {
        Meaning::Alu { sources, .. } if entry.flags.contains(Flags::CONDITIONS) => {
            let conditions = if sources[0].format().is_some() { REAL } else { "f lt eq le gt ne ge t" };
            let condition = conditions.split(' ').nth(entry.condition.into()).unwrap();
            let x = if entry.flags.contains(Flags::CMPX) { "x" } else { "" };
            name.replace("_f_", &format!("{x}_{condition}_"))
        }
        // SI calls the sums with a carry by other names.
        _ if chip == Chip::Si => {
            name.replace("_co_u32", if entry.flags.contains(Flags::CARRY_IN) { "_u32" } else { "_i32" })
        }
        _ if chip.is_rdna() => {
            let changes = [
                ("addc_co", "add_co_ci"),
                ("subb_co", "sub_co_ci"),
                ("subbrev_co", "subrev_co_ci"),
                ("cmpst_", "cmpstore_"),
                ("dot2c_", "dot2acc_"),
                ("s_inst_prefetch", "s_set_inst_prefetch_distance"),
                ("atomic_fmin", "atomic_min_f32"),
                ("atomic_fmax", "atomic_max_f32"),
            ];
            let name = changes.iter().fold(name.to_owned(), |name, (old, new)| name.replace(old, new));
            match name.split('_').collect::<Vec<_>>()[..] {
                ["v", stem @ ("add" | "sub" | "subrev"), ty] if !ty.starts_with('f') => {
                    format!("v_{stem}_nc_{ty}")
                }
                _ => name,
            }
        }
        _ => name.to_owned(),
    }
}

#[test]
fn every_row_agrees_with_llvm_mc() {
    for (chip, cpu) in [
        (Chip::Si, "tahiti"),
        (Chip::Gfx900, "gfx900"),
        (Chip::Gfx906, "gfx906"),
        (Chip::Gfx942, "gfx942"),
        (Chip::Gfx1100, "gfx1100"),
        (Chip::Gfx1201, "gfx1201"),
    ] {
        let table = Table::new(chip);
        let entries: Vec<_> = table.0.iter().flatten().collect();
        let mut source = String::new();
        for (index, entry) in entries.iter().enumerate() {
            source += &format!("row_{index}:\n");
            candidates(entry, chip)
                .iter()
                .for_each(|operands| source += &format!("{} {operands}\n", spelling(entry, chip)));
        }
        let listing = String::from_utf8(llvm_mc::llvm_mc(cpu, "-show-encoding", &source).stdout).unwrap();
        let parts: Vec<_> = listing.split("row_").skip(1).collect();
        assert_eq!(parts.len(), entries.len());
        let unknown = entries.iter().zip(&parts).filter(|(_, part)| !part.contains("encoding"));
        let unknown: Vec<_> = unknown.map(|(entry, _)| spelling(entry, chip)).collect();
        assert!(unknown.is_empty(), "{cpu} has no {unknown:?}");
        for (entry, part) in entries.iter().zip(parts) {
            let name = spelling(entry, chip);
            let (_, list) = part.split_once("encoding: [").unwrap();
            let bytes =
                list.split_once(']').unwrap().0.split(',').map(|byte| u8::from_str_radix(&byte[2..], 16));
            let bytes: Vec<_> = bytes.map(Result::unwrap).collect();
            let decoded =
                decode(chip, &table, bytes.iter().rfold(0, |words, &byte| words << 8 | u128::from(byte)))
                    .unwrap_or_else(|error| panic!("{cpu} {name}: {error}"));
            assert_eq!((decoded.name, decoded.bytes), (entry.row.name, bytes.len() as u64), "{cpu}");
            if let crate::gcn::instruction::Operation::Alu(alu) = decoded.operation {
                assert_eq!(
                    (alu.entry.condition, alu.entry.flags),
                    (entry.condition, entry.flags),
                    "{cpu} {name}"
                );
            }
        }
    }
}
