//! The directives that write data, and those that pad.

use super::Assembler;
use super::expression::parse_with;
use super::statements::unquote;
use crate::{SectionKind, push_signed, push_unsigned};

const MOST_ALIGN_LOG2: i64 = 16;
const MOST_FILL: u64 = 1 << 24;

impl Assembler<'_> {
    /// Whether `word` is one of them; `None` if it is, with operands that cannot be honoured.
    pub(super) fn data_directive(&mut self, word: &str, operands: &[&str]) -> Option<bool> {
        match (word, operands) {
            (".byte", _) => self.values(1, operands)?,
            (".short" | ".hword" | ".half" | ".2byte" | ".value", _) => self.values(2, operands)?,
            (".long" | ".int" | ".4byte", _) => self.values(4, operands)?,
            (".quad" | ".8byte", _) => self.values(8, operands)?,
            (".word", _) => self.values(self.dialect.conventions().word_bytes, operands)?,
            (
                ".octa" | ".float" | ".single" | ".double" | ".uleb128" | ".sleb128" | ".ascii" | ".asciz"
                | ".string",
                _,
            ) => {
                for operand in operands {
                    let bytes = self.literal(word, operand)?;
                    self.bytes(&bytes)?;
                }
            }
            (".zero" | ".space" | ".skip", [count, fill @ ..]) => {
                let (count, byte) = (self.number(count)?, self.number_or(fill.first(), 0)?);
                self.fill(count, &[byte as u8])?;
            }
            (".fill", [count, rest @ ..]) => {
                let (count, size) = (self.number(count)?, self.number_or(rest.first(), 1)?);
                // Only four bytes of the value count.
                let value = u64::from(self.number_or(rest.get(1), 0)? as u32).to_le_bytes();
                self.fill(count, value.get(..usize::try_from(size).ok()?)?)?;
            }
            (".p2align" | ".balign" | ".align", [amount, fill @ ..]) => self.pad(word, amount, fill)?,
            _ => return Some(false),
        }
        Some(true)
    }

    fn number_or(&mut self, text: Option<&&str>, default: i64) -> Option<i64> {
        text.filter(|text| !text.is_empty()).map_or(Some(default), |text| self.number(text))
    }

    fn literal(&mut self, directive: &str, text: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        match directive {
            ".octa" => bytes.extend(match text.strip_prefix("0x") {
                Some(digits) => u128::from_str_radix(digits, 16).ok()?.to_le_bytes(),
                None => text.parse().ok().or_else(|| self.number(text).map(i128::from))?.to_le_bytes(),
            }),
            ".float" | ".single" => bytes.extend(text.parse::<f32>().ok()?.to_le_bytes()),
            ".double" => bytes.extend(text.parse::<f64>().ok()?.to_le_bytes()),
            ".uleb128" => push_unsigned(&mut bytes, self.number(text)? as u64),
            ".sleb128" => push_signed(&mut bytes, self.number(text)?),
            _ => bytes.extend(unquote(text)?.into_iter().chain((directive != ".ascii").then_some(0))),
        }
        Some(bytes)
    }

    /// A negative count writes nothing, which text that pads to the greater of two lengths counts on.
    fn fill(&mut self, count: i64, pattern: &[u8]) -> Option<()> {
        let size =
            (count.max(0) as u64).checked_mul(pattern.len() as u64).filter(|&size| size <= MOST_FILL)?;
        if pattern.iter().any(|&byte| byte != 0) {
            return self.bytes(&pattern.repeat(count.max(0) as usize));
        }
        self.out().zeros(size);
        self.advance(size);
        Some(())
    }

    /// Code is padded with its own no-op, whatever the filling, and a limit on the padding is only a hint.
    fn pad(&mut self, directive: &str, amount: &str, fill: &[&str]) -> Option<()> {
        let is_power =
            directive == ".p2align" || directive == ".align" && self.dialect.conventions().aligns_by_power;
        let log2 = match self.number(amount)? {
            amount if is_power => amount,
            amount => (amount.count_ones() <= 1).then_some(amount.max(1).trailing_zeros().into())?,
        };
        let is_usual = self.sections.0.kind == SectionKind::Code || self.number_or(fill.first(), 0)? == 0;
        (is_usual && (0..=MOST_ALIGN_LOG2).contains(&log2)).then(|| self.align(log2 as u8))
    }

    fn values(&mut self, size: u64, operands: &[&str]) -> Option<()> {
        for operand in operands {
            let text = self.localise(operand);
            let value = parse_with(&text, self.known)?;
            if size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value.offset) {
                return None;
            } else if value.plus.or(value.minus).is_none() {
                self.bytes(&value.offset.to_le_bytes()[..size as usize])?;
            } else {
                (!self.sections.0.kind.holds_only_zeros()).then(|| self.out().value(size, value))?;
                self.advance(size);
            }
        }
        Some(())
    }
}
