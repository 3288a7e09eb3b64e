//! Instructions as text, in the syntax of LLVM's assembler.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_mc::Text;

use crate::instructions::{
    Field, Format, I, Row, RowFlags, Wait, condition, condition_of, inline_code, modifier,
};
use crate::processors::ADD_WITHOUT_CARRY;
use crate::registers::{EXEC, FLAT_SCRATCH, M0, PRIVATE_BASE, SGPR_COUNT, SHARED_BASE, V0, VCC};
use crate::subtarget::Subtarget;

pub const INTEGER_TESTS: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
pub const FLOAT_TESTS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
pub const SCALAR_TESTS: [&str; 6] = ["eq", "lg", "gt", "ge", "lt", "le"];
const INLINE_FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
pub const RELOCATIONS: [&str; 7] =
    ["", "@abs32@lo", "@abs32@hi", "@rel32@lo", "@rel32@hi", "@gotpcrel32@lo", "@gotpcrel32@hi"];

#[inline]
pub fn print_register(text: &mut Text, reg: Reg) {
    let (letter, first) = match reg.start() {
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
                Some(248) if field.width() == 2 => _ = self.text.str("0.15915494309189532"),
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
            Format::Ds => self.shared_memory(inst, row),
            Format::Smem if row.has(RowFlags::LOAD) => {
                self.text.str(row.name);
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
            _ if matches!(row.id, I::s_cmp | I::s_cmpk) => self.scalar_compare(inst, row),
            _ => {
                self.text.str(row.name);
                self.list(inst.operands.iter().copied().zip(row.fields.iter().copied()));
            }
        }
        self.text.byte(b'\n');
    }

    fn wait(&mut self, bits: i64) {
        let (wait, nothing) = (Wait::decode(self.chip, bits), Wait::nothing(self.chip));
        self.text.str("s_waitcnt");
        if wait.encode() != bits {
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
                self.text.str(row.name).byte(b'_').str(SCALAR_TESTS[test as usize % 6]).str(ty)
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
        } else {
            self.text.str(row.name);
        }
        if modifiers & modifier::DPP != 0 {
            return self.cross_lane_move(inst);
        }
        if row.has_short_form(self.chip) && !row.has(RowFlags::PLAIN) {
            self.text.str(if row.is_short(self.chip, inst) { "_e32" } else { "_e64" });
        }
        for (index, (&field, &operand)) in row.fields.iter().zip(&inst.operands).enumerate() {
            if field == Field::Vcc {
                continue;
            }
            self.text.str(if index == 0 { " " } else { ", " });
            let own = if field.is_float() { modifiers >> (index - first) } else { 0 };
            let (before, after) = match (own & modifier::NEGATE != 0, own & modifier::ABSOLUTE != 0) {
                (false, false) => {
                    self.operand(operand, field);
                    continue;
                }
                (true, false) if operand.imm().is_some() => ("neg(", ")"),
                (true, false) => ("-", ""),
                (false, true) => ("|", "|"),
                (true, true) => ("-|", "|"),
            };
            self.text.str(before);
            self.operand(operand, field);
            self.text.str(after);
        }
        if modifiers & modifier::CLAMP != 0 {
            self.text.str(" clamp");
        }
    }

    fn cross_lane_move(&mut self, inst: &Inst) {
        let word = inst.operands.last().and_then(|last| last.imm()).unwrap_or(0);
        let control = word & 0x1ff;
        self.text.str("_dpp");
        self.registers(inst.operands[..2].iter().copied());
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
        let has = |modifier: u32| inst.modifiers & modifier != 0;
        if has(modifier::GLOBAL | modifier::FLAT) {
            self.text.str(if has(modifier::GLOBAL) { "global_" } else { "flat_" }).str(row.name);
            let operands =
                [result, Some(address), data.reg().map(|_| data), has(modifier::GLOBAL).then_some(base)];
            self.registers(operands.into_iter().flatten());
        } else {
            self.text.str("buffer_").str(row.name);
            self.registers([result.unwrap_or(data), address, base, scalar_offset]);
            if address.reg().is_some() {
                self.text.str(if has(modifier::ADDR64) { " addr64" } else { " offen" });
            }
        }
        self.number(" offset:", offset.imm().unwrap_or(0));
        self.text.str(if has(modifier::GLC) { " glc" } else { "" }).str(if has(modifier::SLC) {
            " slc"
        } else {
            ""
        });
    }

    fn shared_memory(&mut self, inst: &Inst, row: &Row) {
        let returns = row.flags.contains(RowFlags::ATOMIC) && inst.operands[0].as_def().is_some();
        match row.name.rsplit_once('_').filter(|_| returns) {
            Some((stem, ty)) => self.text.str(stem).str("_rtn_").str(ty),
            None => self.text.str(row.name),
        };
        self.registers(inst.operands.iter().copied().filter(|operand| operand.reg().is_some()));
        let offset = inst.operands.iter().find_map(|operand| operand.imm()).unwrap_or(0);
        if row.has(RowFlags::TWICE) {
            self.number(" offset0:", offset & 255);
            self.number(" offset1:", offset >> 8);
        } else {
            self.number(" offset:", offset);
        }
    }
}
