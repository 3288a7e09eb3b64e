//! What a body says about its instructions: their source locations, their other metadata, and their names.

use super::BodyReader;
use crate::bitcode::MetadataRecords;
use crate::bitcode::stream::{self, Fields, Span};
use crate::metadata::{Location, MetadataKind};
use crate::{Origin, Result};

const VALUE_NAME: u32 = 1;
const BLOCK_NAME: u32 = 2;

impl<'a> BodyReader<'a> {
    pub(super) fn metadata_records(&self) -> &'a MetadataRecords {
        self.module.metadata.records().expect("the metadata of a bitcode file")
    }

    pub(super) fn location(&mut self, mut fields: Fields) -> Result<()> {
        let (line, column) = (fields.next()? as u32, fields.next()? as u32);
        // Both nodes count from one.
        let mut node = || {
            let number = fields.next()?.checked_sub(1);
            number.map(|number| self.metadata_records().node(self.scope, number)).transpose()
        };
        let (Some(scope), inlined_at) = (node()?, node()?) else { return Ok(()) };
        let location = Location { line, column, scope, inlined_at };
        self.last_location = *self.locations.entry(location).or_insert_with(|| {
            self.body.add_attachments(&[(MetadataKind::DBG, self.module.metadata.add_location(location))])
        });
        self.locate_last_instruction();
        Ok(())
    }

    pub(super) fn locate_last_instruction(&mut self) {
        match self.instructions.last() {
            Some(&Some(value)) => {
                self.body.set_origin(value, Origin { attachments: self.last_location, ..Origin::UNKNOWN })
            }
            _ => self.body.locate_debug_call(self.last_location),
        }
    }

    pub(super) fn read_attachments(&mut self, span: Span, record: &mut Vec<u64>) -> Result<()> {
        let mut records = self.open(span);
        while records.next_record(record)?.is_some() {
            let mut fields = Fields(record);
            // A record of even length is the function's own, which the index has read.
            if record.len().is_multiple_of(2) {
                continue;
            }
            let Some(value) = *fields.pick(&self.instructions, "instruction")? else { continue };
            self.attachments.clear();
            self.attachments
                .extend(self.body.attachment(value, MetadataKind::DBG).map(|id| (MetadataKind::DBG, id)));
            self.metadata_records().attachments(
                self.module,
                self.index,
                self.scope,
                fields.0,
                &mut self.attachments,
            )?;
            let attachments = self.body.add_attachments(&self.attachments);
            self.body.set_origin(value, Origin { attachments, ..Origin::UNKNOWN });
        }
        Ok(())
    }

    pub(super) fn read_names(&mut self, span: Span, record: &mut Vec<u64>) -> Result<()> {
        let mut records = self.open(span);
        while let Some(code) = records.next_record(record)? {
            let mut fields = Fields(record);
            let (number, name) = (fields.next()?, stream::bytes(fields.0));
            match code {
                VALUE_NAME if let Some(value) = self.known_local(number as u32) => {
                    self.body.value_names.insert(value, name);
                }
                BLOCK_NAME => drop(self.body.block_names.insert(self.numbered_block(number)?, name)),
                _ => {}
            }
        }
        Ok(())
    }
}
