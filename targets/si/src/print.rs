//! Instructions as text, in the syntax of LLVM's assembler.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_mc::Text;

use crate::instructions::modifier::{self, field};
use crate::instructions::{
    Field, Format, I, Row, RowFlags, Wait, condition, condition_of, delay, dual, inline_code,
};
use crate::processors::{ADD_WITHOUT_CARRY, CDNA3_MATRICES, LDS_LOAD_OPCODES, SCOPE_BITS, SCOPE_FIELD};
use crate::registers::{
    A0, EXEC, FLAT_SCRATCH, M0, NULL, PRIVATE_BASE, SGPR_COUNT, SHARED_BASE, TTMP7, TTMP8, TTMP9, V0, VCC,
    is_vgpr,
};
use crate::subtarget::Subtarget;

pub const INTEGER_TESTS: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
pub const FLOAT_TESTS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
pub const SCALAR_TESTS: [&str; 6] = ["eq", "lg", "gt", "ge", "lt", "le"];
const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
pub const RELOCATIONS: [&str; 7] =
    ["", "@abs32@lo", "@abs32@hi", "@rel32@lo", "@rel32@hi", "@gotpcrel32@lo", "@gotpcrel32@hi"];

/// By a segment's modifier. The first is for none.
pub const SEGMENTS: [(u32, &str); 4] = [
    (0, "buffer_"),
    (modifier::GLOBAL, "global_"),
    (modifier::FLAT, "flat_"),
    (modifier::SCRATCH, "scratch_"),
];
/// The lists with a bit for each source of a packed instruction.
pub const PACKED_LISTS: [(&str, u32); 4] = [
    ("op_sel:", modifier::SELECT),
    ("op_sel_hi:", modifier::LOW_AGAIN),
    ("neg_lo:", modifier::NEGATE),
    ("neg_hi:", modifier::ABSOLUTE),
];
pub const MATRIX_OPTIONS: [(&str, u32); 3] =
    [("cbsz:", modifier::CBSZ), ("abid:", modifier::ABID), ("blgp:", modifier::BLGP)];
pub const SCOPES: [&str; 4] = ["CU", "SE", "DEV", "SYS"];
const PARTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];

/// The name of each bit of a policy, where it is not a scope and a hint.
pub fn policy_names(chip: &Subtarget) -> [&'static str; 5] {
    if chip.has(SCOPE_BITS) { ["sc0", "nt", "", "", "sc1"] } else { ["glc", "slc", "dlc", "", ""] }
}

/// The kind of access, and the names of its hints from 1 on.
pub fn hint_names(row: &Row) -> (&'static str, &'static [&'static str]) {
    match (row.has(RowFlags::LOAD), row.has(RowFlags::STORE)) {
        (true, true) => ("th:TH_ATOMIC_", &["RETURN", "NT", "NT_RETURN"]),
        (true, false) => ("th:TH_LOAD_", &["NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT"]),
        _ => ("th:TH_STORE_", &["NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
    }
}

#[inline]
pub fn print_register(text: &mut Text, reg: Reg) {
    let (letter, first) = match reg.start() {
        unit @ A0.. => (b'a', unit - A0),
        unit @ V0.. => (b'v', unit - V0),
        unit @ ..SGPR_COUNT => (b's', unit),
        _ => return print_special(text, reg),
    };
    match reg.width() {
        1 => text.byte(letter).uint(first),
        width => {
            text.raw(&[letter, b'[']).uint(first).byte(b':').uint(first + u16::from(width) - 1).byte(b']')
        }
    };
}

fn print_special(text: &mut Text, reg: Reg) {
    let names = [
        (VCC, "vcc"),
        (EXEC, "exec"),
        (M0, "m0"),
        (NULL, "null"),
        (TTMP7, "ttmp7"),
        (TTMP8, "ttmp8"),
        (TTMP9, "ttmp9"),
        (FLAT_SCRATCH, "flat_scratch"),
        (SHARED_BASE, "src_shared_base"),
        (PRIVATE_BASE, "src_private_base"),
    ];
    let &(whole, name) = names.iter().find(|each| each.0.covers(reg)).expect("a register with a name");
    text.str(name).str(if reg == whole { "" } else { ["_lo", "_hi"][usize::from(reg.start() & 1)] });
}

fn print_hex(text: &mut Text, value: u64) {
    let start = text.str("0x").bytes.len();
    text.hex(value, 1).bytes[start..].make_ascii_lowercase();
}

pub struct Printer<'a> {
    pub chip: &'a Subtarget,
    /// Needed only for blocks and symbols.
    pub names: Option<FunctionEmitter<'a>>,
    pub text: &'a mut Text,
}

impl Printer<'_> {
    pub fn operand(&mut self, operand: Operand, field: Field) {
        let names = || self.names.expect("a function");
        match operand {
            Operand::Def(reg, _) | Operand::Use(reg, _) => print_register(self.text, reg),
            Operand::Imm(value) => match inline_code(self.chip, value, field) {
                Some(248) if matches!(field, Field::B64 | Field::F64) => {
                    _ = self.text.str("0.15915494309189532")
                }
                Some(code @ 240..) if field != Field::K16 => {
                    _ = self.text.str(INLINE_FLOATS[code as usize - 240])
                }
                Some(..240) => _ = self.text.int(value),
                _ if matches!(field, Field::F16 | Field::K16) => print_hex(self.text, value as u64 & 0xffff),
                _ => print_hex(self.text, value as u64 & 0xffff_ffff),
            },
            Operand::Block(block) if field == Field::Label => _ = names().print_block(self.text, block),
            Operand::Block(block) => {
                _ = names().print_block(self.text.byte(b'('), block).str("-.)&4294967295")
            }
            Operand::Symbol { symbol, offset, relocation } => {
                names()
                    .print_symbol(self.text, symbol)
                    .str(RELOCATIONS[usize::from(relocation)])
                    .addend(offset);
            }
            _ => _ = self.text.str("off"),
        }
    }

    fn list(&mut self, operands: impl IntoIterator<Item = (Operand, Field)>) {
        for (index, (operand, field)) in operands.into_iter().enumerate() {
            self.text.str(if index == 0 { " " } else { ", " });
            self.operand(operand, field);
        }
    }

    fn registers(&mut self, operands: impl IntoIterator<Item = Operand>) {
        self.list(operands.into_iter().map(|operand| (operand, Field::B32)));
    }

    fn number(&mut self, name: &str, value: i64) {
        if value != 0 {
            self.text.str(name).int(value);
        }
    }

    pub fn instruction(&mut self, inst: &Inst, row: &Row) {
        self.text.byte(b'\t');
        match row.format {
            Format::Vop => self.vector(inst, row),
            Format::Memory => self.memory(inst, row),
            Format::Dual => self.dual(inst),
            Format::Cache => {
                self.text.raw(row.name.as_bytes());
                self.policy(inst, row);
            }
            Format::Ds => self.shared_memory(inst, row),
            Format::Smem if row.has(RowFlags::LOAD) => {
                self.text.raw(row.spelling(self.chip));
                self.registers(inst.operands[..2].iter().copied());
                self.text.str(", ");
                match inst.operands[2] {
                    Operand::Imm(bytes) => {
                        print_hex(self.text, (bytes / self.chip.model.scalar_offset_unit) as u64)
                    }
                    offset => self.operand(offset, Field::B32),
                }
            }
            _ if row.id == I::s_waitcnt => self.wait(inst.operands[0].imm().unwrap_or(0)),
            _ if row.id == I::s_delay_alu
                && let Some(fields) = inst.operands[0].imm().and_then(delay::spell) =>
            {
                self.text.raw(row.name.as_bytes());
                for (index, (name, value)) in fields.enumerate() {
                    self.text
                        .str(if index == 0 { " " } else { " | " })
                        .str(name)
                        .byte(b'(')
                        .str(value)
                        .byte(b')');
                }
            }
            _ if row.id == I::s_waitcnt_vscnt
                && let Some(count) = inst.operands[1].imm() =>
            {
                self.text.raw(row.name.as_bytes());
                self.registers([inst.operands[0]]);
                print_hex(self.text.str(", "), count as u64);
            }
            _ if matches!(row.id, I::s_cmp | I::s_cmpk) => self.scalar_compare(inst, row),
            _ => {
                self.text.raw(row.spelling(self.chip));
                self.list(inst.operands.iter().copied().zip(row.fields.iter().copied()));
            }
        }
        self.text.byte(b'\n');
    }

    fn wait(&mut self, bits: i64) {
        let (wait, nothing) = (Wait::decode(self.chip, bits), Wait::unnamed(self.chip));
        self.text.str("s_waitcnt");
        if wait.encode(self.chip) != bits {
            self.text.byte(b' ').int(bits);
            return;
        }
        for (index, name) in [" vmcnt(", " expcnt(", " lgkmcnt("].into_iter().enumerate() {
            if wait.0[index] != nothing.0[index] || wait == nothing {
                self.text.str(name).uint(wait.0[index]).byte(b')');
            }
        }
    }

    fn scalar_compare(&mut self, inst: &Inst, row: &Row) {
        let (test, mut fields) = (condition_of(inst), [row.fields[0], row.fields[1]]);
        match test {
            condition::BIT_CLEAR | condition::BIT_SET => self.text.str("s_bitcmp").uint(test & 1).str("_b32"),
            condition::EQUAL_64.. => {
                fields = [Field::B64; 2];
                self.text.str("s_cmp_").str(SCALAR_TESTS[test as usize & 1]).str("_u64")
            }
            _ => {
                let ty = if test < condition::UNSIGNED { "_i32" } else { "_u32" };
                self.text.raw(row.name.as_bytes()).byte(b'_').str(SCALAR_TESTS[test as usize % 6]).str(ty)
            }
        };
        self.list(inst.operands.iter().copied().zip(fields));
    }

    fn vector(&mut self, inst: &Inst, row: &Row) {
        let (first, modifiers) = (row.result_count(), inst.modifiers);
        if row.has(RowFlags::COMPARES) {
            let tests: &[&str] = if row.fields[1].is_float() { &FLOAT_TESTS } else { &INTEGER_TESTS };
            self.text.str("v_cmp_").str(tests[condition_of(inst) as usize]).str(&row.name["v_cmp".len()..]);
        } else if let Some(stem) =
            row.name.strip_suffix("_co_u32").filter(|_| !self.chip.has(ADD_WITHOUT_CARRY))
        {
            self.text.str(stem).str(if row.fields.contains(&Field::Lanes) { "_u32" } else { "_i32" });
        } else if modifiers & modifier::SCALED != 0 && row.has(RowFlags::MATRIX) {
            self.text.str("v_mfma_scale").str(&row.name["v_mfma".len()..]);
        } else {
            self.text.raw(row.spelling(self.chip));
        }
        if modifiers & (modifier::DPP | modifier::SDWA) != 0 {
            self.text.str(if modifiers & modifier::DPP != 0 { "_dpp" } else { "_sdwa" });
        } else if row.has_short_form(self.chip) && !row.has(RowFlags::PLAIN) {
            self.text.str(if row.is_short(self.chip, inst) { "_e32" } else { "_e64" });
        }
        for (index, (&field, &operand)) in row.fields.iter().zip(&inst.operands).enumerate() {
            if field == Field::Vcc {
                continue;
            }
            self.text.str(if index == 0 { " " } else { ", " });
            let has_signs = field.is_float() && !row.has(RowFlags::PACKED | RowFlags::MATRIX)
                || row.has(RowFlags::MIXED)
                || modifiers & modifier::SDWA != 0;
            let own = if has_signs && index >= first { modifiers >> (index - first) } else { 0 };
            let (before, after) = match (own & modifier::NEGATE != 0, own & modifier::ABSOLUTE != 0) {
                (false, false) => {
                    self.operand(operand, field);
                    continue;
                }
                (true, false) if !field.is_float() => ("sext(", ")"),
                (true, false) if operand.imm().is_some() => ("neg(", ")"),
                (true, false) => ("-", ""),
                (false, true) => ("|", "|"),
                (true, true) => ("-|", "|"),
            };
            self.text.str(before);
            self.operand(operand, field);
            self.text.str(after);
        }
        if modifiers != 0 {
            self.vector_options(inst, row);
        }
    }

    /// One bit for each of `count` operands, unless all are as `usual` has them.
    fn bits(&mut self, name: &str, bits: u32, count: usize, usual: u32) {
        if (bits ^ usual) & ((1 << count) - 1) != 0 {
            self.text.byte(b' ').str(name);
            (0..count).for_each(|index| {
                _ = self.text.byte(if index == 0 { b'[' } else { b',' }).uint(bits >> index & 1)
            });
            self.text.byte(b']');
        }
    }

    fn vector_options(&mut self, inst: &Inst, row: &Row) {
        let (modifiers, count) = (inst.modifiers, row.sources().len());
        if modifiers & modifier::DPP != 0 {
            return self.lane_pattern(inst);
        }
        if modifiers & modifier::SDWA != 0 {
            // The conversions from eight bits cannot place their results.
            self.text.str(if row.name.ends_with('8') { "" } else { " dst_sel:DWORD dst_unused:UNUSED_PAD" });
            for index in 0..count as u32 {
                let part = field(modifiers, (7 * modifier::SELECT) << (3 * index));
                self.text.str(" src").uint(index).str("_sel:").str(PARTS[part as usize]);
            }
        } else if row.has(RowFlags::MATRIX) && self.chip.mask_words() == 2 {
            self.mfma_options(inst, row);
        } else if row.has(RowFlags::PACKED | RowFlags::MATRIX) {
            let is_mixed = row.has(RowFlags::MIXED);
            for (name, first) in PACKED_LISTS.into_iter().take(if is_mixed { 2 } else { 4 }) {
                let usual = if first == modifier::LOW_AGAIN && !is_mixed { 7 } else { 0 };
                self.bits(name, field(modifiers, 7 * first) ^ usual, count, usual);
            }
        } else {
            let (sources, result) =
                (field(modifiers, 7 * modifier::SELECT), field(modifiers, modifier::SELECT_RESULT));
            self.bits(
                "op_sel:",
                sources | result << count,
                if row.differs_by_lane() { 2 } else { count + 1 },
                0,
            );
        }
        if modifiers & modifier::CLAMP != 0 {
            self.text.str(" clamp");
        }
    }

    fn mfma_options(&mut self, inst: &Inst, row: &Row) {
        if inst.modifiers & modifier::SCALED != 0 {
            let [a, b] = modifier::SCALE_BYTES.map(|mask| field(inst.modifiers, mask));
            inst.operands[4..6]
                .iter()
                .for_each(|scale| print_register(self.text.str(", "), scale.reg().expect("a VGPR")));
            self.bits("op_sel:", a & 1 | (b & 1) << 1, 3, 0);
            self.bits("op_sel_hi:", a >> 1 | b & 2, 3, 0);
        }
        for (name, mask) in MATRIX_OPTIONS {
            let value = field(inst.modifiers, mask);
            if mask == modifier::BLGP && row.fields[1] == Field::F64 && self.chip.has(CDNA3_MATRICES) {
                self.bits("neg:", value, 3, 0);
            } else if value != 0 {
                self.text.byte(b' ').str(name).uint(value);
            }
        }
    }

    fn dual(&mut self, inst: &Inst) {
        for (half, lead) in dual::halves(inst).into_iter().zip(["v_dual", " :: v_dual"]) {
            self.text.str(lead).raw(&half.row.spelling(self.chip)["v".len()..]);
            let operands = std::iter::once(half.result).chain(half.sources.iter().copied());
            self.list(operands.zip(half.row.fields.iter().copied()).filter(|(_, field)| !field.is_mask()));
        }
    }

    fn lane_pattern(&mut self, inst: &Inst) {
        let word = inst.operands.last().and_then(|last| last.imm()).unwrap_or(0);
        let control = word & 0x1ff;

        match control {
            ..0x100 => {
                self.text.str(" quad_perm:");
                for (lane, lead) in "[,,,".bytes().enumerate() {
                    self.text.byte(lead).int(control >> (2 * lane) & 3);
                }
                self.text.byte(b']')
            }
            0x100..0x130 => self
                .text
                .str([" row_shl:", " row_shr:", " row_ror:"][control as usize >> 4 & 3])
                .int(control & 15),
            0x130..0x140 => self
                .text
                .str([" wave_shl:1", " wave_rol:1", " wave_shr:1", " wave_ror:1"][control as usize >> 2 & 3]),
            0x150..0x160 if self.chip.mask_words() == 2 => self.text.str(" row_newbcast:").int(control & 15),
            0x150.. => {
                self.text.str(if control < 0x160 { " row_share:" } else { " row_xmask:" }).int(control & 15)
            }
            _ => self.text.str(
                [" row_mirror", " row_half_mirror", " row_bcast:15", " row_bcast:31"][control as usize & 3],
            ),
        };
        self.text.str(" row_mask:").int(word >> 20 & 15).str(" bank_mask:").int(word >> 16 & 15);
        self.number(" bound_ctrl:", word >> 11 & 1);
    }

    fn memory(&mut self, inst: &Inst, row: &Row) {
        let result = Some(inst.operands[0]).filter(|first| first.as_def().is_some());
        let [data, address, base, scalar_offset, offset] =
            std::array::from_fn(|index| inst.operands[usize::from(result.is_some()) + index]);
        let (has, segment) =
            (|modifier: u32| inst.modifiers & modifier != 0, inst.modifiers & modifier::SEGMENT);
        let data = Some(data).filter(|&data| is_vgpr(data));
        let prefix = SEGMENTS.iter().find(|each| each.0 == segment).expect("one segment").1;
        self.text.str(prefix).raw(row.spelling(self.chip));
        if segment == 0 {
            let is_null = self.chip.has(SCOPE_FIELD) && scalar_offset.reg().is_none();
            let scalar_offset = if is_null { NULL.into() } else { scalar_offset };
            self.registers(result.or(data).into_iter().chain([address, base, scalar_offset]));
            self.text.str(match address.reg().map(|reg| reg.width()) {
                None => "",
                _ if has(modifier::ADDR64) => " addr64",
                Some(1) if has(modifier::HAS_INDEX) => " idxen",
                Some(1) => " offen",
                _ => " idxen offen",
            });
        } else {
            let scalar = if has(modifier::SCRATCH) { scalar_offset } else { base };
            self.registers(
                [result, Some(address), data, (!has(modifier::FLAT)).then_some(scalar)].into_iter().flatten(),
            );
        }
        self.number(" offset:", offset.imm().unwrap_or(0));
        self.policy(inst, row);
        if has(modifier::TO_LDS) && (segment == 0 || !self.chip.has(LDS_LOAD_OPCODES)) {
            self.text.str(" lds");
        }
    }

    fn policy(&mut self, inst: &Inst, row: &Row) {
        let policy = (inst.modifiers & modifier::POLICY) as usize;
        if policy == 0 {
            return;
        }
        if !self.chip.has(SCOPE_FIELD) {
            let names = policy_names(self.chip).into_iter().enumerate();
            return names
                .filter(|(bit, _)| policy >> bit & 1 == 1)
                .for_each(|(_, name)| _ = self.text.byte(b' ').str(name));
        }
        let (kind, hints) = hint_names(row);
        if let Some(hint) = hints.get((policy & 7).wrapping_sub(1)) {
            let bypasses = policy == 3 | 3 << 3 && !row.flags.contains(RowFlags::ATOMIC);
            self.text.byte(b' ').str(kind).str(if bypasses { "BYPASS" } else { hint });
        }
        if policy >> 3 != 0 {
            self.text.str(" scope:SCOPE_").str(SCOPES[policy >> 3]);
        }
    }

    fn shared_memory(&mut self, inst: &Inst, row: &Row) {
        let name = row.spelling(self.chip);
        let returns = row.flags.contains(RowFlags::ATOMIC)
            && !row.has(RowFlags::PLAIN)
            && inst.operands[0].as_def().is_some();
        match name.iter().rposition(|&byte| byte == b'_').filter(|_| returns) {
            Some(at) => self.text.raw(&name[..at]).str("_rtn").raw(&name[at..]),
            None => self.text.raw(name),
        };
        self.registers(
            inst.operands
                .iter()
                .copied()
                .take_while(|operand| operand.imm().is_none())
                .filter(|operand| operand.reg().is_some()),
        );
        let offset = inst.operands.iter().find_map(|operand| operand.imm()).unwrap_or(0);
        if row.has(RowFlags::TWICE) {
            self.number(" offset0:", offset & 255);
            self.number(" offset1:", offset >> 8);
        } else {
            self.number(" offset:", offset);
        }
    }
}
