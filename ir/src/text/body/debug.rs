//! Debug records, and the arguments of the calls that older files have in their place.

use smallvec::SmallVec;

use super::BodyReader;
use super::locals::Local;
use crate::metadata::Operand;
use crate::reader::debug::{self, Argument, Arguments};
use crate::{DebugOperand, RecordKind, Result};

impl BodyReader<'_> {
    pub(super) fn debug_record(&mut self) -> Result<()> {
        let (kind, count) = match self.parser.word_at(self.parser.position + 1) {
            b"dbg_value" => (Some(RecordKind::Value), 4),
            b"dbg_declare" => (Some(RecordKind::Declare), 4),
            b"dbg_assign" => (Some(RecordKind::Assign), 7),
            b"dbg_declare_value" => (None, 4),
            b"dbg_label" => (None, 2),
            _ => return Err(self.parser.expected("an instruction or a debug record")),
        };
        self.parser.position += 1;
        self.parser.take_word();
        let mut arguments = Arguments::new();
        for index in 0..count {
            self.parser.expect(if index == 0 { b'(' } else { b',' })?;
            arguments.push(self.debug_argument()?);
        }
        self.add_debug_record(kind, arguments);
        self.parser.expect(b')')
    }

    pub(super) fn add_debug_record(&mut self, kind: Option<RecordKind>, arguments: Arguments) {
        let place = (self.block, self.body.value_count() as u32);
        kind.and_then(|kind| debug::add(&mut self.body, kind, place, arguments));
    }

    pub(super) fn debug_argument(&mut self) -> Result<Argument> {
        if self.parser.peek() != b'!' {
            return Ok(Argument::Operands([self.debug_operand()?].into()));
        }
        if !self.parser.at_specialised() {
            let Operand::Node(id) = self.parser.metadata_operand()? else {
                return Ok(Argument::Operands(SmallVec::new()));
            };
            return Ok(Argument::Node(id));
        }
        let mut ahead = self.parser.lexer;
        match ahead.metadata_name() {
            b"DIArgList" => {
                self.parser.lexer = ahead;
                self.parser.expect(b'(')?;
                let mut operands = SmallVec::new();
                while self.parser.next_item(operands.is_empty(), b')')? {
                    operands.push(self.debug_operand()?);
                }
                Ok(Argument::Operands(operands))
            }
            // Every record spells its expression out, and few differ.
            b"DIExpression" => {
                let text = ahead.parenthesised()?;
                if let Some(&id) = self.expressions.get(text) {
                    self.parser.lexer = ahead;
                    return Ok(Argument::Node(id));
                }
                let id = self.parser.metadata_node()?;
                self.expressions.insert(text, id);
                Ok(Argument::Node(id))
            }
            _ => self.parser.metadata_node().map(Argument::Node),
        }
    }

    fn debug_operand(&mut self) -> Result<DebugOperand> {
        let ty = self.parser.ty()?;
        if self.parser.peek() != b'%' {
            return self.parser.constant(ty).map(DebugOperand::Constant);
        }
        let mention = self.mention()?;
        if let Local::Value(value) = self.locals[mention.slot] {
            return self.check_type(mention.offset, value, ty).map(|()| DebugOperand::Value(value));
        }
        self.awaited.push(mention);
        Ok(DebugOperand::Awaited(self.awaited.len() as u32 - 1))
    }

    pub(super) fn settle_debug_records(&mut self) {
        debug::settle(&mut self.body.debug.records, |number| {
            match self.locals[self.awaited[number as usize].slot] {
                Local::Value(value) => Some(DebugOperand::Value(value)),
                _ => None,
            }
        });
    }
}
