//! The operand of `s_delay_alu`: what the next instruction waits for, how many follow it, and what one more waits for.

/// The codes for the nearest instruction of each kind. The next ones count backward from there.
pub const VECTOR: u16 = 1;
pub const TRANSCENDENTAL: u16 = 5;
pub const SCALAR: u16 = 9;
/// The furthest that the second instruction may lie from the first.
pub const MOST_SKIPPED: usize = 5;

#[rustfmt::skip]
const CAUSES: &[&str] = &[
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// Each field's name, its first bit, its width and the names of its values.
const FIELDS: [(&str, u32, u32, &[&str]); 3] =
    [("instid0", 0, 4, CAUSES), ("instskip", 4, 3, SKIPS), ("instid1", 7, 4, CAUSES)];

pub fn with_second(first: i64, skipped: usize, second: u16) -> i64 {
    first | (skipped as i64) << FIELDS[1].1 | i64::from(second) << FIELDS[2].1
}

/// The names of the fields that are not zero, and of their values. `None` if that would not give the operand back.
pub fn spell(operand: i64) -> Option<impl Iterator<Item = (&'static str, &'static str)>> {
    let values =
        FIELDS.map(|(name, start, bits, names)| (name, names, (operand >> start) as usize % (1 << bits)));
    let is_named =
        (1..1 << 11).contains(&operand) && values.iter().all(|(_, names, value)| *value < names.len());
    is_named.then(|| {
        values.into_iter().filter(|each| each.2 != 0).map(|(name, names, value)| (name, names[value]))
    })
}

pub fn parse(text: &str) -> Option<i64> {
    text.split('|').try_fold(0, |operand, term| {
        let (name, value) = term.trim().strip_suffix(')')?.split_once('(')?;
        let (_, start, _, names) = FIELDS.iter().find(|field| field.0 == name)?;
        Some(operand | (names.iter().position(|each| *each == value)? as i64) << start)
    })
}
