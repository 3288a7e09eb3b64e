//! Debug records, and the calls that older files have in their place.

use super::BodyReader;
use crate::bitcode::stream::Fields;
use crate::reader::debug::{self, Argument, Arguments};
use crate::{DebugOperand, FunctionType, RecordKind, Result, Type};

const VALUE: u32 = 61;
const DECLARE: u32 = 62;
const ASSIGN: u32 = 63;
/// Its value is an operand like an instruction's.
const PLAIN_VALUE: u32 = 64;

impl BodyReader<'_> {
    /// A record follows the instruction that it stands before.
    pub(super) fn debug_record(&mut self, code: u32, fields: &[u64]) {
        let kind = match code {
            VALUE | PLAIN_VALUE => RecordKind::Value,
            DECLARE => RecordKind::Declare,
            ASSIGN => RecordKind::Assign,
            _ => return,
        };
        let argument = |number: u64| self.metadata_records().debug_argument(self.scope, number);
        let mut arguments = Arguments::new();
        let &[location, variable, expression, value, ref store @ ..] = fields else { return };
        arguments.push(match code {
            PLAIN_VALUE => Argument::Operands(
                [DebugOperand::Awaited(self.next_number().wrapping_sub(value as u32))].into(),
            ),
            _ => argument(value),
        });
        arguments.extend([variable, expression].map(argument));
        if let &[id, expression, address] = store {
            arguments.extend([id, address, expression].map(argument));
        }
        arguments.push(argument(location));
        let place = match self.instructions.last() {
            Some(&Some(last)) => (self.body.block_of(last), last.as_u32()),
            _ => (self.block, self.body.value_count() as u32),
        };
        debug::add(&mut self.body, kind, place, arguments);
    }

    pub(super) fn debug_call(
        &mut self,
        name: &[u8],
        signature: &FunctionType,
        fields: &mut Fields,
    ) -> Result<()> {
        let mut arguments = Arguments::new();
        for &ty in &signature.params {
            let number = self.untyped(fields, ty)?.number;
            if ty == Type::METADATA {
                arguments.push(self.metadata_records().debug_argument(self.scope, number.into()));
            }
        }
        let place = (self.block, self.body.value_count() as u32);
        debug::kind_of_intrinsic(name).and_then(|kind| debug::add(&mut self.body, kind, place, arguments));
        Ok(())
    }

    pub(super) fn settle_debug_records(&mut self) {
        let mut records = std::mem::take(&mut self.body.debug.records);
        debug::settle(&mut records, |number| match self.known_local(number) {
            Some(value) if !self.body.is_constant(value) => Some(DebugOperand::Value(value)),
            _ => self.unfolder().constant(number.into()).ok().map(DebugOperand::Constant),
        });
        self.body.debug.records = records;
    }
}
