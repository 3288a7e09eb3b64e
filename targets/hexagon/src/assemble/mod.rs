//! Reads packets against the syntax in the instruction table, for assembly text in an object file.

mod macros;

use xllc_backend::machine::{Constraint, Inst, Operand, OperandKind, Reg, Symbol};
use xllc_ir::Block;
use xllc_mc::assembler::{Code, Conventions, Dialect, evaluate, symbol_operand};

use crate::encode::encode_packet;
use crate::instructions::{
    Field, Hex, ISA, Kind, Modifiers, Piece, Relocation, condition_of, is_extended, kind_of,
};
use crate::machine::Subtarget;
use crate::packet::{Resources, forwards_load, stored_operand};
use crate::registers::{GENERAL, VECTORS, register_named};

impl Dialect for Subtarget {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &["//"], word_bytes: 4, aligns_by_power: false }
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let (inside, suffix) =
            statement.strip_prefix('{').map_or(Some((statement, "")), |rest| rest.split_once('}'))?;
        let texts = inside.split(';').map(str::trim).filter(|text| !text.is_empty());
        let texts: Vec<_> = texts.map(macros::expand).collect();
        let mut reader = Reader { code, whole: "", rest: "", symbols: Vec::new(), distances: Vec::new() };
        let mut packet = Vec::new();
        for text in &texts {
            let rows = Hex::ALL.iter().filter(|hex| hex.row().kind != Kind::EndLoop && self.has_row(**hex));
            let mut inst = rows.filter_map(|&hex| reader.instruction(hex, text)).min_by_key(is_extended)?;
            inst.modifiers |= self.modifiers_of(Hex::of(&inst)?);
            packet.push(inst);
        }
        if !suffix.is_empty() {
            let end =
                [Hex::EndLoop0, Hex::EndLoop1].into_iter().find(|hex| hex.row().syntax().trim() == suffix)?;
            packet.push(Inst::new(end, &[]));
        }
        // Branches are counted last.
        packet.sort_by_key(|inst| Hex::of(inst).is_some_and(|hex| hex.row().kind.is_branch()));
        Resources::of(&packet).filter(|_| is_consistent(&packet))?;
        let Reader { symbols, distances, .. } = reader;
        let encoded = encode_packet(&packet, |block| distances[block.as_u32() as usize])?;
        for fixup in encoded.fixups {
            let Symbol::External(index) = fixup.symbol else { return None };
            code.relocation(4 * fixup.word, fixup.kind, symbols[index as usize], fixup.addend);
        }
        code.bytes.extend(encoded.words.iter().flat_map(|word| word.to_le_bytes()));
        Some(())
    }
}

/// Whether each new predicate is made in the packet, each gather has its store, and no general register or vector is sure
/// to be written twice.
fn is_consistent(packet: &[Inst]) -> bool {
    let writes = |inst: &&Inst| inst.modifiers & Modifiers::TEMPORARY == 0;
    let is_written = |reg: Reg, by: &[Inst]| {
        by.iter().filter(writes).flat_map(Inst::defs).any(|other| other.overlaps(reg))
    };
    let count = |kind: Kind| packet.iter().filter(|inst| kind_of(inst) == Some(kind)).count();
    count(Kind::Gather) == count(Kind::GatherStore)
        && packet.iter().enumerate().all(|(index, inst)| match condition_of(inst) {
            Some((predicate, _)) => {
                inst.modifiers & Modifiers::NEW_PREDICATE == 0 || is_written(predicate, packet)
            }
            None => {
                !writes(&inst)
                    || !inst.defs().any(|reg| {
                        matches!(ISA.bank_of_unit(reg.start()), Some(GENERAL | VECTORS))
                            && is_written(reg, &packet[..index])
                    })
            }
        })
}

struct Reader<'a, 't> {
    code: &'a Code<'a>,
    whole: &'t str,
    rest: &'t str,
    /// What an operand's `Symbol::External` and `Block` stand for.
    symbols: Vec<&'t str>,
    distances: Vec<i64>,
}

impl<'t> Reader<'_, 't> {
    /// Takes the letters of `words`, with any spaces between them.
    fn eat(&mut self, words: &str) -> bool {
        let rest = words.bytes().filter(|&byte| byte != b' ').try_fold(self.rest, |rest, byte| {
            rest.trim_start().strip_prefix(|letter: char| letter.eq_ignore_ascii_case(&byte.into()))
        });
        rest.map(|rest| self.rest = rest).is_some()
    }

    fn modifier(&mut self, words: &str, modifier: u32) -> u32 {
        if self.eat(words) { modifier } else { 0 }
    }

    fn register(&mut self, kind: OperandKind) -> Option<Reg> {
        let (OperandKind::Def(class, _) | OperandKind::Use(class)) = kind else { return None };
        let (text, class) = (self.rest.trim_start(), ISA.class(class));
        let word = |from: usize| {
            text[from..]
                .find(|letter: char| !letter.is_ascii_alphanumeric())
                .map_or(text.len(), |at| from + at)
        };
        let mut end = word(0);
        if class.width == 2 && text[end..].starts_with(':') {
            end = word(end + 1);
        }
        self.rest = &text[end..];
        register_named(&text[..end].to_ascii_lowercase())
            .filter(|reg| reg.width() == class.width && class.starts.contains(reg.start()))
    }

    /// The text of an expression, which ends where the syntax goes on.
    fn expression(&mut self) -> &'t str {
        let mut depth = 0;
        let ends = |&(at, letter): &(usize, char)| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            let is_next_operand = letter == '+' && self.rest[at + 1..].trim_start().starts_with('#');
            depth < 0 || depth == 0 && (matches!(letter, ',' | ':') || is_next_operand)
        };
        let text;
        (text, self.rest) =
            self.rest.split_at(self.rest.char_indices().find(ends).map_or(self.rest.len(), |each| each.0));
        text
    }

    fn symbol(&mut self, text: &'t str) -> Option<Operand> {
        let (name, suffix, offset) = symbol_operand(text)?;
        let relocation =
            Relocation::ALL.iter().position(|each| each.suffix().eq_ignore_ascii_case(suffix))? as u8;
        self.symbols.push(name);
        let symbol = Symbol::External(self.symbols.len() as u32 - 1);
        Some(Operand::Symbol { symbol, offset: offset.try_into().ok()?, relocation })
    }

    fn immediate(&mut self, field: Field) -> Option<Operand> {
        (self.eat("##") || self.eat("#")).then_some(())?;
        let text = self.expression();
        let Some(value) = evaluate(text) else { return self.symbol(text).filter(|_| field.extendable) };
        let value = if field.counts_vectors() { value.checked_mul(1 << field.shift)? } else { value };
        let value = Some(value).filter(|value| (-1 << 31..1 << 32).contains(value))?;
        let value = if field.signed { value as i32 as i64 } else { value as u32 as i64 };
        (field.extendable || field.fits(value)).then_some(value.into())
    }

    fn target(&mut self, field: Field) -> Option<Operand> {
        // `jumpr r0` is no jump to a label.
        let before = &self.whole[..self.whole.len() - self.rest.trim_start().len()];
        (!before.ends_with(|letter: char| letter.is_ascii_alphanumeric())).then_some(())?;
        let text = self.expression();
        let (name, _, offset) = symbol_operand(text)?;
        let Some(distance) = self.code.distance(name) else {
            return self.symbol(text).filter(|_| field.bits == 22);
        };
        self.distances.push(distance.wrapping_add(offset));
        Some(Block::from_u32(self.distances.len() as u32 - 1).into())
    }

    /// The instruction of one row, if `text` has its syntax.
    fn instruction(&mut self, hex: Hex, text: &'t str) -> Option<Inst> {
        let (syntax, mut inst) = (hex.syntax(), Inst::new(hex, &[]));
        (self.whole, self.rest) = (text, text);
        inst.operands.resize(syntax.kinds.len(), Operand::Undef);
        let mut omits_offset = false;
        for &piece in &syntax.pieces {
            match piece {
                Piece::Text { start, end } => {
                    let words = hex.text(start, end);
                    omits_offset = words == "+" && self.rest.trim_start().starts_with(')');
                    (omits_offset || self.eat(words)).then_some(())?;
                }
                Piece::If => {
                    inst.modifiers |= self.eat("if (").then(|| self.modifier("!", Modifiers::NEGATED))?
                }
                Piece::Hint => {
                    inst.modifiers |= self.modifier(":t", Modifiers::LIKELY) | self.modifier(":nt", 0)
                }
                Piece::Register(index) | Piece::Condition(index) => {
                    let index = usize::from(index);
                    let reg = self.register(syntax.kinds[index])?;
                    inst.operands[index].reg().is_none_or(|earlier| earlier == reg).then_some(())?;
                    inst.operands[index] = reg.into();
                    if let OperandKind::Def(_, constraint) = syntax.kinds[index] {
                        inst.operands[index] = Operand::Def(reg, constraint);
                        if let Constraint::Tied(to) = constraint {
                            inst.operands[to as usize] = reg.into();
                        }
                        if index == 0 && forwards_load(hex) {
                            inst.modifiers |= match self.modifier(".cur", Modifiers::CURRENT) {
                                0 => self.modifier(".tmp", Modifiers::TEMPORARY),
                                current => current,
                            };
                        }
                    } else if matches!(piece, Piece::Condition(_)) {
                        inst.modifiers |= self.modifier(".new", Modifiers::NEW_PREDICATE);
                    } else if stored_operand(hex) == Some(index) && reg.width() == 1 {
                        inst.modifiers |= self.modifier(".new", Modifiers::NEW_VALUE);
                    }
                }
                Piece::Immediate(index) if omits_offset => inst.operands[usize::from(index)] = 0.into(),
                Piece::Immediate(index) => {
                    inst.operands[usize::from(index)] = self.immediate(syntax.fields[usize::from(index)]?)?
                }
                Piece::Target(index) => {
                    let index = usize::from(index);
                    inst.modifiers |= self.modifier("##", Modifiers::FAR);
                    inst.operands[index] = self.target(syntax.fields[index]?)?;
                }
            }
        }
        let is_far_symbol = inst.modifiers & Modifiers::FAR != 0 && inst.target().is_none();
        (self.rest.trim().is_empty() && hex.row().kind != Kind::Pseudo && !is_far_symbol).then_some(inst)
    }
}
